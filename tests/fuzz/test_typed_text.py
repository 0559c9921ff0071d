"""What users type: conditions, formulas, models' names, and the small notations of a recipe."""

import re

import pytest

from engine.analyses.learning import prepared
from engine.analyses.oda.options import direction_text, parse_direction
from engine.data.cases import rows_listed, rows_text
from engine.data.dataset import Variable
from engine.data.expressions.evaluate import derived, rows_meeting
from engine.data.expressions.functions import FUNCTIONS
from engine.data.recipe import Recipe
from engine.data.recipe_syntax import merges_text, parse_formula, parse_merges
from engine.errors import OptionError
from engine.lattice.families import StateBased
from engine.lattice.names import model_name, parse_model
from engine.lattice.system import System
from tests.fuzz.mutator import LONG, fuzz
from tests.mixed_table import TABLE, WEIGHTS

EXPRESSIONS = [
    'race == "white" & !(age >= 20 | ill)',
    "`body mass` > quantile(`body mass`, 0.5, na.rm = TRUE)",
    "age %in% c(-7, 20:35, NA) | is.na(log(age, base = 2) %/% 1e1)",
    "ifelse(ill, paste(race, round(age, -1L), sep = '\\t'), substr(race, 1, 2)) != 'wh'",
]
WORDS = [
    *(f"{name}(" for name in FUNCTIONS),
    *"(((())))),,,,!-+*/^:&|<>=\"'`\\ \0é",
    *["==", "%in%", "%%", "%/%", "age", "race", "ill", "`body mass`", "NA", "Inf", "1e308", "0"]
    * 3,
    *['""', '"white"', "1:3", "sep=", "na.rm=", "x=", "context=", "1L", "TRUE", "1e999", "."],
]
VARIABLES = (
    Variable("first", "A", (".", "0", "1.5")),
    Variable("colour", "Co", ("a}:b", "dark red", "red")),
    Variable("third", "B'", ("1", "2")),
    Variable("outcome", "Z", ("no", "yes")),
)
SYSTEMS = [System(VARIABLES, 3), System(VARIABLES, None)]
NAME_PIECES = [*"AZIV[]{}::. 01", "Co", "B'", "IV:", "IVI:", "{red}", "top"]


def any_shape(rng, depth):
    """Well formed, whatever the types."""
    if not depth or rng.random() < 0.2:
        columns = ["age", "race", "ill"]
        return rng.choice([*columns, "NA", "Inf", "-1", "0.5", "1e300", '""', '"a"', "1:3"])
    if rng.random() < 0.4:
        sign = rng.choice(["+", "/", "^", "%%", "%/%", "==", "<", "&", "|", "%in%"])
        return f"({any_shape(rng, depth - 1)} {sign} {any_shape(rng, depth - 1)})"
    arguments = (any_shape(rng, depth - 1) for _ in range(rng.choice([1, 1, 2, 3])))
    return f"{rng.choice(list(FUNCTIONS))}({', '.join(arguments)})"


def any_expression(mutator):
    loose, shaped = "".join(mutator.choices(WORDS, k=mutator.randint(0, 9))), any_shape(mutator, 3)
    damaged = mutator.typed(mutator.choice(EXPRESSIONS), WORDS)
    return mutator.choice([loose, shaped, f"is.na({shaped})", damaged])


def at_a_character(error, text):
    return (
        error.option
        and 1 <= int(re.match(r"At character (\d+): ", error.cause)[1]) <= len(text) + 1
    )


def test_any_condition_gives_rows_or_a_position():
    def meet(text):
        assert len(rows_meeting(text, TABLE, WEIGHTS, "where")[0]) == len(TABLE)

    fuzz(any_expression, meet, 300, at_a_character)


def test_any_formula_gives_a_column_or_a_position():
    def derive(text):
        assert len(derived(text, TABLE, [])) == len(TABLE)

    fuzz(any_expression, derive, 100, at_a_character)


