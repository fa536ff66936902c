"""The classifiers' predictions, compared with scikit-learn's and on degenerate data."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.covariance import oas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid, NearestNeighbors
from sklearn.svm import SVC
from sklearn.utils import compute_sample_weight

from eliga_gui.data.subsets import Subsets
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.options import ModelOptions
from tests.models.support import (
    ALL_CLASSIFIERS,
    COMPILED_CLASSIFIERS,
    SHAPES,
    fit_predict,
    make_data,
)
from tests.planted import to_target


def assert_matches_svc(actual, reference, query, tolerance=0.02):
    """Assert that `actual` has nearly the labels and decision values of the SVC `reference`."""
    assert np.mean(actual.labels == reference.predict(query)) >= 0.98
    expected = reference.decision_function(query)
    if expected.ndim == 1:
        np.testing.assert_allclose(actual.scores[:, 1], expected, atol=tolerance, rtol=tolerance)
    else:
        assert np.mean(np.abs(actual.scores - expected) < tolerance) >= 0.99


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("cost", [0.01, 1.0, 100.0])
@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_svms_agree_with_svc(shape, cost, kernel):
    train, labels, query = make_data(*shape)
    actual = fit_predict(train, labels, query, classifier=f"{kernel}-svm", svm_c=cost)
    assert_matches_svc(actual, SVC(kernel=kernel, C=cost, tol=1e-6).fit(train, labels), query)


@given(st.integers(4, 12), st.integers(1, 36), st.integers(0, 99), st.sampled_from([0.1, 100]))
def test_the_linear_svm_agrees_with_svc_on_many_imbalanced_classes(
    n_classes, n_columns, seed, cost
):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(n_classes), rng.integers(1, 25, n_classes))
    train, _, query = make_data(len(labels), n_columns, 2, seed)
    train[:, -1] += labels / 2
    if seed % 3 == 0:
        train, query = (np.column_stack([x, x[:, 0], 0 * x[:, 0]]) for x in (train, query))
    reference = SVC(kernel="linear", C=cost, tol=1e-6).fit(train, labels)
    assert_matches_svc(fit_predict(train, labels, query, svm_c=cost), reference, query)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("shape", [(900, 2, 2), (1200, 12, 2), (1500, 5, 3)])
@pytest.mark.parametrize("kind", ["normal", "integer", "skewed"])
def test_the_active_set_solver_agrees_with_svc(shape, kind, seed):
    train, labels, query = make_data(*shape, seed)
    train = {"normal": train, "integer": train.round(), "skewed": np.exp(train) / 4}[kind]
    weights = np.random.default_rng(seed).uniform(0.1, 1, len(labels))
    reference = SVC(kernel="linear", tol=1e-5).fit(train, labels, weights)
    assert_matches_svc(fit_predict(train, labels, query, weights), reference, query)


@pytest.mark.parametrize("n_columns", [20, 400])
@pytest.mark.parametrize("classifier", ["linear-svm", "rbf-svm"])
def test_svms_agree_with_svc_on_scaled_sparse_columns(classifier, n_columns):
    train, labels, query = make_data(80, n_columns, 2)
    train, query = (np.where(values > 1.6, values, 0) - 0.25 for values in (train, query))
    reference = SVC(kernel=classifier.removesuffix("-svm"), tol=1e-6).fit(train, labels)
    assert_matches_svc(fit_predict(train, labels, query, classifier=classifier), reference, query)


@given(
    st.integers(8, 70),
    st.integers(1, 50),
    st.integers(2, 4),
    st.integers(0, 99),
    st.sampled_from(["linear", "rbf"]),
)
def test_svms_apply_sample_weights_and_class_balancing(n_train, n_columns, n_classes, seed, kernel):
    train, labels, query = make_data(n_train, n_columns, n_classes, seed)
    weights = np.random.default_rng(seed).uniform(0.2, 3, n_train)
    actual = fit_predict(
        train, labels, query, weights, classifier=f"{kernel}-svm", balance_classes=True
    )
    balanced = weights * weights.sum() / (n_classes * np.bincount(labels, weights)[labels])
    assert_matches_svc(actual, SVC(kernel=kernel, tol=1e-6).fit(train, labels, balanced), query)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("n_copies", [1, 40])
@pytest.mark.parametrize("n_train", [40, 41])
@pytest.mark.parametrize("kind", ["zero", "constant", "duplicate", "mixed", "binary"])
def test_svms_agree_with_svc_on_degenerate_columns(kind, n_train, n_copies, kernel):
    train, labels, query = make_data(n_train, 2, 2)

    def make_degenerate_columns(values):
        first, ones = values[:, 0], np.ones(len(values))
        columns = {
            "zero": [0 * ones],
            "constant": [3 * ones],
            "duplicate": [first, first],
            "mixed": [first, 0 * ones, 3 * ones, values[:, 1]],
            "binary": [ones * (first > 1)],
        }
        return np.column_stack(columns[kind] * n_copies)

    train, query = make_degenerate_columns(train), make_degenerate_columns(query)
    actual = fit_predict(train, labels, query, classifier=f"{kernel}-svm", svm_c=10)
    assert_matches_svc(actual, SVC(kernel=kernel, C=10, tol=1e-6).fit(train, labels), query)


@pytest.mark.parametrize("shape", [*SHAPES, (700, 3, 3)])
@pytest.mark.parametrize("n_neighbors", [1, 4, 19])
def test_knn_agrees_with_scikit_learn(shape, n_neighbors):
    train, labels, query = make_data(*shape)
    actual = fit_predict(train, labels, query, classifier="knn", neighbours=n_neighbors)
    reference = KNeighborsClassifier(n_neighbors).fit(train, labels)
    np.testing.assert_array_equal(actual.labels, reference.predict(query))
    np.testing.assert_allclose(actual.scores, reference.predict_proba(query))


def test_knn_votes_use_balanced_weights():
    train, labels, query = make_data(60, 3, 3)
    labels = np.minimum(labels, 1)
    actual = fit_predict(train, labels, query, classifier="knn", balance_classes=True)
    nearest = NearestNeighbors().fit(train).kneighbors(query, return_distance=False)
    votes = compute_sample_weight("balanced", labels)[nearest]
    expected = (votes * labels[nearest]).sum(axis=1) / votes.sum(axis=1)
    np.testing.assert_allclose(actual.scores[:, 1], expected)


def test_knn_breaks_distance_ties_in_proportion_to_class_sizes():
    labels = np.repeat([0, 1], [10, 40])
    actual = fit_predict(np.zeros((50, 1)), labels, np.zeros((1, 1)), classifier="knn")
    np.testing.assert_allclose(actual.scores, [[0.2, 0.8]])


@pytest.mark.parametrize("shape", [*SHAPES, (30, 30, 3), (30, 31, 3)])
def test_lda_agrees_with_scikit_learn(shape):
    train, labels, query = make_data(*shape)
    train, query = (values + 0.5 * values[:, -1:] for values in (train, query))
    centroids = np.array([train[labels == label].mean(axis=0) for label in range(shape[2])])
    shrinkage = oas(train - centroids[labels])[1]
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(train, labels)
    actual = fit_predict(train, labels, query, classifier="lda")
    np.testing.assert_array_equal(actual.labels, reference.predict(query))
    top_two = np.sort(reference.predict_log_proba(query))[:, -2:]
    np.testing.assert_allclose(actual.scores.max(axis=1), np.diff(top_two)[:, 0], atol=1e-3)


def test_the_surrogate_agrees_with_nearest_centroid():
    train, labels, query = make_data(31, 50, 3)
    fold_data = FoldData.from_rows(
        np.arange(31), 31 + np.arange(150), to_target(labels), np.ones(31), balance_classes=False
    )
    model = make_batch_model(
        ColumnMatrix(np.vstack([train, query]).T), fold_data, ModelOptions(), use_surrogate=True
    )
    actual = model.predict_batch(Subsets.from_iterable([range(50), [0, 1]])).labels
    for predicted, n_columns in zip(actual, (50, 2), strict=True):
        reference = NearestCentroid().fit(train[:, :n_columns], labels)
        np.testing.assert_array_equal(predicted, reference.predict(query[:, :n_columns]))


@pytest.mark.parametrize(
    ("classifier", "reference"),
    [
        ("logistic", LogisticRegression()),
        ("naive-bayes", GaussianNB()),
        ("random-forest", RandomForestClassifier(random_state=0)),
    ],
)
def test_the_other_classifiers_are_those_of_scikit_learn(classifier, reference):
    train, labels, query = make_data(45, 5, 3)
    order = labels.argsort(kind="stable")
    expected = reference.fit(train[order], labels[order]).predict_proba(query)
    np.testing.assert_allclose(
        fit_predict(train, labels, query, classifier=classifier).scores, expected
    )


@pytest.mark.parametrize("n_classes", [2, 3])
def test_an_estimator_without_probabilities_returns_decision_values(n_classes):
    train, labels, query = make_data(45, 5, n_classes)
    expected = RidgeClassifier().fit(train, labels).decision_function(query).reshape(150, -1)
    actual = fit_predict(train, labels, query, estimator=RidgeClassifier())
    np.testing.assert_allclose(actual.scores[:, -expected.shape[1] :], expected)


@pytest.mark.parametrize("classifier", ALL_CLASSIFIERS)
@pytest.mark.parametrize("n_columns", [3, 60])
def test_a_class_without_training_rows_is_never_predicted(classifier, n_columns):
    train, labels, query = make_data(30, n_columns, 2)
    actual = fit_predict(train, 2 * labels + 1, query, n_classes=5, classifier=classifier)
    expected = fit_predict(train, labels, query, classifier=classifier).labels
    np.testing.assert_array_equal(actual.labels, 2 * expected + 1)
    assert np.isfinite(actual.scores).all()


@pytest.mark.parametrize("classifier", ALL_CLASSIFIERS)
@pytest.mark.parametrize("n_columns", [1, 60])
def test_constant_columns_predict_the_majority_class(classifier, n_columns):
    labels = np.repeat([0, 1], [5, 15])
    actual = fit_predict(
        np.zeros((20, n_columns)), labels, np.zeros((3, n_columns)), classifier=classifier
    )
    assert actual.labels.tolist() == [1, 1, 1]
    assert np.isfinite(actual.scores).all()


@pytest.mark.parametrize("classifier", ALL_CLASSIFIERS)
@pytest.mark.parametrize("n_columns", [1, 60])
def test_columns_equal_to_the_label_predict_it(classifier, n_columns):
    labels = np.arange(21) % 3
    values = np.tile(labels[:, None] - 1.0, n_columns)
    np.testing.assert_array_equal(
        fit_predict(values, labels, values, classifier=classifier).labels, labels
    )


@pytest.mark.parametrize("classifier", COMPILED_CLASSIFIERS)
def test_rows_of_zero_weight_are_ignored(classifier):
    train, labels, query = make_data(40, 3, 2)
    actual = fit_predict(train, labels, query, 1.0 * (np.arange(40) < 25), classifier=classifier)
    expected = fit_predict(train[:25], labels[:25], query, classifier=classifier)
    np.testing.assert_allclose(actual.scores, expected.scores, atol=1e-2)


@pytest.mark.parametrize("classifier", COMPILED_CLASSIFIERS)
@given(
    n_train=st.integers(7, 300),
    n_columns=st.integers(1, 80),
    n_classes=st.sampled_from([2, 3, 7]),
    scale=st.sampled_from([1e-20, 1e-4, 1, 1e4, 1e20]),
    cost=st.sampled_from([1e-6, 1, 1e6]),
    is_integer=st.booleans(),
)
def test_scores_are_finite_at_any_scale(
    classifier, n_train, n_columns, n_classes, scale, cost, is_integer
):
    train, labels, query = make_data(n_train, n_columns, n_classes, n_query=9)
    train, query = ((np.trunc(x) if is_integer else x) * scale for x in (train, query))
    assert np.isfinite(
        fit_predict(train, labels, query, classifier=classifier, svm_c=cost).scores
    ).all()


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("scale", [1e3, 1e6])
def test_the_linear_svm_is_stable_with_one_column_of_large_values(n_classes, scale):
    train, labels, query = make_data(300, 5, n_classes)
    actual, expected = (
        fit_predict(train * [1, 1, 1, 1, s], labels, query * [1, 1, 1, 1, s], svm_c=100)
        for s in (scale, 10)
    )
    assert np.mean(actual.labels == expected.labels) >= 0.98


def test_one_class_in_training_is_always_predicted():
    train, _, query = make_data(10, 2, 2)
    assert set(fit_predict(train, np.ones(10, int), query, n_classes=3).labels) == {1}


@pytest.mark.parametrize("kind", ["balanced", "rare class", "separable", "noise", "skewed"])
def test_initialization_from_a_subsample_reaches_the_optimum_of_svc(kind):
    train, labels, query = make_data(6500, 3, 2)
    match kind:
        case "rare class":
            labels = labels * (np.arange(6500) < 60)
        case "separable":
            train[:, 0] += 12 * labels
        case "noise":
            labels = np.arange(6500) // 2 % 2
        case "skewed":
            train = np.exp(train) / 4
    reference = SVC(kernel="linear", C=0.03, tol=1e-5).fit(train, labels)
    assert_matches_svc(fit_predict(train, labels, query, svm_c=0.03), reference, query)


def test_a_tall_linear_svm_finds_the_true_boundary():
    train, labels, query = make_data(60_000, 2, 2, n_query=2000)
    assert np.mean(fit_predict(train, labels, query).labels == (query[:, 1] > query[:, 0])) > 0.99
