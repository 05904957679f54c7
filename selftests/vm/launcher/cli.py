# SPDX-License-Identifier: GPL-2.0-only
"""The launcher's command line."""

import argparse
import signal
import sys
import termios
from contextlib import ExitStack

from . import machine, vf_guests
from .guest import Guest, Kernel, LaunchError, known_kernels
from .watch import watch

GUEST_FAILED = 125
DEFAULT_TIMEOUT = 900
MAX_CARDS = 8


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def parser() -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        usage="%(prog)s [options] [-- COMMAND [ARG...]]", allow_abbrev=False,
        description="Run a command, or a shell, in a throw-away guest with emulated cards.",
        epilog=f"The exit status is the command's, or {GUEST_FAILED} if the guest itself failed.")
    options.add_argument("--kernel", choices=known_kernels(), default="6.1")
    options.add_argument("--driver", choices=["ours", "stock"], default="ours")
    options.add_argument("--card", action="append", metavar="KEY=VALUE,...",
                         help="add a card ('' for a plain one, 'none' for none); default: one")
    options.add_argument("--cpus", type=positive, default=1, metavar="N")
    options.add_argument("--memory", type=positive, default=2048, metavar="MIB")
    options.add_argument("--append", action="append", default=[], metavar="ARGUMENT",
                         help="add to the kernel's command line")
    options.add_argument("--timeout", type=positive, metavar="SECONDS",
                         help=f"default: {DEFAULT_TIMEOUT} for a command, none for a shell")
    options.add_argument("--card-log", action="store_true",
                         help="copy cx3emu's log to standard error")
    options.add_argument("command", nargs="*", help=argparse.SUPPRESS)
    return options


def main() -> int:
    options = parser()
    arguments = sys.argv[1:]
    split = arguments.index("--") if "--" in arguments else len(arguments)
    given = options.parse_args(arguments[:split])
    command = given.command + arguments[split + 1:]
    cards = [card for card in given.card or [""] if card != "none"]
    if len(cards) > MAX_CARDS:
        options.error(f"at most {MAX_CARDS} cards")
    guest = Guest(Kernel(given.kernel), given.driver, cards, given.cpus, given.memory,
                  given.append, given.timeout or (DEFAULT_TIMEOUT if command else None), command)

    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with ExitStack() as stack:
            if not command and sys.stdin.isatty():
                stack.callback(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
            running = stack.enter_context(machine.start(guest))
            stack.enter_context(vf_guests.serve(guest, running))
            status = watch(guest, running, given.card_log)
        return status
    except LaunchError as error:
        print(f"{options.prog}: {error}", file=sys.stderr)
        return GUEST_FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
