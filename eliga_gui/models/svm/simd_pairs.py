"""Interior-point training of many small one-vs-one linear SVMs, one class pair per SIMD lane.

A single small problem is latency-bound by short dependent sums. Here row r of the pair in lane p is
at index r * SIMD_WIDTH + p, and shorter pairs are padded with rows that have no loss.
"""

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    allocate_aligned,
    broadcast_scalar,
    disable_unrolling,
    fill_array,
    inner_kernel,
    is_any_less,
    load_vector,
    select_if_less,
    select_max,
    select_min,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.models.algebra import MIN_RELATIVE_PIVOT, TILE_ROWS, compute_weighted_gram
from eliga_gui.models.kernel_inputs import KernelInputs
from eliga_gui.models.svm.interior_point import DUALITY_GAP_TOLERANCE, compute_bias_midpoint_shift
from eliga_gui.models.svm.newton_step import (
    ALPHA,
    COEF,
    D_COEF,
    D_MARGIN,
    FRACTION_TO_BOUNDARY,
    LOSS,
    LOSS_MULTIPLIER,
    MARGIN_RESIDUAL,
    MAX_ITER,
    N_VECTORS,
    RHS,
    ROW_SCALING,
    SLACK,
    apply_step,
    compute_gap_after_step,
    compute_step_direction,
    prepare_corrector,
    prepare_predictor,
)
from eliga_gui.models.svm.one_vs_one import set_up_pair
from eliga_gui.models.svm.smo import RESIDUAL, SIGNS, UPPER_BOUNDS

# The design matrix, the solver vectors and the normal matrix, with lanes interleaved.
type SimdBuffers = tuple[Floats, Floats, Floats]

# With more columns or rows, a single pair vectorizes efficiently.
MAX_SIMD_COLUMNS, MAX_SIMD_ROWS = 32, 128


@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def allocate_simd_buffers(n_columns: int, n_rows: int) -> SimdBuffers:
    """Allocate the buffers for pairs of up to `n_columns` columns and `n_rows` rows."""
    n_columns += TILE_ROWS
    width = max(n_columns, n_rows) * SIMD_WIDTH
    return (
        allocate_aligned(n_columns, width),
        allocate_aligned(N_VECTORS, width),
        allocate_aligned(n_columns, n_columns * SIMD_WIDTH),
    )


@inner_kernel
def solve_simd_pairs(
    inputs: KernelInputs,
    x: Floats,
    n_columns: int,
    pairs: Ints,
    cost: float,
    buffers: SimdBuffers,
    pair_vectors: Floats,
) -> None:
    """Train on `pairs`, up to SIMD_WIDTH rows of `FoldData.class_pairs`, one per lane."""
    disable_unrolling()
    design, vectors, _ = buffers
    length = pairs[0, 2] * SIMD_WIDTH
    for column in range(n_columns + TILE_ROWS):
        fill_array(design[column], length, 0.0)
    fill_array(vectors[MARGIN_RESIDUAL], length, -1.0)
    fill_array(vectors[ALPHA], length, cost / 2)
    for lane in range(SIMD_WIDTH):
        # Unused lanes duplicate the last pair, so they converge with it.
        pair = min(lane, len(pairs) - 1)
        first, second, n_rows = pairs[pair, 0], pairs[pair, 1], pairs[pair, 2]
        first_start, n_first, second_start, _ = set_up_pair(
            inputs, first, second, cost, pair_vectors
        )
        for row in range(n_rows):
            index, sign = row * SIMD_WIDTH + lane, pair_vectors[SIGNS, row]
            source = first_start + row if row < n_first else second_start + row - n_first
            vectors[MARGIN_RESIDUAL, index] = 1.0
            vectors[ALPHA, index] = pair_vectors[UPPER_BOUNDS, row] / 2
            design[n_columns, index] = sign
            for column in range(n_columns):
                design[column, index] = sign * x[column, source]
    _solve_interior_point(buffers, n_columns, length)


@inner_kernel
def extract_lane_solution(
    buffers: SimdBuffers,
    lane: int,
    n_columns: int,
    n_rows: int,
    pair_vectors: Floats,
    coefficients: Floats,
) -> float:
    """Fill `coefficients` and return the bias of `lane`. Call `set_up_pair` for it first."""
    vectors, residuals = buffers[1], pair_vectors[RESIDUAL]
    for row in range(n_rows):
        residuals[row] = vectors[MARGIN_RESIDUAL, row * SIMD_WIDTH + lane]
    for column in range(n_columns):
        coefficients[column] = vectors[COEF, column * SIMD_WIDTH + lane]
    shift = compute_bias_midpoint_shift(
        residuals, n_rows, pair_vectors[SIGNS], pair_vectors[UPPER_BOUNDS]
    )
    return float(vectors[COEF, n_columns * SIMD_WIDTH + lane] + shift)


