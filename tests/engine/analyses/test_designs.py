"""Groups and survey designs, against R's survey package."""

import numpy as np
import pandas
import pytest
import statsmodels.formula.api as smf

import occam
from tests.r import frames_from_r, run_r

COMPARISON = """
model <- svyglm(formula, design, family = quasibinomial(), epsilon = 1e-12)
give("ratios", data.frame(summary(model)$coefficients, confint(model)))
tests <- lapply(terms, function(term) regTermTest(model, term, method = "LRT"))
give("terms", data.frame(p = sapply(tests, function(test) test$p)))
"""
NHANES = {"dv": "HI_CHOL", "group": "SDMVPSU", "strata": "SDMVSTRA", "sampling_weight": "WTMEC2YR"}


def survey(seed=0, cases=3000):
    """Units of unequal risk in six strata, with weights that depend on a predictor."""
    rng = np.random.default_rng(seed)
    unit, a, b = rng.integers(48, size=cases), *rng.integers(3, size=(2, cases))
    a = np.where(rng.random(cases) < 0.4, unit % 3, a)
    log_odds = rng.normal(0, 0.6, 48)[unit] + 0.4 * (a == 1) + 0.15 * b - 0.5
    return pandas.DataFrame(
        {
            "a": np.array([*"pqr"])[a],
            "b": np.array([*"stu"])[b],
            "y": (rng.logistic(size=cases) < log_odds).astype(int),
            "unit": unit // 6,
            "layer": unit % 6,
            "home": unit,
            "w": rng.uniform(1, 3, cases) * (1 + b),
        }
    )


def sites(seed=0, cases=2000):
    """Sites that differ in treatment and in risk. Only u has an effect."""
    rng = np.random.default_rng(seed)
    site, u = rng.integers(4, size=cases), rng.integers(2, size=cases)
    t, y = (rng.logistic(size=cases) < site - 1.5 + more for more in (0, u - 0.5))
    return pandas.DataFrame({"site": np.array([*"ewns"])[site], "t": t, "u": u, "y": y})


def assert_as_in_r(result, theirs):
    ratios, expected = result.table("odds_ratios"), theirs["ratios"].to_numpy().T
    for ours, own in zip(
        (
            ratios.log_odds_ratio,
            ratios.standard_error,
            ratios.p,
            *np.log([ratios.lower, ratios.upper]),
        ),
        expected[[0, 1, 3, 4, 5]],
        strict=True,
    ):
        assert list(ours) == pytest.approx(list(own), rel=1e-4, abs=1e-7)
    assert list(result.table("terms").p) == pytest.approx(list(theirs["terms"].p), rel=2e-3)


@pytest.mark.parametrize(
    ("recipe", "design"),
    [
        ({"group": "home"}, "~home, weights = ~1"),
        ({"sampling_weight": "w"}, "~1, weights = ~w"),
        ({"strata": "layer", "sampling_weight": "w"}, "~1, strata = ~layer, weights = ~w"),
        ({"group": "unit", "strata": "layer"}, "~unit, strata = ~layer, weights = ~1, nest = TRUE"),
        (
            {"group": "unit", "strata": "layer", "sampling_weight": "w"},
            "~unit, strata = ~layer, weights = ~w, nest = TRUE",
        ),
    ],
)
@pytest.mark.parametrize("where", ["", "home > 4"])
def test_fit_agrees_with_svyglm_and_regtermtest(recipe, design, where, tmp_path):
    code = f"design <- subset(svydesign({design}, data = cases), {where or 'TRUE'})\n"
    code += "formula <- y ~ a + b; terms <- c(~a, ~b)\n"
    theirs = frames_from_r(tmp_path, ["survey"], code + COMPARISON, cases=survey())
    data = occam.read(survey(), dv="y", iv=["a", "b"], where=where, **recipe)
    assert_as_in_r(occam.fit(data, "IV:AZ:BZ"), theirs)


def test_cholesterol_by_race_in_nhanes(tmp_path):
    code = """data(nhanes); give("nhanes", nhanes)
    design <- svydesign(~SDMVPSU, strata = ~SDMVSTRA, weights = ~WTMEC2YR, nest = TRUE,
      data = nhanes)
    give("risks", svyby(~HI_CHOL, ~race, design, svymean, na.rm = TRUE))
    formula <- HI_CHOL ~ factor(race); terms <- c(~factor(race))"""
    theirs = frames_from_r(tmp_path, ["survey"], code + COMPARISON)
    result = occam.fit(occam.read(theirs["nhanes"], **NHANES), "IV:RaceZ")
    assert_as_in_r(result, theirs)
    assert result.table("terms").p[0] == pytest.approx(0.066, abs=5e-4)
    assert result.summary[0].startswith("This model has no confirmed effect on HI_CHOL")
    risks = result.table("risks")
    assert list(risks.risk) == pytest.approx(list(100 * theirs["risks"].HI_CHOL))
    width = 2 * 2.12 * 100 * theirs["risks"].se  # by t on 16 degrees of freedom
    assert list(risks.upper - risks.lower) == pytest.approx(list(width), rel=0.06)
    assert list(risks.n) == list(result.table("conditional").n) == [2532, 3450, 1406, 458]
    assert "15 strata of SDMVSTRA, with SDMVPSU as the sampling unit" in result.methods


