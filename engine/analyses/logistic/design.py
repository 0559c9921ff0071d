"""The predictors as columns, and the cases as the kernels take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.analyses.logistic.design_matrix import middle_and_spread, priors_of
from engine.analyses.logistic.kernels.newton import Observations, Solution, fit
from engine.analyses.logistic.options import LogisticOptions
from engine.data.dataset import Dataset, Variable, outcome_of
from engine.data.lookup import predictors_named, state_named
from engine.data.study import Study
from engine.errors import DataError, TooLargeError, listing, shorten
from engine.lattice.sets import members, union
from engine.prediction.outcomes import event_state
from engine.report.prose import in_state
from engine.runtime import limits
from engine.runtime.arrays import Floats, Ints

INTERCEPT = "(Intercept)"
_WILD = 100
_GLANCE = 2000  # rows, which usually show that few are equal


class Covariate(NamedTuple):
    """A predictor, with its prior probability of inclusion. A numeric one has no `states`."""

    name: str
    states: tuple[str, ...]
    baseline: int
    prior: float

    @property
    def contrasts(self) -> list[int]:
        return [state for state in range(len(self.states)) if state != self.baseline]

    @property
    def terms(self) -> list[str]:
        """The names of its coefficients. A number, or a 0/1 indicator, keeps its own name."""
        if not self.states or (self.states, self.baseline) == (("0", "1"), 0):
            return [self.name]
        return [in_state(self.name, self.states[state]) for state in self.contrasts]


@dataclass(frozen=True, eq=False)
class Design:
    """The standardised design matrix. A subset of its predictors is an integer, a bit for each.

    `to_units` turns the coefficients of the standardised columns into those of the data's own.
    """

    study: Study
    event: int
    predictors: Sequence[Covariate]
    cases: Observations
    to_units: Floats

    @property
    def data(self) -> Dataset:
        return self.study.view

    @property
    def outcome(self) -> Variable:
        return self.data.variables[outcome_of(self.data)]

    @property
    def forced(self) -> int:
        return union(1 << at for at, each in enumerate(self.predictors) if each.prior == 1)

    @property
    def allowed(self) -> int:
        return union(1 << at for at, each in enumerate(self.predictors) if each.prior > 0)

    @cached_property
    def terms(self) -> list[str]:
        return [INTERCEPT, *(term for each in self.predictors for term in each.terms)]

    @cached_property
    def widths(self) -> list[int]:
        return [len(each.terms) for each in self.predictors]

    @cached_property
    def owners(self) -> Ints:
        """Each term's predictor, and −1 for the intercept."""
        return np.repeat(np.arange(-1, len(self.predictors)), [1, *self.widths])

    def names(self, subset: int) -> list[str]:
        return [self.predictors[at].name for at in members(subset)]

    def name(self, subset: int) -> str:
        return " + ".join(self.names(subset)) or "(intercept only)"

    def coefficients(self, subset: int) -> int:
        return 1 + sum(self.widths[at] for at in members(subset))

    def reordered(self, order: Sequence[int]) -> "Design":
        """The same design with the predictors at these places, in this order."""
        columns = np.concatenate([np.flatnonzero(self.owners == at) for at in (-1, *order)])
        starts = np.cumsum([1, *(self.widths[at] for at in order)])
        return replace(
            self,
            predictors=[self.predictors[at] for at in order],
            cases=self.cases._replace(columns=self.cases.columns[columns], starts=starts),
            to_units=self.to_units[np.ix_(columns, columns)],
        )

    def fit(self, subset: int, near: Solution | None = None) -> Solution:
        """Fit a subset by Newton's method, starting from a `near` solution if there is one."""
        if near:
            return fit(self.cases, subset, near.columns, near.values)
        return fit(self.cases, subset, np.zeros(1, np.int64), np.zeros(1))


def predictors_of(study: Study, options: LogisticOptions) -> list[Covariate]:
    """The predictors. A baseline that no case has, as in a fold, gives way to the first state."""
    priors, predictors = priors_of(study, options), []
    named = predictors_named(study, options.baselines, "baselines")
    baselines = dict(zip(named, options.baselines.values(), strict=True))
    for name in study.recipe.iv or ():
        states = () if name in study.view.numbers else tuple(study.coders[name].states)
        baseline = state_named(states, baselines.get(name, "")) or 0
        predictors.append(Covariate(name, states, baseline, priors[name]))
    return predictors


