import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LinearRegression

from eliga_gui.data.batches import (
    BatchVariable,
    compute_batch_strata,
    compute_overlap_weights,
    find_confounded_strata,
)
from eliga_gui.data.options import PreprocessingOptions, SplitOptions
from eliga_gui.data.preprocessing import Preprocessor
from eliga_gui.data.splits import Splitter
from tests.planted import to_batch_variable, to_dataset

ADJUSTED = PreprocessingOptions(adjust_batches=True, scaling="none")


def draw_design(seed, n_rows=80, n_batches=4):
    rng = np.random.default_rng(seed)
    batches = np.arange(n_rows) % n_batches
    labels = (rng.random(n_rows) < np.linspace(0.25, 0.75, n_batches)[batches]).astype(int)
    return rng, batches, labels


@given(st.integers(0, 1000))
def test_weighted_class_difference_equals_the_regression_coefficient(seed):
    rng, batches, labels = draw_design(seed)
    values = rng.normal(size=80) + labels + 3 * batches
    weights = compute_overlap_weights(batches, labels, np.ones(80))
    means = np.bincount(labels, weights * values) / np.bincount(labels, weights)
    fit = LinearRegression().fit(np.column_stack([labels, np.eye(4)[batches]]), values)
    assert means[1] - means[0] == pytest.approx(fit.coef_[0])


def test_offsets_equal_least_squares_and_keep_the_class_effect():
    rng, batches, labels = draw_design(0)
    values = rng.normal(size=(80, 3)) + 2 * labels[:, None] + rng.normal(size=(4, 3))[batches] * 5
    dataset = to_dataset(values, labels, batches=(to_batch_variable(batches),))
    columns = Preprocessor(dataset, ADJUSTED, np.arange(80)).fit_transform().columns
    fit = LinearRegression().fit(np.column_stack([labels, np.eye(4)[batches]]), values)
    expected = values - np.eye(4)[batches] @ fit.coef_[:, 1:].T
    np.testing.assert_allclose(columns.T, expected - expected.mean(axis=0), atol=2e-3)


def test_an_unseen_batch_is_treated_as_the_average_batch():
    rng, batches, labels = draw_design(1)
    values = rng.normal(size=(80, 2)) + 5 * batches[:, None]
    dataset = to_dataset(values, labels, batches=(to_batch_variable(batches),))
    fitted = Preprocessor(dataset, ADJUSTED, np.arange(80)).fit()
    by_batch = fitted.transform(np.zeros((5, 2)), np.array([[0], [1], [2], [3], [np.nan]]))
    np.testing.assert_allclose(by_batch[:, 4], by_batch[:, :4].mean(axis=1), atol=1e-4)


def test_drift_along_the_run_is_removed():
    rng = np.random.default_rng(2)
    order = rng.permutation(100).astype(float)
    values = 0.1 * rng.normal(size=(100, 1)) + np.square(order[:, None] / 30)
    run = BatchVariable(name="order", values=order)
    dataset = to_dataset(values, np.arange(100) % 2, batches=(run,))
    assert Preprocessor(dataset, ADJUSTED, np.arange(100)).fit_transform().columns.std() < 0.12


@pytest.mark.parametrize(
    ("n_crossed", "is_confounded"), [(0, True), (1, True), (3, False), (15, False)]
)
def test_classes_need_comparable_samples(n_crossed, is_confounded):
    labels = np.arange(60) // 30
    batches = np.where(np.arange(60) % 30 < n_crossed, 1 - labels, labels)
    weights = compute_overlap_weights(batches, labels, np.ones(60))
    assert bool(len(find_confounded_strata(labels, weights))) == is_confounded


@pytest.mark.parametrize("n_rows", [30, 61, 1001])
def test_a_run_sorted_by_class_is_confounded_and_an_alternating_one_is_not_cut(n_rows):
    rows = np.arange(n_rows)
    run = (BatchVariable(name="order", values=rows.astype(float)),)
    labels = (rows > 0.45 * n_rows).astype(int)
    blocks = compute_batch_strata(run, labels, rows)
    weights = compute_overlap_weights(blocks, labels, np.ones(n_rows))
    assert len(find_confounded_strata(labels, weights))
    assert not compute_batch_strata(run, rows % 2, rows).any()


def test_batch_folds_hold_out_each_mixed_batch_and_keep_groups_whole():
    _, batches, labels = draw_design(3)
    labels[batches == 3] = 1
    groups = np.arange(80)
    groups[1] = 0
    dataset = to_dataset(np.zeros((80, 1)), labels, batches=(to_batch_variable(batches),))
    splitter = Splitter(dataset, groups, SplitOptions(test_scheme="batches"), 0)
    tests = [splitter.draw_split(run).test.tolist() for run in range(splitter.n_test_folds)]
    assert tests == [[0, 1, *range(4, 80, 4)], [*range(5, 80, 4)], [*range(2, 80, 4)]]
