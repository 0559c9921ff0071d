"""A model as a logistic regression: its odds ratios, risks and effects, with 95% intervals.

Under a design the variances are sandwich estimates, as in R's svyglm. Imputations are pooled.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.analyses.fit import effects
from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.indicators import Term, described, design_of, indicators, references_of
from engine.analyses.fit.logits import Logits
from engine.analyses.fit.observed_risks import Risks, observed_risks
from engine.analyses.fit.plan import FitPlan
from engine.data.ordering import scores_of
from engine.inference.logistic_table import each_imputation
from engine.inference.rubin import Pooled, pooled
from engine.inference.term_tests import TermTester
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel, free_components
from engine.loglinear.parameters import can_solve
from engine.runtime.arrays import Floats
from engine.runtime.progress import tracked

_MOST_CELLS_DRAWN, _MOST_DRAWN = 100, 6
_WORK_OF_RISKS = 2_000_000_000  # states, times the entries of all the designs
_COST_OF_SEPARATION = 10


@dataclass(frozen=True, eq=False)
class Logistic:
    """The terms' log odds ratios, for each of the `outcomes` in turn against the `baseline`.

    `references` has the state of each variable that the others are compared with. A value is NaN
    if it is not estimable. `crude` has those of each predictor alone, and `complete` those of the
    cases with no gaps, if any were imputed. With two outcomes, `rows` has the log odds of each row
    of the model's table.
    """

    terms: Sequence[Term]
    outcomes: Sequence[int]
    baseline: int
    references: Sequence[int]
    coefficients: Pooled
    crude: Pooled | None
    complete: Pooled | None
    rows: Pooled | None
    standardised: Sequence[effects.Standardised]
    joint_risks: Sequence[effects.JointRisks]
    trends: Sequence[effects.Trend]


class Estimates(NamedTuple):
    """There is no `logistic` regression if that is too large, or the model names outcomes."""

    risks: Risks
    logistic: Logistic | None


def estimated(
    tester: TermTester, plan: FitPlan, table: Conditional, has_intercept: bool
) -> Estimates:
    samples, system, model = tester.samples, tester.system, table.fit.model
    dv, is_plain = system.dv or 0, not samples.design and not samples.imputed
    tables = [] if is_plain else tester.each_table(table.rows.variables | 1 << dv, dv)
    risks = observed_risks(samples, table, tables, plan.outcome.positive)
    outcomes = system.cardinalities[dv]
    names_outcomes = outcomes > 2 and any(each.state(dv) is not None for each in model)
    if outcomes < 2 or names_outcomes or not has_intercept:
        return Estimates(risks, None)
    return Estimates(risks, _Regressions(tester, plan, table).logistic())


class _Regressions:
    """The regression of a model, and those of its predictors alone."""

    def __init__(self, tester: TermTester, plan: FitPlan, table: Conditional) -> None:
        self._tester, self._system, self._rows = tester, tester.system, table.rows
        self._model, self._dv = table.fit.model, tester.system.dv or 0
        self._outcomes = self._system.cardinalities[self._dv]
        self._references = references_of(tester.samples.margins, plan.baselines)
        self._terms = indicators(self._system, self._model, self._references)
        positive, negative = plan.outcome.positive, plan.outcome.negative
        if positive is not None:
            self._baseline = 1 - positive
        elif negative is None or self._dv in plan.baselines:
            self._baseline = self._references[self._dv]
        else:
            self._baseline = negative

    def logistic(self) -> Logistic | None:
        samples, system, rows, terms = self._tester.samples, self._system, self._rows, self._terms
        logits = self._outcomes - 1
        if not terms or not can_solve(len(rows) * logits, len(terms) * logits):
            return None
        fits, complete = self._fits(self._model, list(terms), rows.variables), None
        if samples.imputed and samples.complete_cases:
            complete = _pooled(
                self._fits(self._model, list(terms), rows.variables, samples.imputed)
            )
        affordable = _WORK_OF_RISKS / (len(fits) * len(rows) * len(terms) * logits * self._outcomes)
        if fits[0].regression.parameters.undetermined.size:
            affordable /= _COST_OF_SEPARATION
        return Logistic(
            terms=described(system, terms, self._references),
            outcomes=[state for state in range(self._outcomes) if state != self._baseline],
            baseline=self._baseline,
            references=self._references,
            coefficients=_pooled(fits),
            crude=self._crude(),
            complete=complete,
            rows=_pooled(fits, design_of(rows, terms)) if logits == 1 else None,
            standardised=self._standardised(fits, affordable),
            joint_risks=self._joint_risks(fits, affordable),
            trends=list(self._trends(fits)),
        )

    def _fits(
        self, model: StateModel, terms: Sequence[Component], variables: int, known: int = 0
    ) -> list[Logits]:
        tables = self._tester.each_table(variables | 1 << self._dv, self._dv, known)
        return each_imputation(
            lambda table: Logits(table, model, terms, self._outcomes, self._baseline),
            tables,
            tables[0],
        )

    def _crude(self) -> Pooled | None:
        terms, predictors = list(self._terms), self._rows.variables
        crude = np.full((3, self._outcomes - 1, len(terms)), np.nan)
        for place in filter(
            self._is_alone, members(predictors) if predictors.bit_count() > 1 else ()
        ):
            alone = frozenset([Component(1 << place | 1 << self._dv)])
            own = list(indicators(self._system, alone, self._references))
            if shared := [term for term in own if term.pins and self._terms.get(term)]:
                found = np.reshape(_pooled(self._fits(alone, own, 1 << place)), (3, -1, len(own)))
                crude[..., list(map(terms.index, shared))] = found[
                    ..., list(map(own.index, shared))
                ]
        return None if np.isnan(crude[2]).all() else Pooled(*crude.reshape(3, -1))

    def _standardised(
        self, fits: Sequence[Logits], affordable: float
    ) -> list[effects.Standardised]:
        """Each predictor's risks, if their states are no more than are `affordable`."""
        states = {x: self._system.cardinalities[x] for x in members(self._rows.variables)}
        if sum(states.values()) > affordable:
            return []
        return [
            effects.standardised(fits, x, states[x], self._references[x])
            for x in tracked("Standardising predictor", states)
        ]

    def _joint_risks(self, fits: Sequence[Logits], affordable: float) -> list[effects.JointRisks]:
        system, most = self._system, min(_MOST_CELLS_DRAWN, affordable)
        joined = dict.fromkeys(x.variables & system.free for x in free_components(self._model))
        drawn = [x for x in joined if x.bit_count() in (2, 3) and system.size(x) <= most]
        return [effects.joint_risks(fits, system, each) for each in drawn[:_MOST_DRAWN]]

    def _trends(self, fits: Sequence[Logits]) -> Iterator[effects.Trend]:
        for place in filter(self._is_alone, members(self._rows.variables)):
            is_whole = Component(1 << place | 1 << self._dv) in self._model
            variable = self._system.variables[place]
            if is_whole and (scores := scores_of(self._tester.samples.study, variable)):
                yield effects.trend(fits, place, scores)

    def _is_alone(self, place: int) -> bool:
        """Whether a predictor interacts with no other, so that its odds ratios hold throughout."""
        having = (x for x in free_components(self._model) if x.variables >> place & 1)
        return all(x.variables == 1 << place | 1 << self._dv for x in having)


def _pooled(fits: Sequence[Logits], combinations: Floats | None = None) -> Pooled:
    """These combinations of the coefficients, or else each by itself."""
    asked = np.eye(fits[0].regression.design.shape[2]) if combinations is None else combinations
    values, variances = zip(*(fit.regression.estimates(asked) for fit in fits), strict=True)
    return pooled(np.array(values), np.array(variances), min(x.regression.df for x in fits))
