"""Trying an example in one click, and looking at its file."""

from django.core.files.base import ContentFile
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.http import require_POST, require_safe

from engine.data.recipe import Recipe
from engine.errors import OccamError
from jobs.submitting import pair, store
from occamweb.examples import EXAMPLES, FILES, example_path
from occamweb.forms.catalogue import FORMS
from occamweb.forms.source import SourceForm
from occamweb.middleware import error_line
from occamweb.owners import ensure_owner
from occamweb.views import advisor
from occamweb.views.analyses import status_of, submit_or_show


@require_POST
def run(request: HttpRequest, slug: str) -> HttpResponse:
    if slug not in EXAMPLES:
        raise Http404
    example = EXAMPLES[slug]
    owner = ensure_owner(request)
    files = [ContentFile(path.read_bytes(), path.name) for path in map(example_path, example.files)]
    try:
        upload, *second = (store(owner, file) for file in files)
    except OccamError as error:
        return error_line(error.cause, status_of(error))
    if example.outcome and not upload.recipe:
        upload.replace_recipe(Recipe(dv=example.outcome).as_dict())
    upload = pair(owner, upload, *second) if second else upload
    if example.analysis == "advice":
        return advisor.begin_or_show(request, SourceForm(request, {"upload": upload.id}))
    form = FORMS[example.analysis].with_defaults(request, upload, **example.settings)
    form.stored.append(upload)  # as if sent again, so that any preparation of it is shown first
    return submit_or_show(request, form)


@require_safe
def download(request: HttpRequest, name: str) -> HttpResponse:
    if name not in FILES:
        raise Http404
    return HttpResponse(example_path(name).read_bytes(), "text/plain; charset=utf-8")
