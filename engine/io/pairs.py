"""Pairs of data files, as Compare takes them."""

import zipfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import PurePosixPath
from typing import IO

from engine.data.recipe import Reading
from engine.data.replay import read_alike
from engine.data.table import Table
from engine.data.unicode import normalized
from engine.errors import DataError, listing, naming
from engine.io import archive
from engine.io.formats import read_file

Pairs = dict[str, tuple[Table, Table]]
"""Two tables under each name."""


def holds_pairs(file: IO[bytes]) -> bool:
    """Whether it is a zip archive whose files pair off by name. Only their names are read."""
    try:
        with zipfile.ZipFile(file) as packed:
            return not archive.is_document(packed) and bool(_partners(archive.users_files(packed)))
    except (DataError, *archive.FAULTS):
        return False


def read_pairs(content: bytes, reading: Reading) -> Pairs:
    """Read a zip archive whose files pair off by name."""
    if not archive.is_zip(content):
        raise DataError(
            "The file is not a zip archive. Give a zip of pairs, or two data files.", file=1
        )
    with archive.opened(content) as (packed, entries):
        if not entries:
            raise DataError("The archive has no data files.")
        unpacked = 0

        def content_of(entry: zipfile.ZipInfo) -> bytes:
            nonlocal unpacked
            with naming(_path(entry).name):
                text = archive.unpack(archive.read_entry(packed, entry))
                archive.check_size(unpacked := unpacked + len(text))
                return text

        def samples(partners: list[zipfile.ZipInfo]) -> tuple[Table, Table]:
            contents = list(map(content_of, partners))

            def read(place: int, how: Reading) -> Table:
                with naming(file := _path(partners[place]).name):
                    return read_file(contents[place], file, how)

            return read_alike(read(0, reading), read(1, reading), reading, read)

        return {name: samples(partners) for name, partners in _partners(entries).items()}


def _path(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(normalized(entry.filename.replace("\\", "/")))


def _partners(entries: list[zipfile.ZipInfo]) -> dict[str, list[zipfile.ZipInfo]]:
    """Pair off the files by their names, or failing that by their folders and names."""

    def grouped(name: Callable[[PurePosixPath], str]) -> dict[str, list[zipfile.ZipInfo]]:
        groups = defaultdict(list)
        for entry in sorted(entries, key=lambda each: name(_path(each))):
            groups[name(_path(entry).parent / _path(entry).stem)[:-1]].append(entry)
        return groups

    by_name, by_path = grouped(lambda path: path.name), grouped(str)
    for groups in (by_name, by_path):
        if all(len(group) == 2 for group in groups.values()):
            return groups
    odd = [str(_path(entry)) for group in by_name.values() if len(group) != 2 for entry in group]
    raise DataError(
        "Each file needs exactly one partner, whose name differs only in the last character before "
        f"the suffix, as with eastA.txt and eastB.txt. That fails for {listing(odd)}."
    )
