"""Filters and baselines, compared with direct implementations of their definitions."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_selection import f_classif
from sklearn.neighbors import kneighbors_graph
from sklearn.svm import LinearSVC

from eliga_gui.search.options import SearchOptions
from eliga_gui.search.rankings import RANKINGS
from eliga_gui.search.rankings.neighbors import compute_laplacian_scores, compute_relieff_scores
from eliga_gui.search.rankings.ranking_data import RankingData
from tests.planted import make_planted_data, to_target, to_training_data
from tests.search.problems import make_stub_problem, run_search

parametrize_rankings = pytest.mark.parametrize("name", RANKINGS)


def make_correlated_data(n_classes=3, n_features=15):
    """Return data with correlated features, unequal classes and inner folds (all rows used)."""
    values, labels = make_planted_data(100, n_features, 6, n_classes, shift=1)
    values += 0.7 * np.roll(values, 1, axis=1)
    is_kept = (labels > 0) | (np.arange(100) < 60)
    data = to_training_data(values[is_kept], labels[is_kept], n_folds=3)
    return data, data.columns.T.astype(float), data.target.labels


def rank_features(name, data, count=None):
    return list(RANKINGS[name](data, np.arange(data.n_features), count or data.n_features))


def select_greedily(compute_merit, n_features):
    subset = []
    while remaining := [feature for feature in range(n_features) if feature not in subset]:
        subset.append(max(remaining, key=lambda feature: compute_merit(subset, feature)))
    return subset


def test_fisher_score_and_anova():
    data, values, labels = make_correlated_data()
    class_values = [values[labels == label] for label in range(3)]
    between = sum(
        len(rows_of_class) * (rows_of_class.mean(0) - values.mean(0)) ** 2
        for rows_of_class in class_values
    )
    within = sum(len(rows_of_class) * rows_of_class.var(0) for rows_of_class in class_values)
    assert RankingData.from_training_data(data, np.arange(15)).fisher_scores == pytest.approx(
        between / within
    )
    assert rank_features("anova", data) == list(np.argsort(-f_classif(values, labels)[0]))


def test_mrmr():
    data, values, labels = make_correlated_data()
    f_scores, correlations = f_classif(values, labels)[0], np.abs(np.corrcoef(values.T)).clip(0.001)
    expected = select_greedily(
        lambda selected, added: (
            f_scores[added] / (correlations[added, selected].mean() if selected else 1)
        ),
        15,
    )
    assert rank_features("mrmr", data) == expected
    assert rank_features("mrmr", data, 4) == expected[:4]


def test_cfs():
    data, values, labels = make_correlated_data(n_classes=2)
    correlations = np.abs(np.corrcoef(values.T, labels))

    def compute_merit(selected, added):
        subset, k = [*selected, added], len(selected) + 1
        pairs = [correlations[a, b] for a in subset for b in subset if a < b] or [0]
        return k * correlations[-1, subset].mean() / np.sqrt(k + k * (k - 1) * np.mean(pairs))

    assert rank_features("cfs", data) == select_greedily(compute_merit, 15)


def test_laplacian_score():
    data, values, _ = make_correlated_data()
    squared_distances = kneighbors_graph(values, 5, mode="distance").toarray() ** 2
    edge_weights = np.where(
        squared_distances > 0,
        np.exp(-squared_distances / squared_distances[squared_distances > 0].mean()),
        0,
    )
    graph = np.maximum(edge_weights, edge_weights.T)
    degrees = np.diag(graph.sum(axis=1))
    centered = values - degrees.diagonal() @ values / degrees.sum()
    expected = [
        column @ (degrees - graph) @ column / (column @ degrees @ column) for column in centered.T
    ]
    actual = compute_laplacian_scores(
        RankingData.from_training_data(data, np.arange(15)), SearchOptions()
    )
    assert actual == pytest.approx(expected, rel=1e-4)
    assert rank_features("laplacian", data) == list(np.argsort(expected))


@pytest.mark.parametrize("has_nominal", [False, True])
def test_relieff(has_nominal):
    data, values, labels = make_correlated_data(n_features=300)
    values /= np.ptp(values, axis=0)
    differences = np.abs(values[:, None] - values[None])
    if has_nominal:
        codes = np.arange(len(labels)) % 4
        columns = np.vstack([data.columns, np.eye(4, dtype=np.float32)[:, codes]])
        data = replace(data, columns=columns, column_starts=np.append(data.column_starts, 304))
        differences = np.dstack([differences, codes[:, None] != codes])
    priors, expected = np.bincount(labels) / len(labels), 0
    for row, row_label in enumerate(labels):
        order = np.argsort(differences[row].sum(axis=1))[1:]
        for label in range(3):
            weight = -1 if label == row_label else priors[label] / (1 - priors[row_label])
            expected += (
                weight * differences[row, order[labels[order] == label][:10]].mean(0) / len(labels)
            )
    actual = compute_relieff_scores(
        RankingData.from_training_data(data, np.arange(data.n_features)), SearchOptions()
    )
    assert actual == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(("n_classes", "n_features"), [(2, 15), (3, 15), (2, 500)])
def test_svm_rfe_follows_linear_svc(n_classes, n_features):
    data, values, labels = make_correlated_data(n_classes, n_features)
    remaining, eliminated = np.arange(n_features), []
    while len(remaining) > 1:
        sample_weight = len(labels) / n_classes / np.bincount(labels)[labels]
        model = LinearSVC(C=0.1, tol=1e-8).fit(values[:, remaining], labels, sample_weight)
        remaining = remaining[np.argsort(-(model.coef_**2).sum(axis=0))]
        size = len(remaining)
        n_kept = max(200, size // 2) if size > 200 else size - max(1, size // 10)
        remaining, eliminated = remaining[:n_kept], [*remaining[n_kept:], *eliminated]
    assert rank_features("svm-rfe", data, 15) == [*remaining, *eliminated][:15]


@parametrize_rankings
def test_validation_rows_of_a_hold_out_are_not_used(name):
    data = to_training_data(*make_planted_data())
    columns, labels, validation_rows = (
        data.columns.copy(),
        data.target.labels.copy(),
        data.folds[0].validation,
    )
    columns[:, validation_rows], labels[validation_rows] = 7, 0
    altered = replace(data, columns=columns, target=to_target(labels))
    assert rank_features(name, altered) == rank_features(name, data)


@parametrize_rankings
def test_perfect_feature_ranks_first_constant_last_and_excluded_are_absent(name):
    values, labels = make_planted_data(60, 8, 0)
    values[:, 0], values[:, 5] = 3, labels
    order = RANKINGS[name](to_training_data(values, labels), np.array([0, 2, 3, 5, 7]), 9)
    assert (order[0], order[-1], sorted(order)) == (5, 0, [0, 2, 3, 5, 7])


@parametrize_rankings
@pytest.mark.parametrize("unit", [1e-9, 1e9])
@pytest.mark.filterwarnings("error")
def test_unscaled_values(name, unit):
    data = to_training_data(*make_planted_data(60, 30, 1, shift=8))
    columns = data.columns * np.float32(unit)
    columns[0] *= 4
    assert rank_features(name, replace(data, columns=columns), 1) == [0]


@pytest.mark.parametrize("name", ["anova", "mrmr", "cfs"])
def test_weight_of_two_equals_a_repeated_row(name):
    data, values, labels = make_correlated_data()
    weights = 1 + (values[:, 9] > 0)
    repeated = to_training_data(values.repeat(weights, 0), labels.repeat(weights), n_folds=3)
    assert rank_features(name, replace(data, sample_weight=weights * 1.0)) == rank_features(
        name, repeated
    )


@parametrize_rankings
def test_tall_data_needs_no_square_matrix(name):
    data = to_training_data(*make_planted_data(50_000, 5, 1, shift=6), n_folds=3)
    rank_features(name, make_correlated_data()[0])
    tracemalloc.start()
    try:
        assert rank_features(name, data, 1) == [0]
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def test_without_a_cap_a_filter_keeps_the_smallest_of_the_fittest_sizes():
    problem = make_stub_problem(300, lambda subset: min(len(subset), 70))
    assert list(run_search("anova", problem).best_subset) == list(range(70))
    assert [len(subset) for subset in problem.evaluator.evaluated_subsets] == list(range(1, 201))
