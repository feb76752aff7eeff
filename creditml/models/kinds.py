"""The model kinds that a scenario can name."""

from creditml.models import blend, column, neighbors
from creditml.models.kind import Kind
from creditml.models.linear import binary, regression
from creditml.models.network import kind as network
from creditml.models.scorecard import estimator as scorecard
from creditml.models.svm import machines
from creditml.models.trees import adaboost, boosting, forest, tree

KINDS: dict[str, Kind] = {
    "ols": regression.OLS,
    "ridge": regression.RIDGE,
    "lasso": regression.LASSO,
    "elastic_net": regression.ELASTIC_NET,
    "logistic": binary.LOGISTIC,
    "probit": binary.PROBIT,
    "scorecard": scorecard.KIND,
    "tree": tree.KIND,
    "bagging": forest.BAGGING,
    "forest": forest.FOREST,
    "adaboost": adaboost.KIND,
    "boosting": boosting.KIND,
    "knn": neighbors.KIND,
    "svm": machines.KIND,
    "neural_net": network.KIND,
    "blend": blend.KIND,
    "column": column.KIND,
}
