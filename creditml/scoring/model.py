"""A saved model, ready to score."""

import datetime
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args

import polars as pl

from creditml.backtest.model_file import read_model
from creditml.backtest.pipeline import Pipeline
from creditml.data.pieces import read_pieces
from creditml.errors import CreditmlError, suggestion
from creditml.scoring.batch import Reasons
from creditml.scoring.scorer import Scorer
from creditml.scoring.stream import MOST_BAD_SHARE, Account, as_text


@dataclass(frozen=True)
class Model:
    pipeline: Pipeline
    model_id: str

    def score(
        self,
        data: Any,
        date: datetime.date | None = None,
        *,
        reasons: Reasons = "declined",
        max_bad_share: float = MOST_BAD_SHARE,
        **options: Any,
    ) -> pl.DataFrame:
        """Score a Polars, pandas or Arrow table, or files: one row for each input row, in order.

        The columns are the id (if the model has one and the data holds it), the prediction,
        `decision`, `score_date` (default: today), `model_id`, the task's other results and `error`.
        A row that cannot be read has no results, and its cause in `error`. More than
        `max_bad_share` of such rows is an error. The options are those of `open_source`.
        """
        account = Account(replace(self.scorer(date, reasons), tallies=False))
        pieces = read_pieces(data, account.scorer.choose, **options)
        batches = [as_text(scores) for scores in account.score(pieces)]
        account.enforce(max_bad_share)
        return pl.concat(batches, how="vertical_relaxed")

    def scorer(self, date: datetime.date | None, reasons: Reasons) -> Scorer:
        if reasons not in get_args(Reasons):
            hint = suggestion(str(reasons), get_args(Reasons))
            raise CreditmlError(f"reasons is {reasons!r}, which is not a choice. {hint}")
        return Scorer(self.pipeline, self.model_id, date or datetime.date.today(), reasons)


def load_model(path: str | os.PathLike[str]) -> Model:
    """Load a `.cml` file. It holds no code, and loading runs none."""
    return Model(*read_model(Path(path)))
