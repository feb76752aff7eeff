"""The ratings report's tables."""

from collections.abc import Callable

import polars as pl

from creditml.ratings.scales import GRADES
from creditml.report import formats
from creditml.report.findings import Findings, Row
from creditml.report.grids import Cell, Grid, figure, matrix

_MOST_LISTED = 15
_METRICS: dict[str, tuple[str, Callable[[float], str]]] = {
    "auc": ("AUC", formats.decimal),
    "log_loss": ("Log loss", formats.decimal),
    "accuracy": ("Right side", formats.percent),
    "exact_grade": ("Same grade", formats.percent),
    "within_one_grade": ("Within one grade", formats.percent),
    "notch_error": ("Notches off", lambda value: formats.decimal(value, 2)),
}
_HEADINGS = [heading for heading, _ in _METRICS.values()]


def brief_comparison(findings: Findings) -> Grid:
    whole, shown = comparison(findings), (0, 1, 2, 4, 5)
    rows = [[row[place] for place in shown] for row in whole.rows[:-1]]
    return Grid([whole.headings[place] for place in shown], rows, whole.marked)


def comparison(findings: Findings) -> Grid:
    """Every model, and the median rating as the mark to beat."""
    rows = [
        [
            Cell(model, _role(findings, model)),
            *_figures(findings.rows("metrics", model=model, period="all", sample="test")),
            figure(findings.metric(model, "auc", "train"), formats.decimal),
        ]
        for model in findings.models
    ]
    rows.append([Cell("Median rating for all"), *_figures(findings.rows("baseline")), Cell("")])
    return Grid(
        ["Model", *_HEADINGS, "Training AUC"], rows, findings.models.index(findings.champion)
    )


def seen(findings: Findings) -> Grid | None:
    """None if no tested issuer was trained on."""
    parts = {
        side: findings.rows("seen_issuers", model=findings.expected, issuers=side)
        for side in ("seen", "unseen")
    }
    rows = [
        [Cell(side.capitalize()), Cell(formats.count(own[0]["rows"])), *_figures(own)]
        for side, own in parts.items()
        if own
    ]
    return Grid(["Issuers", "Ratings", *_HEADINGS], rows) if parts["seen"] else None


def confusion(findings: Findings) -> Grid:
    cells = {
        (row["grade"], row["implied_grade"]): row["weight"]
        for row in findings.rows("confusion", model=findings.champion)
    }
    grades = [grade for grade in GRADES if any(grade in pair for pair in cells)]
    counts = [[cells.get((given, implied)) for implied in grades] for given in grades]
    return matrix("Agency \N{DOWNWARDS ARROW} Implied \N{RIGHTWARDS ARROW}", grades, grades, counts)


def disagreements(findings: Findings, kind: str) -> Grid:
    table = findings.tables["disagreements"].filter(pl.col("kind") == kind)
    rows = [
        [
            Cell(_called(row), str(row.get("date", f"row {row['row']}"))),
            Cell(row["rating"]),
            Cell(row["implied_rating"]),
            Cell(formats.percent(row["p_investment_grade"])),
        ]
        for row in table.head(_MOST_LISTED).to_dicts()
    ]
    return Grid(["Issuer", "Rated", "Implied", "P(IG)"], rows + _more(table))


def implied(findings: Findings) -> Grid:
    """An issuer with several unrated rows is shown by its last."""
    table = findings.tables["implied_ratings"]
    if "issuer" in table.columns:
        table = table.filter(pl.col("issuer").is_last_distinct() | pl.col("issuer").is_null())
    rows = [
        [
            Cell(_called(row), f"row {row['row']}"),
            Cell(row["implied_rating"]),
            Cell(formats.percent(row["p_investment_grade"])),
            Cell(
                formats.decimal(row["distance_to_margin"], signed=True),
                "inside the margin" * row["inside_margin"],
            ),
            Cell(", ".join(map("{} ({})".format, row["peers"], row["peer_ratings"])), "", "words"),
        ]
        for row in table.head(_MOST_LISTED).to_dicts()
    ]
    headings = ["Issuer", "Implied", "P(IG)", "Distance", "Nearest rated peers"]
    return Grid(headings, rows + _more(table))


def periods(findings: Findings) -> Grid:
    rows = []
    for period in findings.rows("periods"):
        row = [Cell(period["period"])]
        row += [Cell(formats.count(period[f"{side}_rows"])) for side in ("train", "test")]
        own = findings.rows(
            "metrics", model=findings.expected, period=period["period"], sample="test"
        )
        if period["skipped"]:
            row.append(Cell(f"Skipped: {period['skipped']}", style="words"))
        else:
            row += [Cell(period["selected"]), *_figures(own)]
        rows.append(row)
    return Grid(
        [findings.period_word.capitalize(), "Trained on", "Tested", "Model", *_HEADINGS], rows
    )


def _figures(rows: list[Row]) -> list[Cell]:
    found = {row["metric"]: row for row in rows}
    return [
        figure(found[metric], show) if metric in found else Cell("")
        for metric, (_, show) in _METRICS.items()
    ]


def _role(findings: Findings, model: str) -> str:
    ordinal = any(
        one["name"] == model and one.get("ordinal") for one in findings.scenario["models"]
    )
    roles = {"champion": model == findings.champion, "learns the notch": ordinal}
    return ", ".join(role for role, holds in roles.items() if holds)


def _called(row: Row) -> str:
    names = (str(row[key]) for key in ("name", "issuer", "id") if row.get(key) is not None)
    return next(names, "Unnamed")


def _more(table: pl.DataFrame) -> list[list[Cell]]:
    left = len(table) - _MOST_LISTED
    return [[Cell(f"and {left:,} more")]] if left > 0 else []
