"""A model of several outcomes as a Predictor, whose states are their combinations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple, Self

import numpy as np

from engine.data.dataset import Dataset
from engine.errors import TooLargeError
from engine.inference.regression import likeliest_values, shares_of
from engine.lattice.families import ModelFamily
from engine.lattice.sets import members, union
from engine.lattice.system import Structure
from engine.prediction.predictor import Forecast, Inputs
from engine.runtime.arrays import Floats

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
        system, (codes, weights) = family.system, (data.training.codes, data.training.weights)
        parts, sizes = [part for part in model if part != system.inputs], system.cardinalities
        given, outcomes = (
            members(union(parts) & system.inputs),
            members(system.free & ~system.inputs),
        )
        rows, of_case = np.unique(codes[given].T, axis=0, return_inverse=True)
        shape = [sizes[place] for place in outcomes]
        states, widths = np.indices(shape).reshape(len(shape), -1), list(map(system.size, parts))
        if (
            sum(widths) > _MOST_COEFFICIENTS
            or len(rows) * states.shape[1] * sum(widths) > _MOST_ENTRIES
        ):
            raise TooLargeError("This model of several outcomes is too large to predict with.")
        counts = np.zeros((len(rows), states.shape[1]))
        np.add.at(
            counts, (of_case.ravel(), np.ravel_multi_index(tuple(codes[outcomes]), shape)), weights
        )

        def cells(part: int, of_given: Mapping[int, Any]) -> Any:
            """The part's cell for these states of its predictors, and each combination."""
            of_all = {place: own[..., None] for place, own in of_given.items()} | dict(
                zip(outcomes, states, strict=True)
            )
            own = np.broadcast_arrays(*(of_all[place] for place in members(part)))
            return np.ravel_multi_index(tuple(own), [sizes[place] for place in members(part)])

        of_rows = dict(zip(given, rows.T, strict=True))
        blocks = (
            np.eye(x)[np.broadcast_to(cells(part, of_rows), counts.shape)]
            for part, x in zip(parts, widths, strict=True)
        )
        values = likeliest_values(
            np.concatenate(list(blocks), axis=2), counts, np.zeros(sum(widths))
        )
        found = []
        for part, own in zip(parts, np.split(values, np.cumsum(widths)[:-1]), strict=True):
            places = members(part & system.inputs)
            logs = own[
                cells(part, dict(zip(places, np.indices([sizes[x] for x in places]), strict=True)))
            ]
            for axis, place in enumerate(places):
                shares = np.bincount(codes[place], weights, sizes[place])
                logs = np.append(logs, np.average(logs, axis, shares, keepdims=True), axis)
            found.append(Part([system.variables[place].name for place in places], logs))
        labels = {system.variables[x].name: system.variables[x].states for x in outcomes}
        return cls(family.name(model), labels, found, data.training.total)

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
        logs, partial = (
            np.zeros((cases.rows, len(self.combinations))),
            np.zeros(cases.rows, np.bool_),
        )
        for names, table in self.parts:
            codes = [
                np.minimum(cases.codes[x], size - 1)
                for x, size in zip(names, table.shape, strict=False)
            ]
            logs += table[tuple(codes)]
            for own, size in zip(codes, table.shape, strict=False):
                partial |= own == size - 1
        everyone = np.ones(cases.rows, np.bool_)
        return Forecast(shares_of(logs), np.full(cases.rows, self.cases), everyone, partial)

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
