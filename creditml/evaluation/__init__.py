"""Splitters, metrics, statistical tests and threshold costs."""
