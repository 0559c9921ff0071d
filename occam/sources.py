"""Files, DataFrames and lists of items, as the engine's sources of data."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

import numpy as np

from engine.data.baskets import NO_ITEM, Baskets
from engine.data.columns import number_label
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.io import sources
from occam.dataset import Dataset

if TYPE_CHECKING:
    import pandas

File = str | os.PathLike[str]
Source = Union[File, "pandas.DataFrame", Dataset]


@dataclass(frozen=True, kw_only=True)
class FrameSource(sources.Source):
    """A DataFrame. `every_row` and `usual_mark` are as in `read_frame`."""

    frame: "pandas.DataFrame"
    every_row: bool = False
    usual_mark: str = "."
    is_file = False

    def table(self, reading: Recipe) -> Table:
        from engine.io.tables.frames import read_frame

        return read_frame(
            self.frame, self.name, reading, every_row=self.every_row, usual_mark=self.usual_mark
        )


@dataclass(frozen=True, kw_only=True)
class ListsSource(sources.Source):
    """Cases that are each a list of items."""

    cases: Baskets
    is_file = False

    @classmethod
    def of(cls, cases: Iterable[Any]) -> "ListsSource":
        return cls("the baskets", cases=Baskets.of_lists("the baskets", map(_labels, cases)))

    def baskets(self) -> Baskets:
        return self.cases


def source_of(
    given: Source, function_values: bool = False, frame_name: str = "the DataFrame"
) -> sources.Source:
    """The engine's source for a Dataset, a path or a DataFrame."""
    if isinstance(given, Dataset):
        return sources.TableSource(given.name, read=given._study.source)
    if isinstance(given, str | os.PathLike):
        file = Path(given).expanduser()
        return sources.FileSource(file.name, function_values, stored=file)
    import pandas

    if not isinstance(given, pandas.DataFrame):
        raise TypeError(f"Expected a path or a DataFrame, not {type(given).__name__}")
    return FrameSource(frame_name, frame=given)


def _labels(case: Any) -> list[str]:
    """One case's items, as text. A missing value is no item, and 1.0 is the item 1."""
    import pandas

    if isinstance(case, str | Mapping):
        raise TypeError("each case must be a list of items; give a table as a DataFrame")
    items = list(case) if isinstance(case, Iterable) else [case]
    if any(isinstance(x, bool | np.bool_) or not pandas.api.types.is_scalar(x) for x in items):
        raise TypeError("an item must be a text or a number; give a table as a DataFrame")
    present = (x for x in items if not pandas.isna(x))
    labels = (number_label(x) if isinstance(x, float) else str(x).strip() for x in present)
    return [label for label in labels if label not in ("", *NO_ITEM)]
