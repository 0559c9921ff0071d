"""How the child process comes by a job's data. It parses an upload only if that wasn't done yet."""

import hashlib
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from engine import __version__
from engine.analyses.analysis import Analysis
from engine.data.dataset import Dataset
from engine.data.recipe import Recipe
from engine.data.replay import like, read_alike
from engine.data.table import Raw, Table, as_table
from engine.errors import DataError, naming
from engine.io import parsed
from engine.io.formats import UnreadFile, is_for_rules_only, read_file
from engine.io.pairs import Pairs

_MOST_VARIABLES = 1000


@dataclass(frozen=True)
class Source:
    """An upload, as files on this machine. `cache` is a parsed copy, read in `manner`."""

    id: str
    kind: str
    name: str
    path: str
    size: int
    parts: tuple["Source", ...]
    cache: str
    manner: str

    def content(self) -> bytes:
        """The file's bytes. One that was cut short would otherwise pass for a smaller table."""
        with suppress(FileNotFoundError):
            if len(content := Path(self.path).read_bytes()) == self.size:
                return content
        raise DataError("The server's copy of the file is missing or damaged. Send the file again.")


class Parsed(NamedTuple):
    """An upload's parsed copy, which the worker has yet to store."""

    id: str
    path: str
    manner: str
    summary: dict[str, Any]


def read(
    source: Source, analysis: Analysis, reading: dict[str, Any], scratch: Path, fresh: list[Parsed]
) -> Any:
    """What the analysis takes. `reading` may have `function_values`, `item_list` and a `recipe`."""
    recipe, function_values = recipe_in(reading), bool(reading.get("function_values"))

    def cached(own: Source, manner: str, parse: Callable[[], Raw | Pairs]) -> Raw | Pairs:
        if own.cache and own.manner == manner:
            with suppress(EOFError, OSError, ValueError, zipfile.BadZipFile):  # a cache may be lost
                return parsed.load(Path(own.cache))
        data = parse()
        if not isinstance(data, Pairs) or not any(
            pair.a.origin or pair.b.origin for pair in data.pairs
        ):
            with suppress(OSError):  # or have no room
                parsed.save(data, scratch / own.id)
                fresh.append(Parsed(own.id, str(scratch / own.id), manner, _summary(data)))
        return data

    def parse(own: Source, how: Recipe) -> Raw:
        if own.kind == "joined":
            return _joined(own, how.encoding, function_values)
        return read_file(own.content(), own.name, how, function_values)

    def file(own: Source, how: Recipe) -> Any:
        return cached(own, manner_of(how, function_values), lambda: parse(own, how))

    def zipped() -> Pairs:
        from engine.analyses.compare.inputs import zipped_pairs  # loads Numba

        return zipped_pairs(source.content(), source.name, recipe)

    leaves = _leaves(source)
    if reading.get("item_list") or is_for_rules_only(leaves[0].name):
        if not analysis.takes_items:
            raise DataError("Only Rules reads an item list, or data with a names file.")
        return analysis.input([UnreadFile(x.name, x.content()) for x in leaves], recipe)
    if source.kind == "pair":
        with naming(source.parts[0].name):
            first, how = file(source.parts[0], recipe), recipe
        if not analysis.takes_pairs and not isinstance(first, Pairs):
            how = like(as_table(first), recipe)
        with naming(source.parts[1].name):
            files = [first, file(source.parts[1], how)]
        if analysis.takes_pairs:
            files = [
                *read_alike(
                    files[0], files[1], recipe, lambda at, how: parse(source.parts[at], how)
                )
            ]
    elif analysis.takes_pairs:
        files = [cached(source, f"{__version__} pairs", zipped) if recipe.is_blank else zipped()]
    else:
        files = [file(source, recipe)]
    return analysis.input(files, recipe)


def recipe_in(reading: dict[str, Any]) -> Recipe:
    return Recipe.of(reading.get("recipe", {}))


def manner_of(recipe: Recipe, function_values: bool) -> str:
    """All that a parsed copy depends on, besides the file."""
    digest = hashlib.sha256(repr(recipe.reading).encode()).hexdigest()
    return f"{__version__} {function_values} {digest}"


def _leaves(source: Source) -> list[Source]:
    """Its own file if it has one, and then those of its parts."""
    return [source] * bool(source.path) + [leaf for part in source.parts for leaf in _leaves(part)]


def _joined(source: Source, encoding: str | None, function_values: bool) -> Dataset:
    from engine.io.occam.parts import (  # loads Numba, which the web process never needs
        FilePart,
        read_parts,
    )

    files = zip([source, *source.parts], (b"", b":data", b":test"), strict=False)
    parts = [FilePart(each.name, each.content(), opening) for each, opening in files]
    return read_parts(parts, source.parts[0].name, encoding, function_values=function_values)


def _summary(data: Raw | Pairs) -> dict[str, Any]:
    if isinstance(data, Table):
        columns = [{"name": name} for name in list(data.columns)[:_MOST_VARIABLES]]
        return {"rows": len(data), "count": len(data.columns), "variables": columns}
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
