"""Stratified, grouped splits and their feasibility checks."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.core.errors import InputError
from eliga_gui.data.duplicates import find_split_groups
from eliga_gui.data.options import SplitOptions
from eliga_gui.data.splits import SmallClassError, Splitter
from tests.planted import make_planted_data, to_dataset

SCHEMES = st.sampled_from(["share", "folds"])


def make_dataset(class_sizes, rows_per_group=1, seed=0, **fields):
    """Return noise in shuffled rows; `class_sizes` counts the groups of each class."""
    rng = np.random.default_rng(seed)
    group_labels = rng.permutation(np.repeat(np.arange(len(class_sizes)), class_sizes))
    groups = rng.permutation(np.repeat(np.arange(len(group_labels)), rows_per_group))
    if rows_per_group > 1:
        names = tuple(f"p{index}" for index in range(len(group_labels)))
        fields |= {"groups": groups, "group_names": names, "group_column": "patient"}
    return to_dataset(rng.normal(size=(len(groups), 3)), group_labels[groups], **fields)


def make_splitter(dataset, seed=0, **options):
    splitter = Splitter(dataset, find_split_groups(dataset), SplitOptions(**options), seed)
    splitter.check_feasibility()
    return splitter


@given(
    st.lists(st.integers(3, 20), min_size=2, max_size=5),
    st.integers(1, 3),
    SCHEMES,
    SCHEMES,
    st.integers(2, 10),
    st.integers(0, 30),
)
def test_partitions_are_disjoint_keep_groups_whole_and_contain_every_class(
    sizes, rows_per_group, test_scheme, validation_scheme, folds, run_index
):
    dataset = make_dataset(sizes, rows_per_group, run_index)
    splitter = make_splitter(
        dataset, test_scheme=test_scheme, validation_scheme=validation_scheme, folds=folds
    )
    split = splitter.draw_split(run_index)
    assert sorted([*split.non_test, *split.test]) == list(range(dataset.n_samples))
    assert len(split.test)
    for fold in split.folds:
        partition_rows = [split.non_test[fold.train], split.non_test[fold.validation], split.test]
        group_sets = [set(splitter.split_groups[rows]) for rows in partition_rows]
        assert sum(map(len, group_sets)) == len(set.union(*group_sets)) == sum(sizes)
        assert all(
            set(dataset.target.labels[rows]) == set(range(len(sizes)))
            for rows in partition_rows[:2]
        )


def test_holdout_fractions_refer_to_all_rows_and_are_stratified():
    dataset = make_dataset([60, 40])
    split = make_splitter(dataset, test_scheme="share", validation_scheme="share").draw_split(0)
    partition_rows = split.train, split.validation, split.test
    counts = [np.bincount(dataset.target.labels[rows]).tolist() for rows in partition_rows]
    assert counts == [[36, 24], [12, 8], [12, 8]]


def test_each_repetition_tests_every_row_once_with_new_folds():
    splitter = make_splitter(make_dataset([23, 14]))
    test_rows = [splitter.draw_split(run_index).test.tolist() for run_index in range(10)]
    assert (
        sorted(np.concatenate(test_rows[:5]))
        == sorted(np.concatenate(test_rows[5:]))
        == [*range(37)]
    )
    assert test_rows[0] not in test_rows[5:]


def test_a_small_class_reduces_the_fold_count_or_raises():
    assert make_splitter(make_dataset([30, 4])).n_test_folds == 4
    with pytest.raises(SmallClassError, match=r"at least 3 samples.*class c1 has 2") as error_info:
        make_splitter(make_dataset([30, 2, 9]))
    assert error_info.value.classes == ("c1",)


def test_two_samples_suffice_outside_fixed_test_rows():
    labels = np.array([0, 0, 0, 0, 1, 1, 0, 1])
    values = np.arange(8.0)[:, None]
    partitions = np.array([0] * 6 + [2] * 2)
    assert (
        len(make_splitter(to_dataset(values, labels, partitions=partitions)).draw_split(0).folds)
        == 2
    )
    partitions[5] = 2
    with pytest.raises(SmallClassError, match="2 samples outside the test rows"):
        make_splitter(to_dataset(values, labels, partitions=partitions))


def test_given_validation_rows_are_used_unchanged():
    partitions = np.arange(90) // 30 % 2
    split = make_splitter(to_dataset(*make_planted_data(), partitions=partitions)).draw_split(3)
    assert split.validation.tolist() == list(range(30, 60))
    assert len(split.test) == 12


def test_error_names_a_group_that_spans_given_partitions():
    dataset = make_dataset([6, 6], 2)
    partitions = np.where(dataset.groups < 4, 2, 0)
    partitions[np.flatnonzero(dataset.groups == 7)[0]] = 2
    with pytest.raises(InputError, match="patient on both sides: p7\\."):
        make_splitter(dataset.model_copy(update={"partitions": partitions}))


def test_groups_that_mix_classes_are_kept_whole():
    sites = np.arange(90) // 2 % 4
    dataset = to_dataset(
        *make_planted_data(), groups=sites, group_names=tuple("abcd"), group_column="site"
    )
    splitter = make_splitter(dataset)
    test_sites = [
        np.unique(sites[splitter.draw_split(run_index).test]).item() for run_index in range(4)
    ]
    assert sorted(test_sites) == [0, 1, 2, 3]
