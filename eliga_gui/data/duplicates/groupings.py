"""Construction and merging of groupings."""

import numpy as np

from eliga_gui.core.records import Array, Bools, Ints


def group_by_key(keys: Array) -> Ints:
    """Return the grouping of rows with equal `keys`."""
    _, first_indices, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first_indices[inverse]


def merge_links(grouping: Ints, sources: Ints, targets: Ints) -> Ints:
    """Return `grouping` with the group of each of `sources` joined to that of its target."""
    roots = grouping.copy()
    while (is_open := roots[sources] != roots[targets]).any():
        sources, targets = roots[sources[is_open]], roots[targets[is_open]]
        np.minimum.at(roots, np.maximum(sources, targets), np.minimum(sources, targets))
        while ((parents := roots[roots]) != roots).any():
            roots = parents
    return roots


def merge_groupings(first: Ints, second: Ints) -> Ints:
    """Return the grouping that joins rows of one group in `first` or in `second`."""
    return merge_links(first, np.arange(len(second)), second)


def dissolve_groups(grouping: Ints, is_dissolved: Bools) -> Ints:
    """Return `grouping` with single rows instead of each group that has a row in `is_dissolved`."""
    return np.where(np.isin(grouping, grouping[is_dissolved]), np.arange(len(grouping)), grouping)


def find_first_rows(grouping: Ints) -> Ints:
    """Return the ascending indices of the first row of each group."""
    return np.flatnonzero(grouping == np.arange(len(grouping)))
