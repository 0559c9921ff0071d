"""An average over the lattice as a Report."""

import math
from collections.abc import Iterator

import numpy as np

from engine.analyses.average import tables
from engine.analyses.average.methods_text import class_name, sentences
from engine.analyses.average.result import Average
from engine.analyses.description import data_facts, folded, unconverged_notice, variables_table
from engine.analyses.posterior import blocks as shared
from engine.errors import counted, shorten
from engine.loglinear.chi_square import log_tail
from engine.report.blocks import Block, Facts, Folded, Map, Note, Report
from engine.report.export.methods_text import methods_note
from engine.report.prose import listed
from engine.search.measures import Scale
from engine.search.ranking import TIE

_ROWS_MAPPED = 200


def average_report(result: Average) -> Report:
    data, coverage = result.data, result.coverage
    unconverged = [tables.model_name(result, place) for place in result.unconverged]
    notices = [
        *data.notices,
        *result.plan.notices,
        *shared.sample_notices(result.study, result.effect),
    ]
    notices += [unconverged_notice(unconverged)] if unconverged else []
    question = f"How sure is each {'predictor' if _asks_about_variables(result) else 'relation'}?"
    methods = [
        *sentences(result.plan, result.options, coverage.levels is None),
        f"Of {coverage.evaluated:,} models evaluated, {len(result.kept.entries):,} were kept.",
        *shared.sample_sentences(result.study, result.effect),
    ]
    blocks: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        Note("notices", notices, "notice"),
        Note("seen", tuple(_coverage_lines(result)), title="What was seen"),
        *shared.inclusion_figure(question, _named(result, _terms(result)), result.complete),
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
        data_facts(result.study, data, result.entropies),
        _settings(result),
        variables_table(data),
        methods_note(methods, result.study, used=data),
    ]
    details = ["coverage", "data", "settings", "variables"]
    folds = [Folded(predictions.title, ["predictions"]), *folded(["methods", *details])]
    sheet = [key for key in keys if key not in ("inclusion_plot", "map")]
    sheet += ["predictions", *details]
    title = f"Model averaging of {data.name}"
    return Report("average", title, blocks, [*keys, *folds], sheet, result.complete)


def _asks_about_variables(result: Average) -> bool:
    """False in a neutral system and among chains, where only the relations are in question."""
    return result.plan.system.directed and result.plan.models != "chain"


def _terms(result: Average) -> dict[int, float]:
    variables = tables.ranked(result, single=True) if _asks_about_variables(result) else {}
    return variables | tables.ranked(result, single=False)


def _named(result: Average, percents: dict[int, float]) -> dict[str, float]:
    return {tables.relation_name(result, each): percent for each, percent in percents.items()}


def _widest(percents: dict[int, float]) -> dict[int, float]:
    """The relations with support, less any that lies within another of the same grade."""
    grades = {each: shared.support(percent) for each, percent in percents.items()}
    supported = [each for each in grades if grades[each] != shared.NO_SUPPORT]
    return {
        inner: percents[inner]
        for inner in supported
        if not any(inner != x and not inner & ~x and grades[inner] == grades[x] for x in supported)
    }


