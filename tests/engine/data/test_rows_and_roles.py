"""Which rows are cases, and what each column is for."""

import io
from itertools import product

import numpy as np
import pandas
import pytest

import occam
from engine.analyses.learning import prepared
from engine.data.recipe import Recipe
from tests.engine.data.reading import SHORT_AND_LONG, asked, csv_of, read, states, told
from tests.engine.data.test_tables import workbook
from tests.samples import SLEEP, cohort

ANSWERS = "R_1,Yes,31\nR_2,No,31\nR_3,No,45\nR_4,Yes,45\nR_5,No,31\nR_6,No,45\n"
QUESTIONS = "Response ID,Do you swim?,Your age\n"
IMPORT_IDS = '"{""ImportId"":""_recordId""}","{""ImportId"":""QID1""}","{""ImportId"":""QID2""}"\n'


@pytest.mark.parametrize(
    "headings",
    [
        "ResponseId,Q1,Q2\n" + QUESTIONS + IMPORT_IDS,
        "ResponseId,Q1,Q2\n" + QUESTIONS,
        "id,Q1,Q2\n" + QUESTIONS.replace("Response ID", "Who"),
    ],
)
def test_a_survey_s_questions_are_labels_and_no_cases(headings):
    data = read(headings + ANSWERS)
    assert (data.sample_size, states(data)) == (6, {"Q1": ("No", "Yes"), "Q2": ("31", "45")})
    assert [each.description for each in data.variables] == ["Do you swim?", "Your age"]
    assert "Do you swim?" in occam.search(data).to_html()
    assert "Do you swim?" in occam.check(data).to_text()


def test_the_questions_can_be_the_headings():
    data = read("ResponseId,Q1,Q2\n" + QUESTIONS + IMPORT_IDS + ANSWERS, header_row=2)
    assert (data.sample_size, list(states(data))) == (6, ["Do you swim?", "Your age"])


@pytest.mark.parametrize("as_workbook", [False, True])
def test_surveymonkey_s_second_row_names_the_options(as_workbook):
    rows = [
        ["Respondent ID", "Do you swim?", "Where?", "", "", "Anything else?"],
        ["", "Response", "Sea", "Pool", "Lake", "Open-Ended Response"],
        *(
            [9000 + n, "YN"[n % 2], "Sea" * (n % 2), "Pool", "Lake" * (n > 2), "no"]
            for n in range(6)
        ),
    ]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    data = read(workbook(rows) if as_workbook else text)
    assert data.sample_size == 6
    assert list(states(data))[:4] == ["Do you swim?", "Where?: Sea", "Where?: Pool", "Where?: Lake"]
    assert states(data)["Do you swim?"] == ("N", "Y")


def test_a_first_case_with_a_rare_answer_is_a_case():
    text = "name,result,age\nAnn,Response,refused\n" + "".join(
        f"P{n},None,{n % 3}\n" for n in range(9)
    )
    assert read(text).sample_size == 10


COUNTS = pandas.DataFrame(
    [(*key, 3 + 7 * n % 11) for n, key in enumerate(product([2020, 2021], "xyz", "ab"))],
    columns=["year", "ward", "ill", "Freq"],
)


def with_margins(over, word):
    whole = COUNTS.astype({"year": object})
    for name in over:
        others = [each for each in whole.columns[:-1] if each != name]
        sums = whole.groupby(others, sort=False).Freq.sum().reset_index().assign(**{name: word})
        whole = pandas.concat([whole, sums], ignore_index=True)
    return whole


@pytest.mark.parametrize("word", ["Sum", "Total", "All"])
@pytest.mark.parametrize("over", [["ward"], ["year"], ["year", "ward", "ill"]])
def test_margins_are_no_cases(over, word):
    frame = with_margins(over, word)
    for data in (read(frame.to_csv()), read(frame[::-1].to_csv(index=False)), occam.read(frame)):
        assert (data.sample_size, states(data)) == (COUNTS.Freq.sum(), states(occam.read(COUNTS)))
        assert "Totals of other rows" in told(data)


