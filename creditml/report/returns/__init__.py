"""The report on return forecasts."""

from creditml.report.returns.grids import brief_comparison
from creditml.report.returns.sections import content
from creditml.report.returns.words import cautions, verdict

TITLE = "Return-forecast backtest"

__all__ = ["TITLE", "brief_comparison", "cautions", "content", "verdict"]
