"""Reading files and DataFrames, with a recipe given as keywords."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Union, Unpack, get_args

from engine.data.dataset import Dataset
from engine.data.recipe import (
    MissingOutcome,
    Reading,
    Recipe,
    TestMethod,
    ValueOption,
)
from engine.data.recipe_syntax import EVERY_NUMERIC, parse_merges
from occam.keywords import Names, documenting, is_one, listed, plain_options

if TYPE_CHECKING:
    import pandas

    from engine.data.table import Raw
    from occam.models import Model

File = str | os.PathLike[str]
Source = Union[File, "pandas.DataFrame", Dataset]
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


@documenting(Recipe)
def read(
    source: Source, *, function_values: bool = False, **recipe: Unpack[RecipeKeywords]
) -> Dataset:
    """Read and prepare data for the analyses.

    Parameters
    ----------
    source
        A DataFrame, or a file: CSV, a workbook, SPSS, Stata, SAS, ARFF or OCCAM's.
    function_values
        Whether an OCCAM file's weights are the values of a function, and not counts.
    **recipe
        What a flag gives as COLUMN=… is a dict, as in `bins={"age": 4, "bmi": [25, 30]}`.

    Returns
    -------
    Dataset

    Raises
    ------
    DataError
        With the line and the cause, if the file can't be read.
    QuestionError
        With the keywords for each answer, if it can be read in several ways.

    Examples
    --------
    >>> occam.read("examples/cohort.csv", dv="diabetes", bins={"age": [40, 60]}).sample_size
    1190.0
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
    """The recipe that the keywords give. A Dataset's own holds where they are silent."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in given.keys() & get_args(ValueOption):
        if isinstance(values := given[name], Mapping):
            given[name] = [f"{column}={x}" for column, own in values.items() for x in listed(own)]
    for name in given.keys() & {"leave_out", "test_rows"}:
        given[name] = ",".join(listed(given[name]))
    if (bins := given.get("bins")) is not None:
        given["bins"] = {
            name: own if is_one(own) else "cuts:" + ",".join(listed(own))
            for name, own in (bins if isinstance(bins, Mapping) else {EVERY_NUMERIC: bins}).items()
        }
    if isinstance(merge := given.get("merge"), Mapping):
        given["merge"] = {k: parse_merges(x) if isinstance(x, str) else x for k, x in merge.items()}
    models = given.pop("predicted", {})
    recipe = Recipe()
    if isinstance(source, Dataset):
        recipe = source.origin.study.asked if source.origin else Recipe(seed=source.seed)
    changes = {name: Recipe.checked(name, x) for name, x in plain_options(Recipe, given).items()}
    recipe = replace(recipe, **changes, open_roles=recipe.open_roles or "iv" in changes)
    for name, asked in models.items():
        model, state = asked if isinstance(asked, tuple) else (asked, None)
        recipe = _with_prediction(recipe, name, model, None if state is None else str(state))
    return recipe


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
