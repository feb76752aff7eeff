"""From a model's input columns to the matrix that its estimator takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from creditml.features.categories import LEAST_SUPPORT, Categories, CategoryMap, fit_categories
from creditml.features.numeric import NumericMap, Transform, fit_numeric
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.threads import parallel_map

Column = Floats | Categories
Columns = Mapping[str, Column]
_ROWS_FOR_THREADS = 20_000


class Style(NamedTuple):
    """What an estimator needs from its columns."""

    transform: Transform
    impute: bool  # It cannot take blanks.
    codes: bool  # It can take category codes. Otherwise they become weight of evidence.


@dataclass(frozen=True)
class Step:
    """One input column's transform."""

    column: str
    mapping: NumericMap | CategoryMap
    codes: bool = False  # The output is category codes.
    flag_blanks: bool = False  # A 0/1 column follows, 1 for a blank.


@dataclass(frozen=True)
class Encoder:
    steps: list[Step]

    def transform(self, columns: Columns, rows: Ints) -> Floats:
        """The matrix of the `rows`, stored by column."""
        firsts = np.cumsum([0] + [1 + step.flag_blanks for step in self.steps])
        by_column, index = np.empty((firsts[-1], len(rows))), _as_index(rows)

        def fill(place: int) -> None:
            step, first = self.steps[place], firsts[place]
            values: Any = _take(columns[step.column], index)
            step.mapping.apply(values, by_column[first])
            if step.flag_blanks:
                by_column[first + 1] = np.isnan(values)

        _each(fill, len(self.steps), len(rows))
        return by_column.T

    def outputs(self) -> list[tuple[str, list[str]]]:
        """The name of each column of the matrix, and for category codes the name of each code."""
        outputs: list[tuple[str, list[str]]] = []
        for step in self.steps:
            coded = step.codes and isinstance(step.mapping, CategoryMap) and step.mapping
            outputs.append((step.column, coded.level_names() if coded else []))
            if step.flag_blanks:
                outputs.append((f"{step.column} is blank", []))
        return outputs


def fit_encoder(
    style: Style, columns: Columns, rows: Ints, target: Floats, weight: Floats, groups: Ints | None
) -> Encoder:
    """Learn from the given rows of `columns`. The other arrays hold those rows alone."""
    names, index, evidence = list(columns), _as_index(rows), style.transform == "woe"

    def fit(place: int) -> Step:
        name, column = names[place], _take(columns[names[place]], index)
        if isinstance(column, Categories):
            codes = style.codes and not evidence
            return Step(name, fit_categories(column, target, weight, groups, not codes), codes)
        mapping = fit_numeric(style.transform, column, target, weight, style.impute)
        flag = style.impute and not evidence and _blanks_are_common(column)
        return Step(name, mapping, flag_blanks=flag)

    return Encoder(_each(fit, len(names), len(rows)))


def _blanks_are_common(values: Floats) -> bool:
    return bool(LEAST_SUPPORT <= np.count_nonzero(np.isnan(values)) < len(values))


def _as_index(rows: Ints) -> Ints | slice:
    is_run = len(rows) and (np.diff(rows) == 1).all()  # Then a view will do.
    return slice(rows[0], rows[-1] + 1) if is_run else rows


def _take(column: Column, index: Ints | slice) -> Column:
    if isinstance(column, Categories):
        return Categories(column.codes[index], column.labels)
    return column[index]


def _each(function: Callable[[int], Any], columns: int, rows: int) -> list[Any]:
    if rows < _ROWS_FOR_THREADS:
        return [function(place) for place in range(columns)]
    return parallel_map(function, range(columns))
