"""In Chromium: the smoothed model, from the form to its predictions."""

import io

import pandas
import pytest
from playwright.sync_api import expect

import occam
from tests.occamweb.browsing import attach, send
from tests.occamweb.test_optimal_pages import FRAME, LABEL, begin, go_on, shows

pytestmark = pytest.mark.slow


def test_it_is_fitted_drawn_and_predicts_with_shares(page, site):
    begin(page, f"{site}/smooth/")
    page.get_by_label("Most Predictors in a Table").fill("2")
    go_on(page, "Fit")
    result = occam.smooth(occam.read(FRAME, dv="ill"), largest_table=2)
    shows(page, result)
    for key in ("importance", "component_1", "component_2"):
        expect(page.locator(f"#{key} img")).not_to_have_js_property("naturalWidth", 0)
    drawing = page.request.get(page.locator("#component_2 img").evaluate("x => x.src")).text()
    assert "&lt;b&gt;x" in drawing
    assert LABEL not in drawing

    page.get_by_text("Predict new cases", exact=True).click()
    attach(page, "New cases", FRAME[:20].to_csv(index=False), "new.csv")
    page.get_by_label("List each component's share").check()
    send(page, "Predict")
    with page.expect_download() as download:
        page.get_by_role("link", name="predictions").first.click()
    found = pandas.read_csv(io.BytesIO(download.value.path().read_bytes()))
    wanted = result.predict(FRAME[:20], shares=True)
    for column in ("p_yes", "lowest_p_yes", "share_dose"):
        assert found[column].to_numpy() == pytest.approx(wanted[column])
