"""What classifiers with a margin share: class weights, and probabilities by Platt's method."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from creditml.errors import CreditmlError, listing
from creditml.evaluation.splitters import assign_folds
from creditml.kernels.arrays import Flags, Floats, Ints
from creditml.models.attribution import Scale
from creditml.models.base import Classifier
from creditml.models.calibration import LEAST_SLOPE, platt_line
from creditml.models.inputs import Bounds, Choices

_FOLDS = 5
_ENOUGH_ROWS, _ENOUGH_EVENTS = 2_000, 300  # Held out, for the two numbers of Platt's map.


@dataclass(kw_only=True, repr=False, eq=False)
class MarginClassifier(Classifier):
    class_weight: str | Mapping[Any, float] | None = None
    probability: bool = True
    random_state: int | None = 0

    stored: ClassVar[tuple[str, ...]] = ("classes_", "platt_", "norm_")
    bounds: ClassVar[Mapping[str, Bounds | Choices]] = {
        "random_state": Bounds(0, whole=True, optional=True)
    }

    def check_parameters(self) -> None:
        super().check_parameters()
        if isinstance(self.class_weight, Mapping):
            for label, factor in self.class_weight.items():
                Bounds(0, above=True).check(f"The class_weight of {label!r}", factor)
        else:
            Choices((None, "balanced")).check("class_weight", self.class_weight)

    @property
    def margin_(self) -> float:
        """The width of the margin, 2 / |w|, in the kernel's space."""
        return 2 / self.norm_ if self.norm_ else math.inf

    def margins(self, X: Any) -> Floats:
        """The machine's own value for each row: -1 and 1 at the edges of the margin."""
        raise NotImplementedError

    def decision_function(self, X: Any) -> Floats:
        """The log-odds of the second class, or `margins` where `probability` is false."""
        margins = self.margins(X)
        return self.platt_[0] + self.platt_[1] * margins

    def predict_proba(self, X: Any) -> Floats:
        if not self.probability:
            raise CreditmlError("probability is false, so none was learned. Set it to true.")
        return super().predict_proba(X)

    def score_scale(self) -> Scale:
        return Scale("probability" if self.probability else "margin", self.forecast)

    def forecast(self, X: Any) -> Floats:
        """Without `probability`, the margins, for a caller that calibrates them itself."""
        return super().forecast(X) if self.probability else self.margins(X)

    def predict(self, X: Any) -> np.ndarray:
        if self.probability:
            return super().predict(X)
        second = self.margins(X) >= 0
        return self.classes_[second.astype(int)]

    def _is_sound(self) -> bool:
        return super()._is_sound() and self.platt_.shape == self.classes_.shape == (2,)

    def _class_factors(self, target: Floats, weight: Floats) -> Floats:
        """Each row's class weight."""
        factors = np.ones(2)
        if isinstance(self.class_weight, Mapping):
            labels = self.classes_.tolist()
            for label, factor in self.class_weight.items():
                # The keys of a scenario's table are text, and its classes are 0.0 and 1.0.
                named = [label in (one, str(one), str(one).removesuffix(".0")) for one in labels]
                if not any(named):
                    raise CreditmlError(
                        f"class_weight names {label!r}, but the classes are {listing(labels)}."
                    )
                factors[named] = factor
        elif self.class_weight == "balanced":
            factors = weight.sum() / (2 * _class_totals(target, weight))
        return factors[target.astype(int)]

    def _held_out(self, target: Floats, weight: Floats, groups: Ints | None) -> list[Flags]:
        """As many of five stratified folds as Platt's map needs, or none if a class is too rare."""
        if not self.probability:
            return []
        used = weight > 0
        fold = np.full(len(target), -1)
        groups = None if groups is None else groups[used]
        fold[used] = assign_folds(
            int(used.sum()), target[used], groups, _FOLDS, self.random_state or 0
        )
        held: list[Flags] = []
        for number in range(fold.max() + 1):
            if not _class_totals(target, used & (fold != number)).all():
                return []
            held.append(fold == number)
            counts = _class_totals(target, used & (fold <= number))
            if counts.sum() >= _ENOUGH_ROWS and counts.min() >= _ENOUGH_EVENTS:
                break
        return held

    def _fit_platt(
        self, held: list[Flags], margins: list[Floats], target: Floats, weight: Floats
    ) -> None:
        """`margins` are every row's: from the fit without each held fold, then the full fit."""
        self.platt_ = np.array([0.0, 1.0])
        self.norm_: float
        if not self.probability:
            return
        held = held or [weight > 0]
        rows = np.concatenate([np.flatnonzero(fold) for fold in held])
        values = np.concatenate([each[fold] for fold, each in zip(held, margins, strict=False)])
        totals, events, weight = _class_totals(target, weight), target[rows], weight[rows]
        # The held rows stand for all, and class weights play no part, so the base rate is true.
        weight = weight * (totals / _class_totals(events, weight))[events.astype(int)]
        # Platt's targets, a little short of 0 and 1, keep a few separable rows from certainty.
        doubt = 1 / (_class_totals(events, np.ones(len(rows)))[events.astype(int)] + 2)
        self.platt_ = platt_line(values, np.abs(events - doubt), weight, LEAST_SLOPE)


def _class_totals(target: Floats, weight: Floats | Flags) -> Floats:
    return np.bincount(target.astype(int), weight, minlength=2).astype(float)
