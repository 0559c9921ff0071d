"""Missing values: imputed by default, with no case lost and no link invented."""

import numpy as np
import pandas
import pytest

import occam
from tests.r import frames_from_r, run_r
from tests.samples import cohort, read


def confounded(seed=0, cases=1500):
    """b confounds a. Whether b is missing depends on a and y, which biases the complete cases."""
    rng = np.random.default_rng(seed)
    b = rng.integers(3, size=cases)
    a = rng.logistic(size=cases) < b - 1
    y = rng.logistic(size=cases) < 0.5 * a + 0.8 * b - 1
    frame = pandas.DataFrame(
        {"a": np.array([*"pq"])[1 * a], "b": np.array([*"rst"])[b], "y": 1 * y}
    )
    return frame.assign(b=frame.b.mask(rng.random(cases) < 0.1 + 0.4 * (a & y)))


def blank_together(cases=2000):
    rng = np.random.default_rng(1)
    frame = pandas.DataFrame(rng.choice([*"pq"], (cases, 3)), columns=[*"abc"])
    frame.loc[: cases * 3 // 10, ["a", "b"]] = None
    return frame


def test_fit_agrees_with_mice(tmp_path):
    code = """filled <- mice(cases, m = 60, maxit = 1, seed = 1, printFlag = FALSE)
    full <- with(filled, glm(y ~ a + b, binomial))
    give("ratios", summary(pool(full)))
    without <- list(with(filled, glm(y ~ b, binomial)), with(filled, glm(y ~ a, binomial)))
    give("terms", data.frame(f = sapply(without, function(fit) D1(full, fit)$result[1])))
    give("complete", summary(glm(y ~ a + b, binomial, cases))$coefficients)"""
    theirs = frames_from_r(tmp_path, ["mice"], code, cases=confounded())
    result = occam.fit(occam.read(confounded(), dv="y"), "IV:AZ:BZ")
    ratios, expected, terms = result.table("odds_ratios"), theirs["ratios"], result.table("terms")
    # Each mean of about 50 imputations has a Monte Carlo error of about 0.07 standard errors.
    assert ((ratios.log_odds_ratio - expected.estimate).abs() < 0.3 * expected["std.error"]).all()
    assert list(ratios.standard_error) == pytest.approx(list(expected["std.error"]), rel=0.08)
    assert list(terms.statistic / terms.df) == pytest.approx(list(theirs["terms"].f), rel=0.2)
    complete = theirs["complete"].Estimate
    assert list(np.log(ratios.complete_odds_ratio)) == pytest.approx(list(complete), abs=1e-6)
    assert ratios.complete_upper[1] < np.exp(0.5) < ratios.upper[1]
    assert "Rubin, D. B. (1987)" in result.methods


def test_the_randomised_treatment_in_pbc_is_linked_to_nothing(tmp_path):
    pbc = frames_from_r(tmp_path, ["survival"], 'give("pbc", pbc)')["pbc"]
    data = occam.read(pbc)
    supported = occam.search(data).supported
    assert ("hepato", "stage") in supported
    assert not any("trt" in term for term in supported)
    assert round(occam.fit(data, "IVI:TrtHepato").table("terms").p[0], 3) == 0.069


def test_answers_that_are_blank_together_are_not_linked():
    assert occam.search(occam.read(blank_together())).best().level == 0
    assert occam.search(occam.read(blank_together(), gaps="state")).best().bic > 2000
    assert len(occam.rules(blank_together()).to_frame()) == 0
    assert len(occam.rules(blank_together(), gaps="state").to_frame()) == 8


def test_the_three_ways_with_gaps():
    found = {}
    for gaps in (None, "impute", "complete", "state"):
        data = occam.read(confounded(), dv="y", gaps=gaps)
        found[gaps] = data.sample_size, data.variables[1].states
    assert found[None] == found["impute"] == (1500, ("r", "s", "t"))
    assert found["complete"] == (len(confounded().dropna()), ("r", "s", "t"))
    assert found["state"] == (1500, (".", "r", "s", "t"))


def test_a_file_in_occam_s_format_keeps_missing_as_a_state(tmp_path):
    text = ":nominal\na,3,1,a\nz,2,2,z\n:data\n0 0 9\n0 1 4\n1 0 3\n1 1 8\n. 1 5\n"
    assert "." in read(text).variables[0].states
    (path := tmp_path / "gaps.txt").write_text(text)
    assert "." not in occam.read(path, gaps="impute").variables[0].states


def test_observed_values_are_kept_and_none_is_written_as_observed(tmp_path):
    frame = confounded()
    data, known = occam.read(frame, dv="y"), frame.b.notna()
    assert (np.array([*"rst"])[data.training.codes[1]][known] == frame.b[known]).all()
    occam.convert(data, tmp_path / "out.txt")
    assert "." in occam.read(tmp_path / "out.txt").variables[1].states


def test_the_draws_depend_on_the_seed_and_not_on_how_the_rows_are_listed():
    frame = confounded()
    counted = frame.fillna("").value_counts().rename("n").reset_index()

    def ratios(own, **recipe):
        return occam.fit(occam.read(own, dv="y", **recipe), "IV:AZ:BZ").table("odds_ratios")

    for other in (ratios(frame[::-1]), ratios(counted, weight="n")):
        assert list(other.upper) == pytest.approx(list(ratios(frame).upper), rel=1e-6)
    assert ratios(frame, seed=2).upper[1] != ratios(frame).upper[1]


def test_an_interaction_survives_imputation():
    rng = np.random.default_rng(2)
    a, b = rng.integers(2, size=(2, 4000))
    frame = pandas.DataFrame({"a": a, "b": b}).mask(rng.random((4000, 2)) < 0.25)
    data = occam.read(frame.assign(y=rng.logistic(size=4000) < (a ^ b) - 0.5), dv="y")
    assert occam.search(data, models="all").supported == [("a", "b")]
    joint = occam.fit(data, "ABZ").table("odds_ratios").iloc[-1]
    assert joint.lower < np.exp(-2) < joint.upper


def test_test_rows_are_filled_without_their_outcome():
    frame = confounded()
    flipped = frame.assign(y=frame.y.where(frame.index < 1000, 1 - frame.y))
    one, other = (occam.read(own, dv="y", test_rows="1001-1500") for own in (frame, flipped))
    assert np.array_equal(one.test.codes[:2], other.test.codes[:2])
    assert np.array_equal(one.training.codes, other.training.codes)


def test_validation_never_imputes_from_a_held_out_outcome(tmp_path):
    frame = confounded().assign(
        b=lambda f: f.b.mask(f.y.index % 2 == 0), g=lambda f: f.index // 500
    )
    flipped = frame.assign(y=frame.y.where(frame.g > 0, 1 - frame.y))
    one, other = (
        occam.validate(occam.read(own, dv="y", group="g"), model="IV:AZ:BZ")
        for own in (frame, flipped)
    )
    first = [each._result.folds[0].scored.probabilities for each in (one, other)]
    assert np.array_equal(*first)
    one.export_r(tmp_path)
    assert "R agrees" in run_r(tmp_path)


def test_logistic_averaging_keeps_the_cases_that_it_would_drop():
    rng = np.random.default_rng(3)
    x = rng.normal(size=(800, 14)) + 0.5 * rng.normal(size=(800, 1))
    frame = pandas.DataFrame(x).add_prefix("x").assign(y=rng.logistic(size=800) < x[:, 0] - x[:, 1])
    gappy = frame.mask(np.c_[rng.random((800, 14)) < 0.08, np.zeros(800, bool)])
    whole, result = (occam.logistic(occam.read(own, dv="y")) for own in (frame, gappy))
    assert "We analysed 800 cases" in result.methods
    assert [name for name, percent in result.inclusion.items() if percent > 50] == ["x0", "x1"]
    ours, theirs = (each.table("coefficients")[1:3] for each in (result, whole))
    assert ((ours.ev - theirs.ev).abs() < theirs.sd).all()
    assert (theirs.sd < ours.sd).all()
    assert (ours.sd < ours.complete_sd).all()
    assert result.to_frame().postprob.sum() == pytest.approx(1)


@pytest.mark.parametrize("average", [occam.average, occam.logistic])
def test_an_average_does_not_credit_what_only_the_gaps_confound(average):
    rng = np.random.default_rng(4)
    b = rng.integers(2, size=10_000)
    a, y = rng.logistic(size=(2, 10_000)) < 2 * b - 1
    frame = pandas.DataFrame({"a": a, "b": np.where(rng.random(10_000) < 0.3, np.nan, b), "y": y})
    result = average(occam.read(frame, dv="y"))
    assert result.inclusion["a"] < 50 < 99 < result.inclusion["b"]
    assert "pooled over 10 imputations" in result.methods


@pytest.mark.parametrize("gaps", ["impute", "complete"])
@pytest.mark.parametrize("analysis", [occam.search, occam.logistic])
def test_the_export_says_what_was_done_and_r_repeats_it(analysis, gaps, tmp_path):
    analysis(occam.read(cohort(), dv="ill", gaps=gaps)).export_r(tmp_path)
    assert "R agrees" in run_r(tmp_path)
    said = "Missing values were imputed" in (tmp_path / "analysis.R").read_text()
    assert said == (gaps == "impute")


def test_a_separated_regression_of_counts_with_gaps_names_its_empty_cell():
    frame = pandas.DataFrame({"x": [0, 0, 1, None], "y": [0, 1, 1, 1], "n": [50, 50, 20, 5]})
    result = occam.logistic(occam.read(frame, dv="y", weight="n"))
    assert "no case has x = 1 and y = 0" in " ".join(result.summary)
