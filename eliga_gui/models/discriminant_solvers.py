"""The primal and dual solvers of linear discriminant analysis.

Both also store each class's coefficients in its row of `parameters`, unless that is empty.
"""

import math

from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    fill_array,
    inner_kernel,
    load_vector,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.models.algebra import (
    TILE_ROWS,
    add_scaled_rows,
    compute_weighted_gram,
    factorize_cholesky,
    solve_cholesky,
)
from eliga_gui.models.kernel_inputs import (
    KernelInputs,
    get_row_layout,
)

# Lower bounds on the ridge, relative to the between-class scatter and absolute. They keep the
# system regular if all columns are constant within each class.
_MIN_RELATIVE_RIDGE, _MIN_RIDGE = 1e-9, 1e-200


@inner_kernel
def _compute_class_mean(
    inputs: KernelInputs, values: Floats, label: int, weights: Floats, priors: Floats
) -> float:
    """Return the weighted mean of `values` over class `label`, or 0 if it has no rows."""
    total = 0.0
    for row in range(inputs.class_bounds[label], inputs.class_bounds[label + 1]):
        total += weights[row] * values[row]
    return total / priors[label] if priors[label] else 0.0


@inner_kernel
def _factorize_shrunk_covariance(
    system: Floats,
    system_size: int,
    n_columns: int,
    n_train: int,
    between_scatter: float,
    scratch: Floats,
) -> tuple[float, float]:
    """Factorize `covariance_factor * system + ridge * I` in place and return both scalars."""
    trace = squared_norm = 0.0
    for i in range(system_size):
        trace += system[i, i]
        squared_norm += system[i, i] * system[i, i]
        for j in range(i + 1, system_size):
            squared_norm += 2 * system[i, j] * system[i, j]
    denominator = (n_train + 1) * (squared_norm - trace * trace / n_columns)
    shrinkage = min((squared_norm + trace * trace) / denominator, 1.0) if denominator > 0 else 1.0
    min_ridge = _MIN_RELATIVE_RIDGE * between_scatter + _MIN_RIDGE
    ridge = max(shrinkage * trace, min_ridge) / n_columns
    covariance_factor = 1 - shrinkage
    for i in range(system_size):
        for offset in range(0, system_size, SIMD_WIDTH):
            store_vector(load_vector(system, i, offset) * covariance_factor, system, i, offset)
        system[i, i] += ridge
    factorize_cholesky(system, system_size, scratch)
    return covariance_factor, ridge


@inner_kernel
def solve_primal(
    inputs: KernelInputs,
    x: Floats,
    n_columns: int,
    is_spherical: bool,
    weights: Floats,
    priors: Floats,
    centroids: Floats,
    system: Floats,
    scratch: Floats,
    discriminants: Floats,
    parameters: Floats,
) -> None:
    """Fill `discriminants`, without the log priors, from the covariance matrix of `x`."""
    n_train, query_start, query_stop = get_row_layout(inputs)
    between_scatter = 0.0
    for column in range(n_columns):
        column_values = x[column]
        for label in range(len(priors)):
            centroid = centroids[label, column] = _compute_class_mean(
                inputs, column_values, label, weights, priors
            )
            between_scatter += priors[label] * centroid * centroid
            for row in range(inputs.class_bounds[label], inputs.class_bounds[label + 1]):
                column_values[row] -= centroid
    if not is_spherical:
        for row in range(query_start):
            scratch[0, row] = weights[row] if row < n_train else 0.0
        for column in range(n_columns, n_columns + TILE_ROWS - 1):
            fill_array(x[column], query_start, 0.0)
        compute_weighted_gram(x, n_columns, scratch[0], query_start, False, system)
        _factorize_shrunk_covariance(
            system, n_columns, n_columns, n_train, between_scatter, scratch[0]
        )
    coefficients = scratch[0]
    for label in range(len(priors)):
        for column in range(n_columns):
            coefficients[column] = centroids[label, column]
        if not is_spherical:
            solve_cholesky(system, n_columns, coefficients)
        intercept = 0.0
        for column in range(n_columns):
            intercept -= coefficients[column] * centroids[label, column] / 2
            if len(parameters):
                parameters[label, column] = coefficients[column]
        fill_array(discriminants[label], query_stop + SIMD_WIDTH, intercept)
        add_scaled_rows(
            x, coefficients, 0, n_columns, query_start, query_stop, discriminants[label]
        )


@inner_kernel
def solve_dual(
    inputs: KernelInputs,
    x: Floats,
    gram: Floats,
    n_columns: int,
    train_labels: Ints,
    weights: Floats,
    priors: Floats,
    centroids: Floats,
    system: Floats,
    scratch: Floats,
    discriminants: Floats,
    parameters: Floats,
) -> None:
    """Fill `discriminants`, without the log priors, from `gram` by the Woodbury identity.

    Here `centroids[c, j]` is the dot product of class c's centroid and row j.
    """
    n_train, _, query_stop = get_row_layout(inputs)
    bounds, root_weights, factors = inputs.class_bounds, scratch[0], scratch[1]
    between_scatter = 0.0
    for label in range(len(priors)):
        fill_array(centroids[label], query_stop, 0.0)
        for row in range(bounds[label], bounds[label + 1]):
            factors[row], root_weights[row] = weights[row] / priors[label], math.sqrt(weights[row])
        add_scaled_rows(
            gram, factors, bounds[label], bounds[label + 1], 0, query_stop, centroids[label]
        )
        between_scatter += priors[label] * _compute_class_mean(
            inputs, centroids[label], label, weights, priors
        )
    # Row i of `gram` becomes the dot products of row i's weighted residual from its centroid.
    for i in range(n_train):
        for offset in range(0, query_stop, SIMD_WIDTH):
            store_vector(
                (load_vector(gram, i, offset) - load_vector(centroids, train_labels[i], offset))
                * root_weights[i],
                gram,
                i,
                offset,
            )
        fill_array(system[i], n_train + SIMD_WIDTH, 0.0)
        for label in range(train_labels[i], len(priors)):
            centroid_product = _compute_class_mean(inputs, gram[i], label, weights, priors)
            for j in range(max(i, bounds[label]), bounds[label + 1]):
                system[i, j] = (gram[i, j] - centroid_product) * root_weights[j]
    covariance_factor, ridge = _factorize_shrunk_covariance(
        system, n_train, n_columns, n_train, between_scatter, factors
    )
    for label in range(len(priors)):
        for i in range(n_train):
            factors[i] = -covariance_factor * _compute_class_mean(
                inputs, gram[i], label, weights, priors
            )
        solve_cholesky(system, n_train, factors)
        add_scaled_rows(gram, factors, 0, n_train, 0, query_stop, centroids[label])
        half_centroid_term = (
            _compute_class_mean(inputs, centroids[label], label, weights, priors) / 2
        )
        for offset in range(0, query_stop, SIMD_WIDTH):
            store_vector(
                (load_vector(centroids, label, offset) - half_centroid_term) / ridge,
                discriminants,
                label,
                offset,
            )
        # The primal coefficients are the same combination of the centroid and the residuals.
        for column in range(n_columns if len(parameters) else 0):
            values = x[column]
            total = _compute_class_mean(inputs, values, label, weights, priors)
            for other_label in range(len(priors)):
                centroid = _compute_class_mean(inputs, values, other_label, weights, priors)
                for i in range(bounds[other_label], bounds[other_label + 1]):
                    total += factors[i] * root_weights[i] * (values[i] - centroid)
            parameters[label, column] = total / ridge
