"""Lags and leads, and folds and test sets that run forward in time."""

import numpy as np
import pandas
import pytest

import occam
from tests.r import run_r


def daily(days=700, seed=0):
    """Whether a day is busy mostly repeats from a week before."""
    rng = np.random.default_rng(seed)
    busy = rng.random(days) < 0.5
    for day in range(7, days):
        busy[day] = busy[day - 7] ^ (rng.random() < 0.15)
    dates = pandas.date_range("2020-01-01", periods=days).strftime("%Y-%m-%d")
    return pandas.DataFrame(
        {
            "date": dates,
            "rain": rng.choice(["dry", "wet"], days),
            "busy": np.where(busy, "yes", "no"),
        }
    )


def column(frame, formula, **recipe):
    data = occam.read(frame, derive={"new": formula}, iv=["new"], gaps="state", **recipe)
    return data._study.table.columns["new"].words.texts()


@pytest.mark.parametrize(
    "times",
    [
        [3, 1, 2, 5],
        [2000.17, 2000.0, 2000.08, 2000.33],
        ["2024-03-01", "2024-02-28", "2024-02-29", "2024-03-03"],
        ["2023-03-31", "2023-01-31", "2023-02-28", "2023-05-31"],
        ["2023-07", "2023-01", "2023-04", "2024-01"],
        pandas.to_datetime(
            ["2024-01-01 01:00", "2024-01-01 00:00", "2024-01-01 00:30", "2024-01-01 02:00"]
        ),
    ],
    ids=["numbers", "years", "days", "months", "quarters", "half hours"],
)
def test_a_missing_period_is_a_gap_and_no_neighbour(times):
    frame = pandas.DataFrame({"t": times, "x": list("cabe")})
    assert column(frame, "lag(x)", time="t") == ["b", "", "a", ""]
    assert column(frame, "lead(x, 2)", time="t") == ["e", "c", "", ""]
    assert column(frame, "lag(toupper(lag(x)), 1)", time="t") == ["A", "", "", ""]


def test_lags_stay_within_their_group():
    frame = pandas.DataFrame({"who": list("pqpq"), "t": [1, 1, 2, 2], "x": [5, 6, 7, 8]})
    assert column(frame, "lag(x, 1)", time="t", group="who") == ["", "", "5", "6"]
    with pytest.raises(occam.OptionError, match="Rows 1 and 2 have the same time"):
        column(frame, "lag(x, 1)", time="t")


@pytest.mark.parametrize(
    ("times", "formula", "cause"),
    [
        ([1, 2, 3.5], "lag(x)", "not whole periods apart"),
        (["May", "June", "July"], "lag(x)", 'one is "May"'),
        ([1, 2, 3], "lag(x, 1.5)", "must be whole"),
        (None, "lag(x)", "role of time"),
    ],
)
def test_what_has_no_lag_is_explained(times, formula, cause):
    frame = pandas.DataFrame({"t": times or [1, 2, 3], "x": list("abc")})
    with pytest.raises(occam.OptionError, match=cause):
        column(frame, formula, time="t" if times else None)


def test_a_search_finds_the_weekly_lag_whatever_the_order_of_the_rows():
    frame = daily().sample(frac=0.95, random_state=0)
    result = occam.search(occam.read(frame, dv="busy", time="date", lags=9))
    assert result.summary[0] == "lag(busy, 7) predicts busy."
    assert "(busy ~ lag(busy, 7))" in result.summary[1]
    alone = occam.search(occam.read(frame[["date", "busy"]], dv="busy", time="date", lags=7))
    assert alone.summary[0] == result.summary[0]


def test_a_formula_s_lag_needs_no_other_mention():
    result = occam.fit(occam.read(daily(), time="date"), "busy ~ lag(busy, 336) + lag(busy,7)")
    assert result.summary[0].startswith("lag(busy,7)")


def test_an_outcome_ahead_keeps_its_source_as_a_predictor():
    data = occam.read(daily(), time="date", derive={"later": "lead(busy, 7)"}, dv="later")
    assert occam.search(data).summary[0] == "busy predicts later."


@pytest.mark.parametrize("gaps", ["state", "impute"])
def test_folds_and_the_test_set_run_forward_and_r_repeats_them(gaps, tmp_path):
    data = occam.read(
        daily().drop(index=[30, 400]), dv="busy", time="date", lags=7, test_share=0.2, gaps=gaps
    )
    result = occam.validate(data, folds=3)
    study = result._result.study
    assert study.training.rows.max() < study.test.rows.min()
    assert len(study.test.rows) == pytest.approx(0.2 * 698, abs=1.5)
    for each in result._result.folds:
        assert each.fold.earlier.rows.tolist() == list(range(each.fold.cases.rows.min()))
        assert sum(each.model.sizes) == len(each.fold.earlier.rows)
    assert result.held_out.gain.brier > 0.3
    result.export_r(tmp_path)
    assert run_r(tmp_path).endswith("R agrees with occamweb.\n")


def test_a_file_to_predict_supplies_its_own_history(tmp_path):
    occam.fit(occam.read(daily(), time="date"), "busy ~ lag(busy, 7)").save(tmp_path / "model.json")
    new = daily(10, seed=1).iloc[[9, 8, 2, 0]].assign(busy=[None, None, "yes", "no"])
    found = occam.Model.load(tmp_path / "model.json").predict(new)
    assert found.p_yes.iloc[0] > 0.75
    assert found.missing_value.tolist() == [False, True, True, True]


def test_a_follow_up_time_among_the_predictors_is_warned_of():
    frame = daily(60).drop(columns="date").assign(futime=np.arange(60) % 50 * 3.5)
    assert any("follow-up time" in line for line in occam.read(frame, dv="busy").notices)
    assert not any("follow-up" in line for line in occam.read(frame, dv="futime").notices)
