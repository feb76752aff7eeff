"""The transforms, as classes that work in scikit-learn's Pipeline.

`special_codes` is a list for all columns, or a table of lists by column name or place. Such a code
is never a quantity: it is mapped as a blank is, and gets a 0/1 column or a bin of its own.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.binning import CELLS, TRENDS, Rules
from creditml.features.style import Style, Transform
from creditml.features.terms import Components, fit_components
from creditml.features.transformer import Transformer, as_frame, label_of
from creditml.kernels.arrays import Floats
from creditml.models.by_column import place_of
from creditml.models.inputs import Bounds, Choices, as_weights

SpecialCodes = Sequence[float] | Mapping[Any, Sequence[float]] | None


@dataclass(kw_only=True, repr=False, eq=False)
class _Scaler(Transformer):
    special_codes: SpecialCodes = None

    scaling: ClassVar[Transform]

    def _style(self, names: list[str]) -> Style:
        return Style(self.scaling, impute=False, codes=False, least_support=1)


class StandardScaler(_Scaler):
    """Each value's distance from the mean, in standard deviations. Blanks stay blank."""

    scaling = "standard"


class MinMaxScaler(_Scaler):
    """0 at the training minimum and 1 at the maximum. Blanks stay blank."""

    scaling = "minmax"


class RankScaler(_Scaler):
    """The share of training rows below a value, straight between 255 knots. Blanks stay blank."""

    scaling = "rank"


@dataclass(kw_only=True, repr=False, eq=False)
class Imputer(Transformer):
    """A blank becomes the median. A 0/1 column follows each with `min_frequency` blanks or more."""

    min_frequency: int = 1
    special_codes: SpecialCodes = None

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {"min_frequency": Bounds(1, whole=True)}

    def _style(self, names: list[str]) -> Style:
        return Style("none", impute=True, codes=False, least_support=self.min_frequency)


@dataclass(kw_only=True, repr=False, eq=False)
class _OfCategories(Transformer):
    categorical_features: Sequence[int | str] | None = None

    def _categorical(self, X: Any) -> Sequence[int]:
        """Those named, or else the columns that do not hold numbers."""
        frame = as_frame(X)
        if frame is None:
            return ()
        if self.categorical_features is not None:
            return _places("categorical_features", self.categorical_features, frame)
        kinds = [dtype.kind for dtype in frame.infer_objects().dtypes]
        return [place for place, kind in enumerate(kinds) if kind not in "iufc"]


@dataclass(kw_only=True, repr=False, eq=False)
class OneHotEncoder(_OfCategories):
    """A 0/1 column for each category but the commonest, so they never sum to a constant.

    The columns in `categorical_features` are encoded, and the rest pass through. By default those
    are the columns that do not hold numbers or, if there is none, all. Categories with fewer than
    `min_frequency` rows, and any past the 253 commonest, share a column with unseen ones. If
    together they are still that rare, they count as the commonest.
    """

    min_frequency: int = 1

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {"min_frequency": Bounds(1, whole=True)}

    def _categorical(self, X: Any) -> Sequence[int]:
        places = super()._categorical(X)
        if places or self.categorical_features is not None or (frame := as_frame(X)) is None:
            return places
        return range(frame.shape[1])

    def _style(self, names: list[str]) -> Style:
        return Style("none", False, False, categories="one_hot", least_support=self.min_frequency)


@dataclass(kw_only=True, repr=False, eq=False)
class OrderedEncoder(Transformer):
    """Labels become 1, 2, ..., by `order`: a list of them for each column, by name or place.

    Other columns pass through. A label that the order lacks is an error in `fit`, and later blank.
    """

    order: Mapping[Any, Sequence[Any]] | None = None

    def check_parameters(self) -> None:
        given = {} if self.order is None else self.order
        if not isinstance(given, Mapping) or not all(np.ndim(one) == 1 for one in given.values()):
            raise CreditmlError(f"order is {given!r}, but it must be a table of lists by column.")

    def _categorical(self, X: Any) -> Sequence[int]:
        frame = as_frame(X)
        return () if frame is None else _places("order", list(self.order or {}), frame)

    def _style(self, names: list[str]) -> Style:
        ordered = {
            names[place_of("order", column, names)]: list(map(label_of, labels))
            for column, labels in (self.order or {}).items()
        }
        return Style("none", impute=False, codes=False, ordered=ordered)


