"""Logistic averaging as users meet it."""

import json
import re

import numpy as np
import pandas
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer

import occam
from engine.analyses.logistic.estimates import Estimate, moments
from engine.report.json_format import from_json, to_json
from engine.report.view import TableView
from tests.r import run_r
from tests.reference import REFERENCE, expected_values, near
from tests.samples import SLEEP, cohort, read

CASES = [("birthwt", n) for n in ("default", "strict", "smoke_forced", "prior_025_OR10")]
CASES += [("pima", "default"), ("pima", "strict")]


def of_reference(sample, **options):
    expected = expected_values("logistic_averaging")[sample]
    data = occam.read(
        REFERENCE / "data" / expected["data"],
        dv=expected["outcome"],
        keep=["x"] * (sample == "separation"),
    )
    baselines = {"race": "white"} if sample == "birthwt" else {}
    numeric = {"birthwt": ["ptl", "ftv"], "separation": ["x", "u"]}
    result = occam.logistic(data, baselines=baselines, numeric=numeric.get(sample), **options)
    return result, expected


def by_term(table, column):
    return without_blanks(dict(zip(table.term.str.replace(" = ", ""), table[column], strict=True)))


def without_blanks(values):
    return {term: value for term, value in values.items() if pandas.notna(value)}


def averaged(frame, recipe=None, **options):
    return occam.logistic(occam.read(frame, dv="ill", **recipe or {}), **options)


@pytest.mark.parametrize(("sample", "case"), CASES)
def test_the_reference_averages(sample, case):
    asked = expected_values("logistic_averaging")[sample][case]["options"]
    result, whole = of_reference(
        sample, odds=asked["OR"], strict=asked["strict"], priors=asked["prior"]
    )
    expected, models, estimates = whole[case], result.to_frame(), result.table("estimates")
    assert list(models.predictors) == [each["predictors"] for each in expected["models"]]
    for column in ("postprob", "deviance", "bic"):
        assert list(models[column]) == near([each[column] for each in expected["models"]])
    assert result.share == near(expected["window_share_of_total_mass"])
    assert result.inclusion == near(expected["probne0"])
    for table, prefix in (("coefficients", ""), ("effects", "conditional_")):
        for column in ("ev", "sd"):
            assert by_term(result.table(table), column) == near(
                without_blanks(expected[prefix + column.upper()])
            )
    for rank, model in enumerate(expected["models"][:3], 1):
        own = estimates[estimates["rank"] == rank]
        assert by_term(own, "coefficient") == near(model["coef"])
        assert by_term(own, "se") == near(model["se"])
    predicted = result.predict(pandas.read_csv(REFERENCE / "data" / whole["data"]).head())
    risks = predicted["p_1" if sample == "birthwt" else "p_Yes"]
    assert list(risks) == near(expected["averaged_probability_first_5_rows"])


@pytest.mark.parametrize("sample", ["birthwt", "pima"])
@pytest.mark.parametrize("case", ["backward_from_full", "both_from_empty"])
def test_the_reference_stepwise_paths(sample, case):
    result, whole = of_reference(sample, stepwise=case.split("_")[0])
    expected, steps = whole["stepwise"][case], result.table("steps")
    taken = steps.groupby("step").head(1)[:-1]
    assert list(taken.change.map({"add": "+", "drop": "-"}) + taken.predictor) == expected["moves"]
    assert list(steps[steps.change == "stay"].aic) == near(expected["aic_path"])
    assert by_term(result.table("stepwise"), "coefficient") == near(expected["coef"])


def test_the_reference_separation():
    result, expected = of_reference("separation", window=False)
    found = {tuple(model.predictors): model for model in result.to_frame().itertuples()}
    for model in expected["models"]:
        assert found[tuple(model["predictors"])].separation == model["separation"]
        assert found[tuple(model["predictors"])].deviance == pytest.approx(
            model["deviance"], abs=1e-4
        )


