"""Validation, searches over hyperparameters and features, and bias-variance diagnostics."""

from creditml.selection.diagnostics import bias_variance, complexity_curve, learning_curve
from creditml.selection.grid import linear_scale, power_scale
from creditml.selection.paths import penalty_path
from creditml.selection.search import search, search_features
from creditml.selection.study import Study

__all__ = [
    "Study",
    "bias_variance",
    "complexity_curve",
    "learning_curve",
    "linear_scale",
    "penalty_path",
    "power_scale",
    "search",
    "search_features",
]
