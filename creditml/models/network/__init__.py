"""Neural networks: their inputs, their shape, their training, and the estimators."""
