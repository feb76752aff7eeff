"""Files and frames to a typed Polars table."""
