"""`creditml monitor`: report on a history of scoring runs."""

import datetime
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl

from creditml.data.containers import files_of
from creditml.data.sources import open_source
from creditml.errors import CreditmlError
from creditml.files import as_parquet, replacing
from creditml.jobs.run_folder import check_replaceable
from creditml.report.monitor import render_monitor
from creditml.scoring import monitoring
from creditml.scoring.history import read_history
from creditml.scoring.model import load_model
from creditml.scoring.outcomes import check_can_join, with_outcomes
from creditml.version import __version__

_RECORD = "monitor.json"


def monitor(
    model: Path,
    scores: Sequence[Path],
    out: Path,
    outcomes: Any = None,
    as_of: datetime.date | None = None,
    period: str = "month",
    **options: Any,
) -> tuple[dict[str, pl.DataFrame], dict[str, Any]]:
    """Write the report and its tables to the folder `out`, and return the tables and the record.

    `scores` are files that `score` wrote, or folders of them. `outcomes` is data with each loan's
    id and the columns of the model's label, extracted on `as_of`. The options say how to read it.
    """
    if (outcomes is None) != (as_of is None):
        raise CreditmlError("Give --outcomes and --as-of, the date of that extract, together.")
    loaded = load_model(model)
    pipeline, files = loaded.pipeline, [file for path in scores for file in files_of(path)]
    source = None if outcomes is None else open_source(outcomes, **options)
    inputs = [model, *files, *(source.files if source else [])]
    check_replaceable(out, inputs, _RECORD)
    history = read_history(loaded, files, period)
    tables = {
        "volume": monitoring.volume_table(history.scores),
        "drift": monitoring.drift_table(pipeline.record.get("reference"), history),
    }
    notes = history.notes
    if source and as_of:
        check_can_join(pipeline, history.scores)
        scored = history.scores.drop_nulls(["score", "id"])
        joined, more = with_outcomes(pipeline, scored, source, as_of)
        tables, notes = tables | monitoring.outcome_tables(pipeline.record, joined), notes + more
    record = {
        "creditml": __version__,
        "title": pipeline.record.get("title"),
        "task": pipeline.task,
        "model": pipeline.name,
        "model_id": loaded.model_id,
        "period": period,
        "as_of": as_of and as_of.isoformat(),
        "notes": notes,
    }
    contents = {f"{name}.parquet": as_parquet(table) for name, table in tables.items()}
    contents["report.html"] = render_monitor(tables, record).encode()
    listed = record | {"files": sorted([_RECORD, *contents]), "editable": {}}
    contents[_RECORD] = json.dumps(listed, indent=2).encode()
    with replacing(out) as new:
        new.mkdir()
        for name, content in contents.items():
            (new / name).write_bytes(content)
        check_replaceable(out, inputs, _RECORD)
    return tables, record
