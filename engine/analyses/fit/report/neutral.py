"""The chapter of a neutral model."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from engine.analyses.fit.log_linear import LogLinearTable
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.neutral import CellTable, Dyad, MarginTables, NeutralDetail
from engine.analyses.fit.report.chapter import Chapter
from engine.analyses.fit.report.columns import add_unweighted, state_columns
from engine.analyses.fit.report.measures import significance
from engine.analyses.fit.report.odds_ratios import conditional_forest, conditional_odds_table
from engine.analyses.fit.report.residuals import mosaic, residual_table
from engine.analyses.fit.result import FitResult
from engine.lattice.sets import members
from engine.lattice.states.names import component_name
from engine.lattice.system import System
from engine.report.blocks import Column, Grid, TableBlock
from engine.report.prose import in_prose, p_in_words
from engine.runtime.arrays import Floats
from engine.runtime.limits import FEW_CASES
from engine.search.measures import share

_EXACT_FIT = 1e-9  # of the observed probability
_HELP = {
    "observed": "The cell's share of the cases.",
    "calculated": "Its probability under the model.",
    "residual": "Calc.Prob. less Obs.Prob.",
    "independent": "Its probability if the variables were independent.",
    "lift": "How many times likelier the cell is than it would be under independence.",
}
_measure = partial(Column, kind="number", number_format=".6g", page_format=".4f")
_DYAD_COLUMNS = (
    Column("relation", "Relation", "name"),
    _measure("t", "T", group="Strength", help="The information that the two share, in bits."),
    _measure("h1", "H(1)", help="The entropy of the first variable."),
    _measure("h2", "H(2)", help="The entropy of the second."),
    _measure("t_share", "T/Tmax", help="T as a share of the smaller entropy."),
    _measure("pct_dh1", "%DH(1|2)", help="Percent of the first's entropy that the second removes."),
    _measure("pct_dh2", "%DH(2|1)", help="The same, the other way round."),
    _measure("lift", "Max.Lift", group="Most lifted cell", help=_HELP["lift"]),
    Column("state", "State", "state"),
    Column("freq", "Freq.", "number", ".8g", page_format=".2f"),
)


def findings(result: FitResult, detail: NeutralDetail) -> Chapter:
    rows = [_dyad_row(result.plan.family.system, dyad) for dyad in detail.dyads]
    table = TableBlock("dyads", "Relations of two variables", _DYAD_COLUMNS, rows, headings="both")
    return Chapter([table], page=["dyads"], sheet=["dyads"])


def estimates(result: FitResult, table: LogLinearTable | None) -> Chapter:
    """The odds ratios and the residuals, if the table is small enough to have them."""
    system, chapter = result.plan.family.system, Chapter()
    if table:
        chapter.add(*conditional_forest(system, table), sheet=False)
        chapter.add(conditional_odds_table(system, table))
        chapter.add(*mosaic(system, table), sheet=False)
        chapter.add(residual_table(system, table))
    return chapter


def tables(result: FitResult, detail: NeutralDetail) -> Chapter:
    system, chapter = result.plan.family.system, Chapter()
    for kind, group in (("variable", detail.alone), ("relation", detail.relations)):
        for number, margin in enumerate(group, 1):
            name = f"{kind.capitalize()} {component_name(system, margin.component)}"
            title = f"{name}: {in_prose(system, margin.component)}"
            section = _margin(system, margin, name, lifts=kind == "relation")
            chapter.extend(section, f"{kind}{number}{{}}", fold=title if len(group) > 1 else "")
    if detail.related:
        title = "The model, summed over the variables that are in no relation"
        chapter.extend(_margin(system, detail.related, title), "related{}")
    if detail.whole:
        added = (result.data.training.added, result.data.test.added if result.data.test else 0.0)
        section = _margin(system, detail.whole, "The model, over all variables", added)
        chapter.extend(section, "cells{}")
    return chapter


def answer(result: FitResult, fit: ModelFit) -> Iterator[str]:
    yield f"It captures {fit.information:z.1f}% of the structure in the data{significance(fit)}."
    thin = result.data.state_space * FEW_CASES > result.data.training.total
    if (
        fit.top.ddf
        and not thin
        and not result.study.imputation
        and (alpha := fit.top.lr_alpha) is not None
    ):
        verdict = "could be chance" if alpha > 0.05 else "is more than chance"
        yield f"What it leaves out {verdict} ({p_in_words(alpha)} against the top)."


def _margin(
    system: System,
    margin: MarginTables,
    title: str,
    added: tuple[float, float] = (0, 0),
    lifts: bool = True,
) -> Chapter:
    """A margin's training and test tables. Their function values were raised by `added`."""
    chapter = Chapter()
    chapter.add(_cell_table(system, margin.training, "", title, added[0], lifts))
    if margin.test:
        chapter.add(Grid("_test_lines", "", [["Test Data"]]), page=False)
        title += ", in the test data"
        chapter.add(_cell_table(system, margin.test, "_test", title, added[1], lifts))
    return chapter


