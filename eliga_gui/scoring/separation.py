"""The separation objective: a smooth score from Mahalanobis distances between class means."""

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.core.sorting import select_smallest
from eliga_gui.data.dataset import BLOCK_CELLS
from eliga_gui.data.subsets import Subsets
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.separation_kernels import compute_subset_errors

# A larger subset is scored on this many of its columns, those with the best univariate rank.
MAX_COLUMNS = 48
# A feature of average cost must raise the score by the fraction
# SIZE_PENALTY + SMALL_SAMPLE_PENALTY / n_independent_samples to improve the fitness.
SIZE_PENALTY, SMALL_SAMPLE_PENALTY = 0.002, 0.75
# Variances are inflated by the fraction RIDGE + SMALL_SAMPLE_RIDGE / n_independent_samples.
RIDGE, SMALL_SAMPLE_RIDGE = 0.1, 40.0
# They also get this fraction of the variance of the class means, plus the small-sample ridge over
# the divisor, so that a few samples cannot give a column a variance near zero.
BETWEEN_CLASS_RIDGE, BETWEEN_CLASS_DIVISOR = 0.01, 3
MIN_BLOCK_COLUMNS = 8


class ClassMoments:
    """Computes weighted means and variances for the classes that have weight in `data`."""

    def __init__(self, data: TrainingData) -> None:
        target, sample_weight = data.target, data.sample_weight
        is_present = np.bincount(target.labels, sample_weight, target.n_classes) > 0
        # Indices among the present classes, shape (n_rows,).
        self.labels: Ints = np.maximum(is_present.cumsum() - 1, 0)[target.labels]
        weights = np.eye(is_present.sum())[self.labels] * sample_weight[:, None]
        # Shape (n_rows, n_classes); each column sums to 1.
        self.membership: Floats32 = (weights / weights.sum(axis=0)).astype(np.float32)
        weight_fractions = sample_weight / sample_weight.sum()
        self.sqrt_weights: Floats32 = np.sqrt(weight_fractions).astype(np.float32)
        self.n_independent_samples = len(np.unique(data.groups[sample_weight > 0]))
        # What a noise column adds to each class's squared distances, shape (n_classes,).
        self.noise_bias: Floats = np.square(self.membership, dtype=np.float64).sum(axis=0)
        self.noise_bias *= np.count_nonzero(sample_weight) / self.n_independent_samples

    def center_columns(self, columns: Floats32) -> tuple[Floats32, Floats32]:
        """Return the class means, shape (n_classes, n_columns), and the residuals of `columns`.

        Residuals are weighted so that their dot products are pooled within-class covariances.
        """
        means = columns @ self.membership
        return np.ascontiguousarray(means.T), (columns - means[:, self.labels]) * self.sqrt_weights

    def regularize_variances(self, means: Floats32, residuals: Floats32) -> Floats32:
        """Return the regularized within-class variance of each column, shape (n_columns,)."""
        within, between = np.vecdot(residuals, residuals), means.var(axis=0)
        extra_ridge = SMALL_SAMPLE_RIDGE / self.n_independent_samples
        between_ridge = BETWEEN_CLASS_RIDGE + extra_ridge / BETWEEN_CLASS_DIVISOR
        variances = within * (1 + RIDGE + extra_ridge) + between * between_ridge
        return np.asarray(np.where(variances > 0, variances, 1), np.float32)


class SeparationScorer:
    """Scores subsets of `data` by the accuracy that class distances imply, penalized for cost.

    `costs`, shape (n_features,), replace the feature count.
    """

    def __init__(self, data: TrainingData, costs: Floats | None = None) -> None:
        self._data, self._moments = data, ClassMoments(data)
        self._costs = normalize_costs(costs, data.n_features)
        self._columns = np.ascontiguousarray(data.columns).view()
        self._columns.flags.writeable = False
        self._means = np.empty((len(self._moments.noise_bias), len(data.columns)), np.float32)
        self._variances = np.empty(len(data.columns), np.float32)
        block_size = max(MIN_BLOCK_COLUMNS, BLOCK_CELLS // data.n_rows)
        for start in range(0, len(data.columns), block_size):
            block = slice(start, start + block_size)
            self._means[:, block], residuals = self._moments.center_columns(data.columns[block])
            self._variances[block] = self._moments.regularize_variances(
                self._means[:, block], residuals
            )
        fisher_scores = self._means.var(axis=0) / self._variances
        self._column_ranks = np.argsort(np.argsort(-fisher_scores, kind="stable"))
        self._column_features = np.repeat(np.arange(data.n_features), np.diff(data.column_starts))

    def compute_fitness(self, subsets: Subsets) -> Floats:
        """Return (1 - error) / (1 + penalty * cost) for each of `subsets`."""
        if not len(subsets.sizes):
            return np.empty(0)
        column_subsets, moments = self._select_columns(subsets), self._moments
        errors = compute_subset_errors(
            self._columns,
            moments.labels,
            moments.sqrt_weights,
            self._means,
            self._variances,
            moments.noise_bias,
            *column_subsets,
            self._count_extra_columns(column_subsets),
        )
        penalty = SIZE_PENALTY + SMALL_SAMPLE_PENALTY / moments.n_independent_samples
        return (1 - errors) / (1 + penalty * subsets.sum_values(self._costs))

    @property
    def _has_multicolumn_features(self) -> bool:
        return len(self._column_features) > self._data.n_features

    def _select_columns(self, subsets: Subsets) -> Subsets:
        """Return the columns on which each of `subsets` is scored, at most MAX_COLUMNS."""
        if self._has_multicolumn_features:
            subsets = subsets.expand_to_columns(self._data.column_starts)
        if subsets.sizes.max() <= MAX_COLUMNS:
            return subsets
        return Subsets.from_iterable(
            self._take_top_columns(subsets.get_subset(index)) for index in range(len(subsets.sizes))
        )

    def _take_top_columns(self, columns: Ints) -> Ints:
        if len(columns) <= MAX_COLUMNS:
            return columns
        return columns[select_smallest(self._column_ranks[columns], MAX_COLUMNS)]

    def _count_extra_columns(self, column_subsets: Subsets) -> Ints:
        """Return how many columns each of `column_subsets` has beyond one per feature."""
        columns, starts = column_subsets
        if not self._has_multicolumn_features:
            return np.zeros(len(starts) - 1, np.int64)
        is_extra = np.diff(self._column_features[columns], prepend=-1) == 0
        is_extra[starts[:-1]] = False
        return np.add.reduceat(is_extra, starts[:-1], dtype=np.int64)


def normalize_costs(costs: Floats | None, n_features: int) -> Floats:
    """Return `costs` scaled to a mean of 1, or all ones if they are None or all zero."""
    return np.ones(n_features) if costs is None or not costs.any() else costs / costs.mean()
