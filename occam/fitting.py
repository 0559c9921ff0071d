"""Fit and SB-Fit: their functions, and their result."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, TypedDict, Unpack

from engine.analyses.fit.measures import ModelFit
from engine.analyses.fit.options import FitOptions
from engine.errors import OptionError
from engine.report.blocks import Layout
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import Names, State, documenting
from occam.predictive import Learned
from occam.reported import frame_of

if TYPE_CHECKING:
    import pandas

    from engine.analyses.fit import result as found


class FitKeywords(TypedDict, total=False):
    default_model: str | None
    searched_from: str | None
    negative_state: State | None
    threshold: float | None
    baselines: Mapping[str, State] | None
    impossible: str
    expected_dv: bool
    full_table: bool
    ivi_tables: bool
    graph: bool
    gephi: bool
    graph_only: bool
    layout: Layout
    hide_isolated: bool
    hide_dv: bool
    full_names: bool
    graph_width: int | None
    graph_height: int | None
    font_size: int
    node_size: int
    print_settings: bool
    print_variables: bool


class FitResult(Learned):
    """Each model's measures. Its rows, odds ratios and the like are in `table`."""

    _result: "found.FitResult"

    @property
    def models(self) -> list[ModelFit]:
        """Each model's measures, in the order given."""
        return [each.measures for each in self._result.examined]

    @property
    def model(self) -> ModelFit:
        """The first model, which is often the only one."""
        if not self.models:
            raise OptionError("No model was fitted.", option="models")
        return self.models[0]

    @property
    def notices(self) -> list[str]:
        return self._result.notices

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, with columns such as `df` and `bottom_lr`."""
        return frame_of(self.models)


@documenting(FitOptions, "models")
def fit(
    data: Dataset,
    models: Names = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[FitKeywords],
) -> FitResult:
    """Examine models: their fit, their predictions and their graphs.

    Parameters
    ----------
    data
        From `occam.read`.
    models
        A model's name, or a list of them. By default, the file's own.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> occam.fit(data, "IV:AZ:SHZ:EZ").model.loops
    True
    """
    return FitResult(run_analysis("fit", data, {"models": models, **options}, on_progress))


@documenting(FitOptions, "models")
def sb_fit(
    data: Dataset,
    models: Names = (),
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[FitKeywords],
) -> FitResult:
    """Examine state-based models, as `fit` does variable-based ones.

    Parameters
    ----------
    data
        From `occam.read`.
    models
        A model's name, or a list of them. By default, the file's own.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> occam.sb_fit(data, "IV:S{yes}H{yes}Z:Z").model.bottom.ddf
    1
    """
    return FitResult(run_analysis("sb-fit", data, {"models": models, **options}, on_progress))
