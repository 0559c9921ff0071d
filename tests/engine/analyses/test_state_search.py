import numpy as np
import pytest

import occam
from tests.samples import SLEEP, file_of, lettered, read, wide_file


def test_a_loopless_path_widens_its_one_component_up_to_the_top():
    rows = sorted(occam.sb_search(read(SLEEP), width=1).models, key=lambda row: row.level)
    assert [(row.name, row.ddf) for row in rows] == [
        ("IV:Z", 0),
        ("IV:D{yes}S{night}Z:Z", 1),
        ("IV:D{yes}SZ:Z", 3),
        ("DSZ", 5),
    ]


@pytest.mark.parametrize(
    ("text", "options", "message", "suggestion"),
    [
        (
            wide_file(19, 50, dv=0),
            {},
            "206,158,430,205 components.*order of 4 would leave 813,969",
            4,
        ),
        (wide_file(19, 50, dv=0), {"max_order": 6}, "order of 4", 4),
        (wide_file(19, 50, dv=0), {"prefer": "smaller"}, "limit is 100,000", 3),
        (wide_file(12, 50), {}, "16,777,179 components", 4),
        (lettered(wide_file(225, 20, dv=0)), {}, r"over 10\^135 components", 2),
        (wide_file(2, 9000, states=400), {}, "Skip some variables", None),
    ],
    ids=range(6),
)
def test_too_many_components_are_refused_with_an_order_that_works(
    text, options, message, suggestion
):
    with pytest.raises(occam.TooLargeError, match=message) as caught:
        occam.sb_search(read(text), **options)
    assert caught.value.suggestion == suggestion


def test_a_start_that_needs_no_new_component_is_not_refused():
    result = occam.sb_search(read(wide_file(19, 200, dv=0)), start="IV:A1B1", levels=2)
    assert max(row.level for row in result.models) == 2


def test_a_million_ties_go_to_the_first_by_name():
    """The DV copies B, so after one step no component gains anything."""
    rows = np.random.default_rng(0).integers(3, size=(300, 10))
    rows[:, 0] = rows[:, 1] == 1
    result = occam.sb_search(read(file_of(rows, [2] + [3] * 9, 0)), models="all", width=1, levels=2)
    assert [row.name for row in result.models] == ["IV:A:AB0:AB1", "IV:A:AB1", "IV:A"]


@pytest.mark.parametrize(
    ("text", "options", "option"),
    [
        (SLEEP, {"models": "chain"}, "models"),
        (SLEEP, {"max_order": 0}, "max_order"),
        (wide_file(3, 50), {"max_order": 1}, "max_order"),
        (SLEEP, {"start": "IV:DZ:SZ"}, "start"),
        (SLEEP, {"start": "IV:DZ:DS{day}Z", "models": "disjoint"}, "start"),
        (wide_file(3, 50), {"start": "A0B0:B0C0:A0C0"}, "start"),
    ],
    ids=range(6),
)
def test_a_wrong_option_is_named(text, options, option):
    with pytest.raises(occam.OptionError) as caught:
        occam.sb_search(read(text), **options)
    assert caught.value.option == option


def test_the_result_is_the_same_on_any_number_of_threads(monkeypatch):
    data, reports = read(wide_file(12, 4000, dv=3)), set()
    for threads in ("1", "3"):
        monkeypatch.setenv("OCCAM_THREADS", threads)
        reports.add(occam.sb_search(data, models="all", max_order=3, levels=3).to_json())
    assert len(reports) == 1


def test_a_small_gain_in_a_large_sample_is_not_screened_out():
    rows = [[a, z] for a in range(3) for z in range(3)]
    data = read(file_of(rows, [3, 3], 1, [1, 1e6, 3, 1, 1e6, 3, 0, 1, 1e6]))
    result = occam.sb_search(data, models="all", width=1, sort_by="aic", levels=2)
    assert result.models[0].name == "IV:A2B0:A2B2:B"
