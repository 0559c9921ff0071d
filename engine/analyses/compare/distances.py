"""Distances between the fits of two files, whose cells are matched by abbreviation and label."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.compare.result import Distances
from engine.data.dataset import Dataset, refuse_several_outcomes
from engine.errors import TooLargeError, counted, shorten
from engine.lattice.sets import members
from engine.lattice.states.model import StateModel
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.counting import tally
from engine.loglinear.extrapolation import predictions
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids
from engine.runtime.progress import tracked

_DECIMALS = 12  # so that equal fits are at distance 0


class Side:
    """One file of a pair. The other's states are added to its labels, as test rows' would be.

    Each has its own groups, so the fits are compared on the `shared` variables, which leave out a
    group that is adjusted for.
    """

    def __init__(self, data: Dataset, other: Dataset, model: StateModel) -> None:
        theirs = {variable.abbreviation: variable.states for variable in other.variables}
        variables = tuple(
            replace(v, test_only=tuple(sorted(set(theirs.get(v.abbreviation, ())) - set(v.states))))
            for v in data.variables
        )
        for variable in variables:
            if len(variable.labels) > limits.STATES_PER_VARIABLE:
                raise TooLargeError(
                    f"{shorten(variable.name)} has over {limits.STATES_PER_VARIABLE:,} states in "
                    "the two files together."
                )
        data = replace(data, variables=variables, test=None)
        refuse_several_outcomes(data.outcomes)
        self.system, self.model = System.of(data), model
        self.shared = self.system.free & ~self.system.adjusted
        self.margins = Margins(data, self.system)
        self.accuracy = Accuracy.wanted(data.settings, self.margins.total)

    def adopt(self, cells: Cells, source: "Side") -> Cells:
        """The other file's cells, in this one's order of variables and codes."""
        places = {v.abbreviation: place for place, v in enumerate(self.system.variables)}
        columns = {}
        for place, states in zip(members(cells.variables), cells.states, strict=True):
            variable = source.system.variables[place]
            here = places[variable.abbreviation]
            codes = {label: code for code, label in enumerate(self.system.variables[here].labels)}
            columns[here] = np.array([codes[label] for label in variable.labels], np.uint16)[states]
        states = np.array([columns[here] for here in sorted(columns)], np.uint16)
        return Cells(sum(1 << here for here in columns), states.reshape(len(columns), len(cells)))


def neutral_distances(selected: Side, other: Side) -> Distances:
    (first, u), (second, theirs) = _support(selected), _support(other)
    in_first = selected.adopt(second, other).places_in(first, selected.margins.widths)
    return _between(u, theirs, in_first)


def _support(side: Side) -> tuple[Cells, Floats]:
    """The cells of the shared variables to which the fit gives some probability, and that."""
    joint = NeutralFitter(side.margins, side.accuracy).joint(side.model)[0]
    limit = min(limits.CELLS_TO_LIST, limits.LINKS_PER_FIT // len(side.system.variables))
    if not (size := joint.size()) <= limit:
        count = counted(int(size) if math.isfinite(size) else 10**308)
        raise TooLargeError(f"A fit has {count} cells to list, and the limit is {limit:,}.")
    cells, probabilities = joint.support()
    if side.shared == cells.variables:
        return cells, probabilities
    of_cell, firsts = cells.grouping(side.shared, side.margins.widths)
    return cells.on(side.shared).chosen(firsts), tally(of_cell, len(firsts), probabilities)


class _DirectedFit:
    """One file's fitted model, with the file's combinations of all the IVs and their weights."""

    def __init__(self, side: Side) -> None:
        self.side, self._dv = side, side.system.dv or 0
        self.cells, self.weights = side.margins.table(side.shared)
        self._fitter = ConditionalFitter(side.margins, self._dv, side.accuracy)
        self._fit = self._fitter.limit(side.model)

    def predict(self, file: "_DirectedFit") -> Floats:
        """p(DV | IVs) in a file's cells, with a column for each DV label of both files, sorted."""
        cells = self.side.adopt(file.cells, file.side)
        fitted = sum(
            share * predictions(self._fitter, self._fit, within)
            for share, within in tracked("Group", self._in_each_group(cells))
        )
        dv = self.side.system.variables[self._dv]
        order = sorted(range(len(dv.labels)), key=dv.labels.__getitem__)
        return np.pad(fitted, ((0, 0), (0, len(dv.test_only))))[:, order]

    def _in_each_group(self, cells: Cells) -> Iterator[tuple[float, Cells]]:
        """Each group's share of the file, and the cells as if they were of that group."""
        if not (group := self.side.system.adjusted):
            yield 1.0, cells
            return
        groups, sizes = self.side.margins.table(group)
        for code, size in zip(groups.states[0], sizes, strict=True):
            states = np.insert(cells.states, cells.row(group), code, axis=0)
            yield size / sizes.sum(), Cells(cells.variables | group, states)


class DirectedPair:
    """The fits of two directed models, matched by their combinations of the IVs."""

    def __init__(self, selected: Side, other: Side) -> None:
        self._files = first, second = _DirectedFit(selected), _DirectedFit(other)
        adopted = selected.adopt(second.cells, other)
        self._in_first = adopted.places_in(first.cells, selected.margins.widths)
        self._shared = self._in_first < len(first.cells)

    def distances(self) -> Distances:
        u, theirs = (x.weights[:, None] / x.weights.sum() * x.predict(x) for x in self._files)
        return _between(u, theirs, self._in_first)

    def overlap(self) -> float:
        """The share of all cases whose combination of IVs is in both files."""
        first, second = (file.weights for file in self._files)
        shared = first[self._in_first[self._shared]].sum() + second[self._shared].sum()
        return float(shared / (first.sum() + second.sum()))

    def prediction_distance(self) -> float:
        """The total variation distance between the two predictions, averaged over all cases."""
        apart = total = 0.0
        for file in self._files:
            u, v = (model.predict(file) for model in self._files)
            apart += file.weights @ np.abs(u - v).sum(axis=1) / 2
            total += file.weights.sum()
        return round(float(apart / total), _DECIMALS)


def _between(u: Floats, theirs: Floats, places: Ids) -> Distances:
    """The distances between u and `theirs`, each row of which has a place in u, or past it."""
    v, is_shared = np.zeros_like(u), places < len(u)
    v[places[is_shared]] = theirs[is_shared]
    u, v, rest = u.ravel(), v.ravel(), theirs[~is_shared].ravel()
    gaps = np.abs(np.append(u - v, rest))
    both = (u > 0) & (v > 0)
    distances = (
        gaps.sum(),
        math.sqrt(np.sum(gaps**2)),
        math.sqrt((np.sum((np.sqrt(u) - np.sqrt(v)) ** 2) + rest.sum()) / 2),
        math.inf if u[~both].any() else np.sum(u[both] * np.log2(u[both] / v[both])),
        gaps.max(),
    )
    rounded = [round(float(each), _DECIMALS) + 0.0 for each in distances]
    return Distances(*[*rounded, float(u[~both].sum())])
