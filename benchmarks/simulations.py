"""How often Search claims an effect, and Fit's interval holds it, where the truth is known."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas
from numpy.random import Generator
from scipy.special import expit, ndtr

import occam
from engine.runtime.arrays import Floats

RUNS = 1000
ODDS_RATIO = 2
FALSE, TRUE, COVERED = "claimed in at most 6%", "claimed in at least 80%", "covered in 93 to 97%"


class Simulation(NamedTuple):
    """`counted` is the predictor whose claims are counted, or None for any.

    A sample's predictors start with v. It may have a group g, and sampling weights w.
    """

    name: str
    goal: str
    sample: Callable[[Generator], pandas.DataFrame]
    counted: str | None = None
    dv: str | None = "y"

    def share(self, runs: int = RUNS) -> float:
        """The share of runs with a claim, or whose interval holds the true odds ratio."""
        event = self._covers if self.goal == COVERED else self._claims
        return sum(event(self._data(seed)) for seed in range(runs)) / runs

    def _data(self, seed: int) -> occam.Dataset:
        frame = self.sample(np.random.default_rng(seed))
        return occam.read(
            frame,
            dv=self.dv,
            iv=[name for name in frame.columns if name.startswith("v")],
            group="g" if "g" in frame else None,
            sampling_weight="w" if "w" in frame else None,
        )

    def _claims(self, data: occam.Dataset) -> bool:
        return any(self.counted in (None, *term) for term in occam.search(data).supported)

    def _covers(self, data: occam.Dataset) -> bool:
        ratios = occam.fit(data, "IV:VaZ:VbZ", graph=False).table("odds_ratios").set_index("term")
        term = f"{self.counted} = 1"
        return bool(ratios.lower[term] <= ODDS_RATIO <= ratios.upper[term])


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
    outcome = _coins(rng, math.log(ODDS_RATIO) * (frame.v0.to_numpy() - 0.5))
    return frame.mask(rng.random(frame.shape) < gaps).assign(y=outcome)


def _exposed(cases: int, rng: Generator) -> tuple[pandas.DataFrame, Floats]:
    """An exposure v0, its confounder v1 and some noise; and the outcome's log odds."""
    frame = _noise(cases, 4, rng)
    frame = frame.assign(v0=_coins(rng, 2 * frame.v1.to_numpy() - 1))
    return frame, (math.log(ODDS_RATIO) * frame.v0 + frame.v1 - 1).to_numpy()


def _gaps_at_random(rng: Generator) -> pandas.DataFrame:
    """Each of the two is missing more often with the outcome, and the complete cases are biased."""
    frame, log_odds = _exposed(1000, rng)
    frame = frame.assign(y=_coins(rng, log_odds))
    lacks_exposure = rng.random(1000) < 0.1 + 0.2 * frame.y
    chance = 0.1 + 0.4 * frame.y * frame.v0
    frame.loc[~lacks_exposure & (rng.random(1000) < chance), "v1"] = np.nan
    frame.loc[lacks_exposure, "v0"] = np.nan
    return frame


def _clusters(rng: Generator) -> pandas.DataFrame:
    """Visits are alike within a subject, by a normal copula that keeps the odds ratio."""
    subjects, log_odds = _exposed(100, rng)
    of_visit = np.repeat(np.arange(100), 6)
    latent = (rng.normal(size=100)[of_visit] + rng.normal(size=600)) / math.sqrt(2)
    visits = subjects.loc[of_visit].reset_index(drop=True)
    return visits.assign(g=of_visit, y=(ndtr(latent) < expit(log_odds[of_visit])).astype(float))


def _weights(rng: Generator) -> pandas.DataFrame:
    """The exposed who have the outcome are four times as likely to be sampled."""
    frame, log_odds = _exposed(6000, rng)
    frame = frame.assign(y=_coins(rng, log_odds))
    chance = 0.1 + 0.3 * frame.y * frame.v0
    return frame.assign(w=1 / chance)[rng.random(6000) < chance]


SIMULATIONS = (
    Simulation("No effect: 30 predictors, 200 cases", FALSE, partial(_noise, 200, 30)),
    Simulation("No effect: 300 predictors, 200 cases", FALSE, partial(_noise, 200, 300)),
    Simulation("No effect: 100 states, 200 cases", FALSE, _thin_cells),
    Simulation("No link: two answers blank together in 30%", FALSE, _shared_gaps, dv=None),
    Simulation("No effect: gaps that depend on the outcome", FALSE, _gaps_by_outcome),
    Simulation("No effect: a confounder with 20% gaps", FALSE, _confounder_with_gaps, "v0"),
    Simulation(
        "The same among 10,000 cases", FALSE, partial(_confounder_with_gaps, cases=10_000), "v0"
    ),
    Simulation("No effect: 60 subjects seen 10 times", FALSE, _subjects),
    Simulation("No effect: four confounding sites", FALSE, _sites),
    Simulation("95% interval: gaps at random", COVERED, _gaps_at_random, "v0"),
    Simulation("95% interval: 100 subjects seen 6 times", COVERED, _clusters, "v0"),
    Simulation("95% interval: sampling weights", COVERED, _weights, "v0"),
    Simulation("Odds ratio 2 among 30 predictors", TRUE, partial(_effect, 0), "v0"),
    Simulation("The same with 10% gaps", TRUE, partial(_effect, 0.1), "v0"),
)
