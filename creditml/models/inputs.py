"""Checks on what an estimator is given."""

import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from creditml.errors import CreditmlError, listing, suggestion
from creditml.kernels.arrays import Floats, Ints, frozen
from creditml.kernels.codes import raise_to_codes
from creditml.kernels.threads import parallel_map, spans

MOST_CATEGORIES = 254  # A byte holds them, the blank and the unseen.


class Bounds(NamedTuple):
    """The values that a numeric parameter may take."""

    least: float
    most: float = np.inf
    whole: bool = False
    above: bool = False  # `least` itself is not allowed.
    optional: bool = False

    def check(self, name: str, value: Any) -> None:
        if value is None and self.optional:
            return
        types = (int, Integral) if self.whole else (float, int, Real)  # Plain types are quicker.
        typed = isinstance(value, types) and not isinstance(value, bool)
        inside = typed and self.least <= value <= self.most and value < np.inf
        if inside and (value > self.least or not self.above):
            return
        kind = "a whole number" if self.whole else "a number"
        low = f"above {self.least:g}" if self.above else f"of at least {self.least:g}"
        high = f" and at most {self.most:g}" if self.most < np.inf else ""
        raise CreditmlError(f"{name} is {value!r}, but it must be {kind} {low}{high}.")


class Choices(NamedTuple):
    """The words that a parameter may take."""

    words: tuple[str | None, ...]

    def check(self, name: str, value: Any) -> None:
        if not isinstance(value, str | None) or value not in self.words:
            hint = suggestion(str(value), filter(None, self.words))
            raise CreditmlError(f"{name} is {value!r}, which is not a choice. {hint}")


def as_matrix(features: Any) -> Floats:
    if hasattr(features, "toarray"):
        raise CreditmlError("X is sparse, which is not supported. Pass X.toarray().")
    given = np.asarray(features)
    if given.dtype == object and hasattr(features, "isna"):  # pandas' own blank is no float.
        given = np.where(features.isna(), np.nan, given)
    if given.dtype.kind == "c":
        raise CreditmlError("Complex data not supported in X.")
    if given.ndim != 2:
        raise CreditmlError(
            f"X has {given.ndim} dimensions, but it must be rows x columns. "
            "Reshape your data with X.reshape(-1, 1) if it is one column."
        )
    try:
        return frozen(given)
    except ValueError as error:
        raise CreditmlError(f"X must hold numbers, with categories as codes: {error}") from None


def as_weights(sample_weight: Any, rows: int) -> Floats:
    if sample_weight is None:
        return frozen(np.ones(rows))
    weight = frozen(sample_weight)
    if weight.shape != (rows,):
        raise CreditmlError(f"sample_weight has shape {weight.shape}, but X has {rows} rows.")
    if not (weight.min() >= 0 and 0 < weight.sum() < np.inf):
        raise CreditmlError("sample_weight must be finite, not negative, and not all zero.")
    return weight


def group_codes(groups: Any, rows: int) -> Ints:
    """Each row's group, numbered from 0."""
    if np.shape(groups) != (rows,):
        raise CreditmlError(f"groups has shape {np.shape(groups)}, but X has {rows} rows.")
    return np.unique(groups, return_inverse=True)[1]


class _Named(np.ndarray):
    columns: list[str]


def named(features: Floats, names: Sequence[str]) -> Floats:
    """The matrix, with column names that an estimator reads as it does a frame's."""
    view = features.view(_Named)
    view.columns = list(names)
    return view


def count_levels(features: Floats, categorical: Sequence[int] | None, blanks: bool) -> Ints:
    """For each column, its number of category codes, or 0 if it is numeric."""
    levels = np.zeros(features.shape[1], np.int64)
    for column in [] if categorical is None else categorical:
        Bounds(0, len(levels) - 1, whole=True).check("An entry of categorical_features", column)
    if categorical is None or len(categorical) == 0:
        return levels
    columns = np.array(categorical, np.int64)

    def survey(span: tuple[int, int]) -> Floats:
        highest = np.zeros(len(columns))
        row, place = raise_to_codes(features, span, columns, blanks, MOST_CATEGORIES, highest)
        if row >= 0:
            raise CreditmlError(
                f"Column {columns[place]} is categorical and holds "
                f"{features[row, columns[place]]}, but its codes must be whole numbers from 0 to "
                f"{MOST_CATEGORIES - 1}."
            )
        return highest

    levels[columns] = np.max(parallel_map(survey, spans(len(features), 2**17)), axis=0) + 1
    return levels


def one_for_each_row(y: Any, rows: int) -> np.ndarray:
    if y is None:
        raise CreditmlError("fit requires y to be passed, but the target y is None.")
    values = np.asarray(y)
    if values.shape == (rows, 1):
        category = scikit_learn_or("DataConversionWarning", UserWarning)
        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, category, stacklevel=4)
        values = values[:, 0]
    if values.shape != (rows,):
        raise CreditmlError(f"y has shape {values.shape}, but X has {rows} rows.")
    return values


def two_classes(labels: np.ndarray) -> np.ndarray:
    same = labels == labels[0]
    ends, count = labels[[0, same.argmin()]], np.count_nonzero(same)
    is_binary = count < len(labels) and count + np.count_nonzero(labels == ends[1]) == len(labels)
    if labels.dtype.kind == "f" and not np.isfinite(ends if is_binary else labels).all():
        raise CreditmlError("y holds NaN or infinity.")
    if count == len(labels):
        raise CreditmlError(f"y holds one class, {labels[0]}, and a classifier needs two.")
    if not is_binary:
        raise CreditmlError(
            "Only binary classification is supported. y is multiclass or continuous, "
            f"with the values {listing(np.unique(labels).tolist(), 5)}."
        )
    return np.sort(ends)


def column_names(features: Any) -> list[str]:
    names = list(getattr(features, "columns", []))
    return names if all(isinstance(name, str) for name in names) else []


def scikit_learn_or(name: str, fallback: Any) -> Any:
    """The exception that scikit-learn's protocol asks for, where it is installed."""
    return getattr(import_module("sklearn.exceptions"), name) if find_spec("sklearn") else fallback
