"""The parsed copies of uploads, which are kept beside them."""

import uuid
from pathlib import Path

from django.core.files import File
from django.core.files.storage import default_storage

from engine import __version__
from jobs.models import Job, Upload
from jobs.sources import Parsed, Source


def source_of(job: Job, upload: Upload) -> Source:
    return Source(
        id=str(upload.id),
        kind=upload.kind,
        name=upload.name,
        path=upload.file.path if upload.file else "",
        parts=tuple(source_of(job, part) for part in upload.parts),
        cache=upload.parsed.path if upload.parsed else "",
        is_parsed=bool(upload.parsed) and upload.parsed_as == _manner(job),
    )


def store_parsed(job: Job, copies: list[Parsed]) -> None:
    for upload_id, path, summary in copies:
        row = Upload.objects.filter(id=upload_id)
        if (old := row.values_list("parsed", flat=True).first()) is None:
            continue
        with Path(path).open("rb") as file:
            new = default_storage.save(f"parsed/{uuid.uuid4()}", File(file))
        won = row.filter(parsed=old).update(parsed=new, parsed_as=_manner(job), summary=summary)
        if unused := old if won else new:
            default_storage.delete(unused)


def _manner(job: Job) -> str:
    return f"{__version__} {bool(job.request['reading'].get('function_values'))}"
