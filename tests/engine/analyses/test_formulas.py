"""Models as formulas, adjusting for a predictor, and a search's further columns and bootstrap."""

import math

import numpy as np
import pandas
import pytest
import statsmodels.formula.api as smf
from scipy.stats import chi2, ncx2
from sklearn.metrics import roc_auc_score

import occam
from engine.analyses.search.bootstrap import resampled
from tests.samples import cohort

FRAME = cohort(600).drop(columns="id").rename(columns={"site": "study site"})


def confounded(rows=3000, seed=0):
    """Age causes both the exposure and the outcome, and only `real` has an effect besides."""
    rng = np.random.default_rng(seed)
    age, real, noise = rng.integers(3, size=rows), *rng.integers(2, size=(2, rows))
    exposed = rng.random(rows) < 0.15 + 0.3 * age
    y = rng.logistic(size=rows) < 0.9 * age + 0.8 * real - 1.5
    columns = {"age": age, "exposed": exposed, "real": real, "noise": noise, "y": y}
    return pandas.DataFrame(columns).astype(int)


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("ill ~ dose + age*smoking", "IV:DoseZ:AgeSmokingZ"),
        ("ILL~Dose:`study site`", "IV:DoseStudysitZ"),
        ("~ study site", "IV:StudysitZ"),
        ("ill ~ 1", "IV:Z"),
        ("ill ~ . - age", "IV:DoseZ:SmokingZ:StudysitZ"),
        ("ill ~ (dose + age + smoking)^2 - dose:age", "IV:DoseSmokingZ:AgeSmokingZ"),
        ("ill ~ (dose + age)*smoking", "IV:DoseSmokingZ:AgeSmokingZ"),
    ],
)
def test_a_formula_names_a_model_and_the_report_gives_one_back(formula, name):
    data = occam.read(FRAME, dv="ill")
    result = occam.fit(data, formula)
    assert result.model.name == name
    written = result.methods.split(f"{name} (")[1].split(") was")[0]
    assert occam.fit(data, written).model.name == name
    assert occam.sb_fit(data, formula).model.df == result.model.df
    assert occam.search(data, models="all", start=formula, levels=1).models[-1].level == 0


def test_a_formula_gives_data_with_no_outcome_its_own():
    data = occam.read(FRAME)
    assert occam.fit(data, "ill ~ dose").model.name == "IV:DoseZ"
    assert occam.fit(data, "~ dose*ill + ill*smoking").model.name == "IVI:DoseIll:SmokingIll"


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("ill ~ dosage", 'No variable in use is called "dosage"'),
        ("age ~ dose", "The formula is for age"),
        ("ill ~ dose +", "A name is missing"),
        ("ill ~ (dose", "never closed"),
        ("ill ~ dose) + age", "out of place"),
        ("ill ~ ill", "its own predictors"),
        ("ill + age ~ dose", "Only the outcome"),
        ("ill ~ dose^x", "needs a number"),
        ("ill ~ " + "(" * 5000, "too many brackets"),
    ],
    ids=range(9),
)
def test_a_wrong_formula_is_explained(formula, cause):
    with pytest.raises(occam.OptionError, match=cause):
        occam.fit(occam.read(FRAME, dv="ill"), formula)


def test_every_model_has_what_is_adjusted_for():
    data = occam.read(confounded(), dv="y", adjust=["age", "noise"])
    found = occam.search(data)
    assert found.summary[0] == "real predicts y, adjusted for age and noise."
    assert all("Age" in row.name and "Noise" in row.name for row in found.models)
    assert occam.fit(data, "y ~ exposed").model.name == "IV:AgeZ:ExposedZ:NoiseZ"
    for average in (occam.average(data), occam.logistic(data)):
        assert average.inclusion["exposed"] < 20 < 99 < average.inclusion["real"]
    assert all("AgeZ" in name for name in occam.interactions(data).to_frame().name)
    assert any("can't adjust" in line for line in occam.cta(data).summary)
    with pytest.raises(occam.OptionError, match="needs an outcome"):
        occam.read(confounded(), adjust="age")


def test_gaps_in_what_is_adjusted_for_are_imputed():
    terms = occam.fit(occam.read(FRAME, dv="ill", adjust="dose"), "ill ~ smoking").table(
        "odds_ratios"
    )
    assert "complete_odds_ratio" in terms
    assert not terms.term.str.contains("missing").any()


def test_the_further_columns_are_a_regression_s():
    frame = confounded(500)
    asked = ["transmission", "aic-whole", "bic-whole", "aicc", "length", "auc", "power", "beta"]
    result = occam.search(occam.read(frame, dv="y"), models="all", columns=asked)
    row = result.table("models").set_index("name").loc["IV:AgeZ:RealZ"]
    fit = smf.logit("y ~ C(age) + real", frame).fit(disp=0)
    power = ncx2.sf(chi2.isf(0.05, 3), 3, fit.llr)
    cells = frame.groupby(list(frame.columns[:-1])).y.transform("mean")
    saturated = np.log(np.where(frame.y, cells, 1 - cells)).sum()
    wanted = {
        "transmission": (saturated - fit.llf) / 500 / math.log(2),
        "aic_whole": fit.aic,
        "bic_whole": fit.bic,
        "aicc": fit.aic + 2 * 4 * 5 / (500 - 5),
        "length": fit.bic / 2 / math.log(2),
        "auc": roc_auc_score(frame.y, fit.predict().round(9)),
        "power": power,
        "beta": 1 - power,
    }
    assert dict(row[list(wanted)]) == pytest.approx(wanted, abs=1e-6)
    assert "aicc" not in occam.search(occam.read(frame, dv="y")).table("models")


def test_a_bootstrap_says_how_often_each_term_is_chosen():
    data = occam.read(confounded(), dv="y")
    result = occam.search(data, models="all", bootstrap=30)
    chosen = result.table("bootstrap").set_index("term").pct_at_all
    assert list(chosen[["age", "real"]]) == [100, 100]
    assert chosen.get("noise", 0) < 30
    assert result.to_csv() == occam.search(data, models="all", bootstrap=30).to_csv()


def test_a_bootstrap_draws_clusters_whole():
    people = confounded(40).assign(person=range(40))
    visits = people.loc[people.index.repeat(30)]

    data = occam.read(visits, dv="y", group="person")
    from_clusters = occam.search(data, bootstrap=20)
    assert "bootstrap samples of the clusters" in from_clusters.methods
    draws = [resampled(data._study, number).training.weights for number in range(3)]
    assert all(len(each) % 30 == 0 and each.sum() == 1200 for each in draws)
