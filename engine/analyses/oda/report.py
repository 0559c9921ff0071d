"""UniODA as a Report."""

import math
from collections.abc import Iterator
from dataclasses import replace

from engine.analyses.oda import blocks as shared
from engine.analyses.oda import tables
from engine.analyses.oda.kernels.pruning import meets
from engine.analyses.oda.measures import strength_in_words
from engine.analyses.oda.methods_text import oda_sentences
from engine.analyses.oda.options import direction_text
from engine.analyses.oda.result import Analysed, OdaResult
from engine.errors import listing, shorten
from engine.report.blocks import Bars, Block, Fact, Note, Report, TableBlock
from engine.report.claims import untested
from engine.report.prose import listed

_MOST_SHOWN = 40
_RANKINGS_TOLD = 5


def oda_report(result: OdaResult) -> Report:
    sample = result.sample
    ranked = sorted(result.analysed, key=lambda each: -each.fit.confusion.ess)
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
    if not sample.study.is_simple_sample:
        leading = [_without_p(block) for block in leading if block.key != "shuffles"]
    confusions = list(_confusions(result, ranked))
    closing = shared.closing_blocks(sample, _settings(result), oda_sentences(result))
    page, sheet = shared.layout(leading, confusions, "" if len(ranked) == 1 else "Confusion tables")
    blocks = [*leading, *confusions, *closing]
    return Report("oda", f"UniODA of {sample.data.name}", blocks, page, sheet, result.complete)


def _without_p(block: Block) -> Block:
    if not isinstance(block, TableBlock) or "p" not in block.places:
        return block
    return replace(block.blanked("p", "method", "limit", "significant"), caption="")


def _answer(result: OdaResult, ranked: list[Analysed]) -> Iterator[str]:
    sample, outcome = result.sample, shorten(result.sample.outcome)
    significant = [each for each in ranked if meets(each.significance.p, result.limit)]
    if not ranked:
        yield f"No attribute gives a rule for {outcome}."
        return
    tested = sample.study.is_simple_sample
    best = (significant or ranked)[0] if tested else ranked[0]
    rule, ess = shorten(sample.rule_in_words(best.attribute, best.fit), 200), best.fit.confusion.ess
    if not tested:
        yield f"The best rule for {outcome}, which is untested, is: {rule}."
    elif significant:
        which = "best" if best is ranked[0] else "best significant"
        yield f"The {which} rule for {outcome} is: {rule}."
    else:
        yield f"No attribute tells the classes of {outcome} apart significantly."
        yield f"The best rule is: {rule}."
    held = f" Leaving one out, its ESS is {float(best.left_out.ess):z.1f}." if best.left_out else ""
    p = f" ({shared.p_phrase(best.significance)})" if tested else ""
    strength = f"{float(ess):z.1f}: {strength_in_words(ess)}"
    yield f"Its ESS, from 0 for chance to 100, is {strength}{p}.{held}"
    if not tested:
        yield untested(sample.study)
    elif result.tests > 1:
        names = [shorten(each.attribute.name) for each in significant]
        named = f": {listed(names)}" if names else ""
        yield (
            f"Significant at Šidák's limit of {result.limit:.3g}: {len(significant):,} "
            f"of {result.tests:,} attributes{named}."
        )
    for each in [x for x in ranked if x.ranking][:_RANKINGS_TOLD]:
        assert each.ranking
        tests, pairs = len(each.ranking.comparisons), math.comb(len(each.fit.table), 2)
        yield (
            f"By its share of {shorten(sample.classes[sample.event])}, "
            f"{shorten(each.attribute.name)} ranks "
            f"{shorten(tables.ranking_text(each, each.ranking), 400)}. Tests used: {tests:,}, "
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
    if short := [each.attribute.name for each in analysed if len(each.fit.order) < len(classes)]:
        yield f"Some class is never predicted by {listing(short, 20)}."
    ordered = [each.attribute.name for each in analysed if each.attribute.ordered]
    if options.range_test and len(classes) > 2:
        yield "There is no range test for more than two classes, so this is UniODA alone."
    elif options.range_test and ordered:
        yield f"The range test is for categorical attributes, and not for {listing(ordered, 20)}."
    large = [each.attribute.name for each in analysed if not each.left_out]
    if options.leave_one_out and large:
        yield f"There are too many values to leave one out for {listing(large, 20)}."
    too_few = any(0 < each.significance.shuffles * result.limit < 10 for each in analysed)
    if too_few and not options.stop_early:
        yield "The shuffles are few for so low a limit. See their confidence, or take more."


def _figure(ranked: list[Analysed]) -> Iterator[Bars]:
    shown, title = ranked[:_MOST_SHOWN], "How well each attribute classifies"
    caption = (
        "On the training cases. An attribute with more values scores higher by chance, "
        "so see its p."
    )
    if len(ranked) > _MOST_SHOWN:
        caption += f" These are the best {_MOST_SHOWN} of {len(ranked):,}."
    names = [shorten(each.attribute.name) for each in shown]
    values = [float(each.fit.confusion.ess) for each in shown]
    if len(ranked) > 1:
        yield Bars("plot", title, caption, "ESS", names, values, [(25, "moderate"), (50, "strong")])


def _confusions(result: OdaResult, ranked: list[Analysed]) -> Iterator[TableBlock]:
    for rank, (attribute, fit, _, left_out, _) in enumerate(ranked, 1):
        name, sample = shorten(attribute.name), result.sample
        yield shared.confusion_table(
            f"confusion_{rank}", f"{name}: training", sample, fit.confusion
        )
        if left_out:
            title = f"{name}: leaving one out"
            yield shared.confusion_table(f"left_out_{rank}", title, sample, left_out)


def _settings(result: OdaResult) -> list[Fact]:
    options = result.options
    return [
        Fact("Prior Weighting", "yes" if options.prior_weighting else "no"),
        Fact("Alpha", float(options.alpha)),
        Fact("Most Shuffles", int(options.shuffles)),
        Fact("Seed", result.sample.data.seed),
        *(Fact("Direction", direction_text(*each)) for each in options.directions.items()),
    ]
