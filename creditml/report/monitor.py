"""The monitoring report: volume, drift and outcomes through time."""

from collections.abc import Callable, Mapping
from typing import Any

import polars as pl

from creditml.report import formats
from creditml.report.grids import Cell, Grid, light
from creditml.report.page import template
from creditml.report.plot import Plot, Series, label_axis, number_axis

Tables = Mapping[str, pl.DataFrame]
Record = Mapping[str, Any]
_LIGHTS = {"stable": "green", "watch": "amber", "drift": "red"}
_SCORES = {"loans": "PD", "returns": "forecast", "ratings": "probability of investment grade"}
_LATEST = 12  # Periods in the table of features.
_SIGNIFICANT = 0.05


def render_monitor(tables: Tables, record: Record) -> str:
    sections = [_volume(tables["volume"], record)]
    if len(tables["drift"]):
        sections.append(_drift(tables["drift"]))
    if "outcomes" in tables:
        sections.append(_outcomes(tables["outcomes"], tables["grades"]))
    return template("monitor.html").render(
        title=f"Monitoring: {record['title'] or record['model']}",
        record=record,
        verdict=verdict(tables, record),
        cautions=cautions(tables, record),
        sections=sections,
    )


def verdict(tables: Tables, record: Record) -> list[str]:
    volume, unit = tables["volume"], record["period"]
    last = volume.row(-1, named=True)
    said = [
        f"{formats.plural(int(volume['scored'].sum()), 'score')} over "
        f"{formats.plural(len(volume), unit)}. The last, from {last['period']}, has "
        f"{formats.count(last['scored'])}"
        + (
            "."
            if last["approval_rate"] is None
            else f", of which {formats.percent(last['approval_rate'])} were approved."
        ),
        _drift_sentence(tables["drift"].filter(period=last["period"]), unit),
    ]
    if "outcomes" not in tables:
        return said
    pooled, matured = tables["outcomes"].row(-1, named=True), tables["outcomes"]["matured"][:-1]
    if not pooled["matured"]:
        if tables["outcomes"]["no_outcome"][:-1].sum() == volume["scored"].sum():
            return [*said, "No scored loan has an outcome. Check that the ids are spelled alike."]
        return [*said, f"No {unit} had matured on {record['as_of']}, so there are no outcomes yet."]
    said.append(
        f"In the {formats.plural(int(matured.sum()), unit)} that had matured on {record['as_of']}, "
        f"{formats.percent(pooled['default_rate'])} of {formats.plural(pooled['loans'], 'loan')} "
        f"went bad, against a mean PD of {formats.percent(pooled['mean_pd'])}."
        + " The PDs are too low (Jeffreys test)."
        * (pooled["defaults"] > 0 and pooled["jeffreys_p"] < _SIGNIFICANT)
    )
    if pooled["auc"] is not None:
        limits = _figure(pooled, ("auc", "auc_low", "auc_high"), formats.decimal).detail
        interval = f" (95% interval {limits})" * bool(limits)
        said.append(f"Their AUC is {formats.decimal(pooled['auc'])}{interval}.")
    return said


def cautions(tables: Tables, record: Record) -> list[str]:
    said = list(record["notes"])
    if rejected := int(tables["volume"]["rejected"].sum()):
        said.append(f"{formats.plural(rejected, 'row')} could not be read, and got no score.")
    if "outcomes" in tables and (missing := tables["outcomes"]["no_outcome"][-1]):
        said.append(
            f"The outcomes lack {formats.plural(missing, 'scored id')}. If those are declined "
            "loans, the default rate and the AUC describe approved loans only."
        )
    return said


def _drift_sentence(drift: pl.DataFrame, unit: str) -> str:
    if drift.is_empty():
        return "Drift was not checked: the model does not describe its training data."
    if names := drift.filter(verdict="drift")["feature"].fill_null("the score").to_list():
        return f"That {unit} shows drift in {', '.join(names)}."
    if drift["verdict"][0] == "too few":
        return f"That {unit} has too few rows to judge drift."
    if not drift["feature"].count():
        return f"That {unit} shows no drift in the score. Its features were not checked."
    return f"That {unit} shows no drift."


def _volume(volume: pl.DataFrame, record: Record) -> dict[str, Any]:
    score = _SCORES[record["task"]]
    columns = {"scored": ("Rows scored", formats.count), "mean_score": (f"Mean {score}", _share)}
    if volume["approval_rate"].count():
        columns["approval_rate"] = ("Approval rate", _share)
    plots = [
        _plot(title, "", volume, show, [_line(volume, title.lower(), name)])
        for name, (title, show) in columns.items()
    ]
    rows = [
        [
            Cell(row["period"]),
            *(Cell(show(row[name])) for name, (_, show) in columns.items()),
            Cell(formats.count(row["rejected"])),
        ]
        for row in volume.to_dicts()
    ]
    headings = ["From", *(title for title, _ in columns.values()), "Unreadable"]
    return {"title": "Volume", "plots": plots, "grids": {"By period": Grid(headings, rows)}}


