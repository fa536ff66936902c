"""Data and fitting functions for the model tests."""

import numpy as np

from eliga_gui.models.fitted import fit_estimator
from eliga_gui.models.options import ModelOptions
from tests.planted import make_planted_data, to_target

COMPILED_CLASSIFIERS = ["linear-svm", "rbf-svm", "knn", "lda"]
ALL_CLASSIFIERS = [*COMPILED_CLASSIFIERS, "logistic", "naive-bayes", "random-forest"]
# (n_train, n_columns, n_classes), covering the primal, dual and SIMD solvers.
SHAPES = [(20, 1, 2), (21, 3, 2), (90, 7, 2), (60, 33, 2), (30, 200, 2), (70, 4, 5), (50, 90, 7)]


def make_data(n_train, n_columns, n_classes, seed=0, n_query=150):
    """Return training values, training labels and query values, all exact in float32."""
    values, labels = make_planted_data(
        n_train + n_query, n_columns, min(n_columns, 4), n_classes, seed=seed
    )
    values = values.astype(np.float32).astype(float)
    return values[:n_train], labels[:n_train], values[n_train:]


def to_columns(values):
    return values.T.astype(np.float32)


def fit_classifier(train, labels, weights=None, n_classes=None, estimator=None, **options):
    """Call `fit_estimator`, by default without class balancing."""
    class_names = tuple(f"c{label}" for label in range(n_classes or labels.max() + 1))
    return fit_estimator(
        ModelOptions(**{"balance_classes": False} | options),
        to_columns(train),
        to_target(labels, class_names),
        np.ones(len(labels)) if weights is None else weights,
        estimator,
    )


def fit_predict(train, labels, query, weights=None, **arguments):
    return fit_classifier(train, labels, weights, **arguments).predict(to_columns(query))
