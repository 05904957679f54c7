# SPDX-License-Identifier: GPL-2.0-only
"""One command that runs tests, and what its output says."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

UNSTATED_SECONDS = 30

CASE = re.compile(r"(?:# )?(not ok|ok) \d+ (?!selftests: )(.*)")
PROGRAM = re.compile(r"(not ok|ok) \d+ selftests: \w+: (\S+)(.*)")
GTEST = re.compile(r"\[ +(OK|FAILED|SKIPPED) +\] (\S+).* \(\d+ ms\)")


@dataclass(frozen=True)
class Job:
    name: str
    command: list[str]
    # The kselftests that must each give a result.
    programs: list[str] = field(default_factory=list)
    in_guest: bool = False
    # Otherwise its exit status may be all that it says.
    has_cases: bool = True
    seconds: int = UNSTATED_SECONDS
    # How much of a core it is given. Most guests get half, since they sleep through every card reset.
    share: float = 0.5


@dataclass(frozen=True)
class Result:
    job: Job
    log: Path
    counts: Counter[str]
    problems: list[str]
    seconds: float
    cpu_seconds: float

    def report(self) -> str:
        lines = [f"{'FAIL' if self.problems else 'ok':4}  {self.job.name}: {self.counts['passed']} cases in "
                 f"{self.seconds:.0f} s, {self.cpu_seconds:.0f} s of CPU",
                 *(f"      {problem}" for problem in self.problems)]
        if self.problems:
            lines += [f"--- {self.log}", *self.log.read_text(errors="replace").splitlines()[-300:], "---"]
        return "\n".join(lines)


def tally(job: Job, output: str, status: int) -> tuple[Counter[str], list[str]]:
    """The cases by outcome, and what went wrong. The kselftest runner's status says nothing."""
    counts: Counter[str] = Counter()
    problems = []
    unreported = set(job.programs)
    explained = False
    for line in output.splitlines():
        if program := PROGRAM.fullmatch(line):
            unreported.discard(program[2])
            if (program[1] != "ok" or "SKIP" in program[3]) and not explained:
                problems.append(line)
            explained = False
        elif case := CASE.fullmatch(line) or GTEST.fullmatch(line):
            skipped = case[1] == "SKIPPED" or "# SKIP" in case[2]
            if case[1] in ("not ok", "FAILED") or (skipped and job.in_guest):
                problems.append(line)
                explained = True
            else:
                counts["skipped" if skipped else "passed"] += 1
    problems += [f"{name} gave no result" for name in sorted(unreported)]
    if not job.has_cases and not counts and status == 0:
        counts["passed"] = 1
    if not problems and (status != 0 or not counts):
        problems.append(f"exit status {status} after {counts.total()} cases")
    counts["failed"] = len(problems)
    return counts, problems


def last_line(total: Counter[str]) -> str:
    return f"{total['passed']} passed, {total['failed']} failed, {total['skipped']} skipped"
