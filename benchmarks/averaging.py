"""Logistic averaging on two simulations: beside stepwise AIC, and timed beside R's BMA package."""

import os
import shutil
import statistics
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas

import occam
from benchmarks.measure import RUNS, in_turns

SEEDS = 200


class Simulation(NamedTuple):
    """Independent standard normal predictors. The `real` ones have slopes 0.1, 0.2 and so on."""

    cases: int
    predictors: int
    real: int

    def __str__(self) -> str:
        return f"{self.cases:,} cases, {self.real or 'none'} of {self.predictors} real"

    def frame(self, seed: int) -> pandas.DataFrame:
        rng = np.random.default_rng([self.cases, seed])
        x = rng.normal(size=(self.cases, self.predictors)).round(4)
        y = rng.logistic(size=self.cases) < x[:, : self.real] @ np.arange(1, self.real + 1) / 10
        names = [f"x{at + 1}" for at in range(self.predictors)]
        return pandas.DataFrame(x, columns=names).assign(y=y.astype(int))


class Errors(NamedTuple):
    """Means over the samples, and the share of them with any false predictor."""

    false: float
    missed: float
    any_false: float


SIMULATIONS = (Simulation(1000, 30, 0), Simulation(500, 20, 10))


def errors(simulation: Simulation, seeds: int = SEEDS) -> dict[str, Errors]:
    real = {f"x{at + 1}" for at in range(simulation.real)}
    chosen: dict[str, list[set[str]]] = {"BIC average, probne0 ≥ 50": [], "stepwise AIC": []}
    for seed in range(seeds):
        result = occam.logistic(occam.read(simulation.frame(seed), dv="y"))
        by_bic = {name for name, percent in result.inclusion.items() if percent >= 50}
        for own, found in zip(chosen.values(), (by_bic, set(result.stepwise or ())), strict=True):
            own.append(found)
    return {
        method: Errors(
            statistics.mean(len(each - real) for each in own),
            statistics.mean(len(real - each) for each in own),
            statistics.mean(bool(each - real) for each in own),
        )
        for method, own in chosen.items()
    }


class Race(NamedTuple):
    """Seconds from the file to the report, and the models in each program's window."""

    ours: float
    with_stepwise: float
    theirs: float
    kept: int
    kept_by_both: int
    kept_by_them: int


def races(simulation: Simulation, folder: Path) -> Iterator[Race]:
    folder.mkdir(parents=True, exist_ok=True)
    for seed in range(RUNS):
        simulation.frame(seed).to_csv(file := folder / "logistic.csv", index=False)
        yield _race(file)


def _race(file: Path) -> Race:
    def averaged(with_stepwise: bool) -> occam.LogisticResult:
        data = occam.read(file, dv="y")
        result = occam.logistic(data, stepwise="backward" if with_stepwise else "none")
        result.to_csv()
        return result

    ours = set(map(frozenset, averaged(False).to_frame().predictors))
    times = in_turns(lambda: averaged(False), lambda: averaged(True))
    seconds, *models = _run_bma(file)
    theirs = {frozenset(line.split()) for line in models}
    return Race(times[0], times[1], float(seconds), len(ours), len(ours & theirs), len(theirs))


def _run_bma(file: Path) -> list[str]:
    if not (rscript := shutil.which(os.environ.get("BMA_RSCRIPT", "Rscript"))):
        sys.exit("Name an Rscript that has the BMA package in BMA_RSCRIPT.")
    command = [rscript, str(Path(__file__).with_name("bma.R")), str(file), str(RUNS)]
    return subprocess.check_output(command, text=True).splitlines()
