"""Classifying cases by a directed model's most probable DV state, and the accuracy of that."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset
from engine.lattice.sets import union
from engine.loglinear.conditional import ClassFit
from engine.loglinear.directed import DirectedFit
from engine.loglinear.groups import number_together
from engine.loglinear.margins import Margins, places
from engine.runtime.arrays import Floats, Ints

PROBABILITY_TIE = 1e-7


@dataclass(frozen=True)
class Hits:
    """Accuracy and coverage, as percentages. The last two fields need test rows."""

    correct: float
    cover: float
    correct_in_test: float | None = None
    missed_in_test: float | None = None


def commonest_first(shares: Floats, order: Iterable[int]) -> Ints:
    """Sort states by falling share, to break ties. Equally common ones keep the given order."""
    # Rounded, so that the order in which fractional weights were added can't break a tie.
    rounded = shares.round(12)
    return np.array(sorted(order, key=lambda state: -rounded[state]))


def likeliest(probabilities: Floats, favourites: Ints) -> Ints:
    """Each row's likeliest state. Of those that tie, the first in `favourites` wins."""
    ranked = probabilities.T[favourites]
    chosen: Ints = favourites[(ranked >= ranked.max(axis=0) - PROBABILITY_TIE).argmax(axis=0)]
    return chosen


def favourites(margins: Margins, dv: int) -> Ints:
    """The DV's states in tie-breaking order: by falling frequency, then by label."""
    labels = margins.system.variables[dv].states
    weights = np.bincount(margins.sample.codes[dv], margins.sample.weights, len(labels))
    by_label = sorted(range(len(labels)), key=labels.__getitem__)
    return commonest_first(weights / margins.total, by_label)


class Classifier:
    def __init__(self, data: Dataset, margins: Margins, dv: int) -> None:
        self._test = data.test
        self._margins = margins
        self._dv = dv
        self._favourites = favourites(margins, dv)

    def percent_correct(self, fit: DirectedFit | ClassFit) -> float:
        hits = np.take_along_axis(fit.counts, self._rules(fit)[:, None], axis=1)
        return 100 * float(hits.sum()) / self._margins.total

    def hits(self, fit: DirectedFit) -> Hits:
        seen = len(fit.examples)
        cover = 100 * seen / self._margins.system.size(union(fit.model))
        if self._test is None:
            return Hits(self.percent_correct(fit), cover)
        test, sample, ivs = self._test, self._margins.sample, places(union(fit.model))
        states = sample.codes[np.ix_(ivs, fit.examples)]
        _, groups, _ = number_together(states, test.codes[ivs], self._margins.widths[ivs])
        rules = np.append(self._rules(fit), self._favourites[0])[np.minimum(groups, seen)]
        correct = 100 * float(test.weights[rules == test.codes[self._dv]].sum()) / test.total
        missed = 100 * float(test.weights[groups >= seen].sum()) / test.total
        return Hits(self.percent_correct(fit), cover, correct, missed)

    def _rules(self, fit: DirectedFit | ClassFit) -> Ints:
        return likeliest(fit.probabilities, self._favourites)
