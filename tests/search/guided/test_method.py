"""The guided search, run to completion."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from eliga_gui.core.errors import InputError
from eliga_gui.data.subsets import Subsets
from eliga_gui.data.training_data import Fold
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.options import ScoringOptions
from tests.benchmarks.planted_features import (
    make_additive_data,
    make_correlated_blocks,
    make_xor_data,
)
from tests.planted import make_planted_data, to_training_data
from tests.search.guided.problems import make_guided_problem, run_guided_search
from tests.search.problems import iter_states, run_search


@pytest.mark.parametrize(
    "generate_data", [make_additive_data, make_correlated_blocks, make_xor_data]
)
def test_planted_features_are_recovered(generate_data):
    values, labels, signals = generate_data(0, n_samples=300, n_features=400)
    result = run_guided_search(values, labels)
    assert all(signal & set(result.best_subset) for signal in signals)
    assert len(set(result.best_subset).difference(*signals)) <= 3


def test_xor_selects_its_two_features_and_a_nonlinear_model():
    values, labels, signals = make_xor_data(1, n_features=100)
    result = run_guided_search(values, labels)
    assert set(result.best_subset) == set.union(*signals)
    assert result.model_selection.hyperparameters["classifier"] in {"knn", "rbf-svm"}
    assert "2 features" in result.model_selection.explanation
    assert "non-linear" in result.model_selection.explanation


def test_single_strong_marker_is_selected_alone_with_lda():
    result = run_guided_search(*make_planted_data(60, 200, 1, shift=9))
    assert list(result.best_subset) == [0]
    assert result.model_selection.hyperparameters["classifier"] == "lda"
    assert result.model_selection.score > 0.95


def test_user_specified_hyperparameters_are_not_selected():
    values, labels, signals = make_xor_data(1, n_features=30)
    result = run_guided_search(
        values, labels, scoring=ScoringOptions(classifier="knn"), transform="none"
    )
    assert (set(result.best_subset), result.model_selection.hyperparameters) == (
        set.union(*signals),
        {},
    )
    data = to_training_data(values, labels, n_folds=3)
    evaluator = Evaluator(data, ScoringOptions(), estimator=KNeighborsClassifier())
    assert set(
        run_search(
            "guided", make_guided_problem(data, evaluator=evaluator)
        ).model_selection.hyperparameters
    ) == {"transform"}


def test_size_curve_is_at_chance_on_overfitted_noise():
    results = [run_guided_search(*make_planted_data(50, 1500, 0, seed=seed)) for seed in range(8)]
    uars = [np.mean([point.score for point in result.model_selection.curve]) for result in results]
    assert np.mean(uars) == pytest.approx(0.5, abs=0.07)


def test_padding_the_subset_does_not_raise_fitness():
    values, labels = make_planted_data(60, 500, 1, shift=9)
    short, padded = (
        run_guided_search(values, labels, limits={"low": size, "high": size}) for size in (1, 30)
    )
    assert padded.best_fitness < short.best_fitness


def test_runs_with_different_criteria_are_ordered_by_validation():
    values, labels, _ = make_xor_data(1, n_features=300)
    detected = run_guided_search(values, labels)
    undetected = run_guided_search(values, labels, limits={"low": 100, "high": 100})
    assert detected.model_selection.uses_interactions
    assert not undetected.model_selection.uses_interactions
    assert detected.best_fitness > undetected.best_fitness + 0.1


def test_size_curve_contains_the_final_subset_and_satisfies_constraints():
    limits = {"low": 3, "high": 11, "forced": [30], "excluded": [0]}
    result = run_guided_search(*make_planted_data(), limits=limits)
    curve = {len(point.features): point for point in result.model_selection.curve}
    assert list(curve) == list(range(3, 12))
    assert all(30 in point.features and 0 not in point.features for point in curve.values())
    assert list(curve[len(result.best_subset)].features) == list(result.best_subset)
    assert curve[len(result.best_subset)].score == result.model_selection.score


def test_score_is_computed_on_the_given_validation_rows():
    values, labels = make_planted_data(80, 10, 1, shift=9)
    labels[60:] = 1 - labels[60:]
    data = replace(
        to_training_data(values, labels), folds=(Fold(np.arange(60), np.arange(60, 80)),)
    )
    assert (
        run_search("guided", make_guided_problem(data, limits={"high": 1})).model_selection.score
        < 0.1
    )


def test_subsampling_tall_data_keeps_a_small_validation_set():
    data = to_training_data(*make_planted_data(60_000, 3, 1, shift=20))
    data = replace(data, folds=(Fold(np.arange(2, 60_000), np.arange(2)),))
    result = run_search("guided", make_guided_problem(data))
    assert (list(result.best_subset), result.model_selection.score) == ([0], 1)


def test_zero_weight_validation_rows_raise_input_error():
    data = to_training_data(*make_planted_data())
    data.sample_weight[data.folds[0].validation] = 0
    with pytest.raises(InputError, match="weight of zero"):
        run_search("guided", make_guided_problem(data))


def test_low_cost_substitute_is_preferred():
    values, labels = make_planted_data(200, 10, 1, shift=3)
    values[:, 1] = values[:, 0] + np.random.default_rng(1).normal(size=200) / 2
    costs = np.array([30.0, *[1] * 9])
    assert list(run_guided_search(values, labels, limits={"high": 1}).best_subset) == [0]
    result = run_guided_search(values, labels, limits={"high": 1}, costs=costs)
    assert list(result.best_subset) == [1]


def test_sample_weight_affects_the_selection():
    values, labels = make_planted_data(200, 10, 0)
    values[:100, 0] += 4 * labels[:100]
    values[100:, 1] += 4 * labels[100:]
    for feature, weights in enumerate([[1, 0.01], [0, 1]]):
        data = replace(
            to_training_data(values, labels, 5), sample_weight=np.repeat(weights, 100) * 1.0
        )
        assert list(
            run_search("guided", make_guided_problem(data, limits={"high": 1})).best_subset
        ) == [feature]


def test_high_cardinality_nominal_noise_is_not_selected():
    values, labels = make_planted_data(100, 3, 1, shift=1)
    codes = np.eye(50)[np.random.default_rng(0).permutation(100) // 2]
    data = to_training_data(np.column_stack([values, codes]), labels, n_folds=5)
    data = replace(data, column_starts=np.array([0, 1, 2, 3, 53]))
    assert list(
        run_search("guided", make_guided_problem(data, limits={"high": 1})).best_subset
    ) == [0]


def test_evolution_optimizes_a_model_based_objective():
    data = to_training_data(*make_planted_data(90, 20, 8), n_folds=3)
    scoring = ScoringOptions(objective="weighted-sum", alpha=0.01)
    problem = make_guided_problem(data, scoring, stall_generations=20)
    result = run_search("guided", problem)
    assert len(result.best_subset) == 1
    assert [result.best_fitness] == pytest.approx(
        problem.evaluator.compute_fitness(Subsets.from_iterable([result.best_subset]))
    )
    assert result.model_selection.hyperparameters == {"transform": "none"}


@pytest.mark.parametrize(
    "limits", [{"low": 260, "high": 260}, {"forced": range(20, 250)}, {"low": 60}]
)
def test_very_large_subsets(limits):
    problem = make_guided_problem(
        to_training_data(*make_planted_data(40, 300, shift=4), n_folds=2), limits=limits
    )
    best = set(run_search("guided", problem).best_subset)
    assert len(best) >= problem.constraints.min_size
    assert best >= set(problem.constraints.forced)


@settings(max_examples=40)
@given(
    st.integers(2, 4), st.integers(2, 6), st.integers(1, 6), st.integers(1, 3), st.integers(0, 999)
)
def test_tiny_classes_and_few_distinct_values(n_classes, class_size, n_features, n_levels, seed):
    labels = np.arange(n_classes * class_size) % n_classes
    values = np.random.default_rng(seed).integers(n_levels, size=(len(labels), n_features))
    result = run_search("guided", make_guided_problem(to_training_data(values, labels, n_folds=2)))
    assert 1 <= len(result.best_subset) <= n_features
    assert 0 <= result.best_fitness <= 1
    assert all(
        0 <= point.score <= 1 and point.standard_error >= 0
        for point in result.model_selection.curve
    )


@pytest.mark.parametrize("seed", [2, 3, 4])
def test_expensive_feature_is_dropped_and_equal_costs_have_no_effect(seed):
    values, labels = make_planted_data(120, 8, shift=2, seed=seed)
    without_costs, equal_costs, unequal_costs = (
        set(run_guided_search(values, labels, costs=costs).best_subset)
        for costs in (None, np.full(8, 3.0), np.array([1000.0, *[1] * 7]))
    )
    assert equal_costs == without_costs >= {0, 1, 2}
    assert unequal_costs & {0, 1, 2} == {1, 2}


@pytest.mark.parametrize(
    ("distort", "expected"),
    [
        (lambda z: np.exp(3 * z), "log"),
        (lambda z: 1e3 + z / 1e3, "none"),
        (lambda z: z**7, "ranks"),
    ],
)
def test_ranks_are_selected_only_if_values_and_logarithms_both_fail(distort, expected):
    values, labels = make_planted_data(300, 20, shift=1.5)
    values -= values.mean(axis=0)
    data = to_training_data(distort(values), labels, n_folds=5)
    selection = run_search("guided", make_guided_problem(data)).model_selection
    assert selection.hyperparameters == {"transform": expected, "classifier": "lda"}


def test_history_grows_from_one_feature_then_prunes_then_evolves():
    data = to_training_data(*make_planted_data(80, 200, 4, shift=1.5), n_folds=5)
    history = list(iter_states("guided", make_guided_problem(data, limits={"high": 20})))
    sizes, final_size = [len(state.best_subset) for state in history], len(history[-1].best_subset)
    before_evolution = [*range(1, 21), *range(19, final_size - 1, -1)]
    assert final_size < 20
    assert sizes[: len(before_evolution)] == before_evolution
    assert set(sizes[len(before_evolution) :]) == {final_size}
    assert history[-1].best_fitness > max(history[0].best_fitness, history[19].best_fitness)


def test_pruning_and_evolution_improve_grown_subsets():
    gains = []
    for seed in range(6):
        values, labels = make_planted_data(200, 60, 30, 3, shift=0.5, seed=seed)
        # Shared factors make a feature's worth depend on the others, which misleads greedy steps.
        rng = np.random.default_rng(seed)
        values += rng.normal(size=(200, 6)) @ rng.normal(size=(6, 60))
        data = to_training_data(values, labels, n_folds=5)
        history = list(iter_states("guided", make_guided_problem(data, limits={"high": 20})))
        grown = history[len(history[-1].best_subset) - 1]
        gains.append(history[-1].best_fitness - grown.best_fitness)
    assert min(gains) > -1e-6
    assert max(gains) > 1e-4


def test_subset_barely_depends_on_seed_and_row_order():
    values, labels = make_planted_data(80, 1000, 8, shift=1.0)
    subsets = []
    for seed in range(4):
        order = np.random.default_rng(seed).permutation(len(labels))
        subsets.append(set(run_guided_search(values[order], labels[order], seed=seed).best_subset))
    assert len(set.intersection(*subsets)) >= 0.7 * len(set.union(*subsets))


def test_suppressors_without_marginal_effects_are_kept_with_enough_samples():
    rng, labels = np.random.default_rng(0), np.arange(2000) % 2
    nuisance = rng.normal(size=(2000, 4))
    signals = nuisance + 0.5 * labels[:, None] + 0.4 * rng.normal(size=(2000, 4))
    values = np.column_stack([signals, nuisance, rng.normal(size=(2000, 30))])
    subset = run_guided_search(values, labels).best_subset
    assert list(subset[:8]) == list(range(8))
    assert len(subset) <= 9
