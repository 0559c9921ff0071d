"""Data for analyses that take numbers as they are, and not in bins."""

from collections.abc import Iterator
from dataclasses import replace

from engine.data.columns import Numeric
from engine.data.dataset import Dataset
from engine.data.diagnostics import as_notices, findings
from engine.data.notices import DefaultBinsNotice
from engine.data.recipe import DEFAULT_BINS
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.study import Diagnose, Study, no_notices
from engine.errors import listing


def with_numbers(
    study: Study, numbers: list[str], heeded: list[str], more: Diagnose = no_notices
) -> Study:
    """The Study with a mixed view. Its notices are only of the `heeded` predictors, and `more`."""
    notices = [each for each in study.notices if not isinstance(each, DefaultBinsNotice)]
    notices += _advice(study, [name for name in numbers if name in heeded])
    silent = {*study.recipe.variables[:-1]}.difference(heeded).union(numbers)

    def diagnose(data: Dataset) -> Iterator[str]:
        yield from as_notices([each for each in findings(data) if each.column not in silent])
        yield from more(data)

    return replace(study.mixed(numbers, diagnose), notices=tuple(notices))


def is_numeric(study: Study, name: str) -> bool:
    """Whether a column is taken as numbers by default."""
    recipe, column = study.recipe, study.table.columns[name]
    if name in recipe.predicted:
        return recipe.predicted[name].state is not None
    if name in {*recipe.merge, *recipe.pool, *recipe.range_groups}:
        return False
    if name in recipe.derive:  # whose numbers may have been turned into states
        return isinstance(column, Numeric) or (column.ordered and has_numbers(study, name))
    return not study.source.declared and isinstance(study.source.columns[name], Numeric)


def has_numbers(study: Study, name: str) -> bool:
    """Whether it could be taken as numbers, if that were asked for."""
    recipe, column = study.recipe, study.table.columns[name]
    plain = name not in {*recipe.merge, *recipe.pool, *recipe.range_groups}
    return plain and bool((column.numbers.missing == column.missing).all())


def _advice(study: Study, numbers: list[str]) -> Iterator[str]:

    bins = {study.table.lookup(name) or name: text for name, text in study.asked.bins.items()}
    usual = bins.get(EVERY_NUMERIC, "none")
    if binned := [n for n in numbers if bins.get(n, usual) not in ("none", str(DEFAULT_BINS))]:
        yield (
            f"Used as numbers, and not in bins: {listing(binned, 20)}. To use a column's "
            "bins, list it as categorical."
        )
