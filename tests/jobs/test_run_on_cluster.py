"""A real scheduler and two worker processes, on loopback."""

import asyncio
import logging
import os
import signal
import sys
import threading

import pytest
from distributed import LocalCluster

import creditml
from creditml import CreditmlError, cluster
from creditml.backtest.model_file import pack_model
from tests import books, every_kind

KINDS = ["logistic", "boosting", "neural_net"]
MODELS = [every_kind.MODELS[every_kind.NAMES.index(kind)] for kind in KINDS]
SCENARIO = books.scenario(models=[*MODELS, {"kind": "blend"}])


def local_cluster(workers):
    return LocalCluster(
        n_workers=workers, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )


def test_a_run_on_workers_is_the_same_to_the_bit_when_one_is_killed():
    alone = creditml.run(SCENARIO, books.loans())
    with local_cluster(2) as workers, workers.get_client() as client:
        processes, killed = client.run(os.getpid), []

        def kill_the_busiest(stage, share):
            if share and not killed:
                held = client.has_what()
                killed.append(max(held, key=lambda worker: len(held[worker])))
                os.kill(processes[killed[0]], signal.SIGKILL)

        address = workers.scheduler_address
        spread = creditml.run(SCENARIO, books.loans(), scheduler=address, progress=kill_the_busiest)
        assert killed[0] not in client.nthreads()

        wrong = books.scenario(models=[books.INCUMBENT | {"calibration": "none"}])
        with pytest.raises(CreditmlError, match="Model 'incumbent': the column holds"):
            creditml.run(wrong, books.loans(), scheduler=address)
    assert [
        name for name in alone.tables if not alone.tables[name].equals(spread.tables[name])
    ] == []
    for name, pipeline in alone.pipelines.items():
        assert pack_model(pipeline) == pack_model(spread.pipelines[name])


def test_a_scheduler_with_no_worker_or_none_at_all_is_an_error(monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    with local_cluster(0) as idle:
        address = idle.scheduler_address
        with pytest.raises(CreditmlError, match="has no worker"):
            creditml.run(SCENARIO, books.loans(), scheduler=address)
    with pytest.raises(CreditmlError, match="No Dask scheduler answers"):
        creditml.run(SCENARIO, books.loans(), scheduler=address)


@pytest.fixture
def deserted(monkeypatch):
    """A scheduler whose workers have all gone since the job began."""
    monkeypatch.setattr(cluster, "_check_workers", lambda *_: None)
    monkeypatch.setattr(cluster, "_PATIENCE", 1)
    monkeypatch.setattr(cluster, "_PATIENCE_FOR_NEW_WORKERS", 0.2)
    with local_cluster(0) as idle:
        yield idle


def test_losing_every_worker_is_an_error_and_no_endless_wait(deserted):
    address, gone = deserted.scheduler_address, "Every worker of .* is gone"
    with pytest.raises(CreditmlError, match=gone):
        creditml.run(books.scenario(models=MODELS[:1]), books.loans(), scheduler=address)
    with pytest.raises(CreditmlError, match=gone), cluster.connect(address) as workers:
        workers.result(workers.start(abs, workers.share(-1)))  # As scoring waits.


def test_the_work_goes_on_when_a_new_worker_joins(deserted, monkeypatch):
    monkeypatch.setattr(cluster, "_PATIENCE_FOR_NEW_WORKERS", 60)
    with cluster.connect(deserted.scheduler_address) as workers:
        started = workers.start(abs, workers.share(-1))
        threading.Timer(1.5, deserted.scale, [1]).start()
        assert workers.result(started) == 1

        # A task's own error is told from a connection that breaks under its result.
        with pytest.raises(FileNotFoundError):
            workers.result(workers.start(open, workers.share("")))
        deserted.scheduler.handlers["gather"] = lambda comm, **_: comm.abort()
        with pytest.raises(CreditmlError, match="stopped, or dropped the job"):
            workers.result(workers.start(abs, workers.share(-1)))


@pytest.mark.parametrize("delay", [0.1, 1.5], ids=["awaiting a result", "awaiting a worker"])
def test_losing_the_scheduler_is_an_error(deserted, monkeypatch, caplog, delay):
    monkeypatch.setattr(logging.getLogger("distributed.client"), "handlers", [caplog.handler])
    monkeypatch.setattr(cluster, "_PATIENCE_FOR_NEW_WORKERS", 60)
    with (
        pytest.raises(CreditmlError, match="stopped, or dropped the job"),
        cluster.connect(deserted.scheduler_address) as workers,
    ):
        started = workers.start(abs, workers.share(-1))
        (stopping := threading.Timer(delay, deserted.close)).start()
        workers.result(started)
    stopping.join()
    logged = [one.exc_info for one in caplog.records if one.name == "distributed.client"]
    assert asyncio.CancelledError not in [raised[0] for raised in logged if raised]


def test_a_scheduler_that_stops_answering_is_an_error(deserted, monkeypatch):
    answer, thawed = deserted.scheduler.handlers["identity"], threading.Event()

    async def frozen(**question):
        await asyncio.to_thread(thawed.wait, 20)
        return answer(**question)

    with cluster.connect(deserted.scheduler_address) as workers:
        monkeypatch.setattr(cluster, "_PATIENCE", 0.1)
        monkeypatch.setattr(cluster, "_PATIENCE_FOR_AN_ANSWER", 0.1)
        deserted.scheduler.handlers["identity"] = frozen
        with pytest.raises(CreditmlError, match="stopped, or dropped the job"):
            workers.result(workers.start(abs, workers.share(-1)))
        thawed.set()


def test_a_connection_that_breaks_before_the_work_is_an_error(deserted):
    deserted.scheduler.handlers["ncores"] = lambda comm, **_: comm.abort()
    with pytest.raises(CreditmlError, match="stopped, or dropped the job"):
        creditml.run(SCENARIO, books.loans(), scheduler=deserted.scheduler_address)


def test_without_dask_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(CreditmlError, match=r"creditml\[dask\]"):
        creditml.run(SCENARIO, books.loans(), scheduler="unused")
