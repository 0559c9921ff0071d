"""Data files that the tests make."""

import io
import re
import zipfile
from string import ascii_lowercase

import numpy as np
import pandas

from engine.data.preparation import verbatim_study
from engine.data.recipe import Recipe
from engine.data.study import FittedSteps
from engine.io.occam.reader import read_occam
from occam import Dataset

# Drink and Shift each raise the odds of poor sleep, and don't interact.
SLEEP = """\
# An invented survey
:nominal
Café drinks,2,1,d
Shift,3,1,s
Poor sleep,2,2,z

:data
no day 0 80
no day 1 10
no late 0 60
no late 1 22
no night 0 40
no night 1 41
yes day 0 50
yes day 1 24
yes late 0 30
yes late 1 39
yes night 0 15
yes night 1 57
"""


def read(text, **options):
    """As the file has it, with any rows that lack the outcome."""
    table = read_occam(text if isinstance(text, bytes) else text.encode(), "test.txt", **options)
    return Dataset._of(verbatim_study(table, Recipe(), FittedSteps()))


def abbreviation(place):
    letters = ascii_lowercase.replace("i", "")
    return letters[place % 25] + ("" if place < 25 else str(place // 25))


def file_of(rows, cardinalities, dv=None, weights=None, test=None):
    """`rows` has a row of state numbers for each case."""

    def block(rows, weights):
        tails = [""] * len(rows) if weights is None else [f" {float(w)!r}" for w in weights]
        return [" ".join(map(str, row)) + tail for row, tail in zip(rows, tails, strict=True)]

    lines = [":nominal"]
    for place, states in enumerate(cardinalities):
        lines.append(f"v{place},{states},{2 if place == dv else 1},{abbreviation(place)}")
    lines += [":data", *block(rows, weights)]
    if test is not None:
        lines += [":test", *block(test, None)]
    return "\n".join(lines) + "\n"


def random_table(rng, shape, cases):
    """Counts with strong structure. Few cases leave it sparse, but every state occurs."""
    log_odds = rng.normal(0, 0.4, shape)
    for _ in shape:
        axes = rng.choice(len(shape), min(2, len(shape)), replace=False)
        log_odds += rng.normal(0, 0.9, [k if at in axes else 1 for at, k in enumerate(shape)])
    shares = np.exp(log_odds).ravel()
    table = rng.multinomial(cases, shares / shares.sum()).reshape(shape).astype(float)
    for state in range(max(shape)):
        table[tuple(state % k for k in shape)] += 1
    return table


def table_file(table, dv=None, one_row_per_case=False, test=None):
    cells = np.argwhere(table > 0)
    if one_row_per_case:
        return file_of(np.repeat(cells, table[table > 0].astype(int), axis=0), table.shape, dv)
    return file_of(cells, table.shape, dv, table[table > 0], test)


def wide_file(variables, rows, dv=None, states=3, seed=0):
    """Each variable mostly copies the one before it."""
    rng = np.random.default_rng(seed)
    columns = rng.integers(states, size=(variables, rows))
    for place in range(1, variables):
        columns[place] = np.where(rng.random(rows) < 0.5, columns[place - 1], columns[place])
    return file_of(columns.T, [states] * variables, dv)


def endless_file():
    """A search of all models, for many levels, that runs until it is stopped."""
    return wide_file(60, 3000).replace(":data", ":search-levels 5000\n:data")


def lettered(text):
    """With abbreviations of letters only, as state-based models need."""
    return re.sub(r"(?m)^(v.*,[a-z])(\d+)$", lambda m: m[1] + ascii_lowercase[int(m[2])], text)


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, text in files.items():  # undated, so that equal files give equal bytes
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def cohort(rows=300, seed=0):
    """A table with numbers, words and blanks, in which dose and smoking predict illness."""
    rng = np.random.default_rng(seed)
    dose, smoking = rng.normal(5, 2, rows).round(1), rng.choice(["never", "now and then"], rows)
    risk = 0.9 * (dose - 5) + 1.6 * (smoking != "never") - 1
    frame = pandas.DataFrame(
        {
            "id": [f"P{number:05}" for number in range(rows)],
            "dose": dose,
            "age": rng.integers(20, 80, rows),
            "smoking": smoking,
            "site": rng.choice(["north", "south", "east", "west"], rows),
            "ill": np.where(rng.logistic(size=rows) < risk, "yes", "no"),
        }
    )
    frame.loc[::29, "dose"] = None
    return frame


def planted(count, order, cases=2000, effect=0.15, seed=0):
    """SNPs, of which `order` decide y together and no fewer say anything; and their names."""
    rng = np.random.default_rng(seed)
    causes, shares = np.sort(rng.choice(count, order, replace=False)), rng.uniform(0.2, 0.5, count)
    shares[causes] = 0.5
    codes = rng.binomial(2, shares, (cases, count))
    sign = np.where(codes[:, causes] == 1, 1, -1).prod(axis=1)
    frame = pandas.DataFrame(codes).add_prefix("rs")
    frame = frame.assign(y=(rng.random(cases) < 0.5 + effect * sign).astype(int))
    return frame, tuple(frame.columns[causes])
