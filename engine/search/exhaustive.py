"""The exhaustive strategy: list a whole class of models, and score them from the simplest up."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from engine.lattice.lattices import Lattice
from engine.runtime.arrays import Flags, Floats
from engine.search.evaluations import LARGEST_BATCH, Evaluations
from engine.search.plan import Plan


def all_models(plan: Plan, lattice: Lattice[Any], most: int) -> list[Any] | None:
    """Every model of the class in order of DF, or None if there are over `most`."""
    bottom = plan.family.least
    queue, models, met = [bottom], {lattice.key(bottom): bottom}, {bottom}
    for model in queue:
        for above in lattice.adjacent(model, up=True):
            # A widening depends on a state-based model's form, so those classes follow each form.
            if above not in met and (plan.models != "all" or lattice.key(above) not in models):
                models.setdefault(lattice.key(above), above)
                met.add(above)
                queue.append(above)
                if len(models) > most:
                    return None
    return sorted(models.values(), key=lattice.df)


def score_all(
    evaluations: Evaluations, models: list[Any], could_matter: Callable[[Floats, list[int]], Flags]
) -> Iterator[int]:
    """Score those that could matter if they had the top's entropy. Yields the number done."""
    least = evaluations.scorer.top_entropy()
    evaluations.score(models[:1])
    done = 1
    while batch := models[done : done + min(done, LARGEST_BATCH)]:
        wanted = could_matter(np.full(len(batch), least), list(map(evaluations.lattice.df, batch)))
        evaluations.score([batch[at] for at in np.flatnonzero(wanted)])
        done += len(batch)
        yield done
