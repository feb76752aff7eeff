"""The model kinds that a scenario can name."""

from creditml.models import boosting, column, logistic
from creditml.models.kind import Kind

KINDS: dict[str, Kind] = {
    "logistic": logistic.KIND,
    "boosting": boosting.KIND,
    "column": column.KIND,
}
