"""Examining a model of a directed system."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from engine.analyses.fit.conditional import Conditional, Tabulator
from engine.analyses.fit.intervals import Logistic, logistic
from engine.analyses.fit.measures import Divergences
from engine.analyses.fit.observed import Observed
from engine.analyses.fit.plan import FitPlan
from engine.analyses.fit.roc import Roc, roc_curve
from engine.arrays import Floats
from engine.errors import shorten
from engine.fitting.conditional import ConditionalFitter
from engine.lattice.states.model import free_components, top
from engine.lattice.states.names import in_order


@dataclass(frozen=True, eq=False)
class DirectedDetail:
    """`components` has the table of each predicting component alone, if there are several.

    `curves` has the ROC curve of the "training" rows and of the "test" rows, where there is one.
    """

    table: Conditional
    default: Conditional | None
    components: tuple[Conditional, ...]
    logistic: Logistic | None
    curves: dict[str, Roc]


class DirectedExaminer:
    def __init__(
        self, fitter: ConditionalFitter, observed: Observed, plan: FitPlan, counts: bool
    ) -> None:
        self._fitter = fitter
        self._plan = plan
        self._counts = counts
        self._tabulator = Tabulator(fitter, observed, plan.outcome)
        self._top = fitter.fit(top(plan.notation.system))

    def examine(self, model: Any, notices: list[str]) -> tuple[Divergences, DirectedDetail]:
        notation, positive = self._plan.notation, self._plan.outcome.positive
        default = self._default(model, notices)
        table = self._table(model, default)
        free = in_order(notation.system, free_components(notation.components(model)))
        alone = [self._table(notation.with_only(each)) for each in free] if len(free) > 1 else []
        curves, regression = {}, None
        if positive is not None:
            for rows, counts in (("training", table.training), ("test", table.test)):
                if counts is not None and (curve := roc_curve(table.predicted, counts, positive)):
                    curves[rows] = curve
            regression = logistic(self._fitter.margins, table, positive) if self._counts else None
        fits = [each.fit for each in (table, default, *alone) if each]
        detail = DirectedDetail(table, default, tuple(alone), regression, curves)
        return self._divergences(table, all(fit.converged for fit in fits)), detail

    def _table(self, model: Any, default: Conditional | None = None) -> Conditional:
        notation = self._plan.notation
        fit = self._fitter.limit(notation.components(model))
        return self._tabulator.table(notation.name(model), fit, default.fit if default else None)

    def _default(self, model: Any, notices: list[str]) -> Conditional | None:
        notation, default = self._plan.notation, self._plan.default_model
        if default is None:
            return None
        if notation.contains(model, default) and not notation.contains(default, model):
            return self._table(default)
        notices.append(
            f"The default model {shorten(notation.name(default), 80)} does not lie below "
            f"{shorten(notation.name(model), 80)}, so it is not used."
        )
        return None

    def _divergences(self, table: Conditional, converged: bool) -> Divergences:
        fit, data, margins = table.fit, self._top, self._fitter.margins
        expected = fit.probabilities[fit.classes.of_row[data.classes.first_rows]]
        fitted = fit.counts.sum(axis=1, keepdims=True) * fit.probabilities
        return Divergences(
            entropy=margins.entropy(margins.system.free) + fit.entropy,
            from_top=_pearson(data.counts, expected) / margins.total,
            from_bottom=_pearson(fitted, fit.counts.sum(axis=0) / margins.total) / margins.total,
            converged=converged,
        )


def _pearson(counts: Floats, probabilities: Floats) -> float:
    expected = counts.sum(axis=1, keepdims=True) * probabilities
    possible = expected > 0
    return float(np.sum((counts - expected)[possible] ** 2 / expected[possible]))
