"""The options that say how a table becomes data, which every analysis's command has."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal

from engine.data.dataset import DEFAULT_SEED
from engine.data.recipe import EVERY_NUMERIC, MissingOutcome, TestMethod, parse_formula
from engine.errors import naming
from occam.cli.options import Texts, named_option, split_setting
from occam.models import Model


@dataclass(frozen=True)
class ReadingOptions:
    sheet: Annotated[
        str | None, named_option("NAME", "A workbook's sheet.  [default: the largest]")
    ] = None
    encoding: Annotated[
        str | None, named_option("NAME", "If it isn't Unicode, such as cp1251.  [default: cp1252]")
    ] = None
    header_row: Annotated[
        int | None, named_option("LINE", "The line with the columns' names, or 0 if there is none.")
    ] = None
    last_row: Annotated[int | None, named_option("LINE", "The line of the last case.")] = None
    decimal: Annotated[Literal[".", ","] | None, named_option(None, "The decimal mark.")] = None
    missing: Annotated[
        Texts, named_option("[COLUMN=]VALUE", "Another spelling of missing, such as -99.")
    ] = None
    not_missing: Annotated[
        Texts, named_option("[COLUMN=]VALUE", "A real value that looks missing, such as NA or 999.")
    ] = None
    zero: Annotated[Texts, named_option("[COLUMN=]WORD", "A word that means 0, such as none.")] = (
        None
    )
    text: Annotated[Texts, named_option("COLUMN", "Read it as text, though it has numbers.")] = None
    numbers: Annotated[
        Texts, named_option("COLUMN", "Read it as numbers, though they look like codes.")
    ] = None

    def keywords(self) -> Any:
        return dict(vars(self))


@dataclass(frozen=True)
class RecipeOptions(ReadingOptions):
    # The roles that only one column can have are lists too, so that a second is seen and refused.
    dv: Annotated[Texts, named_option("COLUMN", "The outcome to predict.")] = None
    iv: Annotated[Texts, named_option("COLUMN", "A predictor.  [default: all other columns]")] = (
        None
    )
    ignore: Annotated[Texts, named_option("COLUMN", "A column to leave out.")] = None
    keep: Annotated[
        Texts, named_option("COLUMN", "Use it, though it looks like an identifier or a count.")
    ] = None
    weight: Annotated[Texts, named_option("COLUMN", "Each row's number of cases.")] = None
    sampling_weight: Annotated[Texts, named_option("COLUMN", "Survey weights, to be rescaled.")] = (
        None
    )
    group: Annotated[
        Texts, named_option("COLUMN", "Groups that folds and test sets keep whole.")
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
    missing_outcome: Annotated[
        MissingOutcome | None,
        named_option(
            None, "Rows with no outcome: state keeps them, as OCCAM does.  [default: drop]"
        ),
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


def _base(text: str) -> Model | tuple[Model, str]:
    stem, mark, state = text.partition(".json:")
    with naming(path := stem + mark[:-1]):
        return (Model.load(path), state) if mark else Model.load(path)
