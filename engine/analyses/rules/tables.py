"""The tables of the patterns found, and of their holdout evaluation."""

import math
from collections.abc import Callable
from typing import Any

from engine.analyses.rules.holdout import Evaluation, Tested
from engine.analyses.rules.patterns import Counted, Verdict
from engine.analyses.rules.result import Discovery
from engine.analyses.rules.wording import TESTS, p_text
from engine.report.blocks import Column, TableBlock

Measure = tuple[Column, Callable[[Counted], Any]]

_YES_NO = {True: "yes", False: "no", None: None}
_RANK = Column("rank", "Rank", "integer")


def patterns(result: Discovery) -> TableBlock:
    options = result.plan.options
    explanation = (
        "Fisher's exact test of its two most nearly independent parts."
        if options.itemsets
        else "Fisher's exact test that it improves on every rule with fewer items on the left."
    )
    measures: list[Measure] = [
        *_names(result),
        *_measures(result),
        (_p_column("p", "p", explanation), lambda own: _p(own.improvement)),
        (
            Column("log10_p", "log10 p", "number", hidden=True),
            lambda own: own.improvement and own.improvement.log_p / math.log(10),
        ),
        (
            Column(
                "sound",
                "Sound",
                "state",
                help="Whether p survives the correction for the size of the search.",
                hidden=options.filter == "unsound",
            ),
            lambda own: _YES_NO[result.is_sound(own)],
        ),
    ]
    columns = [_RANK, *(column for column, _ in measures)]
    rows = [
        (rank, *(value(own) for _, value in measures))
        for rank, own in enumerate(result.patterns, 1)
    ]
    if evaluation := result.evaluation:
        columns.append(Column("passed", "Holdout", "state", help="Whether it passed there."))
        verdicts = (not own.failed(evaluation.critical) for own in evaluation.tested)
        rows = [(*row, _YES_NO[passed]) for row, passed in zip(rows, verdicts, strict=True)]
    title = "Itemsets" if options.itemsets else "Rules"
    return TableBlock("patterns", title, columns, rows, headings="both", file_name=title.lower())


def holdout(result: Discovery, evaluation: Evaluation) -> TableBlock:
    """Passes, and then failures."""
    tests, critical = result.plan.options.holdout_tests, evaluation.critical
    measures = [*_names(result), *(each for each in _measures(result) if "_count" in each[0].key)]
    columns = [
        _RANK,
        *(column for column, _ in measures),
        Column("passed", "Passed", "state"),
        *(_p_column(f"p_{test.replace('-', '_')}", f"p, {test}", TESTS[test]) for test in tests),
        Column("failed", "Failed tests"),
    ]
    ranked = sorted(
        enumerate(evaluation.tested, 1), key=lambda each: bool(each[1].failed(critical))
    )
    rows = [
        (
            rank,
            *(value(own.counted) for _, value in measures),
            _YES_NO[not own.failed(critical)],
            *(_p(own.verdicts.get(test)) for test in tests),
            _failures(result, own, critical),
        )
        for rank, own in ranked
    ]
    caption = (
        f"Counts are among the {evaluation.cases:,} holdout cases. A test fails if its p is above "
        f"the adjusted critical value, {critical:.6g}."
    )
    return TableBlock(
        "holdout", "Holdout evaluation", columns, rows, headings="both", caption=caption
    )


def layers(result: Discovery) -> TableBlock:
    plan = result.plan
    columns = (
        Column("size", "Items" if plan.options.itemsets else "Items on the left", "integer"),
        Column("patterns", "Possible patterns", "integer", help="Whether or not they occur."),
        Column("critical", "Critical value", "number", ".6g", "α/(layers × possible patterns)."),
    )
    rows = [(size, count, plan.critical_values[size]) for size, count in plan.layers.items()]
    title = "The correction for the size of the search"
    return TableBlock("layers", title, columns, rows, headings="both", sortable=False)


def _names(result: Discovery) -> list[Measure]:
    def joined(own: Counted) -> str:
        return " & ".join(result.labels(own.pattern)) or "(no items)"

    listed = Column("items", "Items", hidden=True), lambda own: result.labels(own.pattern)
    if result.plan.options.itemsets:
        return [(Column("itemset", "Itemset"), joined), listed]
    return [
        (Column("lhs", "If"), joined),
        listed,
        (Column("rhs", "Then"), lambda own: result.label(own.pattern.right or 0)),
    ]


def _measures(result: Discovery) -> list[Measure]:
    m, itemsets = result.plan.m, result.plan.options.itemsets

    def both(key: str, explanation: str, count: Callable[[Counted], float]) -> list[Measure]:
        group, whole = key.capitalize(), key != "leverage"
        cases = Column(
            f"{key}_count",
            f"{group} count",
            "integer" if whole else "number",
            ".4f",
            explanation,
            page_format=".1f",
        )
        share = Column(
            key, group, "number", ".6f", "The same, as a share of the cases.", page_format=".4f"
        )
        return [(cases, count), (share, lambda own: count(own) / own.cases)]

    having = "The cases with all the items" + (" on the left." * (not itemsets) or ".")
    coverage = both("coverage", having, lambda own: own.coverage)
    beyond = "its two most nearly independent parts" if itemsets else "independence"
    leverage = both(
        "leverage", f"The cases beyond those that {beyond} would give.", lambda own: own.leverage
    )
    if itemsets:
        return [*coverage, *leverage]
    mark, how = (" estimate", f" It is shrunk by m = {float(m):g}.") if m else ("", "")
    strength = Column(
        "strength", f"Strength{mark}", "number", ".6f", f"Support/coverage.{how}", page_format=".3f"
    )
    lift = Column(
        "lift",
        f"Lift{mark}",
        "number",
        ".6g",
        "Strength, over the right side's share of all cases.",
        page_format=".2f",
    )
    return [
        *coverage,
        *both("support", "The cases with both sides.", lambda own: own.support),
        (strength, lambda own: own.strength(m)),
        (lift, lambda own: own.lift(m)),
        *leverage,
    ]


def _p_column(key: str, label: str, explanation: str) -> Column:
    return Column(key, label, "number", ".6g", explanation, page_format=".3g", zero="<1e-300")


def _p(verdict: Verdict | None) -> float | None:
    """A float loses its digits just below 1e-300."""
    return verdict and (p if (p := math.exp(verdict.log_p)) >= 1e-300 else 0.0)


def _failures(result: Discovery, own: Tested, critical: float) -> str:
    told = []
    for test, (log_p, against) in own.failed(critical).items():
        names = [result.name(pattern) for pattern in against[:3]] + ["others"] * (len(against) > 3)
        rivals = f" against {', and '.join(names)}" if names else ""
        told.append(f"{test}, p = {p_text(log_p)}{rivals}")
    return "; ".join(told)
