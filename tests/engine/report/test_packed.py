"""A stored report with long tables reads as the report itself does."""

import io
import zipfile

import numpy as np
import pytest

from engine.errors import DataError
from engine.report.blocks import Column, Note, Report, TableBlock
from engine.report.csv_format import to_csv
from engine.report.json_format import to_json
from engine.report.packed import packed, unpacked
from engine.report.redaction import rows_with_few_cases
from engine.report.view import TableView

COLUMNS = [
    Column("model", "Model", "model"),
    Column("state", "State", "state"),
    Column("cases", "Cases", "integer"),
    Column("p", "p", "number"),
    Column("parts", "Parts", hidden=True),
]
STATES = ["<=2", "(2,10]", ">10", None]


def report_of(length):
    rng = np.random.default_rng(0)
    ps = [None, "<0.001", *rng.random(40).tolist()]
    rows = [
        (f"IV:A{at % 700}Z", STATES[state % 4], 10**30 if at == 150 else cases, ps[state], [at])
        for at, (state, cases) in enumerate(rng.integers(42, size=(length, 2)).tolist())
    ]
    table = TableBlock("long", "Long", COLUMNS, rows, [3, 777], totals=["", "", 1, 1.0, None])
    return Report("fit", "A fit", [Note("answer", ["Yes."], "answer"), table], ["long"], ["long"])


@pytest.mark.parametrize("length", [20, 1234])
def test_it_is_whole(length):
    report = report_of(length)
    stored = unpacked(io.BytesIO(packed(report)))
    assert (to_json(stored), to_csv(stored)) == (to_json(report), to_csv(report))
    assert stored.models == report.models
    assert rows_with_few_cases(stored) == rows_with_few_cases(report) > 0


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("sort", ["", "model", "state", "cases", "p", "parts"])
def test_every_page_in_every_order(sort, descending):
    report = report_of(1234)
    tables = [x.tables["long"] for x in (report, unpacked(io.BytesIO(packed(report))))]
    for page in (1, 8, 13):
        own, stored = (list(TableView(x, sort, descending, page, 100).rows()) for x in tables)
        assert stored == own != []


def test_a_page_reads_only_its_own_rows(monkeypatch):
    content, read, original = packed(report_of(5000)), [], zipfile.ZipFile.read
    monkeypatch.setattr(zipfile.ZipFile, "read", lambda *a: read.append(a[1]) or original(*a))
    table = unpacked(io.BytesIO(content)).tables["long"]
    assert len(list(TableView(table, page=31, page_size=100).rows())) == 100
    assert read == ["report.json", "long.json", "0/rows/30"]


def test_one_that_was_cut_short_is_damaged():
    with pytest.raises(DataError, match="damaged"):
        unpacked(io.BytesIO(packed(report_of(1234))[:-100]))
