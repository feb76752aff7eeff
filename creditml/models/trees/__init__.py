"""Trees on byte bins: alone, averaged and boosted."""
