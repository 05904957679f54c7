# SPDX-License-Identifier: GPL-2.0-only
"""The initramfs: busybox, the modules that reach the host's files, and the job."""

import lzma
import os
import shlex
import stat
from pathlib import Path

from .guest import BUILD, CACHE, VM_DIR, Guest, Kernel, built

BOOT_MODULES = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay"]


def boot_modules(kernel: Kernel, has_vfs: bool) -> list[Path]:
    """The files to load, dependencies first. Built-in drivers have none."""
    needs: dict[str, list[str]] = {}
    for line in (kernel.modules / "modules.dep").read_text().splitlines():
        module, _, dependencies = line.partition(":")
        name = module.rpartition("/")[2].partition(".")[0]
        needs[name] = [*reversed(dependencies.split()), module]
    # A card with virtual functions is behind a VMD bridge.
    wanted = BOOT_MODULES + (["vmd"] if has_vfs else [])
    ordered = dict.fromkeys(file for name in wanted for file in needs.get(name, []))
    return [kernel.modules / file for file in ordered]


def job_script(guest: Guest) -> bytes:
    """Shell assignments for init. Every value is quoted, so arguments stay text."""
    if guest.driver == "ours":
        built(BUILD / guest.kernel.release / "mlx4_core.ko")
    values = {
        "build": str(BUILD),
        "tools": str(VM_DIR / "bin"),
        "driver": guest.driver,
        "directory": os.getcwd(),
        "term": os.environ.get("TERM", "dumb"),
    }
    lines = [f"{name}={shlex.quote(value)}" for name, value in values.items()]
    return os.fsencode("\n".join([*lines, f"set -- {shlex.join(guest.command)}\n"]))


def cpio_member(name: str, content: bytes) -> bytes:
    def padded(data: bytes) -> bytes:
        return data + bytes(-len(data) % 4)

    fields = [0, stat.S_IFREG | 0o755, 0, 0, 1, 0, len(content), 0, 0, 0, 0, len(name) + 1, 0]
    header = "070701" + "".join(f"{field:08x}" for field in fields)
    return padded(f"{header}{name}\0".encode()) + padded(content)


def build(guest: Guest) -> bytes:
    files = {
        "busybox": built(CACHE / "busybox/usr/bin/busybox").read_bytes(),
        "init": (VM_DIR / "init").read_bytes(),
        "supervise": (VM_DIR / "supervise").read_bytes(),
        "job": job_script(guest),
    }
    for order, module in enumerate(boot_modules(guest.kernel, guest.has_vfs)):
        content = module.read_bytes()
        files[f"{order:02}.ko"] = lzma.decompress(content) if module.suffix == ".xz" else content
    files["TRAILER!!!"] = b""
    return b"".join(cpio_member(name, content) for name, content in files.items())
