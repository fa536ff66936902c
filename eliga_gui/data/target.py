"""The outcome that a study predicts."""

from abc import abstractmethod
from typing import Self

import numpy as np

from eliga_gui.core.records import Array, Ints, Record


class Target(Record):
    """One outcome per sample. Splitting and permuting need no more than this interface."""

    # The name of the column that holds the outcome.
    name: str

    @property
    @abstractmethod
    def y(self) -> Array:
        """The outcomes as metrics take them in `y_true`, with samples along the first axis."""

    @abstractmethod
    def take_rows(self, rows: Ints) -> Self:
        """Return the target of the samples at the indices `rows`, in that order."""

    @abstractmethod
    def get_strata(self) -> Ints:
        """Return each sample's stratum for stratified splits, shape (n_samples,)."""

    def permute_rows(self, split_groups: Ints, partitions: Ints, rng: np.random.Generator) -> Self:
        """Return a target whose outcomes are permuted within each value of `partitions`.

        Split groups that lie in one stratum exchange outcomes as wholes. A split group that
        spans strata is permuted internally. Both arrays have shape (n_samples,).
        """
        all_strata = self.get_strata()
        source_rows = np.arange(len(all_strata))
        for partition in np.unique(partitions):
            rows = np.flatnonzero(partitions == partition)
            _, first_indices, groups = np.unique(
                split_groups[rows], return_index=True, return_inverse=True
            )
            strata = all_strata[rows]
            is_mixed = np.bincount(groups, strata != strata[first_indices][groups]) > 0
            group_sources = rows[first_indices]
            group_sources[~is_mixed] = rng.permutation(group_sources[~is_mixed])
            within_sources = np.empty_like(rows)
            shuffled_order = np.lexsort((rng.random(len(rows)), groups))
            within_sources[np.argsort(groups, kind="stable")] = rows[shuffled_order]
            source_rows[rows] = np.where(is_mixed[groups], within_sources, group_sources[groups])
        return self.take_rows(source_rows)


class ClassTarget(Target):
    """A class per sample."""

    # Indices into `class_names`, shape (n_samples,).
    labels: Ints
    class_names: tuple[str, ...]

    @property
    def y(self) -> Ints:
        return self.labels

    @property
    def n_classes(self) -> int:
        return len(self.class_names)

    def take_rows(self, rows: Ints) -> Self:
        return self.model_copy(update={"labels": self.labels[rows]})

    def get_strata(self) -> Ints:
        return self.labels
