"""Estimators that follow scikit-learn's protocol. They use the features as given."""

from creditml.models.blend import BlendClassifier, BlendRegressor
from creditml.models.imbalance import Rebalanced
from creditml.models.linear.binary import LogisticRegression, ProbitRegression
from creditml.models.linear.regression import ElasticNet, Lasso, LinearRegression, Ridge
from creditml.models.neighbors import KNeighborsClassifier, KNeighborsRegressor
from creditml.models.network.estimators import MLPClassifier, MLPRegressor
from creditml.models.parametric.curve import NonlinearLeastSquares
from creditml.models.parametric.garch import GARCH
from creditml.models.parametric.likelihood import MaximumLikelihood
from creditml.models.scorecard.estimator import Scorecard
from creditml.models.svm.linear import LinearSVC
from creditml.models.svm.machines import SVC, SVR
from creditml.models.trees.adaboost import AdaBoostClassifier, AdaBoostRegressor
from creditml.models.trees.boosting import GradientBoostingClassifier, GradientBoostingRegressor
from creditml.models.trees.forest import (
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
)
from creditml.models.trees.tree import DecisionTreeClassifier, DecisionTreeRegressor

__all__ = [
    "GARCH",
    "SVC",
    "SVR",
    "AdaBoostClassifier",
    "AdaBoostRegressor",
    "BaggingClassifier",
    "BaggingRegressor",
    "BlendClassifier",
    "BlendRegressor",
    "DecisionTreeClassifier",
    "DecisionTreeRegressor",
    "ElasticNet",
    "GradientBoostingClassifier",
    "GradientBoostingRegressor",
    "KNeighborsClassifier",
    "KNeighborsRegressor",
    "Lasso",
    "LinearRegression",
    "LinearSVC",
    "LogisticRegression",
    "MLPClassifier",
    "MLPRegressor",
    "MaximumLikelihood",
    "NonlinearLeastSquares",
    "ProbitRegression",
    "RandomForestClassifier",
    "RandomForestRegressor",
    "Rebalanced",
    "Ridge",
    "Scorecard",
]
