"""Evidence from where a column comes from: the label's own inputs, and dates after the row's."""

import numpy as np
import polars as pl

from creditml.backtest.leakage.signs import Sign
from creditml.data.schema import trace
from creditml.scenario.scenario import Scenario

_SHARE_LATER = 0.01
_TERMS, _SHARE_ON_TERMS = 8, 0.95


def origins(name: str, scenario: Scenario) -> list[str]:
    """A column, and all that it is derived from."""
    derive, sources = trace([name], scenario.derive)
    return list(dict.fromkeys([name, *derive, *sources]))


def find_label_input(name: str, scenario: Scenario) -> Sign | None:
    """The row's date and term enter a label too, and a snapshot's own status is known."""
    harmless = {one for known in scenario.timing_columns() for one in origins(known, scenario)}
    for label, key in scenario.label_columns().items():
        inputs = origins(label, scenario)
        for origin in origins(name, scenario):
            if origin in inputs and origin not in harmless:
                subject = "it" if origin == name else f"its source {origin!r}"
                return Sign("label input", f"{subject} is an input to {key}")
    return None


def find_later_dates(dates: pl.Series, own: pl.Series, subject: str = "it") -> Sign | None:
    """Dates after the rows' `own`, unless they were scheduled."""
    later = int((dates > own).sum())
    if later <= _SHARE_LATER * dates.count() or is_scheduled(dates, own):
        return None
    evidence = f"{subject} is later than {own.name!r} in {later:,} of {len(dates):,} rows"
    return Sign("later date", evidence)


def is_scheduled(dates: pl.Series, own: pl.Series) -> bool:
    """Whether nearly every row's date is one of a few terms after its own, as a maturity is."""
    months = (dates - own).dt.total_days().drop_nulls().to_numpy() / 30.44
    counts = np.unique(months[months >= 0].round(), return_counts=True)[1]
    return bool(np.sort(counts)[-_TERMS:].sum() >= _SHARE_ON_TERMS * len(dates))
