"""A report with a long table, which is stored in pieces, reads as any other."""

import csv
import io
import zipfile

import numpy as np
import pytest
from bs4 import BeautifulSoup
from django.test import Client

from jobs.models import Job
from tests.occamweb.pages import finished, send, stored_files
from tests.occamweb.test_archives import exported, import_into

pytestmark = pytest.mark.django_db(transaction=True)
STATES, KEY = ["<b>bold", *"pqrstuvw"], "conditional"


@pytest.fixture
def address(client):
    rng = np.random.default_rng(0)
    rows = zip(*rng.choice(STATES, (3, 9000)), rng.choice(["no", "yes"], 9000), strict=True)
    text = ":nominal\na,9,1,a\nb,9,1,b\nc,9,1,c\ny,2,2,z\n:data\n" + "\n".join(map(" ".join, rows))
    finished(client, sent := send(client, text, form="fit", model="IV:AZ:BZ:CZ"))
    assert any(map(zipfile.is_zipfile, stored_files()))
    return sent.url


def shown(client, address, **query):
    """The table's rows on each of its pages."""
    page, pages = client.get(address, {"table": KEY, **query}), []
    while True:
        table = BeautifulSoup(page.content, "html.parser").find(id=f"{KEY}-table")
        pages.append([[cell.text for cell in row("td")] for row in table.tbody("tr")])
        if not (link := table.find("a", string="Next")):
            return pages
        page = client.get(address + link["href"].partition("#")[0])


def test_its_pages_have_each_row_of_the_download_once_and_states_stay_text(client, address):
    download = client.get(f"{address}tables/{KEY}.csv").getvalue().decode("utf-8-sig")
    written = [row[:3] for row in csv.reader(io.StringIO(download)) if row[0] in STATES]
    pages = shown(client, address)
    assert len(pages) > 1
    assert [row[:3] for page in pages for row in page] == written
    assert len(written) == 9**3


def test_it_is_sorted_across_its_pages(client, address):
    pages = shown(client, address, sort="freq", order="descending")
    cases = [float(row[3]) for page in pages for row in page]
    assert cases == sorted(cases, reverse=True)
    assert sum(cases) == 9000


def test_it_comes_back_whole_from_its_data_set_s_zip(client, address):
    import_into(other := Client(), exported(client))
    imported = Job.objects.get(owner=other.session["owner"])
    assert shown(other, f"/jobs/{imported.id}/") == shown(client, address)
