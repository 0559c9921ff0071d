"""Item lists, and names files with their data."""

import gzip
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

import occam
from engine.analyses.analysis import Request
from engine.analyses.rules import inputs
from engine.analyses.rules.options import RulesOptions
from engine.data.recipe import Recipe
from engine.io.items.item_list import read_item_list
from engine.io.sources import FileSource

NAMES = "Shop: north, south\n\nAge < 18 <= 65\nId: ignore\nSpend: numeric 2\nDay: categorical\n"
DATA = "north, 17, a, 1, Mon\nsouth, 18, b, 2, ?\nwest, 65, c, 9, Tue\n"
DATA += "north, 65, d, 3, 1\nsouth, 66, e, ?, 01\n"


def cases_of(baskets):
    rows = (baskets.members[start:stop] for start, stop in pairwise(baskets.starts))
    return [sorted(baskets.items[item].label for item in row) for row in rows]


def named(names=NAMES, data=DATA, **recipe):
    files = [FileSource("x.nam", stored=names.encode()), FileSource("x.data", stored=data.encode())]
    return inputs.split(inputs.given(Request(files, Recipe(**recipe))), RulesOptions()).discovery


@pytest.mark.parametrize(
    "content",
    [
        "crème,tea\ntea,green tea\njam\n".encode(),
        " crème , tea,tea\r\n\r\ntea\tgreen tea\t\r\n,,\r\njam".encode("cp1252"),
        '"crème","tea"\n"tea", "green tea"\n"jam",NA\n'.encode("utf-8-sig"),
        "cre\u0300me;tea\ntea;green\u00a0tea\njam;\n".encode("utf-16"),
        gzip.compress("crème,tea\rtea,green tea\rjam\r".encode()),
    ],
    ids=range(5),
)
def test_an_item_list_as_people_save_it(content):
    assert cases_of(read_item_list(content, "x")) == [
        ["crème", "tea"],
        ["green tea", "tea"],
        ["jam"],
    ]


def test_quotes_hold_commas_and_a_lone_one_is_an_inch():
    found = read_item_list(b'"a, b","say ""hi""",12" pizza\n?\n', "x")
    assert cases_of(found) == [['12" pizza', "a, b", 'say "hi"'], []]


def test_the_separator_is_that_of_most_lines():
    found = read_item_list(b"bread;butter\nmilk 1,5%;bread\n;\n", "x")
    assert cases_of(found) == [["bread", "butter"], ["bread", "milk 1,5%"]]
    assert found.notices[0].startswith("Blank lines skipped: 1.")
    assert cases_of(read_item_list(b"a;b,c\nd,e\n", "x")) == [["a;b", "c"], ["d", "e"]]


def test_names_and_data_as_people_write_them():
    expected = [["C<2", "S=x"], ["C>=2", "S=y"]]
    assert cases_of(named("C < 2\nS: categorical", "1,5;x\n2,5;y\n")) == expected
    assert cases_of(named('C < 2\nS: "x", y.', "1,x\n2,y\n")) == expected
    found = named("C < 2\nS: x, y", "1,x\n2,y\n-99,x\nunk,unk\n", missing=["-99", "unk"])
    assert cases_of(found) == [*expected, ["S=x"], []]


def test_many_items():
    cases = [sorted([f"item {n}", f"item {n + 1}"]) for n in range(9000)]
    assert cases_of(read_item_list("\n".join(map(",".join, cases)).encode(), "x")) == cases


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'a,b\nc,"d\ne\n', "Line 2: A quote opens"),
        (b"1\n2\n", "No line has two"),
        (b"", "No line"),
        (b",0,1\n0,a,b\n", "Line 1: Give the items alone"),
        (b'"","V1","V2"\n"1","a","b"\n', "Line 1: Give the items alone"),
        (b"{a,b}\n{a}\n", "Line 1: Give the items alone"),
    ],
)
def test_a_faulty_item_list(content, message):
    with pytest.raises(occam.DataError, match=message):
        read_item_list(content, "x")


def test_each_kind_of_declaration():
    found = named()
    assert cases_of(found) == [
        ["Age<18", "Day=Mon", "Shop=north", "Spend<=2"],
        ["18<=Age<=65", "Shop=south", "Spend<=2"],
        ["18<=Age<=65", "Day=1", "Shop=north", "Spend>2"],
        ["Age>65", "Day=01", "Shop=south"],
    ]
    assert 'Shop doesn\'t list "west": 1, the first on line 3' in found.notices[0]
    assert cases_of(named(data=DATA.replace(", ", "\t"))) == cases_of(found)
    assert cases_of(named("A <= 1 < 3\nB: continuous", "1,1\n2,2\n3,3")) == [
        ["A<=1", "B<=1"],
        ["1<A<3", "1<B<=2"],
        ["A>=3", "B>2"],
    ]


@pytest.mark.parametrize(
    ("names", "data", "message"),
    [
        ("A: categorical\nB", "", "Line 2: In x.nam: A declaration must be like"),
        ("A < 5 < 3", "", "cuts must rise"),
        ("A: numeric 1", "", "from 2 to 1,000"),
        ("A: ignore\nA: discrete", "", "declared twice"),
        ("A: ignore", "", "all are ignored"),
        (NAMES, DATA + "north, 1\n", "Line 6: In x.data: The row has 2 values, but 5"),
        (NAMES, DATA.replace("66", "old"), 'Line 5: In x.data: Age must be a number, not "old"'),
        (NAMES, "Shop,Age,Id,Spend,Day\n" + DATA, "delete these headings"),
        ("A: a, b", "c\n", "No case is left"),
        ("A: discrete\nB: discrete", 'a,x\nb,"y\nb,y\n', "Line 2: In x.data: A quote is not"),
    ],
)
def test_faulty_names_and_data(names, data, message):
    with pytest.raises(occam.DataError, match=message):
        named(names, data)


@given(st.text('ab ,\t\n";?é', max_size=40))
def test_the_reader_agrees_with_splitting(text):
    try:
        cases = cases_of(read_item_list(text.encode(), "x"))
    except occam.DataError:
        return
    if '"' not in text and ";" not in text:
        lines = (
            {x.strip() for x in line.replace("\t", ",").split(",")} - {""}
            for line in text.split("\n")
        )
        assert cases == [sorted(own - {"?"}) for own in lines if own]
