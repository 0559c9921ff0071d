"""What many pages need. These are tags, since the page of a server error gets no context."""

from django import template
from django.conf import settings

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
    occam, further = ([(f.analysis, f.menu_name) for f in own] for own in (OF_OCCAM, FURTHER))
    return {
        "OCCAM": [*occam, ("jobs", "Show Log"), ("manage", "Manage Jobs")],
        "Further": further,
    }
