"""Metrics, compared with scikit-learn."""

from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from eliga_gui.models.predictions import Prediction
from eliga_gui.scoring.metrics import METRICS

REFERENCES = {
    "uar": metrics.balanced_accuracy_score,
    "accuracy": metrics.accuracy_score,
    "macro-f1": partial(metrics.f1_score, average="macro"),
    "mcc": metrics.matthews_corrcoef,
}
given_random_cases = given(
    n_rows=st.integers(2, 40), n_classes=st.integers(2, 6), seed=st.integers(0, 999)
)


def compute_metric(name, y_true, y_pred, y_score, sample_weight=None):
    sample_weight = np.ones(len(y_true)) if sample_weight is None else sample_weight
    return METRICS[name].score(y_true, Prediction(y_pred, y_score), sample_weight)


def draw_predictions(n_rows, n_classes, seed):
    """Return random predictions, with absent classes if `n_rows` is small, and tied scores."""
    rng = np.random.default_rng(seed)
    y_true, y_pred = rng.integers(n_classes, size=(2, n_rows))
    y_true[:2] = 0, 1
    y_score = rng.normal(size=(n_rows, n_classes)).round(1)
    if n_classes == 2:
        y_score[:, 0] = -y_score[:, 1]
    return y_true, y_pred, y_score, rng.uniform(0.1, 2, n_rows) if seed % 2 else None


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@pytest.mark.parametrize("metric", REFERENCES)
@given_random_cases
def test_metrics_of_labels_agree_with_scikit_learn(metric, n_rows, n_classes, seed):
    y_true, y_pred, y_score, sample_weight = draw_predictions(n_rows, n_classes, seed)
    expected = REFERENCES[metric](y_true, y_pred, sample_weight=sample_weight)
    assert compute_metric(metric, y_true, y_pred, y_score, sample_weight) == pytest.approx(
        expected, abs=1e-9
    )


@given_random_cases
def test_roc_auc_is_the_mean_area_of_each_class_against_the_rest(n_rows, n_classes, seed):
    y_true, y_pred, y_score, sample_weight = draw_predictions(n_rows, n_classes, seed)
    areas = [
        metrics.roc_auc_score(y_true == label, y_score[:, label], sample_weight=sample_weight)
        for label in set(y_true)
    ]
    assert compute_metric("roc-auc", y_true, y_pred, y_score, sample_weight) == pytest.approx(
        np.mean(areas)
    )


def test_a_single_true_class_gives_the_chance_level():
    y_true, y_pred, y_score = np.zeros(3, int), np.array([0, 1, 0]), np.eye(3, 2)
    assert compute_metric("roc-auc", y_true, y_pred, y_score) == 0.5
    assert compute_metric("mcc", y_true, y_pred, y_score) == 0
