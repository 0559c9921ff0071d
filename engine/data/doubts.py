"""The questions that the values of the columns in use leave open."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from engine.data import type_inference
from engine.data.cases import rows_listed, rows_text
from engine.data.columns import Categorical, Numeric, number_in, number_label
from engine.data.dataset import NUMBER
from engine.data.expressions.evaluate import columns_in
from engine.data.footers import is_it_a_case
from engine.data.formulas import formulas_for, sources
from engine.data.numerals import is_number, open_end, with_closed_ends
from engine.data.recipe import Recipe
from engine.data.spikes import spikes
from engine.data.table import Table
from engine.data.totals import TOTAL
from engine.errors import OptionError, Question, answer, listing, shorten
from engine.runtime.arrays import Flags
from engine.runtime.threads import each_column

_ZEROS = frozenset({"none", "nil", "zero"})
_ROUNDING = 0.01
_MOST_NAMED = 3
_MOST_CHARACTERS = 100  # in the words that one answer would list


def doubts(table: Table, recipe: Recipe, usable: Flags) -> list[Question]:
    """The questions that a settled recipe leaves open about the `usable` rows."""
    weights = filter(None, [recipe.weight, recipe.sampling_weight])
    behind = sources([*recipe.variables, *weights], recipe.derive)
    read = [name for name in map(table.lookup, behind) if name]
    questions = [table.questions[name] for name in read if name in table.questions]
    if not table.declared:
        questions += _about_codes(table, recipe, read, usable)
    if recipe.weight and not table.declared:
        questions += _about_margins(table, recipe, usable)
    if recipe.weight and not recipe.last_row and usable[-1]:
        questions += _about_total(table, recipe)
    return questions


def about_expressions(table: Table, recipe: Recipe) -> list[Question]:
    """The open questions of the columns that the recipe's conditions and formulas name."""
    texts = filter(str.strip, (recipe.where, recipe.test_where, *recipe.derive.values()))
    named = []
    for text in texts:
        with suppress(OptionError):  # it is explained when it is computed
            named += columns_in(text, table)
    return [table.questions[name] for name in dict.fromkeys(named) if name in table.questions]


def about_words(table: Table, binned: list[str], others: list[str]) -> list[Question]:
    """Questions about words among numbers.

    In a column that is to be `binned` any word is one. In the `others` it takes a measurement, or
    a word such as none.
    """
    alike = defaultdict[tuple[tuple[str, ...], bool], list[str]](list)
    for names, has_bins in ((binned, True), (others, False)):
        for name in (x for x in names if x not in table.questions):
            if isinstance(column := table.columns.get(name), Categorical):
                words = _not_numbers(column) if has_bins else _strays(column)
                if words:
                    alike[tuple(words), has_bins].append(name)
    return [_about_words(table, columns, *key) for key, columns in alike.items()]


def _not_numbers(column: Categorical) -> list[str]:
    labels = with_closed_ends(column).labels
    return type_inference.strays(Categorical(column.codes, labels)) or [
        label for label in labels if np.isnan(number_in(label))
    ]


def _strays(column: Categorical) -> list[str]:
    """The words in a measurement, or words such as none where all other values are numbers."""
    if strays := type_inference.strays(column):
        return strays
    words = list(islice((label for label in column.labels if not is_number(label)), 3))
    numbers = len(column.labels) - len(words)
    return words if numbers > 1 and _ZEROS.issuperset(map(str.casefold, words)) else []


def _about_words(table: Table, names: list[str], words: tuple[str, ...], binned: bool) -> Question:
    answers = []
    if sum(map(len, words)) <= _MOST_CHARACTERS:
        values = [f"{name}={word}" for name in names for word in words]
        if all(word.casefold() in _ZEROS for word in words) or len(words) == 1:
            answers.append(answer("It means 0", zero=values))
        answers.append(answer("It is missing", missing=values))
    if not binned and all(map(open_end, words)):
        answers.insert(0, answer("It lies just past its bound", numbers=names))
    as_states = {"bins": dict.fromkeys(names, "none")} if binned else {"text": names}
    return table.question(
        int(table.columns[names[0]].words.has(words).argmax()),
        f"{_subject(names)} {listing(words, 3)} where a number belongs. What does that mean?",
        *answers,
        answer("The values are categories, and not to be binned", **as_states),
    )


