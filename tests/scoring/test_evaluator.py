"""Objectives, caching and threading of Evaluator."""

import threading
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, matthews_corrcoef, roc_auc_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.tree import ExtraTreeClassifier

from eliga_gui.data.subsets import Subsets
from eliga_gui.models.limits import describe_row_limit_violation
from eliga_gui.scoring import validation
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.scoring.metrics import RocAuc
from eliga_gui.scoring.options import ScoringOptions
from tests.planted import make_planted_data, to_training_data

COMPILED_CLASSIFIERS = ["linear-svm", "rbf-svm", "knn", "lda"]
DATA = to_training_data(*make_planted_data(n_classes=3), n_folds=3)
SUBSETS = [[0, 1, 2], [5], [1, 7, 8, 30]]
BATCH = Subsets.from_iterable(SUBSETS)


def make_evaluator(data=DATA, costs=None, estimator=None, n_threads=1, **options):
    options = ScoringOptions(**{"objective": "weighted-sum", "classifier": "knn"} | options)
    return Evaluator(
        data, options, costs=costs, estimator=estimator, get_thread_count=lambda: n_threads
    )


def predict_pooled(columns, estimator=None, method="predict"):
    estimator = estimator or KNeighborsClassifier()
    values = DATA.columns[columns].T
    return cross_val_predict(estimator, values, DATA.target.labels, cv=DATA.folds, method=method)


def compute_reference_uars(estimator=None):
    return np.array(
        [balanced_accuracy_score(DATA.target.labels, predict_pooled(s, estimator)) for s in SUBSETS]
    )


def make_random_subsets(count):
    rng = np.random.default_rng(0)
    return Subsets.from_iterable(
        rng.choice(40, rng.integers(1, 41), replace=False) for _ in range(count)
    )


def test_weighted_sum_combines_pooled_uar_and_size():
    expected = 0.8 * compute_reference_uars() + 0.2 * (1 - np.array([3, 1, 4]) / 40)
    np.testing.assert_allclose(make_evaluator().compute_fitness(BATCH), expected)


def test_costs_replace_the_feature_count():
    actual = make_evaluator(costs=np.arange(40) / 7).compute_fitness(BATCH)
    np.testing.assert_allclose(
        actual, 0.8 * compute_reference_uars() + 0.2 * (1 - np.array([3, 5, 46]) / 780)
    )


def test_product_combines_error_and_size():
    errors = np.array([np.mean(predict_pooled(subset) != DATA.target.labels) for subset in SUBSETS])
    actual = make_evaluator(objective="product", metric="accuracy").compute_fitness(BATCH)
    np.testing.assert_allclose(actual, 1 / (errors * np.array([3, 1, 4]) ** 0.1))


def test_the_product_stays_finite_without_errors_or_costs():
    data = to_training_data(*make_planted_data(shift=50))
    actual = make_evaluator(data, np.arange(40.0), objective="product").compute_fitness(
        Subsets.from_iterable([[0], [1]])
    )
    np.testing.assert_allclose(actual, [60 / 0.5**0.1, 60])


def test_mcc_is_rescaled_in_the_fitness_only():
    evaluator = make_evaluator(metric="mcc", alpha=1)
    expected = np.array(
        [matthews_corrcoef(DATA.target.labels, predict_pooled(subset)) for subset in SUBSETS]
    )
    np.testing.assert_allclose(evaluator.compute_metric_scores(BATCH), expected)
    np.testing.assert_allclose(evaluator.compute_fitness(BATCH), (expected + 1) / 2)
    np.testing.assert_allclose(evaluator.compute_headline_scores(BATCH), compute_reference_uars())


def test_roc_auc_uses_the_pooled_scores():
    probabilities = predict_pooled(SUBSETS[0], method="predict_proba")
    actual = make_evaluator(metric="roc-auc").compute_metric_scores(
        Subsets.from_iterable(SUBSETS[:1])
    )
    np.testing.assert_allclose(
        actual, roc_auc_score(DATA.target.labels, probabilities, multi_class="ovr")
    )


def test_a_nominal_feature_uses_all_its_columns_and_counts_once():
    data = replace(DATA, column_starts=np.array([0, 3, 5, 6, 40]))
    actual = make_evaluator(data).compute_fitness(Subsets.from_iterable([[0], [2]]))
    np.testing.assert_allclose(actual, 0.8 * compute_reference_uars()[:2] + 0.2 * 0.75)


def test_an_estimator_replaces_the_classifier_and_is_seeded():
    actual = make_evaluator(estimator=NearestCentroid()).compute_headline_scores(BATCH)
    np.testing.assert_allclose(actual, compute_reference_uars(NearestCentroid()))
    evaluator = make_evaluator(estimator=ExtraTreeClassifier())
    assert len(set(evaluator.compute_headline_scores(Subsets.from_iterable([range(9)] * 5)))) == 1


def test_separation_fitness_is_cached():
    evaluator = make_evaluator(objective="separation")
    actual = evaluator.compute_fitness(Subsets.from_iterable([[0, 1], [5, 6], [0, 1]]))
    assert actual[0] == actual[2] > actual[1] >= 0
    assert evaluator.compute_addition_fitness(np.array([0]), np.array([1, 9]))[0] == actual[0]
    assert evaluator.n_evaluations == 3


