"""A section on each final fit: what it learned, how it converged, and its diagnostics."""

import json
from typing import Any, NamedTuple

from creditml.report import formats
from creditml.report.findings import Findings, Row
from creditml.report.grids import Cell, Grid
from creditml.report.plot import Axis, Plot, Series, label_axis, number_axis

_MOST_POINTS = 200
_MOST_ROWS = 400
_LOSSES = {"train_loss": "training rows", "validation_loss": "validation rows"}
# For each table that an estimator gives: its heading, and the columns to show.
_TABLES = {
    "coefficients": (
        "Coefficients, on the transformed columns",
        ["term", "coefficient", "standard_error", "p_value", "odds_ratio", "note"],
    ),
    "scorecard": ("Scorecard", None),
    "importances": ("Importances", None),
    "blend": ("Weights of the members", None),
    "bias_variance": ("Squared error out of bootstrap", None),
}


class FitSection(NamedTuple):
    model: str
    plots: list[Plot]
    grids: dict[str, Grid]


def fit_sections(findings: Findings) -> list[FitSection]:
    sections = []
    for model in (entry["name"] for entry in findings.scenario["models"]):
        own = {
            name: findings.rows(name, model=model)
            for name in findings.tables.keys() & {*_TABLES, *_PLOTS}
        }
        plots = [draw(own[name]) for name, draw in _PLOTS.items() if len(own.get(name, ())) > 1]
        grids = {
            heading: _grid(own[name], columns)
            for name, (heading, columns) in _TABLES.items()
            if own.get(name)
        }
        if plots or grids:
            sections.append(FitSection(model, plots, grids))
    return sections


def _convergence(rows: list[Row]) -> Plot:
    lines = []
    for place, name in enumerate(dict.fromkeys(row["series"] for row in rows)):
        points = [row for row in rows if row["series"] == name]
        points = [*points[: -1 : 1 + len(points) // _MOST_POINTS], points[-1]]
        lines.append(Series(name, f"model-{place % 7}", *_pairs(points, "step", "value")))
    return Plot(
        "Convergence",
        "The final fit's objective after each step or epoch. It should level off.",
        number_axis("Step or epoch", [row["step"] for row in rows], "{:g}".format),
        number_axis("Objective", [row["value"] for row in rows], "{:.4g}".format),
        lines,
    )


def _learning_curve(rows: list[Row]) -> Plot:
    across = number_axis("Training rows", [0, *(row["rows"] for row in rows)], formats.money)
    caption = "A gap that is still closing says that more rows would help."
    return _both_losses("Learning curve", caption, across, rows, "rows")


def _complexity(rows: list[Row]) -> Plot:
    settings = [json.loads(row["parameters"]) for row in rows]
    varied = [
        key for key in settings[0] if any(one.get(key) != settings[0][key] for one in settings)
    ]
    labels = [", ".join(_text(one.get(key)) for key in varied) for one in settings]
    caption = "Where training loss falls and validation loss rises, the model fits noise."
    placed = [row | {"x": place} for place, row in enumerate(rows)]
    return _both_losses(
        "Loss by setting", caption, label_axis(", ".join(varied), labels), placed, "x"
    )


def _both_losses(title: str, caption: str, across: Axis, rows: list[Row], x: str) -> Plot:
    lines = [
        Series(name, f"model-{place}", *_pairs(rows, x, column), dots=True)
        for place, (column, name) in enumerate(_LOSSES.items())
    ]
    up = number_axis("Loss", [y for line in lines for y in line.y], "{:.4g}".format)
    return Plot(title, caption, across, up, lines)


def _pairs(rows: list[Row], x: str, y: str) -> tuple[list[float], list[float]]:
    return [row[x] for row in rows], [row[y] for row in rows]


def _grid(rows: list[Row], columns: list[str] | None) -> Grid:
    names = [
        name
        for name in columns or list(rows[0])[1:]
        if any(row.get(name) not in (None, "") for row in rows)
    ]
    cells = [[Cell(_text(row[name])) for name in names] for row in rows[:_MOST_ROWS]]
    if len(rows) > _MOST_ROWS:
        cells.append([Cell(f"{len(rows) - _MOST_ROWS:,} more are in the Parquet table")])
    return Grid([name.replace("_", " ").capitalize() for name in names], cells)


def _text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if 1e4 <= abs(value) < 1e12 else f"{value:.4g}"
    return "" if value is None else str(value)


_PLOTS = {"traces": _convergence, "learning_curve": _learning_curve, "complexity": _complexity}
