"""A whole forward selection on regularized Mahalanobis distances, in one compiled call."""

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.scoring.separation_kernels import compute_addition_errors, compute_error

_MIN_VARIANCE = np.float32(1e-6)


@kernel(fastmath=True)
def compute_forward_path(
    residuals: Floats32,
    covariance_factor: float,
    means: Floats32,
    variances: Floats32,
    noise_bias: Floats,
    column_starts: Ints,
    priorities: Floats,
    n_forced: int,
    held_out: Floats32,
    order: Ints,
    loadings: Floats32,
    discriminants: Floats32,
) -> None:
    """Fill `order` with the first `n_forced` features, then those of most gain times priority.

    The first five arguments are as in `Moments`, with covariances multiplied by
    `covariance_factor`. `held_out` has shape (n_columns, n_held_out); it, `means` and `variances`
    are overwritten. `loadings`, (n_selected_columns, n_columns), receives the Cholesky factor.
    `discriminants`, zeros of shape (len(order) + 1, n_responses, n_held_out), receives the linear
    discriminants of the held-out rows after each number of steps.
    """
    n_responses, n_columns = means.shape
    distances = np.zeros((n_responses, n_responses), np.float32)
    gains, whitened_means = np.zeros(n_columns, np.float32), np.zeros(n_responses, np.float32)
    pivots, is_selected = np.zeros(len(loadings), np.int64), np.zeros(len(priorities), np.int64)
    no_bias, negative_bias = np.zeros(n_responses), np.zeros(n_responses)
    for response in range(n_responses):
        negative_bias[response] = -noise_bias[response]
    n_pivots = 0
    for step in range(len(order)):
        if n_responses == 2:
            chance_gain = noise_bias[0] + noise_bias[1]
            for column in range(n_columns):
                difference = means[0, column] - means[1, column]
                gains[column] = difference * difference / variances[column]
        else:
            error = compute_error(distances, no_bias)
            chance_gain = error - compute_error(distances, negative_bias)
            errors = compute_addition_errors(distances, means, variances)
            for column in range(n_columns):
                gains[column] = error - errors[column]
        best, best_gain = step if step < n_forced else -1, 0.0
        for feature in range(n_forced, len(priorities) if best < 0 else 0):
            start, stop = column_starts[feature], column_starts[feature + 1]
            # What the extra columns of a nominal feature gain by chance does not count.
            gain = (start + 1 - stop) * chance_gain
            for column in range(start, stop):
                gain += gains[column]
            gain *= priorities[feature]
            if not is_selected[feature] and (best < 0 or gain > best_gain):
                best, best_gain = feature, gain
        order[step], is_selected[best] = best, 1
        scores = discriminants[step + 1]
        for response in range(n_responses):
            for row in range(held_out.shape[1]):
                scores[response, row] = discriminants[step, response, row]
        for pivot in range(column_starts[best], column_starts[best + 1]):
            pivot_loadings, whitened = loadings[n_pivots], held_out[pivot]
            for column in range(n_columns):
                total = np.float32(0)
                for row in range(residuals.shape[1]):
                    total += residuals[column, row] * residuals[pivot, row]
                pivot_loadings[column] = total * covariance_factor
            for earlier in range(n_pivots):
                earlier_loadings, earlier_whitened = loadings[earlier], held_out[pivots[earlier]]
                loading = earlier_loadings[pivot]
                for column in range(n_columns):
                    pivot_loadings[column] -= loading * earlier_loadings[column]
                for row in range(len(whitened)):
                    whitened[row] -= loading * earlier_whitened[row]
            inverse_deviation = np.float32(1) / np.sqrt(variances[pivot])
            for column in range(n_columns):
                pivot_loadings[column] *= inverse_deviation
                variance = variances[column] - pivot_loadings[column] * pivot_loadings[column]
                variances[column] = variance if variance > _MIN_VARIANCE else _MIN_VARIANCE
            for row in range(len(whitened)):
                whitened[row] *= inverse_deviation
            for response in range(n_responses):
                mean = whitened_means[response] = means[response, pivot] * inverse_deviation
                for column in range(n_columns):
                    means[response, column] -= mean * pivot_loadings[column]
                for other in range(response):
                    difference = mean - whitened_means[other]
                    distances[response, other] += difference * difference
                for row in range(len(whitened)):
                    scores[response, row] += mean * (whitened[row] - mean / 2)
            pivots[n_pivots] = pivot
            n_pivots += 1
