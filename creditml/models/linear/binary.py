"""The logit and the probit, by maximum likelihood."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from creditml.kernels.arrays import Floats
from creditml.kernels.losses import LogLoss, Loss, ProbitLoss
from creditml.kernels.maths import fill_normal_probabilities
from creditml.models.attribution import Scale
from creditml.models.base import Classifier, Label
from creditml.models.kind import Kind, Size
from creditml.models.linear.base import LinearModel
from creditml.models.linear.design import Design
from creditml.models.linear.problem import Problem
from creditml.models.odds import logistic


@dataclass(kw_only=True, repr=False, eq=False)
class _BinaryModel(LinearModel, Classifier):
    l1: float = 0.0
    l2: float = 0.0

    loss: ClassVar[Loss]
    stored = (*LinearModel.stored, "classes_")

    def decision_function(self, X: Any) -> Floats:
        """Each row's linear score, which rises with the probability of the second class."""
        return self._scores(X)

    def _problem(self, design: Design) -> Problem:
        return Problem(design, self.loss)

    def _fit_statistics(self, problem: Problem, loss: float, parameters: int) -> dict[str, Any]:
        return {"pseudo_R2": 1 - loss / problem.null[1]}

    def _set_estimate(self, estimate: Floats) -> None:
        self.intercept_, self.coef_ = estimate[:1], estimate[None, 1:]


class LogisticRegression(_BinaryModel):
    """The loss is the negative log-likelihood, and `coef_` (1 x terms) is in log-odds per unit.

    `LinearModel` explains the parameters and the fitted attributes.
    """

    title = "Logit"
    loss = LogLoss()

    def score_scale(self) -> Scale:
        return Scale("log-odds", self.decision_function, logistic)

    def _coefficients(self, labels: list[Label]) -> dict[str, Any]:
        table = super()._coefficients(labels)
        with np.errstate(over="ignore"):
            return table | {"odds_ratio": np.exp(table["coefficient"]), "note": table.pop("note")}


class ProbitRegression(_BinaryModel):
    """The probability of the second class is the normal distribution function of the score.

    `LinearModel` explains the parameters and the fitted attributes.
    """

    title = "Probit"
    loss = ProbitLoss()

    def predict_proba(self, X: Any) -> Floats:
        return _normal_probabilities(self._scores(X))

    def score_scale(self) -> Scale:
        return Scale("probits", self._scores, lambda z: _normal_probabilities(z)[:, 1])


def _normal_probabilities(scores: Floats) -> Floats:
    """Rows x 2: the probabilities of class 0 and class 1, from probits."""
    fill_normal_probabilities(scores, out := np.empty((len(scores), 2)))
    return out


def _search(variance: float) -> Any:
    """A penalty of k / rows is a normal prior on each coefficient with variance 1 / (2k)."""

    def grid(size: Size) -> dict[str, list[Any]]:
        strengths = np.array([30, 10, 2, 0.2]) / variance
        return {"l2": [float(f"{strength / size.rows:.2g}") for strength in strengths]}

    return grid


LOGISTIC = Kind({"binary": LogisticRegression}, transform="rank", search=_search(1), opacity=2)
# At the default rates of loan books, a probit's coefficients are about half a logit's.
PROBIT = Kind({"binary": ProbitRegression}, transform="rank", search=_search(1 / 4), opacity=2)
