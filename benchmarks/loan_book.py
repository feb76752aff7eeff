"""The simulated loan book and the scenario that whole commands are timed on."""

import subprocess
import sys

from creditml.loans.simulation import AS_OF, simulate_loans

TREES = 100
FEATURES = [
    "amount", "term", "rate", "bureau_score", "income", "debt_to_income", "utilisation",
    "years_employed", "months_since_arrears", "enquiries", "purpose", "home", "region",
]  # fmt: skip


def write_book(folder, rows):
    """Write loans.parquet and scenario.toml, and return the scenario's path."""
    large = rows >= 200_000
    simulate_loans(rows, seed=1).write_parquet(folder / "loans.parquet")
    (folder / "scenario.toml").write_text(f"""
        data = {{ path = "loans.parquet", id = "loan_id", date = "issued", features = {FEATURES} }}
        backtest = {{ start = 2020-01-01, step = "12mo", inner = {0.2 if large else 5} }}
        costs = {{ exposure = "amount", lgd = 0.7, margin = "rate" }}

        [target]
        column = "status"
        bad = ["Charged off"]
        good = ["Repaid"]
        open = ["Current"]
        default_date = "defaulted"
        horizon = "12mo"
        lag = "3mo"
        as_of = {AS_OF}

        [[models]]
        kind = "logistic"
        transform = "standard"
        l2 = 1e-5

        [[models]]
        kind = "boosting"
        n_estimators = {TREES}
        max_leaf_nodes = {31 if large else 8}
        learning_rate = 0.1
        l2 = 10
        max_features = 1.0
        """)
    return folder / "scenario.toml"


def python(*arguments, **options):
    """Run a Python process to its end, and return its output."""
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout
