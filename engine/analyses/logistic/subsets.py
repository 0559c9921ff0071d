"""Finding every subset of the predictors that lies in the window."""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.posterior.window import check_size
from engine.arrays import Floats, Ints
from engine.fitting.regression.branching import Explored, explore
from engine.lattice.sets import members
from engine.threads import each

_STEPS_AT_ONCE = 6000
_SUBTREES_AT_ONCE = 16  # whatever the number of threads, so that a budget ends in the same place
_ROWS_WORTH_FITTING = 2**22  # over all the subsets
_SUBSETS_WORTH_FITTING = 2**12


class Found(NamedTuple):
    """A score is BIC − 2 ln(prior), less a constant. `complete` says that no branch is left."""

    subsets: Ints
    scores: Floats
    steps: int
    complete: bool


def subset_count(design: Design) -> int:
    return 1 << (design.allowed ^ design.forced).bit_count()


def is_quick_to_enumerate(design: Design) -> bool:
    count = subset_count(design)
    return count <= min(_SUBSETS_WORTH_FITTING, _ROWS_WORTH_FITTING // len(design.cases.signs))


def search(design: Design, options: LogisticOptions, enumerate_all: bool) -> Iterator[Found]:
    """All that has been fitted, from time to time. The last is the result."""
    if not options.window:
        check_size(subset_count(design), options)
    charges, reach = _charges(design), math.inf if enumerate_all else options.reach
    scores = _by_elimination(design, charges)
    pending = [(design.forced, design.allowed)]
    steps = 0

    def explored(limit: float, most: int, branch: tuple[int, int]) -> Explored:
        return explore(design.cases, charges, *branch, limit, reach, most)

    while pending and steps < options.budget:
        batch, pending = pending[-_SUBTREES_AT_ONCE:], pending[:-_SUBTREES_AT_ONCE]
        most = min(_STEPS_AT_ONCE, -(-(options.budget - steps) // len(batch)))
        work = partial(explored, min(scores.values()) + reach, most)
        for own in each(work, batch, most * design.cases.columns.size):
            has = own.subsets[:, None] >> np.arange(len(charges)) & 1
            found = own.deviances + (has * charges).sum(axis=1)
            scores.update(zip(own.subsets.tolist(), found.tolist(), strict=True))
            pending += map(tuple, own.left.tolist())
            steps += own.steps
        values = np.array(list(scores.values()))
        check_size(int(np.count_nonzero(values < values.min() + options.reach)), options)
        yield Found(np.array(list(scores)), values, steps, not pending)


def _charges(design: Design) -> Floats:
    """What each predictor adds to BIC − 2 ln(prior), besides its change to the deviance."""
    priors = np.array([each.prior if 0 < each.prior < 1 else 0.5 for each in design.predictors])
    log_odds = np.log(priors) - np.log1p(-priors)
    charges: Floats = math.log(design.data.training.total) * np.array(design.widths) - 2 * log_odds
    return charges


def _by_elimination(design: Design, charges: Floats) -> dict[int, float]:
    """The scores met in dropping the least needed predictor until none is left: a first limit."""
    subset, solution, scores = design.allowed, None, {}
    while True:
        solution = design.fit(subset, solution)
        scores[subset] = solution.deviance + float(charges[members(subset)].sum())
        if not (free := members(subset & ~design.forced)):
            return scores
        walds = solution.values**2 / solution.covariance.diagonal()
        needs = np.bincount(design.owners[solution.columns[1:]], walds[1:], len(charges)) - charges
        subset ^= 1 << free[needs[free].argmin()]
