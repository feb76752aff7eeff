"""`creditml demo`: the main job, on simulated data."""

import tomllib
from pathlib import Path

from creditml.files import as_parquet
from creditml.jobs.result import RunResult
from creditml.jobs.run import run
from creditml.jobs.run_folder import check_replaceable
from creditml.loans.simulation import SCENARIO, simulate_loans
from creditml.progress import Progress, silent


def demo(out: Path, threads: int | None = None, progress: Progress = silent) -> RunResult:
    """Run a simulated loan book, and write its data and its scenario into the run folder."""
    check_replaceable(out)
    loans, scenario = simulate_loans(), tomllib.loads(SCENARIO)
    result = run(scenario, loans, threads=threads, progress=progress)
    progress("Writing", None)
    result.save(
        out, {scenario["data"]["path"]: as_parquet(loans), "scenario.toml": SCENARIO.encode()}
    )
    return result
