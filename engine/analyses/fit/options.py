"""The options of Fit and SB-Fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import get_args

from engine.analyses.presentation import EchoOptions
from engine.analyses.structural_zeros import IMPOSSIBLE
from engine.options import PROBABILITY, Options, option, whole
from engine.report.blocks import Layout


@dataclass(frozen=True)
class DecisionOptions(Options):
    """How a model's probabilities become predictions of a two-state outcome."""

    negative_state: str | None = option(
        None,
        'Default ("negative") DV state',
        "The state that counts as no, against all the others. It adds confusion matrices, and "
        "decides whose risks are shown.",
        field="negativeDVforConfusion",
        metavar="STATE",
    )
    threshold: float | None = option(
        None,
        "Threshold",
        "For a rare outcome of two states: predict it where its probability is above this. It "
        "adds confusion matrices.",
        bounds=PROBABILITY,
        usual="the likelier state",
    )


@dataclass(frozen=True)
class GraphOptions(Options):
    graph: bool = option(
        True, "Generate graph images", "SVG in the page, and PDF in the zip.", field="gfx"
    )
    gephi: bool = option(False, "Generate Gephi files", "Tables of the nodes and edges.")
    graph_only: bool = option(
        False, "Only generate hypergraph", "Don't fit the model.", field="onlyGfx"
    )
    hide_isolated: bool = option(
        True, "Hide IV/IVI components", "Variables that no edge touches.", field="hideIsolated"
    )
    hide_dv: bool = option(False, "Hide the DV", "Leave it out, with its edges.", field="hideDV")
    full_names: bool = option(
        True,
        "Use full variable names in graph labels",
        "Otherwise an OCCAM file's graph has its abbreviations.",
        field="fullVarNames",
    )
    layout: Layout = option(
        "Fruchterman-Reingold",
        "Hypergraph Layout Style",
        "Reingold-Tilford draws a tree, and Sugiyama layers.",
        labels={name: name for name in get_args(Layout)},
    )
    graph_width: int | None = option(
        None,
        "Graph Width",
        "In pixels; more if crowded.",
        bounds=whole(100, 10_000),
        field="graphWidth",
        usual="as needed",
    )
    graph_height: int | None = option(
        None,
        "Graph Height",
        "In pixels, likewise.",
        bounds=whole(100, 10_000),
        field="graphHeight",
        usual="as needed",
    )
    font_size: int = option(
        12, "Font Size", "Of the graph's labels.", bounds=whole(4, 100), field="graphFontSize"
    )
    node_size: int = option(
        24, "Node Size", "Enlarged to hold the labels.", bounds=whole(4, 500), field="graphNodeSize"
    )


@dataclass(frozen=True)
class FitOptions(EchoOptions, GraphOptions, DecisionOptions):
    models: Sequence[str] = option(
        (),
        "Model to Fit",
        "A formula such as death ~ smoker + age*sex, or ~ a*b + b*c with no outcome. Or a name "
        "such as IV:AZ:BZ or AB:BC; if state-based, such as IV:A1B2Z:Z, with a state that is a "
        "word in braces: Co{red}Z.",
        field="model",
        usual="the file's",
        rows=2,
    )
    default_model: str | None = option(
        None,
        "Optional default model",
        "A model below the fitted one, which decides ties and rows that training never saw.",
        field="defaultmodel",
        metavar="MODEL",
    )
    searched_from: str | None = option(
        None,
        "Chosen by a Search From",
        "If a search of these data chose the model: its start, such as bottom. Claims then allow "
        "for the search.",
        metavar="MODEL",
        usual="it was chosen beforehand",
    )
    baselines: Mapping[str, str] = option(
        {},
        "Baselines",
        "The state to compare with, such as race = white. The outcome can have one too.",
        flag="baseline",
        metavar="COLUMN=STATE",
        usual="each first state",
    )
    impossible: str = IMPOSSIBLE("")
    expected_dv: bool = option(
        False,
        "Calculate expected DV",
        "E(DV) and MSE, for a DV of numbers. A bin counts as the mean of its cases.",
        field="calcExpectedDV",
    )
    full_table: bool = option(
        False,
        "Omit table showing all states for entire model",
        "A neutral model's table over all variables.",
        field="skipresiduals",
        negated=True,
    )
    ivi_tables: bool = option(
        False,
        "also omit tables for IVI variables",
        "A table for each variable that is in no relation.",
        field="skipivitables",
        negated=True,
    )
