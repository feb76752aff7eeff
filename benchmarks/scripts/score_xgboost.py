"""Scoring with Polars and XGBoost. Usage: python score_xgboost.py MODEL DATA OUT"""

import json
import sys

import polars as pl
import xgboost

model = xgboost.Booster(model_file=sys.argv[1])
features, labels = json.loads(model.attr("features")), json.loads(model.attr("labels"))
codes = [pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in labels.items()]
loans = pl.scan_parquet(sys.argv[2]).select("loan_id", *features).with_columns(codes).collect()
pd = model.inplace_predict(loans.select(pl.col(features).cast(pl.Float32)).to_numpy(order="c"))
loans.select("loan_id", pd=pd, declined=pd >= 0.15).write_parquet(sys.argv[3])
