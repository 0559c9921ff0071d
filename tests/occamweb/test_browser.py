"""Chromium, against `occam serve` and its Celery worker."""

import re
import signal

import pytest
from playwright.sync_api import expect

import occam
from tests.samples import SLEEP, endless_file, read, wide_file
from tests.service import Service

ANSWER = "Café drinks and Shift each predict Poor sleep."


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    with Service(tmp_path_factory.mktemp("site")) as service:
        yield service.url
    assert "Traceback" not in service.log.read_text()


def choose(page, site, text):
    page.goto(site)
    file = {"name": "test.txt", "mimeType": "text/plain", "buffer": text.encode()}
    page.get_by_label("Data File").set_input_files(file)
    page.get_by_label("Models to Consider").select_option("All")


def send(page):
    page.get_by_role("button", name="Search", exact=True).click()


def models_shown(page):
    return page.locator("#models td.model")


def test_from_upload_to_csv(page, site):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    choose(page, site, SLEEP)
    send(page)
    expect(page.locator("#answer h2")).to_have_text(ANSWER)
    expect(page.locator("tr.highlighted td.model")).to_have_text("IV:DZ:SZ")
    page.wait_for_function("document.querySelector('figure img').naturalWidth > 0")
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


def test_an_example_is_one_click(page, site):
    page.goto(site)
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
