"""Shared parts of the classifier kernels: gathering a subset's columns, and its Gram matrix.

Before a Gram matrix is computed, values are rounded to a grid of about float32 resolution, on which
every sum of products is exact in float64. A Gram matrix updated from that of a base subset is
therefore bit-identical to one computed from scratch, and ties resolve the same way.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    CACHE_LINE_BYTES,
    SIMD_WIDTH,
    TILE_WIDTH,
    allocate_aligned,
    broadcast_scalar,
    inner_kernel,
    load_vector,
    pad_length,
    prefetch_cache_line,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.models.algebra import TILE_ROWS, BlockBounds, add_column_products

_FLOAT64_FRACTION_BITS, _FLOAT32_PRECISION = 52, 24
# `gather_columns` prefetches this many float32 values of a later column, one cache line at a time.
_MAX_PREFETCH_ROWS, _PREFETCH_STRIDE = 1024, CACHE_LINE_BYTES // np.dtype(np.float32).itemsize


class KernelInputs(NamedTuple):
    """The arguments that all classifier kernels share."""

    columns: NDArray[np.float32]
    exponents: Ints
    # The fields of FoldData.
    train_rows: Ints
    class_bounds: Ints
    sample_weight: Floats
    query_rows: Ints
    # The fields of Subsets, and the size of the largest subset.
    subset_columns: Ints
    subset_starts: Ints
    max_subset_size: int
    # If `base_gram` is not empty, the subsets are columns added to (`change_sign` 1) or removed
    # from (-1) a base subset. It holds the base's Gram matrix, then a row of squared norms.
    base_gram: Floats
    base_size: int
    change_sign: int
    # 0 to derive the grid from each subset.
    rounding_offset: float
    scratch: Ints


def round_to_grid(values: Floats, rounding_offset: float) -> Floats:
    """Round `values` as `gather_columns` does. A `rounding_offset` of 0 leaves them unchanged."""
    return values + rounding_offset - rounding_offset


@kernel()
def compute_grid_offset(exponent: int, n_columns: int) -> float:
    """Return the constant c for which `x + c - c` rounds any `|x| < 2**exponent` to the grid."""
    bit_length = 0
    while n_columns >> bit_length:
        bit_length += 1
    return math.ldexp(
        1.5, _FLOAT64_FRACTION_BITS + exponent + (bit_length + 1) // 2 - _FLOAT32_PRECISION
    )


@inner_kernel
def get_row_layout(inputs: KernelInputs) -> tuple[int, int, int]:
    """Return (n_train, query_start, query_stop), the layout of a gathered column.

    A gathered column holds the training rows' values from index 0 and the query rows' values from
    `query_start`. Both parts are padded with zeros, the second up to `query_stop`.
    """
    query_start = pad_length(len(inputs.train_rows), SIMD_WIDTH)
    return (
        len(inputs.train_rows),
        query_start,
        pad_length(query_start + len(inputs.query_rows), TILE_WIDTH),
    )


@inner_kernel
def get_subset_size(inputs: KernelInputs, subset_index: int) -> int:
    """Return the number of columns of subset `subset_index`, including the base subset's."""
    return int(
        inputs.base_size
        + inputs.change_sign
        * (inputs.subset_starts[subset_index + 1] - inputs.subset_starts[subset_index])
    )