def test_the_published_moments():
    expected = expected_values("logistic_averaging")["printed_example"]
    rows = [tuple(each.values()) for each in expected["models_with_the_predictor"]]
    rows.append((1 - sum(row[0] for row in rows), 0, 0))
    models = [Estimate(0, 0, None, [b], [se], [False], "none", True) for _, b, se in rows]
    found = moments(models, np.array(rows)[:, :1])
    assert np.ravel(found) == near([expected["EV"], expected["SD"]])


def test_a_frequency_table_agrees_with_its_rows_and_with_occam_s_format():
    table = [line.split() for line in SLEEP.split(":data\n")[1].splitlines()]
    counts = pandas.DataFrame(table, columns=["Café drinks", "Shift", "ill", "n"]).astype(
        {"n": int}
    )
    rows = counts.loc[counts.index.repeat(counts.n)].drop(columns="n")
    results = [averaged(counts, {"weight": "n"}), averaged(rows), occam.logistic(read(SLEEP))]
    for other in results[1:]:
        for key in ("coefficients", "models"):
            pandas.testing.assert_frame_equal(other.table(key), results[0].table(key))


def test_unless_imputed_rows_with_gaps_leave_every_model_and_are_counted():
    frame = cohort()
    result = averaged(frame, {"gaps": "state"})
    assert "left out of every model: 11 of 300. The gaps are in dose (11)." in " ".join(
        result.summary
    )
    assert "11 with a predictor missing" in result.methods
    assert "bin" not in result.methods + " ".join(result.summary)
    pandas.testing.assert_frame_equal(result.to_frame(), averaged(frame.dropna()).to_frame())


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1e9, 1e200])
def test_units_change_only_the_coefficients(scale):
    frame = cohort().dropna()
    plain, scaled = averaged(frame), averaged(frame.assign(dose=(frame.dose + 2000) * scale))
    assert scaled.inclusion == near(plain.inclusion)
    for column in ("ev", "sd"):
        ours, theirs = (by_term(each.table("effects"), column)["dose"] for each in (scaled, plain))
        assert ours * scale == pytest.approx(theirs, rel=1e-6)
    assert json.loads(scaled.to_json())["complete"]


def test_the_event_and_the_baselines_change_no_prediction():
    frame = cohort().dropna()
    plain, turned = (
        averaged(frame),
        averaged(frame, event="No", baselines={"SMOKING": "now and then"}),
    )
    assert turned.summary[0].startswith("Predictors of ill = no: dose and smoking have very")
    effects, usual = (by_term(each.table("effects"), "ev") for each in (turned, plain))
    assert (effects["dose"], effects["smokingnever"]) == near(
        (-usual["dose"], usual["smokingnow and then"])
    )
    pandas.testing.assert_frame_equal(turned.predict(frame), plain.predict(frame))


@pytest.mark.parametrize(
    ("yes", "no"), [("case", "control"), ("yes", "no"), ("dead", "living"), ("2", "10")]
)
def test_every_analysis_models_the_state_that_fit_does(yes, no):
    frame = cohort()[["smoking", "ill"]].replace({"ill": {"yes": yes, "no": no}})
    data = occam.read(frame, dv="ill")
    fitted = occam.fit(data, "SmokingZ")
    event = fitted.tables["odds_ratios"].removeprefix("Odds ratios for ")
    result = occam.logistic(data, force="smoking")
    assert result.table("effects").odds_ratio[1] == near(fitted.table("odds_ratios").odds_ratio[1])
    assert f"regressions of {event}" in result.methods
    for other in (occam.oda(data), occam.cta(data)):
        sample = other._result.sample
        assert f"ill = {sample.classes[sample.event]}" == event


def test_a_measurement_is_a_line_unless_it_is_listed():
    frame, recipe = cohort().dropna().drop(columns="site"), {"bins": {"age": [40]}}
    plain = averaged(frame, recipe)
    terms = ["(Intercept)", "dose", "age", "smoking = now and then"]
    assert list(plain.table("effects").term) == terms
    assert 'not in bins: "age"' in " ".join(plain.summary)
    assert "age > 40" in set(averaged(frame, recipe, categorical="age").table("effects").term)


