"""In Chromium: the workspace by keyboard, in the dark, in another zone and on a phone."""

import re
from datetime import datetime
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from tests.occamweb.browsing import attach, send
from tests.samples import SLEEP, cohort, endless_file

PHONE = {"width": 360, "height": 640}


def search(page, site, text=SLEEP, name="sleep.txt", width=""):
    page.goto(f"{site}/search/")
    attach(page, "Data File", text, name)
    page.get_by_label("Search Width").fill(width)
    send(page)


def reach(page, target):
    """Press Tab until the target has the focus."""
    expect(target).to_be_attached()
    for _ in range(200):
        if target.evaluate("each => each === document.activeElement"):
            return page.keyboard
        page.keyboard.press("Tab")
    raise AssertionError(f"Tab never reached {target}")


def test_the_main_jobs_by_keyboard_alone(page, site):
    def use(role, name, key="Enter"):
        reach(page, page.get_by_role(role, name=name, exact=True).first).press(key)

    page.goto(site)
    use("button", "Analyses")
    use("link", "Search")
    expect(page.locator("h1")).to_have_text("Search")
    with page.expect_file_chooser() as chooser:
        reach(page, page.get_by_label("Data File")).press("Space")
    chooser.value.set_files(
        {"name": "c.csv", "mimeType": "text/csv", "buffer": cohort().to_csv(index=False).encode()}
    )
    use("button", "Search")
    reach(page, page.get_by_label("Role of ill")).type("Outcome")
    use("button", "Continue to Search")
    use("link", "Examine this model")
    expect(page.locator("h1")).to_have_text("Fit of c.csv")
    use("button", "Name")
    page.keyboard.type("Table 2\n")
    use("button", "Star Table 2")
    expect(page.get_by_role("button", name="Star Table 2")).to_have_attribute(
        "aria-pressed", "true"
    )
    expect(page.get_by_role("button", name="Star Table 2")).to_be_focused()
    use("link", "Show Log")
    reach(page, page.get_by_label("Find")).type("table 2")
    expect(page.locator("#found")).to_have_text("1 of 2 jobs")
    expect(page).to_have_url(re.compile(r"\?q=table(%20|\+)2"))
    page.keyboard.press("Control+A")
    page.keyboard.press("Backspace")
    expect(page.locator("#found")).to_have_text("2 jobs")
    use("checkbox", "Tick all", "Space")
    use("button", "Set two side by side")
    expect(page.locator("h1")).to_have_text("Side by side")
    use("link", "Data")
    use("link", "c.csv")
    expect(page.locator("#best")).to_contain_text("ill ~")
    use("checkbox", "Tick all", "Space")
    use("button", "Delete the ticked")
    use("button", "Delete")
    expect(page.get_by_role("status").first).to_have_text("2 jobs were deleted.")
    assert page.go_back().ok


def test_times_are_in_the_reader_s_zone(browser, site):
    with browser.new_context(timezone_id="Asia/Kathmandu") as context:
        search(page := context.new_page(), site)
        expect(page.locator("#answer")).to_be_visible()
        page.goto(f"{site}/jobs/")
        for _ in range(2):  # the second time, as htmx brings it
            time = page.locator(".lines time")
            local = datetime.fromisoformat(time.get_attribute("datetime")).astimezone(
                ZoneInfo("Asia/Kathmandu")
            )
            expect(time).to_contain_text(f"{local:%H:%M}")
            with page.expect_response("**/jobs/?*"):
                page.get_by_label("Find").press_sequentially(" sleep")


def test_the_theme_follows_the_system_unless_one_is_chosen(page, site):
    def is_dark():
        colours = page.evaluate(
            "[...document.querySelectorAll(':root, .report')]"
            ".map(x => getComputedStyle(x).backgroundColor)"
        )
        turned = page.locator("#plot img").evaluate("x => getComputedStyle(x).filter") != "none"
        assert colours[0] == colours[1]
        assert turned == (colours[0] != "rgb(255, 255, 255)")
        return turned

    search(page, site)
    expect(page.locator("#answer")).to_be_visible()
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Theme").select_option("Light")
    page.reload()
    assert not is_dark()


def test_on_a_phone_manage_jobs_has_all_in_view_and_stays_put(page, site):
    page.set_viewport_size({"width": 360, "height": 330})
    search(page, site, endless_file())
    expect(page.locator("main h2")).to_contain_text("Level")
    page.goto(f"{site}/jobs/active/")
    kill = page.get_by_role("button", name="Kill")
    kill.scroll_into_view_if_needed()
    page.evaluate("scrollBy(0, 30)")
    before = page.evaluate("scrollY")
    for _ in range(2):
        page.wait_for_event("requestfinished")
    assert page.evaluate("scrollY") == before > 0
    for each in (kill, page.get_by_text("CPU"), page.get_by_text("Memory")):
        expect(each).to_be_in_viewport(ratio=1)
    kill.click()


def test_on_a_phone_nothing_of_a_report_is_cut_off_and_sorting_stays_put(page, site):
    page.set_viewport_size(PHONE)
    long = "of the participant as it was recorded at the second visit to the clinic"
    search(page, site, SLEEP.replace("drinks", f"drinks {long}").replace("Shift", f"Shift {long}"))
    headline = page.locator("#answer h2")
    expect(page.locator("#answer .in-full")).to_be_visible()
    assert (
        headline.evaluate("x => x.offsetHeight / parseFloat(getComputedStyle(x).lineHeight)") < 6.5
    )
    assert page.locator("header").bounding_box()["height"] < 50
    expect(page.locator("#plot img")).not_to_have_js_property("naturalWidth", 0)
    assert page.locator("#plot .scroll").evaluate("x => x.scrollWidth === x.clientWidth")

    heading, box = (
        page.locator("#models").get_by_role("link", name="dBIC"),
        page.locator("#models .scroll"),
    )
    heading.scroll_into_view_if_needed()
    before = box.evaluate("x => [x.scrollLeft, scrollY]")
    heading.dispatch_event("click")
    expect(page.locator("#models [aria-sort]")).to_contain_text("dBIC")
    assert box.evaluate("x => [x.scrollLeft, scrollY]") == before
    assert before[0] > 0

    page.get_by_role("link", name="Examine this model").click()
    page.get_by_role("navigation", name="Contents").get_by_role("link", name="Methods").click()
    expect(page.locator("#methods")).to_be_in_viewport()
