"""The table of the models that lie one term away."""

from collections.abc import Sequence
from typing import Any

from engine.analyses.fit.neighbours import Neighbour
from engine.lattice.families import ModelFamily
from engine.lattice.states.model import Component
from engine.report.blocks import Column, TableBlock
from engine.report.claims import term_name
from engine.report.tables import Cells, table_of


def neighbour_table(family: ModelFamily[Any], neighbours: Sequence[Neighbour]) -> TableBlock:
    gain = "What the change gains by BIC. Above 0 the other model is better."
    cells: Cells[Neighbour] = [
        (Column("change", "Change", "state"), lambda x: "Add" if x.added else "Remove"),
        (Column("term", "Term"), lambda x: term_name(family.system, Component(x.term))),
        (Column("statistic", "LR χ²", "number", ".2f"), lambda x: x.statistic),
        (Column("df", "DF", "integer"), lambda x: abs(x.df)),
        (Column("bic", "dBIC", "number", ".2f", gain), lambda x: x.bic),
        (Column("model", "Model", "model"), lambda x: family.name(x.model)),
    ]
    return table_of("neighbours", "The best single changes", cells, neighbours)