def test_smoking_in_ohio(tmp_path):
    ohio = frames_from_r(tmp_path, ["geepack"], 'data(ohio); give("ohio", ohio)')["ohio"]
    result = occam.fit(occam.read(ohio, dv="resp", group="id"), "IV:SmokeZ")
    smoking = result.table("odds_ratios").iloc[1]
    assert np.round([smoking.lower, smoking.upper], 2).tolist() == [0.93, 1.86]
    assert round(smoking.p, 3) == 0.127


def test_counted_rows_in_strata_are_so_many_cases():
    frame = survey()[["a", "y", "layer"]]
    counted = frame.value_counts().rename("n").reset_index()
    one, other = (
        occam.fit(occam.read(own, dv="y", strata="layer", **more), "AZ").table("odds_ratios")
        for own, more in ((frame, {}), (counted, {"weight": "n"}))
    )
    pandas.testing.assert_frame_equal(one, other)


def test_a_state_of_one_cluster_is_no_finding():
    frame = survey().assign(a=lambda f: f.home == 7, y=lambda f: f.y | (f.home == 7) & (f.w > 2))
    data = occam.read(frame, dv="y", iv=["a"], group="home")
    assert occam.fit(data, "AZ").table("terms").p[0] > 0.05
    assert occam.search(data).supported == []


@pytest.mark.parametrize("recipe", [{"group": "home"}, {"strata": "layer"}])
def test_what_cannot_follow_a_design_has_no_p_values(recipe):
    frame = survey().assign(y=lambda f: f.y | (f.b == "u"))[["a", "b", "y", *recipe.values()]]
    data = occam.read(frame, dv="y", **recipe)
    assert {row.alpha for row in occam.search(data).models} == {None}
    fit = occam.fit(data, "IV:BZ")
    assert fit.model.bottom.lr_alpha is None
    assert fit.table("conditional").p_margin.isna().all()
    assert occam.logistic(data).table("stepwise").p.isna().all()
    for result, table in (
        (occam.oda(data), "rules"),
        (occam.cta(data), "nodes"),
        (occam.rules(frame, **recipe), "patterns"),
    ):
        assert result.table(table).p.isna().all()
        assert "so there are no p-values" in " ".join(result.summary)
        assert not any(sign in result.to_html() for sign in ("p = ", "p &lt; "))


def test_shuffles_give_a_survey_no_p_value():
    data = occam.read(survey(cases=300), dv="y", iv=["a"], sampling_weight="w")
    result = occam.validate(data, permutations=9)
    assert result.p_value is None
    assert "Shuffles can't follow a survey's design" in " ".join(result.summary)


@pytest.mark.parametrize("average", [occam.average, occam.logistic])
def test_copies_of_a_subject_add_nothing_to_an_average(average, tmp_path):
    frame = survey(cases=400)[["a", "b", "y"]]
    copied = pandas.concat([frame.assign(id=frame.index)] * 6, ignore_index=True)
    result = average(occam.read(copied, dv="y", group="id"))
    assert result.inclusion == pytest.approx(average(occam.read(frame, dv="y")).inclusion, abs=0.5)
    result.export_r(tmp_path)
    assert "R agrees" in run_r(tmp_path)


def test_the_odds_ratio_is_that_within_the_sites():
    crude, within = (
        occam.fit(occam.read(sites(), dv="y", **recipe), "IV:TZ").table("odds_ratios").iloc[1]
        for recipe in ({}, {"group": "site"})
    )
    frame = sites().astype({"t": int, "y": int})
    theirs = smf.logit("y ~ t + site", frame).fit(disp=0).conf_int().loc["t"]
    assert crude.lower > 2
    assert [within.lower, within.upper] == pytest.approx(list(np.exp(theirs)))


@pytest.mark.parametrize("search", [occam.search, occam.sb_search])
@pytest.mark.parametrize("direction", ["up", "down"])
@pytest.mark.parametrize("dv", ["y", None])
def test_every_model_of_a_search_adjusts_for_few_groups(search, direction, dv):
    result = search(occam.read(sites(), dv=dv, group="site"), direction=direction, levels=4)
    family = result._result.plan.family
    assert all(family.contains(kept.model, family.least) for kept in result._result.table)
    assert not any({"t"} == {*term} - {"y"} for term in result.supported)
    if direction == "up":
        assert result.supported == [("u",) if dv else ("u", "y")]
        assert result.summary[0].endswith(", adjusted for site.")


