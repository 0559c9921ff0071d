"""Each kind of report ends with steps, and each of those works."""

import json
import re
from pathlib import Path

import pytest

from jobs.deletion import discard_jobs
from jobs.models import Job
from tests.occamweb.pages import file_named, filled_in, finished, send, text_of, work
from tests.samples import SLEEP, zipped

pytestmark = pytest.mark.django_db

SMALL = {
    "search": {},
    "fit": {"model": "IV:DZ"},
    "sb-search": {},
    "sb-fit": {"model": "IV:D{yes}Z:Z"},
    **{name: {} for name in ("average", "logistic", "smooth", "rules", "oda", "cta", "validate")},
}


def steps_of(page):
    """Each step's label, and how to take it."""
    after_the_report = text_of(page).partition('<section id="next">')[2]
    assert '<div class="report">' not in after_the_report
    found = re.findall(
        r'<li><(a|button) [^>]*(?:href|formaction)="(.*?)"[^>]*>(.*?)<', after_the_report
    )
    return {label: (kind, address) for kind, address, label in found}


def take(client, kind, address):
    page = (client.get if kind == "a" else client.post)(address, follow=True)
    if "Data File" in text_of(page) and 'enctype="multipart' in text_of(page):
        page = client.post(*filled_in(page, "Data File"), follow=True)
    work()
    return Job.objects.first()


def take_all(client, page):
    steps = steps_of(page)
    for label, step in steps.items():
        job = take(client, *step)
        assert (label, job.state, job.error) == (label, "finished", None)
    return set(steps)


@pytest.mark.parametrize("form", SMALL)
def test_every_step_after_an_analysis_runs(client, form):
    page = finished(client, send(client, form=form, **SMALL[form]))
    assert take_all(client, page) > {"Ask another question", "Change the preparation"}


def test_a_neutral_search_leads_to_itemsets(client):
    page = finished(client, send(client, SLEEP.replace("2,2,z", "2,1,z")))
    assert take_all(client, page) >= {"Fit the best model", "Find itemsets", "Allow loops"}


def test_an_item_list_leads_only_to_rules(client):
    page = finished(client, send(client, "a,b\nc\na,b,c\n" * 20, "x.txt", "rules", item_list="on"))
    assert take_all(client, page) == {"Test on a holdout", "Find itemsets", "Try other settings"}


@pytest.mark.parametrize("models", ["loopless", "all"])
def test_a_zip_of_pairs_leads_only_to_compare(client, models):
    pairs = zipped({"xA.txt": SLEEP, "xB.txt": SLEEP})
    page = finished(client, send(client, pairs, "x.zip", "compare", type=models))
    assert take_all(client, page)
    assert set(Job.objects.values_list("analysis", flat=True)) == {"compare"}


def test_two_files_lead_to_a_search_of_each(client):
    page = finished(client, client.post("/examples/clinics/"))
    assert take_all(client, page) >= {"Search clinicA.txt", "Search clinicB.txt"}


def test_a_step_keeps_the_other_settings(client):
    page = finished(client, send(client, form="validate", folds=3))
    job = take(client, *steps_of(page)["Test against chance"])
    assert (job.request["options"]["folds"], job.request["options"]["permutations"]) == (3, 199)


def test_changing_the_preparation_leads_back_to_the_same_analysis(client):
    page = finished(client, send(client, form="logistic", odds=5))
    job = take(client, *steps_of(page)["Change the preparation"])
    address, values = filled_in(client.get(f"/jobs/{job.id}/"), "Continue to Logistic averaging")
    finished(client, client.post(address, values | {"go": "on"}))
    again = Job.objects.first()
    assert (again.analysis, again.request["options"]["odds"]) == ("logistic", 5)


def test_an_unknown_address_under_a_job_is_not_found(client):
    job = send(client).url
    work()
    assert client.get(f"{job}nowhere/").status_code == 404
    assert client.get(f"{job}validate/").status_code == 405


def test_the_seed_of_rules_is_checked_on_its_form(client):
    page = send(client, form="rules", seed=-1)
    assert (page.status_code, Job.objects.count()) == (400, 0)
    assert "0 or more" in text_of(page)


def test_save_and_predict_use_the_stored_model(client):
    address = send(client, form="fit", model="IV:DZ").url
    work()
    # Only the stored file has this name for a state, which learning again would not give.
    stored = Path(Job.objects.get().model_file.path)
    model = json.loads(stored.read_text("utf-8"))
    model["outcome"]["states"] = [f"stored {state}" for state in model["outcome"]["states"]]
    stored.write_text(json.dumps(model), "utf-8")
    cases = file_named("new.csv", "Café drinks\nyes\nno\n")
    for step, sent in (("save-model", {}), ("predict", {"cases": cases})):
        client.post(f"{address}make/{step}/", sent)
        work()
        made = Job.objects.get(analysis=step)
        assert b"stored " in Path(made.attachment.path).read_bytes()


def test_the_stored_model_counts_as_stored_and_goes_with_its_job(
    client, django_capture_on_commit_callbacks
):
    address = send(client, form="fit", model="IV:DZ").url
    work()
    job = Job.objects.get()
    stored = Path(job.model_file.path)
    assert job.report_size == job.report_file.size + job.model_file.size
    with django_capture_on_commit_callbacks(execute=True) as callbacks:
        discard_jobs(Job.objects.all())
    assert (len(callbacks), stored.exists(), client.get(address).status_code) == (1, False, 404)
