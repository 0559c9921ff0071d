"""The command and the Python that a report shows give that report, and it can be imported."""

import contextlib
import io
import json
import shlex
import shutil

import pytest
from typer.testing import CliRunner

from engine.report.csv_format import to_csv
from engine.report.json_format import to_json
from engine.report.vetting import vetted
from jobs.models import Job
from occam.cli.app import app
from occamweb.examples import EXAMPLES
from occamweb.job_settings import file_name, run_of
from tests.occamweb.pages import file_named, filled_in, finished, send, token_of, work
from tests.samples import SLEEP, cohort

pytestmark = pytest.mark.django_db(transaction=True)


def numbers(text):
    """A report's CSV less its notices, which say whether a choice was the default."""
    return [line for line in text.splitlines() if line and "Notice" not in line]


def repeat(client, job, folder):
    """Do both in the folder, with the files that the job's page offers. Returns what is printed."""
    run, upload = run_of(job), job.upload
    for each in upload.parts if upload.kind == "pair" else [upload]:
        (folder / file_name(each)).write_bytes(client.get(f"/data/{each.id}/file").getvalue())
    if run.needs_recipe_file:
        (folder / "recipe.json").write_bytes(client.get(f"/jobs/{job.id}/recipe.json").content)
    with contextlib.chdir(folder), contextlib.redirect_stdout(io.StringIO()):
        exec(run.python, names := {})
        shutil.rmtree("export", ignore_errors=True)
        for command in run.command.replace("\\\n", "").splitlines():
            more = [] if job.attachment else ["--format", "csv"]
            done = CliRunner().invoke(app, [*shlex.split(command)[1:], *more])
            assert done.exit_code == 0, (command, done.output)
    if not job.attachment:
        expected = numbers(to_csv(job.report()))
        assert numbers(names["result"].to_csv()) == numbers(done.stdout) == expected, run.command
    return done.stdout


@pytest.mark.parametrize("slug", [x for x in EXAMPLES if EXAMPLES[x].analysis != "advice"])
def test_each_example(client, slug, tmp_path):
    page = finished(client, client.post(f"/examples/{slug}/"))
    if b'class="preparation"' in page.content:
        address, values = filled_in(page, "Continue to")
        finished(client, client.post(address, values | {"go": "on"}))
    job = Job.objects.latest("created")
    assert job.analysis == EXAMPLES[slug].analysis
    repeat(client, job, tmp_path)
    assert to_json(vetted(to_json(job.report()).encode())) == to_json(job.report())


ODD = {"age": "-age; 'years'", "smoking": "smoking: now = yes"}
SCRIPTED = [
    (
        "search",
        {"columns": [], "print_settings": False},
        {"dv": "ill", "where": 'dose > 1 & site != "a b"'},
    ),
    (
        "search",
        {},
        {"outcomes": ["ill", "site"], "bins": {"*": "2", "dose": "cuts:3,6"}, "ignore": ["id"]},
    ),
    ("search", {}, {"dv": "ill", "iv": [ODD["age"]], "merge": {ODD["smoking"]: {"never": "x"}}}),
    (
        "fit",
        {"models": ["ill ~ dose"], "baselines": {"ill": "yes"}},
        {"dv": "ill", "derive": {"big": "dose > 4"}},
    ),
    ("logistic", {"prior": 0.4, "priors": {"dose": 0.9}, "force": [ODD["age"]]}, {"dv": "ill"}),
    (
        "oda",
        {"seed": 5, "prior_weighting": False, "directions": {"dose": ["no", "yes"]}},
        {"dv": "ill", "test_share": 0.2},
    ),
    (
        "validate",
        {"options": {"effort": 2.0, "models": "all"}, "group": "site", "seed": 3},
        {"dv": "ill", "seed": 2},
    ),
    ("validate", {"analysis": "sb-fit", "options": {"models": ["ill ~ dose"]}}, {"dv": "ill"}),
]


@pytest.mark.parametrize(("analysis", "options", "recipe"), SCRIPTED)
def test_a_script_s_job_with_awkward_names(client, analysis, options, recipe, tmp_path):
    headers, table = token_of(client), cohort(200).rename(columns=ODD).to_csv(index=False)
    upload = client.post(
        "/api/v1/uploads", {"file": file_named("-it's $x.csv", table)}, headers=headers
    )
    asked = {
        "analysis": analysis,
        "upload": upload.json()["id"],
        "options": options,
        "recipe": recipe,
    }
    client.post("/api/v1/jobs", asked, "application/json", headers=headers)
    work()
    job = Job.objects.get()
    assert job.error is None
    repeat(client, job, tmp_path)
    assert (
        client.get(f"/api/v1/jobs/{job.id}/repeat", headers=headers).json()["command"]
        == run_of(job).command
    )
    assert client.get("/jobs/").status_code == 200


def test_cached_parts_are_repeated_as_one_file(client, tmp_path):
    declarations, rows = SLEEP.split(":data\n")
    finished(
        client, send(client, rows, "s.txt", cached="true", decls=file_named("d.txt", declarations))
    )
    job = Job.objects.get()
    (tmp_path / "s-joined.txt").write_bytes(client.get(f"/data/{job.upload_id}/file").content)
    with contextlib.chdir(tmp_path):
        done = CliRunner().invoke(app, shlex.split(run_of(job).command.replace("\\\n", ""))[1:])
    assert job.headline in done.stdout


def test_the_files_that_follow_from_a_report(client, tmp_path):
    finished(client, send(client, form="fit", model="IV:DZ:SZ"))
    fit, cases = Job.objects.get(), "Café drinks,Shift\nno,day\n"
    printed = {}
    for step in ("predict", "save-model", "export"):
        files = {"cases": file_named("new.csv", cases)} if step == "predict" else {}
        finished(client, client.post(f"/jobs/{fit.id}/make/{step}/", files))
        printed[step] = repeat(client, Job.objects.latest("created"), tmp_path)
    job = Job.objects.get(analysis="predict")
    assert (
        printed["predict"].splitlines()
        == client.get(f"/jobs/{job.id}/file").getvalue().decode("utf-8-sig").splitlines()
    )
    assert json.loads((tmp_path / "model.json").read_text())["rule"]["name"] == "IV:DZ:SZ"
    assert (tmp_path / "export" / "analysis.R").exists()
