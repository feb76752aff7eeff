"""Drafting a feature list with Polars. Usage: python profile_book.py DATA TARGET BAD OUT

It leaves out dates, identifiers, constants, free text, and columns that predict too well alone.
"""

import json
import sys
from pathlib import Path

import polars as pl

data, target, bad_value, out = sys.argv[1:]
book = pl.read_csv(data, infer_schema_length=1_000)
dates = book.select(pl.col(pl.String).drop_nulls().first().str.contains(r"^\d{4}-\d\d-\d\d$"))
bad = pl.col(target).cast(pl.String) == bad_value
names = [name for name in book.columns if name != target]
counts = book.select(pl.col(names).n_unique()).row(0, named=True)
blanks = book.null_count().row(0, named=True)


def is_usable(name):
    kind, most = book.schema[name], 254 if book.schema[name] == pl.String else len(book) - 1
    is_date = name in dates and dates[name].item()
    return not is_date and counts[name] > 1 and (kind.is_float() or counts[name] <= most)


def auc(name):
    score = pl.col(name)
    score = bad.mean().over(name) if book.schema[name] == pl.String else score.fill_null(-1e300)
    events = bad.sum().cast(pl.Float64)
    pairs = events * (pl.len() - events)
    return (((score.rank() * bad).sum() - events * (events + 1) / 2) / pairs).alias(name)


usable = [*filter(is_usable, names)]
aucs = book.sample(min(len(book), 100_000), seed=0).select(map(auc, usable)).row(0, named=True)
features = [name for name in usable if 0.05 < aucs[name] < 0.95]
notes = [f"# {name}: {counts[name]} values, {blanks[name]} blanks" for name in names]
Path(out).write_text("\n".join(["[data]", f"features = {json.dumps(features)}", *notes]))
