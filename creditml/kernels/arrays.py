"""Array types, and the boundary that keeps each kernel to few compiled signatures."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
RowList = NDArray[np.uint32]

# In a kernel, int(0) is a literal and int(unsigned) stays unsigned, and Numba would compile a
# callee again for either. This cast gives the one integer type.
int64: Callable[[Any], int] = cast(Any, np.int64)


def frozen(values: ArrayLike, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A read-only, contiguous view (by row or by column), copied only when it must be.

    Numba compiles again for a read-only array, as Polars returns. Making every array that comes
    from outside read-only costs nothing, where making it writable would copy.
    """
    array = np.asarray(values, dtype=dtype)
    view = (array if array.flags.forc else np.ascontiguousarray(array)).view()
    view.flags.writeable = False
    return view
