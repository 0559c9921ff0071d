"""Preparing two samples so that their states agree."""

from collections.abc import Sequence
from dataclasses import replace

from engine.analyses.inputs import prepared, single
from engine.analyses.learning import dataset_of, studied
from engine.data.binning import cuts_text
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.study import make_study
from engine.data.table import Raw, Table, as_table, joined
from engine.errors import DataError, OptionError, naming, shorten
from engine.io.pairs import Pairs, read_pairs

_OF_ONE_TABLE = (
    "leave_out",
    "test_rows",
    "test_where",
    "test_share",
    "test_method",
    "predicted",
    "last_row",
)


def pairs(files: Sequence[Raw | Pairs], recipe: Recipe) -> Pairs:
    if isinstance(files[0], Pairs):
        return files[0]
    return Pairs.of(*prepared_alike(single(files[:1]), single(files[1:]), recipe))


def prepared_alike(a: Raw, b: Raw, recipe: Recipe) -> tuple[Dataset, Dataset]:
    """Roles, cuts and rare states are settled on both samples together, so that states agree."""
    if isinstance(a, Dataset) and isinstance(b, Dataset) and recipe.is_blank:
        return prepared(a, recipe), prepared(b, recipe)
    for option in _OF_ONE_TABLE:
        if getattr(recipe, option):
            raise OptionError(
                "Compare takes no test set, row numbers or predictions.", option=option
            )
    first, second = as_table(a), as_table(b)
    with naming(first.name):
        study = make_study(first, recipe)
    names = {name: second.lookup(name) for name in first.columns}
    second = replace(second, columns={n: second.columns[o] for n, o in names.items() if o})
    with naming(second.name):
        for name in study.variables:
            if name in first.columns and not names[name]:
                raise DataError(as_table(b).no_column(name))
        make_study(second, study.recipe)
    roles = replace(study.recipe, bins=recipe.bins, keep=recipe.keep)
    common = replace(first, columns={name: first.columns[name] for name in second.columns})
    with naming(f"{first.name} followed by {second.name}"):
        _, both = studied(dataset_of(make_study(joined(common, second), roles)))
    coders = both.coders.values()
    shared = replace(
        study.recipe,
        bins={EVERY_NUMERIC: "none"}
        | {c.name: cuts_text(c.cuts) for c in coders if c.cuts is not None},
        pool={},
        range_groups=(),
    )

    def one(table: Table, notices: Sequence[str]) -> Dataset:
        columns = make_study(table, shared).table.columns
        merge = {
            c.name: {
                old: new for old, new in c.merged.items() if old in columns[c.name].words.labels
            }
            for c in coders
            if c.merged
        }
        return prepared(replace(table, notices=tuple(notices)), replace(shared, merge=merge))

    guessed = [notice for notice in study.notices if not notice.startswith("Of ")]
    return one(first, guessed), one(second, second.notices)


def already_prepared(a: Dataset, b: Dataset) -> Pairs:
    """Each keeps its own rows. Bins with other cuts would be other states."""
    for name, coder in a.origin.coders.items() if a.origin and b.origin else ():
        if b.origin and name in b.origin.coders and coder.cuts != b.origin.coders[name].cuts:
            raise OptionError(
                f"{shorten(name)} has other cuts in each sample. Give both the same cuts, or "
                "compare the two tables themselves.",
                option="bins",
            )
    return Pairs.of(a, b)


def zipped_pairs(content: bytes, name: str, recipe: Recipe) -> Pairs:
    return read_pairs(content, name, recipe, lambda a, b: prepared_alike(a, b, recipe))
