"""Fitted transforms: scaling, ranks, weight of evidence, imputation and category codes."""
