import pytest
from django.test import Client

from engine.analyses.registry import ANALYSES
from tests.occamweb.pages import file_named, text_of, token_of, work
from tests.samples import SLEEP

pytestmark = pytest.mark.django_db


@pytest.fixture
def api(client):
    script = Client(enforce_csrf_checks=True, headers=token_of(client))
    script.upload = script.post("/api/v1/uploads", {"file": file_named("sleep.txt", SLEEP)}).json()[
        "id"
    ]
    script.submit = lambda **job: script.post(
        "/api/v1/jobs", {"analysis": "search", "upload": script.upload} | job, "application/json"
    )
    return script


MODEL_FILES = ("predict", "save-model", "export")


@pytest.mark.parametrize("analysis", ANALYSES)
def test_upload_submit_poll_and_download(client, api, analysis):
    described = {each["name"]: each for each in Client().get("/api/v1/analyses").json()}[analysis]
    options = {
        **{name: {} for name in ("check", "convert", "logistic", "smooth", "rules", "oda", "cta")},
        "interactions": {"top": 1},
        "validate": {"folds": 3, "options": {"models": "all"}},
        **{name: {"analysis": "fit", "options": {"models": ["IV:DZ"]}} for name in MODEL_FILES},
    }.get(analysis, {"models": ["IV:DZ"] if "fit" in analysis else "all"})
    assert options.keys() <= described["options"]["properties"].keys()
    second = {"second_upload": api.upload} if analysis in ("compare", "predict") else {}
    reply = api.submit(analysis=analysis, options=options, **second)
    address = f"/api/v1/jobs/{reply.json()['id']}"
    assert (reply.status_code, reply.json()["state"], reply.json()["place_in_queue"]) == (
        201,
        "queued",
        1,
    )
    assert api.get(f"{address}/report.csv").status_code == 409
    work()
    job = api.get(address).json()
    assert (job["state"], job["has_report"], job["error"]) == ("finished", True, None)
    assert api.get(f"{address}/report.json").json()["analysis"] == analysis
    assert job["headline"] in text_of(client.get("/jobs/"))
    assert client.get(f"/jobs/{job['id']}/again/", follow=True).status_code == 200
    assert job["has_file"] == (analysis in ("convert", *MODEL_FILES))
    assert api.get(f"{address}/file").status_code == (200 if job["has_file"] else 404)


def test_a_recipe(api):
    reply = api.submit(recipe={"where": 'Shift != "day"'})
    work()
    assert "Sample Size,304" in text_of(api.get(f"/api/v1/jobs/{reply.json()['id']}/report.csv"))
    for wrong in ({"bins": {"Shift": "x"}}, {"were": ""}, {"iv": "Shift"}):
        assert api.submit(recipe=wrong).status_code == 400
    assert api.submit(analysis="validate", options={"options": {"width": "3"}}).status_code == 400


def test_kill_and_delete(api):
    address = f"/api/v1/jobs/{api.submit().json()['id']}"
    assert api.post(f"{address}/kill").json()["state"] == "stopped"
    assert api.delete(address).status_code == 204
    assert api.get("/api/v1/jobs").json()["count"] == 0
    assert api.delete(f"/api/v1/uploads/{api.upload}").status_code == 204
    assert api.submit().status_code == 404


def test_held_mail_comes_with_its_code(api):
    job = api.submit(email="me@example.org", subject="a\0b").json()
    assert (job["mail"]["fate"], len(job["confirmation_code"])) == ("held", 6)


@pytest.mark.parametrize(
    ("job", "option"),
    [
        ({"analysis": "guess"}, "analysis"),
        ({"upload": "1"}, "upload"),
        ({"option": {}}, "option"),
        ({"options": {"wdith": 3}}, "options"),
        ({"options": {"width": 0}}, "width"),
        ({"options": {"all_columns": "no"}}, "all_columns"),
        ({"options": {"start": "a\0"}}, "options"),
        ({"analysis": "fit", "options": {"models": "IV:DZ"}}, "models"),
        ({"analysis": "compare", "function_values": True}, "function_values"),
        ({"email": "me"}, "email"),
    ],
)
def test_a_wrong_request_names_what_is_wrong(api, job, option):
    reply = api.submit(**job)
    assert (reply.status_code, reply.json()["option"]) == (400, option)


def test_a_browsers_cookie_is_no_token(client, api):
    assert client.get("/api/v1/jobs").status_code == 401
    assert "sessionid" not in api.cookies
    assert "/api/v1/jobs/{job_id}/kill" in Client().get("/api/v1/openapi.json").json()["paths"]


def test_a_page_past_all_reason_is_refused(api):
    assert api.get("/api/v1/jobs", {"offset": 10**30}).json()["option"] == "offset"


def test_a_question_has_settings_that_answer_it(api):
    text = "cups,ill\n" + "none,y\n1,n\n2,n\n" * 5
    upload = api.post("/api/v1/uploads", {"file": file_named("a.csv", text)}).json()["id"]

    def ended(**job):
        address = "/api/v1/jobs/" + api.submit(upload=upload, **job).json()["id"]
        work()
        return api.get(address).json()

    (question,) = ended()["error"]["questions"]
    assert (question["line"], question["answers"][0]["settings"]) == (2, {"zero": ["cups=none"]})
    assert {ended(recipe=each["settings"])["state"] for each in question["answers"]} == {"finished"}
