"""The export to R repeats a Fit's effects and a search's further columns."""

import numpy as np
import pytest

import occam
from engine.analyses.search.options import FURTHER_COLUMNS
from tests.effect_cases import cases, fitted
from tests.r import run_r


def with_gaps():
    frame, rng = cases(500), np.random.default_rng(1)
    return frame.assign(**{x: frame[x].mask(rng.random(500) < 0.08) for x in ("dose", "smoker")})


SURVEY = {"sampling_weight": "w", "strata": "stratum", "group": "unit"}


@pytest.mark.parametrize("recipe", [{}, SURVEY], ids=["simple", "survey"])
@pytest.mark.parametrize("frame", [cases, with_gaps])
@pytest.mark.parametrize(
    ("formula", "checked"),
    [
        ("ill ~ dose + sex*smoker", ["with sex = m and smoker = yes", "Crude", "Trend of yes"]),
        ("grade ~ dose + smoker", ["Risk of c with smoker = yes, log ratio, half its 95%"]),
        ("~ dose*smoker + sex*smoker", ["Residual of", "smoker = yes, standard error"]),
    ],
)
def test_the_export_to_r_checks_the_effects(formula, checked, frame, recipe, tmp_path):
    fitted(formula, frame(), **recipe).export_r(tmp_path)
    printed = run_r(tmp_path)
    assert [each for each in checked if each not in printed] == []
    assert ("Complete cases" in printed) == (frame is with_gaps and formula[0] != "~")


@pytest.mark.parametrize("frame", [cases, with_gaps])
def test_residuals_of_several_outcomes_follow_a_design(frame, tmp_path):
    data = occam.read(frame(), dv=["ill", "sex"], iv=["dose", "smoker"], **SURVEY)
    occam.fit(data, "~ ill*dose + sex*smoker").export_r(tmp_path)
    assert run_r(tmp_path).count("Residual of") == 24


@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ({"dv": "ill"}, {}),
        ({"dv": "grade"}, {"reference": "top"}),
        ({}, {"start": "~ dose*sex", "reference": "start"}),
        ({"dv": ["ill", "grade"]}, {}),
        ({}, {"impossible": "dose == 5 & sex == 'f'"}),
    ],
)
def test_the_export_to_r_checks_the_further_columns(recipe, options, tmp_path):
    data = occam.read(cases(400), iv=["dose", "sex", "smoker"], **recipe)
    occam.search(data, models="all", columns=FURTHER_COLUMNS, **options).export_r(tmp_path)
    checked = {line.split(":")[0] for line in run_r(tmp_path).splitlines()}
    assert checked >= {"transmission", "aic_whole", "bic_whole", "aicc", "length", "power", "beta"}
    assert ("auc" in checked) == (recipe == {"dv": "ill"})
