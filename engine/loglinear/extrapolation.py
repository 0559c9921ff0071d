"""A directed model's predictions for any case, seen in training or not."""

from functools import reduce
from itertools import permutations

import numpy as np

from engine.errors import TooLargeError
from engine.lattice.states.model import Component
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ClassFit, ConditionalFitter
from engine.loglinear.parameters import Parameters, can_solve
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats, Ints

_ENTRIES_AT_ONCE = 4_000_000
_TOLERANCE = 1e-6
_LEAST_SEPARATION = 1e-3  # a shorter residual is too inexact to serve as a hyperplane


def predictions(
    fitter: ConditionalFitter, fit: ClassFit, cases: Cells, fallback: Floats | None = None
) -> Floats:
    """q(DV | case), from the limit of a fit.

    An unseen combination is predicted from the fitted parameters wherever the training data
    determines the result. Otherwise it gets its row of `fallback`, or the DV's overall shares.
    """
    margins, widths = fitter.margins, fitter.margins.widths
    expanded = fitter.by_predictors(fit)
    (predictors,) = expanded.model
    seen = margins.cells.on(predictors).chosen(expanded.examples)
    of_case, firsts = cases.grouping(predictors, widths)
    distinct = cases.on(predictors).chosen(firsts)
    found = distinct.places_in(seen, widths)
    outcomes = expanded.counts.shape[1]
    predicted = np.vstack([expanded.probabilities, np.zeros(outcomes)])[found]

    slots = _Slots(fitter, fit)
    unseen = np.flatnonzero(found == len(seen))
    unseen_slots = slots.of(distinct.chosen(unseen))
    known = (unseen_slots >= 0).all(axis=1)
    if known.any() and outcomes > 1:
        solved = _LogOdds(slots.of(seen), slots.free, expanded.probabilities)
        predicted[unseen[known]] = solved.probabilities(unseen_slots[known])
    overall = expanded.counts.sum(axis=0) / margins.total
    determined = predicted.sum(axis=1, keepdims=True)[of_case] > 0
    return np.where(determined, predicted[of_case], overall if fallback is None else fallback)


class _Slots:
    """Numbers the observed cells of each component's IVs. Slot 0 is for cases that miss a pin.

    `free` says which of a slot's DV states have a parameter.
    """

    def __init__(self, fitter: ConditionalFitter, fit: ClassFit) -> None:
        self._widths = fitter.margins.widths
        self._parts: list[tuple[Component, Cells, int]] = []
        states = np.arange(fit.counts.shape[1])
        free = [np.zeros((1, len(states)), np.bool_)]
        for component in sorted(fit.model):
            part, target = component.without(fitter.dv), component.state(fitter.dv)
            table = fitter.margins.table(part.variables)[0]
            table = table.chosen(table.matching(part))
            self._parts.append((part, table, sum(map(len, free))))
            has_parameter = states > 0 if target is None else states == target
            free.append(np.tile(has_parameter, (len(table), 1)))
        self.free: Flags = np.vstack(free)

    def of(self, cases: Cells) -> Ints:
        """Each case's slot in each component: 0 if it lacks a pin, and −1 if its cell is unseen."""
        slots = np.zeros((len(cases), len(self._parts)), np.int64)
        for column, (part, table, first) in zip(slots.T, self._parts, strict=True):
            found = cases.places_in(table, self._widths)
            column[:] = np.where(found < len(table), first + found, -1)
            column[~cases.matching(part)] = 0
        return slots


