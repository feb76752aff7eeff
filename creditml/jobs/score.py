"""`creditml score`: score files with a saved model."""

import datetime
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from creditml.errors import CreditmlError
from creditml.files import as_parquet, replacing
from creditml.kernels.threads import use_threads
from creditml.scoring.model import load_model

_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"


def score(
    model: Path,
    data: Sequence[Path],
    out: Path,
    date: datetime.date | None = None,
    threads: int | None = None,
) -> pl.DataFrame:
    """Write the scores of the files' rows, in order, to Parquet or CSV, whole or not at all."""
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise CreditmlError(f"--out is {out}, but it must end in .parquet or .csv.")
    if out.exists() and any(path.exists() and out.samefile(path) for path in data):
        raise CreditmlError(f"--out is {out}, which is an input. Choose another file.")
    loaded, date = load_model(model), date or datetime.date.today()
    with use_threads(threads):
        scores = pl.concat([loaded.score(path, date) for path in data], how="diagonal_relaxed")
    with replacing(out) as new:
        if out.suffix.lower() == ".parquet":
            new.write_bytes(as_parquet(scores))
        else:
            _as_text_in_a_spreadsheet(scores).write_csv(new)
    return scores


def _as_text_in_a_spreadsheet(scores: pl.DataFrame) -> pl.DataFrame:
    """Put an apostrophe before any text that a spreadsheet would run as a formula."""
    text = pl.selectors.by_dtype(pl.String, pl.Categorical) | pl.selectors.enum()
    names = pl.Series(scores.columns).str.replace(_FORMULA, "'$0")
    quoted = scores.with_columns(text.cast(pl.String).str.replace(_FORMULA, "'$0"))
    return quoted.rename(dict(zip(scores.columns, names, strict=True)))