CELLS = "x,y,count\na,n,10\na,p,20\nb,n,30\nb,p,5\n"


@pytest.mark.parametrize(
    "text",
    [
        *(
            CELLS + total
            for total in (",Total,65", ",,65", "All,,65", "Total cases,,65\n\nNote: a")
        ),
        CELLS + "Sum,n,40\nSum,p,25\nTotal,,130",
        CELLS + "SUM.,n,40\n\uff33\uff55\uff4d,p,25",  # the second in full-width letters
        "x,y,count\na,n,10\na,p,20\na Total,,30\nb,n,30\nb,p,5\nb Total,,35\nGrand Total,,65",
    ],
)
def test_totals_are_no_cases(text):
    assert (read(text).sample_size, states(read(text))) == (65, states(read(CELLS)))


@pytest.mark.parametrize(
    ("rows", "cases"),
    [
        ("Total knee,n,7", 72),
        ("Total,n,7\nTotal,p,25", 97),
        ("Total knee,n,7\nSum,,72", 72),
        ("All,n,41\nAll,p,25", 131),
    ],
)
def test_a_row_is_a_total_only_if_it_is_the_sum(rows, cases):
    assert read(CELLS + rows).sample_size == cases


def test_a_state_called_total_with_as_many_cases_stays():
    text = csv_of(removal=["Total", "Partial"], sex="ffmm", n=[50] * 4)
    assert read(text).sample_size == 200


@pytest.mark.parametrize(("last", "cases"), [("Total,,64", 129), ("Mean,,16", 81), ("c,n,65", 130)])
def test_a_last_row_that_may_be_a_summary_is_a_question(last, cases):
    question, answered = asked(CELLS + last)
    assert (question["line"], [data.sample_size for data in answered]) == (6, [65, cases])


def test_a_question_about_a_line_is_not_answered_for_two_files(tmp_path):
    (tmp_path / "a.csv").write_text(CELLS)
    (tmp_path / "b.csv").write_text(CELLS + "Total,,64")
    with pytest.raises(occam.DataError, match=r"Line 6: In b\.csv: .* Edit that file") as raised:
        occam.compare(tmp_path / "a.csv", tmp_path / "b.csv")
    assert not raised.value.questions


@SHORT_AND_LONG
@pytest.mark.parametrize(
    "notes",
    [
        "Source: the registry, 2024",
        "Note: a, b, c, d, e",
        "Note:,made up,,\n* rounded,,,",
        "\nConfidential",
        ",,,\nPrinted,2024-01-31,,",
        "Counted by the night shift,,,",
    ],
)
def test_notes_under_a_table_are_no_cases(notes, times):
    text = csv_of(ward=["east", "west", "west"] * 2 * times, a=[1, 2], b="pq", c="uuv")
    data = read(text + notes)
    assert (data.sample_size, states(data)) == (6 * times, states(read(text)))


@pytest.mark.parametrize("last", ["Zoe Made Up,,", "Source Lane,1,a", "NA,,"])
def test_a_sparse_last_case_is_a_case(last):
    names = [f"Made Up {letter}" for letter in "abcdefghijkl"]
    assert read(csv_of(name=names, x=[1, 2], y="aab") + last).sample_size == 13


def test_a_file_that_was_cut_short_is_refused():
    with pytest.raises(occam.DataError, match="Line 8: The row has 2 values"):
        read(csv_of(ward=["east", "west"] * 3, a=[1, 2], b="pq") + "east,1")


@pytest.mark.parametrize("headings", ["id,pet,ill,,", "id,pet,,,", "# id,pet,ill,,"])
def test_line_1_has_the_headings_if_line_2_s_values_recur(headings):
    rows = "".join(f"A{n},{'cd'[n % 2]}og,{'yn'[n % 3 > 0]},x{n},room {n}\n" for n in range(20))
    data = read(f"{headings}\n{rows}")
    assert (data.sample_size, states(data)["pet"]) == (20, ("cog", "dog"))


