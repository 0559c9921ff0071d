"""Deciding whether a class of models is enumerated or searched."""

from typing import Any

from engine.analyses.average.options import BEAM_OPTIONS, AverageOptions
from engine.analyses.average.plan import ScoredLattice
from engine.errors import OptionError, TooLargeError, counted
from engine.runtime import limits
from engine.search.evaluations import Evaluations
from engine.search.exhaustive import all_models
from engine.search.plan import Plan

_MODELS_WORTH_LISTING = 10_000
_CELLS_WORTH_FITTING = 50_000_000  # over all those models
_STATE_DF_WORTH_TRYING = 5


def whole_class(lattice: ScoredLattice, options: AverageOptions) -> list[Any] | None:
    """Every model, from the simplest up; or None if the class is to be searched."""
    plan, evaluations = lattice.plan, lattice.evaluations
    given = [option for option in BEAM_OPTIONS if getattr(options, option) is not None]
    if options.exhaustive and given:
        raise OptionError("This has no use when every model is enumerated.", option=given[0])
    if options.exhaustive is False or given or plan.models == "chain":
        return None
    state_based, size = plan.family.state_based, plan.family.class_size(plan.models)
    most = limits.STATE_MODELS_TO_ENUMERATE if state_based else limits.MODELS_TO_ENUMERATE
    if not options.exhaustive:
        return all_models(plan, evaluations.lattice, most) if _is_small(plan, evaluations) else None
    within = state_based or (size and size <= most)
    if within and (models := all_models(plan, evaluations.lattice, most)):
        return models
    raise TooLargeError(
        f"The class has {counted(size) if size else 'too many'} models, and at most "
        f"{most:,} can be enumerated. Search it, and complete the window.",
        option="exhaustive",
    )


def _is_small(plan: Plan, evaluations: Evaluations) -> bool:
    family, system = plan.family, plan.system
    cells = system.size(system.free | system.outcome)
    if family.state_based:
        return cells - 1 - evaluations.lattice.df(family.bottom) <= _STATE_DF_WORTH_TRYING
    size, rows = family.class_size(plan.models), evaluations.scorer.margins.rows
    work = max(rows, 0 if system.directed or plan.models != "all" else cells)
    return bool(size and size <= min(_MODELS_WORTH_LISTING, _CELLS_WORTH_FITTING // work))
