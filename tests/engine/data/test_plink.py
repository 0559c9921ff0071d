"""PLINK's binary sets and .raw tables, and the short cells of wide files."""

import shutil
import subprocess

import numpy as np
import pandas
import pytest
from bed_reader import to_bed

import occam
from engine.data.columns import FewNumbers
from engine.data.recipe import Recipe
from engine.io import parsed
from engine.io.formats import read_file
from engine.io.tables import parsing
from tests.engine.data.reading import read, states
from tests.samples import planted, zipped
from tests.seeds import seeds

COPIES = np.array([[0, 1, 2, -127, 1, 0], [2, 2, 2, 1, 1, 1], [0, 0, 0, 0, 0, 0]], np.int8).T
VARIANTS = {"sid": ["rs1", ".", "rs1"], "chromosome": ["1", "X", "2"], "bp_position": [5, 6, 7]}
VARIANTS |= {"allele_1": ["T", "A", "0"], "allele_2": ["C", "AGG", "G"]}
PEOPLE = {"iid": [*"abcdef"], "pheno": ["1", "2", "2", "1", "-9", "0"], "sex": [1, 2, 0, 1, 2, 1]}


def bed_set(folder, copies=COPIES, **properties):
    to_bed(
        folder / "set.bed",
        copies.copy(),  # which the library must be able to write
        VARIANTS | PEOPLE | properties if copies is COPIES else properties,
    )
    return folder / "set.bed"


def as_zip(bed, suffixes=(".bed", ".bim", ".fam")):
    files = {f"study/set{x}": bed.with_suffix(x).read_bytes() for x in suffixes}
    return zipped(files | {"study/set.log": b"PLINK v1.90"})


def test_a_set_has_its_phenotype_as_the_outcome(tmp_path):
    bed = bed_set(tmp_path)
    for data in (occam.read(bed), read(as_zip(bed), "set.zip")):
        assert states(data) == {
            "SEX": (".", "male", "female"),
            "rs1": (".", "C/C", "C/T", "T/T"),
            "X:6": ("A/AGG", "A/A"),
            "rs1 (2)": ("G/G",),
            "PHENOTYPE": ("control", "case"),
        }
        assert (data.variables[data.dv].name, data.training.total) == ("PHENOTYPE", 4)
    assert occam.read(bed, dv="SEX").variables[-1].name == "SEX"
    assert occam.read(bed, ignore=["PHENOTYPE"]).dv is None


@pytest.mark.parametrize(
    ("written", "expected"),
    [("0 1 1 0 -9 1", ("0", "1")), ("0 1.5 2 1.5 NA -9", ("0", "1.5", "2")), ("-9 " * 6, None)],
)
def test_a_phenotype_that_is_not_of_ones_and_twos(tmp_path, written, expected):
    assert states(occam.read(bed_set(tmp_path, pheno=written.split()))).get("PHENOTYPE") == expected


def test_a_model_predicts_a_set_that_counts_the_other_allele(tmp_path):
    frame, _ = planted(3, 2, effect=0.3)
    copies, ill = frame.iloc[:, :3].to_numpy(np.int8), frame.y.to_numpy(int) + 1
    bed = bed_set(tmp_path, copies, pheno=ill, allele_1=[*"AAA"], allele_2=[*"GGG"])
    result = occam.search(occam.read(bed))
    before = result.predict(bed).p_case
    bed_set(tmp_path, 2 - copies, pheno=ill, allele_1=[*"GGG"], allele_2=[*"AAA"])
    assert before.std() > 0.2
    assert result.predict(bed).p_case.tolist() == before.tolist()


