"""The tables of the patterns found, and of their holdout evaluation."""

import math
from dataclasses import replace
from operator import attrgetter

from engine.analyses.rules.holdout import Evaluation, Tested
from engine.analyses.rules.patterns import Counted, Verdict
from engine.analyses.rules.result import Discovery
from engine.analyses.rules.wording import TESTS, p_text
from engine.report.blocks import Column, Kind, TableBlock
from engine.report.tables import SMALLEST_P, Cells, p_column, table_of, titled_table

_YES_NO = {True: "yes", False: "no", None: None}
_CASES = Column("cases", "Cases", "integer", help="Those that have all its variables.")
_RANK = Column("rank", "Rank", "integer")


def patterns(result: Discovery) -> TableBlock:
    options = result.plan.options
    explanation = (
        "Fisher's exact test of its two most nearly independent parts."
        if options.itemsets
        else "Fisher's exact test that it improves on every rule with fewer items on the left."
    )
    log10_p = Column("log10_p", "log10 p", "number", hidden=True)
    survives = "Whether p survives the correction for the size of the search."
    sound = Column("sound", "Sound", "state", help=survives, hidden=options.filter == "unsound")
    ranks = {counted: rank for rank, counted in enumerate(result.patterns, 1)}
    cells: Cells[Counted] = [
        (_RANK, ranks.get),
        *_names(result),
        *([(_CASES, attrgetter("cases"))] if result.covers.incomplete else []),
        *_measures(result),
        (p_column(explanation), lambda x: _p(x.improvement)),
        (log10_p, lambda x: x.improvement and x.improvement.log_p / math.log(10)),
        (sound, lambda x: _YES_NO[result.is_sound(x)]),
    ]
    if evaluation := result.evaluation:
        passed = [_YES_NO[not each.failed(evaluation.critical)] for each in evaluation.tested]
        column = Column("passed", "Holdout", "state", help="Whether it passed there.")
        cells.append((column, lambda x: passed[ranks[x] - 1]))
    title = "Itemsets" if options.itemsets else "Rules"
    return replace(table_of("patterns", title, cells, result.patterns), file_name=title.lower())


def holdout_keys(result: Discovery) -> dict[str, str]:
    """Each holdout test, under the key of its column."""
    return {f"p_{test.replace('-', '_')}": test for test in result.plan.options.holdout_tests}


def holdout(result: Discovery, evaluation: Evaluation) -> TableBlock:
    """The patterns' counts and tests on the holdout cases, with those that pass first."""
    tests, critical = result.plan.options.holdout_tests, evaluation.critical
    measures = [*_names(result), *(each for each in _measures(result) if "_count" in each[0].key)]
    columns = [
        _RANK,
        *(column for column, _ in measures),
        Column("passed", "Passed", "state"),
        *(p_column(TESTS[test], key, f"p, {test}") for key, test in holdout_keys(result).items()),
        Column("failed", "Failed tests"),
    ]
    ranked = sorted(enumerate(evaluation.tested, 1), key=lambda x: bool(x[1].failed(critical)))
    rows = [
        (
            rank,
            *(value(tested.counted) for _, value in measures),
            _YES_NO[not tested.failed(critical)],
            *(_p(tested.verdicts.get(test)) for test in tests),
            _failures(result, tested, critical),
        )
        for rank, tested in ranked
    ]
    caption = (
        f"Counts are among the {evaluation.cases:,} holdout cases. A test fails if its p is above "
        f"the adjusted critical value, {critical:.6g}."
    )
    return titled_table("holdout", "Holdout evaluation", columns, rows, caption)


def layers(result: Discovery) -> TableBlock:
    plan = result.plan
    columns = (
        Column("size", "Items" if plan.options.itemsets else "Items on the left", "integer"),
        Column("patterns", "Possible patterns", "integer", help="Whether or not they occur."),
        Column("critical", "Critical value", "number", ".6g", "α/(layers × possible patterns)."),
    )
    rows = [(size, count, plan.critical_values[size]) for size, count in plan.layers.items()]
    title = "The correction for the size of the search"
    return titled_table("layers", title, columns, rows, sortable=False)


def _names(result: Discovery) -> Cells[Counted]:
    def joined(counted: Counted) -> str:
        return " & ".join(result.labels(counted.pattern)) or "(no items)"

    listed = Column("items", "Items", hidden=True), lambda counted: result.labels(counted.pattern)
    if result.plan.options.itemsets:
        return [(Column("itemset", "Itemset"), joined), listed]
    right = Column("rhs", "Then"), lambda counted: result.label(counted.pattern.right or 0)
    return [(Column("lhs", "If"), joined), listed, right]


def _measures(result: Discovery) -> Cells[Counted]:
    m, itemsets = result.plan.m, result.plan.options.itemsets
    left = "" if itemsets else " on the left"
    coverage = _count_and_share("coverage", f"The cases with all the items{left}.")
    beyond = "its two most nearly independent parts" if itemsets else "independence"
    leverage = _count_and_share("leverage", f"The cases beyond those that {beyond} would give.")
    if itemsets:
        return [*coverage, *leverage]
    mark, how = (" estimate", f" It is shrunk by m = {float(m):g}.") if m else ("", "")
    strength = Column(
        "strength", f"Strength{mark}", "number", ".6f", f"Support/coverage.{how}", page_format=".3f"
    )
    of_lift = "Strength, over the right side's share of all cases."
    lift = Column("lift", f"Lift{mark}", "number", ".6g", of_lift, page_format=".2f")
    return [
        *coverage,
        *_count_and_share("support", "The cases with both sides."),
        (strength, lambda x: x.strength(m)),
        (lift, lambda x: x.lift(m)),
        *leverage,
    ]


def _count_and_share(measure: str, explanation: str) -> Cells[Counted]:
    """The two columns of one of Counted's measures: in cases, and as a share of all cases."""
    label, count = measure.capitalize(), attrgetter(measure)
    kind: Kind = "number" if measure == "leverage" else "integer"
    as_share = "The same, as a share of the cases."
    cases = Column(
        f"{measure}_count", f"{label} count", kind, ".4f", explanation, page_format=".1f"
    )
    share = Column(measure, label, "number", ".6f", as_share, page_format=".4f")
    return [(cases, count), (share, lambda x: count(x) / max(1, x.cases))]


def _p(verdict: Verdict | None) -> float | None:
    return verdict and (p if (p := math.exp(verdict.log_p)) >= SMALLEST_P else 0.0)


def _failures(result: Discovery, tested: Tested, critical: float) -> str:
    failures = []
    for test, (log_p, against) in tested.failed(critical).items():
        names = [result.name(pattern) for pattern in against[:3]]
        names += ["others"] if len(against) > 3 else []
        rivals = f" against {', and '.join(names)}" if names else ""
        failures.append(f"{test}, p = {p_text(log_p)}{rivals}")
    return "; ".join(failures)
