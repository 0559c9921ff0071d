"""Preparing two samples so that their states agree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from engine.analyses.analysis import Request
from engine.analyses.inputs import refuse_items
from engine.analyses.learning import prepared
from engine.data.binning import cuts_text
from engine.data.dataset import Dataset
from engine.data.notices import LeftOutNotice
from engine.data.preparation import make_study
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.replay import read_alike
from engine.data.study import Study, no_notices
from engine.data.table import Table, joined
from engine.errors import DataError, OptionError, listing, naming, shorten

_OF_ONE_TABLE = (
    "leave_out",
    "test_rows",
    "test_where",
    "test_share",
    "test_method",
    "predicted",
    "last_row",
)


@dataclass(frozen=True)
class Pair:
    """Two samples to compare. They must have counts, and the same variables and DV."""

    name: str
    studies: tuple[Study, Study]

    @property
    def a(self) -> Dataset:
        return self.studies[0].view

    @property
    def b(self) -> Dataset:
        return self.studies[1].view

    def __post_init__(self) -> None:
        files = f"{shorten(self.a.name, 80)} and {shorten(self.b.name, 80)}"
        in_a, in_b = ({v.abbreviation for v in data.variables} for data in (self.a, self.b))
        if in_a != in_b:
            raise DataError(
                f"{files} must use the same variables, but only one of them has the abbreviation "
                f"{listing(sorted(in_a ^ in_b))}.",
                file=1,
            )
        dvs = ["none" if d.dv is None else d.variables[d.dv].abbreviation for d in (self.a, self.b)]
        if dvs[0] != dvs[1]:
            raise DataError(
                f"{files} must have the same DV, but have {dvs[0]} and {dvs[1]}.", file=1
            )
        for place, data in enumerate((self.a, self.b)):
            if data.function_values:
                raise DataError(
                    f"{shorten(data.name, 80)} holds function values. Compare needs counts, "
                    "to choose models by dBIC or dAIC.",
                    file=place,
                )


@dataclass(frozen=True)
class SamplePairs:
    name: str
    pairs: tuple[Pair, ...]

    @classmethod
    def of(cls, a: Study, b: Study) -> "SamplePairs":
        first, second = a.table.name, b.table.name
        name = f"{PurePosixPath(first).stem} and {PurePosixPath(second).stem}"
        return cls(f"{first} and {second}", (Pair(name, (a, b)),))


def sample_pairs(request: Request) -> SamplePairs:
    """The pairs in one zip archive, or else two sources as one pair."""
    refuse_items(request)
    sources, recipe = request.sources, request.recipe
    if len(sources) == 1:
        tables = sources[0].pairs(recipe).items()
        pairs = (Pair(name, _prepared_alike(a, b, recipe)) for name, (a, b) in tables)
        return SamplePairs(shorten(sources[0].name, 255), tuple(pairs))

    def read(place: int, reading: Recipe) -> Table:
        with naming(sources[place].name, place):
            return sources[place].table(reading)

    a, b = read_alike(read(0, recipe), read(1, recipe), recipe, read)
    return SamplePairs.of(*_prepared_alike(a, b, recipe))


def _prepared_alike(first: Table, b: Table, recipe: Recipe) -> tuple[Study, Study]:
    """Settle roles, cuts and rare states on both samples together, so that their states agree."""
    if first.declared and b.declared and recipe.is_blank:
        return prepared(first, recipe), prepared(b, recipe)
    for option in _OF_ONE_TABLE:
        if getattr(recipe, option):
            raise OptionError(
                "Compare takes no test set, row numbers or predictions.", option=option
            )
    with naming(first.name, 0):
        study = make_study(first, recipe)
    names = {name: b.lookup(name) for name in first.columns}
    second = replace(b, columns={n: b.columns[o] for n, o in names.items() if o})
    with naming(second.name, 1):
        for name in study.variables:
            if name in first.columns and not names[name]:
                raise DataError(b.no_column(name))
        make_study(second, study.recipe)
    roles = replace(study.recipe, bins=recipe.bins, keep=recipe.keep)
    common = replace(first, columns={name: first.columns[name] for name in second.columns})
    with naming(f"{first.name} followed by {second.name}"):
        coders = prepared(joined(common, second), roles, no_notices).coders.values()
    shared = replace(
        study.recipe,
        bins={EVERY_NUMERIC: "none"}
        | {c.name: cuts_text(c.cuts) for c in coders if c.cuts is not None},
        pool={},
        range_groups=(),
    )

    def one(table: Table, notices: Sequence[str]) -> Study:
        columns = make_study(table, shared).table.columns
        merge = {
            c.name: {
                old: new for old, new in c.merged.items() if old in columns[c.name].words.labels
            }
            for c in coders
            if c.merged
        }
        return prepared(replace(table, notices=tuple(notices)), replace(shared, merge=merge))

    guessed = [notice for notice in study.notices if not isinstance(notice, LeftOutNotice)]
    return one(first, guessed), one(second, second.notices)


def already_prepared(a: Study, b: Study) -> SamplePairs:
    """Pair two Studies, each with its own rows. Bins with other cuts would be other states."""
    for name, coder in a.coders.items() if not (a.verbatim or b.verbatim) else ():
        if name in b.coders and coder.cuts != b.coders[name].cuts:
            raise OptionError(
                f"{shorten(name)} has other cuts in each sample. Give both the same cuts, or "
                "compare the two tables themselves.",
                option="bins",
            )
    return SamplePairs.of(a, b)
