"""Weighted least squares of feature columns on the working responses of a training set."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.search.guided.views import standardize_rows

# Residual variances are inflated by the fraction RIDGE + SMALL_SAMPLE_RIDGE / n_samples. They also
# get the fraction BETWEEN_RIDGE + SMALL_SAMPLE_RIDGE / n_samples of the variance of the means, so
# that a few samples cannot give a column a variance near zero.
RIDGE, BETWEEN_RIDGE, SMALL_SAMPLE_RIDGE = 0.1, 0.01, 60.0
# For z-scores. It keeps a column that is constant in a training set from dividing by zero.
MIN_VARIANCE = 1e-4


class TrainingSets(NamedTuple):
    """The linear maps of several training sets; the first axis of each array is the set."""

    # Shape (n_sets, n_rows). Each sums to 1 and is zero outside its set.
    weights: Floats32
    # Map a column to its weighted products with the responses, (n_sets, n_responses, n_rows).
    weighted_responses: Floats32
    # Map those products to the column's means, (n_sets, n_responses, n_responses).
    inverse_grams: Floats32


class Moments(NamedTuple):
    """The regression of some columns on the responses, in one training set."""

    # Shape (n_responses, n_columns).
    means: Floats32
    # Shape (n_columns, n_rows); their dot products are the residual covariances.
    residuals: Floats32
    # Regularized residual variances, and F statistics; shape (n_columns,).
    variances: Floats32
    f_statistics: Floats32
    # What a noise column adds to the squared distances from each mean, shape (n_responses,).
    noise_bias: Floats


def make_training_sets(
    responses: Floats32, sample_weight: Floats, row_sets: Sequence[Ints]
) -> TrainingSets:
    """Return the maps of each of `row_sets`. A response that a set lacks gets a mean of zero."""
    weights = np.zeros((len(row_sets), len(sample_weight)), np.float32)
    for set_weights, rows in zip(weights, row_sets, strict=True):
        set_weights[rows] = sample_weight[rows] / sample_weight[rows].sum()
    weighted_responses = weights[:, None] * responses
    grams = (weighted_responses @ responses.T).astype(np.float64)
    inverse_grams = np.linalg.pinv(grams, hermitian=True).astype(np.float32)
    return TrainingSets(weights, weighted_responses, inverse_grams)


def compute_moments(
    columns: Floats32, responses: Floats32, sets: TrainingSets, set_index: int, n_samples: float
) -> Moments:
    """Return the moments of `columns`, (n_columns, n_rows), for `n_samples` independent samples."""
    weights, weighted_responses, inverse_gram = (array[set_index] for array in sets)
    products = weighted_responses @ columns.T
    means = inverse_gram @ products
    residuals = columns - means.T @ responses
    residuals *= np.sqrt(weights)
    within = np.vecdot(residuals, residuals)
    explained = np.maximum((means * products).sum(axis=0) - np.square(products.sum(axis=0)), 0)
    ridge = SMALL_SAMPLE_RIDGE / n_samples
    variances = within * (1 + RIDGE + ridge) + means.var(axis=0) * (BETWEEN_RIDGE + ridge)
    return Moments(
        means=means,
        residuals=residuals,
        variances=variances + MIN_VARIANCE,
        f_statistics=explained / (within + MIN_VARIANCE) * (n_samples / max(len(means) - 1, 1)),
        noise_bias=inverse_gram.diagonal().astype(np.float64) / n_samples,
    )


def estimate_chance_fraction(moments: Moments, n_samples: float) -> float:
    """Return the fraction of the columns' squared residual correlations that chance explains."""
    n_columns, n_rows = moments.residuals.shape
    z_scores = standardize_rows(moments.residuals.astype(np.float64))
    squares = np.square(z_scores @ z_scores.T / n_rows)
    mean_square = (squares.sum() - squares.trace()) / max(n_columns * (n_columns - 1), 1)
    return float(1 / max((n_samples - len(moments.means)) * mean_square, 1))
