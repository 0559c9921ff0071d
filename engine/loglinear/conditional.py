"""Fits of directed models whose components may have pins.

Rows that fall in the same cell of every component have the same fit, and form one *class*. A model
of a few pinned components has a few dozen classes, however many variables it names.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from engine.lattice.sets import union
from engine.lattice.states.model import Component, StateModel
from engine.lattice.states.names import state_model_name
from engine.loglinear.boundary import vanishing
from engine.loglinear.cells import Cells
from engine.loglinear.counting import cross_with_dv
from engine.loglinear.directed import DirectedFit, fit_too_large
from engine.loglinear.groups import Grouping, one_group, split
from engine.loglinear.logistic import fit_logistic, logistic_tree
from engine.loglinear.margins import Margins, places
from engine.loglinear.solver import Accuracy
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ids, Ints


@dataclass(frozen=True, eq=False)
class ClassFit:
    """`counts` and `probabilities` have a row for each class, and `cells` a column.

    `cells` and `targets` describe the components as `logistic_tree` takes them.
    """

    model: StateModel
    classes: Grouping
    cells: Ids
    targets: Ints
    counts: Floats
    probabilities: Floats
    entropy: float
    converged: bool


def cells_of(rows: Cells, component: Component, widths: Ints) -> Ids:
    """Number the rows by the component's whole variables, or −1 if they lack a pinned state."""
    numbers = rows.grouping(component.whole, widths).of_row if component.whole else np.int32(0)
    return np.where(rows.matching(component), numbers, np.int32(-1))


class ConditionalFitter:
    def __init__(self, margins: Margins, dv: int, accuracy: Accuracy) -> None:
        self.margins = margins
        self.dv = dv
        self._accuracy = accuracy
        classes = one_group(margins.rows)
        counts = self._counts(classes)
        outcomes = counts.shape[1]
        self._uniform = ClassFit(
            frozenset(),
            classes,
            np.empty((0, 1), np.int32),
            np.empty(0, np.int64),
            counts,
            np.full(counts.shape, 1 / outcomes),
            math.log2(outcomes),
            True,
        )

    def fit(self, model: StateModel, below: ClassFit | None = None) -> ClassFit:
        """`below` is a fit to start from, whose components the model must have."""
        below = below or self._uniform
        fresh = sorted(model - below.model)
        if not fresh:
            return below
        rows, widths = self.margins.cells, self.margins.widths
        classes = below.classes
        for component in fresh:
            classes = split(classes, cells_of(rows, component.without(self.dv), widths))
        self._check_size(model, len(classes.first_rows))

        named = union(each.variables for each in fresh)
        examples, earlier = classes.first_rows, below.classes.of_row[classes.first_rows]
        firsts = Cells(named, rows.states[np.ix_(places(named), examples)])
        fresh_cells = [cells_of(firsts, each.without(self.dv), widths) for each in fresh]
        cells = np.ascontiguousarray(np.vstack([*fresh_cells, below.cells[:, earlier]]))
        targets = np.append([dict(each.pins).get(self.dv, -1) for each in fresh], below.targets)
        counts, fit = self._counts(classes), below.probabilities[earlier]
        tree = logistic_tree(cells, targets, counts)
        entropy, converged = fit_logistic(tree, counts, fit, len(fresh), self._accuracy)
        return ClassFit(model, classes, cells, targets, counts, fit, entropy, converged)

    def limit(self, model: StateModel) -> ClassFit:
        """The fit, with exact zeros where it tends to zero."""
        fit = self.fit(model)
        if not model:
            return fit
        tree = logistic_tree(fit.cells, fit.targets, fit.counts)
        observed = fit.counts > 0
        evened = partial(logistic_tree, fit.cells, fit.targets, observed.astype(np.float64))
        gone = vanishing(tree, fit.probabilities.ravel(), observed.ravel(), evened, self._accuracy)
        left = np.where(gone.reshape(fit.counts.shape), 0.0, fit.probabilities)
        return replace(fit, probabilities=left / left.sum(axis=1, keepdims=True))

    def by_predictors(self, fit: ClassFit) -> DirectedFit:
        """The fit for each seen state of the predicting IVs."""
        predictors = union(each.variables for each in fit.model) & self.margins.system.free
        grouping = self.margins.grouping(predictors)
        probabilities = fit.probabilities[fit.classes.of_row[grouping.first_rows]]
        counts = self._counts(grouping)
        return DirectedFit(
            (predictors,), grouping.first_rows, counts, probabilities, fit.entropy, fit.converged
        )

    def _counts(self, grouping: Grouping) -> Floats:
        return cross_with_dv(self.margins.sample, self.dv, grouping, places(0))[1]

    def _check_size(self, model: StateModel, classes: int) -> None:
        system = self.margins.system
        links = classes * system.size(system.outcome) * (len(model) + 1)
        if links > limits.LINKS_PER_FIT:
            raise fit_too_large(state_model_name(system, model), links)
