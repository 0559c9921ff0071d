"""Trying an example in one click, and looking at its file."""

from django.core.files.base import ContentFile
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from engine.data.pairs import pack_pair
from jobs.models import Upload
from occamweb.examples import EXAMPLES, example_path
from occamweb.owners import ensure_owner
from occamweb.pages.analyses import FORMS, submit_or_show


@require_POST
def run(request: HttpRequest, slug: str) -> HttpResponse:
    if slug not in EXAMPLES:
        raise Http404
    example = EXAMPLES[slug]
    files = [(path.name, path.read_bytes()) for path in map(example_path, example.files)]
    name, content = pack_pair(*files) if len(files) > 1 else files[0]
    upload = Upload.store(ensure_owner(request), name, ContentFile(content))
    form = FORMS[example.analysis].with_defaults(request, upload, **example.settings)
    return submit_or_show(request, form)


@require_safe
def download(request: HttpRequest, stem: str) -> HttpResponse:
    if not any(stem in example.files for example in EXAMPLES.values()):
        raise Http404
    return HttpResponse(example_path(stem).read_bytes(), "text/plain; charset=utf-8")
