"""The page of each analysis's form."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_http_methods

from engine.analyses.registry import ANALYSES
from occamweb.examples import EXAMPLES
from occamweb.forms.base import AnalysisForm
from occamweb.forms.compare import CompareForm
from occamweb.forms.fit import FitForm, StateFitForm
from occamweb.forms.search import SearchForm, StateSearchForm

_FORMS: list[type[AnalysisForm]] = [SearchForm, FitForm, StateSearchForm, StateFitForm, CompareForm]
FORMS = {form.analysis: form for form in _FORMS}


@require_http_methods(["GET", "HEAD", "POST"])
def form_page(request: HttpRequest, analysis: str) -> HttpResponse:
    if request.method != "POST":
        return show_form(request, FORMS[analysis](request))
    return submit_or_show(request, FORMS[analysis](request, request.POST, request.FILES))


def submit_or_show(request: HttpRequest, form: AnalysisForm) -> HttpResponse:
    if not form.is_valid():
        return show_form(request, form, status=400)
    query = {"download": form.download} if form.download else None
    return redirect(reverse("job", args=[form.submit().id], query=query))


def show_form(request: HttpRequest, form: AnalysisForm, status: int = 200) -> HttpResponse:
    examples = [example for example in EXAMPLES.values() if example.analysis == form.analysis]
    context = {"form": form, "title": ANALYSES[form.analysis].title, "examples": examples}
    return render(request, f"analyses/{form.analysis}.html", context, status=status)
