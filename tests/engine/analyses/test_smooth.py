"""The smoothed model, as users meet it."""

import json

import numpy as np
import pandas
import pytest
from scipy.special import expit, logit

import occam
from engine.analyses.smooth import comparison
from engine.report.figures.drawing import draw
from engine.report.json_format import from_json
from tests.r import run_r
from tests.samples import cohort, planted
from tests.seeds import seeds

SEEDS = range(seeds(8))
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def smoothed(frame, dv="y", **recipe):
    return occam.smooth(occam.read(frame, dv=dv, **recipe), cross_validate=False)


def drawn(rng, log_odds):
    return np.where(rng.random(len(log_odds)) < expit(log_odds), "yes", "no")


def cells_of(result, component):
    cells = result.table("effects")
    return cells[cells.component == component]


def curved(seed, rows):
    """A frame, and its true log odds."""
    rng = np.random.default_rng(seed)
    x, z, other = rng.normal(size=(3, rows))
    word = rng.choice(list("abc"), rows)
    truth = np.sin(1.5 * x) + 0.7 * z + 0.8 * (word == "a") - 0.5
    return pandas.DataFrame(
        {"x": x, "z": z, "other": other, "word": word, "y": drawn(rng, truth)}
    ), truth


def measured(rows=600, seed=0):
    rng = np.random.default_rng(seed)
    x, word = rng.normal(size=rows).round(2), rng.choice(["a", "b"], rows)
    y = 50 + 10 * x + 5 * (word == "a") + rng.normal(0, 3, rows)
    return pandas.DataFrame({"x": x, "word": word, "y": y.round(1)})


def test_the_answer_names_what_matters_and_what_a_search_would_cost():
    data = occam.read(cohort(900), dv="ill")
    result = occam.smooth(data)
    assert result.summary[0] == "dose and smoking clearly matter for ill."
    assert list(result.importance)[:2] == ["dose", "smoking"]
    assert result.predictor.name.startswith("IV:DoseZ:")
    ours, searched = result.table("performance").brier_gain
    assert ours == pytest.approx(occam.validate(data, analysis="smooth").held_out.gain.brier)
    assert searched == pytest.approx(occam.validate(data, models="all").held_out.gain.brier)
    assert ours > searched


def test_pure_noise_gives_no_clear_effect_and_nearly_always_the_empty_model():
    names = []
    for seed in range(12):
        rng = np.random.default_rng(seed)
        frame = pandas.DataFrame(rng.normal(size=(500, 12))).add_prefix("x")
        words = {f"w{at}": rng.choice(list("abcd"), 500) for at in range(8)}
        result = smoothed(frame.assign(**words, y=drawn(rng, np.zeros(500))))
        assert result.summary[0].endswith("predictor clearly matters for y.")
        names.append(result.predictor.name)
    assert names.count("IV:Z") >= 10


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("count", "order"), [(60, 2), (15, 3)])
def test_a_planted_pure_interaction_is_found(count, order, seed):
    frame, causes = planted(count, order, seed=seed)
    assert next(iter(smoothed(frame).importance)) == " × ".join(causes)


def test_interactions_can_be_barred():
    frame, _ = planted(6, 2)
    result = occam.smooth(occam.read(frame, dv="y"), largest_table=1, cross_validate=False)
    assert not any("×" in name for name in result.importance)


def test_copies_of_a_predictor_still_predict():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    frame = pandas.DataFrame(x[:, None] + rng.normal(0, 0.05, (600, 25))).add_prefix("x")
    result = smoothed(frame.assign(y=drawn(rng, x)))
    assert np.corrcoef(logit(result.predict(frame).p_yes), x)[0, 1] > 0.95


@pytest.mark.parametrize("seed", SEEDS)
def test_a_real_threshold_is_a_sharp_step(seed):
    rng = np.random.default_rng(seed)
    x = rng.integers(100, size=5000)
    result = smoothed(pandas.DataFrame({"x": x, "y": drawn(rng, 3.0 * (x > 61) - 1.5)}))
    before, after = logit(result.predict(pandas.DataFrame({"x": [60, 63]})).p_yes)
    assert after - before > 2.3