def make_design(study: Study, options: LogisticOptions) -> Design:
    """The design matrix of a Study as `for_regression` gives it."""
    data = study.view
    dv, event, predictors = outcome_of(data), event_of(data, options), predictors_of(study, options)
    _check_size(predictors)
    columns_of = dict(zip(study.variables, data.training.codes, strict=True)) | dict(data.numbers)
    values = [columns_of[each.name] for each in predictors]
    values = [np.nan_to_num(column) for column in values]  # a barred predictor may have gaps
    events = data.training.codes[dv] == event
    rows, weights = _merged([*values, events], data.training.weights)
    columns = [np.ones(len(rows))]
    for each, column in zip(predictors, values, strict=True):
        kept = column[rows]
        columns += [kept == state for state in each.contrasts] if each.states else [kept]
    table, to_units = _standardised(np.array(columns, np.float64), weights)
    starts = np.cumsum([1, *(len(each.terms) for each in predictors)])
    cases = Observations(table, starts, np.where(events[rows], 1.0, -1.0), weights)
    return Design(study, event, predictors, cases, to_units)


def event_of(data: Dataset, options: LogisticOptions) -> int:
    """The state whose odds are modelled. Raises `DataError` unless the outcome has two."""
    outcome = data.variables[outcome_of(data)]
    if outcome.cardinality != 2:
        advice = " Merge some, or give it one cut." if outcome.cardinality > 2 else ""
        raise DataError(
            f"A logistic regression needs an outcome with two states, and {shorten(outcome.name)} "
            f"has {outcome.cardinality:,}: {listing(outcome.states)}.{advice}"
        )
    return event_state(data, outcome_of(data), options.event)


def _check_size(predictors: list[Covariate]) -> None:
    count = 1 + sum(max(1, len(each.states) - 1) for each in predictors)
    if count > limits.COEFFICIENTS:
        widest = max(predictors, key=lambda each: len(each.states))
        raise TooLargeError(
            f"The predictors have {count:,} coefficients, and the limit is {limits.COEFFICIENTS}. "
            f"{shorten(widest.name)} has {len(widest.states):,} states: pool them, or leave it out."
        )


def _merged(columns: list[np.ndarray], weights: Floats) -> tuple[Ints, Floats]:
    """Merge equal rows, if that halves their number. Return the rows kept, and their weights."""
    for stop in (_GLANCE, None):
        keys = np.zeros(len(weights[:stop]), np.int64)
        for column in columns:
            distinct, codes = np.unique(column[:stop], return_inverse=True)
            _, firsts, keys = np.unique(keys * len(distinct) + codes, True, True)
            if len(firsts) > len(keys) * (0.5 if len(keys) == len(weights) else 0.99):
                return np.arange(len(weights)), weights.copy()
    return firsts, np.asarray(np.bincount(keys, weights), np.float64)


def _standardised(table: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Standardise the columns in place, a constant one to 0. Also return the `to_units` matrix."""
    shares, columns = weights / weights.sum(), table[1:]
    constant = columns.min(axis=1) == columns.max(axis=1)
    sizes = np.where(constant, 1, np.abs(columns).max(axis=1))  # so that no square overflows
    columns /= sizes[:, None]
    means = (columns * shares).sum(axis=1)
    spreads = np.sqrt(((columns - means[:, None]) ** 2 * shares).sum(axis=1))
    # A few wild values would squash all the others together.
    for at in np.flatnonzero(~constant):
        middle, usual = middle_and_spread(columns[at])
        if spreads[at] > _WILD * usual:
            means[at], spreads[at] = middle, usual
    columns -= means[:, None]
    columns[constant], spreads[constant] = 0, 1
    columns /= spreads[:, None]
    to_units = np.diag(np.r_[1, 1 / spreads / sizes])
    to_units[0, 1:] = -means / spreads
    return table, to_units


def membership(subsets: Ints, predictors: int) -> Ints:
    """A row for each subset, with a 1 for each predictor that it has."""
    flags: Ints = subsets[:, None] >> np.arange(predictors) & 1
    return flags
