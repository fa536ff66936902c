"""`fit_estimator` trains once, and its result holds the learned parameters."""

from itertools import combinations

import numpy as np
import pytest
from sklearn.covariance import oas
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from eliga_gui.data.subsets import Subsets
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.fitted import fit_model
from eliga_gui.models.options import ModelOptions
from tests.models.support import (
    COMPILED_CLASSIFIERS,
    SHAPES,
    fit_classifier,
    fit_predict,
    make_data,
    to_columns,
)
from tests.planted import to_dataset, to_target


@pytest.mark.parametrize(
    ("classifier", "training_function"),
    [
        ("lda", "eliga_gui.models.discriminant._predict_subsets"),
        ("linear-svm", "eliga_gui.models.svm.linear._predict_subsets"),
        ("rbf-svm", "eliga_gui.models.svm.rbf._predict_subsets"),
        ("logistic", "sklearn.linear_model.LogisticRegression.fit"),
        ("naive-bayes", "sklearn.naive_bayes.GaussianNB.fit"),
        ("random-forest", "sklearn.ensemble.RandomForestClassifier.fit"),
    ],
)
def test_predict_does_not_train(classifier, training_function, monkeypatch):
    train, labels, query = make_data(40, 3, 3)
    options = ModelOptions(classifier=classifier)
    fit_arguments = to_dataset(train, labels), options, np.arange(3), np.arange(40)
    expected = fit_model(*fit_arguments).predict(query)
    model = fit_model(*fit_arguments)

    def fail_training(*_arguments, **_keywords):
        raise AssertionError("training was called")

    monkeypatch.setattr(training_function, fail_training)
    np.testing.assert_array_equal(model.predict(query).scores, expected.scores)
    with pytest.raises(AssertionError, match="training was called"):
        fit_model(*fit_arguments)


@pytest.mark.parametrize("shape", [*SHAPES, (30, 30, 3), (30, 31, 3)])
def test_lda_parameters_agree_with_scikit_learn(shape):
    train, labels, _ = make_data(*shape)
    train = train + 0.5 * train[:, -1:] + 2
    centroids = np.array([train[labels == label].mean(axis=0) for label in range(shape[2])])
    shrinkage = oas(train - centroids[labels])[1]
    reference = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=shrinkage).fit(train, labels)
    fitted = fit_classifier(train, labels, classifier="lda")
    actual = np.column_stack([fitted.coefficients, fitted.intercepts])
    expected = np.column_stack([reference.coef_, reference.intercept_])
    # Only differences between classes are determined; for two, scikit-learn stores just that.
    expected_differences = expected if shape[2] == 2 else expected[1:] - expected[0]
    np.testing.assert_allclose(actual[1:] - actual[0], expected_differences, atol=1e-4, rtol=1e-4)
    np.testing.assert_allclose(reference.priors_ @ actual, 0, atol=1e-9)


@pytest.mark.parametrize("shape", [*SHAPES, (1500, 5, 3)])
@pytest.mark.parametrize("cost", [0.01, 1.0])
def test_linear_svm_parameters_agree_with_svc(shape, cost):
    train, labels, _ = make_data(*shape)
    reference = SVC(kernel="linear", C=cost, tol=1e-6).fit(train, labels)
    fitted = fit_classifier(train, labels, classifier="linear-svm", svm_c=cost)
    # For two classes, scikit-learn negates libsvm's parameters.
    sign = -1 if shape[2] == 2 else 1
    np.testing.assert_array_equal(fitted.class_pairs, list(combinations(range(shape[2]), 2)))
    np.testing.assert_allclose(sign * fitted.coefficients, reference.coef_, atol=5e-3)
    np.testing.assert_allclose(sign * fitted.intercepts, reference.intercept_, atol=5e-3)


