"""The form of Rules, with each kind of input."""

import json

import pytest

import occam
from jobs.models import Upload
from tests.engine.data.test_items import DATA, NAMES
from tests.occamweb.pages import file_named, send, stored_files, text_of, token_of, work
from tests.occamweb.test_preparation import CSV, FRAME, followed, newest, press

pytestmark = pytest.mark.django_db(transaction=True)

LIST = "tea,milk\n" * 30 + "tea\n" * 5 + "<b>beer</b>,=nuts,jam\n" * 20


def test_an_item_list_needs_no_preparation_and_its_items_stay_text(client):
    send(client, LIST, "shop.itl", "rules")
    work()
    page = client.get(f"/jobs/{newest('rules').id}/")
    assert b"&lt;b&gt;beer" in page.content
    assert b"<b>beer" not in page.content
    assert b",'=nuts," in client.get(f"/jobs/{newest('rules').id}/report.csv").content
    assert "Only Rules reads an item list" in followed(
        client, client.post("/search/", {"upload": Upload.objects.get().id})
    )


def test_an_item_list_that_was_read_as_a_table_offers_the_way_out(client):
    page = followed(client, send(client, LIST, "shop.csv", "rules"))
    upload = Upload.objects.get().id
    assert f'href="/rules/?upload={upload}&item_list=on"' in page
    assert client.get(f"/rules/?upload={upload}&item_list=on").context["form"]["item_list"].value()
    assert "Of the 20 cases" in followed(
        client, client.post("/rules/", {"upload": upload, "item_list": "on"})
    )


def test_a_table_and_its_holdout_file_take_the_preparation(client):
    second = file_named("more.csv", FRAME[:100].to_csv(index=False))
    settings = {"contrast": "ill", "tests": ["positive", "partial"], "rank_by": "lift", "m": 2}
    followed(client, send(client, CSV, "cohort.csv", "rules", second=second, **settings))
    assert "on 100 holdout cases" in followed(client, press(client, "on", {"site": "predictor"}))
    expected = occam.rules(FRAME, holdout_file=FRAME[:100], **settings)
    rows = newest("rules").report().tables["holdout"].rows
    assert rows == json.loads(json.dumps(expected._report.tables["holdout"].rows))
    again = client.get(f"/jobs/{newest('rules').id}/again/").context["form"]
    assert (again["tests"].value(), again["contrast"].value()) == (["positive", "partial"], ["ill"])
    assert not again.errors


def test_names_data_and_holdout_go_together_and_are_deleted_together(client):
    before = stored_files()
    files = {"names": file_named("shop.txt", NAMES), "second": file_named("more.data", DATA * 3)}
    page = followed(client, send(client, DATA * 9, "shop.data", "rules", **files))
    assert "Age<18" in page
    assert "on 12 holdout cases" in page
    for upload in Upload.objects.filter(kind="file"):
        client.post(f"/data/{upload.id}/delete/")
    assert stored_files() == before


@pytest.mark.parametrize(
    ("fields", "field", "message"),
    [
        ({"itemsets": "itemsets", "rank_by": "lift"}, "rank_by", "one of leverage, coverage"),
        ({"tests": ["positive", "lift"], "holdout": "on"}, "tests", "needs a minimum lift"),
        ({"tests": ["partial"]}, "tests", "need holdout cases"),
        ({"rhs": "tea; mlk"}, "rhs", 'Did you mean "milk"'),
        ({"top": 0}, "top", "from 1 to 100,000"),
    ],
)
def test_errors_stand_beside_their_fields(client, fields, field, message):
    response = send(client, LIST, "shop.itl", "rules", **fields)
    if response.status_code == 302:
        work()
        response = client.get(response.url)
    assert message in " ".join(response.context["form"].errors[field])
    assert message in text_of(response)
    assert response.context["form"]["tests"].value() == fields.get("tests") or "tests" not in fields


def test_the_api_takes_a_list_and_a_names_file(client):
    headers = token_of(client)

    def uploaded(name, text):
        return client.post(
            "/api/v1/uploads", {"file": file_named(name, text)}, headers=headers
        ).json()["id"]

    for asked in (
        {"upload": uploaded("shop.csv", LIST), "item_list": True},
        {"upload": uploaded("a.nam", NAMES), "second_upload": uploaded("a.data", DATA * 9)},
    ):
        asked |= {"analysis": "rules", "options": {"itemsets": True, "top": 3}}
        sent = client.post("/api/v1/jobs", asked, "application/json", headers=headers)
        work()
        assert (
            "together"
            in client.get(f"/api/v1/jobs/{sent.json()['id']}", headers=headers).json()["headline"]
        )
