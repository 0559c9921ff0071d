"""Fit's effects, residuals and structural zeros, against R and statsmodels."""

import io

import docx
import numpy as np
import pandas
import pytest
import statsmodels.formula.api as smf
from scipy.optimize import approx_fprime
from scipy.special import logit

import occam
from engine.report.figures.drawing import draw
from engine.report.json_format import from_json
from tests.effect_cases import cases, fitted, mobility
from tests.r import frames_from_r

Z = 1.959963984540054


MARGINS = """
x$dose <- factor(x$dose)
fit <- FIT
slope <- function(state) {
  rows <- model.matrix(formula(fit), replace(x, "smoker", list(factor(state, c("no", "yes")))))
  p <- c(plogis(rows %*% coef(fit)))
  list(risk = weighted.mean(p, W), by = colSums(rows * p * (1 - p) * W) / sum(W))
}
error <- function(by) sqrt(c(by %*% vcov(fit) %*% by))
a <- slope("yes"); b <- slope("no")
doses <- c("dose2", "dose5"); inverse <- solve(vcov(fit)[doses, doses]); steps <- c(1, 4)
precision <- c(steps %*% inverse %*% steps)
crude <- update(fit, . ~ dose)
give("found", data.frame(
  risk = a$risk, of_risk = error(a$by / a$risk / (1 - a$risk)),
  ratio = a$risk / b$risk, of_ratio = error(a$by / a$risk - b$by / b$risk),
  difference = a$risk - b$risk, of_difference = error(a$by - b$by),
  trend = c(steps %*% inverse %*% coef(fit)[doses]) / precision, of_trend = precision^-0.5,
  crude = coef(crude)["dose5"], of_crude = sqrt(vcov(crude)["dose5", "dose5"]),
  t = if (inherits(fit, "svyglm")) qt(0.975, fit$df.residual) else qnorm(0.975),
  crude_t = if (inherits(fit, "svyglm")) qt(0.975, crude$df.residual) else qnorm(0.975)
))
"""
TIGHT = "control = list(epsilon = 1e-13)"
SURVEY = "svydesign(~unit, strata = ~stratum, weights = ~w, data = x)"


@pytest.mark.parametrize("survey", [False, True], ids=["glm", "svyglm"])
def test_crude_ratios_standardised_risks_and_the_trend(survey, tmp_path):
    formula = "ill ~ dose + sex*smoker"
    fit = (
        f"svyglm({formula}, {SURVEY}, family = quasibinomial, {TIGHT})"
        if survey
        else f"glm({formula}, binomial, x, {TIGHT})"
    )
    code = MARGINS.replace("FIT", fit).replace("W", "x$w" if survey else "rep(1, nrow(x))")
    theirs = frames_from_r(tmp_path, ["survey"], code, x=cases())["found"].iloc[0]
    design = {"sampling_weight": "w", "strata": "stratum", "group": "unit"} if survey else {}
    result = fitted(formula, **design)
    risk = result.table("standardised").set_index(["predictor", "state"]).loc["smoker", "yes"]
    (trend,) = result.table("trends").itertuples()
    crude = result.table("odds_ratios").set_index("term").loc["dose = 5"]
    ours = {
        "risk": risk.risk / 100,
        "of_risk": (logit(risk.risk_upper / 100) - logit(risk.risk / 100)) / theirs.t,
        "ratio": risk.ratio,
        "of_ratio": np.log(risk.ratio_upper / risk.ratio) / theirs.t,
        "difference": risk.difference / 100,
        "of_difference": (risk.difference_upper - risk.difference) / 100 / theirs.t,
        "trend": np.log(trend.odds_ratio),
        "of_trend": np.log(trend.upper / trend.odds_ratio) / theirs.t,
        "crude": np.log(crude.crude_odds_ratio),
        "of_crude": np.log(crude.crude_upper / crude.crude_odds_ratio) / theirs.crude_t,
    }
    assert ours == pytest.approx(dict(theirs[list(ours)]), rel=1e-5)


def test_effects_are_pooled_over_imputations():
    frame = cases(3000)
    gappy = frame.assign(smoker=frame.smoker.mask(frame.index % 2 == 0))
    whole, pooled = (
        fitted("ill ~ dose + smoker", x).table("standardised").iloc[-1] for x in (frame, gappy)
    )
    assert pooled.difference_lower < whole.difference < pooled.difference_upper
    widths = [x.difference_upper - x.difference_lower for x in (whole, pooled)]
    assert 1.2 < widths[1] / widths[0] < 1.8


