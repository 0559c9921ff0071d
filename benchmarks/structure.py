"""Neutral searches of samples from published Bayesian networks, beside R's bnlearn."""

import os
import subprocess
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import occam
from benchmarks.measure import RUNS


class Network(NamedTuple):
    """`steps` and `seconds` are Chordalysis's, as recorded. The largest skip some searches."""

    name: str
    steps: int
    seconds: float
    with_loops: bool = True
    by_bnlearn: bool = True


class Found(NamedTuple):
    bic: float
    seconds: float
    cut_short: bool = False


NETWORKS = (
    Network("child", 24, 0.10),
    Network("insurance", 45, 0.10),
    Network("alarm", 57, 0.13),
    Network("hepar2", 82, 0.32),
    Network("win95pts", 154, 0.33),
    Network("andes", 381, 1.05, with_loops=False),
    Network("pigs", 756, 4.8, with_loops=False),
    Network("link", 885, 16, with_loops=False, by_bnlearn=False),
    Network("munin", 748, 17, with_loops=False, by_bnlearn=False),
)


def sample(network: Network, folder: Path) -> Path:
    """The CSV of that name, which is drawn from the .bif.gz beside it unless it is there."""
    if not (file := folder / f"{network.name}.csv").exists():
        _bnlearn("sample", file.with_suffix(".bif.gz"), file)
    return file


def by_us(file: Path, **options: Any) -> Found:
    times: list[float] = []
    while len(times) < RUNS and sum(times) < 20:
        began = time.perf_counter()
        result = occam.search(occam.read(file), **options)
        result.to_csv()
        times.append(time.perf_counter() - began)
    return Found(result.best().bic or 0.0, median(times), "cut short" in result.summary[0])


def by_bnlearn(network: Network, file: Path) -> Found:
    bic, seconds = _bnlearn("search", file, RUNS if network.with_loops else 1).split()
    return Found(float(bic), float(seconds))


def _bnlearn(*arguments: object) -> str:
    rscript, script = (
        os.environ.get("BNLEARN_RSCRIPT", "Rscript"),
        Path(__file__).with_name("bnlearn.R"),
    )
    command = list(map(str, [rscript, script, *arguments]))
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
