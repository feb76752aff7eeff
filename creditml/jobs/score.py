"""`creditml score`: score files with a saved model."""

import datetime
import json
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from creditml.data.containers import files_of, is_address
from creditml.data.pieces import Piece, read_pieces
from creditml.errors import CreditmlError
from creditml.files import replacing
from creditml.kernels.threads import thread_count, use_threads
from creditml.report.account import reading_lines
from creditml.scoring.batch import Reasons
from creditml.scoring.model import load_model
from creditml.scoring.output import SUFFIXES, MixedIdsError, summary_path, write_scores
from creditml.scoring.scorer import Scored, Scorer
from creditml.scoring.stream import MOST_BAD_SHARE, Account, Submit
from creditml.version import __version__

_MOST_AHEAD = 6  # Pieces under way at once, which bounds the memory on a large machine.


def score(
    model: Path,
    data: Sequence[str | Path],
    out: Path,
    date: datetime.date | None = None,
    threads: int | None = None,
    *,
    reasons: Reasons = "declined",
    max_bad_share: float = MOST_BAD_SHARE,
    needs_drift: bool = False,
    scheduler: str | None = None,
    tell: Callable[[str], object] = lambda line: None,
    **options: Any,
) -> dict[str, Any]:
    """Write the scores of the files' rows, in order, to Parquet or CSV, whole or not at all.

    Returns the summary, which is also written beside `out`. `tell` gets each line of the account
    of the reading. The options are those of `open_source`.
    """
    scorer = load_model(model).scorer(date, reasons)
    if needs_drift and "reference" not in scorer.pipeline.record:
        raise CreditmlError(
            f"{model} does not describe its training data, so drift cannot be judged. Run its "
            "scenario again, or leave out --fail-on-drift."
        )
    _check_out(out, data)
    workers = _on_threads(scorer, threads) if scheduler is None else _on_dask(scorer, scheduler)
    with workers as (submit, ahead), replacing(summary_path(out)) as new_summary:

        def write(path: Path, text_ids: bool) -> tuple[Account, str]:
            account = Account(scorer)
            batches = account.score(read_pieces(data, scorer.choose, **options), submit, ahead)
            if text_ids:
                batches = (one.with_columns(pl.nth(0).cast(pl.String)) for one in batches)
            return account, write_scores(batches, path, out.suffix.lower())

        with replacing(out) as new:
            try:
                account, digest = write(new, text_ids=False)
            except MixedIdsError:
                account, digest = write(new, text_ids=True)
            account.enforce(max_bad_share)
            summary = {"creditml": __version__, "output_sha256": digest} | account.summary()
            new_summary.write_text(json.dumps(summary, indent=2))
    for line in reading_lines(account.reading_tables()) + account.first_fault.splitlines():
        tell(line)
    return summary


def _check_out(out: Path, data: Sequence[str | Path]) -> None:
    if out.suffix.lower() not in SUFFIXES:
        raise CreditmlError(f"--out is {out}, but it must end in .parquet or .csv.")
    inputs = [file for one in data if not is_address(one) for file in files_of(Path(one))]
    for path in filter(Path.exists, (out, summary_path(out))):
        if path.is_dir():
            raise CreditmlError(f"{path} cannot be written: it is a folder. Choose another --out.")
        if any(map(path.samefile, inputs)):
            raise CreditmlError(f"--out replaces {path}, which is an input. Choose another file.")


@contextmanager
def _on_threads(scorer: Scorer, threads: int | None) -> Iterator[tuple[Submit, int]]:
    """A piece to a thread, while this one reads and writes."""
    count = min(threads or thread_count(), _MOST_AHEAD)
    with use_threads(max(1, (threads or thread_count()) // count)):
        pool = ThreadPoolExecutor(count)
        try:
            yield lambda piece: pool.submit(scorer, piece).result, min(count + 1, _MOST_AHEAD)
        finally:
            pool.shutdown(cancel_futures=True)


@contextmanager
def _on_dask(scorer: Scorer, address: str) -> Iterator[tuple[Submit, int]]:
    """Each task carries its piece, so Dask can repeat it and workers need no shared disk."""
    from creditml.cluster import connect

    with connect(address) as workers:
        shared = workers.share(scorer)

        def submit(piece: Piece) -> Callable[[], Scored]:
            started = workers.start(partial(Scorer.__call__, piece=piece), shared)
            return partial(workers.result, started)

        yield submit, min(2 * workers.threads, 3 * _MOST_AHEAD)
