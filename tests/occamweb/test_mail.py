"""Mail, through a real SMTP server."""

import re

import pytest
from django.core.exceptions import ImproperlyConfigured
from django.test import Client

from jobs.models import Job, Mail, Proof, Upload
from occamweb import deployment
from tests.mail_server import MailServer, attachments, body, link, self_signed
from tests.occamweb.pages import finished, send, sign_in, text_of, token_of, work
from tests.samples import SLEEP, zipped

pytestmark = pytest.mark.django_db
ME = "me@example.org"


@pytest.mark.parametrize(
    ("form", "fields", "names"),
    [
        ("search", {}, []),
        ("sb-search", {}, []),
        ("fit", {"model": "IV:DZ", "gfx": "on"}, ["IV_DZ.pdf"]),
        ("sb-fit", {"model": "DSZ", "gephi": "on"}, ["DSZ.nodes_table.csv", "DSZ.edges_table.csv"]),
        ("compare", {"text": zipped({"xA": SLEEP, "xB": SLEEP})}, []),
    ],
)
def test_every_analysis_is_mailed(client, smtp, form, fields, names):
    job = send(sign_in(client, smtp), form=form, batchOutput=ME, emailSubject="Run 7", **fields).url
    work()
    (message,) = smtp.to(ME, "Results")
    assert message["Subject"] == "OCCAM Results: Run 7"
    files = attachments(message)
    assert list(files) == ["my_sleep.csv", *names]
    assert (
        files["my_sleep.csv"].replace(b"Subject line:,Run 7\n", b"")
        == client.get(job + "report.csv").content
    )
    assert Job.objects.get().headline in text_of(Client().get(link(message)))
    assert f"Sent to {ME}" in text_of(client.get("/jobs/"))


@pytest.mark.parametrize(
    "refusal", [None, "552 Too large", "554 5.3.4 Too big", "550 5.2.3 Too long"]
)
def test_a_result_too_large_to_attach_comes_as_the_link(client, smtp, limit, refusal):
    sign_in(client, smtp)
    if refusal is None:
        limit(attachment_mb=0.0005)
    else:
        smtp.largest, smtp.too_large = 1500, refusal
    finished(client, send(client, batchOutput=ME))
    (message,) = smtp.to(ME, "OCCAM Results: my_sleep.csv")
    assert (attachments(message), "too large to attach" in body(message)) == ({}, True)
    assert Client().get(link(message) + "report.csv").status_code == 200


def test_a_server_that_is_slow_to_acknowledge_gets_one_copy(client, smtp, settings):
    sign_in(client, smtp)
    settings.EMAIL_TIMEOUT, smtp.seconds_to_answer = 0.5, 1
    finished(client, send(client, batchOutput=ME))
    assert len(smtp.to(ME, "OCCAM Results")) == 1
    assert f"Sent to {ME}" in text_of(client.get("/jobs/"))


def test_a_refused_address_shows_in_the_log(client, smtp):
    job = send(client, batchOutput="nobody@example.org").url
    work()
    assert "refused it, with code 550" in text_of(client.get(job))
    Mail.objects.filter(fate="held").update(fate="waiting")
    work()
    assert "Could not be sent to nobody@example.org" in text_of(client.get("/jobs/"))


def test_an_unproved_address_gets_no_text_of_the_senders(client, smtp):
    text = SLEEP.replace("Shift", "BUY-NOW")
    for each in (text, text.replace("60", "BUY-NOW")):
        send(client, each, "BUY-NOW.txt", batchOutput=ME, emailSubject="BUY-NOW")
    work()
    first, second = smtp.to(ME)
    assert "BUY-NOW" not in first.as_string() + text_of(Client().get(link(first)))
    assert body(first).replace(link(first), "") == body(second).replace(link(second), "")


def test_another_browser_needs_the_code_and_gains_only_that_mail(client, smtp):
    job = send(client, batchOutput=ME).url
    send(client, batchOutput=ME)
    work()
    code = re.search(r"<code>(\d{6})</code>", text_of(client.get(job)))[1]
    address, recipient = link(smtp.to(ME)[0]), Client()
    assert recipient.post(address).status_code == 400
    assert "Confirmed" in text_of(recipient.post(address, {"code": f" {code[:3]} {code[3:]}"}))
    work()
    assert len(smtp.to(ME, "OCCAM Results")) == 1
    assert recipient.get(job).status_code == 404
    assert "Signed in" not in text_of(client.get(job)) + text_of(recipient.get("/jobs/"))


def test_five_wrong_codes_spoil_the_link_and_a_new_one_can_be_sent(client, smtp):
    job = send(client, batchOutput=ME).url
    work()
    address, code = link(smtp.awaited(ME)), Proof.objects.get().code
    assert [Client().post(address, {"code": "x"}).status_code for _ in range(5)] == [400] * 5
    assert Client().post(address, {"code": code}).status_code == 404
    client.post(job + "confirm/")
    work()
    assert client.post(link(smtp.awaited(ME))).url == job
    work()
    assert len(smtp.to(ME, "OCCAM Results")) == 1


def test_proof_holds_for_one_browser_and_one_address(client, smtp):
    sign_in(client, smtp)
    send(Client(), batchOutput=ME)
    send(client, batchOutput="colleague@example.org")
    work()
    assert not [message for _, message in smtp.received if "OCCAM Results" in message["Subject"]]
    client.post(link(smtp.awaited("colleague@example.org")))
    work()
    assert smtp.to("colleague@example.org", "OCCAM Results")
    assert f"Signed in as {ME}" in text_of(client.get("/jobs/"))


