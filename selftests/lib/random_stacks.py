#!/usr/bin/python3 -BS
# SPDX-License-Identifier: GPL-2.0-only
"""usage: random_stacks.py NETDEV SENDER-NETNS SENDER-NETDEV FIRST-SEED COUNT

Builds a random stack of interfaces on NETDEV, across namespaces, with a socket at its top. Once the
socket hears a feed, one fault or none is put in. mcgtool trace must agree with the socket, and name
that fault and no other layer. Its commands must then mend it.
"""

import contextlib
import ctypes
import json
import os
import random
import select
import socket
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import feed

SO_RCVBUFFORCE = 33
PORT, VLAN, OTHER_VLAN = 5000, 10, 20
SOURCES = {socket.AF_INET: ("198.51.100.7", "198.51.100.8"), socket.AF_INET6: ("2001:db8::7", "2001:db8::8")}


@contextlib.contextmanager
def inside(netns: str) -> Iterator[None]:
    setns = ctypes.CDLL(None).setns
    with open("/proc/thread-self/ns/net") as home, open(f"/run/netns/{netns}") as target:
        assert setns(target.fileno(), 0) == 0
        try:
            yield
        finally:
            assert setns(home.fileno(), 0) == 0


def run(netns: str, command: str) -> None:
    with inside(netns):
        subprocess.run(command.split(), check=True)


def add_namespace(name: str, cleanups: contextlib.ExitStack) -> None:
    subprocess.run(["ip", "netns", "add", name], check=True)
    cleanups.callback(subprocess.check_call, ["ip", "netns", "delete", name])


def checksum(data: bytes) -> bytes:
    total = sum(struct.unpack(f"!{len(data) // 2}H", data))
    return struct.pack("!H", 0xFFFF - total % 0xFFFF)


@dataclass
class Stream:
    group: str
    source: str
    vlan: int
    port: int = PORT

    def frame(self, number: int) -> bytes:
        family = feed.family_of(self.group)
        group = socket.inet_pton(family, self.group)
        addresses = socket.inet_pton(family, self.source) + group
        head, body = struct.pack("!HHH", 4000, self.port, 16), struct.pack("!Q", number)
        udp = head + checksum(addresses + struct.pack("!HH", 17, 16) + head + body) + body
        tag = struct.pack("!HH", 0x8100, self.vlan) if self.vlan else b""
        sender = bytes.fromhex("020000000007") + tag
        if family == socket.AF_INET6:
            return b"33" + group[12:] + sender + struct.pack("!HIHBB", 0x86DD, 6 << 28, 16, 17, 1) + addresses + udp
        header = struct.pack("!HHIBB", 0x4500, 36, 0, 1, 17)
        return b"\1\0\x5e" + group[1:] + sender + b"\x08\0" + header + checksum(header + addresses) + addresses + udp


class Sender(threading.Thread):
    def __init__(self, netns: str, netdev: str) -> None:
        super().__init__(daemon=True)
        with inside(netns):
            self.wire = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
            self.wire.bind((netdev, 0))
        self.stream: Stream | None = None
        self.number = 0

    def run(self) -> None:
        while True:
            self.number += 1
            if stream := self.stream:
                self.wire.send(stream.frame(self.number))
            time.sleep(0.03)


@dataclass
class Link:
    netns: str
    name: str
    layer: str


