"""Using the pages through their addresses. The test plays the worker's part."""

import html
import re

from django.conf import settings
from django.core.files.uploadedfile import SimpleUploadedFile

from jobs.models import Job
from jobs.tasks import run_job, send_mail
from tests.mail_server import link
from tests.samples import SLEEP


def send(client, text=SLEEP, name="my sleep.txt", form="search", **fields):
    return client.post(f"/{form}/", {"data": file_named(name, text), **fields})


def file_named(name, text):
    return SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())


def work():
    while Job.objects.filter(state="queued").exists():
        run_job()
    send_mail()


def finished(client, response):
    work()
    return client.get(response.url)


def text_of(response):
    return html.unescape(response.content.decode())


def sign_in(client, smtp, address="me@example.org"):
    client.post("/account/sign-in/", {"email": address})
    work()
    assert client.post(link(smtp.to(address.lower(), "Sign in")[-1])).status_code == 302
    return client


def token_of(client):
    """As the header of a request."""
    page = text_of(client.post("/account/", {"name": "tests"}))
    return {"Authorization": "Bearer " + re.search(r'id="secret">(.*?)<', page)[1]}


def stored_files():
    return {path for path in settings.MEDIA_ROOT.rglob("*") if path.is_file()}
