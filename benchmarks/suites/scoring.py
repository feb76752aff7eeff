"""`creditml score` from CSV to CSV, whole process.

The script writes the id, the PD and the decision, and takes its reasons from `pred_contribs`. We
also check the rows and their drift, and write the grade, points, date and model.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.loan_book import python
from benchmarks.scorers import Z, is_bad, many_loans, save_all
from benchmarks.timing import OURS, Contest, auc_of

SCRIPT = Path(__file__).parents[1] / "scripts" / "score_csv.py"


def contests(scale):
    with TemporaryDirectory() as name:
        model = save_all(folder := Path(name), scale)
        yield _contest(folder, model, round(2_000_000 * scale), reasons=False)
        yield _contest(folder, model, round(250_000 * scale), reasons=True)


def _contest(folder, model, rows, reasons):
    loans, data = many_loans(rows), folder / "tonight.csv"
    loans.write_csv(data)

    def ours():
        out, options = folder / "ours.csv", [] if reasons else ["--no-reasons"]
        python("-m", "creditml", "score", model, data, "--out", out, *options)
        return out

    def script():
        out = folder / "script.csv"
        python(SCRIPT, folder / "xgboost", data, out, Z, *["reasons"] * reasons)
        return out

    quality = auc_of(is_bad(loans), lambda out: pl.read_csv(out, columns=["pd"])["pd"])
    work = f"{rows:,} loans" + ", with reasons for those declined" * reasons
    return Contest(work, 2, {OURS: ours, "XGBoost": script}, quality)
