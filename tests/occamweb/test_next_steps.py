"""Each kind of report ends with steps, and each of those works."""

import re

import pytest

from jobs.models import Job
from tests.occamweb.pages import filled_in, finished, send, text_of, work
from tests.samples import SLEEP, zipped

pytestmark = pytest.mark.django_db

SMALL = {
    "search": {},
    "fit": {"model": "IV:DZ"},
    "sb-search": {},
    "sb-fit": {"model": "IV:D{yes}Z:Z"},
    **{name: {} for name in ("average", "logistic", "rules", "oda", "cta", "validate")},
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
