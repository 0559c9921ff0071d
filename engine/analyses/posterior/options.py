"""The options of Occam's window."""

import math
from dataclasses import dataclass

from engine.analyses import checks

DEFAULT_ODDS = 20.0


@dataclass(frozen=True)
class WindowOptions:
    """A model is kept unless the best is `odds` times as probable, or there is no `window`.

    `strict` also drops a model if one nested in it ranks higher.
    """

    odds: float = DEFAULT_ODDS
    window: bool = True
    strict: bool = False

    def __post_init__(self) -> None:
        checks.number("odds", self.odds or 0, 1.01, 1e9)

    @property
    def reach(self) -> float:
        """How far above the best score a model may lie."""
        return 2 * math.log(self.odds) if self.window else math.inf
