"""In Chromium: UniODA and a tree, from the form to the report and on."""

import pytest
from playwright.sync_api import expect

import occam
from tests.occamweb.browsing import attach, send
from tests.samples import cohort

pytestmark = pytest.mark.slow

LABEL = "<b>x</b>"
FRAME = cohort().drop(columns=["id", "site"]).replace({"never": LABEL})


def begin(page, address):
    page.goto(address)
    attach(page, "Data File", FRAME.to_csv(index=False), "cohort.csv")


def go_on(page, verb):
    send(page, verb)
    page.get_by_label("Role of ill").select_option("outcome")
    page.get_by_role("button", name="Continue to").click()


def shows(page, result):
    expect(page.locator("#answer h2")).to_have_text(result.summary[0])
    for line in result.summary[1:]:
        expect(page.locator("main")).to_contain_text(line)
    expect(page.locator("b", has_text="x")).to_have_count(0)


def test_unioda_with_a_range_test_and_a_direction(page, site):
    begin(page, f"{site}/oda/")
    page.get_by_label("Range test").check()
    page.get_by_text("The rule", exact=True).click()
    page.get_by_label("Directional Hypotheses").fill("dose: no < yes")
    go_on(page, "Analyse")
    data = occam.read(FRAME, dv="ill")
    shows(page, occam.oda(data, range_test=True, directions={"dose": ["no", "yes"]}))
    expect(page.locator("#rules")).to_contain_text(f"smoking = {LABEL} → no")
    expect(page.locator("#range_groups")).to_contain_text(LABEL)

    page.get_by_role("link", name="Change settings and run again").click()
    expect(page.get_by_label("Range test")).to_be_checked()
    expect(page.get_by_label("Directional Hypotheses")).to_have_value("dose: no < yes")
    page.get_by_label("Directional Hypotheses").fill("dose")
    send(page, "Analyse")
    expect(page.get_by_role("alert")).to_contain_text('"dose" must be like')


def test_a_tree_is_grown_validated_and_its_stage_kept(page, site):
    begin(page, f"{site}/cta/")
    page.get_by_label("Minimum Leaf").fill("12")
    page.get_by_text("More settings").click()
    page.get_by_label("Prune").select_option("No")
    go_on(page, "Grow")
    data, options = occam.read(FRAME, dv="ill"), {"min_leaf": 12, "prune": False}
    shows(page, occam.cta(data, **options))
    expect(page.locator("#staging")).to_contain_text(f"smoking = {LABEL}")
    expect(page.locator("#tree img")).not_to_have_js_property("naturalWidth", 0)
    drawing = page.request.get(page.locator("#tree img").evaluate("image => image.src")).text()
    assert "&lt;b&gt;x" in drawing
    assert LABEL not in drawing
    report = page.url

    send(page, "Cross-validate")
    shows(page, occam.validate(data, analysis="cta", **options))
    page.get_by_role("link", name="Change settings and run again").click()
    expect(page.get_by_label("Validate", exact=True)).to_have_value("cta")
    expect(page.get_by_label("Minimum Leaf")).to_have_value("12")
    expect(page.get_by_label("Prune")).to_have_value("no")
    page.locator("summary", has_text="Folds").click()
    page.get_by_label("Folds", exact=True).fill("3")
    send(page, "Validate")
    shows(page, occam.validate(data, analysis="cta", folds=3, **options))

    page.goto(report)
    page.get_by_text("Save the prediction as a variable").click()
    page.get_by_label("Name", exact=True).fill("risk")
    page.get_by_label("Value", exact=True).select_option("The stage")
    send(page, "Save the variable")
    expect(page.get_by_label("Role of risk")).to_be_visible()
