"""Finding every subset of the predictors that lies in the window."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.analyses.logistic.design import Design, membership
from engine.analyses.logistic.kernels.branching import Explored, explore
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.logistic.screening import screen
from engine.analyses.posterior.window import check_size
from engine.lattice.sets import members
from engine.runtime.arrays import Floats, Ints
from engine.runtime.threads import each
from engine.search.ranking import TIE

_STEPS_AT_ONCE, _WORK_AT_ONCE = 6000, 100_000_000
_WORK_UNASKED = 4_000_000_000  # steps times the numbers that each reads; a second or two
_FEWEST_STEPS_UNASKED = 300
_SUBTREES_AT_ONCE = 16  # whatever the number of threads, so that a budget ends in the same place
_STEPS_BEFORE_NEIGHBOURS = 100_000
_STEPS_BEFORE_PROOF = 400_000
_SHARE_FOR_PROOF = 0.7  # of the budget; if that isn't enough, the rest goes to more neighbours
_MODELS_AT_ONCE = 8
_STEPS_FOR_A_NEIGHBOUR = 500
_MARGIN = 4.0  # of BIC past the window, since the way to a good model may lead through poorer ones
_ROWS_WORTH_FITTING = 2**22  # over all the subsets
_SUBSETS_WORTH_FITTING = 2**12

Branch = tuple[int, int]
"""The predictors that its subsets all have, and those that they may have."""


class Found(NamedTuple):
    """The subsets fitted, scored by BIC − 2 ln(prior) less a constant.

    It is `complete` once the window is `proved`, or else was found by screening.
    """

    subsets: Ints
    scores: Floats
    steps: int
    complete: bool
    proved: bool


def subset_count(design: Design) -> int:
    return 1 << (design.allowed ^ design.forced).bit_count()


def is_quick_to_enumerate(design: Design) -> bool:
    count = subset_count(design)
    return count <= min(_SUBSETS_WORTH_FITTING, _ROWS_WORTH_FITTING // len(design.cases.signs))


def budget_of(design: Design, options: LogisticOptions) -> int:
    return options.budget or max(_FEWEST_STEPS_UNASKED, _WORK_UNASKED // _work_of_step(design))


def _work_of_step(design: Design) -> int:
    columns, rows = design.cases.columns.shape
    return int(columns * (rows + 16 * columns) + 2000)


def search(
    design: Design, options: LogisticOptions, enumerate_all: bool, start: int | None = None
) -> Iterator[Found]:
    """Search the subsets, yielding all fitted so far after each round. The last is the result.

    Branch and bound alone finishes most searches at once. If it doesn't, the best models and their
    neighbours come next, so that the window is nearly right wherever the budget ends. Predictors
    are taken in order of name, so that the order of a file's columns decides nothing.

    Given a subset to `start` from, it tries no proof unless screening fails.
    """
    if not options.window:
        check_size(subset_count(design), options)
    order = sorted(range(len(design.predictors)), key=lambda at: design.predictors[at].name)
    bits = 1 << np.array(order, np.int64)
    if start is not None:
        start = sum(1 << new for new, old in enumerate(order) if start >> old & 1)
    scorer = _Scorer(design.reordered(order), options, start)
    for complete in scorer.rounds(math.inf if enumerate_all else options.reach):
        subsets, scores = np.array(list(scorer.scores)), np.array(list(scorer.scores.values()))
        check_size(int(np.count_nonzero(scores < scores.min() + options.reach)), options)
        found = membership(subsets, len(bits)) @ bits
        yield Found(found, scores, scorer.steps, complete, complete and scorer.is_proved)


class _Scorer:
    """A branch-and-bound search. `scores` has each subset that was fitted."""

    def __init__(self, design: Design, options: LogisticOptions, start: int | None) -> None:
        self._design, self._charges = design, _charges(design)
        self._budget, self._may_screen = budget_of(design, options), not options.budget
        self._has_start = start is not None
        self._at_once = min(_STEPS_AT_ONCE, max(50, _WORK_AT_ONCE // _work_of_step(design)))
        self._visited: dict[float, tuple[set[int], set[int]]] = {}  # models and sets, by reach
        self._pending = [(design.forced, design.allowed)]
        self.steps = 0
        if start is None:
            self.scores = _by_elimination(design, self._charges)
        else:
            start = start & design.allowed | design.forced
            self.scores = {start: design.fit(start).deviance + self._charges[members(start)].sum()}

    @property
    def is_proved(self) -> bool:
        return not self._pending

    def rounds(self, reach: float) -> Iterator[bool]:
        """Search in rounds, and after each yield whether the window is complete."""
        budget = self._budget
        if reach == math.inf:
            yield from self._branching(reach, math.inf if self._may_screen else budget)
            return
        if not self._has_start:
            yield from self._branching(reach, min(_STEPS_BEFORE_NEIGHBOURS, -(-budget // 10)))
        if self._pending and self._may_screen:
            is_found = yield from screen(self._design, self._charges, self.scores, reach)
            if is_found:
                yield from self._branching(reach, 0 if self._has_start else budget)
                yield True
                return
        yield from self._around_the_best(TIE, math.inf)  # to a peak, whatever the budget
        yield from self._around_the_best(reach, min(budget, _STEPS_BEFORE_PROOF))
        yield from self._branching(reach, budget * _SHARE_FOR_PROOF)
        yield from self._around_the_best(reach, budget)
        yield from self._around_the_best(reach + _MARGIN, budget)
        yield from self._branching(reach, budget)

    def _branching(self, reach: float, until: float) -> Iterator[bool]:
        while self._pending and self.steps < until:
            batch = self._pending[-_SUBTREES_AT_ONCE:]
            del self._pending[-_SUBTREES_AT_ONCE:]
            most = math.ceil(min(self._at_once, (until - self.steps) / len(batch)))
            self._pending += self._explore(batch, reach, most)
            yield not self._pending

    def _around_the_best(self, reach: float, until: float) -> Iterator[bool]:
        """Best first, take each model within reach, add any one predictor, and drop any others."""
        design, (expanded, tried) = self._design, self._visited.setdefault(reach, (set(), set()))
        while self._pending and self.steps < until:
            limit = min(self.scores.values()) + reach
            near = (x for x, score in self.scores.items() if score < limit and x not in expanded)
            chosen = sorted(near, key=self.scores.__getitem__)[:_MODELS_AT_ONCE]
            if not chosen:
                return
            expanded.update(chosen)
            wider = {
                subset | 1 << at for subset in chosen for at in members(design.allowed & ~subset)
            }
            batch = [(design.forced, allowed) for allowed in sorted(wider - tried)]
            tried |= wider
            self._explore(batch, reach, _STEPS_FOR_A_NEIGHBOUR)
            yield False

    def _explore(self, batch: list[Branch], reach: float, most: int) -> list[Branch]:
        """Spend up to `most` steps on each branch, and return the branches that are left."""
        cases, charges, limit = self._design.cases, self._charges, min(self.scores.values()) + reach

        def explored(branch: Branch) -> Explored:
            return explore(cases, charges, *branch, limit, reach, most)

        left: list[Branch] = []
        for tree in each(explored, batch, most * cases.columns.size):
            scores = tree.deviances + (membership(tree.subsets, len(charges)) * charges).sum(axis=1)
            self.scores.update(zip(tree.subsets.tolist(), scores.tolist(), strict=True))
            left += map(tuple, tree.left.tolist())
            self.steps += tree.steps
        return left


def _charges(design: Design) -> Floats:
    """What each predictor adds to BIC − 2 ln(prior), besides its change to the deviance."""
    priors = np.array([each.prior if 0 < each.prior < 1 else 0.5 for each in design.predictors])
    log_odds = np.log(priors) - np.log1p(-priors)
    charges: Floats = math.log(design.data.training.total) * np.array(design.widths) - 2 * log_odds
    return charges


def _by_elimination(design: Design, charges: Floats) -> dict[int, float]:
    """Score the subsets met in backward elimination, which gives the search its first bound."""
    subset, solution, scores = design.allowed, None, {}
    while True:
        solution = design.fit(subset, solution)
        scores[subset] = solution.deviance + float(charges[members(subset)].sum())
        if not (free := members(subset & ~design.forced)):
            return scores
        walds = solution.values**2 / solution.covariance.diagonal()
        needs = np.bincount(design.owners[solution.columns[1:]], walds[1:], len(charges)) - charges
        subset ^= 1 << free[needs[free].argmin()]
