"""Examining a model of a directed system."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analyses.fit.conditional import Conditional, Tabulator
from engine.analyses.fit.measures import Divergences
from engine.analyses.fit.observed import Observed
from engine.analyses.fit.plan import FitPlan
from engine.errors import TooLargeError, shorten
from engine.lattice.states.model import free_components
from engine.lattice.states.names import in_order
from engine.loglinear.conditional import ClassFit, ConditionalFitter
from engine.loglinear.extrapolation import predictions
from engine.prediction.roc import Roc, roc_curve
from engine.runtime.arrays import Floats


@dataclass(frozen=True, eq=False)
class DirectedDetail:
    """A directed model's tables. If it has several `components`, each has its table alone.

    `curves` has the ROC curve of the "training" rows and of the "test" rows, where there is one.
    They rank rows by `extended`, where unseen rows' risks come from the parameters if they can.
    """

    table: Conditional
    default: Conditional | None
    components: tuple[Conditional, ...]
    curves: dict[str, Roc]
    extended: Floats


class DirectedExaminer:
    def __init__(self, fitter: ConditionalFitter, observed: Observed, plan: FitPlan) -> None:
        self._fitter = fitter
        self._plan = plan
        self._tabulator = Tabulator(fitter, observed, plan.outcome)

    def examine(self, model: Any, notices: list[str]) -> tuple[Divergences, DirectedDetail]:
        family, positive = self._plan.family, self._plan.outcome.positive
        default = self._default(model, notices)
        table = self._table(model, default)
        free = in_order(family.system, free_components(family.components(model)))
        alone = [self._table(family.with_only(each)) for each in free] if len(free) > 1 else []
        curves, extended = {}, self._extended(table, notices)
        if positive is not None:
            for rows, counts in (("training", table.training), ("test", table.test)):
                if counts is not None and (curve := roc_curve(extended, counts, positive)):
                    curves[rows] = curve
        fits = [each.fit for each in (table, default, *alone) if each]
        detail = DirectedDetail(table, default, tuple(alone), curves, extended)
        return self._divergences(table, all(fit.converged for fit in fits)), detail

    def _table(self, model: Any, default: Conditional | None = None) -> Conditional:
        family = self._plan.family
        fit = self._fitter.limit(family.components(model))
        return self._tabulator.table(family.name(model), fit, default.fit if default else None)

    def _extended(self, table: Conditional, notices: list[str]) -> Floats:
        """The predictions, with unseen rows' extrapolated from the model's parameters."""
        if table.sizes.all() or self._plan.outcome.positive is None:
            return table.predicted
        try:
            return predictions(self._fitter, table.fit, table.rows, table.predicted)
        except TooLargeError as error:
            notices.append(f"Unseen test rows all take the default's probabilities. {error.cause}")
            return table.predicted

    def _default(self, model: Any, notices: list[str]) -> Conditional | None:
        family, default = self._plan.family, self._plan.default_model
        if default is None:
            return None
        if family.contains(model, default) and not family.contains(default, model):
            return self._table(default)
        notices.append(
            f"The default model {shorten(family.name(default), 80)} does not lie below "
            f"{shorten(family.name(model), 80)}, so it is not used."
        )
        return None

    def _divergences(self, table: Conditional, converged: bool) -> Divergences:
        fit, margins = table.fit, self._fitter.margins
        sizes = fit.counts.sum(axis=1, keepdims=True)
        overall = fit.counts.sum(axis=0) / margins.total
        squares = (sizes * (fit.probabilities - overall) ** 2).sum(axis=0)
        return Divergences(
            entropy=margins.entropy(margins.system.free) + fit.entropy,
            from_top=self._from_top(fit),
            from_bottom=float(np.sum(squares[overall > 0] / overall[overall > 0])) / margins.total,
            converged=converged,
        )

    def _from_top(self, fit: ClassFit) -> float:
        """Pearson's X²/N against the data, as Σ p²/q − 1, which needs only the observed cells."""
        margins = self._fitter.margins
        codes, _, weights = margins.sample
        cells = margins.grouping(margins.cells.variables)
        cases = margins.grouping(margins.system.free)
        rows, counts = cells.first_rows, np.bincount(cells.of_row, weights)
        fitted = fit.probabilities[fit.classes.of_row[rows], codes[self._fitter.dv, rows]]
        expected = np.bincount(cases.of_row, weights)[cases.of_row[rows]] * fitted
        return float(np.sum(counts * (counts / expected - 1))) / margins.total
