"""The checks before fitting: what in prepared data may mislead. They advise, and never block."""

import zlib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from engine.data.columns import number_in
from engine.data.dataset import MISSING, Dataset, Variable
from engine.data.unicode import normalized
from engine.errors import listing, shorten
from engine.runtime import limits
from engine.runtime.arrays import Flags, Floats
from engine.runtime.limits import FEW_CASES
from engine.runtime.threads import each

_GLANCE = 2000  # rows, which usually tell two variables apart


class Finding(NamedTuple):
    """One doubt about the data. `column` is the one to leave out, if that would help."""

    check: str
    column: str
    detail: str = ""


def findings(data: Dataset) -> list[Finding]:
    codes, weights = data.training.codes, data.training.weights
    own_weights = None if (weights == 1).all() else weights

    def of_variable(place: int) -> list[Finding]:
        sizes = np.bincount(codes[place], own_weights).astype(np.float64)
        return list(_of_variable(data.variables[place], sizes, len(weights), data.imputes))

    found = list(chain.from_iterable(each(of_variable, range(len(codes)), len(weights))))
    found += _duplicates(data)
    found += _determining(data)
    if rows := np.count_nonzero(mostly_missing(data)):
        found.append(Finding("Rows that are over half missing", "", f"{rows:,}"))
    return found


def as_notices(found: list[Finding], most: int = 6) -> Iterator[str]:
    """Yield one sentence for each check, naming at most `most` of its findings."""
    for check in dict.fromkeys(finding.check for finding in found):
        alike = [finding for finding in found if finding.check == check]
        named = [
            f"{shorten(name)} ({detail})" if name and detail else shorten(name) or detail
            for _, name, detail in alike[:most]
        ]
        more = f" and {len(alike) - most:,} more" if len(alike) > most else ""
        yield f"{check}: {', '.join(named)}{more}."


def mostly_missing(data: Dataset) -> Flags:
    """Flag the training rows in which over half the variables are missing."""
    missing = np.zeros(len(data.training.weights), np.int32)
    for variable, column in zip(data.variables, data.training.codes, strict=True):
        if variable.states[0] == MISSING:
            missing += column == 0
    return 2 * missing > len(data.variables)


def _of_variable(variable: Variable, sizes: Floats, rows: int, imputes: bool) -> Iterator[Finding]:
    name, states, many = variable.name, variable.states, limits.MOST_STATES_UNBINNED
    if states[0] == MISSING and sizes[0] > sizes.sum() / 2:
        yield Finding("Over half missing", name, f"{sizes[0] / sizes.sum():.0%}")
    present = [state for state in states if state != MISSING]
    rare = [state for state, size in zip(states, sizes, strict=True) if size < FEW_CASES]
    rare = [state for state in rare if state != MISSING or not imputes]
    if len(states) == 1:
        yield Finding("Constant", name)
    elif len(present) > many and not any(np.isnan(number_in(x)) for x in present):
        yield Finding("Numbers that are not binned", name, f"{len(present):,} values")
    elif len(present) > max(many, rows / 2) and 2 * len(rare) > len(states):
        yield Finding("Like an identifier", name, f"{len(present):,} states")
    elif rare:
        shown = ["missing" if state == MISSING else state for state in rare]
        yield Finding(f"States with under {FEW_CASES} cases", name, listing(shown, 3))
    spellings: dict[str, list[str]] = {}
    for state in present:
        spellings.setdefault(normalized(state, "NFKC").casefold().rstrip("."), []).append(state)
    if alike := next((x for x in spellings.values() if x[1:] and not _is_genotype(x)), None):
        yield Finding("States spelt nearly alike", name, listing(alike, 3))


def _is_genotype(states: list[str]) -> bool:
    """AA and Aa are meant to differ, but No and no are not."""
    return all(len(state) == 2 and state[0].lower() == state[1].lower() for state in states)


def _determines(data: Dataset, first: int, second: int) -> bool:
    for a, b in (data.training.codes[[first, second], :stop] for stop in (_GLANCE, None)):
        implied = np.zeros(data.variables[first].cardinality, np.uint16)
        implied[a] = b
        if (implied[a] != b).any():
            return False
    return True


def _duplicates(data: Dataset) -> Iterator[Finding]:
    """Variables that split the rows alike, whatever their states are called."""
    earlier: dict[tuple[int, int], int] = {}
    for place, variable in enumerate(data.variables):
        if place != data.dv and variable.cardinality > 1:
            column = data.training.codes[place, :_GLANCE]
            _, firsts, inverse = np.unique(column, return_index=True, return_inverse=True)
            partition = variable.cardinality, zlib.crc32(firsts[inverse].data)
            twin = earlier.setdefault(partition, place)
            if twin != place and _determines(data, twin, place):
                original = shorten(data.variables[twin].name)
                yield Finding("Duplicated", variable.name, f"as {original}")


def _determining(data: Dataset) -> Iterator[Finding]:
    if data.dv is not None and data.variables[data.dv].cardinality > 1:
        for place, variable in enumerate(data.variables):
            if place != data.dv and _determines(data, place, data.dv):
                yield Finding("Determines the outcome by itself", variable.name)
