"""From a block as written to rows of final codes: rebinning, dropped rows and cardinalities."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.data.dataset import MISSING, Variable, state_order
from engine.errors import TooLargeError, listing, shorten
from engine.io.occam.block import Block
from engine.io.occam.declarations import DEPENDENT, Declaration
from engine.io.occam.scanner import recode
from engine.runtime import limits
from engine.runtime.arrays import Codes, Flags, Ints


@dataclass(eq=False)
class Rebinned:
    """A block, seen through its variables' rebinning."""

    block: Block

    @cached_property
    def labels(self) -> list[list[str | None]]:
        """For each column, the new label of each code; None drops the row."""
        return [
            [variable.rebinning.apply(label) if variable.rebinning else label for label in labels]
            for variable, labels in zip(self.block.variables, self.block.labels, strict=True)
        ]

    @cached_property
    def kept(self) -> Flags:
        kept = np.ones(len(self.block.weights), np.bool_)
        for column, labels in zip(self.block.codes, self.labels, strict=True):
            if None in labels:
                kept &= np.array([label is not None for label in labels])[column]
        return kept

    @cached_property
    def dropped(self) -> int:
        return len(self.kept) - int(np.count_nonzero(self.kept))

    @property
    def rows(self) -> Ints:
        return np.flatnonzero(self.kept)

    @cached_property
    def active(self) -> list[int]:
        return [place for place, variable in enumerate(self.block.variables) if variable.active]

    def column(self, place: int) -> Codes:
        column: Codes = self.block.codes[place]
        return column[self.kept] if self.dropped else column

    def states(self, place: int) -> set[str]:
        """The new labels that occur in the kept rows of a column."""
        labels = self.labels[place]
        if self.dropped:
            labels = [labels[code] for code in np.flatnonzero(np.bincount(self.column(place)))]
        return {label for label in labels if label is not None}

    def take_codes(self, variables: tuple[Variable, ...]) -> Codes:
        """The final codes. They overwrite the block's, which may be most of the memory in use."""
        shape = len(variables), len(self.kept) - self.dropped
        room, size = self.block.room, math.prod(shape)
        codes = (room[:size] if 2 * size > len(room) else np.empty(size, np.uint16)).reshape(shape)
        for variable, place, out in zip(variables, self.active, codes, strict=True):
            code_of: dict[str | None, int] = {s: code for code, s in enumerate(variable.labels)}
            new_codes = [code_of.get(label, 0) for label in self.labels[place]]
            recode(self.column(place), np.array(new_codes, np.uint16), out)
        return codes


def training_variables(training: Rebinned, notices: list[str]) -> tuple[Variable, ...]:
    """The active variables, with the states that the kept training rows give them."""
    variables = []
    for place in training.active:
        declared = training.block.variables[place]
        states = tuple(sorted(training.states(place), key=state_order))
        rebinning, bins = declared.rebinning, dict[str, str]()
        if rebinning and rebinning.excluded is None:
            bins = rebinning.of_states(training.block.labels[place])
            expected = len(rebinning.labels)
        else:
            # A missing outcome is left out by default, so it need not be declared.
            spare = declared.kind == DEPENDENT and MISSING in states
            _check_cardinality(training, place, declared, len(states) - spare)
            expected = declared.cardinality - (rebinning is not None)
        if len(states) < expected:
            notices.append(
                f"{declared.name} has only {len(states)} of its {expected} states in the data. "
                f"Its cardinality is taken as {len(states)}."
            )
        variables.append(
            Variable(declared.name, declared.abbreviation, states, rebinning=tuple(bins.items()))
        )
    return tuple(variables)


def with_test_states(
    variables: tuple[Variable, ...], test: Rebinned, notices: list[str]
) -> tuple[Variable, ...]:
    """The variables, with the states that occur only in the test rows."""
    completed = []
    for place, variable in zip(test.active, variables, strict=True):
        unseen = tuple(sorted(test.states(place) - set(variable.states), key=state_order))
        if variable.cardinality + len(unseen) > limits.STATES_PER_VARIABLE:
            raise TooLargeError(
                f"{shorten(variable.name)} has over {limits.STATES_PER_VARIABLE:,} states in the "
                "data and test rows together."
            )
        if unseen:
            notices.append(
                f"{variable.name} has {listing(unseen)} only in the test rows. "
                "That counts as unseen, and adds nothing to its cardinality."
            )
        completed.append(replace(variable, test_only=unseen))
    return tuple(completed)


def _check_cardinality(training: Rebinned, place: int, declared: Declaration, states: int) -> None:
    if states <= declared.cardinality:
        return
    codes, first_rows = np.unique(training.column(place), return_index=True)
    order = np.argsort(first_rows)[: declared.cardinality + 1]
    *earlier, surplus = (training.block.labels[place][code] for code in codes[order])
    raise training.block.error(
        int(training.rows[first_rows[order[-1]]]),
        f'{shorten(declared.name)} has the state "{shorten(surplus)}", beyond the '
        f"{declared.cardinality} declared on line {declared.line}."
        + (f" Earlier rows have {listing(earlier)}." if earlier else ""),
    )
