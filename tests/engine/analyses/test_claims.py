"""A headline claims only what has passed a test that suits the data."""

from functools import partial
from pathlib import Path

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.stats import chi2

import occam
from benchmarks.simulations import COVERED, FALSE, SIMULATIONS, TRUE

HEART = Path(__file__).parents[3] / "examples" / "heart.txt"


def noise(seed, cases, predictors, states=2):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame(rng.integers(states, size=(cases, predictors))).add_prefix("v")
    return frame.assign(y=rng.integers(2, size=cases))


def with_risk(frame, log_odds, seed):
    rng = np.random.default_rng([seed, 1])
    return frame.assign(y=(rng.logistic(size=len(frame)) < log_odds).astype(int))


def lettered(frame, **recipe):
    return occam.read(frame.astype(str).radd("s"), **recipe)


def test_directed_terms_are_those_of_dropping_each_from_a_regression():
    frame = noise(0, 3000, 3, states=3).set_axis([*"abcy"], axis=1)
    frame = with_risk(frame, 0.3 * (frame.a == 1) * frame.b - 0.1 * frame.c, 0)
    terms = occam.fit(lettered(frame, dv="y"), "IV:ABZ:CZ").table("terms").set_index("term")

    def fitted(formula):
        return smf.glm(f"y ~ {formula}", frame, family=sm.families.Binomial()).fit()

    full = fitted("C(a) * C(b) + C(c)")
    for term, rest in (("a × b", "C(a) + C(b) + C(c)"), ("c", "C(a) * C(b)")):
        reduced = fitted(rest)
        statistic, df = reduced.deviance - full.deviance, reduced.df_resid - full.df_resid
        assert terms.statistic[term] == pytest.approx(statistic)
        assert (terms.df[term], terms.p[term]) == (df, pytest.approx(chi2.sf(statistic, df)))


def test_neutral_terms_are_those_of_dropping_each_from_a_poisson_model():
    frame = noise(1, 4000, 4, states=3).iloc[:, :4].set_axis([*"abcd"], axis=1)
    frame.loc[::9, "b"] = frame.a
    counts = frame.value_counts().rename("n").reset_index()
    pairs = ["a × b", "a × d", "b × c", "c × d"]

    def deviance(pairs):
        formula = " + ".join(f"C({pair[0]}) * C({pair[-1]})" for pair in pairs)
        return smf.glm(f"n ~ {formula}", counts, family=sm.families.Poisson()).fit().deviance

    terms = occam.fit(lettered(frame), "AB:BC:CD:AD").table("terms")
    assert list(terms.term) == pairs
    expected = [deviance(set(pairs) - {pair}) - deviance(pairs) for pair in pairs]
    assert list(terms.statistic) == pytest.approx(expected)
    assert list(terms.df) == [4] * 4


def test_a_combination_that_cannot_occur_has_no_degree_of_freedom():
    """As no child was of the Titanic's crew."""
    frame = noise(2, 4000, 2, states=4).set_axis([*"aby"], axis=1)
    frame["b"] = (frame.b < 2) & (frame.a < 3)
    assert list(occam.fit(lettered(frame, dv="y"), "ABZ").table("terms").df) == [2]


def test_a_fit_does_not_claim_a_term_that_fails_its_test():
    frame = noise(3, 2000, 2).set_axis([*"aby"], axis=1)
    data = lettered(with_risk(frame, frame.a, 3), dv="y")
    result = occam.fit(data, "IV:AZ:BZ")
    assert list(result.table("terms").verdict) == ["supported", "unconfirmed"]
    assert result.summary[:3:2] == ["a predicts y.", "Unconfirmed, with p above 0.05: b."]
    assert occam.fit(data, "IV:BZ").summary[0] == "This model has no confirmed effect on y."


