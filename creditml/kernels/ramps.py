"""A row's way into a network: clipped straight lines, from double precision to single."""

from typing import Any

from llvmlite import ir
from numba import types

from creditml.kernels.arrays import Floats, Singles
from creditml.kernels.intrinsics import address_of, operation, prefetch
from creditml.kernels.jit import kernel
from creditml.kernels.quads import QUAD, every, load, load_tile, total


@operation
def _store_clipped(_: Any, array: Any, flat_index: Any, quad: Any, low: Any, high: Any) -> Any:
    """Store a quad as singles, each kept from `low` to `high`. NaN becomes `low`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        value, singles = arguments[2], ir.VectorType(ir.FloatType(), QUAD)
        for comparison, limit in zip("><", arguments[3:], strict=True):
            value = builder.select(builder.fcmp_ordered(comparison, value, limit), value, limit)
        address = address_of(context, builder, signature, arguments)
        pointer = builder.bitcast(address, singles.as_pointer())
        builder.store(builder.fptrunc(value, singles), pointer, align=4)

    return types.void(array, types.int64, quad, low, high), generate


@kernel(inline=True)
def fill_ramps(values: Floats, ramps: Floats, out: Singles, coming: Floats) -> float:
    """Overwrite `out` with the `values` on their ramps, while fetching as many of `coming`.

    The lines of `ramps` are origins, slopes, lows and highs, for at least a quad of values.
    If the result is finite, all those values are.
    """
    count, sums = ramps.shape[1], every(0.0)
    for start in range(0, count, QUAD):
        at = min(start, count - QUAD)  # The last two quads may overlap.
        prefetch(coming, at)
        origin, slope, low, high = load_tile(ramps, at, count)
        given = load(values, at)
        _store_clipped(out, at, (given - origin) * slope, low, high)
        sums = sums + given
    return float(total(sums))
