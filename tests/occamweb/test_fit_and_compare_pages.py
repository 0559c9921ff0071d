import io
import re
import zipfile

import pytest

from jobs.models import Job, Upload
from tests.occamweb.pages import file_named, finished, send, text_of
from tests.samples import SLEEP, wide_file, zipped

pytestmark = pytest.mark.django_db

FIT_LABELS = (
    'Data File|Model to Fit|Optional default model|Default ("negative") DV state|'
    "Calculate expected DV|Omit table showing all states for entire model|"
    "also omit tables for IVI variables|Hypergraph Layout Style|Only generate hypergraph|"
    "Generate graph images|Generate Gephi files|Hide IV/IVI components|"
    "Use full variable names in graph labels|Return data in CSV format|Print option settings"
)
COMPARE_LABELS = (
    "Data File (zipped datafile pairs)|Starting Model and Search Direction|Models to Consider|"
    "During Search, Sort By|Search Width|Search Levels|Pairwise selection function|"
    "Data statistics|Model statistics|Distances between models|DF(data)|dBIC(model)|"
    "Kullback-Leibler dist|Return data in spreadsheet format|Print option settings"
)


@pytest.mark.parametrize(
    ("form", "labels"),
    [
        ("fit", FIT_LABELS),
        ("sb-fit", FIT_LABELS),
        ("sb-search", "Starting Model|Maximum Order|Alpha Threshold|% Missing in Test"),
        ("compare", COMPARE_LABELS),
    ],
)
def test_the_forms_have_occams_labels(client, form, labels):
    page = text_of(client.get(f"/{form}/"))
    assert [label for label in labels.split("|") if f"{label}</l" not in page] == []
    assert not re.search(r' id="[^"]* ', page)


def test_every_control_reaches_the_fit(client):
    ticked = ["calcExpectedDV", "gfx", "gephi", "onlyGfx", "hideIsolated", "hideDV", "fullVarNames"]
    fields = dict.fromkeys(ticked, "on") | {
        "model": "IV:DZ:SZ\r\ntop",
        "defaultmodel": "IV:DZ",
        "negativeDVforConfusion": "1",
        "threshold": "0.3",
        "layout": "Sugiyama",
        "graphWidth": "500",
        "graphHeight": "400",
        "graphFontSize": "9",
        "graphNodeSize": "30",
    }
    send(client, form="fit", skipivitables="y", **fields)
    assert Job.objects.get().request["options"] == {
        "models": ["IV:DZ:SZ", "top"],
        "default_model": "IV:DZ",
        "negative_state": "1",
        "threshold": 0.3,
        "layout": "Sugiyama",
        "graph_width": 500,
        "graph_height": 400,
        "font_size": 9,
        "node_size": 30,
        **dict.fromkeys(["expected_dv", "graph", "gephi", "graph_only", "full_table"], True),
        **dict.fromkeys(["hide_isolated", "hide_dv", "full_names"], True),
        **dict.fromkeys(["ivi_tables", "print_settings", "print_variables"], False),
    }


def test_csv_with_graphs_is_a_zip(client):
    assert send(client, form="fit", model="IV:DZ", format="y").url.endswith("download=csv")
    response = send(client, form="fit", model="IV:DZ", format="y", gfx="on", gephi="on")
    address = re.search(r'refresh" content="0; url=(.*?)"', text_of(finished(client, response)))[1]
    download = client.get(address)
    assert download["Content-Disposition"] == 'attachment; filename="my_sleep.zip"'
    names = zipfile.ZipFile(io.BytesIO(download.content)).namelist()
    assert {"my_sleep.csv", "IV_DZ.pdf", "IV_DZ.nodes_table.csv", "IV_DZ.edges_table.csv"} <= {
        *names
    }


