"""An interior-point solver for the linear SVM, whose iteration count barely depends on the data.

An approximate solution, from the first iterations or from a subsample, identifies the rows that are
far from the margin. The problem is then solved on the remaining active set, and the result is
accepted if it satisfies the optimality conditions of all rows.
"""

import numpy as np

from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    TILE_WIDTH,
    disable_unrolling,
    fill_array,
    inner_kernel,
    load_vector,
    pad_length,
    reduce_sum,
    store_vector,
)
from eliga_gui.core.records import Floats
from eliga_gui.models.algebra import TILE_ROWS, compute_dot_product
from eliga_gui.models.svm.active_set import (
    COLUMN_MEAN,
    MARGIN,
    MAX_ACTIVE_FRACTION,
    SolverWorkspace,
    accept_active_solution,
    compute_margins,
    select_active_set,
    solve_active_set,
    widen_margin_band,
)
from eliga_gui.models.svm.newton_step import (
    ALPHA,
    COEF,
    INACTIVE_SUM,
    LOSS,
    LOSS_MULTIPLIER,
    MARGIN_RESIDUAL,
    MAX_ITER,
    SLACK,
    prepare_predictor,
    take_newton_step,
)

# The relative duality gap at which to stop, for the full problem and for a subsample.
DUALITY_GAP_TOLERANCE, SUBSAMPLE_TOLERANCE = 1e-6, 0.03
# With fewer rows, no active set is used.
MIN_ACTIVE_SET_ROWS = 200
# From this many rows per column on, the approximate solution uses every SUBSAMPLE_STRIDE-th row.
MIN_SUBSAMPLE_ROWS_PER_COLUMN, SUBSAMPLE_STRIDE = 1000, 7
MIN_SUBSAMPLE_ROWS = 6000
# How often to try an active set, starting from early iterations and from a subsample.
MAX_ACTIVE_SET_ATTEMPTS, MAX_SUBSAMPLE_ATTEMPTS = 2, 3
# These size the active set that is selected from a subsample's solution.
INITIAL_BAND_WIDTH, UNCERTAIN_FRACTION_SCALE, MAX_UNCERTAIN_FRACTION = 0.02, 4, 0.25
# An active set needs this many rows in addition to two per column.
MIN_EXTRA_ACTIVE_ROWS = 16
# A shorter step means that the solver has stalled.
MIN_STEP = 1e-10
# Below this slope, relative to the sum of the upper bounds, the loss is constant in the bias.
FLAT_SLOPE_TOLERANCE = 1e-12


@inner_kernel
def solve_interior_point(
    workspace: SolverWorkspace,
    n_columns: int,
    n_rows: int,
    signs: Floats,
    upper_bounds: Floats,
    dual_coefficients: Floats,
) -> float:
    """Train on `workspace.design[:n_columns, :n_rows]` and return the bias.

    Fills `workspace.vectors[COEF]` with the coefficients and `dual_coefficients` with alpha * sign.
    """
    disable_unrolling()
    design, vectors, padded_rows = (
        workspace.design,
        workspace.vectors,
        pad_length(n_rows, TILE_WIDTH),
    )
    _prepare_design(design, n_columns, n_rows, signs, vectors)
    _initialize_state(vectors, n_columns, n_rows, upper_bounds)
    is_solved = False
    if n_rows >= max(MIN_SUBSAMPLE_ROWS_PER_COLUMN * n_columns, MIN_SUBSAMPLE_ROWS):
        is_solved = _solve_from_subsample(workspace, n_columns, n_rows)
        if not is_solved:
            _initialize_state(vectors, n_columns, n_rows, upper_bounds)
    infeasibility, attempts_left = (
        1.0,
        MAX_ACTIVE_SET_ATTEMPTS if n_rows >= MIN_ACTIVE_SET_ROWS else 0,
    )
    for _ in range(0 if is_solved else MAX_ITER):
        gaps, objectives = prepare_predictor(vectors, padded_rows)
        gap, objective = reduce_sum(gaps), reduce_sum(objectives)
        if gap < DUALITY_GAP_TOLERANCE * objective and infeasibility < DUALITY_GAP_TOLERANCE:
            break
        step, margin_change = take_newton_step(
            design, n_columns, padded_rows, vectors, workspace.normal_matrix, gap
        )
        infeasibility *= 1 - step
        if step < MIN_STEP:
            break
        if attempts_left and margin_change < 1 and gap < objective / 2:
            band_width, n_inside = widen_margin_band(
                vectors, n_rows, margin_change, _get_min_active_rows(n_columns)
            )
            if _get_min_active_rows(n_columns) <= n_inside <= MAX_ACTIVE_FRACTION * n_rows:
                attempts_left -= 1
                n_active, fixed_alpha_sum = select_active_set(
                    workspace, n_columns, n_rows, band_width
                )
                converged = solve_active_set(
                    workspace, n_columns, n_active, fixed_alpha_sum, DUALITY_GAP_TOLERANCE
                )
                if converged and accept_active_solution(workspace, n_columns, n_rows, n_active):
                    break
    for row in range(n_rows):
        dual_coefficients[row] = vectors[ALPHA, row] * signs[row]
    bias = vectors[COEF, n_columns] + compute_bias_midpoint_shift(
        vectors[MARGIN_RESIDUAL], n_rows, signs, upper_bounds
    )
    for column in range(n_columns):
        bias -= vectors[COEF, column] * vectors[COLUMN_MEAN, column]
    return float(bias)


