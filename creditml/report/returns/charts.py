"""The report's charts."""

import math

import polars as pl

from creditml.report import formats
from creditml.report.findings import COLOURS, Findings
from creditml.report.plot import Axis, Plot, Series, label_axis, number_axis

_MOST_POINTS = 330
_YEAR = pl.col("date").dt.year() + (pl.col("date").dt.ordinal_day() - 1) / 366


def error_curves(findings: Findings) -> list[Plot]:
    """Every model, and then alone the two that matter, since a poor one sets the scale."""
    leaders = list(dict.fromkeys([findings.champion, findings.expected]))
    shown = {"Squared error saved against the mean": findings.models}
    if len(findings.models) > 1:
        shown[f"The same, for {' and '.join(leaders)}"] = leaders
    caption = (
        "A line rises while the model beats the mean known at the time, and ends at its "
        "out-of-sample R2. A gain made in a few jumps is fragile."
    )
    return [
        _over_time(
            title,
            caption,
            "Share of the mean's total error",
            [_line(findings, "error_curve", model, "share") for model in models],
        )
        for title, models in shown.items()
    ]


def strategy_curve(findings: Findings) -> Plot:
    lines = [_line(findings, "strategy_curve", model, "cumulative") for model in findings.models]
    passive = findings.rows("strategies")[-1]["strategy"]
    guide = _line(findings, "strategy_curve", "benchmark", "cumulative")
    return _over_time(
        "Running total after costs",
        "Returns on a constant stake are added, not compounded.",
        "Total return",
        [guide._replace(name=passive.replace("_", " ")), *lines],
    )


def quantiles(findings: Findings) -> Plot:
    model = findings.expected
    rows = findings.rows("quantiles", model=model)
    means, lows, highs = ([row[key] for row in rows] for key in ("gross_return", "low", "high"))
    line = Series(model, findings.style(model), range(len(rows)), means, dots=True)
    line = line if None in lows else line._replace(low=lows, high=highs)
    return Plot(
        "Return by quantile of the forecast",
        "A useful ranking slopes upward. The 95% whiskers include the market's own swings, which "
        "all quantiles share.",
        label_axis("Quantile, lowest forecast first", [str(row["quantile"]) for row in rows]),
        number_axis("A year, before costs", [0, *means, *lows, *highs], _percent),
        [line],
    )


def rank_correlation(findings: Findings) -> Plot:
    line = _line(findings, "rank_correlations", findings.expected, "correlation")
    return _over_time(
        "Rank correlation by cross-section",
        "Spearman's, between the forecasts and the returns. Zero is chance.",
        "Correlation",
        [line._replace(style="model-0")],
    )


def penalty_paths(findings: Findings) -> list[Plot]:
    if "penalty_paths" not in findings.tables:
        return []
    paths = findings.tables["penalty_paths"].filter(pl.col("value") > 0)
    return [_path(own) for own in paths.partition_by("model")]


def _path(table: pl.DataFrame) -> Plot:
    table = table.with_columns(x=pl.col("value").log10())
    terms = table.partition_by("term")
    terms.sort(key=lambda own: -own["coefficient"].abs().to_numpy().max())
    lines = [
        Series(own["term"][0], f"model-{place}", own["x"].to_list(), own["coefficient"].to_list())
        for place, own in enumerate(terms[:COLOURS])
    ]
    up = number_axis("Coefficient", [0, *(y for line in lines for y in line.y)], _number)
    chosen = table.filter("chosen")["x"].to_list()[:1]
    lines += [Series("chosen", "guide", [x, x], [up.low, up.high]) for x in chosen]
    low, high = math.floor(min(table["x"])), math.ceil(max(table["x"]))
    ticks = [(float(power), f"1e{power}") for power in range(low, high + 1)]
    cut = f" The {COLOURS} largest of {len(terms)} are drawn." * (len(terms) > COLOURS)
    return Plot(
        f"Penalty path: {table['model'][0]}",
        f"Each coefficient of the final fit, as the penalty grows.{cut}",
        Axis(table["penalty"][0], low, high, ticks),
        up,
        lines,
    )


def _line(findings: Findings, table: str, model: str, column: str) -> Series:
    own = findings.tables[table].filter(model=model).select(_YEAR, column)
    own = own.reverse().gather_every(1 + len(own) // _MOST_POINTS).reverse()
    style = findings.style(model) if model in findings.models else "guide"
    return Series(model, style, own["date"].to_list(), own[column].to_list())


def _over_time(title: str, caption: str, measure: str, lines: list[Series]) -> Plot:
    show = _number if measure == "Correlation" else _percent
    across = number_axis("Year", [x for line in lines for x in line.x], "{:g}".format)
    up = number_axis(measure, [0, *(y for line in lines for y in line.y)], show)
    return Plot(title, caption, across, up, lines)


def _number(value: float) -> str:
    return f"{value:z.3g}".replace("-", "\N{MINUS SIGN}")


def _percent(value: float) -> str:
    return f"{formats.count(100 * value) if abs(value) >= 10 else _number(100 * value)}%"
