"""The Search form, and the pages that all analyses share."""

import re

import pytest
from django.test import Client

from jobs.models import Job, Upload
from occamweb.examples import EXAMPLES, example_path
from tests.occamweb.pages import finished, send, text_of
from tests.samples import SLEEP, wide_file

pytestmark = pytest.mark.django_db


def test_the_form_has_occams_labels(client):
    labels = (
        "Data File|Starting Model|Reference Model|Models to Consider|Search Direction|"
        "During Search, Sort By|When Searching, Prefer|Alpha Threshold|Search Width|Search Levels|"
        "In Report, Sort By|In Report, Sort|Include in Report|% dH(DV)|Incremental Alpha|% Correct|"
        "% Coverage of Data|% Missing in Test|Use inverse notation for models|"
        "Return data in CSV format|Print option settings|(but don't print variable definitions)"
    )
    page = text_of(client.get("/search/"))
    assert [label for label in labels.split("|") if f"{label}</l" not in page] == []


def test_every_control_reaches_the_search(client):
    fields = {
        "model": "top",
        "refmodel": "starting",
        "searchtype": "disjoint",
        "searchdir": "down",
        "sortby": "pct_correct_data",
        "searchsortdir": "ascending",
        "alpha-threshold": "0.2",
        "searchwidth": "1",
        "searchlevels": "0",
        "sortreportby": "ddf",
        "sortdir": "ascending",
        "show_h": "yes",
        "inversenotation": "y",
        "printoptions": "y",
        "skipnominal": "y",
    }
    response = send(client, **fields)
    finished(client, response)
    download = client.get(response.url + "report.csv")
    assert download["Content-Disposition"] == 'attachment; filename="my_sleep.csv"'
    lines = text_of(download).splitlines()
    assert {
        "Models to Consider,disjoint",
        "Search Direction,down",
        "Reference Model,DSZ",
        "Search Width,1",
        "Search Levels,0",
        "Search Prefers,smaller values",
        "Alpha Threshold,0.2",
        "Report Sorted By,dDF",
        "Report Order,ascending",
        "ID,MODEL,Level,H,dDF,Inf,%C(Data)",
    } <= set(lines)
    assert any(line.startswith("1*,[]Z,") for line in lines)
    assert not any(line.startswith("Role,") for line in lines)


def test_blank_fields_leave_the_files_settings(client):
    text = SLEEP.replace(":data", ":search-levels 1\n:search-direction down\n:data")
    response = send(client, text, searchlevels="", searchdir="default", printoptions="y")
    finished(client, response)
    assert "Search Direction,down" in text_of(client.get(response.url + "report.csv"))
    assert "Search Levels,1" in text_of(client.get(response.url + "report.csv"))


@pytest.mark.parametrize(
    ("slug", "headline"),
    [
        ("heart", "by Smoking and Hypertension together; and by Age and Exercise each alone"),
        ("genes", "SNP7 and SNP13 together predict Disease"),
        ("commute", "The model takes Pet as independent"),
        ("heart-fit", "Smoking = yes × Hypertension = yes"),
        ("commute-fit", "Relation DS: Distance and Satisfaction"),
        ("genes-states", "by SNP7 = AA and SNP13 = AA together"),
        ("heart-states", "by Smoking = yes and Hypertension = yes together"),
        ("clinics", "clinicB.txt (1,200 cases), IV:TZ:SZ:AZ"),
    ],
)
def test_each_example_finds_what_was_planted(client, slug, headline):
    assert headline in text_of(finished(client, client.post(f"/examples/{slug}/")))
    for stem in EXAMPLES[slug].files:
        assert client.get(f"/examples/{stem}").content == example_path(stem).read_bytes()


def test_a_wrong_field_keeps_the_upload_and_what_was_typed(client):
    response = send(client, searchwidth="0", model="IV:DZ")
    page, upload = text_of(response), Upload.objects.get()
    assert response.status_code == 400
    assert re.search(r'id="id_searchwidth_error".*?1 or more', page, re.DOTALL)
    assert 'value="IV:DZ"' in page
    assert f'value="{upload.id}" selected' in page
    assert "Best models" in text_of(
        finished(client, client.post("/search/", {"upload": upload.id}))
    )


@pytest.mark.parametrize(
    ("text", "fields", "expected"),
    [
        (SLEEP.replace("60", "6O"), {}, r'id="id_data_error".*?Line 10.*?<pre>no late 0 6O</pre>'),
        (SLEEP, {"model": "IV:QZ"}, r'<details open>.*?id="id_model_error".*?abbreviation "Q"'),
    ],
    ids=["file", "option"],
)
def test_a_fault_found_by_the_job_stands_beside_its_field(client, text, fields, expected):
    assert re.search(expected, text_of(finished(client, send(client, text, **fields))), re.DOTALL)


def test_no_file_and_too_large_a_file(client, limit):
    assert "Choose a data file" in text_of(client.post("/search/"))
    limit(upload_mb=0.0001)
    assert "The limit for an upload is 0.0001 MB" in text_of(send(client))
    assert not Upload.objects.exists()


def test_long_tables_are_sorted_and_paged(client):
    response = send(client, wide_file(5, 200), searchtype="all", searchwidth="30")
    finished(client, response)
    rows = len(Job.objects.get().report().select(["models"])[0].rows)
    query = {"table": "models", "sort": "id", "order": "ascending", "page": "2"}
    ids = re.findall(r'starred">(\d+)', text_of(client.get(response.url, query)))
    assert ids == [str(number) for number in range(101, rows + 1)]
    assert client.get(response.url, query | {"sort": "?", "page": "-x"}).status_code == 200


def test_the_list_gives_each_jobs_outcome(client):
    for text in (SLEEP, SLEEP.replace("60", "6O")):
        finished(client, send(client, text))
    send(client)
    outcomes = re.findall(r'"told">([^<\n]+)', text_of(client.get("/jobs/")))
    assert sorted(outcomes) == [
        "Café drinks and Shift each predict Poor sleep.",
        'The count "6O" is not a number.',
    ]


def test_posts_need_their_token():
    assert send(Client(enforce_csrf_checks=True)).status_code == 403


def test_names_stay_text(client):
    markup = "<img src=x onerror=go()>"
    response = send(client, SLEEP.replace("Shift", markup), f"../{markup};.txt", printoptions="y")
    pages = [finished(client, response), client.get("/jobs/"), client.get(response.url + "again/")]
    for page in pages:
        assert markup not in page.content.decode()
        assert markup in text_of(page)
    upload = Upload.objects.get()
    assert upload.file.name == f"uploads/{upload.id}"
