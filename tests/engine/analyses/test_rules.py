"""Association rules and itemsets, as users meet them."""

import json
import math

import numpy as np
import pandas
import pytest

import occam
from engine.analyses.registry import ANALYSES
from engine.analyses.rules.kernels.bounds import is_surely_chance
from engine.analyses.rules.patterns import Counted, Pattern
from engine.loglinear.exact_tests import log_fisher
from engine.report.json_format import from_json, to_json
from engine.runtime import limits
from tests.reference import REFERENCE, expected_values, near
from tests.samples import SLEEP, cohort, planted, read

RUNS = [("baskets", 0), ("baskets", 1), ("baskets", 2), ("grocery", 0), ("grocery", 1)]
RUNS += [("tictactoe", number) for number in range(4)]
OURS = {"k": "top", "by": "rank_by", "max_lhs": "max_size", "min_coverage_count": "min_coverage"}
BASKETS = [["tea", "milk"]] * 30 + [["tea"]] * 5 + [["beer", "nuts"]] * 20 + [["milk", "nuts"]] * 4


def agree(found, expected):
    assert list(found["items"]) == [own.get("lhs", own.get("items")) for own in expected]
    for row, own in zip(found.to_dict("records"), expected, strict=True):
        for key, value in own.items():
            if value is None:
                assert pandas.isna(row[key])
            elif key == "passed":
                assert row[key] == ("yes" if value else "no")
            elif key not in ("lhs", "items"):
                is_p = key.split("_")[0] == "p"
                assert row[key] == (
                    pytest.approx(value, rel=1e-6, abs=0)
                    if is_p
                    else value
                    if key == "rhs"
                    else near(value)
                )


@pytest.mark.parametrize(("sample", "number"), RUNS)
def test_the_reference_runs(sample, number):
    whole = expected_values("rules")[sample]
    expected = whole["runs"][number]
    options = {OURS.get(name, name): value for name, value in expected["settings"].items()}
    options.setdefault("filter", "insignificant")
    kind, holdout = options.pop("find"), expected.get("holdout")
    if holdout:
        options["holdout_file"] = REFERENCE / "data" / whole["holdout_data"]
        options["tests"] = [test.split()[0] for test in holdout["tests"]]
    file = REFERENCE / "data" / whole["data"]
    result = occam.rules(
        file, item_list=sample != "tictactoe", itemsets=kind == "itemsets", **options
    )
    agree(result.to_frame(), expected[kind])
    if "layer_sizes" in expected:
        layers = result.table("layers")
        assert (
            dict(zip(map(str, layers["size"]), layers.patterns, strict=True))
            == expected["layer_sizes"]
        )
        assert list(layers.critical) == pytest.approx(
            list(expected["critical_values"].values()), rel=1e-6, abs=0
        )
    if holdout:
        agree(result.table("holdout").sort_values("rank"), holdout[kind])
        assert result.critical_value == near(holdout["adjusted_critical_value"])


def test_the_published_figures():
    published = expected_values("rules")["published"]
    for own in published["fisher"]:
        found = math.exp(log_fisher(*(own[key] for key in "scrn")))
        assert found == pytest.approx(own["recomputed"], rel=1e-6, abs=0)
    for own in published["m_estimates"]:
        rule = Counted(Pattern((0,), 1), [own[key] for key in "ncrs"])
        assert round(rule.strength(own["m"]), 3) == own["printed_strength"]
        assert round(rule.lift(own["m"]), 2) == own["printed_lift"]


@pytest.mark.parametrize("itemsets", [False, True])
def test_on_independent_items_only_the_unsound_filter_stays_silent(itemsets):
    runs = {"unsound": 0, "insignificant": 0}
    for seed in range(200):
        rng = np.random.default_rng(seed)
        baskets = list(map(np.flatnonzero, rng.random((400, 12)) < rng.uniform(0.1, 0.6, 12)))
        for name in runs:
            runs[name] += bool(
                len(occam.rules(baskets, itemsets=itemsets, filter=name, top=1)._result.rows)
            )
    assert runs["unsound"] <= 10
    assert runs["insignificant"] > 180


def test_noise_has_no_rules_by_default():
    noise = pandas.DataFrame(np.random.default_rng(0).integers(3, size=(500, 12))).add_prefix("v")
    assert occam.rules(noise).to_frame().empty
    assert len(occam.rules(noise, filter="insignificant").to_frame()) == 100


def test_the_report_reads_as_sentences_and_marks_what_may_be_chance():
    result = occam.rules(BASKETS + [["jam", "tea"]] * 6, alpha=0.1, filter="insignificant")
    assert result.summary[0] == (
        "Of the 20 cases with beer, 20 (100.0%) have nuts, against 36.9% of all cases: "
        f"12.6 more than by chance (p = {math.comb(24, 20) / math.comb(65, 20):.3g})."
    )
    assert "though 100 were asked for" in result.summary[1]
    assert set(result.to_frame().sound) == {"yes", "no"}
    assert "It may be chance." in result.to_text()
    assert to_json(from_json(result.to_json())) == result.to_json()
    assert "data:image/svg+xml" in result.to_html()
    assert occam.rules([["a", "b"], ["a"], ["b"]]).summary[0] == "No rule qualifies."


