"""The three files of PLINK's binary set, which travel as one zip archive."""

import io
import zipfile
from pathlib import Path, PurePosixPath

from engine.errors import DataError, shorten
from engine.io import archive

SIGNATURE = b"\x6c\x1b\x01"
_SUFFIXES = (".bed", ".bim", ".fam")


def has_bed(packed: zipfile.ZipFile) -> bool:
    return any(_suffix(entry) == ".bed" for entry in archive.users_files(packed))


def zipped(bed: Path) -> bytes:
    """A .bed file, with the .bim and the .fam that lie beside it."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as packed:
        packed.writestr(bed.name, bed.read_bytes())
        for path in map(bed.with_suffix, _SUFFIXES[1:]):
            if not path.is_file():
                raise DataError(f"A .bed file needs {shorten(path.name)} in the same folder.")
            packed.writestr(path.name, path.read_bytes())
    return content.getvalue()


def unpacked(content: bytes) -> list[tuple[str, bytes]]:
    """The name and the content of the .bed, the .bim and the .fam. Other files are ignored."""
    if not archive.is_zip(content):
        raise DataError("A .bed file needs its .bim and its .fam. Put all three in a zip archive.")
    with archive.opened(content) as (packed, entries):
        found = []
        for suffix in _SUFFIXES:
            own = [entry for entry in entries if _suffix(entry) == suffix]
            if len(own) != 1:
                raise DataError(
                    f"The archive of a PLINK set must hold one {suffix} file, but has {len(own)}."
                )
            found += own
        archive.check_size(sum(entry.file_size for entry in found))
        return [(PurePosixPath(x.filename).name, archive.read_entry(packed, x)) for x in found]


def _suffix(entry: zipfile.ZipInfo) -> str:
    return PurePosixPath(entry.filename.lower()).suffix
