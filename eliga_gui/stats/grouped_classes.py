"""Class means of a per-sample quantity, and their variance when samples come in groups."""

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.stats.intervals import get_t_inflation


class GroupedClasses:
    """The tested samples by class and split group. Rows without weight are left out."""

    def __init__(self, y_true: Ints, sample_weight: Floats, split_groups: Ints) -> None:
        self._rows = np.flatnonzero(sample_weight > 0)
        weights = sample_weight[self._rows]
        labels = self._labels = np.unique_inverse(y_true[self._rows]).inverse_indices
        _, first_rows, groups = np.unique(
            split_groups[self._rows], return_index=True, return_inverse=True
        )
        self._groups = groups
        # Each sample's fraction of its class's weight.
        fractions = self._fractions = weights / np.bincount(labels, weights)[labels]
        is_mixed = np.bincount(groups, labels != labels[first_rows][groups]) > 0
        self.has_mixed_groups = bool(is_mixed.any())
        # A group of one class (a patient) counts as one sample, however many rows it has.
        cluster_fractions = np.where(
            is_mixed[groups], fractions, np.bincount(groups, fractions)[groups]
        )
        self.effective_sizes = 1 / np.bincount(labels, fractions * cluster_fractions)

    def compute_means(self, values: Floats) -> Floats:
        """Return the weighted mean of per-sample `values` in each class."""
        return np.asarray(np.bincount(self._labels, self._fractions * values[self._rows]), float)

    def compute_cluster_variance(self, values: Floats) -> float:
        """Return the cluster-robust variance of the mean of class means, inflated to Student's."""
        residuals = values[self._rows] - self.compute_means(values)[self._labels]
        totals = np.bincount(self._groups, self._fractions * residuals) / len(self.effective_sizes)
        degrees_of_freedom = max(len(totals) - 1, 1)
        variance = float(np.square(totals).sum()) * len(totals) / degrees_of_freedom
        return variance * get_t_inflation(degrees_of_freedom)
