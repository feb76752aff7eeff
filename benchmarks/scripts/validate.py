"""Validating PDs as an analyst would script it on Polars, riskvalidation and statsmodels.

It has the same metrics and tests, pooled and by year. It draws no report, audits no leak and sets
no cut-off.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl
from riskvalidation.validation import calibration, discrimination, rating_system, stability
from scipy.special import logit
from sklearn import metrics
from statsmodels.discrete.discrete_model import Logit

SCALE = np.append(0, 0.0025 * 2.0 ** np.arange(9))
path, out = map(Path, sys.argv[1:])
loans = pl.read_parquet(path, columns=["issued", "pd", "bad"])
loans = loans.with_columns(
    year=pl.col("issued").dt.year(), grade=np.searchsorted(SCALE, loans["pd"], "right") - 1
)
years = loans.partition_by("year", as_dict=True)
periods = {"all": loans} | {str(year): years[year,] for (year,) in sorted(years)}
figures, grades, first = [], [], None

for period, own in periods.items():
    pd, bad, grade = (own[name].to_numpy() for name in ("pd", "bad", "grade"))
    cells = own.group_by("grade").agg(pl.len(), pl.sum("bad"), pl.mean("pd")).sort("grade")
    for number, *cell in [*cells.rows(), (None, len(bad), int(bad.sum()), pd.mean())]:
        tests = (
            calibration.pd_jeffreys(*cell),
            calibration.pd_binomial(*cell),
            calibration.pd_binomial_vasicek(*cell, 0.1),
        )
        grades.append((period, number, *cell, *(test.p_value for test in tests)))
    line = Logit(bad, np.column_stack([np.ones(len(pd)), logit(pd)])).fit(disp=0, cov_type="HC1")
    by_grade = (cells[name].to_list() for name in ("len", "bad", "pd"))
    counts = np.bincount(grade, minlength=len(SCALE))
    found = {
        "hosmer_lemeshow": calibration.pd_chi2_grades(*by_grade).p_value,
        "spiegelhalter": calibration.pd_spiegelhalter(bad, pd).p_value,
        "slope": line.params[1],
        "slope_error": line.bse[1],
        "grade_auc": discrimination.auc_with_variance(grade, bad)[0],
        "herfindahl": rating_system.concentration(counts / len(bad))[1],
    }
    if period == "all":
        alarms, caught, _ = metrics.roc_curve(bad, pd)
        found["auc"], found["auc_variance"], *_ = discrimination.auc_with_variance(pd, bad)
        found["ks"] = np.max(caught - alarms)
        found["average_precision"] = metrics.average_precision_score(bad, pd)
        found["log_loss"], found["brier"] = metrics.log_loss(bad, pd), np.mean((bad - pd) ** 2)
    elif first is None:
        first = counts
    else:
        used = (first > 0) & (counts > 0)
        found["psi"] = stability.stability_psi(first[used], counts[used]).statistic
    figures += [(period, "test", name, float(value)) for name, value in found.items()]

out.mkdir(exist_ok=True)
columns = ["period", "sample", "metric", "value"]
pl.DataFrame(figures, columns, orient="row").write_parquet(out / "metrics.parquet")
pl.DataFrame(grades, orient="row").write_parquet(out / "grades.parquet")
loans.write_parquet(out / "predictions.parquet")
