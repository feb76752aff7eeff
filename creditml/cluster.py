"""Spreading work over a Dask scheduler's workers. Dask is an extra."""

import threading
import uuid
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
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
            with _watching_workers(client, address):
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


@contextmanager
def _watching_workers(client: Any, address: str) -> Iterator[None]:
    """End the work if no worker is left for long. Dask itself would wait for ever."""
    finished, deserted = threading.Event(), threading.Event()

    def watch() -> None:
        with suppress(Exception):  # The job itself hears of a lost scheduler.
            while not (deserted.is_set() or finished.wait(_PATIENCE)):
                try:
                    client.wait_for_workers(1, timeout=_PATIENCE_FOR_NEW_WORKERS)
                except TimeoutError:
                    deserted.set()
                    client.close()  # Whatever waits on a future now fails.

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    except Exception:
        if not deserted.is_set():
            raise
        raise CreditmlError(
            f"Every worker of {address} is gone, and none has joined in "
            f"{_PATIENCE_FOR_NEW_WORKERS} seconds. See their logs, start them, and run again."
        ) from None
    finally:
        finished.set()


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
