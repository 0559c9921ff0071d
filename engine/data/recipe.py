"""The Recipe: all that a user can say about how a table becomes data (docs/tables.md)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property, partial
from itertools import islice
from typing import Annotated, Any, Literal, Self, get_args

from annotated_types import Interval

from engine.data.dataset import DEFAULT_SEED
from engine.data.recipe_syntax import (
    EVERY_NUMERIC,
    Bins,
    bins_text,
    merged_column_text,
    parse_bins,
    parse_formula,
    parse_merged_column,
)
from engine.data.unicode import codec_named, normalized
from engine.errors import OptionError
from engine.options import PROBABILITY, Options, option, whole
from engine.runtime import limits

DEFAULT_BINS = 3
DEFAULT_TEST_SHARE = 0.25
STAGE = "stage"
MOST_GROUPS_ADJUSTED_FOR = 20
_MOST_SIGNS = 5
SINGLE_ROLES = {
    "outcome": "dv",
    "weight": "weight",
    "sampling weight": "sampling_weight",
    "group": "group",
    "strata": "strata",
    "time": "time",
}

TestMethod = Literal[
    "stratified", "random", "group", "kennard-stone", "kennard-stone-stratified", "last"
]
Gaps = Literal["impute", "complete", "state"]
MissingOutcome = Literal["drop", "state"]
ValueOption = Literal["missing", "not_missing", "zero"]

OWN_SEED = partial(
    option,
    label="Seed",
    help="For what this analysis does at random. A test set stays as it was prepared.",
    usual=f"the preparation's, else {DEFAULT_SEED}",
    bounds=whole(0),
    flag="own-seed",
)
"""An analysis's option, in place of the recipe's seed."""


_of_column = partial(option, metavar="COLUMN")


@dataclass(frozen=True)
class Reading(Options):
    """What changes how a file's cells are read."""

    sheet: str | None = option(
        None, "Sheet", "A workbook's sheet.", metavar="NAME", usual="the largest"
    )
    encoding: str | None = option(
        None,
        "Encoding",
        "The code page of a file that isn't Unicode, such as cp1251 for Cyrillic.",
        metavar="NAME",
        usual="cp1252, with a notice",
    )
    header_row: int | None = option(
        None,
        "Line of the headings",
        "With 0 there are no headings, and the columns are V1, V2 and so on.",
        bounds=whole(0),
        metavar="LINE",
        usual="the first full line",
    )
    last_row: int | None = option(
        None,
        "Line of the last case",
        "The last case's line, or its row if the file has no lines.",
        bounds=whole(1),
        metavar="LINE",
        usual="the last above any notes",
    )
    decimal: Literal[".", ","] | None = option(
        None,
        "Decimal mark",
        "The mark before a number's decimals.",
        labels={None: "Automatic", ".": "Dot: 1,234.5", ",": "Comma: 1.234,5"},
    )
    missing: Sequence[str] = option(
        (),
        "Also missing",
        "A code for missing besides blanks, NA and the like, such as -99 or age=999.",
        metavar="[COLUMN=]VALUE",
    )
    not_missing: Sequence[str] = option(
        (),
        "Not missing",
        "A real value that looks missing, such as 999 or region=NA.",
        metavar="[COLUMN=]VALUE",
    )
    zero: Sequence[str] = option(
        (), "Words for 0", "A word that means 0, such as cigarettes=none.", metavar="[COLUMN=]WORD"
    )
    text: Sequence[str] = _of_column(
        (), "Columns to read as text", "Codes to take as written: 007, and NA too."
    )
    numbers: Sequence[str] = _of_column(
        (), "Columns to read as numbers", "Numbers that look like codes or choices."
    )

    def is_text(self, column: str) -> bool:
        return bool(self.text) and _plain(column) in self._plain_text

    def is_numbers(self, column: str) -> bool:
        return bool(self.numbers) and _plain(column) in self._plain_numbers

    def values(self, name: ValueOption, column: str) -> set[str]:
        """The values that this option lists for this column, or for all."""
        if not (listed := self._values_by_column[name]):
            return set()
        return listed.get(None, set()) | listed.get(_plain(column), set())

    @cached_property
    def _values_by_column(self) -> dict[str, dict[str | None, set[str]]]:
        found: dict[str, dict[str | None, set[str]]] = {}
        for name in get_args(ValueOption):
            own = found[name] = {}
            for entry in getattr(self, name):
                own.setdefault(None, set()).add(entry)
                # A name or a value may have an equals sign of its own, as in "dose=<=5".
                for sign in islice(re.finditer("=", entry), _MOST_SIGNS):
                    column, value = entry[: sign.start()], entry[sign.end() :].strip()
                    own.setdefault(_plain(column), set()).add(value)
        return found

    @cached_property
    def _plain_text(self) -> set[str]:
        return set(map(_plain, self.text))

    @cached_property
    def _plain_numbers(self) -> set[str]:
        return set(map(_plain, self.numbers))