def _subject(names: list[str]) -> str:
    return f"{shorten(names[0])} has" if len(names) == 1 else f"{listing(names, _MOST_NAMED)} have"


def _about_codes(
    table: Table, recipe: Recipe, names: list[str], usable: Flags
) -> Iterator[Question]:
    """One question for each set of codes, since a survey has the same in many columns."""
    formulas = " ".join(formulas_for(recipe.variables, recipe.derive).values())
    handled = set(map(number_in, re.findall(NUMBER, formulas)))
    alike = defaultdict[tuple[float, ...], list[str]](list)
    numeric = [x for x in names if isinstance(table.columns[x], Numeric) and x != recipe.weight]
    in_use = slice(None) if usable.all() else usable
    found = each_column(
        lambda x: spikes(table.columns[x].numbers.values[in_use]), numeric, len(table)
    )
    for name, apart in zip(numeric, found, strict=True):
        real = set(map(number_in, recipe.values("not_missing", name)))
        if apart and name not in recipe.variables:  # a formula that names a code deals with it
            real |= handled
        if codes := tuple(code for code in apart if code not in real):
            alike[codes].append(name)
    for codes, columns in alike.items():
        rows = np.isin(table.columns[columns[0]].numbers.values, codes) & usable
        labels = list(map(number_label, codes))
        values_named = [f"{name}={label}" for name in columns for label in labels]
        if len(columns) > _MOST_NAMED and not _elsewhere(table, columns, codes):
            values_named = labels
        cases = int(rows.sum())
        count = "" if columns[1:] else f" in {cases:,} {'row' if cases == 1 else 'rows'}"
        yield table.question(
            int(rows.argmax()),
            f"{_subject(columns)} {' and '.join(labels)}{count}, apart from the other values. "
            "Is that a code for no answer?",
            answer("Yes, it is missing", missing=values_named),
            answer("No, it is a real value", not_missing=values_named),
        )


def _elsewhere(table: Table, names: list[str], codes: tuple[float, ...]) -> bool:
    others = (column for name, column in table.columns.items() if name not in names)
    return any(np.isin(column.numbers.values, codes).any() for column in others)


def _about_margins(table: Table, recipe: Recipe, usable: Flags) -> Iterator[Question]:
    """Rows called Total that just miss the sum, as in a table of rounded counts."""
    marked, names = np.zeros(len(table), np.bool_), []
    for name in (x for x in recipe.variables if not recipe.is_text(x)):
        column = table.columns.get(name)
        # In a column of two states, such as Total and Partial, neither is a sum.
        if isinstance(column, Categorical) and len(column.labels) > 2:
            rows = column.has(filter(TOTAL.fullmatch, column.labels)) & usable
            if rows.any():
                marked |= rows
                names.append(name)
    weights = table.columns[str(recipe.weight)].numbers.values
    margins, cases = weights[marked].sum(), weights[usable & ~marked].sum()
    if margins and cases and np.isclose(margins / cases, max(1, round(margins / cases)), _ROUNDING):
        rows = marked | rows_listed(recipe.leave_out, len(table), "leave_out")
        yield table.question(
            int(marked.argmax()),
            f"{_subject(names)} rows that are called a total, and are nearly the sum of the "
            "others. Are they cases?",
            answer("No, leave them out", leave_out=rows_text(rows)),
            answer("Yes, they are cases", text=names),
        )


def _about_total(table: Table, recipe: Recipe) -> Iterator[Question]:
    """A last row that counts as many as all the others, and has a gap or a state of its own."""
    weights = np.nan_to_num(table.columns[str(recipe.weight)].numbers.values)
    if len(weights) > 3 and np.isclose(2 * weights[-1], weights.sum(), rtol=1e-9, atol=0):
        for name in (x for x in recipe.variables if x in table.columns):
            codes = table.columns[name].words.codes
            if np.count_nonzero(codes == codes[-1]) == 1:
                weight = shorten(str(recipe.weight))
                finding = f"In {weight}, the last row is the sum of the others."
                yield is_it_a_case(table, len(table) - 1, finding)
                return
