"""Tables as people save them give the clean table, or a message that names the cause."""

import csv
import datetime
import gzip
import io

import numpy as np
import openpyxl
import pandas
import pyreadstat
import pytest

import occam
from engine.data.columns import Numeric
from engine.data.recipe import Reading
from engine.errors import OccamError
from engine.io import parsed
from engine.io.formats import read_file
from engine.io.tables.frames import read_frame
from engine.runtime import limits
from tests.samples import zipped

HEADINGS = ["âge", "dose", "city", "ill"]
ROWS = [
    [31, 1.5, "Paris, TX", "yes"],
    [45, None, "Köln", "no"],
    [None, 1234.25, "Köln", "no"],
    [62, -0.75, None, "yes"],
]


def contents(table):
    return {
        name: (isinstance(column, Numeric), column.words.texts("missing"))
        for name, column in table.columns.items()
    }


def read(content, name="table.csv", **reading):
    content = content.encode() if isinstance(content, str) else content
    return read_file(content, name, Reading(**reading))


def delimited(rows, delimiter=",", mark=".", missing="", repeats=1, **dialect):
    def cell(value):
        return missing if value is None else str(value).replace(".", mark)

    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, **dialect)
    writer.writerows([HEADINGS, *([cell(value) for value in row] for row in rows * repeats)])
    return text.getvalue()


def workbook(*sheets):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for number, rows in enumerate(sheets, 1):
        sheet = book.create_sheet(f"Sheet {number}")
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def clean(repeats=1):
    return {
        "âge": (True, ["31", "45", "missing", "62"] * repeats),
        "dose": (True, ["1.5", "missing", "1234.25", "-0.75"] * repeats),
        "city": (False, ["Paris, TX", "Köln", "Köln", "missing"] * repeats),
        "ill": (False, ["yes", "no", "no", "yes"] * repeats),
    }


SAVED = {
    "plain": delimited,
    "tabs": lambda rows, **n: delimited(rows, "\t", **n),
    "bars": lambda rows, **n: delimited(rows, "|", **n),
    "spaces": lambda rows, **n: delimited(rows, " ", missing="NA", **n),
    "semicolons": lambda rows, **n: delimited(rows, ";", **n),
    "decimal commas": lambda rows, **n: delimited(rows, ";", ",", **n),
    "quoted decimal commas": lambda rows, **n: delimited(rows, ",", ",", **n),
    "all quoted": lambda rows, **n: delimited(rows, quoting=csv.QUOTE_ALL, **n),
    "old Mac": lambda rows, **n: delimited(rows, lineterminator="\r", **n),
    "thousands": lambda rows, **n: delimited(rows, **n).replace("1234.25", '"1,234.25"'),
    "title": lambda rows, **n: "Study 7,,,\nExported,2024,,\n\n" + delimited(rows, **n),
    "sep line": lambda rows, **n: "sep=;\n" + delimited(rows, ";", **n),
    "blank rows": lambda rows, **n: delimited(rows, **n).replace("no\r\n", "no\n\n,,,\n") + ",,,\n",
    "no units": lambda rows, **n: delimited(rows, **n).replace("\n", "\n-,-,,\n", 1),
    "note": lambda rows, **n: delimited(rows, **n) + "\nSource: the registry\n",
    "total": lambda rows, repeats: delimited(rows * repeats) + f"Total,{1235 * repeats},,\n",
    "empty column": lambda rows, **n: delimited(rows, lineterminator=",\n", **n),
    "padded": lambda rows, **n: delimited(rows, "\t", **n).replace("\t", " \t "),
    "no last newline": lambda rows, **n: delimited(rows, **n).rstrip(),
    "UTF-16": lambda rows, **n: delimited(rows, "\t", **n).encode("utf-16"),
    "Windows-1252": lambda rows, **n: delimited(rows, **n).encode("cp1252"),
    "BOM": lambda rows, **n: delimited(rows, **n).encode("utf-8-sig"),
    "gzip": lambda rows, **n: gzip.compress(delimited(rows, **n).encode()),
    "zip": lambda rows, **n: zipped({"table.csv": delimited(rows, **n)}),
    "xlsx": lambda rows, repeats: workbook([HEADINGS, *rows * repeats]),
    "xlsx with more": lambda rows, repeats: workbook(
        [["Notes"]], [["Title"], [], *([None, *row] for row in [HEADINGS, *rows * repeats])]
    ),
    "zipped xlsx": lambda rows, repeats: zipped({"a.xlsx": workbook([HEADINGS, *rows * repeats])}),
} | {
    f"missing as {word}": lambda rows, word=word, **n: delimited(rows, missing=word, **n)
    for word in ("NA", "n/a", ".", "NULL", "#N/A", "?", "-", " ")
}


@pytest.mark.parametrize("repeats", [1, 200], ids=["short", "long"])
@pytest.mark.parametrize("way", SAVED)
def test_a_way_of_saving_changes_nothing(way, repeats, monkeypatch):
    monkeypatch.setattr(
        "engine.runtime.threads._STEPS_PER_BATCH", 1000
    )  # so that the rows come in runs
    assert contents(read(SAVED[way](ROWS, repeats=repeats), "table.txt")) == clean(repeats)


def test_joined_files_repeat_their_headings():
    table = read(delimited(ROWS) * 2)
    assert contents(table) == clean(2)
    assert "line 6" in table.notices[0]


def test_a_data_frame():
    frame = pandas.DataFrame(ROWS, columns=HEADINGS, index=[9, 8, 7, 6])
    assert contents(read_frame(frame, "", Reading())) == clean()
    assert contents(read_frame(frame.convert_dtypes(), "", Reading())) == clean()


