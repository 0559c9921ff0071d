"""The options of analyses that take numbers as they are, and not in bins."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated

from engine.options import Option, Options


@dataclass(frozen=True)
class PredictorOptions(Options):
    event: Annotated[
        str | None,
        Option(
            "Event",
            "The outcome's state whose odds or shares are shown.",
            metavar="STATE",
            usual="of two, the same as in Fit; of more, the last",
        ),
    ] = None
    categorical: Annotated[
        Sequence[str],
        Option(
            "Categorical Columns",
            "Numbers to take as categories, or in their bins.",
            metavar="COLUMN",
        ),
    ] = ()
