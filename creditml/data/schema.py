"""A model's inputs: the source columns, their types, and the columns derived from them.

The backtest and the scoring job both reach their feature columns through one Schema.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
import polars as pl

from creditml.data import values
from creditml.data.expressions import Expression
from creditml.data.formats import Format
from creditml.errors import CreditmlError
from creditml.features.encoder import Column
from creditml.kernels.arrays import Flags, Floats, Ints

SourceType = Literal["number", "integer", "boolean", "date", "text"]
FeatureType = Literal["number", "category"]
_MOST_NUMERIC_LABELS = 254
_MOST_LABELS = 100_000


@dataclass(frozen=True)
class Schema:
    features: dict[str, FeatureType]
    derive: dict[str, str]
    operands: dict[str, SourceType]  # The source columns that expressions read.
    date_format: str | None = None
    formats: dict[str, Format] = field(default_factory=dict)  # How training read the sources.

    def __post_init__(self) -> None:
        for name, form in self.formats.items():
            if isinstance(form, dict):  # From a model file.
                self.formats[name] = Format(**form)

    def only(self, features: Iterable[str]) -> "Schema":
        """The part that the named features need."""
        kept = {name: self.features[name] for name in features}
        derive, sources = trace(kept, self.derive)
        operands = {name: self.operands[name] for name in sources if name in self.operands}
        return Schema(kept, derive, operands, self.date_format).read_as(self.formats)

    def read_as(self, formats: Mapping[str, Format]) -> "Schema":
        """With the formats of its own source columns."""
        own = {name: formats[name] for name in self.sources() if name in formats}
        for name, form in own.items():
            if form.kind == "date" and not form.date_format:
                own[name] = replace(form, date_format=self.date_format)
        return replace(self, formats=own)

    def sources(self) -> list[str]:
        return trace(self.features, self.derive)[1]

    def for_expressions(self, table: pl.DataFrame) -> pl.DataFrame:
        """The table as expressions see it: operands in their stored types, and derived columns."""
        rows = np.arange(len(table))
        operands = {
            name: _coerce(table[name], kind, rows, self.date_format)
            for name, kind in self.operands.items()
        }
        typed = _with(table, operands.values())
        whole = [
            _is_whole(values.to_numbers(operands[name], rows))
            for name, kind in self.operands.items()
            if kind == "integer" and operands[name].dtype.is_float()
        ]
        if mixed := [flags for flags in whole if flags.any()]:
            # One fraction in a batch must not turn another row's 36 into "36.0".
            parts = [self.for_expressions(typed.filter(side)) for side in (mixed[0], ~mixed[0])]
            order = np.argsort(np.argsort(~mixed[0], kind="stable"))
            return pl.concat(parts, how="vertical_relaxed")[order]
        for name, sql in self.derive.items():
            typed = _with(typed, [Expression(f"derive.{name}", sql).evaluate(typed).alias(name)])
        return typed

    def with_derived(self, table: pl.DataFrame, typed: pl.DataFrame | None = None) -> pl.DataFrame:
        """The table as it was read, and its derived columns."""
        typed = self.for_expressions(table) if typed is None else typed
        return _with(table, (typed[name] for name in self.derive))

    def column(self, feature: pl.Series, rows: Ints) -> Column:
        """A feature's values, read as its stored type."""
        if self.features[feature.name] == "category":
            return values.to_categories(feature, values.BLANK_SPELLINGS)
        return values.to_numbers(feature, rows)


def trace(names: Iterable[str], derive: Mapping[str, str]) -> tuple[dict[str, str], list[str]]:
    """The entries of `derive` that the names depend on, and the source columns behind them all.

    An entry may read earlier ones, and may take the name of a source column.
    """
    wanted, used = dict.fromkeys(names), []
    for name in reversed(list(derive)):
        if name in wanted:
            del wanted[name]
            wanted |= dict.fromkeys(Expression(f"derive.{name}", derive[name]).columns())
            used.append(name)
    return {name: derive[name] for name in reversed(used)}, list(wanted)


