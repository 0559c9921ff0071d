"""The columns of the search table: their labels, their meaning, and which are shown."""

from dataclasses import replace

from engine.analyses.search.options import EXTRA_COLUMNS
from engine.analyses.search.result import SearchResult
from engine.report.blocks import Column

_ALWAYS = ("id", "name", "level", "ddf", "information")
_BROUGHT_BY = {"progenitor": "inc-alpha", "pct_correct_test": "pct-correct"}

_COLUMNS = (
    Column("id", "ID", "integer", starred_by="asterisk", help=(
        "The model's number. An asterisk means that every step on some path to it is justified: "
        "a significant gain going up, or a loss that is not significant going down."
    )),
    Column("name", "MODEL", "model", help=(
        "Each component, between colons, lists variables that are related. "
        "IV stands for all the IVs, and IVI for variables that stand alone. In a state-based "
        "model, A1 is the state 1 of A."
    )),
    Column("level", "Level", "integer", help="Steps from the starting model."),
    Column("h", "H", "number", ".4f", help="The entropy of the model's fit, in bits."),
    Column("ddf", "dDF", "integer", help="Degrees of freedom between the model and the reference."),
    Column("dlr", "dLR", "number", ".4f", help=(
        "Likelihood-ratio chi-square against the reference."
    )),
    Column("alpha", "Alpha", "number", ".4f", help=(
        "The p-value of the difference from the reference. Against the bottom, small is good; "
        "against the top, large is."
    )),
    Column("information", "Inf", "number", ".8f", help=(
        "The share of the data's structure that the model captures: 0 at the bottom, 1 at the top."
    )),
    Column("pct_dh", "%dH(DV)", "number", ".4f", help=(
        "How much of the uncertainty about the DV the model removes, in percent."
    )),
    Column("aic", "dAIC", "number", ".4f", help=(
        "Fit less 2 for each degree of freedom, relative to the reference. Larger is better."
    )),
    Column("bic", "dBIC", "number", ".4f", help=(
        "Like dAIC, but charging ln(sample size) for each degree of freedom, so it favours "
        "simpler models. Larger is better."
    )),
    Column("inc_alpha", "Inc.Alpha", "number", ".4f", help=(
        "The p-value of the step from the progenitor."
    )),
    Column("progenitor", "Prog.", "integer", help="The ID of the model that this one came from."),
    Column("asterisk", "Asterisk", "flag"),
    Column("pct_correct", "%C(Data)", "number", ".4f", help=(
        "Percent of training cases that the model predicts correctly."
    )),
    Column("pct_cover", "%cover", "number", ".4f", help=(
        "Percent of the predictors' combinations that occur in the training data."
    )),
    Column("pct_correct_test", "%C(Test)", "number", ".4f", help=(
        "Percent of test cases that the model predicts correctly."
    )),
    Column("pct_miss", "%miss", "number", ".4f", help=(
        "Percent of test cases whose combination of predictors never occurs in training."
    )),
)  # fmt: skip


def columns_of(result: SearchResult) -> tuple[Column, ...]:
    """Every column that applies to the data. Those that the user didn't ask for are hidden."""
    options, example = result.options, result.table[result.start]
    wanted = {*options.columns, result.plan.sort_by, result.plan.report_sort}
    if options.all_columns:
        wanted.update(EXTRA_COLUMNS)
    if "pct-cover" in wanted:
        wanted.add("pct-correct")

    def hidden(key: str) -> bool:
        return key not in _ALWAYS and _BROUGHT_BY.get(key, key.replace("_", "-")) not in wanted

    return tuple(
        replace(column, hidden=hidden(column.key))
        for column in _COLUMNS
        if getattr(example, column.key) is not None
    )
