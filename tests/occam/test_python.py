import pickle
import subprocess
import sys

import numpy as np
import pytest

import occam
from tests.samples import SLEEP


@pytest.fixture
def data(tmp_path):
    (tmp_path / "sleep.txt").write_text(SLEEP, "utf-8")
    return occam.read(tmp_path / "sleep.txt")


def test_search(data, tmp_path):
    result = occam.search(data, models="all", width=np.int64(3), levels=7)
    assert result.best("bic").name == "IV:DZ:SZ"
    frame = result.to_frame()
    assert list(frame.name) == [row.name for row in result.models]
    assert frame.set_index("name").bic.idxmax() == "IV:DZ:SZ"
    assert "pct_miss" not in frame
    assert result.to_csv(tmp_path / "out.csv") == (tmp_path / "out.csv").read_text("utf-8-sig")
    assert '"Search Width"' in result.to_json()


def test_readable_forms(data):
    result = occam.search(data, models="all")
    answer = "Café drinks and Shift each predict Poor sleep."
    assert repr(data) == "<Dataset sleep.txt: 3 variables, 468 cases, DV Poor sleep>"
    assert all(answer in shown for shown in (repr(result), str(result), result._repr_html_()))


def test_a_dataset_cannot_be_changed(data):
    with pytest.raises(ValueError, match="read-only"):
        data.training.weights[0] = 1


@pytest.mark.parametrize(
    ("option", "value", "accepted"),
    [
        ("models", "every", "loopless, all, disjoint, chain"),
        ("models", None, "loopless, all"),
        ("width", 0, "1 or more"),
        ("levels", 2.5, "whole number"),
        ("alpha_threshold", float("nan"), "between 0 and 1"),
        ("columns", ["beauty"], "pct-cover"),
    ],
)
def test_a_wrong_option_is_named_with_what_it_accepts(data, option, value, accepted):
    with pytest.raises(occam.OptionError, match=f"^{option}: .*{accepted}"):
        occam.search(data, **{option: value})


def test_an_error_survives_the_way_back_from_another_process():
    error = occam.DataError("Wrong.", line=3, quote="x")
    assert str(pickle.loads(pickle.dumps(error))) == "Line 3: Wrong.\n    x"


def test_tables_and_figures(data, tmp_path):
    result = occam.fit(data, occam.search(data, models="all").best().name)
    assert result.tables["odds_ratios"] == "Odds ratios for Poor sleep = 1"
    assert result.table("risks")["count"].sum() == 468
    result.save_figure("roc", tmp_path / "roc.PDF")
    assert (tmp_path / "roc.PDF").read_bytes().startswith(b"%PDF")
    with pytest.raises(occam.OptionError, match=r"table: Must be one of .*risks"):
        result.table("risk")
    with pytest.raises(occam.OptionError, match=r"\.svg or \.pdf"):
        result.save_figure("graph", tmp_path / "graph.png")
    frame = occam.compare(data, tmp_path / "sleep.txt").to_frame()
    assert (frame.a_name[0], frame.distances_hellinger[0]) == ("DSZ", 0)


def test_importing_loads_nothing_heavy():
    heavy = "{'numba', 'scipy', 'pandas', 'matplotlib', 'django'}"
    script = f"import sys, occam.cli.app; print(*{heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_validate_takes_its_learner_s_conveniences(data):
    plain = occam.validate(data, analysis="logistic", folds=2)
    given = occam.validate(
        data, analysis="logistic", folds=np.int64(2), state_based=np.False_, force=None, priors=None
    )
    assert given.to_csv() == plain.to_csv()
