"""Which columns could single out a case, whatever role they have."""

import numpy as np

from engine.data.columns import Categorical, Numeric, TableColumn
from engine.data.type_inference import NEARLY_UNIQUE, distinct, marks_groups, names_rows, words_in
from engine.runtime import limits
from engine.runtime.arrays import Floats

LEAST_RECORD_NUMBER = 10_000  # past ages, scores and years
_PEOPLE = {"patient", "client", "customer", "participant", "respondent", "student", "person"}
_PEOPLE |= {"full", "first", "last", "family", "given", "employee", "user", "child"}
_PERSONAL = {"email", "phone", "telephone", "surname", "dob", "birthdate", "ssn", "nhs", "mrn"}


def is_nearly_unique(name: str, column: TableColumn, cases: Floats) -> bool:
    """Whether most of its rows have a value of their own, or it identifies subjects.

    `cases` has each row's number of cases. Text and record numbers also count if most of their
    many values are rare, as names are in a few visits each, or beside a filler such as "unknown".
    """
    many = limits.MOST_STATES_UNBINNED
    if (values := distinct(column, many)) <= many:
        tiny = values >= NEARLY_UNIQUE * len(column) and values >= NEARLY_UNIQUE * cases.sum()
        return bool(values > 2 and tiny) or marks_groups(name, column)
    rows, sizes = _tallies(column, cases)
    rare = np.count_nonzero(np.maximum(rows, sizes) < limits.FEW_CASES)
    mostly_rare = rare > many and rare >= len(rows) / 2 and _is_text_or_record_number(column)
    mostly_distinct = len(rows) >= NEARLY_UNIQUE * rows.sum()
    return bool(mostly_rare or mostly_distinct) or _lists_people(name, column)


def identifying_values(name: str, words: Categorical, cases: Floats) -> list[str]:
    """The labels that could single out a case: a nearly unique column's, less common fillers."""
    if len(words.labels) <= 2 or not is_nearly_unique(name, words, cases):
        return []
    if _lists_people(name, words):
        return list(words.labels)
    rows = words.tally()[1:].tolist()
    return [x for x, count in zip(words.labels, rows, strict=True) if count < limits.FEW_CASES]


def is_personal(name: str) -> bool:
    """Whether it is what an identifier, or a person's name, address or birthday, is called."""
    words = words_in(name)
    of_a_person = not words.isdisjoint({"name", "number", "no"}) and not words.isdisjoint(_PEOPLE)
    alone = words in ({"client"}, {"date", "of", "birth"}, {"birth", "date"})
    return names_rows(name) or of_a_person or alone or not words.isdisjoint(_PERSONAL)


def _lists_people(name: str, column: TableColumn) -> bool:
    addresses = isinstance(column, Categorical) and all("@" in label for label in column.labels)
    return addresses or is_personal(name) or marks_groups(name, column)


def _is_text_or_record_number(column: TableColumn) -> bool:
    if isinstance(column, Categorical):
        return True
    values = column.values[~column.missing]
    return bool(not (values % 1).any() and np.median(values) >= LEAST_RECORD_NUMBER)


def _tallies(column: TableColumn, cases: Floats) -> tuple[Floats, Floats]:
    """The number of rows, and of cases, that have each value."""
    if isinstance(column, Numeric):  # `.words` could spell out a million measurements
        present = ~column.missing
        values, codes = np.unique(column.values[present], return_inverse=True)
        column, cases = Categorical(codes.astype(np.int32), ("",) * len(values)), cases[present]
    return column.tally()[1:], column.tally(cases)[1:]
