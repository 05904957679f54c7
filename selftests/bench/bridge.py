# SPDX-License-Identifier: GPL-2.0-only
"""Ask the wire for 10.0.10.1 from new addresses on the veth 'far', and time what follows."""

import socket
import statistics
import subprocess
import sys
import time

ROUNDS = 15
ETH_P_ARP, RTMGRP_NEIGH, RTM_NEWNEIGH, NTF_SELF = 0x806, 4, 28, 2
# A guest would wait a second before it asked again. This shows when asking first helps.
RETRY_SECONDS = 0.02


def request_from(mac: bytes) -> bytes:
    return (b"\xff" * 6 + mac + bytes.fromhex("0806 0001 0800 06 04 0001") + mac +
            socket.inet_aton("10.0.10.200") + bytes(6) + socket.inet_aton("10.0.10.1"))


def await_registration(events: socket.socket, mac: bytes) -> None:
    while True:
        event = events.recv(65536)
        if event[4] == RTM_NEWNEIGH and event[26] & NTF_SELF and mac in event:
            return


def await_answer(wire: socket.socket, mac: bytes) -> None:
    for _ in range(3000):
        try:
            while not wire.recv(2048).startswith(mac):
                pass
            return
        except TimeoutError:
            wire.send(request_from(mac))
    sys.exit("no answer")


def main() -> None:
    fixed = sys.argv[1] == "fixed"
    wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    wire.bind(("far", ETH_P_ARP))
    wire.settimeout(RETRY_SECONDS)
    events = socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, socket.NETLINK_ROUTE)
    events.bind((0, RTMGRP_NEIGH))
    events.settimeout(60)
    registered, answered = [], []
    for number in range(ROUNDS):
        mac = bytes([2, 0, 0, 0x0b, fixed, number])
        time.sleep(1.1)
        start = time.monotonic()
        if fixed:
            subprocess.run(["bridge", "fdb", "add", mac.hex(":"), "dev", "bond0", "self"], check=True)
        else:
            wire.send(request_from(mac))
        await_registration(events, mac)
        registered.append(time.monotonic() - start)
        if fixed:
            time.sleep(0.3)
            start = time.monotonic()
            wire.send(request_from(mac))
        await_answer(wire, mac)
        answered.append(time.monotonic() - start)
    for what, times in (("the command" if fixed else "first frame to registration", registered),
                        ("first frame to an answer", answered)):
        print(f"{'bridge fdb add' if fixed else 'mcgtool bridge'}  {what:28}"
              f"{statistics.median(times) * 1000:6.1f} ms ({min(times) * 1000:.1f} to {max(times) * 1000:.1f})")


main()
