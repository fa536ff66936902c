"""Row selection and permutation of targets."""

from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import chisquare

from tests.planted import make_planted_data, to_target

# The label, split group and partition of each row.
ROWS = st.lists(
    st.tuples(st.integers(0, 2), st.integers(0, 7), st.integers(0, 2)), min_size=1, max_size=40
)


def permute_labels(labels, split_groups, partitions, seed):
    """Return the permuted `labels`, after checking that the original target is unchanged."""
    target = to_target(np.array(labels))
    rng = np.random.default_rng(seed)
    permuted = target.permute_rows(np.array(split_groups), np.array(partitions), rng)
    assert target.labels.tolist() == list(labels)
    assert (permuted.name, permuted.class_names) == (target.name, target.class_names)
    return tuple(permuted.labels.tolist())


def group_labels(labels, split_groups, partitions):
    """Return the list of `labels` of each (partition, split group)."""
    groups = {}
    for label, group, partition in zip(labels, split_groups, partitions, strict=True):
        groups.setdefault((partition, group), []).append(label)
    return groups


@given(st.lists(st.integers(0, 5), max_size=12))
def test_take_rows_matches_list_indexing_and_keeps_all_class_names(rows):
    labels = [2, 0, 1, 1, 0, 2]
    target = to_target(np.array(labels), ("a", "b", "c"), "diagnosis")
    taken = target.take_rows(np.array(rows, np.int64))
    assert taken.y.tolist() == taken.get_strata().tolist() == [labels[row] for row in rows]
    assert (taken.name, taken.class_names, taken.n_classes) == ("diagnosis", ("a", "b", "c"), 3)
    assert target.labels.tolist() == labels


@given(ROWS, st.integers(0, 99))
def test_permute_rows_exchanges_pure_groups_and_shuffles_within_mixed_ones(rows, seed):
    labels, split_groups, partitions = zip(*rows, strict=True)
    permuted = permute_labels(labels, split_groups, partitions, seed)
    before = group_labels(labels, split_groups, partitions)
    after = group_labels(permuted, split_groups, partitions)
    pure_before, pure_after = Counter(), Counter()
    for key, group in before.items():
        if len(set(group)) > 1:
            assert sorted(after[key]) == sorted(group)
        else:
            assert len(set(after[key])) == 1
            pure_before[key[0], group[0]] += 1
            pure_after[key[0], after[key][0]] += 1
    assert pure_after == pure_before


@pytest.mark.parametrize(
    ("labels", "split_groups", "partitions", "expected"),
    [
        ((0, 1, 2), (0, 1, 2), (0, 0, 0), set(permutations(range(3)))),
        ((0, 1, 2), (5, 5, 5), (0, 0, 0), set(permutations(range(3)))),
        (
            (0, 1, 0, 2),
            (7, 3, 7, 4),
            (0,) * 4,
            {(a, b, a, c) for a, b, c in permutations(range(3))},
        ),
        (
            (0, 1, 1, 2),
            (0, 1, 2, 3),
            (0, 2, 0, 2),
            {(0, 1, 1, 2), (1, 1, 0, 2), (0, 2, 1, 1), (1, 2, 0, 1)},
        ),
    ],
    ids=["single rows", "mixed group", "pure groups", "two partitions"],
)
def test_permute_rows_is_uniform_over_valid_permutations(
    labels, split_groups, partitions, expected
):
    counts = Counter(permute_labels(labels, split_groups, partitions, seed) for seed in range(600))
    assert counts.keys() == expected
    assert chisquare(list(counts.values())).pvalue > 0.001


def test_patients_are_permuted_as_wholes_and_sites_internally():
    rng = np.random.default_rng(0)
    patients = rng.permutation(np.arange(60) // 3)
    target = to_target(patients % 2)
    labels = target.permute_rows(patients, np.zeros(60, np.int64), rng).labels
    assert (labels != target.labels).any()
    assert len(set(zip(patients, labels, strict=True))) == 20
    target, sites = to_target(make_planted_data()[1]), np.arange(90) // 7
    labels = target.permute_rows(sites, np.zeros(90, np.int64), rng).labels
    assert (labels != target.labels).any()
    assert (np.bincount(sites, labels) == np.bincount(sites, target.labels)).all()


def test_permute_rows_is_determined_by_the_generator():
    arguments = np.arange(30) % 3, np.arange(30), np.zeros(30, np.int64)
    first, repeated, other = (permute_labels(*arguments, seed) for seed in (1, 1, 2))
    assert first == repeated != other
