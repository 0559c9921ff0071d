"""Parsed data in a file of its own: a cache, which only this version of the program need read."""

import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from engine.data.dataset import Dataset, FileSettings, Rows, Variable
from engine.data.pairs import Pair, Pairs


def save(data: Dataset | Pairs, path: Path) -> None:
    arrays: dict[str, Any] = {}

    def written(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[key := str(len(arrays))] = value
            return key
        if isinstance(value, Variable | FileSettings):
            return asdict(value)
        return {field.name: getattr(value, field.name) for field in fields(value)}

    outline = json.dumps(data, default=written)
    with path.open("wb") as file:
        np.savez(file, outline=np.frombuffer(outline.encode(), np.uint8), **arrays)


def load(path: Path) -> Dataset | Pairs:
    with np.load(path, allow_pickle=False) as arrays:

        def rows(saved: dict[str, Any]) -> Rows:
            return Rows(arrays[saved["codes"]], arrays[saved["weights"]], saved["scale"])

        def dataset(saved: dict[str, Any]) -> Dataset:
            variables = (
                Variable(v["name"], v["abbreviation"], tuple(v["states"]), tuple(v["test_only"]))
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
        if "pairs" not in outline:
            return dataset(outline)
        pairs = (Pair(p["name"], dataset(p["a"]), dataset(p["b"])) for p in outline["pairs"])
        return Pairs(outline["name"], tuple(pairs))
