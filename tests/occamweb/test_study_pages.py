"""In Chromium: whole studies, from the file to the document."""

import io
import re
from pathlib import Path

import docx
import pytest
from playwright.sync_api import expect

from tests.effect_cases import mobility
from tests.occamweb.browsing import attach, send

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples"


def prepare(page, address, file, verb, roles):
    page.goto(address)
    attach(page, "Data File", file.read_text(), file.name)
    send(page, verb)
    for name, role in roles.items():
        page.get_by_label(f"Role of {name}", exact=True).select_option(label=role)


def document(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="Word", exact=True).click()
    return download.value.path().read_bytes()


def test_a_model_is_built_adjusted_changed_and_downloaded(page, site):
    roles = {"diabetes": "Outcome", "age": "Adjust for"}
    prepare(page, f"{site}/fit/", EXAMPLES / "cohort.csv", "Fit", roles)
    page.get_by_role("button", name="Continue to").click()
    page.get_by_role("link", name="Change settings and run again").click()
    page.get_by_text("Build the model by ticking").click()
    for names, button in (
        (["family history"], "Add each alone"),
        (["sex", "bmi"], "Add them joined"),
    ):
        for name in names:
            page.get_by_role("checkbox", name=name, exact=True).check()
        page.get_by_role("button", name=button).click()
    expect(page.get_by_label("Model to Fit")).to_have_value("diabetes ~ `family history` + sex*bmi")
    send(page, "Fit")
    expect(page.locator("#answer h2")).to_contain_text("adjusted for age")
    for key in ("forest", "interaction1", "graph"):
        expect(page.locator(f"#{key} img")).not_to_have_js_property("naturalWidth", 0)

    page.locator("#neighbours tr", has_text="glucose").first.get_by_role("link").click()
    expect(page.locator("#answer h2")).to_contain_text("glucose")
    written = docx.Document(io.BytesIO(document(page)))
    assert written.paragraphs[1].text == page.locator("#answer h2").inner_text()


def test_a_series_gets_its_lags_and_keeps_them_when_they_change(page, site):
    prepare(
        page,
        f"{site}/search/",
        EXAMPLES / "visits.csv",
        "Search",
        {"visits": "Outcome", "date": "Time"},
    )
    page.get_by_text("New variables", exact=True).click()
    for lags in ("9", "7"):
        page.get_by_label("Lags", exact=True).fill(lags)
        send(page, "Update")
        expect(page.locator("#answer")).to_contain_text(f"{2 * int(lags) + 1} predictors of visits")
    page.get_by_label("Role of lag(rain, 7)").select_option("left out")
    page.get_by_role("button", name="Continue to").click()
    expect(page.locator("#answer h2")).to_contain_text("lag(visits, 7)")
    expect(page.locator("#answer h2")).not_to_contain_text("lag(rain, 7)")


def test_two_outcomes_are_searched_fitted_and_predicted(page, site):
    roles = dict.fromkeys(["diabetes", "family history"], "One of several outcomes")
    prepare(page, f"{site}/search/", EXAMPLES / "cohort.csv", "Search", roles)
    page.get_by_role("button", name="Continue to").click()
    expect(page.locator("#answer h2")).to_contain_text(
        "family history and diabetes stay associated"
    )
    page.locator("#best").get_by_role("link").first.click()
    page.get_by_text("Predict new cases", exact=True).click()
    attach(page, "New cases", (EXAMPLES / "newcomers.csv").read_text(), "new.csv")
    send(page, "Predict")
    expect(page.locator("#answer h2")).to_contain_text("was predicted for 40 rows")


def test_impossible_cells_go_from_a_search_to_its_fit(page, site):
    page.goto(f"{site}/search/")
    attach(page, "Data File", mobility().to_csv(index=False), "mobility.csv")
    page.get_by_text("More search settings").click()
    page.get_by_label("Impossible Cells").fill("father == son")
    send(page, "Search")
    page.get_by_role("button", name="Continue to").click()
    expect(page.locator("#answer h2")).to_have_text("Associations link father and son.")
    page.get_by_role("link", name="FatherSon:Era").first.click()
    expect(page).to_have_title(re.compile("Fit of"))
    expect(page.get_by_text("Cells that are left out as impossible: 10")).to_be_visible()