@inner_kernel
def _get_min_active_rows(n_columns: int) -> int:
    """Return the smallest active set size that determines a stable hyperplane."""
    return 2 * n_columns + MIN_EXTRA_ACTIVE_ROWS


@inner_kernel
def _solve_from_subsample(workspace: SolverWorkspace, n_columns: int, n_rows: int) -> bool:
    """Select the active set from a subsample's solution. Return whether all rows are solved."""
    disable_unrolling()
    vectors, n_sampled = workspace.vectors, n_rows // SUBSAMPLE_STRIDE
    for index in range(n_sampled):
        workspace.active_rows[index] = index * SUBSAMPLE_STRIDE
    fill_array(workspace.active_vectors[INACTIVE_SUM], n_columns + 1, 0.0)
    if not solve_active_set(workspace, n_columns, n_sampled, 0.0, SUBSAMPLE_TOLERANCE):
        return False
    compute_margins(workspace, n_columns, n_rows)
    # The subsample's error, and so the fraction of uncertain rows, scales as 1 / sqrt(n_sampled).
    uncertain_fraction = UNCERTAIN_FRACTION_SCALE * np.sqrt(n_columns / n_sampled)
    min_rows = int(min(uncertain_fraction, MAX_UNCERTAIN_FRACTION) * n_rows)
    for _ in range(MAX_SUBSAMPLE_ATTEMPTS):
        for row in range(n_rows):
            vectors[MARGIN_RESIDUAL, row] = 1 - vectors[MARGIN, row]
        band_width, n_inside = widen_margin_band(vectors, n_rows, INITIAL_BAND_WIDTH, min_rows)
        if not _get_min_active_rows(n_columns) <= n_inside <= MAX_ACTIVE_FRACTION * n_rows:
            break
        for column in range(n_columns + 1):
            vectors[COEF, column] = workspace.active_vectors[COEF, column]
        n_active, fixed_alpha_sum = select_active_set(workspace, n_columns, n_rows, band_width)
        for row in workspace.active_rows[:n_active]:
            vectors[SLACK, row] = band_width - vectors[MARGIN_RESIDUAL, row] / 2
            vectors[LOSS, row] = band_width + vectors[MARGIN_RESIDUAL, row] / 2
        if not solve_active_set(
            workspace, n_columns, n_active, fixed_alpha_sum, DUALITY_GAP_TOLERANCE
        ):
            break
        if accept_active_solution(workspace, n_columns, n_rows, n_active):
            return True
    return False


@inner_kernel
def _prepare_design(
    design: Floats, n_columns: int, n_rows: int, signs: Floats, vectors: Floats
) -> None:
    """Center the columns of `design`, append a bias column and multiply by `signs`."""
    padded_rows, mean_weights = pad_length(n_rows, TILE_WIDTH), vectors[MARGIN]
    fill_array(mean_weights, padded_rows, 1 / n_rows)
    for row in range(n_rows, padded_rows):
        signs[row] = 0.0
    for column in range(n_columns + TILE_ROWS):
        if column < n_columns:
            for row in range(n_rows, padded_rows):
                design[column, row] = 0.0
            mean = vectors[COLUMN_MEAN, column] = compute_dot_product(
                design[column], mean_weights, padded_rows
            )
            for offset in range(0, padded_rows, SIMD_WIDTH):
                store_vector(
                    (load_vector(design, column, offset) - mean) * load_vector(signs, offset),
                    design,
                    column,
                    offset,
                )
        else:
            for offset in range(0, padded_rows, SIMD_WIDTH):
                store_vector(load_vector(signs, offset), design, column, offset)


@inner_kernel
def _initialize_state(vectors: Floats, n_columns: int, n_rows: int, upper_bounds: Floats) -> None:
    """Set the starting point. Padding gets a residual of -1, so it has no loss."""
    for row in range(pad_length(n_rows, TILE_WIDTH)):
        is_data_row = row < n_rows
        vectors[MARGIN_RESIDUAL, row] = 1.0 if is_data_row else -1.0
        vectors[ALPHA, row] = vectors[LOSS_MULTIPLIER, row] = (
            upper_bounds[row if is_data_row else 0] / 2
        )
        vectors[SLACK, row] = vectors[LOSS, row] = 1.0
    fill_array(vectors[COEF], n_columns + TILE_ROWS, 0.0)
    fill_array(vectors[INACTIVE_SUM], n_columns + TILE_ROWS, 0.0)


@inner_kernel
def compute_bias_midpoint_shift(
    residuals: Floats, n_rows: int, signs: Floats, upper_bounds: Floats
) -> float:
    """Return the shift to the midpoint of the interval of optimal biases, as libsvm chooses."""
    slope = bound_sum = 0.0
    lower, upper = -np.inf, np.inf
    for row in range(n_rows):
        sign, residual = signs[row], residuals[row]
        bound_sum += upper_bounds[row]
        slope += sign * upper_bounds[row] * (residual > 0)
        knot = sign * residual
        is_upper_knot = (residual > 0) == (sign > 0)
        upper = min(upper, knot if is_upper_knot else np.inf)
        lower = max(lower, -np.inf if is_upper_knot else knot)
    return (lower + upper) / 2 if abs(slope) < FLAT_SLOPE_TOLERANCE * bound_sum else 0.0
