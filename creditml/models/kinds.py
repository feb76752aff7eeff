"""The model kinds that a scenario can name."""

from creditml.models import column
from creditml.models.kind import Kind
from creditml.models.linear import binary, regression
from creditml.models.trees import boosting

KINDS: dict[str, Kind] = {
    "ols": regression.OLS,
    "ridge": regression.RIDGE,
    "lasso": regression.LASSO,
    "elastic_net": regression.ELASTIC_NET,
    "logistic": binary.LOGISTIC,
    "probit": binary.PROBIT,
    "boosting": boosting.KIND,
    "column": column.KIND,
}
