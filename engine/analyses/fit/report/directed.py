"""The chapter of a directed model."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from engine.analyses.fit.conditional import Conditional
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.report import risks
from engine.analyses.fit.report.chapter import Chapter
from engine.analyses.fit.report.conditional import conditional_table, default_table
from engine.analyses.fit.report.effects import risk_maps, standardised_table, trend_table
from engine.analyses.fit.report.measures import significance
from engine.analyses.fit.report.odds_ratios import forest, odds_table
from engine.analyses.fit.report.performance import add_confusion, add_test_summary
from engine.analyses.fit.result import Examined, FitResult
from engine.report.blocks import Folded, Note
from engine.report.prose import in_state
from engine.runtime import limits
from engine.runtime.arrays import Floats
from engine.search.measures import share

_ROWS_AT_A_GLANCE = 30  # a longer table of risks is folded away


def findings(result: FitResult, examined: Examined, detail: DirectedDetail) -> Chapter:
    """The odds ratios, effects, risks and ROC curve."""
    system, positive = result.plan.family.system, result.plan.outcome.positive
    chapter, estimates = Chapter(), examined.estimates
    if estimates and (regression := estimates.logistic):
        chapter.add(*forest(system, regression), sheet=False)
        chapter.add(odds_table(system, regression), standardised_table(system, regression))
        if detail.table.rows.variables and not regression.standardised:
            why = "This model has too many terms and combinations for standardised risks."
            chapter.add(Note("no_standardised", (why,)), sheet=False)
        chapter.add(trend_table(system, regression))
        chapter.add(*risk_maps(system, regression), sheet=False)
    elif estimates and positive is not None and examined.measures.bottom:
        why = f"This model is too large for odds ratios. The limit is {limits.ODDS_RATIOS} terms."
        chapter.add(Note("no_odds_ratios", (why,)), sheet=False)
    if positive is None and detail.table.training.size > limits.RISKS:
        why = f"This model is too large for a table of risks. The limit is {limits.RISKS:,} lines."
        chapter.add(Note("no_risks", (why,)), sheet=False)
    elif estimates:
        table = risks.risk_table(system, detail.table, estimates, positive)
        chapter.add(table, page=False, sheet=False)
        chapter.page.append(
            table.key if len(table.rows) <= _ROWS_AT_A_GLANCE else Folded(table.title, [table.key])
        )
    if detail.curves:
        chapter.add(risks.roc_figure(detail), sheet=False)
        points = risks.roc_table(detail)
        chapter.add(points, page=False, sheet=False)
        chapter.page.append(Folded(points.title, [points.key]))
    return chapter


def tables(result: FitResult, detail: DirectedDetail) -> Chapter:
    """OCCAM's tables, for the model and then for each of its components alone."""
    chapter = _rules(result, detail.table, detail.default, fitted=True)
    for number, table in enumerate(detail.components, 1):
        alone = _rules(result, table, None, fitted=result.plan.family.state_based)
        chapter.extend(alone, f"component{number}_{{}}", fold=f"One component alone: {table.name}")
    return chapter


def answer(result: FitResult, fit: ModelFit, detail: DirectedDetail) -> Iterator[str]:
    table, outcome, entropies = detail.table, result.plan.outcome, result.entropies
    dv = result.data.variables[result.data.dv or 0]
    removed = share(entropies.ivs + entropies.dv - fit.h, entropies.dv)
    yield f"It removes {removed:z.1%} of the uncertainty about {dv.name}{significance(fit)}."
    usual = dv.states[table.default_rule]

    def always(counts: Floats) -> str:
        return f"{counts[:, table.default_rule].sum() / counts.sum():.1%}"

    yield (
        f"Its rules get {fit.pct_correct:.1f}% of the cases right. Always predicting {usual} gets "
        f"{always(table.training)}."
    )
    if table.test is not None:
        yield (
            f"In the test they get {fit.pct_correct_test:.1f}% right, and always predicting "
            f"{usual} gets {always(table.test)}."
        )
    if fit.auc is not None:
        tested = "" if fit.auc_test is None else f", and {fit.auc_test:.3f} in the test"
        yield f"AUC is {fit.auc:.3f}{tested}."
    yield from _unseen(detail, by_threshold=outcome.threshold is not None)
    if outcome.positive is None:
        return
    positive = in_state(dv.name, dv.states[outcome.positive])
    if outcome.threshold is not None:
        yield f"The rules predict {positive} where its risk is above {outcome.threshold:g}."
    elif len(set(table.rules.tolist())) == 1 and (fit.auc or 0) > 0.5:
        yield (
            f"Every rule says {dv.states[table.rules[0]]}. To tell the rows apart, set a threshold "
            f"near the overall risk of {positive}, which is {table.margin[outcome.positive]:.3g}."
        )


def _unseen(detail: DirectedDetail, by_threshold: bool) -> Iterator[str]:
    table = detail.table
    if table.test is None or not (unseen := table.test[table.sizes == 0].sum() / table.test.sum()):
        return
    yield f"Training lacks the combination of {unseen:.1%} of the test cases, which get a default."
    if not by_threshold and not np.array_equal(detail.extended, table.predicted):
        extrapolated = (detail.extended != table.predicted).any(axis=1)
        rules = np.where(extrapolated, detail.extended.argmax(axis=1), table.rules)
        right = replace(table, rules=rules).percent_correct(table.test)
        yield f"With those predicted from the model's parameters, {right:.1f}% would be right."


def _rules(
    result: FitResult, table: Conditional, default: Conditional | None, fitted: bool
) -> Chapter:
    system, outcome = result.plan.family.system, result.plan.outcome
    chapter = Chapter()
    with_p = not result.data.function_values and not result.study.has_design
    chapter.add(conditional_table(system, table, outcome.values, with_p, fitted))
    if table.test is not None:
        add_test_summary(chapter, table, table.test)
    if default:
        chapter.add(default_table(system, default))
    if outcome.negative is not None:
        add_confusion(chapter, system.variables[system.dv or 0], table, outcome.negative)
    return chapter
