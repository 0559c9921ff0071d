"""The record of a search: the models that it kept at each level."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from engine.loglinear.classification import Hits


@dataclass(frozen=True, eq=False)
class Kept:
    """A model in the beam. `entropy` leaves out H(IVs), as the Scale's entropies do."""

    model: Any  # of the kind that the plan's family has
    level: int
    entropy: float
    df: int
    hits: "Hits | None"
    progenitor: "Kept | None" = field(repr=False)
    step_p: float
    asterisk: bool


class Level(NamedTuple):
    new_models: int
    kept: tuple[Kept, ...]
