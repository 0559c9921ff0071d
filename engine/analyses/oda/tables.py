"""The tables of UniODA and of the range test."""

import math
from dataclasses import replace

from engine.analyses.oda import blocks
from engine.analyses.oda.kernels.pruning import meets
from engine.analyses.oda.measures import Confusion, strength_in_words
from engine.analyses.oda.range_test import Ranking
from engine.analyses.oda.result import Analysed, OdaResult
from engine.errors import shorten
from engine.loglinear.exact_tests import log_fisher
from engine.report.blocks import Column, TableBlock
from engine.report.prose import quantity
from engine.report.tables import Cells, p_column, table_of, titled_table

_ATTRIBUTE = Column("attribute", "Attribute", "state")
_LEVELS = (0.001, 0.01, 0.05, 0.1)


def _verdict(p: float, limit: float, alpha: float) -> str:
    return "yes" if meets(p, limit) else "per comparison only" if meets(p, alpha) else "no"


def rules(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    sample, total = result.sample, int(result.sample.weights.sum())

    def classes(analysed: Analysed) -> list[str] | dict[str, str]:
        attribute, fit, *_ = analysed
        if attribute.ordered:
            return [sample.classes[at] for at in fit.order]
        categories = zip(fit.values.tolist(), fit.rule.tolist(), strict=True)
        return {attribute.label(value): sample.classes[at] for value, at in categories}

    missing = Column("missing", "Missing", "integer", help="The cases left out, which lack it.")
    strength = Column(
        "strength", "Strength", "state", help="ESS under 25 is weak, and under 50 moderate."
    )
    p = p_column("The chance that shuffled classes give as good a best rule.")
    method = Column("method", "Method", "state")
    passed = Column("significant", "Significant", "state", help="Whether p meets Šidák's limit.")
    cuts = Column("cuts", "Cuts", hidden=True)
    cells: Cells[Analysed] = [
        (_ATTRIBUTE, lambda x: x.attribute.name),
        (Column("cases", "Cases", "integer"), lambda x: x.fit.confusion.cases),
        (missing, lambda x: total - x.fit.confusion.cases),
        (blocks.ESS, lambda x: float(x.fit.confusion.ess)),
        (strength, lambda x: strength_in_words(x.fit.confusion.ess)),
        (blocks.ESP, lambda x: float(x.fit.confusion.esp)),
        (blocks.ACCURACY, lambda x: x.fit.confusion.accuracy),
        (blocks.EFFICIENCY, lambda x: float(x.fit.confusion.ess) / len(x.fit.order)),
        (p, lambda x: blocks.p_cell(x.significance)),
        (method, lambda x: "shuffles" if x.significance.shuffles else "exact"),
        (passed, lambda x: _verdict(x.significance.p, result.limit, result.options.alpha)),
        (Column("rule", "Rule"), lambda x: sample.rule_in_words(x.attribute, x.fit)),
        (cuts, lambda x: x.fit.cuts if x.attribute.ordered and not x.attribute.states else None),
        (Column("classes", "The class of each interval or category", hidden=True), classes),
    ]
    caption = f"Šidák's limit for {quantity(result.tests, 'test')} is {result.limit:.6g}."
    return table_of("rules", "The best rule of each attribute", cells, ranked, caption)


def left_out(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    two = len(result.sample.classes) == 2
    columns = [_ATTRIBUTE, blocks.ESS, blocks.ESP, blocks.ACCURACY]
    columns += [
        replace(p_column("Fisher's one-sided test of this table."), hidden=not two),
        Column("stable", "Stable", "state", help="Whether this ESS equals that of training."),
    ]
    rows = []
    for attribute, fit, _, held, _ in ranked:
        if held:
            (a, b, *_), (c, *_), *_ = held.counts
            p = math.exp(log_fisher(a, a + b, a + c, held.cases)) if two else None
            stable = "yes" if held.ess == fit.confusion.ess else "no"
            rows.append((attribute.name, *_strengths(held), held.accuracy, p, stable))
    caption = (
        "Each case is classified by a rule made without it. A fall in ESS warns of overfitting."
    )
    return titled_table("left_out", "Leaving one out", columns, rows, caption)


def shuffles(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    levels = sorted({*_LEVELS, result.limit})
    columns = [
        _ATTRIBUTE,
        Column("as_good", "As good", "integer", help="The shuffles that scored at least as well."),
        Column("shuffles", "Shuffles", "integer"),
    ]
    for at, level in enumerate(levels):
        below = Column(f"below_{level:.6g}", f"p < {level:.3g}", "number", ".2f")
        columns.append(below if at else replace(below, group="Confidence, %"))
    rows = [
        (attribute.name, test.as_good, test.shuffles, *(100 * test.confidence(x) for x in levels))
        for attribute, _, test, *_ in ranked
        if test.shuffles
    ]
    caption = "The confidence that p lies above a level is 100 less that shown."
    return titled_table("shuffles", "Monte Carlo confidence", columns, rows, caption)


def ranking_text(analysed: Analysed, ranking: Ranking) -> str:
    groups = ([shorten(label) for label in _labels(analysed, rows)] for rows in ranking.groups)
    return " > ".join(f"({', '.join(labels)})" if labels[1:] else labels[0] for labels in groups)


def range_tests(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    columns = (
        _ATTRIBUTE,
        Column("step", "Step", "integer"),
        Column("categories", "Categories"),
        blocks.ESS,
        blocks.ESP,
        p_column("Of UniODA on the cases of these categories alone."),
        replace(p_column("Šidák's, for all the tests so far.", "limit", "Limit"), zero=""),
        Column("significant", "Significant", "state", help="If so, they are split in two."),
    )
    rows = [
        (
            each.attribute.name,
            test.step,
            ", ".join(_labels(each, test.rows)),
            *(_strengths(test.fit.confusion) if test.fit else (None, None)),
            blocks.p_cell(test.significance),
            test.limit,
            _verdict(test.significance.p, test.limit, result.options.alpha),
        )
        for each in ranked
        if each.ranking
        for test in each.ranking.comparisons
    ]
    return titled_table("range_tests", "Range test", columns, rows, sortable=False)


def range_groups(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    sample = result.sample
    columns = (
        _ATTRIBUTE,
        Column("rank", "Rank", "integer"),
        Column("categories", "Categories"),
        Column("cases", "Cases", "integer"),
        Column("share", f"Share of {shorten(sample.classes[sample.event])}", "number", ".4f"),
    )
    rows = []
    for each in ranked:
        for rank, group in enumerate(each.ranking.groups if each.ranking else (), 1):
            counts = each.fit.table[group].sum(axis=0).tolist()
            labels, cases = ", ".join(_labels(each, group)), sum(counts)
            rows.append((each.attribute.name, rank, labels, cases, counts[sample.event] / cases))
    caption = "Categories in one group were not separated. That doesn't show that they are equal."
    return titled_table("range_groups", "Ranking", columns, rows, caption, sortable=False)


def _strengths(confusion: Confusion) -> tuple[float, float]:
    return float(confusion.ess), float(confusion.esp)


def _labels(analysed: Analysed, rows: list[int]) -> list[str]:
    return list(map(analysed.attribute.label, analysed.fit.values[rows].tolist()))
