"""Model averaging: its two functions, and their results."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING

from engine.analyses.average.options import AverageOptions
from engine.analyses.logistic.options import LogisticOptions, Stepwise
from engine.analyses.search.options import Direction, Models, Prefer, Reference, SortBy
from engine.data.dataset import Dataset
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import plain_options, run_analysis
from occam.models import Model, found_model
from occam.predictive import Predictive
from occam.reading import Names

if TYPE_CHECKING:
    import pandas

    from engine.analyses.average.result import Average
    from engine.analyses.logistic.result import LogisticAverage


class AverageResult(Predictive):
    """Its tables include "relations", "constraints" and "predictions"."""

    def __init__(self, result: "Average") -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def inclusion(self) -> dict[str, float]:
        """Each variable's probability, in percent, from the likeliest down."""
        return {name: percent for name, percent, _ in self._table("inclusion").rows}

    @property
    def exhaustive(self) -> bool:
        """If not, the probabilities are conditional on the `models_evaluated`."""
        return self._result.coverage.exhaustive

    @property
    def models_evaluated(self) -> int:
        return self._result.coverage.evaluated

    @property
    def share(self) -> float:
        """The kept models', of the probability of all those that were scored."""
        return self._result.kept.share

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model kept, best first."""
        return self.table("models")

    def _learned(self) -> Model:
        from engine.analyses.average.predictor import Mixture

        result = self._result
        rule = Mixture.averaged(result.data, result.kept)
        return found_model(result.data, rule, "average", asdict(result.options))

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.r_averages import of_average

        return of_average(self._result)


class LogisticResult(Predictive):
    """Its tables include "coefficients", "effects", "estimates", "stepwise" and "steps"."""

    def __init__(self, result: "LogisticAverage") -> None:
        super().__init__(result, result.design.data.name)
        self._result = result

    @property
    def inclusion(self) -> dict[str, float]:
        """Each predictor's probability, in percent: probne0."""
        return dict(self._result.inclusion)

    @property
    def share(self) -> float:
        """The kept models', of the probability of all those that were scored."""
        return self._result.share

    @property
    def stepwise(self) -> list[str] | None:
        """The predictors that stepwise AIC ends with."""
        path = self._result.path
        return self._result.design.names(path.final.subset) if path else None

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model kept, best first."""
        return self.table("models")

    def _learned(self) -> Model:
        from engine.analyses.logistic.predictor import Regressions

        result = self._result
        rule = Regressions.averaged(result)
        return found_model(result.design.data, rule, "logistic", asdict(result.options))

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.r_averages import of_logistic

        return of_logistic(self._result)


def average(
    data: Dataset,
    *,
    odds: float = AverageOptions.odds,
    window: bool = True,
    strict: bool = False,
    exhaustive: bool | None = None,
    complete_window: bool = False,
    budget: int = AverageOptions.budget,
    state_based: bool = False,
    models: Models = AverageOptions.models,
    max_order: int | None = None,
    direction: Direction | None = None,
    start: str | None = None,
    reference: Reference | None = None,
    reference_model: str | None = None,
    width: int | None = None,
    levels: int | None = None,
    sort_by: SortBy = AverageOptions.sort_by,
    prefer: Prefer | None = None,
    inverse_notation: bool = False,
    on_progress: OnProgress = unwatched,
) -> AverageResult:
    """Weigh every model that a search evaluates by its BIC, and say how sure each variable is.

    A small class of models is enumerated instead, unless you give a `direction`, `start`, `width`
    or `levels`. `complete_window` goes on to the kept models' neighbours, up to `budget` of them.
    The keywords are the options of `occam average`.
    """
    return AverageResult(run_analysis("average", **locals()))


def logistic(
    data: Dataset,
    *,
    event: str | float | None = None,
    categorical: Names = (),
    numeric: Names = (),
    baselines: Mapping[str, str | float] | None = None,
    prior: float = LogisticOptions.prior,
    priors: Mapping[str, float] | None = None,
    force: Names = (),
    odds: float = LogisticOptions.odds,
    window: bool = True,
    strict: bool = False,
    stepwise: Stepwise = LogisticOptions.stepwise,
    budget: int = LogisticOptions.budget,
    on_progress: OnProgress = unwatched,
) -> LogisticResult:
    """Average logistic regressions over the subsets of the predictors, by BIC.

    Numbers are used as they are, whatever the data's bins, unless they are `categorical`. Up to
    ten whole values are categories, unless they are `numeric`. `event` is by default the state
    that `fit` models. `priors` has the probability of inclusion of each predictor for which it is
    not `prior`, and those in `force` are in every model.

    Raises `DataError` for a constant or collinear predictor.
    """
    return LogisticResult(run_analysis("logistic", **plain_options(locals())))