def test_rbf_svm_parameters_agree_with_svc():
    train, labels, _ = make_data(90, 7, 2)
    reference = SVC(tol=1e-6).fit(train, labels)
    fitted = fit_classifier(train, labels, classifier="rbf-svm")
    assert len(fitted.support_vectors) < len(train)
    assert fitted.gamma == pytest.approx(1 / (7 * train.var()), rel=1e-5)
    np.testing.assert_allclose(fitted.support_vectors, reference.support_vectors_, atol=1e-5)
    np.testing.assert_allclose(-fitted.dual_coefficients.toarray(), reference.dual_coef_, atol=0.01)
    np.testing.assert_allclose(-fitted.intercepts, reference.intercept_, atol=1e-3)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_pairs_of_unequal_classes_are_in_the_order_of_svc(kernel):
    train, _, query = make_data(70, 3, 2)
    labels = np.repeat([0, 1, 2, 3], [8, 25, 7, 30])
    train[:, 0] += labels
    reference = SVC(kernel=kernel, tol=1e-6, decision_function_shape="ovo").fit(train, labels)
    decisions = fit_classifier(train, labels, classifier=f"{kernel}-svm").compute_decisions(query.T)
    np.testing.assert_allclose(decisions.T, reference.decision_function(query), atol=0.01)


def test_a_scikit_learn_estimator_is_cloned_and_kept_fitted():
    train, labels, _ = make_data(45, 5, 3)
    estimator = LogisticRegression()
    fitted = fit_classifier(train, labels, estimator=estimator)
    assert not hasattr(estimator, "coef_")
    np.testing.assert_allclose(fitted.estimator.coef_, estimator.fit(train, labels).coef_)


@pytest.mark.parametrize("classifier", [*COMPILED_CLASSIFIERS, "logistic"])
@pytest.mark.parametrize("shape", SHAPES)
def test_fitted_predictions_equal_those_of_the_search_kernel(classifier, shape):
    train, labels, query = make_data(*shape)
    # Query values within the training range leave the kernel's rounding grid unchanged.
    query = query.clip(train.min(), train.max())
    n_train, weights = len(train), np.linspace(0.5, 2, len(train))
    fold_data = FoldData.from_rows(
        np.arange(n_train), n_train + np.arange(len(query)), to_target(labels), weights, False
    )
    matrix = ColumnMatrix(np.vstack([train, query]).T)
    model = make_batch_model(matrix, fold_data, ModelOptions(classifier=classifier))
    expected = model.predict_batch(Subsets.from_iterable([range(shape[1])]))
    actual = fit_predict(train, labels, query, weights, classifier=classifier)
    np.testing.assert_array_equal(actual.labels, expected.labels[0])
    np.testing.assert_allclose(actual.scores, expected.scores[0].T, atol=1e-9)


@pytest.mark.parametrize("classifier", ["lda", "linear-svm", "rbf-svm"])
@pytest.mark.parametrize("n_columns", [5, 90])
def test_scores_of_a_row_do_not_depend_on_its_index_or_on_other_rows(classifier, n_columns):
    train, labels, query = make_data(40, n_columns, 3)
    fitted = fit_classifier(train, labels, classifier=classifier)
    expected = fitted.predict(to_columns(query[:1])).scores
    with_outlier = np.vstack([np.tile(query[0], (37, 1)), np.full(n_columns, 1e6)])
    scores = fitted.predict(to_columns(with_outlier)).scores
    np.testing.assert_array_equal(scores[:-1], expected.repeat(37, axis=0))


@pytest.mark.parametrize("classifier", COMPILED_CLASSIFIERS)
def test_predictions_do_not_depend_on_the_block_size(classifier, monkeypatch):
    train, labels, query = make_data(40, 3, 3)
    fitted = fit_classifier(train, labels, classifier=classifier)
    expected = fitted.predict(to_columns(query))
    monkeypatch.setattr(type(fitted), "max_block_rows", 7)
    np.testing.assert_array_equal(fitted.predict(to_columns(query)).scores, expected.scores)
    assert fitted.predict(to_columns(query[:0])).scores.shape == (0, 3)
