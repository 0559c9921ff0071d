"""The options of logistic averaging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Literal

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.predictor_options import PredictorOptions
from engine.options import Option, between, whole

Stepwise = Literal["backward", "forward", "both", "none"]


@dataclass(frozen=True)
class LogisticOptions(WindowOptions, PredictorOptions):
    numeric: Annotated[
        Sequence[str],
        Option(
            "Numeric Columns",
            "Up to ten whole values are categories. List any that should be a line, as a count.",
            metavar="COLUMN",
        ),
    ] = ()
    baselines: Annotated[
        Mapping[str, str],
        Option(
            "Baselines",
            "The state to compare with, such as race = white. It makes the column categorical.",
            flag="baseline",
            metavar="COLUMN=STATE",
            usual="each first state",
        ),
    ] = field(default_factory=dict)
    force: Annotated[
        Sequence[str],
        Option("Forced Predictors", "In every model, the stepwise ones too.", metavar="COLUMN"),
    ] = ()
    prior: Annotated[
        float,
        between(0, 1),
        Option("Prior Probability", "That a predictor is in the model, before the data is seen."),
    ] = 0.5
    priors: Annotated[
        Mapping[str, Annotated[float, between(0, 1)]],
        Option(
            "Other Priors",
            "One predictor's own prior, such as age = 0.9. A prior of 0 bars it.",
            flag="prior",
            metavar="[COLUMN=]P",
        ),
    ] = field(default_factory=dict)
    stepwise: Annotated[
        Stepwise,
        Option(
            "Stepwise AIC",
            "The selection that is shown beside the average.",
            labels={
                "backward": "Backward",
                "forward": "Forward",
                "both": "Both ways",
                "none": "None",
            },
            presentation=True,
        ),
    ] = "backward"
    budget: Annotated[
        int, whole(1), Option("Budget", "The most passes over the data that the search may take.")
    ] = 3_000_000
