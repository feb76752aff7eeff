"""Floats as whole numbers in the same order, which compare without a branch or a NaN."""

from creditml.kernels.jit import kernel

MAGNITUDE = 2**63 - 1  # A float's bits, but for its sign.


@kernel(inline=True)
def in_order(bits: int) -> int:
    """From a float's bits to a whole number that sorts as the float does, and back."""
    return bits ^ ((bits >> 63) & MAGNITUDE)
