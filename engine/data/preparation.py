"""Applying a recipe to a table, which gives a Study."""

from dataclasses import replace
from functools import reduce
from operator import or_

import numpy as np

from engine.data.binning import check_merges, cuts_text, learn_coder
from engine.data.cases import Cases, rows_listed
from engine.data.columns import Categorical
from engine.data.dataset import MISSING, Dataset
from engine.data.doubts import about_expressions, doubts
from engine.data.expressions.evaluate import rows_meeting
from engine.data.formulas import with_formulas
from engine.data.lags import with_time
from engine.data.notices import LeftOutNotice
from engine.data.numerals import with_closed_ends
from engine.data.recipe import MOST_GROUPS_ADJUSTED_FOR, Recipe
from engine.data.recipe_syntax import EVERY_NUMERIC
from engine.data.roles import settle
from engine.data.splits import draw_test_set, split_groups_notice
from engine.data.study import FittedSteps, GroupRole, Study, no_notices
from engine.data.table import Table
from engine.data.weights import frequencies, weights_of
from engine.errors import DataError, OptionError, Question, QuestionError, listing, shorten
from engine.runtime.arrays import Flags, Floats


def prepare(source: Table, asked: Recipe, steps: FittedSteps) -> Study:
    """The Study that a recipe makes of a table, with its steps fitted to the training cases.

    A file in OCCAM's format keeps its own codes, unless the recipe changes something.
    """
    if (coded := source.coded) and asked.is_blank and not _lacks_outcomes(coded):
        return verbatim_study(source, asked, steps)
    return steps.stack(replace(make_study(source, asked), steps=steps))


def recoded(study: Study) -> Study:
    """The Study with its states learned from its columns, as those of a fold or new cases are."""
    if not study.verbatim:
        return study
    return replace(make_study(study.source, study.asked), steps=study.steps)


def verbatim_study(source: Table, asked: Recipe, steps: FittedSteps) -> Study:
    """The Study of a file in OCCAM's format as it stands. No column is looked at."""
    declared = source.declared
    assert declared, "only such a file has codes of its own"
    recipe = replace(
        asked,
        dv=source.outcome,
        iv=[name for name in source.columns if name != source.outcome],
        bins={EVERY_NUMERIC: "none"},
        gaps="state",
        abbreviations=declared.abbreviations,
    )
    weights, rows = declared.weights, np.arange(len(source))
    counted, first_tested = _are_counts(weights), len(source) - int(declared.in_test.sum())
    training, test = (
        Cases(rows[part], weights[part], counted)
        for part in (slice(first_tested), slice(first_tested, None))
    )
    steps = steps._replace(diagnose=no_notices)
    return Study(source, asked, source, recipe, training, test, {}, source.notices, steps, True)


def _lacks_outcomes(coded: Dataset) -> bool:
    """Whether some case has no outcome. Function values are no cases, so never do."""
    if coded.dv is None or coded.function_values:
        return False
    return MISSING in coded.variables[coded.dv].labels


def _are_counts(weights: Floats) -> bool:
    return bool((weights == np.rint(weights)).all())


def make_study(source: Table, asked: Recipe) -> Study:
    """Settle the recipe, and choose the training and test cases. No step is fitted."""
    if source.coded and source.coded.function_values:
        raise DataError("Function values are not cases, so they can't be prepared or validated.")
    notices = list(source.notices)
    _ask(questions := about_expressions(source, asked))
    timed = with_time(source, asked)
    table = with_formulas(source, timed.derive, notices)
    recipe = settle(table, timed, notices, questions)
    weights = weights_of(table, recipe)
    in_test, reasons = _rows(table, recipe, weights, notices)
    usable, left_out = weights > 0, {}
    for reason, lost in reasons.items():
        if count := np.count_nonzero(lost & usable):
            left_out[reason] = int(count)
            usable &= ~lost
    _ask([*questions, *doubts(table, recipe, usable)])
    if left_out:
        counts = "; ".join(f"{count:,} {reason}" for reason, count in left_out.items())
        lost_cases = float(weights[~usable].sum())
        several = not recipe.sampling_weight and lost_cases != sum(left_out.values())
        cases = f" They hold {lost_cases:,.10g} cases." if several else ""
        notices.append(
            LeftOutNotice(f"Of {len(table):,} rows, these are left out: {counts}.{cases}")
        )
    counted = not recipe.sampling_weight and _are_counts(weights)
    everyone = Cases(np.arange(len(table)), weights, counted)
    training, test = everyone.where(usable & ~in_test), everyone.where(usable & in_test)
    if not len(training.rows):
        why = notices[len(source.notices) :]
        raise DataError(" ".join(["No cases are left for training.", *why]))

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
    study = replace(study, groups_are=_role_of_groups(study))
    if recipe.draws_test_set:
        if len(test.rows):
            raise OptionError("There is a test set already.", option="test_share")
        test = draw_test_set(study)
        if recipe.group and recipe.test_method not in (None, "group", "last"):
            study = replace(study, notices=(*study.notices, split_groups_notice(recipe.group)))
        study = replace(study, training=training.less(test), test=test)
    if study.weights(study.training).sum() < 2 and recipe.weight:
        raise OptionError(
            "The weights sum to less than 2, so they can't be numbers of cases.", option="weight"
        )
    return _with_outcome_fixed(study)


