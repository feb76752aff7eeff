"""Estimators that follow scikit-learn's protocol. They use the features as given."""

from creditml.models.imbalance import Rebalanced
from creditml.models.linear.binary import LogisticRegression, ProbitRegression
from creditml.models.linear.regression import ElasticNet, Lasso, LinearRegression, Ridge
from creditml.models.trees.boosting import GradientBoostingClassifier

__all__ = [
    "ElasticNet",
    "GradientBoostingClassifier",
    "Lasso",
    "LinearRegression",
    "LogisticRegression",
    "ProbitRegression",
    "Rebalanced",
    "Ridge",
]
