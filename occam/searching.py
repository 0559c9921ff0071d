"""Search and SB-Search: their functions, and their result."""

from collections.abc import Sequence
from dataclasses import asdict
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
)
from engine.data.dataset import Dataset
from engine.runtime.progress import OnProgress, unwatched
from occam.calling import run_analysis
from occam.models import Model, found_model
from occam.predictive import Predictive
from occam.reported import frame_of

if TYPE_CHECKING:
    import pandas


Criterion = Literal["bic", "aic", "information", "test"]


class SearchKeywords(TypedDict, total=False):
    direction: Direction | None
    start: str | None
    reference: Reference | None
    width: int | None
    levels: int | None
    sort_by: SortBy
    prefer: Prefer | None
    alpha_threshold: float | None
    report_sort: ReportSort
    report_order: ReportOrder
    all_columns: bool
    columns: Sequence[str]
    print_settings: bool
    print_variables: bool


class SearchResult(Predictive):
    """The start and every model that the search kept."""

    def __init__(self, result: found.SearchResult) -> None:
        super().__init__(result, result.data.name)
        self._result = result

    @property
    def models(self) -> list[found.ModelRow]:
        """In the report's order."""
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

    def all_best(self, criterion: Criterion = "bic") -> list[found.ModelRow]:
        """Every model that ties for best."""
        return [self._result.table[kept] for kept in self._result.best(criterion)]

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each model, and a column for each field of `ModelRow` that applies."""
        return frame_of(self.models)

    def _learned(self) -> Model:
        from engine.analyses.search.run import best_rule

        result = self._result
        analysis = "sb-search" if result.plan.family.state_based else "search"
        return found_model(result.data, best_rule(result), analysis, asdict(result.options))

    def _r_files(self) -> dict[str, bytes]:
        from engine.analyses.r_script import of_models

        family = self._result.plan.family
        best = family.name(self._result.chosen.model)
        return of_models(self._result.data, [best], family.state_based)


def search(
    data: Dataset,
    *,
    models: Models = SearchOptions.models,
    inverse_notation: bool = False,
    on_progress: OnProgress = unwatched,
    **options: Unpack[SearchKeywords],
) -> SearchResult:
    """Search the lattice of models for the simplest that explains the data.

    From `start`, each level tries the neighbours of the models kept so far, and keeps the best
    `width` by `sort_by`. The keywords are the options of `occam search`. One left at None takes
    the file's setting, or else its default: up from the bottom, width 3, 7 levels, threshold 0.05.

    Raises `OptionError` for an invalid option, and `TooLargeError` for a level that can't finish.
    """
    own = {"models": models, "inverse_notation": inverse_notation}
    return SearchResult(run_analysis("search", data, on_progress, **own, **options))


def sb_search(
    data: Dataset,
    *,
    models: StateModels = "loopless",
    max_order: int | None = None,
    reference_model: str | None = None,
    on_progress: OnProgress = unwatched,
    **options: Unpack[SearchKeywords],
) -> SearchResult:
    """Search state-based models, whose components may name single states, as in IV:A1B2Z:Z.

    `max_order` is the most variables besides the DV that a new component may name. The other
    keywords are those of `search`. If there are too many components to try, the `TooLargeError`
    has a `max_order` that would work as its `suggestion`.
    """
    own = {"models": models, "max_order": max_order, "reference_model": reference_model}
    return SearchResult(run_analysis("sb-search", data, on_progress, **own, **options))