def _role_of_groups(study: Study) -> GroupRole | None:
    """Few groups are adjusted for, unless they are a survey's or no predictor varies in them."""
    recipe, rows = study.recipe, study.training.rows
    if not recipe.group:
        return None
    count = len(np.unique(study.units()[rows]))
    if recipe.is_survey and count <= len(np.unique(study.strata()[rows])):
        cause = "No stratum has two groups" if recipe.strata else "There is only one group"
        raise OptionError(f"{cause}, so the survey's variance can't be estimated.", option="group")
    if recipe.is_survey or count > MOST_GROUPS_ADJUSTED_FOR:
        return "clusters"
    return (
        "clusters" if count > 1 and _of_whole_groups(study) == list(recipe.iv or ()) else "adjusted"
    )


def _of_whole_groups(study: Study) -> list[str]:
    """The predictors that never vary within a group, such as the arm of a cluster trial."""
    rows, found = study.training.rows, []
    groups = study.units()[rows]
    for name in (each for each in study.recipe.iv or () if each in study.table.columns):
        column = study.table.columns[name].take(rows)
        values = column.codes if isinstance(column, Categorical) else column.values
        known, usual = ~column.missing, np.zeros(groups.max() + 1, values.dtype)
        usual[groups[known]] = values[known]
        if (usual[groups] == values)[known].all():
            found.append(name)
    return found


def adjusted(study: Study) -> Study:
    """The Study whose view has any few groups as a variable, for every model to adjust for."""
    recipe, group = study.recipe, study.recipe.group
    if not group or study.groups_are != "adjusted" or study.adjusted_group:
        return study
    if len(np.unique(study.groups().codes[study.training.rows])) < 2:
        return study
    notices = study.notices
    if hidden := _of_whole_groups(study):
        notices += (
            f"The same within each {shorten(group)}, so adjusting leaves nothing to test: "
            f"{listing(hidden)}. With only such predictors, the groups are taken as clusters.",
        )
    table = study.table.with_columns({group: study.groups()})
    recipe = replace(recipe, iv=[*(recipe.iv or ()), group])
    return replace(study, table=table, recipe=recipe, notices=notices)


def unadjusted(study: Study) -> Study:
    """The Study for an analysis that can't adjust, with a notice if it was asked to."""
    if not (names := list(study.recipe.adjust)):
        return study
    notice = f"This analysis can't adjust, so these are like any other variable: {listing(names)}."
    return replace(study, recipe=replace(study.recipe, adjust=()), notices=(*study.notices, notice))


def _ask(questions: list[Question]) -> None:
    if questions:
        raise QuestionError.of(*{each["text"]: each for each in questions}.values())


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
    wanted, everyone = meeting("where", True), np.ones(len(table), np.bool_)
    if outside := np.count_nonzero(in_test & ~wanted):
        notices.append(f"The condition doesn't touch the test set, where {outside:,} rows fail it.")
    reasons = {
        "chosen by hand": rows_listed(recipe.leave_out, len(table), "leave_out"),
        "that don't meet the condition": ~wanted & ~in_test,
    }
    for name in recipe.every_outcome if recipe.missing_outcome == "drop" else ():
        reasons[f"with no outcome ({shorten(name)})"] = table.columns[name].missing
    for name in (*recipe.drop_missing, *filter(None, [recipe.time])):
        reasons[f"with {shorten(name)} missing"] = table.columns[name].missing
    if recipe.gaps == "complete":
        read = (table.columns[name] for name in recipe.iv or () if name in table.columns)
        reasons["with a value missing"] = reduce(or_, (x.missing for x in read), ~everyone)
    return in_test, reasons


def _with_outcome_fixed(study: Study) -> Study:
    """Spell out the outcome's bins or pools, which define the question for every fold."""
    recipe, dv = study.recipe, study.recipe.dv
    if not dv or (dv not in recipe.bins and dv not in recipe.pool):
        return study
    column = study.table.columns[dv].take(study.training.rows)
    coder = learn_coder(dv, column, study.weights(study.training), recipe)[0]
    if coder.cuts is not None:
        cuts = cuts_text(coder.cuts)
        return replace(study, recipe=replace(recipe, bins={**recipe.bins, dv: cuts}))
    pool = {name: least for name, least in recipe.pool.items() if name != dv}
    merge = {**recipe.merge, dv: coder.merged}
    return replace(study, recipe=replace(recipe, pool=pool, merge=merge))
