"""A search's result as a Report."""

from collections.abc import Iterable, Iterator

from engine.analyses import structural_zeros
from engine.analyses.description import data_facts, echoed, folded, thin_cells, variables_table
from engine.analyses.search.bootstrap import Chosen, chosen_terms
from engine.analyses.search.columns import columns_of
from engine.analyses.search.interaction import interaction_headline, tested_interaction
from engine.analyses.search.methods_text import CRITERIA, search_sentence
from engine.analyses.search.result import SearchResult
from engine.errors import shorten
from engine.inference.claims import ALPHA
from engine.inference.term_tests import is_implied
from engine.report import claims
from engine.report.blocks import Block, Column, Facts, Folded, Note, Plot, Point, Report, TableBlock
from engine.report.export.methods_text import methods_note
from engine.report.prose import as_formula, best_in_words, in_words, listed, quantity, short_formula
from engine.report.tables import Cells, Columns, table_of
from engine.search.levels import Kept

_MEASURES = {
    "bic": "dBIC",
    "aic": "dAIC",
    "information": "Information",
    "alpha": "Alpha",
    "pct-correct": "% Correct",
    "ddf": "dDF",
    "level": "Level",
    "test": "%C(Test)",
}
_LONGEST_NAME_IN_PROSE = 80
_TEST_WARNING = (
    "Don't choose a model by %C(Test). The test rows would then have shaped the model, "
    "and could no longer tell you how well it predicts."
)


def search_report(result: SearchResult) -> Report:
    columns, family, table = columns_of(result), result.plan.family, result.table
    leader = result.simplest_best("bic") if "bic" in result.criteria else None
    name, highlighted = (table[leader].name, [list(table).index(leader)]) if leader else ("", [])

    further = result.further_measures()
    cells = {
        kept: [*(getattr(row, x.key) for x in columns), *(measure(kept) for _, measure in further)]
        for kept, row in table.items()
    }
    columns = (*columns, *(column for column, _ in further))

    def rows(models: Iterable[Kept]) -> list[list[object]]:
        return [cells[kept] for kept in models]

    def best_table(by: str) -> TableBlock:
        title = f"Best Model(s) by {_MEASURES[by]}"
        if by == "information":
            title += f", with all Inc. Alpha < {result.plan.alpha_threshold:g}"
        return TableBlock(f"best_{by}", title, columns, rows(result.best(by)), headings="title")

    blocks: list[Block] = [
        Note("answer", tuple(_answer(result, leader)), "answer", model=name),
        Note("notices", tuple(result.notices), "notice"),
        _plot(result, leader),
        _best_models(result),
        _bootstrap(result),
        TableBlock("models", "Models", columns, rows(table), highlighted, headings="around"),
        data_facts(result.study, result.data, result.entropies),
        variables_table(
            result.data, (x.variables for y in table for x in family.components(y.model))
        ),
        _settings(result),
        Note("levels", tuple(_level_lines(result)), title="Searching levels", split=True),
        *map(best_table, result.criteria),
        Note("test_warning", (_TEST_WARNING,) if "test" in result.criteria else ()),
        _methods(result, leader),
    ]
    if leader:
        blocks.append(thin_cells(result.data, name, family.components(leader.model)))
    notices = ["notices", "thin_cells"]
    echo = echoed(result.options.print_settings, result.options.print_variables)
    best = [f"best_{by}" for by in result.criteria]
    details = [*folded(["methods", "data", *echo]), Folded("Searching levels", ["levels"])]
    return Report(
        analysis=result.learned_by()[0],
        title=f"{'SB-Search' if family.state_based else 'Search'} of {result.data.name}",
        blocks=blocks,
        page=["answer", *notices, "plot", "best", "test_warning", "models", "bootstrap", *details],
        sheet=[
            "answer",
            *echo,
            *notices,
            "data",
            "levels",
            "models",
            *best,
            "test_warning",
            "bootstrap",
        ],
        complete=result.complete,
        function_values=result.data.function_values,
    )


def _methods(result: SearchResult, leader: Kept | None) -> Note:
    sentences = [
        search_sentence(result.plan),
        *structural_zeros.methods_sentences(result.options.impossible),
    ]
    if leader:
        row = result.table[leader]
        criterion = "BIC" if result.plan.sort_by == "bic" else CRITERIA["bic"]
        sentences.append(
            f"Of the {result.models_tried:,} models considered, the best kept by {criterion} was "
            f"{shorten(row.name, 200)}."
        )
    if leader and result.complete:
        sentences.append(
            "Each of its terms was tested against the model without it, at a familywise level of "
            f"{ALPHA:g} over all the candidates (Webb 2008)."
        )
        sentences += [*claims.methods(result.study, result.claims), _headline(result, leader)]
    if result.resampled:
        units = "clusters" if result.study.groups_are == "clusters" else "cases"
        count = len(result.resampled)
        sentences.append(f"The search was repeated on {count:,} bootstrap samples of the {units}.")
    return methods_note(sentences, result.study)


