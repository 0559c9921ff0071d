"""The options of analyses that take numbers as they are, and not in bins."""

from collections.abc import Sequence
from dataclasses import dataclass

from engine.options import Options, option


@dataclass(frozen=True)
class PredictorOptions(Options):
    event: str | None = option(
        None,
        "Event",
        "The outcome's state whose odds or shares are shown.",
        metavar="STATE",
        usual="of two, the same as in Fit; of more, the last",
    )
    categorical: Sequence[str] = option(
        (),
        "Categorical Columns",
        "Numbers to take as categories, or in their bins.",
        metavar="COLUMN",
    )
