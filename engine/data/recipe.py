"""The Recipe: all that a user can say about how a table becomes data (docs/tables.md)."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from itertools import islice
from typing import Any, Literal, NamedTuple, get_args

from engine.data.dataset import DEFAULT_SEED, NUMBER
from engine.data.unicode import codec_named, normalized
from engine.errors import OptionError, shorten

DEFAULT_BINS = 3
DEFAULT_TEST_SHARE = 0.25
MOST_BINS = 1000
EVERY_NUMERIC = "*"
STAGE = "stage"
_MOST_SIGNS = 5
SINGLE_ROLES = {
    "outcome": "dv",
    "weight": "weight",
    "sampling weight": "sampling_weight",
    "group": "group",
}

TestMethod = Literal["stratified", "random", "group", "kennard-stone", "kennard-stone-stratified"]
MissingOutcome = Literal["drop", "state"]
ValueOption = Literal["missing", "not_missing", "zero"]

_BINS = re.compile(
    r"(?P<none>none|0)|(?P<oda>(?:uni)?oda)"
    r"|(?:(?P<method>width|frequency)[: ]*)?(?P<count>[0-9]{1,9})"
    rf"|(?:cuts?[: ]*)?(?P<cuts>{NUMBER}(?:(?: *[,;] *| +){NUMBER})*+)?"
)


class Bins(NamedTuple):
    method: Literal["none", "frequency", "width", "cuts", "oda"]
    number: int = 0
    cuts: tuple[float, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "Bins":
        found = _BINS.fullmatch(text.strip().lower())
        if found and found["none"]:
            return cls("none")
        if found and found["oda"]:
            return cls("oda")
        if found and found["count"] and 2 <= (count := int(found["count"])) <= MOST_BINS:
            return cls("width" if found["method"] == "width" else "frequency", count)
        if found and not found["count"] and text.strip():
            cuts = sorted({float(cut) for cut in re.findall(NUMBER, found["cuts"] or "")})
            if len(cuts) < MOST_BINS and all(abs(cut) < float("inf") for cut in cuts):
                return cls("cuts", len(cuts) + 1, tuple(cuts))
        raise OptionError(
            f'"{shorten(text)}" is not a number of bins from 2 to {MOST_BINS:,}, nor like width:4, '
            "cuts:18,65, oda or none.",
            option="bins",
        )


@dataclass(frozen=True)
class Reading:
    """What changes how a file's cells are read.

    Columns in `text` are never taken as numbers, and those in `numbers` never as codes.
    A `header_row` of 0 means that there are no headings. An entry of `missing`, `not_missing` or
    `zero` is a value in any column, or is like "age=999".
    """

    sheet: str | None = None
    encoding: str | None = None
    header_row: int | None = None
    last_row: int | None = None
    decimal: Literal[".", ","] | None = None
    missing: Sequence[str] = ()
    not_missing: Sequence[str] = ()
    zero: Sequence[str] = ()
    text: Sequence[str] = ()
    numbers: Sequence[str] = ()

    def is_text(self, column: str) -> bool:
        return _plain(column) in self._plain_text

    def is_numbers(self, column: str) -> bool:
        return _plain(column) in self._plain_numbers

    def values(self, option: ValueOption, column: str) -> set[str]:
        """The values that this option lists for this column, or for all."""
        listed = self._values_by_column[option]
        return listed.get(None, set()) | listed.get(_plain(column), set())

    @cached_property
    def _values_by_column(self) -> dict[str, dict[str | None, set[str]]]:
        found: dict[str, dict[str | None, set[str]]] = {}
        for option in get_args(ValueOption):
            own = found[option] = {}
            for entry in getattr(self, option):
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
class StackedModel:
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
    """Without `iv`, every column is a predictor unless it has another role, or looks like an
    identifier or a count and is not in `keep`. With `iv` the others have no role, unless
    `open_roles` lets them be the weight or the group. `leave_out` and `test_rows` are like
    "3, 7-12". `screened_out` has the predictors that were dropped after a search of the same data.
    """

    dv: str | None = None
    iv: Sequence[str] | None = None
    open_roles: bool = False
    ignore: Sequence[str] = ()
    keep: Sequence[str] = ()
    screened_out: Sequence[str] = ()
    weight: str | None = None
    sampling_weight: str | None = None
    group: str | None = None
    bins: Mapping[str, str] = field(default_factory=dict)
    merge: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    pool: Mapping[str, float] = field(default_factory=dict)
    range_groups: Sequence[str] = ()
    drop_missing: Sequence[str] = ()
    missing_outcome: MissingOutcome = "drop"
    derive: Mapping[str, str] = field(default_factory=dict)
    predicted: Mapping[str, StackedModel] = field(default_factory=dict)
    abbreviations: Mapping[str, str] = field(default_factory=dict)
    where: str = ""
    leave_out: str = ""
    test_where: str = ""
    test_rows: str = ""
    test_share: float | None = None
    test_method: TestMethod | None = None
    seed: int = DEFAULT_SEED

    def __post_init__(self) -> None:
        for text in self.bins.values():
            Bins.parse(text)
        if self.encoding is not None:
            codec_named(self.encoding)
        for option, valid, wanted in (
            ("decimal", self.decimal in (None, ".", ","), "a dot or a comma"),
            ("header_row", self.header_row is None or self.header_row >= 0, "0 or more"),
            ("last_row", self.last_row is None or self.last_row > 0, "1 or more"),
            ("missing_outcome", self.missing_outcome in get_args(MissingOutcome), "drop or state"),
            ("test_share", self.test_share is None or 0 < self.test_share < 1, "between 0 and 1"),
            ("test_method", self.test_method in (None, *_METHODS), f"one of {', '.join(_METHODS)}"),
            ("pool", all(0 < least < 1e18 for least in self.pool.values()), "a number of cases"),
            ("seed", isinstance(self.seed, int) and self.seed >= 0, "a whole number, 0 or more"),
            ("weight", not (self.weight and self.sampling_weight), "the only kind of weight"),
        ):
            if not valid:
                raise OptionError(f"Must be {wanted}.", option=option)

    @property
    def reading(self) -> Reading:
        own = {each.name: getattr(self, each.name) for each in fields(Reading)}
        lists: dict[str, Any] = {k: tuple(v) for k, v in own.items() if isinstance(v, list)}
        return Reading(**own | lists)

    @property
    def variables(self) -> list[str]:
        """The predictors that it lists, then any outcome."""
        return [*(self.iv or ()), *filter(None, [self.dv])]

    @property
    def draws_test_set(self) -> bool:
        return bool(self.test_share or self.test_method)

    def answered(self, settings: Mapping[str, Any]) -> "Recipe":
        """This recipe with the settings of an answer, and less what they contradict.

        A list, a mapping or `leave_out` adds to what the recipe has, but `iv` replaces it.
        """
        changes = dict(settings)
        for option, value in settings.items():
            if isinstance(value, list) and option != "iv":
                changes[option] = [*getattr(self, option), *value]
            elif isinstance(value, dict):
                changes[option] = {**getattr(self, option), **value}
        taken = {settings.get(option, getattr(self, option)) for option in SINGLE_ROLES.values()}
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
        return self.as_dict().keys() <= {"seed", "encoding"}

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
            bins=bins,
            merge=merge,
            pool=pool,
            range_groups=list(own(dict.fromkeys(self.range_groups))),
            abbreviations=short,
            where=self.where,
            drop_missing=self.drop_missing,
        )

    def as_dict(self) -> dict[str, Any]:
        """For JSON, less what is at its default."""
        found = {each.name: getattr(self, each.name) for each in fields(self)}
        found["predicted"] = {
            name: asdict(base) | {"recipe": base.recipe.as_dict()}
            for name, base in self.predicted.items()
        }
        return {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in found.items()
            if value != getattr(NO_RECIPE, name) and (value != [] or name == "iv")
        }

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> "Recipe":
        bases = {
            name: StackedModel(**base | {"recipe": cls.of(base["recipe"])})
            for name, base in stored.get("predicted", {}).items()
        }
        return cls(**{**stored, "predicted": bases})


_METHODS = get_args(TestMethod)
NO_RECIPE = Recipe()


def parse_merges(text: str) -> dict[str, str]:
    """From "nonwhite = black | other; …" to each old state's new one."""
    merges: dict[str, str] = {}
    for clause in filter(str.strip, text.split(";")):
        new, _, old = (part.strip() for part in clause.partition("="))
        if not new or not old:
            raise OptionError(
                f'"{shorten(clause.strip())}" must be like: nonwhite = black | other.',
                option="merge",
            )
        merges |= {state.strip(): new for state in old.split("|")}
    return merges


def merges_text(merges: Mapping[str, str]) -> str:
    olds: dict[str, list[str]] = {}
    for old, new in merges.items():
        olds.setdefault(new, []).append(old)
    return "; ".join(f"{new} = {' | '.join(own)}" for new, own in olds.items())


def parse_formula(text: str) -> tuple[str, str]:
    """From "name = formula"."""
    sign = re.search("=+|<-", text)
    name = text[: sign.start() if sign else 0].strip().removeprefix("`").removesuffix("`")
    if not sign or sign[0] not in ("=", "<-") or not name or "`" in name or sign.end() == len(text):
        raise OptionError(f'"{shorten(text)}" must be like: log_bmi = log(bmi).', option="derive")
    return name, text[sign.end() :].strip()
