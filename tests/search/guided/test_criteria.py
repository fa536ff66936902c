"""The parts of the guided search, against direct computations."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import f_oneway, false_discovery_control

from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.splits import Split
from eliga_gui.search.guided.criteria import MahalanobisCriterion
from eliga_gui.search.guided.interactions import find_interacting_pairs
from eliga_gui.search.guided.moments import compute_moments, make_training_sets
from eliga_gui.search.guided.neighborhood import QUANTIZATION_LEVELS, NeighborhoodCriterion
from eliga_gui.search.guided.path_kernel import compute_forward_path
from eliga_gui.search.guided.resampled_paths import ResampledPaths
from eliga_gui.search.guided.resamples import draw_resamples
from eliga_gui.search.guided.screening import screen_features
from eliga_gui.search.guided.size_selection import (
    FALSE_DISCOVERY_RATE,
    count_discoveries,
    select_size,
)
from eliga_gui.search.guided.space import make_search_space
from eliga_gui.search.guided.variance_prior import compute_shrinkage_thresholds
from eliga_gui.search.guided.views import sample_balanced_rows, transform_training_data
from eliga_gui.study.training_data import make_training_data
from tests.benchmarks.planted_features import make_xor_data
from tests.planted import make_planted_data, to_batch_variable, to_dataset, to_training_data
from tests.search.guided.problems import make_guided_problem


def make_space(values, labels, **fields):
    data = replace(to_training_data(values, labels, n_folds=5), **fields)
    return make_search_space(make_guided_problem(data, transform="none"))


def compute_space_moments(space, rows):
    sets = make_training_sets(space.outcome.responses, space.frame.sample_weight, [rows])
    return compute_moments(space.data.columns, space.outcome.responses, sets, 0, space.n_samples)


def compute_covariance(moments, covariance_factor):
    covariance = covariance_factor * (moments.residuals @ moments.residuals.T).astype(float)
    np.fill_diagonal(covariance, moments.variances)
    return covariance


@pytest.mark.parametrize("n_classes", [2, 4])
def test_forward_path_matches_discriminant_analysis_by_linear_solves(n_classes):
    values, labels = make_planted_data(80, 12, 6, n_classes)
    weights = np.random.default_rng(1).uniform(0.2, 2, 80)
    space = make_space(values + values[:, -1:], labels, sample_weight=weights)
    moments, held_out = compute_space_moments(space, np.arange(60)), space.data.columns[:, 60:]
    covariance, means = compute_covariance(moments, 0.7), moments.means.astype(float)
    is_first_class = (labels == 0) & (np.arange(80) < 60)
    assert means[0] == pytest.approx(
        np.average(space.data.columns, 1, weights * is_first_class), abs=1e-5
    )
    order, discriminants = np.empty(5, np.int64), np.zeros((6, n_classes, 20), np.float32)
    compute_forward_path(
        *(moments.residuals, 0.7, moments.means, moments.variances, moments.noise_bias),
        *(np.arange(13), np.ones(12), 1, held_out.copy(), order),
        *(np.empty((5, 12), np.float32), discriminants),
    )

    def solve_coefficients(subset):
        return np.linalg.solve(covariance[np.ix_(subset, subset)], means[:, subset].T).T

    def compute_distance(subset):
        return (
            np.diff(solve_coefficients(subset), axis=0) * np.diff(means[:, subset], axis=0)
        ).sum()

    assert order[0] == 0
    for size in range(1, 6):
        subset = order[:size].tolist()
        coefficients = solve_coefficients(subset)
        offsets = np.vecdot(coefficients, means[:, subset])[:, None] / 2
        assert discriminants[size] == pytest.approx(
            coefficients @ held_out[subset] - offsets, abs=1e-4
        )
        if n_classes == 2 and size > 1:
            candidates = set(range(12)) - set(subset[:-1])
            assert subset[-1] == max(candidates, key=lambda j: compute_distance([*subset[:-1], j]))


def test_criterion_is_the_log_mahalanobis_distance():
    values, labels = make_planted_data(60, 6)
    space = make_space(values + values[:, -1:], labels)
    moments = compute_space_moments(space, np.arange(60))
    difference = (moments.means[0] - moments.means[1])[:3]
    expected = -np.log(
        difference @ np.linalg.solve(compute_covariance(moments, 0.75)[:3, :3], difference)
    )
    criterion = MahalanobisCriterion(space, space.data, 0.25)
    assert criterion.compute_loss([0, 1, 2]) == pytest.approx(expected, abs=1e-4)
    assert criterion.compute_addition_losses([0, 2])[1] == pytest.approx(expected, abs=1e-4)


def test_screening_in_blocks_matches_anova_and_breaks_ties_by_index(monkeypatch):
    monkeypatch.setattr("eliga_gui.search.guided.screening.BLOCK_CELLS", 40 * 37)
    values, labels = make_planted_data(40, 200)
    values[:, 30:] = 0
    space, rows = make_space(values, labels), np.arange(30)
    sets = make_training_sets(space.outcome.responses, np.ones(40), [rows])
    screening = screen_features(space.data, space.free, space.rows, ["none"], sets, 50, 1)
    expected = f_oneway(*(values[rows[labels[rows] == c], :30] for c in (0, 1))).statistic / 28
    assert screening.variance_ratios[0, :30] == pytest.approx(expected, rel=0.05, abs=1e-5)
    assert screening.pools[0].tolist() == list(range(50))


def test_held_out_values_do_not_change_a_path():
    values, labels = make_planted_data(60, 500, 4)
    space = make_space(values, labels)
    fold = space.frame.folds[0]
    values[fold.validation, 400] = 3 * labels[fold.validation] - 1.5
    first, second = (ResampledPaths(s, [fold]).orders for s in (space, make_space(values, labels)))
    assert np.array_equal(first[:, :10], second[:, :10])


def test_resamples_keep_groups_whole_and_hold_out_each_row_equally_often():
    data = replace(to_training_data(*make_planted_data(90)), groups=np.arange(90) % 22)
    resamples = draw_resamples(data, np.arange(90), 5, 18, np.random.default_rng(0))
    assert all(not set(data.groups[train]) & set(data.groups[rest]) for train, rest in resamples)
    assert set(np.bincount(np.concatenate([fold.validation for fold in resamples]))) == {4}


def test_discoveries_match_scipy():
    values, labels = make_planted_data(60, 500, 30, 3, shift=1)
    statistics, p_values = f_oneway(*(values[labels == label] for label in range(3)))
    expected = (false_discovery_control(p_values) <= FALSE_DISCOVERY_RATE).sum()
    assert count_discoveries(statistics * 2 / 57, 3, 60, 1) == expected > 10


@pytest.mark.parametrize(("n_samples", "expected"), [(30, 5), (10_000_000, 20)])
def test_size_exceeds_the_discoveries_only_with_clear_evidence(n_samples, expected):
    sizes = np.arange(1, 51)
    losses = 0.2 - 0.015 * np.log(np.minimum(sizes, 20))
    assert select_size(sizes, losses, np.ones(50), n_samples, 0) == expected


def test_variance_prior_applies_only_if_leading_features_vary_most():
    stds, rng = np.geomspace(1, 100, 1000), np.random.default_rng(0)
    assert not compute_shrinkage_thresholds(stds, rng.random(1000)).any()
    assert not compute_shrinkage_thresholds(np.ones(1000), stds).any()
    assert compute_shrinkage_thresholds(stds, stds)[[0, -1]] == pytest.approx([20, 0], abs=0.1)


def test_logarithm_of_scaled_counts_is_that_of_the_counts():
    counts = np.random.default_rng(0).poisson(np.geomspace(0.5, 2, 50), (60, 50)).astype(float)
    transformed = transform_training_data(to_training_data(counts, np.arange(60) % 2), ["log"])
    expected = to_training_data(np.log1p(counts), np.arange(60) % 2)
    assert transformed.columns == pytest.approx(expected.columns, abs=1e-4)


@pytest.mark.parametrize("base_subset", [[], [4], [7, 0, 3]])
def test_neighborhood_error_matches_a_leave_group_out_reference(base_subset):
    data = to_training_data(*make_planted_data(60, 9, n_classes=3))
    weights = np.random.default_rng(0).uniform(0.5, 2, 60)
    data = replace(data, groups=np.arange(60) // 2, sample_weight=weights)
    quantized = QUANTIZATION_LEVELS[
        np.abs(data.columns.T[:, :, None] - QUANTIZATION_LEVELS).argmin(axis=2)
    ][:, [*base_subset, 1]]
    bandwidth = 30 ** (-1 / (len(base_subset) + 5))
    residuals = []
    for row in range(60):
        kernel_values = np.exp(-np.square((quantized - quantized[row]) / bandwidth).sum(axis=1) / 2)
        reference_weights = weights * (data.groups != data.groups[row])
        densities = np.bincount(
            data.target.labels, reference_weights * kernel_values
        ) / np.bincount(data.target.labels, reference_weights)
        residuals.append(1 - densities[data.target.labels[row]] / densities.sum())
    balanced_weights = weights / np.bincount(data.target.labels, weights)[data.target.labels]
    expected = np.average(np.square(residuals), weights=balanced_weights) ** 0.5
    criterion = NeighborhoodCriterion(data)
    assert np.exp(criterion.compute_addition_losses(base_subset)[1]) == pytest.approx(
        expected, abs=2e-3
    )
    assert np.exp(criterion.compute_loss([*base_subset, 1])) == pytest.approx(expected, abs=2e-3)


def test_batch_offsets_are_estimated_after_the_transform():
    rng, batches = np.random.default_rng(0), np.arange(90) // 30
    counts = rng.poisson(np.array([1, 4, 20])[batches, None], (90, 12)).astype(float)
    dataset = to_dataset(counts, np.arange(90) % 2, batches=(to_batch_variable(batches),))
    rows = np.arange(90)
    split = Split(rows, rows[:0], rows[:0], ())
    measured, expected = (
        make_training_data(
            dataset, PreprocessingOptions(adjust_batches=True, transform=name), rows, split
        )[0]
        for name in ("auto", "log")
    )
    assert transform_training_data(measured, ["log"]).columns == pytest.approx(
        expected.columns, abs=1e-3
    )


def test_interacting_pair_ranks_first_and_noise_has_none():
    values, labels, signals = make_xor_data(0, n_features=300)
    pairs, is_significant = find_interacting_pairs(
        make_space(values, labels), np.arange(300), np.arange(200)
    )
    assert (set(pairs[0]), is_significant) == (set.union(*signals), True)
    noise = make_space(*make_planted_data(200, 300, 0))
    assert not find_interacting_pairs(noise, np.arange(300), np.arange(200))[1]


def test_balanced_sample_keeps_all_rows_of_a_rare_class():
    labels = (np.arange(1000) >= 990).astype(int)
    data = to_training_data(np.zeros((1000, 1)), labels)
    assert list(np.bincount(labels[sample_balanced_rows(data, np.arange(1000), 100)])) == [90, 10]
