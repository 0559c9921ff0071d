"""UniODA as a Report."""

import math
from collections.abc import Iterator

from engine.analyses.description import folded, variables_table
from engine.analyses.oda import blocks as shared
from engine.analyses.oda import tables
from engine.analyses.oda.kernels.pruning import meets
from engine.analyses.oda.measures import strength_in_words
from engine.analyses.oda.methods_text import oda_sentences
from engine.analyses.oda.options import direction_text
from engine.analyses.oda.result import Analysed, OdaResult
from engine.errors import listing, shorten
from engine.report.blocks import Bars, Block, Fact, Facts, Folded, Note, Report, TableBlock
from engine.report.export.methods_text import CASE_LEFT_OUT, methods_note
from engine.report.prose import listed

_MOST_SHOWN = 40
_RANKINGS_TOLD = 5


def oda_report(result: OdaResult) -> Report:
    sample = result.sample
    ranked = sorted(result.analysed, key=lambda own: -own.fit.confusion.ess)
    leading: list[Block] = [
        Note("answer", tuple(_answer(result, ranked)), "answer"),
        Note("notices", (*shared.sample_notices(sample), *_notices(result)), "notice"),
        *_figure(ranked),
        tables.rules(result, ranked),
        tables.range_groups(result, ranked),
        tables.range_tests(result, ranked),
        tables.left_out(result, ranked),
        tables.shuffles(result, ranked),
    ]
    confusions = list(_confusions(result, ranked))
    blocks: list[Block] = [
        *leading,
        *confusions,
        Facts("data", "Data", shared.sample_facts(sample)),
        _settings(result),
        variables_table(sample.data),
        methods_note(oda_sentences(result), sample.study, of_ra=False, missing=CASE_LEFT_OUT),
    ]
    keys, crossed = [block.key for block in leading], [table.key for table in confusions]
    page: list[str | Folded] = [
        *keys,
        *(crossed if len(ranked) == 1 else [Folded("Confusion tables", crossed)]),
    ]
    page += folded(["methods", "data", "settings", "variables"])
    sheet = [*(key for key in keys if key != "plot"), *crossed, "data", "settings"]
    return Report("oda", f"UniODA of {sample.data.name}", blocks, page, sheet, result.complete)


def _answer(result: OdaResult, ranked: list[Analysed]) -> Iterator[str]:
    sample, outcome = result.sample, shorten(result.sample.outcome)
    significant = [own for own in ranked if meets(own.significance.p, result.limit)]
    if not ranked:
        yield f"No attribute gives a rule for {outcome}."
        return
    best = (significant or ranked)[0]
    rule, ess = shorten(sample.rule_in_words(best.attribute, best.fit), 200), best.fit.confusion.ess
    if significant:
        yield f"The best {'significant ' * (best is not ranked[0])}rule for {outcome} is: {rule}."
    else:
        yield f"No attribute tells the classes of {outcome} apart significantly."
        yield f"The best rule is: {rule}."
    held = f" Leaving one out, its ESS is {float(best.left_out.ess):z.1f}." if best.left_out else ""
    yield (
        f"Its ESS, from 0 for chance to 100, is {float(ess):z.1f}: {strength_in_words(ess)} "
        f"({shared.p_phrase(best.significance)}).{held}"
    )
    if result.tests > 1:
        names = (
            f": {listed([shorten(own.attribute.name) for own in significant])}"
            if significant
            else ""
        )
        yield (
            f"Significant at Šidák's limit of {result.limit:.3g}: {len(significant):,} "
            f"of {result.tests:,} attributes{names}."
        )
    for own in [each for each in ranked if each.ranking][:_RANKINGS_TOLD]:
        assert own.ranking
        tests, pairs = len(own.ranking.comparisons), math.comb(len(own.fit.table), 2)
        yield (
            f"By its share of {shorten(sample.classes[sample.event])}, "
            f"{shorten(own.attribute.name)} ranks "
            f"{shorten(tables.ranking_text(own, own.ranking), 400)}. Tests used: {tests:,}, "
            f"against {pairs:,} for every pair."
        )
    if not result.complete:
        yield f"Incomplete: only {len(ranked):,} of {result.tests:,} attributes were finished."


def _notices(result: OdaResult) -> Iterator[str]:
    options, classes, analysed = result.options, result.sample.classes, result.analysed
    if result.ruleless:
        yield (
            f"There is no model for {listing(list(result.ruleless), 20)}: there are too few "
            "different values, or none in some class."
        )
    if short := [own.attribute.name for own in analysed if len(own.fit.order) < len(classes)]:
        yield f"Some class is never predicted by {listing(short, 20)}."
    if options.range_test and len(classes) > 2:
        yield "There is no range test for more than two classes, so this is UniODA alone."
    elif options.range_test and (
        ordered := [own.attribute.name for own in analysed if own.attribute.ordered]
    ):
        yield f"The range test is for categorical attributes, and not for {listing(ordered, 20)}."
    if options.leave_one_out and (
        large := [own.attribute.name for own in analysed if not own.left_out]
    ):
        yield f"There are too many values to leave one out for {listing(large, 20)}."
    if (
        any(0 < own.significance.shuffles * result.limit < 10 for own in analysed)
        and not options.stop_early
    ):
        yield "The shuffles are few for so low a limit. See their confidence, or take more."


def _figure(ranked: list[Analysed]) -> list[Bars]:
    shown = ranked[:_MOST_SHOWN]
    first = f" These are the best {_MOST_SHOWN} of {len(ranked):,}." * (len(ranked) > _MOST_SHOWN)
    return [
        Bars(
            "plot",
            "How well each attribute classifies",
            "On the training cases. An attribute with more values scores higher by "
            f"chance, so see its p.{first}",
            "ESS",
            [shorten(own.attribute.name) for own in shown],
            [float(own.fit.confusion.ess) for own in shown],
            [(25, "moderate"), (50, "strong")],
        )
    ] * (len(ranked) > 1)


def _confusions(result: OdaResult, ranked: list[Analysed]) -> Iterator[TableBlock]:
    for rank, own in enumerate(ranked, 1):
        name = shorten(own.attribute.name)
        yield shared.confusion_table(
            f"confusion_{rank}", f"{name}: training", result.sample, own.fit.confusion
        )
        if own.left_out:
            yield shared.confusion_table(
                f"left_out_{rank}", f"{name}: leaving one out", result.sample, own.left_out
            )


def _settings(result: OdaResult) -> Facts:
    options = result.options
    facts = [
        Fact("Data File", result.sample.data.name),
        Fact("Prior Weighting", "yes" if options.prior_weighting else "no"),
        Fact("Alpha", float(options.alpha)),
        Fact("Most Shuffles", int(options.shuffles)),
        Fact("Seed", result.sample.data.seed),
        *(Fact("Direction", direction_text(*each)) for each in options.directions.items()),
    ]
    return Facts("settings", "Settings", facts)
