"""The feature matrix, the target and the metadata of each sample."""

from enum import IntEnum

import numpy as np

from eliga_gui.core.records import Floats, Ints, Record
from eliga_gui.data.batches import (
    BatchVariable,
    compute_batch_strata,
    compute_overlap_weights,
    find_confounded_strata,
)
from eliga_gui.data.preparation import Preparation
from eliga_gui.data.target import ClassTarget

# Matrix cells processed at a time, so that no second copy of a large matrix is made.
BLOCK_CELLS = 1 << 18


class Partition(IntEnum):
    """The side of a split that a sample is on."""

    TRAIN = 0
    VALIDATION = 1
    TEST = 2


class Dataset(Record):
    """A table after its columns have been given roles."""

    name: str
    # Shape (n_samples, n_features), in either memory order. There is no infinity.
    # NaN is missing, and may carry a mark from `censoring`.
    values: Floats
    # Unique, even where the file repeats a name.
    feature_names: tuple[str, ...]
    # Empty, or one name for people per feature, which may repeat. "" means that it has none.
    display_names: tuple[str, ...] = ()
    # Each feature's 1-based column in the file (its row, where samples are in columns).
    source_columns: Ints
    # The levels of each nominal feature, by feature index; `values` holds indices into them.
    categories: dict[int, tuple[str, ...]] = {}
    # Every class has at least one sample.
    target: ClassTarget
    # From an id column, else the sample's 1-based number in its file.
    sample_ids: tuple[str, ...]
    # Indices into `group_names`, from the column `group_column`.
    groups: Ints | None = None
    group_names: tuple[str, ...] = ()
    group_column: str | None = None
    # Whether the groups were found from the values alone. A given split may then cut them.
    are_groups_inferred: bool = False
    sample_weight: Floats | None = None
    # Technical variables, which are never features.
    batches: tuple[BatchVariable, ...] = ()
    # The ascending indices of the columns of `values` that are in every model, and in no subset.
    covariates: tuple[int, ...] = ()
    # A Partition per sample, where a column or separate files give the split.
    partitions: Ints | None = None
    preparation: Preparation = Preparation()
    # The layout options, such as the block of values, with which new samples are read too.
    layout_options: dict[str, str] = {}
    # Messages for the user about how the file was read.
    notes: tuple[str, ...] = ()

    @property
    def n_samples(self) -> int:
        return len(self.target.y)

    @property
    def n_features(self) -> int:
        return len(self.feature_names)

    def get_feature_label(self, feature: int) -> str:
        """Return "Name (id)" for the feature at index `feature`, or its id if it has no name."""
        feature_id = self.feature_names[feature]
        display_name = self.display_names[feature] if self.display_names else ""
        return feature_id if display_name in ("", feature_id) else f"{display_name} ({feature_id})"

    def get_sample_weight(self, rows: Ints | None = None) -> Floats:
        """Return the weights of `rows` (default: all rows), which are 1 unless the file has any."""
        weights = np.ones(self.n_samples) if self.sample_weight is None else self.sample_weight
        return weights if rows is None else weights[rows]

    def get_measured_features(self) -> Ints:
        """Return the indices of the numeric features, without the covariates."""
        return np.delete(np.arange(self.n_features), [*self.categories, *self.covariates])

    def get_batch_values(self, rows: Ints) -> Floats:
        """Return the values of `batches` for `rows`, shape (n_rows, n_variables)."""
        columns = [variable.values[rows] for variable in self.batches]
        return np.column_stack(columns) if columns else np.empty((len(rows), 0))

    def get_training_weight(self, rows: Ints, adjusts_batches: bool) -> Floats:
        """Return the weights with which a model learns from `rows`.

        With `adjusts_batches`, they make the outcome independent of the batch if that is possible.
        """
        weights = self.get_sample_weight(rows)
        if not (adjusts_batches and self.batches):
            return weights
        strata = self.target.get_strata()
        batch_strata = compute_batch_strata(self.batches, strata, rows)
        balanced = compute_overlap_weights(batch_strata, strata[rows], weights)
        if not batch_strata.any() or len(find_confounded_strata(strata[rows], balanced)):
            return weights
        return np.asarray(balanced * weights[balanced > 0].sum() / balanced.sum())

    def get_partitions(self) -> Ints:
        """Return each sample's given Partition; without a given split, all are TRAIN."""
        return np.zeros(self.n_samples, np.int64) if self.partitions is None else self.partitions

    def get_partition_rows(self, partition: Partition) -> Ints:
        """Return the ascending indices of the samples that are given as `partition`."""
        return np.flatnonzero(self.get_partitions() == partition)
