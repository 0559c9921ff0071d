"""The manual as the site serves it, and what every page has."""

import re
from pathlib import Path

import pytest
from django.template.loader import render_to_string

from occamweb import manual
from occamweb.forms.catalogue import FORMS
from tests.occamweb.pages import finished, send, text_of

ROOT = Path(__file__).parents[2]
pytestmark = pytest.mark.django_db


def test_help_and_the_readme_list_every_page_of_docs():
    files = sorted(path.stem for path in (ROOT / "docs").glob("*.md"))
    assert sorted(manual.PAGES) == files
    listed = re.findall(r"^\| \[.*\]\(docs/(.*)\.md\)", (ROOT / "README.md").read_text(), re.M)
    assert listed == manual.PAGES
    assert {form.help_page for form in FORMS.values()} <= set(files)


@pytest.mark.parametrize("name", manual.PAGES)
def test_a_page_is_its_file_and_its_links_lead_somewhere(client, name):
    page = client.get(f"/help/{name}/").content.decode()
    title = (ROOT / f"docs/{name}.md").read_text("utf-8").splitlines()[0].removeprefix("# ")
    assert f"<h1>{title}</h1>" in page
    assert "|---" not in page
    for address, anchor in re.findall(r'href="([^"#]*)#?([^"]*)"', manual.page(name).html):
        target = client.get(address or f"/help/{name}/")
        assert target.status_code == 200, address
        assert not anchor or f'id="{anchor}"' in text_of(target), anchor


def test_help_opens_with_what_ra_is_and_serves_nothing_else(client):
    assert "<h1>What RA is</h1>" in text_of(client.get("/help/"))
    assert client.get("/help/README/").status_code == 404


def test_the_operators_address_is_on_every_kind_of_page(client, settings):
    settings.CONTACT = "help@example.org"
    addresses = ["/", "/advice/", "/search/", "/jobs/", "/help/", "/account/", "/nowhere/"]
    pages = [*map(client.get, addresses), finished(client, send(client))]
    for text in [*map(text_of, pages), render_to_string("500.html")]:
        assert '<a href="mailto:help@example.org">' in text


def test_occams_seven_actions_stand_together_in_the_menu(client):
    menu = re.search(r'aria-label="As in OCCAM">(.*?)</div>', text_of(client.get("/")), re.S)[1]
    assert re.findall(r">([^<>]+)</a>", menu) == [
        *("Search", "SB-Search", "Fit", "SB-Fit", "Compare", "Show Log", "Manage Jobs")
    ]