def test_thin_cells_are_tested_by_seeded_draws():
    false = by_chi_square = 0
    for seed in range(60):
        data = lettered(noise(seed, 200, 1, states=100), dv="y", iv=["v0"])
        (term,) = occam.fit(data, "top", graph=False).table("terms").itertuples()
        assert "random draws" in term.method
        false += term.p < 0.05
        by_chi_square += chi2.sf(term.statistic, term.df) < 0.05
    assert false <= 6 < 30 < by_chi_square
    assert occam.fit(data, "top").table("terms").p[0] == term.p


@pytest.mark.parametrize(("mean", "inflation"), [(0.01, 1.5), (20, 1)])
def test_a_loop_too_large_for_draws_is_tested_by_its_own_statistic(mean, inflation):
    cells = pandas.MultiIndex.from_product([range(60)] * 3, names=list("abc")).to_frame(index=False)
    counts = np.random.default_rng(0).poisson(4 * mean, len(cells))
    frame = cells.map("s{}".format).assign(count=counts)[counts > 0]
    data = occam.read(frame, weight="count", keep=list("abc"))
    terms = occam.fit(data, "~ a*b + b*c + a*c", graph=False).table("terms")
    assert list(terms.p) == pytest.approx(chi2.sf(terms.statistic / inflation, terms.df))
    assert terms.method.str.contains("thin").tolist() == [inflation > 1] * 3


@pytest.mark.parametrize("search", [occam.search, partial(occam.sb_search, max_order=2)])
def test_a_search_of_noise_seldom_claims_anything(search):
    results = [search(occam.read(noise(seed, 200, 30), dv="y"), levels=2) for seed in range(60)]
    assert sum(bool(result.supported) for result in results) <= 4
    tempted = [result for result in results if result.best().level and not result.supported]
    assert len(tempted) > 15
    assert tempted[0].summary[0] == "The search found no predictor of y that holds up."
    assert "Unconfirmed, since chance" in " ".join(tempted[0].summary)


def test_an_odds_ratio_of_two_is_claimed_among_thirty_predictors():
    found = 0
    for seed in range(30):
        frame = noise(seed, 1000, 30)
        data = occam.read(with_risk(frame, np.log(2) * frame.v7, seed), dv="y")
        found += ("v7",) in occam.search(data).supported
    assert found >= 24


def test_effects_that_only_add_up_are_claimed_apart():
    frame = noise(4, 3000, 5)
    frame = with_risk(frame, frame.v0 + frame.v1 + 2 * (frame.v2 ^ frame.v3) - 2, 4)
    result = occam.search(occam.read(frame, dv="y"))
    assert result.best().name.count(":") == 1
    assert sorted(result.supported) == [("v0",), ("v1",), ("v2", "v3")]


def test_terms_of_the_start_are_adjusted_for_and_never_found():
    heart = occam.read(HEART)
    result = occam.search(heart, models="all", start="IV:AZ")
    assert sorted(result.supported) == [("Exercise",), ("Smoking", "Hypertension")]
    assert result.summary[0].endswith(", adjusted for Age.")
    fit = occam.fit(heart, result.best().name, searched_from="IV:AZ")
    assert fit.summary[0] == result.summary[0]
    assert list(fit.table("terms").verdict) == ["adjusted for", "supported", "supported"]


def test_the_fit_of_a_model_that_a_search_chose_is_held_to_the_search_s_level():
    results = (occam.search(occam.read(noise(seed, 200, 30), dv="y")) for seed in range(20))
    seed, result = next((n, x) for n, x in enumerate(results) if x.best().level and not x.supported)
    data, name = occam.read(noise(seed, 200, 30), dv="y"), result.best().name
    assert "supported" in set(occam.fit(data, name).table("terms").verdict)
    assert set(occam.fit(data, name, searched_from="bottom").table("terms").verdict) == {
        "unconfirmed"
    }


