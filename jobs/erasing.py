"""Deleting jobs and data with their files, on request or when they expire."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Q, QuerySet
from django.db.models.functions import Now
from django.utils import timezone

from jobs.models import Counter, Job, Owner, Proof, Upload
from jobs.models.job import ACTIVE

_FILES_OF_JOB = ("report_file", "attachment")
_TIME_TO_CLAIM = timedelta(days=1)  # also covers restoring the files before the database


def erase_jobs(jobs: QuerySet[Job]) -> None:
    """A running job's worker finds its row gone, and kills the child."""
    with transaction.atomic():
        rows = list(jobs.select_for_update(of=["self"]).values_list("id", *_FILES_OF_JOB))
        Job.objects.filter(id__in=[row[0] for row in rows]).delete()
        transaction.on_commit(lambda: _delete(name for row in rows for name in row[1:]))


def erase_upload(upload: Upload) -> None:
    """With its jobs, and whatever it is a part of."""
    with transaction.atomic():
        row = Upload.objects.select_for_update().filter(id=upload.id)
        files = row.values_list("file", "parsed").first() or ()
        for whole in Upload.objects.filter(Q(first=upload) | Q(second=upload)):
            erase_upload(whole)
        erase_jobs(Job.objects.filter(upload=upload))
        row.delete()
        transaction.on_commit(lambda: _delete(files))


def erase_owner(owner: Owner) -> None:
    erase_jobs(owner.jobs.all())
    for upload in owner.uploads.all():
        erase_upload(upload)
    owner.delete()


def erase_expired() -> None:
    for model in (Counter, Proof):
        model.objects.filter(expires__lt=Now()).delete()
    Session.objects.filter(expire_date__lt=Now()).delete()
    if days := settings.LIMITS.retention_days:
        long_ago = Now() - timedelta(days)
        for upload in Upload.objects.filter(owner__email=None, used__lt=long_ago):
            if upload.jobs.filter(state__in=ACTIVE).exists():
                upload.touch()
        for upload in Upload.objects.filter(owner__email=None, used__lt=long_ago):
            erase_upload(upload)
        idle = Owner.objects.filter(email=None, uploads=None, jobs=None, tokens=None, proofs=None)
        idle.filter(is_shared=False, created__lt=long_ago).delete()


def erase_unclaimed_files() -> None:
    """A crash between writing a file and its row, or between deleting them, leaves the file.

    Files older than the database are spared: a service started on the wrong one must lose nothing.
    """
    since = min(MigrationRecorder.Migration.objects.values_list("applied", flat=True))
    until = timezone.now() - _TIME_TO_CLAIM
    for folder, rows, fields in (
        ("uploads", Upload.objects, ["file"]),
        ("parsed", Upload.objects, ["parsed"]),
        ("reports", Job.objects, _FILES_OF_JOB),
    ):
        stored = {f"{folder}/{path.name}" for path in Path(default_storage.path(folder)).glob("*")}
        for name in stored.difference(*(rows.values_list(field, flat=True) for field in fields)):
            with suppress(FileNotFoundError):  # another worker was sooner
                if since < default_storage.get_modified_time(name) < until:
                    default_storage.delete(name)


def _delete(names: Iterable[str]) -> None:
    for name in filter(None, names):
        default_storage.delete(name)
