"""Calibrators and cut-offs, against scikit-learn and brute force."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve

from eliga_gui.models.calibration import fit_calibrator
from eliga_gui.models.cutoff import CalibrationSet, Cutoff, choose_cutoff
from eliga_gui.models.fitted import fit_model
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE
from tests.planted import make_planted_data, to_dataset
from tests.stats.predictions import draw_scores


def to_logits(scores):
    return np.column_stack([np.zeros(len(scores)), scores])


def test_two_classes_without_a_prior_are_a_logistic_regression():
    y_true, scores = draw_scores(0)
    weights = np.random.default_rng(0).uniform(0, 2, len(y_true))
    actual = fit_calibrator(to_logits(scores), y_true, weights, uses_prior=False)
    reference = LogisticRegression(alpha=0, tol=1e-10).fit(scores[:, None], y_true, weights)
    expected = reference.predict_proba(scores[:, None])
    np.testing.assert_allclose(actual.compute_probabilities(to_logits(scores)), expected, atol=1e-6)


def test_a_known_temperature_and_known_priors_are_recovered():
    rng = np.random.default_rng(0)
    logits = rng.normal(size=(20_000, 4)) * 50
    expected = softmax(logits / 40 + np.log([0.1, 0.2, 0.3, 0.4]), axis=1)
    y_true = rng.multinomial(1, expected).argmax(axis=1)
    actual = fit_calibrator(logits, y_true, np.ones(len(y_true))).compute_probabilities(logits)
    np.testing.assert_allclose(actual, expected, atol=0.03)
    np.testing.assert_allclose(actual.mean(axis=0), np.bincount(y_true) / len(y_true), atol=1e-6)


def test_separated_classes_get_more_certain_with_more_samples_but_never_certain():
    certainties = []
    for n_samples in (4, 40, 400):
        y_true = np.arange(n_samples) % 2
        logits = to_logits(1e4 * (y_true - 0.5))
        probabilities = fit_calibrator(logits, y_true, np.ones(n_samples)).compute_probabilities(
            logits
        )
        certainties.append(probabilities[1, 1])
    assert 0.7 < certainties[0] < 0.95 < certainties[1] < certainties[2] < 0.9999


@given(
    st.lists(
        st.tuples(st.integers(0, 2), st.sampled_from([ABSENT_CLASS_SCORE, -1e6, -1, 0, 2])),
        min_size=1,
    )
)
def test_any_scores_give_a_positive_slope_and_finite_probabilities(samples):
    y_true, scores = np.transpose(samples)
    logits = np.column_stack([to_logits(scores), np.ones(len(scores))])
    calibrator = fit_calibrator(logits, y_true.astype(int), np.ones(len(scores)))
    assert 0 < calibrator.slope < np.inf
    np.testing.assert_allclose(calibrator.compute_probabilities(logits).sum(axis=1), 1)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("classifier", ["lda", "linear-svm", "logistic"])
def test_logits_of_scores_equal_the_linear_logits(classifier, n_classes):
    dataset = to_dataset(*make_planted_data(n_features=4, n_classes=n_classes, shift=1))
    model = fit_model(dataset, ModelOptions(classifier=classifier), np.arange(4), np.arange(90))
    prediction = model.predict(dataset.values)
    expected = softmax(model.estimator.to_logits(prediction.scores), axis=1)
    np.testing.assert_allclose(prediction.probabilities, expected, atol=1e-6)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("rule", ["youden", "sensitivity", "specificity"])
def test_cutoff_is_the_best_point_of_the_roc_curve(rule, seed):
    y_true, scores = draw_scores(seed)
    probabilities = expit(np.column_stack([-scores, scores]).round(1))
    weights = np.random.default_rng(seed).uniform(0, 2, len(y_true))
    predictions = CalibrationSet(y_true=y_true, y_probability=probabilities, sample_weight=weights)
    y_pred = choose_cutoff(predictions, 1, rule, 0.9).predict_labels(y_true * 0, probabilities)
    specificity, sensitivity = (
        np.average(y_pred == label, weights=weights * (y_true == label)) for label in (0, 1)
    )
    fpr, tpr, _ = roc_curve(
        y_true, probabilities[:, 1], sample_weight=weights, drop_intermediate=False
    )
    if rule == "youden":
        assert sensitivity + specificity - 1 == pytest.approx((tpr - fpr).max())
    elif rule == "sensitivity":
        assert sensitivity >= 0.9 and specificity == pytest.approx(1 - fpr[tpr >= 0.9].min())
    else:
        assert specificity >= 0.9 and sensitivity == pytest.approx(tpr[fpr <= 0.1].max())


def test_below_the_cutoff_one_of_the_other_classes_is_predicted():
    probabilities = np.array([[0.7, 0.1, 0.2], [0.95, 0.03, 0.02], [0.1, 0.4, 0.5]])
    assert Cutoff(0, 0.9).predict_labels(np.array([0, 2, 1]), probabilities).tolist() == [2, 0, 1]