def _answer(result: Average) -> Iterator[str]:
    data, coverage, kept = result.data, result.coverage, result.kept
    relations = _named(result, _widest(tables.ranked(result, single=False)))
    best = kept.entries[0]
    if not result.complete:
        yield shared.unfinished_headline(_named(result, _terms(result)))
    elif not data.adjusted and result.scale.criterion("bic", best.entropy, best.df) < -TIE:
        yield "No model evaluated is worth its complexity: the bottom model has a better BIC."
        yield "So the inclusions below say little. Search up from the bottom, or for more levels."
    elif data.dv is None or not _asks_about_variables(result):
        nothing = "No relation has a probability of 50% or more."
        yield shared.headline("Relations", relations, nothing)
    else:
        dv, variables = shorten(data.variables[data.dv].name), tables.ranked(result, single=True)
        nothing = f"No predictor of {dv} has a probability of 50% or more."
        yield shared.headline(f"Predictors of {dv}", _named(result, variables), nothing)
        if interactions := shared.headline("Interactions", relations, ""):
            yield interactions
    if data.adjusted:
        yield f"Every model adjusts for {listed(list(map(shorten, data.adjusted)))}."
    yield shared.weights_in_words(kept.probabilities, shorten(tables.model_name(result, 0), 80))
    if coverage.exhaustive:
        yield f"This is exhaustive over the {coverage.evaluated:,} {class_name(result.plan)}."
    else:
        models = f"{coverage.evaluated:,} model{'s' if coverage.evaluated > 1 else ''}"
        yield f"The probabilities are conditional on the {models} evaluated."
        yield from _last_level(result) if coverage.open else ()
    if result.plan.family.state_based and coverage.levels:
        yield from _chance_warning(coverage.evaluated // coverage.levels, result.scale)
    if not result.complete:
        yield "Incomplete: the work was stopped before its end."


def _chance_warning(components: int, scale: Scale) -> Iterator[str]:
    """Warn if one of so many components would likely improve dBIC, though all were noise."""
    if components * math.exp(log_tail(scale.penalty("bic"), 1)) >= 0.5:
        yield (
            "Among so many components, some improve dBIC by chance. Trust those that gain far "
            "more than the rest, or that hold up in validation."
        )


def _coverage_lines(result: Average) -> Iterator[str]:
    coverage, plan, kept = result.coverage, result.plan, result.kept
    bounded = coverage.evaluated - coverage.scored
    if coverage.exhaustive:
        yield f"All {coverage.evaluated:,} {class_name(plan)} were evaluated."
    else:
        size = f", out of {counted(coverage.class_size)}" if coverage.class_size else ""
        yield (
            f"A search of width {plan.width} went {'up' if plan.up else 'down'} "
            f"{coverage.levels} level{'' if coverage.levels == 1 else 's'} from "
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
        yield f"The window has {kept.share:.1%} of their probability.{skipped if bounded else ''}"
    yield "Every model had the same prior probability."
    if plan.models == "chain":
        yield "Every chain has every variable, so only the relations can be compared."
    elif plan.models != "all" and plan.system.free.bit_count() > 1:
        yield f"Averaging over {plan.models} models alone can understate inclusion. Try all models."
    if result.complete and not coverage.exhaustive:
        yield from _unexplored_neighbours(result)


def _unexplored_neighbours(result: Average) -> Iterator[str]:
    coverage, entries = result.coverage, result.kept.entries
    if done := coverage.completion:
        line = (
            f"Completing the window evaluated {done.models:,} more models, which have "
            f"{done.added:.1%} of the probability."
        )
        if done.change > 0:
            name = shorten(tables.relation_name(result, done.changed), 80)
            line += f" The largest change in inclusion was {done.change:.1f} points, for {name}."
        yield line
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
    coverage, completion = result.coverage, result.coverage.completion
    facts: dict[str, str | float | None] = {
        "Exhaustive": "yes" if coverage.exhaustive else "no",
        "Models in the Class": coverage.class_size or "not counted",
        "Models Evaluated": coverage.evaluated,
        "Models Scored": coverage.scored,
        **shared.window_facts(result.kept.probabilities, result.kept.share),
        "Kept With Unevaluated Neighbours": coverage.open if result.complete else None,
    }
    if completion:
        facts |= {"Share Added": completion.added, "Largest Change, Points": completion.change}
    return Facts.of("coverage", "Coverage", facts)


def _settings(result: Average) -> Facts:
    plan, options = result.plan, result.options
    settings: dict[str, str | int] = {
        "Data File": result.data.name,
        "Models to Consider": class_name(plan),
        **shared.window_settings(options),
    }
    if result.coverage.levels is not None:
        budget = f"up to {options.budget:,} models"
        settings |= {
            "Search Direction": "up" if plan.up else "down",
            "Starting Model": plan.family.name(plan.start),
            "Search Width": plan.width,
            "Search Levels": plan.levels,
            "Search Sorted By": plan.sort_by,
            "Complete the Window": budget if options.complete_window else "no",
        }
    return Facts.of("settings", "Settings", settings)
