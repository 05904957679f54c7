# SPDX-License-Identifier: GPL-2.0-only
"""The jobs of each suite. Their commands run at the top of the tree."""

import math
import os
import re
import shlex
import subprocess
import zlib
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from .job import UNSTATED_SECONDS, Job

SELFTESTS = Path(__file__).resolve().parents[1]
BUILD = SELFTESTS.parent / "build"
COLLECTION = BUILD / "kselftest"
JUDGE = str(SELFTESTS / "compare/judge")
DEBUG_KERNEL = "debug"
# A guest takes seconds to start, so it gets tests for about this long.
GUEST_SECONDS = 120
SEEDS_PER_JOB = 4
INTEROP = [*sorted(SELFTESTS.glob("interop/*.sh")),
           *(SELFTESTS / f"mlx4_mcg/{name}.sh" for name in ("subnet", "ethernet", "sriov"))]
# The tests of the module. The rest test mcgtool, and need a larger kernel.
UNDER_DEBUGGERS = ("cache defects devlink faults kdump limits netlink promisc size spill story refusals "
                   "vf_limits vf_full_table vf_isolation dmfs").split()


def directive(test: Path, key: str) -> str:
    found = re.search(f"^# {key}: (.*)", test.read_text(), re.MULTILINE)
    return found[1] if found else ""


def duration(test: Path) -> int:
    return int(directive(test, "seconds") or UNSTATED_SECONDS)


def output_lines(command: list[str], **variables: str) -> list[str]:
    return subprocess.check_output(command, env={**os.environ, **variables}, text=True).splitlines()


def kselftest(name: str) -> Path:
    return COLLECTION / f"mlx4_mcg/{name}.sh"


def kselftest_names() -> list[str]:
    return [line.partition(":")[2].removesuffix(".sh")
            for line in (COLLECTION / "kselftest-list.txt").read_text().split()]


def module_test_names() -> list[str]:
    return [name for name in kselftest_names() if directive(kselftest(name), "kernels") != "any"]


def share_out(seconds: dict[str, int]) -> list[list[str]]:
    """The longest test first, each to the guest that has least so far."""
    guests: list[list[str]] = [[] for _ in range(math.ceil(sum(seconds.values()) / GUEST_SECONDS))]
    for name in sorted(seconds, key=lambda name: -seconds[name]):
        min(guests, key=lambda guest: sum(map(seconds.__getitem__, guest))).append(name)
    return [sorted(guest) for guest in guests if guest]


@dataclass(frozen=True)
class Kernel:
    """The jobs that run in guests of one kernel."""

    name: str

    def job(self, name: str, options: str, command: list[str], seconds: int, programs: list[str] | None = None,
            share: float = Job.share, checks: str = "FZP") -> Job:
        launcher = [str(SELFTESTS / "vm/run"), "--kernel", self.name, "--timeout", "1200", "--cpus", "2",
                    *([] if "--card " in options else ["--card", "", "--card", ""]), *shlex.split(options)]
        if self.name == DEBUG_KERNEL:
            # With one CPU the stock mlx4_en has one ring, and then never releases its first QP number.
            launcher += ["--cpus", "2", "--timeout", "7200", "--", str(SELFTESTS / "debug/checked")]
            # On half a core it would spend most of its time on its timer ticks.
            share = 1
        else:
            launcher += ["--append", f"slub_debug={checks}", "--"]
        return Job(name, launcher + command, programs or [], in_guest=True, seconds=seconds, share=share)

    def kselftests(self, names: list[str]) -> list[Job]:
        by_options: dict[str, dict[str, int]] = defaultdict(dict)
        for name in names:
            by_options[directive(kselftest(name), "guest")][name] = duration(kselftest(name))
        return [self.job(f"linux-{self.name}-{'+'.join(shard)}", options,
                         [str(COLLECTION / "run_kselftest.sh"),
                          *(word for name in shard for word in ("-t", f"mlx4_mcg:{name}.sh"))],
                         sum(seconds[name] for name in shard), [f"{name}.sh" for name in shard])
                for options, seconds in sorted(by_options.items()) for shard in share_out(seconds)]

    def debug(self) -> list[Job]:
        return [self.job(f"debug-{test.stem}", "", [str(test)], duration(test))
                for test in sorted(SELFTESTS.glob("debug/*.sh"))]

    def interop(self) -> list[Job]:
        return [self.job(f"interop-{self.name}-{driver}-{test.stem}",
                         f"--timeout 3600 --driver {driver} {directive(test, 'guest')}", [str(test)], duration(test))
                for test in INTEROP for driver in directive(test, "driver").split() or ("stock", "ours")]

    def case_by_case(self, suite: str, test: Path, share: float, checks: str = "FZP") -> list[Job]:
        """A guest for each case, since these spend most of their time in the driver's time-outs."""
        return [self.job("-".join([suite, self.name, *case.split()]), f"--timeout 7200 {directive(test, 'guest')}",
                         ["env", f"CASES=^{case}$", str(test)], duration(test), share=share, checks=checks)
                for case in output_lines([str(test)], LIST_CASES="1")]

    def soak(self, name: str) -> list[Job]:
        return self.case_by_case("soak", SELFTESTS / f"soak/{name}.sh", share=0.25)

    def probe(self) -> list[Job]:
        return self.case_by_case("probe", SELFTESTS / "probe-failures", share=0.125, checks="FZPU,kmalloc-*")

    def short_comparison(self) -> list[Job]:
        return [Job("compare", [JUDGE, "--kernel", self.name, "--seeds", "1", "--steps", "100",
                                "--cache", "mcg_cache=1"], seconds=GUEST_SECONDS)]

    def comparison(self) -> list[Job]:
        """In parts that are short enough to lose, each of one kind of guest."""
        parts = [seeds[first:first + SEEDS_PER_JOB]
                 for seeds in map(str.split, output_lines([JUDGE, "--kernel", self.name, "--list"]))
                 for first in range(0, len(seeds), SEEDS_PER_JOB)]
        return [Job(f"compare-{self.name}-{'+'.join(part)}", [JUDGE, "--kernel", self.name, "--seeds", ",".join(part)],
                    seconds=GUEST_SECONDS * len(part)) for part in parts]

    def host(self) -> list[Job]:
        return [Job(f"host-{test.stem}", ["env", f"KERNEL={self.name}", str(test)], seconds=duration(test))
                for test in [*sorted(SELFTESTS.glob("host/*.sh")), SELFTESTS / "host/doctor_messages.py"]]


