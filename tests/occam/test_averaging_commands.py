"""`occam average` and `occam logistic`, and their validation."""

import json

import pytest
from typer.testing import CliRunner

import occam
from occam.cli.app import app
from tests.samples import cohort


@pytest.fixture
def occam_on_cohort(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cohort().to_csv("c.csv", index=False)
    return lambda command, rest: CliRunner().invoke(
        app, [command, "c.csv", "--dv", "ill", *rest.split()]
    )


@pytest.mark.parametrize(
    ("command", "flags", "options"),
    [
        ("average", "--models loopless --no-window", {"models": "loopless", "window": False}),
        (
            "average",
            "--width 1 --levels 1 --complete-window --odds 5 --strict",
            {"width": 1, "levels": 1, "complete_window": True, "odds": 5, "strict": True},
        ),
        (
            "logistic",
            "--event no --baseline site=west --prior 0.3 --prior site=0.9 --force age "
            "--categorical age",
            {
                "event": "no",
                "baselines": {"site": "west"},
                "prior": 0.3,
                "priors": {"site": 0.9},
                "force": "age",
                "categorical": "age",
            },
        ),
    ],
)
def test_the_commands_are_the_functions(occam_on_cohort, command, flags, options):
    data = occam.read("c.csv", dv="ill")
    expected = getattr(occam, command)(data, **options)
    found = occam_on_cohort(command, f"{flags} --format json --save m.json")
    assert json.loads(found.stdout) == json.loads(expected.to_json())
    predicted = CliRunner().invoke(app, ["predict", "m.json", "c.csv"]).stdout
    assert predicted == occam.predict(expected.predictor, "c.csv").cases_csv()
    validated = occam_on_cohort("validate", f"--analysis {command} {flags} --folds 2 --format csv")
    assert validated.stdout == occam.validate(data, analysis=command, folds=2, **options).to_csv()


@pytest.mark.parametrize(
    ("command", "flags", "message"),
    [
        ("logistic", "--prior age>=65=0.9", 'no column "age>=65"'),
        ("logistic", "--prior age=high", "--prior: Must be a number from 0 to 1, not 'high'"),
        ("logistic", "--baseline site=up", '--baseline: site has no state "up"'),
        ("average", "--exhaustive --levels 2", "--levels: This has no use"),
        ("validate", "--force age", "--force: This doesn't apply to Search"),
        ("validate", "--analysis logistic --width 2", "--width: This doesn't apply to Logistic"),
    ],
)
def test_a_wrong_option_is_named(occam_on_cohort, command, flags, message):
    assert message in occam_on_cohort(command, flags).stderr