@pytest.mark.parametrize("search", [occam.search, occam.sb_search])
@pytest.mark.parametrize("dv", [None, "y"])
def test_a_link_that_rests_on_gaps_is_reported_as_that(search, dv):
    frame = noise(5, 2000, 2).astype(object)
    frame.loc[:599, "v0"] = None
    frame.loc[:599, "y" if dv else "v1"] = 0 if dv else None
    result = search(occam.read(frame, dv=dv, gaps="state"))
    assert result.best().level > 0
    assert result.supported == []
    assert "Resting on missing values" in " ".join(result.summary)


def test_a_real_link_is_claimed_in_spite_of_gaps():
    frame = noise(6, 1000, 3)
    frame = with_risk(frame, frame.v0, 6).astype(object)
    frame.loc[:299, ["v0", "v1"]] = None
    assert occam.search(occam.read(frame)).supported == [("v0", "y")]
    terms = occam.fit(occam.read(frame, gaps="state"), "VaVb:VaY:Vc").table("terms")
    assert list(terms.verdict) == ["rests on gaps", "supported"]


def test_a_link_of_a_tree_is_tested_as_the_joint_model_has_it():
    """Given a, b says nothing of c; but a model without the link of a and c must use b's."""
    rng = np.random.default_rng(7)
    a = rng.integers(3, size=3000)
    b, c = (
        (a > 0) ^ (rng.random(3000) < 0.1),
        np.where(rng.random(3000) < 0.5, a, rng.permutation(a)),
    )
    data = lettered(pandas.DataFrame({"a": a, "b": b, "c": c}))
    fit = occam.fit(data, "AB:BC", searched_from="bottom")
    assert list(fit.table("terms").verdict) == ["supported", "supported"]


@pytest.mark.parametrize("simulation", SIMULATIONS, ids=lambda each: each.name)
def test_the_calibration_in_brief(simulation):
    """A test of level 5% claims in over 6 of 40 runs with a probability of 0.003."""
    least, most = {FALSE: (0, 6), TRUE: (32, 40), COVERED: (34, 40)}[simulation.goal]
    assert least <= round(40 * simulation.share(runs=40)) <= most


def test_few_groups_are_adjusted_for():
    frame = noise(8, 2000, 2, states=4).set_axis(["a", "site", "y"], axis=1)
    frame = with_risk(frame.assign(a=frame.a + frame.site > 3), frame.site - 1.5, 8)
    result = occam.fit(lettered(frame, dv="y", group="site"), "AZ")
    with_a, without = (
        smf.glm(f"y ~ C(site) {more}", frame, family=sm.families.Binomial()).fit().deviance
        for more in ("+ a", "")
    )
    assert result.table("terms").statistic[0] == pytest.approx(without - with_a)
    assert "This model has no confirmed effect on y, adjusted for site." in result.summary
    assert "adjusted for the 4 groups of site" in result.methods


@pytest.mark.parametrize("dv", [None, "y"])
@pytest.mark.parametrize("outcomes", [2, 3])
def test_copying_each_case_within_its_cluster_adds_no_evidence(dv, outcomes):
    frame = noise(9, 1500, 2, states=outcomes).iloc[:, :2].set_axis(["a", "y"], axis=1)
    frame.loc[::25, "y"] = frame.a
    (once,) = occam.fit(lettered(frame, dv=dv), "top").table("terms").itertuples()
    copied = lettered(
        pandas.concat([frame.assign(id=frame.index)] * 5, ignore_index=True), dv=dv, group="id"
    )
    (term,) = (result := occam.fit(copied, "top")).table("terms").itertuples()
    assert "Rao, J. N. K., and Scott" in result.methods
    assert (term.method, term.df) == ("Rao–Scott", once.df)
    assert term.statistic == pytest.approx(once.statistic, rel=0.005)
    assert np.log(term.p) == pytest.approx(np.log(once.p), rel=0.05)


