"""A Study: a table, its settled recipe, and the cases for training and for testing."""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.binning import check_merges, cuts_text, learn_coder
from engine.data.cases import Cases, rows_listed
from engine.data.columns import Categorical
from engine.data.doubts import about_expressions, doubts
from engine.data.expressions.evaluate import rows_meeting
from engine.data.formulas import with_formulas
from engine.data.numerals import with_closed_ends
from engine.data.recipe import Recipe
from engine.data.roles import settle
from engine.data.splits import draw_test_set, split_groups_notice
from engine.data.table import Table
from engine.data.uniqueness import is_nearly_unique
from engine.errors import DataError, OptionError, Question, QuestionError, shorten
from engine.runtime.arrays import Flags, Floats, Ints

_WEIGHTS = (1e-100, 1e100)


@dataclass(frozen=True, eq=False)
class Study:
    """`source` is the table as it was read, and `asked` the recipe as it was given.

    `table` adds the formulas. `left_out` has the number of rows lost for each reason. Once it
    is suited to a regression or to UniODA, `as_numbers` has the predictors that stay numbers.
    """

    source: Table
    asked: Recipe
    table: Table
    recipe: Recipe
    training: Cases
    test: Cases
    left_out: dict[str, int]
    notices: tuple[str, ...]
    as_numbers: tuple[str, ...] | None = None

    @property
    def variables(self) -> list[str]:
        """The predictors, then any outcome. A file in OCCAM's format keeps its order."""
        names = self.recipe.variables
        if self.table.declared:
            place = {name: at for at, name in enumerate(self.table.columns)}
            names.sort(key=lambda name: place.get(name, len(place)))
        return names

    def weights(self, cases: Cases) -> Floats:
        return effective(cases.weights) if self.recipe.sampling_weight else cases.weights

    @property
    def frequencies(self) -> Floats:
        """The number of cases in each of the table's rows, used or not."""
        return frequencies(self.table, self.recipe, weights_of(self.table, self.recipe))

    def is_private(self, typed: str) -> bool:
        """Whether the column of this name is nearly unique."""
        name = self.table.lookup(typed)
        return name is not None and is_nearly_unique(
            name, self.table.columns[name], self.frequencies
        )

    def outcomes(self, cases: Cases) -> Ints:
        """A number for each state of the outcome; 0 for all if there is none."""
        if not (dv := self.recipe.dv):
            return np.zeros(len(cases.rows), np.int64)
        column = self.table.columns[dv].take(cases.rows)
        return learn_coder(dv, column, self.weights(cases), self.recipe)[1].astype(np.int64)

    def groups(self) -> Categorical:
        if not self.recipe.group:
            raise OptionError("Name the column that has the groups.", option="group")
        return self.table.columns[self.recipe.group].words


def make_study(source: Table, asked: Recipe) -> Study:
    notices = list(source.notices)
    _ask(questions := about_expressions(source, asked))
    table = with_formulas(source, asked.derive, notices)
    recipe = settle(table, asked, notices, questions)
    weights = weights_of(table, recipe)
    in_test, reasons = _rows(table, recipe, weights, notices)
    usable, left_out = weights > 0, {}
    for reason, lost in reasons.items():
        if count := np.count_nonzero(lost & usable):
            left_out[reason] = int(count)
            usable &= ~lost
    _ask([*questions, *doubts(table, recipe, usable)])
    if left_out:
        told = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        lost_cases = float(weights[~usable].sum())
        several = not recipe.sampling_weight and lost_cases != sum(left_out.values())
        cases = f" They hold {lost_cases:,.10g} cases." if several else ""
        notices.append(f"Of {len(table):,} rows, these are left out: {told}.{cases}")
    counted = not recipe.sampling_weight and bool((weights == np.rint(weights)).all())
    everyone = Cases(np.arange(len(table)), weights, counted)
    training, test = everyone.where(usable & ~in_test), everyone.where(usable & in_test)
    if not len(training.rows):
        raise DataError(
            " ".join(["No cases are left for training.", *notices[len(source.notices) :]])
        )

    states = {}
    for name in (each for each in recipe.variables if each in table.columns):
        check_merges(name, table.columns[name], recipe)
        if name not in recipe.bins:
            states[name] = table.columns[name].words  # once, and not in every fold
        elif isinstance(words := table.columns[name], Categorical):
            states[name] = with_closed_ends(words)
    study = Study(
        source, asked, table.with_columns(states), recipe, training, test, left_out, tuple(notices)
    )
    if recipe.draws_test_set:
        if len(test.rows):
            raise OptionError("There is a test set already.", option="test_share")
        test = draw_test_set(study)
        if recipe.group and recipe.test_method not in (None, "group"):
            study = replace(study, notices=(*study.notices, split_groups_notice(recipe.group)))
        study = replace(study, training=training.less(test), test=test)
    if study.weights(study.training).sum() < 2 and recipe.weight:
        raise OptionError(
            "The weights sum to less than 2, so they can't be numbers of cases.", option="weight"
        )
    return _with_outcome_fixed(study)


