"""Using the pages through their addresses. The test plays the worker's part."""

import html
import re

from bs4 import BeautifulSoup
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


def filled_in(response, words):
    """The address and the values that a browser would send, from the form that has these words."""
    page = BeautifulSoup(response.content, "html.parser")
    form = next(each for each in page.find_all("form") if words in str(each))
    values = {}
    for control in form.select("input[name]:not([type=file]), select, textarea"):
        if control.name == "select":
            value = (control.find(selected=True) or control.option)["value"]
        elif control.get("type") in ("checkbox", "radio"):
            value = control.get("value", "on") if control.has_attr("checked") else None
        else:
            value = control.get("value", control.text.strip())
        if value is not None:
            values.setdefault(control["name"], []).append(value)
    return form["action"], values
