"""Risks, odds ratios, the ROC curve and thresholds, against statsmodels and SciPy."""

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
from scipy.stats import binomtest, mannwhitneyu

import occam
from tests.samples import SLEEP, file_of, read, wide_file


def cohort(seed, cases=1500):
    rng = np.random.default_rng(seed)
    frame = pandas.DataFrame({"A": rng.integers(3, size=cases)})
    frame["B"], frame["C"] = rng.integers(2, size=cases), rng.integers(3, size=cases)
    log_odds = -1.5 + 0.5 * frame.A - 0.6 * frame.B + 1.1 * frame.B * (frame.C == 2)
    frame["D"] = (rng.logistic(size=cases) < log_odds).astype(int)
    return frame


def data_of(frame, test=None):
    return read(
        file_of(frame.to_numpy(), [3, 2, 3, 2], 3, test=None if test is None else test.to_numpy())
    )


def indicators(frame, terms):
    """Each term, such as "v1 = 1 × v2 = 2", as a column of 0 and 1."""
    columns = []
    for term in terms:
        pins = [] if "baseline" in term else [pin.split(" = ") for pin in term.split(" × ")]
        held = [frame["ABC"[int(name[1])]].astype(int) == int(state) for name, state in pins]
        columns.append(np.all([np.ones(len(frame)), *held], axis=0))
    return np.array(columns, float).T


def regression(frame, terms):
    return sm.GLM(frame.D, indicators(frame, terms), sm.families.Binomial()).fit(tol=1e-13)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("function", "name", "terms"),
    [
        (occam.fit, "IV:AD:BD", 4),
        (occam.fit, "IV:AD:BCD", 8),
        (occam.fit, "IV:ABD:BCD:ACD", 14),
        (occam.sb_fit, "IV:A2D:B1C2D:D", 3),
        (occam.sb_fit, "IV:A0D:A1D:A2D:B1CD0:D", 6),
        (occam.sb_fit, "IV:A1D:B1D", 2),
    ],
)
def test_odds_ratios_and_fitted_risks_match_statsmodels(seed, function, name, terms):
    frame = cohort(seed)
    result = function(data_of(frame), name)
    odds, risks = result.table("odds_ratios"), result.table("risks")
    theirs = regression(frame, odds.term)
    assert len(odds) == terms
    assert np.allclose(odds.odds_ratio, np.exp(theirs.params), rtol=1e-7)
    assert np.allclose(odds[["lower", "upper"]], np.exp(theirs.conf_int()), rtol=1e-6)
    assert np.allclose(odds.p, theirs.pvalues, rtol=1e-5, atol=0)
    predicted = theirs.get_prediction(indicators(risks, odds.term)).summary_frame()
    expected = 100 * predicted[["mean", "mean_ci_lower", "mean_ci_upper"]]
    assert np.allclose(risks[["fitted", "fitted_lower", "fitted_upper"]], expected, rtol=1e-6)


def test_observed_risks_have_wilsons_interval():
    risks = occam.fit(data_of(cohort(0, cases=60)), "top").table("risks")
    assert (risks.events == 0).any()
    for row in risks.itertuples():
        interval = binomtest(int(row.events), int(row.cases)).proportion_ci(method="wilson")
        expected = (row.events / row.cases, interval.low, interval.high)
        assert (row.risk, row.lower, row.upper) == pytest.approx([100 * x for x in expected])


def test_a_dv_of_three_states_has_a_risk_for_each():
    result = occam.fit(read(wide_file(2, 300, dv=1)), "AB")
    assert np.allclose(result.table("risks").groupby("A").risk.sum(), [100, 100, 100])
    assert "odds_ratios" not in result.tables
    assert result.model.auc is None


def test_separation_spares_the_other_terms():
    frame = cohort(1)
    frame.loc[frame.A == 2, "D"] = 1
    result = occam.fit(data_of(frame), "IV:AD:BD")
    odds = result.table("odds_ratios").set_index("term")
    assert odds.loc["v0 = 2"].drop("against").isna().all()
    estimable = odds.drop("v0 = 2")
    theirs = regression(frame[frame.A < 2], estimable.index)
    assert np.allclose(estimable[["lower", "upper"]], np.exp(theirs.conf_int()), rtol=1e-6)
    assert ">not estimable<" in result.to_html()


