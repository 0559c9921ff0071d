"""Fits of directed state-based models, whose components may pin variables to single states.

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
    """A directed fit, with a row of `counts` and of `probabilities` for each class.

    `cells`, with a column for each class, and `targets` are as `logistic_tree` takes them.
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
        cells, targets = np.empty((0, 1), np.int32), np.empty(0, np.int64)
        shares, bits = np.full(counts.shape, 1 / outcomes), math.log2(outcomes)
        self._uniform = ClassFit(frozenset(), classes, cells, targets, counts, shares, bits, True)

    def fit(self, model: StateModel, below: ClassFit | None = None) -> ClassFit:
        """Fit the model, starting from `below`, the fit of a subset of its components."""
        below = below or self._uniform
        added = sorted(model - below.model)
        if not added:
            return below
        rows, widths = self.margins.cells, self.margins.widths
        classes = below.classes
        for component in added:
            classes = split(classes, cells_of(rows, component.without(self.dv), widths))
        self._check_size(model, len(classes.first_rows))

        named = union(each.variables for each in added)
        examples, parents = classes.first_rows, below.classes.of_row[classes.first_rows]
        representatives = Cells(named, rows.states[np.ix_(places(named), examples)])
        added_cells = [cells_of(representatives, each.without(self.dv), widths) for each in added]
        cells = np.ascontiguousarray(np.vstack([*added_cells, below.cells[:, parents]]))
        targets = np.append([dict(each.pins).get(self.dv, -1) for each in added], below.targets)
        counts, fit = self._counts(classes), below.probabilities[parents]
        tree = logistic_tree(cells, targets, counts)
        entropy, converged = fit_logistic(tree, counts, fit, len(added), self._accuracy)
        return ClassFit(model, classes, cells, targets, counts, fit, entropy, converged)

    def limit(self, model: StateModel) -> ClassFit:
        """The fit, with exact zeros where it tends to zero."""
        fit = self.fit(model)
        if not model:
            return fit
        tree = logistic_tree(fit.cells, fit.targets, fit.counts)
        observed = fit.counts > 0
        unweighted = partial(logistic_tree, fit.cells, fit.targets, observed.astype(np.float64))
        zeros = vanishing(
            tree, fit.probabilities.ravel(), observed.ravel(), unweighted, self._accuracy
        )
        kept = np.where(zeros.reshape(fit.counts.shape), 0.0, fit.probabilities)
        return replace(fit, probabilities=kept / kept.sum(axis=1, keepdims=True))

    def by_predictors(self, fit: ClassFit) -> DirectedFit:
        """Expand the fit from classes to the observed states of the predicting IVs."""
        ivs = union(each.variables for each in fit.model) & self.margins.system.free
        grouping = self.margins.grouping(ivs)
        probabilities = fit.probabilities[fit.classes.of_row[grouping.first_rows]]
        examples, counts = grouping.first_rows, self._counts(grouping)
        return DirectedFit((ivs,), examples, counts, probabilities, fit.entropy, fit.converged)

    def _counts(self, grouping: Grouping) -> Floats:
        return cross_with_dv(self.margins.sample, self.dv, grouping, places(0))[1]

    def _check_size(self, model: StateModel, classes: int) -> None:
        system = self.margins.system
        links = classes * system.size(system.outcome) * (len(model) + 1)
        if links > limits.LINKS_PER_FIT:
            raise fit_too_large(state_model_name(system, model), links)
