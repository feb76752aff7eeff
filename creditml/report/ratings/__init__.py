"""The report on a list of issuers."""

from creditml.report.ratings.grids import brief_comparison
from creditml.report.ratings.sections import content
from creditml.report.ratings.words import cautions, verdict

TITLE = "Implied ratings"

__all__ = ["TITLE", "brief_comparison", "cautions", "content", "verdict"]