def test_separation_that_no_margin_shows():
    """The outcome is certain where A and B agree, so both their odds ratios are infinite."""
    rows = [[0, 0, 0], [1, 1, 1], [0, 1, 0], [0, 1, 1], [1, 0, 0], [1, 0, 1]]
    result = occam.fit(read(file_of(rows, [2, 2, 2], 2, [9, 8, 3, 5, 4, 4])), "IV:AC:BC")
    assert result.table("odds_ratios").odds_ratio.isna().all()
    assert result.table("risks").fitted.tolist() == [0, pytest.approx(62.5), pytest.approx(50), 100]


def test_a_tiny_risk_is_not_taken_for_separation():
    rows = [[a, b, z] for a in (0, 1) for b in (0, 1) for z in (0, 1)]
    weights = [1e6, 1e6, 1e6, 1, 1e6, 1, 1, 0]
    odds = occam.fit(read(file_of(rows, [2, 2, 2], 2, weights)), "IV:AC:BC").table("odds_ratios")
    assert odds.odds_ratio.tolist() == pytest.approx([1, 1e-6, 1e-6], rel=1e-4)


def test_a_term_with_no_cases_is_not_estimable():
    frame = cohort(2).query("not (B == 1 and C == 2)")
    odds = occam.fit(data_of(frame), "IV:BCD").table("odds_ratios")
    assert odds.term[odds.odds_ratio.isna()].tolist() == ["v1 = 1 × v2 = 2"]


def test_missing_is_not_the_reference():
    odds = occam.fit(read(SLEEP.replace("late", ".")), "IV:SZ").table("odds_ratios")
    assert odds.against.tolist() == ["", "Shift = day", "Shift = day"]


@pytest.mark.parametrize("name", ["IV:AD:BD", "IV:AD:BCD", "top"])
def test_auc_is_mann_and_whitneys_statistic(name):
    """The test rows include a combination that training lacks, which gets the overall risk."""
    frame, test = cohort(3).query("not (A == 2 and B == 1)"), cohort(4, cases=400)
    result = occam.fit(data_of(frame, test), name)
    table = result.table("conditional")
    table["risk"] = table["fitted:1"].where(table.freq > 0, 100 * frame.D.mean()).round(7)
    ivs = [name for name in "ABC" if name in table]
    for cases, auc in ((frame, result.model.auc), (test, result.model.auc_test)):
        scored = cases.merge(table.astype(dict.fromkeys(ivs, int)), on=ivs)
        yes, no = scored.risk[scored.D == 1], scored.risk[scored.D == 0]
        assert auc == pytest.approx(mannwhitneyu(yes, no).statistic / len(yes) / len(no))


def test_a_threshold_moves_the_rules_along_the_roc_curve():
    frame = cohort(5)
    data = data_of(frame)
    assert "Every rule says 0" in occam.fit(data, "IV:BD").to_text()
    result = occam.fit(data, "IV:AD:BD", threshold=0.25)
    theirs = regression(frame, result.table("odds_ratios").term)
    counts = pandas.crosstab(frame.D, theirs.fittedvalues > 0.25)
    assert np.array_equal(result.table("confusion").filter(like="predicted"), counts)
    point = result.table("thresholds").query("risk > 0.25").iloc[-1]
    statistics = result.table("classification").training
    assert (point.sensitivity, point.specificity) == pytest.approx((statistics[1], statistics[2]))


def test_a_risk_at_the_threshold_is_not_above_it():
    data = read(file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], 1, [9, 1, 8, 2]))
    table = occam.fit(data, "AB", threshold=0.1).table("conditional")
    assert list(zip(table.rule, table.asterisk, strict=True)) == [("0", True), ("1", False)]


@pytest.mark.parametrize(
    ("no", "yes", "options", "positive"),
    [
        ("0", "1", {}, "1"),
        ("2", "1", {}, "2"),
        ("Control", "case", {}, "case"),
        ("well", "ill", {}, "ill"),
        ("no", "yes", {"negative_state": "yes"}, "no"),
    ],
)
def test_which_state_is_the_outcome(no, yes, options, positive):
    text = SLEEP.replace(" 0 ", " <> ").replace(" 1 ", f" {yes} ").replace("<>", no)
    assert occam.fit(read(text), "IV:DZ", **options).tables["risks"].endswith(f"= {positive}")
