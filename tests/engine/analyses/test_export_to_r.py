"""Exported scripts run in real R, and reproduce our numbers."""

from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import occam
from tests.r import run_r
from tests.samples import cohort, random_table, read, table_file, wide_file
from tests.seeds import seeds

SEEDS = seeds(8)
NASTY = "é\"\\'); stop('run') # `=x`"


def agreed(result, folder):
    result.export_r(folder)
    printed = run_r(folder)
    assert printed.endswith("R agrees with occamweb.\n")
    return printed


@pytest.mark.parametrize("seed", range(SEEDS))
def test_the_models_that_a_search_keeps(seed, tmp_path):
    """Directed with two or three states, or neutral; of either kind; sparse or not."""
    rng = np.random.default_rng(seed)
    table = random_table(rng, (2 + seed % 2, 3, 2, 3), [60, 2000][seed // 8 % 2])
    data = read(table_file(table, dv=None if seed % 8 > 5 else 0))
    search, fit = (
        (occam.sb_search, occam.sb_fit)
        if seed % 4 > 1 and seed % 8 != 6
        else (occam.search, occam.fit)
    )
    names = [row.name for row in search(data, models="all", width=1, sort_by="information").models]
    assert agreed(fit(data, names), tmp_path).count("dLR") == len(names)


def test_a_wrong_number_fails_the_script(tmp_path):
    agreed(occam.search(occam.read(cohort(), dv="ill")), tmp_path)
    script = tmp_path / "analysis.R"
    script.write_text(script.read_text().replace("lr = 1", "lr = 2").replace("lr = 9", "lr = 8"))
    with pytest.raises(AssertionError, match="DIFFERENT"):
        run_r(tmp_path)


def whole_recipe(frame):
    base = occam.fit(occam.read(frame, dv="smoking"), "IV:AgeZ").predictor
    return {
        "dv": "ill",
        "derive": {"log dose": "log(dose)", "old": "age > 60"},
        "merge": {"site": {"east": NASTY, "west": NASTY}},
        "pool": {"site": 30},
        "where": f'age > quantile(age, 0.1) & `{NASTY[:1]} note` != "x"',
        "leave_out": "5-9",
        "drop_missing": "dose",
        "test_share": 0.2,
        "predicted": {"guess": (base, "never")},
    }


@pytest.mark.parametrize("weight", ["weight", "sampling_weight"])
def test_the_whole_recipe(weight, tmp_path):
    frame = cohort().assign(w=lambda f: 1 + f.age % 4, **{"é note": "y"})
    frame.loc[20:24, "site"] = "isle"
    frame = frame.replace({"yes": NASTY})
    data = occam.read(frame, **whole_recipe(frame), **{weight: "w"})
    model = "IV:LogdoseZ:SiteZ:OldGuessZ:SmokingZ"
    agreed(occam.fit(data, model), tmp_path / "fit")
    assert agreed(occam.validate(data, model, folds=3), tmp_path / "folds").count("brier") == 2
    assert "P000" not in "".join(path.read_text() for path in tmp_path.glob("*/*"))


@pytest.mark.parametrize(
    "settings",
    [{"models": "all"}, {"group": "site"}, {"state_based": True, "max_order": 2, "models": "all"}],
    ids=str,
)
@pytest.mark.parametrize("dv", ["ill", "dose"])
def test_a_validated_search(dv, settings, tmp_path):
    agreed(occam.validate(occam.read(cohort(), dv=dv), levels=3, folds=4, **settings), tmp_path)


def test_held_out_groups_are_standardised_in_r_too(tmp_path):
    data = occam.read(cohort(), dv="ill", group="site", gaps="complete")
    agreed(occam.validate(data, "IV:SmokingZ"), tmp_path)
    assert "standardised(model, " in (tmp_path / "analysis.R").read_text()


def test_a_large_neutral_table_is_fitted_by_loglin_or_refused(tmp_path):
    data = read(wide_file(16, 3000))
    names = [variable.abbreviation for variable in data.variables]
    chain = [a + b for a, b in pairwise(names)]
    agreed(occam.fit(data, ":".join(["IVI", *chain[:6], "AG"])), tmp_path)
    with pytest.raises(occam.TooLargeError, match="too big"):
        occam.fit(data, ":".join(chain)).export_r(tmp_path / "large")


def test_a_search_exports_the_model_that_it_predicts_with(tmp_path):
    heart = occam.read(Path(__file__).parents[3] / "examples/heart.txt")
    result = occam.search(heart, models="all", sort_by="aic")
    assert result.best("aic").name != result.best("bic").name
    result.export_r(tmp_path / "r")
    assert result.predictor.name == result.best("aic").name
    assert result.predictor.name in (tmp_path / "r/analysis.R").read_text()


def test_a_missing_outcome_as_a_state_and_an_open_ended_bin(tmp_path):
    frame = cohort().assign(kids=lambda f: (f.age % 5).replace(4, "4+"))
    frame.loc[::7, "ill"] = None
    data = occam.read(frame, dv="ill", iv="kids", bins={"kids": 2}, missing_outcome="state")
    agreed(occam.fit(data, "top"), tmp_path)
