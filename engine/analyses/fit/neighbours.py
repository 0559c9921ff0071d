"""The best models that lie one term above a fitted one, or one below."""

import math
from typing import Any, NamedTuple

from engine.data.dataset import Dataset
from engine.lattice.families import ModelFamily
from engine.lattice.sets import union
from engine.lattice.system import Structure
from engine.loglinear.chi_square import likelihood_ratio
from engine.search.beam import Beam
from engine.search.incomplete import Incomplete
from engine.search.plan import Plan
from engine.search.scorers import scorer_for

_EACH_WAY = 3
_MOST_WORK = 20_000_000  # candidates, times cells, times components


class Neighbour(NamedTuple):
    """A model with a `term` that is `added` or else removed, and its change in `df`.

    `statistic` is the likelihood ratio, and `bic` is positive if the neighbour is better.
    """

    model: Structure
    term: int
    added: bool
    df: int
    statistic: float
    bic: float


def neighbours(data: Dataset, family: ModelFamily[Any], model: Structure) -> list[Neighbour]:
    """By one level of a search each way. There are none if that would take longer than the fit."""
    if _work(data, family, model) > _MOST_WORK:
        return []
    found = []
    for up in (True, False):
        plan = Plan(
            family=family,
            models="all",
            up=up,
            start=model,
            reference=model,
            width=_EACH_WAY,
            levels=1,
            sort_by="bic",
            prefer_larger=True,
            alpha_threshold=0.05,
        )
        beam = Beam(plan, plan.lattice(), scorer_for(data, plan))
        beam.advance(lambda done, total: None)
        for kept in beam.kept:
            bits, df = beam.start.entropy - kept.entropy, kept.df - beam.start.df
            found.append(_neighbour(model, kept.model, bits, df, data.training.total))
    return sorted(found, key=lambda each: -each.bic)


def _work(data: Dataset, family: ModelFamily[Any], model: Structure) -> float:
    system = family.system
    count = len(system.variables)
    if isinstance(family, Incomplete):
        used = system.free
    elif system.inputs:
        used = union(part for part in model if part != system.inputs)
    else:
        used = union(part for part in model if system.directed or part.bit_count() > 1)
    if system.directed:
        candidates = count + used.bit_count() ** 2 // 2
        cells = min(system.size(used | system.outcome), data.training.total)
    else:
        candidates, cells = count**2 // 2, system.size(used)
    return candidates * (cells + 100) * len(model)


def _neighbour(model: Structure, other: Structure, bits: float, df: int, size: float) -> Neighbour:
    term = max({*model} ^ {*other}, key=int.bit_count)
    gain = likelihood_ratio(bits, size)
    return Neighbour(other, term, term in other, df, abs(gain), gain - df * math.log(size))
