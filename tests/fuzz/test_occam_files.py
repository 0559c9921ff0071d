"""Files in OCCAM's format: whole, in parts, packed and in pairs."""

import gzip
from contextlib import suppress

import pytest

import occam
from engine.analyses.analysis import Request
from engine.analyses.compare.inputs import sample_pairs
from engine.analyses.learning import prepared
from engine.data.recipe import Reading, Recipe
from engine.io import parsed
from engine.io.formats import read_file
from engine.io.occam.parts import FilePart, read_parts
from engine.io.occam.reader import read_occam
from engine.io.sources import FileSource
from tests.fuzz.mutator import LONG, fuzz, on_a_line
from tests.samples import SLEEP, zipped

SETTINGS = (
    ":search-levels 2\n:optimize-search-width\n2\n:short-model IV:DZ\n:search-direction up\n"
    ":reference-model bottom\n:alpha-threshold 0,05\n:ipf-maxit 50\n:ipf-maxdev .1\n:title\nSleep\n"
)
REBINNED = """:nominal
id,9,0,i
age,4,1,a,[low(1,2);high(*)]
sex,3,1,s,exclude(.)
site,2,1,t,north
ill,2,2,z
:no-frequency
:data
1 1 f north 0
2 2 m north 1 # a note
3 3 . south 1
4 4 "f" north 1
5,4,m,north,0
:test
6 1 x north 0
"""
FUNCTION = ":function-constant 2\n:nominal\na,2,1,a\nb,2,1,b\n:data\n0 0 -1.5\n0 1 2e1\n1 1 .25\n"
FROM_A_SHEET = ':nominal;;\n"a,2,1,a";;\nb;2;2;z\n:data;;\n0;"x y";1,5\n1;z;1000\n1;"x y";3\n'
SAMPLES = [SLEEP, SETTINGS + SLEEP, REBINNED, FUNCTION, FROM_A_SHEET]
SAMPLES += [FROM_A_SHEET.replace(";", "\t").replace("1,5", "1.5")]
PIECES = [
    *(f"\n:{name}\n" for name in ("data", "test", "nominal", "no-rebin", "no-frequency")),
    *["\n:function-values\n", "\n:function-constant 1e308\n", "\n:function-constant -9\n"],
    *["exclude(", ",[a(*)]", ",0,", ",1,", ",2,", "#N/A", '"#"', "1.000", "1e100", "e9", " 0\n"],
]
ARCHIVE = ("The archive", "A zip archive", "not a zip archive", "workbook")
TABLE = ("No rows follow", "No cases are left")


def test_a_damaged_file_is_read_or_refused():
    def read(content):
        data = read_occam(content, "x").coded
        for rows in filter(None, [data.training, data.test]):
            assert 0 < rows.total < float("inf")
            assert rows.weights.min() >= 0
            assert (rows.codes.max(axis=1) < [len(v.labels) for v in data.variables]).all()

    fuzz(lambda m: m.file(m.choice(SAMPLES), PIECES), read, 150, on_a_line())


def test_what_is_read_can_be_cached_prepared_and_searched(tmp_path):
    def use(content):
        parsed.save(data := read_occam(content, "x"), tmp_path / "copy")
        copy = parsed.load(tmp_path / "copy")
        assert (copy.coded.variables, copy.coded.settings) == (
            data.coded.variables,
            data.coded.settings,
        )
        with suppress(occam.OccamError):
            assert prepared(copy, Recipe(leave_out="1")).view.variables
        with suppress(occam.OccamError):
            assert occam.search(occam.Dataset._of(prepared(copy, Recipe())), levels=1).to_json()

    fuzz(lambda m: m.file(m.choice(SAMPLES), PIECES), use, 30, on_a_line())


def test_an_error_names_its_part_and_a_line_of_that():
    declarations, rows = SLEEP.split(":data\n")

    def make(mutator):
        texts = [SETTINGS + declarations, rows, ":test\n" + rows]
        contents = [
            mutator.file(x, PIECES) if mutator.random() < 0.4 else x.encode() for x in texts
        ]
        return list(map(FilePart, "abc", contents, [b"", b":data", b":test"]))

    def located(error, parts):
        (part,) = (each for each in parts if error.cause.startswith(f"In {each.name}: "))
        return on_a_line()(error, part.content)

    fuzz(make, lambda parts: read_parts(parts, "x"), 30, located)


def test_a_damaged_archive_is_read_or_refused():
    plain = SLEEP.encode()
    samples = [gzip.compress(plain, mtime=0), zipped({"a/é.txt": plain, "__MACOSX/._a": ""})]
    samples += [zipped({"a.csv": "a,b\n1,2\n"}), zipped({"a.gz": samples[0]})]
    fuzz(
        lambda m: m.binary(m.choice(samples)),
        lambda content: read_file(content, "x", Reading()),
        100,
        on_a_line(*ARCHIVE, *TABLE),
    )


def test_damaged_pairs_are_read_or_refused():
    table = "dose,ill\n" + "".join(f"{dose},{'ny'[dose % 2]}\n" for dose in [*range(12), 3])

    def make(mutator):
        names, texts = ["x/eastA.txt", "x/eastB.txt"], [mutator.choice([SLEEP, table])] * 2
        if (chance := mutator.random()) < 0.3:
            names[0] = mutator.text(names[0], ["/", "..", "\\", ".txt"])
        elif chance < 0.8:
            texts[mutator.randrange(2)] = mutator.file(texts[0], PIECES)
        content = zipped(dict(zip(names, texts, strict=True)))
        return content if chance < 0.8 else mutator.binary(content)

    def located(error, content):
        whole = (*ARCHIVE, "exactly one partner", "eastA", "eastB")
        return error.cause.startswith("In ") or any(words in error.cause for words in whole)

    fuzz(
        make,
        lambda content: sample_pairs(Request([FileSource("x", stored=content)], Recipe())),
        20,
        located,
    )


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (FUNCTION.replace("2", "1e308", 1), 1, "between 1e-100 and 1e100"),
        (FROM_A_SHEET.replace("1000", "1" + ".000" * 1000), 6, '…", the dot'),
        ("A title, with no hash\n" + SLEEP, 1, "needs a # before it"),
    ],
    ids=["constant", "thousands", "title"],
)
def test_faults_that_were_found(text, line, cause):
    with pytest.raises(occam.DataError, match=cause) as refusal:
        read_file(text.encode(), "x", Reading())
    assert refusal.value.line == line


def test_a_long_run_of_accents_is_read():
    text = SLEEP.replace("late", "e" + "\u0301\u0316" * LONG, 1).replace(",3,", ",4,")
    data = prepared(read_file(text.encode(), "x", Reading()), Recipe(leave_out="1")).view
    assert [state[0] for state in data.variables[1].states] == ["d", "l", "n", "é"]
