"""Loan-default classification: labels, default models, metrics and decisions."""
