"""Writing a data set's archive."""

import shutil
import tempfile
import zipfile
from typing import IO

from django.db.models.fields.files import FieldFile

from engine import __version__
from engine.errors import DataError, TooLargeError
from engine.report.json_format import to_json
from engine.report.zip_format import file_stem
from jobs.models import Job, Upload
from jobs.models.job import ACTIVE
from jobs.models.upload import Kind
from jobs.storage import stored_size
from occamweb.archives.manifest import (
    MANIFEST,
    MOST_FILES,
    MOST_JOBS,
    FileEntry,
    JobEntry,
    Manifest,
)
from occamweb.data_sets import DataSet
from occamweb.forms.catalogue import FORMS


def archive_of(data_set: DataSet) -> IO[bytes]:
    """A temporary file. A report that was made of two files brings the other one along."""
    ended = data_set.jobs.filter(analysis__in=FORMS).exclude(state__in=ACTIVE).order_by("created")
    jobs = [job for job in ended if job.started and stored_size(job.report_file.name)]
    own = [each for each in reversed(data_set.uploads) if each.kind != Kind.DECLARATIONS]
    uploads = list(
        dict.fromkeys(
            x for each in (*own, *(job.upload for job in jobs)) for x in _with_parts(each)
        )
    )
    if not own:
        raise DataError("Declarations with no rows are not a data set yet.")
    if len(uploads) > MOST_FILES or len(jobs) > MOST_JOBS:
        raise TooLargeError(
            f"The limit is {MOST_FILES} files and {MOST_JOBS:,} reports. Delete some."
        )
    manifest = Manifest(
        version=1,
        program=f"occamweb {__version__}",
        latest=uploads.index(data_set.latest),
        files=[_file_entry(each, uploads) for each in uploads],
        jobs=[_job_entry(number, job, uploads) for number, job in enumerate(jobs, 1)],
    )
    packed = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(MANIFEST, manifest.model_dump_json(indent=1))
        for upload, entry in zip(uploads, manifest.files, strict=True):
            if entry.path:
                _add(archive, entry.path, upload.file)
        for job, job_entry in zip(jobs, manifest.jobs, strict=True):
            if not (report := job.report()):
                raise DataError(f"The report of {job} is damaged. Delete it, or run it again.")
            archive.writestr(job_entry.report, to_json(report))
    packed.seek(0)
    return packed


def _with_parts(upload: Upload) -> list[Upload]:
    return [*(each for part in upload.parts for each in _with_parts(part)), upload]


def _file_entry(upload: Upload, uploads: list[Upload]) -> FileEntry:
    if upload.file and stored_size(upload.file.name) != upload.size:
        raise DataError(f"The server's copy of {upload.name} is missing or damaged. Send it again.")
    earlier = [each.recipe for each in upload.earlier_recipes.order_by("version")]
    return FileEntry.model_validate(
        {
            "kind": upload.kind,
            "name": upload.name,
            "path": f"data/{uploads.index(upload) + 1}/{file_stem(upload.name) or 'data'}"
            if upload.file
            else "",
            "parts": list(map(uploads.index, upload.parts)),
            "recipes": [*earlier, upload.recipe or {}],
        }
    )


def _job_entry(number: int, job: Job, uploads: list[Upload]) -> JobEntry:
    same = {
        name: getattr(job, name) for name in ("analysis", "name", "starred", "started", "ended")
    }
    own = {"file": uploads.index(job.upload), "report": f"reports/{number}-{job.analysis}.json"}
    return JobEntry.model_validate(job.request | same | own | {"next_steps": job.next_steps or {}})


def _add(archive: zipfile.ZipFile, path: str, stored: FieldFile) -> None:
    with stored.open("rb") as source, archive.open(path, "w", force_zip64=True) as target:
        shutil.copyfileobj(source, target)