def _plain(name: str) -> str:
    return normalized(" ".join(name.split())).casefold()


@dataclass(frozen=True)
class StackedModel(Options):
    """A model whose prediction is a variable: its likeliest state, or the probability of `state`.

    A tree also has the state `STAGE`. Its `recipe` names and codes its variables.
    """

    analysis: str
    options: dict[str, Any]
    recipe: "Recipe"
    state: str | None = None

    @property
    def is_probability(self) -> bool:
        return self.state is not None and (self.analysis, self.state) != ("cta", STAGE)


@dataclass(frozen=True)
class Recipe(Reading):
    """All that a user can say about how a table becomes data."""

    dv: str | None = _of_column(
        None,
        "Outcome",
        "What to predict. Search and Fit take several. With none, the system is neutral.",
    )
    outcomes: Sequence[str] = ()  # in place of `dv`, if there are several
    iv: Sequence[str] | None = _of_column(
        None, "Predictor", "A predictor.", usual="all other columns"
    )
    adjust: Sequence[str] = _of_column(
        (), "Adjust for", "A predictor that every model has, such as a confounder."
    )
    open_roles: bool = False  # whether columns that `iv` omits may be the weight or the group
    ignore: Sequence[str] = _of_column((), "Left out", "A column not to use.")
    keep: Sequence[str] = _of_column(
        (), "", "Use it, though it looks like an identifier, counts or the outcome's source."
    )
    screened_out: Sequence[str] = ()  # predictors dropped after a search of the same data
    screened_by: Mapping[str, Any] = field(default_factory=dict)  # that search's options
    weight: str | None = _of_column(None, "Count of cases", "Each row's number of cases.")
    sampling_weight: str | None = _of_column(
        None, "Sampling weight", "A survey's weights. Tests and intervals follow its design."
    )
    group: str | None = _of_column(
        None,
        "Group",
        f"Sites, subjects or sampling units. Models adjust for up to {MOST_GROUPS_ADJUSTED_FOR}; "
        "more, or a survey's, are clusters. Folds keep them whole.",
    )
    strata: str | None = _of_column(
        None, "Strata", "A survey's strata, within which any groups were sampled."
    )
    time: str | None = _of_column(
        None,
        "Time",
        "Numbers or dates that order the rows, within any group. Formulas can then use lag(x, k) "
        "and lead(x, k), and folds and test sets run forward.",
    )
    lags: int | None = option(
        None,
        "Lags",
        "Add each variable's values in this many earlier periods, as predictors.",
        bounds=whole(1, limits.FORMULAS),
        metavar="K",
    )
    bins: Mapping[str, str] = option(
        {},
        "Bins",
        "For all measurements or for one column: 4, age=width:4, bmi=cuts:25,30, ldl=oda or "
        "dose=none.",
        metavar="[COLUMN=]BINS",
        usual=f"{DEFAULT_BINS} of equal frequency",
        parse=parse_bins,
        spell=bins_text,
    )
    merge: Mapping[str, Mapping[str, str]] = option(
        {},
        "Merge states",
        "Merges, such as: ever = former | current; …",
        metavar="'COLUMN: NEW = OLD | OLD'",
        parse=parse_merged_column,
        spell=merged_column_text,
    )
    pool: Mapping[str, Annotated[float, Interval(gt=0, lt=1e18)]] = option(
        {},
        "Pool states with cases under",
        "States with fewer cases become (rare), as do those that training never saw.",
        metavar="COLUMN=CASES",
    )
    range_groups: Sequence[str] = _of_column(
        (), "Merge by the range test", "Merge states that the outcome doesn't separate."
    )
    gaps: Gaps | None = option(
        None,
        "Missing values",
        "Fill them by seeded draws, leave out the rows that have any, or make missing a state.",
        usual="impute; state for OCCAM's files",
        labels={
            None: "Automatic",
            "impute": "Impute them",
            "complete": "Use only complete rows",
            "state": "Missing is a state, as in OCCAM",
        },
    )
    drop_missing: Sequence[str] = _of_column(
        (), "If it is missing", "Leave out its missing rows.", usual="as for all missing values"
    )
    missing_outcome: MissingOutcome = option(
        "drop",
        "Rows with no outcome",
        "Leave them out and count them, or make missing a state, as OCCAM does.",
        labels={"drop": "Leave them out", "state": "Missing is an outcome, as in OCCAM"},
    )
    derive: Mapping[str, str] = option(
        {},
        "Formulas",
        "New variables, such as log_bmi = log(bmi), or both = interaction(sex, smoker).",
        metavar="'NAME = FORMULA'",
        rows=3,
        parse=parse_formula,
    )
    predicted: Mapping[str, StackedModel] = option(
        {},
        "",
        "Add a model's prediction, its probability of a state, or a tree's stage.",
        metavar="NAME=MODEL.json[:STATE]",
    )
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    where: str = option(
        "",
        "Use only rows where",
        'Such as: age >= 25 & smoker == "yes". A name with spaces goes in `backticks`.',
        metavar="CONDITION",
    )
    leave_out: str = option(
        "", "Rows left out by hand", "Row numbers such as 3, 7-12.", metavar="ROWS"
    )
    test_share: float | None = option(
        None,
        "Share to draw",
        "The test set's share, such as 0.25.",
        bounds=PROBABILITY,
        metavar="SHARE",
    )
    test_method: TestMethod | None = option(
        None,
        "Draw it",
        "How to draw the test set.",
        usual="the last of any times, else by any group, else within each outcome",
        labels={
            None: "Automatic",
            "stratified": "At random, within each outcome",
            "random": "At random",
            "group": "By whole groups",
            "kennard-stone": "Kennard–Stone",
            "kennard-stone-stratified": "Kennard–Stone, within each outcome",
            "last": "The last periods",
        },
    )
    test_where: str = option(
        "", "Or the rows where", 'The test set, such as set == "test".', metavar="CONDITION"
    )
    test_rows: str = option(
        "", "Or these rows", "The test set's numbers, such as 3, 7-12.", metavar="ROWS"
    )
    seed: int = option(
        DEFAULT_SEED,
        "Seed",
        "For all that is random, folds too.",
        bounds=Interval(ge=0),
        metavar="N",
    )

    def __post_init__(self) -> None:
        for text in self.bins.values():
            Bins.parse(text)
        if self.encoding is not None:
            codec_named(self.encoding)
        if self.outcomes and (self.dv or not 1 < len(self.outcomes) <= limits.OUTCOMES):
            raise OptionError(f"Several outcomes are from 2 to {limits.OUTCOMES}.", option="dv")
        if not self.time and (self.lags or self.test_method == "last"):
            option = "lags" if self.lags else "test_method"
            raise OptionError("This needs a column with the role of time.", option=option)
        if self.weight and self.sampling_weight:
            raise OptionError("Must be the only kind of weight.", option="weight")

    @property
    def reading(self) -> Reading:
        own = {each.name: getattr(self, each.name) for each in fields(Reading)}
        lists: dict[str, Any] = {k: tuple(v) for k, v in own.items() if isinstance(v, list)}
        return Reading(**own | lists)

    @property
    def variables(self) -> list[str]:
        """The predictors that it lists, then any outcomes."""
        return [*(self.iv or ()), *self.every_outcome]

    @property
    def every_outcome(self) -> list[str]:
        return [self.dv] if self.dv else list(self.outcomes)

    @property
    def is_survey(self) -> bool:
        return bool(self.strata or self.sampling_weight)

    @property
    def draws_test_set(self) -> bool:
        return bool(self.test_share or self.test_method)

    def answered(self, settings: Mapping[str, Any]) -> "Recipe":
        """This recipe with the settings of an answer, and less what they contradict.

        A list, a mapping or `leave_out` adds to what the recipe has, but `iv` replaces it.
        """
        changes = dict(settings)
        for key, value in settings.items():
            if isinstance(value, list) and key != "iv":
                changes[key] = [*getattr(self, key), *value]
            elif isinstance(value, dict):
                changes[key] = {**getattr(self, key), **value}
        taken = {settings.get(key, getattr(self, key)) for key in SINGLE_ROLES.values()}
        if self.leave_out and "leave_out" in settings:
            changes["leave_out"] = f"{self.leave_out}, {settings['leave_out']}"
        changes["ignore"] = [name for name in self.ignore if name not in taken]
        if "iv" not in settings and self.iv is not None:
            listed = dict.fromkeys([*self.iv, *settings.get("keep", ())])
            changes["iv"] = [name for name in listed if name not in taken]
        return replace(self, **changes)

    @property
    def is_blank(self) -> bool:
        """Whether it leaves a file in OCCAM's format as it is."""
        return self.gaps in (None, "state") and self.as_dict().keys() <= {
            "seed",
            "encoding",
            "gaps",
        }

    def for_base(self, iv: Sequence[str] | None) -> "Recipe":
        """What a StackedModel keeps: the outcome, these or all predictors, coding and rows."""
        iv = self.iv if iv is None else iv

        def own(settings: Mapping[str, Any]) -> dict[str, Any]:
            used = {*(settings if iv is None else iv), self.dv, EVERY_NUMERIC}
            return {name: value for name, value in settings.items() if name in used}

        coding = (self.bins, self.merge, self.pool, self.abbreviations)
        bins, merge, pool, short = map(own, coding)
        return Recipe(
            dv=self.dv,
            iv=iv,
            adjust=[name for name in self.adjust if iv is None or name in iv],
            bins=bins,
            merge=merge,
            pool=pool,
            range_groups=list(own(dict.fromkeys(self.range_groups))),
            abbreviations=short,
            where=self.where,
            gaps=self.gaps,
            drop_missing=self.drop_missing,
        )

    def as_dict(self) -> dict[str, Any]:
        bases = {
            x: asdict(own) | {"recipe": own.recipe.as_dict()} for x, own in self.predicted.items()
        }
        return super().as_dict() | ({"predicted": bases} if bases else {})

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Make a recipe from users' values, or from what `as_dict` gave."""
        if isinstance(bases := given.get("predicted"), dict):
            given = {**given, "predicted": {name: _stacked(bases[name]) for name in bases}}
        return super().of(given)


def _stacked(base: Any) -> Any:
    """Make a StackedModel of its dict. Anything else is left for the check to refuse."""
    if not isinstance(base, dict) or not {"analysis", "options", "recipe"} <= base.keys():
        return base
    if not isinstance(recipe := base["recipe"], dict) or recipe.get("predicted"):
        return base
    return StackedModel.of(base | {"recipe": Recipe.of(recipe)})


NO_RECIPE = Recipe()
