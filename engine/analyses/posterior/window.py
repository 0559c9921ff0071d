"""Occam's window (Madigan and Raftery 1994, JASA 89), with BIC's weights (Raftery 1995)."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from engine.analyses.posterior.options import WindowOptions
from engine.errors import TooLargeError
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.search.ranking import TIE, tiers


class Window(NamedTuple):
    """The places of the models kept, best first. `mass` is theirs, with the best model's as 1."""

    places: list[int]
    probabilities: Floats
    mass: float


def occams_window(
    scores: Floats,
    options: WindowOptions,
    tie_order: Callable[[int], tuple[int, str]],
    contains: Callable[[int, int], bool],
) -> Window:
    """Select and weight the models whose scores (BIC: lower is better) are near the best.

    `tie_order` gives a model's number of parameters, and its name. `contains` says whether the
    second of two models is nested in the first.
    """
    gaps = scores - scores.min()
    inside = np.flatnonzero(gaps < options.reach).tolist()
    check_size(len(inside), options)
    places: list[int] = []
    for tied in tiers(inside, lambda place: -float(gaps[place]), TIE):
        for place in sorted(tied, key=tie_order) if tied[1:] else tied:
            # Whatever dropped a nested model is nested in this one too, so those kept suffice.
            if not (options.strict and any(contains(place, other) for other in places)):
                places.append(place)
    weights = np.exp(-gaps[places] / 2)
    return Window(places, weights / weights.sum(), float(weights.sum()))


def check_size(models: int, options: WindowOptions) -> None:
    if models > limits.WINDOW_MODELS:
        raise TooLargeError(
            f"Over {limits.WINDOW_MODELS:,} models would be averaged, which is the limit. "
            f"{'Lower the odds' if options.window else 'Use the window'}, or consider "
            "fewer models.",
            option="odds" if options.window else "window",
        )
