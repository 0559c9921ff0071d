import pytest

from engine.runtime import progress
from engine.runtime.progress import Progress, tracked, watched
from engine.runtime.threads import each


@pytest.fixture
def told(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", -1)
    seen = []
    with watched(seen.append, Progress("Fitting", 0.5, (("Model", "AB"),))):
        yield seen


def test_slow_steps_are_told_as_part_of_their_stage(told):
    assert list(tracked("Term", "xy")) == ["x", "y"]
    assert told == [
        Progress("Fitting", 0.5, (("Model", "AB"), ("Term", f"{step} of 2"))) for step in (1, 2)
    ]


def test_work_on_threads_keeps_the_outer_count_coming(told):
    for _ in tracked("Term", "xy"):
        assert list(each(abs, [-1, -2], 10**9)) == [1, 2]
    assert [x.facts[-1] for x in told] == [("Term", "1 of 2")] * 3 + [("Term", "2 of 2")] * 3


def test_a_loop_left_early_is_no_longer_told(told):
    next(tracked("Term", "xy"))
    list(tracked("Imputation", "yz"))
    assert told[-1].facts[-1] == ("Imputation", "2 of 2")
