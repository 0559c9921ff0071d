"""Data sets, the log, reports side by side, and deleting. The test plays the worker's part."""

import re

import pytest
from bs4 import BeautifulSoup
from django.test import Client

from jobs.models import Job, Owner, Token
from tests.mail_server import link
from tests.occamweb.pages import (
    file_named,
    filled_in,
    finished,
    send,
    sign_in,
    text_of,
    token_of,
    work,
)
from tests.samples import SLEEP

pytestmark = pytest.mark.django_db(transaction=True)


def run(client, text=SLEEP, name="sleep.txt", form="search", **fields):
    """The job of a form that was sent as a browser would, with these changes."""
    _, values = filled_in(client.get(f"/{form}/"), "Data File")
    finished(client, send(client, text, name, form, **values | fields))
    return Job.objects.latest("created")


def lines(client, address="/jobs/", **query):
    page = BeautifulSoup(client.get(address, query).content, "html.parser")
    return [" ".join(each.text.split()) for each in page.select(".lines > li")]


def api_job(client, headers, **job):
    made = client.post("/api/v1/jobs", job, "application/json", headers=headers)
    assert made.status_code == 201, made.content
    work()
    return Job.objects.get(id=made.json()["id"])


def test_each_line_of_the_log_has_the_answer_and_what_is_not_the_default(client):
    run(client)
    run(
        client,
        searchtype="all",
        searchwidth=5,
        batchOutput="a@example.org",
        emailSubject="Second try",
    )
    changed, plain = lines(client)
    assert "predict Poor sleep" in plain
    assert "Default settings" in plain
    assert "models all; width 5" in changed
    assert "“Second try”" in changed


def test_the_log_is_searched_filtered_and_sorted(client):
    first, second = run(client), run(client, name="Ärzte.txt", searchwidth=5)
    failed = run(client, SLEEP.replace("60", "6O"), "bad.txt", "fit", model="top")
    client.post(f"/jobs/{first.id}/label/", {"name": " For the  <b>paper</b> "})
    client.post(f"/jobs/{second.id}/label/", {"starred": "yes"})

    def found(**query):
        return [job.id for job, _ in client.get("/jobs/", query).context["lines"]]

    assert found(q="PAPER") == [first.id]
    assert found(q="ärzte width 5") == found(starred="on") == [second.id]
    assert found(q="not a number") == found(state="failed") == found(analysis="fit") == [failed.id]
    assert found(q="predict", sort="oldest") == [first.id, second.id]
    assert found(sort="data") == [failed.id, first.id, second.id]
    assert found(sort="nonsense", state="\0", q="\0") == found()
    assert "For the <b>paper</b>" in lines(client, q="paper")[0]


def test_the_api_names_stars_and_finds_jobs(client):
    upload, headers = run(client).upload, token_of(client)
    job = api_job(client, headers, analysis="search", upload=str(upload.id), name="Mine")
    changed = client.patch(
        f"/api/v1/jobs/{job.id}", {"starred": True}, "application/json", headers=headers
    )
    assert (changed.json()["name"], changed.json()["starred"]) == ("Mine", True)
    for query in ({"q": "mine"}, {"starred": True}):
        items = client.get("/api/v1/jobs", query, headers=headers).json()["items"]
        assert [each["id"] for each in items] == [str(job.id)]


def test_files_of_one_name_are_one_data_set_and_a_pair_is_none(client):
    first = run(client)
    second = run(client, SLEEP.replace("60", "61"), searchtype="all")
    run(client, name="other.txt", form="compare", second=file_named("sleep.txt", SLEEP))
    assert [line.split()[0] for line in sorted(lines(client, "/data/"))] == [
        "other.txt",
        "sleep.txt",
    ]
    page = client.get(f"/data/{first.upload_id}/")
    assert page.context["data_set"].versions == [second.upload, first.upload]
    assert len(page.context["lines"]) == 3
    assert "version 2" in lines(client, f"/data/{first.upload_id}/")[1]
    offered = BeautifulSoup(client.get("/compare/").content, "html.parser").select(
        "#id_upload option"
    )
    assert {each.text for each in offered} == {
        "None",
        "other.txt",
        "sleep.txt (version 1)",
        "sleep.txt (version 2)",
    }
    assert b"".join(client.get(f"/data/{first.upload_id}/file")) == SLEEP.encode()


