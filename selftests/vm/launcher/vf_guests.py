"""Further guests, each with a VF of the first one, which starts and drives them with vf-guest.

A request is a count and so many words. A reply is an exit status, the output and the errors.
Each of these ends with a NUL. The agent in a further guest speaks the same language.
"""

import socket
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from typing import IO

from . import machine
from .guest import VM_DIR, Guest, Kernel, LaunchError, known_kernels
from .machine import Machine, Passing
from .watch import Logs, judge, relay

MEMORY_MIB = 1024
USAGE = """usage: vf-guest start NAME CARD VF [KERNEL]
       vf-guest run NAME COMMAND [ARG...]
       vf-guest stop|kill NAME"""


class GuestFault(LaunchError):
    """A further guest has failed, which also fails the whole run."""


def read_word(stream: IO[bytes]) -> bytes:
    word = bytearray()
    while (byte := stream.read(1)) != b"\0":
        if not byte:
            raise EOFError
        word += byte
    return bytes(word)


def joined(words: list[bytes]) -> bytes:
    return b"".join(word + b"\0" for word in words)


class VfGuest:
    def __init__(self, guest: Guest, core: int, passing: Passing, card: int, vf: int) -> None:
        self.stack = ExitStack()
        self.machine = self.stack.enter_context(machine.start_on_vf(guest, core, passing, card, vf))
        self.commands = self.stack.enter_context(self.machine.channels.pop("stdin"))
        self.reply_socket = self.machine.channels.pop("stdout")
        self.replies = self.reply_socket.makefile("rb")
        self.logs = Logs()
        self.watcher = self.stack.enter_context(ThreadPoolExecutor(1)).submit(
            relay, guest, self.machine, self.logs, False)
        # If the watcher gives up, nobody must be left waiting for a reply.
        self.watcher.add_done_callback(lambda _: self.machine.qemu.kill())

    def run(self, command: list[bytes]) -> list[bytes]:
        self.commands.sendall(joined([b"%d" % len(command), *command]))
        return [read_word(self.replies) for _ in range(3)]

    def end(self, kill: bool) -> None:
        with self.stack:
            killed = kill and not self.watcher.done()
            if killed:
                self.machine.qemu.kill()
            with suppress(OSError):
                self.commands.shutdown(socket.SHUT_WR)
            self.watcher.result()
        if not killed:
            judge(self.logs)
        elif self.logs.fault_at is not None:
            raise self.logs.failure("the guest's kernel reported a fault")


class VfGuests:
    def __init__(self, host: Guest, core: int, passing: Passing) -> None:
        self.host, self.core, self.passing = host, core, passing
        self.running: dict[str, VfGuest] = {}
        self.faults: list[GuestFault] = []
        self.closing = False

    def start(self, name: str, card: str, vf: str, kernel: str | None = None) -> None:
        if name in self.running:
            raise LaunchError(f"the guest {name!r} is already running")
        if not (card.isdecimal() and vf.isdecimal()):
            raise LaunchError(f"CARD and VF must be whole numbers, not {card!r} and {vf!r}")
        if kernel is not None and kernel not in known_kernels():
            raise LaunchError(f"no kernel {kernel!r}; there are: {' '.join(known_kernels())}")
        guest = Guest(Kernel(kernel) if kernel else self.host.kernel, "stock", [], 1, MEMORY_MIB,
                      self.host.append, None, [str(VM_DIR / "agent")])
        self.running[name] = VfGuest(guest, self.core, self.passing, int(card), int(vf))
        self.run(name, [b":"])

    def find(self, name: str) -> VfGuest:
        if name not in self.running:
            raise LaunchError(f"no guest {name!r} is running")
        return self.running[name]

    def run(self, name: str, command: list[bytes]) -> list[bytes]:
        try:
            return self.find(name).run(command)
        except (EOFError, OSError) as error:
            self.end(name, kill=self.closing)
            raise LaunchError(f"the guest {name!r} ended before the command did") from error

    def end(self, name: str, kill: bool) -> None:
        guest = self.find(name)
        del self.running[name]
        try:
            guest.end(kill)
        except LaunchError as error:
            self.faults.append(GuestFault(f"in the guest {name!r} on a VF: {error}"))
            raise self.faults[-1] from error

    def answer(self, request: list[bytes]) -> list[bytes]:
        try:
            match [word.decode(errors="replace") for word in request]:
                case ["start", name, card, vf, *kernel] if len(kernel) <= 1:
                    self.start(name, card, vf, *kernel)
                case ["run", name, _, *_]:
                    return self.run(name, request[2:])
                case ["stop" | "kill" as verb, name]:
                    self.end(name, kill=verb == "kill")
                case _:
                    return [b"2", b"", f"{USAGE}\n".encode()]
        except LaunchError as error:
            # The logs of a fault follow when the run ends.
            return [b"125", b"", f"vf-guest: {str(error).splitlines()[0]}\n".encode()]
        return [b"0", b"", b""]

    def serve(self) -> None:
        """Until the host ends. A QEMU dies with the thread that started it, so this one ends them."""
        with suppress(EOFError, OSError), self.passing.requests.makefile("rb") as requests:
            while True:
                request = [read_word(requests) for _ in range(int(read_word(requests)))]
                self.passing.requests.sendall(joined(self.answer(request)))
        for name in list(self.running):
            with suppress(GuestFault):
                self.end(name, kill=True)


@contextmanager
def serve(host: Guest, running: Machine) -> Iterator[None]:
    """Answers the host's requests meanwhile, and raises the first fault of a further guest."""
    if running.passing is None:
        yield
        return
    guests = VfGuests(host, running.core, running.passing)
    thread = threading.Thread(target=guests.serve, daemon=True)
    thread.start()
    try:
        yield
    finally:
        guests.closing = True
        running.passing.requests.shutdown(socket.SHUT_RDWR)
        # The thread may be waiting for a command that never ends.
        for guest in list(guests.running.values()):
            with suppress(OSError):
                guest.reply_socket.shutdown(socket.SHUT_RD)
        thread.join()
    if guests.faults:
        raise guests.faults[0]
