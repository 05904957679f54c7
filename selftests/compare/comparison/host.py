# SPDX-License-Identifier: GPL-2.0-only
"""The guest's side: carries out one step after another. See ../play for the steps."""

import glob
import json
import os
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from . import card as own_account
from . import interfaces
from .administration import FEW_ENTRIES
from .coprocess import Coprocess, Ip
from .probes import IFF_UP, NET, EthernetProber, IpoibProber, Prober, Target, address_of, group_address, membership, read

FIRST_VF = 2
# The functions of card 0's first port.
HOST_NETDEV, VF_NETDEVS = "eth0", ("eth4", "eth5")
VIRTUAL_ROUTER = "00005e0001"
HOST_RESERVE = "cause=6"
PARTITIONS = [1, 2]
PATIENCE = 120
LOG_LINES = 40
# Before the judge gives up on a step, what it waits for is shown.
HUNG_SECONDS, BLOCKED_LINES = 240, 150
# How the names of the driver's counts of what it holds end.
HELD = ("_used", "spilled", "deaf", "_listeners", "memberships", "missed")
# How long a probe that the stock driver heard may stay unheard, and how long any other may.
EXPECTED_SECONDS, OTHER_ROUNDS = 40, 4
SETTINGS = {
    "net/ipv4/igmp_max_memberships": 4096, "net/core/optmem_max": 4 << 20,
    # A link-local address would bring a group that depends on when the link came up.
    "net/ipv6/conf/default/addr_gen_mode": 1, "net/ipv6/conf/default/accept_dad": 0,
}
CLIENT = os.path.join(os.path.dirname(__file__), "../../lib/netlink_client.py")

Answer = dict[str, object]


