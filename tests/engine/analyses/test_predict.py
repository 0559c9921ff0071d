"""Predicting, saving models, and predictions as variables."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pandas
import pytest
import statsmodels.formula.api as formulas

import occam
from engine.analyses.analysis import Learner
from engine.analyses.inputs import ModelInput
from engine.analyses.learning import prepared
from engine.analyses.predict.options import PredictOptions
from engine.analyses.predict.run import predict
from tests.samples import SLEEP, cohort, read


@pytest.fixture(scope="module")
def fitted():
    return occam.fit(occam.read(cohort(), dv="ill", gaps="state"), "IV:DoseZ:SmokingZ")


def test_an_unseen_combination_is_predicted_as_statsmodels_does():
    frame = cohort(600)
    training = frame[(frame.site != "east") | (frame.smoking != "never")]
    ours = occam.fit(occam.read(training, dv="ill"), "IV:SmokingZ:SiteZ").predict(frame)
    theirs = formulas.logit("I(1 * (ill == 'yes')) ~ site + smoking", training).fit(
        disp=0, tol=1e-12
    )
    assert ours.p_yes.to_numpy() == pytest.approx(theirs.predict(frame), abs=1e-8)
    assert ours.unseen_combination.tolist() == (~frame.index.isin(training.index)).tolist()
    sizes = training.groupby(["site", "smoking"]).id.transform("size")
    assert ours.training_cases.tolist() == sizes.reindex(frame.index, fill_value=0).tolist()


def test_each_row_keeps_its_place_and_gets_its_flags(fitted):
    new = pandas.DataFrame(
        {" SMOKING ": ["never", "pipe", None, "never", "never"], "Dose": [5, 5, 5, 99, None]},
        index=list("edcba"),
    )
    found = fitted.predict(new)
    assert found.index.tolist() == list("edcba")
    flagged = {name: "".join(found.index[found[name]]) for name in found.columns[-5:]}
    assert flagged == {
        "out_of_domain": "dcba",
        "missing_value": "ca",
        "unknown_state": "d",
        "unseen_combination": "dc",
        "beyond_range": "b",
    }
    assert found.p_yes["b"] > found.p_yes["e"]


def test_an_absent_column_is_named(fitted):
    with pytest.raises(occam.DataError, match="needs smoking"):
        fitted.predict(cohort()[["dose", "age"]])


def test_a_known_outcome_is_scored(fitted):
    frame = cohort(seed=5)
    frame.loc[:9, "ill"] = None
    frame.loc[10, "ill"] = "unsure"
    result = occam.predict(fitted.predictor, frame)
    right = (result.to_frame().prediction == frame.ill)[10:]
    assert (result.performance.cases, result.performance.model.error_rate) == (
        290,
        pytest.approx(1 - right.mean()),
    )


def test_ties_go_to_the_commoner_state_and_a_threshold_is_kept(tmp_path):
    frame = pandas.DataFrame({"x": list("aabbb"), "z": ["no", "yes", "yes", "yes", "no"]})
    data = occam.read(frame, dv="z")
    assert occam.fit(data, "top").predict(frame).prediction.tolist() == ["yes"] * 5
    occam.fit(data, "top", threshold=0.6).save(tmp_path / "m.json")
    assert occam.predict(tmp_path / "m.json", frame).to_frame().prediction.tolist() == [
        *["no"] * 2,
        *["yes"] * 3,
    ]


@pytest.mark.parametrize("model", ["IV:Z", "IV:RootSiteZ:SmokingZ", "IV:Site{inland}RootZ:Z"])
def test_a_saved_model_replays_the_recipe_and_names_no_case(model, tmp_path):
    recipe = {
        "dv": "ill",
        "derive": {"root": "sqrt(abs(dose))"},
        "merge": {"site": "inland = east | west"},
        "where": '!id %in% c("P00007")',
        "leave_out": "123",
        "missing": -99,
    }
    result = (occam.sb_fit if "{" in model else occam.fit)(occam.read(cohort(), **recipe), model)
    result.save(path := tmp_path / "model.json")
    assert "P000" not in path.read_text()
    assert "leave_out" not in path.read_text()
    new = cohort(seed=3)
    found = occam.Model.load(path).predict(new.fillna({"dose": -99}))
    pandas.testing.assert_frame_equal(found.iloc[:, 6:], result.predict(new).iloc[:, 6:])


def test_a_changed_or_later_model_file_is_refused(fitted, tmp_path):
    fitted.save(path := tmp_path / "model.json")
    whole = json.loads(path.read_text())
    rule = whole["rule"]
    for changes, cause in (
        ({"version": 2}, "later occamweb"),
        ({"sizes": [1]}, "changed"),
        ({"kind": "os:system"}, "changed"),
        ({"variables": []}, "changed"),
        ({"rule": rule | {"counts": rule["counts"][1:]}}, "changed"),
        ({"rule": rule | {"cells": [[9 * s for s in row] for row in rule["cells"]]}}, "changed"),
        ({"rule": rule | {"components": [{"variables": [7], "pins": []}]}}, "changed"),
    ):
        path.write_text(json.dumps(whole | changes))
        with pytest.raises(occam.DataError, match=cause):
            occam.Model.load(path)


def test_users_text_stays_text_in_the_csv(fitted):
    new = pandas.DataFrame(
        {"dose": [-1.5], "smoking": ["=1+1"], "@note": ["007"], "prediction": [1]}
    )
    headings, row = csv.reader(io.StringIO(occam.predict(fitted.predictor, new).cases_csv()))
    assert headings[2:5] == ["'@note", "prediction", "prediction (2)"]
    assert row[:3] == ["-1.5", "'=1+1", "007"]


def test_a_model_of_occam_s_format_predicts_a_table():
    new = pandas.DataFrame({"café drinks": ["yes"], "shift": ["night"]})
    assert occam.fit(read(SLEEP), "IV:DSZ").predict(new).p_1[0] == pytest.approx(57 / 72)


def test_a_prediction_is_a_variable_whose_model_runs_first(fitted, tmp_path):
    frame = cohort().assign(costly=lambda f: (f.ill == "yes") | (f.age > 70))
    data = occam.read(
        frame, dv="costly", iv=["risk", "age"], predicted={"risk": (fitted.predictor, "yes")}
    )
    occam.fit(data, "IV:RiskZ:AgeZ").save(tmp_path / "m.json")
    new = cohort(seed=4)[["dose", "smoking", "age"]]
    by_hand = frame.assign(risk=fitted.predict(frame).p_yes.round(7))
    expected = occam.fit(
        occam.read(by_hand, dv="costly", iv=["risk", "age"], bins={"risk": 3}), "IV:RiskZ:AgeZ"
    )
    assert occam.Model.load(tmp_path / "m.json").predict(new).p_TRUE.to_numpy() == pytest.approx(
        expected.predict(new.assign(risk=fitted.predict(new).p_yes.round(7))).p_TRUE
    )


def test_a_base_model_is_fitted_again_in_each_fold():
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame(rng.integers(3, size=(200, 5)), columns=list("abcde"))
    frame["y"] = rng.integers(2, size=200)
    overfitted = occam.fit(occam.read(frame, dv="y"), "top").predictor
    result = occam.validate(occam.read(frame, dv="y", iv="guess", predicted={"guess": overfitted}))
    assert result.training.gain.brier > 0.3 > 0 > result.held_out.gain.brier


def test_a_cycle_of_predictions_is_refused(fitted):
    study = occam.read(cohort(), dv="site", predicted={"p": fitted.predictor})._study
    base = study.asked.predicted["p"]
    loop = {a: replace(base, recipe=replace(base.recipe, iv=[b])) for a, b in ("pq", "qp")}
    with pytest.raises(occam.OptionError, match="depend on itself"):
        prepared(study.source, replace(study.asked, predicted=loop))


@pytest.mark.parametrize(
    ("states", "formula"),
    [
        (["250.00", "401.9", "V58"], 'startsWith(x, "250.0")'),
        (["-", "0", "+"], None),
        (["none", "1", "2+"], None),
    ],
)
@pytest.mark.parametrize("repeats", [1, 300])
def test_a_row_s_prediction_does_not_depend_on_the_others(states, formula, repeats, tmp_path):
    frame = pandas.DataFrame({"x": states * 20, "y": ["yes", "no", "no"] * 20})
    recipe = {"derive": {"q": formula}, "iv": "q"} if formula else {}
    fit = occam.fit(occam.read(frame, dv="y", **recipe), "top")
    pandas.DataFrame({"x": states[:2] * repeats, "other": 1}).to_csv(
        tmp_path / "new.csv", index=False
    )
    assert fit.predict(tmp_path / "new.csv").p_yes.tolist() == [1, 0] * repeats


def test_a_stray_word_under_a_formula_is_flagged():
    fit = occam.fit(occam.read(cohort(), dv="ill", derive={"old": "age > 50"}), "IV:OldZ")
    assert fit.predict(pandas.DataFrame({"age": ["40", "old"]})).out_of_domain.tolist() == [
        False,
        True,
    ]


def test_scoring_says_when_outcomes_are_spelt_otherwise_and_rescales_survey_weights():
    frame = cohort().assign(w=500.0)
    model = occam.fit(occam.read(frame, dv="ill", sampling_weight="w"), "IV:DoseZ").predictor
    assert occam.predict(model, frame).performance.cases == pytest.approx(300)
    result = occam.predict(model, frame.assign(ill=frame.ill.str.title()))
    assert result.performance is None
    assert "can't predict" in result.summary[-1]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    "rows",
    [
        {"where": "age > 40"},
        {"where": 'site != "east"'},
        {"derive": {"old": "age > 40"}, "where": "old"},
        {"drop_missing": "dose"},
    ],
)
def test_a_base_model_keeps_its_condition_and_finds_its_columns_in_any_case(rows, saved, tmp_path):
    frame = cohort().assign(ill=lambda f: 1 * (f.ill == "yes"))
    base = occam.fit(occam.read(frame, dv="ill", iv="smoking", **rows), "SmokingZ").predictor
    base.save(tmp_path / "base.json")
    used = occam.Model.load(tmp_path / "base.json") if saved else base
    data = occam.read(frame.rename(columns=str.upper), dv="site", predicted={"risk": (used, 1)})
    risks = data._study.table.columns["risk"].numbers.values
    assert risks == pytest.approx(base.predict(frame).p_1, abs=1e-6)


def test_a_condition_that_names_a_case_is_not_saved_and_not_quietly_dropped(tmp_path):
    data = occam.read(cohort(), dv="ill", where='id != "P00007" & age > 25')
    (model := occam.fit(data, "IV:SmokingZ").predictor).save(file := tmp_path / "model.json")
    assert json.loads(file.read_text())["recipe"]["where"] == "id != [withheld] & age > 25"
    assert occam.read(cohort(), dv="site", predicted={"risk": model}).sample_size == 300
    assert len(occam.Model.load(file).predict(cohort())) == 300
    with pytest.raises(occam.OptionError, match="condition names cases"):
        occam.read(cohort(), dv="site", predicted={"risk": occam.Model.load(file)})


def test_test_rows_and_excluded_rows_are_scored_apart():
    frame = cohort().groupby(["smoking", "site", "ill"]).size().reset_index(name="count")
    data = occam.read(frame, dv="ill", weight="count", where='site != "east"', test_share=0.3)
    found = predict(
        ModelInput(data._study, None, b""), PredictOptions("fit", {"models": ["IV:SmokingZ"]})
    )
    assert {label: own.cases for label, own in found.scores.items()} == {
        "The test set": data.test.total,
        "Rows left out": frame["count"][frame.site == "east"].sum(),
    }
    assert 100 * (1 - found.scored.model.error_rate) == pytest.approx(
        occam.fit(data, "IV:SmokingZ").model.pct_correct_test
    )


@pytest.mark.parametrize("analysis", ["search", "average", "logistic", "smooth", "cta"])
def test_the_predictor_of_an_unfinished_result_is_the_one_reported(analysis, monkeypatch):
    snapshots = []
    options = {"average": {"exhaustive": False}}.get(analysis, {})
    run = getattr(occam, analysis)
    kind = type(run(occam.read(cohort(), dv="ill"), on_progress=snapshots.append, **options))
    first = kind(next(each.finished for each in snapshots if each.finished))
    monkeypatch.setattr(Learner, "learn", None)
    assert len(first.predict(cohort())) == 300
    if analysis == "search":
        assert first.predictor.name == first.best("bic").name == "IV:DoseZ"


def test_the_saved_model_is_fitted_to_the_rows_of_the_report(tmp_path):
    text = SLEEP + "no day . 500\n"
    for how, outcomes in (("drop", 2), ("state", 3)):
        (tmp_path / "data.txt").write_text(text)
        data = occam.read(tmp_path / "data.txt", missing_outcome=how)
        (result := occam.search(data)).save(tmp_path / "model.json")
        saved = json.loads((tmp_path / "model.json").read_text())
        assert (sum(saved["sizes"]), len(saved["sizes"])) == (data.sample_size, outcomes)
        assert saved["rule"]["name"] == result.best("bic").name


@pytest.mark.parametrize("kind", ["csv", "frame"])
def test_a_prediction_does_not_depend_on_its_batch(kind, tmp_path):
    frame = pandas.DataFrame({"drinks": ["none", "1", "2", "many"] * 50, "ill": "no"})
    frame.loc[(frame.drinks == "none") & (frame.index >= 20), "ill"] = "yes"
    model = occam.fit(occam.read(frame, dv="ill"), "DrinksZ").predictor
    for batch in (["none"], ["none", "1"], ["none", "1", "2", None], ["none", "many"]):
        (cases := pandas.DataFrame({"drinks": batch, "n": 1})).to_csv(tmp_path / "new.csv")
        found = model.predict(tmp_path / "new.csv" if kind == "csv" else cases)
        assert found.p_yes.iloc[0] == pytest.approx(0.9)


def test_a_misspelt_state_is_named_with_what_it_cost():
    model = occam.fit(occam.read(cohort(), dv="ill"), "SmokingZ").predictor
    said = " ".join(occam.predict(model, cohort(2).assign(smoking=["Never", "never"])).summary)
    assert 'smoking has "Never", where training had only "never", "now and then"' in said
    assert "can't place 1 of them" in said


def test_rows_with_a_count_of_zero_are_saved_and_their_states_are_unknown(tmp_path):
    text = SLEEP.replace("Shift,3", "Shift,4") + "no never 0 0\nyes day 1 0\n"
    occam.fit(read(text), "IV:DZ:SZ").save(tmp_path / "model.json")
    cases = pandas.DataFrame({"Café drinks": "yes", "Shift": ["never", "other"]})
    found = occam.Model.load(tmp_path / "model.json").predict(cases).p_1
    assert list(found) == pytest.approx([120 / 215] * 2)


def test_an_occam_files_rebinning_is_replayed_once(tmp_path):
    rows = "1 0 30\n1 1 10\n2 0 30\n2 1 10\n3 0 10\n3 1 10\n4 0 4\n4 1 16\n"
    (file := tmp_path / "ages.txt").write_text(
        f":nominal\nage,4,1,a,[1(1,2);2(3);3(*)]\nill,2,2,z\n:data\n{rows}"
    )
    occam.fit(occam.read(file), "AZ").save(tmp_path / "model.json")
    model = occam.Model.load(tmp_path / "model.json")
    found = model.predict(pandas.DataFrame({"age": [1, 2, 3, 4, 9]})).p_1
    assert list(found) == pytest.approx([0.25, 0.25, 0.5, 0.8, 0.8])
    assert list(model.predict(file).p_1[::2]) == pytest.approx([0.25, 0.25, 0.5, 0.8])


@pytest.mark.parametrize(
    ("formula", "training", "case", "stray"),
    [
        (None, ["60,5", "70,5", "80,5", "90,5"], "80,5", "ca. 60"),
        (None, ["$100", "$200", "$1,300"], "$1,300", "free"),
        ("!x", ["TRUE", "FALSE"], "TRUE", "maybe"),
        ('x > "2021"', ["2020-05-01", "2022-05-01"], "", "2022-05-01"),
    ],
)
def test_a_stray_cell_changes_no_other_rows_prediction(formula, training, case, stray, tmp_path):
    def file(name, cells):
        lines = [f"{cell};{int(cell == training[-1])}\n" for cell in cells]
        (tmp_path / name).write_text("".join(["x;ill\n", *lines]))
        return tmp_path / name

    recipe = {"derive": {"k": formula}, "iv": "k"} if formula else {"iv": "x"}
    data = occam.read(file("old.csv", training * 9), dv="ill", **recipe)
    model = occam.fit(data, "top").predictor
    alone, beside = (model.predict(file("new.csv", own)) for own in ([case], [case, stray]))
    assert alone.p_1[0] == beside.p_1[0]
    assert not beside.unknown_state[0]


def test_a_frame_s_text_is_not_misread_after_training_on_decimal_commas(tmp_path):
    rows = ["1.900;yes", "1.900;yes", "1.900;no", "2,5;no", "2,5;no", "2,5;no", "2,5;yes"] * 20
    (tmp_path / "pay.csv").write_text("\n".join(["pay;ill", *rows]))
    occam.fit(occam.read(tmp_path / "pay.csv", dv="ill"), "top").save(tmp_path / "model.json")
    model = occam.Model.load(tmp_path / "model.json")
    both = model.predict(pandas.DataFrame({"pay": ["1.900", "2,5"]}))
    assert both.p_yes.tolist() == pytest.approx([2 / 3, 1 / 4])
    alone = pandas.DataFrame({"pay": ["1.900"]})
    with pytest.raises(occam.QuestionError, match="thousands or decimals"):
        model.predict(alone)
    assert occam.predict(model, alone, decimal=",").to_frame().p_yes[0] == pytest.approx(2 / 3)
    number = pandas.DataFrame({"pay": [1.125, None]}, dtype=object)
    assert model.predict(number).missing_value.tolist() == [False, True]


@pytest.mark.parametrize("cells", [[1, True], [True, 1], [True, 1.0, "no"]])
def test_true_is_not_taken_for_a_one_beside_it(cells):
    training = pandas.DataFrame({"x": ["1", "1", "TRUE", "TRUE", "TRUE", "no"] * 20})
    training["ill"] = ["yes", "no", "yes", "no", "no", "no"] * 20
    fitted = occam.fit(occam.read(training, dv="ill"), "top")
    found = fitted.predict(pandas.DataFrame({"x": cells}, dtype=object)).p_yes[:2]
    assert found.tolist() == pytest.approx([1 / 3 if x is True else 1 / 2 for x in cells[:2]])
