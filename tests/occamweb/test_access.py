"""Who may see what."""

import re

import pytest
from bs4 import BeautifulSoup
from django.core.management import CommandError, call_command
from django.test import Client
from django.urls import get_resolver

from jobs.models import Job, Owner, Proof, Token, Upload
from tests.mail_server import link
from tests.occamweb.pages import finished, send, sign_in, text_of, token_of, work

pytestmark = pytest.mark.django_db


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(each.pattern)
        yield from routes(each.url_patterns, route) if hasattr(each, "url_patterns") else [route]


def filled(route, **values):
    key, suffix = ("plot", "svg") if "figures" in route else ("models", "csv")
    values |= {
        "key": "validate" if "<path:key>" in route else key,
        "suffix": suffix,
        "number": 1,
        "question": 0,
    }
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).format(**values)


def test_a_stranger_gets_nothing_from_any_address_that_names_something(client, smtp):
    finished(client, send(client, batchOutput="me@example.org"))
    mine = token_of(client)
    Job.objects.update(error={"cause": "Too wide.", "option": "width", "suggestion": 2})
    job = Job.objects.get()
    names = {"job_id": job.id, "upload_id": job.upload_id, "token_id": Token.objects.get().id}
    names["other_id"] = job.id
    named = [route for route in routes() if "_id>" in route and not route.startswith("admin/")]
    assert len(named) > 15

    other = Client()
    send(other, name="other.txt")
    account = sign_in(Client(), smtp, "other@example.org")
    strangers = [(Client(), {}), (other, token_of(other)), (account, token_of(account))]
    for address in (filled(route, **names) for route in named):
        for stranger, headers in strangers:
            for method in (stranger.get, stranger.post, stranger.delete):
                assert method(address, headers=headers).status_code in (401, 404, 405), address
        of_other_jobs = "prepare|form|correct|count|rows|file|questions|follow|answer"
        of_other_jobs += "|beside/.*/(tables|figures)"
        if not re.search(rf"delete|revoke|uploads|jobs/.*/({of_other_jobs})\b", address):
            answers = {m(address, headers=mine).status_code for m in (client.get, client.post)}
            assert answers & {200, 302}, address
    for stranger, headers in strangers:
        for listing in (
            "/jobs/",
            "/jobs/active/",
            "/data/",
            "/search/",
            "/api/v1/jobs",
            "/api/v1/uploads",
        ):
            assert "my sleep" not in text_of(stranger.get(listing, headers=headers))
        assert "not available" in text_of(stranger.post("/search/", {"upload": job.upload_id}))
        assert "my sleep" not in text_of(stranger.get("/search/", {"upload": job.upload_id}))
        fields = {"action": "search", "upload": job.upload_id}
        assert stranger.post("/weboccam.cgi", fields, headers=headers).status_code == 400
        assert (
            stranger.get("/admin/jobs/job/", follow=True).redirect_chain[-1][0]
            == "/account/sign-in/"
        )


def test_a_share_link_shows_one_report_until_it_is_withdrawn(client):
    address = send(client).url
    work()
    client.post(address + "share/")
    shared = re.search(r"/shared/[\w-]+/", text_of(client.get(address)))[0]
    page = text_of(Client().get(shared))
    assert "Best models" in page
    assert address not in page
    files = set(re.findall(rf'"({shared}[^"]+)"', page))
    assert len(files) > 5
    assert all(Client().get(each).status_code == 200 for each in files)
    assert all(Client().get(shared + each).status_code == 404 for each in ("again/", "fit/1/"))
    client.post(address + "share/", {"withdraw": ""})
    assert {Client().get(each).status_code for each in (shared, *files)} == {404}


def test_signing_in_brings_the_jobs_of_the_browser_that_asked(client, smtp):
    job = send(client).url
    token = token_of(client)
    sign_in(client, smtp, "Me@Example.org")
    assert sign_in(Client(), smtp).get(job).status_code == 200
    assert client.get("/api/v1/jobs", headers=token).status_code == 401
    client.post("/account/sign-out/")
    assert client.get(job).status_code == 404


def test_a_link_signs_in_only_the_browser_that_opens_it_and_moves_no_jobs(client, smtp):
    opener = Client()
    askers, openers = send(client).url, send(opener).url
    client.post("/account/sign-in/", {"email": "me@example.org"})
    work()
    opener.post(link(smtp.awaited("me@example.org")))
    assert "Signed in as me@example.org" in text_of(opener.get("/jobs/"))
    assert "Signed in" not in text_of(client.get("/jobs/"))
    assert not Owner.account("me@example.org").jobs.exists()
    assert client.get(askers).status_code == 200
    opener.post("/account/sign-out/")
    assert opener.get(openers).status_code == 200


def test_a_link_works_once_and_a_scanner_does_not_spend_it(client, smtp):
    client.post("/account/sign-in/", {"email": "me@example.org"})
    work()
    address = link(smtp.awaited("me@example.org"))
    assert Client().head(address).status_code == Client().get(address).status_code == 200
    assert client.post(f"/prove/{Proof.objects.get().id.hex}.guess/").status_code == 404
    before = client.session.session_key
    assert client.post(address).status_code == 302
    assert client.session.session_key != before
    assert Client().post(address).status_code == 404


def test_an_old_link_is_dead(client, smtp):
    client.post("/account/sign-in/", {"email": "me@example.org"})
    work()
    Proof.objects.update(expires="2020-01-01T00:00Z")
    assert client.post(link(smtp.awaited("me@example.org"))).status_code == 404


def test_staff_see_and_kill_all_jobs_but_run_none(client, smtp):
    call_command("staff", "Boss@example.org")
    staff = sign_in(Client(), smtp, "boss@example.org")
    job = send(client).url
    assert "my sleep.txt" in text_of(staff.get("/jobs/active/"))
    for model in ("job", "upload", "owner", "mail"):
        assert staff.get(f"/admin/jobs/{model}/").status_code == 200
    assert staff.get(f"/admin/jobs/job/{Job.objects.get().id}/change/").status_code == 200
    assert staff.get(job + "again/").status_code == staff.post(job + "share/").status_code == 404
    staff.post(job + "stop/")
    assert Job.objects.get().state == "stopped"
    with pytest.raises(CommandError, match="is not staff"):
        call_command("staff", "bos@example.org", remove=True)
    call_command("staff", "boss@example.org", remove=True)
    assert staff.get("/admin/").status_code == 302


@pytest.mark.parametrize("model", [Job, Upload, Owner])
def test_the_admin_asks_before_it_deletes(client, smtp, model):
    call_command("staff", "boss@example.org")
    staff = sign_in(Client(), smtp, "boss@example.org")
    send(client)
    job, address = Job.objects.get(), f"/admin/jobs/{model.__name__.lower()}/"
    row = {Job: job, Upload: job.upload, Owner: job.owner}[model]
    asked = staff.post(address, {"action": "erase", "_selected_action": row.id, "index": 0})
    assert "1 job with" in text_of(asked)
    assert Job.objects.exists()
    form = BeautifulSoup(asked.content, "html.parser").select_one("#content form")
    staff.post(address, {each["name"]: each["value"] for each in form.select("input")})
    assert not Job.objects.exists()
    assert not model.objects.filter(id=row.id).exists()
