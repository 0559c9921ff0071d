"""Cached data, earlier uploads, quotas, deleting and expiry."""

import gzip
from datetime import timedelta
from pathlib import Path

import pytest
from django.test import Client
from django.utils import timezone

import occam
from jobs.deletion import erase_expired
from jobs.models import Job, Owner, Upload
from tests.mail_server import link
from tests.occamweb.pages import (
    file_named,
    finished,
    send,
    sign_in,
    stored_files,
    text_of,
    token_of,
    work,
)
from tests.samples import SLEEP, read, zipped

pytestmark = pytest.mark.django_db(transaction=True)
DECLARATIONS, ROWS = SLEEP.split(":data\n")
TEST = "no day 0 3\nyes dawn 1 2\n"


def send_parts(client, form="search", decls=DECLARATIONS, **parts):
    files = {k: file_named(f"my {k}.txt", v) for k, v in parts.items() if k in ("data", "test")}
    fields = {"cached": "true", "decls": file_named("decls.txt", decls), "printoptions": "y"}
    return client.post(f"/{form}/", fields | parts | files)


def cached_name(stem):
    return Upload.objects.get(name=stem).cached_name


@pytest.mark.parametrize("form", ["search", "fit", "sb-search", "sb-fit"])
def test_parts_give_what_the_whole_file_gives(client, form):
    model = {"model": "DSZ"} if "fit" in form else {}
    parts = {"data": gzip.compress(f"# rows\r\n:data\r\n{ROWS}".encode("utf-16")), "test": TEST}
    whole = send(client, f"{SLEEP}:test\n{TEST}", "my data.txt", form, printoptions="y", **model)
    uploaded = send_parts(client, form, **parts, **model)
    names = {"testrefr": cached_name("my test.txt")}
    names["refr"] = Upload.objects.get(kind="rows", name="my data.txt").cached_name
    named = send_parts(client, form, **names, **model)
    assert names["refr"] in text_of(finished(client, named))
    reports = {client.get(each.url + "report.csv").content for each in (whole, uploaded, named)}
    assert len(reports) == 1
    assert b"Sample Size (test),5" in reports.pop()
    assert Upload.objects.count() == 4


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"data": ROWS.replace("60", "6O")}, "Line 3: In my data.txt: The count"),
        ({"data": ":data\n" + ROWS, "test": "# held out\nno day 1 x\n"}, "Line 2: In my test.txt:"),
        ({"data": ROWS, "decls": DECLARATIONS.replace("3,1", "3,9")}, "Line 4: In decls.txt:"),
        ({"refr": "unknown.txt"}, "no cached rows of that name"),
        ({}, "Choose a data file, or give a cached data name"),
    ],
)
def test_a_fault_names_its_part(client, parts, message):
    response = send_parts(client, **parts)
    assert message in text_of(
        finished(client, response) if response.status_code == 302 else response
    )


def test_a_cached_name_works_only_for_its_owner(client):
    send_parts(client, data=ROWS)
    name = cached_name("my data.txt")
    assert "no cached rows" in text_of(send_parts(Client(), refr=name))
    fields = {"action": "search", "cached": "true", "refr": name}
    reply = client.post("/weboccam.cgi", fields | {"decls": file_named("d.txt", DECLARATIONS)})
    assert reply.status_code == 400


def test_an_earlier_upload_is_not_parsed_again_unless_its_copy_is_lost(client):
    text = SLEEP.replace(":data", ":search-levels 1\n:data") + f":test\n{TEST}"
    finished(client, send(client, text, "test.txt"))
    upload = Upload.objects.get()
    original, path = upload.file.read(), upload.file.path
    for content, lose_copy in ((b"spoiled", False), (original, True)):
        with open(path, "wb") as file:  # noqa: PTH123
            file.write(content)
        if lose_copy:
            upload.parsed.storage.delete(upload.parsed.name)
        fields = {"upload": upload.id, "model": "IV:SZ", "printoptions": "y"}
        response = client.post("/fit/", fields)
        work()
        expected = occam.fit(read(text), "IV:SZ", graph=False).to_csv()
        assert client.get(response.url + "report.csv").content.decode("utf-8-sig") == expected


def test_a_parsed_copy_is_used_only_for_the_same_reading(client):
    finished(client, send(client))
    again = finished(client, send(client, functionvalues="y"))
    assert "Function values have no sample size" in text_of(again)
    for _ in range(2):
        pairs = send(client, zipped({"xA": SLEEP, "xB": SLEEP}), "pairs.zip", "compare")
        assert "differ by 0.0" in text_of(finished(client, pairs))
    as_one = client.post("/search/", {"upload": Upload.objects.get(name="pairs.zip").id})
    assert "exactly one data file" in text_of(finished(client, as_one))


def test_compare_takes_two_earlier_uploads(client):
    send(client), send_parts(client, data=ROWS)
    first, second = (Upload.objects.get(kind=kind).id for kind in ("file", "joined"))
    page = text_of(
        finished(client, client.post("/compare/", {"upload": first, "second_upload": second}))
    )
    assert "Compare of my sleep.txt and my data.txt" in page
    assert "differ by 0.0" in page


def test_deleting_takes_the_files_too(client):
    before = stored_files()
    job = send(client).url
    send_parts(client, data=ROWS, test=TEST)
    work()
    assert client.get(job + "delete/").status_code == 200
    assert Job.objects.count() == 2
    client.post(job + "delete/")
    client.post(f"/data/{Upload.objects.get(name='my data.txt').id}/delete/")
    assert sorted(Upload.objects.values_list("name", flat=True)) == ["my sleep.txt", "my test.txt"]
    assert not Job.objects.exists()
    assert len(stored_files() - before) == 3
    client.post("/account/delete/")
    assert (stored_files(), Owner.objects.count()) == (before, 0)


