"""Settling what a search will do, from the user's options, the file's and the defaults."""

from dataclasses import dataclass, replace
from typing import Any, TypeVar

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions, StateSearchOptions
from engine.data.dataset import Dataset
from engine.errors import DataError, OptionError, shorten
from engine.lattice.families import ModelFamily, StateBased, VariableBased
from engine.lattice.system import System
from engine.report.prose import listed
from engine.search.plan import Plan

Value = TypeVar("Value")

_MOST_IN_BEAM = 60  # variables of a neutral system; among more, a few levels decide nothing
_NEED_SAMPLE_SIZE = ("bic", "aic", "alpha")


@dataclass(frozen=True, kw_only=True)
class SearchPlan(Plan):
    report_sort: str
    notices: tuple[str, ...]


def make_plan(
    data: Dataset, options: SearchOptions, family: VariableBased | None = None
) -> SearchPlan:
    return _plan(data, options, family or VariableBased(System.of(data)))


def make_state_plan(data: Dataset, options: StateSearchOptions) -> SearchPlan:
    system = System.of(data)
    family = StateBased(system)
    plan = _plan(data, options, family)
    if options.reference_model:
        try:
            typed = family.parse(str(options.reference_model), [])
        except OptionError as error:
            raise OptionError(error.cause, option="reference_model") from None
        plan = replace(plan, reference=typed if typed == family.top else typed | family.bottom)
        if not options.prefer:
            plan = replace(plan, prefer_larger=plan.sort_by != "alpha" or typed == family.top)
    if options.max_order == 1 and not system.directed:
        raise OptionError("Must be 2 or more in a neutral system.", option="max_order")
    if options.max_order and not plan.up:
        return replace(plan, notices=(*plan.notices, "The maximum order applies only going up."))
    return replace(plan, max_order=options.max_order and int(options.max_order))


def _plan(data: Dataset, options: SearchOptions, family: ModelFamily[Any]) -> SearchPlan:
    system, file = family.system, data.settings
    notices: list[str] = []
    up = (options.direction or file.direction or "up") == "up"
    levels = _first(options.levels, file.levels, defaults.DEFAULT_LEVELS)
    end = family.bottom if up else family.top
    options = replace(options, models="all") if system.inputs else options  # IV makes loops
    if system.adjusted and options.models != "all":
        options = replace(options, models="all")
        names = listed(list(map(shorten, data.adjusted)))
        notices.append(f"Adjusting for {names} makes loops, so all models are searched.")
    if options.models == "chain":
        _check_chain(system, options, notices)
        start, levels = end, min(levels, 1)
    else:
        start = family.adjusted(_start(data, family, options, notices) or end)
    named = {"bottom": family.bottom, "top": family.top, "start": start, None: end}
    reference = named[options.reference or file.reference]
    sort_by = _usable("sort_by", options.sort_by, data, notices)
    smaller = sort_by == "alpha" and reference != family.top
    prefer_larger = options.prefer == "larger" if options.prefer else not smaller
    sizes = (options.width, options.levels, file.width, file.levels)
    is_open = not options.beam and all(size is None for size in sizes) and options.models != "chain"
    thorough = is_open and up and sort_by in ("bic", "aic") and prefer_larger
    is_wide = (
        not system.directed
        and not system.inputs
        and len(system.variables) > _MOST_IN_BEAM
        and start == end
    )
    if thorough and is_wide and not family.state_based and options.models != "disjoint":
        levels = 0
    return SearchPlan(
        family=family,
        models=options.models,
        up=up,
        start=start,
        reference=reference,
        width=int(_first(options.width, file.width, defaults.DEFAULT_WIDTH)),
        levels=int(levels),
        sort_by=sort_by,
        prefer_larger=prefer_larger,
        thorough=thorough,
        effort=options.effort,
        alpha_threshold=float(
            _first(options.alpha_threshold, file.alpha_threshold, defaults.DEFAULT_ALPHA_THRESHOLD)
        ),
        report_sort=_usable("report_sort", options.report_sort, data, notices),
        notices=tuple(notices),
    )


def _first(given: Value | None, in_file: Value | None, default: Value) -> Value:
    return given if given is not None else in_file if in_file is not None else default


def _start(
    data: Dataset, family: ModelFamily[Any], options: SearchOptions, notices: list[str]
) -> Any:
    """The starting model that the options or else the file name, or None if neither does."""
    given = (options.start or "").strip()
    in_file = not given or given.lower() == "default"
    name = data.settings.model if in_file else given
    if name is None or name.lower() == "default":
        return None
    try:
        typed = family.parse(name, notices)
        if not (start := family.lattice(options.models).as_start(typed)):
            raise OptionError(
                f"The starting model {shorten(family.name(typed), 80)} is not "
                f"{options.models}. Search all models, or choose another start."
            )
    except OptionError as error:
        if in_file:
            raise DataError(error.cause, line=data.settings.model_line, quote=name) from None
        raise OptionError(error.cause, option="start") from None
    return start


def _check_chain(system: System, options: SearchOptions, notices: list[str]) -> None:
    if system.free.bit_count() < 2:
        needed = "IVs" if system.directed else "variables"
        raise OptionError(f"A chain needs at least two {needed}.", option="models")
    if options.start:
        notices.append("A chain search starts at the bottom or the top: the start given is unused.")


def _usable(option: str, measure: str, data: Dataset, notices: list[str]) -> str:
    """The measure to sort by: the one asked for, or information if that needs a sample size."""
    if measure == "pct-correct" and data.dv is None:
        raise OptionError("% correct needs a DV, and this system is neutral.", option=option)
    if data.function_values and measure in _NEED_SAMPLE_SIZE:
        what = "search" if option == "sort_by" else "report"
        notices.append(f"Function values have no sample size, so the {what} is sorted by Inf.")
        return "information"
    return measure
