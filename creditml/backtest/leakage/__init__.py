"""The leakage audit: evidence that a column was recorded after the outcome."""