def _answer(result: SearchResult, leader: Kept | None) -> Iterator[str]:
    tried = result.models_tried
    if leader is None:
        yield "Function values have no sample size, so no model can be called the best."
        yield f"The table shows the information in each model kept, out of {tried:,} tried."
    else:
        row = result.table[leader]
        yield _headline(result, leader) + (
            " The search was cut short." if result.was_cut_short else ""
        )
        name = row.name if len(row.name) <= _LONGEST_NAME_IN_PROSE else f"Model {row.id}"
        name += as_formula(result.plan.family, leader.model)
        ties = len(result.best("bic")) - 1
        if row.pct_dh is None:
            fit = f"captures {row.information:.1%} of the structure in the data"
        else:
            dv = result.data.variables[result.data.dv or 0].name
            fit = f"removes {row.pct_dh:.1f}% of the uncertainty about {dv}"
        yield (
            f"{name} has the best dBIC of the {len(result.table):,} models kept, out of "
            f"{tried:,} tried{f', tied with {ties} more' if ties else ''}. It {fit}."
            if tried > 1
            else f"{name} is the only model tried. It {fit}."
        )
        why = "since chance could give as much among so many candidates"
        if not tested_interaction(result):
            yield from claims.reservations(result.plan.system, result.claims, why)
        yield from _coverage(result)
        if count := len(result.resampled):
            same = result.resampled.count(result.chosen.model) / count
            yield f"The search chose the same model in {same:.0%} of {quantity(count, 'resample')}."
        yield from _advice(result, leader)
    if not result.complete and result.plan.thorough:
        yield "Incomplete: the search was stopped, and this is its best so far."
    elif not result.complete:
        yield f"Incomplete: only {len(result.levels)} of {result.plan.levels} levels were finished."


def _coverage(result: SearchResult) -> Iterator[str]:
    """What a thorough search can say of the models that it didn't keep."""
    if not (covered := result.covered):
        return
    plan, measure = result.plan, _MEASURES[result.plan.sort_by]
    kind = "" if plan.models == "all" else f"{plan.models} "
    if covered.enumerated:
        above = "" if plan.start == plan.family.bottom else " that hold the start"
        yield f"By {measure} the search found the best of all {kind}models{above}."
    elif not covered.settled:
        yield "It still improved when its allowance of work was spent."
    elif plan.family.state_based:
        yield f"The search went on until {measure} no longer improved."
    else:
        sets = {"pair": covered.pairs, "triple": covered.triples}
        tried = [quantity(count, noun) for noun, count in sets.items() if count]
        jumps = f" It covered all {listed(tried)} of predictors." if tried else ""
        yield f"No {kind}model a step above or below the best has a better {measure}.{jumps}"


def _headline(result: SearchResult, leader: Kept) -> str:
    plan, system = result.plan, result.plan.system
    if result.models_tried == 1:
        return "Only the starting model was measured."
    if not result.complete:
        return "The search was stopped before its terms were tested. Fit a model to test them."
    if term := tested_interaction(result):
        return interaction_headline(result, term)
    if leader.model == plan.family.bottom:
        return best_in_words(plan.family, leader.model)
    if not result.beats_bottom:
        return "No model kept is worth its complexity: the bottom model has a better dBIC."
    if plan.up and not leader.level and plan.start != plan.family.least:
        return "No step up from the starting model is worth its complexity."
    sought = (
        "association" if system.dv is None else f"predictor of {system.variables[system.dv].name}"
    )
    nothing = f"The search found no {sought} that holds up."
    return claims.headline(result.study, system, result.claims, nothing)


def _in_words(result: SearchResult, kept: Kept) -> str:
    return in_words(result.plan.system, result.plan.family.components(kept.model))


def _advice(result: SearchResult, leader: Kept) -> Iterator[str]:
    plan, system = result.plan, result.plan.system
    end = plan.family.top if plan.up else plan.family.bottom
    if (
        not plan.thorough
        and 0 < leader.level == plan.levels
        and leader.model != end
        and plan.models != "chain"
    ):
        yield "It lies at the last level searched, so more levels may find a better model."
    one_component = plan.models == "loopless" and system.directed and system.free.bit_count() > 1
    if one_component and plan.family.state_based:
        yield "A loopless search finds one component. Search all models to find several."
    elif one_component:
        yield (
            "A loopless search picks the predictors, and always takes them together. "
            "Search all models to learn which of them interact."
        )


