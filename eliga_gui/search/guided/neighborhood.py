"""A criterion that detects interactions: the leave-group-out error of a kernel classifier."""

import math

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Array, Floats, Floats32, Ints
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.separation import ClassMoments
from eliga_gui.search.guided.criteria import SelectionCriterion
from eliga_gui.search.guided.views import sample_balanced_rows

# Z-scores are quantized to these levels, so that a column's kernel values come from a lookup table.
QUANTIZATION_LEVELS = np.linspace(-2.5, 2.5, 26, dtype=np.float32)
MAX_REFERENCE_ROWS = 1600
# Kernel values are at least exp(-MAX_NEGATIVE_EXPONENT), which avoids slow subnormal numbers.
MAX_NEGATIVE_EXPONENT = 25
# Keeps the logarithm of a perfect subset's error finite.
_MIN_ERROR = 1e-3


class NeighborhoodCriterion(SelectionCriterion):
    """The log RMS error of the true class's probability under a Gaussian kernel classifier.

    Each query row is predicted from the reference rows of all other groups.
    """

    def __init__(self, data: TrainingData, max_query_rows: int = MAX_REFERENCE_ROWS) -> None:
        super().__init__(data)
        moments, all_rows = ClassMoments(data), np.arange(data.n_rows)
        reference_rows = sample_balanced_rows(data, all_rows, MAX_REFERENCE_ROWS)
        reference_rows = reference_rows[np.argsort(moments.labels[reference_rows], kind="stable")]
        query_rows = sample_balanced_rows(data, all_rows, max_query_rows)
        levels = np.searchsorted(
            (QUANTIZATION_LEVELS[1:] + QUANTIZATION_LEVELS[:-1]) / 2, data.columns
        )
        self._reference_levels = levels.take(reference_rows, axis=1)
        self._query_levels = levels.take(query_rows, axis=1)
        self._y_true = moments.labels[query_rows]
        self._class_starts = np.searchsorted(
            moments.labels[reference_rows], np.arange(len(moments.noise_bias) + 1)
        )
        query_weights = data.sample_weight[query_rows]
        self._query_weights = query_weights / np.bincount(self._y_true, query_weights)[self._y_true]
        self._query_weights /= self._query_weights.sum()
        # For each query row, the reference weights of every class sum to 1.
        is_other_group = data.groups[query_rows, None] != data.groups[reference_rows]
        reference_weights = data.sample_weight[reference_rows] * is_other_group
        class_totals = np.add.reduceat(reference_weights, self._class_starts[:-1], axis=1)
        reference_weights /= np.maximum(class_totals, 1e-300)[:, moments.labels[reference_rows]]
        self._log_reference_weights = np.log(reference_weights + 1e-300).astype(np.float32)
        self._n_samples = min(moments.n_independent_samples, len(reference_rows))

    def compute_loss(self, features: list[int]) -> float:
        if not features:
            return math.log(1 - 1 / (len(self._class_starts) - 1))
        column_indices = self.get_column_indices(sorted(features))
        return float(
            self._compute_losses(column_indices[:-1], column_indices[-1:], len(features))[0]
        )

    def compute_addition_losses(self, features: list[int]) -> Array:
        all_columns = np.arange(len(self._query_levels))
        return self._compute_losses(
            self.get_column_indices(features), all_columns, len(features) + 1
        )

    def _compute_losses(self, base_columns: Ints, added_columns: Ints, size: int) -> Floats:
        """Return the loss of `base_columns` plus each of `added_columns`, for `size` features."""
        # Silverman's rule for the kernel bandwidth.
        gamma = np.float32(self._n_samples ** (2 / (size + 4)) / 2)
        queries = QUANTIZATION_LEVELS[self._query_levels[base_columns]]
        references = QUANTIZATION_LEVELS[self._reference_levels[base_columns]]
        exponents = (2 * gamma * queries.T) @ references
        exponents -= gamma * np.square(references).sum(axis=0)
        exponents += self._log_reference_weights
        exponents -= exponents.max(axis=1, keepdims=True)
        base_kernel = np.exp(
            np.maximum(exponents, -MAX_NEGATIVE_EXPONENT, out=exponents), out=exponents
        )
        squared_distances = np.square(QUANTIZATION_LEVELS[:, None] - QUANTIZATION_LEVELS)
        kernel_table = np.exp(np.maximum(-gamma * squared_distances, -MAX_NEGATIVE_EXPONENT))
        errors = _compute_kernel_errors(
            base_kernel,
            kernel_table,
            self._query_levels[added_columns],
            self._reference_levels[added_columns],
            self._class_starts,
            self._y_true,
            self._query_weights,
        )
        return np.log(errors + _MIN_ERROR)


@kernel(fastmath=True)
def _compute_kernel_errors(
    base_kernel: Floats32,
    kernel_table: Floats32,
    query_levels: Ints,
    reference_levels: Ints,
    class_starts: Ints,
    y_true: Ints,
    query_weights: Floats,
) -> Floats:
    """Return the error with each added column.

    `base_kernel` has shape (n_queries, n_references). `query_levels` and `reference_levels` hold
    one row of quantization level indices per added column. The references of class c are
    `class_starts[c]:class_starts[c + 1]`.
    """
    errors = np.zeros(len(query_levels))
    added_kernel = np.empty((len(kernel_table), base_kernel.shape[1]), np.float32)
    for column in range(len(query_levels)):
        for level in range(len(kernel_table)):
            for reference in range(base_kernel.shape[1]):
                reference_level = reference_levels[column, reference]
                added_kernel[level, reference] = kernel_table[level, reference_level]
        for row in range(len(y_true)):
            true_density = total_density = 0.0
            for label in range(len(class_starts) - 1):
                start, stop = class_starts[label], class_starts[label + 1]
                base_values = base_kernel[row, start:stop]
                added_values = added_kernel[query_levels[column, row], start:stop]
                density = np.float32(0)
                for reference in range(len(base_values)):
                    density += base_values[reference] * added_values[reference]
                total_density += float(density)
                true_density += float(density) * (label == y_true[row])
            errors[column] += query_weights[row] * (1 - true_density / total_density) ** 2
        errors[column] = np.sqrt(errors[column])
    return errors