def _ask(questions: list[Question]) -> None:
    if questions:
        raise QuestionError.of(*{own["text"]: own for own in questions}.values())


def effective(weights: Floats) -> Floats:
    """Sampling weights, scaled to sum to the effective sample size (Kish 1965)."""
    return weights * float(weights.sum() / (weights * weights).sum()) if len(weights) else weights


def weights_of(table: Table, recipe: Recipe) -> Floats:
    if not (name := recipe.weight or recipe.sampling_weight):
        return table.declared.weights if table.declared else np.ones(len(table))
    option = "weight" if recipe.weight else "sampling_weight"
    if table.declared and (table.declared.weights != 1).any():
        raise OptionError("The file's rows have weights already.", option=option)
    column = table.columns[name := table.find(name, option)]
    _ask([table.questions[name]] if name in table.questions else [])
    weights = column.numbers.values
    if name in recipe.drop_missing:
        weights = np.where(column.missing, 0, weights)
    valid = (weights == 0) | ((weights >= _WEIGHTS[0]) & (weights <= _WEIGHTS[1]))
    if not valid.all():
        row = int(valid.argmin())
        cell = column.take(np.array([row])).words.texts()[0]
        written = f'"{shorten(cell)}"' if cell else "nothing"
        raise table.error(row, f"The weight {shorten(name)} must be 0 or more, but has {written}.")
    return weights


def frequencies(table: Table, recipe: Recipe, weights: Floats) -> Floats:
    """What the summaries in a condition weigh by."""
    return np.ones(len(table)) if recipe.sampling_weight else weights


def _rows(
    table: Table, recipe: Recipe, weights: Floats, notices: list[str]
) -> tuple[Flags, dict[str, Flags]]:
    """The rows given as a test set, and those to leave out for each reason."""

    def meeting(option: str, otherwise: bool) -> Flags:
        if not (text := getattr(recipe, option)).strip():
            return np.full(len(table), otherwise)
        rows, odd = rows_meeting(text, table, frequencies(table, recipe, weights), option)
        notices.extend(odd)
        return rows

    in_test = meeting("test_where", False) | rows_listed(recipe.test_rows, len(table), "test_rows")
    if recipe.test_where.strip() and not in_test.any():
        raise OptionError("No row meets this condition.", option="test_where")
    if table.declared:
        in_test |= table.declared.in_test
    wanted = meeting("where", True)
    if outside := np.count_nonzero(in_test & ~wanted):
        notices.append(f"The condition doesn't touch the test set, where {outside:,} rows fail it.")
    reasons = {
        "chosen by hand": rows_listed(recipe.leave_out, len(table), "leave_out"),
        "that don't meet the condition": ~wanted & ~in_test,
    }
    if recipe.dv and recipe.missing_outcome == "drop":
        reasons[f"with no outcome ({shorten(recipe.dv)})"] = table.columns[recipe.dv].missing
    for name in recipe.drop_missing:
        reasons[f"with {shorten(name)} missing"] = table.columns[name].missing
    return in_test, reasons


def _with_outcome_fixed(study: Study) -> Study:
    """The outcome's states define the question, so no fold may learn them afresh."""
    recipe, dv = study.recipe, study.recipe.dv
    if not dv or (dv not in recipe.bins and dv not in recipe.pool):
        return study
    column = study.table.columns[dv].take(study.training.rows)
    coder = learn_coder(dv, column, study.weights(study.training), recipe)[0]
    if coder.cuts is not None:
        cuts = cuts_text(coder.cuts)
        return replace(study, recipe=replace(recipe, bins={**recipe.bins, dv: cuts}))
    pool = {name: least for name, least in recipe.pool.items() if name != dv}
    return replace(
        study, recipe=replace(recipe, pool=pool, merge={**recipe.merge, dv: coder.merged})
    )
