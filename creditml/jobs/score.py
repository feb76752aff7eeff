"""`creditml score`: score files with a saved model."""

import datetime
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from creditml.data.containers import files_of, is_address
from creditml.data.sources import open_source
from creditml.errors import CreditmlError
from creditml.files import as_parquet, replacing
from creditml.kernels.threads import use_threads
from creditml.report.account import reading_lines
from creditml.scoring.model import load_model

_FORMULA = r"^[\s]*[=+\-@]|^[\t\r]"


def score(
    model: Path,
    data: Sequence[str | Path],
    out: Path,
    date: datetime.date | None = None,
    threads: int | None = None,
    *,
    tell: Callable[[str], object] = lambda line: None,
    **options: Any,
) -> pl.DataFrame:
    """Write the scores of the files' rows, in order, to Parquet or CSV, whole or not at all.

    `tell` gets each line of the account of the reading. The options are those of `open_source`.
    """
    if out.suffix.lower() not in (".parquet", ".csv"):
        raise CreditmlError(f"--out is {out}, but it must end in .parquet or .csv.")
    loaded, date = load_model(model), date or datetime.date.today()
    inputs: list[str | Path] = []
    for one in data:
        inputs += [one] if is_address(one) else files_of(Path(one))
    if out.exists() and any(isinstance(one, Path) and out.samefile(one) for one in inputs):
        raise CreditmlError(f"--out is {out}, which is an input. Choose another file.")
    batches = []
    with use_threads(threads):
        for one in data:
            batch, reading = loaded.score_source(open_source(one, **options), date)
            batches.append(batch)
            for line in reading_lines(reading.tables):
                tell(line)
    scores = pl.concat(batches, how="diagonal_relaxed")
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
