"""The report's charts."""

from creditml.report import formats
from creditml.report.findings import BASIS_NAMES, Findings, Row
from creditml.report.plot import Plot, Series, label_axis, number_axis

_COLOURS = 7


def auc_by_period(findings: Findings) -> Plot:
    names = [row["period"] for row in findings.rows("periods") if not row["skipped"]]
    lines = []
    for model in findings.models:
        rows = findings.rows("metrics", model=model, metric="auc", sample="test")
        placed = [
            row | {"place": names.index(row["period"])} for row in rows if row["period"] != "all"
        ]
        lines.append(_series(findings, model, placed, "place", "value", "", dots=True))
    return Plot(
        "AUC by period" if findings.point_in_time else "AUC by fold",
        f"0.5 is chance and 1 is perfect. Whiskers are the 95% intervals of {findings.expected}.",
        label_axis("Refitted on" if findings.point_in_time else "Fold", names),
        number_axis("Test AUC", _heights(lines), "{:.3g}".format),
        lines,
    )


def roc(findings: Findings) -> Plot:
    lines = [
        _series(
            findings,
            model,
            findings.rows("roc", model=model),
            "false_positive_rate",
            "true_positive_rate",
        )
        for model in findings.models
    ]
    return Plot(
        "ROC",
        "Each point is one cut-off, over all tested loans. Higher is better.",
        number_axis("Good loans declined", [0, 1], _percent),
        number_axis("Bad loans declined", [0, 1], _percent),
        [Series("chance", "guide", [0, 1], [0, 1]), *lines],
    )


def calibration(findings: Findings) -> Plot:
    lines = [
        _series(
            findings,
            model,
            findings.rows("calibration", model=model),
            "mean_pd",
            "default_rate",
            "",
            dots=True,
        )
        for model in findings.models
    ]
    reach = [0, *_heights(lines), *(x for line in lines for x in line.x)]
    across = number_axis("Mean PD", reach, _percent)
    return Plot(
        "Calibration",
        "Each point is a tenth of the tested loans. Above the diagonal, the PDs were too low.",
        across,
        across._replace(title="Share that went bad"),
        [Series("perfect", "guide", [0, across.high], [0, across.high]), *lines],
    )


def against_z(findings: Findings, measure: str) -> Plot:
    """`measure` is a kind of money, `approval_rate` or `bad_rate`."""
    curves = {model: findings.rows("profit_curve", model=model) for model in findings.models}
    cutoff = (findings.record["cutoffs"][findings.champion] or {}).get("z")
    # The last loans to be approved can lie far to the right, where nothing else happens.
    reach = max(rows[-2]["z"] or rows[-1]["z"] for rows in curves.values())
    marked = cutoff is not None and cutoff < 1
    across = number_axis("Cut-off Z", [0, reach, cutoff if marked else 0], "{:.3g}".format)
    is_money = measure in BASIS_NAMES
    lines = [
        _series(
            findings,
            model,
            [row for row in rows if row["z"] <= across.high],
            "z",
            measure,
            f"{measure}_" if is_money else None,
        )
        for model, rows in curves.items()
    ]
    name = BASIS_NAMES.get(measure, measure.replace("_", " ")).capitalize()
    caption = "One Z for all tested loans."
    if is_money:
        everyone = findings.booked(findings.expected, "approve_all")[measure]
        lines.insert(0, Series("approve all", "guide", [0, across.high], [everyone] * 2))
        caption += f" The peak is known only in hindsight. The band is the 95% interval of {findings.expected}."
    up = number_axis(name, [0, *_heights(lines)], formats.money if is_money else _percent)
    if marked:
        lines.append(Series("the champion's Z", "marker", [cutoff] * 2, [up.low, up.high]))
    return Plot(f"{name} against Z", caption, across, up, lines)


def _series(
    findings: Findings,
    model: str,
    rows: list[Row],
    x: str,
    y: str,
    limits: str | None = None,
    dots: bool = False,
) -> Series:
    """A model's line. `limits` is the prefix of its interval's columns, drawn for one model only."""
    style = (
        "selected" if model == "selected" else f"model-{findings.models.index(model) % _COLOURS}"
    )
    bounded = limits is not None and model == findings.expected
    low, high = (
        [row[f"{limits}{end}"] for row in rows] if bounded else [] for end in ("low", "high")
    )
    return Series(model, style, [row[x] for row in rows], [row[y] for row in rows], low, high, dots)


def _heights(lines: list[Series]) -> list[float | None]:
    return [value for line in lines for value in (*line.y, *line.low, *line.high)]


def _percent(value: float) -> str:
    return f"{100 * value:.3g}%"
