"""The option that declares structural zeros, and the cells and cases that it leaves."""

from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from engine.data.columns import Categorical
from engine.data.dataset import MISSING, Rows
from engine.data.expressions.evaluate import rows_meeting
from engine.data.study import Study
from engine.data.table import Table
from engine.errors import OptionError, TooLargeError
from engine.lattice.system import System
from engine.options import option
from engine.runtime import limits

if TYPE_CHECKING:
    from engine.loglinear.incomplete import PossibleCells


IMPOSSIBLE = partial(
    option,
    label="Impossible Cells",
    help="Structural zeros in a model with no outcome, such as origin == destination. They cost no "
    "degrees of freedom, and any cases in them are left out.",
    metavar="CONDITION",
)


def declared(study: Study, condition: str) -> tuple[Study, "PossibleCells | None"]:
    """The Study of the possible cells' cases, and those cells, if there is a condition."""
    if not condition.strip():
        return study, None
    possible = _possible_cells(study, condition)
    return _within(study, possible), possible


def _possible_cells(study: Study, condition: str) -> "PossibleCells":
    from engine.loglinear.cells import every_cell
    from engine.loglinear.incomplete import PossibleCells

    system = System.of(data := study.view)
    if (
        system.directed
        or system.inputs
        or data.function_values
        or study.has_design
        or study.imputation
    ):
        raise OptionError(
            "This is for plain counts with no outcome. Leave out the outcome, any design, and the "
            "rows that have gaps.",
            option="impossible",
        )
    if system.size(system.free) > (most := limits.CELLS_OF_WHOLE_TABLE):
        cause = f"The variables have over {most:,} combinations. Leave some out."
        raise TooLargeError(cause, option="impossible")
    cells, columns = every_cell(system, system.free), {}
    for variable, codes in zip(system.variables, cells.states, strict=True):
        labels = [None if state == MISSING else state for state in variable.states]
        words = Categorical.of(labels).take(codes.astype(np.int64))
        are_numbers = (words.numbers.missing == words.missing).all()
        columns[variable.name] = words.numbers if are_numbers else words
    table = Table("cells", columns, np.zeros(len(cells), np.int64))
    impossible = rows_meeting(condition, table, np.ones(len(cells)), "impossible")[0]
    if impossible.all() or not impossible.any():
        how_many = "Every" if impossible.any() else "No"
        raise OptionError(f"{how_many} cell meets this.", option="impossible")
    return PossibleCells(system, ~impossible)


def _within(study: Study, possible: "PossibleCells") -> Study:
    """The Study less its cases in impossible cells, with a notice."""
    data = study.view
    codes, weights = data.training.codes, data.training.weights
    kept = possible.flags.reshape(possible.system.cardinalities)[tuple(codes)]
    if not kept.any():
        raise OptionError("Every case is in such a cell.", option="impossible")
    lost = "" if kept.all() else f", with their {weights[~kept].sum():,.10g} cases"
    notice = f"Cells that are left out as impossible: {np.count_nonzero(~possible.flags):,}{lost}."
    rows = Rows(codes.compress(kept, axis=1), weights[kept])
    return study.with_view(replace(data, training=rows, notices=(*data.notices, notice)))


def methods_sentences(condition: str) -> list[str]:
    return (
        [f"The cells in which {condition.strip()} were structural zeros."]
        if condition.strip()
        else []
    )
