"""Reading a table from its text, as `occam.read` reads a file."""

from pathlib import Path

import pandas
import pytest

import occam
from engine.analyses.learning import prepared
from engine.io.formats import read_file
from occam.reading import recipe_of

FILES = Path(__file__).parent / "files"  # made up, and saved by openpyxl, LibreOffice and PSPP
SHORT_AND_LONG = pytest.mark.parametrize("times", [1, 120], ids=["short", "long"])


def csv_of(**columns):
    """A shorter column is repeated. Cells are written as they are given."""
    rows = max(map(len, columns.values()))
    cells = {name: [own[at % len(own)] for at in range(rows)] for name, own in columns.items()}
    return pandas.DataFrame(cells, dtype=object).to_csv(index=False)


def read(content, name="table.csv", **keywords):
    content, recipe = content.encode() if isinstance(content, str) else content, recipe_of(keywords)
    return occam.Dataset._of(prepared(read_file(content, name, recipe), recipe))


def states(data):
    """Each variable's states as they were read, with any gaps as a dot."""
    return {variable.name: variable.states for variable in data._study.observed.variables}


def told(data):
    return " ".join(data.notices)


def asked(content, **keywords):
    """The one question about this file, and the data that each of its answers gives."""
    with pytest.raises(occam.QuestionError) as raised:
        read(content, **keywords)
    (question,) = raised.value.questions
    return question, [read(content, **keywords | own["settings"]) for own in question["answers"]]
