# SPDX-License-Identifier: GPL-2.0-only
"""Relays a running guest's streams and judges how it ended."""

import os
import re
import selectors
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from .guest import Guest, LaunchError
from .machine import Machine

LOG_BYTES = 1 << 20
SHOWN_LINES = 120
BAD_PAGE, OOPS, WARN = 1 << 5, 1 << 7, 1 << 9
# A /dev/kmsg record. Priorities above 7 were written by user space.
KERNEL_RECORD = re.compile(r"^(\d+),\d+,(\d+),[^;]*;(.*)$", re.MULTILINE)
KERNEL_FAULT = re.compile(rb"^[0-7],[^;]*;(WARNING: |BUG[: ]|UBSAN: |Oops)", re.MULTILINE)


class Logs:
    """The end of each log, or the part around the first kernel fault."""

    def __init__(self) -> None:
        self.data = {name: bytearray() for name in ("kmsg", "console", "host", "verdict")}
        self.fault_at: int | None = None

    def add(self, name: str, chunk: bytes) -> None:
        log = self.data[name]
        if name == "kmsg" and self.fault_at is not None:
            log += chunk[:2 * LOG_BYTES - len(log)]
            return
        del log[:-LOG_BYTES]
        line_start = log.rfind(b"\n") + 1
        log += chunk
        if name == "kmsg" and (fault := KERNEL_FAULT.search(log, line_start)):
            self.fault_at = fault.start()

    def text(self, name: str) -> str:
        return self.data[name].decode(errors="replace")

    def kernel_lines(self) -> list[str]:
        def lines(raw: bytearray) -> list[str]:
            records = KERNEL_RECORD.findall(raw.decode(errors="replace"))
            return [f"[{int(usec) / 1e6:11.6f}] {text}" for _, usec, text in records]

        log = self.data["kmsg"]
        if self.fault_at is None:
            return lines(log)[-SHOWN_LINES:]
        return lines(log[:self.fault_at])[-20:] + lines(log[self.fault_at:])[:SHOWN_LINES]

    def failure(self, reason: str) -> LaunchError:
        parts = {
            "kernel log": self.kernel_lines(),
            "console": self.text("console").splitlines()[-SHOWN_LINES:],
            "QEMU and cx3emu": self.text("host").splitlines()[-SHOWN_LINES:],
        }
        shown = [line for name, lines in parts.items() if lines for line in (f"--- {name}", *lines)]
        return LaunchError("\n".join([reason, *shown]))


def feed_input(port: socket.socket) -> None:
    with suppress(OSError):
        while not os.isatty(0) and (chunk := os.read(0, 65536)):
            port.sendall(chunk)
    with suppress(OSError):
        port.shutdown(socket.SHUT_WR)


def write_all(descriptor: int, chunk: bytes) -> None:
    with suppress(BrokenPipeError), open(descriptor, "wb", closefd=False) as stream:
        stream.write(chunk)


def relay(guest: Guest, machine: Machine, logs: Logs, card_log: bool) -> None:
    """Returns when QEMU and the card have closed everything."""
    streams = {"stdout": sys.stdout.fileno(), "stderr": sys.stderr.fileno()}
    started = time.monotonic()
    # A slow reader of our output must not stall the port: QEMU would drop its tail at exit.
    with selectors.DefaultSelector() as selector, ThreadPoolExecutor(1) as writer:
        for name, channel in machine.channels.items():
            if name != "stdin":
                selector.register(channel, selectors.EVENT_READ, name)
        while selector.get_map():
            elapsed = time.monotonic() - started
            if guest.timeout is not None and elapsed > guest.timeout:
                raise logs.failure(f"timed out after {guest.timeout:g} s")
            if not logs.data["verdict"] and elapsed > guest.boot_seconds:
                raise logs.failure(f"the guest stayed silent for {guest.boot_seconds} s")
            for key, _ in selector.select(timeout=0.5):
                chunk = b""
                with suppress(ConnectionResetError):
                    chunk = os.read(key.fd, 65536)
                if not chunk:
                    selector.unregister(key.fileobj)
                elif key.data in streams:
                    writer.submit(write_all, streams[key.data], chunk)
                else:
                    logs.add(key.data, chunk)
                    if card_log and key.data == "host":
                        writer.submit(write_all, streams["stderr"], chunk)
            if machine.card and machine.card.poll():
                with suppress(BlockingIOError):
                    logs.add("host", machine.channels["host"].recv(LOG_BYTES, socket.MSG_DONTWAIT))
                raise logs.failure(f"cx3emu ended with status {machine.card.returncode}")


def judge(logs: Logs) -> int:
    verdict = re.search(r"^exit (\d+) taint (\d+)$", logs.text("verdict"), re.MULTILINE)
    if not verdict:
        raise logs.failure("the guest ended without a verdict")
    if logs.fault_at is not None or int(verdict[2]) & (BAD_PAGE | OOPS | WARN):
        raise logs.failure("the guest's kernel reported a fault")
    return int(verdict[1])


def watch(guest: Guest, machine: Machine, card_log: bool) -> int:
    """The command's exit status, if the guest stayed healthy to the end."""
    if guest.command:
        threading.Thread(target=feed_input, args=[machine.channels["stdin"]], daemon=True).start()
    logs = Logs()
    relay(guest, machine, logs, card_log)
    return judge(logs)
