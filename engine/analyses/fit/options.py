"""The options of Fit and SB-Fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, get_args

from engine.analyses.presentation import EchoOptions
from engine.options import PROBABILITY, Option, Options, whole
from engine.report.blocks import Layout


@dataclass(frozen=True)
class DecisionOptions(Options):
    """How a model's probabilities become predictions of a two-state outcome."""

    negative_state: Annotated[
        str | None,
        Option(
            'Default ("negative") DV state',
            "The state that counts as no, against all the others. It adds confusion matrices, and "
            "decides whose risks are shown.",
            "negativeDVforConfusion",
            metavar="STATE",
        ),
    ] = None
    threshold: Annotated[
        float | None,
        PROBABILITY,
        Option(
            "Threshold",
            "For a rare outcome of two states: predict it where its probability is above this. It "
            "adds confusion matrices.",
            usual="the likelier state",
        ),
    ] = None


@dataclass(frozen=True)
class GraphOptions(Options):
    graph: Annotated[
        bool, Option("Generate graph images", "SVG in the page, and PDF in the zip.", "gfx")
    ] = True
    gephi: Annotated[bool, Option("Generate Gephi files", "Tables of the nodes and edges.")] = False
    graph_only: Annotated[
        bool, Option("Only generate hypergraph", "Don't fit the model.", "onlyGfx")
    ] = False
    hide_isolated: Annotated[
        bool, Option("Hide IV/IVI components", "Variables that no edge touches.", "hideIsolated")
    ] = True
    hide_dv: Annotated[bool, Option("Hide the DV", "Leave it out, with its edges.", "hideDV")] = (
        False
    )
    full_names: Annotated[
        bool,
        Option(
            "Use full variable names in graph labels",
            "Full names, as a table's graph always has.",
            "fullVarNames",
        ),
    ] = False
    layout: Annotated[
        Layout,
        Option(
            "Hypergraph Layout Style",
            "Reingold-Tilford draws a tree, and Sugiyama layers.",
            labels={name: name for name in get_args(Layout)},
        ),
    ] = "Fruchterman-Reingold"
    graph_width: Annotated[
        int, whole(100, 10_000), Option("Graph Width", "In pixels; more if crowded.", "graphWidth")
    ] = 640
    graph_height: Annotated[
        int, whole(100, 10_000), Option("Graph Height", "In pixels, likewise.", "graphHeight")
    ] = 480
    font_size: Annotated[
        int, whole(4, 100), Option("Font Size", "Of the graph's labels.", "graphFontSize")
    ] = 12
    node_size: Annotated[
        int, whole(4, 500), Option("Node Size", "Enlarged to hold the labels.", "graphNodeSize")
    ] = 24


@dataclass(frozen=True)
class FitOptions(EchoOptions, GraphOptions, DecisionOptions):
    models: Annotated[
        Sequence[str],
        Option(
            "Model to Fit",
            "A name such as IV:AZ:BZ or AB:BC; if state-based, such as IV:A1B2Z:Z, with a state "
            "that is a word in braces: Co{red}Z.",
            "model",
            usual="the file's",
            rows=2,
        ),
    ] = ()
    default_model: Annotated[
        str | None,
        Option(
            "Optional default model",
            "A model below the fitted one, which decides ties and rows that training never saw.",
            "defaultmodel",
            metavar="MODEL",
        ),
    ] = None
    expected_dv: Annotated[
        bool,
        Option(
            "Calculate expected DV",
            "E(DV) and MSE, for a DV whose states are numbers.",
            "calcExpectedDV",
        ),
    ] = False
    full_table: Annotated[
        bool,
        Option(
            "Omit table showing all states for entire model",
            "A neutral model's table over all variables.",
            "skipresiduals",
            negated=True,
        ),
    ] = False
    ivi_tables: Annotated[
        bool,
        Option(
            "also omit tables for IVI variables",
            "A table for each variable that is in no relation.",
            "skipivitables",
            negated=True,
        ),
    ] = False
