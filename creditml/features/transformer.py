"""scikit-learn's protocol for a transformer, around the encoder that a backtest uses."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError, listing
from creditml.evaluation.binning import exact
from creditml.features.categories import BLANK, Categories, CategoryMap
from creditml.features.encoder import Column, fit_encoder
from creditml.features.style import Style
from creditml.kernels.arrays import Floats, frozen
from creditml.models.base import Estimator
from creditml.models.by_column import check_special_codes, columns_of, for_each_column
from creditml.models.inputs import as_weights


class Transformer(Estimator):
    """Takes an array or a frame, and gives an array of floats, stored by column."""

    stored: ClassVar[tuple[str, ...]] = ("encoder_",)
    takes_blanks = True
    needs_target: ClassVar[bool] = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        self._fit(X, y, sample_weight)
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        return self._encode(*self._fit(X, y, sample_weight))

    def transform(self, X: Any) -> Floats:
        self._require_fit()
        steps = self.encoder_.steps
        coded = [place for place, step in enumerate(steps) if isinstance(step.mapping, CategoryMap)]
        X, labels = _as_codes(X, coded)
        return self._encode(*_columns(self._scoring_matrix(X), self._column_names(), labels))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        self._require_fit()
        names = self._column_names()
        given = names if input_features is None else list(input_features)
        if len(given) != len(names) or (hasattr(self, "feature_names_in_") and given != names):
            raise CreditmlError(f"input_features is {listing(given)}, but X had {listing(names)}.")
        return np.array(self._output_names(given), dtype=object)

    def check_parameters(self) -> None:
        super().check_parameters()
        check_special_codes(getattr(self, "special_codes", None))

    def _style(self, names: list[str]) -> Style:
        raise NotImplementedError

    def _output_names(self, names: list[str]) -> list[str]:
        pairs = zip(self.encoder_.steps, names, strict=True)
        steps = [replace(step, column=name) for step, name in pairs]
        return [name for name, _ in replace(self.encoder_, steps=steps).outputs()]

    def _categorical(self, X: Any) -> Sequence[int]:
        """The places of the columns that hold categories."""
        return ()

    def _fit(self, X: Any, y: Any, sample_weight: Any) -> tuple[dict[str, Column], Floats]:
        self.check_parameters()
        X, labels = _as_codes(X, self._categorical(X))
        features = self._training_matrix(X)
        names, rows = self._column_names(), len(features)
        if len(set(names)) < len(names):
            raise CreditmlError(f"X has the columns {listing(names)}, and some share a name.")
        weight = target = as_weights(sample_weight, rows)
        if self.needs_target:
            target, weight = self._outcomes(y, sample_weight, rows)
        style = self._style(names)
        if (special := getattr(self, "special_codes", None)) is not None:
            codes = for_each_column("special_codes", special, names, ())
            style = style._replace(special=dict(zip(names, codes, strict=True)))
        columns, by_column = _columns(features, names, labels)
        self.encoder_ = fit_encoder(style, columns, None, target, weight, None)
        return columns, by_column

    def _target(self, y: np.ndarray) -> Floats:
        """Two classes of any type become 0 and 1."""
        classes = np.unique(y[:1000] if y.dtype.kind == "f" else y)
        is_binary = len(classes) == 2 and np.isin(y, classes).all()
        return frozen(y == classes[1]) if is_binary else super()._target(y)

    def _encode(self, columns: dict[str, Column], by_column: Floats) -> Floats:
        """A copy that was made only to turn X can take the result too."""
        width, rows = self.encoder_.width, by_column.shape[1]
        reusable = by_column.flags.writeable and len(by_column) == width
        return self.encoder_.fill(
            columns, slice(None), by_column if reusable else np.empty((width, rows))
        )

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=self.needs_target),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(allow_nan=self.takes_blanks),
        )


def label_of(value: Any) -> str:
    """Text that is the same for 36 and 36.0."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    return exact(value) if isinstance(value, float | np.floating) else str(value)  # type: ignore[arg-type]


def as_frame(X: Any) -> Any:
    """X as a pandas frame, or None if it is no table, which `as_matrix` will explain."""
    import pandas as pd

    if hasattr(X, "columns"):
        return X.to_pandas() if hasattr(X, "to_pandas") else X
    given = np.array(X, dtype=object) if isinstance(X, list) else np.asarray(X)
    is_table = given.ndim == 2 and given.dtype.kind != "c"
    return pd.DataFrame(given, copy=False) if is_table else None


def _columns(
    features: Floats, names: list[str], labels: dict[int, list[str]]
) -> tuple[dict[str, Column], Floats]:
    """The columns by name, and the matrix (columns x rows) whose lines the numeric ones are."""
    by_column = columns_of(features)
    columns: dict[str, Column] = dict(zip(names, by_column, strict=True))
    for place, known in labels.items():
        columns[names[place]] = Categories(by_column[place].astype(np.int32), known)
    return columns, by_column


def _as_codes(X: Any, places: Sequence[int]) -> tuple[Any, dict[int, list[str]]]:
    """X with the columns at `places` as indices into their labels, and those labels."""
    frame = as_frame(X) if len(places) else None
    if frame is None or max(places) >= frame.shape[1]:
        return X, {}
    frame, labels = frame.copy(deep=False), {}
    for place in places:
        codes, distinct = frame.iloc[:, place].factorize()
        spelled = np.array([*map(label_of, distinct), BLANK], dtype=object)  # A blank's code is -1.
        names, ranks = np.unique(spelled, return_inverse=True)
        frame.isetitem(place, ranks.astype(np.float64)[codes])
        labels[place] = names.tolist()
    return frame, labels
