"""Accepting uploads and jobs."""

import json
from datetime import timedelta
from typing import Any
from uuid import UUID, uuid4, uuid5

from django.core.files import File
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from engine.errors import shorten
from jobs import quotas
from jobs.models import Job, Mail, Owner, Proof, Upload
from jobs.models.job import REQUEST_VERSION, Purpose
from jobs.models.mail import Fate
from jobs.models.proof import CONFIRMATION_LASTS, SIGN_IN_LASTS
from jobs.models.upload import Kind
from jobs.tasks import call, run_job, send_mail


def store(owner: Owner, file: "File[bytes]", **fields: object) -> Upload:
    quotas.check_upload(owner, file.size)
    return Upload.store(owner, file.name or "data", file, **fields)


def pair(owner: Owner, first: Upload, second: Upload) -> Upload:
    """The upload that stands for these two together, which is made if there is none."""
    name = f"{shorten(first.title, 100)} and {shorten(second.title, 100)}"
    fields = {"owner": owner, "kind": Kind.PAIR, "first": first, "second": second}
    return Upload.objects.filter(**fields).first() or Upload.objects.create(name=name, **fields)


def submit(
    upload: Upload,
    analysis: str,
    reading: dict[str, Any],
    options: dict[str, Any],
    typed: dict[str, Any],
    address: str = "",
    subject: str = "",
    *,
    purpose: Purpose = Purpose.SCRIPT,
    follows: UUID | None = None,
    once: str = "",
) -> Job:
    """Queue a job. Its result is mailed to any address that is the owner's, or gets confirmed.

    The same request from the page that `once` stands for, as by a double click, gets the same job.
    """
    owner, address = upload.owner, address.lower()
    request = {"version": REQUEST_VERSION, "reading": reading, "options": options}
    asked = [once, _contents(upload), analysis, request, address, subject]
    submission = uuid5(owner.id, json.dumps(asked, sort_keys=True)) if once else uuid4()
    if once and (earlier := Job.objects.filter(submission=submission).first()):
        return earlier
    quotas.check_job(owner, mailed=bool(address))
    fields = {"owner": owner, "upload": upload, "analysis": analysis, "request": request}
    fields |= {"typed": typed, "purpose": purpose, "follows": follows}
    with transaction.atomic():
        upload.touch()
        job, is_new = Job.objects.get_or_create(submission=submission, defaults=fields)
        if address and is_new:
            proved = address == owner.email
            subject = shorten(" ".join(subject.split()), 199)
            fate = Fate.WAITING if proved else Fate.HELD
            Mail.objects.create(job=job, address=address, subject=subject, fate=fate)
            if not proved:
                ask_to_confirm(job, address)
        call(run_job)
    return job


def _contents(upload: Upload) -> list[Any]:
    """What it is made of. A file that is sent twice at once is stored twice."""
    return [upload.name, upload.digest, *map(_contents, upload.parts)]


def ask_to_confirm(job: Job, address: str) -> bool:
    """Mail a link that releases the job's mail. Returns False if the address has had too many."""
    if not quotas.allows_link("confirm", address):
        return False
    with transaction.atomic():
        Proof.objects.filter(job=job).delete()
        _mail_link(address, job.owner, job, CONFIRMATION_LASTS)
    return True


def ask_to_sign_in(asker: Owner, address: str) -> None:
    quotas.check_mail(asker.party)
    if not quotas.allows_link("sign in", address.lower()):
        raise quotas.QuotaError(quotas.TOO_MANY_LINKS)
    with transaction.atomic():
        _mail_link(address.lower(), asker, None, SIGN_IN_LASTS)


def release(mail: QuerySet[Mail]) -> None:
    """Let held mail go, since its address is now proved."""
    if mail.filter(fate=Fate.HELD).update(fate=Fate.WAITING):
        call(send_mail)


def _mail_link(address: str, asker: Owner, job: Job | None, lasts: timedelta) -> None:
    proof = Proof.objects.create(
        email=address, asker=asker, job=job, expires=timezone.now() + lasts
    )
    Mail.objects.create(proof=proof, address=address)
    call(send_mail)
