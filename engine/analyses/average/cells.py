"""The averaged fit, for the combinations of states that the data has."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from engine.analyses.average.kept import WindowModels
from engine.data.dataset import Dataset, Rows
from engine.lattice.sets import union
from engine.lattice.states.model import StateModel
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.counting import tally
from engine.loglinear.margins import Margins
from engine.loglinear.neutral import NeutralFitter
from engine.loglinear.solver import Accuracy
from engine.runtime.arrays import Floats

CELLS_LISTED = 1000


class Averaged(NamedTuple):
    """The averaged fit in the commonest of the `seen` combinations, with a row for each.

    A directed system's has the probability of each DV state, and a neutral one's that of the cell.
    """

    cells: Cells
    seen: int
    cases: Floats
    mean: Floats
    lowest: Floats
    highest: Floats


def merged_on(data: Dataset, variables: int) -> Dataset:
    """The data with one row for each combination of these variables. The others mean nothing."""
    system, rows = System.of(data), data.training
    everything = Cells(system.free | system.outcome, rows.codes)
    of_row, firsts = everything.grouping(variables, np.array(system.cardinalities))
    merged = Rows(everything.chosen(firsts).states, tally(of_row, len(firsts), rows.weights))
    return replace(data, training=merged, test=None)


def averaged_fit(data: Dataset, kept: WindowModels) -> Averaged:
    """Average the models' fits, over the IVs that any has, or all of a neutral system."""
    system = kept.family.system
    variables = union(kept.holders) if system.directed else system.free
    margins = Margins(merged_on(data, variables | system.outcome), system)
    of_row, firsts = margins.grouping(variables)
    cases = tally(of_row, len(firsts), margins.sample.weights)
    states = margins.cells.on(variables).chosen(firsts).states
    order = np.lexsort((*states[::-1], -cases.round(9)))[:CELLS_LISTED]
    cells, fit = Cells(variables, states[:, order]), _fitter(data, margins, firsts[order])
    shape = len(order), system.size(system.outcome)
    mean, lowest, highest = np.zeros(shape), np.ones(shape), np.zeros(shape)
    for model, weight in zip(kept.models, kept.probabilities, strict=True):
        fitted = fit(kept.family.components(model))
        mean += weight * fitted
        lowest, highest = np.minimum(lowest, fitted), np.maximum(highest, fitted)
    return Averaged(cells, len(firsts), cases[order], mean, lowest, highest)


def _fitter(data: Dataset, margins: Margins, rows: np.ndarray) -> Callable[[StateModel], Floats]:
    """A function that gives a model's fitted probabilities in these rows of the sample."""
    accuracy = Accuracy.wanted(data.settings, margins.total)
    if data.dv is None:
        neutral, cells = NeutralFitter(margins, accuracy), margins.cells.chosen(rows)
        return lambda model: np.exp(neutral.joint(model)[0].logs(cells))[:, None]
    fitter = ConditionalFitter(margins, data.dv, accuracy)

    def fitted(model: StateModel) -> Floats:
        fit = fitter.fit(model)
        probabilities: Floats = fit.probabilities[fit.classes.of_row[rows]]
        return probabilities

    return fitted
