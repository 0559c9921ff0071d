"""The rules of the input format."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import occam
from engine.data.dataset import FileSettings
from tests.samples import SLEEP, read


def cells(data, rows=None):
    """The weight of each combination of labels."""
    rows, found = rows or data.training, Counter()
    for codes, weight in zip(rows.codes.T, rows.weights, strict=True):
        labels = [(*v.states, "?")[code] for v, code in zip(data.variables, codes, strict=True)]
        found[" ".join(labels)] += weight
    return dict(found)


def rebinned(field, declared=4):
    return f":nominal\nx,{declared},1,x,{field}\nz,2,2,z\n:data\n1 0 1\n2 0 2\n3 1 4\n. 1 8\n"


def test_variables():
    data = read(
        ":nominal\nid,junk,0\nOut come , 2,2, ZED \n:nominal\nb,5,1,ts1\n"
        ":data\n7 y 10\n8 n 9\n9 n .\n9 n 09\n9 n x"
    )
    assert [(v.name, v.abbreviation, v.states) for v in data.variables] == [
        ("Out come", "Zed", ("n", "y")),
        ("b", "Ts1", (".", "09", "9", "10", "x")),
    ]
    assert (data.dv, data.sample_size) == (0, 5)


@pytest.mark.parametrize("kind", [1, 2])
def test_variables_of_one_type_are_a_neutral_system(kind):
    assert read(f":nominal\na,2,{kind},a\nb,2,{kind},b\n:data\n0 0\n1 1").dv is None


def test_weights_and_separators():
    data = read(
        ":nominal\na,2,1,a\nb,2,1,b\n:data\n0,0 ,\t1.5 # note\n\n# gone\n0 0 2e1\n1 1 +.25\n1 0 0"
    )
    assert cells(data) == {"0 0": 21.5, "1 1": 0.25, "1 0": 0}


def test_settings():
    data = read(
        ":search-levels\n9\n:SEARCH-LEVELS 0\n:optimize-search-width 4\n:short-model\nIV:DZ\n"
        ":search-direction DOWN\n:reference-model default\n:alpha-threshold .01\n:ipf-maxit 500\n"
        ":title\nMy study\n:action search\n:colour\nblue\n" + SLEEP
    )
    assert data.settings == FileSettings(0, 4, "IV:DZ", 6, "down", None, 0.01, None, 500, "search")
    assert data.notices == ("Line 14: the unknown directive :colour was skipped.",)


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("exclude(.)", {"1 0": 1, "2 0": 2, "3 1": 4}),
        ("exclude(9)", {"1 0": 1, "2 0": 2, "3 1": 4, ". 1": 8}),
        ("2", {"0": 2}),
        ('exclude("1")', {"2 0": 2, "3 1": 4, ". 1": 8}),
        ('[a("1","3")]', {"0": 1, "1": 4}),
        ("[a(1,3)]", {"0": 1, "1": 4}),
        ("[a(*)]", {"0": 3, "1": 12}),
        ("[lo(1,2);hi(3,7)]", {"lo 0": 3, "hi 1": 4}),
        ("[ lo (1) , hi (*) ]", {"lo 0": 1, "hi 0": 2, "hi 1": 12}),
        ("[a(1);b(1,2);a(3)]", {"a 0": 1, "b 0": 2, "a 1": 4}),
    ],
)
def test_rebinning(field, expected):
    assert cells(read(rebinned(field))) == expected


def test_rebinning_is_explained_and_can_be_switched_off():
    assert read(rebinned("[a(1);b(1,2,3)]", declared=1)).notices == (
        'Line 2: x lists "1" in two bins. The first bin is used.',
        "Rebinning dropped 1 of 4 data rows.",
    )
    assert len(cells(read(":no-rebin\n" + rebinned("[nonsense")))) == 4


def test_dropped_rows_have_no_effect_and_removing_the_dv_leaves_a_neutral_system():
    data = read(":nominal\na,2,1,a\nb,2,1,b\nz,2,2,z,1\n:data\n0 0 1 3\n1 0 1 4\n7 8 0 -5")
    assert (data.dv, [v.cardinality for v in data.variables]) == (None, [2, 1])
    assert "b has only 1 of its 2 states" in data.notices[1]


def test_a_state_found_only_in_the_test_rows_is_unseen():
    data = read(SLEEP + ":test\nno weekend 1\nyes day 0\n")
    assert data.variables[1].cardinality == 3
    assert cells(data, data.test) == {"no ? 1": 1, "yes day 0": 1}
    assert '"weekend" only in the test rows' in data.notices[0]
    assert read(SLEEP + ":test\n").test is None


@pytest.mark.parametrize(
    ("directive", "values", "expected"),
    [
        ("", (0.5, 0.25, 0.25), (0.75, 0.25)),
        (":function-values", (2, 1, 1), (0.75, 0.25)),
        (":function-values", (2, 1, -1), (1, 0)),
        (":function-constant 2", (2, 1, 1), (5 / 8, 3 / 8)),
    ],
)
def test_function_values(directive, values, expected):
    data = read(f":nominal\na,2,1,a\n{directive}\n:data\n" + "0 {}\n0 {}\n1 {}".format(*values))
    assert data.sample_size is None
    assert cells(data) == pytest.approx({"0": expected[0], "1": expected[1]})


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("no day 0 80", "no day 80", 8, "3 values, but the other rows have 4"),
        ("no late 0 60", "no late 0 60 1", 10, "5 values"),
        (":data", ":no-frequency\n:data", 9, ":no-frequency allows no count"),
        ("no late 0 60", "no late 0 6O", 10, '"6O" is not a number'),
        ("no late 0 60", "no late 0 nan", 10, "not a number"),
        ("no late 0 60", "no late 0 1e999", 10, "not a number"),
        ("no late 0 60", "no late 0 1e200", 10, "1e100"),
        ("no late 0 60", 'no late 0 "1,060"', 10, "not a number"),
        ("no late 0 60", "no late 0 -60", 10, ":function-values"),
        ("no late 0 60", "#N/A late 0 60", 10, "#N/A"),
        ("yes late 1 39", "yes Late 1 39", 17, 'Shift has the state "Late", beyond the 3'),
        ("Shift,3,1,s", "Shift,3,1,D", 4, "already stands for Café drinks"),
        ("Shift,3,1,s", "Shift,3,2,s", 5, "Both Shift and Poor sleep"),
        ("Shift,3,1,s", "Shift,3,1", 4, "four fields"),
        ("Shift,3,1,s", "Shift,three,1,s", 4, "cardinality"),
        ("Shift,3,1,s", "Shift,3,4,s", 4, "type"),
        ("Shift,3,1,s", "Shift,3,1,1s", 4, "abbreviation"),
        ("Shift,3,1,s", "Shift,3,1,s,[a(*);b(day)]", 4, r"\* before its last bin"),
        ("Shift,3,1,s", "Shift,3,1,s,[a(day,);b(*)]", 4, "empty state"),
        ("Shift,3,1,s", "Shift,3,1,s,[(day);b(*)]", 4, "empty label"),
        ("Shift,3,1,s", "Shift,3,1,s,[a(day;b(*)]", 4, "unbalanced"),
        ("Shift,3,1,s", "Shift,3,1,s,exclude(day,late)", 4, "one state"),
        ("Shift,3,1,s", "Shift,3,1,s,never", 7, "drops every row"),
        (":data", ":search-levels -1\n:data", 7, "0 or more"),
        (":data", ":search-levels\n:data", 7, "takes one value"),
        (":data", ":alpha-threshold\n5\n:data", 8, "between 0 and 1"),
        (":data", ":test\n:data", 7, "must come after"),
        ("no late 0 60", ":search-levels 3", 10, "above :data"),
        ("# An invented survey", "An invented survey", 1, "Expected a directive"),
    ],
)
def test_a_fault_is_refused_with_its_line_and_cause(old, new, line, cause):
    with pytest.raises(occam.DataError, match=cause) as raised:
        read(SLEEP.replace(old, new).replace("\n", "\r\n"))
    assert raised.value.line == line


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (":nominal\na,2,1,a\n", "no :data"),
        (":data\n1 2\n", "No variables"),
        (":nominal\na,2,0,a\n:data\n1", "No variable is in use"),
        (":nominal\na,2,1,a\n:data\n", "No rows"),
        (":nominal\na,2,1,a\n:data\n1 0\n2 0", "sum to 0"),
        (":nominal\nage,9,1,a\nsex,9,1,s\n:data\nAge Sex\n1 1\n2 1", "headings"),
        (":nominal\na,2,1,a\nb,2,1,b\nc,2,1,c\n:data\n" + "1\n" * 50, "1 value, but 3 variables"),
    ],
)
def test_a_file_with_nothing_to_analyse(text, cause):
    with pytest.raises(occam.DataError, match=cause):
        read(text)


def test_likely_slips_get_a_notice():
    stray = read(SLEEP.replace("Poor sleep,2,2,z", "Poor sleep,2,2,z\n:verbose\nAge,2,1,a"))
    assert "Line 7 looks like a variable" in stray.notices[0]
    assert ":function-values" in read(":nominal\na,2,1,a\n:data\n0 .33\n1 .66").notices[0]


def test_many_states_are_read_up_to_the_limit():
    def identifiers(count):
        return ":nominal\nid,99999,1,a\n:data\n" + "\n".join(map(str, range(count)))

    data = read(identifiers(65_000))
    assert np.array_equal(data.training.codes[0], np.arange(65_000))
    with pytest.raises(occam.TooLargeError, match=r"Line 65004: id has more than 65,000 states"):
        read(identifiers(70_000))


@given(
    st.lists(
        st.tuples(*[st.text("ab1.é-;'", min_size=1, max_size=3)] * 3, st.integers(2, 10**6)),
        min_size=1,
    ),
    st.text(" \t,", min_size=1, max_size=3),
)
def test_the_scanner_agrees_with_splitting(rows, separator):
    lines = [separator.join(map(str, row)) for row in rows]
    data = read(":nominal\nx,999,1,x\nskipped,1,0,s\ny,999,1,y\n:data\n" + "\n".join(lines))
    expected = Counter()
    for first, _, last, weight in rows:
        expected[f"{first} {last}"] += weight
    assert cells(data) == expected


def test_test_rows_do_not_shift_the_training_function_values():
    text = ":function-values\n:nominal\nx,2,1,a\ny,2,1,b\n:data\n0 0 -1\n0 1 2\n1 0 3\n1 1 5\n"
    alone, beside = read(text), read(text + ":test\n0 0 -50\n1 1 4\n")
    assert list(beside.training.weights) == list(alone.training.weights)
    assert list(beside.test.weights * beside.test.scale - beside.test.added) == [-50, 4]


def test_rounded_proportions_are_not_taken_for_a_sample_of_one():
    text = ":nominal\nx,2,1,a\ny,2,1,b\n:data\n0 0 0.333\n0 1 0.333\n1 0 0.333\n"
    assert read(text).sample_size is None
    assert "sum to 0.999, so they are taken as function values" in read(text).notices[0]
