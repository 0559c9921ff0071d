"""The manual's tables of options, made from their declarations.

After changing an option, rewrite them with: python -m tests.option_tables
"""

import re
from pathlib import Path

from engine.analyses.average.options import AverageOptions
from engine.analyses.compare.options import CompareOptions
from engine.analyses.cta.options import CtaOptions
from engine.analyses.fit.options import FitOptions
from engine.analyses.interactions.options import InteractionOptions
from engine.analyses.logistic.options import LogisticOptions
from engine.analyses.oda.options import AttributeOptions, OdaOptions
from engine.analyses.posterior.options import WindowOptions
from engine.analyses.rules.options import RulesOptions
from engine.analyses.search.options import BeamOptions, SearchOptions, StateOptions
from engine.analyses.smooth_options import SmoothOptions
from engine.analyses.validate.options import ValidateChoices
from engine.data.recipe import Reading, Recipe

DOCS = Path(__file__).parents[1] / "docs"
HEADINGS = "| Option | On the form | Effect | Default |\n|---|---|---|---|\n"

# For each page, its tables in order: a group of options, and the groups that stand elsewhere.
TABLES = {
    "search": [(SearchOptions,)],
    "state-based": [(StateOptions,)],
    "fit": [(FitOptions,)],
    "compare": [(CompareOptions,)],
    "averaging": [
        (WindowOptions,),
        (AverageOptions, WindowOptions, BeamOptions, StateOptions),
        (LogisticOptions, WindowOptions),
    ],
    "smoothing": [(SmoothOptions,)],
    "interactions": [(InteractionOptions,)],
    "rules": [(RulesOptions,)],
    "oda": [(AttributeOptions,), (OdaOptions, AttributeOptions), (CtaOptions, AttributeOptions)],
    "validation": [
        (ValidateChoices, SearchOptions, AverageOptions, LogisticOptions, SmoothOptions, CtaOptions)
    ],
    "tables": [(Recipe, Reading)],
    "reading": [(Reading,)],
}


def row(field):
    option, flag = field.option, field.flag
    is_argument = field.name == "models" and field.shape == "list"
    if field.kind is bool and field.default is not False:
        flag = f"--[no-]{flag[2:]}"
    name = "`MODEL ...`" if is_argument else f"`{flag} {option.metavar}`"
    name = re.sub(r" `$", "`", name) + (f"; in Python `{field.name}`" if option.flag else "")
    values = ", ".join(f"`{choice}`" for choice in field.choices)
    if field.choices:
        values = f" {'Any' if field.shape == 'list' else 'One'} of {values}."
    elif field.bounds and field.bounds.le and field.bounds.le < 1e9 and field.kind is int:
        values = f" From {field.bounds.ge:,} to {field.bounds.le:,}."
    label = option.label + (", unticked" if option.negated else "")
    cells = [name, label, option.help + values, field.when_blank]
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |\n"


def table(group, *elsewhere):
    told = {name for other in elsewhere for name in other.shown()}
    return HEADINGS + "".join(row(x) for name, x in group.shown().items() if name not in told)


def rewritten(page):
    text = (DOCS / f"{page}.md").read_text("utf-8")
    first, *rest = re.split(re.escape(HEADINGS) + r"(?:\|.*\n)*", text)
    return first + "".join(table(*own) + x for own, x in zip(TABLES[page], rest, strict=True))


if __name__ == "__main__":
    for page in TABLES:
        (DOCS / f"{page}.md").write_text(rewritten(page), "utf-8")
