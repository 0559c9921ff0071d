"""Using the pages through their addresses. The test plays the worker's part."""

import html
import re

from django.core.files.uploadedfile import SimpleUploadedFile

from jobs.tasks import run_job
from tests.samples import SLEEP


def send(client, text=SLEEP, name="my sleep.txt", form="search", **fields):
    return client.post(f"/{form}/", {"data": file_named(name, text), **fields})


def file_named(name, text):
    return SimpleUploadedFile(name, text if isinstance(text, bytes) else text.encode())


def finished(client, response):
    run_job(re.search(r"/jobs/([\w-]+)/", response.url)[1])
    return client.get(response.url)


def text_of(response):
    return html.unescape(response.content.decode())
