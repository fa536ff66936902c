"""Recursive feature elimination with the model of scikit-learn's LinearSVC.

Each fit is warm-started from the previous weights and trains all classes at once. On thousands of
samples, that is several times faster than calling LinearSVC at every step.
"""

import numpy as np

from eliga_gui.core.records import Floats, Floats32
from eliga_gui.data.subsets import concatenate_ranges
from eliga_gui.search.candidates import argsort_descending
from eliga_gui.search.rankings.ranking_data import RankingData

# Each step halves the features down to MIN_HALVED_SIZE, and then removes ELIMINATION_FRACTION.
MIN_HALVED_SIZE = 200
ELIMINATION_FRACTION = 0.1
# Training stops when |gradient| <= TOLERANCE * |weights|, which bounds the weights' relative error.
TOLERANCE = 1e-4
MAX_NEWTON_ITERATIONS = 30
MAX_CG_ITERATIONS = 50
EPSILON = np.float32(1e-30)


def compute_svm_rfe_scores(data: RankingData, cost: float) -> Floats:
    """Return scores that are higher the later a feature is eliminated. `cost` is the SVM's C."""
    classes = np.arange(data.n_classes) if data.n_classes > 2 else np.ones(1)
    signs = np.where(data.labels == classes[:, None], 1, -1).astype(np.float32)
    class_totals = np.maximum(np.bincount(data.labels, data.sample_weight), 1e-300)
    class_weights = data.sample_weight.sum() / data.n_classes / class_totals
    costs = (cost * data.sample_weight * class_weights[data.labels]).astype(np.float32)
    columns, starts = data.columns, data.column_starts
    remaining = np.arange(len(starts) - 1)
    scores = np.zeros(len(remaining))
    weights = np.zeros((len(signs), len(columns) + 1), np.float32)
    # Equal columns have equal weights, except for rounding that depends on the processor.
    column_groups = np.unique_inverse(
        [hash(column.tobytes()) for column in columns]
    ).inverse_indices
    while len(remaining) > 1:
        weights = fit_linear_svm(columns, signs, costs, weights)
        group_squares = np.zeros(len(data.columns), np.float32)
        np.maximum.at(group_squares, column_groups, np.square(weights[:, :-1]).sum(axis=0))
        order = argsort_descending(np.add.reduceat(group_squares[column_groups], starts[:-1]))
        scores[remaining[order]] = -np.arange(len(remaining))
        if len(remaining) > MIN_HALVED_SIZE:
            kept = order[: max(MIN_HALVED_SIZE, len(remaining) // 2)]
        else:
            kept = order[: len(remaining) - max(1, int(ELIMINATION_FRACTION * len(remaining)))]
        column_indices, starts = concatenate_ranges(starts, kept)
        column_groups = column_groups[column_indices]
        remaining, columns, weights = (
            remaining[kept],
            columns[column_indices],
            weights[:, np.append(column_indices, -1)],
        )
    return scores


def fit_linear_svm(
    columns: Floats32, signs: Floats32, costs: Floats32, weights: Floats32
) -> Floats32:
    """Minimize |w|^2 / 2 + sum(costs * hinge^2) by Newton's method, for each row of `signs`.

    `weights` is the initial value, shape (n_models, n_columns + 1), with the intercept last.
    """
    for _ in range(MAX_NEWTON_ITERATIONS):
        slack = 1 - signs * _compute_decision_values(weights, columns)
        curvature = 2 * costs * (slack > 0)
        negative_gradient = _multiply_by_design(curvature * slack * signs, columns) - weights
        gradient_norm = np.linalg.norm(negative_gradient)
        if gradient_norm <= TOLERANCE * np.linalg.norm(weights):
            break
        # Normalizing the gradient prevents overflow on unscaled data.
        direction = _solve_newton_direction(columns, curvature, negative_gradient / gradient_norm)
        direction *= gradient_norm
        margin_slopes = signs * _compute_decision_values(direction, columns)
        weights = weights + direction * _compute_step_lengths(
            weights, direction, slack, margin_slopes, costs
        )
    return weights


def _compute_decision_values(weights: Floats32, columns: Floats32) -> Floats32:
    return weights[:, :-1] @ columns + weights[:, -1:]


def _multiply_by_design(coefficients: Floats32, columns: Floats32) -> Floats32:
    """Return `coefficients` times the design matrix, whose last column is the intercept."""
    return np.concatenate(
        [coefficients @ columns.T, coefficients.sum(axis=1, keepdims=True)], axis=1
    )


def _compute_row_dots(first: Floats32, second: Floats32) -> Floats32:
    return np.asarray(np.vecdot(first, second))[:, None]


def _solve_newton_direction(
    columns: Floats32, curvature: Floats32, negative_gradient: Floats32
) -> Floats32:
    """Solve all Newton systems by conjugate gradients, to a relative residual of 0.1."""
    direction, residual, search_direction = (
        np.zeros_like(negative_gradient),
        negative_gradient.copy(),
        negative_gradient.copy(),
    )
    squared_norm = _compute_row_dots(residual, residual) + EPSILON
    threshold = 0.01 * squared_norm.sum()
    for _ in range(MAX_CG_ITERATIONS):
        hessian_product = search_direction + _multiply_by_design(
            curvature * _compute_decision_values(search_direction, columns), columns
        )
        step_length = squared_norm / (
            _compute_row_dots(search_direction, hessian_product) + EPSILON
        )
        direction += step_length * search_direction
        residual -= step_length * hessian_product
        previous_squared_norm, squared_norm = (
            squared_norm,
            _compute_row_dots(residual, residual) + EPSILON,
        )
        if squared_norm.sum() <= threshold:
            break
        search_direction *= squared_norm / previous_squared_norm
        search_direction += residual
    return direction


def _compute_step_lengths(
    weights: Floats32,
    direction: Floats32,
    slack: Floats32,
    margin_slopes: Floats32,
    costs: Floats32,
) -> Floats32:
    """Return the minimizing step along each `direction`, by Newton's method on the derivative."""
    penalty_slope, penalty_curvature = (
        _compute_row_dots(weights, direction),
        _compute_row_dots(direction, direction) + EPSILON,
    )
    step_length = np.ones_like(penalty_slope)
    for _ in range(4):
        coefficients = 2 * costs * margin_slopes * (slack > step_length * margin_slopes)
        step_length = (_compute_row_dots(coefficients, slack) - penalty_slope) / (
            penalty_curvature + _compute_row_dots(coefficients, margin_slopes)
        )
    return step_length
