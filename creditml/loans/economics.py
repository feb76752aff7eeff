"""What each loan earns if it is approved."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from creditml.backtest.sample import Sample
from creditml.backtest.table import at_rows
from creditml.data import values
from creditml.kernels.arrays import Flags, Floats
from creditml.loans.labels import LoanLabels
from creditml.loans.lending import read_cost
from creditml.scenario.loans import Costs


@dataclass(frozen=True)
class Economics:
    """One element for each row of the sample. Money is weighted."""

    # "profit" is assumed, from lgd and margin. "cash" is realised, and 0 where it is not known.
    earnings: dict[str, Floats]
    has_cash: Flags
    bad_later: Flags
    columns: dict[str, Floats]  # The cost columns, by name.
    exposure: Floats | float = 1.0  # Not weighted.


def read_economics(
    costs: Costs | None, frame: pl.DataFrame, sample: Sample, labels: LoanLabels
) -> Economics:
    rows, earnings, columns = sample.row, {}, {}
    has_cash = np.zeros(len(rows), bool)

    def cost(key: str) -> Floats | float:
        given: float | str = getattr(costs, key)
        if not isinstance(given, str):
            return given
        checked = read_cost(at_rows(frame[given], rows), rows, key)
        feature = sample.columns.get(given)  # The same numbers, which need no second copy.
        columns[given] = feature if isinstance(feature, np.ndarray) else checked
        return columns[given]

    exposure = cost("exposure") if costs else 1.0
    if costs and costs.lgd is not None:
        share = np.where(sample.target > 0, -cost("lgd"), cost("margin"))
        earnings["profit"] = sample.weight * exposure * share
    if costs and costs.realised:
        has_cash = labels.closed[rows]
        column = frame[costs.realised].gather(rows[has_cash])
        cash = np.zeros(len(rows))
        cash[has_cash] = values.to_numbers(column, rows[has_cash])
        rule = "costs.realised needs the net cash of every closed loan."
        values.refuse(column, np.isnan(cash[has_cash]), rows[has_cash], rule)
        earnings["cash"] = sample.weight * cash
    return Economics(earnings, has_cash, labels.bad_later[rows], columns, exposure)
