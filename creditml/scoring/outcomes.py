"""What became of scored loans, by the label rule that the model was trained on."""

import datetime
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from creditml.backtest.pipeline import Pipeline
from creditml.backtest.table import Table, prepare_table, read_columns
from creditml.data import values
from creditml.data.schema import trace
from creditml.data.sources import Source
from creditml.errors import CreditmlError
from creditml.kernels.arrays import Flags
from creditml.loans.labels import label_loans
from creditml.loans.statuses import Status, read_statuses
from creditml.scenario.loans import LoanScenario, Target
from creditml.scenario.sections import Data
from creditml.scoring.history import by_period, keyed_like

_SCORED_ON = "first score_date"
_OPEN, _BLANK = "still open", "no status"
_WAITING = ("outcome not yet known on as_of", "horizon ends after the last snapshot")
_MOST_UNSETTLED = 0.05
_UNTIMED = "The label has no timing, so a period counts once 95% of it has closed."
_UNTIMED_FLAG = (
    "The label has no timing and no open status, so every outcome given is taken as final. Leave "
    "it blank for loans that may still go bad, or recent default rates will be too low."
)


def with_outcomes(
    pipeline: Pipeline, scores: pl.DataFrame, source: Source, as_of: datetime.date
) -> tuple[pl.DataFrame, list[str]]:
    """The scores with `found`, `actual` (null if left out), `loan` and `matured`; and notes.

    Bad outcomes arrive first, so a period has matured only when all of its loans have. If the rule
    has no timing, that is when at most 5% are open or have no outcome. `loan` is a small number
    that stands for the id.
    """
    scenario = _label_scenario(pipeline, source, as_of)
    data, target, notes = scenario.data, scenario.target, []
    assert data.id
    with source.locating():
        table = prepare_table(scenario, read_columns(scenario, source).frame)
        ids = keyed_like(table.frame[data.id], scores["id"]).alias("id")
        if target.panel:
            scored = ids.is_in(scores["id"].implode()).fill_null(False).to_numpy()
        else:
            places, scored = _places(scores["id"], ids, data.id)
        table.exclusions.add(np.flatnonzero(~scored), "not scored")
        if not target.panel:  # A lender's extract lists declined loans too, with no status.
            rows = table.exclusions.remaining()
            statuses = read_statuses(target, table.column(target.column, rows))
            table.exclusions.add(rows[statuses == Status.MISSING], _BLANK)
            if not target.timed:
                table.exclusions.add(rows[statuses == Status.OPEN], _OPEN)
                notes.append(_UNTIMED if target.open else _UNTIMED_FLAG)
        if target.timed and not data.date:
            scenario, table = _dated_by_scoring(scenario, table, ids, scores)
            notes.append("The outcomes have no loan date, so each loan's first score_date is used.")
        outcomes = _outcomes(scenario, table)
        if target.panel:  # The snapshot that was scored is the last one up to the score's date.
            dates = table.dates(str(data.date), np.flatnonzero(scored))
            snapshots = outcomes.with_columns(ids, loan=ids.rank("dense")).filter(scored)
            joined = scores.sort("score_date", maintain_order=True).join_asof(
                snapshots.with_columns(score_date=dates).sort("score_date"),
                on="score_date",
                by="id",
                tolerance="31d",
                check_sortedness=False,
            )
        else:
            joined = scores.with_columns(*(one.gather(places) for one in outcomes), loan=places)
    joined = joined.with_columns(pl.col("found", "waiting", "open").fill_null(False))
    matured = ~pl.col("waiting").any() & pl.col("found").any()
    if not target.timed:
        matured &= (pl.col("open") | ~pl.col("found")).mean() <= _MOST_UNSETTLED
    periods = [one.with_columns(matured=matured) for one in by_period(joined).values() or [joined]]
    return pl.concat(periods).drop("waiting", "open"), notes


def _places(wanted: pl.Series, ids: pl.Series, name: str) -> tuple[pl.Series, Flags]:
    """The row of `ids` for each of the `wanted`, or null; and whether each row is wanted."""
    if ids.n_unique() < len(ids):  # The join would pair every repeat with every score of its id.
        repeated = ~ids.is_first_distinct() & ids.is_in(wanted.implode()).fill_null(False)
        rule = "An earlier row has that id. Give one outcome for each loan."
        values.refuse(ids.alias(name), repeated.to_numpy(), np.arange(len(ids)), rule)
    left, right = (one.to_frame("id").lazy() for one in (wanted, ids))
    pairs = left.with_row_index("at").join(right.with_row_index("row"), on="id").drop("id")
    at, rows = (one.to_numpy() for one in pairs.collect())
    places, is_wanted = np.full(len(wanted), -1, np.int32), np.zeros(len(ids), bool)
    places[at], is_wanted[rows] = rows, True
    return values.blanked(pl.Series(places), pl.Series(places < 0)), is_wanted


def _outcomes(scenario: LoanScenario, table: Table) -> pl.DataFrame:
    """For each row, its label or else null, and what keeps it from having one."""
    actual = pl.Series(label_loans(scenario, table).labels.target).cast(pl.Boolean)
    left_out = table.exclusions.table()

    def left_out_as(*reasons: str) -> pl.Series:
        flags = np.zeros(len(actual), bool)
        flags[left_out["row"].filter(left_out["reason"].is_in(reasons)).to_numpy()] = True
        return pl.Series(flags)

    return pl.DataFrame(
        {
            "actual": actual.scatter(left_out["row"], None),
            "found": ~left_out_as(_BLANK),
            "waiting": left_out_as(*_WAITING),
            "open": left_out_as(_OPEN),
        }
    )


def _label_scenario(pipeline: Pipeline, source: Source, as_of: datetime.date) -> LoanScenario:
    """A scenario that reads the label's columns and no others."""
    record = pipeline.record
    target = Target.model_validate(record["target"] | {"as_of": as_of})
    derive, date = record.get("derive", {}), record.get("date")
    if date and not target.panel and not all(map(source.has, trace([date], derive)[1])):
        date = None
    keys: dict[str, Any] = {"id": record["id"], "date": date}
    keys["group"] = record.get("group") if target.panel else None
    data = Data(
        features=[], date_format=source.options.date_format or pipeline.schema.date_format, **keys
    )
    scenario = LoanScenario.model_construct(data=data, target=target)
    needed = trace(scenario.columns(), derive)[0]
    return scenario.model_copy(update={"derive": needed})


def _dated_by_scoring(
    scenario: LoanScenario, table: Table, ids: pl.Series, scores: pl.DataFrame
) -> tuple[LoanScenario, Table]:
    first = scores.group_by("id").agg(pl.col("score_date").min().alias(_SCORED_ON))
    dates = ids.to_frame().join(first, on="id", how="left", maintain_order="left")[_SCORED_ON]
    data = scenario.data.model_copy(update={"date": _SCORED_ON})
    dated = replace(table, frame=table.frame.with_columns(dates))
    return scenario.model_copy(update={"data": data}), dated


def check_can_join(pipeline: Pipeline, scores: pl.DataFrame) -> None:
    if pipeline.task != "loans":
        raise CreditmlError(
            f"--outcomes is for loans, and this model's task is {pipeline.task}. Leave it out."
        )
    if "id" not in scores:
        raise CreditmlError(
            "--outcomes needs an id to match each score to its loan, and the scores have none. "
            "Set data.id in the scenario, and keep that column in the data that is scored."
        )
