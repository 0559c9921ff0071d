"""No page overwrites a preparation that it hasn't seen, and any earlier one can come back."""

import re

import pytest

from jobs.models import Job, Upload
from tests.occamweb.pages import filled_in, send, text_of, work
from tests.occamweb.test_advisor import answer, ask, open_form, run
from tests.samples import cohort, wide_file

pytestmark = pytest.mark.django_db
TABLE = cohort(120).to_csv(index=False)
CARE = {"where": "age > 25", "test_share": "0.3", "bins_2": "4"}


def settled(client, response):
    """The page at which the browser ends up."""
    while response.status_code == 302:
        work()
        response = client.get(response.url)
    return response


def pressed(client, page, words, **changes):
    address, values = filled_in(page, words)
    return settled(client, client.post(address, values | changes))


def preparation(client):
    return settled(client, client.get(f"/data/{Upload.objects.get().id}/prepare/"))


def prepared(client, page=None, **changes):
    return pressed(client, page or preparation(client), "How the file is read", **changes)


def stored():
    return Upload.objects.get().recipe


def assert_is_kept(recipe):
    assert (recipe["where"], recipe["test_share"], recipe["bins"]["age"]) == ("age > 25", 0.3, "4")


@pytest.mark.parametrize("reloaded", [False, True], ids=["a second tab", "Back"])
def test_older_advice_opens_its_form_on_the_present_preparation(client, reloaded):
    advice = answer(client, ask(client, TABLE))
    open_form(client, advice, 0)
    prepared(client, **CARE)
    if reloaded:
        advice = settled(client, client.get(advice.request["PATH_INFO"]))
    job = run(client, open_form(client, advice, 0))
    assert_is_kept(stored())
    assert_is_kept(job.recipe.as_dict())


@pytest.mark.parametrize("opened", ["before", "after"])
def test_changing_the_answers_keeps_the_preparation(client, opened):
    advice = answer(client, ask(client, TABLE))
    open_form(client, advice, 0)
    change = re.search(r'href="(\S+/questions/)"', text_of(advice))[1]
    early = client.get(change)
    prepared(client, **CARE)
    if opened == "before":
        questions = pressed(client, early, "Advise me")
        assert "here they are for it as it is now" in text_of(questions)
    else:
        questions = settled(client, client.get(change))
    open_form(client, answer(client, questions, predictors=["age", "smoking"]), 0)
    assert_is_kept(stored())
    assert stored()["iv"] == ["age", "smoking"]


def test_a_second_tab_keeps_what_was_typed_and_replaces_only_when_told(client):
    first = second = settled(client, send(client, TABLE, "cohort.csv"))
    prepared(client, first, **CARE)
    refused = prepared(client, second, where="dose > 2")
    assert refused.status_code == 409
    assert "rows where age > 25" in text_of(refused)
    assert prepared(client, refused).status_code == 409
    assert_is_kept(stored())
    version = re.search(r'name="replace" value="(\d+)"', text_of(refused))[1]
    page = prepared(client, refused, replace=version)
    assert stored()["where"] == "dose > 2"
    pressed(client, page, "Bring back version", version=version)
    assert_is_kept(stored())


def test_ticks_in_an_older_tab_are_not_saved(client):
    rows = prepared(client, settled(client, send(client, TABLE, "cohort.csv")), go="rows")
    prepared(client, test_rows="1-20")
    seen = re.search(r'name="seen" value="(\d+)"', text_of(rows))[1]
    page = settled(client, client.post(rows.request["PATH_INFO"], {"use": "1", "seen": seen}))
    assert "Nothing was saved" in text_of(page)
    assert (stored()["test_rows"], "leave_out" in stored()) == ("1-20", False)


def test_the_survivors_of_an_older_search_leave_the_present_preparation(client):
    report = send(client, wide_file(25, 300, dv=0), searchlevels=2).url
    work()
    prepared(client, test_share="0.3")
    before = stored()
    settled(client, client.post(report + "survivors/"))
    job = Job.objects.first()
    assert stored() == before
    assert (job.state, job.request["options"]["models"]) == ("finished", "all")
    assert job.recipe.screened_out


def test_a_report_brings_its_own_preparation_back(client):
    report = prepared(client, settled(client, send(client, TABLE, "a.csv")), **CARE, go="on")
    prepared(client, where="", test_share="")
    stale = client.get(report.request["PATH_INFO"])
    prepared(client, where="dose > 1")
    assert "Nothing was saved" in text_of(pressed(client, stale, "Bring back", version="job"))
    page = pressed(client, client.get(report.request["PATH_INFO"]), "Bring back", version="job")
    assert_is_kept(stored())
    assert "has changed" not in text_of(page)
    assert "rows where dose > 1" in text_of(preparation(client))


@pytest.mark.parametrize("form", ["search", "advice"])
def test_a_file_that_is_sent_again_says_so_and_offers_a_fresh_start(client, form):
    first = settled(client, send(client, TABLE, "cohort.csv"))
    assert "sent this file before" not in text_of(first)
    prepared(client, first, **CARE)
    again = settled(client, send(client, TABLE, "cohort.csv", form))
    assert "it has its preparation from then" in text_of(again)
    fresh = pressed(client, again, "sent this file before", version="none")
    assert (stored(), "sent this file before" in text_of(fresh)) == ({}, False)
    assert_is_kept(Upload.objects.get().earlier_recipes.get().recipe)


def test_of_two_requests_at_once_only_one_stores_its_recipe(client):
    send(client, TABLE, "cohort.csv")
    one, other = Upload.objects.get(), Upload.objects.get()
    assert (one.replace_recipe({"dv": "ill"}), other.replace_recipe({"dv": "site"})) == (
        True,
        False,
    )
    assert stored() == {"dv": "ill"}


@pytest.mark.parametrize("form", ["validate", "oda", "rules"])
def test_a_forms_own_seed_and_group_leave_the_test_set(client, form):
    page = settled(client, send(client, TABLE, "cohort.csv"))
    prepared(client, page, role_4="left out", role_5="outcome", test_share="0.3")
    fields = {"upload": Upload.objects.get().id, "seed": 7, "group": "site"}
    report = settled(client, client.post(f"/{form}/", fields))
    job = Job.objects.first()
    assert (job.state, job.recipe.as_dict()) == ("finished", stored())
    assert "has changed" not in text_of(report)


@pytest.mark.parametrize("line", ["0", "2"])
def test_a_wrong_line_of_headings_costs_no_setting_once_it_is_put_right(client, line):
    page = prepared(client, settled(client, send(client, TABLE, "cohort.csv")), **CARE)
    before = stored()
    prepared(client, prepared(client, page, header_row=line), header_row="")
    assert stored() == before
