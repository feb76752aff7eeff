"""Scoring a whole input, a piece at a time and in order, with an account of it."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

from creditml.data.formats import Format
from creditml.data.pieces import Origin, Piece
from creditml.data.sources import FileNote, notes_table
from creditml.errors import CreditmlError
from creditml.scoring import drift
from creditml.scoring.scorer import Counts, Scored, Scorer

MOST_BAD_SHARE = 0.01
Submit = Callable[[Piece], Callable[[], Scored]]  # Starts on a piece. What it gives awaits it.


@dataclass
class Account:
    """What happened to the rows so far."""

    scorer: Scorer
    counts: Counts = field(default_factory=Counts)
    notes: list[FileNote] = field(default_factory=list)
    formats: dict[str, Format] = field(default_factory=dict)
    first_fault: str = ""

    def score(
        self, pieces: Iterable[tuple[Piece, Origin]], submit: Submit | None = None, ahead: int = 0
    ) -> Iterator[pl.DataFrame]:
        """Each piece's scores. With `submit`, up to `ahead` more pieces are under way meanwhile."""
        waiting: deque[tuple[Callable[[], Scored], Origin]] = deque()
        for piece, origin in pieces:
            self.formats = piece.formats
            if submit is None:
                yield self._enter(self.scorer(piece), origin)
                continue
            waiting.append((submit(piece), origin))
            if len(waiting) > ahead:
                result, origin = waiting.popleft()
                yield self._enter(result(), origin)
        for result, origin in waiting:
            yield self._enter(result(), origin)

    def enforce(self, most_bad_share: float) -> None:
        bad, rows = self.counts.errors.total(), self.counts.rows
        if bad > most_bad_share * rows:
            raise CreditmlError(
                f"{self.first_fault}\n{bad:,} of {rows:,} rows cannot be scored, and the limit is "
                f"{100 * most_bad_share:g}%. Mend them, or raise the limit (--max-bad-share)."
            )

    def summary(self) -> dict[str, Any]:
        """Plain data, which holds no value of any row."""
        counts, pipeline = self.counts, self.scorer.pipeline
        bad = counts.errors.total()
        return {
            "model_id": self.scorer.model_id,
            "model": pipeline.name,
            "task": pipeline.task,
            "score_date": self.scorer.date.isoformat(),
            "rows": {"read": counts.rows, "scored": counts.rows - bad, "rejected": bad},
            "errors": dict(counts.errors.most_common()),
            "decisions": dict(sorted(counts.decisions.items())),
            "unseen": dict(sorted(counts.unseen.items())),
            "drift": self._drift(),
        }

    def reading_tables(self) -> dict[str, pl.DataFrame]:
        """As `Reading.tables`."""
        counts = self.counts
        values = [
            (name, form.kind, form.describe(), counts.blanks[name], counts.reformatted[name])
            for name, form in self.formats.items()
        ]
        names = ["column", "type", "format", "blanks", "reformatted"]
        return {
            "reading": notes_table(self.notes),
            "values": pl.DataFrame(values, names, orient="row"),
        }

    def _enter(self, scored: Scored, origin: Origin) -> pl.DataFrame:
        if (fault := scored.fault) and not self.first_fault:
            place = origin.place(fault.row)
            self.first_fault = fault._replace(row=self.counts.rows + fault.row).describe()
            self.first_fault += f"\nThat is {place}." * bool(place)
        self.notes += origin.notes
        self.counts.add(scored.counts)
        return scored.scores

    def _drift(self) -> dict[str, Any] | None:
        if not (reference := self.scorer.pipeline.record.get("reference")):
            return None
        tallies = self.counts.tallies
        score = drift.judge(reference["score"], tallies[None])
        features = {
            name: drift.judge(one, tallies[name]) for name, one in reference["features"].items()
        }
        alert = any(one["verdict"] == "drift" for one in (score, *features.values()))
        return {"alert": alert, "score": score, "features": features}


def as_text(scores: pl.DataFrame) -> pl.DataFrame:
    return pl.DataFrame([one.cast(pl.String) if one.dtype == pl.Enum else one for one in scores])
