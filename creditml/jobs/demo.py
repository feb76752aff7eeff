"""`creditml demo`: the main job, on simulated data."""

import tomllib
from pathlib import Path

from creditml.files import as_parquet
from creditml.jobs.result import RunResult
from creditml.jobs.run import run
from creditml.jobs.run_folder import check_replaceable
from creditml.kernels.threads import use_threads
from creditml.progress import Progress, silent
from creditml.tasks import task_module


def demo(
    task: str, out: Path, threads: int | None = None, progress: Progress = silent
) -> RunResult:
    """Run a task on simulated data, and write the data and its scenario into the run folder."""
    check_replaceable(out)
    simulation = task_module("{}.simulation", task)
    text, data = simulation.SCENARIO, getattr(simulation, f"simulate_{task}")()
    scenario = tomllib.loads(text)
    result = run(scenario, data, threads=threads, progress=progress)
    progress("Writing", None)
    extras = {scenario["data"]["path"]: as_parquet(data), "scenario.toml": text.encode()}
    with use_threads(threads):
        result.save(out, extras)
    return result
