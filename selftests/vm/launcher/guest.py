# SPDX-License-Identifier: GPL-2.0-only
"""What a guest is made of, and where the build put it."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

VM_DIR = Path(__file__).resolve().parents[1]
BUILD = VM_DIR.parents[1] / "build"
CACHE = BUILD / "cache"


class LaunchError(Exception):
    """The guest could not start, or ended without a verdict that can be trusted."""


def tested_kernels() -> list[str]:
    lines = (VM_DIR / "kernels").read_text().splitlines()
    return [line.split()[0] for line in lines if line[:1].isalnum()]


def known_kernels() -> list[str]:
    unpacked = {path.parent.name.removeprefix("linux-") for path in CACHE.glob("linux-*/release")}
    return sorted({*tested_kernels(), *unpacked})


def built(path: Path) -> Path:
    if not os.path.exists(path):
        raise LaunchError(f"{path} is missing; run make first")
    return path.resolve()


@dataclass(frozen=True)
class Kernel:
    name: str

    def file(self, name: str) -> Path:
        return built(CACHE / f"linux-{self.name}" / name)

    @property
    def release(self) -> str:
        return self.file("release").read_text().strip()

    @property
    def modules(self) -> Path:
        return self.file("root/usr/lib/modules") / self.release


@dataclass(frozen=True)
class Guest:
    kernel: Kernel
    driver: str
    cards: list[str]
    cpus: int
    memory_mib: int
    append: list[str]
    timeout: float | None
    command: list[str]
    boot_seconds: int = 180

    @property
    def has_vfs(self) -> bool:
        return any(re.search("vfs=0*[1-9]", card) for card in self.cards)
