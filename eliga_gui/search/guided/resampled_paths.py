"""Screening and forward selection, repeated on many resamples of the rows."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.data.training_data import Fold, TrainingData
from eliga_gui.search.guided.moments import (
    Moments,
    compute_moments,
    estimate_chance_fraction,
    make_training_sets,
)
from eliga_gui.search.guided.path_kernel import compute_forward_path
from eliga_gui.search.guided.screening import screen_features
from eliga_gui.search.guided.space import CANDIDATE_SIZES, POOL_SIZE, SearchSpace
from eliga_gui.search.guided.variance_prior import compute_shrinkage_thresholds
from eliga_gui.search.guided.views import drop_duplicates

# The number of leading features whose residual correlations are compared with chance.
N_CORRELATED_FEATURES = 200
# A feature at index i of a path gets 1 / (i + VOTE_OFFSET) of a vote.
VOTE_OFFSET = 3


class ResampledPaths:
    """The forward path of each of `resamples`, and the loss on its held-out rows.

    Each resample screens all features itself, so its held-out rows have no part in its path.
    Features are indices into `space.free`. The first `n_ranked` resamples keep a whole ranking.
    """

    def __init__(self, space: SearchSpace, resamples: Sequence[Fold], n_ranked: int = 0) -> None:
        self._space, self.resamples = space, resamples
        row_sets = [np.arange(len(space.rows)), *(fold.train for fold in resamples)]
        self._sets = make_training_sets(
            space.outcome.responses, space.frame.sample_weight, row_sets
        )
        pools, ratios, stds = screen_features(
            space.data,
            space.free,
            space.rows,
            space.transforms,
            self._sets,
            POOL_SIZE,
            n_ranked + 1,
        )
        # The explained over the residual variance on all rows, shape (n_free,).
        self.variance_ratios: Floats32 = ratios[0]
        # All features, best first: on all rows, and on the first resamples.
        self.ranking, *self.rankings = np.argsort(-ratios, axis=1, kind="stable")
        self._thresholds = compute_shrinkage_thresholds(stds, ratios[0])
        leading = self.ranking[:N_CORRELATED_FEATURES]
        pools = [self._pad_pool(pool) for pool in pools]
        self._features = np.unique(np.concatenate([leading, *pools]))
        self._data = space.take_features(self._features)
        columns = self._data.columns[self._get_columns(leading, with_forced=False)]
        moments = self._compute_moments(columns[:N_CORRELATED_FEATURES], 0)
        # Forward selection would fit chance correlations, so covariances lose this fraction.
        self.chance_fraction = estimate_chance_fraction(moments, space.n_samples)

        # Shape (n_resamples, space.depth).
        self.orders = np.empty((len(resamples), space.depth), np.int64)
        sizes = np.union1d([0, *CANDIDATE_SIZES], space.sizes)
        sizes = np.unique(np.minimum(sizes, min(space.depth, space.sizes[-1])))
        steps = len(space.forced) + sizes
        losses, total_weight = [], 0.0
        for index, fold in enumerate(resamples):
            self.orders[index], discriminants = self._run_path(index + 1, pools[index + 1], fold)
            losses.append(space.outcome.compute_losses(discriminants[steps], fold.validation))
            total_weight += space.outcome.loss_weights[fold.validation].sum()
        pooled_losses = np.sum(losses, axis=0).min(axis=0) / total_weight
        # The held-out loss of each size from 0, with its best calibration.
        self.losses: Floats = np.interp(np.arange(space.sizes[-1] + 1), sizes, pooled_losses)
        self.n_evaluations = space.depth * sum(map(len, pools[1:]))

    def count_votes(self) -> Floats:
        """Return each feature's mean vote: how often and how early the paths take it."""
        votes = np.broadcast_to(1 / (np.arange(self._space.depth) + VOTE_OFFSET), self.orders.shape)
        totals = np.bincount(self.orders.ravel(), votes.ravel(), len(self._space.free))
        return totals / len(self.orders)

    def get_subset(self, resample_index: int, size: int) -> Ints:
        """Return the `size` features of a resample; beyond its path, those ranked best."""
        order: Ints = self.orders[resample_index]
        if size > len(order):
            is_ranked = resample_index < len(self.rankings)
            ranking = self.rankings[resample_index] if is_ranked else np.arange(size)
            order = drop_duplicates(np.concatenate([order, ranking[:size]]))
        return order[:size]

    def _pad_pool(self, pool: Ints) -> Ints:
        """Return `pool` with enough features for a path, when the responses' best ones overlap."""
        depth = self._space.depth
        return pool if len(pool) >= depth else np.union1d(pool, np.arange(depth))

    def _get_indices(self, features: Ints, with_forced: bool = True) -> Ints:
        """Return the indices in `self._data` of the forced features and of `features`."""
        n_forced = len(self._space.forced)
        indices = n_forced + self._features.searchsorted(features)
        return np.concatenate([np.arange(n_forced * with_forced), indices])

    def _get_columns(self, features: Ints, with_forced: bool = True) -> Ints:
        data, indices = self._data, self._get_indices(features, with_forced)
        return data.get_column_indices(indices) if len(data.columns) > data.n_features else indices

    def _compute_moments(self, columns: Floats32, set_index: int) -> Moments:
        space = self._space
        responses = space.outcome.responses
        return compute_moments(columns, responses, self._sets, set_index, space.n_samples)

    def _run_path(self, set_index: int, pool: Ints, fold: Fold) -> tuple[Ints, Floats32]:
        """Return the path within `pool`, and the held-out discriminants after each step."""
        space, n_forced = self._space, len(self._space.forced)
        widths = _get_widths(self._data, self._get_indices(pool))
        column_starts = np.append(0, widths.cumsum())
        columns = self._data.columns[self._get_columns(pool)]
        moments = self._compute_moments(columns, set_index)
        f_statistics = np.maximum.reduceat(moments.f_statistics, column_starts[:-1])[n_forced:]
        thresholds = self._thresholds[pool]
        shrinkage = 1 - thresholds / (f_statistics + thresholds + 1e-12)
        order = np.empty(n_forced + space.depth, np.int64)
        max_columns = min(len(order) * int(widths.max()), len(columns))
        shape = (len(order) + 1, len(moments.means), len(fold.validation))
        discriminants = np.zeros(shape, np.float32)
        compute_forward_path(
            moments.residuals,
            1 - self.chance_fraction,
            moments.means,
            moments.variances,
            moments.noise_bias,
            column_starts,
            np.append(np.ones(n_forced), np.square(shrinkage) / space.costs[pool]),
            n_forced,
            columns.take(fold.validation, axis=1),
            order,
            np.empty((max_columns, len(columns)), np.float32),
            discriminants,
        )
        return pool[order[n_forced:] - n_forced], discriminants


def _get_widths(data: TrainingData, features: Ints) -> Ints:
    return data.column_starts[features + 1] - data.column_starts[features]
