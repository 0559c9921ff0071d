"""The options of Occam's window."""

import math
from dataclasses import dataclass

from engine.options import Options, between, option


@dataclass(frozen=True)
class WindowOptions(Options):
    odds: float = option(
        20.0,
        "Odds",
        "A model is dropped if the best one is this many times as probable.",
        bounds=between(1.01, 1e9),
    )
    window: bool = option(
        True,
        "Occam's Window",
        "Without it, every model is kept.",
        labels={True: "On", False: "Off"},
        words={True: "on", False: "off"},
    )
    strict: bool = option(
        False, "Strict", "Also drop a model if one nested in it is more probable."
    )

    @property
    def reach(self) -> float:
        """How far above the best BIC a model's may lie."""
        return 2 * math.log(self.odds) if self.window else math.inf
