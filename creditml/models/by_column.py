"""Matrices and settings, a column at a time."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any, TypeVar

import numpy as np

from creditml.errors import CreditmlError, suggestion
from creditml.kernels.arrays import Floats, frozen
from creditml.kernels.columns import fill_moments, transpose_rows
from creditml.kernels.threads import parallel_map, spans

Result = TypeVar("Result")
_CELLS_IN_A_SPAN = 2**20
_ROWS_FOR_THREADS = 20_000


def each_column(function: Callable[[int], Result], columns: int, rows: int) -> list[Result]:
    """The results for each place, on threads if the columns are long enough to gain."""
    if rows < _ROWS_FOR_THREADS:
        return [function(place) for place in range(columns)]
    return parallel_map(function, range(columns))


def row_spans(features: Floats) -> list[tuple[int, int]]:
    """The rows in pieces that are each worth a thread, however wide they are."""
    return spans(len(features), max(_CELLS_IN_A_SPAN // max(features.shape[1], 1), 1024))


def columns_of(features: Floats) -> Floats:
    """Columns x rows, each column contiguous: a view where it can be, or else a writable copy."""
    if features.flags.f_contiguous:
        return features.T
    out = np.empty(features.shape[::-1])
    parallel_map(lambda span: transpose_rows(features, span, out), row_spans(features))
    return out


def means_and_deviations(features: Floats, weight: Floats) -> tuple[Floats, Floats]:
    """For each column, over its finite values that have weight. Zeros if it has none."""
    moments = np.zeros((5, features.shape[1]))
    fill_moments(frozen(np.ascontiguousarray(features)), frozen(weight), moments)
    return moments[0], moments[1]


def place_of(parameter: str, column: Any, names: Sequence[str]) -> int:
    """The place of a column that a parameter gives by name or by place."""
    if isinstance(column, Integral) and 0 <= int(column) < len(names):
        return int(column)
    if column not in names:
        hint = suggestion(str(column), names)
        raise CreditmlError(f"{parameter} names {column!r}, which is not a column. {hint}")
    return names.index(column)


def for_each_column(parameter: str, given: Any, names: Sequence[str], default: Any) -> list[Any]:
    """A setting for each column, from one for all or from a table by name or place."""
    if not isinstance(given, Mapping):
        return [default if given is None else given] * len(names)
    by_place = {place_of(parameter, column, names): value for column, value in given.items()}
    return [by_place.get(place, default) for place in range(len(names))]


def check_special_codes(given: Any) -> None:
    for codes in given.values() if isinstance(given, Mapping) else [() if given is None else given]:
        listed = isinstance(codes, list | tuple | np.ndarray)
        if not listed or not all(isinstance(code, Real) and math.isfinite(code) for code in codes):
            raise CreditmlError(
                f"special_codes is {given!r}, but it must be a list of finite numbers, or a table "
                "of such lists by column."
            )
