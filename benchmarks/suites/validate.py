"""`creditml validate` as a whole process, and drawing its report.

The script has the same metrics and tests, and draws no report. Matplotlib is given the points of
the report's line charts, and draws those alone.
"""

import io
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from matplotlib.figure import Figure

import creditml
from benchmarks.timing import OURS, Contest, Quality, auc_of
from benchmarks.whole_runs import against_script
from creditml.report.findings import Findings
from creditml.report.loans import content
from creditml.report.page import render_report


def contests(scale):
    with TemporaryDirectory() as name:
        yield _validate(Path(name), 10_000)
        yield _validate(Path(name), round(1_000_000 * scale))
    yield _report()


def one_thread(scale):
    with TemporaryDirectory() as name:
        yield _validate(Path(name), round(300_000 * scale))


def _scored_loans(rows):
    """Six years of simulated loans with true PDs, among 20 columns that are not needed."""
    random = np.random.default_rng(0)
    pd = 1 / (1 + np.exp(random.normal(3.2, 1, rows)))
    columns = {
        "issued": pl.Series(np.sort(random.integers(17_532, 19_723, rows))).cast(pl.Date),
        "pd": pd,
        "bad": (random.random(rows) < pd).astype(np.int64),
    }
    return pl.DataFrame(columns | {f"x{at}": random.normal(size=rows).round(2) for at in range(20)})


def _validate(folder, rows):
    _scored_loans(rows).write_parquet(data := folder / "scored.parquet")

    def pooled_auc(out):
        metrics = pl.read_parquet(out / "metrics.parquet")
        return metrics.filter(period="all", sample="test", metric="auc")["value"].item()

    command = ["validate", data, "--target", "bad", "--pd", "pd", "--date", "issued"]
    work, peer = f"`validate`, {rows:,} loans", "riskvalidation and statsmodels"
    quality = auc_of(None)._replace(measure=pooled_auc)
    return against_script(work, command, peer, "validate.py", quality)


def _report():
    costs = {"lgd": 0.6, "margin": 0.1}
    result = creditml.validate(_scored_loans(10_000), "bad", "pd", date="issued", **costs)
    shown = content(Findings(result.tables, result.record))
    plots = [*shown["model_charts"], *shown["z_charts"]]
    sides = {
        OURS: lambda: render_report(result.tables, result.record),
        "Matplotlib": lambda: "".join(map(_drawn, plots)),
    }

    def charts(page):
        return sum(plot.title in page for plot in plots)

    return Contest("Draw its report", 2, sides, Quality(charts, "{} charts", True, 0))


def _drawn(plot):
    figure, out = Figure(), io.StringIO()
    axes = figure.add_subplot(title=plot.title, xlabel=plot.x.title, ylabel=plot.y.title)
    for series in plot.series:
        axes.plot(series.x, np.array(series.y, float), label=series.name)
    axes.legend(loc="upper left")
    figure.savefig(out, format="svg")
    return out.getvalue()