def test_what_was_fitted_to_the_outcome_makes_no_claim_of_noise():
    frame = noise(0, 500, 3, states=3)
    base = occam.fit(occam.read(frame, dv="y"), "top").predictor
    result = occam.search(occam.read(frame, dv="y", predicted={"risk": (base, "1")}))
    assert (result.best().name, result.supported) == ("IV:RiskZ", [])
    assert "only cross-validation can test it: risk." in " ".join(result.summary)

    def cut(seed, effect):
        frame = noise(seed, 300, 1, states=1000)
        frame = with_risk(frame, effect * (frame.v0 > 500), seed)
        return occam.fit(occam.read(frame, dv="y", bins="oda"), "top").table("terms").verdict[0]

    assert sum(cut(seed, 0) == "supported" for seed in range(40)) <= 3
    assert cut(0, 2) == "supported"


@pytest.mark.parametrize("seed", [3, 82, 172])
def test_noise_is_not_claimed_because_other_noise_flatters_it(seed):
    """In these samples, one of 300 predictors passes beside the others that the search chose."""
    result = occam.search(occam.read(noise(seed, 200, 300).astype(float), dv="y"))
    assert result.best().bic > 0
    assert result.supported == []


def confounding_sites(seed, names="abcd", effect=0.0):
    """Sites that differ in treatment and in risk."""
    rng = np.random.default_rng(seed)
    site = np.arange(4000) % len(names)
    treated = rng.random(4000) < 0.1 + 0.8 * site / site.max()
    risk = 1 / (1 + np.exp(1.5 - 3 * site / site.max() - effect * treated))
    columns = {"site": np.array(list(names))[site], "a": treated, "y": rng.random(4000) < risk}
    return pandas.DataFrame(columns).assign(b=rng.integers(2, size=4000))


def standardised_risks(frame):
    fit = smf.glm("y ~ site + a", frame.astype({"y": int}), family=sm.families.Binomial()).fit()
    return np.array([fit.predict(frame.assign(a=a)).mean() for a in (False, True)])


def test_a_new_group_is_not_guessed_from_the_predictors(tmp_path):
    frame = confounding_sites(1, effect=0.7)
    occam.search(occam.read(frame, dv="y", group="site")).predictor.save(tmp_path / "model.json")
    model = occam.Model.load(tmp_path / "model.json")
    cases = pandas.DataFrame({"a": [False, True]})
    for new in (cases, cases.assign(site="elsewhere")):
        assert model.predict(new).p_TRUE.tolist() == pytest.approx(standardised_risks(frame))


@pytest.mark.parametrize("sites", ["ab", "abcd"])
@pytest.mark.parametrize("analysis", ["search", "average", "logistic"])
def test_a_validation_by_group_adjusts_for_the_other_groups(analysis, sites):
    data = occam.read(confounding_sites(2, sites), dv="y", group="site")
    result = occam.validate(data, analysis=analysis)
    assert "a" not in result.table("chosen").variable.tolist()
    assert result.held_out.gain.brier == pytest.approx(0, abs=0.005)
    assert result.held_out.total("out_of_domain") == 0


def test_compare_adjusts_each_sample_for_its_own_groups():
    first, second = confounding_sites(3, "abcd", 0.7), confounding_sites(4, "xyz")
    (pair,) = occam.compare(first, second, dv="y", group="site").pairs
    assert pair.a.claim == "a predicts y, adjusted for site."
    assert pair.b.name == "IV:SiteZ"
    apart = np.abs(standardised_risks(first) - second.y.mean())
    treated = pandas.concat([first, second]).a.mean()
    assert pair.prediction_distance == pytest.approx(apart @ [1 - treated, treated])


def test_a_neutral_compare_sums_each_fit_over_its_own_groups():
    frames = confounding_sites(5, "abcd"), confounding_sites(6, "xyz")
    (pair,) = occam.compare(*frames, group="site", ignore=["b"]).pairs
    fits = []
    for frame in frames:
        within = [pandas.crosstab(frame.site, frame[name]).to_numpy() for name in "ay"]
        fits.append(np.einsum("ga,gy->ay", within[0], within[1] / within[1].sum(1)[:, None]) / 4000)
    assert pair.distances.absolute == pytest.approx(np.abs(fits[0] - fits[1]).sum())
