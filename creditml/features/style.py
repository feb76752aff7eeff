"""How a model wants its columns, and the training rows that transforms learn from."""

import threading
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from creditml.evaluation.binning import Rules
from creditml.evaluation.evidence import Outcomes
from creditml.evaluation.quantiles import sample_rows
from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.evidence import LEAST_SUPPORT
from creditml.optimize.lazy import Lazy

Transform = Literal["none", "standard", "minmax", "rank", "woe"]
CategoryForm = Literal["woe", "one_hot"]


class Style(NamedTuple):
    """What an estimator needs from its columns, and what the user asks for."""

    transform: Transform
    impute: bool  # It cannot take blanks.
    codes: bool  # It can take category codes.
    bins: bool = False  # It bins by itself, and is told of special codes and orders.
    special: Sequence[float] | Mapping[str, Sequence[float]] = ()  # For all columns, or by column.
    ordered: Mapping[str, Sequence[str]] = {}  # The labels of some categorical columns, in order.
    categories: CategoryForm | None = None  # None: codes where it can take them, or else "woe".
    degree: int = 1  # The highest power of a numeric column.
    interactions: bool | Sequence[Sequence[str]] = False  # All products, or those of named columns.
    components: int | float | None = None  # Principal ones: a count, or a share of the variance.
    least_support: int = LEAST_SUPPORT  # The rows that a category or an indicator needs.
    rules: Rules = Rules()  # For the bins of "woe".

    def special_in(self, column: str) -> list[float]:
        if not len(self.special):
            return []
        codes = self.special.get(column, ()) if isinstance(self.special, Mapping) else self.special
        return sorted({float(code) for code in codes})

    def settled(self) -> "Style":
        """With what one setting implies for the others."""
        impute = self.impute or self.components is not None
        as_given = self.transform == "none" and not (impute or self.degree > 1 or self.interactions)
        codes = self.codes and self.transform != "woe" and not (self.categories or self.components)
        return self._replace(impute=impute, codes=codes, bins=self.bins and as_given)


class Training:
    """The training rows, shared by the threads that fit their columns. Every weight is above 0."""

    def __init__(self, target: Floats, weight: Floats, groups: Ints | None) -> None:
        self.target, self.weight, self.groups = target, weight, groups
        self._outcomes: Outcomes | None = None
        self._lock = threading.Lock()  # Python 3.11's cached_property has one for all instances.

    @Lazy
    def sampled(self) -> Ints | slice:
        """Enough rows for quantiles."""
        return sample_rows(len(self.target))

    @property
    def outcomes(self) -> Outcomes:
        with self._lock:
            self._outcomes = self._outcomes or Outcomes.of(self.target, self.weight)
            return self._outcomes
