"""Selection for outcomes that depend on features jointly, which no linear path can see."""

import math

import numpy as np

from eliga_gui.core.records import Floats32, Ints
from eliga_gui.data.options import Transform
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.separation import ClassMoments
from eliga_gui.search.guided.greedy import GreedySelector
from eliga_gui.search.guided.neighborhood import MAX_REFERENCE_ROWS, NeighborhoodCriterion
from eliga_gui.search.guided.space import SearchSpace
from eliga_gui.search.guided.views import MAX_NOMINAL_LEVELS, drop_duplicates, slice_training_data

# The maximum number of multiplications for screening all pairs of features in one training set.
MAX_PAIR_OPERATIONS = 2e9
# Few samples cannot identify one pair among many, so they also bound the number of columns.
MAX_PAIR_COLUMNS_PER_ROW, MIN_PAIR_COLUMNS = 16, 100
# A pool holds MAX_PAIRS pairs, and MAX_INTERACTION_SIZE features each from the screening ranking
# and from the linear path. With more features, all distances between samples are about equal.
MAX_PAIRS, MAX_INTERACTION_SIZE = 10, 15
# A pair is significant if its z statistic exceeds the expected maximum under chance by this much.
SIGNIFICANCE_MARGIN = 1.0
# In a resample, the criterion uses fewer query rows to save time.
MAX_RESAMPLE_QUERY_ROWS = 400
# The weight of a feature's log cost, beside the log error.
COST_WEIGHT = 0.1


def find_interacting_pairs(space: SearchSpace, ranking: Ints, rows: Ints) -> tuple[Ints, bool]:
    """Return the pairs among the top of `ranking` whose covariance on `rows` differs most by class.

    The pairs have shape (n_pairs, 2), best first. The flag is whether any difference, also of a
    variance, exceeds chance.
    """
    n_responses = len(space.outcome.responses)
    n_contrasts = n_responses if n_responses > 2 else 1
    affordable = math.isqrt(int(MAX_PAIR_OPERATIONS / len(space.rows) / n_contrasts))
    max_columns = max(min(affordable, MAX_PAIR_COLUMNS_PER_ROW * len(space.rows)), MIN_PAIR_COLUMNS)
    widths = np.minimum(np.diff(space.data.column_starts), MAX_NOMINAL_LEVELS)[space.free[ranking]]
    features = ranking[widths.cumsum() <= max_columns]
    data = space.take_features(features, ["ranks"])
    data = slice_training_data(data, len(space.forced) + np.arange(len(features)), rows)
    statistics = _compute_covariance_contrasts(data)
    # The statistic of a variance has twice the variance of that of a covariance.
    np.fill_diagonal(statistics, statistics.diagonal() / 2)
    threshold = math.sqrt(2 * math.log(statistics.size * n_contrasts)) + SIGNIFICANCE_MARGIN
    is_significant = bool(statistics.max() * space.n_samples > threshold**2)
    np.fill_diagonal(statistics, 0)
    partners = statistics.argmax(axis=1)
    order = np.argsort(-statistics[np.arange(len(partners)), partners], kind="stable")
    column_features = np.repeat(features, np.diff(data.column_starts))
    pairs = np.sort(column_features[np.column_stack([order, partners[order]])])
    pairs = drop_duplicates(pairs[pairs[:, 0] != pairs[:, 1]][: 2 * MAX_PAIRS])
    return pairs[:MAX_PAIRS], is_significant


def make_interaction_pool(pairs: Ints, ranking: Ints, linear_order: Ints) -> Ints:
    """Return the features of `pairs`, and the first of `ranking` and of `linear_order`."""
    parts = [pairs.ravel(), ranking[:MAX_INTERACTION_SIZE], linear_order[:MAX_INTERACTION_SIZE]]
    return drop_duplicates(np.concatenate(parts))


def make_interaction_selector(
    space: SearchSpace, pool: Ints, pairs: Ints, transform: Transform, rows: Ints | None = None
) -> GreedySelector:
    """Return the selector of the neighborhood criterion on a resample's `rows`, or on all."""
    data, max_query_rows = space.take_features(pool, [transform]), MAX_REFERENCE_ROWS
    if rows is not None:
        data = slice_training_data(data, np.arange(data.n_features), rows)
        max_query_rows = MAX_RESAMPLE_QUERY_ROWS
    pool_pairs = (pairs[:, :, None] == pool).argmax(axis=2).tolist()
    penalties = COST_WEIGHT * np.log(space.costs[pool])
    return GreedySelector(NeighborhoodCriterion(data, max_query_rows), pool, penalties, pool_pairs)


class InteractionPath:
    """The subsets that the neighborhood criterion grows on one resample's training `rows`."""

    def __init__(
        self,
        space: SearchSpace,
        rows: Ints,
        ranking: Ints,
        linear_order: Ints,
        transform: Transform,
    ) -> None:
        pairs, _ = find_interacting_pairs(space, ranking, rows)
        pool = make_interaction_pool(pairs, ranking, linear_order)
        self.selector = make_interaction_selector(space, pool, pairs, transform, rows)
        self._path: list[list[int]] = [[]]

    def get_subset(self, size: int) -> Ints:
        """Return the subset of `size` as indices into the space's free features."""
        while len(self._path) <= size:
            self._path.append(self.selector.grow_subset(self._path).features)
        return self.selector.pool[self._path[size]]


def _compute_covariance_contrasts(data: TrainingData) -> Floats32:
    """Return, for each pair of columns, the largest squared z statistic per sample of a class."""
    moments = ClassMoments(data)
    _, residuals = moments.center_columns(data.columns)
    residuals /= np.sqrt(np.vecdot(residuals, residuals) + 1e-12)[:, None]
    n_classes = len(moments.noise_bias)
    pooled = residuals @ residuals.T
    contrasts = np.zeros_like(pooled)
    # With two classes, the second contrast equals the first.
    for label in range(n_classes if n_classes > 2 else n_classes - 1):
        in_class = moments.labels == label
        fraction = np.square(moments.sqrt_weights[in_class]).sum()
        class_residuals = residuals[:, in_class]
        differences = class_residuals @ class_residuals.T
        differences -= fraction * pooled
        differences /= np.sqrt(fraction * (1 - fraction) + 1e-12)
        np.maximum(contrasts, np.square(differences, out=differences), out=contrasts)
    return contrasts
