"""Model averaging: its two functions, and their results."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict, Unpack

from engine.analyses.average.options import AverageOptions
from engine.analyses.logistic.options import LogisticOptions, Stepwise
from engine.analyses.search.options import Models
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import Names, State, documenting
from occam.predictive import Learned
from occam.searching import BeamKeywords, StateKeywords

if TYPE_CHECKING:
    import pandas

    from engine.analyses.average.result import Average
    from engine.analyses.logistic.result import LogisticAverage


class _WindowKeywords(TypedDict, total=False):
    odds: float
    window: bool
    strict: bool


class AverageKeywords(_WindowKeywords, BeamKeywords, StateKeywords, total=False):
    models: Models
    budget: int
    exhaustive: bool | None
    complete_window: bool
    state_based: bool
    inverse_notation: bool


class LogisticKeywords(_WindowKeywords, total=False):
    event: State | None
    categorical: Names
    numeric: Names
    baselines: Mapping[str, State] | None
    prior: float
    priors: Mapping[str, float] | None
    force: Names
    stepwise: Stepwise
    budget: int | None


class AverageResult(Learned):
    """An average of models. Its tables include "relations", "constraints" and "predictions"."""

    _result: "Average"

    @property
    def inclusion(self) -> dict[str, float]:
        """Each variable's probability, in percent, from the likeliest down."""
        return {name: percent for name, percent, *_ in self._table("inclusion").rows}

    @property
    def exhaustive(self) -> bool:
        """Whether every model was scored. If not, probabilities are among `models_evaluated`."""
        return self._result.coverage.exhaustive

    @property
    def models_evaluated(self) -> int:
        return self._result.coverage.evaluated

    @property
    def share(self) -> float:
        """The kept models' share of the probability of all the models that were scored."""
        return self._result.kept.share

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model kept, best first."""
        return self.table("models")


class LogisticResult(Learned):
    """An average of logistic regressions.

    Its tables include "coefficients", "effects", "estimates", "stepwise" and "steps".
    """

    _result: "LogisticAverage"

    @property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's probability, in percent: probne0."""
        return dict(self._result.inclusion)

    @property
    def share(self) -> float:
        """The kept models' share of the probability of all the models that were scored."""
        return self._result.share

    @property
    def stepwise(self) -> list[str] | None:
        """The predictors that stepwise AIC ends with."""
        path = self._result.path
        return self._result.design.names(path.final.subset) if path else None

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model kept, best first."""
        return self.table("models")


@documenting(AverageOptions)
def average(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[AverageKeywords]
) -> AverageResult:
    """Weigh every model that a search evaluates by its BIC, and say how sure each variable is.

    Parameters
    ----------
    data
        From `occam.read`.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> round(occam.average(data).inclusion["Age"])
    100
    """
    return AverageResult(run_analysis("average", data, options, on_progress))


@documenting(LogisticOptions)
def logistic(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[LogisticKeywords]
) -> LogisticResult:
    """Average logistic regressions over the subsets of the predictors, by BIC.

    Numbers are used as they are, whatever the data's bins, unless they are `categorical`.

    Parameters
    ----------
    data
        From `occam.read`.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Raises
    ------
    DataError
        If a predictor is constant or collinear.

    Examples
    --------
    >>> data = occam.read("examples/cohort.csv", dv="diabetes")
    >>> round(occam.logistic(data).inclusion["glucose"])
    100
    """
    return LogisticResult(run_analysis("logistic", data, options, on_progress))