def test_a_p_too_small_for_a_float_is_not_shown_as_zero():
    result = occam.rules([["a", "b"], ["c"]] * 2000)
    assert "(p = 6.01e-1203)" in result.summary[0]
    assert "<1e-300" in result.to_csv()
    assert result.to_frame().log10_p[0] == near(-math.log10(math.comb(4000, 2000)))


def test_a_table_s_items_and_its_cases_without_an_outcome():
    frame = cohort()
    frame.loc[:9, "ill"] = None
    low, high = np.quantile(frame.dose.dropna(), [1 / 3, 2 / 3], method="inverted_cdf")
    for data in (frame, occam.read(frame, dv="ill")):
        found = occam.rules(
            data, rhs="ILL = yes", lhs="dose, smoking=never", filter="none", max_size=1
        )
        assert found._result.plan.cases == 300
        assert set(found.to_frame().lhs) == {
            f"dose<={low}",
            f"{low}<dose<={high}",
            f"dose>{high}",
            "smoking=never",
        }


def test_an_occam_file_counts_its_frequencies_and_tests_on_its_test_rows():
    text = SLEEP + "? day 0 32\n"
    result = occam.rules(read(text.replace("drinks,2", "drinks,3")), contrast="Poor sleep")
    assert result._result.plan.cases == 500
    assert set(result.to_frame().rhs) == {"Poor sleep=0", "Poor sleep=1"}
    assert not result.to_frame().lhs.str.contains(r"sleep|\?").any()
    tested = occam.rules(
        read(SLEEP + ":test\n" + SLEEP.split(":data\n")[1]), where="Shift != 'late'"
    )
    assert "on 468 holdout cases" in tested.summary[2]
    drawn = occam.rules(read(SLEEP), holdout=True)
    assert (drawn._result.plan.cases, drawn._result.evaluation.cases) == (234, 234)


def test_a_holdout_is_seeded_and_has_no_say_in_the_bins():
    frame = cohort(400).dropna()
    first, again, other = (occam.rules(frame, holdout=True, seed=seed) for seed in (1, 1, 2))
    assert first.to_csv() == again.to_csv() != other.to_csv()
    assert "drawn at random (seed 2)" in other.methods
    study = first._result.split.study
    discovery, holdout = (frame.iloc[each.rows] for each in (study.training, study.test))
    assert list(occam.rules(discovery).to_frame().lhs) == list(first.to_frame().lhs)
    from_file = occam.rules(discovery, holdout_file=holdout.rename(columns=str.upper))
    pandas.testing.assert_frame_equal(from_file.table("holdout"), first.table("holdout"))


def test_a_failure_names_its_test_and_its_rival():
    rng = np.random.default_rng(0)
    a, b = rng.random((2, 2000)) < 0.5
    has = np.array([a, b, rng.random(2000) < np.where(a & b, 0.9, 0.1)]).T
    baskets = [np.array(["a", "b", "y"])[row] for row in has]
    table = occam.rules(baskets, rhs="y", holdout=True, tests=["positive", "partial"]).table(
        "holdout"
    )
    assert list(table.passed) == ["yes", "no", "no"]
    assert table.failed[1].startswith("partial, p = ")
    assert table.failed[1].endswith("against a & b → y")


def test_the_best_so_far_and_a_time_limit_are_marked_incomplete():
    frame, news = (
        pandas.DataFrame(np.random.default_rng(0).integers(2, size=(3000, 60))).add_prefix("v"),
        [],
    )
    result = occam.rules(frame, rank_by="lift", max_size=8, time_limit=0.3, on_progress=news.append)
    assert not result.complete
    assert not json.loads(result.to_json())["complete"]
    assert "Incomplete" in result.to_csv()
    assert "Try an m-estimate" in result.to_csv()
    assert not any(ANALYSES["rules"].report(each.finished).complete for each in news[:3])


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (BASKETS, {"rhs": "tee"}, 'rhs: No item or variable is called "tee". Did you mean "tea"'),
        (
            BASKETS,
            {"itemsets": True, "rank_by": "lift"},
            "rank_by: Must be one of leverage, coverage",
        ),
        (BASKETS, {"itemsets": True, "lhs": "tea"}, "lhs: This applies to rules"),
        (BASKETS, {"contrast": "tea", "rhs": "milk"}, "sets the right side itself"),
        (BASKETS, {"tests": "partial"}, "need holdout cases"),
        (BASKETS, {"holdout": True, "tests": "lift"}, "needs a minimum lift"),
        (BASKETS, {"max_size": 11}, "from 1 to 10"),
        (BASKETS, {"where": "tea"}, "where: An item list has no columns"),
        (BASKETS, {"holdout_file": cohort()}, "the other is not"),
        ([], {}, "There are no cases"),
        (cohort(), {"sampling_weight": "age"}, "Rules count cases"),
        (cohort().assign(w=1.5), {"weight": "w"}, "whole number"),
        (cohort().assign(w=1e8), {"weight": "w"}, "at most 999,999,999 cases"),
        (cohort(), {"holdout_file": cohort().drop(columns="age")}, 'no column "age"'),
        (cohort(), {"holdout_file": cohort(), "test_share": 0.2}, "and a holdout file too"),
    ],
    ids=range(15),
)
def test_refusals_name_their_cause(data, options, message):
    with pytest.raises(occam.OccamError, match=message):
        occam.rules(data, **options)


