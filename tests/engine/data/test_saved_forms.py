"""One file, as people's programs save it."""

import csv
import gzip
import io
import re
import unicodedata
from dataclasses import replace

import pytest

import occam
from engine.runtime import limits
from tests.samples import SLEEP, read, zipped

CLEAN = SLEEP.replace("Shift,3,1,s", "Shift,3,1,s,[day(day);other(late,night)] # merged, for now")
CLEAN = CLEAN.replace(" 57\n", " 57.5\n").replace("survey", "survey, of nobody")


def sheet(delimiter, split_declarations, split_rows=True, quoting=csv.QUOTE_MINIMAL):
    """As a spreadsheet saves the file: cells padded to one width, and quoted where they need it."""
    rows = []
    for line in CLEAN.splitlines():
        if re.match("(no|yes) ", line):
            cells = [cell.replace(".", ",") if delimiter == ";" else cell for cell in line.split()]
            rows.append(cells if split_rows else [",".join(line.split())])
        else:
            rows.append(
                line.split(",", 4) if split_declarations and "#" not in line[:1] else [line]
            )
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting).writerows(
        r + [""] * (5 - len(r)) for r in rows
    )
    # Excel also quotes a cell for a comma when tabs separate the cells.
    return re.sub(r'(?m)^([^"\t\n]*,[^"\t\n]*)\t', r'"\1"\t', text.getvalue())


FORMS = {
    "CRLF with a byte order mark": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "CR, and none at the end": CLEAN.replace("\n", "\r").rstrip(),
    "Windows-1252": CLEAN.encode("cp1252"),
    "UTF-16 LE": CLEAN.encode("utf-16"),
    "UTF-16 BE": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "no-break spaces": CLEAN.replace(" ", "\u00a0"),
    "DOS end mark": CLEAN + "\x1a",
    "upper-case directives": CLEAN.replace(":nominal", ":NOMINAL").replace(":data", " :Data"),
    "tabs, declarations in one cell": sheet("\t", False),
    "tabs, declarations in cells": sheet("\t", True),
    "tabs, rows in one cell": sheet("\t", False, split_rows=False),
    "commas, declarations in one cell": sheet(",", False),
    "commas, declarations in cells": sheet(",", True),
    "commas, every cell quoted": sheet(",", True, quoting=csv.QUOTE_ALL),
    "semicolons, declarations in one cell": sheet(";", False),
    "semicolons, declarations in cells": sheet(";", True),
    "semicolons, rows in one cell": sheet(";", False, split_rows=False),
    "gzip": gzip.compress(CLEAN.encode("cp1252")),
    "zipped on macOS": zipped(
        {"a/": "", "a/s.TXT": CLEAN, "a/.DS_Store": "x", "__MACOSX/a/._s.TXT": "x"}
    ),
    "zipped on Windows": zipped({"a\\s.txt": CLEAN, "a\\Thumbs.db": "x"}),
}


@pytest.mark.parametrize("form", FORMS)
def test_the_report_is_that_of_the_clean_file(form):
    data = read(FORMS[form])
    assert all("Windows-1252" in notice for notice in data.notices)
    unnoticed = occam.Dataset._of(replace(data._study, notices=()))
    assert occam.search(unnoticed).to_json() == occam.search(read(CLEAN)).to_json()


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("start", ["# é\n", "#¡¿€\n", "#€\n", ""])
@pytest.mark.parametrize("rows", [1, 3_000_000])
def test_an_accent_is_read_wherever_it_first_appears(start, rows, encoding):
    text = start + ":nominal\na,2,1,a\n:data\n" + "tea\n" * rows + "café\n"
    assert read(text.encode(encoding)).variables[0].states == ("café", "tea")


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("\t\t\nlow dose\tm\t1\nhigh dose\tf\t2", '"low dose" could be one state or two'),
        ("\nGrade 1\tm\t1\nGrade 2\tf\t2", '"Grade 1" could be one state or two'),
        ("\n0\t0\t1,5\n1\t1\t2,5", '"1,5" could be one state or two'),
        ("\n1,,0,5\n0,,1,7", "empty cell"),
        ("\t\t\t\n\t1\t0\t5\n\t0\t1\t7", "empty cell"),
        ("\n1 0 A#1\n1 0 A#2", 'The # of "A#1" could start a comment'),
        ('\n"#N/A",0,0,5\n2,0,0,9', 'The # of "#N/A"'),
        ("\n#NV\t0\t0\t5\n2\t0\t0\t9", 'The # of "#NV"'),
        ("\n#SPILL!,0,0,5\n2,0,0,9", 'The # of "#SPILL!"'),
        ("\n1;0;0;5\n0;1;1;9", "not semicolons"),
    ],
)
def test_rows_that_would_be_misread(rows, cause):
    with pytest.raises(occam.DataError, match=f"Line 6: .*{cause}"):
        read(":nominal\na,9,1,a\nb,9,1,b\nc,9,1,c\n:data" + rows)


