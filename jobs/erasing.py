"""Deleting jobs and data with their files, on request or when they expire."""

from collections.abc import Iterable
from datetime import timedelta

from django.conf import settings
from django.contrib.sessions.models import Session
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Q, QuerySet
from django.db.models.functions import Now

from jobs.models import Counter, Job, Owner, Proof, Upload
from jobs.models.job import ACTIVE


def erase_jobs(jobs: QuerySet[Job]) -> None:
    """A running job's worker finds its row gone, and kills the child."""
    with transaction.atomic():
        files = dict(jobs.select_for_update(of=["self"]).values_list("id", "report_file"))
        Job.objects.filter(id__in=files).delete()
        transaction.on_commit(lambda: _delete(files.values()))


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


def _delete(names: Iterable[str]) -> None:
    for name in filter(None, names):
        default_storage.delete(name)
