"""From files as they were read, and a recipe, to what each analysis takes."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.learning import dataset_of
from engine.data.dataset import MISSING, Dataset
from engine.data.diagnostics import as_notices, findings
from engine.data.recipe import Recipe
from engine.data.study import make_study
from engine.data.table import Raw, Table, as_table
from engine.errors import DataError
from engine.io.pairs import Pairs


def prepared(raw: Raw, recipe: Recipe) -> Dataset:
    """A file in OCCAM's format is left as it is, unless the recipe changes something."""
    if isinstance(raw, Dataset) and recipe.is_blank and not _lacks_outcomes(raw):
        return replace(raw, seed=recipe.seed)
    data = dataset_of(make_study(as_table(raw), recipe))
    return replace(data, notices=(*data.notices, *as_notices(findings(data))))


def _lacks_outcomes(data: Dataset) -> bool:
    """Function values are no cases, so none of them is left out."""
    cases = data.dv is not None and not data.function_values and not data.origin
    return cases and MISSING in data.variables[data.dv or 0].labels


def one_dataset(files: Sequence[Raw | Pairs], recipe: Recipe) -> Dataset:
    return prepared(single(files), recipe)


def unprepared(files: Sequence[Raw | Pairs], recipe: Recipe) -> tuple[Table, Recipe]:
    return as_table(single(files)), recipe


def with_new_cases(files: Sequence[Raw | Pairs], recipe: Recipe) -> tuple[Dataset, Table | None]:
    return one_dataset(files[:1], recipe), as_table(single(files[1:])) if files[1:] else None


def single(files: Sequence[Raw | Pairs]) -> Raw:
    if len(files) != 1 or isinstance(files[0], Pairs):
        raise DataError("This is a pair of files, which only Compare takes.")
    return files[0]
