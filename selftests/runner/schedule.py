# SPDX-License-Identifier: GPL-2.0-only
"""Runs jobs side by side, each tied to one core."""

import os
import subprocess
import time
from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from pathlib import Path

from .job import Job, Result, tally

# A guest touches about this much of its memory.
BYTES_PER_JOB = 1 << 30


@dataclass(frozen=True)
class Running:
    job: Job
    log: Path
    core: int
    started: float
    process: "subprocess.Popen[bytes]"


def start(job: Job, log: Path, core: int) -> Running:
    # A job that calls make is no part of the make that called us.
    environment = {name: value for name, value in os.environ.items() if name not in ("MAKEFLAGS", "MAKELEVEL")}
    with log.open("wb") as file:
        process = subprocess.Popen(job.command, env=environment, stdin=subprocess.DEVNULL, stdout=file,
                                   stderr=subprocess.STDOUT, preexec_fn=lambda: os.sched_setaffinity(0, {core}))
    return Running(job, log, core, time.monotonic(), process)


def core_for(job: Job, running: list[Running]) -> int | None:
    """The least busy core, if it has room."""
    if running and len(running) >= os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // BYTES_PER_JOB:
        return None
    load, core = min((sum(other.job.share for other in running if other.core == core), core)
                     for core in os.sched_getaffinity(0))
    return core if load == 0 or (load < 1 and job.share < 1) else None


def run_all(jobs: list[Job], log_of: Callable[[Job], Path], last: Container[str] = ()) -> Iterator[Result]:
    """Those that need a whole core go first. Then the longest do, so that no core idles at the end."""
    waiting = sorted(jobs, key=lambda job: (job.name in last, job.share < 1, -job.seconds))
    running: list[Running] = []
    try:
        while waiting or running:
            while waiting and (core := core_for(waiting[0], running)) is not None:
                job = waiting.pop(0)
                running.append(start(job, log_of(job), core))
            pid, ending, usage = os.wait4(-1, 0)
            ended = next(each for each in running if each.process.pid == pid)
            running.remove(ended)
            status = ended.process.returncode = os.waitstatus_to_exitcode(ending)
            yield Result(ended.job, ended.log, *tally(ended.job, ended.log.read_text(errors="replace"), status),
                         time.monotonic() - ended.started, usage.ru_utime + usage.ru_stime)
    finally:
        for each in running:
            each.process.terminate()
