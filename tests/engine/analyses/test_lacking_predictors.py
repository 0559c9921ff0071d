"""A case with a blank or unknown predictor is predicted from its others."""

from itertools import product

import numpy as np
import pandas
import pytest
from scipy.special import expit

import occam
from tests.r import run_r
from tests.seeds import seeds


def patients(seed, rows=2000):
    """Smokers are mostly men, and their girth goes with their weight."""
    rng = np.random.default_rng(seed)
    smoker, weight = rng.random(rows) < 0.15, rng.normal(80, 10, rows)
    male, girth = rng.random(rows) < np.where(smoker, 0.8, 0.4), weight + rng.normal(0, 5, rows)
    risk = expit(-3 + 4 * smoker + 1.2 * male + 0.12 * (girth - 80) - 0.08 * (weight - 80))
    return pandas.DataFrame(
        {
            "smoker": np.where(smoker, "yes", "no"),
            "sex": np.where(male, "m", "f"),
            "weight": weight.round(1),
            "girth": girth.round(1),
            "ill": np.where(rng.random(rows) < risk, "yes", "no"),
        }
    )


@pytest.mark.parametrize("seed", range(seeds(2)))
@pytest.mark.parametrize("name", ["IV:SmokerZ:SexZ:GirthZ", "IV:SmokerSexZ:GirthZ"])
def test_a_log_linear_model_averages_over_the_training_cases_that_are_alike(seed, name):
    frame = patients(seed, 400).assign(girth=lambda f: np.where(f.girth > 80, "wide", "slim"))
    model = occam.fit(occam.read(frame, dv="ill"), name).predictor
    risks, names = model.predict(frame).p_yes, ["smoker", "sex", "girth"]
    for kept in product([False, True], repeat=3):
        known = [name for name, keep in zip(names, kept, strict=True) if keep]
        blanked = frame.assign(**{x: [None, "?!"] * 200 for x in names if x not in known})
        expected = risks.groupby([frame[x] for x in known] or np.zeros(400)).transform("mean")
        assert list(model.predict(blanked).p_yes) == pytest.approx(list(expected), abs=1e-7)


def test_known_states_that_training_never_had_together_are_averaged_from_the_parameters():
    frame = patients(0).assign(girth=lambda f: np.where(f.girth > 80, "wide", "slim"))
    frame = frame[(frame.smoker == "no") | (frame.girth == "slim")]
    model = occam.fit(occam.read(frame, dv="ill"), "IV:SmokerZ:SexZ:GirthZ").predictor
    cases = pandas.DataFrame({"smoker": "yes", "girth": "wide", "sex": ["f", "m", None]})
    woman, man, either = model.predict(cases).p_yes
    assert either == pytest.approx(woman + (man - woman) * (frame.sex == "m").mean())


def test_a_blank_that_training_had_only_in_other_cases_is_averaged_too():
    frame = patients(0)
    frame.loc[frame.index[frame.smoker == "no"][:30], "sex"] = None
    model = occam.fit(occam.read(frame, dv="ill"), "IV:SmokerSexZ").predictor
    found = model.predict(pandas.DataFrame({"smoker": ["yes"], "sex": [None]})).p_yes[0]
    assert found == pytest.approx((frame.ill[frame.smoker == "yes"] == "yes").mean())


@pytest.mark.parametrize("lacking", [["sex"], ["girth"], ["sex", "weight"], ["girth", "weight"]])
@pytest.mark.parametrize("analysis", ["average", "logistic", "cta"])
def test_on_new_cases_the_risks_stay_calibrated(analysis, lacking, tmp_path):
    getattr(occam, analysis)(occam.read(patients(1), dv="ill")).save(tmp_path / "model.json")
    model, new = occam.Model.load(tmp_path / "model.json"), patients(2, 6000)
    whole, partial = model.predict(new), model.predict(new.assign(**dict.fromkeys(lacking)))
    means = [each.groupby("smoker").p_yes.mean() for each in (whole, partial)]
    assert means[0]["yes"] > 0.7
    assert list(means[1]) == pytest.approx(list(means[0]), abs=0.03)


def test_a_regression_uses_what_the_other_numbers_say_of_a_missing_one():
    frame, new = patients(1), patients(2, 200)
    forced = {"force": ["smoker", "sex", "weight"]}
    full = occam.logistic(occam.read(frame, dv="ill"), **forced)
    reduced = occam.logistic(occam.read(frame, dv="ill", ignore="girth"), **forced)
    apart = full.predict(new.assign(girth=None)).p_yes - reduced.predict(new).p_yes
    assert apart.abs().max() < 0.05


def test_a_fold_with_an_unknown_state_is_reproduced_in_r(tmp_path):
    frame = patients(0, 300)
    frame.loc[5, "sex"] = "x"
    result = occam.validate(occam.read(frame, dv="ill"), "IV:SmokerZ:SexZ")
    assert result.table("performance").partial[0] == 1
    result.export_r(tmp_path)
    assert run_r(tmp_path).endswith("R agrees with occamweb.\n")


def test_a_blank_in_a_skewed_number_is_not_taken_as_normal():
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame({"sex": rng.choice(["f", "m"], 4000)})
    frame["packs"] = rng.lognormal(0, 1.5, 4000).round(2) * (rng.random(4000) < 0.25)
    frame["ill"] = rng.logistic(size=4000) < 2 * frame.packs + (frame.sex == "m") - 2.5
    risks = occam.logistic(occam.read(frame, dv="ill")).predict(frame.assign(packs=None)).p_TRUE
    assert risks.mean() == pytest.approx(frame.ill.mean(), abs=0.02)
