"""Scoring with a pickled scikit-learn pipeline. Usage: python score_pipeline.py MODEL DATA OUT"""

import pickle
import sys
from pathlib import Path

import pandas

pipeline = pickle.loads(Path(sys.argv[1]).read_bytes())
loans = pandas.read_parquet(sys.argv[2])
pd = pipeline.predict_proba(loans[pipeline.feature_names_in_])[:, 1]
loans[["loan_id"]].assign(pd=pd, declined=pd >= 0.15).to_parquet(sys.argv[3])