def test_a_few_whole_values_are_categories_unless_they_are_listed():
    rng = np.random.default_rng(0)
    frame = pandas.DataFrame({"race": rng.integers(1, 4, 900), "male": rng.integers(2, size=900)})
    frame["ill"] = rng.logistic(size=900) < 1.5 * (frame.race == 2)
    usual, line = averaged(frame), averaged(frame, numeric="race")
    assert list(usual.table("effects").term) == ["(Intercept)", "race = 2", "race = 3", "male"]
    assert usual.inclusion["race"] == 100
    assert list(line.table("effects").term) == ["(Intercept)", "race", "male"]
    assert line.to_frame().bic[0] > usual.to_frame().bic[0] + 50
    with pytest.raises(occam.OptionError, match="smoking has words"):
        averaged(cohort(), numeric="smoking")


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"age": 40}, {}, "age is the same in all the cases used"),
        ({"site": "north"}, {}, "site is the same in all the cases used"),
        ({"sum": lambda f: f.age + 3 * f.dose}, {}, 'sum is collinear with "dose", "age"'),
        ({"north": lambda f: f.site == "north"}, {}, 'north is collinear with "site"'),
        ({"ill": lambda f: f.site}, {}, "needs an outcome with two states, and ill has 4"),
        ({}, {"event": "maybe"}, 'event: ill has no state "maybe"'),
        ({}, {"baselines": {"site": "up"}}, 'baselines: site has no state "up"'),
        ({}, {"force": "ill"}, "force: ill is not one of the predictors"),
        ({}, {"priors": {"doze": 0.1}}, 'Did you mean "dose"'),
        ({}, {"priors": {"dose": 2}}, "priors: Must be a number from 0 to 1"),
        ({}, {"odds": 1}, "odds: Must be a number from 1.01"),
        ({f"x{n}": lambda f, n=n: np.sin(f.index * n) for n in range(60)}, {}, "the limit is 60"),
        (
            {f"x{n}": lambda f, n=n: np.sin(f.index * n) for n in range(1, 30)},
            {"window": False},
            "Use the window",
        ),
    ],
)
def test_refusals_name_their_cause(change, options, message):
    with pytest.raises(occam.OccamError, match=message):
        averaged(cohort().assign(**change), **options)


def test_a_barred_predictor_may_be_collinear():
    frame = cohort().dropna()
    result = averaged(frame.assign(twice=2 * frame.dose), priors={"twice": 0})
    assert result.inclusion == near(averaged(frame).inclusion | {"twice": 0})


def test_separation_is_named_and_shows_no_huge_number():
    frame = cohort().dropna()
    frame.loc[frame[frame.ill == "no"].index[:25], "site"] = "island"
    result = averaged(frame)
    assert (
        "site predicts some cases perfectly (no case has site = island and ill = yes)"
        in " ".join(result.summary)
    )
    effects = by_term(result.table("effects"), "ev")
    assert [term for term, value in effects.items() if value == "not estimable"] == ["siteisland"]
    assert result.predict(frame[frame.site == "island"]).p_yes.max() < 1e-6
    report = from_json(result.to_json())
    assert to_json(report) == result.to_json()
    assert (
        list(TableView(report.tables["estimates"], "se").rows())[-1].cells[-1].text
        == "not estimable"
    )
    for figure in report.figures:
        assert len(result._report.figures[figure].labels) >= 4


def noise(rows, predictors, real, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, predictors))
    frame = pandas.DataFrame(x, columns=[f"x{at + 1}" for at in range(predictors)])
    return frame.assign(ill=rng.logistic(size=rows) < x[:, :real] @ np.arange(1, real + 1) / 10)


def test_a_spent_budget_grades_nothing(tmp_path):
    result = averaged(noise(300, 25, 3, 0), budget=20)
    assert not result.complete
    assert not json.loads(result.to_json())["complete"]
    assert "unfinished, so nothing is graded" in result.summary[0]
    assert result.summary[0].endswith("so far: x17 (68%), x4 (34%) and x6 (6%).")
    assert set(result.table("predictors").support) == {"not graded"}
    result.save_figure("inclusion_plot", tmp_path / "bars.svg")
    assert not re.search("strong|positive|weak", result.summary[0])
    assert json.loads(result.to_json())["blocks"]["inclusion_plot"]["bands"] == []


