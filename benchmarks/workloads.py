"""What is timed. docs/performance.md says where OCCAM's times come from."""

from dataclasses import dataclass, replace
from typing import Any

from benchmarks.simulate import Shape


@dataclass(frozen=True)
class Workload:
    """A search of simulated data.

    pyoccam gets through only `peer_levels` in about a minute. `columns_read` is the number of
    columns that a candidate adds to its parent, in searches that only count.
    """

    name: str
    shape: Shape
    models: str
    levels: int
    peer_levels: int = 0
    columns_read: int = 0
    state_based: bool = False
    max_order: int | None = None
    direction: str = "up"
    width: int = 3

    @property
    def options(self) -> dict[str, Any]:
        chosen = ("models", "levels", "direction", "width", *["max_order"] * self.state_based)
        return {name: getattr(self, name) for name in chosen}

    def times_ten(self, what: str) -> "Workload":
        if what == "width":
            return replace(self, width=10 * self.width)
        grown: dict[str, Any] = {what: 10 * getattr(self.shape, what)}
        return replace(self, shape=replace(self.shape, name=f"{self.shape.name}-{what}", **grown))


WORKLOADS = (
    Workload(
        "screen", Shape("wide-225", 20_000, 225), "loopless", 5, peer_levels=2, columns_read=1
    ),
    Workload("directed loops", Shape("survey-30", 10_000, 30), "all", 7, peer_levels=4),
    Workload("neutral loops", Shape("neutral-11", 10_000, 11, False), "all", 6, peer_levels=6),
    Workload(
        "neutral loopless",
        Shape("neutral-40", 10_000, 40, False),
        "loopless",
        40,
        peer_levels=3,
        columns_read=2,
    ),
    Workload("state-based", Shape("small-5", 5_000, 5), "all", 3, state_based=True),
    Workload("downward", Shape("small-7", 5_000, 7), "all", 7, direction="down"),
    Workload(
        "long file", Shape("long-20", 200_000, 20), "loopless", 3, peer_levels=3, columns_read=1
    ),
    Workload("tall", Shape("tall-20", 2_000_000, 20), "all", 7),
    Workload("huge", Shape("huge-225", 1_000_000, 225), "loopless", 7, columns_read=1),
    Workload("neutral wide", Shape("neutral-100", 50_000, 100, False), "all", 200),
    Workload("state-based wide", Shape("small-10", 5_000, 10), "all", 7, state_based=True),
    Workload(
        "state-based sparse", Shape("dementia", 424, 18), "all", 7, state_based=True, max_order=3
    ),
)
