"""The options of an export to R."""

from dataclasses import dataclass

from engine.analyses.procedure import Procedure
from engine.analyses.validate.options import ValidateOptions
from engine.options import one_of


@dataclass(frozen=True)
class ExportOptions(Procedure):
    """The analysis to reproduce in R."""

    analysis: str = "fit"

    def __post_init__(self) -> None:
        exported = [
            "search",
            "sb-search",
            "fit",
            "sb-fit",
            "average",
            "logistic",
            "smooth",
            "validate",
        ]
        one_of("analysis", self.analysis, exported)
        if self.analysis == "validate":
            ValidateOptions.of(self.options)
        else:
            super().__post_init__()
