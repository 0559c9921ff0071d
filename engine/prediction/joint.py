"""A model of several outcomes as a Predictor, whose states are their combinations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import softmax

from engine.data.dataset import Dataset, Rows
from engine.errors import TooLargeError
from engine.inference.regression import likeliest_values
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, union
from engine.lattice.system import Structure, System
from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Floats, Ints

_MOST_ENTRIES, _MOST_COEFFICIENTS = 50_000_000, 1_500


class Part(NamedTuple):
    """What a component adds to the log of each combination's probability.

    The table has an axis for each of its predictors, whose last place is for an unknown state.
    """

    variables: Sequence[str]
    logs: Floats


@dataclass(frozen=True, eq=False)
class JointOutcomes:
    """`outcomes` has each one's states. In their combinations the last varies fastest."""

    name: str
    outcomes: Mapping[str, Sequence[str]]
    parts: Sequence[Part]
    cases: float
    kind = "several outcomes"

    @classmethod
    def fitted(cls, data: Dataset, family: ModelFamily[Any], model: Structure) -> Self:
        system, rows = family.system, data.training
        parts = [part for part in model if part != system.inputs]
        values = _coefficients(system, rows, parts)
        found = [_part(system, rows, part, own) for part, own in zip(parts, values, strict=True)]
        outcomes = (system.variables[place] for place in _outcomes(system))
        return cls(family.name(model), {x.name: x.states for x in outcomes}, found, rows.total)

    @property
    def variables(self) -> list[str]:
        return list(dict.fromkeys(name for part in self.parts for name in part.variables))

    @property
    def favoured(self) -> list[str]:
        return self.variables

    @property
    def combinations(self) -> list[str]:
        return [" × ".join(states) for states in product(*self.outcomes.values())]

    def predict(self, cases: Inputs) -> Forecast:
        """A predictor that is unknown adds the mean of what its states would."""
        logs = np.zeros((cases.rows, len(self.combinations)))
        partial = np.zeros(cases.rows, np.bool_)
        for names, table in self.parts:
            codes = [
                np.minimum(cases.codes[x], size - 1)
                for x, size in zip(names, table.shape, strict=False)
            ]
            logs += table[tuple(codes)]
            for own, size in zip(codes, table.shape, strict=False):
                partial |= own == size - 1
        everyone = np.ones(cases.rows, np.bool_)
        return Forecast(softmax(logs, axis=1), np.full(cases.rows, self.cases), everyone, partial)

    def margins(self, probabilities: Floats) -> Iterator[tuple[str, Sequence[str], Floats]]:
        """Each outcome's name, its states, and their probabilities for each case."""
        joint = probabilities.reshape(-1, *map(len, self.outcomes.values()))
        for axis, (name, states) in enumerate(self.outcomes.items(), 1):
            yield name, states, joint.sum(axis=tuple({*range(1, joint.ndim)} - {axis}))

    def as_dict(self) -> dict[str, Any]:
        parts = [{"variables": list(names), "logs": logs.tolist()} for names, logs in self.parts]
        outcomes = [[name, list(states)] for name, states in self.outcomes.items()]
        return {"name": self.name, "outcomes": outcomes, "parts": parts, "cases": self.cases}

    @classmethod
    def of(cls, stored: dict[str, Any]) -> Self:
        outcomes = {str(name): list(map(str, states)) for name, states in stored["outcomes"]}
        parts = [
            Part(list(map(str, x["variables"])), np.array(x["logs"], np.float64))
            for x in stored["parts"]
        ]
        if not all(
            logs.ndim == len(names) + 1 and np.abs(logs).max() < 1e6 for names, logs in parts
        ):
            raise ValueError("The model's parts don't agree.")
        return cls(str(stored["name"]), outcomes, parts, float(stored["cases"]))


def _outcomes(system: System) -> list[int]:
    return members(system.free & ~system.inputs)


def _shape(system: System, places: Sequence[int]) -> list[int]:
    return [system.cardinalities[place] for place in places]


def _cells(system: System, part: int, of_given: Mapping[int, Ints]) -> Ints:
    """The part's cell for these states of its predictors, and each combination of outcomes."""
    outcomes = _outcomes(system)
    combinations = np.indices(_shape(system, outcomes)).reshape(len(outcomes), -1)
    states = {place: own[..., None] for place, own in of_given.items()}
    states |= dict(zip(outcomes, combinations, strict=True))
    own = np.broadcast_arrays(*(states[place] for place in members(part)))
    return np.asarray(np.ravel_multi_index(tuple(own), _shape(system, members(part))))


def _coefficients(system: System, cases: Rows, parts: Sequence[int]) -> list[Floats]:
    """For each part, a coefficient for each of its cells, by maximum likelihood."""
    given, outcomes = members(union(parts) & system.inputs), _outcomes(system)
    rows, of_case = np.unique(cases.codes[given].T, axis=0, return_inverse=True)
    combinations, widths = system.size(system.free & ~system.inputs), list(map(system.size, parts))
    if sum(widths) > _MOST_COEFFICIENTS or len(rows) * combinations * sum(widths) > _MOST_ENTRIES:
        raise TooLargeError("This model of several outcomes is too large to predict with.")
    counts = np.zeros((len(rows), combinations))
    observed = np.ravel_multi_index(tuple(cases.codes[outcomes]), _shape(system, outcomes))
    np.add.at(counts, (of_case.ravel(), observed), cases.weights)
    of_rows = dict(zip(given, rows.T, strict=True))
    cells = (np.broadcast_to(_cells(system, part, of_rows), counts.shape) for part in parts)
    design = np.concatenate([np.eye(x)[own] for x, own in zip(widths, cells, strict=True)], axis=2)
    values = likeliest_values(design, counts, np.zeros(sum(widths)))
    return np.split(values, np.cumsum(widths)[:-1])


def _part(system: System, cases: Rows, part: int, values: Floats) -> Part:
    places = members(part & system.inputs)
    logs = values[
        _cells(system, part, dict(zip(places, np.indices(_shape(system, places)), strict=True)))
    ]
    for axis, place in enumerate(places):
        shares = np.bincount(cases.codes[place], cases.weights, system.cardinalities[place])
        logs = np.append(logs, np.average(logs, axis, shares, keepdims=True), axis)
    return Part([system.variables[place].name for place in places], logs)
