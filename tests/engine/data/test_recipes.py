"""From a table and a recipe to data."""

import math

import numpy as np
import pandas
import pytest

import occam
from engine.data.abbreviations import abbreviate
from engine.data.binning import cuts_of
from engine.data.recipe_syntax import Bins
from tests.samples import SLEEP, cohort, read


def states(data):
    return {variable.name: variable.states for variable in data.variables}


def told(data):
    return " ".join(data.notices)


def test_the_defaults_say_what_they_did():
    frame = cohort()
    frame.loc[:4, "ill"] = None
    data = occam.read(frame, dv=" ILL ")
    assert list(states(data)) == ["dose", "age", "smoking", "site", "ill"]
    assert (data.sample_size, states(data)["ill"]) == (295, ("no", "yes"))
    assert [len(states(data)[name]) for name in ("dose", "age")] == [3, 3]
    for part in (
        'identifier, since values seldom or never repeat: "id"',
        "5 with no outcome",
        '"dose", "age"',
    ):
        assert part in told(data)
    assert "id" in states(occam.read(frame, keep="id"))


def test_a_value_on_a_cut_falls_in_the_lower_bin():
    frame = pandas.DataFrame({"x": [0.1, 0.2, 0.3, 0.4, 0.7], "y": list("aabba")})
    for bins, labels, codes in (
        ([0.2, 0.4], ("<=0.2", "(0.2,0.4]", ">0.4"), [0, 0, 1, 1, 2]),
        ("width:3", ("<=0.3", "(0.3,0.5]", ">0.5"), [0, 0, 0, 1, 2]),
        (2, ("<=0.3", ">0.3"), [0, 0, 0, 1, 1]),
    ):
        data = occam.read(frame, bins={"x": bins})
        assert (states(data)["x"], data.training.codes[0].tolist()) == (labels, codes)


