#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""usage: crowd.py NETDEV NAMESPACES COMMON-GROUP

Gives each of so many new namespaces a macvlan with ten sockets, which join ten groups each. One
socket of each namespace also joins the common group. Says 'listening', and holds them all.
"""

import ctypes
import os
import signal
import socket
import subprocess
import sys

CLONE_NEWNET = 0x40000000
netdev, count, common = sys.argv[1:]
libc = ctypes.CDLL(None)
home = os.open("/proc/self/ns/net", os.O_RDONLY)
held = []
for number in range(int(count)):
    name = f"crowd{number}"
    subprocess.run(["ip", "-batch", "-"], check=True, text=True,
                   input=f"netns add {name}\nlink add link {netdev} name inner up netns {name} type macvlan\n")
    assert libc.setns(os.open(f"/run/netns/{name}", os.O_RDONLY), CLONE_NEWNET) == 0
    interface = socket.if_nametoindex("inner").to_bytes(4, sys.byteorder)
    for listener in range(10):
        held.append(socket.socket(type=socket.SOCK_DGRAM))
        held[-1].bind(("", 5000 + listener))
        groups = [f"239.100.{number}.{10 * listener + each}" for each in range(10)]
        for group in groups + [common] * (listener == 0):
            held[-1].setsockopt(socket.IPPROTO_IP, socket.IP_ADD_MEMBERSHIP,
                                socket.inet_aton(group) + bytes(4) + interface)
    assert libc.setns(home, CLONE_NEWNET) == 0
print("listening", flush=True)
signal.pause()
