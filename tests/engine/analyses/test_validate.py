"""Cross-validation against a plain twin, and on data with nothing to find."""

import re
from collections import Counter

import numpy as np
import pandas
import pytest
from sklearn import metrics

import occam
from engine.analyses.learning import prepared
from engine.analyses.registry import ANALYSES
from engine.analyses.validate.folds import make_folds
from engine.analyses.validate.options import ValidateOptions
from engine.analyses.validate.run import validate
from engine.analyses.validate.shuffling import shuffled
from engine.data.recipe import Recipe
from engine.data.splits import kennard_stone
from engine.report.json_format import to_json
from tests.reference import REFERENCE, expected_values
from tests.samples import SLEEP, cohort, read


@pytest.fixture
def reference():
    return expected_values("validation")


def cuts(data, name):
    return data._study.coders[name].cuts


@pytest.mark.parametrize("number", range(3))
def test_the_reference_validations(reference, number):
    case = reference["cross_validation"][number]
    by_race = case["folds"] == "by race"
    data = occam.read(
        REFERENCE / "data" / case["data"],
        dv=case["dv"],
        iv=case["ivs"],
        bins=case["equal_frequency_bins"],
    )
    result = occam.validate(
        data,
        "top" if "fixed" in case["procedure"] else None,
        **({"group": "race"} if by_race else {"fold_method": "in-turn"}),
    )
    for kind in ("model", "empty", "gain"):
        assert getattr(result.held_out, kind)._asdict() == pytest.approx(
            case[kind], rel=1e-6, abs=1e-9
        )
    for fold, expected in zip(result._result.folds, case["per_fold"], strict=True):
        assert sorted(fold.model.predictor.variables) == sorted(expected["chosen"])
        assert {name: fold.coders[name].cuts for name in expected["cuts"]} == expected["cuts"]


def test_the_reference_cuts_conditions_and_test_rows(reference):
    file = REFERENCE / "data" / "bma-birthwt.csv"
    for key, expected in list(reference["equal_frequency_cuts"].items())[1:]:
        name, bins = key.split("_")
        assert cuts(occam.read(file, bins={name: int(bins)}), name) == expected
    for condition, rows in reference["conditions"]["rows_kept"].items():
        assert occam.read(file, where=condition).sample_size == rows
    case = reference["kennard_stone"]
    data = occam.read(file, iv=case["categorical_variables"], test_method="kennard-stone")
    assert (data._study.test.rows + 1).tolist() == case["test_rows"]
    first = kennard_stone(
        [], list(occam.read(file, iv=case["categorical_variables"]).training.codes), 189, 12
    )
    assert [row + 1 for row in first] == case["first_model_rows"]


