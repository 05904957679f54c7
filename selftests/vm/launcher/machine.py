# SPDX-License-Identifier: GPL-2.0-only
"""Starts QEMU and cx3emu, wired to each other and to the launcher by socket pairs."""

import ctypes
import os
import re
import signal
import socket
import subprocess
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from . import initramfs
from .guest import BUILD, CACHE, Guest, LaunchError, built

PR_SET_PDEATHSIG = 1
FIRST_CARD_SLOT = 0x10
PORTS = ["stdin", "stdout", "stderr", "kmsg", "verdict"]
KERNEL_ARGUMENTS = [
    "console=ttyS0", "loglevel=2", "panic=-1", "oops=panic", "log_buf_len=4M", "printk.devkmsg=on",
    "mitigations=off", "cryptomgr.notests", "no_timer_check", "tsc=reliable",
    "initcall_blacklist=jent_mod_init",
    # QEMU reuses translated code only at the same address, and clears pages slowly.
    "norandmaps", "init_on_alloc=0",
]


def clock_arguments() -> list[str]:
    """The guest reads the host's TSC. Timing it on a busy host can be wrong several times over."""
    # On x86 this figure is twice the TSC's MHz, whatever speed the core has now.
    found = re.search(r"^bogomips\s*: ([\d.]+)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return [f"tsc_early_khz={round(float(found[1]) * 500)}"] if found else []


@dataclass(frozen=True)
class Passing:
    """The launcher's ends for passing VFs on: the host asks on one, and cx3emu is told on the other."""

    requests: socket.socket
    card: socket.socket


@dataclass(frozen=True)
class Machine:
    """The launcher's ends: PORTS, 'console', and 'host' for what the two programs print."""

    channels: dict[str, socket.socket]
    qemu: "subprocess.Popen[bytes]"
    core: int
    card: "subprocess.Popen[bytes] | None" = None
    passing: Passing | None = None


class CommandLine:
    """A program's arguments and the descriptors that they name."""

    def __init__(self, *arguments: str) -> None:
        self.arguments = list(arguments)
        self.descriptors: list[int] = []

    def add(self, *arguments: str) -> None:
        self.arguments += arguments

    def hand_over(self, end: socket.socket) -> int:
        self.descriptors.append(end.detach())
        return self.descriptors[-1]

    def close_descriptors(self) -> None:
        while self.descriptors:
            os.close(self.descriptors.pop())

    @contextmanager
    def running(self, core: int, log: int, terminal: bool) -> Iterator["subprocess.Popen[bytes]"]:
        launcher = os.getpid()

        def tie_to_launcher() -> None:
            ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, signal.SIGKILL)
            if os.getppid() != launcher:
                os._exit(1)
            os.sched_setaffinity(0, {core})

        try:
            process = subprocess.Popen(
                self.arguments, pass_fds=self.descriptors, preexec_fn=tie_to_launcher,
                stdin=None if terminal else subprocess.DEVNULL,
                stdout=None if terminal else log, stderr=log)
        except OSError as error:
            raise LaunchError(f"cannot start {self.arguments[0]}: {error.strerror}") from error
        self.close_descriptors()
        try:
            yield process
        finally:
            process.kill()
            process.wait()


