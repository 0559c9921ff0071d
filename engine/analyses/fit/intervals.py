"""A model as a logistic regression: its odds ratios, risks and effects, with 95% intervals.

Under a design the variances are sandwich estimates, as in R's svyglm. Imputations are pooled.
"""

from collections.abc import Sequence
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
from engine.inference.rubin import Pooled, pooled
from engine.inference.term_tests import TermTester
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel, free_components
from engine.loglinear.parameters import can_solve
from engine.runtime.arrays import Floats

_MOST_CELLS_DRAWN, _MOST_DRAWN = 100, 6
_WORK_OF_RISKS = 2_000_000_000  # states, times the entries of all the designs


@dataclass(frozen=True, eq=False)
class Logistic:
    """The terms' log odds ratios, for each of the `outcomes` in turn against the `baseline`.

    A value is NaN if it is not estimable. `crude` has those of each predictor alone, and `complete`
    those of the cases with no gaps, if any were imputed. With two outcomes, `rows` has the log odds
    of each row of the model's table.
    """

    terms: Sequence[Term]
    outcomes: Sequence[int]
    baseline: int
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
    return Estimates(risks, _logistic(tester, plan, table))


def _logistic(tester: TermTester, plan: FitPlan, table: Conditional) -> Logistic | None:
    samples, system, model = tester.samples, tester.system, table.fit.model
    dv, references = system.dv or 0, references_of(samples.margins, plan.baselines)
    outcomes, positive = system.cardinalities[dv], plan.outcome.positive
    baseline = plan.baselines.get(
        dv, references[dv] if plan.outcome.negative is None else plan.outcome.negative
    )
    baseline = baseline if positive is None else 1 - positive
    terms = indicators(system, model, references)
    size = len(terms) * (outcomes - 1)
    if not terms or not can_solve(len(table.rows) * (outcomes - 1), size):
        return None

    def fits_of(
        own: StateModel, own_terms: Sequence[Component], variables: int, known: int = 0
    ) -> list[Logits]:
        tables = tester.each_table(variables | 1 << dv, dv, known)
        return [Logits(each, own, own_terms, outcomes, baseline) for each in tables]

    predictors, free = table.rows.variables, free_components(model)
    fits = fits_of(model, list(terms), predictors)
    crude = np.full((3, outcomes - 1, len(terms)), np.nan)
    for place in members(predictors) if predictors.bit_count() > 1 else ():
        alone = frozenset([Component(1 << place | 1 << dv)])
        own = list(indicators(system, alone, references))
        if shared := [x for x in own if x.pins and terms.get(x) and _is_alone(place, free, dv)]:
            found = np.reshape(_pooled(fits_of(alone, own, 1 << place)), (3, outcomes - 1, -1))
            crude[:, :, list(map(list(terms).index, shared))] = found[
                :, :, list(map(own.index, shared))
            ]
    has_complete = samples.imputed and samples.complete_cases
    states = sum(system.cardinalities[place] for place in members(predictors))
    work = len(fits) * len(table.rows) * size * outcomes
    drawn = [
        x.variables & system.free for x in free if (x.variables & system.free).bit_count() in (2, 3)
    ]
    drawn = [
        x
        for x in dict.fromkeys(drawn)
        if system.size(x) <= min(_MOST_CELLS_DRAWN, _WORK_OF_RISKS / work)
    ]
    whole = [
        at
        for at in members(predictors)
        if Component(1 << at | 1 << dv) in model and _is_alone(at, free, dv)
    ]
    ordered = {at: scores_of(samples.study, system.variables[at]) for at in whole}
    return Logistic(
        terms=described(system, terms, references),
        outcomes=[state for state in range(outcomes) if state != baseline],
        baseline=baseline,
        coefficients=_pooled(fits),
        crude=None if np.isnan(crude[2]).all() else Pooled(*crude.reshape(3, -1)),
        complete=_pooled(fits_of(model, list(terms), predictors, samples.imputed))
        if has_complete
        else None,
        rows=_pooled(fits, design_of(table.rows, terms)) if outcomes == 2 else None,
        standardised=[
            effects.standardised(fits, place, system.cardinalities[place], references[place])
            for place in (members(predictors) if states * work <= _WORK_OF_RISKS else ())
        ],
        joint_risks=[effects.joint_risks(fits, system, each) for each in drawn[:_MOST_DRAWN]],
        trends=[effects.trend(fits, at, scores) for at, scores in ordered.items() if scores],
    )


def _is_alone(place: int, components: Sequence[Component], dv: int) -> bool:
    """Whether a predictor interacts with no other, so that its odds ratios hold throughout."""
    return all(x.variables == 1 << place | 1 << dv for x in components if x.variables >> place & 1)


def _pooled(fits: Sequence[Logits], combinations: Floats | None = None) -> Pooled:
    """These combinations of the coefficients, or else each by itself."""
    asked = np.eye(fits[0].regression.design.shape[2]) if combinations is None else combinations
    values, variances = zip(*(fit.regression.estimates(asked) for fit in fits), strict=True)
    return pooled(np.array(values), np.array(variances), min(x.regression.df for x in fits))
