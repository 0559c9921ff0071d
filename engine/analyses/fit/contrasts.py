"""What a term's odds ratio compares: against which states, and only when which others hold.

Hold some of a term's variables, and vary the rest between its own states and references. Any term
that lacks a varied variable cancels from the alternating sum of the log odds over those corners. So
that sum is the term's coefficient if no other term with all of them is switched on at a corner.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from typing import NamedTuple

Pins = tuple[tuple[int, int], ...]
States = dict[int, list[int]]
"""For some variables, the states that each may have."""

_MOST_TRIES = 500


class Contrast(NamedTuple):
    """A comparison of cells: `against` these states of the varied variables, `when` these hold."""

    against: States
    when: States


def contrast_of(
    term: Pins, preferred: Mapping[int, int], terms: Sequence[Pins], cardinalities: Sequence[int]
) -> Contrast | None:
    """The plainest contrast that isolates a term, by the `preferred` references if they serve."""
    pins, rest = dict(term), [dict(each) for each in terms if each != term]
    parts = [other.keys() for other in rest if other.items() <= pins.items()]
    in_order = sorted(pins, key=lambda v: v not in preferred)
    subsets = (x for size in range(bool(pins), len(pins) + 1) for x in combinations(in_order, size))
    tries = (
        against
        for varied in subsets
        if not any(part >= set(varied) for part in parts)
        for against in _references(pins, sorted(varied), preferred, cardinalities)
    )
    for against in islice(tries, _MOST_TRIES):
        switches = [
            {v: state for v, state in other.items() if v not in pins}
            for other in rest
            if other.keys() >= against.keys()
            and all(other[v] in (pins[v], *against.get(v, ())) for v in pins.keys() & other)
        ]
        if (when := _switching_off(switches, cardinalities)) is not None:
            return Contrast(against, when)
    return None


def _references(
    pins: dict[int, int], varied: list[int], preferred: Mapping[int, int], sizes: Sequence[int]
) -> Iterator[States]:
    """References to try: the preferred state or all others alike, then each state in turn."""
    others = {v: [state for state in range(sizes[v]) if state != pins[v]] for v in varied}
    yield {v: [preferred[v]] if v in preferred else others[v] for v in varied}
    for states in product(*others.values()):
        yield {v: [state] for v, state in zip(varied, states, strict=True)}


def _switching_off(switches: list[dict[int, int]], cardinalities: Sequence[int]) -> States | None:
    """States in which none of these combinations holds."""
    if not all(switches):
        return None
    variables = sorted({v for each in switches for v in each})
    used = {pin for each in switches for pin in each.items()}
    left = {v: [s for s in range(cardinalities[v]) if (v, s) not in used] for v in variables}
    if all(left.values()):
        return left
    for states in islice(product(*(range(cardinalities[v]) for v in variables)), _MOST_TRIES):
        cell = dict(zip(variables, states, strict=True))
        if not any(each.items() <= cell.items() for each in switches):
            return {v: [s] for v, s in cell.items()}
    return None
