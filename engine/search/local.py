"""The local strategy: score the new neighbours of the best models, above and below."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any

from engine.errors import TooLargeError
from engine.search.evaluations import LARGEST_BATCH, Evaluations


def score_around(
    evaluations: Evaluations, best: Callable[[], list[Any]], budget: int
) -> Iterator[int]:
    """Go on until the `best` have no new neighbour, or the budget of models is spent.

    Yields the number scored so far.
    """
    lattice, spent, closed = evaluations.lattice, 0, set[Hashable]()

    def new_around(models: list[Any]) -> Iterator[Any]:
        met = set[Hashable]()
        for model in models:
            for other in lattice.neighbours(model):
                if (key := lattice.key(other)) not in met:
                    met.add(key)
                    if evaluations.is_new(other):
                        yield other
            closed.add(lattice.key(model))

    while spent < budget and (edge := [m for m in best() if lattice.key(m) not in closed]):
        # The first few go first: what they find may put the others out of the running.
        new = new_around(edge[: 1 + len(closed)])
        while batch := list(islice(new, min(LARGEST_BATCH, budget - spent))):
            evaluations.score(batch)
            spent += len(batch)
            yield spent


def has_new_neighbour(evaluations: Evaluations, model: Any) -> bool:
    try:
        return any(map(evaluations.is_new, evaluations.lattice.neighbours(model)))
    except TooLargeError:  # so they can't all have been evaluated
        return True
