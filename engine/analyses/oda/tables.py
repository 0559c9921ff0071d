"""The tables of UniODA and of the range test."""

import math
from dataclasses import replace

from engine.analyses.oda import blocks
from engine.analyses.oda.kernels.pruning import meets
from engine.analyses.oda.measures import strength_in_words
from engine.analyses.oda.range_test import Bisection, Ranking
from engine.analyses.oda.result import Analysed, OdaResult
from engine.errors import shorten
from engine.loglinear.exact_tests import log_fisher
from engine.report.blocks import Column, TableBlock

_ATTRIBUTE = Column("attribute", "Attribute", "state")
_LEVELS = (0.001, 0.01, 0.05, 0.1)
_PER_COMPARISON = "per comparison only"


def verdict(p: float, limit: float, alpha: float) -> str:
    return "yes" if meets(p, limit) else _PER_COMPARISON if meets(p, alpha) else "no"


def rules(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    sample = result.sample
    columns = (
        _ATTRIBUTE,
        Column("cases", "Cases", "integer"),
        Column("missing", "Missing", "integer", help="The cases left out, which lack it."),
        blocks.ESS,
        Column(
            "strength", "Strength", "state", help="ESS under 25 is weak, and under 50 moderate."
        ),
        blocks.ESP,
        blocks.ACCURACY,
        blocks.EFFICIENCY,
        blocks.p_column("The chance that shuffled classes give as good a best rule."),
        Column("method", "Method", "state"),
        Column("significant", "Significant", "state", help="Whether p meets Šidák's limit."),
        Column("rule", "Rule"),
        Column("cuts", "Cuts", hidden=True),
        Column("classes", "The class of each interval or category", hidden=True),
    )
    rows = []
    for attribute, fit, significance, *_ in ranked:
        found, classes = fit.confusion, [sample.classes[at] for at in fit.rule.tolist()]
        labels = () if attribute.ordered else map(attribute.label, fit.values.tolist())
        rows.append(
            (
                attribute.name,
                found.cases,
                int(sample.weights.sum()) - found.cases,
                float(found.ess),
                strength_in_words(found.ess),
                float(found.esp),
                found.accuracy,
                float(found.ess) / len(fit.order),
                blocks.p_cell(significance),
                "shuffles" if significance.shuffles else "exact",
                verdict(significance.p, result.limit, result.options.alpha),
                sample.rule_in_words(attribute, fit),
                fit.cuts if attribute.ordered and not attribute.states else None,
                list(dict.fromkeys(classes))
                if attribute.ordered
                else dict(zip(labels, classes, strict=True)),
            )
        )
    caption = (
        f"Šidák's limit for {result.tests:,} test{'s' * (result.tests != 1)} is {result.limit:.6g}."
    )
    return TableBlock(
        "rules", "The best rule of each attribute", columns, rows, headings="both", caption=caption
    )


def left_out(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    two = len(result.sample.classes) == 2
    columns = (
        _ATTRIBUTE,
        blocks.ESS,
        blocks.ESP,
        blocks.ACCURACY,
        replace(blocks.p_column("Fisher's one-sided test of this table."), hidden=not two),
        Column("stable", "Stable", "state", help="Whether this ESS equals that of training."),
    )
    rows = []
    for attribute, fit, _, found, _ in ranked:
        if found:
            (a, b, *_), (c, *_), *_ = found.counts
            p = math.exp(log_fisher(a, a + b, a + c, found.cases)) if two else None
            stable = "yes" if found.ess == fit.confusion.ess else "no"
            rows.append(
                (attribute.name, float(found.ess), float(found.esp), found.accuracy, p, stable)
            )
    caption = (
        "Each case is classified by a rule made without it. A fall in ESS warns of overfitting."
    )
    return TableBlock(
        "left_out", "Leaving one out", columns, rows, headings="both", caption=caption
    )


def shuffles(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    levels = sorted({*_LEVELS, result.limit})
    columns = (
        _ATTRIBUTE,
        Column("as_good", "As good", "integer", help="The shuffles that scored at least as well."),
        Column("shuffles", "Shuffles", "integer"),
        *(
            Column(
                f"below_{level:.6g}",
                f"p < {level:.3g}",
                "number",
                ".2f",
                group="" if at else "Confidence, %",
            )
            for at, level in enumerate(levels)
        ),
    )
    rows = [
        (
            attribute.name,
            found.as_good,
            found.shuffles,
            *(100 * found.confidence(level) for level in levels),
        )
        for attribute, _, found, *_ in ranked
        if found.shuffles
    ]
    caption = "The confidence that p lies above a level is 100 less that shown."
    return TableBlock(
        "shuffles", "Monte Carlo confidence", columns, rows, headings="both", caption=caption
    )


def ranking_text(own: Analysed, ranking: Ranking) -> str:
    groups = ([shorten(label) for label in _labels(own, rows)] for rows in ranking.groups)
    return " > ".join(f"({', '.join(labels)})" if labels[1:] else labels[0] for labels in groups)


def range_tests(result: OdaResult, ranked: list[Analysed]) -> TableBlock:
    columns = (
        _ATTRIBUTE,
        Column("step", "Step", "integer"),
        Column("categories", "Categories"),
        blocks.ESS,
        blocks.ESP,
        blocks.p_column("Of UniODA on the cases of these categories alone."),
        Column(
            "limit",
            "Limit",
            "number",
            ".6g",
            "Šidák's, for all the tests so far.",
            page_format=".3g",
        ),
        Column("significant", "Significant", "state", help="If so, they are split in two."),
    )

    def measures(test: Bisection) -> tuple[float | None, ...]:
        return (
            (float(test.fit.confusion.ess), float(test.fit.confusion.esp))
            if test.fit
            else (None, None)
        )

    rows = [
        (
            own.attribute.name,
            test.step,
            ", ".join(_labels(own, test.rows)),
            *measures(test),
            blocks.p_cell(test.significance),
            test.limit,
            verdict(test.significance.p, test.limit, result.options.alpha),
        )
        for own in ranked
        if own.ranking
        for test in own.ranking.comparisons
    ]
    return TableBlock("range_tests", "Range test", columns, rows, headings="both", sortable=False)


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
    for own in ranked:
        for rank, group in enumerate(own.ranking.groups if own.ranking else (), 1):
            counts = own.fit.table[group].sum(axis=0).tolist()
            labels = ", ".join(_labels(own, group))
            rows.append(
                (own.attribute.name, rank, labels, sum(counts), counts[sample.event] / sum(counts))
            )
    caption = "Categories in one group were not separated. That doesn't show that they are equal."
    return TableBlock(
        "range_groups", "Ranking", columns, rows, headings="both", sortable=False, caption=caption
    )


def _labels(own: Analysed, rows: list[int]) -> list[str]:
    return list(map(own.attribute.label, own.fit.values[rows].tolist()))
