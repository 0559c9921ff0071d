"""In Chromium: from a raw CSV to downloaded predictions, with one upload of the training data."""

import io

import pandas
from playwright.sync_api import expect

import occam
from tests.occamweb.browsing import attach, send
from tests.samples import cohort

HEADLINE = "dose and smoking each predict ill, adjusted for site."


def test_from_a_raw_csv_to_predictions(page, site):
    frame, new = cohort(500), cohort(20, seed=1).drop(columns="ill")
    page.goto(site)
    attach(page, "Data File", frame.to_csv(index=False, sep=";", decimal=","), "cohort.csv")
    send(page, "Continue")
    page.get_by_label("What occurs together").check()
    page.get_by_label("Do the rows come in groups?").select_option("No")
    send(page, "Advise me")
    expect(page.locator(".recommended h3")).to_have_text("Association rules")
    page.go_back()
    expect(page.get_by_label("What occurs together")).to_be_checked()
    page.get_by_label("Do the rows come in groups?").select_option("By site")
    page.get_by_label("What predicts an outcome?").check()
    page.get_by_label("Which is the outcome?").select_option("ill")
    send(page, "Advise me")
    send(page, "Open its form: Search of all models")
    send(page, "Prepare the data first")

    expect(page.get_by_label("Role of ill")).to_have_value("outcome")
    expect(page.get_by_label("Role of id")).to_have_value("left out")
    page.get_by_label("Bins of dose").fill("4")
    page.get_by_label("Use only rows where").fill("age >")
    expect(page.locator("#count")).to_contain_text("At character 6")
    page.get_by_label("Use only rows where").fill("age >= 25")
    expect(page.locator("#count")).to_have_text(f"{(frame.age >= 25).sum()} of 500 rows")
    send(page, "Continue to Search")

    expect(page.locator("#answer h2")).to_have_text(HEADLINE)
    send(page, "Cross-validate")
    expect(page.locator("#answer h2")).to_contain_text("better than the empty model")
    expect(page.locator("#calibration img")).not_to_have_js_property("naturalWidth", 0)
    page.get_by_role("link", name="Examine this model").click()

    expect(page.locator("#answer h2")).to_contain_text(HEADLINE)
    page.get_by_text("Predict new cases").click()
    attach(page, "New cases", new.to_csv(index=False), "new.csv")
    send(page, "Predict")
    expect(page.locator("#answer h2")).to_have_text("ill was predicted for 20 rows.")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download predictions.csv").click()
    assert download.value.suggested_filename == "new-predictions.csv"
    found = pandas.read_csv(io.BytesIO(download.value.path().read_bytes()))
    data = occam.read(frame, dv="ill", bins={"dose": 4}, group="site", where="age >= 25")
    expected = occam.fit(data, "IV:DoseZ:SmokingZ").predict(new)
    pandas.testing.assert_frame_equal(found, expected, check_dtype=False)
