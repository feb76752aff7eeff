"""Scoring new rows with a saved model."""
