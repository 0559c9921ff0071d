"""The condition language: its meaning, its limits, and that R agrees."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from engine.data.expressions.evaluate import derived, rows_meeting
from engine.errors import OptionError
from engine.report import export
from engine.report.export.r_syntax import expression, vector
from tests.mixed_table import FRAME, TABLE, WEIGHTS
from tests.r import run_r
from tests.seeds import seeds

SEEDS = seeds(30)


def meeting(text, weights=None):
    weights = np.ones(6) if weights is None else weights
    return np.flatnonzero(rows_meeting(text, TABLE, weights, "where")[0]).tolist()


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('race == "white" & age >= 20', [0]),
        ("`body mass` > 2", [1, 2, 5]),
        ("AGE > 30 | ill", [0, 1, 3, 5]),
        ("!(age > 30 & ill)", [0, 1, 4]),
        ("!age == 35", [0, 3, 4]),
        ("-2^2 == -4 & 2^3^2 == 512 & 2^-1 == 0.5", [0, 1, 2, 3, 4, 5]),
        ("age %% 2 == 1", [1, 4, 5]),
        ("age %/% 10 %in% -1:2", [0, 4]),
        ("age %in% -7:20", [0, 4]),
        ("!race %in% c('white', 'other')", [1, 3, 4]),
        ("is.na(age) | is.na(race)", [2, 3]),
        ("NA | TRUE", [0, 1, 2, 3, 4, 5]),
        ("age > median(age)", [3]),
        ("age == max(age, na.rm = TRUE)", [3]),
        ("age > group_mean(age, ill)", [1, 3]),
        ('startsWith(tolower(race), "b")', [1]),
        ('paste(race, age, sep = "-") == "white-20"', [0]),
        ("race == “white”", [0, 2]),
        ("round(0.15, 1) == 0.1 & round(2.5) == 2 & round(-13.35, 1) == -13.3 & ill", [0, 3, 5]),
        ("ifelse(ill, 1, 0)", [0, 3, 5]),
    ],
)
def test_a_condition_picks_these_rows(text, rows):
    assert meeting(text) == rows


def test_summaries_weigh_by_frequency():
    cases = np.repeat(FRAME.age.to_numpy(), WEIGHTS.astype(int))
    for text, expected in (
        ("mean(age)", np.nanmean(cases)),
        ("sum(age)", np.nansum(cases)),
        ("min(age)", 20),
        ("quantile(age, 0.1)", np.nanquantile(cases, 0.1)),
    ):
        assert meeting(f"abs({text} - {expected}) < 1e-9", WEIGHTS)


def test_a_misspelt_state_is_pointed_out():
    assert 'no state "White"' in rows_meeting('race != "White"', TABLE, WEIGHTS, "where")[1][0]


@pytest.mark.parametrize(
    ("text", "at", "cause"),
    [
        ("age = 3", 5, "Write =="),
        ("age<-3", 4, "assigned"),
        ("age > ", 7, "found the end"),
        ("agee > 3", 1, 'Did you mean "age"'),
        ("body mass > 3", 6, "backticks"),
        ("1 < age < 3", 9, "Join two"),
        ('race == "white', 9, "never closed"),
        ("race > 3", 6, "ordered"),
        ("race + 1", 6, "race is text"),
        ("age == c(1, 2)", 5, "%in%"),
        ("age[1]", 4, "Expected an operator"),
        ("age$x", 4, "Expected an operator"),
        ("__import__('os')", 1, "Expected a name"),
        ("system('ls')", 1, "no function"),
        ("round(age, 1, 2)", 1, "arguments"),
        ("age", 1, "true or false"),
        ("age %in% 1:age", 11, "whole number"),
        ("age %in% 1:100001", 11, "100,000"),
        ("(" * 51 + "1" + ")" * 51, 52, "nesting"),
        ("1" + " " * 2000, 2001, "2,000 characters"),
        (f"paste0(race, '{'x' * 999}') == ''", 1, "1,000 characters"),
    ],
)
def test_an_error_has_its_position(text, at, cause):
    with pytest.raises(OptionError, match=f"^where: At character {at}: .*{re.escape(cause)}"):
        meeting(text)


def test_what_is_within_the_limits_runs():
    assert meeting("(" * 50 + "ill" + ")" * 50) == [0, 3, 5]
    assert meeting("0" + "+0" * 990 + "+ill") == [0, 3, 5]
    assert meeting("age %in% 1:100000") == [0, 1, 3, 5]
    assert meeting("9^9^9^9 == Inf") == list(range(6))


def test_much_work_on_text_is_refused():
    ranges = ",".join(f"{n}00000:{n}99999" for n in range(1, 60))
    with pytest.raises(OptionError, match="too much work"):
        meeting(f"race %in% c({ranges})")


def test_a_formula_outside_its_domain_is_missing():
    logs = derived("log(`body mass` - 1.5)", TABLE, []).values
    assert np.isnan(logs).tolist() == [True, False, False, True, True, False]
    assert derived("interaction(ill, age > 30)", TABLE, []).texts("missing")[:3] == [
        "TRUE.FALSE",
        "FALSE.TRUE",
        "missing",
    ]
    with pytest.raises(OptionError, match="summary"):
        derived("age - mean(age)", TABLE, [])


FORMS = {
    "n": [
        *["age", "`body mass`", "2", "0.5", "35", "ill"],
        *["{n} + {n}", "{n} - {n} * {n}", "-{n}", "({n}) / 4", "{n} %% 3", "{n} %/% 2", "({n})^2"],
        *[
            "abs({n})",
            "round(({n}) / 20, 1)",
            "floor({n})",
            "ceiling({n})",
            "trunc({n})",
            "round({n})",
            "signif({n}, 1)",
        ],
        *["pmin({n}, {n})", "pmax({n}, {n})", "ifelse({b}, {n}, {n})", "nchar(race)"],
        *["round(sqrt(abs({n})) + log1p(abs({n})) + log2(8) + log10(100) + exp(log(2)), 2)"],
        *["max(age)", "min(age)", "sum(age)", "median(age)", "quantile(age, 0.25)"],
        *["round(mean(age))", "round(group_mean(age, ill))", 'as.numeric("12")'],
    ],
    "t": [
        *[
            "race",
            '"white"',
            '"é x"',
            "toupper(substr(race, 3, 9))",
            "trimws({t})",
            "as.character(age)",
        ],
        *["paste({t}, age)", "paste0({t}, ill)", "substr({t}, 2, 4)", "interaction(race, ill)"],
    ],
    "b": [
        *["ill", "{n} > {n}", "{n} == {n}", "{n} <= {n}", "{t} != {t}", "({n}) %in% 2:35"],
        *["{b} & {b}", "{b} | {b}", "!{b}", "xor({b}, {b})", "is.na({n})", "is.na({t})"],
        *[
            '{t} %in% c("white", NA)',
            'startsWith({t}, "w")',
            'endsWith({t}, "e")',
            "substr(race, 3, 3) < 'i'",
        ],
    ],
}


def well_typed(rng, kind, depth):
    forms = [form for form in FORMS[kind] if depth or "{" not in form]
    return re.sub(r"\{(.)\}", lambda m: well_typed(rng, m[1], depth - 1), rng.choice(forms))


def test_r_picks_the_same_rows(tmp_path):
    rng, names = random.Random(0), {name: name.replace(" ", "_") for name in FRAME}
    texts = [well_typed(rng, "b", 3) for _ in range(20 * SEEDS)]
    lines = [
        (Path(export.__file__).parent / "functions.R").read_text(),
        f"frequency <- {vector(WEIGHTS)}; raw <- data.frame(frequency); d <- list()",
        "d$age <- c(20, 35, NA, 50, -7, 35); d$body_mass <- c(1.5, 2.25, 3, NA, 0, 8)",
        'd$race <- c("white", "Black", "white", NA, "\\u00e9 x", "other")',
        "d$ill <- c(TRUE, FALSE, NA, TRUE, FALSE, TRUE)",
        *(f'cat(which(rep_len({expression(t, TABLE, names)}, 6)) - 1, "\\n")' for t in texts),
    ]
    (tmp_path / "analysis.R").write_text("\n".join(lines) + "\n")
    for text, printed in zip(texts, run_r(tmp_path).splitlines(), strict=True):
        assert meeting(text, WEIGHTS) == list(map(int, printed.split())), text
