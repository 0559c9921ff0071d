"""Going beyond a search: through a whole class, or round the edge of the window."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any

import numpy as np

from engine.analyses.average.lattices import Lattice
from engine.analyses.average.options import BEAM_OPTIONS, AverageOptions
from engine.analyses.description import Entropies
from engine.errors import OptionError, TooLargeError, counted
from engine.runtime import limits

_MODELS_WORTH_LISTING = 10_000
_CELLS_WORTH_FITTING = 50_000_000  # over all those models
_STATE_DF_WORTH_TRYING = 5
_NEGLIGIBLE = 60  # in BIC, past the window: under 1e-13 of the best model's probability
_BATCH = 500


def whole_class(lattice: Lattice, options: AverageOptions) -> list[Any] | None:
    """Every model, from the simplest up; or None if the class is to be searched."""
    plan, given = lattice.plan, [o for o in BEAM_OPTIONS if getattr(options, o) is not None]
    if options.exhaustive and given:
        raise OptionError("This has no use when every model is enumerated.", option=given[0])
    if options.exhaustive is False or given or plan.models == "chain":
        return None
    if not options.exhaustive:
        return _listed(lattice) if _is_small(lattice) else None
    size = lattice.size
    within = plan.family.state_based or (size and size <= _most(lattice))
    if within and (models := _listed(lattice)):
        return models
    raise TooLargeError(
        f"The class has {counted(size) if size else 'too many'} models, and at most "
        f"{_most(lattice):,} can be enumerated. Search it, and complete the window.",
        option="exhaustive",
    )


def score_all(lattice: Lattice, models: list[Any], reach: float) -> Iterator[int]:
    """Yields the number done. A model that couldn't matter even with the top's fit is skipped."""
    entropies = Entropies.of(lattice.margins)
    lattice.score(models[:1])
    done = 1
    while batch := models[done : done + min(done, _BATCH)]:
        floors = np.full(len(batch), entropies.data - entropies.ivs)
        gaps = lattice.scored.gaps(floors, list(map(lattice.df, batch)))
        lattice.score([batch[at] for at in np.flatnonzero(gaps < reach + _NEGLIGIBLE)])
        done += len(batch)
        yield done


def score_around(lattice: Lattice, kept: Callable[[], list[Any]], budget: int) -> Iterator[int]:
    """Yields the number of new models, until those kept have no new neighbour or that is spent."""
    spent, closed = 0, set[Hashable]()

    def new_around(models: list[Any]) -> Iterator[Any]:
        met = set[Hashable]()
        for model in models:
            for other in lattice.neighbours(model):
                if (key := lattice.key(other)) not in met:
                    met.add(key)
                    if lattice.is_new(other):
                        yield other
            closed.add(lattice.key(model))

    while spent < budget and (edge := [m for m in kept() if lattice.key(m) not in closed]):
        # The best few first: what they find may put the others out of the window.
        new = new_around(edge[: 1 + len(closed)])
        while batch := list(islice(new, min(_BATCH, budget - spent))):
            lattice.score(batch)
            spent += len(batch)
            yield spent


def has_new_neighbour(lattice: Lattice, model: Any) -> bool:
    try:
        return any(map(lattice.is_new, lattice.neighbours(model)))
    except TooLargeError:  # so they can't all have been evaluated
        return True


def _most(lattice: Lattice) -> int:
    state_based = lattice.plan.family.state_based
    return limits.STATE_MODELS_TO_ENUMERATE if state_based else limits.MODELS_TO_ENUMERATE


def _is_small(lattice: Lattice) -> bool:
    plan, system = lattice.plan, lattice.plan.system
    cells = system.size(system.free | system.outcome)
    if plan.family.state_based:
        return cells - 1 - lattice.df(plan.family.bottom) <= _STATE_DF_WORTH_TRYING
    size, rows = lattice.size, lattice.margins.rows
    work = max(rows, 0 if system.directed or plan.models != "all" else cells)
    return bool(size and size <= min(_MODELS_WORTH_LISTING, _CELLS_WORTH_FITTING // work))


def _listed(lattice: Lattice) -> list[Any] | None:
    """None if there are too many."""
    bottom = lattice.plan.family.bottom
    queue, models, met = [bottom], {lattice.key(bottom): bottom}, {bottom}
    for model in queue:
        for above in lattice.steps(model, up=True):
            # A widening depends on a state-based model's form, so those classes follow each form.
            if above not in met and (
                lattice.plan.models != "all" or lattice.key(above) not in models
            ):
                models.setdefault(lattice.key(above), above)
                met.add(above)
                queue.append(above)
                if len(models) > _most(lattice):
                    return None
    return sorted(models.values(), key=lattice.df)
