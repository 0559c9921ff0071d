"""The options of logistic averaging."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal

from engine.analyses.posterior.options import WindowOptions
from engine.analyses.predictor_options import PredictorOptions
from engine.options import between, option, split_entry, whole

Stepwise = Literal["backward", "forward", "both", "none"]


@dataclass(frozen=True)
class LogisticOptions(WindowOptions, PredictorOptions):
    numeric: Sequence[str] = option(
        (),
        "Numeric Columns",
        "Up to ten whole values are categories. List any that should be a line, as a count.",
        metavar="COLUMN",
    )
    baselines: Mapping[str, str] = option(
        {},
        "Baselines",
        "The state to compare with, such as race = white. It makes the column categorical.",
        flag="baseline",
        metavar="COLUMN=STATE",
        usual="each first state",
    )
    force: Sequence[str] = option(
        (), "Forced Predictors", "In every model, the stepwise ones too.", metavar="COLUMN"
    )
    prior: float = option(
        0.5,
        "Prior Probability",
        "That a predictor is in the model, before the data is seen.",
        bounds=between(0, 1),
    )
    priors: Mapping[str, Annotated[float, between(0, 1)]] = option(
        {},
        "Other Priors",
        "One predictor's own prior, such as age = 0.9. A prior of 0 bars it.",
        flag="prior",
        metavar="[COLUMN=]P",
        parse=partial(split_entry, last=True),
    )
    stepwise: Stepwise = option(
        "backward",
        "Stepwise AIC",
        "The selection that is shown beside the average.",
        labels={"backward": "Backward", "forward": "Forward", "both": "Both ways", "none": "None"},
        presentation=True,
    )
    budget: int | None = option(
        None,
        "Budget",
        "The most passes over the data that proving the window may take.",
        usual="as many as take a second or two",
        bounds=whole(1),
    )
