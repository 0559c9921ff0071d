"""A directed model's table: each combination of its predictors, with its fit and its rule."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.analyses.fit.observed import Observed
from engine.errors import TooLargeError, shorten
from engine.lattice.sets import union
from engine.loglinear.cells import Cells
from engine.loglinear.classification import PROBABILITY_TIE, favourites
from engine.loglinear.conditional import ClassFit, ConditionalFitter
from engine.prediction.outcomes import Outcome
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats, Ints


@dataclass(frozen=True, eq=False)
class Conditional:
    """p(DV | IVs), observed and fitted, with an array row per cell and a column per DV state.

    `test` also has columns for states found only in test rows. An unseen row has zeros in `fitted`,
    and in `predicted` the default model's probabilities or else the `margin`. With sampling weights
    each row has its `unweighted` number of training cases.
    """

    name: str
    fit: ClassFit
    rows: Cells
    training: Floats
    test: Floats | None
    fitted: Floats
    predicted: Floats
    margin: Floats
    rules: Ints
    starred: Flags
    default_rule: int
    unweighted: Floats | None

    @cached_property
    def sizes(self) -> Floats:
        sizes: Floats = self.training.sum(axis=1)
        return sizes

    def correct(self, counts: Floats) -> Floats:
        """Each row's weight in the state of its rule."""
        return np.take_along_axis(counts, self.rules[:, None], axis=1)[:, 0]

    def percent_correct(self, counts: Floats) -> float:
        return float(100 * self.correct(counts).sum() / counts.sum())


class Tabulator:
    def __init__(self, fitter: ConditionalFitter, observed: Observed, outcome: Outcome) -> None:
        self._fitter = fitter
        self._margins = fitter.margins
        self._observed = observed
        self._outcome = outcome
        self._favourites = favourites(fitter.margins, fitter.dv)

    def table(self, name: str, fit: ClassFit, default: ClassFit | None = None) -> Conditional:
        """Tabulate a fit. The `default` model's fit breaks ties, and predicts unseen rows."""
        observed, dv = self._observed, self._fitter.dv
        blocks = [observed.training, *filter(None, [observed.test])]
        rows = observed.combinations(self._predictors(fit, default), *blocks)
        outcomes = fit.counts.shape[1]
        if len(rows) * int(self._margins.widths[dv]) > limits.TABLE_ENTRIES:
            raise TooLargeError(
                f"The table of {shorten(name, 80)} has {len(rows):,} rows for each of {outcomes:,} "
                f"DV states, and the limit is {limits.TABLE_ENTRIES:,} in all. Merge states of the "
                "DV, or use fewer predictors."
            )
        training = observed.frequencies(rows, observed.training, dv)[:, :outcomes]
        fitted = self._probabilities(fit, rows)
        backup = self._probabilities(default, rows) if default else np.zeros_like(fitted)
        margin = training.sum(axis=1) @ fitted / training.sum()
        seen = fitted.any(axis=1)
        predicted = np.where(backup.any(axis=1, keepdims=True), backup, margin)
        predicted[seen] = fitted[seen]

        if self._outcome.threshold is None:
            likeliest = _likeliest(fitted)
            remaining = _likeliest(np.where(likeliest, backup, -1.0))
            rules = self._favourites[remaining[:, self._favourites].argmax(axis=1)]
            tied = likeliest.sum(axis=1) > 1
        else:
            rules, tied = self._by_threshold(predicted)
        starred, default_rule = ~seen | tied, self._favourites[0]
        test = observed.frequencies(rows, observed.test, dv) if observed.test else None
        decisions = rules, starred, default_rule
        cases = observed.unweighted(rows, observed.training)
        return Conditional(
            name, fit, rows, training, test, fitted, predicted, margin, *decisions, cases
        )

    def _predictors(self, *fits: ClassFit | None) -> int:
        named = union(each.variables for fit in fits if fit for each in fit.model)
        return named & self._margins.system.free

    def _probabilities(self, fit: ClassFit, rows: Cells) -> Floats:
        """The fitted p(DV | IVs) in these rows, with zeros where the model has not seen one."""
        whole = self._fitter.by_predictors(fit)
        seen = self._margins.cells.on(self._predictors(fit)).chosen(whole.examples)
        places = rows.places_in(seen, self._margins.widths)
        return np.vstack([whole.probabilities, np.zeros(fit.counts.shape[1])])[places]

    def _by_threshold(self, probabilities: Floats) -> tuple[Ints, Flags]:
        """The rules, and which rows lie at the threshold itself: those are not above it."""
        positive, threshold = self._outcome.positive or 0, self._outcome.threshold or 0.0
        excess = probabilities[:, positive] - threshold
        tie = PROBABILITY_TIE * min(threshold, 1 - threshold)
        return np.where(excess > tie, positive, 1 - positive), np.abs(excess) <= tie


def _likeliest(probabilities: Floats) -> Flags:
    likeliest: Flags = probabilities >= probabilities.max(axis=1, keepdims=True) - PROBABILITY_TIE
    return likeliest
