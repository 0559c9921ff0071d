"""The parsed copies of uploads, which are kept beside them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage

from jobs.models import Job, Part, Upload
from jobs.models.upload import Kind
from jobs.sources import Parsed, StoredUpload
from jobs.storage import address_of, move_in


@contextmanager
def scratch_folder(token: uuid.UUID | None) -> Iterator[Path]:
    """A folder for the child of a job or a helper, which has this token."""
    folder = Path(settings.MEDIA_ROOT, "scratch", str(token))
    folder.mkdir(mode=0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def erase_abandoned_scratch() -> None:
    """Delete the folders of jobs that no worker holds, as after a loss of power."""
    folders = list(Path(settings.MEDIA_ROOT, "scratch").glob("*"))
    held = set(map(str, Job.objects.exclude(token=None).values_list("token", flat=True)))
    held |= set(map(str, Part.with_helpers().values_list("helper", flat=True)))
    for folder in folders:
        if folder.name not in held:
            shutil.rmtree(folder, ignore_errors=True)


def source_of(upload: Upload) -> StoredUpload:
    """An upload as the child sees it, with no database."""
    return StoredUpload(
        id=str(upload.id),
        kind=upload.kind,
        name=upload.name,
        path=address_of(upload.file.name),
        size=upload.size,
        parts=tuple(source_of(part) for part in upload.parts),
        cache=address_of(upload.parsed.name),
        manner=upload.parsed_as,
    )


def store_parsed(copies: list[Parsed]) -> None:
    """Move new parsed copies out of the scratch folder, and name them in their uploads' rows."""
    for upload_id, path, manner, summary in copies:
        row = Upload.objects.filter(id=upload_id)
        if not Path(path).exists() or (old := row.values_list("parsed", flat=True).first()) is None:
            continue
        new = f"parsed/{uuid.uuid4()}"
        try:
            move_in(Path(path), new)
        except OSError:  # it is only a cache
            Path(path).unlink(missing_ok=True)
            continue
        won = row.filter(parsed=old).update(parsed=new, parsed_as=manner, summary=summary)
        if unused := old if won else new:
            default_storage.delete(unused)
        # Each new file of declarations would otherwise cost another copy of the rows.
        rivals = Upload.objects.filter(kind=Kind.JOINED, first__in=row.values("first"))
        for rival in rivals.exclude(id=upload_id).exclude(parsed=""):
            Upload.objects.filter(id=rival.id, parsed=rival.parsed.name).update(parsed="")
            rival.parsed.delete(save=False)
