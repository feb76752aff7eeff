"""The champion's validation: its tests, grades, vintages and segments."""

from collections.abc import Callable
from functools import partial
from typing import Any

from creditml.report import formats
from creditml.report.findings import Findings, Row, limits
from creditml.report.grids import Cell, Grid, light
from creditml.report.plot import Bar, Bars, Plot, Series, label_axis, number_axis

_MOST_PERIODS = 60
_FOUR_FIFTHS = 0.8
# Each test's name, what it asks, and what its reference is.
TESTS = {
    "jeffreys": ("Jeffreys", "Is the bad rate above the mean PD?", "mean PD"),
    "binomial": ("Binomial", "The same, with independent defaults", "mean PD"),
    "correlated_binomial": ("Correlated binomial", "The same, with a shared factor", "mean PD"),
    "hosmer_lemeshow": ("Hosmer-Lemeshow", "Are the grades' PDs off, either way?", ""),
    "spiegelhalter": ("Spiegelhalter", "Are single loans' PDs off, either way?", ""),
    "calibration_slope": ("Slope", "Are the PDs spread too widely, or too little?", "ideal"),
    "calibration_intercept": ("Intercept", "Is the level off, given that slope?", "ideal"),
    "auc": ("AUC of grades", "Has ranking weakened since development?", "at first"),
    "concentration": ("Concentration", "Do loans crowd into fewer grades? (CV)", "at first"),
    "herfindahl": ("Herfindahl index", "0 is an even spread, and 1 a single grade", "at first"),
    "psi": ("PSI", "Has the mix of grades moved? Limits are 0.10 and 0.25", "by chance"),
}


def content(findings: Findings) -> dict[str, Any]:
    columns = dict.fromkeys(row["column"] for row in findings.rows_if_any("segments"))
    return {
        "tests": _pooled_tests(findings),
        "tests_by_period": _tests_by_period(findings),
        "grades": _grades(findings),
        "grades_by_period": _grades_by_period(findings),
        "critical": _critical(findings),
        "grade_bars": _grade_bars(findings),
        "vintages": _vintages(findings),
        "segments": {
            column: _segments(findings.rows("segments", column=column)) for column in columns
        },
    }


def cautions(findings: Findings) -> list[str]:
    found, champion = [], findings.champion
    if failed := findings.rows("pd_tests", period="all", light="red"):
        names = ", ".join(TESTS[row["test"]][0] for row in failed)
        found.append(f"Over all tested loans, {champion} fails these validation tests: {names}.")
    for latest in _periods(findings.rows("pd_tests"))[1:][-1:] if _is_by_date(findings) else []:
        if failed := findings.rows("pd_tests", period=latest, light="red"):
            names = ", ".join(TESTS[row["test"]][0] for row in failed)
            found.append(f"In the latest period, {latest}, {champion} fails: {names}.")
    if low := findings.rows("grades", model=champion, period="all", light="red"):
        names = ", ".join(str(row["grade"]) for row in low)
        found.append(
            f"The PDs of {champion} are clearly too low in grade{'s' * (len(low) > 1)} {names}."
        )
    if few := list(filter(_seldom_approved, findings.rows_if_any("segments"))):
        names = "; ".join(f"{row['column']} {row['segment']}" for row in few[:5])
        more = f"; and {len(few) - 5} more" if len(few) > 5 else ""
        found.append(f"Approved at under four fifths of the best segment's rate: {names}{more}.")
    return found


def trends(findings: Findings) -> list[Plot]:
    """The champion's ranking and level through the tests' periods, if there are several."""
    aucs, levels = (findings.rows("pd_tests", test=test)[1:] for test in ("auc", "jeffreys"))
    if len(aucs) < 2:
        return []
    across = label_axis("Loans made in", [row["period"] for row in aucs])

    def line(name: str, style: str, rows: list[Row], column: str) -> Series:
        return Series(name, style, range(len(rows)), [row[column] for row in rows], dots=True)

    auc = line(findings.champion, "model-0", aucs, "statistic")
    bad = line("went bad", "guide", levels, "statistic")
    mean = line(findings.champion, "model-0", levels, "reference")
    return [
        Plot(
            "AUC of grades by period",
            "0.5 is chance and 1 is perfect.",
            across,
            number_axis("AUC", [0.5, *auc.y], "{:.3g}".format),
            [auc],
        ),
        Plot(
            "Mean PD and bad rate by period",
            "A calibrated model follows the share that went bad.",
            across,
            number_axis("Share of tested loans", [0, *bad.y, *mean.y], formats.share),
            [bad, mean],
        ),
    ]


def _is_by_date(findings: Findings) -> bool:
    """Whether the tests' periods are spans of time, and not folds or draws."""
    return bool(findings.point_in_time or findings.record["pds_are_given"])


def _seldom_approved(row: Row) -> bool:
    return row.get("approval_ratio") is not None and row["approval_ratio"] < _FOUR_FIFTHS


def _show(row: Row) -> Callable[[float | None], str]:
    is_rate = TESTS[row["test"]][2] == "mean PD"
    return formats.percent if is_rate else partial(formats.decimal, places=3)


