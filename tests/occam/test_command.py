import json
import os
import re
import shlex
import subprocess
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from occam.cli.app import app
from tests.samples import SLEEP, wide_file, zipped
from tests.service import OCCAM


@pytest.fixture
def occam(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("os.path.expanduser", lambda path: str(path).replace("~", str(tmp_path)))
    (tmp_path / "sleep.txt").write_text(SLEEP, "utf-8")
    (tmp_path / "bad.txt").write_text(SLEEP.replace("60", "6O"), "utf-8")
    return lambda line: CliRunner().invoke(app, line.split(), catch_exceptions=False)


@pytest.mark.parametrize("file_format", ["text", "csv", "json", "html"])
def test_each_format_echoes_settings_and_names(occam, file_format):
    done = occam(f"search sleep.txt --models all --format {file_format}")
    assert (done.exit_code, done.stderr) == (0, "")
    assert all(text in done.stdout for text in ("IV:DZ:SZ", "Search Width", "Café drinks"))


def test_the_suffix_of_the_output_chooses_the_format(occam, tmp_path):
    assert occam("search sleep.txt --levels 1 --output out.json").stdout == ""
    assert len(json.loads((tmp_path / "out.json").read_bytes())["blocks"]["models"]["rows"]) == 3


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("bad.txt", 'bad.txt: Line 10: The count "6O" is not a number.\n    no late 0 6O'),
        ("absent.txt", "absent.txt: No such file"),
        ("sleep.txt --start IV:QZ", '--start: No variable in use has the abbreviation "Q"'),
        ("sleep.txt --alpha-threshold 2", "--alpha-threshold: Must be between 0 and 1"),
        ("sleep.txt --models some", "'some' is not one of"),
        ("sleep.txt --output sleep.txt", "would overwrite"),
        ("sleep.txt --output=~/sleep.txt", "would overwrite"),
        ("sleep.txt --output report.xlsx", "but not .xlsx"),
        ("sleep.txt --output no/folder.csv", "a folder that exists"),
    ],
)
def test_bad_input_gives_a_message_and_no_report(occam, line, message):
    done = occam(f"search {line}")
    assert done.exit_code
    assert done.stdout == ""
    assert message in done.stderr


@pytest.mark.parametrize("file_format", ["text", "csv", "json", "html"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("fit sleep.txt IV:DZ:SZ IV:DZ --negative-state 0 --gephi", "Sensitivity"),
        ("sb-fit sleep.txt IV:S{night}Z:Z --layout sugiyama", "Shift = night predicts"),
        ("sb-search sleep.txt --models all --max-order 1", "IV:D{no}Z:S{day}Z:Z"),
        ("compare pairs.zip --all-columns", "Hellinger"),
        ("compare sleep.txt sleep.txt", "differ by 0.0 percentage points"),
    ],
)
def test_each_analysis_in_each_format(occam, tmp_path, line, expected, file_format):
    (tmp_path / "pairs.zip").write_bytes(zipped({"xA.txt": SLEEP, "xB.txt": SLEEP}))
    done = occam(f"{line} --format {file_format}")
    assert (done.exit_code, done.stderr) == (0, "")
    assert expected in done.stdout


def test_one_table_and_a_zip_of_all(occam, tmp_path):
    table = occam("fit sleep.txt IV:DZ --table odds_ratios").stdout
    assert table.startswith("Term,Against,Odds ratio,")
    occam("fit sleep.txt IV:DZ -o all.zip")
    with zipfile.ZipFile(tmp_path / "all.zip") as archive:
        assert {"sleep.csv", "IV_DZ.pdf", "sleep-roc.pdf"} <= set(archive.namelist())
        assert archive.read("tables/odds_ratios.csv").decode("utf-8-sig") == table


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit sleep.txt IV:QZ", 'Error: No variable in use has the abbreviation "Q"'),
        ("fit sleep.txt IV:DZ --table risk", "--table: Must be one of"),
        ("fit sleep.txt IV:DZ --format zip", "needs --output"),
        ("sb-search wide.txt", "Run it with --max-order 4."),
        ("compare sleep.txt", "sleep.txt: The file is not a zip archive"),
        ("compare sleep.txt bad.txt", "Error: Line 10: In bad.txt: The count"),
        ("compare bad.txt sleep.txt -o sleep.txt", "would overwrite"),
    ],
)
def test_other_commands_explain_bad_input(occam, tmp_path, line, message):
    (tmp_path / "wide.txt").write_text(wide_file(20, 50, dv=0))
    done = occam(line)
    assert (done.exit_code, done.stdout) == (1, "")
    assert message in done.stderr


