"""Monitoring with Polars and scikit-learn. Usage: python monitor_scores.py SCORES OUTCOMES OUT"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

folder, outcomes, out = map(Path, sys.argv[1:])
within = pl.col("defaulted") <= pl.col("issued").dt.offset_by("12mo")
book = pl.scan_parquet(outcomes).select("loan_id", bad=within.fill_null(False))
scores = (
    pl.scan_parquet(folder / "*.parquet")
    .select("loan_id", "pd", "decision", "grade", period=pl.col("score_date").dt.truncate("1mo"))
    .unique(["period", "loan_id"], keep="last")
    .join(book, "loan_id")
    .collect()
)
periods = dict(sorted(scores.partition_by("period", as_dict=True).items()))
edges = np.quantile(next(iter(periods.values()))["pd"], np.arange(1, 10) / 10)
rows = []
for (period,), one in [*periods.items(), (("all",), scores.unique("loan_id"))]:
    shares = np.bincount(np.searchsorted(edges, one["pd"]), minlength=10) / len(one)
    psi = ((shares - 0.1) * np.log(shares / 0.1)).sum()
    rates = one["pd"].mean(), one["bad"].mean(), (one["decision"] == "approve").mean()
    rows.append((str(period), len(one), *rates, psi, roc_auc_score(one["bad"], one["pd"])))
names = ["period", "loans", "mean_pd", "default_rate", "approval_rate", "psi", "auc"]
table = pl.DataFrame(rows, names, orient="row")
grades = scores.group_by("grade").agg(pl.len(), pl.mean("pd", "bad")).sort("grade")
out.mkdir(exist_ok=True)
table.write_parquet(out / "outcomes.parquet")
(out / "report.html").write_text(table._repr_html_() + grades._repr_html_())
