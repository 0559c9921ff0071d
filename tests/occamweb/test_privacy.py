"""What share links and mail leave out, and what they say that they show."""

import io
import re
import zipfile

import numpy as np
import pandas
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from engine.report.json_format import to_json
from jobs.models import Job, Owner
from jobs.submitting import pair, store, submit
from tests.mail_server import attachments, body, link
from tests.occamweb.pages import send, sign_in, text_of, work
from tests.samples import SLEEP

pytestmark = pytest.mark.django_db
ME = "me@example.org"
SURNAMES = [f"Zq{a}{b}x" for a in "abcdefghij" for b in "klmnopqrst"]


def ward():
    """Every name has Zq, and every record number starts with 77."""
    rng = np.random.default_rng(0)
    names = [f"{last}, {first}" for last in SURNAMES for first in ("Ann", "Bo")]
    names[1], names[2] = names[0], "Zq" + " von der Zq" * 12
    frame = pandas.DataFrame({"who": names, "number": 7_700_000 + rng.permutation(200) * 37})
    frame["mrn"], frame["sex"] = "MRN" + frame.number.astype(str), rng.choice(["f", "m"], 200)
    return frame.assign(ill=np.where(rng.random(200) < 0.2 + 0.5 * (frame.sex == "m"), "yes", "no"))


def file_of(frame):
    return SimpleUploadedFile("ward.csv", frame.to_csv(index=False).encode())


def mailed(smtp, analysis, recipe, options, *files):
    """The job, and all that its mail and its share link hold."""
    owner = Owner.account(ME)
    upload, *second = (store(owner, file) for file in files or [file_of(ward())])
    upload = pair(owner, upload, *second) if second else upload
    job = submit(upload, analysis, {"recipe": recipe}, options, {}, ME)
    work()
    job.refresh_from_db()
    assert job.state == "finished", job.error
    message, stranger = smtp.awaited(ME, "Results"), Client()
    files = attachments(message)
    texts = [body(message), *(files[name].decode() for name in files if not name.endswith("pdf"))]
    texts += [text_of(stranger.get(link(message) + own)) for own in ("", "report.json")]
    with zipfile.ZipFile(io.BytesIO(stranger.get(link(message) + "report.zip").content)) as packed:
        texts += [packed.read(name).decode() for name in packed.namelist() if name.endswith("csv")]
    for key in job.public_report().figures:
        texts.append(text_of(stranger.get(f"{link(message)}figures/{key}.svg")))
    return job, without_secrets("\n".join(texts))


def without_secrets(text):
    """Random tokens and identifiers hold any short marker now and then."""
    return re.sub(r'/shared/[\w-]+|\b[0-9a-f-]{36}\b|"[A-Za-z0-9]{64}"', "", text)


def whole(job):
    return job.report_file.open().read().decode()


NAMED = {"dv": "ill", "iv": ["who", "sex"]}


@pytest.mark.parametrize(
    ("analysis", "recipe", "options"),
    [
        ("oda", NAMED, {"range_test": True}),
        ("cta", NAMED, {}),
        ("smooth", NAMED, {}),
        ("search", NAMED, {}),
        ("fit", NAMED, {"models": ["IV:WhoZ:SexZ"]}),
        ("fit", {"iv": ["who", "ill"]}, {"models": ["WhoIll"]}),
        ("fit", {"dv": "who", "iv": ["ill"]}, {"models": ["IllZ"]}),
        ("sb-search", NAMED, {"levels": 2, "sort_by": "information"}),
        ("average", NAMED, {}),
        ("validate", NAMED, {"analysis": "cta", "options": {"growth": "greedy"}, "folds": 2}),
        ("rules", {"iv": ["who", "ill"]}, {"filter": "none"}),
        ("check", NAMED, {}),
        ("search", NAMED | {"merge": {"who": {"Zqakx, Ann": "first"}}}, {}),
        ("search", {"dv": "ill", "derive": {"x": 'ifelse(number < 7700100, who, "other")'}}, {}),
    ],
)
def test_names_that_are_analysed_are_seen_only_by_the_owner(smtp, analysis, recipe, options):
    job, public = mailed(smtp, analysis, recipe, options)
    assert "Zq" in whole(job)
    assert "Zq" not in public
    assert "This copy leaves out" in public


def test_numbers_that_are_states_are_withheld_with_their_rows(smtp):
    recipe = {"dv": "ill", "iv": ["number"], "bins": {"number": "none"}}
    job, public = mailed(smtp, "fit", recipe, {"models": ["NumberZ"]})
    assert len(job.report().tables["risks"].rows) == 200
    assert "risks" not in job.public_report().tables
    assert not [number for number in ward().number if str(number) in public]