@pytest.mark.parametrize("program", ["sav", "dta"])
def test_value_labels_and_missing_codes(program, tmp_path):
    frame = pandas.DataFrame({"grade": [3.0, 1, 2, 1, np.nan], "dose": [0.1, 0.2, 0.3, 0.4, 0.5]})
    labels = {"variable_value_labels": {"grade": {1: "low", 2: "medium", 3: "high"}}}
    if program == "sav":
        frame = frame.fillna(9)
        pyreadstat.write_sav(frame, tmp_path / "a", missing_ranges={"grade": [9]}, **labels)
    else:
        frame.astype(np.float32).to_stata(
            tmp_path / "a", write_index=False, value_labels=labels["variable_value_labels"]
        )
    data = occam.read(tmp_path / "a", gaps="state")
    assert data.variables[0].states == (".", "low", "medium", "high")
    assert data.variables[1].states == ("0.1", "0.2", "0.3", "0.4", "0.5")
    with pytest.raises(occam.DataError, match="damaged"):
        read((tmp_path / "a").read_bytes()[:200])


@pytest.mark.parametrize("padding", [0, 600], ids=["short", "long"])
@pytest.mark.parametrize(
    ("last", "cause"),
    [
        ("5,6\n7,8,9\n", "has 2 values, but the headings name 3"),
        ("5,6,7,8\n", "has 4 values, but the headings name 3"),
        ("5,6\n7,8,9,0\n", "has 2 values"),
        ('5,"6,7\n8,9,0\n', "quote"),
        ('5,6,"7\n', "quote"),
        ('5,",7\n8,",0\n', "quote"),
    ],
)
def test_an_ambiguous_row_is_named(last, cause, padding):
    with pytest.raises(OccamError, match=cause) as raised:
        read("a,b,c\n" + "1,2,3\n" * (2 + padding) + last)
    assert raised.value.line == 4 + padding


def test_a_file_with_no_headings_is_refused():
    with pytest.raises(OccamError, match="must name the columns"):
        read("1,a,2\n3,a,4\n5,b,6\n")
    assert list(read("2020,2021\n1,2\n", header_row=1).columns) == ["2020", "2021"]


def test_what_only_looks_like_a_number_or_a_gap_is_kept():
    table = read(
        "zip,id,test,smoking\n02134,12345678901234567,+,None\n10115,12345678901234568,-,a\n"
    )
    assert [cells for _, cells in contents(table).values()] == [
        ["02134", "10115"],
        ["12345678901234567", "12345678901234568"],
        ["+", "-"],
        ["None", "a"],
    ]


@pytest.mark.parametrize("rows", [3, 900])
def test_a_row_of_missing_values_keeps_its_place(rows):
    assert len(read("a,b\n" + "1,2\n" * rows + "NA,NA\n\n3,4\n")) == rows + 2


@pytest.mark.parametrize("first", ["", "# visits"])
def test_headings_that_start_oddly(first):
    assert list(read(f"{first},sex,y\n1,m,a\n2,f,b\n3,f,b\n").columns)[1:] == ["sex", "y"]
    assert list(read(",sex,y\np,m,a\nq,f,b\nr,f,b\n").columns)[1:] == ["sex", "y"]


def test_a_scale_with_labelled_ends_stays_numbers(tmp_path):
    labels = {"pain": {0: "none at all", 10: "worst"}}
    frame = pandas.DataFrame({"pain": np.arange(11.0)})
    pyreadstat.write_sav(frame, tmp_path / "a.sav", variable_value_labels=labels)
    assert occam.read(tmp_path / "a.sav", where="pain >= 7", missing=9.0).sample_size == 3


def test_further_missing_codes():
    table = read("a,b\n-99.0,refused\n<5,x\n7,-99\n", missing=["-99", "<5", "refused"])
    assert contents(table) == {
        "a": (True, ["missing", "missing", "7"]),
        "b": (False, ["missing", "x", "missing"]),
    }


def test_no_column_is_lost_for_its_name():
    table = read(",a,a,b\n1,2,3,4\n5,6,7,8\n")
    assert list(table.columns) == ["column 1", "a", "a (2)", "b"]
    assert '"column 1", "a (2)"' in table.notices[0]


def test_a_workbook_has_sheets_dates_and_truth_values():
    first = [["when", "ok"], [datetime.date(2020, 1, 31), True], [datetime.date(2021, 2, 1), False]]
    book = workbook(first, [HEADINGS, *ROWS])
    assert 'not "Sheet 1"' in read(book).notices[0]
    assert contents(read(book, sheet="sheet 1")) == {
        "when": (False, ["2020-01-31", "2021-02-01"]),
        "ok": (False, ["TRUE", "FALSE"]),
    }
    with pytest.raises(occam.OptionError, match="Sheet 2"):
        read(book, sheet="data")


def test_cells_merged_down_a_column_fill_it():
    book = openpyxl.load_workbook(io.BytesIO(workbook([HEADINGS, *ROWS])))
    book["Sheet 1"].merge_cells("C3:C4")
    book.save(content := io.BytesIO())
    assert contents(read(content.getvalue())) == clean()


def test_another_kind_of_document_is_refused():
    with pytest.raises(occam.DataError, match="another kind of document"):
        read(zipped({"[Content_Types].xml": "", "word/document.xml": ""}))


def test_a_table_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "TABLE_CELLS", 10)
    for content in (delimited(ROWS), workbook([HEADINGS, *ROWS])):
        with pytest.raises(occam.TooLargeError, match="limit is 10 cells"):
            read(content)


def test_the_parsed_copy(tmp_path):
    parsed.save(read(delimited(ROWS)), tmp_path / "copy")
    assert contents(parsed.load(tmp_path / "copy")) == clean()
