"""Parsed data in a file of its own: a cache, which only this version of the program need read."""

import json
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import numpy as np

from engine.data.columns import Categorical, FewNumbers, Numeric, TableColumn
from engine.data.dataset import Dataset, FileSettings, Rows, Variable
from engine.data.table import LazyColumns, Table, declared_table
from engine.io.pairs import Pairs

_BYTES_PER_ENTRY = 1_000_000  # of the archive, into which small arrays are packed together
_FEW_LABELS = 127


def save(data: Table | Pairs, path: Path) -> None:
    entries = [bytearray()]

    def written(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            if len(entries[-1]) >= _BYTES_PER_ENTRY:
                entries.append(bytearray())
            start = len(entries[-1])
            entries[-1] += np.ascontiguousarray(value).data
            return len(entries) - 1, start, value.dtype.str, value.shape
        if isinstance(value, Table) and value.coded:
            return {"coded": value.coded}
        if isinstance(value, Variable | FileSettings):
            return asdict(value)
        if isinstance(value, FewNumbers):
            return {"words": value.words}
        saved = {field.name: getattr(value, field.name) for field in fields(value)}
        if isinstance(value, Categorical) and len(value.labels) > _FEW_LABELS:
            saved["labels"] = {"packed": _as_array(value.labels)}
        elif isinstance(value, Categorical):
            saved["codes"] = value.codes.astype(np.int8)
        return saved

    outline = _as_array(data if isinstance(data, Table) else {"pairs": data}, written)
    arrays: dict[str, Any] = {str(at): np.frombuffer(x, np.uint8) for at, x in enumerate(entries)}
    with path.open("wb") as file:
        np.savez(file, outline=outline, **arrays)


def load(path: Path | IO[bytes]) -> Table | Pairs:
    with opened(path) as data:
        if isinstance(data, Table):
            return _loaded(data)
        return {name: (_loaded(a), _loaded(b)) for name, (a, b) in data.items()}


def _loaded(table: Table) -> Table:
    return table if table.coded else replace(table, columns=dict(table.columns))


@contextmanager
def opened(path: Path | IO[bytes]) -> Iterator[Table | Pairs]:
    """Open a saved file. A table's columns are read only as they are asked for."""
    with np.load(path, allow_pickle=False) as archive:
        read_entry = lru_cache(1)(archive.__getitem__)

        def array(entry: int, start: int, dtype: str, shape: list[int]) -> Any:
            packed = np.frombuffer(read_entry(str(entry)), dtype, math.prod(shape), start)
            return packed.reshape(shape).copy()

        def rows(saved: dict[str, Any]) -> Rows:
            return Rows(**saved | {key: array(*saved[key]) for key in ("codes", "weights")})

        def dataset(saved: dict[str, Any]) -> Dataset:
            typed: dict[str, Any] = {
                "variables": tuple(map(_variable, saved["variables"])),
                "training": rows(saved["training"]),
                "test": saved["test"] and rows(saved["test"]),
                "settings": FileSettings(**saved["settings"]),
                "notices": tuple(saved["notices"]),
            }
            return Dataset(**saved | typed)

        def column(saved: dict[str, Any]) -> TableColumn:
            if "values" in saved:
                return Numeric(array(*saved["values"]))
            if "words" in saved:
                words = column(saved["words"]).words
                return FewNumbers(words.codes, np.array(words.labels, np.float64))
            if isinstance(labels := saved["labels"], dict):
                labels = json.loads(array(*labels["packed"]).tobytes())
            codes = array(*saved["codes"]).astype(np.int32, copy=False)
            return Categorical(codes, tuple(labels), saved["ordered"])

        def table(saved: dict[str, Any]) -> Table:
            if "coded" in saved:
                return declared_table(dataset(saved["coded"]))
            names = list(saved["columns"])
            typed: dict[str, Any] = {
                "columns": LazyColumns(names, lambda at: column(saved["columns"][names[at]])),
                "lines": array(*saved["lines"]),
                "notices": tuple(saved["notices"]),
            }
            return Table(**saved | typed)

        outline = json.loads(archive["outline"].tobytes())
        pairs = outline.get("pairs", {}).items()
        yield {name: (table(a), table(b)) for name, (a, b) in pairs} or table(outline)


def _variable(saved: dict[str, Any]) -> Variable:
    states, test_only = tuple(saved["states"]), tuple(saved["test_only"])
    rebinning = tuple((old, new) for old, new in saved["rebinning"])
    return Variable(saved["name"], saved["abbreviation"], states, test_only, rebinning=rebinning)


def _as_array(value: Any, default: Callable[[Any], Any] | None = None) -> np.ndarray:
    return np.frombuffer(json.dumps(value, default=default).encode(), np.uint8)
