"""A smoothed model as a Predictor: tables that are looked up and added."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np

from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Floats, Ints
from engine.smoothing.likelihoods import expit, softmax

Z_95 = 1.959963984540054
BASELINE = "baseline"
_ENTRIES_AT_ONCE = 200_000
_LARGEST = 1e6  # of any stored number but a cut


class Margin(NamedTuple):
    """A table's level for each state of a variable, or for each bin of a number and then a gap.

    A level of -1 is one that training never had.
    """

    variable: str
    cuts: Floats | None
    levels: Ints

    @property
    def size(self) -> int:
        return int(self.levels.max()) + 1

    def levels_of(self, cases: Inputs) -> Ints:
        if self.cuts is None:
            states = cases.codes[self.variable].astype(np.int64)
        else:
            values = cases.columns[self.variable].numbers.values
            states = np.where(np.isnan(values), len(self.cuts) + 1, self.cuts.searchsorted(values))
        return np.append(self.levels, -1).take(states, mode="clip")


@dataclass(frozen=True, eq=False)
class Component:
    """A table of log odds: a row for each cell, in which the last margin varies fastest.

    Its errors are `loadings` times `factors` times a standard normal vector, which all the
    components share.
    """

    margins: Sequence[Margin]
    log_odds: Floats
    loadings: Floats
    factors: Floats

    @property
    def label(self) -> str:
        return " × ".join(margin.variable for margin in self.margins) or BASELINE

    @property
    def errors(self) -> Floats:
        """By cell, column of the log odds, and direction."""
        return np.tensordot(self.loadings, self.factors, 1)

    def cells_of(self, cases: Inputs) -> Ints:
        """Each case's cell, or -1 if it has a value that training never had."""
        cells, lacking = np.zeros(cases.rows, np.int64), np.zeros(cases.rows, np.bool_)
        for margin in self.margins:
            levels = margin.levels_of(cases)
            cells, lacking = cells * margin.size + levels, lacking | (levels < 0)
        return np.where(lacking, -1, cells)

    def as_dict(self) -> dict[str, Any]:
        margins = [
            {
                "variable": name,
                "cuts": None if cuts is None else cuts.tolist(),
                "levels": levels.tolist(),
            }
            for name, cuts, levels in self.margins
        ]
        arrays = ("log_odds", "loadings", "factors")
        return {"margins": margins} | {name: getattr(self, name).tolist() for name in arrays}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        margins = [
            Margin(
                str(each["variable"]),
                None if each["cuts"] is None else np.sort(np.array(each["cuts"], np.float64)),
                np.array(each["levels"], np.int64),
            )
            for each in stored["margins"]
        ]
        arrays = [np.array(stored[x], np.float64) for x in ("log_odds", "loadings", "factors")]
        (cells, columns), (rows, rank), (own_rank, own_columns, _) = (x.shape for x in arrays)
        if not (
            cells == rows == np.prod([margin.size for margin in margins])
            and (rank, columns) == (own_rank, own_columns)
            and all(np.abs(each).max() < _LARGEST for each in arrays)
            and all(margin.levels.ndim == 1 for margin in margins)
        ):
            raise ValueError("The table's parts don't agree.")
        return cls(margins, *arrays)


