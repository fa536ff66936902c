"""Solves the linear SVM on the active set, the rows near the margin, with other alphas fixed."""

from typing import NamedTuple

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    TILE_WIDTH,
    allocate_aligned,
    broadcast_scalar,
    disable_unrolling,
    fill_array,
    inner_kernel,
    load_vector,
    pad_length,
    reduce_sum,
    select_if_less,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.models.algebra import TILE_ROWS, add_scaled_rows, compute_dot_product
from eliga_gui.models.svm.newton_step import (
    ALPHA,
    COEF,
    INACTIVE_SUM,
    LOSS,
    LOSS_MULTIPLIER,
    MARGIN_RESIDUAL,
    MAX_ITER,
    N_VECTORS,
    SLACK,
    prepare_predictor,
    take_newton_step,
)

# The maximum margin violation of an inactive row; equal to libsvm's default tolerance.
TOLERANCE = 1e-3
# With a larger fraction of active rows, solving the full problem is as fast.
MAX_ACTIVE_FRACTION = 0.35
# Further row indices of `vectors`.
COLUMN_MEAN, FIXED_ALPHA, MARGIN = range(N_VECTORS, N_VECTORS + 3)
BAND_GROWTH_FACTOR, BAND_GROWTH_INCREMENT = 1.2, 1e-3
# A shorter step indicates an infeasible subproblem: the active alphas cannot offset the fixed ones.
MIN_FEASIBLE_STEP = 1e-3


class SolverWorkspace(NamedTuple):
    """The buffers of the interior-point solver."""

    # The design matrix, (n_columns, n_rows), and solver vectors: of all rows, then of active rows.
    design: Floats
    vectors: Floats
    active_design: Floats
    active_vectors: Floats
    active_rows: Ints
    normal_matrix: Floats


@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def allocate_workspace(n_columns: int, n_rows: int) -> SolverWorkspace:
    """Allocate the buffers for problems of up to `n_columns` columns and `n_rows` rows."""
    n_columns, max_active = n_columns + TILE_ROWS, int(n_rows * MAX_ACTIVE_FRACTION) + 1
    return SolverWorkspace(
        allocate_aligned(n_columns, n_rows),
        allocate_aligned(MARGIN + 1, max(n_columns, n_rows)),
        allocate_aligned(n_columns, max_active),
        allocate_aligned(N_VECTORS, max(n_columns, max_active)),
        np.empty(n_rows, np.int64),
        allocate_aligned(n_columns, n_columns),
    )


@inner_kernel
def widen_margin_band(
    vectors: Floats, n_rows: int, band_width: float, min_rows: int
) -> tuple[float, int]:
    """Grow `band_width`, below 1, until `min_rows` are in the band. Return it and the count."""
    while True:
        n_inside = broadcast_scalar(0.0)
        for offset in range(0, n_rows, SIMD_WIDTH):
            residual = load_vector(vectors, MARGIN_RESIDUAL, offset)
            n_inside += select_if_less(residual * residual, band_width * band_width, 1.0, 0.0)
        next_width = band_width * BAND_GROWTH_FACTOR + BAND_GROWTH_INCREMENT
        if reduce_sum(n_inside) >= min_rows or next_width >= 1:
            return band_width, int(reduce_sum(n_inside))
        band_width = next_width


@inner_kernel
def select_active_set(
    workspace: SolverWorkspace, n_columns: int, n_rows: int, band_width: float
) -> tuple[int, float]:
    """Make the rows within `band_width` active. Return their count and the fixed alphas' sum."""
    design, vectors, _, active_vectors, active_rows, _ = workspace
    padded_rows, n_active, fixed_alpha_sum = pad_length(n_rows, TILE_WIDTH), 0, 0.0
    fill_array(vectors[FIXED_ALPHA], padded_rows, 0.0)
    for row in range(n_rows):
        residual = vectors[MARGIN_RESIDUAL, row]
        is_active = residual * residual < band_width * band_width
        fixed_alpha = (vectors[ALPHA, row] + vectors[LOSS_MULTIPLIER, row]) * (
            (residual > 0) & (not is_active)
        )
        vectors[FIXED_ALPHA, row] = fixed_alpha
        fixed_alpha_sum += fixed_alpha
        active_rows[n_active] = row
        n_active += is_active
    for column in range(n_columns + 1):
        active_vectors[INACTIVE_SUM, column] = compute_dot_product(
            design[column], vectors[FIXED_ALPHA], padded_rows
        )
    return n_active, fixed_alpha_sum


