"""An average over the lattice as a Report."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.average import tables
from engine.analyses.average.methods_text import class_name, sentences
from engine.analyses.average.result import Average
from engine.analyses.description import data_facts, folded, unconverged_notice, variables_table
from engine.analyses.posterior import blocks as shared
from engine.analyses.search.report import chance_warning
from engine.errors import counted, shorten
from engine.report.blocks import Block, Fact, Facts, Folded, Map, Note, Report
from engine.report.export.methods_text import methods_note
from engine.search.ranking import TIE

_ROWS_MAPPED = 200


def average_report(result: Average) -> Report:
    data, coverage, directed = result.data, result.coverage, _of_variables(result)
    slow = [tables.model_name(result, place) for place in result.unconverged]
    notices = [*data.notices, *result.plan.notices, *shared.sample_notices(result.study)]
    notices += [unconverged_notice(slow)] if slow else []
    title = f"How sure is each {'predictor' if directed else 'relation'}?"
    told = [
        *sentences(result.plan, result.options, coverage.levels is None),
        f"Of {coverage.evaluated:,} models evaluated, {len(result.kept.entries):,} were kept.",
    ]
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        Note("notices", notices, "notice"),
        Note("seen", tuple(_seen(result)), title="What was seen"),
        *shared.inclusion_figure(title, _named(result, _terms(result)), result.complete),
        *_map(result),
        tables.variables(result),
        tables.relations(result),
        tables.constraints(result),
        tables.models(result),
    ]
    keys, predictions = [block.key for block in blocks], tables.predictions(result)
    blocks += [
        predictions,
        _coverage_facts(result),
        data_facts(data, *result.entropies),
        _settings(result),
        variables_table(data),
        methods_note(told, result.study, used=data),
    ]
    page: list[str | Folded] = [
        *keys,
        Folded(predictions.title, ["predictions"]),
        *folded(["methods", "coverage", "data", "settings", "variables"]),
    ]
    sheet = [key for key in keys if key not in ("inclusion_plot", "map")]
    sheet += ["predictions", "coverage", "data", "settings", "variables"]
    return Report(
        "average", f"Model averaging of {data.name}", blocks, page, sheet, result.complete
    )


def _of_variables(result: Average) -> bool:
    """In a neutral system, and among chains, it is the relations that are in question."""
    return result.plan.system.directed and result.plan.models != "chain"


def _terms(result: Average) -> dict[int, float]:
    variables = tables.ranked(result, single=True) if _of_variables(result) else {}
    return variables | tables.ranked(result, single=False)


def _named(result: Average, percents: dict[int, float]) -> dict[str, float]:
    return {tables.relation_name(result, each): percent for each, percent in percents.items()}


def _widest(percents: dict[int, float]) -> dict[int, float]:
    """Those with support, less any that lies within another which has as much."""
    grades = {each: shared.support(percent) for each, percent in percents.items()}
    supported = [each for each in grades if grades[each] != shared.NO_SUPPORT]
    return {
        own: percents[own]
        for own in supported
        if not any(own != x and not own & ~x and grades[own] == grades[x] for x in supported)
    }


def _answer(result: Average) -> Iterator[str]:
    data, coverage, kept = result.data, result.coverage, result.kept
    relations = _named(result, _widest(tables.ranked(result, single=False)))
    best = kept.entries[0]
    if not result.complete:
        yield shared.unfinished_headline(_named(result, _terms(result)))
    elif result.scale.criterion("bic", best.entropy, best.df) < -TIE:
        yield "No model evaluated is worth its complexity: the bottom model has a better BIC."
        yield "So the inclusions below say little. Search up from the bottom, or for more levels."
    elif data.dv is None or not _of_variables(result):
        yield shared.headline(
            "Relations", relations, "No relation has a probability of 50% or more."
        )
    else:
        dv, variables = shorten(data.variables[data.dv].name), tables.ranked(result, single=True)
        nothing = f"No predictor of {dv} has a probability of 50% or more."
        yield shared.headline(f"Predictors of {dv}", _named(result, variables), nothing)
        if interactions := shared.headline("Interactions", relations, ""):
            yield interactions
    yield shared.weights_in_words(kept.probabilities, shorten(tables.model_name(result, 0), 80))
    if coverage.exhaustive:
        yield f"This is exhaustive over the {coverage.evaluated:,} {class_name(result.plan)}."
    else:
        models = f"{coverage.evaluated:,} model{'s' * (coverage.evaluated > 1)}"
        yield f"The probabilities are conditional on the {models} evaluated."
        yield from _last_level(result) if coverage.open else ()
    if result.plan.family.state_based and coverage.levels:
        yield from chance_warning(coverage.evaluated // coverage.levels, result.scale)
    if not result.complete:
        yield "Incomplete: the work was stopped before its end."


def _seen(result: Average) -> Iterator[str]:
    coverage, plan, kept = result.coverage, result.plan, result.kept
    bounded = coverage.evaluated - coverage.scored
    if coverage.exhaustive:
        yield f"All {coverage.evaluated:,} {class_name(plan)} were evaluated."
    else:
        size = f", out of {counted(coverage.class_size)}" if coverage.class_size else ""
        yield (
            f"A search of width {plan.width} went {'up' if plan.up else 'down'} "
            f"{coverage.levels} level{'s' * (coverage.levels != 1)} from "
            f"{shorten(plan.family.name(plan.start), 80)}. In all, {coverage.evaluated:,} "
            f"{class_name(plan)} were evaluated{size}. The unseen ones can hold any "
            "amount of probability."
        )
    if bounded and coverage.levels is not None:
        yield (
            f"A bound proved {bounded:,} of them to lie outside the window. The window has "
            f"{kept.share:.1%} of the probability of the other {coverage.scored:,}."
        )
    else:
        skipped = f" A bound showed {bounded:,} to have next to none, so they were not scored."
        yield f"The window has {kept.share:.1%} of their probability.{skipped * bool(bounded)}"
    yield "Every model had the same prior probability."
    if plan.models == "chain":
        yield "Every chain has every variable, so only the relations can be compared."
    elif plan.models != "all" and plan.system.free.bit_count() > 1:
        yield f"Averaging over {plan.models} models alone can understate inclusion. Try all models."
    if result.complete and not coverage.exhaustive:
        yield from _edge(result)


def _edge(result: Average) -> Iterator[str]:
    coverage, entries = result.coverage, result.kept.entries
    if done := coverage.completion:
        change = (
            f"The largest change in inclusion was {done.change:.1f} points, for "
            f"{shorten(tables.relation_name(result, done.changed), 80)}."
        )
        yield (
            f"Completing the window evaluated {done.models:,} more models, which have "
            f"{done.added:.1%} of the probability. {change * (done.change > 0)}"
        ).strip()
    if not coverage.open:
        yield (
            "Every parent and child of a kept model was evaluated. That closes the window locally, "
            "but proves nothing about distant models."
        )
        return
    advice = "The budget was spent: raise it." if done else "Complete the window to see them."
    yield (
        f"Kept models with neighbours that were not evaluated: {coverage.open:,} of "
        f"{len(entries):,}. {advice}"
    )


def _last_level(result: Average) -> Iterator[str]:
    plan, level = result.plan, result.coverage.levels
    end = plan.family.top if plan.up else plan.family.bottom
    if last := sum(each.level == level and each.model != end for each in result.kept.entries):
        yield (
            f"Kept models on the last level searched: {last:,}. More levels may change the result."
        )


def _map(result: Average) -> list[Map]:
    kept = result.kept
    terms = [each for each in _terms(result) if each in kept.holders]
    terms = sorted(terms, key=lambda each: -round(kept.inclusion[each], 9))[:_ROWS_MAPPED]
    cells = np.zeros((len(kept.entries), len(terms)), np.int8)
    for at, term in enumerate(terms):
        cells[kept.holders[term], at] = 1
    labels = [tables.relation_name(result, term) for term in terms]
    return shared.model_map(labels, kept.probabilities, cells, ["In the model"])


def _coverage_facts(result: Average) -> Facts:
    coverage, kept = result.coverage, result.kept
    facts = [
        Fact("Exhaustive", "yes" if coverage.exhaustive else "no"),
        Fact("Models in the Class", coverage.class_size or "not counted"),
        Fact("Models Evaluated", coverage.evaluated),
        Fact("Models Scored", coverage.scored),
        Fact("Models Kept", len(kept.entries)),
        Fact("Their Share of Those Scored", kept.share),
        Fact("Probability of the Best Five", float(kept.probabilities[: shared.BEST].sum())),
    ]
    if result.complete:
        facts.append(Fact("Kept With Unevaluated Neighbours", coverage.open))
    if done := coverage.completion:
        facts += [Fact("Share Added", done.added), Fact("Largest Change, Points", done.change)]
    return Facts("coverage", "Coverage", facts)


def _settings(result: Average) -> Facts:
    plan, options = result.plan, result.options
    facts = [
        Fact("Data File", result.data.name),
        Fact("Models to Consider", class_name(plan)),
        *shared.window_facts(options),
    ]
    if result.coverage.levels is not None:
        facts += [
            Fact("Search Direction", "up" if plan.up else "down"),
            Fact("Starting Model", plan.family.name(plan.start)),
            Fact("Search Width", plan.width),
            Fact("Search Levels", plan.levels),
            Fact("Search Sorted By", plan.sort_by),
            Fact(
                "Complete the Window",
                f"up to {options.budget:,} models" if options.complete_window else "no",
            ),
        ]
    return Facts("settings", "Settings", facts)