@pytest.mark.parametrize(
    ("samples", "recipe"),
    [
        (
            ["4", "width: 3", "frequency 2", "cuts:-1.5, 30;4e1", "18 65", "none", "oda"],
            lambda text: {"bins": {"age": text}},
        ),
        (
            ["nonwhite = Black | other; w = white"],
            lambda text: {"merge": {"race": parse_merges(text)}},
        ),
        (
            ["big = age > 30", "`log mass` <- log(`body mass`)", "r = paste(race, 'x')"],
            lambda text: {"derive": dict([parse_formula(text)])},
        ),
        (["3, 5-6", "2 – 3; 5:5\n6"], lambda text: {"leave_out": text}),
    ],
    ids=["bins", "merge", "derive", "leave_out"],
)
def test_a_damaged_setting_is_applied_or_refused(samples, recipe):
    def apply(text):
        data = prepared(TABLE, Recipe(dv="ill", **recipe(text))).view
        assert data.training.total > 0

    def located(error, text):
        return error.option or "No cases are left" in error.cause

    fuzz(lambda m: m.typed(m.choice(samples)), apply, 40, located)


def test_a_list_of_rows_reads_back_as_it_is_written():
    def read(text):
        rows = rows_listed(text, 20, "leave_out")
        assert (rows_listed(rows_text(rows), 20, "leave_out") == rows).all()

    fuzz(lambda m: m.typed("3, 7-12; 15 : 16"), read, 50)


def test_a_direction_reads_back_as_it_is_written():
    samples = ["age: no < yes", "dept: yes = A | B; no = C", "type: same"]

    def read(text):
        name, direction = parse_direction(text)
        classes = direction.values() if isinstance(direction, dict) else ()
        if not any("<" in state for state in (*direction, *classes)):  # that may become a sign
            assert parse_direction(direction_text(name, direction)) == (name, direction)

    fuzz(lambda m: m.typed(m.choice(samples), [" < ", *":=|;"]), read, 100)


def about_the_name(error, case):
    """Whoever parses a name adds the option that gave it."""
    return isinstance(error, OptionError)


@pytest.mark.parametrize("system", SYSTEMS, ids=["directed", "neutral"])
def test_a_model_s_name_reads_back_in_both_notations(system):
    samples = ["IV:AZ:CoB'Z", "IV:[A]Z:[CoB']Z", "IVI:ACo", "ACo:CoB':AZ", "[]", "bottom"]

    def read(typed):
        model = parse_model(system, typed, [])
        for inverse in (False, True):
            assert parse_model(system, model_name(system, model, inverse), []) == model

    fuzz(lambda m: m.typed(m.choice(samples), NAME_PIECES), read, 150, about_the_name)


@pytest.mark.parametrize("system", SYSTEMS, ids=["directed", "neutral"])
def test_a_state_based_name_reads_back(system):
    samples = ["IV:A1.5B'2Z:Co{dark red}Z:Z", "IVI:A.Co{a}:b}", "A0Z{yes}:Co{ red }Z", "top"]
    family = StateBased(system)

    def read(typed):
        model = family.parse(typed, [])
        assert family.parse(family.name(model), []) == model
        assert family.df(model) >= 0

    fuzz(lambda m: m.typed(m.choice(samples), NAME_PIECES), read, 150, about_the_name)


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_formula, " " * LONG),
        (parse_formula, "a" + " " * LONG + "b"),
        (lambda text: rows_listed(text, 9, "leave_out"), "1" + " " * LONG + "x"),
        (lambda text: derived(text, TABLE, []), "(" * 999 + "1" + ")" * 999),
        (lambda text: derived(text, TABLE, []), "-" * 1999 + "1"),
        (lambda text: StateBased(SYSTEMS[0]).parse(text, []), "A" + "{" * LONG),
    ],
    ids=["blank", "formula", "rows", "brackets", "signs", "braces"],
)
def test_a_long_run_is_refused(parse, text):
    with pytest.raises(OptionError):
        parse(text)


def test_long_lists_are_read():
    assert rows_listed("2-9999999," * 10_000 + "5-7", 10**7, "leave_out").sum() == 10**7 - 2
    merges = {str(state): f"s{state}" for state in range(LONG // 10)}
    assert parse_merges(merges_text(merges)) == merges
    family = StateBased(SYSTEMS[0])
    assert family.name(family.parse("IV:" + "A0Z:" * (LONG // 20) + "Z", [])) == "IV:A0Z:Z"