def source_type(column: pl.Series, date_format: str | None) -> SourceType:
    if column.dtype == pl.Boolean:
        return "boolean"
    if values.is_number(column):
        is_whole = _is_whole(column.cast(pl.Float64).to_numpy()).all()
        return "integer" if is_whole else "number"
    if column.dtype in (pl.Date, pl.Datetime):
        return "date"
    return "date" if _all_dates(column, date_format) else "text"


def feature_type(column: pl.Series, categorical: Collection[str]) -> FeatureType:
    """Text is a category, unless it looks like numbers that were saved badly."""
    is_labels = column.name in categorical or values.is_text(column)
    counts = column.rename("label").value_counts() if is_labels else pl.DataFrame()
    if (count := len(counts)) > _MOST_LABELS:
        raise CreditmlError(
            f"The feature {column.name!r} has {count:,} different labels, and the limit is "
            f"{_MOST_LABELS:,}. Remove it, or derive a coarser column from it."
        )
    if column.name in categorical:
        return "category"
    if values.is_number(column):
        return "number"
    if values.is_text(column) and not values.has_digits(counts["label"]):
        return "category"
    if not values.is_text(column) or _all_dates(counts["label"], None):
        held = "dates" if values.is_text(column) else f"{column.dtype} values"
        raise CreditmlError(
            f"The feature {column.name!r} holds {held}. Derive a number from it, "
            f'such as "EXTRACT(year FROM {column.name})".'
        )
    counts = counts.with_columns(values.trimmed(counts["label"])).drop_nulls()
    labels, rows = counts.group_by("label").sum().sort("label").get_columns()
    plain = labels.cast(pl.Float64, strict=False).is_not_null()
    numeric = labels.str.contains(r"^[-+($€£ ]*[\d.,]*\d[\d.,]*[ %)]*$") | plain
    many = len(labels) > _MOST_NUMERIC_LABELS
    mostly = numeric.sum() > 0.8 * len(labels) or rows.filter(numeric).sum() * 20 > rows.sum() * 19
    if mostly and (many or not plain.all()):
        example = (labels if plain.all() else labels.filter(~plain))[0]
        raise CreditmlError(
            f"The feature {column.name!r} looks numeric, but holds text such as {example[:60]!r}. "
            "Make it a number in [derive], or list it in data.categorical."
        )
    return "category"


def _coerce(column: pl.Series, kind: SourceType, rows: Ints, date_format: str | None) -> pl.Series:
    if kind == "text":
        return _as_text(column, rows)
    if kind == "date":
        return values.to_dates(column, rows, date_format)
    if kind == "integer" and column.dtype.is_integer():
        whole = column.cast(pl.Int64, strict=False)
        if whole.null_count() == column.null_count():
            return whole
    floats = values.to_numbers(column, rows)
    numbers = pl.Series(column.name, floats, nan_to_null=True)
    if kind == "boolean":
        return numbers != 0
    return numbers.cast(pl.Int64) if kind == "integer" and _is_whole(floats).all() else numbers


def _as_text(column: pl.Series, rows: Ints) -> pl.Series:
    if column.dtype == pl.Boolean:  # An expression may compare it with 'True', 'TRUE' or 'true'.
        rule = "The model reads it as text, and its spelling is lost. Pass it as text."
        values.refuse(column, column.is_not_null().to_numpy(), rows, rule)
    text = column.cast(pl.String) if values.is_text(column) else values.to_labels(column)
    return text.replace("", None)


def _all_dates(column: pl.Series, date_format: str | None) -> bool:
    filled = values.trimmed(column.unique()).drop_nulls()
    return len(filled) > 0 and not values.parse_dates(filled, date_format).has_nulls()


def _is_whole(numbers: Floats) -> Flags:
    """A blank counts as whole."""
    return ~((numbers > np.floor(numbers)) | (np.abs(numbers) >= 2**63))


def _with(table: pl.DataFrame, columns: Iterable[pl.Series]) -> pl.DataFrame:
    """What `with_columns` gives, without the query that costs more than one loan's score."""
    table = table.clone()
    for column in columns:
        if column.name in table:
            table.replace_column(table.get_column_index(column.name), column)
        else:
            table.insert_column(table.width, column)
    return table