@pytest.mark.parametrize(
    "headings", ["land,2019,2020,2021", "land,0,1,2", ",1,2,3", "dose 1,dose 2,5,1"]
)
def test_numbers_can_head_columns(headings):
    data = read(headings + "\n" + "".join(f"{n % 4},{n % 2}.5,{n % 3}.5,7.5\n" for n in range(9)))
    assert data.sample_size == 9


@pytest.mark.parametrize(
    "rows", ["a,x\nb,y\n" * 6, "1.5,2,a\n2.5,3,b\n3.5,4,a\n", "Ann,Oslo,y\nBo,Rome,n\nCy,Bern,y\n"]
)
def test_a_file_with_no_headings_is_a_question(rows):
    with pytest.raises(occam.QuestionError, match=r"Line 1: .*\n.*header_row=0\n.*header_row=1"):
        read(rows)
    for content in (rows, workbook([line.split(",") for line in rows.splitlines()])):
        data = read(content, header_row=0)
        assert (data.sample_size, list(states(data))[:2]) == (rows.count("\n"), ["V1", "V2"])


@SHORT_AND_LONG
@pytest.mark.parametrize(
    "layout",
    ['"diet" "town"\n|"{n}" "{diet}" "Paris, TX"\n', "diet\ttown\n|cow {n}\t{diet}\tParis, TX\n"],
)
def test_r_s_row_names_have_no_heading(layout, times):
    headings, row = layout.split("|")
    text = headings + "".join(row.format(n=n + 1, diet="ab"[n % 2]) for n in range(6 * times))
    assert states(read(text, "cows.txt")) == {"diet": ("a", "b"), "town": ("Paris, TX",)}


def test_an_unnamed_last_column_is_not_taken_for_row_names():
    with pytest.raises(occam.DataError, match="Line 2: The row has 3 values"):
        read("id,sex\n" + "".join(f"{n},{'mf'[n % 2]},note\n" for n in range(30)))


@SHORT_AND_LONG
@pytest.mark.parametrize(
    "comment", ["Slow, loud, dear.\nBye", "Fine\na,b,c\n", '\n"So", she said,\n']
)
def test_line_breaks_in_quotes(comment, times):
    data = read(csv_of(plan="ab" * 3 * times, comment=["", comment, "ok"], y="ppq"))
    assert (data.sample_size, " ".join(comment.split()) in states(data)["comment"]) == (
        6 * times,
        True,
    )


def test_nearly_unique_text_is_an_identifier():
    who = [f"Made Up{n % 90}" for n in range(100)]
    data = read(csv_of(who=who, record_id=[n % 99 for n in range(100)], x="ab", y="ppq"))
    assert (list(states(data)), data._study.recipe.group) == (["x", "y"], None)


def test_numbers_that_merely_never_repeat_are_variables():
    rank = np.random.default_rng(0).permutation(30) + 1
    text = csv_of(seq=range(101, 131), year=range(1990, 2020), rank=rank, y="ab")
    assert list(states(read(text))) == ["year", "rank", "y"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("id", range(5)),
        ("Subject", ["S1", "S2", "S3"]),
        ("patientID", range(100, 140)),
        ("patient_nbr", range(100, 140)),
        ("Chick", range(20)),
        ("school_id", range(12)),
        ("name", [f"Made {letter}" for letter in "abcdefghijkl"]),
        ("Kennung", [f"K-{n:03}" for n in range(40)]),
    ],
)
def test_an_identifier_that_repeats_is_the_group(name, values):
    data = read(csv_of(**{name: list(values) * 4}, x="ab", y="ppq"), dv="y")
    assert (list(states(data)), data._study.recipe.group) == (["x", "y"], name)
    assert len(occam.validate(data, levels=1).table("folds")) == min(7, len(values))


@pytest.mark.parametrize(
    ("name", "values"),
    [("subject", ["maths", "art", "music"]), ("treatment_id", [1, 2, 3]), ("lipid", range(12))],
)
def test_what_only_sounds_like_an_identifier_is_a_variable(name, values):
    assert name in states(read(csv_of(**{name: list(values) * 4}, y="ppq")))


