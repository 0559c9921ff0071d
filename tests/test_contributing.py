"""The analysis that CONTRIBUTING.md adds works through every way in."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest
import typer
from typer.testing import CliRunner

import occam
from engine.analyses.registry import ANALYSES, Analysis
from occam.cli.analyses import command_of
from tests.samples import SLEEP, read

TEXT = (Path(__file__).parent.parent / "CONTRIBUTING.md").read_text("utf-8")


@pytest.fixture
def form(monkeypatch):
    """Follow the page: the package, the registry line, and then the layout."""
    monkeypatch.setitem(sys.modules, "engine.analyses.rare", ModuleType("rare"))
    names = {"Analysis": Analysis}
    for path, code in re.findall(r"^```python\n# (\S+)\.py\n(.*?)^```", TEXT, re.M | re.S):
        if path.startswith("occamweb"):
            line = re.search(r'`"rare": (.*?)`', TEXT)[1]
            monkeypatch.setitem(ANALYSES, "rare", eval(line, names))
        module = ModuleType(path.replace("/", "."))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
        names |= vars(module)
    return names["RareForm"]


def test_it_has_a_function(form):
    assert occam.rare(read(SLEEP), under=10**6).summary == ["Rare states: 7."]
    with pytest.raises(occam.OptionError, match="under: Must be a whole number, 1 or more"):
        occam.rare(read(SLEEP), under=0)


def test_it_has_a_command(form, tmp_path):
    (file := tmp_path / "sleep.txt").write_text(SLEEP, "utf-8")
    (app := typer.Typer()).command()(command_of("rare"))
    done = CliRunner().invoke(app, [str(file), "--under", "1000000", "--ignore", "Shift"])
    assert "Rare states: 4." in done.output


@pytest.mark.django_db
def test_it_has_a_form_and_a_schema(form, rf, client):
    request = rf.get("/")
    request.user = None
    assert "1 or more" in form(request, {"under": 0}).errors["under"][0]
    filled = form(request, {"under": 9})
    assert ("under" in filled.errors, filled.options()) == (False, {"under": 9})
    listed = {each["name"]: each for each in client.get("/api/v1/analyses").json()}
    assert listed["rare"]["options"]["properties"]["under"]["minimum"] == 1