def unit() -> list[Job]:
    return [Job(f"unit-{name}", [str(BUILD / f"unit/{name}_test")]) for name in ("mcgtool", "cx3emu")]


def everyday(kernels: list[Kernel]) -> list[Job]:
    """Of 'make test'. A test that any kernel will do for gets one by its name alone, so that no other has a say."""
    of_module = module_test_names()
    return [*(job for index, kernel in enumerate(kernels) for job in kernel.kselftests(
                [name for name in kselftest_names()
                 if name in of_module or zlib.crc32(f"{name}.sh".encode()) % len(kernels) == index])),
            *kernels[-1].short_comparison(), *unit(), *kernels[0].host()]


def make(target: str, *variables: str, name: str = "", seconds: int = UNSTATED_SECONDS) -> Job:
    return Job(name or target, ["make", target, *variables], has_cases=False, seconds=seconds, share=1)


def release() -> dict[str, list[Job]]:
    """Every suite, by the target that runs it alone."""
    rows = [line.split() for line in (SELFTESTS / "vm/kernels").read_text().splitlines() if line[:1].isalnum()]
    usual = [Kernel(row[0]) for row in rows if row[3] == "test"]
    further = [Kernel(row[0]) for row in rows if row[3] != "test"]
    debug = Kernel(DEBUG_KERNEL)
    return {
        "lint": [make("lint")],
        "test": everyday(usual),
        # The usual kernels have had the same tests just above.
        "test-kernels": [job for kernel in further for job in kernel.kselftests(module_test_names())],
        "test-model": [make("test-model")],
        "test-compat": [make("test-compat")],
        "test-compare": [job for kernel in usual for job in kernel.comparison()],
        "test-interop": [job for kernel in usual for job in kernel.interop()],
        "test-probe": [job for kernel in usual for job in kernel.probe()],
        "test-debug": debug.kselftests(UNDER_DEBUGGERS) + debug.debug(),
        "soak": [job for kernel in usual for name in ("table", "sriov") for job in kernel.soak(name)],
        "test-install": [make("test-install", "CASES=", "KEEP_ROOT=", seconds=1800)],
        "test-compilers": [make("test-compilers", seconds=600)],
        "fuzz": [make("fuzz", f"FUZZ={source.parent.name}/{source.stem}", "FUZZ_SECONDS=60",
                      name=f"fuzz-{source.parent.name}-{source.stem}")
                 for source in sorted(SELFTESTS.glob("fuzz/*/*.cpp"))],
    }