def test_too_many_items_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "ITEM_BITS", 100)
    with pytest.raises(occam.TooLargeError, match="4 items in 59 rows"):
        occam.rules(BASKETS)


def test_a_holdout_file_has_no_say_in_the_items_and_keeps_its_frequencies():
    def frame(states):
        return pandas.DataFrame({"c": np.arange(400) % states, "b": np.arange(400) % 4 == 2})

    alone, tested = occam.rules(frame(4)), occam.rules(frame(4), holdout_file=frame(14))
    assert list(tested.to_frame().lhs) == list(alone.to_frame().lhs)
    counted = frame(4).value_counts().reset_index()
    named = occam.read(counted.rename(columns={"count": "people"}), weight="people")
    for second in (counted, named):
        with pytest.raises(occam.DataError, match="frequencies that the first file lacks"):
            occam.rules(frame(4), holdout_file=second)
    assert "Passed on 400 holdout" in occam.rules(counted, holdout_file=counted).to_text()
    with pytest.raises(occam.OptionError, match="given already"):
        occam.rules(frame(4), holdout_file=frame(4), holdout_share=0.3)


def test_what_a_holdout_could_not_test_is_not_called_a_pass():
    cases = [["a", "b"]] * 2 + [["c"]] * 20
    holdout = [["A"], ["b"], ["c"]] * 20
    result = occam.rules(cases, holdout_file=holdout, tests="partial", filter="insignificant")
    assert result.summary[0] == "No test applies to any rule found."
    assert "cases: 0 of 2. No chosen test applies to 2." in result.summary[2]
    assert 'No holdout case has "a".' in result.to_text()
    assert "by leverage, found 2." in result.methods


@pytest.mark.parametrize("share", [2 / 3, np.float64(2 / 3), 20])
def test_a_minimum_that_is_met_exactly(share):
    assert len(occam.rules([["a", "b"]] * 20 + [["c"]] * 10, min_support=share).to_frame()) == 2


def test_baskets_as_python_holds_them():
    numbered = [[1, 2]] * 20 + [[3]] * 10 + [[]] * 5
    expected = occam.rules(numbered).table_csv("patterns")
    padded = pandas.DataFrame([[*case, None, None][:2] for case in numbered])
    with_gaps = [[1.0, "2", pandas.NA]] * 20 + [[3, "?"]] * 10 + [np.nan] * 5
    for cases in (padded, padded.to_numpy(), with_gaps):
        found = occam.rules(cases, item_list=True, itemsets=np.False_, seed=np.int64(2))
        assert found.table_csv("patterns") == expected
    for wrong in (padded.notna().to_numpy(), padded.to_dict("records")):
        with pytest.raises(TypeError, match="give a table as a DataFrame"):
            occam.rules(wrong)
    with pytest.raises(occam.OptionError, match="holdout: Must be True or False"):
        occam.rules(numbered, holdout=0.3)


def test_by_default_a_search_stops_before_a_size_that_is_slow_and_says_so(monkeypatch):
    monkeypatch.setattr("engine.analyses.rules.search._EFFORT_UNASKED", 100_000_000)
    data = occam.read(planted(40, 2, cases=1000, effect=0.25)[0], dv="y")
    reports = set()
    for threads in ("1", "3"):
        monkeypatch.setenv("OCCAM_THREADS", threads)
        reports.add((result := occam.rules(data)).to_json())
    assert len(reports) == 1
    assert result.complete
    assert "covered every rule of up to 2 items on the left" in result.summary[-1]
    asked = occam.rules(data, max_size=3)
    assert "covered" not in " ".join(asked.summary)
    assert list(result.to_frame()["items"][:3]) == list(asked.to_frame()["items"][:3]) != []


def test_a_pattern_that_is_surely_chance_would_have_failed_fishers_test():
    rng, skipped = np.random.default_rng(0), 0
    for n in rng.integers(2, 400, 20_000).tolist():
        c, r = rng.integers(1, n + 1, 2).tolist()
        s, limit = int(rng.integers(max(0, c + r - n), min(c, r) + 1)), -rng.uniform(0, 40)
        if is_surely_chance(s, c, r, n, -limit - math.log(n)):
            skipped += 1
            assert log_fisher(s, c, r, n) > limit
    assert skipped > 1000
