"""The manual's pages."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from occamweb import manual


@require_safe
def page(request: HttpRequest, name: str = manual.PAGES[0]) -> HttpResponse:
    if name not in manual.PAGES:
        raise Http404
    contents = {part: list(map(manual.page, names)) for part, names in manual.CONTENTS.items()}
    return render(request, "help.html", {"shown": manual.page(name), "contents": contents})
