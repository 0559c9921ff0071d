"""Chromium, against `occam serve` and its Celery worker."""

import re
import signal

import pytest
from playwright.sync_api import expect

import occam
from tests.occamweb.browsing import attach, send
from tests.occamweb.test_every_page import look
from tests.samples import SLEEP, cohort, endless_file, read, wide_file, zipped
from tests.service import PATIENCE, Service, eventually

pytestmark = pytest.mark.slow

ANSWER = "Café drinks and Shift each predict Poor sleep."


def choose(page, site, text):
    page.goto(f"{site}/search/")
    attach(page, "Data File", text)
    page.get_by_label("Models to Consider").select_option("All")


def models_shown(page):
    return page.locator("#models td.model")


def test_from_upload_to_csv(page, site):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    choose(page, site, SLEEP)
    send(page)
    expect(page.locator("#answer h2")).to_have_text(ANSWER)
    expect(page.locator("tr.highlighted td.model")).to_have_text("IV:DZ:SZ")
    expect(page.locator("figure img")).not_to_have_js_property("naturalWidth", 0)
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.suggested_filename == "test.csv"
    expected = occam.search(read(SLEEP), models="all").to_csv()
    assert download.value.path().read_text("utf-8-sig") == expected
    assert all(url.startswith((site, "data:")) for url in requested)

    page.get_by_role("link", name="dBIC").click()
    expect(models_shown(page).first).to_have_text("IV:DZ:SZ")
    page.keyboard.press("Enter")
    expect(models_shown(page).first).to_have_text("IV:Z")

    page.get_by_role("link", name="Change settings and run again").click()
    expect(page.get_by_label("Models to Consider")).to_have_value("all")
    page.get_by_label("Search Levels").fill("1")
    send(page)
    expect(models_shown(page)).to_have_count(3)


