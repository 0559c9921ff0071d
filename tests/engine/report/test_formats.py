import csv
import io
import json
import re
from xml.etree import ElementTree

import pytest

import occam
from engine.report.csv_format import to_csv
from engine.report.figures.drawing import draw
from engine.report.json_format import from_json, to_json
from tests.samples import SLEEP, read, wide_file


def test_csv_is_in_occams_layout():
    """By hand: G = 2 (60 ln 1.5 + 20 ln 0.5) = 20.9299, and ln 80 = 4.3820."""
    text = ":nominal\nx,2,1,a\ny,2,2,z\n:data\n0 0 30\n0 1 10\n1 0 10\n1 1 30\n"
    header = "ID,MODEL,Level,dDF,Alpha,Inf,%dH(DV),dAIC,dBIC,Inc.Alpha,Prog.,%C(Data),%cover"
    best = "2*,AZ,1,1,0.0000,1.00000000,18.8722,18.9299,16.5479,0.0000,1,75.0000,100.0000"
    lines = [line for line in occam.search(read(text), levels=1).to_csv().splitlines() if line]
    assert lines[lines.index("State Space Size,4") :] == [
        "State Space Size,4",
        "Sample Size,80",
        "H(data),1.811278124",
        "H(IV),1",
        "H(DV),1",
        "T(IV:DV),0.1887218755",
        "IVs in use (1),A",
        "DV,Z",
        "Searching levels:",
        "1 : 1 new models, 1 kept; 2 total models, 2 total kept;",
        header,
        best,
        "1*,IV:Z,0,0,1.0000,0.00000000,0.0000,0.0000,0.0000,0.0000,0,50.0000,100.0000",
        header,
        "Best Model(s) by dBIC:",
        best,
        "Best Model(s) by dAIC:",
        best,
        "Best Model(s) by Information, with all Inc. Alpha < 0.05:",
        best,
    ]


@pytest.mark.parametrize(
    ("options", "labels"),
    [
        ({"columns": []}, "dDF,Inf,dBIC"),
        ({"columns": ["pct-cover"], "sort_by": "information"}, "dDF,Inf,%C(Data),%cover,%C(Test)"),
        (
            {"columns": ["inc-alpha"], "all_columns": True, "report_sort": "alpha"},
            "H,dDF,dLR,Alpha,Inf,dBIC,Inc.Alpha,Prog.",
        ),
    ],
)
def test_columns_bring_those_they_need(options, labels):
    result = occam.search(read(SLEEP + ":test\nno day 1\n"), **options)
    assert f"\nID,MODEL,Level,{labels}\n" in result.to_csv()


def test_json_keeps_every_digit_and_reads_back():
    result = occam.search(read(wide_file(50, 60, dv=0)), reference="top", levels=1)
    rows = json.loads(result.to_json())["blocks"]["models"]["rows"]
    assert [(r["ddf"], r["h"]) for r in rows] == [(m.ddf, m.h) for m in result.models]
    stored = from_json(result.to_json())
    assert (to_json(stored), to_csv(stored)) == (result.to_json(), result.to_csv())


@pytest.mark.parametrize("name", ["=1+1", "+A1", "-2+3", "@SUM(1)", "x;=1+1", "x\t=1+1"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_of_the_csv_is_a_formula(name, delimiter):
    text = occam.search(read(SLEEP.replace("Café drinks", name).replace("day", "=2*2"))).to_csv()
    cells = [cell for row in csv.reader(io.StringIO(text), delimiter=delimiter) for cell in row]
    assert not [cell for cell in cells if re.match(r"[-+=@](?![\d.]+$)", cell)]


def test_markup_and_control_codes_stay_text():
    result = occam.search(read(SLEEP.replace("Shift", "<img src=x onerror=go()>\x1b[2J")))
    for page in (result.to_html(), result._repr_html_()):
        assert "<img src=x" not in page
        assert "&lt;img src=x" in page
    assert "\x1b" not in result.to_text()


@pytest.mark.parametrize("options", [{}, {"direction": "down"}, {"levels": 0}])
def test_the_plot_is_drawn_the_same_each_time(options):
    report = from_json(
        occam.search(read(wide_file(300, 30, dv=0)), **{"levels": 2} | options).to_json()
    )
    (plot,) = report.select(["plot"])
    assert len(plot.lines) == len(plot.points) - 1
    assert ElementTree.fromstring(draw(plot, "svg")).tag.endswith("svg")
    assert draw(plot, "svg") == draw(plot, "svg")
    assert draw(plot, "pdf").startswith(b"%PDF")
