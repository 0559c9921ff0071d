"""The flags of `occ`, the old protocol's fields, and the forms' own kinds of field."""

import json
from contextlib import suppress
from pathlib import Path

import pytest
from django import forms

from jobs.models import Job
from occam.occ import run
from occamweb.forms.fields import NamesField
from occamweb.old_protocol import waiting
from occamweb.old_protocol.fields import ANALYSIS_OF_ACTION
from occamweb.views.analyses import FORMS
from tests.fuzz.mutator import fuzz
from tests.occamweb.pages import file_named
from tests.samples import SLEEP

FIELDS = [
    NamesField("", "", other=False),
    *(FORMS["logistic"].base_fields[name] for name in ("baselines", "priors")),
    FORMS["oda"].base_fields["directions"],
]


@pytest.fixture
def occ(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("data.txt").write_text(SLEEP, "utf-8")
    return lambda arguments: (run(arguments), capsys.readouterr().out)


def check_storable(value):
    """PostgreSQL's JSON has no NUL, lone surrogate or NaN, though SQLite's takes them."""
    text = json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    assert rb"\u0000" not in text.replace(rb"\\", b"")


def test_any_flags_give_a_report_or_a_message(occ):
    samples = ["-L 1 -w2 --alpha-threshold=0.01", "-a fit -m IV:DZ:SZ -I 50 --ipf-maxdev 0.1"]
    pieces = [" --data", " --test", " --nominal=a,2,1,a", " --function-values", " --", " -", " -m"]

    def make(mutator):
        typed = mutator.typed(mutator.choice(samples), pieces)
        name = mutator.typed("data.txt").replace("/", "") if mutator.random() < 0.1 else "data.txt"
        return f"{name} {typed}".replace("\0", "").split(" ")  # no argument can hold a NUL

    def call(arguments):
        status, printed = occ(arguments)
        assert (
            "Elapsed time" in printed if status == 0 else "ERROR: " in printed or "usage" in printed
        )

    fuzz(make, call, 20)


@pytest.mark.django_db
def test_any_old_fields_give_a_job_or_a_message(client, monkeypatch, limit):
    limit(requests_per_minute=0)
    queued = []
    monkeypatch.setattr(waiting, "ended", lambda request, job: queued.append(job))
    values = [
        "3",
        "0.5",
        "y",
        "top",
        "IV:DZ",
        "specific",
        "descending",
        "GraphOpt",
        "a@example.org",
    ]

    def make(mutator):
        action = mutator.choice(list(ANALYSIS_OF_ACTION))
        names = ["action", *FORMS[ANALYSIS_OF_ACTION[action]].base_fields]
        fields = {
            name: mutator.text(mutator.choice(values)) if mutator.random() < 0.8 else ""
            for name in mutator.sample(names, 3)
        }
        return {"action": mutator.choice([action] * 9 + ["deletecached"]), "model": "top"} | fields

    def post(fields):
        files = {name: file_named("a.txt", SLEEP) for name in ("data", "second")}
        assert client.get("/weboccam.cgi", fields).status_code in (302, 400)
        reply = client.post("/weboccam.cgi", files | fields)
        assert reply.status_code < 500
        assert reply.status_code == 200 or reply.content.startswith(b"ERROR: ")
        for job in (*queued, *Job.objects.all()):
            check_storable([job.request, job.typed])
        queued.clear()
        Job.objects.all().delete()

    fuzz(make, post, 5)


@pytest.mark.parametrize("field", FIELDS, ids=["names", "texts", "numbers", "directions"])
def test_a_field_is_refused_or_can_be_stored_and_filled_in_again(field):
    def clean(text):
        with suppress(forms.ValidationError):
            check_storable(value := field.clean(text))
            assert field.clean(field.prepare_value(value)) == field.clean(value) == value

    fuzz(lambda m: m.text("age = 0.9; body mass=1"), clean, 60)


@pytest.mark.parametrize("field", FIELDS, ids=["names", "texts", "numbers", "directions"])
def test_a_field_refuses_a_nul(field):
    with pytest.raises(forms.ValidationError, match="Null characters"):
        field.clean("a\0ge = 1")


@pytest.mark.parametrize("arguments", [["-L\udce9", "data.txt"], ["caf\udce9.txt"]], ids=ascii)
def test_an_argument_that_is_not_utf_8_gets_a_message(occ, arguments):
    status, printed = occ(arguments)
    assert (status, printed.encode()[:7]) == (1, b"ERROR: ")
