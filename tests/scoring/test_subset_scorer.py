"""The results and input validation of SubsetScorer."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from sklearn.datasets import load_wine
from sklearn.metrics import balanced_accuracy_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from eliga_gui.core.errors import InputError
from eliga_gui.scoring.subset_scorer import SubsetScorer

X, Y = load_wine(return_X_y=True)
SUBSETS = [[0, 6], [9], [1, 2, 10, 11], [6, 0, 3]]


def make_scorer(values=X, labels=Y, **options):
    return SubsetScorer(values[::2], labels[::2], values[1::2], labels[1::2], **options)


def compute_reference_uars(reference):
    predictions = (
        reference.fit(X[::2, subset], Y[::2]).predict(X[1::2, subset]) for subset in SUBSETS
    )
    return [balanced_accuracy_score(Y[1::2], y_pred) for y_pred in predictions]


@pytest.mark.parametrize(
    ("options", "reference"),
    [
        ({}, SVC(kernel="linear", C=100)),
        ({"C": 0.05}, SVC(kernel="linear", C=0.05)),
        ({"class_weight": "balanced"}, SVC(kernel="linear", C=100, class_weight="balanced")),
        ({"class_weight": {2: 9}}, SVC(kernel="linear", C=100, class_weight={2: 9})),
        ({"classifier": "rbf-svm", "C": 1}, SVC()),
        ({"classifier": KNeighborsClassifier(1, p=3)}, KNeighborsClassifier(1, p=3)),
        ({"classifier": MultinomialNB()}, MultinomialNB()),
    ],
)
def test_uar_agrees_with_scikit_learn_on_unscaled_values(options, reference):
    np.testing.assert_allclose(
        make_scorer(**options).uar(SUBSETS), compute_reference_uars(reference), atol=0.015
    )


@pytest.mark.parametrize("name", ["linear-svm", "rbf-svm", "lda"])
def test_uar_is_invariant_to_a_large_offset(name):
    actual = make_scorer(X + 1e9, classifier=name).uar(SUBSETS)
    np.testing.assert_allclose(actual, make_scorer(classifier=name).uar(SUBSETS))


def test_tables_and_labels_may_be_of_any_type():
    names, expected = np.array(["a", "b", "c"])[Y], make_scorer().uar(SUBSETS).tolist()
    assert make_scorer(pd.DataFrame(X), pd.Series(names)).uar(SUBSETS).tolist() == expected
    assert make_scorer(X.tolist(), (Y / 2).tolist()).uar(SUBSETS).tolist() == expected
    assert make_scorer(csr_array(X)).uar(map(np.uint8, SUBSETS)).tolist() == expected


@pytest.mark.parametrize(
    ("subsets", "message"),
    [
        ([[13]], "no column 13"),
        ([[0], [-1]], "no column -1"),
        ([[0], []], "Subset 1"),
        ([[0.5]], "integer column indices"),
        ([[True, False]], "integer column indices"),
        ([0, 1], "Subset 0"),
    ],
)
def test_invalid_subsets_are_rejected(subsets, message):
    with pytest.raises(InputError, match=message):
        make_scorer().uar(subsets)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"values": np.where(X[1, 0] == X, np.nan, X)}, "NaN"),
        ({"values": X * 1e40}, "too large"),
        ({"labels": Y[:50]}, "inconsistent"),
        ({"labels": 0 * Y}, "one class"),
        ({"classifier": "tree"}, "linear-svm"),
        ({"classifier": 3}, "not a scikit-learn classifier"),
        ({"C": 0}, "SVM cost"),
        ({"class_weight": "even"}, "class_weight"),
    ],
)
def test_invalid_arguments_are_rejected(arguments, message):
    with pytest.raises(InputError, match=message):
        make_scorer(**arguments)


def test_training_and_validation_data_must_match():
    with pytest.raises(InputError, match="13 columns"):
        SubsetScorer(X, Y, X[:, :5], Y)
    with pytest.raises(InputError, match="No class"):
        SubsetScorer(X, Y, X, Y + 3)


def test_data_frames_must_have_the_same_column_order():
    frame, labels = pd.DataFrame({"a": [0, 1, 0, 1], "b": [1, 0, 1, 0]}), [0, 1, 0, 1]
    assert SubsetScorer(frame, labels, frame, labels).uar([[0]]).tolist() == [1]
    with pytest.raises(InputError, match="names or order"):
        SubsetScorer(frame, labels, frame[["b", "a"]], labels)
