"""Compiled distances between class means, and the error rate that they imply."""

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Floats32, Ints

_ONE = np.float32(1)
# The odds at squared distance d are 1 / ((1 + scale * d)^8 * (1 + weight * sqrt(d))).
_DISTANCE_SCALE, _SQRT_DISTANCE_WEIGHT = np.float32(1 / 64), np.float32(0.6)
_MIN_VARIANCE = np.float32(1e-12)


@kernel(inline="always", fastmath=True)
def _compute_confusion_odds(distance: np.float32) -> np.float32:
    """Return the odds of confusing two classes at the squared Mahalanobis `distance`.

    They follow the normal tail at small distances and then decay more slowly, as on real data.
    """
    base = _ONE + distance * _DISTANCE_SCALE
    base *= base
    base *= base
    odds: np.float32 = _ONE / (base * base * (_ONE + _SQRT_DISTANCE_WEIGHT * np.sqrt(distance)))
    return odds


@kernel(fastmath=True)
def eliminate_columns(
    covariances: Floats32, selected: Ints, means: Floats32, variances: Floats32
) -> Floats32:
    """Return the squared class distances on the `selected` columns, in a lower triangular matrix.

    `covariances` has shape (n_selected, n_columns) and becomes the Cholesky factor. `means`, shape
    (n_classes, n_columns), and `variances` become the residuals given the `selected` columns.
    """
    n_classes, n_columns = means.shape
    distances = np.zeros((n_classes, n_classes), np.float32)
    whitened_means = np.empty(n_classes, np.float32)
    for step in range(len(selected)):
        pivot, loadings = selected[step], covariances[step]
        for earlier in range(step):
            earlier_loadings = covariances[earlier]
            pivot_loading = earlier_loadings[pivot]
            for column in range(n_columns):
                loadings[column] -= pivot_loading * earlier_loadings[column]
        inverse_deviation = _ONE / np.sqrt(variances[pivot])
        for column in range(n_columns):
            loadings[column] *= inverse_deviation
            variances[column] -= loadings[column] * loadings[column]
        for label in range(n_classes):
            class_means = means[label]
            whitened_mean = whitened_means[label] = class_means[pivot] * inverse_deviation
            for column in range(n_columns):
                class_means[column] -= whitened_mean * loadings[column]
            for other in range(label):
                distances[label, other] += (whitened_mean - whitened_means[other]) ** 2
    return distances


@kernel(fastmath=True)
def compute_error(distances: Floats32, noise_bias: Floats) -> float:
    """Return the mean class error. Both classes' `noise_bias` is subtracted from `distances`."""
    odds = np.zeros(len(distances))
    for label in range(len(distances)):
        for other in range(label):
            distance = distances[label, other] - noise_bias[label] - noise_bias[other]
            pair_odds = _compute_confusion_odds(np.float32(max(distance, 0)))
            odds[label] += pair_odds
            odds[other] += pair_odds
    total = 0.0
    for class_odds in odds:
        total += class_odds / (1 + class_odds)
    return total / len(odds)


@kernel(fastmath=True)
def compute_addition_errors(distances: Floats32, means: Floats32, variances: Floats32) -> Floats32:
    """Return the error after adding each column, given the outputs of `eliminate_columns`."""
    n_classes, n_columns = means.shape
    odds = np.zeros((n_classes, n_columns), np.float32)
    precisions, errors = np.empty(n_columns, np.float32), np.zeros(n_columns, np.float32)
    for column in range(n_columns):
        precisions[column] = _ONE / max(variances[column], _MIN_VARIANCE)
    for label in range(n_classes):
        for other in range(label):
            label_means, other_means = means[label], means[other]
            base_distance = distances[label, other]
            label_odds, other_odds = odds[label], odds[other]
            for column in range(n_columns):
                difference = label_means[column] - other_means[column]
                pair_odds = _compute_confusion_odds(
                    base_distance + difference * difference * precisions[column]
                )
                label_odds[column] += pair_odds
                other_odds[column] += pair_odds
    class_weight = np.float32(1 / n_classes)
    for label in range(n_classes):
        for column in range(n_columns):
            errors[column] += class_weight * odds[label, column] / (_ONE + odds[label, column])
    return errors


@kernel(fastmath=True)
def compute_subset_errors(
    columns: Floats32,
    labels: Ints,
    sqrt_weights: Floats32,
    means: Floats32,
    variances: Floats32,
    noise_bias: Floats,
    column_indices: Ints,
    starts: Ints,
    extra_column_counts: Ints,
) -> Floats:
    """Return the error of each subset i, which is column_indices[starts[i]:starts[i + 1]].

    `extra_column_counts` has each subset's number of columns beyond one per feature.
    """
    n_classes, n_rows = len(means), len(labels)
    errors, subset_bias = np.empty(len(extra_column_counts)), np.empty(n_classes)
    for subset_index in range(len(extra_column_counts)):
        subset = column_indices[starts[subset_index] : starts[subset_index + 1]]
        size = len(subset)
        residuals = np.empty((size, n_rows), np.float32)
        covariances = np.zeros((size, size), np.float32)
        subset_means = np.empty((n_classes, size), np.float32)
        subset_variances, order = np.empty(size, np.float32), np.empty(size, np.int64)
        for index in range(size):
            values, residual = columns[subset[index]], residuals[index]
            subset_variances[index], order[index] = variances[subset[index]], index
            for label in range(n_classes):
                subset_means[label, index] = means[label, subset[index]]
            for row in range(n_rows):
                residual[row] = (values[row] - subset_means[labels[row], index]) * sqrt_weights[row]
            for earlier in range(index):
                earlier_residual, total = residuals[earlier], np.float32(0)
                for row in range(n_rows):
                    total += residual[row] * earlier_residual[row]
                covariances[earlier, index] = total
        for label in range(n_classes):
            subset_bias[label] = noise_bias[label] * extra_column_counts[subset_index]
        distances = eliminate_columns(covariances, order, subset_means, subset_variances)
        errors[subset_index] = compute_error(distances, subset_bias)
    return errors
