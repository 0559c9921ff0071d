"""The sets whose interactions have the smallest p, found without fitting most of them."""

import math
from bisect import bisect_left
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy.special import chdtri

from engine.loglinear.chi_square import NO_EVIDENCE, log_tail
from engine.runtime.arrays import Floats
from engine.search.scan.scanner import Candidate, Scanner

_MOST_DF = 2000  # past which a set is asked for no more than one of so many
_SLACK = 1e-6


class Interaction(NamedTuple):
    """The likelihood ratio of some predictors' joint effect against all its lower terms."""

    variables: tuple[int, ...]
    statistic: float
    df: int
    log_p: float


Fitter = Callable[[tuple[int, ...]], tuple[float, int]]
"""Gives a set's exact statistic, and its degrees of freedom."""


class Leaders:
    """The `best` sets so far. The better they are, the fewer of the next block's are fitted."""

    def __init__(self, scanner: Scanner, order: int, top: int, exactly: Fitter) -> None:
        self._scanner, self._order, self._top, self._exactly = scanner, order, top, exactly
        self._dfs = np.maximum(np.arange(min(scanner.most_df(order), _MOST_DF) + 1), 1)
        self.best: list[Interaction] = []

    def scan(self, block: range | None = None) -> list[Interaction]:
        """Scan all sets, or a block's. Returns those of them that could be among the final best.

        Which others it returns depends on what was known before, but the final best do not.
        """
        fitted = set()
        for candidates, _ in self._scanner.rounds(self._order, self._least, False, block):
            for variables, bound, fewest_df in sorted(candidates, key=_least_log_p):
                if (
                    self._is_full
                    and log_tail(bound * (1 + _SLACK), fewest_df) > self.best[-1].log_p
                ):
                    break
                statistic, df = self._exactly(variables)
                if df and statistic >= NO_EVIDENCE:
                    fitted.add(variables)
                    self.add(
                        [Interaction(variables, float(statistic), int(df), log_tail(statistic, df))]
                    )
        return [each for each in self.best if each.variables in fitted]

    def add(self, found: Iterable[Interaction]) -> None:
        for each in found:
            at = bisect_left(self.best, _rank(each), key=_rank)
            if at == len(self.best) or self.best[at].variables != each.variables:
                self.best.insert(at, each)
                del self.best[self._top :]

    @property
    def _is_full(self) -> bool:
        return len(self.best) == self._top

    def _least(self) -> Floats:
        if not self._is_full:
            return np.full(len(self._dfs), NO_EVIDENCE)
        needed = chdtri(self._dfs, max(math.exp(self.best[-1].log_p), 1e-300))
        return np.maximum(np.asarray(needed, np.float64) * (1 - _SLACK), NO_EVIDENCE)


def _rank(found: Interaction) -> tuple[float, tuple[int, ...]]:
    return round(found.log_p, 7), found.variables


def _least_log_p(candidate: Candidate) -> float:
    """The smallest ln p that its bound allows."""
    return log_tail(candidate.bound, candidate.fewest_df)
