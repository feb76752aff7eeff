"""Charts of what a final fit leans on."""

from collections.abc import Callable

from creditml.report import formats
from creditml.report.findings import Row
from creditml.report.plot import Bar, Bars, Plot, Series, label_axis, number_axis

_MOST_BARS, _MOST_TERMS = 12, 7
# For each table that ranks features: its column, how to show that, a title and a caption.
RANKINGS: dict[str, tuple[str, Callable[[float], str], str, str]] = {
    "reliance": (
        "mean_pd_shift",
        lambda shift: f"{100 * shift:.2f} points",
        "What moves the PD",
        "The mean change in PD, in percentage points, when a column is shuffled in a sample.",
    ),
    "importances": (
        "gain_share",
        formats.percent,
        "Importances",
        "Each feature's share of what the splits gained.",
    ),
    "information_values": (
        "information_value",
        formats.decimal,
        "Information value",
        "Of each feature alone. Under 0.02 is weak, and over 0.3 strong.",
    ),
}


def ranking(table: str, rows: list[Row]) -> Bars:
    column, show, title, caption = RANKINGS[table]
    largest = sorted(rows, key=lambda row: -(row[column] or 0))[:_MOST_BARS]
    if len(rows) > _MOST_BARS:
        caption += f" The largest {_MOST_BARS} of {len(rows):,}."
    return Bars(
        title,
        caption,
        [Bar(row["feature"], row[column] or 0, show(row[column] or 0)) for row in largest],
    )


def dependence(rows: list[Row]) -> list[Plot | Bars]:
    """A chart for each feature. The curves share one scale."""
    charts: list[Plot | Bars] = []
    up = number_axis("Mean PD", [row["mean_pd"] for row in rows], formats.share)
    for feature in dict.fromkeys(row["feature"] for row in rows):
        own, title = (
            [row for row in rows if row["feature"] == feature],
            f"Partial dependence on {feature}",
        )
        caption = "The mean PD of a sample of loans, if all had this value."
        if own[0]["category"] is not None:
            bars = [
                Bar(row["category"], row["mean_pd"], formats.percent(row["mean_pd"])) for row in own
            ]
            charts.append(Bars(title, caption, bars))
            continue
        values, means = [row["value"] for row in own], [row["mean_pd"] for row in own]
        line = Series("mean PD", "model-0", values, means, dots=True)
        charts.append(Plot(title, caption, number_axis(feature, values, formats.money), up, [line]))
    return charts


def penalty_path(rows: list[Row]) -> Plot:
    terms: dict[str, list[Row]] = {}
    for row in sorted(rows, key=lambda row: row["strength"]):
        terms.setdefault(row["term"], []).append(row)
    strengths = sorted({row["strength"] for row in rows})
    largest = sorted(terms, key=lambda term: -abs(terms[term][len(strengths) // 2]["coefficient"]))
    places = range(len(strengths))  # They are evenly spaced in their logarithm.
    across = label_axis(f"Penalty {rows[0]['penalty']}", [f"{one:.1e}" for one in strengths])
    lines = [
        Series(term, f"model-{place}", places, [row["coefficient"] for row in terms[term]])
        for place, term in enumerate(largest[:_MOST_TERMS])
    ]
    up = number_axis("Coefficient", [0, *(y for line in lines for y in line.y)], "{:.3g}".format)
    caption = "The largest terms, on up to 10,000 rows. The fit's own penalty is in the middle."
    return Plot("Penalty path", caption, across, up, lines)
