import gc
import threading
import weakref

import numpy as np
import pytest

from creditml.errors import CreditmlError
from creditml.kernels import threads
from creditml.kernels.intrinsics import wait_for_team
from creditml.kernels.threads import parallel_map, run_team, spans, thread_count, use_threads


@pytest.fixture(autouse=True)
def every_core_is_given_back(monkeypatch):
    monkeypatch.setattr(threads, "_CORES", 4)
    yield
    assert threads._borrowed == 0


def test_spans_cover_the_range():
    assert spans(7, 3) == [(0, 3), (3, 6), (6, 7)]
    assert spans(0, 3) == []


def test_the_limit_is_checked_and_restored():
    before = thread_count()
    with pytest.raises(KeyError), use_threads(7), use_threads(None):
        assert thread_count() == 7
        raise KeyError
    assert thread_count() == before
    with pytest.raises(CreditmlError, match="threads is 0"), use_threads(0):
        pass


def test_items_run_side_by_side_and_come_back_in_order():
    meeting = threading.Barrier(3, timeout=20)
    with use_threads(3):
        assert parallel_map(lambda item: (meeting.wait(), item)[1], "abcdef") == list("abcdef")
        assert parallel_map(str, []) == []


@pytest.mark.parametrize("count", [1, 2, 4])
def test_nested_loops_share_one_budget(count):
    alive = []

    def inner(item):
        threading.Event().wait(0.001)
        alive.append(threading.get_ident())
        return item

    with use_threads(count):
        sums = parallel_map(lambda size: sum(parallel_map(inner, range(size))), range(8))
    assert sums == [sum(range(size)) for size in range(8)]
    assert (len(set(alive)) > 1) == (count > 1)


def test_a_loop_inside_a_full_budget_stays_on_its_thread():
    meeting = threading.Barrier(2, timeout=20)

    def outer(_):
        meeting.wait()
        used = {*parallel_map(lambda _: threading.get_ident(), range(500))}
        meeting.wait()
        return used == {threading.get_ident()}

    with use_threads(2):
        assert parallel_map(outer, range(2)) == [True, True]


def test_the_earliest_items_failure_is_raised_even_if_it_comes_last():
    later_failed, started = threading.Event(), []

    def fail(item):
        started.append(item)
        if item == 0:
            later_failed.wait(20)
        later_failed.set()
        raise KeyError(item)

    with use_threads(2), pytest.raises(KeyError, match="0"):
        parallel_map(fail, range(100))
    assert sorted(started) == [0, 1]


@pytest.mark.parametrize(("limit", "most", "size"), [(1, 4, 1), (3, 2, 2), (3, 9, 3), (9, 9, 4)])
def test_no_member_passes_a_barrier_before_the_others_arrive(limit, most, size):
    arrivals, progress, sizes, lags = np.zeros(1, np.int64), np.zeros(size), [], []

    def play(member):
        for lap in range(1, 20):
            progress[member] = lap
            wait_for_team(arrivals, sizes[0])
            lags.append(lap - progress.min())

    with use_threads(limit):
        run_team(sizes.append, play, most)
    assert sizes == [size]
    assert len(lags) == 19 * size and max(lags) == 0


@pytest.mark.parametrize("stage", ["muster", "play"])
def test_a_teams_failure_is_raised(stage):
    stages = {"muster": str, "play": str, stage: lambda _: 1 / 0}
    with use_threads(2), pytest.raises(ZeroDivisionError):
        run_team(**stages, most=2)


@pytest.mark.parametrize("count", [1, 3])
def test_the_arrays_of_finished_work_are_freed_without_a_collection(count):
    gc.disable()
    try:
        values = np.arange(10.0)
        watched = weakref.ref(values)
        with use_threads(count):
            assert parallel_map(values.item, range(4)) == [0, 1, 2, 3]
        del values
        assert watched() is None
    finally:
        gc.enable()


def test_a_loop_keeps_to_its_most_items_at_once():
    pair = threading.Barrier(2, timeout=10)

    def meet(_):
        pair.wait()
        return threading.get_ident()

    with use_threads(4):
        assert len(set(parallel_map(meet, range(20), most=2))) == 2
