"""The report's tables."""

from creditml.report import formats
from creditml.report.findings import Findings
from creditml.report.grids import Cell, Grid, figure
from creditml.report.returns.figures import basis_points, chance, signed_percent, yearly

_IN_BRIEF = ("Model", "R2 against the mean", "Holm p", "Beats the mean", "Rank correlation")
_MOST_PERIODS = 60


def comparison(findings: Findings) -> Grid:
    ranked = "quantiles" in findings.tables
    headings = [
        *("Model", "R2 against the mean", "Clark-West t", "Holm p", "Beats the mean"),
        *("Diebold-Mariano t", "R2 against zero", "Training R2", "Hit rate"),
        *["Rank correlation"] * ranked,
    ]
    rows = []
    for test in findings.rows("benchmark_tests"):
        model = test["model"]
        cells = [
            Cell(model, "champion" if model == findings.champion else ""),
            figure(findings.metric(model, "r2_oos"), signed_percent),
            _statistic(test["clark_west_t"], test["clark_west_p"]),
            Cell(chance(test["holm_p"])),
            Cell("yes" if test["beats_benchmark"] else "no"),
            _statistic(test["diebold_mariano_t"], test["diebold_mariano_p"]),
            Cell(signed_percent(findings.metric(model, "r2_zero")["value"])),
            Cell(signed_percent(findings.metric(model, "r2", "train")["value"])),
            Cell(formats.percent(findings.metric(model, "hit_rate")["value"])),
        ]
        if ranked:
            cells.append(figure(findings.metric(model, "rank_correlation"), formats.decimal))
        rows.append(cells)
    return Grid(headings, rows, findings.models.index(findings.champion))


def brief_comparison(findings: Findings) -> Grid:
    """The comparison, narrow enough for a terminal."""
    grid = comparison(findings)
    kept = [place for place, name in enumerate(grid.headings) if name in _IN_BRIEF]
    headings = [grid.headings[place] for place in kept]
    return Grid(headings, [[row[place] for place in kept] for row in grid.rows], grid.marked)


def rivals(findings: Findings) -> Grid:
    rows = [
        [
            Cell(row["against"]),
            _statistic(row["diebold_mariano_t"], row["diebold_mariano_p"]),
            Cell(chance(row["holm_p"])),
        ]
        for row in findings.rows("comparisons")
    ]
    return Grid([f"{findings.champion} against", "Diebold-Mariano t", "Holm p"], rows)


def direction(findings: Findings) -> Grid:
    (row,) = findings.rows("direction")
    cells = [
        Cell(row["model"]),
        Cell(formats.percent(row["hit_rate"])),
        Cell(formats.percent(row["always_rise"])),
        _statistic(row["t"], row["p_value"]),
    ]
    return Grid(["Model", "Hit rate", "Always a rise", "t of the gap"], [cells])


def strategies(findings: Findings) -> Grid:
    timing = "group" not in findings.scenario["data"]
    headings = ["Strategy", "Gross", "Net", "Volatility", "Sharpe", "Turnover", "Break-even cost"]
    rows = []
    for row in findings.rows("strategies"):
        strategy = row["strategy"].replace("_", " ")
        passive = row["strategy"] in ("buy_and_hold", "equal_weight")
        cells = [
            Cell(strategy) if passive else Cell(row["model"], strategy),
            Cell(yearly(row["gross_return"])),
            figure(row, yearly, "net_return"),
            Cell(formats.percent(row["volatility"])),
            Cell(formats.decimal(row["sharpe"], 2)),
            Cell(formats.decimal(row["turnover"], 1)),
            Cell("" if passive else basis_points(row["break_even_cost"])),
        ]
        rows.append(cells + [Cell("") if passive else figure(row, yearly, "gain")] * timing)
    return Grid(headings + ["Over buy and hold"] * timing, rows, len(rows) - 2)


def periods(findings: Findings) -> Grid:
    """Of many refits, an even sample."""
    model, planned = findings.expected, findings.rows("periods")
    r2 = {r["period"]: r["value"] for r in findings.rows("metrics", model=model, metric="r2_oos")}
    rows = [
        [
            Cell(row["period"]),
            Cell(formats.count(row["train_rows"])),
            Cell(formats.count(row["test_rows"])),
            Cell(row["selected"] or "skipped", row["skipped"] or ""),
            Cell(signed_percent(r2.get(row["period"]))),
        ]
        for row in planned[:: -(-len(planned) // _MOST_PERIODS)]
    ]
    word = findings.period_word.capitalize()
    return Grid([word, "Training rows", "Test rows", "Model", "R2 against the mean"], rows)


def _statistic(t: float | None, p_value: float | None) -> Cell:
    return Cell(formats.decimal(t, 2), "" if p_value is None else f"p {chance(p_value)}")
