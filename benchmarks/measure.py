"""Timing one workload, in a process of its own so that its peak memory is its own."""

import multiprocessing
import os
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

import occam
from benchmarks.workloads import Workload

RUNS = 5


class Measured(NamedTuple):
    seconds: float
    megabytes: float
    models: int
    best: str
    csv: str


def measure(work: Workload, file: Path, threads: int | None = None) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as child:
        return child.submit(_measure, work, file, threads).result()


def floor(work: Workload, file: Path, models: int) -> float:
    """The seconds that NumPy takes just to read a candidate's new columns, for every candidate."""
    codes = occam.read(file).training.codes
    began = time.perf_counter()
    for read in range(models * work.columns_read):
        codes[read % len(codes)].max()
    return time.perf_counter() - began


def peak_megabytes(status: str) -> float:
    """From Linux's /proc/self/status. getrusage would count the parent's memory too."""
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) / 1024


def _measure(work: Workload, file: Path, threads: int | None) -> Measured:
    """The median time to read, search and write the CSV. Nothing is cached between runs."""
    from engine.analyses.warm_up import warm_up

    if threads:
        os.environ["OCCAM_THREADS"] = str(threads)
    warm_up()
    runs = [_run(work, file) for _ in range(RUNS)]
    return runs[-1]._replace(seconds=statistics.median(run.seconds for run in runs))


def _run(work: Workload, file: Path) -> Measured:
    began = time.perf_counter()
    if work.state_based:
        result = occam.sb_search(occam.read(file), **work.options)
    else:
        result = occam.search(occam.read(file), **work.options)
    csv = result.to_csv()
    seconds = time.perf_counter() - began
    if "did not converge" in csv:
        raise RuntimeError(f"{work.name}: {result.notices}")
    models = int(re.findall(r"(\d+) total models", csv)[-1])
    megabytes = peak_megabytes(Path("/proc/self/status").read_text())
    return Measured(seconds, megabytes, models, result.best("bic").name, csv)
