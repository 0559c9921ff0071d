"""Searching, fitting and predicting several outcomes, against a Poisson model of their table."""

import numpy as np
import pandas
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import occam
from tests.r import run_r
from tests.seeds import seeds


def cases(rows=4000, seed=0, linked=True, noise=2):
    """The predictors go together. a predicts y, b predicts z, and y may predict z too."""
    rng = np.random.default_rng(seed)
    a = rng.integers(3, size=rows)
    b = (rng.random(rows) < 0.2 + 0.3 * a).astype(int)
    y = (rng.logistic(size=rows) < a - 1).astype(int)
    z = (rng.logistic(size=rows) < 1.2 * b + 1.2 * linked * y - 1).astype(int)
    others = {f"n{at}": rng.integers(2, size=rows) for at in range(noise)}
    return pandas.DataFrame({"a": a, "b": b, **others, "y": y, "z": z})


@pytest.mark.parametrize("seed", range(seeds(4)))
@pytest.mark.parametrize("noise", [2, 25])
def test_a_search_says_what_predicts_each_and_whether_they_stay_associated(noise, seed):
    data = occam.read(cases(seed=seed, linked=False, noise=noise), dv=["y", "z"])
    result = occam.search(data)
    assert result.best("bic").name.startswith("IV:AY:BZ")
    assert result.models[-1].name == "IV:Y:Z"
    assert (
        result.summary[0]
        == "a predicts y. b predicts z. No association is found between the outcomes."
    )
    linked = occam.search(occam.read(cases(seed=seed, noise=noise), dv=["y", "z"]))
    assert linked.summary[0].endswith("b predicts z. y and z stay associated.")


def test_going_down_keeps_the_predictors_together():
    result = occam.search(occam.read(cases(noise=0), dv=["y", "z"]), direction="down", levels=12)
    assert result.models[-1].name == "IV:Y:Z"


@pytest.mark.parametrize("name", ["IV:AY:BZ:YZ", "~ a*y + b*z + y*z"])
def test_the_fit_and_its_predictions_are_a_poisson_model_s(name, tmp_path):
    frame = cases(noise=0)
    result = occam.fit(occam.read(frame, dv=["y", "z"]), name)
    cells = frame.value_counts().reset_index()
    full, bottom = (
        smf.glm(f"count ~ C(a)*b + {terms}", cells, family=sm.families.Poisson()).fit(tol=1e-12)
        for terms in ("C(a)*y + b*z + y*z", "y + z")
    )
    model = result.model
    assert model.name == "IV:AY:BZ:YZ"
    assert (model.top.lr, model.top.ddf) == pytest.approx((full.deviance, full.df_resid))
    assert (model.bottom.lr, model.bottom.ddf) == pytest.approx(
        (bottom.deviance - full.deviance, 4)
    )
    term = result.table("odds_ratios").set_index("term").loc["y = 1 × z = 1"]
    assert (term.log_odds_ratio, term.standard_error) == pytest.approx(
        (full.params["y:z"], full.bse["y:z"])
    )
    residuals = full.get_influence().resid_studentized
    assert np.sort(result.table("residuals").residual) == pytest.approx(
        np.sort(residuals), rel=1e-5
    )

    result.save(tmp_path / "model.json")
    found = occam.Model.load(tmp_path / "model.json").predict(cells[["a", "b"]])
    fitted = cells.assign(n=full.fittedvalues, of_z=full.fittedvalues * cells.z).groupby(["a", "b"])
    assert found.p_z_1.to_numpy() == pytest.approx(
        fitted.of_z.transform("sum") / fitted.n.transform("sum")
    )
    result.export_r(tmp_path / "r")
    assert run_r(tmp_path / "r").endswith("R agrees with occamweb.\n")


def test_gaps_groups_and_unknown_states():
    frame = cases(noise=1).astype({"a": float, "y": float})
    frame.loc[::9, "a"] = frame.loc[::50, "y"] = np.nan
    data = occam.read(frame, dv=["y", "z"], group="n0")
    assert data.sample_size == 3920
    result = occam.search(data)
    assert result.summary[0].endswith("stay associated, adjusted for n0.")
    assert "y = 1 × z = 1" in set(
        occam.fit(data, result.best("bic").name).table("odds_ratios").term
    )
    risks = result.predict(pandas.DataFrame({"a": [0, 7, 2], "b": 0})).p_y_1
    assert risks.is_monotonic_increasing


@pytest.mark.parametrize(
    "analysis", ["sb_search", "average", "smooth", "validate", "logistic", "cta", "convert"]
)
def test_other_analyses_refuse_them(analysis):
    with pytest.raises(occam.OptionError, match="outcome"):
        getattr(occam, analysis)(occam.read(cases(300), dv=["y", "z"]))
