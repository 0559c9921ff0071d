"""A data set's zip: out of one owner's workspace and into another's, which trusts none of it."""

import io
import json
import zipfile

import pytest
from django.test import Client

from jobs.models import Job, Upload
from tests.occamweb.pages import file_named, finished, send, stored_files, text_of, token_of
from tests.samples import SLEEP, zipped

pytestmark = pytest.mark.django_db(transaction=True)
DECLARATIONS, ROWS = SLEEP.split(":data\n")


def exported(client):
    upload = Job.objects.latest("created").upload
    return b"".join(client.get(f"/data/{upload.id}/archive.zip"))


def import_into(client, content):
    return client.post("/data/", {"archive": file_named("set.zip", content)}, follow=True)


def described(client):
    """All that an owner has, less its ids."""
    owner = client.session["owner"]
    uploads = Upload.objects.filter(owner=owner).order_by("created")
    jobs = Job.objects.filter(owner=owner).order_by("ended")
    return (
        sorted(
            (
                x.kind,
                x.name,
                x.digest,
                str(x.recipe),
                [str(y.recipe) for y in x.earlier_recipes.all()],
            )
            for x in uploads
        ),
        [
            (
                str(x),
                x.starred,
                x.ended,
                x.headline,
                x.upload.digest,
                client.get(f"/jobs/{x.id}/report.csv").content,
            )
            for x in jobs
        ],
    )


def test_a_data_set_arrives_whole_and_only_once(client):
    finished(
        client,
        send(client, SLEEP.replace("60", "61"), form="compare", second=file_named("b.txt", SLEEP)),
    )
    parts = {"cached": "true", "decls": file_named("decls.txt", DECLARATIONS)}
    finished(client, send(client, ROWS, **parts))
    finished(client, send(client, form="fit", model="IV:DZ:SZ", gfx="on", gephi="on"))
    job = Job.objects.latest("created")
    client.post(f"/jobs/{job.id}/label/", {"name": "Table 2", "starred": "yes"})
    for recipe in ({"seed": 4}, {"seed": 5}):
        job.upload.replace_recipe(recipe)
    content, other = exported(client), Client()
    assert "with 3 new reports" in text_of(import_into(other, content))
    assert "with 0 new reports" in text_of(import_into(other, content))
    assert "with 0 new reports" in text_of(import_into(client, content))
    assert described(other) == described(client)

    copy = Job.objects.get(purpose="imported", name="Table 2")
    assert "was imported, and not computed" in text_of(other.get(f"/jobs/{copy.id}/"))
    assert other.get(f"/jobs/{copy.id}/report.zip").status_code == 200
    assert other.get(f"/jobs/{copy.id}/again/").context["form"]["model"].value() == "IV:DZ:SZ"
    assert "can't be shared" in text_of(other.post(f"/jobs/{copy.id}/share/", follow=True))


def test_the_api_does_the_same(client):
    finished(client, send(client))
    address = f"/api/v1/uploads/{Upload.objects.get().id}/archive.zip"
    content = b"".join(client.get(address, headers=token_of(client)))
    headers = token_of(other := Client())
    made = other.post("/api/v1/archives", {"file": file_named("a.zip", content)}, headers=headers)
    assert (made.status_code, made.json()["name"]) == (201, "my sleep.txt")
    assert other.get("/api/v1/jobs", headers=headers).json()["items"][0]["has_report"]


def changed(content, file, path, value):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    name = next(each for each in files if each.startswith(file))
    whole = place = json.loads(files[name])
    *steps, last = (int(x) if x.isdigit() else x for x in path.split(" "))
    for step in steps:
        place = place[step]
    place[last] = value
    return zipped(files | {name: json.dumps(whole)})


NOTE = {"kind": "note", "lines": ["x"]}
WRONG = [
    ("occamweb", "version", 2),
    ("occamweb", "latest", 7),
    ("occamweb", "files 0 path", "../../secret-key"),
    ("occamweb", "files 0 parts", [0]),
    ("occamweb", "files 0 kind", "pair"),
    ("occamweb", "files 0 name", "a\0b"),
    ("occamweb", "files 0 recipes", [{"bins": {"x": "lots"}}]),
    ("occamweb", "jobs 0 analysis", "convert"),
    ("occamweb", "jobs 0 options", {"models": 3}),
    ("occamweb", "jobs 0 reading", {"recipe": {"path": "/"}}),
    ("occamweb", "jobs 0 next_steps", {"examiner": "export"}),
    ("occamweb", "jobs 0 report", "data/1/my sleep.txt"),
    ("reports", "title", {"a": 1}),
    ("reports", "page", [3]),
    ("reports", "blocks ../../delete", NOTE),
    ("reports", "blocks answer tone", 'x" onclick="'),
    ("reports", "blocks answer lines", "text"),
    ("reports", "blocks answer lines", ["\ud800"]),
    ("reports", "blocks terms columns 1 number_format", ".999999999f"),
    ("reports", "blocks terms rows 0 statistic", [1]),
    ("reports", "blocks terms rows 0 statistic", float("nan")),
    ("reports", "blocks graph width", 10**9),
    ("reports", "blocks graph file_name", "../x"),
]


def test_a_zip_that_was_tampered_with_is_refused_and_leaves_nothing(client):
    finished(client, send(client, form="fit", model="IV:DZ:SZ", gfx="on"))
    content, other, before = exported(client), Client(), stored_files()
    damaged = [b"no zip", zipped({"a.txt": SLEEP}), content[: len(content) // 2]]
    for each in (*damaged, *WRONG):
        page = import_into(other, each if isinstance(each, bytes) else changed(content, *each))
        assert (page.status_code, list(page.context["importing"].errors)) == (400, ["archive"]), (
            each
        )
        assert (stored_files(), Upload.objects.count(), Job.objects.count()) == (before, 1, 1)


def test_an_imported_report_s_text_stays_text_and_its_figures_cause_no_fault(client):
    finished(client, send(client, form="fit", model="IV:DZ:SZ", gfx="on"))
    content = changed(exported(client), "reports", "blocks answer lines", ["<script>x</script>"])
    import_into(other := Client(), changed(content, "reports", "blocks graph edges", [[0, 99]]))
    page = f"/jobs/{Job.objects.get(purpose='imported').id}/"
    assert all(b"<script>x" not in other.get(each).content for each in (page, "/jobs/"))
    assert other.get(page + "figures/graph.svg").status_code == 404


def test_a_zip_that_unpacks_past_a_limit_is_refused_by_its_stated_size(client, limit):
    finished(client, send(client, SLEEP + "#" * 3_000_000))
    content = exported(client)
    limit(unpacked_mb=1)
    assert import_into(Client(), content).status_code == 413
