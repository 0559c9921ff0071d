"""Risks, odds ratios, the ROC curve and thresholds, against statsmodels and SciPy."""

import re
from itertools import product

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
        interval = binomtest(int(row.events), int(row.count)).proportion_ci(method="wilson")
        expected = (row.events / row.count, interval.low, interval.high)
        assert (row.risk, row.lower, row.upper) == pytest.approx([100 * x for x in expected])


def test_a_dv_of_three_states_has_a_risk_for_each():
    result = occam.fit(read(wide_file(2, 300, dv=1)), "AB")
    assert np.allclose(result.table("risks").groupby("A").risk.sum(), [100, 100, 100])
    assert result.table("odds_ratios").outcome.nunique() == 2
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


@pytest.mark.parametrize("name", ["IV:AD:BD", "IV:AD:BCD", "IV:A2D:B1C2D1:D", "IV:ABD"])
def test_auc_is_mann_and_whitneys_statistic(name):
    """Training lacks a combination. Only the last model can't predict it, and gives the mean."""
    frame, test = cohort(3).query("not (A == 2 and B == 1)"), cohort(4, cases=400)
    result = occam.sb_fit(data_of(frame, test), name)
    terms = result.table("odds_ratios").dropna(subset="odds_ratio").term
    theirs = regression(frame, terms)
    for cases, auc in ((frame, result.model.auc), (test, result.model.auc_test)):
        risks = theirs.predict(indicators(cases, terms)).round(9)
        if name == "IV:ABD":
            risks[(cases.A == 2) & (cases.B == 1)] = frame.D.mean()
        yes, no = risks[cases.D == 1], risks[cases.D == 0]
        assert auc == pytest.approx(mannwhitneyu(yes, no).statistic / len(yes) / len(no))
    assert "Training lacks the combination of" in result.to_text()


def test_a_state_with_one_outcome_is_not_the_reference():
    rows = [[dose, ill] for dose in range(3) for ill in (0, 1)]
    result = occam.fit(read(file_of(rows, [3, 2], 1, [50, 0, 40, 10, 20, 30])), "AB")
    odds = result.table("odds_ratios").set_index("term")
    assert (odds.against["v0 = 2"], odds.odds_ratio["v0 = 2"]) == ("v0 = 1", pytest.approx(6))


def test_a_model_with_no_baseline_has_no_odds_ratios():
    result = occam.sb_fit(read(SLEEP), "IV:D{yes}Z")
    assert "odds_ratios" not in result.tables
    assert result.notices[0].endswith("To avoid that, add Z.")


def test_a_rare_risk_keeps_its_digits():
    data = read(file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], 1, [499_998, 2, 499_992, 8]))
    assert ">0.00040<" in occam.fit(data, "AB").to_html()


def test_the_answer_gives_the_evidence_and_an_honest_baseline():
    data = read(file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], 1, [80, 20, 80, 20]))
    text = occam.fit(data, "AB", threshold=0.1).to_text()
    assert "This model has no confirmed effect on v1." in text
    assert "(p = 1 against independence)" in text
    assert "get 20.0% of the cases right. Always predicting 0 gets 80.0%" in text


def test_a_missing_outcome_is_pointed_out():
    assert (
        "an outcome of its own" in occam.fit(read(SLEEP + ":test\nno day .\n"), "IV:DZ").notices[-1]
    )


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


@pytest.mark.parametrize(
    ("name", "conditions"),
    [
        ("IV:A0CD:D", {"v0 = 0": "v2 = 0"}),
        ("IV:A0D:A0C2D:D", {"v0 = 0": "v2 is not 2"}),
        ("IV:BCD:D", {"v1 = 1": "v2 = 0", "v2 = 1": "v1 = 0", "v2 = 2": "v1 = 0"}),
    ],
)
def test_a_conditional_ratio_names_its_condition(name, conditions):
    frame = cohort(0)
    odds = occam.sb_fit(data_of(frame), name).table("odds_ratios").set_index("term")[1:]
    assert dict(odds.when[odds.when != ""]) == conditions


def test_a_conditional_ratio_is_that_of_the_cases_which_meet_its_condition():
    frame = cohort(0)
    odds = occam.fit(data_of(frame), "IV:BCD").table("odds_ratios").set_index("term")
    (a, b), (c, d) = pandas.crosstab(frame.B[frame.C == 0], frame.D[frame.C == 0]).to_numpy()
    assert tuple(odds.loc["v1 = 1", ["when", "odds_ratio"]]) == (
        "v2 = 0",
        pytest.approx(a * d / b / c),
    )


def test_the_test_rows_are_set_against_their_own_baseline():
    frame, test = cohort(0), cohort(1, 200).assign(D=lambda own: 1 * (own.index < 150))
    said = " ".join(occam.fit(data_of(frame, test), "IV:AD").summary)
    assert f"Always predicting 0 gets {(frame.D == 0).mean():.1%}" in said
    assert "right, and always predicting 0 gets 25.0%" in said


def meets(cell, when):
    clauses = [re.fullmatch(r"v(\d) (=|is not) (.*)", x) for x in when.split("; ") if x]
    return all((str(cell[int(x[1])]) in x[3].split(" or ")) == (x[2] == "=") for x in clauses)


@pytest.mark.parametrize(
    "name",
    [
        "IV:AB0D:AD:D",
        "IV:AC0D:CD:D",
        "IV:BC0D:B0C1D:D",
        "IV:B0CD:B1CD:D",
        "IV:A1D:A2D:D",
        "IV:ABCD",
    ],
)
def test_each_ratio_is_the_models_own_against_the_states_that_its_row_names(name):
    result = occam.sb_fit(data_of(cohort(0, 5000)), name)
    cells = list(product(range(3), range(2), range(3)))
    risks = result.predict(pandas.DataFrame(cells, columns=["v0", "v1", "v2"])).p_1
    log_odds = dict(zip(cells, np.log(risks / (1 - risks)), strict=True))
    for row in result.table("odds_ratios")[1:].to_dict("records"):
        own, against = (
            {int(v): int(s) for v, s in re.findall(r"v(\d) = (\d)", row.get(key, ""))}
            for key in ("term", "against")
        )
        chosen = [
            c for c in cells if meets(c, row.get("when", "")) and own.items() <= set(enumerate(c))
        ]
        assert chosen
        for cell in chosen if against else ():
            corners = product(
                *(
                    {(cell[v], 1), (against[v], -1)} if v in against else {(cell[v], 1)}
                    for v in range(3)
                )
            )
            total = sum(
                log_odds[tuple(s for s, _ in own)] * np.prod([x for _, x in own]) for own in corners
            )
            assert total == pytest.approx(row["log_odds_ratio"], abs=1e-5), row
