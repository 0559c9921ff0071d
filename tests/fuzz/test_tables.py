"""Delimited tables, workbooks, item lists and names files."""

import datetime
import io
import zipfile

import numpy as np
import openpyxl
import pandas
import pyreadstat
import pytest

import occam
from engine.analyses.analysis import Request
from engine.analyses.learning import prepared
from engine.analyses.rules import inputs
from engine.analyses.rules.options import RulesOptions
from engine.data.recipe import Reading, Recipe
from engine.data.table import Table
from engine.io.formats import read_file
from engine.io.items.item_list import read_item_list
from engine.io.sources import FileSource
from tests.engine.data.reading import FILES
from tests.fuzz.mutator import LONG, fuzz, on_a_line
from tests.samples import zipped

PLAIN = 'id,dose,city,ill,count\n1,1.5,"Paris, TX",yes,3\n2,,Köln,no,1\n3,-2e3,"a\nb",no,2\n'
SAMPLES = [
    PLAIN,
    'A title\n\n;Preis;ok\nx;"1.234,5 €";TRUE\ny;12 %;false\nz;-;NA\nTotal;3;\nSource: us\n',
    "# note\na\tb\n01\tnone\n02\t7\na\tb\n03\t7.0\n",
    'a b c\n1  2 "x y"\n3 4 z\n',
    "n|m\n" + "".join(f"{n}.5|{n % 3}\n" for n in range(14)),
    "only\n1\n2\n2\n",
]
PIECES = [*',,,;\t\n\n"" ', "2.5", "1,000", "Total", "\n1,2", "TRUE", "unknown", "$", "count", "id"]
PIECES += ["Sum", "90+", "<1", "none", "999", "Response", "Note: ", "007", '{"ImportId":']
READINGS = [
    *[Reading()] * 5,
    Reading(header_row=2),
    Reading(header_row=0, last_row=3, zero=["none"], not_missing=["NA"], encoding="cp1251"),
    Reading(decimal=",", missing=["1"], text=["a"]),
]
WHOLE = ("No rows follow", "No cases are left")
NAMES = "Shop: north, south.\n\nAge < 18 <= 65\nId: ignore\nSpend: numeric 2\nDay: categorical\n"
DATA = 'north, 17, a, 1, Mon\nsouth, 18, b, 2, ?\nwest, 65, c, 9, "Tue"\nnorth, 66, d, ?, 01\n'


def prepare(content, reading=READINGS[0], name="x.txt"):
    table = read_file(content, name, reading)
    assert {len(column) for column in table.columns.values()} == {len(table)}
    assert prepared(table, Recipe()).view.training.total > 0


def test_a_damaged_table_is_prepared_or_refused():
    fuzz(
        lambda m: (m.file(m.choice(SAMPLES), PIECES), m.choice(READINGS), m.choice(["x", "x.csv"])),
        lambda case: prepare(*case),
        40,
        lambda error, case: on_a_line(*WHOLE)(error, case[0]),
    )


def test_damage_below_the_sampled_rows():
    """Those rows have suggested the columns' types by then."""
    start = b"x,y,z\n" + b"3,4.5,yes\n" * 510
    fuzz(
        lambda m: m.text('1,2,no\n-3,NA,"yes"\n5,6e1,no\n', PIECES).encode(),
        lambda end: prepare(start + end),
        6,
        lambda error, end: on_a_line()(error, start + end),
    )


def workbook(rows, merged=()):
    book, content = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merged_cells.add(cells)
    book.save(content)
    return content.getvalue()


def parts_of(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name).decode() for name in archive.namelist()}


def test_any_layout_of_a_sheet_is_prepared_or_refused():
    cells = [None] * 6 + ["a", "b", "a", " ", "Total", "NA", "#N/A", "1,5", "a note", True, 0, 1]
    cells += [2.5, 1e308, -1e308, 10**18, datetime.date(2020, 1, 2), datetime.time(3)]
    cells += [datetime.timedelta(days=2)]

    def make(m):
        rows = [m.choices(cells, k=m.choice([3, 3, 3, 0, 1, 5])) for _ in range(m.randrange(7))]
        rows.insert(m.choice([0, 0, 1, 2]), ["x", "y", "z"][: m.randint(1, 6)])
        merged = m.sample(["A1:C1", "A2:A4", "B3:C9", "C8:C9", "F2:F3", "A1:A2"], m.randrange(3))
        return rows, merged

    fuzz(make, lambda case: prepare(workbook(*case)), 6, on_a_line(*WHOLE))


def test_a_damaged_workbook_is_prepared_or_refused():
    rows = [["x", "y"], [1.5, "a"], [2, None], [datetime.date(2020, 1, 2), True]]
    parts = parts_of(workbook(rows, ["B2:B3"]))
    parts["docProps/core.xml"] = ""  # which has the time
    names = [*["xl/worksheets/sheet1.xml"] * 5, "xl/workbook.xml", "xl/_rels/workbook.xml.rels"]
    pieces = ["A1", "B9", "C2", "A0", "B3:A1", "s", "n", "b", "e", "d", "1e20", "-5", "hidden"]

    def make(mutator):
        name = mutator.choice(names)
        return name, mutator.text(parts[name], pieces)

    def read(case):
        prepare(zipped(parts | dict([case])))

    fuzz(make, read, 30, on_a_line(*WHOLE, "workbook"))
    whole = zipped(parts)
    fuzz(lambda m: m.binary(whole), prepare, 30, on_a_line(*WHOLE, "workbook", "archive"))


