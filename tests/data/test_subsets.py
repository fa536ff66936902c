"""Subset batches, compared with Python sets."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.data.subsets import SubsetChanges, Subsets

INDEX_LISTS = st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=6), max_size=6)


def to_lists(subsets):
    return [subsets.get_subset(index).tolist() for index in range(len(subsets.sizes))]


@given(INDEX_LISTS)
def test_subsets_are_sorted_and_deduplicated(lists):
    expected = [sorted(set(subset)) for subset in lists]
    assert to_lists(Subsets.from_iterable(lists)) == expected
    assert to_lists(Subsets.from_iterable(expected)) == expected


@given(INDEX_LISTS)
def test_features_expand_to_their_columns(lists):
    actual = to_lists(Subsets.from_iterable(lists).expand_to_columns(2 * np.arange(13)))
    assert actual == [
        sorted({2 * f + offset for f in subset for offset in (0, 1)}) for subset in lists
    ]


@given(INDEX_LISTS)
def test_changes_equal_set_unions_and_differences(lists):
    changed = Subsets.from_iterable(2 * np.array(subset) for subset in lists)
    odd_features = np.arange(1, 24, 4)
    for base, sign in (odd_features, 1), (np.arange(24), -1):
        expected = [sorted(set(base) ^ set(subset)) for subset in to_lists(changed)]
        changes = SubsetChanges(base, changed, sign)
        assert to_lists(changes.to_subsets()) == expected
        assert changes.sum_values(np.arange(24)).tolist() == list(map(sum, expected))
