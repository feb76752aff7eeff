"""What a run returns, and how it is saved."""

import hashlib
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from pathlib import Path
from typing import Any

import polars as pl

from creditml.backtest.model_file import pack_model
from creditml.backtest.pipeline import Pipeline
from creditml.files import as_parquet, replacing
from creditml.jobs.run_folder import RECORD, check_replaceable
from creditml.kernels.threads import parallel_map
from creditml.report.page import render_report


@dataclass(frozen=True, repr=False)
class RunResult:
    """A run's tables, each also an attribute: `.predictions`, `.metrics` and so on."""

    tables: dict[str, pl.DataFrame]
    record: dict[str, Any]  # The content of run.json.
    pipelines: dict[str, Pipeline]  # Each model, refitted on all rows.
    inputs: Sequence[Path] = ()  # Files that saving must not replace.

    @property
    def champion(self) -> str:
        return str(self.record["champion"])

    def __getattr__(self, name: str) -> pl.DataFrame:
        tables: dict[str, pl.DataFrame] = vars(self).get("tables", {})
        if name not in tables:
            raise AttributeError(
                f"This run has no table {name!r}. It has {', '.join(sorted(tables))}."
            )
        return tables[name]

    def __repr__(self) -> str:
        return f"RunResult(champion={self.champion!r}, tables={sorted(self.tables)})"

    def save(
        self, folder: str | os.PathLike[str], extras: Mapping[str, bytes] | None = None
    ) -> None:
        """Write the run folder, whole or not at all. `extras` are more files for it, by name."""
        extras = extras or {}
        writers: list[Callable[[], bytes]] = [
            lambda: render_report(self.tables, self.record).encode(),
            *(partial(as_parquet, table) for table in self.tables.values()),
        ]
        report, *tables = parallel_map(call, writers)
        models = {name: pack_model(pipeline) for name, pipeline in self.pipelines.items()}
        files = {
            "report.html": report,
            **{f"{name}.parquet": table for name, table in zip(self.tables, tables, strict=True)},
            "model.cml": models[self.champion],
            **{f"models/{name}.cml": content for name, content in models.items()},
            **extras,
        }
        record = self.record | {
            "files": sorted([RECORD, *files]),
            "editable": {
                name: hashlib.sha256(content).hexdigest() for name, content in extras.items()
            },
        }
        files[RECORD] = json.dumps(record, indent=2).encode()
        with replacing(Path(folder)) as new:
            (new / "models").mkdir(parents=True)
            for name, content in files.items():
                (new / name).write_bytes(content)
            check_replaceable(Path(folder), self.inputs)
