"""Past scoring runs, read back: one score for each id in a period."""

import hashlib
import json
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from creditml.data import containers, values
from creditml.errors import CreditmlError, listing
from creditml.kernels.threads import parallel_map
from creditml.scoring.model import Model
from creditml.scoring.output import summary_path
from creditml.tasks import task_module

PERIODS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_QUOTED_FORMULA = r"^'(\s*[=+\-@]|[\t\r])"


class History(NamedTuple):
    # period (its first day, ascending), score_date, score (null if rejected), declined and, if the
    # runs have one, id.
    scores: pl.DataFrame
    summaries: dict[str, list[dict[str, Any]]]  # By period.
    notes: list[str]


def read_history(model: Model, files: Sequence[Path], period: str) -> History:
    frames, summaries, bare, others = [], dict[str, list[dict[str, Any]]](), [], set[str]()
    seen = set[str]()
    runs = parallel_map(lambda path: (_read(model, path, PERIODS[period]), _digest(path)), files)
    for path, (frame, digest) in zip(files, runs, strict=True):
        if (is_foreign := frame["model_id"].ne_missing(model.model_id)).any():
            others.update(frame["model_id"].filter(is_foreign).unique())
            frame = frame.filter(~is_foreign)
        if frame.is_empty() or digest in seen:  # The same run may be named twice, or copied.
            continue
        seen.add(digest)
        frames.append(frame.drop("model_id"))
        if summary := _summary(path, digest):
            summaries.setdefault(str(frame["period"][0]), []).append(summary)
        else:
            bare.append(path.name)
    if not frames:
        found = f" Theirs are by {listing(sorted(map(str, others)))}." * bool(others)
        raise CreditmlError(f"The files hold no score by the model {model.model_id}.{found}")
    scores, notes = pl.concat(frames, how="diagonal_relaxed"), []
    if not scores["period"].is_sorted():
        scores = scores.sort("period", maintain_order=True)
    if others:
        notes.append(f"Scores by other models are left out: {listing(sorted(map(str, others)))}.")
    if bare:
        notes.append(
            f"No summary matches {listing(bare, 3)}, so the features' drift leaves out those rows."
        )
    if "id" not in scores:
        return History(scores, summaries, [*notes, "The scores have no id, so repeats all count."])
    latest = pl.concat(parallel_map(_latest, by_period(scores).values()))
    if repeats := len(scores) - len(latest):
        notes.append(f"{repeats:,} scores gave way to a later one for the same id and {period}.")
    return History(latest, summaries, notes)


def by_period(scores: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """The slices of rows that are in order of period, by the period's ISO date."""
    sizes, periods = scores["period"].rle().struct.unnest()
    runs = zip(periods, accumulate(sizes, initial=0), sizes, strict=False)
    return {str(period): scores.slice(start, size) for period, start, size in runs}


def _latest(scores: pl.DataFrame) -> pl.DataFrame:
    """In a period, a row with a score wins, then the later date, then the later file."""
    if scores["id"].n_unique() == len(scores):
        return scores
    ordered = scores.sort(pl.col("score").is_not_null(), "score_date", maintain_order=True)
    return ordered.filter(pl.col("id").is_null() | pl.col("id").is_last_distinct())


def _read(model: Model, path: Path, every: str) -> pl.DataFrame:
    prediction = task_module("scoring.{}", model.pipeline.task).PREDICTION
    with containers.reading(path):
        if is_csv := path.suffix.lower() == ".csv":
            rows = pl.scan_csv(path, infer_schema=False, glob=False)
        else:
            rows = pl.scan_parquet(path, glob=False, hive_partitioning=False)
        names = rows.collect_schema().names()
        if absent := [name for name in (prediction, "score_date", "model_id") if name not in names]:
            raise CreditmlError(
                f"{path} has no column {listing(absent)}. Give files that `creditml score` wrote "
                "with this model."
            )
        date = pl.col("score_date").str.to_date("%Y-%m-%d") if is_csv else pl.col("score_date")
        decision = pl.col("decision") if "decision" in names else pl.lit(None, pl.String)
        key = model.pipeline.record.get("id")
        ids = [pl.col(name).alias("id") for name in (key, "id") if name == names[0]][:1]
        frame = rows.select(
            *ids,
            "model_id",
            period=date.dt.truncate(every).cast(pl.Date),
            score_date=date,
            score=pl.col(prediction).cast(pl.Float64),
            declined=pl.when(decision == "decline")
            .then(True)
            .when(decision == "approve")
            .then(False),
        ).collect()
    if frame["score_date"].has_nulls():
        raise CreditmlError(f"{path} has a blank score_date. Give the file as `score` wrote it.")
    if ids:
        labels = frame["id"].str.replace(_QUOTED_FORMULA, "$1") if is_csv else frame["id"]
        frame = frame.with_columns(_keys(labels))
    return frame


def _keys(ids: pl.Series) -> pl.Series:
    """Labels, or the integers that they spell, which are matched several times as fast."""
    if ids.dtype == pl.Int64:
        return ids
    labels = values.to_labels(ids).replace("", None)
    whole = values.exact_integers(labels)
    return labels if whole is None else whole


def keyed_like(ids: pl.Series, keys: pl.Series) -> pl.Series:
    """Other ids in the type of a history's `keys`, with null for one that could match none."""
    if ids.dtype == keys.dtype == pl.Int64:
        return ids
    labels = values.to_labels(ids)
    matched = labels.cast(keys.dtype, strict=False)
    return matched.set(matched.cast(pl.String).ne_missing(labels), None)


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _summary(path: Path, digest: str) -> dict[str, Any] | None:
    """The one beside the file, if it is of that very file."""
    try:
        summary: dict[str, Any] = json.loads(summary_path(path).read_bytes())
        return summary if summary["output_sha256"] == digest else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
