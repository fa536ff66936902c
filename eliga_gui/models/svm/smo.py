"""Sequential minimal optimization (SMO) of the SVM dual, with libsvm's working set selection."""

from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    broadcast_scalar,
    embed_index,
    extract_index,
    inner_kernel,
    load_vector,
    pad_length,
    reduce_max,
    select_if_less,
    select_max,
    store_vector,
)
from eliga_gui.core.records import Floats

TOLERANCE = 1e-3
# Row indices of `vectors`. The caller fills SIGNS and UPPER_BOUNDS. DUAL_COEF is alpha * sign.
N_VECTORS = 7
SIGNS, UPPER_BOUNDS, DUAL_COEF, DUAL_MIN, DUAL_MAX, RESIDUAL, DIAGONAL = range(N_VECTORS)
_MASKED = -1e300
_MIN_CURVATURE = 1e-12


@inner_kernel
def solve_smo(gram: Floats, n_rows: int, vectors: Floats, max_iter: int) -> tuple[bool, float]:
    """Fill `vectors[DUAL_COEF]` and return (converged, bias). `gram` must have finite padding."""
    padded_rows = pad_length(n_rows, SIMD_WIDTH)
    for row in range(padded_rows):
        is_data_row = row < n_rows
        bound = vectors[SIGNS, row] * vectors[UPPER_BOUNDS, row] if is_data_row else 0.0
        vectors[DUAL_COEF, row], vectors[DUAL_MIN, row], vectors[DUAL_MAX, row] = (
            0.0,
            min(bound, 0.0),
            max(bound, 0.0),
        )
        vectors[RESIDUAL, row] = vectors[SIGNS, row] if is_data_row else 0.0
        vectors[DIAGONAL, row] = gram[row, row] if is_data_row else 0.0
    i = j = n_iter = 0
    step = 0.0
    while True:
        best = broadcast_scalar(_MASKED)
        for offset in range(0, padded_rows, SIMD_WIDTH):
            residual = load_vector(vectors, RESIDUAL, offset) - step * (
                load_vector(gram, i, offset) - load_vector(gram, j, offset)
            )
            store_vector(residual, vectors, RESIDUAL, offset)
            candidates = select_if_less(
                load_vector(vectors, DUAL_COEF, offset),
                load_vector(vectors, DUAL_MAX, offset),
                embed_index(residual, offset, 1),
                _MASKED,
            )
            best = select_max(best, candidates)
        i = extract_index(reduce_max(best))
        max_residual, diagonal_i = vectors[RESIDUAL, i], vectors[DIAGONAL, i]
        best, violations = broadcast_scalar(_MASKED), broadcast_scalar(_MASKED)
        for offset in range(0, padded_rows, SIMD_WIDTH):
            difference = max_residual - load_vector(vectors, RESIDUAL, offset)
            difference = select_if_less(
                load_vector(vectors, DUAL_MIN, offset),
                load_vector(vectors, DUAL_COEF, offset),
                difference,
                _MASKED,
            )
            curvature = select_max(
                diagonal_i
                + load_vector(vectors, DIAGONAL, offset)
                - 2.0 * load_vector(gram, i, offset),
                _MIN_CURVATURE,
            )
            gain = embed_index(difference * difference / curvature, offset, 1)
            best = select_max(best, select_if_less(0.0, difference, gain, _MASKED))
            violations = select_max(violations, difference)
        violation = reduce_max(violations)
        if violation < TOLERANCE or n_iter == max_iter:
            return violation < TOLERANCE, _compute_bias(
                vectors, n_rows, max_residual - violation / 2
            )
        n_iter += 1
        j = extract_index(reduce_max(best))
        pair_curvature = max(diagonal_i + vectors[DIAGONAL, j] - 2 * gram[i, j], _MIN_CURVATURE)
        max_increase, max_decrease = (
            vectors[DUAL_MAX, i] - vectors[DUAL_COEF, i],
            vectors[DUAL_COEF, j] - vectors[DUAL_MIN, j],
        )
        step = min(
            (max_residual - vectors[RESIDUAL, j]) / pair_curvature, min(max_increase, max_decrease)
        )
        vectors[DUAL_COEF, i] = (
            vectors[DUAL_MAX, i] if step == max_increase else vectors[DUAL_COEF, i] + step
        )
        vectors[DUAL_COEF, j] = (
            vectors[DUAL_MIN, j] if step == max_decrease else vectors[DUAL_COEF, j] - step
        )


@inner_kernel
def _compute_bias(vectors: Floats, n_rows: int, midpoint: float) -> float:
    """Return the mean residual of the free support vectors, or `midpoint` if there are none."""
    residual_sum, n_free = 0.0, 0
    for row in range(n_rows):
        if vectors[DUAL_MIN, row] < vectors[DUAL_COEF, row] < vectors[DUAL_MAX, row]:
            residual_sum += vectors[RESIDUAL, row]
            n_free += 1
    return residual_sum / n_free if n_free else midpoint
