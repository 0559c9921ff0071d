"""The options of what is done with a model: validating, saving, predicting, exporting."""

from dataclasses import dataclass, field, fields
from typing import Any

from engine.analyses import checks


@dataclass(frozen=True)
class Procedure:
    """How a model is learned: by one of the analyses that can predict, with that one's options.

    A `group` column replaces the recipe's, and is no predictor. The test set stays as it was drawn.
    """

    analysis: str = "search"
    options: dict[str, Any] = field(default_factory=dict)
    group: str | None = None

    def __post_init__(self) -> None:
        checks.one_of("analysis", self.analysis, self.accepted())
        from engine.analyses.registry import ANALYSES  # which imports this module

        kind = ANALYSES[self.analysis].options
        for name in self.options:
            checks.one_of("options", name, [each.name for each in fields(kind)])
        kind(**self.options)

    @staticmethod
    def accepted() -> list[str]:
        from engine.analyses.registry import LEARNERS

        return LEARNERS


@dataclass(frozen=True)
class ExportOptions(Procedure):
    """The analysis to reproduce in R."""

    analysis: str = "fit"

    @staticmethod
    def accepted() -> list[str]:
        return ["fit", "sb-fit", "average", "logistic", "validate"]
