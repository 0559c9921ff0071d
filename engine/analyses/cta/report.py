"""A tree as a Report."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from engine.analyses.cta.methods_text import tree_sentences
from engine.analyses.cta.result import TreeResult
from engine.analyses.oda import blocks as shared
from engine.analyses.oda.measures import strength_in_words
from engine.errors import shorten
from engine.report.blocks import Block, Branch, Column, Fact, Note, Outline, Report, TableBlock
from engine.report.claims import untested
from engine.report.prose import in_state, listed
from engine.report.tables import p_column, titled_table

_NODES_DRAWN = 255
_LONGEST_CONDITION = 240


def tree_report(result: TreeResult) -> Report:
    sample, tree = result.sample, result.grown.tree
    leading: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        Note("notices", (*shared.sample_notices(sample), *_notices(result)), "notice"),
        *_figure(result),
        _performance(result),
    ]
    if tree.split:
        confusion = shared.confusion_table("confusion", "Confusion table", sample, tree.confusion)
        leading += [_staging(result), confusion]
    nodes, methods = _nodes(result), tree_sentences(sample.study, result.options)
    nodes = nodes if sample.study.is_simple_sample else nodes.blanked("p")
    unclassified = Fact("Unclassified", _unclassified(result))
    closing = shared.closing_blocks(sample, _settings(result), methods, unclassified)
    page, sheet = shared.layout(leading, [nodes], "Every node")
    title = f"Classification tree of {sample.data.name}"
    return Report("cta", title, [*leading, nodes, *closing], page, sheet, result.complete)


def odds(share: Fraction) -> str:
    """A share as odds such as 3:1, rounded half up."""
    if share in (0, 1):
        return "1:0" if share else "0:1"
    ratio = math.floor(max(share / (1 - share), 1 / share - 1) + Fraction(1, 2))
    return f"1:{ratio}" if share < Fraction(1, 2) else f"{ratio}:1"


def _event(result: TreeResult) -> str:
    sample = result.sample
    return in_state(shorten(sample.outcome), shorten(sample.classes[sample.event]))


def _unclassified(result: TreeResult) -> int:
    return sum(result.grown.tree.counts) - result.grown.tree.confusion.cases


def _answer(result: TreeResult) -> Iterator[str]:
    tree, outcome = result.grown.tree, shorten(result.sample.outcome)
    if not tree.split:
        roots = result.grown.roots
        why = "no split survives pruning" if roots else "no attribute is eligible to split on"
        yield f"There is no tree for {outcome}: {why}."
    else:
        used = dict.fromkeys(
            shorten(node.split.attribute.name) for node, _ in result.places if node.split
        )
        ess, shares = tree.confusion.ess, [float(result.share(leaf)) for leaf in tree.leaves]
        yield (
            f"A tree on {listed(list(used))} makes {len(shares):,} groups, with {min(shares):.0%} "
            f"to {max(shares):.0%} of {_event(result)}."
        )
        yield (
            f"Its ESS, from 0 for chance to 100, is {float(ess):z.1f}: {strength_in_words(ess)}. "
            "That is a training figure, and so optimistic: cross-validate it."
        )
        if not result.sample.study.is_simple_sample:
            yield untested(result.sample.study)
        if lost := _unclassified(result):
            yield (
                f"Unclassified, for want of a value that their path needs: {lost:,} of "
                f"{sum(tree.counts):,} cases."
            )
    if not result.complete:
        yield f"Incomplete: only {result.grown.done} of {result.grown.roots} roots were tried."
    if result.grown.cut_short:
        yield (
            f"The enumeration was cut short after the strongest {result.grown.done:,} of "
            f"{result.grown.roots:,} roots. With more effort it goes on."
        )


def _notices(result: TreeResult) -> Iterator[str]:
    if len(result.places) > _NODES_DRAWN:
        yield (
            f"The tree has over {_NODES_DRAWN} nodes, so it is not drawn. Raise the "
            "minimum leaf size."
        )


def _performance(result: TreeResult) -> TableBlock:
    sample, tree = result.sample, result.grown.tree
    models = [("The tree", len(tree.leaves), tree.confusion)] if tree.split else []
    if singles := sample.fits(sample.rows):
        attribute, fit = max(singles, key=lambda each: each[1].confusion.ess)
        rule = shorten(sample.rule_in_words(attribute, fit), _LONGEST_CONDITION)
        models.append((f"The best single rule: {rule}", len(fit.order), fit.confusion))
    columns = (
        Column("cases", "Cases", "integer", help="Those classified."),
        Column("groups", "Groups", "integer"),
        shared.ESS,
        shared.ESP,
        shared.ACCURACY,
        shared.EFFICIENCY,
        Column("esp_efficiency", "ESP efficiency", "number", ".2f"),
        Column("model", "Model"),
    )
    rows = []
    for name, groups, table in models:
        ess, esp = float(table.ess), float(table.esp)
        efficiencies = ess / groups, esp / groups
        rows.append((table.cases, groups, ess, esp, table.accuracy, *efficiencies, name))
    return titled_table("performance", "Performance in training", columns, rows, sortable=False)


def _staging(result: TreeResult) -> TableBlock:
    columns = (
        Column("stage", "Stage", "integer"),
        Column("cases", "Cases", "integer"),
        Column("share", "Share", "number", ".4f", f"Of its cases, those with {_event(result)}."),
        Column("odds", "Odds", "state", help="The same, rounded."),
        Column(
            "predicts", "Predicts", "state", help="The class that its side of the last rule names."
        ),
        Column("conditions", "Conditions"),
    )
    rows = []
    for at, stage in result.stages.items():
        place = result.places[at]
        share, predicts = result.share(place.node), result.sample.classes[place.node.predicts]
        cases, conditions = sum(place.node.counts), "; ".join(place.conditions)
        rows.append((stage, cases, float(share), odds(share), predicts, conditions))
    return titled_table("staging", f"Stages of {_event(result)}", columns, rows)


def _nodes(result: TreeResult) -> TableBlock:
    classes = result.sample.classes
    columns = (
        Column("depth", "Depth", "integer"),
        Column("condition", "Condition"),
        *(Column(f"cases_{at + 1}", shorten(name), "integer") for at, name in enumerate(classes)),
        Column("splits_on", "Splits on", "state"),
        shared.ESS,
        p_column("Of the split, among the node's own cases."),
        Column("stage", "Stage", "integer"),
    )
    rows = []
    for at, (node, path) in enumerate(result.places):
        condition = str(path[-1]) if path else "All cases"
        test: tuple[Any, ...] = (None, None, None)
        if split := node.split:
            ess = float(split.fit.confusion.ess)
            test = (split.attribute.name, ess, shared.p_cell(split.significance))
        rows.append((len(path), condition, *node.counts, *test, result.stages.get(at)))
    return titled_table("nodes", "Nodes", columns, rows, sortable=False)


def _figure(result: TreeResult) -> list[Outline]:
    if not 1 < len(result.places) <= _NODES_DRAWN:
        return []
    branches = []
    for at, (node, path) in enumerate(result.places):
        if split := node.split:
            remark = f"splits on {shorten(split.attribute.name)}"
            if result.sample.study.is_simple_sample:
                remark += f", {shared.p_phrase(split.significance)}"
        else:
            predicted = shorten(result.sample.classes[node.predicts])
            remark = f"stage {result.stages[at]}, predicts {predicted}"
        label = shorten(str(path[-1]), _LONGEST_CONDITION) if path else "All cases"
        share = None if split else float(result.share(node))
        branches.append(Branch(len(path), label, f"n = {sum(node.counts):,}; {remark}", share))
    caption = (
        "Follow the conditions that a case meets, down and to the right. A leaf's bar is its "
        "share, and the dotted line that of all cases."
    )
    overall = float(result.share(result.grown.tree))
    return [Outline("tree", "The tree", caption, _event(result), branches, overall)]


def _settings(result: TreeResult) -> tuple[Fact, ...]:
    options = result.options
    return (
        Fact("Growth", options.growth),
        Fact("Pruned", "yes" if options.prune else "no"),
        Fact("Alpha", float(options.alpha)),
        Fact("Minimum Leaf", int(options.min_leaf)),
        Fact("Maximum Depth", int(options.max_depth)),
        Fact("Stable Splits Only", "yes" if options.stable else "no"),
        Fact("Seed", result.sample.data.seed),
    )
