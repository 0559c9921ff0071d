"""Names for the levels of a smoothed model's tables."""

import numpy as np

from engine.analyses.smooth.scales import Scale
from engine.data.binning import bin_labels
from engine.data.columns import number_label
from engine.data.dataset import MISSING
from engine.runtime.arrays import Ints

GAP = "(missing)"
_MOST_JOINED = 2


def level_labels(scale: Scale, levels: Ints) -> list[str]:
    """`levels` has the level of each state of the scale's axis."""
    if scale.cuts is None or scale.means is None:
        names = [GAP if state == MISSING else state for state in scale.variable.states]
        ranked = np.argsort(scale.states, kind="stable")
        states = [ranked[levels[scale.states[ranked]] == at] for at in range(levels.max() + 1)]
        return [
            _joined([names[x] for x in own], scale.states[own[0]] < scale.axis.ordered)
            for own in states
        ]
    of_bins = levels[: len(scale.means)]
    last = np.flatnonzero(np.diff(of_bins))
    if scale.exact:
        runs = np.split(scale.means, last + 1)
        labels = [_joined(list(map(number_label, run.tolist())), ordered=True) for run in runs]
    else:
        labels = bin_labels(scale.cuts[last].tolist())
    return [*labels, GAP][: levels.max() + 1]


def _joined(names: list[str], ordered: bool) -> str:
    if len(names) <= _MOST_JOINED:
        return " or ".join(names)
    return f"{names[0]} to {names[-1]}" if ordered else f"{len(names):,} other states"
