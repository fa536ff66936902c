"""One step of Mehrotra's primal-dual interior-point method for the linear SVM.

It minimizes |w|^2 / 2 + upper_bounds @ loss, subject to margin + loss - slack = 1 and loss, slack
>= 0. The Lagrange multipliers of slack and loss are alpha and loss_multiplier, which sum to the
upper bound. A step solves normal equations with one unknown per column. The row-wise functions
return per-lane results, so that each lane can be an independent problem.
"""

from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    SimdVector,
    broadcast_scalar,
    fill_array,
    inner_kernel,
    load_vector,
    reduce_max,
    reduce_sum,
    select_max,
    store_vector,
)
from eliga_gui.core.records import Floats
from eliga_gui.models.algebra import (
    add_scaled_rows,
    compute_dot_product,
    compute_weighted_gram,
    factorize_cholesky,
    solve_cholesky,
)

# Row indices of `vectors`. First the state of each training row; MARGIN_RESIDUAL is 1 - margin.
ALPHA, LOSS_MULTIPLIER, SLACK, LOSS, MARGIN_RESIDUAL = range(5)
# Per column: its coefficient, and its alpha-weighted sum over the rows outside the active set.
COEF, INACTIVE_SUM = range(5, 7)
# The terms of the normal equations.
ROW_SCALING, REDUCED_RESIDUAL, RHS = range(7, 10)
# The step direction, and the corrector's terms.
D_COEF, D_ALPHA, D_SLACK, D_LOSS, D_MARGIN, SLACK_CORRECTION, LOSS_CORRECTION = range(10, 17)
N_VECTORS = 17
MAX_ITER = 100
# The step length as a fraction of the distance to the nearest bound.
FRACTION_TO_BOUNDARY = 0.995
# A step that changes a margin by more has diverged.
MAX_MARGIN_CHANGE = 1e100
# Keeps the maximum step finite if no variable moves towards a bound.
MIN_INVERSE_STEP = 1e-300


@inner_kernel
def take_newton_step(
    design: Floats,
    n_columns: int,
    padded_rows: int,
    vectors: Floats,
    normal_matrix: Floats,
    gap: float,
) -> tuple[float, float]:
    """Take a predictor-corrector step. Call `prepare_predictor` first.

    Return the step length, in [0, 1], and the largest margin change of a full step.
    """
    coefficients, d_coefficients = vectors[COEF], vectors[D_COEF]
    compute_weighted_gram(
        design, n_columns + 1, vectors[ROW_SCALING], padded_rows, False, normal_matrix
    )
    for column in range(n_columns):
        normal_matrix[column, column] += 1
    factorize_cholesky(normal_matrix, n_columns + 1, d_coefficients)
    max_step = margin_change = 0.0
    for is_corrector in range(2):
        if is_corrector:
            gap_ratio = (
                reduce_sum(
                    compute_gap_after_step(
                        vectors, padded_rows, broadcast_scalar(min(max_step, 1.0))
                    )
                )
                / gap
            )
            prepare_corrector(
                vectors,
                padded_rows,
                broadcast_scalar(gap_ratio * gap_ratio * gap_ratio * gap / (2 * padded_rows)),
            )
        for column in range(n_columns + 1):
            penalty = coefficients[column] if column < n_columns else 0.0
            d_coefficients[column] = (
                compute_dot_product(design[column], vectors[RHS], padded_rows)
                + vectors[INACTIVE_SUM, column]
                - penalty
            )
        solve_cholesky(normal_matrix, n_columns + 1, d_coefficients)
        fill_array(vectors[D_MARGIN], padded_rows, 0.0)
        add_scaled_rows(design, d_coefficients, 0, n_columns + 1, 0, padded_rows, vectors[D_MARGIN])
        inverse_steps, margin_changes = compute_step_direction(vectors, padded_rows)
        max_step, margin_change = 1 / reduce_max(inverse_steps), reduce_max(margin_changes)
    step = min(FRACTION_TO_BOUNDARY * max_step, 1.0)
    # The negated comparison also catches NaN.
    if not step * margin_change < MAX_MARGIN_CHANGE:
        return 0.0, margin_change
    for column in range(n_columns + 1):
        coefficients[column] += step * d_coefficients[column]
    apply_step(vectors, padded_rows, broadcast_scalar(step))
    return step, margin_change


@inner_kernel
def prepare_predictor(vectors: Floats, padded_rows: int) -> tuple[SimdVector, SimdVector]:
    """Set up the predictor. Return the duality gap, and the objective within a factor of 2."""
    gap = objective = broadcast_scalar(0.0)
    for offset in range(0, padded_rows, SIMD_WIDTH):
        alpha, loss_multiplier = (
            load_vector(vectors, ALPHA, offset),
            load_vector(vectors, LOSS_MULTIPLIER, offset),
        )
        slack, loss, residual = (
            load_vector(vectors, SLACK, offset),
            load_vector(vectors, LOSS, offset),
            load_vector(vectors, MARGIN_RESIDUAL, offset),
        )
        scaling = alpha * loss_multiplier / (loss * alpha + slack * loss_multiplier)
        store_vector(scaling, vectors, ROW_SCALING, offset)
        store_vector(residual, vectors, REDUCED_RESIDUAL, offset)
        store_vector(alpha + scaling * residual, vectors, RHS, offset)
        store_vector(0.0, vectors, SLACK_CORRECTION, offset)
        store_vector(0.0, vectors, LOSS_CORRECTION, offset)
        gap += alpha * slack + loss_multiplier * loss
        objective += alpha
    return gap, objective


