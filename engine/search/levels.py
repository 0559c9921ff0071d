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


class Point(NamedTuple):
    """A model that has been scored."""

    model: Any
    entropy: float
    df: int


class Covered(NamedTuple):
    """What a thorough search did besides its beam.

    It `enumerated` so many models, or tried so many `pairs` and `triples` as components. If it is
    `settled`, no neighbour of its best model is better. `beam_levels` were the beam's own.
    """

    beam_levels: int
    settled: bool
    enumerated: int = 0
    pairs: int = 0
    triples: int = 0
