"""The same baskets, in each form that people keep them, give the same rules."""

import numpy as np
import pandas
import pytest

import occam
from tests.engine.data.test_tables import workbook

ITEMS = ["flour", "jam", "salt", "tea", "yeast"]
HAS = np.random.default_rng(0).random((90, 5)) < 0.35
HAS[:, 4] |= HAS[:, 0]
HAS[:, 3] |= ~HAS.any(axis=1)
BASKETS = [[item for item, has in zip(ITEMS, row, strict=True) if has] for row in HAS]
LINES = pandas.DataFrame(
    [(700 + n, item) for n, basket in enumerate(BASKETS) for item in basket],
    columns=["order", "product"],
).sample(frac=1, random_state=0)


def found(source, **options):
    return occam.rules(source, filter="none", **options).to_frame()


def assert_same(source, **options):
    pandas.testing.assert_frame_equal(found(source, **options), found(BASKETS))


def test_one_row_for_each_order_and_item():
    assert_same(LINES, basket="order")
    more = LINES.assign(
        count=2, shop=LINES.order.astype(str).str[-1], price=LINES["product"].map(len)
    )
    assert_same(pandas.concat([more, more[:9]]), basket="Order")
    result = occam.rules(LINES, basket="order", where="order < 750", holdout=True)
    assert "We analysed 25 cases" in result.methods


def test_items_may_be_numbers():
    coded = LINES.assign(
        product=LINES["product"].map(dict(zip(ITEMS, [1, 2, 3, 4, 999], strict=True)))
    )
    assert found(coded, basket="order").leverage.tolist() == found(BASKETS).leverage.tolist()


def test_the_lines_of_orders_are_not_taken_for_cases_unasked():
    with pytest.raises(occam.QuestionError, match=r"same order.*\n.*basket='order'\n.*keep="):
        occam.rules(LINES)
    assert f"{len(LINES)} cases" in occam.rules(LINES, keep="order").methods
    named_twice = LINES.assign(code=LINES["product"].str.upper())
    with pytest.raises(occam.QuestionError, match="could name the items"):
        occam.rules(named_twice, basket="order")
    assert_same(named_twice, basket="order", iv="product")


@pytest.mark.parametrize(
    ("yes", "no"), [(1, 0), ("Yes", "No"), (True, False), ("x", ""), ("t", "?")]
)
def test_a_table_of_yes_and_no(yes, no, tmp_path):
    frame = pandas.DataFrame(np.where(HAS, yes, no), columns=ITEMS)
    frame.to_csv(tmp_path / "numbered.csv")
    frame.to_csv(tmp_path / "plain.csv", index=False)
    assert_same(frame)
    assert_same(tmp_path / "numbered.csv")
    assert_same(tmp_path / "plain.csv", item_list=True)


@pytest.mark.parametrize(
    "options", [{"no_is_item": True}, {"contrast": "jam"}, {"rhs": "jam=FALSE"}]
)
def test_a_no_is_an_item_where_it_is_asked_for(options):
    named = occam.rules(pandas.DataFrame(HAS, columns=ITEMS), filter="none", **options)
    assert "=FALSE" in named.to_csv()


def test_items_split_by_spaces(tmp_path):
    (tmp_path / "a.dat").write_text("".join("  ".join(basket) + " \n" for basket in BASKETS))
    assert_same(tmp_path / "a.dat", item_list=True)


@pytest.mark.parametrize(
    "rows",
    [
        BASKETS,
        [[", ".join(basket)] for basket in BASKETS],
        [["Order", "Item 1", "Item 2"], *([n, *basket] for n, basket in enumerate(BASKETS))],
        [["Order", "Items"], *([n, ", ".join(basket)] for n, basket in enumerate(BASKETS))],
    ],
    ids=["cells", "one cell", "headings", "headings and one cell"],
)
def test_baskets_in_a_workbook(rows, tmp_path):
    (tmp_path / "a.xlsx").write_bytes(workbook(rows, [["another sheet"]]))
    assert_same(tmp_path / "a.xlsx", item_list=True)
    assert_same(tmp_path / "a.xlsx", item_list=True, sheet="Sheet 1")