def test_probabilities_are_calibrated_and_intervals_cover_the_truth():
    covered, (new, truth) = [], curved(99, 4000)
    for seed in range(8):
        found = smoothed(curved(seed, 2000)[0]).predict(new)
        assert np.polyfit(logit(found.p_yes), truth, 1)[0] == pytest.approx(1, abs=0.2)
        covered.append(
            ((found.lowest_p_yes < expit(truth)) & (expit(truth) < found.highest_p_yes)).mean()
        )
    assert 0.9 < np.mean(covered) < 0.99


@pytest.mark.parametrize("classes", [2, 3])
def test_separated_classes_never_get_zero_or_one(classes):
    frame = pandas.DataFrame(
        {"x": np.arange(600), "y": np.repeat(list("abc")[:classes], 600 // classes)}
    )
    found = smoothed(frame, iv=["x"]).predict(frame)
    risks = found.filter(regex="p_[abc]$").to_numpy()
    assert 0 < risks.min() < risks.max() < 1
    assert (found.prediction == frame.y).mean() > 0.98


def test_shares_add_up_to_the_log_odds():
    frame, _ = curved(0, 2000)
    for event in ("yes", "no"):
        result = occam.smooth(occam.read(frame, dv="y"), event=event, cross_validate=False)
        found = result.predict(frame, shares=True)
        shares = found.filter(regex="^share_")
        assert list(shares)[:2] == ["share_baseline", f"share_{next(iter(result.importance))}"]
        assert expit(shares.sum(axis=1)).to_numpy() == pytest.approx(found[f"p_{event}"], abs=1e-4)
        assert shares.share_z.mean() == pytest.approx(0, abs=1e-9)
        assert shares.share_z.std(ddof=0) == pytest.approx(result.importance["z"])
    with pytest.raises(occam.OptionError, match="Only a smoothed model"):
        occam.search(occam.read(frame, dv="y")).predict(frame, shares=True)


def test_a_gap_is_a_state_and_a_value_that_training_lacked_adds_nothing():
    frame, truth = curved(0, 3000)
    gaps = np.arange(3000) % 5 == 0
    frame = frame.assign(z=frame.z.mask(gaps), y=drawn(np.random.default_rng(1), truth + 2 * gaps))
    result = smoothed(frame)
    assert cells_of(result, "z").set_index("state_1").log_odds["(missing)"] > 1
    found = result.predict(
        pandas.DataFrame({"x": [np.nan], "z": 0, "other": 0, "word": "new"}), shares=True
    )
    assert found[["share_x", "share_word"]].to_numpy().tolist() == [[0, 0]]
    assert found.missing_value[0]
    assert found.unknown_state[0]


@pytest.mark.parametrize("labels", [AGREEMENT, ["tiny", "big", "huge", "vast", "cosmic"]])
def test_ordered_states_borrow_from_their_neighbours(labels):
    rng = np.random.default_rng(0)
    step = np.append(rng.choice(4, 1500), [4, 4])
    column = pandas.Categorical.from_codes(step, labels, ordered=True)
    y = np.append(drawn(rng, step[:-2] - 1.5), ["yes", "yes"])
    cells = cells_of(smoothed(pandas.DataFrame({"x": column, "y": y})), "x")
    assert list(cells.state_1) == labels
    assert cells.log_odds.is_monotonic_increasing


def test_counts_and_the_order_of_rows_change_nothing():
    frame = cohort(500).drop(columns="id").assign(n=np.arange(500) % 3 + 1)
    expanded = (
        frame.loc[frame.index.repeat(frame.n)].drop(columns="n").sample(frac=1, random_state=0)
    )
    counted, plain = smoothed(frame, "ill", weight="n"), smoothed(expanded, "ill")
    assert counted.predict(frame).p_yes.to_numpy() == pytest.approx(plain.predict(frame).p_yes)


def test_a_group_is_adjusted_for_and_a_new_one_is_averaged():
    rng = np.random.default_rng(0)
    site = rng.integers(4, size=3000)
    proxy, real = site + rng.normal(0, 0.7, 3000), rng.normal(size=3000)
    y = drawn(rng, 1.2 * (site - 1.5) + real)
    frame = pandas.DataFrame(
        {"site": np.array(list("abcd"))[site], "proxy": proxy, "real": real, "y": y}
    )
    result = occam.smooth(occam.read(frame, dv="y", group="site"))
    assert result.importance.get("proxy", 0) < 0.15 < 0.8 < result.importance["real"]
    assert len(result.held_out.parts) == 4
    new = result.predict(frame.drop(columns="site")[:50], shares=True)
    assert ((new.lowest_p_yes < new.p_yes) & (new.p_yes < new.highest_p_yes)).all()


def test_clusters_count_as_fewer_cases():
    rng = np.random.default_rng(0)
    people = pandas.DataFrame(rng.normal(size=(80, 5))).add_prefix("x")
    people = people.assign(person=np.arange(80), y=drawn(rng, np.zeros(80)))
    result = occam.smooth(occam.read(people.loc[people.index.repeat(25)], dv="y", group="person"))
    assert result.summary[0].endswith("predictor clearly matters for y.")
    assert result.held_out.gain.brier < 0.03


def test_a_predictor_that_varies_within_clusters_keeps_its_cases():
    rng = np.random.default_rng(0)
    person, x = np.arange(40).repeat(50), rng.normal(size=2000)
    y = drawn(rng, rng.normal(0, 2, 40)[person] + 0.5 * x)
    result = smoothed(pandas.DataFrame({"person": person, "x": x, "y": y}), group="person")
    assert result.summary[0] == "x clearly matters for y."


def test_a_test_set_is_scored():
    result = smoothed(cohort(900), "ill", test_share=0.3)
    assert result.test.cases == 270
    assert (
        result.summary[1]
        == f"On the 270 test cases it predicts {result.test.gain.brier:.1%} better."
    )


def test_a_measured_outcome_is_predicted_as_an_expected_value():
    result, new = occam.smooth(occam.read(measured(), dv="y")), measured(2000, seed=1)
    found = occam.predict(result.predictor, new)
    cases, (ours, mean) = found.to_frame(), found.performance.errors
    errors = (cases.expected - new.y).abs()
    assert ours == pytest.approx((errors.mean(), (errors**2).mean() ** 0.5))
    assert ours.rmse < 3.4 < 10 < mean.rmse
    assert (cases.lowest_expected < cases.expected).all()
    assert (cases.expected < cases.highest_expected).all()
    smooth_rmse, searched_rmse = result.table("performance").rmse
    assert smooth_rmse == result.held_out.errors[0].rmse < searched_rmse
    assert (
        "RMSE"
        in occam.validate(occam.read(measured(), dv="y"), analysis="smooth", folds=2).summary[1]
    )


def test_an_outcome_keeps_the_bins_that_were_asked_for_and_few_numbers_are_classes():
    frame = measured()
    assert list(smoothed(frame, bins={"y": [50]}).predict(frame).filter(regex="^p_")) == [
        "p_<=50",
        "p_>50",
    ]
    counts = frame.assign(y=(frame.y // 12).clip(2, 6))
    assert "expected" not in smoothed(counts).predict(counts)
    asked = occam.smooth(occam.read(counts, dv="y"), expected_dv=True, cross_validate=False)
    assert asked.predict(counts).expected.mean() == pytest.approx(counts.y.mean(), abs=0.02)
    with pytest.raises(occam.OptionError, match="needs states that are numbers"):
        occam.smooth(occam.read(frame, dv="word"), expected_dv=True)


def test_fit_s_expected_dv_takes_each_bin_as_its_mean():
    frame = measured()
    result = occam.fit(occam.read(frame, dv="y"), "IV:WordZ", expected_dv=True)
    table = next(x for x in result._report.tables.values() if "expected" in x.places)
    low, high = np.sort(frame.y)[[199, 399]]
    means = frame.y.groupby((frame.y > low).astype(int) + (frame.y > high)).transform("mean")
    assert [row["expected"] for row in table.records] == pytest.approx(
        means.groupby(frame.word).mean().tolist()
    )


def three_classes():
    frame, truth = curved(0, 1500)
    noise = np.random.default_rng(1).logistic(size=1500)
    y = np.array(["low", "mid", "top"])[np.digitize(truth + noise + frame.x * frame.z, [-1, 1])]
    return frame.assign(y=y, z=frame.z.mask(frame.index % 9 == 0))


KINDS = {
    "two": lambda: smoothed(cohort(600), "ill", test_share=0.2),
    "three": lambda: smoothed(three_classes()),
    "quantity": lambda: smoothed(measured()),
    "triple": lambda: smoothed(planted(5, 3)[0]),
    "grouped": lambda: smoothed(cohort(600), "ill", group="site"),
    "empty": lambda: smoothed(cohort(600), "site", iv=["age"]),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_is_saved_drawn_and_repeated_in_r(kind, tmp_path):
    result = KINDS[kind]()
    table = result._result.study.source
    frame = pandas.DataFrame({name: x.words.texts() for name, x in table.columns.items()})
    result.save(tmp_path / "model.json")
    loaded = occam.Model.load(tmp_path / "model.json")
    pandas.testing.assert_frame_equal(
        loaded.predict(frame, shares=True), result.predict(frame, shares=True)
    )
    for figure in from_json(result.to_json()).figures.values():
        assert b"<svg" in draw(figure, "svg")
    result.export_r(tmp_path / "r")
    assert run_r(tmp_path / "r").endswith("R agrees with occamweb.\n")


def test_its_file_has_no_cell_s_count_and_no_case_s_value(tmp_path):
    frame, _ = curved(0, 200)
    smoothed(frame).save(tmp_path / "model.json")
    for component in json.loads((tmp_path / "model.json").read_text())["rule"]["components"]:
        assert set(component) == {"margins", "log_odds", "loadings", "factors"}
        for margin in (each for each in component["margins"] if each["cuts"]):
            values = frame[margin["variable"]]
            assert not values.isin(margin["cuts"]).any()
            assert np.bincount(np.searchsorted(margin["cuts"], values)).min() >= 5


def test_very_many_states_share_the_rarest_and_long_labels_are_drawn():
    rng = np.random.default_rng(0)
    place = rng.integers(300, size=9000)
    names = np.array(
        [f"{'A very long name ' * 8}{chr(97 + at % 26) * (1 + at // 26)}" for at in range(300)]
    )
    frame = pandas.DataFrame({"place": names[place], "y": drawn(rng, place % 3 - 1.0)})
    result = smoothed(frame, iv=["place"])
    assert "51 other states" in set(cells_of(result, "place").state_1)
    assert b"<svg" in draw(result._report.figures["component_1"], "svg")


@pytest.mark.parametrize(
    "column",
    [
        [1.0] * 60,
        [np.nan] * 59 + [1.0],
        [1e300, -1e300, 0.0] * 20,
        np.arange(60) * 1e-310,
        1 + np.arange(60) * 2e-16,
    ],
    ids=["constant", "nearly blank", "vast", "tiny", "adjacent"],
)
def test_awkward_numbers(column):
    frame = pandas.DataFrame({"x": column, "w": ["a", "b"] * 30, "y": ["yes", "no"] * 30})
    result = occam.smooth(occam.read(frame, dv="y", iv=["x", "w"]))
    assert (result.predict(frame).prediction == frame.y).all()
    assert from_json(result.to_json()).headline == "w clearly matters for y."


def test_an_outcome_of_very_many_classes_has_three_folds():
    classes = np.arange(500) % 25
    frame = pandas.DataFrame({f"x{at}": classes // at % 3 for at in range(1, 10)}).assign(
        y=[f"class {at}" for at in classes]
    )
    data = occam.read(frame, dv="y")
    validated = occam.validate(data, analysis="smooth", folds=3)
    assert occam.smooth(data).held_out.gain.brier == pytest.approx(validated.held_out.gain.brier)


def test_too_few_cases_to_validate_still_give_a_model():
    result = occam.smooth(
        occam.read(pandas.DataFrame({"x": list("aabb"), "y": list("pqpq")}), dv="y")
    )
    assert result.held_out is None
    assert any("could not be cross-validated" in line for line in result.summary)


def test_an_outcome_of_one_state_or_too_many_is_refused():
    frame = pandas.DataFrame({"x": ["a", "b"] * 350, "y": "same"})
    with pytest.raises(occam.DataError, match="only one"):
        smoothed(frame)
    with pytest.raises(occam.TooLargeError, match="the limit is 64"):
        smoothed(frame.assign(y=[f"kind {chr(200 + at % 70)}" for at in range(700)]))


@pytest.mark.parametrize(("many", "folds"), [(10, 3), (1_000, 7)])
def test_a_model_with_many_coefficients_is_cross_validated_in_three_folds(monkeypatch, many, folds):
    monkeypatch.setattr(comparison, "_MANY_COEFFICIENTS", many)
    data = occam.read(cohort(300), dv="ill")
    validated = occam.validate(data, analysis="smooth", folds=folds)
    assert occam.smooth(data).held_out.gain.brier == pytest.approx(validated.held_out.gain.brier)
