"""Every page in every state, theme and width: it fits, and axe-core finds nothing serious.

OCCAM_TEST_SCREENSHOTS names a folder in which to keep a picture of each.
"""

import os
from itertools import product
from pathlib import Path

import pandas
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from occamweb import manual
from occamweb.examples import EXAMPLES, example_path
from occamweb.forms.catalogue import FORMS
from tests.occamweb.browsing import attach, send
from tests.samples import SLEEP, endless_file, wide_file
from tests.service import eventually

pytestmark = pytest.mark.slow

WIDTHS = {"desktop": 1280, "phone": 360}
END_TRANSITIONS = "document.getAnimations().forEach(each => each.cancel())"
THEMES = ("dark", "light")
UNFOLD = "document.querySelectorAll('details').forEach(each => each.open = true)"


def look(page, name):
    page.wait_for_load_state()
    for (device, width), theme in product(WIDTHS.items(), THEMES):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=theme)
        if folder := os.environ.get("OCCAM_TEST_SCREENSHOTS"):
            eventually(lambda: page.evaluate("[...document.images].every(each => each.complete)"))
            path = Path(folder) / f"{name}-{device}-{theme}.png"
            page.screenshot(path=path, full_page=True, animations="disabled")
        assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    # On the phone, since it has all that the desktop has, and more that scrolls.
    page.evaluate(UNFOLD)
    assert page.evaluate("document.documentElement.scrollWidth") <= width, name
    # The theme changes only colours, so the second is checked for nothing else.
    for theme, only in zip(
        THEMES, ({}, {"runOnly": ["color-contrast", "link-in-text-block"]}), strict=True
    ):
        page.emulate_media(color_scheme=theme)
        page.evaluate(END_TRANSITIONS)
        found = (
            Axe().run(page, options={"resultTypes": ["violations"], **only}).response["violations"]
        )
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert not [(name, theme, each["id"], each["nodes"][0]["html"]) for each in serious]
    page.set_viewport_size({"width": WIDTHS["desktop"], "height": 800})


def look_at_report(page, name):
    expect(page.locator("#next")).to_be_visible()
    look(page, name)
    for figure in page.locator("figure").all():
        expect(figure.locator("img")).not_to_have_js_property("naturalWidth", 0)
        for kind, opening in (("SVG", b"<?xml"), ("PDF", b"%PDF")):
            address = figure.get_by_role("link", name=kind).evaluate("link => link.href")
            assert page.request.get(address).body().startswith(opening)


@pytest.mark.parametrize(
    "path",
    [
        *("", "advice/", "jobs/", "jobs/active/", "data/", "account/", "account/sign-in/"),
        *("limits/", "search/?cached=true", "nowhere/", *(f"{name}/" for name in FORMS)),
    ],
)
def test_an_empty_page(page, site, path):
    status = page.goto(f"{site}/{path}").status
    assert status == (404 if path == "nowhere/" else 200)
    look(page, "empty-" + "".join(filter(str.isalpha, path)))


@pytest.mark.parametrize("name", manual.PAGES)
def test_a_page_of_help(page, site, name):
    assert page.goto(f"{site}/help/{name}/").ok
    look(page, f"help-{name}")


@pytest.mark.parametrize("example", EXAMPLES.values(), ids=EXAMPLES)
def test_an_example(page, site, example):
    page.goto(f"{site}/{example.analysis}/")
    assert all(page.request.get(f"{site}/examples/{name}").ok for name in example.files)
    page.get_by_role("button", name=f"Try it: {example.title}").click()
    if example.analysis == "advice":
        advise(page, example.slug)
    elif example.files[0].endswith(".csv"):
        expect(page.locator("#columns")).to_be_visible()
        look(page, f"{example.slug}-preparation")
        page.get_by_role("button", name="Continue to").click()
    look_at_report(page, example.slug)


def advise(page, name):
    expect(page.locator(".candidates")).to_be_visible()
    look(page, f"{name}-questions")
    send(page, "Advise me")
    expect(page.locator(".recommended")).to_be_visible()
    look(page, f"{name}-advice")
    page.get_by_role("button", name="Open its form").first.click()
    look(page, f"{name}-form")
    send(page)


def test_a_job_that_runs_is_stopped_and_is_shared(page, site):
    page.goto(f"{site}/search/")
    attach(page, "Data File", endless_file())
    page.get_by_label("Models to Consider").select_option("All")
    send(page)
    expect(page.locator("h2")).to_contain_text("Level")
    job = page.url
    look(page, "running")
    page.goto(f"{site}/jobs/active/")
    look(page, "manage")
    page.get_by_role("button", name="Kill").click()
    page.goto(job)
    expect(page.locator("h1")).to_contain_text("incomplete")
    send(page, "Share")
    look(page, "stopped")
    page.locator("#share a").click()
    look(page, "shared")
    for name, address in (("log", "/jobs/"), ("data", "/data/")):
        page.goto(site + address)
        look(page, name)
    page.get_by_role("link", name="Delete").click()
    look(page, "delete")


@pytest.mark.parametrize(("form", "button"), [("search", "Search"), ("advice", "Continue")])
def test_a_job_that_failed(page, site, form, button):
    page.goto(f"{site}/{form}/")
    attach(page, "Data File", SLEEP + "yes\n")
    send(page, button)
    expect(page.get_by_role("alert")).to_contain_text("Line")
    look(page, f"failed-{form}")


