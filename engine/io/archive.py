"""Unpacking zip and gzip files, up to a limit."""

import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePosixPath

from engine.errors import DataError, OccamError, TooLargeError, shorten
from engine.runtime import limits

SAVE_AS_TEXT = "Save it as plain text, in UTF-8."
FAULTS = (
    EOFError,
    OSError,
    RuntimeError,  # zipfile's word for a password or an unknown method of compression
    ValueError,
    lzma.LZMAError,
    zipfile.BadZipFile,
    zlib.error,
)
_SURELY_SMALL = 2**25


def is_zip(content: bytes) -> bool:
    return content.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def unpack(content: bytes) -> bytes:
    """The one file inside, or the content itself if it isn't packed or is a workbook."""
    if content.startswith(b"\x1f\x8b"):
        with _faults_as_data_errors(), gzip.open(io.BytesIO(content)) as stream:
            return _read_within_limit(stream)
    if not is_zip(content):
        return content
    with _faults_as_data_errors():
        if is_document(zipfile.ZipFile(io.BytesIO(content))):
            return content
    with opened(content) as (archive, files):
        if len(files) != 1:
            names = ", ".join(shorten(entry.filename) for entry in files[:5])
            found = f"{len(files)} ({names})" if files else "none"
            raise DataError(f"A zip archive must hold exactly one data file, but this has {found}.")
        return read_entry(archive, files[0])


@contextmanager
def opened(content: bytes) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """Open a zip archive, and yield it with the user's files in it."""
    with _faults_as_data_errors():
        archive = zipfile.ZipFile(io.BytesIO(content))
    with archive:
        if is_document(archive):
            raise DataError("The file is a workbook or an office document, not an archive.")
        yield archive, users_files(archive)


def is_document(archive: zipfile.ZipFile) -> bool:
    return bool({"[Content_Types].xml", "mimetype"} & set(archive.namelist()))


def users_files(archive: zipfile.ZipFile) -> list[zipfile.ZipInfo]:
    return [entry for entry in archive.infolist() if _is_users_file(entry.filename)]


def read_entry(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    check_size(entry.file_size)
    with _faults_as_data_errors(), archive.open(entry) as stream:
        return stream.read(entry.file_size)


def check_size(unpacked: int) -> None:
    if unpacked > limits.UNPACKED_BYTES:
        raise TooLargeError(f"The archive unpacks to more than {limits.UNPACKED_BYTES:,} bytes.")


@contextmanager
def _faults_as_data_errors() -> Iterator[None]:
    try:
        yield
    except OccamError:
        raise
    except FAULTS as error:
        raise DataError(
            "The archive can't be unpacked: it is damaged, has a password, "
            "or is compressed in an unusual way."
        ) from error


def _is_users_file(name: str) -> bool:
    """Whether an entry is a file of the user's, and not one that an operating system added."""
    name = name.replace("\\", "/")
    parts = PurePosixPath(name.lower()).parts
    added = ("__macosx", "thumbs.db", "desktop.ini")
    return not name.endswith("/") and not any(p.startswith(".") or p in added for p in parts)


def _read_within_limit(stream: gzip.GzipFile) -> bytes:
    """Unpack a gzip stream. A large one is measured first, so refusing it takes little memory."""
    start = stream.read(_SURELY_SMALL)
    check_size(size := len(start))
    if size < _SURELY_SMALL:
        return start
    while chunk := stream.read(2**20):
        check_size(size := size + len(chunk))
    stream.seek(0)
    return stream.read(size)
