"""The loan report's tables, as rows of formatted cells."""

from collections.abc import Callable
from functools import partial

from creditml.report import formats
from creditml.report.findings import BASIS_NAMES, Findings, Row, is_tie, limits
from creditml.report.grids import Cell, Grid, figure


def comparison(findings: Findings) -> Grid:
    fine = partial(formats.decimal, places=4)
    columns: dict[str, Callable[[str], Cell]] = {
        "Model": lambda model: Cell(model, _role(findings, model)),
        "AUC": lambda model: figure(findings.metric(model, "auc"), formats.decimal),
        "Log loss": lambda model: figure(findings.metric(model, "log_loss"), fine),
        "Brier": lambda model: figure(findings.metric(model, "brier"), fine),
        "Training AUC": lambda model: figure(
            findings.metric(model, "auc", "train"), formats.decimal
        ),
        "Mean PD": lambda model: Cell(formats.percent(findings.metric(model, "mean_pd")["value"])),
    }
    if findings.rule:
        columns["Approved"] = lambda model: Cell(
            formats.percent(findings.booked(model)["approval_rate"])
        )
    for basis in findings.bases:
        columns[f"Gain in {BASIS_NAMES[basis]}"] = partial(_gain, findings, basis)
    rows = [[cell(model) for cell in columns.values()] for model in findings.models]
    return Grid(list(columns), rows, findings.models.index(findings.champion))


def brief_comparison(findings: Findings) -> Grid:
    """The comparison, narrow enough for a terminal."""
    grid = comparison(findings)
    kept = [
        place
        for place, name in enumerate(grid.headings)
        if name not in ("Brier", "Training AUC", "Mean PD")
    ]
    headings = [grid.headings[place] for place in kept]
    return Grid(headings, [[row[place] for place in kept] for row in grid.rows], grid.marked)


def paired(findings: Findings) -> Grid:
    """The champion less each other model, on the same loans."""
    rows = []
    for rival in (name for name in findings.models[:-1] if name != findings.champion):
        cells = [Cell(rival)]
        for metric, places, better in (("log_loss", 4, -1), ("auc", 3, 1)):
            gap = findings.difference(findings.champion, rival, metric)
            show = partial(formats.decimal, places=places, signed=True)
            word = "tie" if is_tie(gap) else "ahead" if better * gap["difference"] > 0 else "behind"
            cells += [
                Cell(show(gap["difference"]), limits(gap, show)),
                Cell(word, f"p {formats.p_value(gap['holm_p'])}"),
            ]
        rows.append(cells)
    return Grid(["Against", "Gap in log loss", "Result", "Gap in AUC", "Result"], rows)


def separation(findings: Findings) -> Grid:
    names = {
        "gini": "Gini",
        "ks": "KS",
        "average_precision": "Average precision",
        "lift": "Lift in the riskiest tenth",
    }
    rows = [
        [Cell(model), *(figure(findings.metric(model, name), formats.decimal) for name in names)]
        for model in findings.models
        if findings.metric(model, "auc")["value"] is not None
    ]
    return Grid(["Model", *names.values()], rows)


def confusion(findings: Findings) -> Grid:
    counts = ["declined_bad", "approved_bad", "declined_good", "approved_good"]
    rates = ["accuracy", "error_rate", "precision", "recall", "specificity", "f1"]
    rows = [
        [
            Cell(row["model"]),
            *(Cell(formats.count(row[name])) for name in counts),
            *(Cell(formats.percent(row[name])) for name in rates),
        ]
        for row in findings.rows("confusion", period="all")
    ]
    headings = [name.replace("_", " ").capitalize() for name in ("model", *counts, *rates)]
    return Grid(headings, rows, findings.models.index(findings.champion))


def swaps(findings: Findings, incumbent: str) -> Grid:
    notes = {"swapped in": "newly approved", "swapped out": "newly declined", "net": "in less out"}
    rows = [
        [
            Cell(row["swap"].capitalize(), notes.get(row["swap"], "")),
            *(Cell(formats.count(row[name])) for name in ("loans", "bad")),
            Cell("" if row["swap"] == "net" else formats.percent(row["bad_rate"])),
            *(figure(row, formats.gain, basis) for basis in findings.bases),
        ]
        for row in findings.rows("swaps", against=incumbent)
    ]
    money = [BASIS_NAMES[basis].capitalize() for basis in findings.bases]
    return Grid(["Loans", "Count", "Bad", "Bad rate", *money], rows, len(rows) - 1)


