"""The files of SAS, SPSS and Weka, other code pages, and merged cells."""

import gzip

import pandas
import pyreadstat
import pytest

import occam
from tests.engine.data.reading import FILES, asked, csv_of, read, states, told
from tests.samples import SLEEP

FRAME = pandas.DataFrame({"AREA": ["NA", "EU", "", "-"] * 2, "DOSE": [0.0, 0.1, None, 0.1] * 2})
WRITERS = ["write_sav", "write_por", "write_dta", "write_xport", "write_sas7bdat"]


def written(folder, writer, frame=FRAME, **options):
    getattr(pyreadstat, writer)(frame, folder / "file", **options)
    return (folder / "file").read_bytes()


@pytest.mark.parametrize("writer", WRITERS)
def test_only_what_a_program_declares_is_missing(writer, tmp_path):
    content = written(tmp_path, writer, column_labels=["Sales area", None])
    data = read(gzip.compress(content))
    assert states(data) == {"AREA": (".", "-", "EU", "NA"), "DOSE": (".", "0", "0.1")}
    assert [variable.description for variable in data.variables] == ["Sales area", ""]
    with pytest.raises(occam.DataError, match="damaged"):
        read(content[: len(content) * 2 // 3 + 1])


def test_a_value_label_is_a_state_whatever_it_says(tmp_path):
    labels = {"DOSE": {0: "Missing", 0.1: "N/A"}}
    content = written(tmp_path, "write_sav", variable_value_labels=labels)
    assert states(read(content))["DOSE"] == (".", "Missing", "N/A")
    for missing in (0, "Missing", {"DOSE": 0}):
        assert states(read(content, missing=missing))["DOSE"] == (".", "N/A")


def test_damage_that_crashes_the_library_is_an_error():
    content = bytearray((FILES / "weighted.sav").read_bytes())
    content[215] = 0  # a segmentation fault in pyreadstat 1.3.9
    with pytest.raises(occam.DataError, match="SPSS file is damaged"):
        read(bytes(content))


@pytest.mark.parametrize("name", ["weighted.sav", "weighted.por"])
def test_spss_s_weight_is_heeded(name):
    data = occam.read(FILES / name, dv="ill")
    assert (data.sample_size, "no valid weight" in told(data)) == (64.5, True)
    assert occam.read(FILES / name, dv="ill", iv="sex").sample_size == 64.5
    assert occam.read(FILES / name, ignore="wt").sample_size == 5


def test_weights_that_stand_for_a_population_are_a_question(tmp_path):
    content = bytearray(written(tmp_path, "write_sav", FRAME.assign(W=1500.5)))
    content[76] = 3  # the header's place of the weight
    _, (survey, counts) = asked(bytes(content))
    assert (survey.sample_size, counts.sample_size) == (pytest.approx(8), 12_004)


ARFF = """% A made-up garden
@RELATION 'a garden'
@ATTRIBUTE 'leaf size' {small, 'très grand', NA}
@attribute\tage\tinteger
@attribute sown date "yyyy-MM-dd"
@attribute note string
@attribute class{ill,well}
@DATA
'très grand', 2, "2020-01-01", 'a, b', ill
NA, 2.5, 2020-01-02, ?, well % a comment
?, ?, ?, x, well
"""


def test_arff():
    assert states(read(ARFF, "garden.arff")) == {
        "leaf size": (".", "très grand", "NA"),
        "age": (".", "2", "2.5"),
        "sown": (".", "2020-01-01", "2020-01-02"),
        "note": (".", "a, b", "x"),
        "class": ("ill", "well"),
    }
    sparse = "@relation r\n@attribute a numeric\n@attribute b {n,y}\n@data\n{0 3}\n{1 y}\n"
    assert states(read(sparse)) == {"a": ("0", "3"), "b": ("n", "y")}
    with pytest.raises(occam.DataError, match=r"Line 12: .* doesn't list"):
        read(ARFF + "huge, 1, ?, ?, ill\n")
    with pytest.raises(occam.DataError, match="Line 12: The row has a weight"):
        read(ARFF + "small, 1, ?, ?, ill, {3}\n")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("windows-1251", "да нет"),
        ("cp1250", "łąka żyto"),
        ("shift_jis", "はい 否"),
        ("utf-16-le", "é ł"),
    ],
)
def test_a_named_encoding(encoding, words):
    expected = tuple(sorted(words.split()))
    table = csv_of(x=words.split() * 3, y="aab")
    declared = ":nominal\nx,2,1,x\n:data\n" + words.replace(" ", "\n")
    for text in (table, declared):
        data = read(text.encode(encoding), encoding=encoding)
        assert (states(data)["x"], "1252" in told(data)) == (expected, False)


def test_the_code_page_that_was_taken_is_said():
    for text in (SLEEP, csv_of(x=["thé", "café"] * 3, y="aab")):
        assert "read as Windows-1252" in told(read(text.encode("cp1252")))
        assert "1252" not in told(read(text)) + told(read(text.encode("utf-16")))
        assert states(read(text, encoding="cp1251")) == states(read(text))  # which is Unicode


@pytest.mark.parametrize(
    ("content", "encoding", "byte"),
    [
        (b"a,b\r\n\xe9,1\r\n\x81,2\r\n", None, "81"),
        ("a,b\nЁ,1\n".encode() + b"\xff,2\n", None, "ff"),
        ("a,b\ncafé,1\n".encode() + b"caf\xe9,2\n", None, "e9"),
        (b"a,b\n\xe9,1\n\x98,2\n", "cp1251", "98"),
        (b"a,b\nx,1\n\xe9,2\n", "utf-8", "e9"),
        (b"a,b\nx,1\n\0,2\n", None, "00"),
    ],
)
def test_a_byte_that_cant_be_read_is_named_by_its_line(content, encoding, byte):
    with pytest.raises(occam.DataError, match=f"Line 3: The byte 0x{byte}"):
        read(content, encoding=encoding)


@pytest.mark.parametrize("name", ["klingon", "base64", "unicode_escape", "utf-7", "", "a\0"])
def test_what_is_no_encoding_is_refused(name):
    with pytest.raises(occam.OptionError, match="not an encoding"):
        read("a,b\n1,2\n", encoding=name)


def test_no_name_or_state_has_a_nul():
    frame = pandas.DataFrame({"a\0": ["x\0", "y"], "b": [1, 2]})
    assert states(occam.read(frame))["a"] == ("x", "y")
    assert list(states(read("a\0\0,b\nx,1\ny,2\n"))) == ["a", "b"]


@pytest.mark.parametrize("suffix", ["xlsx", "xls", "ods"])
def test_merged_cells_are_filled(suffix):
    """The sheet has merged titles, headings, arms, a pair of answers and a note."""
    data = occam.read(FILES / f"merged.{suffix}")
    assert data.training.codes[0].tolist() == [0] * 6 + [1] * 6
    assert states(data) == {
        "arm": ("drug", "placebo"),
        "q1": ("a", "b"),
        "q2": ("b", "c", "d"),
        "ill": ("n", "y"),
    }
