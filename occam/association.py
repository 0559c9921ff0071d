"""Association rules and itemsets: the function, and its result."""

from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from engine.analyses.registry import ANALYSES
from engine.analyses.rules.options import Filter, RankBy, RulesOptions, Test
from engine.data.baskets import NO_ITEM, Baskets
from engine.data.columns import number_label
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.replay import like
from engine.data.table import Table
from engine.errors import naming
from engine.io.formats import UnreadFile as Unread
from engine.io.formats import as_names_file, is_item_list, is_names_file, maybe_an_item_list
from engine.runtime.progress import OnProgress, unwatched
from occam.keywords import Names, documenting, split_keywords
from occam.reading import File, RecipeKeywords, Source, raw_of, recipe_of
from occam.reported import Reported

if TYPE_CHECKING:
    import pandas

    from engine.analyses.rules.result import Discovery

Cases = Source | Iterable[Iterable[object]]

_DATA_SUFFIX, _NAMES_SUFFIXES = ".data", (".nam", ".names")


class RulesKeywords(RecipeKeywords, total=False):
    basket: str | None
    no_is_item: bool
    itemsets: bool
    top: int
    max_size: int
    rank_by: RankBy
    filter: Filter
    alpha: float
    m: float | None
    lhs: Names
    rhs: Names
    items: Names
    contrast: Names
    min_coverage: float | None
    min_support: float | None
    min_leverage: float | None
    min_strength: float | None
    min_lift: float | None
    holdout: bool
    holdout_share: float | None
    tests: Test | Sequence[Test]
    time_limit: float | None


class RulesResult(Reported):
    """Its tables are "patterns", "layers" and any "holdout"."""

    def __init__(self, result: "Discovery") -> None:
        super().__init__(result, result.split.discovery.name)
        self._result = result

    @property
    def critical_value(self) -> float | None:
        """The adjusted one, of the holdout evaluation."""
        evaluation = self._result.evaluation
        return evaluation.critical if evaluation else None

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each rule or itemset, best first."""
        return self.table("patterns")


@documenting(RulesOptions)
def rules(
    data: Cases,
    *,
    item_list: bool = False,
    names: File | None = None,
    holdout_file: Cases | None = None,
    on_progress: OnProgress = unwatched,
    **options: Unpack[RulesKeywords],
) -> RulesResult:
    """Find the best association rules, or itemsets, exactly. No minimum support is needed.

    Parameters
    ----------
    data
        A Dataset, a DataFrame, a file, or a list of cases that are each a list of items.
    item_list
        Whether each row lists a case's items, as it does in a file that ends in .itl.
    names
        The names file that declares the columns of a file with no headings.
    holdout_file
        A second sample of the same kind, to test on.
    on_progress
        Is called with each `occam.Progress`.
    **options
        The recipe, as for `read`, and these:

    Returns
    -------
    RulesResult

    Examples
    --------
    >>> len(occam.rules("examples/baskets.itl", top=5).to_frame())
    5
    """
    given, recipe = split_keywords(RulesOptions, options)
    whole, analysis = recipe_of(recipe, data), ANALYSES["rules"]
    samples = [data] if holdout_file is None else [data, holdout_file]
    source = analysis.input(_files(samples, names, item_list, whole), whole)
    result: Any = analysis.run(source, given, on_progress)
    return RulesResult(result)


def companions(file: Path, names: Path | None) -> tuple[Path, Path | None]:
    """The data file and any names file. Either finds the other, if that lies beside it."""
    if is_names_file(file.name) and not names:
        return file.with_suffix(_DATA_SUFFIX), file
    beside = (file.with_suffix(suffix) for suffix in _NAMES_SUFFIXES if file.suffix == _DATA_SUFFIX)
    return file, names or next((path for path in beside if path.exists()), None)


def _files(samples: list[Any], names: File | None, item_list: bool, recipe: Recipe) -> list[Any]:
    paths = [Path(each).expanduser() for each in samples if isinstance(each, str | PathLike)]
    if len(paths) == len(samples):
        paths[0], found = companions(paths[0], Path(names).expanduser() if names else None)
        if found:
            declared = [Unread(as_names_file(found.name), found.read_bytes())]
            return declared + [Unread(path.name, path.read_bytes()) for path in paths]
    elif names:
        raise TypeError("a names file describes files, so give the data as paths")
    named = isinstance(samples[0], str | PathLike)
    item_list = item_list or (named and is_item_list(paths[0].name))
    with maybe_an_item_list():
        first = _sample(samples[0], recipe, item_list)
    if len(samples) == 1:
        return [first]
    if isinstance(samples[1], Dataset):
        return [first, samples[1]]
    reading = like(first, recipe) if isinstance(first, Table) else recipe
    with naming("the holdout file"):
        return [first, _sample(samples[1], reading, item_list)]


def _sample(cases: Any, recipe: Recipe, item_list: bool) -> Any:
    import pandas

    if isinstance(cases, str | PathLike) and (item_list or is_item_list(Path(cases).name)):
        return Unread(Path(cases).name, Path(cases).expanduser().read_bytes())
    if isinstance(cases, pandas.DataFrame) and item_list:
        cases = cases.to_numpy(object)
    if isinstance(cases, str | PathLike | Dataset) or hasattr(cases, "columns"):
        return raw_of(cases, recipe)
    return Baskets.of_lists("the baskets", map(_labels, cases))


def _labels(case: Any) -> list[str]:
    """A missing value is no item, and 1.0 is the item 1."""
    import pandas

    if isinstance(case, str | Mapping):
        raise TypeError("each case must be a list of items; give a table as a DataFrame")
    items = list(case) if isinstance(case, Iterable) else [case]
    if any(isinstance(x, bool | np.bool_) or not pandas.api.types.is_scalar(x) for x in items):
        raise TypeError("an item must be a text or a number; give a table as a DataFrame")
    present = (x for x in items if not pandas.isna(x))
    labels = (number_label(x) if isinstance(x, float) else str(x).strip() for x in present)
    return [label for label in labels if label not in ("", *NO_ITEM)]
