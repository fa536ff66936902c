"""The input of a feature ranking, and its between-class and within-class sums of squares."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Bools, Floats, Floats32, Ints
from eliga_gui.data.subsets import concatenate_ranges
from eliga_gui.data.training_data import TrainingData


@dataclass(frozen=True)
class RankingData:
    """The columns and rows from which a ranking is computed."""

    # Shape (n_columns, n_rows).
    columns: Floats32
    # Feature f has columns[column_starts[f]:column_starts[f + 1]].
    column_starts: Ints
    labels: Ints
    sample_weight: Floats

    @classmethod
    def from_training_data(cls, data: TrainingData, features: Ints) -> Self:
        """Select `features`, on the training rows of a single hold-out or else on all rows."""
        column_indices, starts = concatenate_ranges(data.column_starts, features)
        row_indices = data.folds[0].train if len(data.folds) == 1 else np.arange(data.n_rows)
        columns = data.columns
        if len(row_indices) < data.n_rows or len(data.folds) == 1:
            columns = columns.take(row_indices, axis=1)
        if not np.array_equal(column_indices, np.arange(len(columns))):
            columns = columns[column_indices]
        # Renumber the labels, skipping classes that are absent from these rows.
        labels = np.unique_inverse(data.target.labels[row_indices]).inverse_indices
        return cls(columns, starts, labels, data.sample_weight[row_indices].astype(np.float64))

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    def sum_by_feature(self, column_values: NDArray[np.floating]) -> Floats:
        return np.add.reduceat(column_values, self.column_starts[:-1], dtype=np.float64)

    @cached_property
    def sums_of_squares(self) -> tuple[Floats, Floats]:
        """Each column's weighted sums of squares between and within the classes."""
        between, within = np.empty((2, len(self.columns)))
        class_weights = np.bincount(self.labels, self.sample_weight)
        _fill_sums_of_squares(
            self.columns, self.labels, self.sample_weight, class_weights, between, within
        )
        return between, within

    @cached_property
    def has_variance(self) -> Bools:
        return self.sum_by_feature(np.add(*self.sums_of_squares)) > 0

    @cached_property
    def fisher_scores(self) -> Floats:
        between, within = map(self.sum_by_feature, self.sums_of_squares)
        # The lower bound keeps the score finite where the within-class variance is zero.
        return between / np.maximum(within, 1e-12 * between + 1e-300)


@kernel()
def _fill_sums_of_squares(
    columns: Floats32,
    labels: Ints,
    weights: Floats,
    class_weights: Floats,
    between: Floats,
    within: Floats,
) -> None:
    """Fill `between` and `within` with the weighted sums of squares of each column."""
    means = np.empty(len(class_weights))
    for column_index in range(len(columns)):
        column = columns[column_index]
        # Subtracting the first value makes the sums of a constant column exactly zero.
        origin = np.float64(column[0])
        means[:] = 0
        for row in range(len(column)):
            means[labels[row]] += weights[row] * (column[row] - origin)
        weighted_sum = total_weight = between_sum = within_sum = 0.0
        for label in range(len(class_weights)):
            weighted_sum += means[label]
            total_weight += class_weights[label]
            means[label] /= max(class_weights[label], 1e-300)
        for label in range(len(class_weights)):
            between_sum += class_weights[label] * (means[label] - weighted_sum / total_weight) ** 2
        for row in range(len(column)):
            within_sum += weights[row] * (column[row] - origin - means[labels[row]]) ** 2
        between[column_index], within[column_index] = between_sum, within_sum
