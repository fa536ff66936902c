"""Smooth measures of how well a subset separates the outcomes, for all additions at once."""

from abc import ABC, abstractmethod

import numpy as np

from eliga_gui.core.records import Array, Floats32, Ints
from eliga_gui.data.training_data import TrainingData
from eliga_gui.scoring.separation_kernels import (
    compute_addition_errors,
    compute_error,
    eliminate_columns,
)
from eliga_gui.search.guided.moments import compute_moments, make_training_sets
from eliga_gui.search.guided.space import SearchSpace

# Keeps the logarithm of a useless subset's separation finite.
_MIN_SEPARATION = 1e-6


class SelectionCriterion(ABC):
    """A loss on a logarithmic scale. Features index `data`, which holds a pool's training rows."""

    def __init__(self, data: TrainingData) -> None:
        self.data = data
        self.has_nominal_features = len(data.columns) > data.n_features

    @abstractmethod
    def compute_loss(self, features: list[int]) -> float:
        """Return the loss of the subset `features`."""

    @abstractmethod
    def compute_addition_losses(self, features: list[int]) -> Array:
        """Return the loss of `features` plus each column of `data`, shape (n_columns,)."""

    def get_column_indices(self, features: list[int]) -> Ints:
        indices = np.array(features, np.int64)
        return self.data.get_column_indices(indices) if self.has_nominal_features else indices


class MahalanobisCriterion(SelectionCriterion):
    """Minus the logarithm of the separation of the means, on all rows of `space`.

    The separation of two means is their squared regularized Mahalanobis distance. That of more is
    the square of the drop in the log odds of the error that their distances imply.
    """

    def __init__(self, space: SearchSpace, data: TrainingData, chance_fraction: float) -> None:
        super().__init__(data)
        responses = space.outcome.responses
        sets = make_training_sets(responses, data.sample_weight, [np.arange(data.n_rows)])
        moments = compute_moments(data.columns, responses, sets, 0, space.n_samples)
        self._means, self._variances = moments.means, moments.variances
        self._noise_bias = moments.noise_bias
        self._covariances = moments.residuals @ moments.residuals.T
        self._covariances *= 1 - chance_fraction

    def compute_loss(self, features: list[int]) -> float:
        columns = self.get_column_indices(features)
        distances = eliminate_columns(
            self._covariances[columns].take(columns, axis=1),
            np.arange(len(columns)),
            self._means.take(columns, axis=1),
            self._variances[columns],
        )
        # What the extra columns of nominal features add by chance does not count.
        bias = self._noise_bias * (len(columns) - len(features))
        if len(distances) == 2:
            return float(_convert_separations(distances[1, 0] - bias.sum()))
        return float(self._convert_errors(compute_error(distances, bias)))

    def compute_addition_losses(self, features: list[int]) -> Array:
        columns = self.get_column_indices(features)
        means, variances = self._means.copy(), self._variances.copy()
        distances = eliminate_columns(self._covariances[columns], columns, means, variances)
        if len(distances) == 2:
            gains = np.square(means[0] - means[1]) / np.maximum(variances, _MIN_SEPARATION)
            return _convert_separations(distances[1, 0] + gains)
        return self._convert_errors(compute_addition_errors(distances, means, variances))

    def _convert_errors(self, errors: Floats32 | float) -> Array:
        odds = np.maximum(errors / (1 - errors), 1e-30) / max(len(self._means) - 1, 1)
        return _convert_separations(np.square(np.log(odds)))


def _convert_separations(separations: Array) -> Array:
    return np.asarray(-np.log(np.maximum(separations, _MIN_SEPARATION), dtype=np.float64))
