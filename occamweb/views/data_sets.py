"""The list of an owner's data sets, the page of each, and their way out and in."""

from uuid import UUID

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from engine.errors import OccamError
from engine.io.occam.parts import cached_parts, joined_text
from engine.report.zip_format import file_stem
from jobs.models import Upload
from jobs.parsed_copies import source_of
from jobs.quotas import stored_bytes
from jobs.storage import stored_size
from occamweb.archives.reading import imported
from occamweb.archives.writing import archive_of
from occamweb.data_sets import best_models, data_set_of, data_sets
from occamweb.forms.account import ImportForm
from occamweb.job_settings import file_name
from occamweb.owners import current_owner, ensure_owner, own_uploads
from occamweb.preparing import stored_recipe
from occamweb.views.analyses import status_of
from occamweb.views.downloads import attachment
from occamweb.views.lists import PER_PAGE, list_context


@require_http_methods(["GET", "HEAD", "POST"])
def every(request: HttpRequest) -> HttpResponse:
    """List the data sets, or import one."""
    form, status = ImportForm(label_suffix=""), 200
    if request.method == "POST":
        form, status = ImportForm(request.POST, request.FILES, label_suffix=""), 400
    if form.is_valid():
        try:
            done = imported(ensure_owner(request), form.cleaned_data["archive"])
        except OccamError as error:
            form.add_error("archive", error.cause)
            status = status_of(error)
        else:
            messages.success(request, done.in_words)
            return redirect("dataset", done.upload.id)
    owner, found = current_owner(request), data_sets(own_uploads(request).select_related("owner"))
    context = {
        "page": Paginator(found, PER_PAGE).get_page(request.GET.get("page")),
        "stored": stored_bytes(owner) if owner and owner.email else None,
        "limits": settings.LIMITS,
        "importing": form,
    }
    return render(request, "data/list.html", context, status=status)


@require_safe
def page(request: HttpRequest, upload_id: UUID) -> HttpResponse:
    """A data set's page, on which this version is the one to analyse."""
    upload = own_upload(request, upload_id).prepared
    data_set = data_set_of(upload)
    upload.touch()
    context = {
        "data_set": data_set,
        "upload": upload,
        "best": best_models(upload),
        **list_context(request, data_set.jobs),
    }
    return render(request, "data/page.html", context)


@require_safe
def file(request: HttpRequest, upload_id: UUID) -> HttpResponseBase:
    """The file as it was sent; or cached parts, joined into one."""
    upload = own_upload(request, upload_id)
    if not upload.file or stored_size(upload.file.name) != upload.size:
        raise Http404
    if not upload.has_cached_rows:
        return FileResponse(
            upload.file.open("rb"),
            content_type="application/octet-stream",
            as_attachment=True,
            filename=file_stem(upload.name),
        )
    try:
        parts = cached_parts((x.name, source_of(x).content()) for x in (upload, *upload.parts))
        text = joined_text(parts, stored_recipe(upload).encoding)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("dataset", upload.id)
    return attachment(
        text, file_name(upload).removesuffix(".txt"), "txt", "text/plain; charset=utf-8"
    )


@require_safe
def archive(request: HttpRequest, upload_id: UUID) -> HttpResponseBase:
    upload = own_upload(request, upload_id)
    try:
        return archive_response(upload)
    except OccamError as error:
        messages.error(request, error.cause)
        return redirect("dataset", upload.id)


def archive_response(upload: Upload) -> FileResponse:
    name = f"{file_stem(upload.stem)}-occamweb.zip"
    return FileResponse(archive_of(data_set_of(upload)), as_attachment=True, filename=name)


def own_upload(request: HttpRequest, upload_id: UUID) -> Upload:
    return get_object_or_404(own_uploads(request), id=upload_id)
