"""Learning a smoothed model from a Study's training cases."""

from dataclasses import dataclass

import numpy as np

from engine.analyses.smooth.clusters import design_effect
from engine.analyses.smooth.predictor import Component, Margin, Smoothed
from engine.analyses.smooth.scales import Scale, scale_of
from engine.analyses.smooth.suiting import is_quantity
from engine.analyses.smooth_options import SmoothOptions
from engine.data.dataset import Dataset, outcome_of
from engine.data.study import Study
from engine.errors import DataError, TooLargeError, shorten
from engine.inference.design import Design
from engine.lattice.names import directed_name
from engine.lattice.sets import maximal
from engine.lattice.system import System
from engine.prediction.outcomes import event_state, state_values
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ints
from engine.runtime.blas import one_blas_thread
from engine.runtime.progress import OnProgress, Progress, unwatched
from engine.runtime.threads import each_column
from engine.smoothing.growth import ROUNDS, grown
from engine.smoothing.likelihoods import Cumulative, Multinomial
from engine.smoothing.tables import FittedTable, fitted_tables

_VARIANCE_LOST = 1e-3  # at most, in any cell, by keeping only the main directions of its errors
_DIGITS = 6
_PLAIN = 5  # standard errors, which a table's cells are from zero on average


@dataclass(frozen=True, eq=False)
class Effect:
    """A component, with the `levels` of its predictors' axes, and the cases in each cell.

    It is `clear` if the evidence for it outweighs the number of others that were tried.
    """

    component: Component
    scales: list[Scale]
    levels: list[Ints]
    sizes: Floats
    clear: bool

    @property
    def importance(self) -> float:
        """The SD of its log odds over the cases. Of several, the root mean square over pairs."""
        log_odds, shares = self.component.log_odds, self.sizes / self.sizes.sum()
        variance, columns = (shares @ (log_odds - shares @ log_odds) ** 2).sum(), log_odds.shape[1]
        return float(np.sqrt(variance if columns == 1 else 2 * variance / (columns - 1)))


@dataclass(frozen=True, eq=False)
class Learned:
    """A model, its `effects` from the most important down, and by what the weights were divided."""

    model: Smoothed
    effects: list[Effect]
    design_effect: float
    coefficients: int


def by_smooth(study: Study, options: SmoothOptions) -> Smoothed:
    return learned(study, options).model


def learned(study: Study, options: SmoothOptions, on_progress: OnProgress = unwatched) -> Learned:
    """Fit the model to a Study that is suited to it."""
    data, dv = study.view, outcome_of(study.view)
    _check_outcome(study, options)
    event, rows = event_state(data, dv, options.event), len(data.training.weights)
    places = [place for place in range(len(data.variables)) if place != dv]
    scales = list(each_column(lambda at: scale_of(study, at), places, rows, 50))
    axes, deflation = [scale.axis for scale in scales], 1.0
    if study.groups_are == "clusters" and (design := Design.of(study)):
        deflation = design_effect(design, axes, scale_of(study, dv).axis, data.training.weights)
    kind = Cumulative if is_quantity(study, options) else Multinomial
    likelihood = kind(data.training.codes[dv].astype(np.int64), data.training.weights / deflation)
    with one_blas_thread():
        fit, clear = grown(
            likelihood,
            rows,
            axes,
            options.largest_table,
            [at for at, scale in enumerate(scales) if scale.variable.name in study.adjusted_group],
            rough=study.groups_are != "clusters",  # or a fine bin would stand for a cluster
            on_round=lambda done: on_progress(Progress("Adding terms", (done + 1) / (ROUNDS + 2))),
        )
        tables = fitted_tables(fit, data.training.weights)
        columns, thresholds = np.ones((1, 1)), fit.own
        if isinstance(likelihood, Multinomial) and len(likelihood.contrasts) == 2:
            thresholds = np.zeros(1)
        elif isinstance(likelihood, Multinomial):
            columns = likelihood.contrasts
        baseline, *effects = (_effect(x, scales, columns, x.predictors in clear) for x in tables)
    effects.sort(key=lambda each: -each.importance)
    favoured = (x.variable.name for each in effects if each.clear for x in each.scales)
    model = Smoothed(
        name=_name(data, [[places[at] for at in table.predictors] for table in tables]),
        favoured=list(dict.fromkeys(favoured)),
        components=[each.component for each in (baseline, *effects)],
        thresholds=thresholds,
        event=event,
        cases=data.training.total,
    )
    return Learned(model, effects, deflation, fit.coefficients.size)


def _check_outcome(study: Study, options: SmoothOptions) -> None:
    outcome = study.view.variables[outcome_of(study.view)]
    name = shorten(outcome.name)
    if outcome.cardinality < 2:
        raise DataError(f"The outcome, {name}, has only one class among the training cases.")
    if outcome.cardinality > limits.SMOOTHED_CLASSES:
        raise TooLargeError(
            f"{name} has {outcome.cardinality:,} states, and the limit is "
            f"{limits.SMOOTHED_CLASSES}. Merge some, or bin it."
        )
    if options.expected_dv:
        state_values(study)  # which refuses words


def _name(data: Dataset, components: list[list[int]]) -> str:
    sets = (sum(1 << place for place in places) for places in components)
    return directed_name(System.of(data), maximal(sets))


def _effect(table: FittedTable, scales: list[Scale], columns: Floats, clear: bool) -> Effect:
    """`columns` makes those of the log odds out of the contrasts."""
    own = [scales[at] for at in table.predictors]
    loadings, factors = _condensed(table.design, table.errors)
    component = Component(
        margins=list(map(_margin, own, table.levels)),
        log_odds=table.design @ table.coefficients @ columns.T,
        loadings=loadings.round(_DIGITS),
        factors=(columns @ factors).round(_DIGITS - 2),
    )
    # Its terms may stand in for each other, or be a pair's, so the table itself is weighed too.
    signal, noise = (
        table.sizes @ (x**2).sum(axis=1) for x in (table.design @ table.coefficients, loadings)
    )
    return Effect(
        component, own, table.levels, table.sizes, clear or bool(signal > _PLAIN**2 * noise)
    )


def _margin(scale: Scale, levels: Ints) -> Margin:
    """A number keeps only the cuts at which its level changes."""
    of_states = np.append(levels, -1)[scale.states]
    if scale.cuts is None:
        return Margin(scale.variable.name, None, of_states)
    of_bins, of_gap = np.split(of_states, [len(scale.cuts) + 1])
    changes = np.diff(of_bins) != 0
    kept = np.append(of_bins[np.append(True, changes)], of_gap)
    return Margin(scale.variable.name, scale.cuts[changes], kept)


def _condensed(design: Floats, errors: Floats) -> tuple[Floats, Floats]:
    """Two factors of a table's errors, with as few directions between them as will do."""
    directions, triangle = np.linalg.qr(errors.reshape(len(errors), -1).T)
    left, sizes, right = np.linalg.svd(design @ triangle.T, full_matrices=False)
    kept = ((left * sizes) ** 2).cumsum(axis=1)
    rank = 1 + int((kept < (1 - _VARIANCE_LOST) * kept[:, -1:]).any(axis=0).sum())
    factors = right[:rank] @ directions.T
    return (left * sizes)[:, :rank], factors.reshape(rank, *errors.shape[1:])
