import re

import numpy as np
import pytest
import statsmodels.api as sm

import occam
from engine.analyses.analysis import Request
from engine.analyses.compare.inputs import sample_pairs
from engine.analyses.registry import ANALYSES
from engine.data.recipe import Recipe
from engine.io.sources import FileSource
from engine.lattice.families import VariableBased
from engine.lattice.system import System
from engine.loglinear.cells import Cells
from engine.loglinear.conditional import ConditionalFitter
from engine.loglinear.extrapolation import predictions
from engine.loglinear.margins import Margins
from engine.loglinear.solver import Accuracy
from engine.runtime import limits
from tests import naive
from tests.samples import SLEEP, file_of, random_table, read, table_file, wide_file, zipped
from tests.seeds import seeds

SEEDS = seeds(40)


def read_pairs(content, name):
    return sample_pairs(Request([FileSource(name, stored=content)], Recipe()))


def dense_fit(table, name, dv):
    parts = [
        {"ABCD".index(letter) for letter in part} for part in name.split(":") if part[0] != "I"
    ]
    return naive.fit(table, naive.reduced([*parts, *naive.bottom(table.ndim, dv)])) / table.sum()


def predicted(text, name, cases):
    data = read(text)
    family = VariableBased(System.of(data))
    margins = Margins(data, family.system)
    fitter = ConditionalFitter(margins, data.dv, Accuracy.wanted(data.settings, margins.total))
    fit = fitter.limit(family.components(family.parse(name, [])))
    states = np.ascontiguousarray(np.array(cases, np.uint16).T)
    return predictions(fitter, fit, Cells(family.system.free, states))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_distances_match_the_dense_twin(seed):
    """The second file has another state of A, and its columns in another order."""
    rng = np.random.default_rng(seed)
    dv, cases = [None, 3][seed % 2], int(rng.choice([25, 100, 3000]))
    a, b = random_table(rng, (2, 3, 2, 2), cases), random_table(rng, (3, 3, 2, 2), cases)
    second = table_file(b.transpose(3, 2, 1, 0), None if dv is None else 0)
    second = re.sub(r"(?m),([a-d])$", lambda m: "," + "dcba"["abcd".index(m[1])], second)
    select = ["min-h", "max-df", "min-daic", "min-dbic"][seed // 2 % 4]
    options = {"models": "all", "sort_by": "aic", "direction": str(rng.choice(["up", "down"]))}
    (pair,) = occam.compare(read(table_file(a, dv)), read(second), select=select, **options).pairs

    fits = [
        np.pad(dense_fit(a, pair.a.name, dv), [(0, 1)] + [(0, 0)] * 3),
        dense_fit(b, pair.b.name, dv),
    ]
    assert (pair.a.h_model, pair.b.h_model) == pytest.approx(list(map(naive.entropy, fits)))
    merits = [[-m.h_model, m.df_model, -m.aic, -m.bic][seed // 2 % 4] for m in (pair.a, pair.b)]
    assert pair.selected == "AB"[merits[1] > merits[0] + 1e-9]
    u, v = fits if pair.selected == "A" else fits[::-1]
    both = (u > 0) & (v > 0)
    expected = (
        np.abs(u - v).sum(),
        np.linalg.norm(u - v),
        np.sqrt(1 - np.sqrt(u * v).sum()),
        np.inf if u[~both].any() else (u[both] * np.log2(u[both] / v[both])).sum(),
        np.abs(u - v).max(),
        u[~both].sum(),
    )
    assert tuple(vars(pair.distances).values()) == pytest.approx(expected, abs=1e-8)


def test_an_infinite_distance_is_printed_as_inf():
    """Over the cells that both have, the sum would be negative."""
    wide, narrow = np.full((3, 2), 50), np.array([[50, 50], [50, 50], [0, 0]])
    result = occam.compare(
        read(table_file(wide)), read(table_file(narrow)), select="max-df", all_columns=True
    )
    assert result.pairs[0].distances.kullback_leibler == np.inf
    assert ",inf," in result.to_csv()
    assert result.table("distances").kullback_leibler[0] == "inf"
    assert '"inf"' in result.to_json()


def test_a_file_is_at_no_distance_from_itself():
    for text in (SLEEP, wide_file(6, 500)):
        (pair,) = occam.compare(read(text), read(text), models="all").pairs
        assert (pair.selected, set(vars(pair.distances).values())) == ("A", {0})


def test_the_distance_between_predictions_by_hand():
    """B never saw the state 2, and gives it its overall risk of a half."""
    a = file_of([[0, 0], [0, 1], [1, 0], [1, 1], [2, 1]], [3, 2], 1, [90, 10, 20, 80, 50])
    b = file_of([[0, 0], [0, 1], [1, 0], [1, 1]], [2, 2], 1, [70, 30, 30, 70])
    result = occam.compare(read(a), read(b))
    (pair,) = result.pairs
    assert pair.prediction_distance == pytest.approx((200 * 0.2 + 200 * 0.1 + 50 * 0.5) / 450)
    assert pair.overlap == pytest.approx(400 / 450)
    assert "the distance between predictions is 0.188889" in result.to_csv().splitlines()[-1]


def test_an_unseen_combination_is_predicted_as_a_regression_would():
    table = random_table(np.random.default_rng(0), (3, 2, 3), 3000)
    table[2, 1] = 0
    rows = np.repeat(np.argwhere(table), table[table > 0].astype(int), axis=0)
    design = np.column_stack([np.ones(len(rows)), rows[:, 0] == 1, rows[:, 0] == 2, rows[:, 1]])
    theirs = sm.MNLogit(rows[:, 2], design).fit(disp=0).predict([[1, 0, 1, 1]])
    assert predicted(table_file(table, 2), "IV:AC:BC", [[2, 1]]) == pytest.approx(theirs)


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({(0, 0): (5, 5), (0, 1): (2, 8), (1, 0): (7, 0)}, [1, 0]),
        ({(0, 0): (5, 5), (0, 1): (0, 8), (1, 0): (7, 0)}, [12 / 25, 13 / 25]),
        ({(0, 1): (2, 8), (1, 0): (7, 3), (0, 0): (9, 0)}, [0, 1]),
        ({(0, 1): (2, 8), (1, 0): (7, 3)}, [9 / 20, 11 / 20]),
    ],
    ids=["an empty margin", "two that disagree", "a zero in no margin", "confounded"],
)
def test_predictions_where_the_parameters_are_infinite_or_unknown(counts, expected):
    rows = [[*ivs, state] for ivs in counts for state in (0, 1)]
    text = file_of(rows, [2, 2, 2], 2, [n for pair in counts.values() for n in pair])
    assert predicted(text, "IV:AC:BC", [[1, 1]])[0] == pytest.approx(expected)


def test_the_files_start_direction_and_test_rows_play_no_part():
    settings = ":short-model top\n:search-direction down\n:reference-model top\n:data"
    other = read(SLEEP.replace(":data", settings) + ":test\nmaybe day 1\n")
    (pair,) = occam.compare(read(SLEEP), other, levels=1).pairs
    assert (pair.a, pair.distances.absolute) == (pair.b, 0)


def test_too_many_cells_leave_the_distances_empty():
    result = occam.compare(read(wide_file(30, 200)), read(wide_file(30, 200, seed=1)), levels=1)
    assert result.pairs[0].distances is None
    assert "cells to list, and the limit is" in result.notices[0]
    assert re.search(r"\ntest and test,IVI:\w+,IVI:\w+,[AB](,[\d.]+){6},\n", result.to_csv())


def test_progress_is_per_pair_and_hands_over_the_finished_ones(tmp_path):
    files = {f"{name}{side}.txt": SLEEP for name in ("west", "east") for side in "21"}
    (tmp_path / "pairs.zip").write_bytes(zipped(files))
    heard = []
    result = occam.compare(tmp_path / "pairs.zip", on_progress=heard.append)
    assert [(pair.name, pair.a.file) for pair in result.pairs] == [
        ("east", "east1.txt"),
        ("west", "west1.txt"),
    ]
    assert list(dict.fromkeys(each.stage for each in heard)) == ["Pair 1 of 2", "Pair 2 of 2"]
    assert [each.fraction for each in heard] == sorted(each.fraction for each in heard)
    assert not ANALYSES["compare"].report(heard[-1].finished).complete


@pytest.mark.parametrize(
    ("names", "pairs"),
    [
        (["Set.B.txt", "Set.A.txt", ".DS_Store", "__MACOSX/._Set.A.txt", "empty/"], ["Set."]),
        (["study/eastA.txt", "study/eastB.csv"], ["east"]),
        (["men/eastA.txt", "women/eastB.txt"], ["east"]),
        (["2019/xA.txt", "2019/xB.txt", "2020\\xA.txt", "2020\\xB.txt"], ["2019/x", "2020/x"]),
    ],
)
def test_files_are_paired_by_name(names, pairs):
    found = read_pairs(zipped(dict.fromkeys(names, SLEEP)), "pairs.zip")
    assert [pair.name for pair in found.pairs] == pairs


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SLEEP.encode(), "not a zip archive"),
        (zipped({}), "no data files"),
        (zipped({"xA": SLEEP, "xB": SLEEP})[:-30], "damaged"),
        (zipped({"xA": SLEEP, "xB": SLEEP, "notes.txt": ""}), 'fails for "notes.txt"'),
        (zipped({"x1": SLEEP, "x2": SLEEP, "x3": SLEEP}), '"x1", "x2", "x3"'),
        (zipped({"xA": SLEEP, "xB": SLEEP.replace("1,s", "1,t")}), 'xA and xB .* "S", "T"'),
        (zipped({"xA": SLEEP, "xB": SLEEP.replace("2,z", "1,z")}), "same DV, but have Z and none"),
        (zipped({"xA": SLEEP, "xB": ":function-values\n" + SLEEP}), "xB holds function values"),
        (zipped({"xA": SLEEP, "xB": SLEEP.replace("60", "6O")}), "Line 10: In xB: The count"),
    ],
    ids=range(9),
)
def test_a_wrong_archive_names_its_files(content, message):
    with pytest.raises(occam.DataError, match=message):
        read_pairs(content, "pairs.zip")