def test_the_report_is_utf8_whatever_the_locale(occam):
    environment = os.environ | {"PYTHONIOENCODING": "ascii"}
    done = subprocess.run([*OCCAM, "search", "sleep.txt"], capture_output=True, env=environment)
    assert (done.returncode, done.stderr) == (0, b"")
    assert "Café".encode() in done.stdout


def test_a_terminal_shows_progress_apart_from_the_report(tmp_path):
    pty = pytest.importorskip("pty", reason="needs a Unix terminal")
    (tmp_path / "wide.txt").write_text(wide_file(8, 100))
    screen, terminal = pty.openpty()
    command = [*OCCAM, "search", tmp_path / "wide.txt"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    report = subprocess.check_output(command, stderr=terminal, env=environment)
    os.set_blocking(screen, False)
    assert b"Writing the report" in os.read(screen, 10**5)
    assert b"Level 7 of 7" not in report
    os.close(screen), os.close(terminal)


def test_a_question_gives_flags_that_answer_it(occam, tmp_path):
    rows = "".join(f"{20 + n},{n % 4 or 'none'},{n % 2}\n" for n in range(40))
    (tmp_path / "a.csv").write_text("age,cups a day,ill\n" + rows + "999,1,0\n" * 3)
    for command in ("check", "search"):
        done = occam(f"{command} a.csv --dv ill")
        assert done.exit_code == 1
        assert 'Error: a.csv: Line 2: cups a day has "none"' in done.stderr
        assert "Line 42: age has 999 in 3 rows" in done.stderr
    flags = shlex.split(" ".join(re.findall(r"(?:means 0|Yes, it is missing): (.*)", done.stderr)))
    assert flags == ["--zero", "cups a day=none", "--missing", "age=999"]
    done = CliRunner().invoke(app, ["check", "a.csv", "--dv", "ill", *flags])
    assert "43 cases, with 2 predictors of ill" in done.stdout


def test_a_second_outcome_is_taken_and_a_second_group_refused(occam):
    assert "IV:S:Z" in occam("search sleep.txt --dv Shift --dv Z").stdout
    done = occam("search sleep.txt --group Shift --group Z")
    assert (done.exit_code, "--group: Only one column can be the group" in done.stderr) == (1, True)


def test_how_a_file_is_read_has_flags(occam, tmp_path):
    (tmp_path / "a.csv").write_bytes("Я,1\nЩ,2\n".encode("cp1251") * 9)
    done = occam("check a.csv --encoding cp1251 --header-row 0 --last-row 10")
    assert ("10 cases" in done.stdout, "Я: 5" in done.stdout) == (True, True)
    (tmp_path / "gaps.txt").write_text(SLEEP + "no day . 32\n", "utf-8")
    assert "468 cases" in occam("search gaps.txt --format methods").stdout
    assert "500 cases" in occam("search gaps.txt --format methods --missing-outcome state").stdout


def test_a_long_model_name_is_written_as_html_with_no_settings_of_a_site(tmp_path):
    (file := tmp_path / "wide.txt").write_text(wide_file(60, 50))
    environment = {k: v for k, v in os.environ.items() if k != "DJANGO_SETTINGS_MODULE"}
    arguments = ["search", file, "--levels", "1", "-o", tmp_path / "report.html"]
    subprocess.run([*OCCAM, *arguments, "--start", "top"], env=environment, check=True)
    assert "…</summary>" in (tmp_path / "report.html").read_text()
    model = "diabetes ~ age + bmi*glucose"
    cohort = Path(__file__).parents[2] / "examples" / "cohort.csv"
    arguments = ["fit", cohort, model, "-o", tmp_path / "fit.html"]
    subprocess.run([*OCCAM, *arguments], env=environment, check=True)
    assert 'class="contents"' in (tmp_path / "fit.html").read_text()
