"""Crossover and mutation of real genes."""

from creditml.kernels.arrays import Floats, Ints
from creditml.kernels.jit import kernel

DRAWS = 5  # The uniform numbers that a child needs, beside one for each gene.


@kernel()
def breed_reals(
    members: Floats, mates: Ints, low: Floats, high: Floats, draws: Floats, children: Floats
) -> None:
    """Overwrite `children` with one child for each member and its mate."""
    size, width = members.shape
    for row in range(size):
        first, second = int(draws[row, 0] * size), int(draws[row, 1] * size)
        reach, sure = 0.4 + 0.6 * draws[row, 2], int(draws[row, 3] * width)
        # Changing all genes follows slanted valleys. Changing few escapes from local minima.
        share = 1.0 if draws[row, 4] < 0.6 else 0.1
        for gene in range(width):
            own = value = members[row, gene]
            if gene == sure or draws[row, DRAWS + gene] < share:
                spread = members[first, gene] - members[second, gene]
                value += reach * (members[mates[row], gene] - own + spread)
            inside = min(max(value, low[gene]), high[gene])
            # Halfway to a bound that was crossed, so that the population does not pile up on it.
            children[row, gene] = value if inside == value else (own + inside) / 2
