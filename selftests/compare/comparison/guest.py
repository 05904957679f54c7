# SPDX-License-Identifier: GPL-2.0-only
"""The host's handle on a guest that plays steps."""

import json
import select
import shlex
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from .administration import Mode

TOP = Path(__file__).resolve().parents[3]
STEP_SECONDS = 300
GUEST_SECONDS = 6 * 3600


class GuestLost(Exception):
    """It hung, or its kernel reported a fault."""


def launcher(kernel: str, driver: str, mode: Mode) -> list[str]:
    return ["selftests/vm/run", "--kernel", kernel, "--driver", driver, *mode.launcher,
            "--card", mode.cards[0], "--card", mode.cards[1], "--timeout", str(GUEST_SECONDS),
            "--", "selftests/compare/play"]


def pasteable(command: list[str], steps: list[str]) -> str:
    return "\n".join([f"{shlex.join(command)} <<'EOF'", *steps, "EOF"])


class Guest:
    """Starts at its first step, and again after it was lost."""

    def __init__(self, command: list[str]) -> None:
        self.command = command
        self.process: subprocess.Popen[str] | None = None
        self.complaints = tempfile.TemporaryFile("w+", errors="replace")

    def step(self, line: str) -> dict[str, Any]:
        if not self.process:
            self.complaints.seek(0)
            self.complaints.truncate()
            self.process = subprocess.Popen(self.command, cwd=TOP, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                            stderr=self.complaints, text=True, bufsize=1)
        assert self.process.stdin and self.process.stdout
        print(line, file=self.process.stdin)
        if not select.select([self.process.stdout], [], [], STEP_SECONDS)[0]:
            self.process.terminate()
            raise GuestLost(f"no answer in {STEP_SECONDS} s\n{self.end()}")
        if not (answer := self.process.stdout.readline()):
            raise GuestLost(self.end())
        return dict(json.loads(answer))

    def kernel_log(self) -> str:
        with suppress(GuestLost):
            return "\n".join(self.step("log")["lines"]) if self.process else ""
        return ""

    def end(self) -> str:
        """What went wrong, if anything did."""
        process, self.process = self.process, None
        if not process:
            return ""
        process.communicate()
        self.complaints.seek(0)
        return f"the guest exited {process.returncode}\n{self.complaints.read()}" if process.returncode else ""
