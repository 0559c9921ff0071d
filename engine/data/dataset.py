"""The Dataset: a Study's view of its cases, as columns of codes."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from engine.errors import OptionError
from engine.runtime.arrays import Codes, Floats

NUMBER = r"[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][-+]?[0-9]++)?"
_BIN = re.compile(rf"<=({NUMBER})|\(({NUMBER}),({NUMBER})\]|>({NUMBER})")
MISSING = "."
DEFAULT_SEED = 1
LARGEST_WEIGHT = 1e100  # far from where squares and sums of weights overflow


@dataclass(frozen=True)
class Variable:
    """An active variable. A state's code is its place in `labels`.

    Its `description` is the label that its file gives it, such as a survey's question. `rebinning`
    has the bin of each state as OCCAM's format wrote it, and under `*` that of any other.
    """

    name: str
    abbreviation: str
    states: tuple[str, ...]
    test_only: tuple[str, ...] = ()
    description: str = ""
    rebinning: tuple[tuple[str, str], ...] = ()

    @property
    def cardinality(self) -> int:
        return len(self.states)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.states + self.test_only


@dataclass(frozen=True, eq=False)
class Rows:
    """A column of codes for each variable, and a weight for each row.

    Function values are raised by `added`, and scaled to sum to 1 by dividing by `scale`.
    """

    codes: Codes
    weights: Floats
    scale: float = 1.0
    added: float = 0.0

    def __post_init__(self) -> None:
        self.codes.flags.writeable = False
        self.weights.flags.writeable = False

    @property
    def total(self) -> float:
        return float(self.weights.sum())


@dataclass(frozen=True)
class FileSettings:
    """Defaults that the file sets. An option given by the user beats them."""

    levels: int | None = None
    width: int | None = None
    model: str | None = None
    model_line: int | None = None
    direction: str | None = None
    reference: str | None = None
    alpha_threshold: float | None = None
    largest_gap: float | None = None
    most_steps: float | None = None
    action: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Categorical data, ready to analyse.

    `dv` is the place of the dependent variable in `variables`, or None in a neutral system.
    With `function_values` the weights sum to 1, and there is no sample size. `seed` is for all
    that is done with it at random.

    Data that is `as_declared` has the states of a file in OCCAM's format, in that format's order.
    A mixed view has the training values of its `numbers`, whose codes say only which are missing.
    Every model is `adjusted` for the variables of those names. If it `imputes`, missing is no
    state of a predictor, or will not stay one. Data with several `outcomes` has no `dv`.
    """

    name: str
    variables: tuple[Variable, ...]
    dv: int | None
    training: Rows
    test: Rows | None = None
    function_values: bool = False
    settings: FileSettings = field(default_factory=FileSettings)
    notices: tuple[str, ...] = ()
    seed: int = DEFAULT_SEED
    as_declared: bool = True
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    adjusted: tuple[str, ...] = ()
    imputes: bool = False
    outcomes: tuple[str, ...] = ()

    @property
    def sample_size(self) -> float | None:
        return None if self.function_values else self.training.total

    @property
    def state_space(self) -> int:
        return math.prod(variable.cardinality for variable in self.variables)

    def __repr__(self) -> str:
        size = "function values" if self.function_values else f"{self.training.total:,.10g} cases"
        system = "neutral" if self.dv is None else f"DV {self.variables[self.dv].name}"
        system = f"DVs {', '.join(self.outcomes)}" if self.outcomes else system
        return f"<Dataset {self.name}: {len(self.variables)} variables, {size}, {system}>"


def refuse_several_outcomes(outcomes: Sequence[str]) -> None:
    if outcomes:
        cause = "Only Search and Fit take several outcomes. Choose one, or join them by a formula."
        raise OptionError(cause, option="dv")


def outcome_of(data: Dataset) -> int:
    """The place of the DV, which anything that predicts must have."""
    refuse_several_outcomes(data.outcomes)
    if data.dv is None:
        raise OptionError("Say which variable is the outcome to predict.", option="dv")
    return data.dv


def bin_ends(label: str) -> tuple[str, str] | None:
    """The cuts below and above a bin such as <=5, (5,10] or >10. An open end is empty."""
    found = _BIN.fullmatch(label)
    return found and (found[2] or found[4] or "", found[1] or found[3] or "")


def state_order(label: str) -> tuple[int, float, str]:
    """The missing mark, then numbers by value, then other labels by code point."""
    if label == MISSING:
        return 0, 0.0, label
    return (1, float(label), label) if re.fullmatch(NUMBER, label) else (2, 0.0, label)
