"""Agency ratings: scales, the default models, implied ratings and disagreements."""
