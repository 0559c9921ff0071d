"""Trying an example in one click, and looking at its file."""

from django.core.files.base import ContentFile
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from jobs.models import Upload
from occamweb.examples import EXAMPLES, Example
from occamweb.owners import ensure_owner
from occamweb.pages.analyses import FORMS, submit_or_show


@require_POST
def run(request: HttpRequest, slug: str) -> HttpResponse:
    example = _example(slug)
    content = ContentFile(example.path.read_bytes())
    upload = Upload.store(ensure_owner(request), example.path.name, content)
    form = FORMS[example.analysis].with_defaults(request, upload, **example.settings)
    return submit_or_show(request, form)


@require_safe
def download(request: HttpRequest, slug: str) -> HttpResponse:
    return HttpResponse(_example(slug).path.read_bytes(), "text/plain; charset=utf-8")


def _example(slug: str) -> Example:
    if slug not in EXAMPLES:
        raise Http404
    return EXAMPLES[slug]
