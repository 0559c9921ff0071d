"""How the child process comes by a job's data. It parses an upload only if that wasn't done yet."""

import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine.analyses.registry import ANALYSES, Analysis
from engine.data import parsed
from engine.data.dataset import Dataset
from engine.data.pairs import Pairs
from engine.errors import DataError, naming

_MOST_VARIABLES = 1000


@dataclass(frozen=True)
class Source:
    """An upload, as files on this machine. `cache` is where a parsed copy is, if `is_parsed`."""

    id: str
    kind: str
    name: str
    path: str
    parts: tuple["Source", ...]
    cache: str
    is_parsed: bool


class Parsed(NamedTuple):
    """An upload's parsed copy, which the worker has yet to store."""

    id: str
    path: str
    summary: dict[str, Any]


def read(
    source: Source, analysis: Analysis, reading: dict[str, Any], scratch: Path, fresh: list[Parsed]
) -> Dataset | Pairs:
    wants_pairs = analysis.reader != ANALYSES["search"].reader
    if source.kind == "pair":
        if not wants_pairs:
            raise DataError("This is a pair of files, which only Compare takes.")
        both: list[Any] = []
        for part in source.parts:
            with naming(part.name):
                both.append(read(part, ANALYSES["search"], reading, scratch, fresh))
        return Pairs.of(both[0], both[1])
    if source.is_parsed:
        with suppress(OSError, ValueError, zipfile.BadZipFile):  # a cache may be lost
            if isinstance(cached := parsed.load(Path(source.cache)), Pairs) == wants_pairs:
                return cached
    data: Dataset | Pairs
    if source.kind == "joined" and not wants_pairs:
        data = _joined(source, reading)
    else:
        data = analysis.read(Path(source.path).read_bytes(), source.name, reading)
    with suppress(OSError):  # or have no room
        parsed.save(data, scratch / source.id)
        fresh.append(Parsed(source.id, str(scratch / source.id), _summary(data)))
    return data


def _joined(source: Source, reading: dict[str, Any]) -> Dataset:
    from engine.data.parts import Part, read_parts  # loads Numba, which the web process never needs

    files = zip([source, *source.parts], (b"", b":data", b":test"), strict=False)
    parts = [Part(each.name, Path(each.path).read_bytes(), opening) for each, opening in files]
    return read_parts(parts, source.parts[0].name, **reading)


def _summary(data: Dataset | Pairs) -> dict[str, Any]:
    if isinstance(data, Pairs):
        return _summary(data.pairs[0].a) | {"cases": None, "pairs": len(data.pairs)}
    variables = [
        {
            "name": v.name,
            "abbreviation": v.abbreviation,
            "states": v.cardinality,
            "dv": at == data.dv,
        }
        for at, v in enumerate(data.variables[:_MOST_VARIABLES])
    ]
    return {"cases": data.sample_size, "count": len(data.variables), "variables": variables}
