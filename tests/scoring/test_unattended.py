"""`creditml score` when it is killed, doubled, confined or spread over workers."""

import datetime
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

import creditml
from creditml.jobs import score as job
from tests.jobs.small_book import loans

DATE = datetime.date(2025, 1, 1)
posix = pytest.mark.skipif(os.name != "posix", reason="it needs fork and signals")

# One process imports everything, and forks a job for each signal and moment.
_KILLER = """
import os, random, sys, time
from pathlib import Path
from creditml.cli import main
from creditml.data import pieces
from creditml.scoring import loans
import creditml.jobs.score, numba.np.arraymath, pyarrow.compute, pyarrow.parquet
pieces.MOST_ROWS = 100
for number, signal in enumerate([15, 9, 9, 9]):
    (out := Path(str(number), "s.parquet")).parent.mkdir()
    out.write_text("last night")
    if not (child := os.fork()):
        main(["score", sys.argv[1], "a.parquet", "--out", str(out), "--date", "2025-01-01"])
    deadline = time.time() + 300
    while not any(out.parent.glob(".*/new")) and out.stat().st_size == 10:
        assert time.time() < deadline
        time.sleep(0.002)
    time.sleep(random.Random(number).random() * 0.3 * number)
    os.kill(child, signal)
    os.waitpid(child, 0)
"""


@pytest.fixture
def model(models, tmp_path, monkeypatch):
    loans().write_parquet(tmp_path / "a.parquet")
    monkeypatch.setenv("PYTHONPATH", str(Path(creditml.__file__).parents[1]))
    monkeypatch.chdir(tmp_path)
    return models / "logistic.cml"


@pytest.fixture
def expected(model):
    return creditml.load_model(model).score(loans(), DATE)


@posix
def test_a_killed_job_leaves_the_old_output_or_a_whole_new_one(model, expected):
    subprocess.run([sys.executable, "-c", _KILLER, model], check=True)
    outputs = sorted(Path().glob("*/s.parquet"))
    new = [path for path in outputs if path.read_bytes() != b"last night"]
    assert len(new) < len(outputs) == 4
    assert all(pl.read_parquet(path).equals(expected) for path in new)
    assert not any(Path("0").glob(".*")), "a job that is asked to stop clears up"


def test_what_a_killed_job_left_is_cleared_a_day_later(model):
    for name, age in (("old", 90_000), ("running", 60)):
        (left := Path(f".creditml-{name}/new")).parent.mkdir()
        left.write_text("half")
        os.utime(left, (time.time() - age,) * 2)
    (empty := Path(".creditml-summary")).mkdir()
    os.utime(empty, (time.time() - 90_000,) * 2)
    job.score(model, ["a.parquet"], Path("s.csv"))
    assert [path.name for path in Path().glob(".*")] == [".creditml-running"]


def test_two_jobs_at_once_leave_one_whole_output(model, expected, small_pieces):
    loans().reverse().write_parquet("b.parquet")
    out = Path("s.parquet")
    with ThreadPoolExecutor(2) as pool:
        list(
            pool.map(
                lambda name: job.score(model, [name], out, DATE, 1), ["a.parquet", "b.parquet"]
            )
        )
    assert any(map(pl.read_parquet(out).equals, [expected, expected.reverse()]))
    assert not any(Path().glob(".*"))


@posix
def test_it_scores_with_no_home_and_writes_only_its_output(model, expected):
    """No folder can be made below a file, even by root, so there is no place for a cache."""
    package = Path(creditml.__file__).parent
    before = set(package.rglob("*"))
    settings = {"PYTHONPATH": str(package.parent), "HOME": str(Path("a.parquet").resolve())}
    line = ["-m", "creditml", "score", model, "a.parquet", "--out", "s.parquet", "--no-reasons"]
    subprocess.run([sys.executable, "-B", *line], check=True, env=settings)
    assert pl.read_parquet("s.parquet")["pd"].equals(expected["pd"])
    assert set(package.rglob("*")) == before
    assert sorted(map(str, Path().iterdir())) == ["a.parquet", "s.parquet", "s.parquet.json"]


@posix
def test_dask_gives_the_same_file_though_a_worker_is_killed(model, small_pieces, monkeypatch):
    distributed = pytest.importorskip("distributed")
    pl.concat([loans()] * 3).write_parquet("a.parquet")
    alone = job.score(model, ["a.parquet"], Path("alone.parquet"), DATE)
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster:
        read, killed = job.read_pieces, []

        def read_and_kill(*arguments):
            for number, piece in enumerate(read(*arguments)):
                if number == 7:
                    killed.append(cluster.workers[0].pid)
                    os.kill(killed[0], signal.SIGKILL)
                yield piece

        monkeypatch.setattr(job, "read_pieces", read_and_kill)
        address = cluster.scheduler_address
        spread = job.score(model, ["a.parquet"], Path("spread.parquet"), DATE, scheduler=address)
    assert killed and spread == alone
    assert Path("spread.parquet").read_bytes() == Path("alone.parquet").read_bytes()
