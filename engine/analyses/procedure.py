"""The options of what is done with a model: validating, saving, predicting, exporting."""

from dataclasses import dataclass, field
from typing import Any

from engine.analyses.learners import LEARNERS
from engine.options import Options, one_of


@dataclass(frozen=True)
class Procedure(Options):
    """How a model is learned: by one of the analyses that can predict, with that one's options.

    A `group` column replaces the recipe's, and is no predictor. The test set stays as it was drawn.
    """

    analysis: str = "search"
    options: dict[str, Any] = field(default_factory=dict)
    group: str | None = None

    def __post_init__(self) -> None:
        one_of("analysis", self.analysis, LEARNERS)
        LEARNERS[self.analysis].options.of(self.options)
