"""Models given as a function of their parameters: a curve, a likelihood, or GARCH."""
