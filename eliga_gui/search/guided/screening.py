"""Univariate screening of all features for many training sets, in one pass over the columns."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Array, Floats, Floats32, Ints
from eliga_gui.data.dataset import BLOCK_CELLS
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import TrainingData
from eliga_gui.search.guided.moments import TrainingSets
from eliga_gui.search.guided.views import slice_training_data, transform_training_data

# The fewest features that each of many responses contributes to a pool.
MIN_FEATURES_PER_RESPONSE = 40
# Added to the residual variance of z-scores, so that nearly constant columns do not score high.
_VARIANCE_OFFSET = np.float32(0.01)


class Screening(NamedTuple):
    """The result of screening. Features are indices into the screened ones."""

    # For each training set, its best features in ascending order.
    pools: list[Ints]
    # The explained over the residual variance in the first sets, shape (n_sets, n_features).
    variance_ratios: Floats32
    # In measured units, and NaN for a nominal feature; shape (n_features,).
    stds: Floats


def screen_features(
    data: TrainingData,
    features: Ints,
    rows: Ints,
    transforms: Sequence[Transform],
    sets: TrainingSets,
    pool_size: int,
    n_reported_sets: int,
) -> Screening:
    """Return a pool of about `pool_size` of `features` for each of `sets`, which index `rows`.

    With more than two responses each contributes its own best features, so that one
    well-separated class cannot fill the pool.
    """
    n_sets, n_responses, _ = sets.weighted_responses.shape
    n_rankings = n_responses if n_responses > 2 else 1
    count = max(pool_size // n_rankings, MIN_FEATURES_PER_RESPONSE)
    top_features: Ints = np.empty((n_sets, n_rankings, 0), np.int64)
    top_scores: Array = np.empty(top_features.shape, np.float32)
    ratios, stds = np.empty((n_reported_sets, len(features)), np.float32), np.empty(len(features))
    block_size = max(8, BLOCK_CELLS // max(len(rows), n_sets * n_responses))
    for start in range(0, len(features), block_size):
        indices = np.arange(start, min(start + block_size, len(features)))
        block = slice_training_data(data, features[indices], rows)
        first_columns = block.column_starts[:-1]
        block_stds = (block.columns.std(axis=1) * block.scale)[first_columns]
        stds[indices] = np.where(np.diff(block.column_starts) == 1, block_stds, np.nan)
        scores = _compute_scores(transform_training_data(block, transforms).columns, sets)
        if len(block.columns) > len(indices):
            scores = np.maximum.reduceat(scores, first_columns, axis=2)
        ratios[:, indices] = scores[:n_reported_sets].sum(axis=1)
        top_scores = np.concatenate([top_scores, scores], axis=2)
        top_features = np.concatenate([top_features, np.broadcast_to(indices, scores.shape)], 2)
        if top_scores.shape[2] > count:
            is_top, shape = _mark_top_scores(top_scores, count), (n_sets, n_rankings, count)
            top_scores = top_scores[is_top].reshape(shape)
            top_features = top_features[is_top].reshape(shape)
    return Screening([np.unique(pool) for pool in top_features], ratios, stds)


def _mark_top_scores(scores: Array, count: int) -> Array:
    """Return a mask of the `count` highest `scores` on the last axis; ties go to the first."""
    threshold = np.partition(scores, -count, axis=-1)[..., -count, None]
    is_top: Array = scores >= threshold
    excess = is_top.sum(axis=-1) - count
    for index in zip(*np.nonzero(excess), strict=True):
        ties = np.flatnonzero(scores[index] == threshold[index])
        is_top[index][ties[-excess[index] :]] = False
    return is_top


def _compute_scores(columns: Floats32, sets: TrainingSets) -> Array:
    """Return each response's explained variance over the residual variance.

    The shape is (n_sets, n_responses, n_columns). Two responses are summed to one.
    """
    n_sets, n_responses, n_rows = sets.weighted_responses.shape
    products = sets.weighted_responses.reshape(-1, n_rows) @ columns.T
    products = products.reshape(n_sets, n_responses, -1)
    grand_means = products.sum(axis=1, keepdims=True)
    products -= sets.weighted_responses.sum(axis=2, keepdims=True) * grand_means
    explained: Array = sets.inverse_grams @ products
    explained *= products
    total_explained = explained.sum(axis=1, keepdims=True)
    residual = (sets.weights @ np.square(columns).T)[:, None] - np.square(grand_means)
    residual = np.maximum(residual - total_explained, 0) + _VARIANCE_OFFSET
    return np.asarray((explained if n_responses > 2 else total_explained) / residual)
