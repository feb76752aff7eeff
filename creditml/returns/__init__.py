"""Stock returns: one time series, or a panel of stocks."""
