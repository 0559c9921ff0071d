"""The smoothed model: its function, and its result."""

from typing import TYPE_CHECKING, TypedDict, Unpack

from engine.analyses.smooth_options import SmoothOptions
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import Names, State, documenting
from occam.predictive import Learned

if TYPE_CHECKING:
    import pandas

    from engine.analyses.smooth.result import Smoothing
    from engine.prediction.metrics import Performance


class SmoothKeywords(TypedDict, total=False):
    event: State | None
    categorical: Names
    largest_table: int
    expected_dv: bool
    cross_validate: bool


class SmoothResult(Learned):
    """A smoothed model. Its tables include "effects", with every cell, and "performance"."""

    _result: "Smoothing"

    @property
    def importance(self) -> dict[str, float]:
        """The SD of each component's log odds over the cases, from the largest down."""
        return {each.component.label: each.importance for each in self._result.learned.effects}

    @property
    def held_out(self) -> "Performance | None":
        """Its cross-validated performance. For a quantity, `errors` has the MAE and the RMSE."""
        return self._result.comparison.smoothed if self._result.comparison else None

    @property
    def test(self) -> "Performance | None":
        return self._result.test

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each component, from the most important down."""
        return self.table("components")


@documenting(SmoothOptions)
def smooth(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[SmoothKeywords]
) -> SmoothResult:
    """Fit the smoothed model: a sum of small tables, made to predict as well as possible.

    Numbers are used as they are, whatever the data's bins, unless they are `categorical`.

    Parameters
    ----------
    data
        From `occam.read`.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/cohort.csv", dv="diabetes")
    >>> next(iter(occam.smooth(data).importance))
    'glucose'
    """
    return SmoothResult(run_analysis("smooth", data, options, on_progress))
