"""The manual's examples are true."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from jobs.limits import Limits
from occam.cli.app import app
from tests.r import run_r
from tests.samples import read
from tests.service import PATIENCE, Service
from tests.visitor import Visitor

ROOT = Path(__file__).parent.parent


def code_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    ("page", "printed"),
    [
        ("README.md", "IV:AZ:SHZ:EZ"),
        ("docs/scripting.md", "IV:GNZ"),
        ("docs/tutorial.md", "IV:BmiZ:GlucoseZ:FamilyhiZ"),
    ],
)
def test_the_python_examples_run(page, printed, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(dict(code_blocks(page))["python"], {})
    assert capsys.readouterr().out.split()[0] == printed


def test_the_tutorial_s_commands_print_what_it_says(tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    printed = ""
    for language, block in code_blocks("docs/tutorial.md"):
        if language == "sh":
            printed = subprocess.check_output(
                ["bash", "-ec", block],
                cwd=tmp_path,
                env=environment,
                stderr=subprocess.STDOUT,
                text=True,
            )
        elif not language:
            assert set(block.splitlines()) <= set(printed.splitlines())
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 41
    assert "R agrees" in run_r(tmp_path / "for-r")


def test_the_example_file_is_read():
    data = read(code_blocks("docs/input-format.md")[0][1])
    assert (data.variables[0].states, data.sample_size) == (("old", "young"), 2)


def first_command(page):
    """The text and the HTML of the first command that the page quotes."""
    line = re.search(
        r"`occam ([a-z-]+ examples/.*?)(?: -o \S+)?`", (ROOT / page).read_text("utf-8")
    )
    return [
        CliRunner().invoke(app, [*line[1].split(), "--format", each]).stdout
        for each in ("text", "html")
    ]


@pytest.mark.parametrize("page", ["search", "state-based", "compare", "averaging", "rules", "oda"])
def test_an_example_quotes_real_lines(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    lines = [set(line.split()) for line in first_command(f"docs/{page}.md")[0].splitlines()]
    for quoted in code_blocks(f"docs/{page}.md")[0][1].splitlines():
        assert any(set(quoted.split()) <= line for line in lines)


def test_the_fit_example_quotes_real_odds_ratios(monkeypatch):
    monkeypatch.chdir(ROOT)
    rows = first_command("docs/fit.md")[1].split("<tr>")
    quoted = re.findall(r"^\| (\w+ = .*) \|$", (ROOT / "docs/fit.md").read_text("utf-8"), re.M)
    assert quoted
    for line in quoted:
        assert any(all(f">{cell}<" in row for cell in line.split(" | ")) for row in rows)


def test_the_scripts_for_the_site_run(tmp_path):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    with Service(tmp_path) as site:
        token = re.search(
            r'id="secret">(.*?)<', Visitor(site).submit("/account/", name="docs").text
        )
        environment = {"PATH": os.environ["PATH"], "SITE": site.url, "TOKEN": token[1]}
        for _, script in code_blocks("docs/api.md"):
            printed = subprocess.check_output(
                ["bash", "-ec", script], cwd=ROOT, env=environment, timeout=PATIENCE
            )
            assert b"IV:AZ:SHZ:EZ" in printed


def test_the_documented_limits_are_the_defaults():
    rows = re.findall(
        r"^\| `OCCAM_(\w+)`( †)? \|.* \| ([\d,]+) \|$",
        (ROOT / "docs/deployment.md").read_text("utf-8"),
        re.M,
    )
    documented = {
        name.lower(): (bool(embedded), float(value.replace(",", "")))
        for name, embedded, value in rows
    }
    for name, value in vars(Limits.from_environment(production=True)).items():
        assert documented[name] == (
            bool(getattr(Limits.from_environment(production=False), name)),
            value,
        )
