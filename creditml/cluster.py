"""Spreading work over a Dask scheduler's workers. Dask is an extra."""

import asyncio
import logging
import uuid
import warnings
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from creditml.errors import CreditmlError
from creditml.version import __version__

_PATIENCE = 15  # Seconds to wait for the scheduler, and then for its first worker.
_PATIENCE_FOR_NEW_WORKERS = 60  # Seconds, once all are gone. A cluster may be replacing them.
_PATIENCE_FOR_AN_ANSWER = 60  # Seconds. A scheduler that hangs keeps its connections open.
_BROKEN = (OSError, RuntimeError)  # The connection broke or timed out, or Dask has given it up.


@contextmanager
def connect(address: str) -> Iterator["Workers"]:
    """The workers of the Dask scheduler at `address`, which all have this creditml."""
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise CreditmlError(
            "--scheduler needs Dask, which is not installed. Run: pip install 'creditml[dask]'"
        ) from None
    if not address.strip():  # Dask would start a cluster of its own.
        raise CreditmlError("--scheduler is empty. Give an address, such as tcp://host:8786.")
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise CreditmlError(
            f"No Dask scheduler answers at {address} ({error}). Check the address, which looks "
            "like tcp://host:8786, and that `dask scheduler` is running there."
        ) from None
    with _quietly():
        try:
            with _asking(address):
                _check_workers(client, address)
                workers = Workers(client, address)
            yield workers
        except KilledWorker:
            raise CreditmlError(
                f"One task killed several workers of {address} in turn. Give them more memory."
            ) from None
        except CancelledError:
            raise _stopped(address) from None
        finally:
            with suppress(TimeoutError):  # An unanswered farewell changes nothing for the job.
                client.close()


class Workers:
    """Runs tasks on a cluster. Dask's own waits never end once every worker is gone; these do."""

    def __init__(self, client: Any, address: str) -> None:
        self._client, self._address = client, address
        self.threads = sum(client.nthreads(callback_timeout=_PATIENCE_FOR_AN_ANSWER).values())

    def share(self, value: Any) -> Any:
        """Stands for `value` in many tasks. Unlike a scattered value, it outlives a worker."""
        return self._submit(_Held(value), key=f"shared-{uuid.uuid4().hex}")

    def start(self, task: Callable[[Any], Any], shared: Any, priority: int = 0) -> Future[Any]:
        """Start `task(shared)`. Its result is fetched as soon as it is ready."""
        remote = self._submit(task, shared, priority=priority, pure=False)
        return asyncio.run_coroutine_threadsafe(self._fetch(remote), self._client.loop.asyncio_loop)

    def as_done(self, started: Collection[Future[Any]]) -> Iterator[Future[Any]]:
        done: SimpleQueue[Future[Any]] = SimpleQueue()
        for one in started:
            one.add_done_callback(done.put)
        for _ in range(len(started)):
            yield self._next(done)

    def result(self, started: Future[Any]) -> Any:
        return next(self.as_done([started])).result()

    async def _fetch(self, remote: Any) -> Any:
        try:
            return await self._client.gather(remote, asynchronous=True)
        except _BROKEN:
            if remote.status == "error":  # The task itself raised it.
                raise
            raise _stopped(self._address) from None

    def _next(self, done: SimpleQueue[Future[Any]]) -> Future[Any]:
        while True:
            with suppress(Empty):
                return done.get(timeout=_PATIENCE)
            self._await_a_worker()

    def _submit(self, *arguments: Any, **options: Any) -> Any:
        self._check_connection()
        return self._client.submit(*arguments, **options)

    def _await_a_worker(self) -> None:
        self._check_connection()
        with _asking(self._address):
            found = _finds_a_worker(self._client, _PATIENCE_FOR_NEW_WORKERS)
        if not found:
            raise CreditmlError(
                f"Every worker of {self._address} is gone, and none has joined in "
                f"{_PATIENCE_FOR_NEW_WORKERS} seconds. See their logs, start them, and run again."
            )

    def _check_connection(self) -> None:
        """A client that has lost its scheduler has also dropped the job's tasks."""
        if self._client.status != "running":
            raise _stopped(self._address)


class _Held:
    """Keeps Dask from searching a value for tasks, which takes dataclasses and tuples apart."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def __call__(self) -> Any:
        return self.value


def _check_workers(client: Any, address: str) -> None:
    def installed() -> str:  # A local function travels whole, so a worker needs no creditml for it.
        from creditml.version import __version__

        return __version__

    if not _finds_a_worker(client, _PATIENCE):
        raise CreditmlError(
            f"The scheduler at {address} has no worker. Start one: dask worker {address}"
        )
    answers = client.run(installed, on_error="return", callback_timeout=_PATIENCE_FOR_AN_ANSWER)
    for worker, found in answers.items():
        if isinstance(found, ImportError | str) and found != __version__:
            raise CreditmlError(
                f"The worker {worker} has {found if isinstance(found, str) else 'no creditml'}, "
                f"but every worker needs creditml {__version__}. Install it there."
            )


def _finds_a_worker(client: Any, patience: float) -> bool:
    async def look() -> bool:
        try:
            await client.wait_for_workers(1, timeout=patience)
        except TimeoutError:
            return False
        return True

    # Dask looks at the clock only between the scheduler's answers, so the wait needs its own limit.
    return bool(client.sync(look, callback_timeout=patience + _PATIENCE_FOR_AN_ANSWER))


def _stopped(address: str) -> CreditmlError:
    return CreditmlError(
        f"The scheduler at {address} stopped, or dropped the job. Check it, and run again."
    )


@contextmanager
def _asking(address: str) -> Iterator[None]:
    try:
        yield
    except _BROKEN:
        raise _stopped(address) from None


@contextmanager
def _quietly() -> Iterator[None]:
    """Without Dask's advice on graphs, or the tracebacks of the attempts that closing cuts off."""

    def is_news(record: logging.LogRecord) -> bool:
        return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)

    log = logging.getLogger("distributed.client")
    log.addFilter(is_news)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        log.removeFilter(is_news)
