import csv
import io
import json
import math

import pytest

import occam
from engine.analyses.registry import ANALYSES
from engine.report.csv_format import to_csv
from engine.report.json_format import from_json, to_json
from engine.report.view import TableView
from engine.runtime import limits
from tests.samples import SLEEP, cohort, file_of, lettered, read, wide_file

# Row 0,0 is a tie. A=1 with B=1 is found only in the test rows, and so is the state 7 of A.
TIES = """:nominal
first,2,1,a
second,2,1,b
outcome,2,2,z
:data
0 0 3 2
0 0 10 2
0 1 10 4
1 0 3 9
1 0 10 1
:test
0 0 10 1
1 1 3 2
7 0 10 1
"""
NEUTRAL = SLEEP.replace("2,2,z", "2,1,z")


def lines(result):
    return [line for line in result.to_csv().splitlines() if line]


def test_the_conditional_table_by_hand():
    found = lines(occam.fit(read(TIES), "ABZ", default_model="IV:AZ", expected_dv=True))
    start = found.index("Conditional DV (%) for ABZ") + 1
    assert found[start : found.index("Odds ratios for outcome = 10")] == [
        "A,B,|,freq,Z=3,Z=10,|,Z=3,Z=10,rule,#correct,%correct,E(DV),MSE,p(rule),p(margin),"
        "|,freq,Z=3,Z=10,by rule,best,MSE",
        "0,0,|,4.000,50.000,50.000,|,50.000,50.000,*10,2.000,50.000,6.500,12.250,1.000,0.649,"
        "|,1.000,0.000,100.000,100.000,100.000,12.250",
        "0,1,|,4.000,0.000,100.000,|,0.000,100.000,10,4.000,100.000,10.000,0.000,0.046,0.012,"
        "|,0.000,0.000,0.000,0.000,0.000,0.000",
        "1,0,|,10.000,90.000,10.000,|,90.000,10.000,3,9.000,90.000,3.700,4.410,0.011,0.061,"
        "|,0.000,0.000,0.000,0.000,0.000,0.000",
        "1,1,|,0.000,0.000,0.000,|,0.000,0.000,*3,0.000,0.000,3.700,0.000,1.000,1.000,"
        "|,2.000,100.000,0.000,100.000,100.000,0.490",
        "7,0,|,0.000,0.000,0.000,|,0.000,0.000,*3,0.000,0.000,5.722,0.000,1.000,1.000,"
        "|,1.000,0.000,100.000,0.000,100.000,18.299",
        ",,|,18.000,61.111,38.889,|,61.111,38.889,3,15.000,83.333,5.722,5.172,,,"
        "|,4.000,50.000,50.000,75.000,100.000,7.882",
        "Performance on Test Data",
        "Independence Model rule:,50.000%,always predicting the default state",
        "Model rule:,75.000%,predicting by the model's rules",
        "Best possible:,100.000%,by the rules that suit the test data best",
        "Improvement by model:,50.000%,of the way from the first to the third",
        "Default model IV:AZ",
        "A,|,Z=3,Z=10,rule",
        "0,|,25.000,75.000,10",
        "1,|,90.000,10.000,3",
        ",|,61.111,38.889,3",
    ]


def test_a_negative_improvement_is_still_a_number():
    text = TIES.replace("0 0 10 1\n1 1 3 2\n7 0 10 1", "0 1 3 3\n1 0 10 1")
    assert "Improvement by model:,-300.000%" in occam.fit(read(text), "ABZ").to_csv()


def test_a_wrong_positive_state_is_a_true_positive():
    data = read(file_of([[0, 0], [0, 1], [0, 2], [1, 0], [1, 2]], [2, 3], 1, [1, 5, 2, 6, 3]))
    found = lines(occam.fit(data, "AB", negative_state=0))
    assert ",B=0,|,TN=,6.000,FP=,1.000,AN=,7.000" in found
    assert ",B=not0,|,FN=,3.000,TP=,7.000,AP=,10.000" in found


def test_each_of_several_models_has_its_whole_report():
    data, names = read(SLEEP), ["IV:DZ:SZ", "IV:Z", "DSZ"]
    together = occam.fit(data, names, negative_state="0")
    assert [model.name for model in together.models] == names
    assert together.to_csv().count("Sample Size") == 1
    for name in names:
        alone = occam.fit(data, name, negative_state="0").to_csv()
        assert alone[alone.index("\nAnswer,") :] in together.to_csv()
    assert {"odds_ratios", "odds_ratios_3", "component2_conditional"} <= together.tables.keys()
    assert together.to_frame().bottom_ddf.tolist() == [3, 0, 5]


def test_every_name_is_checked_before_any_fit():
    heard = []
    known = r"D \(Café drinks\), S \(Shift\), Z \(Poor sleep\)"
    with pytest.raises(occam.OptionError, match=f'In IV:QZ: .* abbreviation "Q".*{known}'):
        occam.fit(read(SLEEP), ["IV:DZ", "IV:QZ"], on_progress=heard.append)
    assert not heard


