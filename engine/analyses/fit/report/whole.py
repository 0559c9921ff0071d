"""The whole report: the data once, and then a chapter for each model."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from engine.analyses import structural_zeros
from engine.analyses.description import data_facts, echoed, folded, thin_cells, variables_table
from engine.analyses.fit.directed import DirectedDetail
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.report import directed, neutral
from engine.analyses.fit.report.chapter import Chapter
from engine.analyses.fit.report.effects import strongest
from engine.analyses.fit.report.hypergraph import hypergraph
from engine.analyses.fit.report.measures import measure_facts, measure_grids, reference_table
from engine.analyses.fit.report.neighbours import neighbour_table
from engine.analyses.fit.report.residuals import strongest_links
from engine.analyses.fit.report.sample import sample_table
from engine.analyses.fit.report.terms import claimed, terms_table
from engine.analyses.fit.result import Examined, FitResult
from engine.analyses.fit.terms import TestedTerms
from engine.errors import counted, shorten
from engine.lattice.sets import members, union
from engine.lattice.states.model import free_components
from engine.lattice.system import System
from engine.report import claims
from engine.report.blocks import Column, Facts, Note, Report, TableBlock
from engine.report.export.methods_text import methods_note
from engine.report.prose import as_formula, in_words
from engine.report.tables import Columns

_SUMMARY_COLUMNS = (
    Column("name", "Model", "name"),
    Column("df", "DF", "integer", help="The model's degrees of freedom."),
    Column("h", "H", "number", ".6f", help="The entropy of its fit, in bits."),
    Column("information", "Information %", "number", ".3f", help=(
        "The share of the data's structure that it captures."
    )),
    Column("pct_correct", "%C(Data)", "number", ".3f", help="Percent predicted correctly."),
    Column("pct_correct_test", "%C(Test)", "number", ".3f", help="The same in the test data."),
    Column("auc", "AUC", "number", ".4f", help="The area under the ROC curve."),
    Column("auc_test", "AUC (test)", "number", ".4f", help="The same in the test data."),
)  # fmt: skip


def fit_report(result: FitResult) -> Report:
    options, plan = result.options, result.plan
    several = len(plan.models) != 1
    echo = echoed(options.print_settings, options.print_variables)
    whole = Chapter(
        [
            Note("overview", tuple(_overview(result)) if several else (), "answer"),
            Note("notices", tuple(result.notices), "notice"),
            _summary([each.measures for each in result.examined]),
            data_facts(result.study, result.data, result.entropies),
            variables_table(
                result.data, (x.variables for y in plan.models for x in plan.family.components(y))
            ),
            _settings(result),
            methods_note(
                (x for each in result.examined for x in _method(result, each)),
                result.study,
                modelled=_modelled(result),
            ),
        ],
        page=["overview", "notices", "models"] if several else [],
        sheet=["overview", *echo, "notices", "data"],
    )
    examined = [None] * len(plan.models) if options.graph_only else result.examined
    for number, (model, each) in enumerate(zip(plan.models, examined, strict=False), 1):
        whole.extend(_chapter(result, model, each), f"{{}}_{number}" if number > 1 else "{}")
    if not several:
        whole.page.insert(1, "notices")
    whole.page += folded(["methods", "data", *echo]) if plan.models else ["data", *folded(echo)]
    analysis, title = ("sb-fit", "SB-Fit") if plan.family.state_based else ("fit", "Fit")
    title = f"{title} of {result.data.name}"
    complete, function_values = result.complete, result.data.function_values
    return Report(analysis, title, whole.blocks, whole.page, whole.sheet, complete, function_values)


def _modelled(result: FitResult) -> list[str] | None:
    """The variables of directed models that no search chose. Otherwise all of them had a part."""
    plan, system = result.plan, result.plan.family.system
    if system.dv is None or plan.searched_from is not None or not plan.models:
        return None
    parts = (part for model in plan.models for part in plan.family.components(model))
    used = union(part.variables for part in parts if part.variables >> system.dv & 1)
    return [system.variables[place].name for place in members(used)]


def _chapter(result: FitResult, model: Any, examined: Examined | None) -> Chapter:
    family = result.plan.family
    system, components, name = family.system, family.components(model), family.name(model)
    lines = [
        f"The model says: {in_words(system, components)}",
        f"The model's name is {shorten(name, 200)}{as_formula(family, model)}.",
    ]
    # A table's abbreviations are ours, and mean nothing to its owner.
    named = result.options.full_names or not result.study.table.declared
    options = replace(result.options, full_names=named)
    tests = examined.terms.tests if examined and examined.terms else ()
    graph, chapter = hypergraph(system, components, name, options, tests), Chapter()
    if examined is None:
        chapter.add(Note("answer", lines, "answer"))
        chapter.extend(graph)
        return chapter

    fit, detail = examined.measures, examined.detail
    # The χ² of the whole model stays in its tables, even where it would be a false answer.
    thin = examined.terms and any(test.thin for test in examined.terms.tests)
    study = result.study
    misleads = (
        thin or result.plan.searched_from is not None or study.adjusted_for or study.imputation
    )
    claimable = replace(fit, bottom=None) if misleads else fit
    if isinstance(detail, DirectedDetail):
        first, *more = directed.answer(result, claimable, detail)
        estimates, tables = (
            directed.findings(result, examined, detail),
            directed.tables(result, detail),
        )
        findings = Chapter()
    else:
        first, *more = neutral.answer(result, claimable)
        findings, tables = neutral.findings(result, detail), neutral.tables(result, detail)
        estimates = neutral.estimates(result, examined.log_linear)
    lines[1] += f" {first}"
    terms = examined.terms if examined.terms and examined.terms.tests else None
    if terms:
        headline, *reservations = claimed(study, result.plan, terms)
        lines = [headline, *_strongest(system, examined, terms), *reservations, lines[1]]
    chapter.add(Note("answer", [*lines, " ".join(more)] if more else lines, "answer"))
    chapter.add(thin_cells(result.data, name, components))
    chapter.add(*measure_grids(system, components, fit), page=False)
    chapter.extend(Chapter(graph.blocks, graph.page))
    if terms:
        chapter.add(terms_table(study, result.plan, terms))
    chapter.extend(Chapter(estimates.blocks, estimates.page))
    chapter.extend(findings)
    chapter.add(neighbour_table(family, examined.neighbours), sheet=False)
    if not result.data.function_values and not result.options.impossible:
        related = union(
            x.variables for x in free_components(components) if x.variables != system.inputs
        )
        chapter.add(sample_table(study, related & system.free), sheet=False)
    chapter.add(measure_facts(fit), reference_table(fit), sheet=False)
    chapter.extend(tables)
    chapter.sheet += [*graph.sheet, *estimates.sheet]  # after all that OCCAM's layout has
    return chapter


def _strongest(system: System, examined: Examined, terms: TestedTerms) -> Iterator[str]:
    supported = terms.claims.supported
    if examined.estimates and examined.estimates.logistic:
        variables = union(term.variables for term in supported)
        yield from strongest(system, examined.estimates.logistic, variables)
    elif examined.log_linear:
        yield from strongest_links(system, examined.log_linear, supported)


def _method(result: FitResult, examined: Examined) -> Iterator[str]:
    fit, test, study = examined.measures, examined.measures.bottom, result.study
    formula = as_formula(result.plan.family, result.plan.models[result.examined.index(examined)])
    fitted = f"The model {shorten(fit.name, 200)}{formula} was fitted by maximum likelihood"
    if test and test.lr is not None and not study.has_design and not study.imputation:
        fitted += (
            f"; against independence its likelihood-ratio chi-square was {test.lr:.2f}, on "
            f"{counted(test.ddf)} degrees of freedom"
        )
    yield f"{fitted}."
    yield from structural_zeros.methods_sentences(result.options.impossible)
    if terms := examined.terms:
        drawn = any(each.draws for each in terms.tests)
        how = ", by a parametric bootstrap where cells were thin" if drawn else ""
        yield f"Each term was tested against the model without it{how}."
        yield from claims.methods(study, terms.claims)
        if examined.estimates and (regression := examined.estimates.logistic):
            if regression.standardised:
                yield "Risks were standardised to the sample (Lane and Nelder 1982)."
            if regression.trends:
                yield "Trends were fitted to the log odds ratios (Greenland and Longnecker 1992)."
        if examined.estimates and study.has_design:
            yield "Intervals came from the design's sandwich variance (Binder 1983)."
        if examined.estimates and terms.claims.imputations:
            yield "Estimates and intervals were pooled by Rubin's rules (Rubin 1987)."


def _overview(result: FitResult) -> Iterator[str]:
    count = len(result.plan.models)
    if not count:
        yield "No model was named, so here are only the data's statistics."
        yield f"Name a model, such as {result.plan.family.name(result.plan.family.bottom)}."
    elif result.complete:
        yield f"{count} models, each with its own report below."
    else:
        yield f"Incomplete: only {len(result.examined)} of {count} models were fitted."


def _summary(fits: list[ModelFit]) -> TableBlock:
    columns = Columns()
    for column in _SUMMARY_COLUMNS:
        cells = [getattr(fit, column.key) for fit in fits]
        if any(cell is not None for cell in cells):
            columns.add(column, cells)
    return columns.table("models", "Models")


def _settings(result: FitResult) -> Facts:
    plan, options, dv = result.plan, result.options, result.data.variables[result.data.dv or 0]
    default, negative, threshold = plan.default_model, plan.outcome.negative, plan.outcome.threshold
    settings: dict[str, str | float | None] = {
        "Data File": result.data.name,
        "Models to Fit": " ".join(map(plan.family.name, plan.models)),
        "Default Model": None if default is None else plan.family.name(default),
        "Negative DV State": None if negative is None else dv.states[negative],
        "Threshold": None if threshold is None else float(threshold),
        "Graph Layout": options.layout if options.graph else None,
    }
    return Facts.of("settings", "Settings", settings)
