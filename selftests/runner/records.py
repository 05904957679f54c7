# SPDX-License-Identifier: GPL-2.0-only
"""Remembers which jobs have passed for the present content of the tree, and runs the others."""

import hashlib
import json
import os
import signal
import sys
from collections import Counter
from pathlib import Path

from .job import Job, last_line
from .schedule import run_all


def tree_digest() -> str:
    """Of each file's name, mode and content, whether or not git knows it."""
    digest = hashlib.sha256()
    for directory, subdirectories, names in os.walk("."):
        left_out = {"__pycache__", *(("build", ".git") if directory == "." else ())}
        subdirectories[:] = sorted(set(subdirectories) - left_out)
        for path in (Path(directory, name) for name in sorted(set(names) - left_out)):
            content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
            digest.update(repr((str(path), path.lstat().st_mode & 0o100, len(content))).encode() + content)
    return digest.hexdigest()[:16]


class Records:
    def __init__(self, directory: Path) -> None:
        self.digest = tree_digest()
        self.directory = directory / self.digest
        self.directory.mkdir(parents=True, exist_ok=True)

    def file(self, job: Job, ending: str) -> Path:
        return self.directory / f"{job.name}.{ending}"

    def new_log(self, job: Job) -> Path:
        """Each attempt has its own, so that a later pass does not hide a failure."""
        return self.file(job, f"{len(list(self.directory.glob(f'{job.name}.*.log'))) + 1}.log")

    def run(self, jobs: list[Job]) -> None:
        left = [job for job in jobs if not self.file(job, "passed").exists()]
        print(f"{len(left)} of {len(jobs)} jobs have yet to pass. Their logs go to {self.directory}.", flush=True)
        # What has passed on no tree is the likeliest to fail, and any mend starts the run anew.
        passed_before = {record.stem for record in self.directory.parent.glob("*/*.passed")}
        for result in run_all(left, self.new_log, last=passed_before):
            print(result.report(), flush=True)
            if tree_digest() != self.digest:
                sys.exit("The tree has changed meanwhile, so these results are of no one version. Start again.")
            if result.problems:
                self.file(result.job, "failed").write_text(str(result.log))
            else:
                self.file(result.job, "passed").write_text(json.dumps({**result.counts, "cpu": round(result.cpu_seconds)}))

    def row(self, jobs: list[Job]) -> tuple[Counter[str], str]:
        """What passed only at a second attempt has a fault all the same."""
        total: Counter[str] = Counter()
        faults = []
        for job in jobs:
            passed, failed = self.file(job, "passed"), self.file(job, "failed")
            if failed.exists():
                total["failed"] += 1
                faults.append(f"\n      {'FLAKY' if passed.exists() else 'FAILED'}: {failed.read_text()}")
            else:
                total.update(json.loads(passed.read_text()))
        return total, (f"{'FAILED' if faults else 'passed'} {len(jobs):5} {total['passed']:6} {total['cpu'] / 60:12.0f}"
                       + "".join(faults))


def complete(suites: dict[str, list[Job]], directory: Path) -> int:
    """Runs what has yet to pass, prints a table of all the suites, and gives the exit status."""
    records = Records(directory)
    for stop in signal.SIGINT, signal.SIGTERM:
        signal.signal(stop, signal.default_int_handler)
    try:
        records.run([job for jobs in suites.values() for job in jobs])
    except KeyboardInterrupt:
        sys.exit("Stopped. What has passed is kept for the next run.")
    total: Counter[str] = Counter()
    print(f"\nThe tree {records.digest}:\n  {'suite':16}{'':6}  jobs  cases  CPU minutes")
    for suite, jobs in suites.items():
        counts, row = records.row(jobs)
        total.update(counts)
        print(f"  {suite:16}{row}")
    print(last_line(total))
    return int(total["failed"] > 0)
