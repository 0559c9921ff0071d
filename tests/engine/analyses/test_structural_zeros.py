"""Fit and Search with impossible cells, against statsmodels and R."""

import re

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from scipy.linalg import orth

import occam
from tests.effect_cases import fitted, mobility
from tests.r import run_r


@pytest.mark.parametrize("formula", ["~ 1", "~ father*era + son*era", "~ father*son"])
def test_impossible_cells_cost_no_degrees_of_freedom(formula, tmp_path):
    frame = mobility()
    result = occam.fit(occam.read(frame, weight="count"), formula, impossible="father == son")
    kept = frame[frame.father != frame.son].astype({"father": str, "son": str})
    theirs = smf.glm(
        f"count {formula} + father + son + era", kept, family=sm.families.Poisson()
    ).fit()
    top = result.model.top
    assert (top.lr, top.x2, top.ddf) == pytest.approx(
        (theirs.deviance, theirs.pearson_chi2, theirs.df_resid)
    )
    assert any(
        f"impossible: 10, with their {frame['count'].sum() - kept['count'].sum():,} cases" in x
        for x in result.summary
    )
    result.export_r(tmp_path)
    assert run_r(tmp_path).endswith("R agrees with occamweb.\n")


@pytest.mark.parametrize("condition", ["father == son", "father < son", "father == 1 & era == 'a'"])
@pytest.mark.parametrize("direction", ["up", "down"])
def test_a_search_measures_each_model_on_the_possible_cells(condition, direction):
    frame = mobility()
    data = occam.read(frame, weight="count")
    found = occam.search(
        data, models="all", impossible=condition, direction=direction, reference="top"
    )
    kept = frame.query(f"not ({condition})").astype({"father": str, "son": str})
    assert len(found.models) >= 8
    for row in found.models:
        parts = ("*".join(re.findall("[A-Z][a-z]+", x)).lower() for x in row.name.split(":"))
        formula = " + ".join(["father + son + era", *filter(None, parts)])
        basis = orth(smf.ols(f"count ~ {formula}", kept).exog)
        poisson = sm.GLM(kept["count"], basis, family=sm.families.Poisson())
        deviance = poisson.fit().deviance if row.ddf else 0
        assert row.ddf == len(kept) - basis.shape[1]
        assert row.dlr == pytest.approx(deviance, abs=1e-6)


def test_a_search_claims_no_link_that_only_impossible_cells_make():
    frame = mobility().assign(count=np.random.default_rng(0).poisson(50, 50))
    data = occam.read(frame[frame.father != frame.son], weight="count")
    assert occam.search(data).supported == [("father", "son")]
    found = occam.search(data, impossible="father == son", bootstrap=5)
    assert found.supported == []
    assert found.best().ddf == 0
    linked = occam.search(occam.read(mobility(), weight="count"), impossible="father == son")
    assert linked.supported == [("father", "son")]


def test_impossible_cells_are_refused_where_they_would_be_ignored():
    with pytest.raises(occam.OptionError, match="no outcome"):
        fitted("ill ~ dose", options={"impossible": "dose == 1"})
    with pytest.raises(occam.OptionError, match="No cell"):
        fitted("~ 1", options={"impossible": "dose == 7"})
