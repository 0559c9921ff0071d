"""The roles that columns get when the recipe gives them none."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np

from engine.data import count_columns, type_inference
from engine.data.columns import Categorical
from engine.data.expressions.evaluate import is_shifted
from engine.data.formulas import sources
from engine.data.numerals import is_number
from engine.data.table import Table
from engine.errors import OptionError, Question, answer, listing, shorten

_LARGEST_MEAN_COUNT = 50  # fractional weights beyond this expand a sample to its population
_MOST_OFFERED = 6
_COLUMNS_OF_CODE_LIST = 3
_MOST_CANDIDATES = 3  # more columns that are named like counts are measurements


@dataclass
class Roles:
    """The roles so far. `single` has the column of each role that only one can have, as "dv"."""

    table: Table
    predictors: list[str]
    single: dict[str, str | None]
    notices: list[str]
    questions: list[Question] = field(default_factory=list)
    undecided: set[str] = field(default_factory=set)

    def leave_out(self, names: Collection[str], reason: str = "") -> None:
        named = set(names)
        dropped = [name for name in self.predictors if name in named]
        self.predictors = [name for name in self.predictors if name not in named]
        if dropped and reason:
            self.notices.append(f"Left out {reason}: {listing(dropped, 50)}.")

    def leave_out_sources(self, formulas: Mapping[str, str], kept: Collection[str]) -> None:
        """Leave out what a computed outcome is made from, which would predict it trivially."""
        leaking = made_into(self.single["dv"], self.predictors, formulas)
        self.leave_out([x for x in leaking if x not in kept], "since the outcome is made from it")

    def find_weight(
        self,
        free: list[str],
        kept: Collection[str],
        ignored: Collection[str],
        derived: Collection[str],
    ) -> None:
        """Take a column of counts as the weight, or ask about one that may be.

        It looks among the `free` columns, which have no role. A `kept` one is never an identifier.
        """
        table = self.table
        if self.single["weight"] or self.single["sampling_weight"]:
            return
        if table.weighted_by in free:
            self._heed_spss(str(table.weighted_by))
            return
        # Of "count" and "Freq", it is the last that counts the cases.
        named = [x for x in free[::-1] if count_columns.looks_like_counts(x, table.columns[x])]
        rest = (x for x in free if x not in named)
        possible = [x for x in rest if count_columns.may_be_counts(x, table.columns[x])]
        if not (candidates := named + (possible if len(possible) <= _MOST_CANDIDATES else [])):
            return
        categories = [
            name
            for name, column in table.columns.items()
            if name not in derived
            if name in kept
            or not (_is_unique_identifier(table, name) or type_inference.marks_groups(name, column))
        ]
        verdicts = {
            name: count_columns.as_counts(table, name, categories, ignored) for name in candidates
        }
        if sure := next((name for name in verdicts if verdicts[name] == "counts"), None):
            self._weigh_by(sure, f"{sure} is taken as each row's number of cases.")
        elif unsure := next((name for name in verdicts if verdicts[name] == "open"), None):
            self.questions.append(_ask_if_counts(table, unsure))
            self.undecided.add(unsure)
        else:
            self.notices += [
                f"{name} is {'a variable here' if name in self.predictors else 'not used'}. If it "
                "counts cases, make it the weight."
                for name in named
            ]

    def leave_out_identifiers(self, free: list[str]) -> None:
        """Leave out the identifiers among the `free` columns. One that repeats is the group."""
        table = self.table
        # A column of numbers is still text while its decimal mark is in question.
        spoken_for = {*self.single.values(), *table.questions, *self.undecided}
        free = [name for name in free if name not in spoken_for]
        unique = {name: None for name in free if _is_unique_identifier(table, name)}
        repeating = [
            x for x in free if x not in unique and type_inference.marks_groups(x, table.columns[x])
        ]
        repeating = _less_code_lists(table, repeating)
        self.leave_out(unique, "as an identifier, since values seldom or never repeat")
        if repeating and not self.single["group"]:
            first, *others = likeliest = type_inference.likeliest_groups(table, repeating)
            if not others:
                self.single["group"] = first
                self.notices.append(
                    f"{shorten(first)} is an identifier that repeats, so it is taken as the group."
                )
                self.leave_out([first])
            else:
                self.questions.append(_ask_which_group(table, likeliest))
        self.leave_out(repeating, "as an identifier")
        if not self.predictors and (lost := [*unique, *repeating]) and not self.questions:
            self.questions.append(_ask_to_use_identifiers(table, lost))

    def _weigh_by(self, name: str, notice: str) -> None:
        self.single["weight"] = name
        self.leave_out([name])
        self.notices.append(notice)

    def _heed_spss(self, name: str) -> None:
        """Weight by the column that SPSS did, or ask if it looks like a survey's weights."""
        weights = self.table.columns[name].numbers.values
        fractional = weights != np.rint(weights)
        others = [column for other, column in self.table.columns.items() if other != name]
        expanding = fractional.any() and weights.mean() > _LARGEST_MEAN_COUNT
        if expanding and others and not count_columns.is_cross_table(others):
            self.leave_out([name])
            self.questions.append(
                self.table.question(
                    int(fractional.argmax()),
                    f"The file is weighted by {shorten(name)}, by which its {len(weights):,} rows "
                    f"stand for {weights.sum():,.0f} cases. Were that many observed?",
                    answer("No, these are a survey's weights", sampling_weight=name),
                    answer("Yes, these are numbers of cases", weight=name),
                )
            )
        else:
            self._weigh_by(name, f"As in SPSS, the cases are weighted by {shorten(name)}.")


