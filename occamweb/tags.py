"""What many pages need. These are tags, since the page of a server error gets no context."""

from collections.abc import Mapping
from datetime import datetime
from uuid import uuid4

from django import template
from django.conf import settings
from django.forms import BoundField
from django.template.defaultfilters import date, pluralize
from django.utils.html import format_html

from engine.data.recipe import Recipe
from engine.errors import shorten
from engine.report.prose import listed
from jobs.models import EarlierRecipe, Upload
from occamweb.forms.catalogue import FURTHER, OF_OCCAM
from occamweb.forms.fields import NamesField
from occamweb.job_settings import brief_settings

register = template.Library()
_MOMENTS = {
    "day": "j M Y",
    "short": "j M, H:i e",
    "minute": "j M Y, H:i e",
    "second": "j M Y, H:i:s e",
}


@register.simple_tag
def contact_address() -> str:
    return str(settings.CONTACT)


@register.simple_tag
def retention_days() -> float:
    return float(settings.LIMITS.retention_days)


@register.simple_tag
def menus() -> dict[str, list[tuple[str, str, str]]]:
    """Under each heading, the analyses' URL names, labels and purposes."""
    return {
        title: [(form.analysis, form.menu_name, form.menu_hint) for form in forms]
        for title, forms in (("As in OCCAM", OF_OCCAM), ("Further", FURTHER))
    }


@register.simple_tag
def once() -> str:
    """A field that stands for this page, so that sending it twice does its work once."""
    return format_html('<input type="hidden" name="once" value="{}">', uuid4())


@register.filter
def moment(when: datetime | None, style: str = "minute") -> str:
    """A time in UTC, which site.js puts into the reader's zone."""
    if not when:
        return ""
    text = date(when, _MOMENTS[style])
    return format_html(
        '<time datetime="{}" data-style="{}">{}</time>', when.isoformat(), style, text
    )


@register.filter
def lookup(mapping: Mapping[str, str], key: str) -> str:
    return mapping.get(key, "") if mapping else ""


@register.filter
def ticks(field: BoundField) -> list[tuple[str, bool]]:
    """The names that a list offers or has, each with whether it has it."""
    assert isinstance(field.field, NamesField), "only it offers names"
    chosen = field.field.names(field.value())
    return [(name, name in chosen) for name in dict.fromkeys([*field.field.offered, *chosen])]


register.filter(brief_settings)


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