def _drift(drift: pl.DataFrame) -> dict[str, Any]:
    score = drift.filter(pl.col("feature").is_null())
    limit = score.with_columns(limit=pl.col("critical").clip(0.25))
    lines = [_line(score, "PSI", "psi"), _line(limit, "alert", "limit", "guide")]
    caption = "An alert needs a PSI above both 0.25 and the critical value for so many rows."
    periods = score["period"].tail(_LATEST).to_list()
    cells = {(row["feature"], row["period"]): _psi(row) for row in drift.to_dicts()}
    rows = [
        [Cell(name or "The score"), *(cells.get((name, one), light(None)) for one in periods)]
        for name in drift["feature"].unique(maintain_order=True)
    ]
    counts = ("blank", "unseen", "out_of_range")
    latest = [
        [Cell(row["feature"]), *(Cell(formats.count(row[name])) for name in counts)]
        for row in drift.filter(period=periods[-1]).drop_nulls("feature").to_dicts()
    ]
    grids = {"PSI against training, and its critical value": Grid(["Column", *periods], rows)}
    if latest:
        headings = ["Feature", "Blank", "New category", "Out of range"]
        grids[f"Values from {periods[-1]}"] = Grid(headings, latest)
    plot = _plot("PSI of the score", caption, score, "{:.3g}".format, lines)
    return {"title": "Drift", "plots": [plot], "grids": grids}


def _outcomes(outcomes: pl.DataFrame, grades: pl.DataFrame) -> dict[str, Any]:
    matured, plots = outcomes[:-1].filter("matured"), []
    if len(matured):
        bad = _line(matured, "went bad", "default_rate", "guide", ("low", "high"))
        auc = _line(matured, "AUC", "auc", limits=("auc_low", "auc_high"))
        caption = "Matured periods only, with 95% intervals."
        rates = [bad, _line(matured, "mean PD", "mean_pd")]
        plots = [
            _plot("Mean PD and default rate", caption, matured, _share, rates),
            _plot("AUC", caption, matured, "{:.3g}".format, [auc]),
        ]
    rates_head = ["Loans", "Defaults", "Mean PD", "Default rate", "PD high enough"]
    rows = [
        [
            Cell(row["period"].capitalize(), "" if row["matured"] else "not matured"),
            *_rates(row),
            _figure(row, ("auc", "auc_low", "auc_high"), formats.decimal),
            Cell(formats.count(row["no_outcome"])),
        ]
        for row in outcomes.to_dicts()
    ]
    grids = {"By period": Grid(["From", *rates_head, "AUC", "No outcome"], rows, len(rows) - 1)}
    if len(grades):
        rows = [[Cell(str(row["grade"])), *_rates(row)] for row in grades.to_dicts()]
        grids["Calibration by grade"] = Grid(["Grade", *rates_head], rows)
    return {"title": "Outcomes", "plots": plots, "grids": grids}


def _rates(row: Record) -> list[Cell]:
    if row["loans"] is None:
        return [Cell(formats.NOT_AVAILABLE)] * 5
    chance = row["jeffreys_p"]
    passes = chance >= _SIGNIFICANT or row["defaults"] == 0  # No PD is too low for no default.
    colour = "green" if passes else "amber" if chance >= 0.01 else "red"
    return [
        Cell(formats.count(row["loans"])),
        Cell(formats.count(row["defaults"])),
        Cell(formats.percent(row["mean_pd"])),
        _figure(row, ("default_rate", "low", "high"), formats.percent),
        light(colour, f"Jeffreys p {formats.decimal(chance)}"),
    ]


def _figure(row: Record, names: tuple[str, str, str], show: Callable[[Any], str]) -> Cell:
    value, low, high = (row[name] for name in names)
    return Cell(show(value), "" if low is None else f"{show(low)} to {show(high)}")


def _psi(row: Record) -> Cell:
    if row["verdict"] not in _LIGHTS:
        return light(None, "too few rows")
    return light(_LIGHTS[row["verdict"]], f"{row['psi']:.3f} ({row['critical']:.3f})")


def _share(value: float | None) -> str:
    return formats.NOT_AVAILABLE if value is None else f"{100 * value:z.3g}%"


def _line(
    table: pl.DataFrame,
    name: str,
    column: str,
    style: str = "model-0",
    limits: tuple[str, ...] = (),
) -> Series:
    low, high = [table[one].to_list() for one in limits] or [[], []]
    return Series(name, style, range(len(table)), table[column].to_list(), low, high, dots=True)


def _plot(
    title: str, caption: str, table: pl.DataFrame, show: Callable[[Any], str], lines: list[Series]
) -> Plot:
    heights = [value for line in lines for value in (*line.y, *line.low, *line.high)]
    across = label_axis("Period from", table["period"].to_list())
    return Plot(title, caption, across, number_axis(title, heights, show), lines)
