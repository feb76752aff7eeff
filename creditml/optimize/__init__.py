"""Optimizers, as loss x penalty x solver. The losses are kernels."""

from creditml.optimize.climbing import hill_climb
from creditml.optimize.descent import gradient_descent
from creditml.optimize.evolution import Gene, genetic
from creditml.optimize.marquardt import levenberg_marquardt
from creditml.optimize.optimum import Optimum

__all__ = ["Gene", "Optimum", "genetic", "gradient_descent", "hill_climb", "levenberg_marquardt"]
