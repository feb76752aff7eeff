"""`creditml run`: backtest a scenario's models on its data."""

import os
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

import polars as pl

from creditml.backtest import tables as engine_tables
from creditml.backtest.domain import Book
from creditml.backtest.engine import run_backtest
from creditml.backtest.fitting import each
from creditml.backtest.periods import plan_periods, resolve
from creditml.backtest.pipeline import Pipeline
from creditml.backtest.recipe import Recipe
from creditml.backtest.table import Exclusions, prepare_table, read_columns
from creditml.cluster import Workers, connect
from creditml.data.containers import is_address
from creditml.data.database import check_address
from creditml.data.parts import Options
from creditml.data.sources import Reading, Source, open_source
from creditml.errors import CreditmlError
from creditml.jobs.provenance import Provenance
from creditml.jobs.result import RunResult
from creditml.jobs.run_folder import check_replaceable
from creditml.kernels.threads import use_threads
from creditml.progress import Progress, silent
from creditml.scenario.loading import load_scenario
from creditml.scenario.scenario import Scenario
from creditml.tasks import task_module


def run(
    scenario: str | os.PathLike[str] | Mapping[str, Any],
    data: Any = None,
    *,
    out: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress = silent,
) -> RunResult:
    """Backtest a scenario, given as the path of a TOML file or as a dictionary.

    `data` takes the place of `data.path`: a file or a folder, a list of them, a database's address,
    or a Polars, pandas or Arrow table. The run folder is written only if `out` is given; the
    result's `save` can write it later. With the address of a Dask `scheduler`, its workers do the
    fits, and the results are the same.
    """
    progress("Reading", None)
    settings = load_scenario(scenario)
    settings = settings.with_models(task_module("{}.domain", settings.task).default_models())
    home = Path() if isinstance(scenario, Mapping) else Path(scenario).parent
    source = _open(settings, home, data)
    inputs = [*source.files, *([] if isinstance(scenario, Mapping) else [Path(scenario)])]
    if out is not None:
        check_replaceable(Path(out), inputs)
    cluster = nullcontext() if scheduler is None else connect(scheduler)
    with use_threads(threads):
        with cluster as workers, source.locating():
            result = replace(_backtest(settings, source, progress, workers), inputs=inputs)
        if out is not None:
            progress("Writing", None)
            result.save(out)
    return result


def _open(scenario: Scenario, home: Path, data: Any) -> Source:
    """The data that was passed, or else that of `data.path`, which is relative to `home`."""
    named = scenario.data.path or []
    paths = [named] if isinstance(named, str) else named
    for address in filter(is_address, paths):  # The scenario is recorded, even if it is not used.
        check_address(address)
    options = {key.name: getattr(scenario.data, key.name) for key in fields(Options)}
    if data is None:
        if not paths:
            raise CreditmlError("The scenario has no data.path. Set it, or pass the data (--data).")
        data = [path if is_address(path) else home / Path(path).expanduser() for path in paths]
    return open_source(data, **options)


def _read(scenario: Scenario, source: Source) -> tuple[Book, Exclusions, Reading, str]:
    """The table lives only here, so its memory is free before the fits start."""
    reading = read_columns(scenario, source)
    digest = source.sha256(reading.frame)
    numbers = [name for name, form in reading.formats.items() if form.kind == "number"]
    table = prepare_table(scenario, reading.frame, numbers)
    reading = replace(reading, frame=pl.DataFrame())
    book: Book = task_module("{}.domain", scenario.task).prepare(scenario, table)
    book.audit.enforce()
    return book, table.exclusions, reading, digest


def _backtest(
    scenario: Scenario, source: Source, progress: Progress, workers: Workers | None
) -> RunResult:
    book, exclusions, reading, digest = _read(scenario, source)
    sample, task = book.sample, book.task
    backtest = resolve(scenario.backtest, scenario.scheme, sample)
    scenario = scenario.model_copy(update={"backtest": backtest})
    periods = plan_periods(backtest, task, sample, scenario.seed)
    recipes = [
        Recipe.of(entry, task, scenario.data, sample.schema, scenario.seed)
        for entry in scenario.models
    ]
    results = run_backtest(
        sample, periods, recipes, backtest.inner, lambda done: progress("Fitting", done), workers
    )

    progress("Measuring", None)
    champion = scenario.champion or results.best_model()
    assessment = book.assess(results, champion)
    left_out = exclusions.table()
    tables = (
        assessment.tables
        | engine_tables.model_tables(results)
        | reading.tables
        | {
            "periods": engine_tables.periods_table(results),
            "tuning": engine_tables.tuning_table(results),
            "exclusions": left_out,
            "leakage": book.audit.table(),
            "account": engine_tables.account_table(results, left_out),
        }
    )
    provenance = Provenance(scenario, source.path, digest, reading.formats)

    def documented(name: str) -> Pipeline:
        return provenance.stamp(assessment.pipelines[name], results, name)

    names = list(assessment.pipelines)
    pipelines = dict(zip(names, each(documented, names, sample), strict=True))
    record = provenance.run_record(results, champion, assessment, len(left_out))
    return RunResult(tables, record, pipelines)