@pytest.mark.parametrize("seed", range(6))
def test_against_a_loop_over_the_folds(seed):
    """With other people's measures, and a lookup table for the loopless model."""
    frame = cohort(90, seed).fillna({"dose": 0})
    result = occam.validate(
        occam.read(frame, dv="ill", bins=4), "IV:DoseSmokingSiteZ", folds=5, fold_method="in-turn"
    )
    risks, sizes, unseen = np.zeros(90), np.zeros(90), 0
    for fold in range(5):
        held = frame.index % 5 == fold
        ranked = np.sort(frame.dose[~held])
        edges = ranked[-(-np.arange(1, 4) * len(ranked) // 4) - 1]
        keys = frame.smoking + frame.site + np.searchsorted(edges, frame.dose).astype(str)
        ill = frame.ill[~held] == "yes"
        found = keys[held].map(ill.groupby(keys[~held]).mean())
        risks[held], sizes[held], unseen = (
            found.fillna(ill.mean()),
            len(ill),
            unseen + found.isna().sum(),
        )
    truth, ours = frame.ill == "yes", result.held_out
    right = np.where(truth, risks, 1 - risks)
    assert ours.model.brier == pytest.approx(2 * metrics.brier_score_loss(truth, risks))
    assert ours.model.log_loss == pytest.approx(-np.log((sizes * right + 0.5) / (sizes + 1)).mean())
    folds = [frame.index % 5 == fold for fold in range(5)]
    areas = [metrics.roc_auc_score(truth[held], risks[held].round(9)) for held in folds]
    pairs = [truth[held].sum() * (~truth[held]).sum() for held in folds]
    assert ours.auc == pytest.approx(np.average(areas, weights=pairs))
    assert (ours.total("undetermined"), ours.total("extrapolated")) == (unseen, 0)
    hits = ours.confusion.diagonal() / ours.confusion.sum(axis=1)
    assert ours.ess == pytest.approx(100 * (hits.mean() - 0.5) / 0.5)


def test_the_empty_model_ranks_no_better_or_worse_than_chance_across_sites():
    rng = np.random.default_rng(0)
    sites = np.arange(800) % 4
    ill = rng.random(800) < 0.1 + 0.2 * sites
    frame = pandas.DataFrame({"site": sites, "noise": rng.integers(2, size=800), "ill": ill})
    result = occam.validate(occam.read(frame, dv="ill", group="site"), "IV:Z")
    assert result.held_out.auc == pytest.approx(0.5)


def test_folds_with_one_outcome_each_have_no_auc():
    data = occam.read(cohort(20, 0), dv="ill", iv=["smoking"])
    assert occam.validate(data, "IV:Z", folds=20).held_out.auc is None


def test_survivors_are_screened_again_in_each_fold():
    honest, optimistic = [], []
    for seed in range(4):
        noise = np.random.default_rng(seed).integers(2, size=(80, 151))
        frame = pandas.DataFrame(noise).add_prefix("v")
        first = occam.search(occam.read(frame, dv="v0"), levels=2)._result
        (step,) = (each for each in first.follow_ups().steps if each.key == "survivors")
        picked = occam.read(frame, dv="v0", iv=step.recipe["iv"])._study
        known = prepared(picked.source, Recipe(**step.recipe))
        options = ValidateOptions(analysis="search", options={"models": "all", "sort_by": "aic"})
        optimistic.append(validate(picked, options).held_out.auc)
        result = validate(known, options)
        honest.append(result.held_out.auc)
        assert set(result.model.predictor.variables) <= set(step.recipe["iv"])
        assert "The screening of predictors" in to_json(ANALYSES["validate"].report(result))
    assert np.mean(honest) < 0.57 < 0.63 < np.mean(optimistic)


def test_separate_effects_reach_unseen_combinations():
    held_out = occam.validate(
        occam.read(cohort(150), dv="ill"), "IV:DoseZ:AgeZ:SiteZ:SmokingZ"
    ).held_out
    assert held_out.total("extrapolated") > 10 > held_out.total("undetermined")


def noise(seed, form):
    rng = np.random.default_rng(seed)
    variables, states = (7, 2) if form == "frequency table" else (25, 3)
    frame = pandas.DataFrame(rng.integers(states, size=(300, variables))).add_prefix("x")
    frame["z"] = rng.integers(2, size=300)
    if form == "frequency table":
        return occam.read(frame.value_counts().reset_index(), dv="z", weight="count")
    return occam.read(frame.sort_values(list(frame)[::-1]) if form == "sorted" else frame, dv="z")


@pytest.mark.parametrize("form", ["plain", "frequency table", "sorted"])
def test_pure_noise_fits_well_and_does_not_validate(form):
    results = [occam.validate(noise(seed, form), sort_by="aic", levels=4) for seed in range(8)]
    eager = [occam.validate(noise(seed, form), "IV:XaXbXcXdZ") for seed in range(8)]
    for own, least in ((results, 0.005), (eager, 0.03)):
        assert np.mean([result.training.gain.brier for result in own]) > least
        assert np.mean([result.held_out.gain.brier for result in own]) < 0


@pytest.mark.parametrize("form", ["frequency table", "sorted"])
def test_folds_in_turn_are_refused_where_they_would_be_copies(form):
    with pytest.raises(occam.OptionError, match="copy of the training data"):
        occam.validate(noise(0, form), fold_method="in-turn")


@pytest.mark.parametrize("method", ["stratified", "random"])
@pytest.mark.parametrize("source", [cohort(100), read(SLEEP)], ids=["cases", "frequencies"])
def test_each_case_is_in_one_fold(source, method):
    study = occam.read(source, dv="ill" if hasattr(source, "ill") else "z")._study
    folds = make_folds(study, ValidateOptions(fold_method=method), np.random.default_rng(0))
    dealt = sum(np.bincount(f.cases.rows, f.cases.weights, len(study.table)) for f in folds)
    assert dealt.tolist() == study.training.weights.tolist()
    assert np.ptp([fold.cases.number for fold in folds]) <= 1
    if method == "stratified":
        assert np.ptp([study.outcomes(f.cases) @ f.cases.weights for f in folds]) <= 1


@pytest.mark.parametrize("counted", [False, True])
@pytest.mark.parametrize("groups", ["none", "mixed", "constant"])
def test_a_shuffle_keeps_what_it_should(groups, counted):
    frame = cohort(80).assign(count=lambda f: 1 + f.age % 3 * counted)
    frame["unit"] = frame.site + (frame.ill if groups == "constant" else "")
    study = occam.read(frame, dv="ill", weight="count", group="unit")._study

    def totals(own, *names):
        found = Counter()
        cells = zip(*(own.table.columns[name].words.texts() for name in names), strict=True)
        for key, weight in zip(cells, own.training.weights, strict=True):
            found[key] += weight
        return found

    after = shuffled(study, groups != "none", np.random.default_rng(1))
    assert totals(after, "id", "dose") == totals(study, "id", "dose")
    assert totals(after, "id", "ill") != totals(study, "id", "ill")
    if groups == "constant":
        assert len(totals(after, "unit", "ill")) == 8
    else:
        kept = ("ill", "unit") if groups == "mixed" else ("ill",)
        assert totals(after, *kept) == totals(study, *kept)


def test_permutations_do_not_depend_on_the_threads(monkeypatch):
    monkeypatch.setattr("engine.runtime.threads._STEPS_PER_BATCH", 1)
    reports = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OCCAM_THREADS", threads)
        result = occam.validate(occam.read(cohort(), dv="ill"), folds=3, permutations=19, levels=2)
        reports.append(result.to_json())
    assert (result.p_value, len(set(reports))) == (1 / 20, 1)
    assert "p = 0.05" in result.methods
    assert result.to_html().count("<img") == 3


def test_the_test_set_steers_nothing():
    frame = cohort()
    flipped = frame.assign(
        ill=frame.ill.where(frame.index >= 100, "no"), age=frame.age.where(frame.index >= 100, 500)
    )
    a, b = (occam.validate(occam.read(f, dv="ill", test_rows="1-100")) for f in (frame, flipped))
    assert (a.held_out.model, a.test.cases) == (b.held_out.model, 100)
    assert a.test.model != b.test.model


def test_a_fixed_model_is_called_optimistic_and_its_bins_follow_the_folds():
    data = occam.read(cohort(), dv="ill")
    model = f"IV:Dose{{{data.variables[0].states[-1]}}}Z:Z"
    result = occam.validate(data, model, state_based=True)
    assert "optimistic: validate the search" in " ".join(result.summary)
    assert result.table("folds").model.nunique() > 1
    assert result.held_out.gain.brier > 0.1


def test_a_missing_outcome_in_occam_s_format_is_no_class():
    result = occam.validate(read(SLEEP.replace("2,2,z", "3,2,z") + "no day . 50\n"))
    assert (result.held_out.cases, tuple(result.held_out.states)) == (468, ("0", "1"))


@pytest.mark.parametrize("method", [None, "random", "kennard-stone"])
@pytest.mark.parametrize("option", [{"seed": 9}, {"group": "site"}])
def test_a_seed_or_a_group_for_the_folds_leaves_the_test_set(option, method):
    data = occam.read(cohort(), dv="ill", test_share=0.3, test_method=method)
    usual, changed = occam.validate(data), occam.validate(data, **option)
    assert list(changed._result.study.test.rows) == list(data._study.test.rows)
    assert changed.held_out.model.brier != usual.held_out.model.brier
    drawn = re.search(r"set aside as a test set.*?\(seed 1\)", usual.methods)[0]
    assert drawn in changed.methods
    assert ("site" in changed._result.study.recipe.iv) == ("group" not in option)


def test_the_methods_give_every_cut():
    numbers = np.random.default_rng(0).normal(size=(100, 30)).round(2)
    frame = pandas.DataFrame(numbers).add_prefix("x").assign(ill=numbers[:, 0] > 0)
    methods = occam.search(data := occam.read(frame, dv="ill"), levels=1).methods
    assert "x28 and x29 were taken as ordered" in occam.oda(data).methods
    assert re.findall(r"(x\d+) \(-?\d", methods) == list(frame.columns[:-1])
    assert " more" not in methods
