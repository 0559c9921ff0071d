"""The manual's examples are true."""

import re
from pathlib import Path

import pytest

import occam
from tests.samples import read

ROOT = Path(__file__).parent.parent


def code_blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.M | re.S)


@pytest.mark.parametrize(
    ("page", "printed"), [("README.md", "IV:AZ:SHZ:EZ"), ("docs/scripting.md", "IV:GNZ")]
)
def test_the_python_examples_run(page, printed, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec(dict(code_blocks(page))["python"], {})
    assert capsys.readouterr().out.split()[0] == printed


def test_the_example_file_is_read():
    data = read(code_blocks("docs/input-format.md")[0][1])
    assert (data.variables[0].states, data.sample_size) == (("old", "young"), 2)


def test_the_search_example_quotes_real_rows():
    report = occam.search(occam.read(ROOT / "examples/heart.txt"), models="all").to_csv()
    rows = [set(line.split(",")) for line in report.splitlines()]
    for quoted in code_blocks("docs/search.md")[0][1].splitlines():
        assert any(set(quoted.split()) <= row for row in rows)