def output(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def wait_for(what: str, holds: Callable[[], object]) -> None:
    deadline, pause = time.monotonic() + PATIENCE, 0.02
    while not holds():
        if time.monotonic() > deadline:
            raise TimeoutError(f"gave up waiting for {what}")
        time.sleep(pause)
        pause = min(2 * pause, 0.5)


def functions() -> list[str]:
    """The directories of the two cards, in the order of their slots, and then of card 0's VFs."""
    cards = sorted(os.path.realpath(path) for path in glob.glob("/sys/bus/pci/drivers/mlx4_core/*:*")
                   if not os.path.exists(f"{path}/physfn"))
    return cards + sorted(os.path.realpath(path) for path in glob.glob(f"{cards[0]}/virtfn*"))


def listing(card: int, kind: str) -> list[str]:
    with suppress(FileNotFoundError):
        return sorted(os.listdir(f"{functions()[card]}/{kind}"))
    return []


def in_dmfs() -> bool:
    return read("/sys/module/mlx4_core/parameters/log_num_mgm_entry_size") == "-1"


# Reading every process's state each time would cost more than most steps.
not_workers: set[str] = set()


def driver_is_busy() -> bool:
    """mlx4_en and IPoIB change the table later, in a worker, which is named after its queue."""
    processes = set(filter(str.isdecimal, os.listdir("/proc")))
    not_workers.intersection_update(processes)
    for process in processes - not_workers:
        with suppress(OSError):
            name, _, state = read(f"/proc/{process}/stat").rpartition(") ")
            if "(kworker/u" in name and state[0] in "RD":
                return True
            # A new worker has its parent's name at first.
            if "(kworker/u" not in name and "(kthreadd" not in name:
                not_workers.add(process)
    return False


def settle() -> None:
    wait_for("the driver's workers", lambda: not driver_is_busy())


def link_is_unnoticed(netdev: str) -> bool:
    """The stack hears of a carrier up to a second late, and only then joins IPv6's groups."""
    with suppress(OSError):
        return read(f"{NET}/{netdev}/carrier") == "1" and read(f"{NET}/{netdev}/operstate").endswith("down")
    return False


def verbs_program(card: int) -> Coprocess:
    return Coprocess(f"{os.environ['MCG_BUILD']}/compare/members", listing(card, "infiniband")[0])


class Host:
    def __init__(self) -> None:
        for name, value in SETTINGS.items():
            with open(f"/proc/sys/{name}", "w", encoding="ascii") as file:
                file.write(str(value))
        self.ethernet = True
        # The last that its interface had while it was up.
        self.host_address = ""
        self.ip = Ip()
        # By function.
        self.members: dict[int, Coprocess] = {}
        self.sender: Coprocess | None = None
        self.manager: subprocess.Popen[bytes] | None = None
        self.sockets: dict[str, socket.socket] = {}
        self.joined: set[Target] = set()
        # Further unicast addresses, by the names of their probes.
        self.shared: dict[str, tuple[Target, socket.socket]] = {}

    def forget_sockets(self) -> None:
        for each in [*self.sockets.values(), *(holder for _, holder in self.shared.values())]:
            each.close()
        self.sockets, self.joined, self.shared = {}, set(), {}

    def forget_members(self) -> None:
        for program in filter(None, (*self.members.values(), self.sender)):
            program.close()
        self.members, self.sender = {}, None

    def stop_manager(self) -> None:
        if self.manager:
            self.manager.kill()
            self.manager.wait()
        self.manager = None

    def start_manager(self) -> None:
        with open("/run/partitions", "w", encoding="ascii") as file:
            file.writelines(f"p{key}={key:#x},ipoib: ALL=full;\n" for key in [0x7FFF, *PARTITIONS])
        guid = read(f"/sys/class/infiniband/{listing(1, 'infiniband')[0]}/ports/1/gids/0")
        self.manager = subprocess.Popen(
            ["opensm", "--guid", "0x" + guid.replace(":", "")[16:], "--Pconfig", "/run/partitions",
             "--log_file", "/run/opensm.log", "--timeout", "2000", "--sweep", "3"],
            env={**os.environ, "OSM_CACHE_DIR": "/run", "OSM_TMP_DIR": "/run"},
            stdout=subprocess.DEVNULL)

    def name_netdevs(self, prefix: str) -> None:
        """Those of card 0, card 1 and the VFs are numbered in that order, whichever came up first."""
        netdevs = []
        for card in range(len(functions())):
            ports = 2 if card < FIRST_VF else 1
            wait_for(f"the interfaces of function {card}", lambda: len(self.ports_of(card)) == ports)
            netdevs += self.ports_of(card)
        wrong = [(name, number) for number, name in enumerate(netdevs) if name != f"{prefix}{number}"]
        for name, number in wrong:
            output("ip", "link", "set", name, "name", f"new{number}")
        for _, number in wrong:
            output("ip", "link", "set", f"new{number}", "name", f"{prefix}{number}")

    @staticmethod
    def ports_of(card: int) -> list[str]:
        names = [name for name in listing(card, "net") if "." not in name]
        return sorted(names, key=lambda name: read(f"{NET}/{name}/dev_port"))

    def await_netdevs(self) -> None:
        """Card 0's are new, with the names that they had before, and card 1's may be."""
        prefix = "eth" if self.ethernet else "ib"
        self.name_netdevs(prefix)
        self.forget_sockets()
        for netdev in os.listdir(NET):
            if netdev.startswith("eth") and netdev != EthernetProber.SENDER:
                interfaces.shrink_rings(netdev)
        self.ip.close()
        self.ip = Ip()
        # RoCE sends from its link-local address.
        self.ip.run(f"link set {prefix}2 addrgenmode eui64")
        self.ip.run(f"link set {prefix}2 up")
        if self.ethernet or self.manager:
            return
        self.start_manager()
        for key in PARTITIONS:
            self.ip.run(f"link add link ib2 name ib2.{key} up type ipoib pkey {0x8000 | key:#x}")
        wait_for("the subnet", lambda: read(f"{NET}/ib2.{PARTITIONS[-1]}/carrier") == "1")

    def await_verbs(self) -> None:
        wait_for("the verbs devices", lambda: all(listing(card, "infiniband") for card in range(len(functions()))))

    def load(self, *options: str) -> Answer:
        self.forget_members()
        self.stop_manager()
        loaded = [name for name in ("mlx4_en", "mlx4_ib", "mlx4_core") if os.path.isdir(f"/sys/module/{name}")]
        if loaded:
            output("rmmod", *loaded)
        is_small = FEW_ENTRIES in options
        if is_small and read("/run/guest/driver") == "stock":
            options = tuple(option for option in options if option != FEW_ENTRIES)
            if not os.path.isdir("/sys/module/mlx4_small_table"):
                output("insmod", f"{os.environ['MCG_BUILD']}/{os.uname().release}/test-module/mlx4_small_table.ko")
        output(*(["insmod"] if options[0].endswith(".ko") else ["modprobe", "mlx4_core"]), *options)
        if is_small and not (shape := own_account.ask("table")[0]).startswith("entries 256 "):
            return {"error": f"the table has {shape}"}
        self.ethernet = read(f"{functions()[0]}/mlx4_port1") == "eth"
        output("modprobe", "-a", "mlx4_ib", *(["mlx4_en"] if self.ethernet else ["ib_ipoib", "ib_umad"]))
        self.await_verbs()
        self.await_netdevs()
        return {}

    def reload(self, module: str) -> Answer:
        if module == "mlx4_ib":
            self.stop_manager()
        output("rmmod", module)
        output("modprobe", module)
        if module == "mlx4_ib":
            self.forget_members()
            self.await_verbs()
        if module == "mlx4_en" or not self.ethernet:
            self.await_netdevs()
        return {}

    def crash(self) -> Answer:
        return self.recover_from("cx3ctl", "0", "fatal")

    def reset(self, vf: str) -> Answer:
        # A VF learns of its reset from a command that fails, and sends none while its link is down.
        output("ip", "link", "set", VF_NETDEVS[int(vf)], "up")
        return self.recover_from("sh", "-c", 'echo 1 >"$0"/reset', functions()[FIRST_VF + int(vf)])

    def recover_from(self, *command: str) -> Answer:
        log = os.open("/dev/kmsg", os.O_RDONLY)
        os.lseek(log, 0, os.SEEK_END)
        output(*command)
        while b"mlx4_restart_one was ended" not in os.read(log, 8192):
            pass
        os.close(log)
        self.forget_members()
        self.await_verbs()
        self.await_netdevs()
        return {}

    def await_joins(self) -> None:
        """The driver reports a carrier, the stack joins its groups, and the driver carries that out."""
        settle()
        wait_for("the stack to notice the links", lambda: not any(map(link_is_unnoticed, os.listdir(NET))))
        # This needs the lock under which the stack makes its joins.
        self.ip.run("link set lo up")
        settle()

    def change_sockets(self, verb: str, netdev: str, first: str, count: str) -> Answer:
        if netdev not in self.sockets:
            self.sockets[netdev] = socket.socket(type=socket.SOCK_DGRAM)
        joins = verb == "join"
        option = socket.IP_ADD_MEMBERSHIP if joins else socket.IP_DROP_MEMBERSHIP
        for number in range(int(first), int(first) + int(count)):
            target = Target(netdev, group_address(number))
            if (target in self.joined) != joins:
                self.sockets[netdev].setsockopt(socket.IPPROTO_IP, option, membership(target.address, netdev))
                self.joined ^= {target}
        return {}

    def unicast(self, verb: str, netdev: str, whose: str) -> Answer:
        name = f"{netdev}/shared-{whose}"
        if name in self.shared:
            self.shared.pop(name)[1].close()
        if verb == "add":
            address = f"{VIRTUAL_ROUTER}{int(whose):02x}" if whose.isdecimal() else address_of(whose)
            self.shared[name] = Target(netdev, address), interfaces.add_unicast(netdev, address)
        return {}

    def rule(self, verb: str, netdev: str, location: str, udp_port: str = "") -> Answer:
        settle()
        interfaces.change_rule(netdev, int(location), int(udp_port) if verb == "add" else None)
        return {}

    def verbs(self, verb: str, port: str, *numbers: str) -> Answer:
        # Otherwise chance would decide who gets the table's last entry.
        settle()
        card, port = (0, port) if int(port) <= 2 else (FIRST_VF + int(port) - 3, "1")
        if card not in self.members:
            self.members[card] = verbs_program(card)
        if verb == "join":
            joined = int(self.members[card].ask(" ".join([verb, port, *numbers, "-1"][:6])))
            fell_short = len(numbers) == 4 and joined < int(numbers[3])
            return {"joined": joined, "reserve": fell_short and card >= FIRST_VF and not in_dmfs()
                    and own_account.only_the_reserve_is_left()}
        failed = int(self.members[card].ask(" ".join([verb, port, *numbers])))
        return {"error": f"{failed} detaches failed"} if failed else {}

    def probe_members(self) -> set[str]:
        """On InfiniBand from the members' own port, since the subnet has not been told of them."""
        groups = [word for members in self.members.values() for word in members.ask("groups").split()]
        if not groups:
            return set()
        self.sender = self.sender or verbs_program(1 if self.ethernet else 0)
        if complaint := self.sender.ask(f"send {int(self.ethernet)} {len(groups) // 2} {' '.join(groups)}"):
            raise RuntimeError(complaint)
        return {f"verbs/{card}:{name}" for card, members in self.members.items()
                for name in members.ask("heard").split()}

    def displaced(self, names: set[str]) -> set[str]:
        """The VFs' verbs joins that gave their entry to a function's own address, when nothing else could."""
        of_vfs = {name for name in names if name.startswith("verbs/") and not name.startswith("verbs/0:")}
        if not of_vfs or not os.path.isdir(f"{functions()[0]}/mcg"):
            return set()
        if not (own_account.no_rule_could_give_way() if in_dmfs() else own_account.only_the_reserve_is_left()):
            return set()
        waiting = output(CLIENT, "waiting", os.path.basename(functions()[0])).splitlines()
        return {name for name in of_vfs for line in waiting
                if f"{int(name.split(':')[2]):04x} protocol=0" in line and HOST_RESERVE in line.split()}

    def targets(self, prober: Prober) -> dict[str, dict[str, Target]]:
        """By the card's filter, and then by name. A VF that asks for the host's address is named 'foreign'."""
        found = prober.targets(list(self.joined))
        for name, (target, _) in self.shared.items():
            foreign = target.netdev in VF_NETDEVS and target.address == self.host_address
            if f"{target.netdev}/own" in found:
                found[name + "/foreign" * foreign] = target
        # The filter has no say in unicast.
        return {kind: {f"{name}/{kind}": target for name, target in found.items() if int(target.address[1], 16) & 1}
                if kind == "inert" else found for kind in prober.filters}

    def probe(self, *names: str) -> Answer:
        settle()
        prober: Prober = EthernetProber() if self.ethernet else IpoibProber()
        by_filter = self.targets(prober)
        expected, heard, displaced = set(names), set[str](), set[str]()
        deadline = time.monotonic() + EXPECTED_SECONDS
        idle_rounds = 0
        while True:
            before = len(heard)
            # The stack joins some groups only once it has noticed the link, up to a second late.
            if idle_rounds and not heard >= expected:
                by_filter = self.targets(prober)
            for kind, targets in by_filter.items():
                own_account.ask(f"set multicast_filter={kind}")
                for name in targets.keys() - heard:
                    with suppress(OSError):
                        prober.send(name, targets[name])
                time.sleep(0.02)
                heard |= prober.arrivals() & targets.keys()
            if before + idle_rounds == 0 or any(name.startswith("verbs/") for name in expected - heard):
                heard |= self.probe_members()
            idle_rounds = idle_rounds + 1 if len(heard) == before else 0
            if idle_rounds == 1:
                displaced |= self.displaced(expected - heard)
                expected -= displaced
            unheard = {name for targets in by_filter.values() for name in targets} - heard
            if (heard >= expected or time.monotonic() > deadline) and (not unheard or idle_rounds >= OTHER_ROUNDS):
                return {"heard": sorted(heard), "unheard": sorted(unheard), "displaced": sorted(displaced)}
            time.sleep(min(0.1 * idle_rounds, 1) * (1 if self.ethernet else 3))

    def leftovers(self) -> Answer:
        self.forget_members()
        self.forget_sockets()
        settle()
        left = own_account.ask("table")[1:]
        for port in "12":
            left += [f"port {port} {line}" for line in own_account.ask(f"port {port}")
                     if line.startswith("default_") and not line.endswith(" none")]
        if os.path.isdir(f"{functions()[0]}/mcg"):
            known = [output(CLIENT, request, os.path.basename(functions()[0])) for request in ("table", "functions")]
            left += [word for word in " ".join(known).split()
                     if not word.endswith("=0") and word.partition("=")[0].endswith(HELD)]
        return {"left": left}

    def log(self) -> Answer:
        counters = [line for line in own_account.ask("counters")
                    if not line.startswith("cmd.") and not line.endswith(" 0")]
        return {"lines": [*output("dmesg").splitlines()[-LOG_LINES:], "card 0: " + ", ".join(counters)]}

    def step(self, command: str, *words: str) -> Answer:
        own: dict[str, Callable[..., Answer]] = {
            "load": self.load, "reload": self.reload, "crash": self.crash, "verbs": self.verbs,
            "sockets": self.change_sockets, "probe": self.probe, "leftovers": self.leftovers,
            "log": self.log, "reset": self.reset, "unicast": self.unicast, "rule": self.rule,
        }
        if command in own:
            return own[command](*words)
        if command != "ip":
            output(command, *words)
            return {}
        # In these modes mlx4_en joins nothing more, so chance would decide which earlier joins it has made.
        if {"promisc", "allmulticast", "master"} & set(words):
            self.await_joins()
        complaint = self.ip.run(" ".join(words))
        if os.path.exists(f"{NET}/{VF_NETDEVS[0]}") and int(read(f"{NET}/{HOST_NETDEV}/flags"), 16) & IFF_UP:
            self.host_address = address_of(HOST_NETDEV)
        return {"error": complaint} if complaint else {}


def watch(began: list[float]) -> None:
    """Shows the blocked tasks once the step under way has taken too long."""
    while not any(time.monotonic() - moment > HUNG_SECONDS for moment in began[:]):
        time.sleep(10)
    with open("/proc/sysrq-trigger", "w") as trigger:
        trigger.write("w")
    print(*output("dmesg").splitlines()[-BLOCKED_LINES:], sep="\n", file=sys.stderr, flush=True)


def main() -> int:
    host = Host()
    began: list[float] = []
    threading.Thread(target=watch, args=[began], daemon=True).start()
    for line in sys.stdin:
        began[:] = [time.monotonic()]
        try:
            answer = host.step(*line.split())
        except TimeoutError as error:
            # The judge would take an error for a refusal, and leave the step out without a word.
            sys.exit(f"no answer: {error}")
        except (OSError, subprocess.CalledProcessError) as error:
            answer = {"error": str(error)}
        finally:
            began.clear()
        print(json.dumps(answer), flush=True)
    return 0
