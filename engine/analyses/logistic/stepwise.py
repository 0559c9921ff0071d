"""Stepwise selection by AIC."""

from functools import partial
from typing import NamedTuple

from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate, estimate
from engine.analyses.logistic.kernels.newton import Solution
from engine.analyses.logistic.options import Stepwise
from engine.lattice.sets import members
from engine.runtime.threads import each
from engine.search.ranking import TIE


class Move(NamedTuple):
    """A candidate step, in which `predictor` enters or leaves. With None the model stays."""

    predictor: int | None
    subset: int
    deviance: float
    aic: float


class Path(NamedTuple):
    """The course of a selection. Each step lists its moves, with the one taken first."""

    steps: list[list[Move]]
    final: Estimate


def stepwise(design: Design, direction: Stepwise) -> Path:
    subset = design.allowed if direction == "backward" else design.forced
    solution, steps = design.fit(subset), []

    def move(predictor: int | None, to: int, deviance: float) -> Move:
        return Move(predictor, to, deviance, deviance + 2 * design.coefficients(to))

    def tried(now: int, near: Solution, predictor: int) -> Move:
        to = now ^ 1 << predictor
        return move(predictor, to, design.fit(to, near).deviance)

    while True:
        movable = {"backward": subset, "forward": ~subset}.get(direction, -1)
        free = members(design.allowed & ~design.forced & movable)
        effort = len(design.cases.signs) * len(solution.columns) * 20
        stay = move(None, subset, solution.deviance)
        moves = [stay, *each(partial(tried, subset, solution), free, effort)]
        least = min(m.aic for m in moves)
        best = next(m for m in moves if m.aic <= least + TIE)
        steps.append(sorted(moves, key=lambda m: (m is not best, m.aic)))
        if best is stay:
            return Path(steps, estimate(design, subset))
        subset, solution = best.subset, design.fit(best.subset, solution)