def test_an_outcome_of_three_states_and_its_baselines():
    frame, baselines = cases(), {"grade": "b", "dose": 5}
    result = fitted("grade ~ dose + smoker", options={"baselines": baselines})
    coded = frame.assign(y=frame.grade.map({"b": 0, "a": 1, "c": 2}))
    theirs = smf.mnlogit("y ~ C(dose, Treatment(5)) + smoker", coded).fit(disp=0)
    ours = result.table("odds_ratios")
    assert list(ours.outcome) == ["a"] * 4 + ["c"] * 4
    assert list(ours.term[:3]) == ["(baseline odds)", "dose = 1", "dose = 2"]
    assert ours.log_odds_ratio.to_numpy() == pytest.approx(
        theirs.params.T.to_numpy().ravel(), abs=1e-6
    )
    assert ours.standard_error.to_numpy() == pytest.approx(
        theirs.bse.T.to_numpy().ravel(), rel=1e-6
    )
    design, risks = theirs.model.exog, result.table("standardised").query("state == 'yes'")

    def differences(flat):
        rows = (np.column_stack([design[:, :-1], np.full(len(design), x)]) for x in (1, 0))
        high, low = (theirs.model.predict(flat.reshape(2, -1).T, x).mean(axis=0) for x in rows)
        return (high - low)[[1, 0, 2]]

    slopes = approx_fprime(values := theirs.params.T.to_numpy().ravel(), differences)
    errors = np.sqrt(np.diag(slopes @ theirs.cov_params().to_numpy() @ slopes.T))
    assert risks.difference.to_numpy() / 100 == pytest.approx(differences(values), abs=1e-7)
    assert (risks.difference_upper - risks.difference).to_numpy() / 100 / Z == pytest.approx(
        errors, rel=1e-4
    )


def test_separation_leaves_the_other_risks_and_an_empty_cell_leaves_none():
    frame = cases()
    frame.loc[frame.dose == 1, "ill"] = "no"
    risks = fitted("ill ~ dose + smoker", frame).table("standardised")
    theirs = smf.logit(
        "y ~ C(dose) + smoker", frame[frame.dose > 1].assign(y=lambda x: (x.ill == "yes") * 1)
    ).fit(disp=0)
    as_smokers = theirs.predict(frame[frame.dose > 1].assign(smoker="yes")).sum() / len(frame)
    assert risks.risk.iloc[[0, -1]].tolist() == pytest.approx([0, 100 * as_smokers], abs=1e-4)
    lacking = cases().query("not (sex == 'm' and smoker == 'yes')")
    assert (
        fitted("ill ~ sex*smoker", lacking).table("standardised").risk.isna().tolist()
        == [False, True] * 2
    )


@pytest.mark.parametrize("formula", ["~ dose*smoker + sex*smoker + dose*sex", "~ dose*smoker"])
def test_conditional_odds_ratios_and_residuals_are_a_poisson_model_s(formula, tmp_path):
    code = f"""
    cells <- as.data.frame(table(x[c("dose", "sex", "smoker")]))
    fit <- glm(Freq {formula} + sex, poisson, cells, {TIGHT})
    give("cells", cbind(cells, fitted = fitted(fit), residual = rstandard(fit, type = "pearson")))
    give("terms", data.frame(coef(summary(fit))[c("dose2:smokeryes", "dose5:smokeryes"), 1:2]))
    """
    theirs, result = frames_from_r(tmp_path, [], code, x=cases()), fitted(formula)
    ours = result.table("residuals").sort_values(["Smoker", "Sex", "Dose"])
    columns = ["fitted", "residual"]
    assert ours[columns].to_numpy() == pytest.approx(theirs["cells"][columns].to_numpy(), rel=1e-6)
    terms = (
        result.table("odds_ratios")
        .set_index("term")
        .loc[[f"dose = {x} × smoker = yes" for x in (2, 5)]]
    )
    assert terms[["log_odds_ratio", "standard_error"]].to_numpy() == pytest.approx(
        theirs["terms"].to_numpy(), rel=1e-6
    )
    assert result.summary[1].startswith("Most strongly, dose = 5 goes with smoker = yes")


def test_residuals_follow_a_design():
    """Ten copies of each case, as one cluster, say no more than the case alone."""
    frame = cases(400).assign(person=range(400))
    plain, copied = (
        fitted("~ dose*smoker", frame),
        fitted("~ dose*smoker", frame.loc[frame.index.repeat(10)], group="person"),
    )
    for key, column, order in (
        ("residuals", "residual", ["Smoker", "Sex", "Dose"]),
        ("odds_ratios", "standard_error", "term"),
    ):
        ours, theirs = (x.table(key).sort_values(order)[column].to_numpy() for x in (copied, plain))
        assert ours == pytest.approx(theirs, rel=0.02)


