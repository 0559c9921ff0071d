"""/weboccam.cgi as old scripts use it, against the running service."""

import io
import re
import zipfile

import pytest

import occam
from tests.mail_server import MailServer, attachments, body, link
from tests.samples import SLEEP, endless_file, read, zipped
from tests.service import Service
from tests.visitor import Visitor

DECLARATIONS, ROWS = SLEEP.split(":data\n")


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    mail = MailServer()
    mail.start()
    with Service(
        tmp_path_factory.mktemp("site"), OCCAM_EMAIL_URL=f"smtp://127.0.0.1:{mail.port}"
    ) as service:
        service.mail = mail
        yield service
    mail.stop()
    assert "ERROR" not in service.log.read_text()


def post(site, action, data=SLEEP, files=None, sender=None, headers=None, **fields):
    files = files or {"data": ("my sleep.v2.txt", data)}
    sender = sender or Visitor(site)
    return sender.post(f"/weboccam.cgi?action={action}", data=fields, files=files, headers=headers)


@pytest.mark.parametrize(
    ("query", "page"),
    [
        ("", "/"),
        ("action=search&model=IV:AZ", "/search/?model=IV%3AAZ"),
        ("action=SBfit&cached=true", "/sb-fit/?cached=true"),
        ("action=fitbatch", "/fit/"),
        ("action=compare", "/compare/"),
        ("action=log&email=me@example.org", "/jobs/"),
    ],
)
def test_old_addresses_lead_to_our_pages(site, query, page):
    reply = Visitor(site).get(f"/weboccam.cgi?{query}")
    assert (reply.status_code, reply.history[0].headers["Location"]) == (200, page)
    assert ('value="IV:AZ"' in reply.text) == ("model" in query)
    assert ("Cached Data Name" in reply.text) == ("cached" in query)


def test_an_old_kill_link_never_kills(site):
    user = Visitor(site)
    job = user.search(endless_file())
    user.page_with(job, "Level")
    for pid in (job.split("/")[2], site.children()[0].pid):
        assert "Kill" in user.get(f"/weboccam.cgi?action=jobcontrol&pid={pid}").text
        assert (
            user.post("/weboccam.cgi", data={"action": "jobcontrol", "pid": pid}).status_code == 403
        )
    assert "Stopping<" not in user.get(job).text
    assert site.children()
    user.submit(job + "delete/")


def test_a_search_as_csv_leaves_nothing_behind_and_sets_no_cookie(site):
    browser = Visitor(site)
    browser.ended(browser.search())
    files = set((site.folder / "data/files/uploads").iterdir())
    reply = post(
        site,
        "search",
        sender=browser,
        format="1",
        searchwidth="2.6",
        searchlevels="-4.0",
        emailSubject="=A1",
    )
    assert reply.headers["Content-Type"] == "application/octet-stream"
    assert reply.headers["Content-Disposition"] == 'attachment; filename="my_sleep.v2.csv"'
    assert "Set-Cookie" not in reply.headers
    lines = reply.content.decode().splitlines()
    assert lines[1].startswith("Version ")
    assert lines[3] == "Subject line:,'=A1"
    assert re.fullmatch(r"Run time: [\d.]+ seconds", lines[-1])
    assert set((site.folder / "data/files/uploads").iterdir()) == files
    assert "my sleep" not in browser.get("/jobs/").text


@pytest.mark.parametrize(
    ("action", "fields", "lines"),
    [
        (
            "advanced",
            {"searchwidth": "2.6", "searchlevels": ""},
            ["Models to Consider,all", "Search Width,3"],
        ),
        (
            "SBsearch",
            {"refmodel": "specific", "specificrefmodel": "IV:DZ"},
            ["Reference Model,IV:DZ:Z"],
        ),
        ("fit", {"model": "IV:DZ", "layout": "bipartite"}, ["Model,IV:DZ (Directed System)"]),
        ("fitbatch", {"model": "IV:DZ\nIV:SZ"}, ["Models to Fit,IV:DZ IV:SZ"]),
        ("SBfit", {"model": "IV:D{no}Z:Z"}, ["Loops:,NO"]),
        (
            "compare",
            {"data": zipped({"xA": SLEEP, "xB": SLEEP}), "sort by": "AIC"},
            ["Search Sorted By,dAIC"],
        ),
    ],
)
def test_each_action(site, action, fields, lines):
    reply = post(site, action, format="y", printoptions="y", **fields)
    assert set(lines) <= set(reply.content.decode().splitlines())