def _pooled_tests(findings: Findings) -> Grid:
    rows = []
    for row in findings.rows("pd_tests", period="all"):
        (name, question, reference), show = TESTS[row["test"]], _show(row)
        rows.append([
            Cell(name),
            light(row["light"]) if row["light"] or row["note"] else Cell(""),
            Cell("" if row["p_value"] is None else formats.p_value(row["p_value"])),
            Cell(show(row["statistic"])),
            Cell("" if row["reference"] is None else f"{reference} {show(row['reference'])}"),
            Cell(question, row["note"] or "", "words"),
        ])  # fmt: skip
    return Grid(["Test", "Result", "p-value", "Figure", "Against", "What it asks"], rows)


def _periods(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(row["period"] for row in rows))[1:][-_MOST_PERIODS:]


def _tests_by_period(findings: Findings) -> Grid | None:
    rows = findings.rows("pd_tests")
    tests, by_key = (
        [test for test in TESTS if test != "herfindahl"],
        {(row["period"], row["test"]): row for row in rows},
    )

    def cell(row: Row) -> Cell:
        if row["light"] is None:
            return light(None)
        figure = (
            formats.decimal(row["statistic"])
            if row["test"] == "psi"
            else formats.p_value(row["p_value"])
        )
        return light(row["light"], figure)

    lines = [
        [Cell(period), *(cell(by_key[period, test]) for test in tests)] for period in _periods(rows)
    ]
    return Grid(["Period", *(TESTS[test][0] for test in tests)], lines) if len(lines) > 1 else None


def _grades(findings: Findings) -> Grid:
    rows = [
        [
            Cell(str(row["grade"]), _span(row)),
            light(row["light"]),
            *_outcomes(row),
            *(
                Cell(formats.p_value(row[f"{test}_p"]))
                for test in ("jeffreys", "binomial", "correlated")
            ),
        ]
        for row in findings.rows("grades", model=findings.champion, period="all")
    ]
    tests = ["Jeffreys p", "Binomial p", "Correlated p"]
    return Grid(["Grade", "Result", "Loans", "Bad", "Mean PD", "Bad rate", *tests], rows)


def _span(row: Row) -> str:
    if row["pd_from"] is None:
        return ""
    return f"{formats.share(row['pd_from'])} to {formats.share(row['pd_to'])}"


def _outcomes(row: Row) -> list[Cell]:
    return [
        Cell(formats.count(row["loans"])),
        Cell(formats.count(row["defaults"])),
        Cell(formats.percent(row["mean_pd"])),
        Cell(formats.percent(row["default_rate"]), limits(row, formats.percent)),
    ]


def _grades_by_period(findings: Findings) -> Grid | None:
    rows = findings.rows("grades", model=findings.champion)
    grades = [row["grade"] for row in rows if row["period"] == "all"]
    cells = {
        (row["period"], row["grade"]): light(
            row["light"], f"{row['defaults']:,} of {row['loans']:,}"
        )
        for row in rows
    }
    lines = [
        [Cell(period), *(cells.get((period, grade), Cell("")) for grade in grades)]
        for period in _periods(rows)
    ]
    return (
        Grid(["Period", *(f"Grade {grade}" for grade in grades)], lines) if len(lines) > 1 else None
    )


def _critical(findings: Findings) -> Grid:
    lines: dict[Any, list[Cell]] = {}
    rows = findings.rows("critical_defaults")
    for row in rows:
        start = [Cell(str(row["grade"])), Cell(formats.count(row["effective_defaults"]))]
        count = row["critical_defaults"]
        lines.setdefault(row["grade"], start).append(
            Cell("too few loans" if count is None else formats.count(count))
        )
    correlations = dict.fromkeys(f"At {row['correlation']:.0%}" for row in rows)
    return Grid(["Grade", "Bad", *correlations], list(lines.values()))


def _grade_bars(findings: Findings) -> Bars:
    rows = findings.rows("grades", model=findings.champion, period="all")
    bars = [Bar(f"Grade {row['grade']}", row["loans"], formats.count(row["loans"])) for row in rows]
    return Bars("Tested loans by grade", "From the safest grade down.", bars)


def _vintages(findings: Findings) -> Plot | None:
    rows = findings.rows_if_any("vintages")
    lines = []
    for place, name in enumerate(list(dict.fromkeys(row["vintage"] for row in rows))[-7:]):
        own = [row for row in rows if row["vintage"] == name]
        points = [row["months"] for row in own], [row["default_rate"] for row in own]
        lines.append(Series(name, f"model-{place}", *points))
    if not lines:
        return None
    return Plot(
        "Vintage curves",
        "Loans by when they were made, defaults after the horizon included. A curve ends at the "
        "age to which its youngest loan is known. The latest seven cohorts at most are drawn.",
        number_axis("Months on book", [x for line in lines for x in line.x], "{:g}".format),
        number_axis("Share defaulted", [0, *(y for line in lines for y in line.y)], formats.share),
        lines,
    )


def _segments(rows: list[Row]) -> Grid:
    lines, decided = [], "approval_rate" in rows[0]
    for row in rows:
        cells = [
            Cell(row["segment"]),
            *_outcomes(row),
            light(row["light"]),
            Cell(formats.decimal(row["auc"])),
        ]
        if decided:
            ratio = formats.decimal(row["approval_ratio"], 2)
            cells.append(Cell(formats.percent(row["approval_rate"])))
            cells.append(
                Cell(f"▲ {ratio}", "review", "amber") if _seldom_approved(row) else Cell(ratio)
            )
        lines.append(cells)
    headings = ["Segment", "Loans", "Bad", "Mean PD", "Bad rate", "Jeffreys", "AUC"]
    return Grid(headings + ["Approved", "Approval ratio"] * decided, lines)
