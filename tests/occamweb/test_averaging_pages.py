"""The forms of both averages, and what follows their reports."""

import io
import json
import zipfile

import pandas
import pytest

import occam
from tests.occamweb.pages import file_named, send, text_of, token_of, work
from tests.occamweb.test_preparation import FRAME, download, followed, newest, prepared, step
from tests.samples import SLEEP, wide_file

pytestmark = pytest.mark.django_db(transaction=True)


def inclusion(analysis, table):
    return {row[0]: row[1] for row in newest(analysis).report().tables[table].rows}


def test_a_search_leads_to_its_average_and_that_to_more_models(client):
    followed(client, send(client, wide_file(6, 200, 0), searchlevels=1))
    page = followed(client, step(client, "search", "average/search"))
    assert "conditional on the 6 models evaluated" in page
    assert "out of 7,580" in page
    assert "closes the window locally" in followed(
        client, step(client, "average", "average/complete")
    )
    assert step(client, "average", "average/complete").status_code == 404
    page = followed(client, step(client, "average", "average/exhaustive"))
    assert "exhaustive over the 7,580" in page
    assert "Enumerate every model" not in page
    page = followed(client, client.get(f"/jobs/{newest('average').id}/fit/1/"))
    assert "Tests of the terms" in page
    assert newest("fit").request["options"]["searched_from"] == "bottom"


def test_a_state_based_search_leads_to_a_state_based_average(client):
    followed(client, send(client, SLEEP, form="sb-search", searchtype="all", maxorder=1))
    assert "State constraints" in followed(client, step(client, "sb-search", "average/search"))
    followed(client, client.get(f"/jobs/{newest('average').id}/fit/1/"))
    assert newest("sb-fit").report().complete
    followed(client, step(client, "average", "validate"))
    options = newest("validate").request["options"]
    assert (options["analysis"], options["options"]["max_order"]) == ("average", 1)
    assert newest("validate").report().complete


@pytest.mark.parametrize(
    ("analysis", "fields", "options"),
    [
        ("average", {"odds": 50, "strict": "on"}, {"odds": 50, "strict": True}),
        (
            "logistic",
            {
                "baselines": "site = west",
                "priors": "site=0.99; age = 0",
                "force": "smoking",
                "window": "off",
            },
            {
                "baselines": {"site": "west"},
                "priors": {"site": 0.99, "age": 0},
                "force": "smoking",
                "window": False,
            },
        ),
    ],
)
def test_an_average_is_validated_saved_and_used(client, analysis, fields, options):
    prepared(client, form=analysis, **fields)
    data = occam.read(FRAME, dv="ill")
    expected, job = getattr(occam, analysis)(data, **options), newest(analysis)
    table = "inclusion" if analysis == "average" else "predictors"
    assert inclusion(analysis, table) == pytest.approx(expected.inclusion)
    for figure in ("map", "inclusion_plot"):
        assert b">dose<" in client.get(f"/jobs/{job.id}/figures/{figure}.svg").content
        assert client.get(f"/jobs/{job.id}/figures/{figure}.pdf").content.startswith(b"%PDF")

    assert "the average predicts ill" in followed(client, step(client, analysis, "validate"))
    gain = occam.validate(data, analysis=analysis, **options).held_out.gain.brier
    assert newest("validate").report().tables["losses"].rows[1][3] == pytest.approx(gain)
    assert "Export to R" not in text_of(client.get(f"/jobs/{newest('validate').id}/"))
    for each in (job, newest("validate")):
        again = text_of(client.get(f"/jobs/{each.id}/again/"))
        assert ('value="site = west"' if analysis == "logistic" else 'value="50.0"') in again

    new = FRAME.head(9).drop(columns="ill")
    followed(
        client, step(client, analysis, "make/predict", cases=file_named("new.csv", new.to_csv()))
    )
    found = pandas.read_csv(io.BytesIO(download(client, "predict")))
    assert list(found.p_yes) == pytest.approx(list(expected.predict(new).p_yes))
    for file in ("save-model", "export"):
        followed(client, step(client, analysis, f"make/{file}"))
    assert "average" in json.loads(download(client, "save-model"))["kind"]
    assert "analysis.R" in zipfile.ZipFile(io.BytesIO(download(client, "export"))).namelist()
    assert "5 predictors of ill" in followed(
        client, step(client, analysis, "variable", name="risk")
    )


@pytest.mark.parametrize(
    ("form", "field", "value", "message"),
    [
        ("logistic", "baselines", "white", 'must be a column, then "="'),
        ("logistic", "priors", "Shift = much", "Enter a number"),
        ("logistic", "priors", "Shift = 2", "from 0 to 1"),
        ("logistic", "force", "Shiftt", 'Did you mean "Shift"'),
        ("logistic", "event", "2", 'has no state "2"'),
        ("average", "odds", "0.5", "from 1.01"),
        ("average", "maxorder", "2", "only to state-based"),
        ("average", "model", "IV:QZ", "Q"),
    ],
)
def test_errors_stand_beside_their_fields(client, form, field, value, message):
    response = send(client, form=form, **{field: value})
    if response.status_code == 302:
        work()
        response = client.get(response.url)
    assert message in " ".join(response.context["form"].errors[field])


def test_the_api_takes_both(client):
    headers = token_of(client)
    upload = client.post("/api/v1/uploads", {"file": file_named("s.txt", SLEEP)}, headers=headers)
    for analysis, options in (
        ("average", {"window": False}),
        ("logistic", {"priors": {"Shift": 0.2}}),
    ):
        asked = {"analysis": analysis, "upload": upload.json()["id"], "options": options}
        sent = client.post("/api/v1/jobs", asked, "application/json", headers=headers)
        work()
        assert (
            "very strong"
            in client.get(f"/api/v1/jobs/{sent.json()['id']}", headers=headers).json()["headline"]
        )
        assert "the average predicts" in followed(client, step(client, analysis, "validate"))
