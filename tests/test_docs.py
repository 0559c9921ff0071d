"""The manual's examples are true."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import occam
from jobs.limits import Limits
from occam.cli.app import app
from tests.r import run_r
from tests.samples import read
from tests.service import PATIENCE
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


def follow(page):
    """Run its commands. What it quotes after one must be in that one's lines, columns aside."""
    printed = []
    for language, block in code_blocks(page):
        if language == "sh":
            commands = map(shlex.split, block.replace("\\\n", "").splitlines())
            runs = [CliRunner().invoke(app, words) for _, *words in commands]
            assert [run.exit_code for run in runs] == [0] * len(runs), block
            printed = [line.split() for run in runs for line in run.output.splitlines()]
        elif not language:
            for quoted in block.splitlines():
                assert any(is_within(quoted.split(), line) for line in printed), quoted


def is_within(words, line):
    rest = iter(line)
    return all(word in rest for word in words)


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    return tmp_path


def test_the_tutorial_s_commands_print_what_it_says(checkout):
    follow("docs/tutorial.md")
    assert len((checkout / "predictions.csv").read_text().splitlines()) == 41
    assert "R agrees" in run_r(checkout / "for-r")


@pytest.mark.parametrize("page", ["recipes", "prediction"])
def test_a_page_s_commands_print_what_it_says(checkout, page):
    follow(f"docs/{page}.md")


def test_every_command_on_an_example_runs(checkout):
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = "".join(page.read_text("utf-8") for page in pages)
    inline = re.findall(r"`occam ([a-z-]+\s+examples/[^`]*)`", text)
    listed = re.findall(r"^occam (.* examples/.*)", pages[0].read_text("utf-8"), re.M)
    assert inline
    assert listed
    for command in (*inline, *listed):
        assert CliRunner().invoke(app, shlex.split(command)).exit_code == 0, command


def test_the_recipes_prose_is_true(checkout):
    commute = occam.read("examples/commute.txt")
    down = occam.search(commute, models="all", direction="down", levels=60)
    assert occam.search(commute, models="all", levels=10).best().name == down.best().name
    three = occam.read("examples/commute.txt", iv=["Home", "Distance", "Satisfaction"])
    table = occam.search(three, models="all", direction="down").table("models").set_index("name")
    assert (table.alpha[["HD:S", "H:DS"]] < 0.001).all()
    heart = occam.read("examples/heart.txt", iv=["Age", "Smoking", "Hypertension"])
    adjusted = occam.search(heart, models="all", start="IV:AZ:SZ:HZ", reference="start")
    assert adjusted.best().name == "IV:AZ:SHZ"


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


def test_the_scripts_for_the_site_run(service):
    if not shutil.which("curl"):
        pytest.skip("needs curl")
    token = re.search(r'id="secret">(.*?)<', Visitor(service).submit("/account/", name="docs").text)
    environment = {"PATH": os.environ["PATH"], "SITE": service.url, "TOKEN": token[1]}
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
