"""The chapter of a neutral model."""

from collections.abc import Iterator

import numpy as np

from engine.analyses.description import in_prose
from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.neutral import CellTable, Dyad, NeutralDetail, Twins
from engine.analyses.fit.report.chapter import Chapter
from engine.analyses.fit.report.columns import Columns
from engine.analyses.fit.result import FitResult
from engine.analyses.search.measures import share
from engine.arrays import Floats
from engine.lattice.sets import members
from engine.lattice.states.names import component_name
from engine.lattice.system import System
from engine.report.blocks import Column, Grid, Table

_EXACT_FIT = 1e-9  # of the observed probability
_HELP = {
    "observed": "The cell's share of the cases.",
    "calculated": "Its probability under the model.",
    "residual": "Calc.Prob. less Obs.Prob.",
    "independent": "Its probability if the variables were independent.",
    "lift": "How many times likelier than under independence: Calc., or else Obs., over Ind.",
}
_DYAD_COLUMNS = (
    Column("relation", "Relation", "name"),
    Column("t", "T", "number", ".6g", group="Strength", help=(
        "The information that the two variables share, in bits."
    )),
    Column("h1", "H(1)", "number", ".6g", help="The entropy of the first variable."),
    Column("h2", "H(2)", "number", ".6g", help="The entropy of the second."),
    Column("t_share", "T/Tmax", "number", ".6g", help="T as a share of the smaller entropy."),
    Column("pct_dh1", "%DH(1|2)", "number", ".3f", help=(
        "How much of the uncertainty about the first variable the second removes, in percent."
    )),
    Column("pct_dh2", "%DH(2|1)", "number", ".3f", help="The same, the other way round."),
    Column("lift", "Max.Lift", "number", ".6g", group="Most lifted cell", help=(
        "The greatest ratio of a cell's share to its share under independence."
    )),
    Column("state", "State", "state"),
    Column("freq", "Freq.", "number", ".8g"),
)  # fmt: skip


def findings(result: FitResult, detail: NeutralDetail) -> Chapter:
    chapter = Chapter()
    rows = [_dyad_row(result.plan.notation.system, dyad) for dyad in detail.dyads]
    chapter.add(Table("dyads", "Relations of two variables", _DYAD_COLUMNS, rows, headings="both"))
    return chapter


def tables(result: FitResult, detail: NeutralDetail) -> Chapter:
    system, chapter = result.plan.notation.system, Chapter()
    for kind, group in (("variable", detail.alone), ("relation", detail.relations)):
        for number, twins in enumerate(group, 1):
            name = f"{kind.capitalize()} {component_name(system, twins.component)}"
            title = f"{name}: {in_prose(system, twins.component)}"
            own = _twins(system, twins, name, lifts=kind == "relation")
            chapter.extend(own, f"{kind}{number}{{}}", fold=title if len(group) > 1 else "")
    if detail.related:
        title = "The model, summed over the variables that are in no relation"
        chapter.extend(_twins(system, detail.related, title), "related{}")
    if detail.whole:
        own = _twins(system, detail.whole, "The model, over all variables", result.data.added)
        chapter.extend(own, "cells{}")
    return chapter


def answer(result: FitResult, fit: ModelFit, detail: NeutralDetail) -> Iterator[str]:
    yield f"It captures {fit.information:z.1f}% of the structure in the data."


def _twins(
    system: System, twins: Twins, title: str, added: float = 0, lifts: bool = True
) -> Chapter:
    chapter = Chapter()
    chapter.add(_cell_table(system, twins.training, "", title, added, lifts))
    if twins.test:
        chapter.add(Grid("_test_lines", "", [["Test Data"]]), page=False)
        chapter.add(
            _cell_table(system, twins.test, "_test", f"{title}, in the test data", added, lifts)
        )
    return chapter


def _cell_table(
    system: System, table: CellTable, key: str, title: str, added: float, lifts: bool
) -> Table:
    columns = Columns()
    columns.add_states(system, table.cells)

    def add(key: str, label: str, group: str, probabilities: Floats) -> None:
        total = probabilities.sum()
        columns.add(_number(key, f"{label}.Prob.", group), probabilities, total)
        frequencies = probabilities * table.size - added
        if added:  # or a value of 0 would come back as 1e-16
            frequencies[np.abs(frequencies) < _EXACT_FIT * abs(added)] = 0.0
        columns.add(_number(f"{key}_freq", f"{label}.Freq."), frequencies, total * table.size)

    add("observed", "Obs", "Data", table.observed)
    lifted, totals = np.log(table.observed), []
    if table.calculated is not None:
        lifted, calculated = table.calculated, np.exp(table.calculated)
        add("calculated", "Calc", "Model", calculated)
        overall = _residuals(calculated.sum(keepdims=True), table.observed.sum(keepdims=True))[0]
        columns.add(
            _number("residual", "Residual"), _residuals(calculated, table.observed), overall
        )
        totals.append(calculated.sum())
    if lifts:
        add("independent", "Ind", "Independence", np.exp(table.independent))
        totals.append(np.exp(table.independent).sum())
        with np.errstate(over="ignore", invalid="ignore"):
            overall = np.exp(np.logaddexp.reduce(lifted) - np.logaddexp.reduce(table.independent))
            lift = Column("lift", "Lift", "number", ".8g", _HELP["lift"], absent="undefined")
            columns.add(lift, np.exp(lifted - table.independent), overall)
    short = min(totals, default=1) < 1 - _EXACT_FIT
    caption = "Not every cell is listed, so the probabilities can total less than 1."
    return columns.table(key, title, headings="both", caption=caption if short else "")


def _residuals(calculated: Floats, observed: Floats) -> Floats:
    return np.where(
        np.abs(calculated - observed) > _EXACT_FIT * observed, calculated - observed, 0.0
    )


def _number(key: str, label: str, group: str = "") -> Column:
    return Column(key, label, "number", ".8g", help=_HELP.get(key, ""), group=group)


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
