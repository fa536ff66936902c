"""Detection of copies, replicates and repeated visits from the values alone."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import load_breast_cancer, load_digits, load_wine
from sklearn.metrics import adjusted_rand_score

from eliga_gui.core.errors import InputError
from eliga_gui.data.batches import BatchVariable
from eliga_gui.data.duplicates import find_repeated_test_rows, find_split_groups, similar_rows
from eliga_gui.data.duplicates.equal_rows import group_equal_rows
from eliga_gui.data.duplicates.groupings import group_by_key, merge_links
from tests.artefact_studies import simulate_study
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_study

SEEDS = range(10)


def simulate_subjects(seed, n_subjects, n_repeats, n_features, noise):
    """Return the values and the subjects of shuffled rows; `noise` is in between-subject SDs."""
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(n_subjects), n_repeats))
    values = rng.normal(size=(n_subjects, n_features))[subjects]
    return values + noise * rng.normal(size=values.shape), subjects


def find_groups(values, labels, **fields):
    return find_split_groups(to_dataset(values, labels, **fields))


def count_grouped_rows(split_groups):
    return len(split_groups) - len(np.unique(split_groups))


def simulate_dataset(kind, seed):
    table = simulate_study(kind, seed, has_effect=seed % 2 == 1)
    partitions = 2 * (table["split"] == "test").to_numpy() if "split" in table else None
    labels = (table["class"] == "case").to_numpy(int)
    return table, to_dataset(
        table.filter(regex=r"^g\d+$").to_numpy(), labels, partitions=partitions
    )


@pytest.mark.parametrize(("n_features", "noise"), [(4, 0), (300, 0), (300, 0.05), (3000, 0.2)])
def test_duplicates_of_a_sample_form_one_split_group(n_features, noise):
    values, labels = make_planted_data(n_samples=30, n_features=n_features)
    source_rows = np.tile(np.arange(30), 5)
    duplicates = values[source_rows] + noise * np.random.default_rng(1).normal(
        size=(150, n_features)
    )
    assert (find_split_groups(to_dataset(duplicates, labels[source_rows])) == source_rows).all()


@pytest.mark.parametrize("shift", [0, 30])
def test_distinct_samples_are_not_grouped_at_any_class_distance(shift):
    values, labels = make_planted_data(
        n_samples=24, n_features=60, n_informative=60, n_classes=3, shift=shift
    )
    assert (find_split_groups(to_dataset(values, labels)) == np.arange(24)).all()


def test_rows_that_are_equal_by_chance_are_not_duplicates():
    binary_values = np.random.default_rng(0).integers(2, size=(100, 4))
    assert (
        find_split_groups(to_dataset(binary_values, np.arange(100) % 2)) == np.arange(100)
    ).all()


def test_a_duplicate_merges_two_groups():
    values, labels = make_planted_data(n_samples=8, n_features=4)
    values[7] = values[1]
    dataset = to_dataset(values, labels, groups=np.arange(8) // 2)
    assert find_split_groups(dataset).tolist() == [0, 0, 2, 2, 4, 4, 0, 0]


@given(st.lists(st.tuples(st.integers(0, 19), st.integers(0, 19)), min_size=1, max_size=30))
def test_merged_links_agree_with_scipy(links):
    sources, targets = np.array(links).T
    graph = coo_array((np.ones(len(links)), (sources, targets)), shape=(20, 20))
    expected = group_by_key(connected_components(graph)[1])
    assert (merge_links(np.arange(20), sources, targets) == expected).all()


def test_equal_rows_agree_with_numpy():
    rng = np.random.default_rng(0)
    codes = rng.choice(4, (2000, 40), p=[0.91, 0.03, 0.03, 0.03])
    values = np.array([0, 1, -1, np.nan])[codes] * np.where(
        codes % 3, 1, rng.choice([-1, 1], codes.shape)
    )
    expected = group_by_key(np.unique(codes, axis=0, return_inverse=True)[1])
    assert (group_equal_rows(values, np.arange(2000), np.arange(40)) == expected).all()


@pytest.mark.parametrize(
    "design",
    [
        (30, 3, 5, 0.05),
        (12, 40, 50, 0.1),
        (6, 5, 100, 0.1),
        (24, 3, 150, 0.8),
        (40, np.arange(40) % 6 + 1, 300, 0.8),
    ],
)
def test_replicates_and_visits_are_grouped(design):
    for seed in SEEDS:
        values, subjects = simulate_subjects(seed, *design)
        assert adjusted_rand_score(subjects, find_groups(values, subjects % 2)) > 0.95


@pytest.mark.parametrize("design", [(2000, 3, 6, 0.01), (12, 500, 20, 0.1)])
def test_replicates_are_grouped_across_blocks_of_rows(design, monkeypatch):
    monkeypatch.setattr(similar_rows, "MAX_BLOCK_ROWS", 256)
    values, subjects = simulate_subjects(0, *design)
    assert adjusted_rand_score(subjects, find_groups(values, subjects % 2)) > 0.99


@pytest.mark.parametrize("kind", ["intensities", "counts", "missing", "outlier"])
def test_replicates_with_a_sample_factor_are_grouped(kind):
    for seed in SEEDS:
        values, subjects = simulate_subjects(seed, 30, 3, 100, 0.2)
        rng = np.random.default_rng([1, seed])
        values = np.exp(0.5 * values + rng.normal(6, 1, 100) + 0.7 * rng.normal(size=(90, 1)))
        if kind == "counts":
            values = rng.poisson(values)
        elif kind == "missing":
            values[rng.random(values.shape) < 0.3] = np.nan
        elif kind == "outlier":
            values[rng.random(values.shape) < 0.002] = 9.9e37
        assert adjusted_rand_score(subjects, find_groups(values, subjects % 2)) > 0.95


def test_replicates_of_visits_are_grouped_by_subject():
    visits, subjects = simulate_subjects(0, 20, 3, 200, 0.6)
    values = np.repeat(visits, 2, axis=0) + np.random.default_rng(1).normal(0, 0.05, (120, 200))
    subjects = np.repeat(subjects, 2)
    assert (find_groups(values, subjects % 2) == group_by_key(subjects)).all()


@pytest.mark.parametrize(
    ("n_clusters", "n_rows", "noise", "is_nested"),
    [(4, 20, 0.3, True), (6, 10, 0.6, True), (8, 15, 0.3, True), (12, 10, 0.3, False)],
)
def test_clusters_and_batches_are_not_grouped(n_clusters, n_rows, noise, is_nested):
    for seed in SEEDS:
        values, clusters = simulate_subjects(seed, n_clusters, n_rows, 100, noise)
        labels = (clusters if is_nested else np.arange(len(values))) % 2
        assert not count_grouped_rows(find_groups(values, labels))


def test_clusters_of_unequal_sizes_are_not_grouped():
    for seed in SEEDS:
        values, clusters = simulate_subjects(seed, 8, [9, 10, 12, 13, 14, 15, 23, 24], 100, 0.3)
        assert not count_grouped_rows(find_groups(values, clusters % 2))


def test_known_batches_of_one_class_each_are_not_grouped():
    values, plates = simulate_subjects(0, 12, 8, 100, 0.5)
    batch = BatchVariable(name="plate", values=plates.astype(float), levels=tuple("abcdefghijkl"))
    assert count_grouped_rows(find_groups(values, plates % 2)) == 84
    assert not count_grouped_rows(find_groups(values, plates % 2, batches=(batch,)))


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits, load_wine])
def test_real_independent_samples_are_not_grouped(load):
    assert not count_grouped_rows(find_groups(*load(return_X_y=True)))


@pytest.mark.parametrize("kind", ["batch", "drift", "depth", "dilution", "missingness"])
def test_other_artefacts_give_no_groups(kind):
    for seed in SEEDS:
        assert not count_grouped_rows(find_split_groups(simulate_dataset(kind, seed)[1]))


def test_chance_duplicates_of_dependent_features_are_not_grouped():
    for seed in SEEDS:
        rng, labels = np.random.default_rng(seed), np.arange(400) % 2
        votes = labels[:, None] ^ (rng.random((400, 18)) < rng.uniform(0, 0.3, (400, 1)))
        one_hot = np.eye(4)[rng.integers(4, size=(400, 3))].reshape(400, 12)
        assert not count_grouped_rows(find_groups(votes, labels))
        assert not count_grouped_rows(find_groups(one_hot, labels))


def test_oversampled_rows_are_grouped():
    for seed in range(40):
        table, dataset = simulate_dataset("oversampled_rows", seed)
        is_case, split_groups = dataset.target.labels == 1, find_split_groups(dataset)
        expected = table[is_case].groupby(list(table)).ngroup()
        assert adjusted_rand_score(expected, split_groups[is_case]) == 1


def test_rows_drawn_with_replacement_are_grouped_but_chance_duplicates_are_not():
    for seed in SEEDS:
        rng = np.random.default_rng(seed)
        sources = np.concatenate([np.arange(120), rng.integers(20, size=80)])
        values, is_minority = rng.integers(2, size=(120, 9))[sources], sources < 20
        split_groups = find_groups(values, is_minority.astype(int))
        assert (split_groups == split_groups[sources]).all()
        assert not count_grouped_rows(split_groups[~is_minority])


def test_a_guess_leaves_every_class_enough_groups():
    values, subjects = simulate_subjects(0, 20, 2, 50, 0.05)
    is_small_class = subjects < 2
    split_groups = find_groups(values, is_small_class.astype(int))
    assert not count_grouped_rows(split_groups[is_small_class])
    assert count_grouped_rows(split_groups) == 18


def test_a_named_group_column_overrules_the_guess_of_visits():
    values, subjects = simulate_subjects(0, 20, 3, 200, 0.7)
    assert not count_grouped_rows(find_groups(values, subjects % 2, groups=np.arange(60)))


def test_covariates_are_ignored():
    values, labels = make_planted_data(n_samples=40, n_features=6)
    values[20:, 1:] = values[:20, 1:]
    assert (find_groups(values, labels, covariates=(0,)) == np.arange(40) % 20).all()


def test_test_rows_do_not_influence_the_other_groups():
    values, subjects = simulate_subjects(0, 30, 4, 40, 0.7)
    partitions = 2 * (np.arange(120) % 4 == 0)
    is_kept = partitions == 0
    split_groups = find_groups(values, subjects % 2, partitions=partitions)
    expected = find_groups(values[is_kept], subjects[is_kept] % 2)
    assert count_grouped_rows(expected)
    assert (group_by_key(split_groups[is_kept]) == expected).all()


def test_test_rows_that_replicate_a_training_row_are_found():
    for seed in range(40):
        dataset = simulate_dataset("replicates_across_split", seed)[1]
        n_train = dataset.n_samples // 2
        expected = n_train + np.arange(n_train - n_train // 3)
        assert find_repeated_test_rows(dataset).tolist() == expected.tolist()


def test_test_rows_of_an_inferred_group_with_other_rows_are_found():
    values, labels = make_planted_data(n_samples=30)
    groups, partitions = np.arange(30) % 26, 2 * (np.arange(30) >= 20)
    fields = {"groups": groups, "partitions": partitions, "are_groups_inferred": True}
    assert find_repeated_test_rows(to_dataset(values, labels, **fields)).tolist() == [
        26,
        27,
        28,
        29,
    ]


def test_validation_rows_must_not_replicate_possible_test_rows():
    values, labels = make_planted_data()
    values[-4:] = values[:4] + np.random.default_rng(1).normal(0, 0.1, values[:4].shape)
    with pytest.raises(InputError, match="4 of the given validation rows"):
        make_study(to_dataset(values, labels, partitions=np.repeat([0, 0, 1], 30)))


@pytest.mark.parametrize("fill", [0.0, np.nan, 1e300, -1e300])
@pytest.mark.parametrize("n_samples", [2, 7, 40])
def test_degenerate_values_raise_no_warning(fill, n_samples):
    values = np.exp(np.random.default_rng(0).normal(size=(n_samples, 30)))
    values[0], values[:, :3], values[::2, 3] = fill, fill, fill
    with np.errstate(all="raise", under="ignore"):
        assert not count_grouped_rows(find_groups(values, np.arange(n_samples) % 2))