def downloaded(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.suggested_filename, download.value.path().read_bytes()


def test_from_search_to_fit_and_on_to_a_threshold(page, site):
    choose(page, site, SLEEP)
    send(page)
    page.locator("#models").get_by_role("link", name="IV:DZ:SZ", exact=True).click()
    expect(page.locator("h1")).to_have_text("Fit of test.txt")
    expect(page.locator("#answer h2")).to_have_text(ANSWER)
    expect(page.locator("#odds_ratios")).to_contain_text("Shift = night")
    for figure in ("#graph", "#roc"):
        expect(page.locator(f"{figure} img")).not_to_have_js_property("naturalWidth", 0)
    name, content = downloaded(page, page.locator("#graph").get_by_role("link", name="PDF"))
    assert (name, content[:4]) == ("IV_DZ_SZ.pdf", b"%PDF")
    name, content = downloaded(page, page.locator("#risks").get_by_role("link", name="This table"))
    assert content.decode("utf-8-sig") == occam.fit(read(SLEEP), "IV:DZ:SZ").table_csv("risks")
    page.locator("#risks").get_by_role("link", name="Count", exact=True).click()
    expect(page.locator("#risks tbody tr").first).to_contain_text("90")

    page.get_by_role("link", name="Change settings and run again").click()
    expect(page.get_by_label("Model to Fit")).to_have_value("IV:DZ:SZ")
    page.get_by_label("Threshold").fill("0.2")
    send(page, "Fit")
    expect(page.locator("#answer")).to_contain_text("where its risk is above 0.2")
    expect(page.locator("#confusion")).to_be_visible()


@pytest.mark.parametrize(("title", "right"), [("Fit", "IV:DZ"), ("SB-Fit", "IV:D{yes}Z:Z")])
def test_a_wrong_name_is_put_right_and_two_models_are_fitted(page, site, title, right):
    page.goto(f"{site}/search/")
    send(page, "Analyses")
    page.get_by_role("link", name=title, exact=True).click()
    attach(page, "Data File", SLEEP)
    page.get_by_label("Model to Fit").fill("IV:QZ")
    send(page, title)
    expect(page.get_by_role("alert")).to_contain_text(re.compile(r'"Q".*S \(Shift\)'))
    page.get_by_label("Model to Fit").fill(f"{right}\nIV : SZ : Z")
    send(page, title)
    expect(page.locator("#models td.name").first).to_have_text(right)
    expect(page.locator("#answer_2 h2")).to_have_text("Shift predicts Poor sleep.")


def test_a_refused_state_based_search_offers_one_that_works(page, site):
    page.goto(f"{site}/sb-search/")
    attach(page, "Data File", wide_file(20, 100, dv=5))
    send(page, "SB-Search")
    expect(page.get_by_role("alert")).to_contain_text("824,633,720,829 components")
    page.get_by_role("button", name="Run with Maximum Order 4").click()
    page.get_by_role("link", name="Examine this model").click(timeout=PATIENCE * 1000)
    expect(page.locator("h1")).to_have_text("SB-Fit of test.txt")
    expect(page.locator("#risks")).to_be_visible()


def test_compare_takes_two_files_or_a_zip(page, site):
    page.goto(f"{site}/compare/")
    attach(page, "Data File", SLEEP, "men.txt")
    attach(page, re.compile("^Second File"), SLEEP.replace(" 80", " 20"), "a few women.txt")
    send(page, "Compare")
    expect(page.locator("#answer h2")).to_contain_text("predictions differ by")
    expect(page.locator("#predictions")).to_contain_text("men and a few women")
    page.get_by_role("link", name="Change settings and run again").click()
    attach(page, "Data File", zipped(dict.fromkeys(["xA", "xB", "yA", "yB"], SLEEP)), "pairs.zip")
    page.get_by_text("Report settings").click()
    page.get_by_label("Hellinger dist").check()
    send(page, "Compare")
    expect(page.locator("#answer h2")).to_contain_text("the same best model in 2 of 2 pairs")
    expect(page.locator("#distances thead")).to_contain_text("Hellinger dist")


def test_kill_from_manage_jobs_and_read_the_log(page, site):
    choose(page, site, endless_file())
    send(page)
    expect(page.locator("h2")).to_contain_text("Level")
    page.get_by_role("link", name="Manage Jobs").click()
    expect(page.locator("#active li")).to_contain_text(re.compile(r"Level \d\d+ of"))
    page.get_by_role("button", name="Kill").click()
    expect(page.locator("#active")).to_contain_text("Nothing is queued or running")
    page.get_by_role("navigation").get_by_role("link", name="Show Log").click()
    expect(page.locator(".jobs li").first).to_contain_text("Stopped")
    page.locator(".jobs .name").first.click()
    expect(page.locator("main")).to_contain_text("Level 2 of 5000; Models tried")


def test_cached_rows_take_new_declarations(page, site):
    declarations, rows = SLEEP.split(":data\n")
    page.goto(f"{site}/search/")
    page.get_by_role("link", name="Cached Data Mode").click()
    attach(page, "Variable Declarations File", declarations, "first.txt")
    attach(page, "Data File", rows, "my rows.txt")
    send(page)
    expect(page.locator("#answer")).to_be_visible()
    expect(page.get_by_text("Cached Data Name: my_rows_")).to_be_visible()
    page.get_by_role("link", name="Change settings and run again").click()
    attach(page, "Variable Declarations File", declarations.replace("3,1", "3,0"), "second.txt")
    send(page)
    expect(page.locator("#answer h2")).to_have_text("Café drinks predicts Poor sleep.")
    page.get_by_role("link", name="Data", exact=True).click()
    page.locator(".sets .name").first.click()
    expect(page.locator("#start")).to_contain_text("Poor sleep (Z, 2 states, DV)")
    page.locator("#start").get_by_role("link", name="Fit", exact=True).click()
    page.get_by_label("Model to Fit").fill("DZ")
    send(page, "Fit")
    expect(page.locator("h1")).to_have_text("Fit of my rows.txt")


def test_with_no_mail_server_links_are_printed_and_mail_is_written(page, service):
    choose(page, service.url, SLEEP)
    page.get_by_text("Email the results").click()
    page.get_by_label("Email Results To").fill("me@example.org")
    send(page)
    expect(page.locator("#answer")).to_be_visible()  # until then the page may reload itself
    expect(page.locator("#mail")).to_contain_text("Held until me@example.org is confirmed")
    printed = r"Mail to me@example.org .* (http\S+/{}/\S+)"  # other tests use the service too
    page.goto(eventually(lambda: re.search(printed.format("prove"), service.log.read_text()))[1])
    page.get_by_role("button", name="Send the results").click()
    expect(page.locator("footer")).to_contain_text("Signed in as me@example.org")
    eventually(lambda: re.search(printed.format("shared"), service.log.read_text()))
    assert any("test.csv" in each.read_text() for each in (service.folder / "data/mail").iterdir())


def test_the_apis_page_needs_no_other_host(page, site):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(f"{site}/api/v1/docs")
    expect(page.get_by_text("Submit Job")).to_be_visible()
    assert all(url.startswith((site, "data:")) for url in requested)


def test_an_example_is_one_click(page, site):
    page.goto(f"{site}/search/")
    page.get_by_role("button", name="Try it: Two genes").click()
    expect(page.locator("#answer")).to_contain_text("SNP7 and SNP13 together predict Disease.")


def test_the_csv_can_arrive_by_itself(page, site):
    choose(page, site, SLEEP)
    page.get_by_text("Report settings").click()
    page.get_by_label("Return data in CSV format").check()
    with page.expect_download() as download:
        send(page)
    assert ANSWER in download.value.path().read_text("utf-8-sig")


def test_progress_and_stop(page, site):
    choose(page, site, endless_file())
    send(page)
    expect(page.locator("h2")).to_have_text(re.compile(r"Level \d\d+ of 5000"))
    expect(page.locator(".status")).to_contain_text("Best so far")
    page.get_by_role("button", name="Stop").click()
    expect(page.locator("h1")).to_contain_text("incomplete")
    assert models_shown(page).count() > 20


def test_without_javascript_on_a_phone(browser, site):
    with browser.new_context(
        java_script_enabled=False, viewport={"width": 360, "height": 700}
    ) as phone:
        page = phone.new_page()
        choose(page, site, wide_file(225, 300, dv=100))
        assert page.locator("body").bounding_box()["width"] == 360
        send(page)
        expect(page.locator("#answer h2")).to_contain_text("predict v100")
        page.get_by_role("link", name="Level", exact=True).click()
        page.get_by_role("link", name="Level", exact=True).click()
        expect(page.locator("#models td.starred").first).to_have_text("1*")
        assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_saved_report_sorts_by_itself(page, tmp_path):
    occam.search(read(SLEEP), models="all").to_html(tmp_path / "report.html")
    page.goto((tmp_path / "report.html").as_uri())
    page.get_by_role("button", name="dBIC").click()
    expect(models_shown(page).first).to_have_text("IV:DZ:SZ")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl+C", "kill"])
def test_jobs_outlive_the_service_and_its_children_do_not(page, tmp_path, how):
    with Service(tmp_path) as service:
        choose(page, service.url, SLEEP)
        send(page)
        expect(page.locator("#answer h2")).to_have_text(ANSWER)
        done = page.url
        choose(page, service.url, endless_file())
        send(page)
        expect(page.locator("h2")).to_contain_text("Level")
        interrupted = page.url
        service.end(how)
        assert "Traceback" not in service.log.read_text()
    with service:
        page.goto(done)
        expect(page.locator("#answer h2")).to_have_text(ANSWER)
        if how == signal.SIGINT:  # after a kill, the sweeper first waits out the heartbeat
            page.goto(interrupted)
            expect(page.locator("h2")).to_contain_text("Level")


def test_back_and_a_second_tab_lose_no_preparation(page, site):
    table = cohort(200).rename(columns={"ill": "outcome"}).to_csv(index=False)
    page.goto(f"{site}/advice/")
    attach(page, "Data File", table, "ward.csv")
    send(page, "Continue")
    send(page, "Advise me")
    expect(page.get_by_role("heading", name="Recommended")).to_be_visible()
    advice = page.url
    page.get_by_role("button", name="Open its form").first.click()
    send(page, "Prepare the data first")
    expect(page.locator("#answer")).to_be_visible()
    (second := page.context.new_page()).goto(page.url)
    page.locator("[name=where]").fill('age > 25 & id != "P00007"')
    page.get_by_text("Test set", exact=True).click()
    page.locator("[name=test_share]").fill("0.3")
    send(page, "Update")
    expect(page.locator("#answer")).to_contain_text("meet the condition")

    second.locator("[name=where]").fill("dose > 2")
    send(second, "Update")
    expect(second.get_by_role("alert")).to_contain_text("Nothing was saved")
    expect(second.locator("[name=where]")).to_have_value("dose > 2")
    look(second, "second-tab")

    page.goto(advice)  # as Back does, since no page is cached
    page.get_by_role("button", name="Open its form").first.click()
    expect(page.locator("#prepared")).to_contain_text(re.compile("age > 25.*a test set"))
    send(page)
    expect(page.locator("#answer h2")).to_contain_text("predict")
    send(page, "Share")
    expect(page.locator("#share")).to_contain_text("None of its rows describes under five cases")
    report, shared = page.url, page.locator("#share a").inner_text()
    page.goto(shared)
    assert ("id != [withheld]" in page.content(), "P00007" in page.content()) == (True, False)
    look(page, "shared")

    page.goto(f"{site}/search/")
    attach(page, "Data File", table, "ward.csv")
    send(page)
    expect(page.locator("#resent")).to_contain_text("You sent this file before")
    page.locator("#versions summary").click()
    look(page, "sent-again")
    page.locator("#resent button").click()
    expect(page.locator("[name=where]")).to_have_value("")
    page.goto(report)
    look(page, "stale-report")
    send(page, "Bring back this report's preparation")
    expect(page.locator("#stale")).to_have_count(0)