def test_the_best_model_so_far_is_that_of_the_best_dbic_by_any_reference(client):
    run(client, form="fit", model="IV:DZ")
    searched = run(client, searchtype="all", refmodel="top")
    run(client, form="fit", model="top")
    ((best, job),) = client.get(f"/data/{searched.upload_id}/").context["best"]
    expected = run(client, searchtype="all").report().tables["best_bic"].records[0]
    assert (job, best.name, best.bic) == (
        searched,
        expected["name"],
        pytest.approx(expected["bic"]),
    )


def test_two_reports_are_set_side_by_side(client):
    first, second = run(client), run(client, searchtype="all")
    page = client.get("/jobs/side-by-side/", {"job": [second.id, first.id]}, follow=True)
    report = page.context["report"]
    assert list(report.tables["settings"].rows) == [("models", "(default)", "all")]
    assert report.tables["answers"].rows[0] == (first.headline, second.headline)
    only_second = next(x for x in report.tables["of_models"].records if x["name"] == "IV:DZ:SZ")
    assert (only_second["level_first"], only_second["level_second"]) == (None, 2)
    address = f"/jobs/{first.id}/beside/{second.id}/report.csv"
    assert (
        client.get(address).content
        == client.get(f"/api/v1{address}", headers=token_of(client)).content
    )
    assert "Tick two" in text_of(client.get("/jobs/side-by-side/", {"job": first.id}, follow=True))
    stranger = Client()
    assert stranger.get(f"/jobs/{run(stranger).id}/beside/{first.id}/").status_code == 404


def test_several_jobs_are_deleted_after_a_page_that_says_what_goes(client):
    kept, shared, other = run(client), run(client), run(client)
    strangers = run(Client())
    shared.shared()
    address = f"/jobs/delete/?job={shared.id}&job={other.id}&job={strangers.id}&next=/jobs/?q=sleep"
    asked = text_of(client.get(address))
    assert all(each in asked for each in ("Delete 2 jobs?", "2 reports", "1 share link"))
    assert 'href="/jobs/?q=sleep">Cancel' in asked
    assert client.post(address).url == "/jobs/?q=sleep"
    assert set(Job.objects.all()) == {kept, strangers}
    assert client.get(address).status_code == 200
    assert "You deleted this" in text_of(client.get(f"/jobs/{other.id}/"))
    assert client.post(f"/jobs/{kept.id}/delete/?next=//example.org").url == "/jobs/"


def test_back_leads_to_the_data_once_the_job_before_is_gone(client):
    job = run(client)
    made = client.post(f"/jobs/{job.id}/make/export/")
    assert f'href="/jobs/{job.id}/">Back' in text_of(finished(client, made))
    client.post(f"/jobs/{job.id}/delete/")
    assert (
        client.get(re.search(r'href="([^"]*)">Back', text_of(client.get(made.url)))[1]).status_code
        == 200
    )


def test_a_page_that_is_sent_twice_makes_one_job_one_mail_and_one_token(client, smtp):
    _, values = filled_in(client.get("/search/"), "Data File")
    values |= {"batchOutput": "me@example.org"}
    twin = Client()  # the second click of a first visit has no session yet
    twin.cookies["csrftoken"] = client.cookies["csrftoken"].value
    assert send(client, **values).url == send(twin, **values).url == send(client, **values).url
    work()
    assert (
        Job.objects.count(),
        Owner.objects.count(),
        len(smtp.to("me@example.org", "Confirm")),
    ) == (1, 1, 1)
    assert send(client, **values | {"searchwidth": 2}).url != send(client, **values).url

    address, values = filled_in(client.get("/account/"), "Make a token")
    pages = [text_of(client.post(address, values | {"name": "mine"})) for _ in range(2)]
    assert (['id="secret"' in page for page in pages], Token.objects.count()) == ([True, False], 1)


