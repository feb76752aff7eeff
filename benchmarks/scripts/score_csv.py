"""From CSV to CSV with Polars and XGBoost. Usage: python score_csv.py MODEL DATA OUT Z [reasons]"""

import json
import sys

import numpy as np
import polars as pl
import xgboost

model = xgboost.Booster(model_file=sys.argv[1])
features, labels = json.loads(model.attr("features")), json.loads(model.attr("labels"))
codes = [pl.col(name).cast(pl.Enum(known)).to_physical() for name, known in labels.items()]
loans = pl.scan_csv(sys.argv[2]).select("loan_id", *features).with_columns(codes).collect()
matrix = loans.select(pl.col(features).cast(pl.Float32)).to_numpy(order="c")
pd = model.inplace_predict(matrix)
scores = loans.select("loan_id", pd=pd, declined=pd >= float(sys.argv[4]))
if sys.argv[5:]:
    declined = scores["declined"].to_numpy()
    rows = xgboost.DMatrix(
        matrix[declined], feature_types=model.feature_types, enable_categorical=True
    )
    parts = model.predict(rows, pred_contribs=True)[:, :-1]
    order = np.argsort(-parts, axis=1)[:, :4]
    reasons = {"loan_id": scores["loan_id"].filter(declined)}
    for rank, places in enumerate(order.T, 1):
        reasons[f"reason_{rank}"] = pl.Series(features)[places]
        reasons[f"reason_{rank}_contribution"] = parts[np.arange(len(parts)), places]
    scores = scores.join(pl.DataFrame(reasons), "loan_id", "left", maintain_order="left")
scores.write_csv(sys.argv[3])