class _LogOdds:
    """The slots' logit parameters, and the predictions that they determine.

    Where the fit has zeros, some contrasts between two states diverge to −∞. So does any in the
    cone that those span, and no other contrast must (Farkas's lemma). A contrast's *drift* is its
    projection on the null space of the design, and is zero if the contrast is estimable.
    """

    def __init__(self, slots: Ints, free: Flags, probabilities: Floats) -> None:
        self._free = free
        parameters = int(free.sum())
        if not can_solve(probabilities.size, parameters):
            raise TooLargeError(
                f"Predicting unseen combinations means solving for {parameters:,} parameters in "
                f"{probabilities.size:,} cells. The limits are {limits.PARAMETERS:,} parameters, "
                f"and {limits.LINKS_PER_FIT // 4:,} for the product."
            )
        likeliest = probabilities.argmax(axis=1)
        rows, states = np.nonzero(np.arange(free.shape[1]) != likeliest[:, None])
        numbers = np.where(free, np.cumsum(free).reshape(free.shape), 0)
        contrasts, each = np.zeros((len(rows), 1 + parameters)), np.arange(len(rows))[:, None]
        contrasts[each, numbers[slots[rows], states[:, None]]] = 1
        contrasts[each, numbers[slots[rows], likeliest[rows, None]]] = -1
        design = contrasts[:, 1:]
        odds = probabilities[rows, states] / probabilities[rows, likeliest[rows]]
        finite = odds > 0
        variances = odds[finite] / (1 + odds[finite]) ** 2
        solved = Parameters(design[finite], np.log(odds[finite]), variances)
        self._values = self._by_slot(solved.values[:, None])[:, :, 0]
        self._drifts = self._by_slot(solved.undetermined)
        self._diverging = np.unique((design[~finite] @ solved.undetermined).round(12), axis=0).T
        self._in_cone: dict[bytes, bool] = {}
        self._hyperplanes = np.empty((0, len(self._diverging)))

    def probabilities(self, slots: Ints) -> Floats:
        """q(DV | case) for each row of slots, or zeros where the data doesn't determine it."""
        found = np.empty((len(slots), self._free.shape[1]))
        size = max(1, _ENTRIES_AT_ONCE // max(1, self._drifts[0].size))
        for start in range(0, len(slots), size):
            batch = slots[start : start + size]
            drifts = reduce(np.add, (self._drifts[column] for column in batch.T))
            logs = self._values[batch].sum(axis=1)
            weights = np.exp(logs - logs.max(axis=1, keepdims=True))
            found[start : start + size] = weights / weights.sum(axis=1, keepdims=True)
            # Only the few cases with a contrast that is not estimable need the slow way.
            contrasts = np.abs(drifts - drifts[:, :1]).sum(axis=(1, 2))
            for row in np.flatnonzero(contrasts > _TOLERANCE / 2):
                found[start + row] = self._with_drift(batch[row])
        return found

    def _with_drift(self, slots: Ints) -> Floats:
        drifts, logs = self._drifts[slots].sum(axis=0), self._values[slots].sum(axis=0)
        possible: Flags = np.ones(len(logs), np.bool_)
        for state, rival in permutations(range(len(logs)), 2):
            if possible[state] and self._diverges(drifts[state] - drifts[rival]):
                possible[state] = False
        if not possible.any() or np.abs(drifts[possible] - drifts[possible][0]).sum() > _TOLERANCE:
            return np.zeros(len(logs))
        weights = np.exp(np.where(possible, logs - logs[possible].max(), -np.inf))
        return weights / float(weights.sum())

    def _by_slot(self, columns: Floats) -> Floats:
        by_slot = np.zeros((*self._free.shape, columns.shape[1]))
        by_slot[self._free] = columns
        return by_slot

    def _diverges(self, drift: Floats) -> bool:
        if not self._diverging.size or np.linalg.norm(drift) < _TOLERANCE:
            return False
        if (self._hyperplanes @ drift > _TOLERANCE).any():
            return False
        from scipy.optimize import nnls  # slow to import, and seldom needed

        key = (drift.round(9) + 0.0).tobytes()
        if key not in self._in_cone:
            if len(self._in_cone) * self._diverging.size > limits.ENTRIES_TO_SEPARATE:
                raise TooLargeError(
                    f"A fit has {self._diverging.shape[1]:,} kinds of zero, too many to work out "
                    "what they imply for unseen combinations."
                )
            weights = nnls(self._diverging, drift, maxiter=100 * self._diverging.shape[1])[0]
            # The residual is normal to a hyperplane that separates this drift from the cone.
            residual = drift - self._diverging @ weights
            distance = float(np.linalg.norm(residual))
            self._in_cone[key] = distance < _TOLERANCE
            if distance > _LEAST_SEPARATION:
                self._hyperplanes = np.vstack([self._hyperplanes, residual / distance])
        return self._in_cone[key]
