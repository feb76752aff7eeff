import numpy as np
import pytest

from creditml.kernels.binning import BINS
from creditml.kernels.tally import TALLY_ROOM, clean_slate, tally_column


@pytest.mark.parametrize("bins", [3, 64, 130, BINS])
@pytest.mark.parametrize("count", [2, 50, 3000])
def test_a_tally_holds_the_blanks_and_the_bins_in_use(bins, count):
    random = np.random.default_rng(0)
    column, packed = random.integers(0, bins, (3000, 2), np.uint8)[:, 0], np.arange(1, count + 1)
    rows = random.permutation(3000)[:count].astype(np.uint32)
    slate, out = clean_slate(), np.empty((3, TALLY_ROOM), np.int64)

    cells, counts, found = out[:, : tally_column(column, packed, rows, True, slate, out)]

    np.testing.assert_array_equal(found, np.union1d(0, column[rows]))
    np.testing.assert_array_equal(cells, np.bincount(column[rows], packed)[found])
    np.testing.assert_array_equal(counts, np.bincount(column[rows])[found])
    assert not np.any(slate)