def test_the_answer_says_what_is_strong_and_what_one_change_would_do():
    result = fitted("ill ~ dose + smoker")
    risks = result.table("standardised").risk.round().astype(int).tolist()
    assert result.summary[1] == (
        f"Other things equal, the risk of ill = yes is {risks[2]}% with dose = 5, against "
        f"{risks[0]}% with dose = 1; {risks[4]}% with smoker = yes, against {risks[3]}% with "
        "smoker = no."
    )
    changes, base = result.table("neighbours"), result.model
    assert set(changes[changes.change == "Remove"].term) == {"dose", "smoker"}
    for change in changes.itertuples():
        other = occam.fit(
            occam.read(cases(), dv="ill", iv=["dose", "sex", "smoker"]), change.model
        ).model
        assert change.statistic == pytest.approx(abs(other.bottom.lr - base.bottom.lr), abs=1e-5)


def test_the_first_table_counts_the_cases_and_their_gaps_by_outcome():
    frame = cases()
    frame.loc[::10, "smoker"] = None
    table = fitted("ill ~ smoker", frame).table("sample")
    wanted = pandas.crosstab(frame.smoker.fillna("z"), frame.ill)
    assert list(table.state) == ["", "no", "yes", "(missing)"]
    assert table[["cases_1", "cases_2"]][1:].to_numpy().tolist() == wanted.to_numpy().tolist()
    assert table.percent_2[1:].to_numpy() == pytest.approx(100 * wanted.yes / wanted.yes.sum())


@pytest.mark.parametrize(
    ("formula", "figures"),
    [
        ("ill ~ dose + sex*smoker", {"graph", "forest", "interaction1", "roc"}),
        ("~ dose*smoker", {"graph", "forest", "mosaic"}),
    ],
)
def test_the_figures_and_the_document(formula, figures):
    result = fitted(formula, cases().replace({"f": "f\x01<&>"}))
    stored = from_json(result.to_json()).figures
    assert set(stored) == figures
    assert all(b"<svg" in draw(figure, "svg") for figure in stored.values())
    document = docx.Document(io.BytesIO(result.to_docx()))
    texts = [paragraph.text for paragraph in document.paragraphs]
    assert texts[1] == result.summary[0]
    assert result.methods.split("\n")[0] in texts
    assert len(document.inline_shapes) == len(figures)
    assert any(
        cell.text.startswith("dose = 5")
        for table in document.tables
        for cell in table.columns[0].cells
    )


def test_a_conditional_odds_ratio_is_qualified_only_by_a_wider_term():
    data = occam.read(mobility(), weight="count")
    assert "when" not in occam.fit(data, "~ father*era + son*era").table("odds_ratios")
    table = occam.fit(data, "~ father*son*era").table("odds_ratios").set_index("term")
    row = table.loc["father = 2 × era = b"]
    assert (row["against"], row["when"]) == ("father = 1; era = a", "son = 1")


def test_the_methods_name_only_the_model_s_variables_and_effects_are_not_barred_in_csv():
    result = occam.fit(occam.read(mobility(), weight="count", dv="era"), "era ~ father")
    text = result.to_csv()
    assert "|" not in text[text.index("Odds ratios for") :]
    methods = docx.Document(io.BytesIO(result.to_docx())).paragraphs
    (said,) = (each.text for each in methods if each.text.startswith("We analysed"))
    assert "the predictor father." in said
    assert "son" not in said.split()


def test_a_document_says_how_its_outcome_was_cut_and_turns_the_page_for_a_wide_table():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=400)
    frame = pandas.DataFrame({"dose": dose, "age": rng.normal(size=400)})
    frame = frame.assign(level=dose + rng.normal(size=400), age=frame.age.mask(dose > 1.8))
    result = occam.fit(occam.read(frame, dv="level"), "level ~ dose + age")
    document = docx.Document(io.BytesIO(result.to_docx()))
    (said,) = (each.text for each in document.paragraphs if each.text.startswith("We analysed"))
    assert "equal frequency" in said
    assert "at given values" not in said
    sideways = [page.page_width > page.page_height for page in document.sections]
    assert any(sideways)
    assert not sideways[0]


def test_a_risk_that_separation_leaves_open_is_not_estimable():
    # All who took the drug recovered, and none of the old did. Nobody old took it.
    rows = [("no", "young", "yes", 20), ("no", "young", "no", 30), ("yes", "young", "yes", 15)]
    frame = pandas.DataFrame([*rows, ("no", "old", "no", 35)], columns=["drug", "age", "well", "n"])
    result = occam.fit(occam.read(frame, dv="well", weight="n"), "well ~ drug + age")
    risks = result.table("standardised").set_index(["predictor", "state"]).risk
    assert risks["drug", "no"] == pytest.approx(65 * 0.4)
    assert risks["age", "young"] == pytest.approx(85 * 0.4 + 15)
    assert np.isnan([risks["drug", "yes"], risks["age", "old"]]).all()
