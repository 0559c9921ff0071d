"""Making baskets of a table that has one row for each order and item."""

from dataclasses import replace

import numpy as np

from engine.data import type_inference
from engine.data.baskets import Baskets, Item
from engine.data.cases import Cases
from engine.data.columns import Categorical, combinations
from engine.data.notices import LeftOutNotice
from engine.data.preparation import make_study
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.table import Table
from engine.errors import OptionError, QuestionError, answer, listing, shorten

_ORDER = {"order", "basket", "transaction", "trans", "invoice", "receipt", "cart", "tid"}
_BESIDE_ORDER = {"id", "no", "nr", "num", "number", "code"}
_MOSTLY = 0.8  # of the rows have an item that their basket had not listed yet
_MOST_OFFERED = 8


def baskets_of_orders(table: Table, recipe: Recipe, basket: str) -> list[Baskets]:
    """The training baskets, and any of a test set."""
    for option in ("weight", "sampling_weight"):
        if getattr(recipe, option):
            raise OptionError("Each basket is one case, so no row has a weight.", option=option)
    basket = table.find(basket, "basket")
    item = _item_column(table, recipe, basket)
    of_items = replace(
        recipe,
        dv=None,
        iv=[item],
        ignore=[name for name in table.columns if name not in (basket, item)],
        group=basket,
        drop_missing=[*recipe.drop_missing, basket],
        bins={EVERY_NUMERIC: "none"},
    )
    study = make_study(table.with_columns({item: table.columns[item].words}), of_items)
    items, merges = study.table.columns[item].words, study.recipe.merge.get(item, {})
    items = items.renamed([merges.get(label, label) for label in items.labels])
    lost = [notice for notice in study.notices if isinstance(notice, LeftOutNotice)]
    notice = f"Each {shorten(basket)} is a case, with its values of {shorten(item)} as items."
    samples = [
        _baskets(table.name, study.groups(), items, cases)
        for cases in (study.training, study.test)
        if len(cases.rows)
    ]
    return [replace(samples[0], notices=(*table.notices, notice, *lost)), *samples[1:]]


def check_not_orders(table: Table, recipe: Recipe) -> None:
    """Ask, if the rows seem to be the lines of orders and nobody said that they are cases."""
    if table.declared or recipe.dv:
        return
    for name, column in table.columns.items():
        words = type_inference.words_in(name)
        named = not words.isdisjoint(_ORDER) and words <= _ORDER | _BESIDE_ORDER
        if name in {table.lookup(each) for each in (*recipe.keep, *recipe.ignore)}:
            continue
        if named or (len(table.columns) == 2 and type_inference.marks_groups(name, column)):
            orders = column.words
            many = type_inference.distinct(orders, 0) > max(10, len(table) / 100)
            others = [each for each in table.columns if each != name]
            if many and len(orders.labels) < _MOSTLY * len(table) and _listed(table, name, others):
                raise QuestionError.of(
                    table.question(
                        0,
                        f"Several rows have the same {shorten(name)}. Do they list the items of "
                        "one basket?",
                        answer(f"Yes, each {shorten(name)} is a case", basket=name),
                        answer("No, each row is a case", keep=[name]),
                    )
                )


def _item_column(table: Table, recipe: Recipe, basket: str) -> str:
    ignored = {basket, *(table.find(name, "ignore") for name in recipe.ignore)}
    named = table.columns if recipe.iv is None else [table.find(x, "iv") for x in recipe.iv]
    if not (names := [name for name in named if name not in ignored]):
        raise OptionError("No column is left for the items.", option="basket")
    likely = _listed(table, basket, names) or names
    texts = [name for name in likely if isinstance(table.columns[name], Categorical)]
    if len(likely) == 1 or len(texts) == 1:
        return (texts or likely)[0]
    raise QuestionError.of(
        table.question(
            0,
            f"Each of {listing(likely)} could name the items. Which does?",
            *(answer(shorten(name), iv=[name]) for name in likely[:_MOST_OFFERED]),
        )
    )


def _listed(table: Table, basket: str, names: list[str]) -> list[str]:
    """The columns whose values recur in the table, but seldom within a basket."""
    orders, rows = table.columns[basket].words, len(table)
    columns = ((name, table.columns[name].words) for name in names)
    return [
        name
        for name, words in columns
        if len(words.labels) < _MOSTLY * rows <= combinations([orders, words], rows).max() + 1
    ]


def _baskets(name: str, orders: Categorical, items: Categorical, cases: Cases) -> Baskets:
    present, owners = np.unique(orders.codes[cases.rows], return_inverse=True)
    codes = items.codes[cases.rows]
    used, members = np.unique(codes[codes >= 0], return_inverse=True)
    owners, members = np.divmod(np.unique(owners[codes >= 0] * len(used) + members), len(used) or 1)
    starts = np.searchsorted(owners, np.arange(len(present) + 1))
    labels = [Item(items.labels[code]) for code in used]
    return Baskets(name, labels, starts, members.astype(np.int32), np.ones(len(present), np.int64))
