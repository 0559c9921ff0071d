"""What many pages need. These are tags, since the page of a server error gets no context."""

from django import template
from django.conf import settings
from django.template.defaultfilters import pluralize

from engine.data.recipe import Recipe
from engine.errors import shorten
from engine.report.prose import listed
from jobs.models import EarlierRecipe, Upload
from occamweb.forms.catalogue import FURTHER, OF_OCCAM

register = template.Library()


@register.simple_tag
def contact_address() -> str:
    return str(settings.CONTACT)


@register.simple_tag
def retention_days() -> float:
    return float(settings.LIMITS.retention_days)


@register.simple_tag
def menus() -> dict[str, list[tuple[str, str]]]:
    """Under each menu's title, its pages' URL names and labels."""
    occam, further = ([(f.analysis, f.menu_name) for f in forms] for forms in (OF_OCCAM, FURTHER))
    return {
        "OCCAM": [*occam, ("jobs", "Show Log"), ("manage", "Manage Jobs")],
        "Further": further,
    }


@register.filter
def preparation(holder: Upload | EarlierRecipe) -> str:
    """A recipe in brief, such as "6 predictors of diabetes; bins for age; grouped by site"."""
    recipe = Recipe.of(holder.recipe or {})
    count = len(recipe.iv or ())
    if recipe.iv is None:
        roles = "the file's own roles"
    elif recipe.every_outcome:
        roles = f"{count:,} predictor{pluralize(count)} of {listed(recipe.every_outcome)}"
    else:
        roles = f"{count:,} variable{pluralize(count)}, with no outcome"
    binned = [shorten(x) for x in recipe.variables if recipe.bins.get(x, "none") != "none"]
    details = {
        "bins for": binned and listed(binned, most=4),
        "adjusted for": listed(list(map(shorten, recipe.adjust)), most=4) if recipe.adjust else "",
        "in the order of": recipe.time,
        "lags up to": recipe.lags,
        "grouped by": recipe.group,
        "strata of": recipe.strata,
        "rows where": recipe.where,
    }
    clauses = [roles, *(f"{words} {what}" for words, what in details.items() if what)]
    clauses += ["rows left out by hand"] if recipe.leave_out else []
    tested = recipe.draws_test_set or recipe.test_where or recipe.test_rows
    return "; ".join([*clauses, "a test set"] if tested else clauses)
