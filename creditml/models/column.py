"""An existing score, as a model to compare with."""

from typing import Any, Self

import numpy as np

from creditml.errors import CreditmlError
from creditml.evaluation.quantiles import distribution
from creditml.kernels.arrays import Floats
from creditml.models.base import Classifier
from creditml.models.kind import Kind
from creditml.models.linear.binary import LogisticRegression

_SMALLEST_SHARE = 1e-6
_FENCE, _BEYOND = 3.0, 0.5  # In spreads from the median: where outliers start, and their room.


class ColumnScore(Classifier):
    """Turns one column into a probability, keeping its order (or reversing it, for a credit score).

    Calibration is a logit on the column, or on its log-odds if all training values lie in 0 to 1.
    Outliers are drawn in, in order, or one could set the slope and reverse the rest. Blanks get a
    level of their own. Without `calibrate`, the column is the probability itself.
    """

    stored = ("scaling_", "coefficients_", "is_share_", "classes_")
    takes_blanks = True

    def __init__(self, *, calibrate: bool = True) -> None:
        self.calibrate = calibrate

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        values = self._training_matrix(X)[:, 0]
        # A column taken as it is learns nothing, so rows of one class will do.
        alike = not self.calibrate and np.unique(y).tolist() in ([0], [1])
        outcomes = ([0.0, 1.0], None, 2) if alike else (y, sample_weight, len(values))
        target, weight = self._outcomes(*outcomes)
        self.is_share_ = not np.any((values < 0) | (values > 1))
        self.scaling_, self.coefficients_ = np.array([0.0, 1.0]), np.zeros(3)
        if not self.calibrate:
            return self
        spread = distribution(self._stretch(values), weight)
        if len(spread.values) > 1:
            at = spread.values[np.searchsorted(spread.shares, [0.1, 0.25, 0.5, 0.75, 0.9])]
            gaps = np.abs(spread.values - at[2])
            width = (at[3] - at[1]) or (at[4] - at[0]) or np.median(gaps[gaps > 0])
            self.scaling_ = np.array([at[2], width])
        # A weak prior, so that a handful of blanks with no default do not get a PD of zero.
        logit = LogisticRegression(l2=0.05 / len(values), standard_errors=False)
        logit.fit(self._terms(values), target, weight)
        self.coefficients_ = np.append(logit.intercept_, logit.coef_)
        return self

    def predict_proba(self, X: Any) -> Floats:
        if self.calibrate:
            return super().predict_proba(X)
        values = self._scoring_matrix(X)[:, 0]
        if np.isnan(values).any():
            raise CreditmlError(
                "the column holds nan (a blank), but with no calibration every row needs a PD. "
                "Fill in the blanks, or leave those rows out."
            )
        wrong = (values < 0) | (values > 1)
        if wrong.any():
            raise CreditmlError(
                f"the column holds {values[wrong][0]:g}, but with no calibration every value must "
                "be a probability from 0 to 1. Divide percentages by 100, or let it be calibrated."
            )
        return np.column_stack([1 - values, values])

    def decision_function(self, X: Any) -> Floats:
        if not self.calibrate:
            return self._stretch(self.forecast(X))
        scaled, blank = self._terms(self._scoring_matrix(X)[:, 0]).T
        intercept, slope, blank_shift = self.coefficients_
        return np.asarray(intercept + slope * scaled + blank_shift * blank)

    def _stretch(self, values: Floats) -> Floats:
        if not self.is_share_:
            return values
        inside = np.clip(values, _SMALLEST_SHARE, 1 - _SMALLEST_SHARE)
        return np.log(inside / (1 - inside)) + (values - inside)  # Strictly rising past the ends.

    def _terms(self, values: Floats) -> Floats:
        blank = np.isnan(values)
        scaled = (self._stretch(values) - self.scaling_[0]) / self.scaling_[1]
        inside = np.clip(scaled, -_FENCE, _FENCE)
        scaled = inside + _BEYOND * (1 - 1 / (1 + np.log1p(np.abs(scaled - inside)))) * np.sign(
            scaled
        )
        return np.array([np.where(blank, 0.0, scaled), blank]).T

    def _is_sound(self) -> bool:
        return self.scaling_.shape == (2,) and self.coefficients_.shape == (3,)


KIND = Kind({"binary": ColumnScore}, reads_one_column=True, opacity=1)