@dataclass(frozen=True, eq=False)
class Smoothed:
    """The first of the `components` is the baseline. A value that training never had adds nothing.

    With `thresholds` their tables have one column, and the log odds of a state after the k-th are
    the sum less the k-th threshold. With none, they have a column for each state. Shares are those
    of the `event`, or of a rise. `cases` is the number in training.
    """

    name: str
    favoured: Sequence[str]
    components: Sequence[Component]
    thresholds: Floats
    event: int
    cases: float
    kind = "smoothed"

    @cached_property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(x.variable for each in self.components for x in each.margins))

    def predict(self, cases: Inputs) -> Forecast:
        sums = np.zeros((self.components[0].log_odds.shape[1], cases.rows))
        cells, partial = [], np.zeros(cases.rows, np.bool_)
        for component in self.components:
            own = component.cells_of(cases)
            sums += _with_zeros(component.log_odds).T[:, own]
            partial |= own < 0
            cells += [own.astype(np.int32)] if cases.intervals or cases.shares else []
        probabilities, everyone = self._probabilities(sums), np.ones(cases.rows, np.bool_)
        forecast = Forecast(probabilities, np.full(cases.rows, self.cases), everyone, partial)
        if len(self.thresholds) > 1:  # the bins differ in width, so the likeliest means little
            forecast = forecast._replace(states=(probabilities.cumsum(axis=1) < 0.5).sum(axis=1))
        if cases.intervals:
            forecast = self._with_intervals(forecast, sums, cells)
        return forecast._replace(shares=self._shares(cells) if cases.shares else None)

    def toward(self, state: int, values: Floats) -> Floats:
        """From tables' columns, on the second axis, the log odds of one state or of a rise."""
        if not len(self.thresholds):
            return values[:, state]
        return -values[:, 0] if len(self.thresholds) == 1 and state == 0 else values[:, 0]

    def _probabilities(self, sums: Floats) -> Floats:
        if not len(self.thresholds):
            return self._short_of_certain(softmax(sums).T)
        above = expit(sums.T - self.thresholds)
        return self._short_of_certain(-np.diff(above, axis=1, prepend=1, append=0))

    def _short_of_certain(self, probabilities: Floats) -> Floats:
        """Mix in a tenth of a case that is equally likely to be in any state."""
        share = max(0.1 / (self.cases + 1), 1e-9)
        mixed: Floats = (1 - share) * probabilities + share / probabilities.shape[1]
        return mixed

    def _with_intervals(self, forecast: Forecast, sums: Floats, cells: list[Any]) -> Forecast:
        """Add 95% intervals, which are symmetric in the log odds."""
        risks, errors = forecast.probabilities, [_with_zeros(x.errors) for x in self.components]
        deviations, size = np.empty(sums.T.shape), max(1, _ENTRIES_AT_ONCE // errors[0][0].size)
        for span in (slice(start, start + size) for start in range(0, len(risks), size)):
            summed = errors[0][cells[0][span]]
            for table, own in zip(errors[1:], cells[1:], strict=True):
                summed += table[own[span]]
            if not len(self.thresholds):  # the delta method, for each state against the others
                summed -= np.einsum("nk,nkd->nd", risks[span], summed)[:, None]
                summed /= 1 - risks[span, :, None]
            deviations[span] = Z_95 * np.sqrt(np.einsum("nkd,nkd->nk", summed, summed))
        if not len(self.thresholds):
            own_odds = np.log(risks / (1 - risks))
            low, high = (
                self._short_of_certain(expit(own_odds + x)) for x in (-deviations, deviations)
            )
            return forecast._replace(extremes=(np.minimum(low, risks), np.maximum(high, risks)))
        low, high = (self._probabilities(sums + x) for x in (-deviations.T, deviations.T))
        if len(self.thresholds) > 1:
            return forecast._replace(shifted=(low, high))
        return forecast._replace(extremes=(np.minimum(low, high), np.maximum(low, high)))

    def _shares(self, cells: list[Any]) -> dict[str, Floats]:
        return {
            component.label: _with_zeros(self.toward(self.event, component.log_odds))[own]
            for component, own in zip(self.components, cells, strict=True)
        }

    def as_dict(self) -> dict[str, Any]:
        return {
            "name": self.name,
            "favoured": list(self.favoured),
            "thresholds": self.thresholds.tolist(),
            "event": self.event,
            "cases": self.cases,
            "components": [each.as_dict() for each in self.components],
        }

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        model = cls(
            name=str(stored["name"]),
            favoured=list(map(str, stored["favoured"])),
            components=list(map(Component.of, stored["components"])),
            thresholds=np.array(list(map(float, stored["thresholds"]))),
            event=int(stored["event"]),
            cases=float(stored["cases"]),
        )
        ((columns, _),) = {each.factors.shape[1:] for each in model.components}
        states = len(model.thresholds) + columns
        if not (
            (columns == 1 or not len(model.thresholds))
            and (np.diff([-_LARGEST, *model.thresholds, _LARGEST]) > 0).all()
            and 0 <= model.event < states
            and 0 < model.cases < np.inf
        ):
            raise ValueError("The model's parts don't agree.")
        return model


def _with_zeros(table: Floats) -> Floats:
    """The table with a last row of zeros, for the cell -1."""
    return np.concatenate([table, np.zeros_like(table[:1])])
