"""Settling what a search will do, from the user's options, the file's and the defaults."""

from dataclasses import dataclass
from typing import Any, TypeVar

from engine.analyses.search import options as defaults
from engine.analyses.search.options import SearchOptions
from engine.data.dataset import Dataset
from engine.errors import DataError, OptionError, shorten
from engine.lattice.names import model_name, parse_model
from engine.lattice.neighbours import Steps, steps_for
from engine.lattice.system import Model, System

Value = TypeVar("Value")

_NEED_SAMPLE_SIZE = ("bic", "aic", "alpha")


@dataclass(frozen=True)
class Plan:
    system: System
    models: str
    up: bool
    start: Model
    reference: Model
    width: int
    levels: int
    sort_by: str
    prefer_larger: bool
    alpha_threshold: float
    report_sort: str
    notices: tuple[str, ...]

    def steps(self) -> Steps[Any]:
        return steps_for(self.system, self.models, self.up)


def make_plan(data: Dataset, options: SearchOptions) -> Plan:
    system, file = System.of(data), data.settings
    notices: list[str] = []
    up = (options.direction or file.direction or "up") == "up"
    levels = _first(options.levels, file.levels, defaults.DEFAULT_LEVELS)
    end = system.bottom if up else system.top
    if options.models == "chain":
        _check_chain(system, options, notices)
        start, levels = end, min(levels, 1)
    else:
        start = _start(data, steps_for(system, options.models, up), options, notices) or end
    named = {"bottom": system.bottom, "top": system.top, "start": start, None: end}
    reference = named[options.reference or file.reference]
    sort_by = _usable("sort_by", options.sort_by, data, notices)
    smaller = sort_by == "alpha" and reference != system.top
    return Plan(
        system=system,
        models=options.models,
        up=up,
        start=start,
        reference=reference,
        width=int(_first(options.width, file.width, defaults.DEFAULT_WIDTH)),
        levels=int(levels),
        sort_by=sort_by,
        prefer_larger=options.prefer == "larger" if options.prefer else not smaller,
        alpha_threshold=float(
            _first(options.alpha_threshold, file.alpha_threshold, defaults.DEFAULT_ALPHA_THRESHOLD)
        ),
        report_sort=_usable("report_sort", options.report_sort, data, notices),
        notices=tuple(notices),
    )


def _first(given: Value | None, in_file: Value | None, default: Value) -> Value:
    return given if given is not None else in_file if in_file is not None else default


def _start(
    data: Dataset, steps: Steps[Any], options: SearchOptions, notices: list[str]
) -> Model | None:
    given = (options.start or "").strip()
    in_file = not given or given.lower() == "default"
    name = data.settings.model if in_file else given
    if name is None or name.lower() == "default":
        return None
    try:
        start = parse_model(steps.system, name, notices)
        if not steps.admits(start):
            raise OptionError(
                f"The starting model {shorten(model_name(steps.system, start), 80)} is not "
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
    if measure == "pct-correct" and data.dv is None:
        raise OptionError("% correct needs a DV, and this system is neutral.", option=option)
    if data.function_values and measure in _NEED_SAMPLE_SIZE:
        what = "search" if option == "sort_by" else "report"
        notices.append(f"Function values have no sample size, so the {what} is sorted by Inf.")
        return "information"
    return measure