def _cell_table(
    system: System, table: CellTable, key: str, title: str, added: float, lifts: bool
) -> TableBlock:
    columns = state_columns(system, table.cells)
    add_unweighted(columns, table.unweighted)

    def add(key: str, label: str, group: str, probabilities: Floats) -> None:
        total, frequencies = probabilities.sum(), probabilities * table.size - added
        if added:  # or a value of 0 would come back as 1e-16
            frequencies[np.abs(frequencies) < _EXACT_FIT * abs(added)] = 0.0
        column = _number(key, f"{label}.Prob.", _digits(probabilities, 5), group)
        columns.add(column, probabilities, total)
        column = _number(f"{key}_freq", f"{label}.Freq.", _digits(np.abs(frequencies), 2))
        columns.add(column, frequencies, total * table.size)

    add("observed", "Obs", "Data", table.observed)
    lifted, totals = np.log(table.observed), []
    if table.calculated is not None:
        lifted, calculated = table.calculated, np.exp(table.calculated)
        add("calculated", "Calc", "Model", calculated)
        overall = _residuals(calculated.sum(keepdims=True), table.observed.sum(keepdims=True))[0]
        column = _number("residual", "Residual", _digits(table.observed, 5))
        columns.add(column, _residuals(calculated, table.observed), overall)
        totals.append(calculated.sum())
    if lifts:
        add("independent", "Ind", "Independence", np.exp(table.independent))
        totals.append(np.exp(table.independent).sum())
        with np.errstate(over="ignore", invalid="ignore"):
            overall = np.exp(np.logaddexp.reduce(lifted) - np.logaddexp.reduce(table.independent))
            ratios = np.exp(lifted - table.independent)
        column = replace(_number("lift", "Lift", _digits(ratios, 3)), absent="undefined")
        columns.add(column, ratios, overall)
    short = min(totals, default=1) < 1 - _EXACT_FIT
    caption = "Not every cell is listed, so the probabilities can total less than 1."
    return columns.table(key, title, headings="both", caption=caption if short else "")


def _digits(numbers: Floats, decimals: int) -> str:
    """One format for a column on the page, so that its numbers line up."""
    sizes = numbers[np.isfinite(numbers) & (numbers > 0)]
    plain = not len(sizes) or (sizes.min() >= 10.0**-decimals and sizes.max() < 1e9)
    return f".{decimals}f" if plain else ".3e"


def _residuals(calculated: Floats, observed: Floats) -> Floats:
    residuals = calculated - observed
    return np.where(np.abs(residuals) > _EXACT_FIT * observed, residuals, 0.0)


def _number(key: str, label: str, page_format: str, group: str = "") -> Column:
    return Column(
        key, label, "number", ".8g", _HELP.get(key, ""), group=group, page_format=page_format
    )


def _dyad_row(system: System, dyad: Dyad) -> tuple[object, ...]:
    shared, (first, second) = dyad.transmission, dyad.entropies
    pins = zip(members(dyad.cell.variables), dyad.cell.states[:, 0], strict=True)
    return (
        component_name(system, dyad.component),
        shared,
        first,
        second,
        share(shared, min(first, second)),
        100 * share(shared, first),
        100 * share(shared, second),
        dyad.lift,
        " ".join(system.variables[place].states[state] for place, state in pins),
        dyad.frequency,
    )
