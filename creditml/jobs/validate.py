"""`creditml validate`: the report for PDs that were made elsewhere."""

import os
import re
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.parts import Options
from creditml.data.sources import open_source
from creditml.errors import CreditmlError, suggestion
from creditml.jobs.drafting.draft import Draft
from creditml.jobs.drafting.reading import spell_keys
from creditml.jobs.result import RunResult
from creditml.jobs.run import run
from creditml.progress import Progress, silent
from creditml.scenario.loans import Costs, Target, Validation

_READING = [key.name for key in fields(Options)]
_KEYS = {
    "data": ["id", "group", "date", "weight", *_READING],
    "target": [key for key in Target.model_fields if key != "column"],
    "costs": list(Costs.model_fields),
    "validation": list(Validation.model_fields),
}
_TABLE_OF = {key: table for table, keys in _KEYS.items() for key in keys}


def validate(
    data: Any,
    target: str,
    pd: str,
    *,
    z: float | None = None,
    out: str | os.PathLike[str] | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    **keys: Any,
) -> RunResult:
    """Test the PDs in the column `pd`, as they are, against the outcomes in `target`.

    `keys` are those of `init`, `weight`, and those of `[costs]` and `[validation]`. `z` is a
    cut-off in use. Every loan with a known outcome is tested.
    """
    scenario: dict[str, Any] = {table: {} for table in ("derive", *_KEYS)}
    for key, value in keys.items():
        if key not in _TABLE_OF:
            raise CreditmlError(f"validate has no key {key!r}. {suggestion(key, _TABLE_OF)}")
        if value not in (None, (), []):
            scenario[_TABLE_OF[key]][key] = list(value) if isinstance(value, tuple) else value
    scenario["target"]["column"] = target
    try:
        pd = _read_pds(scenario, data, pd)
        # A strong PD is what its makers hope for, so the leakage audit warns and does not stop.
        scenario["data"] |= {"features": [], "allow": [pd]}
        scenario |= {
            "title": f"Validation of {pd}",
            "backtest": {"scheme": "kfold"},
            "models": [
                {"kind": "column", "name": "supplied_pd", "column": pd, "calibration": "none"}
            ],
            "threshold": {} if z is None else {"rule": "fixed", "value": z},
        }
        settings = {key: value for key, value in scenario.items() if value}
        return run(settings, data, out=out, threads=threads, progress=progress)
    except CreditmlError as error:
        raise CreditmlError(_with_options(str(error))) from None


def _read_pds(scenario: dict[str, Any], data: Any, pd: str) -> str:
    """Check the PDs, and spell their column and the scenario's as the data does."""
    reading = {key: value for key, value in scenario["data"].items() if key in _READING}
    source = open_source(data, **reading)
    pd = source.require(pd, "--pd names")
    spell_keys(Draft(scenario), source)
    with source.locating():
        _check_range(source.load([pd]).frame[pd])
    return pd


def _check_range(column: pl.Series) -> None:
    rows = np.arange(len(column))
    numbers = values.to_numbers(column, rows)
    wrong = (numbers < 0) | (numbers > 1)
    if not wrong.any():
        return
    low, high = np.nanmin(numbers), np.nanmax(numbers)
    if low < 0:
        cause = "They may be log-odds or codes for a missing PD. Give probabilities."
    elif not np.ptp(numbers[wrong]) and high >= 99:
        cause = f"Only {high:g} lies outside, so it may be a code for a missing PD."
    elif high <= 100:
        cause = "They look like percentages. Divide them by 100."
    else:
        cause = "They look like credit scores or basis points. Turn them into probabilities."
    rule = f"A PD lies from 0 to 1, but these run from {low:g} to {high:g}. {cause}"
    values.refuse(column, wrong, rows, rule)


def _with_options(message: str) -> str:
    """There is no scenario to edit, so a message names the option that sets a key."""
    options = {f"{table}.{key}": f"--{key.replace('_', '-')}" for key, table in _TABLE_OF.items()}
    options |= {"target.column": "--target", "threshold.value": "--z"}
    return re.sub(r"(?<![\w/])\w+\.\w+", lambda key: options.get(key[0], key[0]), message)