def stata(version):
    frame = pandas.DataFrame({"grade": [1, 2, 3, None], "word": ["a", "é", "", "b"]})
    frame.assign(dose=np.float32(0.1)).to_stata(
        content := io.BytesIO(),
        write_index=False,
        value_labels={"grade": {1: "low", 2: "medium"}},
        time_stamp=datetime.datetime(2020, 1, 2),
        version=version,
    )
    return content.getvalue()


def test_a_damaged_file_of_a_statistics_program_is_prepared_or_refused(tmp_path):
    frame = pandas.DataFrame({"grade": [1.0, 2, 3], "word": ["a", "", "b"]})
    pyreadstat.write_xport(frame, tmp_path / "a.xpt")
    pyreadstat.write_sas7bdat(frame, tmp_path / "a.sas7bdat")
    files = [*sorted(tmp_path.iterdir()), FILES / "weighted.sav", FILES / "weighted.por"]
    samples = [stata(114), stata(118), *(file.read_bytes() for file in files)]
    whole = on_a_line(*WHOLE, "file is damaged", "The table has", "Row ")
    fuzz(lambda m: m.binary(m.choice(samples)), prepare, 1, whole)  # each starts a process


def test_a_damaged_arff_file_is_prepared_or_refused():
    text = "@relation r\n@attribute a {x, 'y z'}\n@attribute b integer\n@attribute c date\n@data\n"
    text += "x,1,2020\n'y z',?,2021\n{0 x, 1 2}\n"
    pieces = ["@attribute ", "@data", "{", "}", "'", "%", "string", "\\", "?"]
    fuzz(lambda m: m.file(text, pieces), prepare, 20, on_a_line(*WHOLE, "damaged", "The table has"))


def test_a_damaged_opendocument_file_is_prepared_or_refused():
    with zipfile.ZipFile(FILES / "merged.ods") as archive:
        parts = {name: archive.read(name) for name in ("mimetype", "META-INF/manifest.xml")}
        content = archive.read("content.xml").decode()
    start = content.index("<office:body")
    pieces = ["0", "-1", "99999999", 'table:number-rows-repeated="9999999" ']

    def read(body):
        prepare(zipped(parts | {"content.xml": content[:start] + body}))

    whole = on_a_line(*WHOLE, "workbook", "The table has")
    fuzz(lambda m: m.text(content[start:], pieces), read, 10, whole)


def test_stata_columns_with_no_names_are_refused():
    with pytest.raises(occam.DataError, match="damaged"):
        prepare(stata(114).replace(b"word", b"\0ord", 1).replace(b"dose", b"\0ose", 1))


def test_a_damaged_item_list_is_read_or_refused():
    samples = ['tea,milk\n"a, ""b""" , tea\n\n?\nnuts\tbeer,NA\n', "a;b,c\nd;é\n", "a,b\nb, c,a,a"]

    def read(content):
        baskets = read_item_list(content, "x")
        assert baskets.starts[-1] == len(baskets.members)
        assert set(baskets.members) == set(range(len(baskets.items)))

    fuzz(lambda m: m.file(m.choice(samples)), read, 60, on_a_line("No line has two items"))


def named(names, data):
    files = [FileSource("x.nam", stored=names), FileSource("x.data", stored=data)]
    return inputs.split(inputs.given(Request(files, Recipe())), RulesOptions()).discovery


def test_damaged_names_and_data_are_read_or_refused():
    pieces = ["<", "<=", " < 1", "numeric", "continuous", "discrete", "ignore", "Age", "?", "*"]

    def make(mutator):
        files, at = [NAMES.encode(), DATA.encode()], mutator.randrange(2)
        files[at] = mutator.file([NAMES, DATA][at], pieces)
        return files

    def read(files):
        assert named(*files).cases > 0

    whole = ("No column is declared", "has no rows", "No case is left")
    fuzz(make, read, 50, on_a_line(*whole))


def test_one_very_wide_row_costs_no_more_than_its_length():
    assert len(read_file(b"a,b\n" + b"1,2\n" * 490 + b"," * LONG, "x", Reading())) == 490


def test_many_columns_are_found_whatever_their_case():
    names = [f"c{number}" for number in range(LONG // 10)]
    table = Table("x", dict.fromkeys([*names, "ab", "AB"]), np.zeros(0))
    assert [table.lookup(name.upper()) for name in names] == names
    assert (table.lookup("AB"), table.lookup("Ab")) == ("AB", None)
    assert all(map(Reading(text=names).is_text, names))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("Shop: " + "x" * LONG, "too long"),
        ("Age < 1" + " " * LONG + "x", "must be like"),
        ("Age " + " ".join(f"< {cut}" for cut in range(1000)), "number of bins"),
    ],
    ids=["value", "spaces", "cuts"],
)
def test_a_long_declaration_is_refused(line, cause):
    with pytest.raises(occam.DataError, match=f"Line 2: .*{cause}"):
        named(f"Id: ignore\n{line}".encode(), b"1,2")
