"""The sets whose interactions have the smallest p, found without fitting most of them."""

import math
from collections.abc import Callable, Iterator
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


def leaders(
    scanner: Scanner, order: int, top: int, exactly: Fitter
) -> Iterator[tuple[list[Interaction], int]]:
    """Yield the best so far after each round, with the number of sets done."""
    best: list[Interaction] = []
    dfs = np.maximum(np.arange(min(scanner.most_df(order), _MOST_DF) + 1), 1)

    def least() -> Floats:
        if len(best) < top:
            return np.full(len(dfs), NO_EVIDENCE)
        needed = np.asarray(chdtri(dfs, max(math.exp(best[-1].log_p), 1e-300)), np.float64)
        return np.maximum(needed * (1 - _SLACK), NO_EVIDENCE)

    for candidates, done in scanner.rounds(order, least, by_excess=False):
        for variables, bound, fewest_df in sorted(candidates, key=_least_log_p):
            if len(best) == top and log_tail(bound * (1 + _SLACK), fewest_df) > best[-1].log_p:
                break
            statistic, df = exactly(variables)
            if df and statistic >= NO_EVIDENCE:
                best.append(Interaction(variables, statistic, df, log_tail(statistic, df)))
                best.sort(key=lambda each: (round(each.log_p, 7), each.variables))
                del best[top:]
        yield best, done


def _least_log_p(candidate: Candidate) -> float:
    """The smallest ln p that its bound allows."""
    return log_tail(candidate.bound, candidate.fewest_df)