def _best_models(result: SearchResult) -> TableBlock:
    def label(criterion: str) -> str:
        significant = f", every step significant at {result.plan.alpha_threshold:g}"
        return _MEASURES[criterion] + (significant if criterion == "information" else "")

    best = [(by, kept) for by in result.criteria for kept in result.best(by)]
    rows, columns = [result.table[kept] for _, kept in best], Columns()
    columns.add(Column("criterion", "By"), [label(by) for by, _ in best])
    columns.add_fields([Column("id", "ID", "integer"), Column("name", "Model", "model")], rows)
    columns.add(Column("meaning", "In words"), [_in_words(result, kept) for _, kept in best])
    if any(formulas := [short_formula(result.plan.family, kept.model) for _, kept in best]):
        columns.add(Column("formula", "Formula"), formulas)
    return columns.table("best", "Best models", sortable=False)


def _bootstrap(result: SearchResult) -> TableBlock:
    family, count = result.plan.family, len(result.resampled)
    found = chosen_terms(family, result.resampled, result.chosen.model) if count else []
    best = family.components(result.chosen.model) if count else frozenset()
    own, within = (
        "The resamples whose best model has it as a component.",
        "The same, or within a larger one.",
    )
    cells: Cells[Chosen] = [
        (Column("term", "Term"), lambda x: claims.term_name(family.system, x.term)),
        (
            Column("pct_component", "% as it is", "number", ".1f", own),
            lambda x: 100 * x.component / count,
        ),
        (
            Column("pct_at_all", "% at all", "number", ".1f", within),
            lambda x: 100 * x.at_all / count,
        ),
        (
            Column("in_best", "In the best model", "state"),
            lambda x: "yes" if is_implied(x.term, best) else "no",
        ),
    ]
    caption = "A resample repeats cases, so it favours more terms than new data would."
    return table_of("bootstrap", "How often each term is chosen", cells, found, caption)


def _plot(result: SearchResult, leader: Kept | None) -> Plot:
    places = {kept: place for place, kept in enumerate(result.table)}
    path, step = [], leader
    while step:
        path.append(places[step])
        step = step.progenitor
    directed = result.plan.system.directed
    points = tuple(
        Point(
            x=float(kept.df - result.scale.bottom_df),
            y=100 * row.information if row.pct_dh is None else row.pct_dh,
            label=str(row.id),
        )
        for kept, row in result.table.items()
    )
    return Plot(
        "plot",
        "Fit against complexity",
        caption=(
            "Each point is a kept model, labelled with its ID and joined to the model that it came "
            "from. Good models lie high and to the left."
            + (" The orange path leads to the best by dBIC." if leader else "")
        ),
        x_label="Complexity: degrees of freedom above the bottom model",
        y_label="Uncertainty removed, %dH(DV)" if directed else "Information captured, %",
        points=points,
        lines=tuple((places[k.progenitor], at) for k, at in places.items() if k.progenitor),
        path=tuple(path),
        path_label=f"Best by dBIC: {result.table[leader].name}" if leader else "",
    )


def _settings(result: SearchResult) -> Facts:
    plan, options = result.plan, result.options
    settings: dict[str, str | float] = {
        "Data File": result.data.name,
        "Models to Consider": plan.models,
        "Search Direction": "up" if plan.up else "down",
        "Starting Model": plan.family.name(plan.start),
        "Reference Model": plan.family.name(plan.reference),
        "Search Width": plan.width,
        "Search Levels": "as many as improve" if plan.thorough else plan.levels,
        "Search Sorted By": _MEASURES[plan.sort_by],
        "Search Prefers": "larger values" if plan.prefer_larger else "smaller values",
        "Alpha Threshold": plan.alpha_threshold,
        "Report Sorted By": _MEASURES[plan.report_sort],
        "Report Order": options.report_order,
    }
    if plan.family.state_based:
        settings["Maximum Order"] = plan.max_order or "none"
    else:
        settings["Model Names"] = "inverse notation" if options.inverse_notation else "plain"
    return Facts.of("settings", "Settings", settings)


def _level_lines(result: SearchResult) -> Iterator[str]:
    models = kept = 1
    for number, level in enumerate(result.levels, 1):
        models += level.new_models
        kept += len(level.kept)
        yield (
            f"{number} : {level.new_models} new models, {len(level.kept)} kept; "
            f"{models} total models, {kept} total kept;"
        )