def test_an_occam_file_and_new_cases_and_baskets_are_screened_too(smtp):
    rows = "".join(f"{name} {at % 2}\n" for at, name in enumerate(SURNAMES))
    text = f":no-frequency\n:nominal\nwho,100,1,a\nill,2,2,z\n:data\n{rows}"
    items = "".join(f"{name}, {'tea' if at % 2 else 'jam'}\n" for at, name in enumerate(SURNAMES))
    fit = {"analysis": "fit", "options": {"models": ["IV:WhoZ"]}}
    for analysis, recipe, options, files in (
        ("fit", {}, {"models": ["AZ"]}, [SimpleUploadedFile("ward.txt", text.encode())]),
        ("rules", {}, {"filter": "none"}, [SimpleUploadedFile("ward.itl", items.encode())]),
        ("predict", NAMED, fit, [file_of(ward()), file_of(ward().assign(who=ward().who + "y"))]),
    ):
        job, public = mailed(smtp, analysis, recipe, options, *files)
        assert ("Zq" in whole(job), "Zq" in public) == (True, False), analysis


@pytest.mark.parametrize(
    ("recipe", "shown"),
    [
        ({"where": 'mrn != "MRN7700037" & sex != "x"'}, 'mrn != [withheld] & sex != "x"'),
        ({"where": "mrn != 'MRN7700O37'"}, "mrn != [withheld]"),
        ({"where": "!(number %in% c(7700037, 7700074))"}, "!(number %in% c([withheld]))"),
        ({"where": "number > 7700037"}, "number > [withheld]"),
        ({"where": '!startsWith(tolower(mrn), "mrn7700")'}, "tolower(mrn), [withheld])"),
        ({"derive": {"out": "number == 7700037"}, "where": "!out"}, "number == [withheld]"),
    ],
)
@pytest.mark.parametrize("analysis", ["search", "rules"])
def test_a_condition_keeps_no_literal_on_a_nearly_unique_column(smtp, analysis, recipe, shown):
    job, public = mailed(smtp, analysis, {"dv": "ill", "iv": ["sex"]} | recipe, {})
    assert ("7700" in whole(job), "7700" in public) == (True, False)
    assert shown in public


@pytest.mark.parametrize(
    ("heading", "column"),
    [
        ("who", [*SURNAMES[:38], *["anonymous"] * 162]),
        ("who", SURNAMES[:50] * 4),
        ("Client", SURNAMES[:40] * 5),
        ("patient_full_name", SURNAMES[:20] * 10),
        ("contact", [f"{name}@example.org" for name in SURNAMES[:20]] * 10),
    ],
)
def test_names_that_repeat_or_stand_beside_a_filler_are_withheld(smtp, heading, column):
    file = file_of(ward()[["sex", "ill"]].assign(**{heading: column}))
    job, public = mailed(smtp, "oda", {"dv": "ill", "iv": [heading]}, {}, file)
    assert ("Zq" in whole(job), "Zq" in public) == (True, False)
    assert ("anonymous" in public) == ("anonymous" in column)


