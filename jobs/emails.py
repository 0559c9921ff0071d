"""What each kind of mail says. All of it is plain text."""

from email.encoders import encode_base64
from email.mime.base import MIMEBase
from urllib.parse import urlsplit

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string
from django.urls import reverse

from engine.errors import OccamError
from engine.report.csv_format import FILE_ENCODING, to_csv
from engine.report.redaction import rows_with_few_cases
from engine.report.zip_format import file_stem, graph_files
from jobs.limits import MEGABYTE
from jobs.models import Job, Mail, Proof

_BYTES_IN_A_NAME = 300  # each may take three characters, on one line of at most 998


def letter(mail: Mail, attach: bool = True) -> EmailMessage:
    """The message for a mail's row: a job's result, or a link."""
    if mail.job:
        return _result(mail, mail.job, attach)
    assert mail.proof, "a mail is about a job or a proof"
    return _link(mail, mail.proof)


def _link(mail: Mail, proof: Proof) -> EmailMessage:
    """A mail with a one-time link. Its address is unproved, so it has none of a sender's text."""
    link = settings.SITE_URL + reverse("prove", args=[proof.token])
    if proof.job_id:
        return _message(mail, "Confirm your address for OCCAM results", "confirm", link=link)
    return _message(mail, "Sign in to occamweb", "sign_in", link=link)


def _result(mail: Mail, job: Job, attach: bool) -> EmailMessage:
    report, files = job.public_report(), {}
    stem = file_stem(job.upload.stem).encode()[:_BYTES_IN_A_NAME].decode(errors="ignore")
    if report and attach:
        heading = [["Subject line:", mail.subject]] if mail.subject else []
        files = {
            f"{stem}.csv": to_csv(report, heading).encode(FILE_ENCODING),
            **graph_files(report),
        }
    if 0 < settings.LIMITS.attachment_mb * MEGABYTE < sum(map(len, files.values())):
        files = {}
    message = _message(
        mail,
        f"OCCAM Results: {mail.subject or f'{stem}.csv'}",
        "result",
        job=job,
        attached=bool(files),
        cause=OccamError(**job.error).discreet if job.error else "",
        headline=report.headline if report else "",
        few=rows_with_few_cases(report) if report else 0,
        page=settings.SITE_URL + reverse("job", args=[job.id]),
        link=settings.SITE_URL + reverse("shared", args=[job.shared()]) if report else "",
    )
    for name, content in files.items():
        message.attach(_attachment(name, content))
    return message


def _attachment(name: str, content: bytes) -> MIMEBase:
    """An attachment in base64, which keeps a long line of a table whole."""
    part = (
        MIMEBase("text", "csv", charset="utf-8")
        if name.endswith(".csv")
        else MIMEBase("application", "pdf")
    )
    part.set_payload(content)
    encode_base64(part)
    part.add_header("Content-Disposition", "attachment", filename=name)
    return part


def _message(mail: Mail, subject: str, template: str, **context: object) -> EmailMessage:
    body = render_to_string(f"mail/{template}.txt", context | {"site": settings.SITE_URL})
    headers = {
        # Always the same, so that a copy sent after a crash is known for one.
        "Message-ID": f"<{mail.id}@{urlsplit(settings.SITE_URL).hostname}>",
        "Auto-Submitted": "auto-generated",
    }
    return EmailMessage(subject, body, to=[mail.address], headers=headers)