def test_progress_hands_over_the_finished_models():
    heard = []
    occam.fit(read(SLEEP), ["IV:DZ", "IV:SZ"], on_progress=heard.append)
    assert [each.stage for each in heard] == ["Model 1 of 2", "Model 2 of 2"]
    report = ANALYSES["fit"].report(heard[1].finished)
    assert (report.complete, report.headline) == (
        False,
        "Incomplete: only 1 of 2 models were fitted.",
    )


def test_with_no_model_named():
    assert (
        occam.fit(read(SLEEP.replace(":data", ":short-model IV:SZ\n:data"))).model.name == "IV:SZ"
    )
    found = lines(occam.fit(read(SLEEP)))
    assert "Sample Size,468" in found
    assert "REFERENCE = TOP" not in found


@pytest.mark.parametrize(
    ("options", "notice"),
    [
        ({"default_model": "IV:SZ"}, "IV:SZ does not lie below IV:DZ"),
        ({"default_model": "IV:DZ"}, "IV:DZ does not lie below IV:DZ"),
        ({"negative_state": "no"}, 'no state "no". Its states are "0", "1"'),
    ],
)
def test_an_option_that_is_passed_over_gets_a_notice(options, notice):
    result = occam.fit(read(SLEEP), "IV:DZ", **options)
    assert notice in " ".join(result.notices)
    assert not {"default", "confusion"} & result.tables.keys()


@pytest.mark.parametrize(
    ("text", "options", "option"),
    [
        (SLEEP.replace(" 0 ", " none "), {"expected_dv": True}, "expected_dv"),
        (SLEEP, {"threshold": 5}, "threshold"),
        (wide_file(2, 50, dv=1), {"threshold": 0.2}, "threshold"),
        (SLEEP, {"threshold": 0.2, "negative_state": "no"}, "negative_state"),
        (SLEEP, {"default_model": "IV:QZ"}, "default_model"),
        (SLEEP, {"layout": "circle"}, "layout"),
        (SLEEP, {"graph_width": 10**9}, "graph_width"),
    ],
)
def test_a_wrong_option_is_named(text, options, option):
    with pytest.raises(occam.OptionError) as caught:
        occam.fit(read(text), "top", **options)
    assert caught.value.option == option


@pytest.mark.parametrize(
    ("function", "name", "options", "tables"),
    [
        (occam.fit, "IVI", {}, []),
        (occam.fit, "ABCD", {}, ["relation1"]),
        (
            occam.fit,
            "IVI:AB",
            {"ivi_tables": True},
            ["dyads", "variable1", "variable2", "relation1"],
        ),
        (occam.fit, "AB:BC:D", {}, ["dyads", "relation1", "relation2", "related"]),
        (
            occam.fit,
            "ABC:ABD",
            {"threshold": 0.1, "expected_dv": True},
            ["relation1", "relation2", "cells"],
        ),
        (occam.sb_fit, "IVI:A1B", {"full_table": True}, ["relation1", "related", "cells"]),
    ],
)
def test_which_tables_a_neutral_model_has(function, name, options, tables):
    report = function(read(wide_file(4, 200)), name, **options)._report
    own = set(report.tables) - {"variables", "terms", "odds_ratios", "residuals"}
    assert [key for key in report.sheet if key in own] == tables


def test_a_dyad_by_hand():
    data = read(file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], None, [30, 10, 10, 30]))
    assert "AB,|,0.188722,1,1,0.188722,18.8722,18.8722,|,1.5,0 0,30" in lines(occam.fit(data, "AB"))


def test_function_values_come_back_as_they_were_given():
    text = file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], None, [-2, 0, 1, 5])
    result = occam.fit(read(text, function_values=True), "A:B", full_table=True)
    cells = result.table("cells")
    assert cells.observed_freq.tolist() == pytest.approx([0, 1, 5])
    assert cells.calculated_freq.tolist() == pytest.approx([1.5 - 2, 2.5 - 2, 7.5 - 2])
    assert {"Log-Likelihood (LR),,", "Pearson X2,,", "Delta DF (dDF),1"} <= set(lines(result))


def test_function_values_with_a_dv_have_no_intervals_or_p_values():
    result = occam.fit(read(SLEEP, function_values=True), "IV:DZ")
    assert not {"risks", "odds_ratios"} & result.tables.keys()
    assert result.table("conditional").p_rule.isna().all()
    assert result.table("conditional").freq.sum() == pytest.approx(468)


@pytest.mark.parametrize(
    ("function", "dv", "options"),
    [
        (occam.search, 100, {"models": "all"}),
        (occam.search, 100, {"direction": "down", "levels": 2}),
        (occam.search, None, {"levels": 30, "width": 1}),
        (occam.search, None, {"direction": "down", "levels": 1, "width": 1}),
        (occam.sb_search, 100, {"models": "all", "max_order": 1}),
        (occam.sb_search, 20, {"direction": "down", "levels": 2, "width": 1}),
    ],
)
def test_what_search_reaches_can_be_fitted(function, dv, options):
    data = read(lettered(wide_file(120 if dv == 100 else 40, 150, dv)))
    found = function(data, **options)
    row = max(found.models, key=lambda each: each.level)
    result = (occam.fit if function is occam.search else occam.sb_fit)(
        data, row.name, full_table=True
    )
    against = result.model.top if options.get("direction") else result.model.bottom
    assert (result.model.name, against.ddf) == (row.name, row.ddf)
    assert (result.model.h, against.lr) == pytest.approx((row.h, row.dlr), abs=1e-7)
    assert result.model.pct_correct == pytest.approx(row.pct_correct)
    assert json.loads(result.to_json())["complete"]


