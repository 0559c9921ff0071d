"""Reading PLINK's genotypes: a binary set of .bed, .bim and .fam, and the table of --recode A."""

import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.recipe import Reading
from engine.data.table import Table, distinct_names
from engine.errors import DataError, naming, shorten
from engine.io import plink_sets
from engine.io.tables import layout
from engine.io.tables.cells import Habits, typed
from engine.io.text import plain_text
from engine.runtime.threads import thread_count

PEDIGREE = ("FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE")  # a .fam's columns, as .raw names them
_FIELDS = 6  # on a line of a .fam or a .bim
_HEADER_BYTES, _PEOPLE_PER_BYTE = 3, 4


def read_bed_set(content: bytes, name: str, reading: Reading) -> Table:
    """Read a zipped set. A genotype is named by its alleles, whichever of them the set counts."""
    (bed_name, bed), bim, fam = plink_sets.unpacked(content)
    variants, people = _fields(*bim, reading), _fields(*fam, reading)
    layout.check_size(len(people), len(variants))
    with naming(bed_name):
        copies = _copies_of_first_allele(bed, len(people), len(variants))[:, : reading.last_row]
    people = people[: reading.last_row]
    cells = map(Categorical.of, zip(*people, strict=True))
    written = Table(
        shorten(name, 255), dict(zip(PEDIGREE, cells, strict=True)), np.zeros(len(people), np.int64)
    )
    table = with_pedigree(typed(written, reading, Habits()))
    places = [f"{chromosome}:{position}" for chromosome, _, _, position, _, _ in variants]
    ids = [place if x[1] == "." else x[1] for x, place in zip(variants, places, strict=True)]
    names = distinct_names([*PEDIGREE, *ids])[len(PEDIGREE) :]
    columns = dict(zip(names, _genotypes(copies, variants), strict=True))
    if reading.missing:
        columns = dict(typed(replace(written, columns=columns), reading, Habits()).columns)
    descriptions = {x: place for x, place in zip(names, places, strict=True) if x != place}
    return replace(table, columns={**table.columns, **columns}, descriptions=descriptions)


def with_pedigree(table: Table) -> Table:
    """The table with PLINK's first six columns as PLINK means them, if it starts with those.

    The phenotype is the outcome. Parents are dropped, as are a family and a sex that say nothing.
    """
    if tuple(table.columns)[: len(PEDIGREE)] != PEDIGREE:
        return table
    family, person, _, _, sex, phenotype = (table.columns[name] for name in PEDIGREE)
    ids = person.words.texts()
    if len(set(ids)) < len(ids):  # they need only differ within a family
        ids = list(map("_".join, zip(family.words.texts(), ids, strict=True)))
    own: dict[str, TableColumn] = {"IID": Categorical.of(ids)}
    if 1 < len(family.words.labels) < len(table):
        own["FID"] = replace(family.words, ordered=False)
    if len((sexes := _named(sex, {"1": "male", "2": "female"})).labels) > 1:
        own["SEX"] = sexes
    if not (outcome := _phenotype(phenotype)).missing.all():
        own["PHENOTYPE"] = outcome
    rest = {name: column for name, column in table.columns.items() if name not in PEDIGREE}
    return replace(table, columns=own | rest, outcome="PHENOTYPE" if "PHENOTYPE" in own else None)


def _phenotype(column: TableColumn) -> TableColumn:
    """Controls and cases if there are only 1 and 2, beside 0 and −9 for none; else a measure."""
    if isinstance(column, Categorical):
        return column.renamed([None if label == "-9" else label for label in column.labels])
    labels = set(column.words.labels)
    if labels <= {"-9", "0", "1", "2"} and ("2" in labels or not {"0", "1"} <= labels):
        return _named(column, {"1": "control", "2": "case"})
    return Numeric(np.where(column.values == -9, np.nan, column.values))


def _named(column: TableColumn, names: Mapping[str, str]) -> Categorical:
    return column.words.renamed([names.get(label) for label in column.words.labels])


def _fields(name: str, content: bytes, reading: Reading) -> list[list[str]]:
    with naming(name):
        rows = list(map(str.split, plain_text(content, reading.encoding, []).decode().split("\n")))
        for line, row in enumerate(rows, 1):
            if row and len(row) != _FIELDS:
                cause = f"The line has {len(row)} fields, where PLINK writes {_FIELDS}."
                raise DataError(cause, line=line, quote=" ".join(row))
        if not any(rows):
            raise DataError("The file is empty.")
    return list(filter(None, rows))


def _copies_of_first_allele(bed: bytes, people: int, variants: int) -> NDArray[np.int8]:
    """By variant and person, and negative where there is no call."""
    from bed_reader import open_bed

    size = _HEADER_BYTES + variants * -(-people // _PEOPLE_PER_BYTE)
    if not bed.startswith(plink_sets.SIGNATURE) or len(bed) != size:
        raise DataError(
            f"The file is damaged, or is not that of these {people:,} people and {variants:,} "
            "variants. PLINK's --make-bed writes all three files anew."
        )
    with tempfile.TemporaryDirectory() as folder:  # the library reads only files
        (path := Path(folder, "set.bed")).write_bytes(bed)
        read = open_bed(path, people, variants, num_threads=thread_count()).read(dtype="int8")
    return np.asarray(read.T, np.int8)


def _genotypes(copies: NDArray[np.int8], variants: list[list[str]]) -> Iterator[TableColumn]:
    occur = np.column_stack([(copies == count).any(axis=1) for count in range(3)]).tolist()
    np.maximum(copies, -1, out=copies)
    for counts, (*_, first, second), seen in zip(copies, variants, occur, strict=True):
        pairs = [second, second], sorted([first, second]), [first, first]
        labels = ["/".join(pair) if had else None for pair, had in zip(pairs, seen, strict=True)]
        if all(seen) and first != second:
            yield Categorical(counts.astype(np.int32), tuple(map(str, labels)), ordered=True)
        else:
            yield Categorical(counts.astype(np.int32), ("0", "1", "2"), True).renamed(labels)
