"""The report on a loan book."""

from creditml.report.loans.grids import brief_comparison
from creditml.report.loans.sections import content
from creditml.report.loans.words import cautions, verdict

TITLE = "Loan-default backtest"

__all__ = ["TITLE", "brief_comparison", "cautions", "content", "verdict"]
