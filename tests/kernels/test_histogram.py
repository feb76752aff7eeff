import numpy as np
import pytest

from creditml.kernels.binning import BINS
from creditml.kernels.histogram import (
    STRIDE,
    fill_histogram,
    pack,
    partition,
    unpack,
)


@pytest.mark.parametrize("columns", [1, 8, 23, 77])
@pytest.mark.parametrize("count", [0, 1, 600, 1103])
def test_cells_hold_the_sums_of_their_rows(columns, count):
    random = np.random.default_rng(0)
    bins = random.integers(0, BINS, (1500, columns), np.uint8)
    gradient, hessian = random.integers(-(10**6), 10**6, 1500), random.integers(0, 10**6, 1500)
    rows = random.permutation(1500)[:count].astype(np.uint32)
    cells = np.ones(columns * STRIDE, np.int64)

    fill_histogram(bins, (0, columns), (gradient << 32) + hessian, rows, cells)

    for found, values in ((cells >> 32, gradient), (cells & 0xFFFFFFFF, hessian)):
        expected = [np.bincount(column, values[rows], STRIDE) for column in bins[rows].T]
        np.testing.assert_array_equal(found, np.concatenate(expected))


@pytest.mark.parametrize("span", [(3, 3), (3, 10), (5, 50)])
def test_only_the_columns_of_the_span_are_written(span):
    bins = np.random.default_rng(0).integers(0, BINS, (30, 52), np.uint8)
    packed, rows = np.arange(30), np.arange(30, dtype=np.uint32)
    whole, part = np.full((2, 52, STRIDE), -1)

    fill_histogram(bins, (0, 52), packed, rows, whole.ravel())
    fill_histogram(bins, span, packed, rows, part.ravel())

    whole[: span[0]] = whole[span[1] :] = -1
    np.testing.assert_array_equal(part, whole)


@pytest.mark.parametrize("pair", [(-(2**31) + 1, 2**32 - 1), (2**31 - 1, 2**32 - 1), (-1, 0)])
def test_the_largest_sums_survive_packing(pair):
    assert unpack(pack(*map(float, pair))) == pair


@pytest.mark.parametrize("share", [0, 0.3, 1])
@pytest.mark.parametrize("count", [0, 1, 400])
def test_partition_keeps_the_order_on_each_side(share, count):
    random = np.random.default_rng(0)
    column = random.integers(0, BINS, 500, np.uint8)
    right = (random.random(BINS) < share).astype(np.uint8)
    rows = random.permutation(500)[:count].astype(np.uint32)
    goes = right[column[rows]] == 1
    expected = np.append(rows[~goes], rows[goes])

    assert partition(column, right, rows, np.empty_like(rows)) == np.sum(~goes)
    np.testing.assert_array_equal(rows, expected)