class Stack:
    """Each layer is built on the last. The cleanups undo it all."""

    def __init__(self, chance: random.Random, base: Link, cleanups: contextlib.ExitStack) -> None:
        self.chance, self.cleanups = chance, cleanups
        self.links = [base]
        self.bridge_exits: list[Link] = []
        self.layers = ["port", "table", "function"]
        self.vlan_layer = ""
        if chance.random() < 0.3:
            self.add_bond()
        run(base.netns, f"ip link set {base.name} up")
        for _ in range(chance.randrange(4)):
            may_tag = not self.vlan_layer
            chance.choice([self.add_bridge, *([self.add_vlan] if may_tag else [])])()
        if kind := chance.choice(["", "", "macvlan", "ipvlan"]):
            self.add_child(kind)

    @property
    def top(self) -> Link:
        return self.links[-1]

    def new_namespace(self) -> str:
        name = f"stack{len(self.links)}"
        add_namespace(name, self.cleanups)
        return name

    def create(self, kind: str, before: str = "", after: str = "", netns: str = "") -> Link:
        link = Link(netns or self.top.netns, f"{kind}{len(self.links)}", kind)
        run(self.top.netns, f"ip link add {before} name {link.name} up netns {link.netns} type {kind} {after}")
        self.cleanups.callback(run, link.netns, f"ip link delete {link.name}")
        self.layers.append(kind)
        return link

    def add_master(self, kind: str, options: str) -> Link:
        port = self.top
        self.links.append(self.create(kind, after=options))
        run(port.netns, f"ip link set {port.name} master {self.top.name}")
        return port

    def add_bond(self) -> None:
        self.add_master("bond", "mode " + self.chance.choice(["active-backup", "balance-xor"]))

    def add_vlan(self) -> None:
        lower = self.top
        # Otherwise the card drops the other VLAN's frames where nothing can see them.
        run(lower.netns, f"ip link add link {lower.name} name other up type vlan id {OTHER_VLAN}")
        self.cleanups.callback(run, lower.netns, "ip link delete other")
        self.links.append(self.create("vlan", f"link {lower.name}", f"id {VLAN}"))
        self.vlan_layer = "vlan"

    def add_child(self, kind: str) -> None:
        netns = self.new_namespace() if self.chance.random() < 0.5 else ""
        mode = "mode bridge" if kind == "macvlan" else "mode l2"
        self.links.append(self.create(kind, f"link {self.top.name}", mode, netns))

    def add_bridge(self) -> None:
        tags = not self.vlan_layer and self.chance.random() < 0.4
        entry = self.add_master("bridge", f"vlan_filtering {int(tags)}")
        bridge = self.top
        netns = self.new_namespace()
        exit_port = self.create("veth", f"master {bridge.name}", f"peer name inner netns {netns}")
        run(netns, "ip link set inner up")
        self.links += [exit_port, Link(netns, "inner", "veth")]
        self.bridge_exits.append(exit_port)
        if tags:
            for vlan in VLAN, OTHER_VLAN:
                run(bridge.netns, f"bridge vlan add dev {entry.name} vid {vlan}")
            run(bridge.netns, f"bridge vlan add dev {exit_port.name} vid {VLAN} pvid untagged")
            self.vlan_layer = "bridge"


@dataclass
class Fault:
    cause: str | None
    layer: str = ""
    subject: str = ""  # the interface that the evidence must name
    has_commands: bool = True


