"""The options that say how a table becomes data, which every analysis's command has."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any, Literal

import typer

from engine.data.dataset import DEFAULT_SEED
from engine.data.recipe import EVERY_NUMERIC, TestMethod, parse_formula
from engine.errors import OptionError, naming, shorten
from occam.models import Model


def named_option(metavar: str | None, explanation: str) -> Any:
    return typer.Option(metavar=metavar, help=explanation, show_default=False)


Texts = list[str] | None


@dataclass(frozen=True)
class ReadingOptions:
    sheet: Annotated[
        str | None, named_option("NAME", "A workbook's sheet.  [default: the largest]")
    ] = None
    header_row: Annotated[int | None, named_option("LINE", "The line with the columns' names.")] = (
        None
    )
    decimal: Annotated[Literal[".", ","] | None, named_option(None, "The decimal mark.")] = None
    missing: Annotated[
        Texts, named_option("VALUE", "Another spelling of missing, such as -99.")
    ] = None
    text: Annotated[Texts, named_option("COLUMN", "Read it as text, though it has numbers.")] = None

    def keywords(self) -> Any:
        return dict(vars(self))


@dataclass(frozen=True)
class RecipeOptions(ReadingOptions):
    dv: Annotated[str | None, named_option("COLUMN", "The outcome to predict.")] = None
    iv: Annotated[Texts, named_option("COLUMN", "A predictor.  [default: all other columns]")] = (
        None
    )
    ignore: Annotated[Texts, named_option("COLUMN", "A column to leave out.")] = None
    keep: Annotated[
        Texts, named_option("COLUMN", "Use it, though it looks like an identifier or a count.")
    ] = None
    weight: Annotated[str | None, named_option("COLUMN", "Each row's number of cases.")] = None
    sampling_weight: Annotated[
        str | None, named_option("COLUMN", "Survey weights, to be rescaled.")
    ] = None
    group: Annotated[
        str | None, named_option("COLUMN", "Groups that folds and test sets keep whole.")
    ] = None
    bins: Annotated[
        Texts,
        named_option(
            "[COLUMN=]BINS",
            "Such as 4, age=width:4, bmi=cuts:25,30, ldl=oda or dose=none.  [default: 3]",
        ),
    ] = None
    merge: Annotated[Texts, named_option("'COLUMN: NEW = OLD | OLD'", "Merge states.")] = None
    pool: Annotated[
        Texts, named_option("COLUMN=CASES", "Pool the states that have fewer cases.")
    ] = None
    range_groups: Annotated[
        Texts, named_option("COLUMN", "Merge the states that a range test doesn't separate.")
    ] = None
    drop_missing: Annotated[
        Texts, named_option("COLUMN", "Leave out rows in which it is missing.")
    ] = None
    derive: Annotated[
        Texts, named_option("'NAME = FORMULA'", "Add a variable, such as 'l = log(x)'.")
    ] = None
    predicted: Annotated[
        Texts,
        named_option(
            "NAME=MODEL.json[:STATE]",
            "Add a model's prediction, its probability of a state, or a tree's stage.",
        ),
    ] = None
    where: Annotated[
        str | None, named_option("CONDITION", "The rows to use, such as 'age >= 25'.")
    ] = None
    leave_out: Annotated[str | None, named_option("ROWS", "Rows not to use, such as 3,7-12.")] = (
        None
    )
    test_where: Annotated[str | None, named_option("CONDITION", "The rows of the test set.")] = None
    test_rows: Annotated[str | None, named_option("ROWS", "The same, by number.")] = None
    test_share: Annotated[float | None, named_option("SHARE", "Draw a test set, such as 0.25.")] = (
        None
    )
    test_method: Annotated[TestMethod | None, named_option(None, "How to draw it.")] = None
    seed: Annotated[
        int | None, named_option("N", f"For all that is random.  [default: {DEFAULT_SEED}]")
    ] = None

    def keywords(self) -> Any:
        """As `occam.read` takes them."""
        merge: dict[str, str] = {}
        for column, clauses in (split_setting(text, ":", "merge") for text in self.merge or ()):
            merge[column] = f"{merge.get(column, '')};{clauses}"
        bins = (text.rpartition("=") for text in self.bins or ())
        pool = (split_setting(text, "=", "pool") for text in self.pool or ())
        predicted = (split_setting(text, "=", "predicted") for text in self.predicted or ())
        return super().keywords() | {
            "iv": self.iv or None,
            "bins": {column or EVERY_NUMERIC: own for column, _, own in bins},
            "merge": merge,
            "pool": {
                column: float(n) if n.replace(".", "", 1).isdecimal() else 0 for column, n in pool
            },
            "derive": dict(map(parse_formula, self.derive or ())),
            "predicted": {name: _base(text) for name, text in predicted},
        }


def taking(**groups: type) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these dataclasses' options too. It gets each group as one parameter."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        own = [p for p in inspect.signature(command).parameters.values() if p.name not in groups]
        added = {name: inspect.signature(group).parameters for name, group in groups.items()}
        others = (parameter for group in added.values() for parameter in group.values())
        everything = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *others)]

        @wraps(command)
        def extended(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{option: given.pop(option) for option in added[name]})
            command(**given)

        extended.__signature__ = inspect.Signature(everything)  # type: ignore[attr-defined]
        extended.__annotations__ = {each.name: each.annotation for each in everything}
        return extended

    return decorate


def split_setting(text: str, mark: str, option: str) -> tuple[str, str]:
    name, _, rest = text.partition(mark)
    if not name.strip() or not rest.strip():
        raise OptionError(
            f'"{shorten(text)}" must be a name, then "{mark}" and more.', option=option
        )
    return name.strip(), rest.strip()


def _base(text: str) -> Model | tuple[Model, str]:
    stem, mark, state = text.partition(".json:")
    with naming(path := stem + mark[:-1]):
        return (Model.load(path), state) if mark else Model.load(path)
