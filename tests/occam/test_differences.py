"""Reports side by side, and a whole recipe from a file, in Python and by command."""

import json

import pytest
from typer.testing import CliRunner

import occam
from occam.cli.app import app
from tests.samples import cohort


def test_only_the_rows_and_columns_that_differ_are_shown(tmp_path):
    data = occam.read(cohort(), dv="ill")
    first, second = (occam.fit(data, x) for x in ("ill ~ dose", "ill ~ dose + smoking"))
    found = occam.differences(first, second)
    ratios = found.table("of_odds_ratios").set_index("term")
    for side, result in (("first", first), ("second", second)):
        own = result.table("odds_ratios").set_index("term").odds_ratio
        assert ratios[f"odds_ratio_{side}"].dropna().to_dict() == own.to_dict()

    files = [tmp_path / name for name in ("a.json", "b.json")]
    first.to_json(files[0])
    second.to_json(files[1])
    done = CliRunner().invoke(app, ["differences", *map(str, files), "--table", "of_odds_ratios"])
    assert done.stdout.splitlines() == found.table_csv("of_odds_ratios").splitlines()
    same = occam.differences(first, files[0])
    assert same.summary == [
        "The answers agree.",
        "The reports differ in 0 settings and 0 tables of results.",
    ]


def test_a_recipe_file_holds_where_keywords_are_silent(tmp_path):
    (file := tmp_path / "r.json").write_text(json.dumps({"dv": "ill", "where": "dose > 5"}))
    frame = cohort()
    assert (
        occam.read(frame, recipe=file).sample_size
        == occam.read(frame, dv="ill", where="dose > 5").sample_size
    )
    assert (
        occam.read(frame, recipe=file, where="").sample_size
        == occam.read(frame, dv="ill").sample_size
    )
    file.write_text("[1")
    with pytest.raises(occam.OptionError, match="not a recipe"):
        occam.read(frame, recipe=file)
