import threading

import pytest

from engine.runtime.threads import each

HEAVY = 10**9  # a batch for each item


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_outcomes_and_errors_come_in_order(threads, monkeypatch):
    monkeypatch.setenv("OCCAM_THREADS", str(threads))
    before, outcomes = threading.active_count(), []
    with pytest.raises(ZeroDivisionError):
        outcomes.extend(each(lambda n: n * (n - 300) // (n - 300), range(1000), HEAVY))
    assert outcomes == list(range(300))
    assert threading.active_count() <= before


def test_the_threads_work_side_by_side(monkeypatch):
    monkeypatch.setenv("OCCAM_THREADS", "3")
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(each(lambda _: meeting.wait(), range(3), HEAVY)) == [0, 1, 2]
