"""Search and SB-Search: their functions, and their result."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal, TypedDict, Unpack

from engine.analyses.search import result as found
from engine.analyses.search.options import (
    Direction,
    Models,
    Prefer,
    Reference,
    ReportOrder,
    ReportSort,
    SearchOptions,
    SortBy,
    StateModels,
    StateSearchOptions,
)
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.dataset import Dataset
from occam.keywords import documenting
from occam.predictive import Learned
from occam.reported import frame_of

if TYPE_CHECKING:
    import pandas


Criterion = Literal["bic", "aic", "information", "test"]


class BeamKeywords(TypedDict, total=False):
    direction: Direction | None
    start: str | None
    reference: Reference | None
    width: int | None
    levels: int | None
    beam: bool
    sort_by: SortBy
    prefer: Prefer | None


class StateKeywords(TypedDict, total=False):
    max_order: int | None
    reference_model: str | None


class _ReportKeywords(BeamKeywords, total=False):
    effort: float
    bootstrap: int
    alpha_threshold: float | None
    report_sort: ReportSort
    report_order: ReportOrder
    all_columns: bool
    columns: Sequence[str]
    print_settings: bool
    print_variables: bool


class SearchKeywords(_ReportKeywords, total=False):
    models: Models
    inverse_notation: bool
    impossible: str


class StateSearchKeywords(_ReportKeywords, StateKeywords, total=False):
    models: StateModels


class SearchResult(Learned):
    """The start and every model that the search kept."""

    _result: found.SearchResult

    @property
    def models(self) -> list[found.ModelRow]:
        """Every model kept, in the report's order."""
        return list(self._result.table.values())

    @property
    def notices(self) -> list[str]:
        """What the report warns of, such as dropped rows."""
        return self._result.notices

    def best(self, criterion: Criterion = "bic") -> found.ModelRow:
        """The best model. Of several that tie, the first with the fewest degrees of freedom.

        "information" is the most informative model that significant steps lead up to, and "test"
        the one that predicts the test rows best.
        """
        return self._result.table[self._result.simplest_best(criterion)]

    @property
    def supported(self) -> list[tuple[str, ...]]:
        """The terms that survive the correction for the search, each as its variables' names.

        They are those of the best model by dBIC, or lie within them. The outcome is not named.
        """
        return self._result.claims.names(self._result.plan.system)

    def all_best(self, criterion: Criterion = "bic") -> list[found.ModelRow]:
        """Every model that ties for best."""
        return [self._result.table[kept] for kept in self._result.best(criterion)]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, and a column for each field of `ModelRow` that applies."""
        return frame_of(self.models)


@documenting(SearchOptions)
def search(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[SearchKeywords]
) -> SearchResult:
    """Search the lattice of models for the simplest that explains the data.

    From `start`, each level tries the neighbours of the models kept so far, and keeps the best
    `width` by `sort_by`.

    Parameters
    ----------
    data
        From `occam.read`.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Raises
    ------
    TooLargeError
        If a level has too many models to try.

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> occam.search(data, models="all").best().name
    'IV:AZ:SHZ:EZ'
    """
    return SearchResult(run_analysis("search", data, options, on_progress))


@documenting(StateSearchOptions)
def sb_search(
    data: Dataset, *, on_progress: OnProgress = unwatched, **options: Unpack[StateSearchKeywords]
) -> SearchResult:
    """Search state-based models, whose components may name single states, as in IV:A1B2Z:Z.

    Parameters
    ----------
    data
        From `occam.read`.
    on_progress
        Is called with each `occam.Progress`.
    **options

    Raises
    ------
    TooLargeError
        If there are too many components to try. Its `suggestion` is a `max_order` that would work.

    Examples
    --------
    >>> data = occam.read("examples/heart.txt")
    >>> occam.sb_search(data, models="all", levels=1).best().name
    'IV:S{yes}H{yes}Z:Z'
    """
    return SearchResult(run_analysis("sb-search", data, options, on_progress))