@pytest.mark.parametrize(
    "rows",
    [
        "\n0\t0\t0 5\n1\t1\t1 9",
        "\n0 0 0\t5\n1 1 1\t9",
        "\n0\t\t0\t0\t5\n1\t\t1\t1\t9",
        '\t\t\t\n"# one, two"\t\t\t\n0\t0\t0\t5\t"# a, b"\n#NOTE! "c" d\n1\t1\t1\t9',
    ],
)
def test_rows_that_are_only_untidy(rows):
    assert read(":nominal\na,2,1,a\nb,2,1,b\nc,2,1,c\n:data" + rows).sample_size == 14


@pytest.mark.parametrize(
    ("rows", "states"),
    [
        ("C# 1\nC 1\nF# 0 # a comment", ("C", "C#", "F#")),
        ("A#1,1,5\nA#2,0,9# a comment", ("A#1", "A#2")),
        ('"#1",0\n"type #2",0\n"# a comment",', ("#1", "type #2")),
        ("a 1# one\nb 1 # two\n#c 1", ("a", "b")),
    ],
)
def test_a_hash_that_touches_a_state_is_part_of_it(rows, states):
    assert read(f":nominal\na,9,1,a\nb,2,1,b\n:data\n{rows}").variables[0].states == states


def test_a_state_with_a_hash_can_end_a_row_and_be_rebinned():
    text = ":nominal\na,2,1,a# a comment\nb,3,1,b{}\n:data\n1 C#\n0 C\n1 R\n"
    assert read(text.format("")).variables[1].states == ("C", "C#", "R")
    assert read(text.format(",exclude(C#)")).variables[1].states == ("C", "R")
    assert read(text.format(",C#")).variables[0].states == ("1",)


def test_a_quoted_state_is_one_field():
    data = read(
        ':nominal\na,2,1,a,exclude(New York)\nb,2,1,b\n:data\n"very low" "5"""\n"New York" 6\nx 6'
    )
    assert [v.states for v in data.variables] == [("very low", "x"), ("6", '5"')]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (zipped({"a.txt": CLEAN, "b.txt": CLEAN}), r"has 2 \(a.txt, b.txt\)"),
        (zipped({}), "has none"),
        (zipped({"a.txt": CLEAN})[:-30], "damaged"),
        (gzip.compress(CLEAN.encode())[:-30], "damaged"),
        (b"{\\rtf1\\ansi :nominal}", "rich text"),
        (bytes(range(256)), "not text"),
        (sheet(";", True).replace("57,5", "1.057"), 'Line 19: In "1.057", the dot'),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_cannot_be_read_in_one_way(content, cause):
    with pytest.raises(occam.DataError, match=cause):
        read(content)


@pytest.mark.parametrize("pack", [gzip.compress, lambda content: zipped({"a.txt": content})])
def test_an_archive_that_unpacks_past_the_limit(pack, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 10_000)
    with pytest.raises(occam.TooLargeError, match="10,000 bytes"):
        read(pack(b"#" * 20_000))