def test_links_to_one_address_are_limited_but_its_jobs_still_run(smtp, limit):
    limit(links_per_hour=2)
    clients = [Client() for _ in range(3)]
    pages = [text_of(finished(each, send(each, batchOutput=ME))) for each in clients]
    assert len(smtp.to(ME)) == 2
    assert "Best models" in pages[-1]
    assert "no valid link" in pages[-1]
    sign_in(clients[-1], smtp)
    work()
    assert len(smtp.to(ME, "OCCAM Results")) == 1
    statuses = [Client().post("/account/sign-in/", {"email": ME}).status_code for _ in range(2)]
    assert statuses == [200, 429]


@pytest.mark.parametrize(
    "text",
    [
        "=1+1",
        "a\r\nBcc: other@example.org",
        "<b>x</b>",
        "../../x",
        'é"; name="x.exe',
        "a\u2028b\x1b",
        pytest.param("😀" * 100, id="longer than a line may be"),
    ],
)
def test_subjects_and_names_stay_text(client, smtp, text):
    job = send(sign_in(client, smtp), batchOutput=ME, emailSubject=text).url
    Upload.objects.update(name=f"{text}.txt"[:200])
    work()
    assert {address for address, _ in smtp.received} == {ME}
    (message,) = smtp.to(ME, "OCCAM Results")
    assert (message["Bcc"], message.get_body().get_content_type()) == (None, "text/plain")
    ((name, content),) = attachments(message).items()
    assert re.fullmatch(r"[^/\\\r\n.][^/\\\r\n]*\.csv", name)
    assert b",=" not in content
    assert re.fullmatch(
        r"attachment; filename[^\r\n/]*\.csv\"?",
        client.get(job + "report.csv")["Content-Disposition"],
    )
    for page in (job, "/jobs/", "/data/", "/search/", job + "delete/"):
        assert "<b>x" not in client.get(page).content.decode()


def test_a_domain_goes_in_punycode_or_fails_for_good(client, smtp):
    for address in ("me@bücher.example", f"me@{'ü' * 63}.example"):
        client.post("/account/sign-in/", {"email": address})
    work()
    assert [address for address, _ in smtp.received] == ["me@xn--bcher-kva.example"]
    assert sorted(Mail.objects.values_list("fate", flat=True)) == ["failed", "sent"]


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp://host", {"EMAIL_PORT": 25}),
        ("smtp+ssl://host", {"EMAIL_PORT": 465, "EMAIL_USE_SSL": True}),
        ("smtp+tls://host", {"EMAIL_PORT": 587, "EMAIL_USE_TLS": True}),
        ("smtp+tls://me:a%2F$+@host:26", {"EMAIL_PORT": 26, "EMAIL_HOST_PASSWORD": "a/$+"}),
    ],
)
def test_the_mail_servers_address(monkeypatch, tmp_path, url, expected):
    monkeypatch.setenv("OCCAM_EMAIL_URL", url)
    assert expected.items() <= deployment.embedded(tmp_path).items()


@pytest.mark.parametrize(
    "url",
    [
        "smtps://host:465",
        "smtp://",
        "smtp+tls://me:secret/x@host",
        "smtp+tls://me:12#secret@host",
        "smtp+tls://me:secret%C3%A9@host",
    ],
)
def test_an_address_that_would_be_misread_is_refused_unquoted(monkeypatch, tmp_path, url):
    monkeypatch.setenv("OCCAM_EMAIL_URL", url)
    with pytest.raises(ImproperlyConfigured, match="OCCAM_EMAIL_URL") as refusal:
        deployment.embedded(tmp_path)
    assert "secret" not in str(refusal.value)


@pytest.mark.parametrize(
    ("login", "certificate", "logins", "encrypted"),
    [
        ("", None, [], [False]),
        ("", "untrusted", [], [True]),
        ("me:secret@", "trusted", [("secret", True)], [True]),
        ("me:secret@", "untrusted", [], []),
        ("me:secret@", None, [], []),
    ],
)
def test_tls_is_used_when_offered_and_a_password_goes_only_to_a_trusted_server(
    client, settings, monkeypatch, tmp_path, request, login, certificate, logins, encrypted
):
    server = MailServer(certificate and self_signed(tmp_path))
    server.start()
    request.addfinalizer(server.stop)
    if certificate == "trusted":
        monkeypatch.setenv("SSL_CERT_FILE", str(server.certificate))
    monkeypatch.setenv("OCCAM_EMAIL_URL", f"smtp://{login}127.0.0.1:{server.port}")
    for name, value in deployment.embedded(tmp_path).items():
        if name.startswith("EMAIL_"):
            setattr(settings, name, value)
    client.post("/account/sign-in/", {"email": ME})
    work()
    assert (server.logins, server.encrypted) == (logins, encrypted)
    assert ("TLS" in Mail.objects.get().problem) == (not encrypted)


def test_confirming_a_result_leaves_the_browsers_tokens_working(client, smtp):
    token = token_of(client)
    send(client, batchOutput=ME)
    work()
    assert "signs this browser in" not in text_of(client.get(link(smtp.awaited(ME, "Confirm"))))
    client.post(link(smtp.awaited(ME, "Confirm")))
    work()
    assert smtp.to(ME, "OCCAM Results")
    assert client.get("/api/v1/jobs", headers=token).json()["count"] == 1


def test_signing_in_asks_which_tokens_to_keep(client, smtp):
    tokens = [token_of(client), token_of(client)]
    client.post("/account/sign-in/", {"email": ME})
    work()
    offered = re.findall(r'name="keep" value="(.*?)"', text_of(client.get(link(smtp.awaited(ME)))))
    client.post(link(smtp.awaited(ME)), {"keep": offered[0]})
    statuses = [client.get("/api/v1/jobs", headers=each).status_code for each in tokens]
    assert sorted(statuses) == [200, 401]
