"""Where data comes from. Each way in says how its files are fetched, and the engine reads them."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from engine.data.baskets import Baskets
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.io import plink_sets
from engine.io.formats import read_file
from engine.io.pairs import Pairs, read_pairs


@dataclass(frozen=True)
class Source:
    """A file. A subclass may have its table at hand, or its `baskets`, and no bytes."""

    name: str
    function_values: bool = False
    is_file: ClassVar[bool] = True

    def content(self) -> bytes:
        raise TypeError(f"{self.name} is not a file")

    def table(self, reading: Recipe) -> Table:
        return read_file(self.content(), self.name, reading, self.function_values)

    def pairs(self, reading: Recipe) -> Pairs:
        return read_pairs(self.content(), reading)

    def baskets(self) -> Baskets | None:
        return None


@dataclass(frozen=True, kw_only=True)
class FileSource(Source):
    stored: Path | bytes

    def content(self) -> bytes:
        if isinstance(file := self.stored, bytes):
            return file
        return plink_sets.zipped(file) if file.suffix.lower() == ".bed" else file.read_bytes()


@dataclass(frozen=True, kw_only=True)
class TableSource(Source):
    """A table that has been read already."""

    read: Table
    is_file = False

    def table(self, reading: Recipe) -> Table:
        return self.read