@pytest.mark.parametrize("seed", range(30))
def test_equal_frequency_cuts_are_those_of_the_cases_written_out(seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.integers(0, 9, 12).astype(float), rng.integers(1, 1 + seed % 4 + 1, 12)
    cases, k = sorted(np.repeat(values, weights)), int(rng.integers(2, 7))
    expected = sorted({cases[math.ceil(j * len(cases) / k) - 1] for j in range(1, k)} - {cases[-1]})
    assert cuts_of(Bins("frequency", k), values, weights.astype(float)) == expected


def test_counts_and_sampling_weights():
    table = cohort().groupby(["smoking", "ill"]).size().reset_index(name="count")
    assert occam.read(table).sample_size == 300
    assert "count is taken as" in told(occam.read(table))
    frame = cohort().assign(w=lambda f: 1000.0 * (1 + f.age % 3))
    effective = frame.w.sum() ** 2 / (frame.w**2).sum()
    assert occam.read(frame, sampling_weight="w").sample_size == pytest.approx(effective)
    assert occam.read(frame, weight="w").sample_size == frame.w.sum()
    assert "n is a variable here" in told(occam.read(cohort().assign(n=2)))
    with pytest.raises(occam.DataError, match=r"Row 1: The weight dose .* nothing"):
        occam.read(cohort(), weight="dose")


def test_merging_pooling_deriving_and_dropping():
    frame = cohort()
    frame.loc[:2, "site"] = ["isle", "isle", "moor"]
    data = occam.read(
        frame,
        iv=["site", "root", "both"],
        merge={"site": "inland = east | west"},
        pool={"site": 5},
        derive={"root": "sqrt(dose - 2)", "both": "interaction(smoking, ill)"},
        drop_missing="root",
        where="age > 19",
        leave_out=[10, 11],
    )
    assert states(data)["site"] == ("(rare)", "inland", "north", "south")
    assert len(states(data)["both"]) == 4
    assert data.sample_size == (frame.dose >= 2).drop([9, 10]).sum()
    assert f"gives no value: {(frame.dose < 2).sum()}" in told(data)


@pytest.mark.parametrize(
    ("method", "size"), [("random", 75), ("stratified", 76), ("kennard-stone", 75)]
)
def test_a_drawn_test_set_is_kept_out_of_the_bins(method, size):
    frame = cohort(302 if method == "stratified" else 300)
    data = occam.read(frame, dv="ill", test_method=method)
    study = data._study
    assert abs(data.test.total - size) <= (method == "stratified")
    assert sorted([*study.training.rows, *study.test.rows]) == list(range(len(frame)))
    assert states(data) == states(occam.read(frame.iloc[study.training.rows], dv="ill"))


def test_groups_stay_whole_and_counts_are_split():
    data = occam.read(cohort(), dv="ill", group="site", test_share=0.25)
    assert cohort().site[data._study.test.rows].nunique() == 1
    split = occam.read(read(SLEEP), test_share=0.5, test_method="random")
    assert (split.sample_size, split.test.total, len(split.test.weights)) == (234, 234, 12)


def test_the_condition_does_not_touch_a_given_test_set():
    frame = cohort()
    data = occam.read(frame, where="age > 50", test_where='site == "east"')
    assert data.test.total == (frame.site == "east").sum()
    assert data.sample_size == ((frame.site != "east") & (frame.age > 50)).sum()


def test_the_checks_before_fitting():
    frame = cohort().assign(
        same=1,
        copy=lambda f: f.smoking.str.upper(),
        leak=lambda f: f.ill == "yes",
        gaps=lambda f: f.site.where(f.index < 20),
    )
    frame.loc[0, "site"] = "North"
    checks = occam.check(frame, dv="ill", keep="id", bins={"age": "none"}).table("checks")
    assert {
        ("Constant", "same"),
        ("Duplicated", "copy"),
        ("Determines the outcome by itself", "leak"),
        ("Over half missing", "gaps"),
        ("Like an identifier", "id"),
        ("Numbers that are not binned", "age"),
        ("States with under 5 cases", "site"),
        ("States spelt nearly alike", "site"),
    } <= set(zip(checks.check, checks.column, strict=True))


def test_a_thin_model_is_warned_of():
    data = occam.read(cohort(60), dv="ill")
    assert "under 5 cases for each" in " ".join(occam.fit(data, "IV:DoseAgeZ").summary)
    assert "under 5 cases for each" not in " ".join(occam.fit(data, "IV:SmokingZ").summary)


def test_abbreviations_are_letters_and_distinct():
    names = ["x1", "x2", "xa", "Body mass index", "血压", "体重", "z", "top", "i"]
    found = abbreviate(names, ["x3"], {})
    assert len(set(found.values())) == 10
    assert (found["xa"], found["Body mass index"]) == ("Xa", "Bodymass")
    assert abbreviate(names, [], {}).items() <= found.items()


def test_a_state_with_spaces_can_be_named():
    data = occam.read(cohort(), dv="ill")
    best = occam.sb_fit(data, "IV: Smoking{now and then} Z : Z").model
    assert best.name == "IV:Smoking{now and then}Z:Z"


def test_the_converted_file_gives_the_same_search():
    frame = cohort().rename(columns={"site": "site, #2"}).replace({"east": ':a "b" #c'})
    data = occam.read(frame, dv="ill", test_share=0.2, gaps="state")
    again = read(occam.convert(data))
    assert (again.sample_size, again.test.total) == (data.sample_size, data.test.total)
    first, second = (occam.search(each, models="all").to_frame() for each in (data, again))
    pandas.testing.assert_frame_equal(first, second)


def test_compare_cuts_both_samples_alike():
    a, b = cohort(seed=1), cohort(seed=2).rename(columns=str.upper)
    cut = sorted(pandas.concat([a.age, b.AGE]))[299]
    result = occam.compare(a, b, dv="ill", bins=2)
    assert result.methods.count(f"age ({cut})") == 2
    assert not any("only in" in notice for notice in result.notices)


@pytest.mark.parametrize(
    ("recipe", "option"),
    [
        ({"dv": "illness"}, "dv"),
        ({"dv": "ill", "ignore": "ill"}, "ignore"),
        ({"bins": 1}, "bins"),
        ({"bins": {"dose": "many"}}, "bins"),
        ({"merge": {"site": "a = nowhere"}}, "merge"),
        ({"derive": {"Age": "1"}}, "derive"),
        ({"leave_out": "0"}, "leave_out"),
        ({"test_share": 1.5}, "test_share"),
        ({"test_method": "group"}, "group"),
        ({"weight": "age", "sampling_weight": "dose"}, "weight"),
    ],
)
def test_a_wrong_recipe_names_its_option(recipe, option):
    with pytest.raises(occam.OptionError) as raised:
        occam.read(cohort(), **recipe)
    assert raised.value.option == option


def test_prepared_datasets_keep_their_own_rows():
    frame = cohort()
    a, b = (
        occam.read(frame, dv="ill", bins=[5, 50], where=f'site == "{s}"') for s in ("east", "west")
    )
    (pair,) = occam.compare(a, b).pairs
    assert (pair.a.sample_size, pair.b.sample_size) == (a.sample_size, b.sample_size)
    assert occam.read(a, iv="age").sample_size == a.sample_size != b.sample_size
    with pytest.raises(occam.OptionError, match="other cuts"):
        occam.compare(a, occam.read(b, bins=4))


def test_splitting_groups_is_pointed_out():
    data = occam.read(cohort(), dv="ill", group="site", test_method="random")
    told = " ".join(occam.validate(data, fold_method="random", levels=1).summary)
    assert told.count("the groups of site") == 2


def test_formulas_may_come_in_any_order():
    derive = {"b": "longer > 2", "longer": "sqrt(age - 19)"}
    fit = occam.fit(occam.read(cohort(), dv="ill", derive=derive), "IV:BZ")
    assert fit.predict(cohort()[["age"]]).training_cases.max() == (cohort().age > 23).sum()
    with pytest.raises(occam.OptionError, match="depend on itself"):
        occam.read(cohort(), derive={"a": "b", "b": "a"})


def test_a_column_left_unbinned_stays_so_in_compare_and_in_a_base_model():
    frame, recipe = cohort(), {"dv": "ill", "iv": "age", "bins": "none"}
    assert "We cut" not in occam.compare(frame, cohort(seed=1), **recipe).methods
    base = occam.fit(occam.read(frame, **recipe), "top").predictor
    data = occam.read(frame, dv="site", predicted={"p": base})
    assert len(data._study.bases["p"].model.coders["age"].states) == frame.age.nunique()