@inner_kernel
def solve_active_set(
    workspace: SolverWorkspace,
    n_columns: int,
    n_active: int,
    fixed_alpha_sum: float,
    tolerance: float,
) -> bool:
    """Run the interior-point method on the active rows and return whether it converged."""
    disable_unrolling()
    _copy_active_rows(workspace, n_columns, n_active)
    padded_rows, infeasibility = pad_length(n_active, TILE_WIDTH), 1.0
    for _ in range(MAX_ITER // 2):
        gaps, objectives = prepare_predictor(workspace.active_vectors, padded_rows)
        gap, objective = reduce_sum(gaps), reduce_sum(objectives)
        if gap < tolerance * (objective + fixed_alpha_sum) and infeasibility < tolerance:
            return True
        step, _ = take_newton_step(
            workspace.active_design,
            n_columns,
            padded_rows,
            workspace.active_vectors,
            workspace.normal_matrix,
            gap,
        )
        infeasibility *= 1 - step
        if step < MIN_FEASIBLE_STEP:
            break
    return False


@inner_kernel
def _copy_active_rows(workspace: SolverWorkspace, n_columns: int, n_active: int) -> None:
    """Copy the active rows and their state. Padding gets a residual of -1, so it has no loss."""
    design, vectors, active_design, active_vectors, active_rows, _ = workspace
    padded_rows = pad_length(n_active, TILE_WIDTH)
    for column in range(n_columns + TILE_ROWS):
        active_vectors[COEF, column] = vectors[COEF, column]
        for index in range(padded_rows):
            is_data = index < n_active and column <= n_columns
            active_design[column, index] = (
                design[column, np.uint64(active_rows[index])] if is_data else 0.0
            )
    for vector in ALPHA, LOSS_MULTIPLIER, SLACK, LOSS, MARGIN_RESIDUAL:
        for index in range(padded_rows):
            active_vectors[vector, index] = vectors[
                vector, active_rows[index if index < n_active else 0]
            ]
    for index in range(n_active, padded_rows):
        active_vectors[MARGIN_RESIDUAL, index], active_vectors[SLACK, index] = -1.0, 1.0
        active_vectors[ALPHA, index] *= vectors[SLACK, active_rows[0]]


@inner_kernel
def compute_margins(workspace: SolverWorkspace, n_columns: int, n_rows: int) -> None:
    """Fill `vectors[MARGIN]` for all rows, using the active set's coefficients."""
    fill_array(workspace.vectors[MARGIN], pad_length(n_rows, TILE_WIDTH), 0.0)
    add_scaled_rows(
        workspace.design,
        workspace.active_vectors[COEF],
        0,
        n_columns + 1,
        0,
        n_rows,
        workspace.vectors[MARGIN],
    )


@inner_kernel
def accept_active_solution(
    workspace: SolverWorkspace, n_columns: int, n_rows: int, n_active: int
) -> bool:
    """Adopt the active set's solution if it is optimal for all rows; return whether it is."""
    _, vectors, _, active_vectors, active_rows, _ = workspace
    compute_margins(workspace, n_columns, n_rows)
    for index in range(n_active):
        vectors[FIXED_ALPHA, active_rows[index]] = -1.0
    max_violation = 0.0
    for row in range(n_rows):
        fixed_alpha, excess = vectors[FIXED_ALPHA, row], vectors[MARGIN, row] - 1
        max_violation = max(max_violation, excess * ((fixed_alpha > 0) - (fixed_alpha == 0)))
    if max_violation > TOLERANCE:
        return False
    for row in range(n_rows):
        vectors[ALPHA, row], vectors[MARGIN_RESIDUAL, row] = (
            vectors[FIXED_ALPHA, row],
            1 - vectors[MARGIN, row],
        )
    for index in range(n_active):
        vectors[ALPHA, active_rows[index]] = active_vectors[ALPHA, index]
    for column in range(n_columns + 1):
        vectors[COEF, column] = active_vectors[COEF, column]
    return True