def test_fit_with_graphs_is_a_zip_and_without_format_a_page(site):
    reply = post(site, "fit", model="IV:DZ", format="y", gfx="on", gephi="on")
    assert reply.headers["Content-Disposition"] == 'attachment; filename="my_sleep.v2.zip"'
    names = zipfile.ZipFile(io.BytesIO(reply.content)).namelist()
    assert names == [
        "my_sleep.v2.csv",
        "IV_DZ.pdf",
        "IV_DZ.nodes_table.csv",
        "IV_DZ.edges_table.csv",
    ]
    page = post(site, "fit", model="IV:DZ", gfx="on")
    assert page.headers["Content-Type"].startswith("text/html")
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    assert occam.fit(read(SLEEP), "IV:DZ")._report.headline in page.text
    assert "data:image/svg+xml" in page.text


@pytest.mark.parametrize(
    ("action", "fields", "status", "text"),
    [
        ("search", {"data": SLEEP.replace("60", "6O")}, 400, "Line 10: The count"),
        ("search", {"searchtype": "some"}, 400, "searchtype: Select a valid choice"),
        ("search", {"files": {"other": "x"}}, 400, "data: Choose a data file"),
        ("search", {"batchOutput": "me"}, 400, "batchOutput: Enter a valid email"),
        ("search", {"headers": {"Authorization": "Bearer guess"}}, 401, "The token is unknown"),
        ("fit", {"model": "IV:QZ"}, 400, 'model: No variable in use has the abbreviation "Q"'),
        ("log", {"email": "me@example.org"}, 403, "Logs and jobs are private"),
        ("<b>", {}, 400, 'The action "<b>" is unknown'),
    ],
)
def test_errors_have_a_status_and_a_line(site, action, fields, status, text):
    reply = post(site, action, format="y", **fields)
    assert (reply.status_code, reply.headers["Content-Type"]) == (
        status,
        "text/plain; charset=utf-8",
    )
    assert reply.text.startswith(f"ERROR: {text}")


def test_a_scripts_cached_name_is_a_key_that_only_the_reply_has(site):
    decls = {"decls": ("decls.txt", DECLARATIONS)}
    first = post(
        site, "search&cached=true", files=decls | {"data": ("my rows.txt", ROWS)}, format="y"
    )
    name = re.search(
        r"^Cached Data Name:\t(my_rows_[\d_-]{19}_[0-9a-f]{32}\.txt)$", first.text, re.M
    )[1]
    again = post(site, "search&cached=true", files=decls, refr=name, format="y")
    assert again.headers["Content-Disposition"] == 'attachment; filename="my_rows.csv"'
    assert again.text.splitlines()[3:-1] == first.text.splitlines()[3:-1]  # less the times

    reply = post(site, "search&cached=true", files=decls, refr=name, batchOutput="Me@example.org")
    assert reply.headers["Content-Type"].startswith("text/html")
    assert all(text in reply.text for text in (name, "my rows.txt", "me@example.org"))
    code = re.search(r"Confirmation code: (\d+)", reply.text)[1]
    Visitor(site).submit(link(site.mail.awaited("me@example.org", "Confirm")), code=code)
    message = site.mail.awaited("me@example.org", "OCCAM Results: my_rows.csv")
    shared = Visitor(site).get(link(message)).text
    assert name not in body(message) + attachments(message)["my_rows.csv"].decode() + shared
    assert not any(
        name.encode() in path.read_bytes() for path in (site.folder / "data").glob("*.sqlite3*")
    )

    assert post(site, "deletecached", refr=name).ok
    assert post(site, "deletecached", refr=name).status_code == 404
    assert Visitor(site).get(link(message)).status_code == 404


def test_only_a_token_proves_an_address_here(site):
    address = "user@example.org"
    browser = Visitor(site).sign_in(address)
    assert "Confirmation code" in post(site, "search", sender=browser, batchOutput=address).text
    secret = re.search(r'id="secret">(.*?)<', browser.submit("/account/", name="old script").text)[
        1
    ]
    reply = post(site, "search", headers={"Authorization": f"Bearer {secret}"}, batchOutput=address)
    assert "Confirmation code" not in reply.text
    assert attachments(site.mail.awaited(address, "OCCAM Results"))
    assert browser.get("/jobs/").text.count(">Search of my sleep") == 1


def test_rows_with_no_outcome_are_left_out_unless_a_field_keeps_them(site):
    text = SLEEP + "no day . 32\n"
    assert "Sample Size,468" in post(site, "search", text, format="y").text
    assert "Sample Size,500" in post(site, "search", text, format="y", missing_outcome="state").text
    assert post(site, "search", text, missing_outcome="other").status_code == 400