class Qemu(CommandLine):
    def __init__(self, guest: Guest) -> None:
        memory = f"{guest.memory_mib}M"
        unpacked = CACHE / "qemu/run"
        program = str(unpacked.resolve()) if unpacked.exists() else "qemu-system-x86_64"
        # Two vCPU threads would lose accesses to the proxied card.
        super().__init__(
            program, "-accel", "tcg,thread=single", "-cpu", "qemu64,+rdrand",
            "-M", "q35,memory-backend=ram,sata=off,smbus=off,i8042=off",
            "-smp", str(guest.cpus), "-m", memory,
            "-object", f"memory-backend-memfd,id=ram,size={memory},share=on",
            "-nodefaults", "-no-user-config", "-no-reboot", "-display", "none",
            "-device", "virtio-serial-pci,ioeventfd=off,max_ports=8")

    def chardev(self, name: str) -> socket.socket:
        ours, theirs = socket.socketpair()
        self.add("-chardev", f"socket,id={name},fd={self.hand_over(theirs)}")
        return ours

    def port(self, name: str) -> socket.socket:
        end = self.chardev(name)
        self.add("-device", f"virtserialport,chardev={name},name={name}")
        return end

    def share(self, tag: str, directory: Path) -> None:
        path = str(directory).replace(",", ",,")
        self.add("-virtfs", f"local,path={path},mount_tag={tag},security_model=none,"
                 "readonly=on,multidevs=remap")

    def boot(self, guest: Guest) -> None:
        image = os.memfd_create("initramfs")
        self.descriptors.append(image)
        with open(image, "wb", closefd=False) as file:
            file.write(initramfs.build(guest))
        self.add("-kernel", str(guest.kernel.file("vmlinux")), "-initrd", f"/dev/fd/{image}",
                 "-append", " ".join(KERNEL_ARGUMENTS + clock_arguments() + guest.append))
        self.share("host", Path("/"))
        self.share("packages", built(CACHE / "guest"))
        self.share("modules", guest.kernel.modules)

    def streams(self) -> dict[str, socket.socket]:
        channels = {name: self.port(name) for name in PORTS}
        channels["console"] = self.chardev("console")
        self.add("-serial", "chardev:console")
        return channels

    def interrupts(self) -> socket.socket:
        end = self.chardev("qtest")
        self.add("-object", "qtest,id=irq,chardev=qtest,log=/dev/null")
        return end

    def proxy(self, slot: int) -> socket.socket:
        card_end, proxy_end = socket.socketpair()
        self.add("-device", f"x-pci-proxy-dev,id=card{slot},addr={slot:x},fd={self.hand_over(proxy_end)}")
        return card_end

    def plug_in(self, cards: list[str]) -> CommandLine:
        emulator = CommandLine(str(built(BUILD / "cx3emu")))
        emulator.add("--qtest-fd", str(emulator.hand_over(self.interrupts())),
                     "--control-fd", str(emulator.hand_over(self.port("cx3emu"))))
        for slot, settings in enumerate(cards, FIRST_CARD_SLOT):
            emulator.add("--card", f"fd={emulator.hand_over(self.proxy(slot))},{settings}".rstrip(","))
        return emulator


def claim_core(claim: socket.socket) -> int:
    """The least used core. QEMU and the card take turns, so sharing one is fastest."""
    prefix = "mlx4-mcg-core"
    for _ in range(64):
        claims = re.findall(rf"@{prefix}-(\d+)-(\d+)$", Path("/proc/net/unix").read_text(errors="replace"),
                            re.MULTILINE)
        turns = {core: {int(turn) for held, turn in claims if int(held) == core}
                 for core in sorted(os.sched_getaffinity(0))}
        core = min(turns, key=lambda each: len(turns[each]))
        # Fails if another launcher has just made the same choice.
        with suppress(OSError):
            claim.bind(f"\0{prefix}-{core}-{max(turns[core], default=0) + 1}")
            break
    return core


@contextmanager
def start(guest: Guest, boot: Callable[[Qemu, Guest], None] = Qemu.boot) -> Iterator[Machine]:
    qemu = Qemu(guest)
    boot(qemu, guest)
    channels = qemu.streams()
    interactive = not guest.command
    if interactive:
        qemu.add("-chardev", "stdio,id=shell,signal=off", "-device", "virtconsole,chardev=shell")
    emulator = qemu.plug_in(guest.cards) if guest.cards else None
    passing = None
    if emulator and guest.has_vfs:
        ours, theirs = socket.socketpair()
        emulator.add("--guests-fd", str(emulator.hand_over(theirs)))
        passing = Passing(qemu.port("launcher"), ours)

    with ExitStack() as stack:
        core = claim_core(stack.enter_context(socket.socket(socket.AF_UNIX)))
        channels["host"], log = socket.socketpair()
        with log:
            card = stack.enter_context(emulator.running(core, log.fileno(), False)) if emulator else None
            process = stack.enter_context(qemu.running(core, log.fileno(), interactive))
        yield Machine(channels, process, core, card, passing)


@contextmanager
def start_on_vf(guest: Guest, core: int, passing: Passing, card: int, vf: int) -> Iterator[Machine]:
    """A machine whose only card is a VF of another machine's."""
    qemu = Qemu(guest)
    qemu.boot(guest)
    channels = qemu.streams()
    with ExitStack() as stack:
        stack.callback(qemu.close_descriptors)
        with qemu.proxy(FIRST_CARD_SLOT) as proxy, qemu.interrupts() as qtest:
            socket.send_fds(passing.card, [f"{card} {vf}\n".encode()], [proxy.fileno(), qtest.fileno()])
        if (reply := passing.card.recv(4096).decode().strip()) != "ok":
            raise LaunchError(reply.removeprefix("error: ") or "cx3emu has ended")
        channels["host"], log = socket.socketpair()
        with log:
            process = stack.enter_context(qemu.running(core, log.fileno(), False))
        yield Machine(channels, process, core)
