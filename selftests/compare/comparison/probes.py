# SPDX-License-Identifier: GPL-2.0-only
"""Sends to every address that an interface of card 0 should receive, and sees what arrives."""

import os
import socket
import struct
from contextlib import suppress
from dataclasses import dataclass

NET = "/sys/class/net"
ETH_P_IP, ETH_P_8021Q, ETH_P_EXPERIMENT = 0x0800, 0x8100, 0x88B5
IFF_UP, IFF_PROMISC, IFF_ALLMULTI = 0x1, 0x100, 0x200
SO_RCVBUFFORCE = 33
BROADCAST, UNJOINED, STRANGER = "ffffffffffff", "01005e7f7f7f", "02ffffffff01"
MARK = b"probe "


def read(path: str) -> str:
    with open(path, encoding="ascii") as file:
        return file.read().strip()


def address_of(netdev: str) -> str:
    return read(f"{NET}/{netdev}/address").replace(":", "")


def group_address(number: int) -> str:
    return f"239.1.{number >> 8}.{number & 0xFF}"


def membership(group: str, netdev: str) -> bytes:
    """A struct ip_mreqn."""
    return struct.pack("=4s4xi", socket.inet_aton(group), socket.if_nametoindex(netdev))


@dataclass(frozen=True)
class Target:
    netdev: str
    address: str


class Prober:
    """A probe carries its name, and counts if it arrives on the interface that it is for."""

    # A card may or may not heed its multicast filter. No driver can tell, so one run serves for both.
    filters = ["exact"]

    def __init__(self, protocol: int, kind: socket.SocketKind) -> None:
        self.packets = socket.socket(socket.AF_PACKET, kind, socket.htons(protocol))
        self.packets.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 32 << 20)
        self.packets.setblocking(False)

    def targets(self, joined: list[Target]) -> dict[str, Target]:
        raise NotImplementedError

    def send(self, name: str, target: Target) -> None:
        raise NotImplementedError

    def arrivals(self) -> set[str]:
        names = set()
        with suppress(BlockingIOError):
            while True:
                data, (netdev, *_) = self.packets.recvfrom(256)
                name = data.partition(MARK)[2].rstrip(b"\0").decode()
                if name.startswith(f"{netdev}/"):
                    names.add(name)
        return names


class EthernetProber(Prober):
    """An interface in a VLAN has a name that ends in '.' and the VLAN's number."""

    SENDER, OTHERS = "eth2", ("lo", "eth2", "eth3", "bonding_masters")

    filters = ["inert", "exact"]

    def __init__(self) -> None:
        super().__init__(ETH_P_EXPERIMENT, socket.SOCK_RAW)

    def targets(self, joined: list[Target]) -> dict[str, Target]:
        """By the kernel's own lists, which hold the sockets' groups and every other."""
        listed = [line.split() for line in read("/proc/net/dev_mcast").splitlines()]
        found: dict[str, Target] = {}
        for netdev in set(os.listdir(NET)) - set(self.OTHERS):
            flags = int(read(f"{NET}/{netdev}/flags"), 16)
            if not flags & IFF_UP or os.path.exists(f"{NET}/{netdev}/master"):
                continue
            wants_all = flags & (IFF_PROMISC | IFF_ALLMULTI)
            addresses = {BROADCAST, *(row[4] for row in listed if wants_all or row[1] == netdev)}
            addresses |= {UNJOINED} if wants_all else set()
            addresses |= {STRANGER} if flags & IFF_PROMISC else set()
            found |= {f"{netdev}/{address}": Target(netdev, address) for address in addresses}
            # By this name, since a change of address may fail on one driver only.
            found[f"{netdev}/own"] = Target(netdev, address_of(netdev))
        return found

    def send(self, name: str, target: Target) -> None:
        vlan = target.netdev.partition(".")[2]
        tag = struct.pack(">HH", ETH_P_8021Q, int(vlan)) if vlan else b""
        header = bytes.fromhex(target.address + "02fffffffffe") + tag + struct.pack(">H", ETH_P_EXPERIMENT)
        self.packets.sendto((header + MARK + name.encode()).ljust(64, b"\0"), (self.SENDER, 0))


class IpoibProber(Prober):
    """A child's name ends in '.' and its partition, in which card 1 has a child too."""

    SENDER = "ib2"

    def __init__(self) -> None:
        super().__init__(ETH_P_IP, socket.SOCK_DGRAM)
        self.datagrams = socket.socket(type=socket.SOCK_DGRAM)
        self.datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_BROADCAST, 1)
        self.datagrams.setsockopt(socket.IPPROTO_IP, socket.IP_MULTICAST_LOOP, 0)
        self.datagrams.setblocking(False)

    def targets(self, joined: list[Target]) -> dict[str, Target]:
        up = [netdev for netdev in os.listdir(NET) if not netdev.startswith(("lo", "ib2", "ib3", "bond"))
              and int(read(f"{NET}/{netdev}/flags"), 16) & IFF_UP]
        wanted = [*(Target(netdev, "255.255.255.255") for netdev in up), *joined]
        return {f"{each.netdev}/{each.address}": each for each in wanted if each.netdev in up}

    def send(self, name: str, target: Target) -> None:
        sender = self.SENDER + "".join(target.netdev.partition(".")[1:])
        self.datagrams.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, sender.encode())
        self.datagrams.sendto(MARK + name.encode(), (target.address, 9))
