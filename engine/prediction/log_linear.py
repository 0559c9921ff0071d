"""A directed model as a Predictor."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from engine.data.dataset import Dataset, FileSettings, Rows, Variable, outcome_of
from engine.data.table import column_names
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ClassFit, ConditionalFitter
from engine.loglinear.counting import tally
from engine.loglinear.margins import Margins
from engine.loglinear.solver import Accuracy
from engine.loglinear.unknowns import predictions_with_unknowns
from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Codes, Floats


@dataclass(frozen=True, eq=False)
class LogLinear:
    """A model's components and its variables' training counts, from which it is refitted.

    The outcome comes after the `variables` in `cardinalities`, `cells` and the components.
    """

    name: str
    variables: Sequence[str]
    cardinalities: Sequence[int]
    components: Sequence[Component]
    cells: Codes
    counts: Floats
    kind = "log-linear"

    @classmethod
    def fitted(cls, data: Dataset, family: ModelFamily[Any], model: Any) -> Self:
        outcome_of(data)
        system, components = family.system, sorted(family.components(model))
        used = members(union(each.variables for each in components) & system.free)
        used += members(system.outcome)
        place = {old: new for new, old in enumerate(used)}
        cardinalities = [system.cardinalities[old] for old in used]
        rows = Cells((1 << len(used)) - 1, data.training.codes[used])
        of_row, firsts = rows.grouping(rows.variables, np.array(cardinalities))
        order = np.lexsort(rows.states[::-1, firsts])  # so that nothing is left of the rows' order
        renumbered = [
            Component(
                union(1 << place[old] for old in members(each.variables)),
                tuple(sorted((place[old], state) for old, state in each.pins)),
            )
            for each in components
        ]
        names = column_names(data)
        variables, cells = [names[old] for old in used[:-1]], rows.chosen(firsts[order]).states
        counts = tally(of_row, len(firsts), data.training.weights)[order]
        return cls(family.name(model), variables, cardinalities, renumbered, cells, counts)

    @property
    def favoured(self) -> Sequence[str]:
        return self.variables

    def predict(self, cases: Inputs) -> Forecast:
        """Predict each case. A blank is a state if training had blanks, and else an unknown.

        Where blanks as states leave a case undetermined, it is tried again with them as unknowns.
        """
        overall = np.bincount(self.cells[-1], self.counts) / self.counts.sum()
        if not self.variables:
            shares = self._fit[1].probabilities if len(self.components) else overall[None]
            support = np.full(cases.rows, self.counts.sum())
            return Forecast(shares.repeat(cases.rows, axis=0), support, support > 0, support == 0)
        unknown = np.array(self.cardinalities[:-1], np.uint16)[:, None]
        codes = np.minimum([cases.codes[name] for name in self.variables], unknown)
        for column, states, past in zip(codes, self.cells, self.cardinalities[:-1], strict=False):
            if not (sizes := np.bincount(states, self.counts)).all():  # listed, with counts of 0
                column[np.isin(column, np.flatnonzero(sizes == 0))] = past
        risks, support = self._conditional(codes)
        if len(again := np.flatnonzero(np.isnan(risks[:, 0]))):
            blank = np.array([cases.columns[name].missing[again] for name in self.variables])
            again, blank = again[blank.any(axis=0)], blank[:, blank.any(axis=0)]
            codes[:, again] = np.where(blank, unknown, codes[:, again])
            risks[again] = self._conditional(codes[:, again])[0] if len(again) else np.nan
        determined = ~np.isnan(risks[:, 0])
        risks[~determined] = overall
        return Forecast(risks, support, determined, determined & (codes == unknown).any(axis=0))

    def _conditional(self, codes: Codes) -> tuple[Floats, Floats]:
        """Each case's probabilities, which are NaN if undetermined, and its training cases."""
        fitter, fit = self._fit
        margins = fitter.margins
        rows = Cells(margins.system.free, np.ascontiguousarray(codes))
        of_case, firsts = rows.grouping(rows.variables, margins.widths)
        distinct = rows.chosen(firsts)
        probabilities = predictions_with_unknowns(fitter, fit, distinct)
        seen, sizes = margins.table(rows.variables)
        support = np.append(sizes, 0.0)[distinct.places_in(seen, margins.widths)]
        return probabilities[of_case], support[of_case]

    @cached_property
    def _fit(self) -> tuple[ConditionalFitter, ClassFit]:
        variables = tuple(
            Variable(str(place), f"V{place}", tuple(map(str, range(states))), ("unknown",))
            for place, states in enumerate(self.cardinalities)
        )
        data = Dataset(self.name, variables, len(self.variables), Rows(self.cells, self.counts))
        margins = Margins(data, System.of(data))
        accuracy = Accuracy.wanted(FileSettings(), margins.total)
        fitter = ConditionalFitter(margins, len(self.variables), accuracy)
        return fitter, fitter.limit(frozenset(self.components))

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "variables": list(self.variables),
            "components": [
                {"variables": members(each.variables), "pins": each.pins}
                for each in self.components
            ],
            "cells": self.cells.tolist(),
            "counts": self.counts.tolist(),
        }

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        """Read a stored model. The kernels check no index, so all they rely on is checked here."""
        cells, counts = np.array(stored["cells"], np.uint16), np.array(stored["counts"], np.float64)
        cardinalities = [len(np.unique(column)) for column in cells]
        components = [
            Component(
                union(1 << range(len(cells))[place] for place in each["variables"]),
                tuple((int(place), int(state)) for place, state in each["pins"]),
            )
            for each in stored["components"]
        ]
        if not (
            cells.shape == (len(stored["variables"]) + 1, *counts.shape)
            and (cells.max(axis=1) < cardinalities).all()
            and ((counts >= 0) & np.isfinite(counts)).all()
            and counts.any()
            and union(each.variables for each in components) == (1 << len(cells)) - 1
            and all(len(dict(each.pins)) == len(each.pins) for each in components)
            and all(each.variables >> len(cells) - 1 for each in components)
            and all(
                each.variables >> place & 1 and 0 <= state < cardinalities[place]
                for each in components
                for place, state in each.pins
            )
        ):
            raise ValueError("The model's parts don't agree.")
        return cls(
            str(stored["name"]), stored["variables"], cardinalities, components, cells, counts
        )
