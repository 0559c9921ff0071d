"""The analysis that CONTRIBUTING.md adds works."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

from engine.analyses.analysis import Analysis
from engine.analyses.registry import ANALYSES
from tests.samples import SLEEP, read


@pytest.fixture
def modules(monkeypatch):
    text = (Path(__file__).parent.parent / "CONTRIBUTING.md").read_text("utf-8")
    monkeypatch.setitem(sys.modules, "engine.analyses.rare", ModuleType("rare"))
    found = []
    for path, code in re.findall(r"^```python\n# (\S+)\.py\n(.*?)^```", text, re.M | re.S):
        found.append(module := ModuleType(path.replace("/", ".")))
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
    return found


@pytest.mark.django_db
def test_its_options_reach_its_report(modules, monkeypatch, rf):
    options, _, forms = modules
    analysis = Analysis("Rare states", options.RareOptions, "rare.run:rare")
    monkeypatch.setitem(ANALYSES, "rare", analysis)
    request = rf.get("/")
    request.user = None
    assert "1 or more" in forms.RareForm(request, {"under": 0}).errors["under"][0]
    form = forms.RareForm(request, {"under": 10**6})
    assert "under" not in form.errors
    report = analysis.run(read(SLEEP), form.options(), None).report()
    assert report.headline == "Rare states: 7."