def made_into(outcome: str | None, names: list[str], formulas: Mapping[str, str]) -> list[str]:
    """Those of these variables that a computed outcome is made from, or that share a source."""
    if not outcome or outcome not in formulas:
        return []
    # Another period's value is another value, so lags and leads count as columns of their own.
    formulas = {name: text for name, text in formulas.items() if not _is_shifted(text)}
    outcome_sources = {name.casefold() for name in sources([outcome], formulas)}
    return [
        name
        for name in names
        if name != outcome
        and not outcome_sources.isdisjoint(
            map(str.casefold, sources([name], formulas) if name in formulas else [name])
        )
    ]


def _less_code_lists(table: Table, names: list[str]) -> list[str]:
    """Serial codes that several columns share are answers from one list, and identify nothing."""
    stems = {name: type_inference.serial_stem(name, table.columns[name]) for name in names}
    uses = Counter(filter(None, stems.values()))
    return [name for name in names if uses[stems[name]] < _COLUMNS_OF_CODE_LIST]


def _is_shifted(text: str) -> bool:
    try:
        return is_shifted(text)
    except OptionError:  # it is explained when it is computed
        return False


def _is_unique_identifier(table: Table, name: str) -> bool:
    column = table.columns[name]
    return type_inference.is_identifier(name, column) or type_inference.is_row_number(table, name)


def _ask_if_counts(table: Table, name: str) -> Question:
    if isinstance(column := table.columns[name], Categorical):
        words = [label for label in column.labels if not is_number(label)]
        values = [f"{name}={word}" for word in words]
        return table.question(
            int(column.has(words).argmax()),
            f"{shorten(name)} seems to count cases, but has {listing(words, 3)}. Write the number, "
            "or say what it means.",
            answer("It means 0", zero=values),
            answer("It is missing", missing=values),
            answer(f"{shorten(name)} is a variable", keep=[name]),
        )
    gaps = {"drop_missing": [name]} if table.columns[name].missing.any() else {}
    return table.question(
        0,
        f"Besides {shorten(name)}, the rows are like the cells of a table. Does it give each row's "
        "number of cases?",
        answer("Yes, weight the rows by it", weight=name, **gaps),
        answer("No, it is a variable", keep=[name]),
    )


def _ask_to_use_identifiers(table: Table, names: list[str]) -> Question:
    offered = [name for name in names if not type_inference.names_rows(name)] or names
    return table.question(
        0,
        f"No predictor is left without {listing(names)}, whose values look like identifiers. Is "
        "one of them a variable?",
        *(answer(f"Use {shorten(name)}", keep=[name]) for name in offered[:_MOST_OFFERED]),
    )


def _ask_which_group(table: Table, names: list[str]) -> Question:
    return table.question(
        0,
        f"{listing(names)} are identifiers that repeat, and so no predictors. Which marks the "
        "groups of rows that belong together?",
        *(answer(shorten(name), group=name) for name in names[:_MOST_OFFERED]),
        answer("None: use them as variables", keep=names),
    )