def test_an_unfinished_window_is_nearly_right_in_any_order_of_the_columns():
    """The exact window, which takes 20 million steps, gives mean radius 10% and has this best."""
    frame = load_breast_cancer(as_frame=True).frame
    results = [
        occam.logistic(occam.read(own, dv="target"), budget=150_000, stepwise="none")
        for own in (frame, frame.iloc[:, ::-1])
    ]
    assert not results[0].complete
    assert results[0].to_frame().bic[0] == pytest.approx(-3499.488, abs=1e-3)
    assert results[0].inclusion["mean radius"] == pytest.approx(10, abs=5)
    assert results[0].inclusion == pytest.approx(results[1].inclusion, abs=1e-6)


def test_threads_change_nothing(monkeypatch):
    reports = set()
    for threads in "13":
        monkeypatch.setenv("OCCAM_THREADS", threads)
        reports.add(averaged(noise(200, 36, 0, 0)).to_json())
    assert len(reports) == 1


def test_a_prediction_averages_the_models(tmp_path):
    result = averaged(cohort(120), odds=1000)
    result.save(tmp_path / "model.json")
    new = pandas.DataFrame(
        {"dose": [4, 4, None, 99], "age": [50, None, 50, 50], "smoking": "never", "site": "east"}
    )
    found = occam.Model.load(tmp_path / "model.json").predict(new)
    estimates, weights = result.table("estimates"), result.to_frame().postprob.to_numpy()
    values = estimates.term.map({"(Intercept)": 1, "dose": 4, "age": 50}).fillna(0)
    risks = expit((values * estimates.coefficient).groupby(estimates["rank"]).sum().to_numpy())
    assert found.p_yes[0] == near(risks @ weights)
    assert (found.lowest_p_yes[0], found.highest_p_yes[0]) == near((risks.min(), risks.max()))
    assert list(found.missing_value) == [False, True, True, False]
    assert list(found.beyond_range) == [False, False, False, True]


def test_validation_averages_afresh_in_each_fold():
    frame = cohort(200).dropna().reset_index(drop=True).assign(rare=lambda own: own.index == 5)
    data = occam.read(frame, dv="ill")
    result = occam.validate(data, analysis="logistic", folds=3, fold_method="in-turn", force="age")
    losses = []
    for fold in range(3):
        held, rest = frame[frame.index % 3 == fold], frame[frame.index % 3 != fold]
        rest = rest if rest.rare.any() else rest.drop(columns="rare")
        risks = averaged(rest, force="age").predict(held).p_yes
        losses += list(2 * (risks - (held.ill == "yes")) ** 2)
    assert result.held_out.model.brier == near(np.mean(losses))
    assert "the average predicts ill" in result.summary[0]
    assert "We averaged logistic regressions" in result.methods
    with pytest.raises(occam.DataError, match="collinear"):
        occam.validate(occam.read(frame.assign(again=frame.age), dv="ill"), analysis="logistic")


def test_noise_does_not_validate():
    data = occam.read(noise(150, 10, 0, 3), dv="ill")
    result = occam.validate(data, analysis="logistic", folds=3, permutations=19)
    assert result.held_out.gain.brier < 0.01
    assert result.p_value > 0.05


def test_its_prediction_can_be_a_variable_and_a_variable_a_prediction():
    frame = cohort()
    base = averaged(frame, {"iv": ["dose", "age"]}).predictor
    recipe = {"iv": ["risk", "smoking", "log_age"], "predicted": {"risk": (base, "yes")}}
    data = occam.read(frame, dv="ill", derive={"log_age": "log(age)"}, **recipe)
    result = occam.logistic(data)
    assert set(result.table("effects").term) == {
        "(Intercept)",
        "risk",
        "log_age",
        "smoking = now and then",
    }
    assert result.inclusion["risk"] == 100
    assert result.predict(frame).p_yes.nunique() > 100
    assert occam.validate(data, analysis="logistic", folds=3).held_out.gain.brier > 0.2