@pytest.mark.parametrize("name", COMPILED_CLASSIFIERS)
def test_scores_are_independent_of_order_batching_and_threads(name, monkeypatch):
    subsets, options = make_random_subsets(40), {"classifier": name, "metric": "roc-auc"}
    batch_fitness = make_evaluator(**options).compute_fitness(subsets)
    evaluator = make_evaluator(**options)
    single_fitness = [
        evaluator.compute_fitness(subsets.take_subsets(np.array([i])))[0]
        for i in reversed(range(40))
    ]
    assert single_fitness[::-1] == batch_fitness.tolist()

    thread_ids, score_batch = set(), RocAuc.score_batch

    def record_thread(*arguments):
        thread_ids.add(threading.get_ident())
        return score_batch(*arguments)

    monkeypatch.setattr(validation, "MIN_SECONDS_PER_THREAD", 1e-12)
    monkeypatch.setattr(RocAuc, "score_batch", record_thread)
    evaluator = make_evaluator(n_threads=3, **options)
    # The first batch is timed on one thread.
    evaluator.compute_headline_scores(subsets)
    assert evaluator.compute_fitness(subsets).tolist() == batch_fitness.tolist()
    assert len(thread_ids) > 1


@pytest.mark.parametrize("name", COMPILED_CLASSIFIERS)
@pytest.mark.parametrize("size", [1, 2, 7, 16, 31, 64, 100])
@pytest.mark.parametrize("has_nominal", [False, True])
def test_incremental_fitness_equals_that_of_the_explicit_subset(name, size, has_nominal):
    rng = np.random.default_rng(size)
    # Sparse counts: many distances tie, and columns differ in their largest values.
    values = rng.poisson(rng.uniform(0.02, 0.6, 160), (45, 160))
    data = to_training_data(values, np.arange(45) % 3, n_folds=2)
    if has_nominal:
        data = replace(
            data, column_starts=np.unique([0, 160, *rng.choice(160, 130, replace=False)])
        )
    base, candidates = np.split(rng.permutation(data.n_features), [size])
    options = {"classifier": name, "metric": "roc-auc", "costs": rng.random(data.n_features)}
    reference = make_evaluator(data, **options)
    expected = reference.compute_fitness(
        Subsets.from_iterable([*base, candidate] for candidate in candidates)
    )
    actual = make_evaluator(data, **options).compute_addition_fitness(base, candidates)
    assert actual.tolist() == expected.tolist()
    if size > 1:
        expected = reference.compute_fitness(
            Subsets.from_iterable(base[base != removed] for removed in base)
        )
        actual = make_evaluator(data, **options).compute_removal_fitness(base, base)
        assert actual.tolist() == expected.tolist()


def test_removal_fitness_of_many_features_has_bounded_memory():
    data = to_training_data(*make_planted_data(12, 6000))
    evaluator, all_features = make_evaluator(data), np.arange(6000)
    evaluator.compute_removal_fitness(all_features, all_features[:2])
    tracemalloc.start()
    evaluator.compute_removal_fitness(all_features, all_features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6000 * 6000 * 8 / 20
    assert evaluator.n_evaluations == 6000


def test_load_cache_restores_evaluation_counts_and_fitness():
    subsets, evaluator, resumed = make_random_subsets(30), make_evaluator(), make_evaluator()
    first_half = subsets.take_subsets(np.arange(15))
    evaluator.compute_fitness(first_half)
    evaluator.get_surrogate().compute_fitness(first_half)
    resumed.load_cache(evaluator.dump_cache())
    assert (
        resumed.n_evaluations
        == resumed.get_surrogate().n_evaluations
        == evaluator.n_evaluations
        > 10
    )
    for original, restored in (
        (evaluator, resumed),
        (evaluator.get_surrogate(), resumed.get_surrogate()),
    ):
        assert (
            original.compute_fitness(subsets).tolist() == restored.compute_fitness(subsets).tolist()
        )
        assert original.n_evaluations == restored.n_evaluations


def test_the_surrogate_is_a_nearest_centroid_classifier():
    np.testing.assert_allclose(
        make_evaluator().get_surrogate().compute_headline_scores(BATCH),
        compute_reference_uars(NearestCentroid()),
    )


def test_an_empty_batch_has_no_scores():
    evaluator, no_candidates = make_evaluator(), np.empty(0, np.int64)
    assert len(evaluator.compute_fitness(Subsets.from_iterable([]))) == 0
    assert len(evaluator.compute_headline_scores(Subsets.from_iterable([]))) == 0
    assert len(evaluator.compute_addition_fitness(np.array([1]), no_candidates)) == 0


def test_the_first_feature_is_added_to_an_empty_base():
    actual = make_evaluator().compute_addition_fitness(np.empty(0, np.int64), np.array([5, 0]))
    assert (
        actual.tolist()
        == make_evaluator().compute_fitness(Subsets.from_iterable([[5], [0]])).tolist()
    )


def test_row_limit_violation_names_the_row_count():
    assert "50,000" in describe_row_limit_violation(ScoringOptions(classifier="rbf-svm"), 50_000)
    assert describe_row_limit_violation(ScoringOptions(classifier="rbf-svm"), 2000) is None
    assert describe_row_limit_violation(ScoringOptions(classifier="linear-svm"), 1_000_000) is None
