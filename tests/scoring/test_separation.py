"""The separation objective, compared with a NumPy reference."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eliga_gui.data.subsets import Subsets
from eliga_gui.scoring.options import ScoringOptions
from eliga_gui.scoring.separation import MAX_COLUMNS, SeparationScorer
from tests.planted import make_planted_data, to_training_data
from tests.search.problems import make_problem, run_search


def compute_reference_error(values, labels, weights=None, n_extra_columns=0):
    """Return the documented error for `values`, shape (n_rows, n_columns), in plain NumPy."""
    weights = np.ones(len(labels)) if weights is None else weights
    class_masks = [labels == label for label in np.unique(labels)]
    means = np.array([np.average(values[mask], 0, weights[mask]) for mask in class_masks])
    residuals = values - means[np.unique_inverse(labels).inverse_indices]
    covariance = np.atleast_2d(np.cov(residuals.T, aweights=weights, ddof=0))
    extra_ridge = 40 / len(labels)
    ridge = covariance.diagonal() * (0.1 + extra_ridge) + means.var(axis=0) * (
        0.01 + extra_ridge / 3
    )
    differences = means[:, None] - means
    distances = np.vecdot(differences @ np.linalg.inv(covariance + np.diag(ridge)), differences)
    noise_bias = np.array(
        [(weights[mask] ** 2).sum() / weights[mask].sum() ** 2 for mask in class_masks]
    )
    distances = np.maximum(distances - n_extra_columns * (noise_bias[:, None] + noise_bias), 0)
    odds = (1 + distances / 64) ** -8 / (1 + 0.6 * np.sqrt(distances))
    class_odds = odds.sum(axis=1) - 1
    return np.mean(class_odds / (1 + class_odds))


def compute_penalty(size, n_samples):
    return 1 + (0.002 + 0.75 / n_samples) * size


def score_subsets(data, *subsets, costs=None):
    return SeparationScorer(data, costs).compute_fitness(Subsets.from_iterable(subsets))


@given(st.integers(2, 5), st.sets(st.integers(0, 39), min_size=1), st.integers(0, 99))
def test_agrees_with_plain_numpy(n_classes, subset, seed):
    values, labels = make_planted_data(31, 40, 6, n_classes, seed=seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, 31)
    data, subset = replace(to_training_data(values, labels), sample_weight=weights), sorted(subset)
    expected = (1 - compute_reference_error(values[:, subset], labels, weights)) / compute_penalty(
        len(subset), 31
    )
    assert score_subsets(data, subset) == pytest.approx([expected], abs=1e-4)


def test_a_nominal_feature_counts_once_and_gains_nothing_from_having_many_values():
    values, labels = make_planted_data(60, 2, 1)
    values = np.column_stack([values, np.eye(12)[np.random.default_rng(0).permutation(60) % 12]])
    data = replace(to_training_data(values, labels), column_starts=np.array([0, 1, 2, 14]))
    numeric_only, with_nominal = score_subsets(data, [0], [0, 2])
    error = compute_reference_error(np.delete(values, 1, axis=1), labels, n_extra_columns=11)
    assert with_nominal == pytest.approx((1 - error) / compute_penalty(2, 60), abs=1e-4)
    assert with_nominal < numeric_only


def test_constant_columns_score_chance_and_class_indicators_nearly_one():
    labels = np.arange(90) % 3
    data = to_training_data(np.column_stack([np.ones(90), np.eye(3)[labels]]), labels)
    constant, indicators = score_subsets(data, [0], [1, 2, 3])
    assert constant == pytest.approx(1 / 3 / compute_penalty(1, 90))
    assert 0.99 < indicators * compute_penalty(3, 90) < 1


def test_a_class_with_zero_weight_is_ignored():
    values, labels = make_planted_data(90, 4, n_classes=3)
    data = replace(to_training_data(values, labels), sample_weight=1.0 * (labels != 1))
    error = compute_reference_error(values[labels != 1], labels[labels != 1])
    assert score_subsets(data, range(4)) == pytest.approx(
        [(1 - error) / compute_penalty(4, 60)], abs=1e-4
    )


def test_costs_replace_the_feature_count():
    data = to_training_data(*make_planted_data(60, 4))
    with_costs = score_subsets(data, [0, 1], costs=np.array([50.0, 10, 10, 10]))
    assert with_costs * compute_penalty(3, 60) == pytest.approx(
        score_subsets(data, [0, 1]) * compute_penalty(2, 60)
    )


def test_a_large_subset_is_scored_on_its_top_columns_and_penalized_for_all():
    values, labels = make_planted_data(200, 3000, MAX_COLUMNS, shift=2)
    data = to_training_data(values[:, ::-1], labels)
    top_fitness, full_fitness = score_subsets(data, range(3000 - MAX_COLUMNS, 3000), range(3000))
    assert full_fitness * compute_penalty(3000, 200) == pytest.approx(
        top_fitness * compute_penalty(MAX_COLUMNS, 200)
    )


@pytest.mark.parametrize("method", ["sfs", "ga", "eliga-cr", "pso"])
def test_an_uncapped_search_selects_a_small_informative_subset(method):
    data = to_training_data(*make_planted_data(120, 60))
    problem = make_problem(data, ScoringOptions(), generations=100, sub_generations=5)
    best = set(run_search(method, problem).best_subset)
    assert {0, 1, 2} <= best
    assert len(best) <= 8
