"""The one module that owns threads.

Kernels are serial and release the GIL, so plain threads run them side by side. All calls draw on
one budget of spare cores: a loop over periods takes them when it can, and otherwise they go to the
loops inside it. Callers cut their work in a way that the thread count does not change.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from threadpoolctl import threadpool_limits

from creditml.errors import CreditmlError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_lock = threading.Lock()
_limit = _CORES
_borrowed = 0
_idle: list[SimpleQueue["_Job"]] = []  # The inboxes of threads that wait for work.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_idle.clear)


def thread_count() -> int:
    """The most threads that work may use."""
    return _limit


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Use at most `count` threads (None: no change), with BLAS on one, in the whole process."""
    global _limit
    if count is not None and count < 1:
        raise CreditmlError(f"threads is {count}, but it must be 1 or more.")
    before, _limit = _limit, count or _limit
    try:
        with threadpool_limits(limits=1, user_api="blas"):
            yield
    finally:
        _limit = before


def spans(length: int, size: int) -> list[tuple[int, int]]:
    """Cut range(length) into (start, stop) pieces of `size`."""
    return [(start, min(start + size, length)) for start in range(0, length, size)]


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], most: int | None = None
) -> list[Result]:
    """The results in order, computed on this thread and on any cores that are or become spare.

    At `most` so many items are in hand at once. Other cores are left to the loops inside them.
    """
    items = list(items)
    if (most := min(len(items), most or len(items))) <= 1:
        return [function(item) for item in items]
    return _Loop(function, items, most).run()


class _Loop:
    """Closures that call each other would keep the work's arrays until a garbage collection."""

    def __init__(self, function: Callable[[Any], Any], items: list[Any], most: int) -> None:
        self._function, self._waiting = function, list(enumerate(items))[::-1]
        self._results: list[Any] = [None] * len(items)
        self._failures: dict[int, BaseException] = {}
        self._helpers: list[_Job] = []
        self._vacancies = threading.Semaphore(most - 1)

    def run(self) -> list[Any]:
        self._work()
        lent = min(len(self._helpers), 1)  # While this thread waits, inner loops may have its core.
        _give_back(lent)
        try:
            for helper in self._helpers:
                helper.join()
        finally:
            _give_back(-lent)
        if self._failures:
            raise self._failures[min(self._failures)]
        return self._results

    def _work(self) -> None:
        while not self._failures:
            try:
                index, item = self._waiting.pop()
            except IndexError:
                return
            try:
                if self._waiting and _borrow(1):
                    self._take_on_helper()
                self._results[index] = self._function(item)
            except BaseException as failure:
                self._failures[index] = failure

    def _take_on_helper(self) -> None:
        if self._vacancies.acquire(blocking=False):
            self._helpers.append(_Job(self._help_out))
        else:
            _give_back(1)

    def _help_out(self) -> None:
        self._work()
        _give_back(1)


def run_team(muster: Callable[[int], None], play: Callable[[int], None], most: int) -> None:
    """Run kernels that share barriers: muster(size), then play(member) for all members at once."""
    extra = _borrow(min(most, _CORES) - 1)  # More members than cores would only wait on each other.
    if not extra:
        muster(1)
        play(0)
        return
    failures: list[BaseException] = []
    gate = threading.Barrier(extra + 1)

    def join_in(member: int) -> None:
        try:
            gate.wait()
            play(member)
        except BaseException as failure:
            failures.append(failure)

    # This thread is no member: an interrupt here must not leave the others at a barrier.
    try:
        muster(extra + 1)
        for job in [_Job(partial(join_in, member)) for member in range(extra + 1)]:
            job.join()
    finally:
        _give_back(extra)
    if failures:
        raise failures[0]


class _Job:
    """Runs a function that raises nothing on another thread, which then waits for the next."""

    def __init__(self, function: Callable[[], None]) -> None:
        self._function: Callable[[], None] | None = function
        self._running = threading.Lock()
        self._running.acquire()
        try:
            inbox = _idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], daemon=True).start()
        inbox.put(self)

    def join(self) -> None:
        self._running.acquire()

    @staticmethod
    def _serve(inbox: SimpleQueue["_Job"]) -> None:
        while True:
            job = inbox.get()
            assert job._function
            job._function()
            job._function = None  # Or an idle thread would keep its arrays alive.
            _idle.append(inbox)
            job._running.release()


def _borrow(wanted: int) -> int:
    global _borrowed
    with _lock:
        granted = max(0, min(wanted, _limit - 1 - _borrowed))
        _borrowed += granted
    return granted


def _give_back(count: int) -> None:
    global _borrowed
    with _lock:
        _borrowed -= count
