"""A fit as a table that people read."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from creditml.kernels.arrays import Floats

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Summary:
    """Print it, or read `facts` and `to_frame()`."""

    title: str
    facts: Mapping[str, Any]
    columns: Mapping[str, Any]
    notes: Sequence[str] = ()

    def to_frame(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame(dict(self.columns), nan_to_null=True)

    def __repr__(self) -> str:
        columns = []
        for name, values in self.columns.items():
            cells = [name.replace("_", " "), *map(_shown, values)]
            align = str.ljust if all(isinstance(value, str) for value in values) else str.rjust
            width = max(map(len, cells))
            columns.append([align(cell, width) for cell in cells])
        head, *rows = ("  ".join(cells).rstrip() for cells in zip(*columns, strict=True))
        facts = [f"  {name.replace('_', ' ')}: {_shown(fact)}" for name, fact in self.facts.items()]
        return "\n".join([self.title, *facts, "", head, "-" * len(head), *rows, *self.notes])


def coefficient_tests(
    terms: Sequence[str], estimates: Floats, errors: Floats, freedom: float | None = None
) -> dict[str, Any]:
    """Each estimate with its two-sided test against zero and its 95% limits.

    The statistic is Student's t with `freedom` degrees of freedom, or else normal.
    """
    from scipy.special import stdtr, stdtrit

    freedom = np.inf if freedom is None else freedom
    with np.errstate(all="ignore"):  # An exact fit has errors of zero.
        statistic, reach = estimates / errors, stdtrit(freedom, 0.975) * errors
    return {
        "term": list(terms),
        "coefficient": estimates,
        "standard_error": errors,
        "statistic": statistic,
        "p_value": 2 * stdtr(freedom, -np.abs(statistic)),
        "low": estimates - reach,
        "high": estimates + reach,
    }


def information_criteria(log_likelihood: float, parameters: int, rows: int) -> dict[str, float]:
    return {
        "log_likelihood": log_likelihood,
        "AIC": 2 * parameters - 2 * log_likelihood,
        "BIC": parameters * math.log(rows) - 2 * log_likelihood,
    }


def _shown(value: Any) -> str:
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    if isinstance(value, float):
        return "n/a" if np.isnan(value) else f"{value:.6g}"
    return "n/a" if value is None else str(value)
