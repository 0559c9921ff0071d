"""What any release stored still opens, whole."""

import csv
import io
import json
import re
import zipfile
from pathlib import Path

import pandas
import pytest

import occam
from engine.analyses.registry import ANALYSES
from tests.released.make import NEWCOMERS
from tests.released.owner import signed_in
from tests.service import Service

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/site.zip"))
MODELS = [model for release in RELEASES for model in sorted(release.glob("models/*.json"))]


class Reopened:
    """Today's service on a release's data folder."""

    def __init__(self, service):
        self.folder, self.browser = service.folder, signed_in(service)
        self.outline = json.loads(self.downloaded("outline.json"))
        self.jobs = self.outline["jobs"]

    def downloaded(self, path):
        return (self.folder / "downloads" / path).read_bytes()

    def api(self, path):
        headers = {"Authorization": f"Bearer {self.outline['token']}"}
        return self.browser.get(f"/api/v1/{path}", headers=headers)


@pytest.fixture(scope="module", params=RELEASES, ids=lambda release: release.name)
def site(request, tmp_path_factory, _compiled_kernels):
    folder = tmp_path_factory.mktemp("released")
    zipfile.ZipFile(request.param / "site.zip").extractall(folder)
    with Service(folder) as service:
        yield Reopened(service)
    assert "Traceback" not in service.log.read_text()


def cells(content):
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))


def test_every_job_keeps_its_page_and_its_downloads(site):
    assert {job["analysis"] for job in site.jobs} <= ANALYSES.keys()
    for job in site.jobs:
        path = f"jobs/{job['id']}"
        assert job.items() <= site.api(path).json().items()
        for page in ("/", "/again/"):
            assert site.browser.get(f"/{path}{page}").status_code == 200, job
        for file in (site.folder / "downloads" / path).glob("*"):
            then, now = file.read_bytes(), site.api(f"{path}/{file.name}").content
            assert cells(now) == cells(then) if file.suffix else now == then, job
        if job["state"] == "finished":
            assert site.api(f"{path}/report.zip").ok, job


def test_every_upload_is_listed(site):
    listed = {each["id"] for each in site.api("uploads").json()["items"]}
    assert listed >= {job["upload_id"] for job in site.jobs}
    assert all(site.browser.get(page).ok for page in ("/data/", "/jobs/", "/account/"))


def test_a_recipe_prepares_the_same_cases(site):
    for upload, job in site.outline["converted"].items():
        page = site.browser.get(f"/data/{upload}/prepare/", allow_redirects=False)
        again = site.browser.prepare(page.headers["Location"], "convert")
        assert site.browser.get(again + "file").content == site.downloaded(job[1:] + "file")


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parents[1].name} {path.stem}")
def test_a_saved_model_predicts_as_it_did(path):
    now = occam.predict(path, NEWCOMERS).cases_csv()
    then = pandas.read_csv(path.with_suffix(".csv"))
    pandas.testing.assert_frame_equal(pandas.read_csv(io.StringIO(now))[then.columns], then)


def test_a_recipe_is_kept_where_its_file_now_leaves_a_question(site):
    uploads = site.api("uploads").json()["items"]
    upload = next(each["id"] for each in uploads if each["name"] == "doubtful.csv")
    page = site.browser.get(f"/data/{upload}/prepare/", allow_redirects=False).headers["Location"]
    assert "where a number belongs" in site.browser.ended(page)
    assert "40 cases, with 1 predictor of ill" in site.browser.ended(
        site.browser.run(page + "answer/0/0/")
    )


def test_a_report_keeps_its_next_steps(site):
    """Each button of each report leads to a job that finishes, or to a form."""
    pressed = set()
    for job in (each for each in site.jobs if each["state"] == "finished"):
        page = site.browser.get(f"/jobs/{job['id']}/").text
        for address in re.findall(r'action="(/jobs/[\w-]+/(?:make|average|validate)[^"]*)"', page):
            step = (job["analysis"], address.split("/", 3)[3])
            if step not in pressed and (job["upload_id"] in site.outline["converted"]):
                pressed.add(step)
                made = site.browser.run(address)
                assert site.api(made.strip("/")).json()["state"] == "finished", step
    learners = ("fit", "average", "logistic", "cta")
    assert pressed >= {(x, step) for x in learners for step in ("validate/", "make/save-model/")}
    assert pressed >= {("search", "average/search/"), ("validate", "make/export/")}


def test_missing_stays_a_state_in_what_follows_a_stored_report(site):
    methods = []
    for job in site.jobs:
        if job["analysis"] == "fit" and job["upload_id"] in site.outline["converted"]:
            address = f"/jobs/{job['id']}/validate/"
            if address in site.browser.get(f"/jobs/{job['id']}/").text:
                methods.append(site.browser.ended(site.browser.run(address)))
    assert any("counted as a state of its own" in each for each in methods)
    assert not any("imputed" in each for each in methods)
