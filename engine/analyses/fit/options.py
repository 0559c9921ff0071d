"""The options of Fit and SB-Fit, with their defaults and checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import get_args

from engine.analyses import checks
from engine.errors import OptionError
from engine.report.blocks import Layout


@dataclass(frozen=True)
class FitOptions:
    """With no models, the file's own is fitted."""

    models: Sequence[str] = ()
    default_model: str | None = None
    negative_state: str | None = None
    threshold: float | None = None
    expected_dv: bool = False
    full_table: bool = False
    ivi_tables: bool = False
    graph: bool = True
    gephi: bool = False
    graph_only: bool = False
    layout: Layout = "Fruchterman-Reingold"
    hide_isolated: bool = True
    hide_dv: bool = False
    full_names: bool = False
    graph_width: int = 640
    graph_height: int = 480
    font_size: int = 12
    node_size: int = 24
    print_settings: bool = True
    print_variables: bool = True

    def __post_init__(self) -> None:
        if not all(isinstance(name, str) for name in self.models):
            raise OptionError("Must be names of models.", option="models")
        if not isinstance(self.default_model, str | None):
            raise OptionError("Must be a model's name.", option="default_model")
        checks.probability("threshold", self.threshold)
        checks.one_of("layout", str(self.layout), get_args(Layout))
        checks.whole_number("graph_width", self.graph_width, 100, 10_000)
        checks.whole_number("graph_height", self.graph_height, 100, 10_000)
        checks.whole_number("font_size", self.font_size, 4, 100)
        checks.whole_number("node_size", self.node_size, 4, 500)
