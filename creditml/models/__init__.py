"""Estimators that follow scikit-learn's protocol. They use the features as given."""

from creditml.models.boosting import GradientBoostingClassifier
from creditml.models.logistic import LogisticRegression

__all__ = ["GradientBoostingClassifier", "LogisticRegression"]
