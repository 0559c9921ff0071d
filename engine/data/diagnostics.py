"""The checks before fitting: what in prepared data may mislead. They advise, and never block."""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.data.columns import number_in
from engine.data.dataset import MISSING, Dataset, Variable
from engine.data.unicode import normalized
from engine.errors import listing, shorten
from engine.runtime import limits
from engine.runtime.arrays import Codes, Flags, Floats, Ints
from engine.runtime.compiled import kernel
from engine.runtime.limits import FEW_CASES

_GLANCE = 2000  # rows, which usually tell two variables apart


class Finding(NamedTuple):
    """One doubt about the data. `column` is the one to leave out, if that would help."""

    check: str
    column: str
    detail: str = ""


def findings(data: Dataset) -> list[Finding]:
    codes, weights = data.training.codes, data.training.weights
    starts = np.cumsum([0, *(variable.cardinality for variable in data.variables)])
    sizes, found = _sizes(codes, weights, starts).tolist(), list[Finding]()
    for variable, (start, stop) in zip(data.variables, pairwise(starts.tolist()), strict=True):
        found += _of_variable(variable, sizes[start:stop], len(weights), data.imputes)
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


@kernel
def _sizes(codes: Codes, weights: Floats, starts: Ints) -> Floats:
    """The cases in each state of each variable, whose states begin at these places."""
    sizes = np.zeros(starts[-1])
    for place, column in enumerate(codes):
        own = sizes[starts[place] :]
        for row, code in enumerate(column):
            own[code] += weights[row]
    return sizes


def _of_variable(
    variable: Variable, sizes: list[float], rows: int, imputes: bool
) -> Iterator[Finding]:
    name, states, many = variable.name, variable.states, limits.MOST_STATES_UNBINNED
    if states[0] == MISSING and sizes[0] > sum(sizes) / 2:
        yield Finding("Over half missing", name, f"{sizes[0] / sum(sizes):.0%}")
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


@kernel
def _determines(first: Codes, states: int, second: Codes) -> bool:
    implied = np.full(states, -1)
    for row, code in enumerate(first):
        if implied[code] >= 0 and implied[code] != second[row]:
            return False
        implied[code] = second[row]
    return True


@kernel
def _partition(column: Codes, states: int) -> int:
    """A hash of how the first rows are split, by numbering the states as they appear."""
    numbers, count, digest = np.zeros(states, np.int64), 0, 0
    for code in column[:_GLANCE]:
        if not numbers[code]:
            numbers[code] = count = count + 1
        digest = digest * 1_000_003 + numbers[code]
    return digest


def _duplicates(data: Dataset) -> Iterator[Finding]:
    """Variables that split the rows alike, whatever their states are called."""
    earlier, codes = dict[tuple[int, int], int](), data.training.codes
    for place, variable in enumerate(data.variables):
        if place != data.dv and (states := variable.cardinality) > 1:
            twin = earlier.setdefault((states, _partition(codes[place], states)), place)
            if twin != place and _determines(codes[twin], states, codes[place]):
                original = shorten(data.variables[twin].name)
                yield Finding("Duplicated", variable.name, f"as {original}")


def _determining(data: Dataset) -> Iterator[Finding]:
    if data.dv is not None and data.variables[data.dv].cardinality > 1:
        codes = data.training.codes
        for place, variable in enumerate(data.variables):
            if place != data.dv and _determines(codes[place], variable.cardinality, codes[data.dv]):
                yield Finding("Determines the outcome by itself", variable.name)
