"""Rules or itemsets as a Report."""

from collections.abc import Iterator
from dataclasses import replace

from engine.analyses.description import folded
from engine.analyses.rules import tables
from engine.analyses.rules.methods_text import method_sentences
from engine.analyses.rules.options import USUAL_M
from engine.analyses.rules.result import Discovery
from engine.analyses.rules.wording import sentence
from engine.errors import listing, shorten
from engine.report.blocks import (
    Block,
    Fact,
    Facts,
    Folded,
    Note,
    Point,
    Report,
    Scatter,
    TableBlock,
)
from engine.report.claims import untested
from engine.report.export.methods_text import methods_note
from engine.report.prose import quantity

_SENTENCES = 10
_POINTS = 2000


def rules_report(result: Discovery) -> Report:
    split, options = result.split, result.plan.options
    notices = [*split.discovery.notices, *(split.holdout.notices if split.holdout else ())]
    trusted, studies = _trusted(result), filter(None, [split.study])
    gaps = (
        "left its case out of the patterns of that variable,"
        if split.discovery.gaps
        else "gave no item"
    )
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result, trusted)), "answer"),
        Note("notices", (*dict.fromkeys(notices), *_advice(result)), "notice"),
        Note("sentences", tuple(_sentences(result, trusted)), title="In words"),
        *_plot(result, trusted),
        *_tables(result),
        _data(result),
        _settings(result),
        methods_note(method_sentences(result), *studies, of_ra=False, missing=gaps),
    ]
    page: list[str | Folded] = ["answer", "notices", "sentences", "plot"]
    page += ["patterns", "holdout"] if result.patterns else ["holdout"]
    page += [Folded("The correction for the size of the search", ["layers"])]
    page += folded(["methods", "data", "settings"])
    sheet = ["answer", "notices", "sentences", "patterns", "holdout", "layers", "data", "settings"]
    title = f"{'Itemsets' if options.itemsets else 'Rules'} in {split.discovery.name}"
    return Report("rules", title, blocks, page, sheet, result.complete)


def _tables(result: Discovery) -> list[TableBlock]:
    held_out = [tables.holdout(result, result.evaluation)] if result.evaluation else []
    found = [tables.patterns(result), *held_out]
    if result.is_tested:
        return [*found, tables.layers(result)]
    verdicts = ("p", "log10_p", "sound", "passed", "failed", *tables.holdout_keys(result))
    return [replace(table.blanked(*verdicts), caption="") for table in found]


def _trusted(result: Discovery) -> list[bool | None]:
    """Whether each pattern passes the holdout, or else the correction. None if it has no test."""
    if result.is_tested and (evaluation := result.evaluation):
        critical = evaluation.critical
        return [not each.failed(critical) if each.verdicts else None for each in evaluation.tested]
    return list(map(result.is_sound, result.patterns))


def _answer(result: Discovery, trusted: list[bool | None]) -> Iterator[str]:
    options, found = result.plan.options, len(result.patterns)
    noun = "itemset" if options.itemsets else "rule"
    correction = "survives the correction for the size of the search"
    check = "passes on the holdout cases" if result.evaluation else correction
    if not found:
        yield f"No {noun} {'qualifies' if result.complete else 'has been found yet'}."
    elif True in trusted:
        yield sentence(result, result.patterns[trusted.index(True)])
    elif False in trusted:
        yield f"No {noun} found {check}."
    elif not result.is_tested:
        yield f"The best {noun} is untested. {sentence(result, result.patterns[0])}"
    else:
        yield f"No test applies to any {noun} found."
    so_far = "" if result.complete else " so far"
    if found == options.top:
        yield (
            f"These are the best {found:,}{so_far} by {options.rank_by}, among "
            f"{result.plan.cases:,} cases."
        )
    elif found and result.complete:
        yield (
            f"Only {found:,} qualif{'y' if found > 1 else 'ies'} among the {result.plan.cases:,} "
            f"cases, though {options.top:,} were asked for. They are ranked by {options.rank_by}."
        )
    elif result.complete and options.filter != "none":
        yield (
            f"With n = {result.plan.cases:,}, none both passes the filter and meets the minimums."
        )
    if result.split.study and not result.is_tested:
        yield untested(result.split.study)
    elif found:
        yield from _chance(result, trusted)
    if result.size < options.largest:
        where = "" if options.itemsets else " on the left"
        yield (
            f"The search covered every {noun} of up to {quantity(result.size, 'item')}{where}. "
            "Longer ones would take a while: set Most Items to search them too."
        )
    if not result.complete:
        yield "Incomplete: the search was stopped, so better ones may exist."