class Trial:
    def __init__(self, seed: int, base: Link, sender: Sender, cleanups: contextlib.ExitStack) -> None:
        self.chance, self.sender, self.cleanups = random.Random(seed), sender, cleanups
        self.stack = Stack(self.chance, base, cleanups)
        self.group = self.chance.choice([f"239.7.{seed >> 8 & 127}.{seed & 255}", f"ff35::7:{seed:x}"])
        self.source, self.stranger = SOURCES[feed.family_of(self.group)]
        self.is_specific = self.chance.random() < 0.3
        self.stream = Stream(self.group, self.source, VLAN if self.stack.vlan_layer else 0)
        self.listener = self.listen(joins=True)
        sender.stream = self.stream

    def listen(self, joins: bool) -> socket.socket:
        with inside(self.stack.top.netns):
            listener = self.cleanups.enter_context(feed.bound(self.group, PORT))
            # Nothing reads it during a trace.
            listener.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, 64 << 20)
            if joins:
                feed.join(listener, self.stack.top.name, self.group, self.source if self.is_specific else "")
        return listener

    def hears_after(self, number: int, patience: float) -> bool:
        deadline = time.monotonic() + patience
        while select.select([self.listener], [], [], max(0, deadline - time.monotonic()))[0]:
            if struct.unpack("!Q", self.listener.recv(64))[0] > number:
                return True
        return False

    def no_fault(self) -> Fault:
        return Fault(None)

    def silence(self) -> Fault:
        self.sender.stream = None
        return Fault(None)

    def link_down(self) -> Fault:
        link = self.chance.choice(self.stack.links)
        run(link.netns, f"ip link set {link.name} down")
        return Fault("no-link", subject=link.name)

    def no_join(self) -> Fault:
        self.listener.close()
        self.listener = self.listen(joins=False)
        return Fault("not-joined", "ip", has_commands=False)

    def other_port(self) -> Fault:
        self.stream.port += 1
        return Fault("wrong-port", "socket")

    def other_source(self) -> Fault:
        self.stream.source = self.stranger
        return Fault("wrong-source", "ip" if ":" not in self.group else "", has_commands=False)

    def other_vlan(self) -> Fault:
        self.stream.vlan = OTHER_VLAN
        return Fault("wrong-interface", self.stack.vlan_layer, has_commands=self.stack.vlan_layer == "bridge")

    def rp_filter(self) -> Fault:
        run(self.stack.top.netns, f"sysctl -qw net.ipv4.conf.all.rp_filter={self.chance.choice([1, 2])}")
        return Fault("rp-filter", "ip")

    def firewall(self) -> Fault:
        hook = self.chance.choice(["input", "prerouting"])
        run(self.stack.top.netns, "nft add table inet t ; add chain inet t c { type filter hook "
            f"{hook} priority 0 ; }} ; add rule inet t c udp dport {PORT} drop")
        return Fault("firewall", "ip")

    def no_flooding(self) -> Fault:
        port = self.chance.choice(self.stack.bridge_exits)
        run(port.netns, f"bridge link set dev {port.name} mcast_flood off")
        return Fault("bridge-snooping", "bridge", port.name)

    def choose_fault(self) -> Callable[[], Fault]:
        return self.chance.choice([
            self.no_fault, self.no_fault, self.silence, self.link_down, self.link_down, self.no_join,
            self.other_port, self.firewall, *([self.other_source] if self.is_specific else []),
            *([self.other_vlan] * 2 if self.stack.vlan_layer else []),
            *([self.rp_filter] if ":" not in self.group else []),
            *([self.no_flooding] if self.stack.bridge_exits else [])])

    def trace(self) -> Any:
        # From the card's namespace, or from the listener's.
        with inside(self.chance.choice([self.stack.links[0], self.stack.top]).netns):
            traced = subprocess.run(["mcgtool", "-j", "trace", self.group, "--duration", "0.6"], stdout=subprocess.PIPE)
            self.home = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
        self.cleanups.callback(os.close, self.home)
        return json.loads(traced.stdout)

    def judge(self) -> str:
        assert self.hears_after(0, 60), f"the healthy stack {self.stack.layers} passes nothing"
        inject = self.choose_fault()
        fault = inject()
        number = self.sender.number + 1
        traced = self.trace()
        about = f"{inject.__name__} for {self.group} on {' '.join(self.stack.layers[3:]) or 'the port'}"
        heard = self.hears_after(number, 0)
        # A bond that is down still passes on what its ports receive.
        if heard and fault.subject.startswith("bond"):
            fault = Fault(None)
        expected = "lost" if fault.cause else "received" if self.sender.stream else "no-traffic"
        assert (traced["verdict"], traced["cause"], heard) == (expected, fault.cause, expected == "received"), \
            f"{about}: the socket heard {heard}, and trace said {traced}"
        if fault.cause != "not-joined":
            assert [step["layer"] for step in traced["steps"]] == [*self.stack.layers, "ip", "socket"], f"{about}: {traced}"
        losing = [step["layer"] for step in traced["steps"] if step["loses"]]
        assert len(losing) == bool(fault.cause) and fault.layer in ("", *losing), f"{about}: {traced}"
        if fault.subject:
            assert traced["finding"]["subject"].split()[0] == fault.subject, f"{about}: {traced}"
        if fault.cause and fault.has_commands:
            for command in traced["finding"]["commands"]:
                subprocess.run(["nsenter", f"--net=/proc/{os.getpid()}/fd/{self.home}", "sh", "-c", command],
                               check=True, stdout=subprocess.DEVNULL)
            assert self.hears_after(self.sender.number, 60), f"{about}: not mended by {traced}"
        return about


def main(netdev: str, sender_netns: str, sender_netdev: str, first: str, count: str) -> None:
    sender = Sender(sender_netns, sender_netdev)
    sender.start()
    for seed in range(int(first), int(first) + int(count)):
        with contextlib.ExitStack() as cleanups:
            # A namespace of its own takes with it whatever a fault or a command has left.
            add_namespace("base", cleanups)
            subprocess.run(["ip", "link", "set", netdev, "netns", "base"], check=True)
            cleanups.callback(run, "base", f"ip link set {netdev} netns {os.getpid()}")
            print(f"seed {seed}: ", end="", flush=True)
            print(Trial(seed, Link("base", netdev, "function"), sender, cleanups).judge(), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
