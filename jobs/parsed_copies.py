"""The parsed copies of uploads, which are kept beside them."""

import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.core.files.storage import default_storage

from jobs.models import Job, Upload
from jobs.models.upload import Kind
from jobs.sources import Parsed, StoredUpload
from jobs.storage import flush_to_disk


@contextmanager
def scratch_folder(job: Job) -> Iterator[Path]:
    """A folder for the child, among the stored files so that keeping a copy is a rename."""
    folder = Path(default_storage.path(f"scratch/{job.token}"))
    folder.mkdir(mode=0o700, parents=True)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def erase_abandoned_scratch() -> None:
    """Delete the folders of jobs that no worker holds, as after a loss of power."""
    folders = list(Path(default_storage.path("scratch")).glob("*"))
    held = set(map(str, Job.objects.exclude(token=None).values_list("token", flat=True)))
    for folder in folders:
        if folder.name not in held:
            shutil.rmtree(folder, ignore_errors=True)


def source_of(upload: Upload) -> StoredUpload:
    """An upload as the child sees it, with no database."""
    return StoredUpload(
        id=str(upload.id),
        kind=upload.kind,
        name=upload.name,
        path=upload.file.path if upload.file else "",
        size=upload.size,
        parts=tuple(source_of(part) for part in upload.parts),
        cache=upload.parsed.path if upload.parsed else "",
        manner=upload.parsed_as,
    )


def store_parsed(copies: list[Parsed]) -> None:
    """Move new parsed copies out of the scratch folder, and name them in their uploads' rows."""
    for upload_id, path, manner, summary in copies:
        row = Upload.objects.filter(id=upload_id)
        if not Path(path).exists() or (old := row.values_list("parsed", flat=True).first()) is None:
            continue
        new = f"parsed/{uuid.uuid4()}"
        Path(default_storage.path(new)).parent.mkdir(mode=0o700, exist_ok=True)
        flush_to_disk(Path(path).replace(default_storage.path(new)))
        won = row.filter(parsed=old).update(parsed=new, parsed_as=manner, summary=summary)
        if unused := old if won else new:
            default_storage.delete(unused)
        # Each new file of declarations would otherwise cost another copy of the rows.
        rivals = Upload.objects.filter(kind=Kind.JOINED, first__in=row.values("first"))
        for rival in rivals.exclude(id=upload_id).exclude(parsed=""):
            Upload.objects.filter(id=rival.id, parsed=rival.parsed.name).update(parsed="")
            rival.parsed.delete(save=False)