@pytest.mark.parametrize(
    ("analysis", "recipe", "options"),
    [
        ("search", {"iv": ["sex"], "where": "visitor != 7700037"}, {}),
        ("search", {"iv": ["sex"], "missing": ["number=7700037", "MRN7700074"]}, {}),
        ("search", {"iv": ["sex"], "where": """mrn != 'MRN "7700"'"""}, {}),
        ("fit", {"iv": ["number"], "bins": {"number": "100"}}, {"models": ["NumberZ"]}),
        ("search", {"iv": ["dob"]}, {}),
        (
            "oda",
            {"iv": ["x"], "derive": {"x": "ifelse(number < 7.7001e6, number, 0)"}},
            {"categorical": ["x"]},
        ),
    ],
)
def test_record_numbers_are_withheld_in_their_other_guises(smtp, analysis, recipe, options):
    frame = ward().assign(visitor=lambda f: f.number // 74 * 74 + 37, dob=lambda f: f.number)
    job, public = mailed(smtp, analysis, {"dv": "ill"} | recipe, options, file_of(frame))
    pattern = r"(?<![.\d])770\d(\d{3})?\b"
    assert re.search(pattern, whole(job))
    assert not re.search(pattern, job.public_file.open().read().decode())
    assert "7700037" not in public


@pytest.mark.parametrize("analysis", ["fit", "sb-fit", "oda"])
def test_small_numbers_are_withheld_only_where_they_are_the_identifiers(smtp, analysis):
    frame = pandas.DataFrame({"row": range(200), "sex": [0, 1] * 100, "ill": [0, 0, 1, 1] * 50})
    recipe = {"dv": "ill", "iv": ["row", "sex"], "bins": {"row": "none"}}
    options = {"fit": {"models": ["IV:SexZ", "IV:RowZ"]}, "oda": {"categorical": ["row"]}}
    options["sb-fit"] = {"models": ["IV:SexZ", "IV:Row177Z:Z"]}
    job, public = mailed(smtp, analysis, recipe, options[analysis], file_of(frame))
    own, shared = job.report(), job.public_report()
    assert not re.search(r"(?<![.\d])177(?![.\d])", to_json(shared))
    assert "ill = [withheld]" not in public
    if analysis != "oda":
        assert shared.tables["risks"].rows == own.tables["risks"].rows


def test_a_column_that_is_nearly_empty_garbles_nothing(smtp):
    frame = ward()[["sex", "ill"]].assign(other=["no", "asthma", "gout", *[None] * 197])
    job, _ = mailed(smtp, "oda", {"dv": "ill"}, {}, file_of(frame))
    assert not job.public_file


def test_an_ordinary_report_is_shared_whole(smtp):
    job, public = mailed(
        smtp, "fit", {"dv": "ill", "iv": ["sex"], "where": 'sex != "x"'}, {"models": ["SexZ"]}
    )
    assert not job.public_file
    assert "withheld" not in public
    assert "None of its rows describes under five cases" in public


@pytest.mark.parametrize(
    ("recipe", "said"),
    [(NAMED, "from an earlier occamweb"), ({"dv": "ill", "iv": ["sex"]}, "mrn != [withheld]")],
)
def test_a_report_of_the_first_release_is_screened_when_it_is_opened(smtp, recipe, said):
    job, _ = mailed(smtp, "oda", recipe | {"where": 'mrn != "MRN7700037"'}, {})
    Job.objects.update(screened=False, public_file="")
    page = without_secrets(text_of(Client().get(f"/shared/{job.shared()}/")))
    assert (said in page, "Zq" in page, "7700" in page) == (True, False, False)


def test_the_share_box_and_the_mail_count_the_rows_with_few_cases(client, smtp):
    thin = SLEEP.replace("no day 0 80", "no day 0 2").replace("no day 1 10", "no day 1 1")
    assert "under five cases" in text_of(client.get("/fit/"))
    job = send(sign_in(client, smtp), thin, form="fit", model="DSZ", batchOutput=ME).url
    work()
    said = "2 of its rows describe under five cases"  # in the risks, and in OCCAM's table
    assert said in body(smtp.awaited(ME, "Results"))
    assert text_of(client.get(job)).count(said) == 2


HEAD = ":nominal\nwho,2,1,a\nill,2,2,z\n:data\nx 0 5\n"
TABLE = "who,ill,n\n" + "x,no,1\ny,yes,2\n" * 3


@pytest.mark.parametrize(
    ("text", "recipe", "said"),
    [
        (HEAD + "Zq 1 Zq\n", {}, "Line 6: The count [withheld]"),
        (HEAD + "Zq 1 4 Zq Zq\n", {}, "Line 6: The row has 5 values"),
        (HEAD + "y 1 2\nZq 1 4\n", {}, "Line 7: "),
        (":nominal\nZq Ann,7704,f,no\n:data\n1\n", {}, "Line 2: The type of [withheld]"),
        (HEAD + "y 1 -7704\n", {}, "Line 6: The count [withheld] is negative"),
        (HEAD + "#Zq 1 4\ny #Zq 4\n", {}, "Line "),
        (TABLE + "Zq,no,1,Zq,Zq\n", {}, "Line 8: "),
        (TABLE + 'x,no,"Z""Zq"\n', {"weight": "n"}, "Line 8: "),
        (TABLE + "x,no,-7704\n", {"weight": "n"}, "Line 8: The weight n"),
        (TABLE + "Zq,no,1\n", {"merge": {"who": {"Zqq": "a"}}}, "who has no state [withheld]"),
        (TABLE, {"where": 'who == "Zq" &'}, "At character"),
        ("n,ill\n" + "".join(f"{n},no\n" for n in range(30)) + "Zq,no\n", {}, "Line 32: "),
    ],
)
def test_the_mail_of_a_failed_job_quotes_no_data(smtp, text, recipe, said):
    upload = store(Owner.account(ME), SimpleUploadedFile("ward.txt", text.encode()))
    submit(upload, "search", {"recipe": recipe}, {}, {}, ME)
    work()
    message = body(smtp.awaited(ME, "Results")).partition("The job's page")[0]
    assert said in message
    assert ("Zq" in message, "7704" in message) == (False, False)
