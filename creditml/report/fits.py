"""A section on each final fit: what it learned, how it converged, and its diagnostics."""

import json
from typing import Any, NamedTuple

from markupsafe import Markup

from creditml.models.trees.drawing import tree_svg
from creditml.report import drivers, formats
from creditml.report.findings import COLOURS, Findings, Row
from creditml.report.grids import Cell, Grid
from creditml.report.plot import Axis, Bars, Plot, Series, label_axis, number_axis

_MOST_POINTS = 200
_MOST_ROWS = 400
_TREE_DEPTH = 3
_LOSSES = {"train_loss": "training rows", "validation_loss": "validation rows"}
# For each table that an estimator gives: its heading, and the columns to show.
_TABLES = {
    "coefficients": (
        "Coefficients, on the transformed columns",
        ["term", "coefficient", "standard_error", "p_value", "odds_ratio", "note"],
    ),
    "scorecard": ("Scorecard", None),
    "blend": ("Weights of the members", None),
    "bias_variance": ("Squared error out of bootstrap", None),
}


class FitSection(NamedTuple):
    model: str
    plots: list[Plot | Bars]
    grids: dict[str, Grid]
    tree: Markup | None
    is_open: bool


def fit_sections(findings: Findings) -> list[FitSection]:
    """The champion comes first."""
    names = [entry["name"] for entry in findings.scenario["models"]]
    names.sort(key=lambda name: name != findings.champion)
    sections = [_section(findings, model) for model in names]
    return [section for section in sections if section.plots or section.grids]


def _section(findings: Findings, model: str) -> FitSection:
    own = {
        name: findings.rows_if_any(name, model=model)
        for name in (*_TABLES, *_PLOTS, *drivers.RANKINGS, "partial_dependence", "tree", "tuning")
    }
    plots: list[Plot | Bars] = [
        *(drivers.ranking(name, own[name]) for name in drivers.RANKINGS if own[name]),
        *drivers.dependence(own["partial_dependence"]),
        *(draw(own[name]) for name, draw in _PLOTS.items() if len(own[name]) > 1),
    ]
    grids = {
        heading: _grid(own[name], columns)
        for name, (heading, columns) in _TABLES.items()
        if own[name]
    }
    if len(trials := [row for row in own["tuning"] if row["period"] == "final"]) > 1:
        grids["The search, with the chosen setting marked"] = _search(trials)
    tree = None
    if own["tree"]:  # The drawing escapes its own text.
        nodes = findings.tables["tree"].filter(model=model).to_dict(as_series=False)
        tree = Markup(tree_svg(nodes, _TREE_DEPTH))
    is_open = model == findings.champion or bool(own["learning_curve"])
    return FitSection(model, plots, grids, tree, is_open)


def _search(trials: list[Row]) -> Grid:
    best = sorted(trials, key=lambda row: (not row["chosen"], row["inner_loss"]))[:_MOST_ROWS]
    rows = [
        [
            Cell(
                ", ".join(
                    f"{key} = {_text(value)}"
                    for key, value in json.loads(row["parameters"]).items()
                )
            ),
            Cell(f"{row['inner_loss']:.6g}"),
        ]
        for row in best
    ]
    return Grid(["Setting", "Inner loss"], rows, 0)


def _convergence(rows: list[Row]) -> Plot:
    lines = []
    for place, name in enumerate(dict.fromkeys(row["series"] for row in rows)):
        points = [row for row in rows if row["series"] == name]
        points = [*points[: -1 : 1 + len(points) // _MOST_POINTS], points[-1]]
        lines.append(Series(name, f"model-{place % COLOURS}", *_pairs(points, "step", "value")))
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


_PLOTS = {
    "penalty_path": drivers.penalty_path,
    "traces": _convergence,
    "learning_curve": _learning_curve,
    "complexity": _complexity,
}