@inner_kernel
def gather_columns(inputs: KernelInputs, subset_index: int, use_grid: bool, x: Floats) -> int:
    """Copy the columns of subset `subset_index` into the rows of `x` and return their count.

    Each column is shifted by the median of three of its training values. The classifiers are
    translation-invariant, and the shift restores the zeros of a sparse column that was centered.
    """
    column_indices = inputs.subset_columns[
        inputs.subset_starts[subset_index] : inputs.subset_starts[subset_index + 1]
    ]
    n_train, query_start, query_stop = get_row_layout(inputs)
    rounding_offset = inputs.rounding_offset
    if use_grid and not rounding_offset:
        max_exponent = inputs.exponents[column_indices[0]]
        for column in column_indices:
            max_exponent = max(max_exponent, inputs.exponents[column])
        rounding_offset = compute_grid_offset(max_exponent, len(column_indices))
    columns, train_rows, query_rows = inputs.columns, inputs.train_rows, inputs.query_rows
    for index in range(len(column_indices)):
        if index + 2 < len(column_indices):
            for offset in range(0, min(columns.shape[1], _MAX_PREFETCH_ROWS), _PREFETCH_STRIDE):
                prefetch_cache_line(columns, column_indices[index + 2], offset)
        source, destination = columns[column_indices[index]], x[index]
        a, b, c = (
            source[train_rows[0]],
            source[train_rows[n_train // 2]],
            source[train_rows[n_train - 1]],
        )
        origin = max(min(a, b), min(max(a, b), c)) + rounding_offset
        for offset in (
            query_start - SIMD_WIDTH,
            query_stop - TILE_WIDTH,
            query_stop - SIMD_WIDTH,
            query_stop,
        ):
            store_vector(0.0, destination, offset)
        for row in range(n_train):
            destination[row] = source[np.uint64(train_rows[row])] + rounding_offset - origin
        destination = destination[query_start:]
        for row in range(len(query_rows)):
            destination[row] = source[np.uint64(query_rows[row])] + rounding_offset - origin
    return len(column_indices)


@inner_kernel
def compute_gram_block(
    inputs: KernelInputs, x: Floats, n_columns: int, block: BlockBounds, out: Floats
) -> None:
    """Store in `out` the `block` of the Gram matrix between training rows and all rows."""
    row_start, row_stop, column_start, column_stop = block
    base_gram = inputs.base_gram
    for row in range(row_start, pad_length(row_stop, TILE_ROWS)):
        store_vector(0.0, out, row - row_start, column_stop - column_start)
        for offset in range(
            column_start, column_stop if len(base_gram) else column_start, SIMD_WIDTH
        ):
            store_vector(
                load_vector(base_gram, row, offset), out, row - row_start, offset - column_start
            )
    add_column_products(
        x, n_columns, block, float(inputs.change_sign), not len(base_gram), inputs.scratch, out
    )


@inner_kernel
def compute_squared_norms(inputs: KernelInputs, x: Floats, n_columns: int, out: Floats) -> None:
    """Store the squared norm of each training and query row in `out`."""
    base_gram, sign = inputs.base_gram, float(inputs.change_sign)
    for offset in range(0, get_row_layout(inputs)[2] + SIMD_WIDTH, SIMD_WIDTH):
        sums = (
            load_vector(base_gram, len(base_gram) - 1, offset)
            if len(base_gram)
            else broadcast_scalar(0.0)
        )
        for row in range(n_columns):
            sums += sign * load_vector(x, row, offset) * load_vector(x, row, offset)
        store_vector(sums, out, offset)


@kernel()
def compute_base_gram(inputs: KernelInputs) -> Floats:
    """Return the `base_gram` of the only subset in `inputs`."""
    n_train, query_start, query_stop = get_row_layout(inputs)
    x = allocate_aligned(inputs.max_subset_size, query_stop)
    base_gram: Floats = allocate_aligned(query_start + 1, query_stop)
    gather_columns(inputs, 0, True, x)
    compute_gram_block(inputs, x, inputs.max_subset_size, (0, n_train, 0, query_stop), base_gram)
    compute_squared_norms(inputs, x, inputs.max_subset_size, base_gram[query_start])
    return base_gram


@inner_kernel
def assign_argmax_labels(values: Floats, offset: int, labels: Ints) -> None:
    """Set `labels[row]` to the argmax of `values[:, offset + row]`; the first maximum wins."""
    for row in range(len(labels)):
        best_label, best_value = 0, values[0, offset + row]
        for label in range(1, len(values)):
            value = values[label, offset + row]
            best_label, best_value = (
                (label, value) if value > best_value else (best_label, best_value)
            )
        labels[row] = best_label