@inner_kernel
def compute_step_direction(vectors: Floats, padded_rows: int) -> tuple[SimdVector, SimdVector]:
    """Derive the direction from D_MARGIN. Return 1 / maximum step, and max |D_MARGIN|."""
    inverse_step = max_change = broadcast_scalar(MIN_INVERSE_STEP)
    for offset in range(0, padded_rows, SIMD_WIDTH):
        slack, loss = load_vector(vectors, SLACK, offset), load_vector(vectors, LOSS, offset)
        d_margin = load_vector(vectors, D_MARGIN, offset)
        max_change = select_max(max_change, select_max(d_margin, 0.0 - d_margin))
        d_alpha = load_vector(vectors, ROW_SCALING, offset) * (
            load_vector(vectors, REDUCED_RESIDUAL, offset) - d_margin
        )
        alpha_ratio, multiplier_ratio = (
            d_alpha / load_vector(vectors, ALPHA, offset),
            d_alpha / load_vector(vectors, LOSS_MULTIPLIER, offset),
        )
        d_slack = load_vector(vectors, SLACK_CORRECTION, offset) - slack - slack * alpha_ratio
        d_loss = load_vector(vectors, LOSS_CORRECTION, offset) - loss + loss * multiplier_ratio
        store_vector(d_alpha, vectors, D_ALPHA, offset)
        store_vector(d_slack, vectors, D_SLACK, offset)
        store_vector(d_loss, vectors, D_LOSS, offset)
        primal_ratio = select_max(0.0 - d_slack / slack, 0.0 - d_loss / loss)
        inverse_step = select_max(
            inverse_step, select_max(primal_ratio, select_max(0.0 - alpha_ratio, multiplier_ratio))
        )
    return inverse_step, max_change


@inner_kernel
def compute_gap_after_step(vectors: Floats, padded_rows: int, step: SimdVector) -> SimdVector:
    """Return the duality gap that a step of length `step` would leave."""
    gap: SimdVector = broadcast_scalar(0.0)
    for offset in range(0, padded_rows, SIMD_WIDTH):
        alpha_change = step * load_vector(vectors, D_ALPHA, offset)
        gap += (load_vector(vectors, ALPHA, offset) + alpha_change) * (
            load_vector(vectors, SLACK, offset) + step * load_vector(vectors, D_SLACK, offset)
        )
        gap += (load_vector(vectors, LOSS_MULTIPLIER, offset) - alpha_change) * (
            load_vector(vectors, LOSS, offset) + step * load_vector(vectors, D_LOSS, offset)
        )
    return gap


@inner_kernel
def prepare_corrector(vectors: Floats, padded_rows: int, target_gap: SimdVector) -> None:
    """Set up the corrector, with `target_gap` as the target of each complementarity product."""
    for offset in range(0, padded_rows, SIMD_WIDTH):
        alpha, d_alpha = load_vector(vectors, ALPHA, offset), load_vector(vectors, D_ALPHA, offset)
        slack_correction = (target_gap - d_alpha * load_vector(vectors, D_SLACK, offset)) / alpha
        loss_correction = (
            target_gap + d_alpha * load_vector(vectors, D_LOSS, offset)
        ) / load_vector(vectors, LOSS_MULTIPLIER, offset)
        reduced_residual = (
            load_vector(vectors, MARGIN_RESIDUAL, offset) + slack_correction - loss_correction
        )
        store_vector(slack_correction, vectors, SLACK_CORRECTION, offset)
        store_vector(loss_correction, vectors, LOSS_CORRECTION, offset)
        store_vector(reduced_residual, vectors, REDUCED_RESIDUAL, offset)
        store_vector(
            alpha + load_vector(vectors, ROW_SCALING, offset) * reduced_residual,
            vectors,
            RHS,
            offset,
        )


@inner_kernel
def apply_step(vectors: Floats, padded_rows: int, step: SimdVector) -> None:
    """Move each row's state by `step` times the step direction."""
    for offset in range(0, padded_rows, SIMD_WIDTH):
        store_vector(
            load_vector(vectors, ALPHA, offset) + step * load_vector(vectors, D_ALPHA, offset),
            vectors,
            ALPHA,
            offset,
        )
        store_vector(
            load_vector(vectors, LOSS_MULTIPLIER, offset)
            - step * load_vector(vectors, D_ALPHA, offset),
            vectors,
            LOSS_MULTIPLIER,
            offset,
        )
        store_vector(
            load_vector(vectors, SLACK, offset) + step * load_vector(vectors, D_SLACK, offset),
            vectors,
            SLACK,
            offset,
        )
        store_vector(
            load_vector(vectors, LOSS, offset) + step * load_vector(vectors, D_LOSS, offset),
            vectors,
            LOSS,
            offset,
        )
        store_vector(
            load_vector(vectors, MARGIN_RESIDUAL, offset)
            - step * load_vector(vectors, D_MARGIN, offset),
            vectors,
            MARGIN_RESIDUAL,
            offset,
        )
