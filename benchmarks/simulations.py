"""How often a default Search claims an effect, in simulations whose truth is known."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas
from numpy.random import Generator

import occam
from engine.runtime.arrays import Floats

RUNS = 1000
_FALSE, _TRUE = "at most 6%", "at least 80%"


class Simulation(NamedTuple):
    """`counted` is the predictor whose claims are counted, or None for any."""

    name: str
    goal: str
    sample: Callable[[Generator], pandas.DataFrame]
    counted: str | None = None
    dv: str | None = "y"

    def share_claimed(self, runs: int = RUNS) -> float:
        return sum(map(self._claims, range(runs))) / runs

    def _claims(self, seed: int) -> bool:
        frame = self.sample(np.random.default_rng(seed))
        predictors = [name for name in frame.columns if name.startswith("v")]
        data = occam.read(frame, dv=self.dv, iv=predictors, group="g" if "g" in frame else None)
        return any(self.counted in (None, *term) for term in occam.search(data).supported)


def _coins(rng: Generator, log_odds: Floats) -> Floats:
    return (rng.logistic(size=len(log_odds)) < log_odds).astype(np.float64)


def _noise(cases: int, predictors: int, rng: Generator) -> pandas.DataFrame:
    frame = pandas.DataFrame(rng.integers(2, size=(cases, predictors)), dtype=float)
    return frame.add_prefix("v").assign(y=rng.integers(2, size=cases))


def _thin_cells(rng: Generator) -> pandas.DataFrame:
    return _noise(200, 1, rng).assign(v0=[f"s{state}" for state in rng.integers(100, size=200)])


def _shared_gaps(rng: Generator) -> pandas.DataFrame:
    frame = _noise(1000, 5, rng)
    frame.loc[rng.random(1000) < 0.3, ["v0", "v1"]] = np.nan
    return frame


def _gaps_by_outcome(rng: Generator) -> pandas.DataFrame:
    frame = _noise(1000, 5, rng)
    frame.loc[rng.random(1000) < 0.1 + 0.3 * frame.y, "v0"] = np.nan
    return frame


def _confounder_with_gaps(rng: Generator, cases: int = 1000) -> pandas.DataFrame:
    frame = _noise(cases, 5, rng)
    pull = 2 * frame.v1.to_numpy() - 1
    frame = frame.assign(v0=_coins(rng, pull), y=_coins(rng, pull))
    frame.loc[rng.random(cases) < 0.2, "v1"] = np.nan
    return frame


def _subjects(rng: Generator) -> pandas.DataFrame:
    subjects = _noise(60, 5, rng).assign(g=range(60), frailty=rng.normal(0, 1.5, 60))
    visits = subjects.loc[subjects.index.repeat(10)].reset_index(drop=True)
    return visits.assign(y=_coins(rng, visits.frailty.to_numpy()))


def _sites(rng: Generator) -> pandas.DataFrame:
    sites = rng.integers(4, size=1000)
    pull = sites.astype(np.float64) - 1.5
    return _noise(1000, 5, rng).assign(g=sites, v0=_coins(rng, pull), y=_coins(rng, pull))


def _effect(gaps: float, rng: Generator) -> pandas.DataFrame:
    frame = _noise(1000, 30, rng).drop(columns="y")
    outcome = _coins(rng, math.log(2) * (frame.v0.to_numpy() - 0.5))
    return frame.mask(rng.random(frame.shape) < gaps).assign(y=outcome)


SIMULATIONS = (
    Simulation("No effect: 30 predictors, 200 cases", _FALSE, partial(_noise, 200, 30)),
    Simulation("No effect: 300 predictors, 200 cases", _FALSE, partial(_noise, 200, 300)),
    Simulation("No effect: 100 states, 200 cases", _FALSE, _thin_cells),
    Simulation("No link: two answers blank together in 30%", _FALSE, _shared_gaps, dv=None),
    Simulation("No effect: gaps that depend on the outcome", _FALSE, _gaps_by_outcome),
    Simulation("No effect: a confounder with 20% gaps", _FALSE, _confounder_with_gaps, "v0"),
    Simulation("No effect: 60 subjects seen 10 times", _FALSE, _subjects),
    Simulation("No effect: four confounding sites", _FALSE, _sites),
    Simulation("Odds ratio 2 among 30 predictors", _TRUE, partial(_effect, 0), "v0"),
    Simulation("The same with 10% gaps", _TRUE, partial(_effect, 0.1), "v0"),
)

# Missing is a state, in which the confounder is not adjusted for. A large sample detects that.
GOALS_MISSED = (
    Simulation(
        "No effect: the confounder with gaps, 10,000 cases",
        _FALSE,
        partial(_confounder_with_gaps, cases=10_000),
        "v0",
    ),
)
