"""How the child process comes by a job's data. It parses an upload only if that wasn't done yet."""

import hashlib
import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, NamedTuple, TypeVar, cast

from engine import __version__
from engine.analyses.analysis import Request
from engine.data.recipe import Recipe
from engine.data.table import Table
from engine.errors import DataError, OccamError
from engine.io import parsed
from engine.io.formats import is_for_rules_only
from engine.io.occam.parts import cached_parts, read_parts
from engine.io.pairs import Pairs
from engine.io.sources import Source

_MOST_VARIABLES = 1000
Data = TypeVar("Data", Table, Pairs)


@dataclass(frozen=True)
class StoredUpload:
    """An upload, by the addresses of its files. `cache` is a parsed copy, read in `manner`."""

    id: str
    kind: str
    name: str
    path: str
    size: int
    parts: tuple["StoredUpload", ...]
    cache: str
    manner: str

    def content(self) -> bytes:
        """The file's bytes. One that was cut short would otherwise pass for a smaller table."""
        try:
            if len(content := fetched(self.path)) == self.size:
                return content
        except FileNotFoundError:
            pass
        except OSError:
            raise OccamError("The server's storage can't be reached. Try again later.") from None
        raise DataError("The server's copy of the file is missing or damaged. Send the file again.")


def fetched(address: str) -> bytes:
    """A stored file's bytes, by its path or its URL in S3."""
    if not _is_url(address):
        return Path(address).read_bytes()
    import urllib3

    try:
        reply = urllib3.request(
            "GET",
            address,
            timeout=60,
            retries=urllib3.Retry(6, backoff_factor=0.5, status_forcelist=(500, 502, 503)),
        )
    except urllib3.exceptions.HTTPError as error:
        raise ConnectionError(type(error).__name__) from None  # whose message has the signature
    if reply.status != 200:
        raise FileNotFoundError if reply.status == 404 else ConnectionError(reply.status)
    return reply.data


def _seekable(address: str) -> Path | IO[bytes]:
    return io.BytesIO(fetched(address)) if _is_url(address) else Path(address)


def _is_url(address: str) -> bool:
    return address.startswith(("http://", "https://"))


class Parsed(NamedTuple):
    """An upload's parsed copy, which the worker has yet to store."""

    id: str
    path: str
    manner: str
    summary: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class _UploadSource(Source):
    """An upload, which is parsed only if no copy fits. New copies are added to `fresh`."""

    upload: StoredUpload
    scratch: Path
    fresh: list[Parsed]

    def content(self) -> bytes:
        return self.upload.content()

    def table(self, reading: Recipe) -> Table:
        parse = self._joined if self.upload.kind == "joined" else super().table
        return self._cached(manner_of(reading, self.function_values), lambda: parse(reading))

    def pairs(self, reading: Recipe) -> Pairs:
        parse = super().pairs
        return self._cached(f"{manner_of(reading, False)} pairs", lambda: parse(reading))

    def _cached(self, manner: str, parse: Callable[[], Data]) -> Data:
        upload = self.upload
        if upload.cache and upload.manner == manner:
            with suppress(EOFError, OSError, ValueError, zipfile.BadZipFile):  # a cache may be lost
                return cast(Data, parsed.load(_seekable(upload.cache)))
        data, copy = parse(), self.scratch / upload.id
        if not copy.exists():  # Compare may read a file again, in a way that suits only this pair
            with suppress(OSError):  # there may be no room
                parsed.save(data, copy)
                self.fresh.append(Parsed(upload.id, str(copy), manner, _summary(data)))
        return data

    def _joined(self, reading: Recipe) -> Table:
        upload = self.upload
        parts = cached_parts((each.name, each.content()) for each in (upload, *upload.parts))
        name = upload.parts[0].name
        return read_parts(parts, name, reading.encoding, function_values=self.function_values)


def request_of(
    upload: StoredUpload, reading: dict[str, Any], scratch: Path, fresh: list[Parsed]
) -> Request:
    """A job's data. `reading` may have `function_values`, `item_list` and a `recipe`."""
    item_list, files = bool(reading.get("item_list")), _leaves(upload)
    if not item_list and not is_for_rules_only(files[0].name):
        files = list(upload.parts) if upload.kind == "pair" else [upload]
    function_values = bool(reading.get("function_values"))
    sources = [
        _UploadSource(each.name, function_values, upload=each, scratch=scratch, fresh=fresh)
        for each in files
    ]
    return Request(sources, Recipe.of(reading.get("recipe", {})), item_list)


def manner_of(recipe: Recipe, function_values: bool) -> str:
    """A key of all that a parsed copy depends on, besides the file."""
    digest = hashlib.sha256(repr(recipe.reading).encode()).hexdigest()
    return f"{__version__} {function_values} {digest}"


def _leaves(upload: StoredUpload) -> list[StoredUpload]:
    """The uploads that have files: this one if it does, and then those among its parts."""
    own = [upload] if upload.path else []
    return own + [leaf for part in upload.parts for leaf in _leaves(part)]


def _summary(read: Table | Pairs) -> dict[str, Any]:
    """The counts and the variables that pages and the API show of an upload."""
    if not isinstance(read, Table):
        first, _ = next(iter(read.values()))
        return _summary(first) | {"cases": None, "pairs": len(read)}
    if not (data := read.coded):
        columns = [{"name": name} for name in list(read.columns)[:_MOST_VARIABLES]]
        return {"rows": len(read), "count": len(read.columns), "variables": columns}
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
