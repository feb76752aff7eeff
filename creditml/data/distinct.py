"""A column's distinct values, and each row's place among them, in as few passes as can be."""

import operator
from collections import Counter
from functools import reduce

import polars as pl

_PROBE, _FEW = 500, 20_000
_VARIED = 350  # A probe that shows more values than this lacks those of about half the rows.
_COMPARISONS = 8  # Hashing a row costs about as much as comparing it with so many labels.


def _probe(text: pl.Series) -> list[str | None]:
    """Rows from all through the column, which mostly show every value that is not rare."""
    step = len(text) // _PROBE
    return (text.gather_every(step) if step > 2 else text).to_list()


def values_of(text: pl.Series) -> pl.Series:
    """The distinct values other than null."""
    counts = Counter(probed := _probe(text))
    del counts[None]
    if len(probed) == len(text):
        return pl.Series(list(counts), dtype=pl.String)
    common = [label for label, count in counts.items() if count * _COMPARISONS > len(probed)]
    if not common:
        return text.unique().drop_nulls()
    found = pl.Series(common, dtype=pl.String)
    is_common = reduce(operator.or_, (text == label for label in common))
    if is_common.sum() == text.count():
        return found
    return found.append(text.filter(~is_common).unique())


def places_among(column: pl.Series, distinct: pl.Series) -> pl.Series:
    """Each row's place among the `distinct` values, or null."""
    if column.dtype == pl.String and len(distinct) <= _FEW:  # Twice as quick.
        return column.cast(pl.Enum(distinct), strict=False).to_physical()
    order = pl.int_range(len(distinct), dtype=pl.UInt32, eager=True)
    return column.replace_strict(distinct, order, default=None, return_dtype=pl.UInt32)


def factorised(column: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct values other than null, and each row's place among them."""
    probed = set(_probe(column)) - {None} if column.dtype == pl.String else set()
    if not 0 < len(probed) <= _VARIED:
        distinct = column.unique().drop_nulls()
        return distinct, places_among(column, distinct)
    seen = pl.Series(list(probed), dtype=pl.String)
    places = places_among(column, seen)
    if places.null_count() == column.null_count():
        return seen, places
    unplaced = places.is_null() & column.is_not_null()
    rest = column.filter(unplaced)
    more = rest.unique()
    later = places_among(rest, more).cast(pl.UInt32) + len(seen)
    return seen.append(more), places.cast(pl.UInt32).scatter(unplaced.arg_true(), later)
