"""Dense linear algebra on padded arrays, for sizes at which BLAS call overhead dominates."""

import math

from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    TILE_WIDTH,
    add_horizontal_sums,
    broadcast_scalar,
    fill_array,
    inner_kernel,
    is_any_less,
    load_broadcast,
    load_vector,
    reduce_sum,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints

# (row_start, row_stop, column_start, column_stop) of a matrix block.
type BlockBounds = tuple[int, int, int, int]

# The number of operand rows per tile that fit in the L1 cache.
BLOCK_DEPTH = 192
# The number of elements per row for which the five rows shared by a row of tiles fit in L1.
GRAM_BLOCK_LENGTH = 512
# From this depth on, copying half of a symmetric block is faster than computing it.
MIN_MIRROR_DEPTH = 72
# The rows per register tile, fixed by the unrolled loops. Operands need that many padding rows.
TILE_ROWS = 4
# A pivot below this fraction of its original diagonal entry counts as singular.
MIN_RELATIVE_PIVOT = 1e-15


@inner_kernel
def compute_dot_product(left: Floats, right: Floats, length: int) -> float:
    """Return `left[:length] @ right[:length]`. `length` must be a multiple of TILE_WIDTH."""
    even = odd = broadcast_scalar(0.0)
    for offset in range(0, length, TILE_WIDTH):
        even += load_vector(left, offset) * load_vector(right, offset)
        odd += load_vector(left, offset + SIMD_WIDTH) * load_vector(right, offset + SIMD_WIDTH)
    return float(reduce_sum(even + odd))


@inner_kernel
def add_scaled_rows(
    rows: Floats,
    factors: Floats,
    row_start: int,
    row_stop: int,
    start: int,
    stop: int,
    sums: Floats,
) -> None:
    """Add `factors[row_start:row_stop] @ rows[row_start:row_stop]` to `sums[start:stop]`.

    `stop - start` is rounded up to a multiple of TILE_WIDTH.
    """
    for offset in range(start, stop, TILE_WIDTH):
        left, right = load_vector(sums, offset), load_vector(sums, offset + SIMD_WIDTH)
        for row in range(row_start, row_stop):
            factor = factors[row]
            left += factor * load_vector(rows, row, offset)
            right += factor * load_vector(rows, row, offset + SIMD_WIDTH)
        store_vector(left, sums, offset)
        store_vector(right, sums, offset + SIMD_WIDTH)


@inner_kernel
def add_column_products(
    x: Floats,
    depth: int,
    block: BlockBounds,
    sign: float,
    overwrite: bool,
    active_rows: Ints,
    sums: Floats,
) -> None:
    """Add `sign * x[:depth, i] @ x[:depth, j]` to `sums` for each i and j in `block`.

    Works in tiles of 4 x TILE_WIDTH. With `overwrite`, `sums` starts from zero. `active_rows` is
    scratch space of length BLOCK_DEPTH, used to skip rows of `x` that are zero across a tile.
    """
    i_start, i_stop, j_start, j_stop = block
    is_symmetric = i_start == j_start == 0 and depth >= MIN_MIRROR_DEPTH
    for block_start in range(0, depth, BLOCK_DEPTH):
        for j in range(j_start, j_stop, TILE_WIDTH):
            n_active = 0
            for row in range(block_start, min(block_start + BLOCK_DEPTH, depth)):
                left, right = load_vector(x, row, j), load_vector(x, row, j + SIMD_WIDTH)
                active_rows[n_active] = row
                n_active += is_any_less(0.0, left * left + right * right)
            left_offset, right_offset = j - j_start, j - j_start + SIMD_WIDTH
            for i in range(
                i_start, min(i_stop, j + TILE_WIDTH) if is_symmetric else i_stop, TILE_ROWS
            ):
                a0 = a1 = b0 = b1 = c0 = c1 = d0 = d1 = broadcast_scalar(0.0)
                for active_index in range(n_active):
                    row = active_rows[active_index]
                    left, right = load_vector(x, row, j), load_vector(x, row, j + SIMD_WIDTH)
                    a, b = load_broadcast(x, row, i), load_broadcast(x, row, i + 1)
                    c, d = load_broadcast(x, row, i + 2), load_broadcast(x, row, i + 3)
                    a0, a1 = a0 + a * left, a1 + a * right
                    b0, b1 = b0 + b * left, b1 + b * right
                    c0, c1 = c0 + c * left, c1 + c * right
                    d0, d1 = d0 + d * left, d1 + d * right
                output_row = i - i_start
                for left, right in (a0, a1), (b0, b1), (c0, c1), (d0, d1):
                    left, right = sign * left, sign * right
                    if block_start or not overwrite:
                        left, right = (
                            left + load_vector(sums, output_row, left_offset),
                            right + load_vector(sums, output_row, right_offset),
                        )
                    store_vector(left, sums, output_row, left_offset)
                    store_vector(right, sums, output_row, right_offset)
                    output_row += 1
    if is_symmetric:
        for block_start in range(0, i_stop, TILE_WIDTH):
            for i in range(block_start + TILE_WIDTH, i_stop):
                for j in range(block_start, block_start + TILE_WIDTH):
                    sums[i, j] = sums[j, i]