def test_the_limit_on_size_is_for_all_files_together(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 3 * len(SLEEP))
    with pytest.raises(occam.TooLargeError, match="unpacks to more"):
        read_pairs(zipped(dict.fromkeys(["xA", "xB", "yA", "yB"], SLEEP)), "pairs.zip")


def test_labels_that_may_mean_the_same_get_a_notice():
    result = occam.compare(read(SLEEP), read(SLEEP.replace("late", "Late")))
    assert result.notices[0].startswith('Shift has "late" only in test.txt, and "Late" only in')


def test_folders_do_not_decide_which_file_is_a():
    (pair,) = read_pairs(zipped({"x/eB.txt": SLEEP, "y/eA.txt": SLEEP}), "pairs.zip").pairs
    assert pair.a.name == "eA.txt"


def test_too_much_work_on_zeros_costs_only_the_predictions(monkeypatch):
    monkeypatch.setattr(limits, "ENTRIES_TO_SEPARATE", -1)
    table = random_table(np.random.default_rng(0), (3, 3, 2), 20_000)
    sparse = table.copy()
    sparse[2, 2], sparse[2, :, 0] = 0, 0
    result = occam.compare(
        read(table_file(sparse, 2)), read(table_file(table, 2)), models="all", levels=2
    )
    assert result.pairs[0].distances.absolute > 0
    assert result.pairs[0].prediction_distance is None
    assert "no distance between predictions" in result.notices[0]
