"""Compare: its function, and its result."""

from collections.abc import Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from engine.analyses.compare import result as found
from engine.analyses.compare.options import CompareOptions, Criterion, Select
from engine.analyses.registry import ANALYSES
from engine.analyses.search.options import (
    Direction,
    Models,
)
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.errors import naming
from engine.runtime.progress import OnProgress, unwatched
from occam.keywords import documenting, split_keywords
from occam.reading import RecipeKeywords, Source, raw_of, recipe_of
from occam.reported import Reported, frame_of

if TYPE_CHECKING:
    import pandas


class CompareKeywords(RecipeKeywords, total=False):
    models: Models
    direction: Direction
    width: int | None
    levels: int | None
    sort_by: Criterion
    select: Select
    all_columns: bool
    columns: Sequence[str]
    print_settings: bool


class CompareResult(Reported):
    def __init__(self, result: found.CompareResult) -> None:
        super().__init__(result, result.name)
        self._result = result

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

    Returns
    -------
    CompareResult

    Examples
    --------
    >>> occam.compare("examples/clinicA.txt", "examples/clinicB.txt").pairs[0].name
    'clinicA and clinicB'
    """
    given, recipe = split_keywords(CompareOptions, options)
    from engine.analyses.compare import inputs
    from engine.data.replay import read_alike
    from engine.io.pairs import Pairs

    whole = recipe_of(recipe)
    if isinstance(a, Dataset) and isinstance(b, Dataset) and not recipe:
        pairs = inputs.already_prepared(a, b)
    elif any(isinstance(each, Dataset) and each.origin for each in (a, b)):
        raise TypeError("compare takes two prepared datasets, or else two tables and a recipe")
    elif b is not None:

        def read(place: int, reading: Recipe) -> Any:
            return _named_raw(b if place else a, reading, "AB"[place])

        files = read_alike(read(0, whole), read(1, whole), whole, read)
        pairs = Pairs.of(*inputs.prepared_alike(*files, whole))
    elif isinstance(a, str | PathLike):
        pairs = inputs.zipped_pairs(Path(a).expanduser().read_bytes(), Path(a).name, whole)
    else:
        raise TypeError("compare takes two datasets, or the path of a zip archive")
    result: Any = ANALYSES["compare"].run(pairs, given, on_progress)
    return CompareResult(result)


def _named_raw(source: Source, recipe: Recipe, letter: str) -> Any:
    if isinstance(source, Dataset):
        return source
    if not isinstance(source, str | PathLike):
        return replace(raw_of(source, recipe), name=f"DataFrame {letter}")
    with naming(Path(source).name):
        return raw_of(source, recipe)