@inner_kernel
def _solve_interior_point(buffers: SimdBuffers, n_columns: int, length: int) -> None:
    """Iterate until the problems of all lanes have converged, at most MAX_ITER times."""
    design, vectors, normal_matrix = buffers
    for offset in range(0, length, SIMD_WIDTH):
        store_vector(load_vector(vectors, ALPHA, offset), vectors, LOSS_MULTIPLIER, offset)
        store_vector(1.0, vectors, SLACK, offset)
        store_vector(1.0, vectors, LOSS, offset)
    fill_array(vectors[COEF], (n_columns + 1) * SIMD_WIDTH, 0.0)
    infeasibility = broadcast_scalar(1.0)
    for _ in range(MAX_ITER):
        gap, objective = prepare_predictor(vectors, length)
        error = select_max(gap / objective, infeasibility)
        if not is_any_less(DUALITY_GAP_TOLERANCE, error):
            break
        compute_weighted_gram(
            design, n_columns + 1, vectors[ROW_SCALING], length, True, normal_matrix
        )
        _factorize_ldl(normal_matrix, n_columns)
        max_step = broadcast_scalar(0.0)
        for is_corrector in range(2):
            if is_corrector:
                gap_ratio = compute_gap_after_step(vectors, length, select_min(max_step, 1.0)) / gap
                prepare_corrector(
                    vectors,
                    length,
                    gap_ratio * gap_ratio * gap_ratio * gap * (SIMD_WIDTH / (2 * length)),
                )
            _solve_normal_equations(buffers, n_columns, length)
            max_step = 1.0 / compute_step_direction(vectors, length)[0]
        # Converged lanes take a step of length 0.
        step = select_if_less(
            DUALITY_GAP_TOLERANCE, error, select_min(FRACTION_TO_BOUNDARY * max_step, 1.0), 0.0
        )
        for offset in range(0, (n_columns + 1) * SIMD_WIDTH, SIMD_WIDTH):
            store_vector(
                load_vector(vectors, COEF, offset) + step * load_vector(vectors, D_COEF, offset),
                vectors,
                COEF,
                offset,
            )
        apply_step(vectors, length, step)
        infeasibility *= 1.0 - step


@inner_kernel
def _factorize_ldl(normal_matrix: Floats, n_columns: int) -> None:
    """Add the L2 penalty and factorize as L D L', with 1 / D on the diagonal and D L' above."""
    for i in range(n_columns + 1):
        diagonal = load_vector(normal_matrix, i, i * SIMD_WIDTH) + (1.0 if i < n_columns else 0.0)
        store_vector(diagonal, normal_matrix, i, i * SIMD_WIDTH)
        for j in range(i, n_columns + 1):
            entry = load_vector(normal_matrix, i, j * SIMD_WIDTH)
            for k in range(i):
                entry -= load_vector(normal_matrix, i, k * SIMD_WIDTH) * load_vector(
                    normal_matrix, k, j * SIMD_WIDTH
                )
            store_vector(entry, normal_matrix, i, j * SIMD_WIDTH)
        pivot = load_vector(normal_matrix, i, i * SIMD_WIDTH)
        inverse = select_if_less(MIN_RELATIVE_PIVOT * diagonal, pivot, 1.0 / pivot, 0.0)
        store_vector(inverse, normal_matrix, i, i * SIMD_WIDTH)
        for j in range(i + 1, n_columns + 1):
            store_vector(
                load_vector(normal_matrix, i, j * SIMD_WIDTH) * inverse,
                normal_matrix,
                j,
                i * SIMD_WIDTH,
            )


@inner_kernel
def _solve_normal_equations(buffers: SimdBuffers, n_columns: int, length: int) -> None:
    """Compute `vectors[D_COEF]` and `vectors[D_MARGIN]` from `vectors[RHS]`."""
    design, vectors, normal_matrix = buffers
    for i in range(n_columns + 1):
        value = (-1.0 if i < n_columns else 0.0) * load_vector(vectors, COEF, i * SIMD_WIDTH)
        for offset in range(0, length, SIMD_WIDTH):
            value += load_vector(design, i, offset) * load_vector(vectors, RHS, offset)
        for offset in range(0, i * SIMD_WIDTH, SIMD_WIDTH):
            value -= load_vector(normal_matrix, i, offset) * load_vector(vectors, D_COEF, offset)
        store_vector(value, vectors, D_COEF, i * SIMD_WIDTH)
    for i in range(n_columns, -1, -1):
        value = load_vector(vectors, D_COEF, i * SIMD_WIDTH)
        for offset in range(n_columns * SIMD_WIDTH, i * SIMD_WIDTH, -SIMD_WIDTH):
            value -= load_vector(normal_matrix, i, offset) * load_vector(vectors, D_COEF, offset)
        store_vector(
            value * load_vector(normal_matrix, i, i * SIMD_WIDTH), vectors, D_COEF, i * SIMD_WIDTH
        )
    for offset in range(0, length, SIMD_WIDTH):
        margin_change = broadcast_scalar(0.0)
        for i in range(n_columns + 1):
            margin_change += load_vector(design, i, offset) * load_vector(
                vectors, D_COEF, i * SIMD_WIDTH
            )
        store_vector(margin_change, vectors, D_MARGIN, offset)
