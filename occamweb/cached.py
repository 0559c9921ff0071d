"""The names of cached rows. A browser's work only for it; a script's is an unguessable key."""

import secrets
from pathlib import PurePosixPath

from django.core.files import File
from django.utils import timezone
from django.utils.text import slugify

from jobs.models import Owner, Upload
from jobs.models.token import digest
from jobs.models.upload import Kind
from jobs.submitting import store


def cache_rows(owner: Owner, file: "File[bytes]") -> tuple[Upload, str]:
    """Store rows, and return them with their name. Of a script's name only the digest is kept."""
    upload = store(owner, file, kind=Kind.ROWS)
    if upload.cached_name:
        return upload, upload.cached_name
    stem = slugify(PurePosixPath(upload.name).stem.replace(" ", "_"))[:60] or "rows"
    name = f"{stem}_{timezone.now():%Y_%m_%d-%H_%M_%S}"
    if owner.is_shared or owner.uploads.filter(cached_name=f"{name}.txt").exists():
        name += "_" + secrets.token_hex(16 if owner.is_shared else 2)
    name += ".txt"
    upload.cached_name = digest(name) if owner.is_shared else name
    upload.save(update_fields=["cached_name"])
    return upload, name


def find_rows(owner: Owner | None, name: str) -> Upload | None:
    rows = Upload.objects.filter(kind=Kind.ROWS)
    if owner and owner.is_shared:  # a script may have moved to another address
        return rows.filter(owner__is_shared=True, cached_name=digest(name)).first()
    return rows.filter(owner=owner and owner.id, cached_name=name).first()
