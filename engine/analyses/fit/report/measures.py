"""A model's measures: in OCCAM's lines for the CSV, and in tables for the page."""

from collections.abc import Iterator
from dataclasses import astuple

from engine.analyses.fit.measures import ModelFit, ReferenceTest
from engine.lattice.sets import members
from engine.lattice.states.model import Component, StateModel, top
from engine.lattice.states.names import component_name, in_order
from engine.lattice.system import System
from engine.report.blocks import Column, Fact, Facts, Grid, TableBlock, shown
from engine.report.prose import p_in_words

_REFERENCE_COLUMNS = (
    Column("reference", "Reference", help=(
        "The top is the data itself: a small alpha means that the model misses something. The "
        "bottom is independence: a small alpha means that the model has found something."
    )),
    Column("ddf", "dDF", "integer", help="Degrees of freedom between the model and the reference."),
    Column("lr", "LR", "number", ".6g", help="Likelihood-ratio chi-square."),
    Column("lr_alpha", "LR alpha", "number", ".4g", help=(
        "Its p-value. Against the top it means little when most cells are empty."
    )),
    Column("x2", "Pearson X2", "number", ".6g", help="Over all cells, empty ones too."),
    Column("x2_alpha", "X2 alpha", "number", ".4g", help="Its p-value."),
)  # fmt: skip


def significance(fit: ModelFit) -> str:
    """A clause with the p-value against the bottom, if there is one."""
    if not fit.bottom or not fit.bottom.ddf or (alpha := fit.bottom.lr_alpha) is None:
        return ""
    return f" ({p_in_words(alpha)} against independence)"


def measure_facts(fit: ModelFit) -> Facts:
    return Facts("measures", "Measures", (Fact("Model", fit.name), *_facts(fit)))


def reference_table(fit: ModelFit) -> TableBlock:
    tests = (("Top", fit.top), ("Bottom", fit.bottom))
    rows = [(name, *astuple(test)) for name, test in tests if test]
    return TableBlock("references", "Tests of fit", _REFERENCE_COLUMNS, rows, sortable=False)


def measure_grids(system: System, model: StateModel, fit: ModelFit) -> list[Grid]:
    kind = "Directed" if system.directed else "Neutral"
    heading = ["Model", f"{fit.name} ({kind} System)"]
    return [
        Grid("model_lines", "", [heading, *_components(system, model)]),
        Grid("measure_lines", "", [[f"{fact.label}:", fact.text] for fact in _facts(fit)]),
        _reference_grid("top", fit.top),
        _reference_grid("bottom", fit.bottom),
    ]


def _facts(fit: ModelFit) -> list[Fact]:
    return [
        Fact("Degrees of Freedom (DF)", fit.df),
        Fact("Loops", "YES" if fit.loops else "NO"),
        Fact("Entropy(H)", fit.h),
        Fact("Information captured (%)", fit.information),
        Fact("Transmission (T)", fit.transmission),
    ]


def _components(system: System, model: StateModel) -> Iterator[list[str]]:
    def cells(component: Component) -> list[str]:
        names = (system.variables[place].name for place in members(component.variables))
        return ["; ".join(names), component_name(system, component)]

    if system.directed and model != top(system):
        yield ["IV Component:", *cells(Component(system.free))]
    for component in in_order(system, model):
        yield ["Model Component:", *cells(component)] if system.directed else cells(component)


def _reference_grid(reference: str, test: ReferenceTest | None) -> Grid:
    ddf, lr, lr_alpha, x2, x2_alpha = map(shown, astuple(test) if test else [None] * 5)
    rows = [
        ["", "Value", "Prob. (Alpha)"],
        ["Log-Likelihood (LR)", lr, lr_alpha],
        ["Pearson X2", x2, x2_alpha],
        ["Delta DF (dDF)", ddf],
    ]
    return Grid(f"{reference}_lines", f"REFERENCE = {reference.upper()}", rows)
