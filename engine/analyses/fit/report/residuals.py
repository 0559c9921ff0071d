"""A neutral model's standardised residuals, as a table and a mosaic, and its strongest link."""

from collections.abc import Iterator, Sequence

import numpy as np

from engine.analyses.fit.log_linear import LogLinearTable
from engine.analyses.fit.report.columns import state_columns
from engine.lattice.sets import members, union
from engine.lattice.states.model import Component
from engine.lattice.system import System
from engine.report.blocks import Column, Mosaic, TableBlock
from engine.report.prose import in_state

_MOST_IN_MOSAIC, _MOST_TILES = 4, 150
_STRONGEST = 3


def residual_table(system: System, table: LogLinearTable) -> TableBlock:
    """The cells, from the worst fitted down. A saturated model has none."""
    known = np.flatnonzero(~np.isnan(table.residuals))
    order = known[np.argsort(-np.abs(table.residuals[known]).round(9), kind="stable")]
    columns = state_columns(system, table.cells.chosen(order), full_names=True)
    columns.add(Column("observed_freq", "Observed", "number", ".8g"), table.observed[order])
    columns.add(Column("fitted", "Fitted", "number", ".2f"), table.fitted[order])
    meaning = "Observed less fitted, in standard errors. Few should be beyond 2, and none beyond 4."
    columns.add(Column("residual", "Residual", "number", ".2f", meaning), table.residuals[order])
    return columns.table("residuals", "Standardised residuals", headings="both")


def mosaic(system: System, table: LogLinearTable) -> list[Mosaic]:
    variables = [system.variables[place] for place in members(table.cells.variables)]
    shape = [variable.cardinality for variable in variables]
    if not 1 < len(shape) <= _MOST_IN_MOSAIC or np.prod(shape) > _MOST_TILES:
        return []
    counts, residuals = np.zeros((2, *shape))
    cells = tuple(table.cells.states)
    counts[cells], residuals[cells] = table.observed, np.nan_to_num(table.residuals)
    caption = (
        "Each tile's area is its cell's share of the cases. Blue cells have more than the model "
        "expects and orange ones fewer, by their standardised residuals."
    )
    names, states = [x.name for x in variables], [list(x.states) for x in variables]
    return [
        Mosaic(
            "mosaic",
            "Mosaic",
            caption,
            names,
            states,
            counts.ravel().tolist(),
            residuals.ravel().tolist(),
        )
    ]


def strongest_links(
    system: System, table: LogLinearTable, supported: Sequence[Component]
) -> Iterator[str]:
    """For each of a few supported pairs, its clearest odds ratio that holds throughout."""
    pairs, logs, best = {x.variables for x in supported}, table.coefficients, dict[int, int]()
    for at in np.argsort(
        -np.nan_to_num(np.abs(logs.values) - 2 * logs.errors, nan=-1), kind="stable"
    ).tolist():
        (pins, contrast), is_clear = table.terms[at], logs.p[at] <= 0.05
        pair = union(1 << place for place, _ in pins)
        if len(pins) == 2 and pair in pairs and contrast and not contrast.when and is_clear:
            best.setdefault(pair, at)
    clauses = []
    for at in list(best.values())[:_STRONGEST]:
        first, second = (
            in_state(system.variables[x].name, system.variables[x].states[state])
            for x, state in table.terms[at].states
        )
        ratio = float(np.exp(logs.values[at]))
        clauses.append(
            f"{first} goes {'with' if ratio > 1 else 'against'} {second} (odds ratio {ratio:.3g})"
        )
    if clauses:
        yield f"Most strongly, {'; '.join(clauses)}."