def rules(findings: Findings, model: str) -> Grid:
    headings = ["Rule", "Z", "Approved", "Bad rate"]
    for basis in findings.bases:
        headings += [BASIS_NAMES[basis].capitalize(), "Gain over approving all"]
    rows = []
    for booked in findings.rows("decisions", model=model, period="all"):
        cells = [
            Cell(booked["description"], "decides" if booked["rule"] == findings.rule else ""),
            _range_of_z(findings, model, booked),
            Cell(formats.percent(booked["approval_rate"])),
            Cell(formats.percent(booked["bad_rate"])),
        ]
        for basis in findings.bases:
            gain = (
                Cell("")
                if booked["rule"] == "approve_all"
                else figure(booked, formats.gain, f"{basis}_gain")
            )
            cells += [figure(booked, formats.money, basis), gain]
        rows.append(cells)
    return Grid(headings, rows, 0)


def cost_ratios(findings: Findings) -> Grid:
    rows = [
        [
            Cell(formats.plural(row["cost_ratio"], "good loan")),
            Cell(formats.threshold(row["z"])),
            Cell(formats.percent(row["approval_rate"])),
            Cell(formats.percent(row["bad_rate"])),
        ]
        for row in findings.rows("cost_ratios", model=findings.expected)
    ]
    return Grid(["One bad loan wipes out", "Break-even Z", "Approved", "Bad rate"], rows)


def periods(findings: Findings) -> Grid:
    model, rows = findings.expected, []
    aucs = {
        row["period"]: row
        for row in findings.rows("metrics", model=model, metric="auc", sample="test")
    }
    booked = findings.rows("decisions", model=model, rule=findings.rule) if findings.rule else []
    cutoffs = {row["period"]: row["z"] for row in booked}
    for period in findings.rows("periods"):
        name = period["period"]
        cells = [Cell(name)]
        for side in ("train", "test"):
            cells.append(
                Cell(
                    formats.count(period[f"{side}_rows"]),
                    f"{formats.count(period[f'{side}_events'])} bad",
                )
            )
        if period["skipped"]:
            cells += [Cell("skipped", period["skipped"]), Cell("")]
        else:
            one_class = aucs[name]["value"] is None
            auc = (
                Cell(formats.NOT_AVAILABLE, "one class")
                if one_class
                else figure(aucs[name], formats.decimal)
            )
            cells += [Cell(period["selected"]), auc]
        if booked:
            z = cutoffs.get(name)
            cells.append(
                Cell("" if period["skipped"] else "by loan" if z is None else formats.threshold(z))
            )
        rows.append(cells)
    first = "Refitted on" if findings.point_in_time else findings.period_word.capitalize()
    return Grid([first, "Trained on", "Tested", "Model", "AUC", *["Z"] * bool(booked)], rows)


def _role(findings: Findings, model: str) -> str:
    roles = {
        "champion": model == findings.champion,
        "incumbent": model in findings.incumbents,
        "what to expect": model == findings.expected != findings.champion,
    }
    return ", ".join(role for role, holds in roles.items() if holds)


def _gain(findings: Findings, basis: str, model: str) -> Cell:
    return figure(findings.booked(model), formats.gain, f"{basis}_gain")


def _range_of_z(findings: Findings, model: str, booked: Row) -> Cell:
    if booked["rule"] == "approve_all":
        return Cell("none")
    rows = findings.rows("decisions", model=model, rule=booked["rule"])
    cutoffs = sorted({row["z"] for row in rows} - {None})
    if len(cutoffs) > 1:
        return Cell(
            f"{formats.threshold(cutoffs[0])} to {formats.threshold(cutoffs[-1])}",
            f"by {findings.period_word}",
        )
    return Cell(formats.threshold(cutoffs[0]) if cutoffs else "by loan")
