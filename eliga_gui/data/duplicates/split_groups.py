"""The split groups of a data set, and the given test rows that repeat a subject."""

import numpy as np

from eliga_gui.core.records import Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.duplicates.embedding import embed_rows
from eliga_gui.data.duplicates.equal_rows import (
    group_equal_rows,
    group_oversampled_rows,
    has_chance_duplicates,
)
from eliga_gui.data.duplicates.groupings import (
    dissolve_groups,
    find_first_rows,
    group_by_key,
    merge_groupings,
    merge_links,
)
from eliga_gui.data.duplicates.neighbor_gaps import (
    MAX_MIXED_ROWS,
    MAX_REPLICATE_RATIO,
    MAX_VISIT_RATIO,
)
from eliga_gui.data.duplicates.similar_rows import group_similar_rows

# One group each for the training, the validation and the test rows.
MIN_GROUPS_PER_STRATUM = 3


def find_split_groups(dataset: Dataset) -> Ints:
    """Return each row's split group, shape (n_samples,), as the index of the group's first row.

    A split group joins rows of one `dataset.groups` value, copies, replicates and repeated visits.
    Given test rows are grouped separately, so they do not influence the groups of the others.
    """
    split_groups = np.arange(dataset.n_samples)
    is_test = dataset.get_partitions() == Partition.TEST
    for rows in (np.flatnonzero(~is_test), np.flatnonzero(is_test)):
        if len(rows):
            split_groups[rows] = rows[_group_rows(dataset, rows)]
    return split_groups


def find_repeated_test_rows(dataset: Dataset) -> Ints:
    """Return the ascending given test rows that repeat a subject of the other rows."""
    test = dataset.get_partition_rows(Partition.TEST)
    if not len(test):
        return test
    grouping = _group_rows(dataset, np.arange(dataset.n_samples))
    return test[np.isin(grouping[test], np.delete(grouping, test))]


def _group_rows(dataset: Dataset, rows: Ints) -> Ints:
    """Return the grouping of `rows`, learned from those rows alone."""
    values, strata = dataset.values, dataset.target.get_strata()[rows]
    features = np.delete(np.arange(dataset.n_features), dataset.covariates)
    known = np.arange(len(rows)) if dataset.groups is None else group_by_key(dataset.groups[rows])
    copies = group_equal_rows(values, rows, features)
    distinct = find_first_rows(copies)
    if has_chance_duplicates(values, rows, features, copies):
        guessed = group_oversampled_rows(values, rows, features, copies, strata)
    else:
        known, guessed = merge_groupings(known, copies), np.arange(len(rows))
    if embedding := embed_rows(values, rows[distinct], dataset.get_measured_features()):
        # A named group column says who the subjects are, and so overrules the guess of visits.
        has_named_groups = dataset.groups is not None and not dataset.are_groups_inferred
        max_ratio = MAX_REPLICATE_RATIO if has_named_groups else MAX_VISIT_RATIO
        similar = group_similar_rows(embedding, strata[distinct], max_ratio)
        similar = _dissolve_batches(dataset, rows[distinct], similar)
        guessed = merge_links(guessed, distinct, distinct[similar])
    is_train = dataset.get_partitions()[rows] == Partition.TRAIN
    return _merge_feasible_groups(known, guessed, strata, np.flatnonzero(is_train))


def _dissolve_batches(dataset: Dataset, rows: Ints, grouping: Ints) -> Ints:
    """Return the `grouping` of `rows` without large groups that are exactly one known batch."""
    for variable in dataset.batches:
        if variable.levels:
            batches = group_by_key(variable.values[rows])
            sizes = np.bincount(batches)[batches]
            n_shared = np.bincount(batches, batches == grouping)[batches]
            is_batch = (n_shared == sizes) & (np.bincount(grouping)[grouping] == sizes)
            grouping = dissolve_groups(grouping, is_batch & (sizes > MAX_MIXED_ROWS))
    return grouping


def _merge_feasible_groups(known: Ints, guessed: Ints, strata: Ints, train: Ints) -> Ints:
    """Return `known` merged with `guessed`, except in strata that `train` could not split then."""
    merged, n_strata = merge_groupings(known, guessed), strata.max() + 1

    def count_groups(grouping: Ints) -> Ints:
        pairs = np.unique(grouping[train] * n_strata + strata[train])
        return np.bincount(pairs % n_strata, minlength=n_strata)

    is_too_small = count_groups(merged) < count_groups(known).clip(max=MIN_GROUPS_PER_STRATUM)
    if not is_too_small.any():
        return merged
    # Guesses in other strata can join this one's groups through a known group of mixed strata.
    is_affected = np.isin(merged, merged[is_too_small[strata]])
    return np.where(is_affected, known, merged)
