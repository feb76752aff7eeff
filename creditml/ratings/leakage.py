"""The leakage audit of a list of ratings."""

import polars as pl

from creditml.backtest.leakage.audit import Audit, audit_columns
from creditml.backtest.leakage.evidence import Outcome
from creditml.backtest.leakage.signs import Words
from creditml.backtest.sample import Sample
from creditml.backtest.table import Table
from creditml.data.words import mentions
from creditml.scenario.ratings import RatingScenario

AGENCY = r"agency|agencies|rater|cra|nrsro|rated by|rating (source|provider)"
_RATING = (
    r"ratings?|notch\w*|investment ?grade|(credit|letter) grade|ig|junk|speculative|high yield"
)
_IMPLAUSIBLE_AUC = 0.985


def rating_named(name: str) -> str | None:
    """What a column holds, if its name is that of something made from a rating."""
    return "a rating" if mentions(name, _RATING) and not mentions(name, AGENCY) else None


def audit_ratings(scenario: RatingScenario, table: Table, sample: Sample) -> Audit:
    """A column may mark either side of the boundary, so both are searched."""
    outcomes = [
        Outcome(Words("ratings", "are investment grade"), sample.target > 0),
        Outcome(Words("ratings", "are below investment grade"), sample.target == 0),
    ]
    return audit_columns(scenario, table, sample, outcomes, rating_named)


def leakage_notes(audit: Audit, metrics: pl.DataFrame) -> list[str]:
    """The audit's notes, led by a warning if the columns together did too well to believe."""
    pooled = metrics.filter(period="all", sample="test", metric="auc")
    beyond = pooled.filter(pl.col("value") >= _IMPLAUSIBLE_AUC).sort("value", maintain_order=True)
    warnings = [
        f"This result is implausible: {best['model']} has a test AUC of {best['value']:.3f}, and "
        f"ratios rarely give {_IMPLAUSIBLE_AUC}. Suspect a column made from the rating, or an "
        f"issuer on both sides of a split. Start with {audit.strongest()}."
        for best in beyond.tail(1).to_dicts()
    ]
    return warnings + audit.notes()