@pytest.mark.parametrize("average", [occam.average, occam.logistic])
def test_every_model_of_an_average_adjusts_for_few_groups(average):
    result = average(occam.read(sites(), dv="y", group="site"))
    assert result.summary[0].endswith(": u has very strong support.")
    assert result.inclusion["t"] < 20
    assert "adjusted for the 4 groups of site" in result.methods


def test_an_adjusted_model_predicts_with_the_group_or_without(tmp_path):
    frame = sites()
    result = occam.fit(occam.read(frame, dv="y", group="site"), "IV:UZ")
    assert result.predict(frame).p_TRUE.round(6).nunique() == 8
    in_each_site = [result.predict(frame.assign(u=u)).p_TRUE.mean() for u in frame.u[:5]]
    assert result.predict(frame[["u"]]).p_TRUE[:5].tolist() == pytest.approx(in_each_site)
    result.export_r(tmp_path)
    assert "R agrees" in run_r(tmp_path)


def test_a_test_set_of_new_groups_is_averaged_over_the_others():
    data = occam.read(sites(), dv="y", group="site", test_where='site == "w"')
    result = occam.fit(data, "IV:UZ")
    assert result.table("conditional").test_freq.sum() == pytest.approx((sites().site == "w").sum())
    assert result.model.auc_test > 0.52


@pytest.mark.parametrize("gaps", [0, 12])
def test_an_empty_cell_under_a_design_is_strong_evidence(gaps):
    frame = pandas.DataFrame({"x": [0.0] * 200 + [1] * 50, "y": [0, 1] * 100 + [1] * 50, "w": 1.5})
    frame.loc[frame.index < gaps, "x"] = None
    assert (
        occam.fit(occam.read(frame, dv="y", sampling_weight="w"), "XZ").table("terms").p[0] < 1e-6
    )


def trial(groups, seed=0, effect=2.0, visits=100):
    """Whole groups are in one arm."""
    rng, group = np.random.default_rng(seed), np.repeat(np.arange(groups), visits)
    log_odds = effect * (group % 2 - 0.5) + rng.normal(0, 1, groups)[group]
    y = rng.logistic(size=len(group)) < log_odds
    return pandas.DataFrame({"home": group, "arm": group % 2, "y": y})


def test_the_few_groups_of_a_cluster_trial_are_clusters():
    result = occam.fit(occam.read(trial(16), dv="y", group="home"), "ArmZ")
    assert result.summary[0] == "arm predicts y, allowing for clustering by home."
    both = occam.read(trial(16).assign(a=lambda f: f.index % 2), dv="y", group="home")
    assert 'leaves nothing to test: "arm"' in " ".join(occam.search(both).summary)


def test_a_subject_s_own_variable_is_imputed_once_for_the_subject():
    frame = trial(60, visits=10).assign(
        arm=lambda f: f.arm.mask((f.home < 24) | (f.index % 10 == 0))
    )
    filled = occam.read(frame, dv="y", group="home").training.codes[0].reshape(60, 10)
    assert (filled == filled[:, :1]).all()
    assert filled[24:, 0].tolist() == [0, 1] * 18


def test_compare_claims_only_what_holds_up_among_clusters():
    claimed = best = 0
    for seed in range(10):
        data = occam.read(trial(40, seed, effect=0, visits=60), dv="y", group="home")
        result = occam.compare(data, data)
        claimed += "arm predicts" in result.summary[1]
        best += "ArmZ" in result.summary[1]
    assert claimed <= 1 < 3 <= best


def test_the_adjustment_is_no_finding_of_a_neutral_average():
    frame = sites(cases=600).assign(site=lambda f: f.index % 15, noise=lambda f: f.index % 7 > 3)
    result = occam.average(occam.read(frame, group="site"))
    assert result.inclusion["noise"] < 50 < result.inclusion["y"]
    assert result.summary[0].startswith("Relations: ")


def test_a_survey_of_one_unit_is_refused_and_a_converted_file_says_what_it_lacks():
    with pytest.raises(occam.OptionError, match="only one group"):
        occam.read(survey().assign(unit=1), dv="y", group="unit", sampling_weight="w")
    assert "no groups or survey design" in occam.convert(occam.read(survey(), strata="layer"))


def test_imputation_under_a_design_does_not_depend_on_the_order_of_the_rows():
    frame = survey().assign(a=lambda f: f.a.mask(f.index % 4 == 0))
    recipe = {"dv": "y", "iv": ["a", "b"], "group": "unit", "strata": "layer"}
    one, other = (
        occam.fit(occam.read(x, **recipe), "IV:AZ").table("terms") for x in (frame, frame[::-1])
    )
    assert one.p[0] == pytest.approx(other.p[0])
