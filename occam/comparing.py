"""Compare: its function, and its result."""

from collections.abc import Sequence
from os import PathLike
from typing import TYPE_CHECKING, Unpack

from engine.analyses.analysis import Request
from engine.analyses.compare import result as found
from engine.analyses.compare.options import CompareOptions, Criterion, Select
from engine.analyses.registry import ANALYSES
from engine.analyses.search.options import Direction, Models
from engine.runtime.progress import OnProgress, unwatched
from occam.dataset import Dataset, study_of
from occam.keywords import documenting, split_keywords
from occam.reading import RecipeKeywords, recipe_of
from occam.reported import Reported, frame_of
from occam.sources import Source, source_of

if TYPE_CHECKING:
    import pandas


class CompareKeywords(RecipeKeywords, total=False):
    models: Models
    direction: Direction
    width: int | None
    beam: bool
    levels: int | None
    sort_by: Criterion
    select: Select
    all_columns: bool
    columns: Sequence[str]
    print_settings: bool


class CompareResult(Reported):
    """Each pair's best models, and the distances between them."""

    _result: found.CompareResult

    @property
    def pairs(self) -> list[found.Comparison]:
        return list(self._result.pairs)

    @property
    def notices(self) -> list[str]:
        return list(self._result.notices)

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each pair, with columns such as `a_name` and `distances_hellinger`."""
        return frame_of(self.pairs)


@documenting(CompareOptions)
def compare(
    a: Source,
    b: Source | None = None,
    *,
    on_progress: OnProgress = unwatched,
    **options: Unpack[CompareKeywords],
) -> CompareResult:
    """Find the best model of each of two samples, and measure how far apart they are.

    Bins are cut on both samples together. Two datasets must have the same cuts already.

    Parameters
    ----------
    a, b
        Two datasets, files or DataFrames; or only a zip of pairs, such as eastA.txt and eastB.txt.
    on_progress
        Is called with each `occam.Progress`.
    **options
        The recipe, as for `read`, and these:

    Examples
    --------
    >>> occam.compare("examples/clinicA.txt", "examples/clinicB.txt").pairs[0].name
    'clinicA and clinicB'
    """
    given, recipe = split_keywords(CompareOptions, options)
    from engine.analyses.compare.inputs import already_prepared

    samples, analysis = [a] if b is None else [a, b], ANALYSES["compare"]
    if isinstance(a, Dataset) and isinstance(b, Dataset) and not recipe:
        pairs = already_prepared(study_of(a), study_of(b))
    elif any(isinstance(each, Dataset) and not study_of(each).verbatim for each in samples):
        raise TypeError("compare takes two prepared datasets, or else two tables and a recipe")
    elif b is None and not isinstance(a, str | PathLike):
        raise TypeError("compare takes two datasets, or the path of a zip archive")
    else:
        sources = [source_of(x, frame_name=f"DataFrame {'AB'[at]}") for at, x in enumerate(samples)]
        pairs = analysis.input(Request(sources, recipe_of(recipe)))
    return CompareResult("compare", analysis.run(pairs, given, on_progress), pairs.name)
