#!/usr/bin/python3 -IS
# SPDX-License-Identifier: GPL-2.0-only
"""A multicast feed and its listener, both with ordinary sockets.

  feed.py send PER-SECOND NETDEV/GROUP/PORT...
      sends to each for at most ten minutes
  feed.py listen NETDEV GROUP PORT [WORD...]
      says 'listening', and prints a dot for each datagram. The words are:
        source=ADDRESS  joins for that sender only
        before=N        first joins so many other groups, and ignores each failure
        asleep          reads nothing, for ten minutes
        unjoined        does not join
"""

import contextlib
import os
import socket
import struct
import sys
import time

MCAST_JOIN_GROUP, MCAST_JOIN_SOURCE_GROUP = 42, 46


def family_of(address: str) -> socket.AddressFamily:
    return socket.AF_INET6 if ":" in address else socket.AF_INET


def stored(address: str) -> bytes:
    """A struct sockaddr_storage."""
    family = family_of(address)
    head = struct.pack("=H2x" if family == socket.AF_INET else "=H6x", family)
    return (head + socket.inet_pton(family, address)).ljust(128, b"\0")


def join(receiver: socket.socket, netdev: str, group: str, source: str = "") -> None:
    level = socket.IPPROTO_IPV6 if ":" in group else socket.IPPROTO_IP
    request = struct.pack("=I4x", socket.if_nametoindex(netdev)) + stored(group)
    if source:
        receiver.setsockopt(level, MCAST_JOIN_SOURCE_GROUP, request + stored(source))
    else:
        receiver.setsockopt(level, MCAST_JOIN_GROUP, request)


def bound(group: str, port: int) -> socket.socket:
    receiver = socket.socket(family_of(group), socket.SOCK_DGRAM)
    receiver.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    receiver.bind(("", port))
    return receiver


def listen(netdev: str, group: str, port: str, *words: str) -> None:
    given = {word.partition("=")[0]: word.partition("=")[2] for word in words}
    receiver = bound(group, int(port))
    for number in range(int(given.get("before", 0))):
        with contextlib.suppress(OSError):
            join(receiver, netdev, f"239.200.{number >> 8}.{number & 255}")
    if "unjoined" not in given:
        with contextlib.suppress(*([OSError] if "before" in given else [])):
            join(receiver, netdev, group, given.get("source", ""))
    os.write(1, b"listening\n")
    if "asleep" in given:
        time.sleep(600)
    while True:
        receiver.recv(2048)
        os.write(1, b".")


def send(rate: str, *streams: str) -> None:
    senders = []
    for stream in streams:
        netdev, group, port = stream.split("/")
        sender = socket.socket(family_of(group), socket.SOCK_DGRAM)
        sender.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, netdev.encode())
        senders.append((sender, (group, int(port))))
    for _ in range(600 * int(rate)):
        for sender, destination in senders:
            # An IPv6 address takes a moment to become usable.
            with contextlib.suppress(OSError):
                sender.sendto(bytes(1000), destination)
        time.sleep(1 / int(rate))


if __name__ == "__main__":
    if sys.argv[1] == "send":
        send(*sys.argv[2:])
    else:
        listen(*sys.argv[2:])
