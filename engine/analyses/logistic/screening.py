"""Finding the window around the best subset, where a proof would take too long."""

from collections.abc import Generator
from functools import partial
from typing import Any

import numpy as np

from engine.analyses.logistic.design import Design, membership
from engine.analyses.logistic.kernels.algebra import cross_products, dot
from engine.analyses.logistic.kernels.newton import Solution
from engine.analyses.logistic.kernels.quadratic import approximate_deviances
from engine.lattice.sets import members, singles
from engine.runtime.arrays import Floats
from engine.runtime.threads import each, spread
from engine.search.ranking import TIE

_LEAST_MARGIN, _WIDEST_MARGIN = 1.0, 8.0  # of BIC, for the error of the approximation
_DETOUR = 1.0  # of BIC, since the way to a good model may lead through poorer ones
_MOST_EXPANDED, _EXPANDED_AT_ONCE = 3000, 20


def screen(
    design: Design, charges: Floats, scores: dict[int, float], reach: float
) -> Generator[bool, None, bool]:
    """Fit, and add to `scores`, each subset that an approximation puts in the window or near it.

    It yields as it goes, and returns whether the approximation proved good enough to rely on.
    """
    margin, centre = _LEAST_MARGIN, -1
    while True:
        best = min(scores, key=scores.__getitem__)
        if best != centre:
            centre, solution = best, design.fit(best)
            if not solution.regular:
                return False
            guess = _Guess(design, charges, solution, best, scores[best])
        near = guess.near_its_best(TIE)
        if near and near[0] in scores:  # or else the approximation is best made again, there
            near = guess.near_its_best(reach + margin)
        if not near:
            return False
        new = [subset for subset in near if subset not in scores]
        steps = design.cases.columns.size * 10
        fits = each(partial(design.fit, near=solution), new, steps)
        for number, (subset, fit) in enumerate(zip(new, fits, strict=True)):
            scores[subset] = fit.deviance + float(charges[members(subset)].sum())
            if not number % 50:
                yield False
        if not new:
            error = max(guess.scores[subset] - scores[subset] for subset in near)
            if 2 * error <= margin:
                return True
            if (margin := max(2 * error, 1.5 * margin)) > _WIDEST_MARGIN:
                return False


class _Guess:
    """The approximation at one subset's fit. `scores` has those that it has been asked for."""

    def __init__(
        self, design: Design, charges: Floats, fit: Solution, subset: int, score: float
    ) -> None:
        table, self._starts, signs, weights = design.cases
        variances = weights * fit.misses * (1 - fit.misses)
        self._information = cross_products(table, np.arange(len(table)), variances)
        residuals = weights * fit.misses * signs
        self._z = np.array([dot(column, residuals) for column in table])
        self._z += (self._information[:, fit.columns] * fit.values).sum(axis=1)
        self._charges, self._free = charges, design.allowed & ~design.forced
        self._offset = score - self._unshifted([subset])[0]
        self.scores, self._expanded = {subset: score}, set[int]()

    def near_its_best(self, reach: float) -> list[int]:
        """Those within reach, best first, by adding, dropping and swapping. Empty if too many."""
        scores, expanded = self.scores, self._expanded
        limit = min(scores.values()) + reach + _DETOUR
        near = [subset for subset, score in scores.items() if score < limit]
        while todo := [subset for subset in near if subset not in expanded]:
            if len(expanded) > _MOST_EXPANDED:
                return []
            chosen = sorted(todo, key=scores.__getitem__)[:_EXPANDED_AT_ONCE]
            expanded.update(chosen)
            new = sorted({x for subset in chosen for x in self._neighbours(subset)} - scores.keys())
            found = self._unshifted(new) + self._offset
            scores.update(zip(new, found.tolist(), strict=True))
            limit = min(limit, found.min(initial=np.inf) + reach + _DETOUR)
            near = [subset for subset in (*near, *new) if scores[subset] < limit]
        return sorted((x for x in near if scores[x] < limit - _DETOUR), key=scores.__getitem__)

    def _neighbours(self, subset: int) -> list[int]:
        drops, additions = singles(subset & self._free), singles(~subset & self._free)
        return [subset ^ drop ^ addition for drop in (0, *drops) for addition in (0, *additions)]

    def _unshifted(self, subsets: list[int]) -> Floats:
        listed: Any = np.array(subsets, np.int64)
        work: Any = partial(approximate_deviances, self._information, self._z, self._starts)
        deviances = np.concatenate([[], *spread(work, listed, 50 * len(self._z))])
        found: Floats = deviances + (membership(listed, len(self._charges)) * self._charges).sum(1)
        return found
