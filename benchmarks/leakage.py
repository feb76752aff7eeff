"""The leakage audit's share of a run: `python -m benchmarks.leakage SCENARIO DATA [COPIES]`.

No library makes the same checks, so there is no peer. COPIES repeats the rows of a Parquet file.
"""

import sys
import timeit

import polars as pl

from creditml.backtest.sample import build_sample
from creditml.backtest.table import prepare_table
from creditml.loans.labels import label_loans
from creditml.loans.leakage import audit_loans
from creditml.scenario.loading import load_scenario


def main(path, data, copies="1"):
    scenario = load_scenario(path)
    table = prepare_table(scenario, pl.concat([pl.read_parquet(data)] * int(copies)))
    labels = label_loans(scenario, table)
    sample = build_sample(scenario, table, labels.labels)
    times = timeit.repeat(lambda: audit_loans(scenario, table, sample, labels), number=1, repeat=5)
    print(f"{len(sample.row):,} rows, {len(sample.columns)} columns: {sorted(times)[2]:.3f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
