"""Importing a data set's archive, of which nothing is trusted.

No name in it becomes a path here. Recipes and options are checked as the API's are, and each report
is vetted. If anything is wrong, nothing is kept.
"""

import hashlib
import json
import zipfile
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from uuid import uuid5

from django.conf import settings
from django.core.files import File
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db.models import Q
from django.utils import timezone
from pydantic import ValidationError

from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.errors import DataError, OccamError, TooLargeError, naming, shorten
from engine.io.archive import FAULTS
from engine.options import one_of
from engine.report.json_format import to_json
from engine.report.packed import packed, suffix_of
from engine.report.prose import quantity
from engine.report.vetting import vetted
from jobs import quotas
from jobs.deletion import discard_jobs, discard_upload
from jobs.limits import MEGABYTE
from jobs.models import Job, Owner, Upload
from jobs.models.job import LONGEST_NAME, REQUEST_VERSION, Purpose, State
from jobs.submitting import pair, store
from occamweb.archives.manifest import MANIFEST, FileEntry, JobEntry, Manifest
from occamweb.cached import cache_rows
from occamweb.forms.catalogue import FORMS

LARGEST_JSON = 50 * MEGABYTE  # which is read whole, in the web's own process
_ALL_REPORTS = 500 * MEGABYTE
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_INSTANT = timedelta(milliseconds=1)  # to which SQLite keeps the time
_NOT_OURS = "The file is not a data set's zip from occamweb, or it is damaged."
_PARTS: dict[str, list[list[str]]] = {
    "file": [[]],
    "rows": [[]],
    "joined": [["file"], ["rows"], ["rows", "rows"]],
    "pair": [[a, b] for a in ("file", "joined") for b in ("file", "joined")],
}


@dataclass
class Imported:
    """The data set's newest version, the new `jobs`, and the reports that were `too_large`."""

    upload: Upload
    jobs: list[Job] = field(default_factory=list)
    too_large: int = 0

    @property
    def in_words(self) -> str:
        left = (
            f" Left out as too large: {quantity(self.too_large, 'report')}."
            if self.too_large
            else ""
        )
        added = quantity(len(self.jobs), "new report")
        return f"{self.upload.title} was imported, with {added}.{left}"


def imported(owner: Owner, file: "File[bytes]") -> Imported:
    """What the owner has already is not added again, and keeps its own preparation."""
    quotas.check_upload(owner, file.size)
    try:
        with zipfile.ZipFile(file) as archive:
            return _Importer(owner, archive).run()
    except OccamError:
        raise
    except (*FAULTS, LookupError, ValidationError):
        raise DataError(_NOT_OURS) from None


class _Importer:
    def __init__(self, owner: Owner, archive: zipfile.ZipFile) -> None:
        self._owner, self._archive, self._began = owner, archive, timezone.now()
        self._uploads: list[Upload] = []
        self._jobs: list[Job] = []

    def run(self) -> Imported:
        manifest = self._manifest()
        small = [x for x in manifest.jobs if self._size(x.report) <= LARGEST_JSON]
        self._check_room([x.path for x in manifest.files if x.path], [x.report for x in small])
        try:
            for entry in manifest.files:
                self._uploads.append(self._upload(entry))
            for job in small:
                with naming(job.report):
                    self._add_job(job)
            return Imported(
                self._uploads[manifest.latest].prepared, self._jobs, len(manifest.jobs) - len(small)
            )
        except BaseException:
            discard_jobs(Job.objects.filter(id__in=[job.id for job in self._jobs]))
            for upload in (each for each in self._uploads if each.created >= self._began):
                discard_upload(upload)
            raise

    def _manifest(self) -> Manifest:
        if self._size(MANIFEST) > LARGEST_JSON:
            raise DataError(_NOT_OURS)
        manifest = Manifest.model_validate_json(self._read(MANIFEST))
        # PostgreSQL can store neither a NUL nor a NaN.
        if "\\u0000" in json.dumps(manifest.model_dump(), allow_nan=False, default=str):
            raise DataError(_NOT_OURS)
        return manifest

    def _size(self, path: str) -> int:
        return self._archive.getinfo(path).file_size

    def _read(self, path: str) -> bytes:
        with self._archive.open(path) as entry:
            return entry.read(self._size(path))

    def _check_room(self, files: list[str], reports: list[str]) -> None:
        """By the sizes that the zip states, past which nothing is ever unpacked."""
        size, most = sum(map(self._size, [*files, *reports])), settings.LIMITS.unpacked_mb
        if 0 < most * MEGABYTE < size:
            raise TooLargeError(f"The limit is {most:,g} MB when unpacked.")
        if sum(map(self._size, reports)) > _ALL_REPORTS:
            raise TooLargeError(f"The limit is {_ALL_REPORTS // MEGABYTE} MB of reports.")
        quotas.check_storage(self._owner, size)

    def _upload(self, entry: FileEntry) -> Upload:
        parts = [self._uploads[place] for place in entry.parts]
        if [part.kind for part in parts] not in _PARTS[entry.kind]:
            raise DataError(_NOT_OURS)
        if entry.kind == "pair":
            return pair(self._owner, *parts)
        with naming(MANIFEST):
            recipes = [Recipe.of(each).as_dict() for each in entry.recipes]
        with self._archive.open(entry.path) as content:
            file = File(content, entry.name)
            file.size = self._size(entry.path)
            if entry.kind == "rows":
                return cache_rows(self._owner, file)[0]
            upload = store(
                self._owner,
                file,
                kind=entry.kind,
                **dict(zip(("first", "second"), parts, strict=False)),
            )
        for recipe in recipes if upload.created >= self._began else ():
            upload.replace_recipe(recipe)
        return upload

    def _add_job(self, entry: JobEntry) -> None:
        one_of("analysis", entry.analysis, FORMS)
        ANALYSES[entry.analysis].options.of(entry.options)
        reading = entry.reading.model_dump() | {"recipe": Recipe.of(entry.reading.recipe).as_dict()}
        report = vetted(self._read(entry.report))
        content, upload = to_json(report).encode(), self._uploads[entry.file]
        ended = min(max(entry.ended, _EARLIEST), self._began)
        submission = uuid5(upload.id, f"{entry.ended} {hashlib.sha256(content).hexdigest()}")
        same = Q(analysis=entry.analysis, ended__range=(ended - _INSTANT, ended + _INSTANT))
        if upload.jobs.filter(Q(submission=submission) | same).exists():
            return
        content = packed(report)
        job = Job(
            owner=self._owner,
            upload=upload,
            analysis=entry.analysis,
            request={"version": REQUEST_VERSION, "reading": reading, "options": entry.options},
            purpose=Purpose.IMPORTED,
            submission=submission,
            name=shorten(entry.name, LONGEST_NAME),
            starred=entry.starred,
            state=State.FINISHED if report.complete else State.STOPPED,
            headline=shorten(report.headline, 2000),
            next_steps=entry.next_steps.model_dump(mode="json"),
            report_size=len(content),
            created=(started := min(max(entry.started, _EARLIEST), ended)),
            started=started,
            ended=ended,
        )
        job.report_file = default_storage.save(
            f"reports/{job.id}.report.{suffix_of(content)}", ContentFile(content)
        )
        job.save(force_insert=True)
        self._jobs.append(job)
