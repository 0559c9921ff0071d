"""The options of the smoothed model. They lie below Validate, which its report uses."""

from dataclasses import dataclass

from engine.analyses.predictor_options import PredictorOptions
from engine.options import option, whole


@dataclass(frozen=True)
class SmoothOptions(PredictorOptions):
    largest_table: int = option(
        3,
        "Most Predictors in a Table",
        "1 allows no interactions, and 2 only pairs.",
        bounds=whole(1, 3),
    )
    expected_dv: bool = option(
        False,
        "Outcome Is a Quantity",
        "Predict its expected value though it has ten values or fewer, as a count may.",
    )
    cross_validate: bool = option(
        True,
        "Cross-validate",
        "Measure it on held-out cases, beside a search. That takes most of the time.",
        presentation=True,
    )
