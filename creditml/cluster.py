"""Spreading work over a Dask scheduler's workers. Dask is an extra."""

import uuid
import warnings
from collections.abc import Collection, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from creditml.errors import CreditmlError
from creditml.version import __version__

_PATIENCE = 15  # Seconds to wait for the scheduler, and then for its first worker.
_PATIENCE_FOR_NEW_WORKERS = 60  # Seconds, once all are gone. A cluster may be replacing them.


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A Dask client of the scheduler at `address`, whose workers all have this creditml."""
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
    with client:
        _check_workers(client, address)
        try:
            yield client
        except KilledWorker:
            raise CreditmlError(
                f"One task killed several workers of {address} in turn. Give them more memory."
            ) from None
        except CancelledError:
            raise CreditmlError(
                f"The scheduler at {address} stopped, or dropped the job. Check it, and run again."
            ) from None


def share(client: Any, value: Any) -> Any:
    """A future of `value`, to pass to many tasks. Unlike a scattered one, it outlives a worker."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(_Held(value), key=f"shared-{uuid.uuid4().hex}")


def as_completed(client: Any, futures: Collection[Any]) -> Iterator[Any]:
    """The futures as they finish. Dask itself would wait for ever if no worker were left."""
    finished: SimpleQueue[Any] = SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    return (_next_finished(client, finished) for _ in futures)


def _next_finished(client: Any, finished: SimpleQueue[Any]) -> Any:
    while True:
        with suppress(Empty):
            return finished.get(timeout=_PATIENCE)
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_FOR_NEW_WORKERS)
        except OSError:  # A timeout is one, and so is a lost scheduler.
            raise CreditmlError(
                f"Every Dask worker is gone, and none has joined in {_PATIENCE_FOR_NEW_WORKERS} "
                "seconds. Their logs will say why. Start them again, and run again."
            ) from None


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

    try:
        client.wait_for_workers(1, timeout=_PATIENCE)
    except TimeoutError:
        raise CreditmlError(
            f"The scheduler at {address} has no worker. Start one: dask worker {address}"
        ) from None
    for worker, found in client.run(installed, on_error="return").items():
        if isinstance(found, ImportError | str) and found != __version__:
            raise CreditmlError(
                f"The worker {worker} has {found if isinstance(found, str) else 'no creditml'}, "
                f"but every worker needs creditml {__version__}. Install it there."
            )