@pytest.mark.parametrize(
    ("form", "fields"),
    [("search", {"inversenotation": "y", "functionvalues": "y"}), ("sb-search", {})],
)
def test_every_name_in_a_search_leads_to_its_fit_once(client, form, fields):
    page = text_of(finished(client, send(client, form=form, searchtype="all", **fields)))
    search = Job.objects.get()
    links = dict(re.findall(r'<td class="model"><span><a href="(.*?)".*?>(.*?)</a>', page))
    rows = {row["name"]: row["h"] for row in json_rows(client, search)}
    assert set(links.values()) == set(rows)
    for address, name in links.items():
        response = client.get(address)
        facts = text_of(finished(client, response))
        assert float(re.search(r"Entropy\(H\).*?>([\d.]+)<", facts)[1]) == pytest.approx(rows[name])
        assert client.get(address).url == response.url
    assert all(job.request["reading"] == search.request["reading"] for job in Job.objects.all())
    assert Upload.objects.count() == 1
    assert client.get(f"/jobs/{search.id}/fit/{len(links) + 1}/").status_code == 404


def json_rows(client, job):
    return client.get(f"/jobs/{job.id}/report.json").json()["blocks"]["models"]["rows"]


def test_a_column_with_gaps_sorts_them_last(client):
    text = SLEEP.replace("no day 1 10", "no day 1 0").replace("yes day 1 24", "yes day 1 0")
    response = send(client, text, form="fit", model="IV:DZ:SZ")
    finished(client, response)
    for order in ("ascending", "descending"):
        query = {"table": "risks", "sort": "fitted_lower", "order": order}
        risks = text_of(client.get(response.url, query)).split('id="risks"')[1].split("</tbody>")[0]
        assert re.findall(r">(day|late|night)<", risks)[-2:] == ["day", "day"]


def test_every_control_reaches_compare(client):
    fields = {
        "type": "disjoint",
        "direction": "top down",
        "sort by": "AIC",
        "selection function": "max(DF)",
        "width": "2",
        "levels": "",
        "DF(data)": "yes",
        "Maximum dist": "yes",
        "printoptions": "y",
    }
    response = send(client, zipped({"xA": SLEEP, "xB": SLEEP}), "pairs.zip", "compare", **fields)
    finished(client, response)
    assert {
        "Models to Consider,disjoint",
        "Search Direction,down",
        "Search Sorted By,dAIC",
        "Search Width,2",
        "pair name,model(A),model(B),max(DF),DF(data(A)),DF(data(B)),DF(model(A)),DF(model(B)),"
        "Maximum dist(model(A) : model(B))",
    } <= set(text_of(client.get(response.url + "report.csv")).splitlines())


def test_a_forgotten_second_file_can_be_added(client):
    assert "not a zip archive" in text_of(finished(client, send(client, form="compare")))
    fields = {"upload": Upload.objects.get().id, "second": file_named("other.txt", SLEEP)}
    page = text_of(finished(client, client.post("/compare/", fields)))
    assert "Compare of my sleep.txt and other.txt" in page


@pytest.mark.parametrize("form", ["fit", "sb-fit", "sb-search", "compare"])
def test_names_and_states_stay_text(client, form):
    markup = "<img/src=x/onerror=go()>"
    text = SLEEP.replace("Shift", markup).replace("night", markup).replace(" 1 ", f" {markup} ")
    fields = {
        "fit": {"model": "IV:DZ:SZ", "negativeDVforConfusion": "0", "gfx": "on", "gephi": "on"},
        "sb-fit": {"model": f"IV:S{{{markup}}}Z:Z", "gfx": "on"},
        "compare": {"second": file_named("<b onclick=go()>.txt", text)},
    }
    page = finished(client, send(client, text, form=form, printoptions="y", **fields.get(form, {})))
    assert not re.search("<img/|<b on", page.content.decode())
    assert markup in text_of(page)
    assert Job.objects.get().state == "finished"


def test_only_a_refusal_with_a_suggestion_can_be_run_as_suggested(client):
    page = finished(
        client,
        send(client, wide_file(9, 50, dv=0), form="sb-search", searchdir="down", searchtype="all"),
    )
    assert "A step down has 13,120 models" in text_of(page)
    assert "Run with" not in text_of(page)
    assert client.post(f"/jobs/{Job.objects.get().id}/suggested/").status_code == 404
