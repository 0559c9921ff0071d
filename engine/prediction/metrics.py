"""How well predictions match outcomes, beside those of the empty model."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from engine.data.columns import TableColumn
from engine.loglinear.classification import likeliest
from engine.prediction.outcomes import LARGEST_VALUE
from engine.prediction.pipeline import Pipeline, Predictions
from engine.prediction.roc import Roc, mean_curve, roc_curve
from engine.runtime.arrays import Floats, Ints

Measure = Literal["Brier score", "RMSE"]

_CALIBRATION_BINS = 10
_NO_LOSS = 1e-12


class Losses(NamedTuple):
    """Mean losses. The Brier score (Brier 1950) sums over all states, so it is 0 to 2."""

    error_rate: float
    brier: float
    log_loss: float


class Errors(NamedTuple):
    """How far the expected values of a quantity are from the true ones."""

    mae: float
    rmse: float


@dataclass(frozen=True, eq=False)
class Scored:
    """Cases that one model predicted. Codes and columns are those of a list of states."""

    truth: Ints
    weights: Floats
    chosen: Ints
    probabilities: Floats
    losses: Floats  # summed: a row for the model, and one for the empty model
    errors: Floats | None  # likewise, of a quantity: absolute and squared
    extrapolated: float
    undetermined: float
    partial: float
    out_of_domain: float


def score(
    model: Pipeline,
    predicted: Predictions,
    outcomes: TableColumn,
    weights: Floats,
    states: Sequence[str],
    known: int,
) -> Scored:
    """Score predictions over `states`, which has the model's and the outcomes'.

    The log loss is smoothed over the first `known` of them.
    """
    place, truth = {state: at for at, state in enumerate(states)}, model.outcome.relabel(outcomes)
    columns = np.array([place[state] for state in model.outcome.states])
    true = np.array([place.get(label, 0) for label in truth.labels])[truth.codes]
    probabilities, overall = np.zeros((len(true), len(states))), np.zeros(len(states))
    size = sum(model.sizes)
    probabilities[:, columns], overall[columns] = (
        predicted.probabilities,
        np.array(model.sizes) / size,
    )

    def summed(chosen: Ints, right: Floats, squares: Floats | float) -> list[float]:
        log_losses = -np.log((size * right + 1 / known) / (size + 1))
        losses = (chosen != true, squares - 2 * right + 1, log_losses)
        return [(weights * each).sum() for each in losses]

    commonest = columns[likeliest(overall[None, columns], model.favourites)]
    squares = np.einsum("ij,ij->i", probabilities, probabilities)
    of_model = summed(columns[predicted.states], probabilities[np.arange(len(true)), true], squares)
    return Scored(
        truth=true,
        weights=weights,
        chosen=columns[predicted.states],
        probabilities=probabilities,
        losses=np.array([of_model, summed(commonest, overall[true], float(overall @ overall))]),
        errors=_summed_errors(model, predicted, outcomes.numbers.values, weights)
        if model.values
        else None,
        extrapolated=float(
            weights[predicted.determined & ~predicted.partial & (predicted.support == 0)].sum()
        ),
        undetermined=float(weights[~predicted.determined].sum()),
        partial=float(weights[predicted.partial].sum()),
        out_of_domain=float(weights[predicted.out_of_domain].sum()),
    )


def _summed_errors(
    model: Pipeline, predicted: Predictions, true: Floats, weights: Floats
) -> Floats | None:
    if not (np.abs(true) < LARGEST_VALUE).all():
        return None
    mean = model.expected(np.divide(model.sizes, sum(model.sizes)))
    errors = np.abs([true - model.expected(predicted.probabilities), true - mean])
    return np.column_stack([errors @ weights, errors**2 @ weights])


def gains(losses: Floats) -> Losses:
    return Losses(*relative_gains(losses))


def relative_gains(losses: Floats) -> list[float]:
    """1 − loss/empty loss, or 0 if the empty model makes no loss."""
    model, empty = losses
    ratios = np.divide(model, empty, out=np.ones(len(model)), where=empty > _NO_LOSS)
    return list(((1 - ratios).round(14) + 0.0).tolist())


class Calibration(NamedTuple):
    predicted: Floats
    observed: Floats
    cases: Floats


@dataclass(frozen=True, eq=False)
class Performance:
    """The measures of scored cases, pooled. `positive` is a state's code if there are two."""

    parts: Sequence[Scored]
    states: Sequence[str]
    positive: int | None

    @property
    def cases(self) -> float:
        return float(self.confusion.sum())

    @property
    def model(self) -> Losses:
        return Losses(*(self._losses[0] / self.cases).tolist())

    @property
    def empty(self) -> Losses:
        return Losses(*(self._losses[1] / self.cases).tolist())

    @property
    def gain(self) -> Losses:
        return gains(self._losses)

    @property
    def errors(self) -> tuple[Errors, Errors] | None:
        """If the outcome is a quantity: the model's errors, and those of the training mean."""
        summed = [part.errors for part in self.parts if part.errors is not None]
        if len(summed) < len(self.parts):
            return None
        of_model, of_mean = (np.sum(summed, axis=0) / self.cases).tolist()
        return Errors(of_model[0], of_model[1] ** 0.5), Errors(of_mean[0], of_mean[1] ** 0.5)

    def gain_in(self, measure: Measure) -> float:
        if measure == "Brier score":
            return self.gain.brier
        return relative_gains(np.array(errors))[1] if (errors := self.errors) else math.nan

    @cached_property
    def confusion(self) -> Floats:
        """Rows are the true states, and columns the predicted ones."""
        size = len(self.states)
        cells = _all(self.parts, "truth") * size + _all(self.parts, "chosen")
        counts = np.bincount(cells, _all(self.parts, "weights"), size**2)
        return np.asarray(counts, np.float64).reshape(size, size)

    @property
    def ess(self) -> float | None:
        """The mean sensitivity, on a scale from 0 for chance to 100 (Yarnold and Soltysik 2005)."""
        sizes = self.confusion.sum(axis=1)
        hits = self.confusion.diagonal()[sizes > 0] / sizes[sizes > 0]
        return float(100 * (hits.sum() - 1) / (len(hits) - 1)) if len(hits) > 1 else None

    @cached_property
    def roc(self) -> Roc | None:
        """The mean of the parts' curves, each weighted by its pairs of cases that differ.

        Pooling would compare the risks of different models, and score even the empty one
        (Forman and Scholz 2010, SIGKDD Explorations 12).
        """
        if self.positive is None or len(self.states) != 2:
            return None
        curves, pairs = [], []
        for part in self.parts:
            risks, counts = _by_risk([part], np.array([self.positive]))
            if curve := roc_curve(np.column_stack([1 - risks, risks]), counts, 1):
                curves.append(curve)
                pairs.append(float(counts.sum(axis=0).prod()))
        return mean_curve(curves, pairs) if curves else None

    @property
    def auc(self) -> float | None:
        return self.roc.area if self.roc else None

    @cached_property
    def calibration(self) -> Calibration:
        """Group the cases into up to ten bins of about equal size, never splitting a tie.

        With no positive state, every state of every case counts.
        """
        states = np.arange(len(self.states)) if self.positive is None else np.array([self.positive])
        risks, counts = _by_risk(self.parts, states)
        sizes = counts.sum(axis=1)
        middles = (np.cumsum(sizes) - sizes / 2) / sizes.sum()
        few = len(risks) <= _CALIBRATION_BINS
        bins = np.arange(len(risks)) if few else (_CALIBRATION_BINS * middles).astype(np.int64)
        cases, expected, seen = (
            np.bincount(bins, each) for each in (sizes, risks * sizes, counts[:, 1])
        )
        used = cases > 0
        return Calibration(
            expected[used] / cases[used], seen[used] / cases[used], cases[used].astype(np.float64)
        )

    def total(self, name: str) -> float:
        """The sum of one of Scored's counts, by its name."""
        return float(sum(getattr(part, name) for part in self.parts))

    @property
    def _losses(self) -> Floats:
        total: Floats = np.sum([part.losses for part in self.parts], axis=0)
        return total


def _by_risk(parts: Sequence[Scored], states: Ints) -> tuple[Floats, Floats]:
    """Each distinct probability of these states, with the cases that were not, and were, in it."""
    import pandas

    codes, risks = pandas.factorize(_all(parts, "probabilities")[:, states].ravel(), sort=True)
    cells = 2 * codes + (_all(parts, "truth")[:, None] == states).ravel()
    counts = np.bincount(cells, _all(parts, "weights").repeat(len(states)), 2 * len(risks))
    return risks, np.asarray(counts, np.float64).reshape(-1, 2)


def _all(parts: Sequence[Scored], name: str) -> np.ndarray:
    return np.concatenate([getattr(part, name) for part in parts])


def performance(
    model: Pipeline, predicted: Predictions, outcomes: TableColumn, weights: Floats
) -> Performance:
    """Score one model on cases that all have an outcome, which may be a state new to it."""
    known = list(model.outcome.states)
    states = known + list(model.outcome.encode(outcomes)[1])
    scored = score(model, predicted, outcomes, weights, states, len(known))
    return Performance([scored], states, model.positive)
