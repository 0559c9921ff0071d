"""Saved models and stored reports."""

import json
from contextlib import suppress

import pytest

import occam
from engine.analyses.saved_models import read_model
from engine.report.json_format import from_json
from tests.fuzz.mutator import LONG, fuzz
from tests.samples import SLEEP, cohort, read

NEW = cohort(6, seed=1).assign(site=["moon", "east"] * 3)


@pytest.fixture(scope="module")
def results():
    frame, columns = cohort(120), {"dv": "ill", "iv": ["dose", "smoking"]}
    data = occam.read(frame, **columns)
    fit = occam.fit(data, "IV:DoseZ:SmokingZ", threshold=0.4)
    layered = occam.read(
        frame,
        dv="ill",
        iv=["risk", "old", "site"],
        derive={"old": "age > 50"},
        merge={"site": "far = north | south"},
        predicted={"risk": (fit.predictor, "yes")},
        missing=["-99"],
    )
    return {
        "fit": fit,
        "layered": occam.sb_fit(layered, "IV:RiskZ:Old{TRUE}SiteZ"),
        "average": occam.average(data),
        "logistic": occam.logistic(data),
        "smooth": occam.smooth(data, cross_validate=False),
        "tree": occam.cta(data, shuffles=100),
    }


def whole_file(error, case):
    return "occamweb" in error.cause


@pytest.mark.parametrize("kind", ["fit", "layered", "average", "logistic", "smooth", "tree"])
def test_a_damaged_model_is_refused_or_predicts(results, kind, tmp_path):
    results[kind].save(tmp_path / "model.json")
    saved = (tmp_path / "model.json").read_text("utf-8")

    def use(content):
        model = occam.Model(read_model(content))
        model.save(tmp_path / "again.json")
        with suppress(occam.OccamError):  # it may now need another column
            result = occam.predict(model, NEW)
            assert result.to_frame().filter(regex="^p_").notna().all(axis=None)
            assert result.to_json().encode()
        with suppress(occam.OccamError):
            assert occam.read(NEW, dv="ill", predicted={"again": model}).variables

    fuzz(lambda m: m.json(saved), use, 8, whole_file)


def test_a_damaged_report_is_read_or_refused(results):
    searched = occam.search(read(SLEEP), levels=1)
    stored = [each.to_json() for each in (searched, *results.values())]
    fuzz(lambda m: m.json(m.choice(stored)), from_json, 15, whole_file)


@pytest.mark.parametrize(
    "changes",
    [
        {"analysis": "rules"},
        {"options": {"models": 3}},
        {"options": {"colour": "red"}},
        {"recipe": {"iv": [[]]}},
        {"recipe": {"dv": "\ud800"}},
        {"threshold": ""},
        {"sizes": [1e308, 1e308]},
    ],
    ids=ascii,
)
def test_what_would_fail_later_is_refused_at_once(results, changes, tmp_path):
    results["fit"].save(path := tmp_path / "model.json")
    with pytest.raises(occam.DataError, match="changed"):
        read_model(json.dumps(json.loads(path.read_bytes()) | changes).encode())


def test_a_variable_that_is_pinned_twice_is_refused(results, tmp_path):
    results["layered"].save(path := tmp_path / "model.json")
    whole = json.loads(path.read_bytes())
    for component in whole["rule"]["components"]:
        component["pins"] *= 20
    with pytest.raises(occam.DataError, match="changed"):
        read_model(json.dumps(whole).encode())


@pytest.mark.parametrize("parse", [read_model, from_json])
@pytest.mark.parametrize("content", [b"[" * LONG, b"9" * LONG, b"{}"], ids=["deep", "long", "bare"])
def test_other_json_is_refused(parse, content):
    with pytest.raises(occam.DataError, match="occamweb"):
        parse(content)
