"""One job on two workers that share no folder, with its files in S3."""

import json
import random
import re
import shutil
import signal
import subprocess
import time
import zlib
from collections import Counter

import pytest

import occam
from tests.production import Production
from tests.samples import cohort
from tests.seeds import seeds
from tests.service import OCCAM, eventually
from tests.visitor import Visitor

pytestmark = pytest.mark.slow

WORKERS = ("worker1", "worker2")
PERMUTATIONS = 400


@pytest.fixture(scope="module")
def site():
    with Production(bucket=True, OCCAM_THREADS="1", OCCAM_METRICS_TOKEN="for-us") as production:
        yield production


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    cohort(3000).to_csv(path := tmp_path_factory.mktemp("study") / "cohort.csv", index=False)
    return path


@pytest.fixture(scope="module")
def unsplit(study):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("OCCAM_THREADS", "1")
        result = occam.validate(occam.read(study, dv="ill"), permutations=PERMUTATIONS)
    return result.to_json()


@pytest.fixture
def user(site, study):
    visitor = Visitor(site)
    visitor.upload = visitor.api(
        "POST", "uploads", files={"file": (study.name, study.read_bytes())}
    ).json()["id"]
    yield visitor
    eventually(lambda: not site.children())
    eventually(lambda: not site.query("SELECT 1 FROM jobs_part"))
    assert "Traceback" not in site.logs()


def submitted(user, permutations):
    job = {"analysis": "validate", "upload": user.upload, "recipe": {"dv": "ill"}}
    reply = user.api("POST", "jobs", json=job | {"options": {"permutations": permutations}})
    assert reply.ok, reply.text
    return reply.json()["id"]


def state_of(user, job):
    return user.api("GET", f"jobs/{job}").json()


def report_of(user, job):
    user.ended(f"/jobs/{job}/")
    assert state_of(user, job)["state"] == "finished"
    return user.api("GET", f"jobs/{job}/report.json").text


def finished_parts(site):
    return {id for (id,) in site.query("SELECT id FROM jobs_part WHERE state = 'finished'")}


def is_helped(site):
    return site.query("SELECT 1 FROM jobs_part WHERE state = 'finished' AND helper IS NOT NULL")


@pytest.mark.parametrize("seed", range(seeds(4)))
def test_workers_that_die_at_random_change_nothing(site, user, unsplit, seed):
    chance, job = random.Random(seed), submitted(user, PERMUTATIONS)
    for _ in range(2):
        time.sleep(chance.uniform(0.5, 4))
        kept, victims = finished_parts(site), chance.sample(WORKERS, chance.randint(1, 2))
        site.end(*victims, how=chance.choice([signal.SIGKILL, signal.SIGKILL, signal.SIGTERM]))
        site.start(*victims)
        assert kept <= finished_parts(site) or state_of(user, job)["ended"]
    assert report_of(user, job) == unsplit


def finished_permutations(site):
    of_split = "state = 'finished' AND split LIKE '%shuffles%'"
    parts = site.query(f"SELECT outcomes FROM jobs_part WHERE {of_split}")
    return [number for (x,) in parts for number, _ in json.loads(zlib.decompress(x))]


def test_an_upgrade_costs_only_the_parts_in_flight(site, user):
    job = submitted(user, 9999)
    eventually(lambda: is_helped(site) and len(finished_permutations(site)) > 100)
    site.end(*WORKERS)
    kept = finished_permutations(site)
    site.start(*WORKERS)
    eventually(lambda: len(finished_permutations(site)) > len(kept) + 100)
    done = Counter(finished_permutations(site))
    user.api("POST", f"jobs/{job}/kill")
    assert {done[number] for number in kept} == {1}


def test_progress_and_stop_cover_the_helper_and_quick_jobs_pass(site, user):
    job = submitted(user, 9999)
    eventually(lambda: is_helped(site))
    assert all(site.children(name) for name in WORKERS)
    user.page_with(f"/jobs/{job}/", "Processes</dt><dd>2")
    other = Visitor(site)
    assert "Download CSV" in other.ended(other.search())
    metrics = other.get("/metrics", headers={"Authorization": "Bearer for-us"}).text
    assert sum(map(float, re.findall(r"^occam_jobs_running.* (.+)$", metrics, re.M))) == 1
    assert re.search(r'^occam_parts{state="queued"} [1-9]', metrics, re.M)
    assert other.get("/metrics").status_code == 404
    user.submit(f"/jobs/{job}/stop/")
    user.ended(f"/jobs/{job}/")
    assert state_of(user, job)["state"] == "stopped"


def test_a_small_job_is_not_split_and_its_files_are_only_in_the_bucket(site, user):
    counter = "SELECT last_value, is_called FROM jobs_part_id_seq"
    before, job = site.query(counter), submitted(user, 5)
    report_of(user, job)
    assert site.query(counter) == before
    assert any(name.startswith(f"reports/{job}") for name in site.bucket.names())
    assert not list(site.folder.glob("*.data/files/[ur]*/*"))
    user.api("DELETE", f"uploads/{user.upload}")
    assert not [name for name in site.bucket.names() if job in name or user.upload in name]


def test_a_result_waits_for_a_bucket_that_is_down(site, user, unsplit):
    job = submitted(user, PERMUTATIONS)
    eventually(lambda: is_helped(site))
    site.bucket.stop()
    eventually(lambda: not site.children())
    time.sleep(6)
    site.bucket.resume()
    assert report_of(user, job) == unsplit
    assert site.query(f"SELECT attempts FROM jobs_job WHERE id = '{job}'") == [(1,)]


def test_a_site_moves_from_its_folder_to_the_bucket(site, tmp_path):
    def manage(*arguments):
        command = [*OCCAM, "manage", "copy_files", *arguments]
        return subprocess.check_output(command, env=site.environment_of("web"), text=True)

    user = Visitor(site)
    user.ended(job := user.search())
    report, names = user.get(job + "report.csv").content, site.bucket.names()
    manage("--to", tmp_path)
    assert manage("--from", tmp_path).startswith("Copied 0 of")
    site.bucket.empty()
    manage("--from", tmp_path)
    shutil.rmtree(tmp_path)
    assert site.bucket.names() == {x for x in names if x.startswith(("uploads", "reports"))}
    assert user.get(job + "report.csv").content == report
    fit = user.get(job + "fit/1/", allow_redirects=False).headers["Location"]
    assert "Odds ratios" in user.ended(fit)
