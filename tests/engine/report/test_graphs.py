"""A model's hypergraph: its nodes and edges, its drawing, and its files."""

import io
import random
import zipfile
from itertools import combinations
from xml.etree import ElementTree

import igraph
import pytest

import occam
from engine.report.figures.drawing import draw
from engine.report.figures.graph import graph_figure
from tests.samples import SLEEP, read, wide_file

LAYOUTS = ["Fruchterman-Reingold", "Kamada-Kawai", "Reingold-Tilford", "Sugiyama"]
DATA = wide_file(5, 50, dv=4)


def graph_of(text, name, **options):
    return occam.fit(read(text), name, graph_only=True, **options)._report.figures["graph"]


def test_gephis_tables():
    result = occam.fit(read(DATA), "IV:AE:BCE", gephi=True, graph_only=True)
    assert result.models == []
    with zipfile.ZipFile(io.BytesIO(result.to_zip())) as archive:
        assert {"test.csv", "IV_AE_BCE.pdf"} <= set(archive.namelist())
        assert archive.read("IV_AE_BCE.nodes_table.csv").decode().split() == [
            "ID,Label,Type,Size",
            *(f"{letter},v{'ABCDE'.index(letter)},Variable,10" for letter in "ABCE"),
            "BCE,BCE,HyperEdge,4",
        ]
        edges = archive.read("IV_AE_BCE.edges_table.csv").decode().split()
        assert edges == ["Source,Target", "A,E", "B,BCE", "C,BCE", "E,BCE"]


@pytest.mark.parametrize(
    ("options", "labels", "edges"),
    [
        ({"full_names": False}, ["A", "B", "C", "E", ""], 4),
        ({"hide_isolated": False}, ["v0", "v1", "v2", "v3", "v4", ""], 4),
        ({"hide_dv": True, "full_names": True}, ["v0", "v1", "v2", ""], 2),
    ],
)
def test_what_is_hidden(options, labels, edges):
    graph = graph_of(DATA, "IV:AE:BCE", **options)
    assert ([node.label for node in graph.nodes], len(graph.edges)) == (labels, edges)


def test_states_are_dropped_and_duplicates_merged():
    graph = occam.sb_fit(read(DATA), "IV:A0E:A1E1:B1C2E:E")._report.figures["graph"]
    assert graph.edges == graph_of(DATA, "IV:AE:BCE").edges


def test_an_empty_graph_is_a_note():
    result = occam.fit(read(DATA), "IV:E", gephi=True)
    assert "its graph is empty" in result.to_html()
    assert "graph" not in result._report.figures


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("name", ["IVI:AB", "IVI:AB:AC:BC:AD:CD:EFG", "ABCDEFGHJKLMNOP", "IVI"])
def test_each_layout_repeats_and_keeps_its_nodes_apart(layout, name):
    graph = graph_of(wide_file(15, 50), name, layout=layout, hide_isolated=False, full_names=True)
    for a, b in combinations(graph_figure(graph).axes[0].patches, 2):
        assert not a.get_bbox().overlaps(b.get_bbox())
    assert draw(graph, "svg") == draw(graph, "svg")


def test_the_picture_has_the_size_asked_for_and_names_stay_text():
    text = SLEEP.replace("Shift", "<b>$x$ 夜勤")
    graph = graph_of(text, "IV:DZ:SZ", full_names=True, graph_width=800, graph_height=400)
    picture = ElementTree.fromstring(draw(graph, "svg"))
    assert (picture.get("width"), picture.get("height")) == ("600pt", "300pt")
    assert "<b>$x$ 夜勤" in list(picture.itertext())
    assert draw(graph, "pdf").startswith(b"%PDF")


def test_a_files_name_has_no_folder_in_it():
    result = occam.sb_fit(read(SLEEP.replace("late", "../x")), "IV:S{../x}Z:Z", gephi=True)
    with zipfile.ZipFile(io.BytesIO(result.to_zip())) as archive:
        assert "IV_S{.._x}Z_Z.pdf" in archive.namelist()


def test_drawing_leaves_igraph_on_pythons_generator():
    draw(graph_of(DATA, "IV:AE"), "svg")
    found = []
    for _ in range(2):
        random.seed(1)
        found.append(igraph.Graph.Erdos_Renyi(20, 0.3).get_edgelist())
    assert found[0] == found[1]