def _chance(result: Discovery, trusted: list[bool | None]) -> Iterator[str]:
    options, tested = result.plan.options, len(trusted) - trusted.count(None)
    if evaluation := result.evaluation:
        untested = f" No chosen test applies to {trusted.count(None):,}." if None in trusted else ""
        passed = f"{trusted.count(True):,} of {len(trusted):,}"
        yield f"Passed on {evaluation.cases:,} holdout cases: {passed}.{untested}"
        longer = any(len(each.pattern.items) > 1 for each in result.patterns)
        if longer and not options.itemsets and "improvement" not in options.holdout_tests:
            yield "That doesn't show that every item on the left matters: add the improvement test."
    elif True in trusted and False in trusted:
        yield (
            f"Surviving the correction for the size of the search: {trusted.count(True):,} of "
            f"{tested:,}, marked as sound. The others may be chance: test them on holdout cases."
        )
    elif False in trusted:
        yield "All may be chance. Search fewer items, or test them on holdout cases."
    elif tested:
        yield (
            "All survive the correction for the size of the search, which holds the chance of any "
            f"false finding to {100 * options.alpha:g}%."
        )


def _advice(result: Discovery) -> Iterator[str]:
    options = result.plan.options
    if options.rank_by in ("strength", "lift") and not options.m:
        yield (
            f"Ranking by plain {options.rank_by} favours rules that cover very few cases, and can "
            f"be slow. Try an m-estimate, with m = {USUAL_M}."
        )
    if not result.plan.layers and not result.patterns:
        yield (
            "The items that are allowed can form no pattern: each must occur among the searched "
            "cases, and a variable is used only once."
        )
    if held_out := result.held_out:
        used = {item for x in result.patterns for item in (*x.pattern.items, x.pattern.right)}
        if absent := [result.label(i) for i in used if i is not None and not held_out.counts[i]]:
            yield f"No holdout case has {listing(sorted(absent))}. Are they spelt otherwise there?"


def _sentences(result: Discovery, trusted: list[bool | None]) -> Iterator[str]:
    doubt = " It failed on the holdout cases." if result.evaluation else " It may be chance."
    for at, counted in enumerate(result.patterns[:_SENTENCES]):
        yield f"{at + 1}. {sentence(result, counted)}{doubt if trusted[at] is False else ''}"


def _plot(result: Discovery, trusted: list[bool | None]) -> Iterator[Scatter]:
    itemsets, m = result.plan.options.itemsets, result.plan.m
    points = [
        Point(each.support, each.leverage if itemsets else each.lift(m) or 0.0, str(rank))
        for rank, each in enumerate(result.patterns[:_POINTS], 1)
    ]
    legend = (
        ("Passed on holdout", "Not confirmed") if result.evaluation else ("Sound", "May be chance")
    )
    caption = (
        "The best are labelled with their ranks, where there is room. Those high and "
        "to the right matter most."
    )
    if len(result.patterns) > _POINTS:
        caption += f" Only the best {_POINTS:,} are drawn."
    title, filled = "How common, and how surprising", [x is True for x in trusted[:_POINTS]]
    x_label = "Coverage, in cases" if itemsets else "Support, in cases"
    y_label = "Leverage, in cases" if itemsets else "Lift estimate" if m else "Lift"
    if points:
        yield Scatter("plot", title, caption, x_label, y_label, points, filled, legend)


def _data(result: Discovery) -> Facts:
    items = int((result.covers.counts > 0).sum())
    facts: dict[str, float] = {
        "Cases": result.plan.cases,
        "Items": items,
        "Found": len(result.patterns),
    }
    if evaluation := result.evaluation:
        facts |= {"Holdout Cases": evaluation.cases, "Adjusted Critical Value": evaluation.critical}
    return Facts.of("data", "Data", facts)


def _settings(result: Discovery) -> Facts:
    options = result.plan.options
    lists = {
        "Items": options.items,
        "Left Side": options.lhs,
        "Right Side": options.rhs,
        "Contrast": options.contrast,
    }
    facts = [
        Fact("Data File", result.split.discovery.name),
        Fact("Find", "itemsets" if options.itemsets else "rules"),
        Fact("Ranked By", options.rank_by),
        Fact("Number Asked For", int(options.top)),
        Fact("Most Items", result.size),
        Fact("Filter", options.filter),
        Fact("Alpha", float(options.alpha)),
        *([Fact("m", float(options.m))] if options.m else []),
        *(Fact(label, shorten("; ".join(names), 500)) for label, names in lists.items() if names),
        *(Fact(f"Minimum {n.capitalize()}", float(x)) for n, x in options.minimums.items()),
    ]
    return Facts("settings", "Settings", facts)
