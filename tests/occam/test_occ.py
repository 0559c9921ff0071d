import subprocess
import sys
from pathlib import Path

import pytest

from occam.occ import run
from tests.samples import SLEEP


@pytest.fixture
def occ(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def command(line, text=SLEEP):
        Path("data.txt").write_text(text, "utf-8")
        return run(line.split()), " ".join(capsys.readouterr().out.split())

    return command


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("data.txt", "ID MODEL Level H dDF dLR Alpha Inf dAIC dBIC Inc.Alpha Prog."),
        ("data.txt", "Search Width 3 Search Levels 3 Search Sorted By Information"),
        ("-L 1 -w2 data.txt", "Search Width 2 Search Levels 1"),
        ("data.txt --search-levels=2 --alpha-threshold=0.01 -I 500 -i 0.1", "Alpha Threshold 0.01"),
        ("-a fit -m IV:DZ data.txt", "Model IV:DZ (Directed System)"),
        ("--action=fit --short-model=IV:SZ data.txt", "Conditional DV (%) for IV:SZ"),
        ("-x data.txt", "The unknown flag -x was skipped"),
        ("--colour=red data.txt", ":colour was skipped"),
    ],
)
def test_the_old_flags(occ, line, expected):
    status, printed = occ(line)
    assert (status, expected in printed, "Elapsed time:" in printed) == (0, True, True)


def test_the_files_directives_beat_the_flags(occ):
    text = ":action\nfit\n:short-model IV:SZ\n" + SLEEP
    assert "Model IV:SZ (Directed" in occ("-a search -m IV:DZ data.txt", text)[1]


@pytest.mark.parametrize(
    ("line", "text", "expected"),
    [
        ("", SLEEP, "usage: occ"),
        ("-a fit data.txt", SLEEP, "ERROR: A fit needs a model"),
        ("-L many data.txt", SLEEP, "In the flags: :search-levels must be a whole number"),
        ("absent.txt", SLEEP, "ERROR: absent.txt: No such file"),
        ("data.txt", SLEEP.replace("60", "6O"), "ERROR: Line 10: In data.txt: The count"),
        ("data.txt", "My title\n" + SLEEP, "ERROR: Line 1: In data.txt:"),
    ],
    ids=range(6),
)
def test_errors_go_to_standard_output(occ, line, text, expected):
    status, printed = occ(line, text)
    assert (status, expected in printed) == (1, True)


def test_it_is_installed():
    assert b"usage: occ" in subprocess.check_output(
        [Path(sys.executable).with_name("occ"), "--help"]
    )


def test_rows_with_no_outcome_are_left_out_unless_a_flag_keeps_them(occ):
    text = SLEEP + "no day . 32\n"
    assert "Sample Size 468" in occ("data.txt", text)[1]
    assert "Sample Size 500" in occ("--missing-outcome state data.txt", text)[1]