def test_probabilities_too_small_for_a_float():
    data = read(wide_file(800, 30))
    names = [variable.abbreviation for variable in data.variables]
    result = occam.fit(data, f"IVI:{names[0]}{names[1]}", full_table=True)
    assert result.model.top.ddf > 10**380
    assert (result.model.top.x2, result.model.top.lr_alpha) == (None, 1)
    assert all(math.isfinite(lift) and lift > 0 for lift in result.table("cells").lift)
    assert json.loads(result.to_json())["complete"]


@pytest.mark.parametrize("text", [TIES, NEUTRAL], ids=["directed", "neutral"])
def test_a_stored_report_is_the_same_report(text):
    result = occam.fit(read(text), ["top", "bottom"], negative_state="3", gephi=True)
    stored = from_json(result.to_json())
    assert (to_json(stored), to_csv(stored)) == (result.to_json(), result.to_csv())


def test_a_table_alone_is_a_plain_csv():
    result = occam.fit(read(TIES.replace("\n7 ", "\n=7 ")), "ABZ")
    header, *rows = csv.reader(io.StringIO(result.table_csv("conditional")))
    assert header[:7] == ["A", "B", "Data freq", "Data Z=3", "Data Z=10", "Model Z=3", "Model Z=10"]
    assert len(set(header)) == len(header)
    assert [row[0] for row in rows] == ["0", "0", "1", "1", "'=7"]
    assert float(rows[0][header.index("p(margin)")]) == result.table("conditional").p_margin[0]


def test_a_dv_whose_second_state_is_only_in_the_test():
    data = read(file_of([[0, 0], [1, 0]], [2, 1], 1, [5, 3], test=[[1, 1], [1, 1]]))
    assert ",B=not0,|,FN=,2.000,TP=,0.000,AP=,2.000" in lines(
        occam.fit(data, "AB", negative_state=0)
    )


@pytest.mark.parametrize("scale", [1, 1e-10])
def test_an_empty_cell_among_light_rows_is_not_taken_for_a_zero(scale):
    rows = [[a, b, z] for a in range(3) for b in range(2) for z in range(2)]
    weights = [20, 5, 10, 30, 25, 8, 12, 20, 3 * scale, 0, 2 * scale, 4 * scale]
    text = file_of(rows, [3, 2, 2], 2, weights)
    assert 5 < occam.fit(read(text), "IV:AC:BC").table("conditional")["fitted:1"][4] < 30
    cells = occam.fit(read(text.replace("2,2,c", "2,1,c") + ":test\n2 0 1\n"), "AB:AC:BC")
    assert cells.table("cells_test").calculated[0] > 0


def test_size_is_judged_by_the_model_and_not_by_the_top(monkeypatch):
    data = read(wide_file(8, 2000, dv=0))
    monkeypatch.setattr(limits, "LINKS_PER_FIT", 1000)
    monkeypatch.setattr(limits, "TABLE_ENTRIES", 30)
    monkeypatch.setattr(limits, "RISKS", 20)
    assert "risks" in occam.fit(data, "IV:AB").tables
    assert "too large for a table of risks" in occam.fit(data, "IV:ABC").to_html()
    with pytest.raises(occam.TooLargeError, match="IV:ABCD has 27 rows for each of 3 DV states"):
        occam.fit(data, "IV:ABCD")


def test_signs_as_states_stay_as_they_are():
    result = occam.fit(read(SLEEP.replace("\nno ", "\n- ").replace("\nyes ", "\n+ ")), "IV:DZ")
    assert [line[:3] for line in result.table_csv("risks").splitlines()[1:]] == ["+,2", "-,2"]


def test_a_bin_and_a_gap_read_as_conditions():
    data = occam.read(cohort(), dv="ill", iv=["dose"], bins={"dose": [4, 6]}, gaps="state")
    ratios = occam.fit(data, "DoseZ").table("odds_ratios")
    assert list(ratios.term[1:]) == ["dose missing", "dose = (4,6]", "dose > 6"]
    assert set(ratios.against[1:]) == {"dose <= 4"}


def test_bins_are_listed_and_sorted_in_their_own_order():
    result = occam.fit(
        occam.read(cohort(), dv="ill", iv=["dose"], bins={"dose": [4, 6]}, gaps="state"), "DoseZ"
    )
    rising = [".", "<=4", "(4,6]", ">6"]
    assert list(result.table("risks").iloc[:, 0]) == rising
    table = from_json(result.to_json()).tables["risks"]
    rows = TableView(table, table.columns[0].key, descending=True).rows()
    assert [row.cells[0].text for row in rows] == rising[::-1]
