"""The points scorecard: binned columns, a logit on their evidence, and the table of points."""
