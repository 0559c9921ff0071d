"""Reading files and DataFrames, with a recipe given as keywords."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union, Unpack, get_args

from engine.data.dataset import Dataset
from engine.data.recipe import (
    EVERY_NUMERIC,
    SINGLE_ROLES,
    MissingOutcome,
    Reading,
    Recipe,
    TestMethod,
    ValueOption,
    parse_merges,
)
from engine.errors import OptionError

if TYPE_CHECKING:
    import pandas

    from engine.data.table import Raw
    from occam.models import Model

File = str | os.PathLike[str]
Source = Union[File, "pandas.DataFrame", Dataset]
Names = str | Sequence[str]
_Values = str | float | Sequence[str | float]
Values = _Values | Mapping[str, _Values]
Binning = int | str | Sequence[float]


class ReadingKeywords(TypedDict, total=False):
    sheet: str | None
    encoding: str | None
    header_row: int | None
    last_row: int | None
    decimal: Literal[".", ","] | None
    missing: Values
    not_missing: Values
    zero: Values
    text: Names
    numbers: Names


class RecipeKeywords(ReadingKeywords, total=False):
    dv: str | None
    iv: Names | None
    ignore: Names
    keep: Names
    weight: str | None
    sampling_weight: str | None
    group: str | None
    bins: Binning | Mapping[str, Binning]
    merge: Mapping[str, str | Mapping[str, str]]
    pool: Mapping[str, float]
    range_groups: Names
    drop_missing: Names
    missing_outcome: MissingOutcome
    derive: Mapping[str, str]
    predicted: Mapping[str, "Model | tuple[Model, str]"]
    where: str
    leave_out: str | Iterable[int]
    test_where: str
    test_rows: str | Iterable[int]
    test_share: float | None
    test_method: TestMethod | None
    seed: int


def read(
    source: Source, *, function_values: bool = False, **recipe: Unpack[RecipeKeywords]
) -> Dataset:
    """Read a DataFrame, or a file: CSV, a workbook, SPSS, Stata, SAS, ARFF or OCCAM's.

    The keywords are the recipe (docs/tables.md): `dv` names the outcome, `bins` is a number
    or a dict such as {"age": 4, "bmi": [25, 30]}, and `where` picks rows. With `function_values`,
    an OCCAM file's weights are the values of a function and not counts.

    Raises `DataError`, with the line and the cause, if the file can't be read, and
    `QuestionError`, with the keywords for each answer, if it can be read in several ways.
    """
    from engine.analyses.inputs import prepared

    whole = recipe_of(recipe, source)
    return prepared(raw_of(source, whole, function_values), whole)


def raw_of(
    source: Source,
    reading: Reading,
    function_values: bool = False,
    every_row: bool = False,
    usual_mark: str = ".",
) -> "Raw":
    """`every_row` and `usual_mark` are for a DataFrame, as in `read_frame`."""
    from engine.io.formats import read_file

    if isinstance(source, Dataset):
        return source.origin.study.source if source.origin else source
    if isinstance(source, str | os.PathLike):
        file = Path(source).expanduser()
        return read_file(file.read_bytes(), file.name, reading, function_values)
    import pandas

    from engine.io.tables.frames import read_frame

    if not isinstance(source, pandas.DataFrame):
        raise TypeError(f"Expected a path or a DataFrame, not {type(source).__name__}")
    return read_frame(source, "the DataFrame", reading, every_row=every_row, usual_mark=usual_mark)


def recipe_of(keywords: Mapping[str, Any], source: object = None) -> Recipe:
    """One name will do for a list. A Dataset's own recipe holds where the keywords are silent."""
    if unknown := keywords.keys() - RecipeKeywords.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    given = {name: value for name, value in keywords.items() if value is not None}
    named = list(given)
    for name, value in given.items():
        if name in SINGLE_ROLES.values():
            given[name] = _only_one(name, value)
        elif name in get_args(ValueOption) and isinstance(value, Mapping):
            given[name] = [f"{column}={x}" for column, own in value.items() for x in listed(own)]
        elif name in (
            "iv",
            "ignore",
            "keep",
            "range_groups",
            "drop_missing",
            "text",
            "numbers",
            *get_args(ValueOption),
        ):
            given[name] = listed(value)
        elif name == "seed" and isinstance(value, Integral):
            given[name] = int(value)
        elif name in ("leave_out", "test_rows"):
            given[name] = ",".join(listed(value))
    bins = given.get("bins", {})
    given["bins"] = {
        str(name): str(own) if _is_one(own) else "cuts:" + ",".join(listed(own))
        for name, own in (bins if isinstance(bins, Mapping) else {EVERY_NUMERIC: bins}).items()
    }
    given["merge"] = {
        name: parse_merges(own)
        if isinstance(own, str)
        else {str(a): str(b) for a, b in own.items()}
        for name, own in given.get("merge", {}).items()
    }
    models = given.pop("predicted", {})
    recipe = Recipe()
    if isinstance(source, Dataset):
        recipe = source.origin.study.asked if source.origin else Recipe(seed=source.seed)
    recipe = replace(recipe, **{name: given[name] for name in named if name in given})
    if "iv" in named:
        recipe = replace(recipe, open_roles=True)
    for name, asked in models.items():
        model, state = asked if isinstance(asked, tuple) else (asked, None)
        recipe = _with_prediction(recipe, name, model, None if state is None else str(state))
    return recipe


def _only_one(option: str, value: object) -> str | None:
    names = list(dict.fromkeys(listed(value)))
    if names[1:]:
        role = next(role for role, own in SINGLE_ROLES.items() if own == option)
        advice = " Analyse each in turn, or cross them with a formula." if option == "dv" else ""
        raise OptionError(f"Only one column can be the {role}.{advice}", option=option)
    return names[0] if names else None


def _with_prediction(recipe: Recipe, name: str, model: "Model", state: str | None) -> Recipe:
    """The variables that only its model needs come along, but not as predictors."""
    base, uses = model._as_base(state)
    own = {*recipe.derive, *recipe.predicted}
    return replace(
        recipe,
        derive={**uses.derive, **recipe.derive},
        predicted={**uses.predicted, **recipe.predicted, name: base},
        ignore=[
            *recipe.ignore,
            *(n for n in (*uses.derive, *uses.predicted) if n not in {*own, name}),
        ],
    )


def _is_one(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def listed(value: Any) -> list[str]:
    return list(map(str, [value] if _is_one(value) else value))
