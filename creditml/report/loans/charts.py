"""The report's charts."""

from creditml.report import formats
from creditml.report.findings import BASIS_NAMES, Findings, Row
from creditml.report.plot import Axis, Plot, Series, label_axis, number_axis, scatter

_OPACITIES = ["points, rules", "coefficients", "many trees", "opaque"]
_RATES = {
    "false_positive_rate": "Good loans declined",
    "true_positive_rate": "Bad loans declined",
    "declined": "All loans declined",
    "precision": "Declined loans that went bad",
}


def auc_by_period(findings: Findings) -> Plot:
    lines = [_by_period(findings, model, "auc") for model in findings.models]
    return Plot(
        f"AUC by {findings.period_word}",
        f"0.5 is chance and 1 is perfect. Whiskers are the 95% intervals of {findings.expected}.",
        _period_axis(findings),
        number_axis("Test AUC", _heights(lines), "{:.3g}".format),
        lines,
    )


def pd_by_period(findings: Findings) -> Plot:
    observed = _by_period(findings, findings.expected, "default_rate")
    lines = [
        _by_period(findings, model, "mean_pd")._replace(low=(), high=())
        for model in findings.models
    ]
    lines.insert(0, observed._replace(name="went bad", style="guide"))
    return Plot(
        f"Mean PD and bad rate by {findings.period_word}",
        "A calibrated model follows the share that went bad, shown with its 95% interval.",
        _period_axis(findings),
        number_axis("Share of tested loans", [0, *_heights(lines)], formats.share),
        lines,
    )


def curves(findings: Findings) -> list[Plot]:
    """ROC, CAP and precision-recall."""
    points = {model: findings.rows("roc", model=model) for model in findings.models}
    bad_rate = findings.metric(findings.expected, "default_rate")["value"]

    def curve(title: str, x: str, y: str, chance: list[float], caption: str) -> Plot:
        lines = [_series(findings, model, rows, x, y) for model, rows in points.items()]
        up = number_axis(_RATES[y], [0, *chance, *_heights(lines)], formats.share)
        across = number_axis(_RATES[x], [0, 1], formats.share)
        return Plot(title, caption, across, up, [Series("chance", "guide", [0, 1], chance), *lines])

    caught = "true_positive_rate"
    return [
        curve(
            "ROC",
            "false_positive_rate",
            caught,
            [0, 1],
            "Each point is one cut-off, over all tested loans. Higher is better.",
        ),
        curve(
            "CAP", "declined", caught, [0, 1], "How many of the defaults the riskiest loans hold."
        ),
        curve(
            "Precision and recall",
            caught,
            "precision",
            [bad_rate] * 2,
            "The left end rests on few loans, and is noisy.",
        ),
    ]


def train_against_test(findings: Findings) -> Plot:
    lines = []
    for model in findings.models[:-1] or findings.models:
        train, test = (findings.metric(model, "auc", side)["value"] for side in ("train", "test"))
        lines.append(scatter(model, findings.style(model), [train], [test]))
    axis = number_axis(
        "Training AUC", [*_heights(lines), *(line.x[0] for line in lines)], "{:.3g}".format
    )
    same = Series("no gap", "guide", [axis.low, axis.high], [axis.low, axis.high])
    caption = "The further below the diagonal, the more a model fitted noise."
    return Plot(
        "Training against test", caption, axis, axis._replace(title="Test AUC"), [same, *lines]
    )


def interpretability(findings: Findings) -> Plot:
    lines = [
        scatter(row["model"], findings.style(row["model"]), [row["opacity"]], [row["auc"]])
        for row in findings.rows("interpretability")
    ]
    return Plot(
        "Accuracy against interpretability",
        "Upper left is best. The order of the kinds is a judgement.",
        Axis("What explains a PD", 0.5, 4.5, list(enumerate(_OPACITIES, 1))),
        number_axis("Test AUC", _heights(lines), "{:.3g}".format),
        lines,
    )