def test_a_script_s_job_is_run_again_as_it_was(client):
    upload, headers = run(client).upload, token_of(client)
    options = {"models": ["IV:DZ", "top"], "graph": False, "threshold": 0.3}
    recipe = {"where": "Shift != 'day'"}
    job = api_job(
        client, headers, analysis="fit", upload=str(upload.id), options=options, recipe=recipe
    )
    address, values = filled_in(client.get(f"/jobs/{job.id}/again/"), "Data File")
    finished(client, client.post(address, values))
    again = Job.objects.latest("created")
    assert again != job
    assert (
        client.get(f"/jobs/{again.id}/report.csv").content
        == client.get(f"/jobs/{job.id}/report.csv").content
    )


def test_a_sign_in_says_whose_jobs_are_shown(client, smtp):
    run(client)
    sign_in(client, smtp)
    assert "have joined that account" in text_of(client.get("/jobs/"))
    sign_in(client, smtp, "two@example.org")
    assert "no longer those of me@example.org" in text_of(client.get("/jobs/"))
    run(other := Client())
    client.post("/account/sign-in/", {"email": "two@example.org"})
    work()
    address = link(smtp.to("two@example.org", "Sign in")[-1])
    assert "did not join it" in text_of(other.post(address, follow=True))
    assert other.get(address).status_code == 302


def test_a_job_that_staff_killed_says_so(client, smtp):
    waiting, own = send(client), send(client)
    staff = sign_in(Client(), smtp, "staff@example.org")
    Owner.objects.filter(email="staff@example.org").update(is_staff=True)
    Job.objects.update(state="queued", report_file="")
    staff.post(waiting.url + "stop/")
    client.post(own.url + "stop/")
    assert ["staff killed" in text_of(client.get(x.url)) for x in (waiting, own)] == [True, False]
    assert sum("Killed by staff" in line for line in lines(client)) == 1


@pytest.mark.parametrize(
    ("method", "address", "status"),
    [
        ("get", "nowhere", 404),
        ("get", "jobs/7", 404),
        ("put", "jobs", 405),
        ("post", "jobs", 400),
        ("get", "jobs?sort=x", 400),
        ("post", "archives", 400),
    ],
)
def test_every_error_of_the_api_has_a_cause(client, method, address, status):
    reply = getattr(client, method)(f"/api/v1/{address}", headers=token_of(client))
    assert (reply.status_code, bool(reply.json()["cause"])) == (status, True)


def test_so_do_a_refusal_by_rate_and_a_fault_of_ours(client, limit):
    headers = token_of(client)
    Job.objects.filter(id=(job := run(client)).id).update(analysis="gone")
    client.raise_request_exception = False
    reply = client.get(f"/api/v1/jobs/{job.id}/repeat", headers=headers)
    assert (reply.status_code, "server's log" in reply.json()["cause"]) == (500, True)
    limit(requests_per_minute=1)
    replies = [client.get("/api/v1/jobs", headers=headers) for _ in range(3)]
    assert replies[-1].json() == {"cause": "The limit is 1 requests a minute."}


def test_an_address_that_the_mail_server_refuses_is_said_to_be(client, smtp):
    assert "Look in your mail" in text_of(
        client.post("/account/sign-in/", {"email": "nobody@example.org"})
    )
    job = run(client, batchOutput="nobody@example.org")
    for address in ("/account/sign-in/sent/", f"/jobs/{job.id}/", f"/jobs/{job.id}/mail/"):
        assert re.search(
            r"(could not|No link could) be sent.*code 550", text_of(client.get(address)), re.S
        )
