"""A directed model's predictions for cases that lack some of its predictors.

With x known and u unknown, q(z | x) = Σ_u p(u | x) q(z | x, u), where p is the training data's.
If training never had x, the sum is over p(u) instead, as far as the parameters determine it.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from engine.lattice.sets import members, singles, union
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ClassFit, ConditionalFitter
from engine.loglinear.counting import tally
from engine.loglinear.extrapolation import predictions
from engine.runtime.arrays import Codes, Flags, Floats, Ints

_MOST_COMPLETIONS = 64  # of one case; the commonest are taken
_COMPLETIONS_AT_ONCE = 500_000


class _Completions(NamedTuple):
    """Cases with their unknowns filled in: each one's row among the cases, states and n(u)."""

    rows: Ints
    states: Codes
    sizes: Floats


def predictions_with_unknowns(fitter: ConditionalFitter, fit: ClassFit, cases: Cells) -> Floats:
    """q(DV | case), or NaN if undetermined. A code past a variable's states marks it unknown."""
    margins, places = fitter.margins, np.array(members(cases.variables))
    lacking = cases.states >= np.array(margins.system.cardinalities)[places, None]
    gaps = lacking.sum(axis=0)
    found = np.full((len(cases), fit.counts.shape[1]), np.nan)
    found[gaps == 0] = _determined(fitter, fit, cases.chosen(gaps == 0))
    if not len(rows := np.flatnonzero((gaps > 0) & (gaps < len(places)))):
        return found
    seen, sizes = margins.table(cases.variables)
    expected = np.ascontiguousarray(sizes * _determined(fitter, fit, seen).T)
    sums, pending, count = np.zeros_like(found), list[_Completions](), 0
    for pattern, matching in by_pattern(lacking.T, rows):
        known = union(1 << place for place in places[~pattern].tolist())
        of_seen, firsts = seen.grouping(known, margins.widths)
        by_known = np.column_stack([tally(of_seen, len(firsts) + 1, each) for each in expected])
        seen_known = seen.on(known).chosen(firsts)
        sums[matching] = by_known[cases.chosen(matching).places_in(seen_known, margins.widths)]
        if len(unseen := matching[~sums[matching].any(axis=1)]):
            pending.append(_completions(seen, sizes, margins.widths, cases, unseen, known))
            count += len(pending[-1].rows)
        if count > _COMPLETIONS_AT_ONCE:
            _add_completions(sums, fitter, fit, pending)
            pending, count = [], 0
    if pending:
        _add_completions(sums, fitter, fit, pending)
    totals = sums[rows].sum(axis=1, keepdims=True)
    found[rows] = sums[rows] / np.where(totals > 0, totals, np.nan)
    return found


def by_pattern(lacking: Flags, rows: Ints) -> Iterator[tuple[Flags, Ints]]:
    """Group the rows by missingness pattern, and yield each pattern with its rows."""
    packed = np.packbits(lacking[rows], axis=1)
    order = np.lexsort(packed.T)
    starts = np.flatnonzero((packed[order][1:] != packed[order][:-1]).any(axis=1)) + 1
    for group in np.split(rows[order], starts) if len(rows) else ():
        yield lacking[group[0]], group


def _determined(fitter: ConditionalFitter, fit: ClassFit, cases: Cells) -> Floats:
    nothing = np.full(fit.counts.shape[1], np.nan)
    return predictions(fitter, fit, cases, nothing) if len(cases) else nothing[None][:0]


def _completions(
    seen: Cells, sizes: Floats, widths: Ints, cases: Cells, rows: Ints, known: int
) -> _Completions:
    unknown = cases.variables & ~known
    of_seen, firsts = seen.grouping(unknown, widths)
    sizes = tally(of_seen, len(firsts), sizes)
    commonest = np.argsort(-sizes, kind="stable")[:_MOST_COMPLETIONS]
    states = cases.states[:, rows].repeat(len(commonest), axis=1)
    filled = seen.on(unknown).states[:, firsts[commonest]]
    states[[cases.row(each) for each in singles(unknown)]] = np.tile(filled, len(rows))
    return _Completions(rows.repeat(len(commonest)), states, np.tile(sizes[commonest], len(rows)))


def _add_completions(
    sums: Floats, fitter: ConditionalFitter, fit: ClassFit, parts: list[_Completions]
) -> None:
    """Add Σ_u n(u) q(z | x, u) to each case's row, over the u for which q is determined."""
    rows, states, sizes = (np.concatenate(field, axis=-1) for field in zip(*parts, strict=True))
    completed = Cells(fitter.margins.system.free, states)
    np.add.at(sums, rows, sizes[:, None] * np.nan_to_num(_determined(fitter, fit, completed)))
