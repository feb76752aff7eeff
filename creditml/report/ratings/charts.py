"""The ratings report's charts."""

from creditml.report.findings import Findings
from creditml.report.plot import Plot, Series, number_axis, scatter

_POINTS = {
    (True, False): ("investment grade", "model-0"),
    (False, False): ("below it", "model-1"),
    (True, True): ("support vector, investment grade", "model-0 support"),
    (False, True): ("support vector, below it", "model-1 support"),
}
_LINES = {(0,): ("boundary", "boundary"), (-1, 1): ("edges of the margin", "edge")}


class _Pieces(Plot):
    """A plot whose lines are separate pieces, of two points each."""

    def line(self, series: Series) -> str:
        points = self.points(series.x, series.y)
        return "".join(f"{'ML'[place % 2]}{x} {y}" for place, (x, y) in enumerate(points))


def margin(findings: Findings) -> Plot | None:
    points, series = findings.rows("margin_points"), []
    if not points:
        return None
    for (sound, support), (name, style) in _POINTS.items():
        own = findings.rows("margin_points", investment_grade=sound, support=support)
        series.append(scatter(name, style, *([row[axis] for row in own] for axis in "xy")))
    for levels, (name, style) in _LINES.items():
        own = [row for row in findings.rows("margin_lines") if row["level"] in levels]
        x, y = ([row[end] for row in own for end in (axis, f"next_{axis}")] for axis in "xy")
        series.append(Series(name, style, x, y))
    axes = findings.scenario["ratings"].get("axes")
    titles = [f"{name}, ranked" for name in axes or ()] or [
        f"{place} principal component" for place in ("First", "Second")
    ]
    across, up = (
        number_axis(title, [row[axis] for row in points], "{:.2g}".format)
        for title, axis in zip(titles, "xy", strict=True)
    )
    caption = (
        f"An SVM fitted on these two axes alone, to the {len(points):,} ratings drawn. It shows "
        "how the classes part; the models use every feature. Rings are in the margin or on its "
        "wrong side, and they alone set the boundary."
    )
    return _Pieces("The margin and its support vectors", caption, across, up, series)


def roc(findings: Findings) -> Plot:
    lines = [Series("chance", "guide", [0, 1], [0, 1])]
    for model in findings.models:
        rows = findings.rows("roc", model=model)
        x, y = ([row[f"{side}_positive_rate"] for row in rows] for side in ("false", "true"))
        lines.append(Series(model, findings.style(model), x, y))
    return Plot(
        "ROC",
        "Each point is one cut-off, over all tested ratings. Higher is better.",
        number_axis("Lower ratings taken for investment grade", [0, 1], "{:.0%}".format),
        number_axis("Investment grades found", [0, 1], "{:.0%}".format),
        lines,
    )
