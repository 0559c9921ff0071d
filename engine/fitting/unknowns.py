"""A directed model's predictions for cases that lack some of its predictors.

With x known and u unknown, q(z | x) = Σ_u p(u | x) q(z | x, u), where p is the training data's.
If training never had x, the sum is over p(u) instead, as far as the parameters determine it.
"""

import numpy as np

from engine.arrays import Floats
from engine.fitting.cells import Cells
from engine.fitting.conditional import ClassFit, ConditionalFitter
from engine.fitting.extrapolation import predictions
from engine.lattice.sets import members, union

_MOST_COMPLETIONS = 64  # of one case; the commonest are taken


def predictions_with_unknowns(fitter: ConditionalFitter, fit: ClassFit, cases: Cells) -> Floats:
    """NaN where nothing is determined. A code past a variable's states means that it is unknown."""
    margins, places = fitter.margins, np.array(members(cases.variables))
    lacking = cases.states >= np.array(margins.system.cardinalities)[places, None]
    whole = lacking.sum(axis=0) == 0
    found = np.full((len(cases), fit.counts.shape[1]), np.nan)
    found[whole] = _determined(fitter, fit, cases.chosen(whole))
    if whole.all():
        return found
    seen, sizes = margins.table(cases.variables)
    expected = sizes[:, None] * _determined(fitter, fit, seen)
    rows = np.flatnonzero(~whole & ~lacking.all(axis=0))
    patterns, of_row = np.unique(lacking[:, rows], axis=1, return_inverse=True)
    for number, pattern in enumerate(patterns.T):
        own, known = (
            rows[of_row.ravel() == number],
            union(1 << at for at in places[~pattern].tolist()),
        )
        of_seen, firsts = seen.grouping(known, margins.widths)
        sums = np.zeros((len(firsts) + 1, expected.shape[1]))
        np.add.at(sums, of_seen, expected)
        sums = sums[cases.chosen(own).places_in(seen.on(known).chosen(firsts), margins.widths)]
        if (unseen := ~sums.any(axis=1)).any():
            sums[unseen] = _completed(fitter, fit, cases.chosen(own[unseen]), known)
        totals = sums.sum(axis=1, keepdims=True)
        found[own] = sums / np.where(totals > 0, totals, np.nan)
    return found


def _determined(fitter: ConditionalFitter, fit: ClassFit, cases: Cells) -> Floats:
    nothing = np.full(fit.counts.shape[1], np.nan)
    return predictions(fitter, fit, cases, nothing) if len(cases) else nothing[None][:0]


def _completed(fitter: ConditionalFitter, fit: ClassFit, cases: Cells, known: int) -> Floats:
    """Σ_u n(u) q(z | x, u) for each case, over the u for which q is determined."""
    others, sizes = fitter.margins.table(cases.variables & ~known)
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_COMPLETIONS]
    states = cases.states.repeat(len(commonest), axis=1)
    rows = [cases.row(1 << place) for place in members(others.variables)]
    states[rows] = np.tile(others.states[:, commonest], len(cases))
    found = np.nan_to_num(_determined(fitter, fit, Cells(cases.variables, states)))
    sums: Floats = sizes[commonest] @ found.reshape(len(cases), len(commonest), -1)
    return sums
