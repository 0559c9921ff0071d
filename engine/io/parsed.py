"""Parsed data in a file of its own: a cache, which only this version of the program need read."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.dataset import Dataset, FileSettings, Rows, Variable
from engine.data.table import Raw, Table
from engine.io.pairs import Pair, Pairs


def save(data: Raw | Pairs, path: Path) -> None:
    arrays: dict[str, Any] = {}

    def written(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[key := str(len(arrays))] = value
            return key
        if isinstance(value, Variable | FileSettings):
            return asdict(value)
        found = {field.name: getattr(value, field.name) for field in fields(value)}
        return (
            found | {"labels": _as_array(value.labels)} if isinstance(value, Categorical) else found
        )

    outline = _as_array(data, written)
    with path.open("wb") as file:
        np.savez(file, outline=outline, **arrays)


def load(path: Path) -> Raw | Pairs:
    with opened(path) as data:
        return replace(data, columns=dict(data.columns)) if isinstance(data, Table) else data


@contextmanager
def opened(path: Path) -> Iterator[Raw | Pairs]:
    """A table's columns are read only as they are asked for."""
    with np.load(path, allow_pickle=False) as arrays:

        def rows(saved: dict[str, Any]) -> Rows:
            return Rows(**saved | {key: arrays[saved[key]] for key in ("codes", "weights")})

        def dataset(saved: dict[str, Any]) -> Dataset:
            variables = (
                Variable(
                    v["name"],
                    v["abbreviation"],
                    tuple(v["states"]),
                    tuple(v["test_only"]),
                    rebinning=tuple((old, new) for old, new in v["rebinning"]),
                )
                for v in saved["variables"]
            )
            typed: dict[str, Any] = {
                "variables": tuple(variables),
                "training": rows(saved["training"]),
                "test": saved["test"] and rows(saved["test"]),
                "settings": FileSettings(**saved["settings"]),
                "notices": tuple(saved["notices"]),
            }
            return Dataset(**saved | typed)

        outline = json.loads(arrays["outline"].tobytes())
        if "columns" in outline:
            columns, lines = _Columns(outline["columns"], arrays), arrays[outline["lines"]]
            notices = tuple(outline["notices"])
            yield Table(**outline | {"columns": columns, "lines": lines, "notices": notices})
        elif "pairs" in outline:
            pairs = (Pair(p["name"], dataset(p["a"]), dataset(p["b"])) for p in outline["pairs"])
            yield Pairs(outline["name"], tuple(pairs))
        else:
            yield dataset(outline)


def _as_array(value: Any, default: Callable[[Any], Any] | None = None) -> np.ndarray:
    return np.frombuffer(json.dumps(value, default=default).encode(), np.uint8)


class _Columns(Mapping[str, TableColumn]):
    def __init__(self, saved: dict[str, Any], arrays: Any) -> None:
        self._saved, self._arrays = saved, arrays

    def __getitem__(self, name: str) -> TableColumn:
        saved, arrays = self._saved[name], self._arrays
        if "values" in saved:
            return Numeric(arrays[saved["values"]])
        labels = tuple(json.loads(arrays[saved["labels"]].tobytes()))
        return Categorical(arrays[saved["codes"]], labels, saved["ordered"])

    def __contains__(self, name: object) -> bool:
        return name in self._saved

    def __iter__(self) -> Iterator[str]:
        return iter(self._saved)

    def __len__(self) -> int:
        return len(self._saved)