def test_families_are_groups_and_their_members_may_be_numbered_alike(tmp_path):
    rows = np.arange(90)
    copies = np.random.default_rng(0).integers(3, size=(90, 2), dtype=np.int8)
    recipe = occam.read(
        bed_set(tmp_path, copies, fid=rows // 3 + 1, iid=rows % 3 + 1, pheno=rows % 2 + 1)
    )._study.recipe
    assert (recipe.group, recipe.iv) == ("FID", ["sid1", "sid2"])


@pytest.mark.parametrize(
    ("suffix", "change", "message"),
    [
        (".bed", lambda x: x[:-1], "In set.bed: The file is damaged"),
        (".bed", lambda x: b"\x6c\x1b\x00" + x[3:], "In set.bed: The file is damaged"),
        (".bim", lambda x: x.split(b"\n", 1)[1], "not that of these 6 people and 2 variants"),
        (".fam", lambda x: x.replace(b" b ", b" "), "Line 2: In set.fam: The line has 5 fields"),
        (".fam", lambda x: b"", "In set.fam: The file is empty"),
    ],
)
def test_a_damaged_set_is_refused(tmp_path, suffix, change, message):
    file = (bed := bed_set(tmp_path)).with_suffix(suffix)
    file.write_bytes(change(file.read_bytes()))
    with pytest.raises(occam.DataError, match=message):
        occam.read(bed)


def test_a_set_needs_all_three_files(tmp_path):
    bed = bed_set(tmp_path)
    with pytest.raises(occam.DataError, match="Put all three in a zip"):
        read(bed.read_bytes(), "set.bed")
    with pytest.raises(occam.DataError, match=r"must hold one \.fam file, but has 0"):
        read(as_zip(bed, (".bed", ".bim")), "set.zip")
    bed.with_suffix(".bim").unlink()
    with pytest.raises(occam.DataError, match=r"needs set\.bim"):
        occam.read(bed)


@pytest.mark.skipif(not shutil.which("plink1.9"), reason="PLINK is not installed")
def test_the_scan_of_a_set_and_of_its_raw_table_gives_plinks_statistic(tmp_path):
    frame, _ = planted(30, 2, effect=0.2)
    copies = frame.iloc[:, :30].to_numpy(np.int8)
    people = {"pheno": frame.y.to_numpy(int) + 1, "sex": np.ones(len(frame), int)}
    places = {"chromosome": ["1"] * 30, "bp_position": np.arange(1, 31)}
    bed = bed_set(tmp_path, copies, **people, **places, allele_1=["A"] * 30, allele_2=["G"] * 30)
    for work in (["--recode", "A"], ["--fast-epistasis", "boost"]):
        command = ["plink1.9", "--bfile", "set", "--out", "set", "--memory", "200", *work]
        subprocess.run(command, cwd=tmp_path, capture_output=True, check=True)
    theirs = pandas.read_csv(tmp_path / "set.epi.cc", sep=r"\s+").nlargest(1, "STAT").iloc[0]
    for file in (bed, bed.with_suffix(".raw")):
        ours = occam.interactions(occam.read(file)).to_frame().iloc[0]
        assert [name.split("_")[0] for name in ours.variables] == [theirs.SNP1, theirs.SNP2]
        assert ours.statistic == pytest.approx(theirs.STAT, rel=1e-4)


def test_a_raw_table_is_read_as_its_set():
    rows = [f"{n} {n} 0 0 1 {n % 2 + 1} {n % 3} {'NA' if n == 5 else n % 2}" for n in range(1, 40)]
    data = read("\n".join(["FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_T", *rows]), "set.raw")
    assert states(data) == {
        "rs1_A": ("0", "1", "2"),
        "rs2_T": (".", "0", "1"),
        "PHENOTYPE": ("control", "case"),
    }


def contents(table):
    return {name: (type(x).__mro__[-2], x.words.texts()) for name, x in table.columns.items()}


@pytest.mark.parametrize("seed", range(seeds(60)))
def test_short_cells_are_read_as_pandas_reads_them(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    rows, delimiter = rng.choice([12, 700, 2500]), rng.choice([*",;\t "])
    kinds = [
        [*"012"],
        ["0", "1", "NA"],
        ["1.5", "-2", "1.50", "10"],
        ['"a b"', '"a,b"', "é", "12345678", '""'],
        ["x", "123456789"],
        ["yes", " no", "" if delimiter != " " else "."],
        [str(n) for n in range(rng.choice([32, 33]))],
        *([['"say ""a"""', 'b"', '"two\nlines"']] if seed % 10 == 0 else []),
    ]
    columns = [rng.choice(kinds[at], rows) for at in rng.integers(len(kinds), size=6)]
    lines = [[f"v{at}" for at in range(6)], *zip(*columns, strict=True)]
    text = "\n".join(map(delimiter.join, lines)).encode()

    def outcome():
        try:
            return contents(read_file(text, "table.txt", Recipe()))
        except occam.OccamError as error:
            return str(error)

    quick = outcome()
    monkeypatch.setattr(parsing, "short_columns", lambda *_: {})
    assert quick == outcome()


def test_a_few_numbers_stay_codes_in_a_parsed_copy(tmp_path):
    table = read_file(b"a,b\n" + b"0,x\n2.5,y\nNA,x\n" * 9, "table.csv", Recipe())
    parsed.save(table, tmp_path / "copy")
    column = parsed.load(tmp_path / "copy").columns["a"]
    assert isinstance(column, FewNumbers)
    np.testing.assert_array_equal(column.values[:3], [0, 2.5, np.nan])