def test_two_identifiers_that_repeat_are_a_question():
    text = csv_of(plot_id=list(range(12)) * 13, tree_id=range(13), x="ab", y="ppq")
    _, (plots, trees, neither) = asked(text)
    assert [data._study.recipe.group for data in (plots, trees)] == ["plot_id", "tree_id"]
    assert (list(states(plots)), len(neither.variables)) == (["x", "y"], 4)


def test_a_column_is_the_weight_only_in_a_table_of_combinations():
    rng = np.random.default_rng(0)
    stage = {"id": range(200), "N": rng.integers(4, size=200), "died": rng.integers(2, size=200)}
    genes = {f"g{at}": rng.integers(3, size=200) for at in range(15)}
    for others in ({"sex": "mf"}, genes, {"dose": rng.random(200)}):
        data = read(csv_of(**stage, **others))
        assert (data.sample_size, states(data)["N"]) == (200, ("0", "1", "2", "3"))
    assert read(csv_of(T="1122", N=[1, 2, 1, 3], M="0101")).sample_size == 4
    _, (weighted, plain) = asked(csv_of(**genes, frequency=[1, 2]))
    assert (weighted.sample_size, plain.sample_size) == (300, 200)


@pytest.mark.parametrize("keywords", [{}, {"iv": "ward", "dv": "ill"}])
@pytest.mark.parametrize("scale", [1, 0.25])
def test_counts_are_the_weight(scale, keywords):
    frame = COUNTS.assign(Freq=COUNTS.Freq * scale)
    assert read(frame.to_csv(), **keywords).sample_size == frame.Freq.sum()
    assert read(frame.to_csv(), **keywords, ignore="Freq").sample_size == 12


def test_counts_by_a_measurement_and_under_another_name():
    by_age = csv_of(age=np.repeat(range(20, 60), 2), sex="mf", n=[3, 4, 5, 8])
    assert read(by_age).sample_size == 400
    _, answered = asked(COUNTS.rename(columns={"Freq": "Number of visits"}).to_csv(index=False))
    assert [data.sample_size for data in answered] == [COUNTS.Freq.sum(), 12]


def test_numbered_columns_get_no_notice_about_counts():
    rows = np.array(list(product([0, 1], repeat=4)))
    assert not occam.read(pandas.DataFrame(rows, columns=["N0", "N1", "N2", "n3"])).notices


UNANSWERED = SLEEP + "no day . 30\nyes late . 2\n:test\nno day 1 4\nno day . 5\n"


def test_an_occam_file_s_rows_with_no_outcome_are_left_out_and_counted():
    data, clean = read(UNANSWERED), read(SLEEP)
    assert (data.sample_size, data.test.total, states(data)) == (468, 4, states(clean))
    assert "3 with no outcome (Poor sleep). They hold 37 cases." in told(data)
    assert occam.search(data).best().bic == occam.search(clean).best().bic
    assert "500 cases" in occam.rules(data).methods  # to which an outcome is like any variable


@pytest.mark.parametrize(
    "analyse", [occam.search, occam.sb_search, occam.validate, occam.average, occam.oda]
)
def test_a_missing_outcome_can_be_a_state(analyse):
    data = read(UNANSWERED, missing_outcome="state")
    assert (data.sample_size, states(data)["Poor sleep"]) == (500, (".", "0", "1"))
    assert "We analysed 500 cases" in analyse(data).methods


def test_compare_leaves_out_rows_with_no_outcome(tmp_path):
    (tmp_path / "a.txt").write_text(SLEEP)
    (tmp_path / "b.txt").write_text(UNANSWERED)
    assert occam.compare(tmp_path / "a.txt", tmp_path / "b.txt").pairs[0].b.sample_size == 468


