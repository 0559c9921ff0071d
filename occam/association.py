"""Association rules and itemsets: the function, and its result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from engine.analyses.analysis import Request
from engine.analyses.registry import ANALYSES
from engine.analyses.rules.options import Filter, RankBy, RulesOptions, Test
from engine.io import sources
from engine.io.formats import as_names_file, is_item_list, is_names_file
from engine.runtime.progress import OnProgress, unwatched
from occam.dataset import Dataset, study_of
from occam.keywords import Names, documenting, split_keywords
from occam.reading import RecipeKeywords, recipe_of
from occam.reported import Reported
from occam.sources import File, ListsSource, Source, source_of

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
    max_size: int | None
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
    """The rules or itemsets found. Its tables are "patterns", "layers" and any "holdout"."""

    _result: "Discovery"

    @property
    def critical_value(self) -> float | None:
        """The adjusted critical value of the holdout evaluation, if there was one."""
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

    Examples
    --------
    >>> len(occam.rules("examples/baskets.itl", top=5).to_frame())
    5
    """
    given, recipe = split_keywords(RulesOptions, options)
    samples, analysis = [data] if holdout_file is None else [data, holdout_file], ANALYSES["rules"]
    request = Request(_sources(samples, names, item_list), recipe_of(recipe, data), item_list)
    found = analysis.run(analysis.input(request), given, on_progress)
    return RulesResult("rules", found, found.split.discovery.name)


def companions(file: Path, names: Path | None) -> tuple[Path, Path | None]:
    """The data file and any names file. Either finds the other, if that lies beside it."""
    if is_names_file(file.name) and not names:
        return file.with_suffix(_DATA_SUFFIX), file
    beside = (file.with_suffix(suffix) for suffix in _NAMES_SUFFIXES if file.suffix == _DATA_SUFFIX)
    return file, names or next((path for path in beside if path.exists()), None)


def _sources(samples: list[Any], names: File | None, item_list: bool) -> list[sources.Source]:
    """The engine's sources: any names file, the data, and then any holdout."""
    paths = [Path(each).expanduser() for each in samples if isinstance(each, str | PathLike)]
    if len(paths) == len(samples):
        paths[0], found = companions(paths[0], Path(names).expanduser() if names else None)
        declared = [sources.FileSource(as_names_file(found.name), stored=found)] if found else []
        return [*declared, *map(source_of, paths)]
    if names:
        raise TypeError("a names file describes files, so give the data as paths")
    item_list = item_list or (
        isinstance(samples[0], str | PathLike) and is_item_list(paths[0].name)
    )
    first, *holdout = (_source(each, item_list) for each in samples)
    if holdout and isinstance(samples[1], Dataset):
        study = study_of(samples[1])
        weighted = replace(study.source, weighted_by=study.recipe.weight)
        holdout = [sources.TableSource(weighted.name, read=weighted)]
    return [first, *holdout]


def _source(cases: Any, item_list: bool) -> sources.Source:
    is_frame = hasattr(cases, "columns")
    if isinstance(cases, str | PathLike | Dataset) or (is_frame and not item_list):
        return source_of(cases)
    return ListsSource.of(cases.to_numpy(object) if is_frame else cases)
