# SPDX-License-Identifier: GPL-2.0-only
"""Turns a seed into what an administrator and some applications might do, step by step.

Nothing here depends on how a driver answers, so both drivers get the same steps. Each seed
favours some kinds of step and leaves out others, which reaches states that an even mix would
keep undoing.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, replace

BATCH = 25
FIRST_OF_BALLAST = 1000
# Size 7 has 24 slots, and is the smallest that both drivers take.
SMALL_ENTRIES = "log_num_mgm_entry_size=7"

Commands = list[str]


@dataclass(frozen=True)
class Mode:
    """A kind of guest. A seed runs in the mode that its number picks."""

    name: str
    card: str
    launcher: tuple[str, ...]
    # The most groups in one step. Sockets and verbs each choose among four times as many.
    burst: int
    options: str = SMALL_ENTRIES
    slots: int = 24
    # On card 0's first port.
    vfs: int = 0
    # So many groups of the host's, joined through verbs, bring the table close to full. Sockets'
    # groups would cost far more, since the stock driver sends their whole list on every change.
    ballast: int = 0

    @property
    def cards(self) -> tuple[str, str]:
        return self.card + (f",vfs={self.vfs}" if self.vfs else ""), self.card

    @property
    def flow_steering(self) -> bool:
        return "dmfs=1" in self.card

    @property
    def ethernet(self) -> bool:
        return "port_type=eth" in self.card


# The stock driver has no such option, and gets as many entries through a test module.
FEW_ENTRIES = "log_num_mcg=8"
TWO_VFS = "num_vfs=2,0,0 probe_vf=2,0,0"
FLOW_CARD, FLOW_STEERING = "port_type=eth,dmfs=1,max_flows=64", "log_num_mgm_entry_size=-1"
SMALL_TABLE = Mode("small table", "port_type=eth,hash=48", (), 60, f"{SMALL_ENTRIES} {FEW_ENTRIES}")
TWO_RINGS = Mode("two rings", "port_type=eth,hash=16", ("--cpus", "2"), 16)
INFINIBAND = Mode("InfiniBand", "hash=8", (), 4)
MODES = [INFINIBAND, SMALL_TABLE, TWO_RINGS, SMALL_TABLE, TWO_RINGS]
SRIOV = Mode("SR-IOV", "port_type=eth,hash=16", (), 12, f"{SMALL_ENTRIES} {TWO_VFS}", vfs=2)
DMFS = Mode("DMFS", FLOW_CARD, (), 30, FLOW_STEERING, slots=244)
FULL_SRIOV = Mode("SR-IOV, full table", "port_type=eth,hash=32", (), 12, f"{SRIOV.options} {FEW_ENTRIES}",
                  vfs=2, ballast=120)
DMFS_SRIOV = Mode("SR-IOV in DMFS", FLOW_CARD, (), 12, f"{FLOW_STEERING} {TWO_VFS}", vfs=2)
# A VF takes longer to make enough QPs for a full match than to play all its other steps.
CROWDED_DMFS_SRIOV = replace(DMFS_SRIOV, slots=DMFS.slots)
MODES_BY_HUNDRED = [MODES, [SRIOV], [DMFS], [FULL_SRIOV], [CROWDED_DMFS_SRIOV, *[DMFS_SRIOV] * 9]]


def mode_of(seed: int) -> Mode:
    modes = MODES_BY_HUNDRED[seed // 100 % len(MODES_BY_HUNDRED)]
    return modes[seed % len(modes)]


class Administrator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.mode = mode_of(seed)
        self.ports = ["eth0", "eth1"] if self.mode.ethernet else ["ib0", "ib1"]
        # Card 1 has eth2 and eth3.
        self.ports += [f"eth{4 + vf}" for vf in range(self.mode.vfs)]
        # Each interface that we made, and those under it.
        self.lowers: dict[str, list[str]] = {}
        self.made = 0
        often = {self.set_link: 2, self.bounce: 3, self.set_mtu: 2, self.use_sockets: 8,
                 self.use_verbs: 3, self.delete: 2}
        if self.mode.ethernet:
            often |= {self.set_address: 2, self.set_promisc: 2, self.set_allmulticast: 3,
                      self.add_vlan: 2, self.add_macvlan: 2, self.add_bridge: 1, self.add_bond: 1}
        else:
            often |= {self.add_child: 3}
        if self.mode.flow_steering:
            often |= {self.change_rule: 4}
        if self.mode.vfs:
            often |= {self.share_address: 2}
        if self.mode.ballast:
            often |= {self.shift_ballast: 1}
        self.weights: dict[Callable[[], Commands], float] = {
            kind: weight * self.random.choice([0.2, 1, 1, 3]) for kind, weight in often.items()}

    def mac(self) -> str:
        return "02:" + self.random.randbytes(5).hex(":")

    def port(self) -> str:
        return self.random.choices(self.ports, [3, 1] + [3] * self.mode.vfs)[0]

    def netdev(self) -> str:
        return self.random.choice([self.port(), self.port(), *self.lowers])

    def master_of(self, netdev: str) -> str | None:
        return next((name for name, lowers in self.lowers.items()
                     if netdev in lowers and name.startswith(("br", "bond"))), None)

    def usable(self) -> str:
        """An interface that is not a member of a bridge or a bond."""
        netdev = self.netdev()
        return self.master_of(netdev) or netdev

    def set_link(self) -> Commands:
        return [f"ip link set {self.netdev()} {self.random.choices(['up', 'down'], [4, 1])[0]}"]

    def bounce(self) -> Commands:
        port = self.port()
        return [f"ip link set {port} down", f"ip link set {port} up"] * self.random.choice([1, 1, 2, 4])

    def set_mtu(self) -> Commands:
        sizes = [1400, 1500, 4000, 9000] if self.mode.ethernet else [1400, 1500, 2044]
        return [f"ip link set {self.port()} mtu {self.random.choice(sizes)}"]

    def set_address(self) -> Commands:
        return [f"ip link set {self.usable()} address {self.mac()}"]

    def set_promisc(self) -> Commands:
        return [f"ip link set {self.netdev()} promisc {self.random.choices(['on', 'off'], [1, 3])[0]}"]

    def set_allmulticast(self) -> Commands:
        return [f"ip link set {self.netdev()} allmulticast {self.random.choice(['on', 'off'])}"]

    def groups(self) -> str:
        return f"{self.random.randrange(3 * self.mode.burst)} {self.random.randint(1, self.mode.burst)}"

    def use_sockets(self) -> Commands:
        return [f"sockets {self.random.choices(['join', 'leave'], [3, 2])[0]} {self.usable()} {self.groups()}"]

    def use_verbs(self) -> Commands:
        port = self.ports.index(self.port()) + 1
        return self.random.choices([
            [f"verbs join {port} {self.groups()} 1"],
            [f"verbs join {port} {self.random.randrange(4)} 1 {self.mode.slots + self.random.randint(-2, 2)}"],
            [f"verbs leave {port} {self.groups()}"]], [3, 1, 4])[0]

    def change_rule(self) -> Commands:
        """No probe is UDP, so a rule only takes an entry."""
        port, place = self.port(), self.random.randrange(12)
        # An addition would do this itself, even one that is then refused and so left out.
        commands = [f"rule delete {port} {place}"]
        return commands + [f"rule add {port} {place} {5000 + self.random.randrange(20)}"] * self.random.randrange(2)

    def share_address(self) -> Commands:
        """A virtual router's, or now and then that of another function."""
        whose = self.random.choice(["1", "2", "3", self.port()])
        return [f"unicast {self.random.choices(['add', 'delete'], [3, 2])[0]} {self.port()} {whose}"]

    def take_ballast(self) -> Commands:
        return [f"verbs join 1 {FIRST_OF_BALLAST} {self.mode.ballast} 1"] if self.mode.ballast else []

    def shift_ballast(self) -> Commands:
        leave = [f"verbs leave 1 {FIRST_OF_BALLAST} {self.random.randint(1, 2 * self.mode.burst)}"]
        return self.random.choice([leave, self.take_ballast()])

    def create(self, kind: str, lowers: list[str], suffix: str = "") -> str:
        self.made += 1
        name = f"{kind}{self.made}{suffix}"
        self.lowers[name] = lowers
        return name

    def add_vlan(self) -> Commands:
        lower, number = self.usable(), self.random.randint(2, 6)
        if "." in lower or any(name.endswith(f".{number}") for name in self.above(lower)):
            return []
        name = self.create("vlan", [lower], f".{number}")
        return [f"ip link add link {lower} name {name} up type vlan id {number}"]

    def add_macvlan(self) -> Commands:
        lower = self.usable()
        if lower.startswith("mac"):
            return []
        name = self.create("mac", [lower], "".join(lower.partition(".")[1:]))
        return [f"ip link add link {lower} name {name} address {self.mac()} up type macvlan mode bridge"]

    def add_child(self) -> Commands:
        port, key = self.port(), self.random.randint(1, 2)
        name = self.create("child", [port], f".{key}")
        return [f"ip link add link {port} name {name} up type ipoib pkey {0x8000 | key:#x}"]

    def add_master(self, kind: str, members: list[str], how: str) -> Commands:
        commands = [command for member in members for command in self.clear(member)]
        name = self.create(kind, members)
        commands.append(f"ip link add name {name} address {self.mac()} up type {how}")
        for member in members:
            commands += [f"ip link set {member} down", f"ip link set {member} master {name}",
                         f"ip link set {member} up"]
        return commands

    def add_bridge(self) -> Commands:
        return self.add_master("br", [self.port()], "bridge")

    def add_bond(self) -> Commands:
        # With a fixed primary, the active port does not depend on which link came up first.
        commands = self.add_master("bond", self.ports[:2], "bond mode active-backup miimon 200")
        return [*commands, f"ip link set {self.master_of(self.ports[0])} type bond primary {self.ports[0]}"]

    def above(self, netdev: str) -> list[str]:
        return [name for name, lowers in self.lowers.items() if netdev in lowers]

    def clear(self, netdev: str) -> Commands:
        """Deletes everything on top of it."""
        return [command for name in self.above(netdev) for command in self.remove(name)]

    def remove(self, name: str) -> Commands:
        commands = self.clear(name)
        lowers = self.lowers.pop(name)
        # A bond leaves its members down.
        freed = lowers if name.startswith("bond") else []
        return [*commands, f"ip link delete {name}", *(f"ip link set {port} up" for port in freed)]

    def delete(self) -> Commands:
        return self.remove(self.random.choice(list(self.lowers))) if self.lowers else []

    def ports_up(self) -> Commands:
        return [f"ip link set {port} up" for port in self.ports]

    def lose_netdevs(self, how: str) -> Commands:
        """Only a bridge or a bond, with what is on it, outlasts the ports."""
        masters = {master for port in self.ports if (master := self.master_of(port))}
        self.lowers = {}
        return [how, *(f"ip link delete {master}" for master in sorted(masters)), *self.ports_up()]

    def reset_vf(self) -> Commands:
        vf = self.random.randrange(self.mode.vfs)
        port = self.ports[2 + vf]
        return [*self.clear(port), f"reset {vf}", f"ip link set {port} up"]

    def upheavals(self) -> list[Callable[[], Commands]]:
        kinds = [self.reset_vf] * 2 if self.mode.vfs else [lambda: self.lose_netdevs("crash")]
        if self.mode.ethernet:
            return [*kinds, lambda: self.lose_netdevs("reload mlx4_en"), lambda: ["reload mlx4_ib"]]
        return [*kinds, lambda: self.lose_netdevs("reload mlx4_ib")]

    def any_step(self) -> Commands:
        while not (commands := self.random.choices(list(self.weights), list(self.weights.values()))[0]()):
            pass
        return commands

    def take_down(self) -> Commands:
        commands = [command for port in self.ports for command in self.clear(port)]
        return [*commands, *(f"ip link set {port} down" for port in self.ports), "leftovers"]


def administration(seed: int, steps: int) -> Commands:
    """What follows the driver's load. A step may be several commands."""
    administrator = Administrator(seed)
    chance = administrator.random
    # Each is slow and wipes the slate, so a seed has each at most once.
    upheavals = {chance.randrange(steps): kind for kind in administrator.upheavals() if chance.random() < 0.6}
    commands = administrator.ports_up() + administrator.take_ballast()
    for step in range(steps):
        commands += upheavals[step]() + administrator.take_ballast() if step in upheavals else administrator.any_step()
        if (step + 1) % BATCH == 0 or step + 1 == steps:
            commands.append("probe")
    return commands + administrator.take_down()
