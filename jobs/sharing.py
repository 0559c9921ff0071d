"""The copy of a report that share links and mail get."""

from dataclasses import replace

from engine.data.expressions.literals import withheld_in
from engine.data.recipe import Recipe
from engine.report.blocks import Report
from engine.report.json_format import cases_in_first_release
from engine.report.redaction import Secrets, redacted, rows_with_few_cases, with_note
from engine.runtime import limits

_UNSCREENED = (
    "This report is from an earlier occamweb, and may show values that could single out a case. "
    "Its owner can run it again to share it."
)


def screened_without_data(report: Report, recipe: Recipe) -> Report:
    """Make the public copy of a report of the first release, which was stored with none.

    Its own table of variables has to tell whether one of them is nearly unique.
    """
    variables = report.tables["variables"].records if "variables" in report.tables else []
    cases = cases_in_first_release(report) or 0
    most = max((each["cardinality"] or 0 for each in variables), default=0)
    thin = most > limits.MOST_STATES_UNBINNED and most * limits.FEW_CASES > cases
    lists_cases = report.analysis == "check" or (not variables and rows_with_few_cases(report))
    if thin or lists_cases:
        return with_note(replace(report, blocks=[], page=[], sheet=[]), _UNSCREENED)
    categories = (x for x in variables if x["cardinality"] and "<=" not in x["states"])  # no bins
    analysed = {each["name"].casefold() for each in categories}
    rewritten = withheld_in(recipe, lambda name: name.casefold() not in analysed)
    return redacted(report, Secrets(rewritten))
