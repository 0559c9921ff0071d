"""Compare's options, with their defaults and checks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from engine.analyses import checks
from engine.analyses.search.options import Direction, Models

Criterion = Literal["bic", "aic"]
Select = Literal["min-h", "max-df", "min-daic", "min-dbic"]

STATISTICS = ("df-data", "df-model", "h-data", "h-model", "aic", "bic")
DISTANCES = ("absolute", "euclidean", "hellinger", "kullback-leibler", "maximum")


@dataclass(frozen=True)
class CompareOptions:
    """None leaves the width or the levels to each file, or failing that to Search's default."""

    models: Models = "loopless"
    direction: Direction = "up"
    width: int | None = None
    levels: int | None = None
    sort_by: Criterion = "bic"
    select: Select = "min-h"
    all_columns: bool = False
    columns: Sequence[str] = ("h-data", "h-model", "aic", "absolute")
    print_settings: bool = True

    def __post_init__(self) -> None:
        for option, accepted in (
            ("models", Models),
            ("direction", Direction),
            ("sort_by", Criterion),
            ("select", Select),
        ):
            checks.one_of(option, str(getattr(self, option)), get_args(accepted))
        checks.whole_number("width", self.width, 1)
        checks.whole_number("levels", self.levels, 0)
        for column in self.columns:
            checks.one_of("columns", column, STATISTICS + DISTANCES)
