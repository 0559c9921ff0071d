"""A logistic average as a Report."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.description import folded, variables_table
from engine.analyses.logistic import tables
from engine.analyses.logistic.design import Design
from engine.analyses.logistic.estimates import Estimate
from engine.analyses.logistic.methods_text import logistic_sentences
from engine.analyses.logistic.result import LogisticAverage
from engine.analyses.logistic.subsets import budget_of, subset_count
from engine.analyses.posterior import blocks as shared
from engine.data.columns import Categorical, Numeric
from engine.data.type_inference import distinct
from engine.errors import listing, shorten
from engine.lattice.sets import union
from engine.report.blocks import Block, Facts, Folded, Map, Note, Report
from engine.report.export.methods_text import methods_note
from engine.report.prose import in_state, listed

_CASES_PER_COEFFICIENT = 10  # Peduzzi and others 1996, J. Clin. Epidemiol. 49
_DIRECTIONS = {"backward": "Backward", "forward": "Forward", "both": "Two-way"}


def logistic_report(result: LogisticAverage) -> Report:
    design, data = result.design, result.design.data
    notices = (
        *data.notices,
        *shared.sample_notices(result.study, result.effect),
        *_notices(result),
    )
    question = "How sure is each predictor?"
    leading: list[Block] = [
        Note("answer", tuple(_answer(result)), "answer"),
        Note("notices", notices, "notice"),
        *shared.inclusion_figure(question, _unforced(result), result.found.complete),
        tables.coefficients(result),
        *_map(result),
        tables.predictors(result),
        tables.effects(result),
    ]
    with_p = not result.study.has_design and not result.study.imputation
    stepwise = tables.stepwise(design, result.path, with_p) if result.path else []
    blocks: list[Block] = [
        *leading,
        *stepwise,
        tables.models(result),
        tables.estimates(result),
        _facts(result),
        _settings(result),
        variables_table(data),
        _methods(result),
    ]
    page: list[str | Folded] = [
        *(block.key for block in leading),
        "stepwise",
        Folded("Each step of the stepwise selection", ["steps"]),
        Folded("Every model kept", ["models", "estimates"]),
        *folded(["methods", "data", "settings", "variables"]),
    ]
    sheet = ["answer", "notices", "data", "predictors", "coefficients", "effects", "models"]
    sheet += ["stepwise", "steps", "settings"]
    title = f"Logistic averaging of {data.name}"
    return Report("logistic", title, blocks, page, sheet, result.found.complete)


def _event(design: Design) -> str:
    return in_state(shorten(design.outcome.name), shorten(design.outcome.states[design.event]))


def _unforced(result: LogisticAverage) -> dict[str, float]:
    free = result.design.names(result.design.allowed ^ result.design.forced)
    return {name: result.inclusion[name] for name in free}


def _answer(result: LogisticAverage) -> Iterator[str]:
    design, found, count = result.design, result.found, subset_count(result.design)
    other = "other " if design.forced else ""
    nothing = f"No {other}predictor of {_event(design)} has a probability of 50% or more."
    nothing = nothing if count > 1 else "The priors allow only one model."
    if found.complete:
        yield shared.headline(f"Predictors of {_event(design)}", _unforced(result), nothing)
    else:
        yield shared.unfinished_headline(_unforced(result))
    if design.forced:
        yield f"Every model has {listed(list(map(shorten, design.names(design.forced))))}."
    best = shorten(design.name(result.models[0].subset), 200)
    yield shared.weights_in_words(result.probabilities, best)
    if not found.complete:
        yield (
            f"Incomplete: after {found.steps:,} steps it is not proved that the window has every "
            "model. For that, raise the budget, or leave out some predictors."
        )
    elif not result.is_proved:
        yield (
            "The window was found by adding, dropping and swapping predictors around the best "
            "models. Proving that it misses none would take a while: set a budget for that."
        )
    elif len(found.subsets) == count > 1:
        yield (
            f"All {count:,} subsets of the predictors were fitted, and the window has "
            f"{result.share:.1%} of their probability."
        )
    elif count > 1:
        yield (
            f"The window is exact: of all {count:,} subsets of the predictors, "
            f"{len(found.subsets):,} were scored, and the rest are proved to lie outside it. It "
            f"has {result.share:.1%} of the probability of those scored; that of the rest is not "
            "known."
        )
    if path := result.path:
        final = shorten(design.name(path.final.subset), 200)
        yield f"{_DIRECTIONS[result.options.stepwise]} stepwise AIC ends at {final}."


def _notices(result: LogisticAverage) -> Iterator[str]:
    design, cases = result.design, result.design.cases
    final = [result.path.final] if result.path else []
    for where, models in (("kept models", result.models), ("stepwise model", final)):
        if separated := [each for each in models if each.separation != "none"]:
            count = f"{len(separated):,} of the " if where == "kept models" else "the "
            yield (
                f"Separation in {count}{where}: {_causes(design, separated)}. Some coefficients "
                "are not estimable, and BIC and AIC are unreliable there."
            )
    unconverged = {design.name(m.subset): m for m in (*result.models, *final) if not m.converged}
    if unconverged:
        adrift = np.logical_or.reduce([model.diverging for model in unconverged.values()])
        terms = listing([design.terms[at] for at in np.flatnonzero(adrift)])
        flat = f" The data hardly fixes {terms}." if adrift.any() else ""
        yield (
            "These fits did not converge, so their numbers may be off: "
            f"{listing(list(unconverged))}.{flat}"
        )
    fewer = min(cases.weights[cases.signs == sign].sum() for sign in (1, -1))
    slopes = design.coefficients(result.models[0].subset) - 1
    if fewer < _CASES_PER_COEFFICIENT * slopes:
        yield (
            f"The rarer outcome has {fewer:,.6g} cases, which is under {_CASES_PER_COEFFICIENT} "
            "for each coefficient of the best model. The estimates may be biased."
        )


def _causes(design: Design, separated: list[Estimate]) -> str:
    """Name the smallest sets of predictors that separate the outcome, with any empty cells."""
    groups = {
        union(1 << at for at in design.owners[each.diverging].tolist() if at >= 0): each.separation
        for each in separated
    }
    least = [g for g in sorted(groups) if not any(x != g and not x & ~g for x in groups)]
    clauses = []
    for group in least[:6]:
        empty = [cell for name in design.names(group) for cell in _empty_cells(design, name)]
        names = listed(list(map(shorten, design.names(group))) or ["the model"])
        verb = "together predict" if group.bit_count() > 1 else "predicts"
        cells = f" (no case has {', or '.join(empty[:4])})" if empty else ""
        which = "all" if groups[group] == "complete" else "some"
        clauses.append(f"{names} {verb} {which} cases perfectly{cells}")
    return "; ".join(clauses)


def _empty_cells(design: Design, name: str) -> Iterator[str]:
    """The empty cells of the outcome against a predictor that is categorical or two-valued."""
    data, outcome, place = design.data, design.outcome, design.study.variables.index(name)
    words = Categorical(data.training.codes[place].astype(np.int32), data.variables[place].states)
    if name in data.numbers:
        if distinct(column := Numeric(data.numbers[name]), 2) > 2:
            return
        words = column.words
    for code, state in enumerate(outcome.states):
        sizes = words.take(data.training.codes[data.dv] == code).tally()[1:]
        for at in np.flatnonzero((sizes == 0) & (words.tally()[1:] > 0)):
            yield (
                f"{in_state(shorten(name), shorten(words.labels[at]))} and "
                f"{in_state(shorten(outcome.name), shorten(state))}"
            )


def _map(result: LogisticAverage) -> list[Map]:
    cells = np.array(
        [np.where(m.diverging, 3, np.where(m.values < 0, 2, 1)) * m.present for m in result.models]
    )
    legend = ("Raises the odds", "Lowers the odds", "Not estimable")
    return shared.model_map(result.design.terms[1:], result.probabilities, cells[:, 1:], legend)


def _facts(result: LogisticAverage) -> Facts:
    design = result.design
    facts: dict[str, str | float] = {
        "Sample Size": design.data.training.total,
        "Event": _event(design),
        "Events": float(design.cases.weights[design.cases.signs > 0].sum()),
        "Subsets": subset_count(design),
        "Subsets Scored": len(result.found.subsets),
        **shared.window_facts(result.probabilities, result.share),
    }
    return Facts.of("data", "Data", facts)


def _settings(result: LogisticAverage) -> Facts:
    settings: dict[str, str | int] = {
        "Data File": result.design.data.name,
        **shared.window_settings(result.options),
        "Stepwise": result.options.stepwise,
        "Budget": budget_of(result.design, result.options),
    }
    return Facts.of("settings", "Settings", settings)


def _methods(result: LogisticAverage) -> Note:
    design = result.design
    lines = [
        *logistic_sentences(result.study, result.options),
        f"The average has {len(result.models):,} of the {subset_count(design):,} subsets"
        f"{'' if result.found.complete else ', from a search that was not finished'}.",
    ]
    if result.found.complete and not result.is_proved:
        lines.append(
            "That search was not exhaustive: subsets near the best were screened by a quadratic "
            "approximation of the deviance, and then fitted."
        )
    lines += shared.sample_sentences(result.study, result.effect)
    if result.path:
        direction = _DIRECTIONS[result.options.stepwise].lower()
        lines.append(f"For comparison, we ran {direction} stepwise selection by AIC (Akaike 1974).")
    return methods_note(lines, result.study, of_ra=False)
