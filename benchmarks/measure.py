"""Timing one workload, in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import re
import statistics
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import occam
from benchmarks.workloads import Workload
from engine.analyses.warm_up import warm_up
from engine.runtime.threads import thread_count

RUNS = 5


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    models: int
    best: str
    seconds_alone: float = 0.0  # on one thread


def measure(work: Workload, file: Path) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_measure, work, file).result()


def floor(work: Workload, file: Path, models: int) -> float:
    """The seconds that NumPy takes just to read a candidate's new columns, for every candidate."""
    codes = occam.read(file).training.codes
    began = time.perf_counter()
    for read in range(models * work.columns_read):
        codes[read % len(codes)].max()
    return time.perf_counter() - began


def in_turns(*works: Callable[[], object]) -> list[float]:
    def timed(work: Callable[[], object]) -> float:
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    rounds = [[timed(work) for work in works] for _ in range(RUNS)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def peak_megabytes(status: str) -> float:
    """From Linux's /proc/self/status. getrusage would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def _measure(work: Workload, file: Path) -> Measured:
    """The median time to read, search and write the CSV. Nothing is cached between runs.

    Runs on all cores and on one take turns, since a shared machine's speed drifts.
    """
    warm_up()
    times: dict[int, list[float]] = {thread_count(): [], 1: []}
    reports = set()
    for threads in list(times) * RUNS:
        os.environ["OCCAM_THREADS"] = str(threads)
        seconds, best, csv = _run(work, file)
        times[threads].append(seconds)
        reports.add(csv)
    if len(reports) > 1 or "did not converge" in csv:
        raise RuntimeError(f"{work.name}: the runs' reports differ, or a fit did not converge.")
    return Measured(
        seconds=statistics.median(times[max(times)]),
        megabytes=peak_megabytes(Path("/proc/self/status").read_text()),
        models=int(re.findall(r"(\d+) total models", csv)[-1]),
        best=best,
        seconds_alone=statistics.median(times[1]),
    )


def _run(work: Workload, file: Path) -> tuple[float, str, str]:
    began = time.perf_counter()
    if work.state_based:
        result = occam.sb_search(occam.read(file), **work.options)
    else:
        result = occam.search(occam.read(file), **work.options)
    csv = result.to_csv()
    return time.perf_counter() - began, result.best("bic").name, csv
