"""`occam oda` and `occam cta`, and a tree in the other commands."""

import io
import json
import shlex
from pathlib import Path

import pandas
import pytest
from typer.testing import CliRunner

import occam
from occam.cli.app import app
from tests.reference import near
from tests.samples import cohort

TOWNS = {"a": 10, "b": 10, "c": 50, "d": 90}


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort().to_csv("c.csv", index=False)
    cohort(40, 1).drop(columns="ill").to_csv("new.csv", index=False)
    return lambda line: CliRunner().invoke(app, shlex.split(line))


def data(**recipe):
    return occam.read("c.csv", dv="ill", **recipe)


def frame_of(found):
    assert found.exit_code == 0, found.stderr
    return pandas.read_csv(io.StringIO(found.stdout))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        ("--range-test --event no --alpha 0.1", {"range_test": True, "event": "no", "alpha": 0.1}),
        (
            "--direction 'dose: yes < no' --direction 'smoking: no = never; yes = now and then'",
            {
                "directions": {
                    "dose": ["yes", "no"],
                    "smoking": {"never": "no", "now and then": "yes"},
                }
            },
        ),
        (
            "--attribute site --ordered site --no-prior-weighting --no-leave-one-out",
            {"attributes": ["site"], "ordered": ["site"]}
            | {"prior_weighting": False, "leave_one_out": False},
        ),
        (
            "--categorical age --monte-carlo --shuffles 500 --stop-early",
            {"categorical": ["age"], "monte_carlo": True, "shuffles": 500, "stop_early": True},
        ),
    ],
)
def test_oda_is_the_function(command, flags, options):
    assert command(f"oda c.csv --dv ill {flags}").stdout == occam.oda(data(), **options).to_text()


def test_the_range_test_ranks_and_a_direction_is_obeyed(command):
    rows = [f"{town},yes,{yes}\n{town},no,{100 - yes}" for town, yes in TOWNS.items()]
    Path("t.csv").write_text("\n".join(["town,ill,count", *rows]))
    line = "oda t.csv --dv ill --weight count"
    assert "town ranks d > c > (a, b)" in command(f"{line} --range-test").stdout
    assert "town ranks (a, b) > c > d" in command(f"{line} --range-test --event no").stdout
    found = command(f"{line} --direction 'town: yes = a | b; no = c | d' --format json")
    (rule,) = json.loads(found.stdout)["blocks"]["rules"]["rows"]
    assert rule["ess"] == near(100 * (20 / 160 + 60 / 240 - 1))


@pytest.mark.parametrize(
    ("flags", "options"),
    [
        ("", {}),
        (
            "--growth greedy --no-prune --min-leaf 9 --max-depth 3 --stable",
            {"growth": "greedy", "prune": False, "min_leaf": 9, "max_depth": 3, "stable": True},
        ),
        (
            "--attribute dose --attribute site --categorical dose --ordered site --event no",
            {"attributes": ["dose", "site"], "categorical": ["dose"]}
            | {"ordered": ["site"], "event": "no"},
        ),
    ],
)
def test_cta_and_its_validation_are_the_functions(command, flags, options):
    assert command(f"cta c.csv --dv ill {flags}").stdout == occam.cta(data(), **options).to_text()
    found = command(f"validate c.csv --dv ill --analysis cta --folds 3 {flags}")
    assert found.stdout == occam.validate(data(), analysis="cta", folds=3, **options).to_text()


@pytest.mark.parametrize("making", ["cta", "validate --analysis cta --folds 2"])
def test_a_saved_tree_predicts_and_gives_its_stage(command, making):
    assert command(f"{making} c.csv --dv ill --save tree.json").exit_code == 0
    tree = occam.cta(data())
    found, expected = frame_of(command("predict tree.json new.csv")), tree.predict("new.csv")
    assert list(found.prediction) == list(expected.prediction)
    assert found.p_yes.to_numpy() == near(expected.p_yes.to_numpy())
    pandas.testing.assert_series_equal(found.stage, expected.stage)
    line = "oda c.csv --dv ill --predicted stage=tree.json:stage --attribute stage --table rules"
    assert frame_of(command(line)).Cases[0] == tree.to_frame().cases.sum()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("oda --direction dose", 'must be like "age: no < yes"'),
        ("oda --direction 'dose: no < maybe'", "--direction"),
        ("oda --attribute dos", "--attribute"),
        ("cta --min-leaf 0", "--min-leaf"),
        ("cta --max-depth 11", "from 1 to 10"),
        ("cta --event maybe", "--event"),
        ("cta --categorical age --ordered age", "listed as categorical too"),
        ("validate --min-leaf 5", "--min-leaf"),
    ],
)
def test_a_wrong_option_is_named(command, line, message):
    found = command(f"{line} c.csv --dv ill")
    assert (bool(found.exit_code), found.stdout) == (True, "")
    assert message in found.stderr