def test_a_workspace_of_200_jobs(page, site):
    page.goto(f"{site}/account/")
    page.get_by_label("Name of a new token").fill("many")
    send(page, "Make a token")
    look(page, "token")
    headers = {"Authorization": f"Bearer {page.locator('#secret').inner_text()}"}

    def post(address, **sent):
        return page.request.post(f"{site}/api/v1/{address}", headers=headers, **sent).json()["id"]

    files = [("sleep.txt", SLEEP), ("sleep.txt", SLEEP.replace("60", "61"))]
    files += [
        (name, example_path(name).read_text()) for name in ("heart.txt", "commute.txt", "genes.txt")
    ]
    uploads = [
        post(
            "uploads",
            multipart={"file": {"name": name, "mimeType": "text/plain", "buffer": text.encode()}},
        )
        for name, text in files
    ]
    for number in range(200):
        options = {
            "models": ("loopless", "all")[number // 5 % 2],
            "width": 1 + number % 3,
            "levels": 1 + number % 7,
        }
        job = {"analysis": "search", "upload": uploads[number % 5], "options": options}
        post("jobs", data=job | ({"name": "For the paper"} if number % 17 == 9 else {}))
    page.goto(f"{site}/jobs/active/")
    expect(page.get_by_text("Nothing is queued")).to_be_visible(timeout=600_000)
    page.goto(f"{site}/jobs/")
    expect(page.locator("#found")).to_have_text("200 jobs")
    assert page.evaluate("document.documentElement.scrollHeight") < 4000
    page.locator(".star").nth(2).click()
    look(page, "many-log")
    send(page, "Analyses")
    look(page, "many-menu")
    page.goto(f"{site}/data/")
    look(page, "many-data")
    page.goto(f"{site}/data/{uploads[1]}/")
    look(page, "many-data-set")
    for button, name in (
        ("Set two side by side", "many-beside"),
        ("Delete the ticked", "many-delete"),
    ):
        page.goto(f"{site}/data/{uploads[2]}/")
        for at in (0, 1):
            page.locator(".lines input").nth(at).check()
        send(page, button)
        look(page, name)
    page.goto(f"{site}/data/{uploads[2]}/")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download all").click()
    page.get_by_role("link", name="Delete", exact=True).click()
    look(page, "many-delete-data")
    send(page, "Delete")
    page.get_by_label("A data set from another site").set_input_files(download.value.path())
    send(page, "Import")
    expect(page.get_by_role("status").first).to_contain_text("with 40 new reports")
    page.locator(".lines .name").first.click()
    page.evaluate(UNFOLD)
    look(page, "many-imported")


def test_225_variables(page, site):
    rows = wide_file(225, 600, dv=100, states=2).partition(":data\n")[2].splitlines()
    frame = pandas.DataFrame(row.split()[:225] for row in rows).add_prefix("marker number ")
    page.goto(site)
    attach(
        page, "Data File", frame.rename(columns={"marker number 100": "outcome"}).to_csv(), "w.csv"
    )
    send(page, "Continue")
    send(page, "Untick all")
    expect(page.locator(".candidates :checked")).to_have_count(0)
    send(page, "Tick all 226")
    page.get_by_role("checkbox").first.uncheck()  # the rows' numbers
    advise(page, "wide")
    look_at_report(page, "wide-search")
    search = page.url
    for step in ("Fit the best model", "Cross-validate"):
        page.goto(search)
        page.locator("#next").get_by_text(step).click()
        page.wait_for_url(lambda url: url != search)
        look_at_report(page, f"wide-{step.split()[0].lower()}")
    page.get_by_role("link", name="Change the preparation").click()
    expect(page.locator("#columns")).to_be_visible()
    look(page, "wide-preparation")
    send(page, "Tick rows by hand")
    look(page, "wide-rows")


DOUBTFUL = (
    "ResponseId,Q1,Q2,Q3\nResponse ID,How old are you?,Cups a day?,Do you sleep well?\n"
    + "".join(f"R_{n},{999 if n < 4 else 20 + n},{n % 4 or 'none'},{n % 3}\n" for n in range(60))
)


@pytest.mark.parametrize(("form", "button"), [("search", "Search"), ("advice", "Continue")])
def test_a_file_that_leaves_questions(page, site, form, button):
    page.goto(f"{site}/{form}/")
    attach(page, "Data File", DOUBTFUL, "survey.csv")
    send(page, button)
    expect(page.locator(".question")).to_have_count(2)
    look(page, f"questions-{form}")
    send(page, "It means 0")
    expect(page.locator(".question")).to_have_count(1)
    send(page, "Yes, it is missing")
    expect(page.get_by_text("How old are you?")).to_be_visible()
    expect(page.locator(".question")).to_have_count(0)
    look(page, f"answered-{form}")


def test_rules_asks_about_the_lines_of_orders(page, site):
    lines = "".join(f"{n},tea\n{n},{'jam' if n % 3 else 'oats'}\n" for n in range(30))
    page.goto(f"{site}/rules/")
    attach(page, "Data File", "order,item\n" + lines + "30,salt\n", "orders.csv")
    send(page, "Find")
    send(page, "Continue to Rules")
    expect(page.locator(".question")).to_be_visible()
    look(page, "questions-rules")
    send(page, "Yes, each order is a case")
    expect(page.locator("#notices")).to_contain_text("Each order is a case")
