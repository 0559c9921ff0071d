"""The options of Occam's window."""

import math
from dataclasses import dataclass
from typing import Annotated

from engine.options import Option, Options, between


@dataclass(frozen=True)
class WindowOptions(Options):
    odds: Annotated[
        float,
        between(1.01, 1e9),
        Option("Odds", "A model is dropped if the best one is this many times as probable."),
    ] = 20.0
    window: Annotated[
        bool,
        Option(
            "Occam's Window",
            "Without it, every model is kept.",
            labels={True: "On", False: "Off"},
            words={True: "on", False: "off"},
        ),
    ] = True
    strict: Annotated[
        bool, Option("Strict", "Also drop a model if one nested in it is more probable.")
    ] = False

    @property
    def reach(self) -> float:
        """How far above the best BIC a model's may lie."""
        return 2 * math.log(self.odds) if self.window else math.inf
