"""`occam rules`."""

import json
import signal
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest
from typer.testing import CliRunner

import occam
from occam.cli.app import app
from tests.engine.data.test_items import DATA, NAMES
from tests.service import PATIENCE

LIST = "tea,milk\n" * 30 + "tea\n" * 5 + "beer,nuts,jam\n" * 20


@pytest.fixture
def occam_rules(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"s.itl": LIST, "s.csv": LIST, "x.nam": NAMES, "x.data": DATA * 9}.items():
        Path(name).write_text(text)
    return lambda line: CliRunner().invoke(app, ["rules", *line.split()])


def test_the_command_is_the_function(occam_rules):
    flags = "--top 3 --max-size 2 --rank-by lift --m 2 --filter none --lhs tea,beer --lhs jam"
    found = occam_rules(f"s.csv --item-list {flags} --holdout-file s.itl --tests positive,partial")
    options = {"top": 3, "max_size": 2, "rank_by": "lift", "m": 2, "filter": "none"}
    more = {"lhs": ["tea,beer", "jam"], "holdout_file": "s.itl", "tests": ["positive", "partial"]}
    assert found.stdout == occam.rules("s.csv", item_list=True, **options, **more).to_text()
    assert "say that the file is an item list" in occam_rules("s.csv").stderr
    assert occam_rules("s.itl --top 1 --rhs tea --lhs tea --table patterns").stdout.startswith(
        "Rank,If"
    )


def test_names_and_data_find_each_other(occam_rules):
    reports = {occam_rules(line).stdout for line in ("x.nam", "x.data", "x.data --names x.nam")}
    assert len(reports) == 1
    assert "Age<18" in reports.pop()
    assert "would overwrite x.nam" in occam_rules("x.data -o x.nam").stderr


def test_sigusr1_writes_a_snapshot_and_ctrl_c_keeps_the_best_so_far(tmp_path):
    endless = pandas.DataFrame(np.random.default_rng(0).integers(2, size=(3000, 80)))
    endless.add_prefix("v").to_csv(tmp_path / "noise.csv", index=False)
    line = "rules noise.csv --filter insignificant --rank-by lift --max-size 9 -o best.json"
    command, output = [sys.executable, "-m", "occam", *line.split()], tmp_path / "best.json"
    # A shell's background job ignores SIGINT, and so would its children.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(
        command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=heed
    ) as running:
        try:
            deadline, found = time.monotonic() + PATIENCE, []
            while not catches_sigusr1(running.pid):
                assert time.monotonic() < deadline
                time.sleep(0.05)
            while not found:
                running.send_signal(signal.SIGUSR1)
                assert running.stderr.readline() == "Wrote a snapshot.\n"
                found = json.loads(output.read_text())["blocks"]["patterns"]["rows"]
            output.unlink()
            running.send_signal(signal.SIGINT)
            assert running.wait(PATIENCE) == 130
        finally:
            running.kill()
    report = json.loads(output.read_text())
    assert not report["complete"]
    assert report["blocks"]["patterns"]["rows"][0]["lift"] >= found[0]["lift"]


def catches_sigusr1(pid):
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> signal.SIGUSR1 - 1 & 1


def test_a_prepared_holdout_never_loses_its_frequencies():
    frame = pandas.DataFrame({"a": [*"xxyy"], "b": [*"uvuv"], "people": [40, 10, 10, 40]})
    weighted = occam.read(frame, weight="people")
    result = occam.rules(frame, weight="people", holdout_file=weighted)
    assert "Passed on 100 holdout cases" in result.to_text()
    with pytest.raises(occam.DataError, match="frequencies that the first file lacks"):
        occam.rules(frame, iv=["a", "b"], holdout_file=weighted)