def test_what_an_outcome_is_made_from_is_no_predictor():
    derive = {"root": "sqrt(age)", "old": "root > 7", "decade": "age %/% 10", "high": "dose > 5"}
    data = occam.read(cohort(), dv="old", derive=derive)
    assert list(states(data)) == ["dose", "smoking", "site", "ill", "high", "old"]
    assert 'outcome is made from it: "age", "root", "decade"' in told(data)
    assert "age" in states(occam.read(cohort(), dv="old", derive=derive, keep="age"))


@pytest.mark.parametrize("option", ["weight", "group"])
def test_a_second_column_for_a_single_role_is_refused(option):
    with pytest.raises(occam.OptionError, match="Only one column") as raised:
        occam.read(cohort(), **{option: ["age", "ill"]})
    assert raised.value.option == option


def test_qualtrics_headings_in_a_data_frame():
    frame = pandas.read_csv(io.StringIO("ResponseId,Q1,Q2\n" + QUESTIONS + IMPORT_IDS + ANSWERS))
    data = occam.read(frame)
    assert (data.sample_size, data.variables[0].description) == (6, "Do you swim?")


def test_a_wordy_first_row_is_a_question():
    text = "a,b\nSome other reason,Prefer not to say\n" + "x,p\ny,q\n" * 5
    assert [data.sample_size for data in asked(text)[1]] == [11, 10]


def test_a_key_under_a_table_and_a_case_with_one_gap():
    text = csv_of(a="xz" * 5, b="pq", y="uuv")
    for notes in ("\nKey\nx,exposed\nz,unexposed", "Confidential,,"):
        assert read(text + notes).sample_size == 10
    assert read(csv_of(a="xz" * 5, y="uuv") + "not sure,").sample_size == 11


def test_formulas_and_ignored_columns_dont_hide_the_weight():
    frame = COUNTS.rename(columns={"Freq": "count"}).assign(count=lambda f: f["count"] - 3)
    derive = {"both": 'ward == "x" & ill == "a"', "other": 'ward == "y" & ill == "b"'}
    assert occam.read(frame, derive=derive).sample_size == 55
    shares = frame.assign(percent=frame["count"] / 0.55 + frame.index / 100)
    assert occam.read(shares, ignore="percent").sample_size == 55
    assert asked(shares.to_csv(index=False))[1][0].sample_size == 55


def test_counts_that_are_suppressed_or_entered_twice_are_a_question():
    suppressed = COUNTS.astype(object).replace({"Freq": {4: "<5"}}).to_csv(index=False)
    with pytest.raises(occam.QuestionError, match=r'Freq seems to count cases, but has "<5"'):
        read(suppressed)
    assert read(suppressed, zero="Freq=<5").sample_size == 87
    twice = pandas.concat([COUNTS, COUNTS[:1]]).to_csv(index=False)
    assert [data.sample_size for data in asked(twice)[1]] == [94, 13]


def test_listing_the_predictors_keeps_the_group_whose_values_no_report_shows():
    text = csv_of(mrn=[f"MRN{n}" for n in range(700, 750)] * 4, x="aab", z="pqqp", y="uvv")
    assert read(text, dv="y", iv="x")._study.recipe.group == "mrn"
    assert "MRN7" not in occam.validate(read(text, dv="y", group="mrn"), levels=1).to_json()


def test_a_recipe_that_lists_its_predictors_gives_no_other_column_a_role():
    """So it is on the site, and in what an earlier release stored."""
    stored = Recipe.of({"dv": "ill", "iv": ["ward"]})
    assert prepared(occam.read(COUNTS)._study.source, stored).view.sample_size == 12


def test_margins_of_rounded_counts_are_a_question():
    text = "x,y,count\na,n,100\na,p,200\nb,n,300\nb,p,50\nTotal,n,401\nTotal,p,250\n"
    question, answered = asked(text)
    assert (question["line"], [data.sample_size for data in answered]) == (6, [650, 1301])


def test_serial_codes_that_three_columns_share_are_variables():
    rows = "".join(f"s{n % 40},s{n % 41},s{n % 43},{n % 2}\n" for n in range(400))
    assert list(states(read("first,second,third,y\n" + rows))) == ["first", "second", "third", "y"]
