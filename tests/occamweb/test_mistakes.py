"""In Chromium: a mistake costs one correction, on every form."""

import re

import pytest
from playwright.sync_api import expect

from occamweb.forms.catalogue import FORMS
from tests.occamweb.browsing import attach, send
from tests.samples import SLEEP, cohort

BAD = SLEEP.replace("60", "6O")
DECLARATIONS, ROWS = SLEEP.split(":data\n")
SETTINGS = {
    "fit": ("Model to Fit", "IV:DZ"),
    "sb-fit": ("Model to Fit", "IV:DZ"),
    "logistic": ("Event", "0"),
    "smooth": ("Event", "0"),
    "oda": ("Event", "0"),
    "cta": ("Event", "0"),
    "interactions": ("Permutations", "19"),
    "rules": ("Most Items", "2"),
}
UNFOLD = "document.querySelectorAll('main details').forEach(each => each.open = true)"


def open_form(page, site, address):
    page.set_viewport_size({"width": 360, "height": 640})
    page.goto(f"{site}/{address}")
    page.evaluate(UNFOLD)


def go(page):
    page.locator("button.send").click()


def expect_fault(page, label, words):
    """The message has the focus, and is in view together with its own field."""
    field = page.locator(".field", has=page.get_by_text(label, exact=True))
    message = field.get_by_role("alert")
    expect(message).to_contain_text(words)
    expect(message).to_be_focused()
    expect(message).to_be_in_viewport(ratio=1)
    expect(field.locator("input, textarea").first).to_be_in_viewport()
    expect(page.get_by_role("alert")).to_have_count(1)


def expect_report(page, settings=""):
    expect(page.locator("#answer h2")).to_be_visible()
    expect(page.locator("#record")).to_contain_text(settings)


@pytest.mark.parametrize("name", FORMS)
def test_mistake_corrected_file_report(page, site, name):
    open_form(page, site, f"{name}/")
    label, value = SETTINGS.get(name, ("Search Width", "2"))
    page.get_by_label(label, exact=True).fill(value)
    first = FORMS[name].base_fields["data"].label
    attach(page, first, BAD)
    if name == "compare":
        attach(page, "Second File", SLEEP, "b.txt")
    go(page)
    expect_fault(page, first, "Line 10")
    expect(page.get_by_label(label, exact=True)).to_have_value(value)
    attach(page, first, SLEEP)
    go(page)
    expect_report(page, value)


def test_compare_blames_the_second_file_and_replaces_it_alone(page, site):
    open_form(page, site, "compare/")
    attach(page, "Data File", SLEEP, "same.txt")
    attach(page, "Second File", BAD, "same.txt")
    go(page)
    expect_fault(page, "Second File", "Line 10")
    page.get_by_label("Second File", exact=True).set_input_files(
        {"name": "b.txt", "mimeType": "text/plain", "buffer": SLEEP.encode()}
    )
    go(page)
    expect(page.locator("h1")).to_have_text("Compare of same.txt and b.txt")


def test_cached_mode_keeps_every_part_and_the_settings(page, site):
    open_form(page, site, "search/")
    page.get_by_label("Search Width").fill("2")
    page.get_by_label("% Coverage of Data").uncheck()
    page.get_by_role("link", name="Cached Data Mode").click()
    attach(page, "Variable Declarations File", DECLARATIONS.replace("3,1", "3,9"), "d.txt")
    page.get_by_label("Or Cached Data Name").fill("mistyped.txt")
    go(page)
    expect_fault(page, "Or Cached Data Name", "no cached rows")
    attach(page, "Data File", ROWS.replace("60", "6O"), "rows.txt")
    attach(page, "Test File", "no day\n", "held.txt")
    for label, words, name, text in (
        ("Variable Declarations File", "Line 4: In d.txt", "d.txt", DECLARATIONS),
        ("Data File", "Line 3: In rows.txt", "rows.txt", ROWS),
        ("Test File", "Line 1: In held.txt", "held.txt", "no day 1 3\n"),
    ):
        go(page)
        expect_fault(page, label, words)
        attach(page, label, text, name)
    go(page)
    expect_report(page, "width 2; columns −pct-cover")
    page.goto(f"{site}/data/")
    expect(page.locator(".sets .name")).to_have_text(["rows.txt", "held.txt"], use_inner_text=True)


@pytest.mark.parametrize("form", ["search", "advice"])
def test_a_table_that_can_t_be_read_is_replaced_where_it_says_so(page, site, form):
    open_form(page, site, f"{form}/")
    table = cohort().to_csv(index=False)
    attach(page, "Data File", table + "x,1,2,3,4,5,6,7,8\n" + table.split("\n", 1)[1], "t.csv")
    if form == "search":
        page.get_by_label("Search Width").fill("2")
    go(page)
    expect_fault(page, "Corrected file", "Line 302")
    attach(page, "Corrected file", table, "fixed.csv")
    send(page, "Send the corrected file")
    if form == "advice":
        expect(page.locator("h1")).to_have_text("Which analysis for fixed.csv?")
    else:
        send(page, "Continue to Search")
        expect_report(page, "width 2")


def test_a_mistyped_model_is_in_view_and_gets_a_suggestion(page, site):
    open_form(page, site, "search/")
    attach(
        page,
        "Data File",
        SLEEP.replace("Shift,3,1,s", "Shift,3,1,s\nx,2,1,x")
        .replace(" 0 ", " a 0 ")
        .replace(" 1 ", " b 1 "),
    )
    page.get_by_label("Starting Model").fill("DS:DZ:SZ")
    go(page)
    expect_fault(page, "Starting Model", "did you mean IV:DZ:SZ?")


def test_columns_are_picked_and_a_checkbox_shows_its_error(page, site):
    open_form(page, site, "oda/")
    attach(
        page,
        "Data File",
        cohort().rename(columns={"dose": "dose; mg"}).to_csv(index=False),
        "c.csv",
    )
    page.get_by_label("Shuffles").fill("200")
    go(page)
    page.get_by_label("Role of ill").select_option("outcome")
    send(page, "Back to the settings")
    page.get_by_role("group", name="Attributes").get_by_label("dose; mg").check()
    go(page)
    expect_report(page, "attribute dose; mg; shuffles 200")

    open_form(page, site, "cta/")
    expect(page.get_by_role("textbox", name="Attributes")).to_be_visible()
    page.get_by_label("Or an earlier file").select_option(label="c.csv")
    expect(page.get_by_role("group", name="Attributes").get_by_label("smoking")).to_be_visible()
    expect(page.locator("#prepared")).to_contain_text("predictors of ill")

    open_form(page, site, "fit/")
    attach(page, "Data File", cohort().to_csv(index=False), "c.csv")
    page.get_by_label("Model to Fit").fill("ill ~ smoking")
    page.get_by_label(label := FORMS["fit"].option_fields["expected_dv"].option.label).check()
    go(page)
    send(page, "Continue to Fit")
    expect_fault(page, label, "number")


def test_a_double_click_makes_one_job_and_a_reload_no_second_token(page, site):
    page.goto(f"{site}/search/")
    attach(page, "Data File", SLEEP)
    page.locator("button.send").dblclick()
    expect_report(page)
    page.goto(f"{site}/jobs/")
    expect(page.locator(".lines > li")).to_have_count(1)
    page.goto(f"{site}/account/")
    page.get_by_label("Name of a new token").fill("mine")
    send(page, "Make a token")
    expect(page.locator("#secret")).to_be_visible()
    page.reload()
    expect(page.get_by_role("button", name=re.compile("Revoke"))).to_have_count(1)
