"""Reading files and DataFrames, with a recipe given as keywords."""

import json
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypedDict, Unpack, get_args

from engine.analyses.analysis import Request
from engine.data.recipe import Gaps, MissingOutcome, Recipe, StackedModel, TestMethod, ValueOption
from engine.data.recipe_syntax import EVERY_NUMERIC, parse_merges
from engine.errors import OptionError
from occam.dataset import Dataset, study_of
from occam.keywords import Names, documenting, is_one, listed, plain_options
from occam.sources import Source, source_of

_Values = str | float | Sequence[str | float]
Values = _Values | Mapping[str, _Values]
Binning = int | str | Sequence[float]


class Stackable(Protocol):
    """An `occam.Model`, whose prediction can be a variable."""

    def _as_base(self, state: str | None) -> tuple[StackedModel, Recipe]: ...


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
    recipe: str | PathLike[str] | None
    dv: Names | None
    iv: Names | None
    adjust: Names
    ignore: Names
    keep: Names
    weight: str | None
    sampling_weight: str | None
    group: str | None
    strata: str | None
    time: str | None
    lags: int | None
    bins: Binning | Mapping[str, Binning]
    merge: Mapping[str, str | Mapping[str, str]]
    pool: Mapping[str, float]
    range_groups: Names
    gaps: Gaps | None
    drop_missing: Names
    missing_outcome: MissingOutcome
    derive: Mapping[str, str]
    predicted: Mapping[str, Stackable | tuple[Stackable, str]]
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
        A DataFrame, or a file: CSV, a workbook, SPSS, Stata, SAS, ARFF, PLINK's or OCCAM's.
    function_values
        Whether an OCCAM file's weights are the values of a function, and not counts.
    **recipe
        What a flag gives as COLUMN=… is a dict, as in `bins={"age": 4, "bmi": [25, 30]}`.
        `recipe` is the path of a whole one as JSON, which the other keywords may change.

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
    from engine.analyses.inputs import one_study

    request = Request([source_of(source, function_values)], recipe_of(recipe, source))
    return Dataset._of(one_study(request))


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
    models, several = given.pop("predicted", {}), None
    if "dv" in given and not is_one(given["dv"]):
        several = list(dict.fromkeys(listed(given.pop("dv"))))
        given |= {"dv": several.pop()} if len(several) == 1 else {}
    recipe = study_of(source).asked if isinstance(source, Dataset) else Recipe()
    if file := given.pop("recipe", None):
        recipe = _stored(Path(file).expanduser())
    changes = {name: Recipe.checked(name, x) for name, x in plain_options(Recipe, given).items()}
    if several or "dv" in changes:
        changes = {"dv": None, "outcomes": several or ()} | changes
    recipe = replace(recipe, **changes, open_roles=recipe.open_roles or "iv" in changes)
    for name, asked in models.items():
        model, state = asked if isinstance(asked, tuple) else (asked, None)
        recipe = _with_prediction(recipe, name, model, None if state is None else str(state))
    return recipe


def _stored(file: Path) -> Recipe:
    with suppress(json.JSONDecodeError, UnicodeDecodeError):
        if isinstance(stored := json.loads(file.read_bytes()), dict):
            return Recipe.of(stored)
    raise OptionError("The file is not a recipe in JSON.", option="recipe")


def _with_prediction(recipe: Recipe, name: str, model: Stackable, state: str | None) -> Recipe:
    """Add a model's prediction as a variable. What only that model needs is no predictor."""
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
