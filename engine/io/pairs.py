"""Pairs of data files, as Compare takes them."""

import zipfile
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePosixPath

from engine.data.dataset import Dataset
from engine.data.recipe import Reading
from engine.data.replay import read_alike
from engine.data.table import Raw
from engine.data.unicode import normalized
from engine.errors import DataError, listing, naming, shorten
from engine.io import archive
from engine.io.formats import read_file


@dataclass(frozen=True)
class Pair:
    name: str
    a: Dataset
    b: Dataset

    def __post_init__(self) -> None:
        files = f"{shorten(self.a.name, 80)} and {shorten(self.b.name, 80)}"
        own, other = ({v.abbreviation for v in data.variables} for data in (self.a, self.b))
        if own != other:
            raise DataError(
                f"{files} must use the same variables, but only one of them has the abbreviation "
                f"{listing(sorted(own ^ other))}."
            )
        dvs = ["none" if d.dv is None else d.variables[d.dv].abbreviation for d in (self.a, self.b)]
        if dvs[0] != dvs[1]:
            raise DataError(f"{files} must have the same DV, but have {dvs[0]} and {dvs[1]}.")
        for data in (self.a, self.b):
            if data.function_values:
                raise DataError(
                    f"{shorten(data.name, 80)} holds function values. Compare needs counts, "
                    "to choose models by dBIC or dAIC."
                )


@dataclass(frozen=True)
class Pairs:
    name: str
    pairs: tuple[Pair, ...]

    @classmethod
    def of(cls, a: Dataset, b: Dataset) -> "Pairs":
        name = f"{PurePosixPath(a.name).stem} and {PurePosixPath(b.name).stem}"
        return cls(f"{a.name} and {b.name}", (Pair(name, a, b),))


def read_pairs(
    content: bytes,
    name: str,
    reading: Reading,
    prepare: Callable[[Raw, Raw], tuple[Dataset, Dataset]],
) -> Pairs:
    if not archive.is_zip(content):
        raise DataError("The file is not a zip archive. Give a zip of pairs, or two data files.")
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

        def samples(partners: list[zipfile.ZipInfo]) -> tuple[Raw, Raw]:
            contents = list(map(content_of, partners))

            def read(place: int, how: Reading) -> Raw:
                with naming(file := _path(partners[place]).name):
                    return read_file(contents[place], file, how)

            return read_alike(read(0, reading), read(1, reading), reading, read)

        pairs = [Pair(key, *prepare(*samples(own))) for key, own in _partners(entries).items()]
    return Pairs(shorten(name, 255), tuple(pairs))


def _path(entry: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(normalized(entry.filename.replace("\\", "/")))


def _partners(entries: list[zipfile.ZipInfo]) -> dict[str, list[zipfile.ZipInfo]]:
    """Folders count only where the files' own names don't pair them off."""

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