def test_only_what_no_account_owns_and_nobody_uses_expires(client, smtp, limit):
    limit(retention_days=30)
    users = {name: Client() for name in ("idle", "viewed", "account", "running")}
    sign_in(users["account"], smtp)
    jobs = {name: send(user, name=name).url for name, user in users.items()}
    work()
    Job.objects.filter(upload__name="running").update(state="running")
    assert "Unless it is used, this is deleted on" in text_of(users["idle"].get(jobs["idle"]))
    assert "after 30 days without use" in text_of(client.get("/search/"))
    assert "Deleted on" in text_of(users["idle"].get("/data/"))
    assert "kept until you delete it" in text_of(users["account"].get(jobs["account"]))
    Upload.objects.update(used=timezone.now() - timedelta(31))
    users["viewed"].get(jobs["viewed"])
    limit(retention_days=0)
    erase_expired()
    assert Upload.objects.count() == 4
    limit(retention_days=30)
    files = stored_files()
    erase_expired()
    assert set(Upload.objects.values_list("name", flat=True)) == {"viewed", "account", "running"}
    assert len(files - stored_files()) == 3


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"active_jobs": 1}, "1 jobs queued or running, for everyone at your network address"),
        ({"storage_mb": 0.0004}, "The limit for stored data is 0.0004 MB"),
        ({"jobs_per_minute": 1}, "1 uploads a minute"),
        ({"mails_per_day": 1}, "1 emails a day"),
    ],
)
def test_quotas_count_for_each_client_address(limit, limits, message, monkeypatch):
    monkeypatch.setattr(timezone, "now", lambda now=timezone.now(): now)  # noqa: B008
    limit(**limits)
    assert send(Client(), batchOutput="me@example.org").status_code == 302
    refused = send(Client(), batchOutput="me@example.org")
    assert (refused.status_code, message in text_of(refused)) == (429, True)
    assert send(Client(REMOTE_ADDR="192.0.2.7"), batchOutput="me@example.org").status_code == 302


def test_the_rate_of_requests(client, limit):
    limit(requests_per_minute=3)
    replies = [client.get("/limits/") for _ in range(8)]
    assert replies[0].status_code == 200
    assert "ERROR: The limit is 3 requests a minute.\n" in map(text_of, replies)
    assert client.get("/health/").status_code == 200


def test_too_many_variables(client, limit):
    limit(variables=2)
    assert "declares 3 variables, and the limit is 2" in text_of(finished(client, send(client)))


def test_cached_rows_have_one_parsed_copy_whatever_the_declarations(client):
    before = stored_files()
    for title in ("One", "Two", "Three"):
        finished(client, send_parts(client, decls=f"# {title}\n{DECLARATIONS}", data=ROWS))
    assert len([path for path in stored_files() - before if "parsed" in path.parts]) == 1


def test_a_refused_script_leaves_nothing(client, limit):
    limit(upload_mb=0.001)
    files = {"data": file_named("a.txt", SLEEP), "second": file_named("b.txt", SLEEP * 9)}
    assert client.post("/weboccam.cgi?action=compare", files).status_code == 413
    assert not Upload.objects.exists()
    broken = client.generic("POST", "/weboccam.cgi", b"x", "multipart/form-data")
    assert (broken.status_code, text_of(broken)[:6]) == (400, "ERROR:")


def test_a_script_with_a_token_that_hangs_up_stops_its_job(client):
    fields = {"action": "search", "data": file_named("a.txt", SLEEP)}
    gone = {"waitress.client_disconnected": lambda: True}
    client.post("/weboccam.cgi", fields, headers=token_of(client), **gone)
    assert Job.objects.get().state == "stopped"


def test_deleting_everything_includes_what_was_set_aside(client, smtp):
    send(client)
    Client().post("/account/sign-in/", {"email": "me@example.org"})
    work()
    client.post(link(smtp.awaited("me@example.org")))
    client.post("/account/delete/")
    assert not Upload.objects.exists()


def test_a_report_whose_file_is_lost_says_so_and_can_be_run_again(client):
    address = send(client).url
    work()
    job = Job.objects.get()
    job.report_file.storage.delete(job.report_file.name)
    page = text_of(client.get(address))
    assert "file is missing" in page
    assert "Change settings and run again" in page
    assert client.get(address + "report.csv").status_code == 404
    assert client.get(f"/shared/{job.shared()}/").status_code == 404


@pytest.mark.parametrize("damage", ["emptied", "cut short", "deleted"])
def test_a_lost_report_or_upload_gives_a_message_and_can_be_sent_again(client, damage):
    address, token = send(client).url, token_of(client)
    work()
    job = Job.objects.get()
    for path in (Path(each.path) for each in (job.report_file, job.upload.file, job.upload.parsed)):
        if damage == "deleted":
            path.unlink()
        else:
            path.write_bytes(path.read_bytes()[: -20 if damage == "cut short" else 0])
    assert "missing from the server, or damaged" in text_of(client.get(address))
    assert (
        "damaged" in client.get(f"/api/v1/jobs/{job.id}/report.csv", headers=token).json()["cause"]
    )
    assert client.get(address + "report.csv").status_code == 404
    again = client.post("/search/", {"upload": job.upload_id})
    assert "Send the file again" in text_of(finished(client, again))
    assert "Download CSV" in text_of(finished(client, send(client)))
