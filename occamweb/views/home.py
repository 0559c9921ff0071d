"""The start page."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from occamweb.examples import EXAMPLES
from occamweb.forms.source import SourceForm

_FEATURED = ("cohort-advice", "heart", "commute")


@require_safe
def home(request: HttpRequest) -> HttpResponse:
    context = {"form": SourceForm(request), "examples": [EXAMPLES[slug] for slug in _FEATURED]}
    return render(request, "home.html", context)
