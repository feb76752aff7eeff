"""What run.json and the model files record of where they came from."""

import datetime
import platform
from dataclasses import asdict, replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from creditml.backtest.domain import Assessment
from creditml.backtest.engine import Results
from creditml.backtest.notes import engine_notes
from creditml.backtest.pipeline import Pipeline
from creditml.data.formats import Format
from creditml.scenario.scenario import Scenario
from creditml.scoring.reference import describe, typical_predictions
from creditml.version import __version__

RUN_FORMAT_VERSION = 1
_PACKAGES = ("numba", "numpy", "polars", "pyarrow", "scipy")


class Provenance:
    """A resolved scenario, and its data's file, hash and column formats."""

    def __init__(
        self, scenario: Scenario, path: Path | None, digest: str, formats: dict[str, Format]
    ) -> None:
        self._scenario = scenario.model_dump(mode="json", exclude_none=True)
        self._path, self._digest, self._formats = path, digest, formats

    def stamp(self, pipeline: Pipeline, results: Results, name: str) -> Pipeline:
        """The final pipeline, with what scoring and its readers must know of its training."""
        sample, scenario = results.sample, self._scenario
        record = {
            "title": scenario.get("title"),
            "id": scenario["data"].get("id"),
            "date": scenario["data"].get("date"),
            "group": scenario["data"].get("group"),
            "derive": sample.schema.derive,
            "operands": sample.schema.operands,
            "formats": self._plain_formats(),
            "target": scenario["target"],
            "costs": scenario.get("costs"),
            "rows": len(sample.row),
            "mean_target": float(np.average(sample.target, weights=sample.weight)),
            "data_sha256": self._digest,
            **pipeline.record,
            "reference": describe(
                pipeline, sample, typical_predictions(results.tracks[name].final)
            ),
        }
        return replace(pipeline, record=record, schema=pipeline.schema.read_as(self._formats))

    def run_record(
        self, results: Results, champion: str, assessment: Assessment, excluded: int
    ) -> dict[str, Any]:
        labelled = len(results.sample.row)
        return {
            "format_version": RUN_FORMAT_VERSION,
            "created": datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds"),
            "champion": champion,
            "rows": {
                "read": labelled + excluded,
                "labelled": labelled,
                "tested": len(results.tested_once),
                "excluded": excluded,
                **assessment.counts,
            },
            **assessment.record,
            "notes": assessment.notes + engine_notes(results),
            "data": {"file": self._path and self._path.name, "sha256": self._digest},
            "column_types": results.sample.schema.features,
            "column_formats": self._plain_formats(),
            "scenario": self._scenario,
            "versions": {"creditml": __version__, "python": platform.python_version()}
            | {package: version(package) for package in _PACKAGES},
        }

    def _plain_formats(self) -> dict[str, dict[str, Any]]:
        return {name: asdict(form) for name, form in self._formats.items()}
