"""Each cell is read as its owner means it, or is asked about."""

import numpy as np
import pandas
import pytest

import occam
from tests.engine.data.reading import SHORT_AND_LONG, asked, csv_of, read, states, told
from tests.samples import zipped

AGES = list(range(20, 80))


def numbers(data, name):
    return data._study.source.columns[name].values


@pytest.mark.parametrize("bins", [2, 3, 10, "width:3", "oda"])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_column_that_varies_keeps_two_states(bins, sign):
    score = [sign * x for x in [*range(40, 52), *[100] * 200]]
    data = read(csv_of(score=score, y="ab"), dv="y", bins=bins)
    assert len(states(data)["score"]) == 2
    assert sorted(np.bincount(data.training.codes[0]))[0] <= 12


def test_a_ceiling_of_weighted_cases_is_cut_below_it():
    data = read(csv_of(score=range(12), w=[1] * 11 + [500]), weight="w", keep="score")
    assert states(data)["score"] == ("<=10", ">10")


@pytest.mark.parametrize("before", [4, 900])
@pytest.mark.parametrize(
    ("usual", "late"),
    [
        (["3.1", "4.2"], "3.10"),
        (["7", "8"], "007"),
        (["7", "8"], "+7"),
        (["7", "8"], "7.50 7.5"),
        ([f"{code}.1" for code in range(100, 700, 50)], "250.10"),
        (list(map(str, range(10_000, 10_040))), "01234"),
    ],
)
def test_texts_that_differ_are_different_states_in_any_row(usual, late, before):
    cells = usual * max(before // len(usual), 4) + late.split()
    data = read(csv_of(y="ab", code=cells))
    assert set(states(data)["code"]) == set(cells)


@SHORT_AND_LONG
def test_a_measurement_with_uneven_decimals_is_binned(times):
    degrees = [f"{36 + x / 10:{style}}" for x in range(30) for style in ("g", ".1f", ".2f")]
    data = read(csv_of(degrees=degrees * times, y="ab"))
    assert states(data)["degrees"] == ("<=36.9", "(36.9,37.9]", ">37.9")


@SHORT_AND_LONG
def test_whole_numbers_are_the_same_with_a_point_zero(times):
    assert states(read(csv_of(x=["0", "1", "1.0", "-0.0", "1"] * times, y="ab")))["x"] == ("0", "1")


@SHORT_AND_LONG
@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("most", [3, 7])
def test_lists_of_choices_are_codes_and_set_no_decimal_mark(most, delimiter, times):
    options = range(1, most + 1)
    ticked = [*map(str, options), *(f"{a},{b}" for a in options for b in options if a < b)]
    dose = ["1,25", "0,5"] if delimiter == ";" else ["1.250", "0.5"]
    frame = pandas.DataFrame({"ticked": ticked * 2 * times, "dose": dose * len(ticked) * times})
    found = states(read(frame.to_csv(index=False, sep=delimiter)))
    assert (set(found["ticked"]), found["dose"]) == (set(ticked), ("0.5", "1.25"))


def test_long_lists_of_choices_are_no_stray_words():
    ticked = [f"{a},{b}" for a in range(1, 7) for b in range(a + 1, 7)] + ["1,2,3", "2,4,6"]
    assert len(states(read(csv_of(ticked=ticked * 3, y="ab")))["ticked"]) == 17


@pytest.mark.parametrize("cells", [["1,6", "1,7", "1,8", "2"], ["1", "1,5", "2", "2,5", "3"]])
def test_decimal_commas_are_not_taken_for_choices(cells):
    text = "x;y\n" + "".join(f"{cell};{y}\n" for cell in cells for y in "ab")
    assert states(read(text))["x"] == tuple(cell.replace(",", ".") for cell in cells)


@SHORT_AND_LONG
def test_a_comma_that_could_be_either_is_a_question(times):
    text = csv_of(pay=["950", "1,200"] * 3 * times, ticked=["1,2", "3"], y="aab")
    question, answered = asked(text)
    assert (question["line"], "In pay, the comma of 1,200" in question["text"]) == (3, True)
    pay = [states(data)["pay"] for data in answered]
    assert pay == [("950", "1200"), ("1.2", "950"), ("950", "1,200")]
    assert "pay" not in states(read(text, ignore="pay"))
    with pytest.raises(occam.QuestionError):
        read(text, ignore="pay", where="pay > 5")


def test_a_measurement_is_neither_choices_nor_an_identifier_for_its_commas():
    heights = csv_of(height=[f"1,{x}" for x in range(51, 91)], y="ab")
    assert states(read(heights))["height"] == ("<=1.64", "(1.64,1.77]", ">1.77")
    assert "In pay" in asked(csv_of(pay=[f"{x},500" for x in range(1, 41)], y="ab"))[0]["text"]


@SHORT_AND_LONG
def test_a_measurement_settles_the_decimal_mark(times):
    text = csv_of(pay=["950", "1,200"], height=[f"1.{x}" for x in range(51, 91)] * times)
    assert states(read(text))["pay"] == ("950", "1200")


@SHORT_AND_LONG
@pytest.mark.parametrize("word", ["NA", "n/a", "missing", "-", "null", "?"])
def test_a_word_is_a_state_where_gaps_are_blank(word, times):
    text = csv_of(x=[word, "a", "b", "b", "", "a"] * times, y="pq")
    assert set(states(read(text))["x"]) == {".", word, "a", "b"}
    assert f'"{word}" is a state in "x"' in told(read(text))
    assert states(read(text, missing={"x": word}))["x"] == (".", "a", "b")


@SHORT_AND_LONG
def test_each_spelling_taken_for_missing_is_counted(times):
    columns = {"x": ["NA", "a", "b", "b", "a", "a"] * times, "n": ["NA", "1", "2"]}
    data = read(csv_of(**columns, m=["1", "-", "unknown", "2", "", "-5"]), missing=-5)
    assert states(data) == {"x": (".", "a", "b"), "n": (".", "1", "2"), "m": (".", "1", "2")}
    cells = f"{times} cell" + "s" * (times > 1)
    expected = f'"-" in {cells}, "-5" in {cells}, "NA" in {3 * times} cells, "unknown" in {cells}.'
    assert f"Read as missing: {expected}" in data.notices


def test_a_late_spelling_is_counted_in_a_long_file():
    data = read(csv_of(x=[*AGES * 10, "", "NA", "n/a", "NA"], y="ab"))
    assert 'Read as missing: "NA" in 2 cells, "n/a" in 1 cell.' in data.notices


def test_the_likeliest_spelling_marks_the_gaps():
    data = read(csv_of(tooth=["missing", "sound", "NA", "filled"] * 2, y="aab"))
    assert states(data)["tooth"] == (".", "filled", "missing", "sound")


def test_blank_comments_say_nothing_of_gaps():
    data = read(csv_of(x=["NA", "a", "b"] * 4, comment=["Fine", *[""] * 10, "Slow"]))
    assert states(data)["x"] == (".", "a", "b")


def test_text_has_no_spellings_of_missing():
    text = csv_of(x=["NA", "missing", "-", "1", "2"] * 2, y="ab")
    assert states(read(text, text="x"))["x"] == ("1", "2", "-", "NA", "missing")


def test_na_among_places_is_a_question():
    question, answered = asked(csv_of(region=["EU", "NA", "APAC"] * 2, y="ab"))
    assert (question["line"], question["text"][:6]) == (3, "region")
    assert [states(data)["region"] for data in answered] == [
        ("APAC", "EU", "NA"),
        (".", "APAC", "EU"),
    ]


@pytest.mark.parametrize(("gap", "flagged"), [("", [False, False]), ("NA", [True, False])])
def test_new_cases_are_read_as_training_was(gap, flagged, tmp_path):
    text = csv_of(x=["NA", "a", "b", gap] * 20, y=["yes", "no", "no", "no", "yes"])
    occam.fit(read(text, dv="y"), "top").save(tmp_path / "model.json")
    for other in ("", "1"):
        (tmp_path / "new.csv").write_text(f"x,other\nNA,{other}\na,2\n")
        found = occam.predict(tmp_path / "model.json", tmp_path / "new.csv").to_frame()
        assert (found.missing_value.tolist(), found.unknown_state.any()) == (flagged, False)


@pytest.mark.parametrize("others", [[1, 2, 3], AGES], ids=["few", "many"])
@pytest.mark.parametrize("word", ["none", "None"])
def test_none_among_numbers_is_a_question(word, others):
    question, (zero, gap, kept) = asked(csv_of(y="ab", drinks=[*others, word] * 2))
    assert question["line"] == len(others) + 2
    assert f'drinks has "{word}"' in question["text"]
    assert (numbers(zero, "drinks").min(), np.isnan(numbers(gap, "drinks")).sum()) == (0, 2)
    assert len(states(kept)["drinks"]) == len(others) + 1


@SHORT_AND_LONG
@pytest.mark.parametrize(
    ("others", "code"),
    [(AGES, 999), (AGES, 99), (AGES, -9), (AGES, -99), ([1, 2, 3, 4, 5], 99), ([0, 1], -9)],
)
def test_a_spike_apart_from_the_values_is_a_question(others, code, times):
    text = csv_of(x=[*others, code, code, code] * times, pay=[code, *range(-2000, 2000, 97)][:20])
    question, (gap, real) = asked(text, iv="x")
    assert question["line"] == len(others) + 2
    assert f"x has {code} in" in question["text"]
    assert np.nanmax(numbers(gap, "x")) == max(others)
    assert code in numbers(gap, "pay")
    assert code in numbers(real, "x")


@pytest.mark.parametrize(
    "values",
    [
        [*range(18, 97), 99, 99, 99],
        [*AGES, 99],
        [*range(-8, 9), -9, -9, -9],
        [1, 2, 3, 9, 9, 9],
        [10, 50, 200, 500, 999, 999, 999],
    ],
)
def test_a_value_that_belongs_is_no_question(values):
    assert read(csv_of(y="ab", x=values)).sample_size == len(values)


def test_a_spike_that_the_recipe_deals_with_is_no_question():
    text = csv_of(age=[*AGES, 999, 999], y="ab", z="ppq")
    formula = {"old": "ifelse(age == 999, NA, age > 50)"}
    for keywords in ({"where": "age < 999"}, {"ignore": "age"}, {"iv": "old", "derive": formula}):
        assert read(text, **keywords).sample_size >= 60
    with pytest.raises(occam.QuestionError, match="age has 999"):
        read(text, iv="old", derive={"old": "age > 50"})
    frame = pandas.DataFrame({"age": [*AGES, 999, 999]})
    assert len(occam.RAClassifier().fit(frame, frame.age > 50).predict(frame)) == 62


def test_all_questions_come_in_one_message():
    items = {f"q{at}": [1, 2, 3, 4, -9] for at in range(6)}
    with pytest.raises(occam.QuestionError) as raised:
        read(csv_of(drinks=["none", 1, 2] * 5, **items))
    assert str(raised.value).splitlines() == [
        'Line 2: drinks has "none" where a number belongs. What does that mean?',
        "    It means 0: zero=['drinks=none']",
        "    It is missing: missing=['drinks=none']",
        "    The values are categories, and not to be binned: text=['drinks']",
        'Line 6: "q0", "q1", "q2" and 3 more have -9, apart from the other values. Is that a code '
        "for no answer?",
        "    Yes, it is missing: missing=['-9']",
        "    No, it is a real value: not_missing=['-9']",
    ]


@SHORT_AND_LONG
@pytest.mark.parametrize(
    ("low", "high"), [("<20", "80+"), ("< 20", ">79"), ("≤19", "≥80"), ("under 20", "80 or more")]
)
def test_open_ends_join_the_outer_bins(low, high, times):
    text = csv_of(age=[*AGES * times, low, high], y="ab")
    for bins, last in ((3, 2), ([20, 50, 79], 3)):
        assert read(text, bins=bins).training.codes[0][-2:].tolist() == [0, last]
    assert read(text, where="age < 20 | age > 79").sample_size == 2


def test_open_ends_in_few_values_in_new_cases_and_in_the_middle():
    text = csv_of(kids=[0, 1, 2, "3+"] * 3, y="aab")
    assert states(read(text))["kids"] == ("0", "1", "2", "3+")
    assert read(text, bins={"kids": [2]}).training.codes[0][:4].tolist() == [0, 0, 0, 1]
    fit = occam.fit(read(csv_of(age=AGES, y=["a"] * 45 + ["b"] * 15), dv="y"), "top")
    found = fit.predict(pandas.DataFrame({"age": ["90+", "<5"]}))
    assert (found.prediction.tolist(), found.unknown_state.any()) == (["b", "a"], False)
    assert '">50" where' in asked(csv_of(age=[*AGES, ">50"], y="ab"))[0]["text"]


@pytest.mark.parametrize(
    "scale",
    [
        "Low|Medium|High",
        "very_low|low|moderate|high|very_high",
        "Strongly disagree|Disagree|Neither agree nor disagree|Agree|Strongly agree|Don't know",
        "Strongly Disagree|Somewhat Disagree|Neutral|Somewhat Agree|Strongly Agree",
        "Never|Rarely|Sometimes|Often|Always",
        "Very dissatisfied|Dissatisfied|Satisfied|Very satisfied",
        "Poor|Fair|Good|Very good|Excellent",
        "apple|high|pear|plum",
    ],
)
def test_a_scale_keeps_its_order(scale):
    steps = scale.split("|")
    frame = pandas.DataFrame({"x": sorted(steps * 2, reverse=True), "y": ["a", "b"] * len(steps)})
    for source in (
        read(frame.to_csv(index=False), dv="y"),
        occam.read(frame.astype("category"), dv="y"),
    ):
        assert states(source)["x"] == tuple(steps)
        assert list(dict.fromkeys(occam.fit(source, "top").table("risks").iloc[:, 0])) == steps


def test_a_scale_is_not_compared_by_its_letters():
    with pytest.raises(occam.OptionError, match="their own order"):
        read(csv_of(x=["Low", "Medium", "High"] * 2, y="ab"), where='x > "Low"')


@pytest.mark.parametrize("times", [2, 40])
def test_many_codes_stay_apart_by_their_spacing_or_their_name(times):
    spaced = [f"{code}.1" for code in range(100, 900, 25)] + ["250.10"]
    versions = [f"3.{minor}" for minor in range(1, 14)]
    text = csv_of(cause=spaced * times, version=versions)
    assert [len(own) for own in states(read(text)).values()] == [33, 13]
    assert [len(own) for own in states(read(text, numbers=["cause", "version"])).values()] == [3, 3]


def test_choices_in_any_order_or_with_a_code_for_other():
    clicked = ["3,2", "2,4", "5,2", "5", "1,4", "4,1", "3"]
    assert set(states(read("q;y\n" + "".join(f"{x};a\n" for x in clicked * 2)))["q"]) == {*clicked}
    found = states(read(csv_of(why=["1", "1,2", "2,3", "1,99"] * 2, dose=["1.250", "2.500"])))
    assert found == {"why": ("1", "1,2", "1,99", "2,3"), "dose": ("1.25", "2.5")}


@pytest.mark.parametrize("rows", [400, 600])
def test_the_length_of_a_file_decides_nothing(rows):
    gaps = csv_of(x=["#N/A", *range(rows - 1)], y=["a", "b", "NA", "a"])
    assert read(gaps, dv="y").sample_size == rows * 3 / 4
    marks = "pay;w\n" + "1,250;1.5\n2,500;2.5\n" * (rows // 2) + "1,250;x\n"
    assert states(read(marks))["pay"] == ("1.25", "2.5")


def test_a_spike_that_towers_over_its_neighbours_is_a_question():
    assert "99 in 40 rows" in asked(csv_of(age=[*range(18, 90)] * 4 + [99] * 40, y="ab"))[0]["text"]


def predicted(folder, data, new):
    (folder / "new.csv").write_text(new)
    occam.fit(data, "top").save(folder / "model.json")
    return occam.predict(folder / "model.json", folder / "new.csv").to_frame()


def test_a_few_new_cases_keep_their_columns_types(tmp_path):
    weights = "w;y\n" + "".join(f"{x // 10},{x % 10};{'ab'[x > 49]}\n" for x in range(10, 70))
    found = predicted(tmp_path, read(weights, dv="y"), "w;x\n1,2;0\n2,3;0\n3;0\n")
    assert (found.p_a > 0.99).all()
    codes = read(csv_of(dx=["250.1", "401.9"] * 9, y="ab"), dv="y", text="dx")
    assert predicted(tmp_path, codes, "dx\n250.10\n250.1\n").unknown_state.tolist() == [True, False]


def test_new_cases_have_the_gaps_that_training_had(tmp_path):
    text = csv_of(kids=[0, 1, 2, "3+", "unknown"] * 6, s=["-", "u", "v"], y="abb")
    data = read(text, dv="y", iv=["kids", "gap"], derive={"gap": "is.na(s)"})
    found = predicted(tmp_path, data, text)
    assert (found.unknown_state.any(), (found.prediction == found.y).all()) == (False, True)


def test_a_saved_model_quotes_no_value_of_an_unused_column(tmp_path):
    data = read(
        csv_of(who=["Made Up", "b"] * 4, x="aab", y="ab"), iv="x", dv="y", missing="who=Made Up"
    )
    occam.fit(data, "top").save(tmp_path / "model.json")
    assert "Made Up" not in (tmp_path / "model.json").read_text()


@pytest.mark.parametrize("packed", [False, True])
def test_compare_reads_two_files_alike(packed, tmp_path):
    files = {
        "sA.csv": csv_of(
            age=[*AGES, "90+"], s=["NA", "u"], dx=["250.1", "250.10"], z=["", "p", "p"]
        ),
        "sB.csv": csv_of(age=[70, 80, "90+"] * 9, s=["NA", "u"], dx=["250.10", "401.9"], z="p"),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "s.zip").write_bytes(zipped(files))
    paths = [tmp_path / name for name in (["s.zip"] if packed else files)]
    result = occam.compare(*paths, ignore="z")
    assert "missing value" not in result.methods
    assert result.methods.count("age (") == 2
    (only,) = (notice for notice in result.notices if "dx" in notice and "only" in notice)
    assert ('"250.1"' in only, '"250.10"' in only) == (True, False)


def test_codes_with_letters_are_no_stray_words_but_units_are():
    assert "V44" in states(read(csv_of(x=[*AGES, "V41", "V42", "V43", "V44"] * 2, y="ab")))["x"]
    assert (
        '"41kg"' in asked(csv_of(x=[*AGES, *(f"4{n}kg" for n in range(1, 9))], y="ab"))[0]["text"]
    )
