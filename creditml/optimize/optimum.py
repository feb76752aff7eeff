"""What every optimizer returns."""

from dataclasses import dataclass

from creditml.kernels.arrays import Floats


@dataclass(frozen=True)
class Optimum:
    estimate: Floats
    converged: bool
    trace: Floats  # The objective at the start, and after each step, epoch or generation.