@pytest.mark.parametrize(
    "recipe", [{}, {"where": "age > 30", "test_share": 0.2}, {"sampling_weight": "age"}]
)
def test_r_agrees(recipe, tmp_path):
    frame = cohort().rename(columns={"site": 'the "site"'})
    options = {"priors": {'the "site"': 0.999}, "baselines": {'the "site"': "west"}, "event": "no"}
    averaged(frame, recipe, odds=500, **options).export_r(tmp_path / "r")
    assert "R agrees" in run_r(tmp_path / "r")


@pytest.mark.parametrize("code", [1e5, 9_999_999, 999_999_999, 9e9])
def test_a_wild_value_is_fitted_and_named(code):
    """Its case is predicted perfectly, so the estimates are those without it."""
    frame = cohort().dropna().reset_index(drop=True)
    row = frame[frame.ill == "yes"].index[0]
    wild = averaged(
        frame.assign(dose=frame.dose.mask(frame.index == row, code)), {"not_missing": code}
    )
    assert f'dose has the extreme value "{code:.15g}"' in " ".join(wild.summary)
    assert "Separation" not in wild.to_text()
    assert "converge" not in wild.to_text()
    ours, plain = (each.table("estimates").head(3) for each in (wild, averaged(frame.drop(row))))
    assert [*ours.coefficient, *ours.se] == near([*plain.coefficient, *plain.se])
    with pytest.raises(occam.DataError, match="list it as missing"):
        averaged(frame.assign(dose=frame.dose.mask(frame.index == row, 1e12)))


def test_a_barred_predictor_s_gaps_cost_no_rows(tmp_path):
    frame = cohort()
    barred = averaged(frame, priors=pandas.Series({"dose": 0}), force=frame.columns[2:3])
    expected = averaged(frame.drop(columns="dose"), force="age")
    assert list(barred.to_frame().bic) == near(list(expected.to_frame().bic))
    barred.export_r(tmp_path / "r")
    assert "R agrees" in run_r(tmp_path / "r")
    with pytest.raises(occam.OptionError, match="can't be forced"):
        averaged(frame, force="age", priors={"age": 0})


def test_a_stray_word_among_flags_spoils_only_its_own_row():
    result = averaged(cohort().assign(smoking=lambda own: own.smoking == "never"))
    new = pandas.DataFrame({"dose": 5, "age": 50, "smoking": ["True", "False", "unknown"]})
    found = result.predict(new.assign(site="east"))
    assert list(found.unknown_state) == [False, False, True]
    assert list(found.p_yes[:2]) == near(list(result.predict(new[:2].assign(site="east")).p_yes))


def test_r_agrees_on_vast_counts(tmp_path):
    averaged(cohort().assign(n=1_000_000), {"weight": "n"}).export_r(tmp_path / "r")
    assert "R agrees" in run_r(tmp_path / "r")


@pytest.mark.parametrize("seed", range(3))
def test_screening_finds_the_window_that_a_proof_does(monkeypatch, seed):
    monkeypatch.setattr("engine.analyses.logistic.subsets._WORK_UNASKED", 1)
    monkeypatch.setattr("engine.analyses.logistic.subsets._FEWEST_STEPS_UNASKED", 10)
    frame = noise(800, 18, 6, seed)
    frame = frame.assign(
        twin=frame.x6 + np.sin(frame.index) / 4, kind=pandas.qcut(frame.x5, 4).astype(str)
    )
    screened, proved = (averaged(frame, budget=x, stepwise="none") for x in (None, 10**7))
    assert screened.complete
    assert "Proving that it misses none" in " ".join(screened.summary)
    assert "Proving" not in " ".join(proved.summary)
    assert screened.inclusion == pytest.approx(proved.inclusion, abs=1e-6)


def test_screening_is_not_trusted_under_separation(monkeypatch):
    monkeypatch.setattr("engine.analyses.logistic.subsets._WORK_UNASKED", 1)
    frame = noise(50, 25, 0, 0)
    assert not averaged(frame.assign(ill=frame.x1 + frame.x2 > 0), stepwise="none").complete