@dataclass(kw_only=True, repr=False, eq=False)
class WeightOfEvidence(_OfCategories):
    """The evidence of each value's bin, with the bins and parameters of `Scorecard`.

    For two classes it is ln(the bin's share of the first / its share of the second). For a
    continuous target it is the bin's mean less the whole mean, in standard deviations.
    """

    trend: str = Rules().trend
    max_bins: int = Rules().max_bins
    min_bin_size: float = Rules().min_bin_size
    special_codes: SpecialCodes = None

    needs_target = True
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "trend": Choices(TRENDS),
        "max_bins": Bounds(2, CELLS, whole=True),
        "min_bin_size": Bounds(0, 0.5),
    }

    def _style(self, names: list[str]) -> Style:
        return Style("woe", True, False, rules=Rules(self.trend, self.max_bins, self.min_bin_size))


class EvidenceEncoder(_OfCategories):
    """Each category's own weight of evidence, drawn towards 0. Other columns pass through.

    This is how a backtest hands categories to an estimator that takes no codes. On few rows it
    ranks better than `WeightOfEvidence`, which groups categories so that a card stays short.
    """

    needs_target = True

    def _style(self, names: list[str]) -> Style:
        return Style("none", impute=False, codes=False, categories="woe")


@dataclass(kw_only=True, repr=False, eq=False)
class PolynomialFeatures(Transformer):
    """The columns, then their powers up to `degree`, with no column of ones.

    With `interactions` true, it adds every product up to that degree (at degree 1, every pair). A
    list of sets of columns, by name or place, adds just the product of each set.
    """

    degree: int = 2
    interactions: bool | Sequence[Sequence[int | str]] = True

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {"degree": Bounds(1, 20, whole=True)}

    def check_parameters(self) -> None:
        self.bounds["degree"].check("degree", self.degree)
        given = self.interactions
        listed = isinstance(given, list | tuple) and all(np.ndim(group) == 1 for group in given)
        if not (listed or isinstance(given, bool)):
            raise CreditmlError(
                f"interactions is {given!r}, but it must be true, false or a list of lists."
            )

    def _style(self, names: list[str]) -> Style:
        given: Any = self.interactions
        if not isinstance(given, bool):
            given = [
                [names[place_of("interactions", one, names)] for one in set_] for set_ in given
            ]
        return Style("none", False, False, degree=self.degree, interactions=given)


@dataclass(kw_only=True, repr=False, eq=False)
class PCA(Transformer):
    """Principal components of the columns as given, which must have no blanks.

    `n_components` is a count, or below 1 a share of the variance. Components with no variance are
    left out. The fit sets `components_`, `mean_` and `explained_variance_ratio_`.
    """

    n_components: float | None = None

    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "n_components": Bounds(0, above=True, optional=True)
    }
    stored = ("mean_", "components_", "explained_variance_ratio_")
    takes_blanks = False

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        features = self._training_matrix(X)
        weight = as_weights(sample_weight, len(features))
        found = fit_components(features, weight, self.n_components or self.n_features_in_)
        self.mean_, self.components_ = found.center, found.loadings
        self.explained_variance_ratio_ = found.shares
        return self

    def fit_transform(self, X: Any, y: Any = None, sample_weight: Any = None) -> Floats:
        return self.fit(X, y, sample_weight).transform(X)

    def transform(self, X: Any) -> Floats:
        features = self._scoring_matrix(X)
        return self._components().apply(features)

    def _components(self) -> Components:
        return Components(self.mean_, self.components_, self.explained_variance_ratio_)

    def _output_names(self, names: list[str]) -> list[str]:
        return self._components().names()


def _places(parameter: str, columns: Any, frame: Any) -> list[int]:
    if np.ndim(columns) != 1:
        raise CreditmlError(f"{parameter} is {columns!r}, but it must be a list of columns.")
    names = list(map(str, frame.columns))
    return sorted({place_of(parameter, column, names) for column in columns})
