"""The one interface through which anything is validated, saved and used to predict.

An analysis that can predict gives a Predictor. Coding new cases, flags, folds and files are then
done for it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from engine.data.columns import TableColumn
from engine.runtime.arrays import Codes, Flags, Floats, Ints


class Inputs(NamedTuple):
    """The cases to predict, by variable: as training's states, and as they were before coding.

    A code past a variable's last state stands for one that training never saw. `intervals` and
    `shares` ask for what takes a smoothed model longer.
    """

    rows: int
    codes: Mapping[str, Codes]
    columns: Mapping[str, TableColumn]
    intervals: bool = False
    shares: bool = False


class Forecast(NamedTuple):
    """For each case: its probabilities, and the training cases that are like it.

    A case that lacks some predictors is `partial`, and is predicted from those that it has. One
    that the training data doesn't determine gets the outcome's overall distribution. An average
    has `extremes`: the lowest and the highest probabilities among its models. A tree has `stages`,
    and names the `states` to predict.

    A smoothed model's `extremes` are the ends of intervals. For a quantity it has instead the whole
    distribution, `shifted` to each end. Its `shares` are each component's part of the log odds.
    """

    probabilities: Floats
    support: Floats
    determined: Flags
    partial: Flags
    extremes: tuple[Floats, Floats] | None = None
    states: Ints | None = None
    stages: Floats | None = None
    shifted: tuple[Floats, Floats] | None = None
    shares: Mapping[str, Floats] | None = None


class Predictor(Protocol):
    @property
    def kind(self) -> str:
        """What a saved file calls it."""

    @property
    def name(self) -> str: ...

    @property
    def variables(self) -> Sequence[str]:
        """The predictors that it needs."""

    @property
    def favoured(self) -> Sequence[str]:
        """Those of them that it says matter."""

    def predict(self, cases: Inputs) -> Forecast: ...

    def as_dict(self) -> dict[str, Any]: ...

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self: ...