@inner_kernel
def compute_weighted_gram(
    x: Floats, n_columns: int, weights: Floats, length: int, per_lane: bool, sums: Floats
) -> None:
    """Store the upper triangle of `(x * weights) @ x.T` in `sums`, for `x[:n_columns, :length]`.

    Works in tiles of 4 x 4. With `per_lane`, each SIMD lane is an independent problem and each
    entry of `sums` occupies SIMD_WIDTH elements.
    """
    for i in range(0 if per_lane else n_columns + TILE_ROWS - 1):
        fill_array(sums[i], n_columns + TILE_ROWS - 1, 0.0)
    block_length = length if per_lane else GRAM_BLOCK_LENGTH
    for start in range(0, length, block_length):
        stop = min(start + block_length, length)
        for i in range(0, n_columns, TILE_ROWS):
            for j in range(i, n_columns, TILE_ROWS):
                a0 = a1 = a2 = a3 = b0 = b1 = b2 = b3 = broadcast_scalar(0.0)
                c0 = c1 = c2 = c3 = d0 = d1 = d2 = d3 = broadcast_scalar(0.0)
                for offset in range(start, stop, SIMD_WIDTH):
                    weight = load_vector(weights, offset)
                    a, b = (
                        weight * load_vector(x, i, offset),
                        weight * load_vector(x, i + 1, offset),
                    )
                    c, d = (
                        weight * load_vector(x, i + 2, offset),
                        weight * load_vector(x, i + 3, offset),
                    )
                    x_j = load_vector(x, j, offset)
                    a0, b0, c0, d0 = a0 + a * x_j, b0 + b * x_j, c0 + c * x_j, d0 + d * x_j
                    x_j = load_vector(x, j + 1, offset)
                    a1, b1, c1, d1 = a1 + a * x_j, b1 + b * x_j, c1 + c * x_j, d1 + d * x_j
                    x_j = load_vector(x, j + 2, offset)
                    a2, b2, c2, d2 = a2 + a * x_j, b2 + b * x_j, c2 + c * x_j, d2 + d * x_j
                    x_j = load_vector(x, j + 3, offset)
                    a3, b3, c3, d3 = a3 + a * x_j, b3 + b * x_j, c3 + c * x_j, d3 + d * x_j
                row = i
                for a, b, c, d in (
                    (a0, a1, a2, a3),
                    (b0, b1, b2, b3),
                    (c0, c1, c2, c3),
                    (d0, d1, d2, d3),
                ):
                    if per_lane:
                        store_vector(a, sums, row, j * SIMD_WIDTH)
                        store_vector(b, sums, row, (j + 1) * SIMD_WIDTH)
                        store_vector(c, sums, row, (j + 2) * SIMD_WIDTH)
                        store_vector(d, sums, row, (j + 3) * SIMD_WIDTH)
                    else:
                        add_horizontal_sums(a, b, c, d, sums, row, j)
                    row += 1


@inner_kernel
def factorize_cholesky(matrix: Floats, size: int, scratch: Floats) -> None:
    """Overwrite the upper triangle of `matrix` with its Cholesky factor, diagonal inverted.

    A numerically singular pivot gets an inverse of 0, so `solve_cholesky` returns 0 for it.
    """
    for i in range(size):
        row, diagonal, start = matrix[i], matrix[i, i], i // TILE_WIDTH * TILE_WIDTH
        for k in range(i):
            scratch[k] = -matrix[k, i]
        add_scaled_rows(matrix, scratch, 0, i, start, size, row)
        inverse = 1 / math.sqrt(row[i]) if row[i] > MIN_RELATIVE_PIVOT * diagonal else 0.0
        for offset in range(start, size, SIMD_WIDTH):
            store_vector(load_vector(row, offset) * inverse, row, offset)
        row[i] = inverse


@inner_kernel
def solve_cholesky(factor: Floats, size: int, rhs: Floats) -> None:
    """Overwrite `rhs` with the solution, given the `factor` from `factorize_cholesky`."""
    for i in range(size):
        solution = rhs[i] * factor[i, i]
        rhs[i] = solution
        for j in range(i + 1, size):
            rhs[j] -= solution * factor[i, j]
    for i in range(size - 1, -1, -1):
        solution = rhs[i] * factor[i, i]
        rhs[i] = solution
        for k in range(i):
            rhs[k] -= solution * factor[k, i]