def rules_by_period(findings: Findings, column: str) -> Plot:
    """`column` is `z`, or a kind of money's gain."""
    rules: dict[str, list[Row]] = {}
    for row in findings.rows("decisions", model=findings.expected):
        if row["period"] != "all" and not row["rule"].startswith(
            ("approve_all", "half", "hindsight")
        ):
            rules.setdefault(row["description"], []).append(row)
    lines = [
        Series(name, f"model-{place}", range(len(rows)), [row[column] for row in rows], dots=True)
        for place, (name, rows) in enumerate(rules.items())
        if any(row[column] is not None for row in rows)
    ]
    is_z = column == "z"
    name = "Z" if is_z else f"Gain in {BASIS_NAMES[column.removesuffix('_gain')]}"
    caption = f"Under each rule, for {findings.expected}."
    caption += " A Z that differs by loan is not drawn." if is_z else " Zero is approving all."
    up = number_axis(name, [0, *_heights(lines)], "{:.3g}".format if is_z else formats.gain)
    return Plot(f"{name} by {findings.period_word}", caption, _period_axis(findings), up, lines)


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
    across = number_axis("Mean PD", reach, formats.share)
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
    marks = [cutoff] if cutoff is not None and cutoff < 1 else []
    # The last loans to be approved can lie far to the right, where nothing else happens.
    reach = max(rows[-2]["z"] or rows[-1]["z"] for rows in curves.values())
    across = number_axis("Cut-off Z", [0, reach, *marks], "{:.3g}".format)
    is_money = measure in BASIS_NAMES
    band = f"{measure}_" if is_money else None
    lines = []
    for model, rows in curves.items():
        shown = [row for row in rows if row["z"] <= across.high]
        lines.append(_series(findings, model, shown, "z", measure, band))
    name = BASIS_NAMES.get(measure, measure.replace("_", " ")).capitalize()
    caption = "One Z for all tested loans."
    if is_money:
        everyone = findings.booked(findings.expected, "approve_all")[measure]
        lines.insert(0, Series("approve all", "guide", [0, across.high], [everyone] * 2))
        caption += " The peak is known only in hindsight."
        caption += f" The band is the 95% interval of {findings.expected}."
    up = number_axis(name, [0, *_heights(lines)], formats.money if is_money else formats.share)
    lines += [Series("the champion's Z", "marker", [z, z], [up.low, up.high]) for z in marks]
    return Plot(f"{name} against Z", caption, across, up, lines)


def _tested_periods(findings: Findings) -> list[str]:
    return [row["period"] for row in findings.rows("periods") if not row["skipped"]]


def _period_axis(findings: Findings) -> Axis:
    title = "Refitted on" if findings.point_in_time else findings.period_word.capitalize()
    return label_axis(title, _tested_periods(findings))


def _by_period(findings: Findings, model: str, metric: str) -> Series:
    rows = findings.rows("metrics", model=model, metric=metric, sample="test")
    by_name = {row["period"]: row for row in rows}
    placed = [by_name[name] | {"x": x} for x, name in enumerate(_tested_periods(findings))]
    return _series(findings, model, placed, "x", "value", "", dots=True)


def _series(
    findings: Findings,
    model: str,
    rows: list[Row],
    x: str,
    y: str,
    limits: str | None = None,
    dots: bool = False,
) -> Series:
    """A model's line. `limits` is the prefix of its interval's columns; one model shows it."""
    style = findings.style(model)
    bounded = limits is not None and model == findings.expected
    low, high = (
        [row[f"{limits}{end}"] for row in rows] if bounded else [] for end in ("low", "high")
    )
    return Series(model, style, [row[x] for row in rows], [row[y] for row in rows], low, high, dots)


def _heights(lines: list[Series]) -> list[float | None]:
    return [value for line in lines for value in (*line.y, *line.low, *line.high)]
