"""EligaSelector as a scikit-learn estimator."""

import subprocess
import sys

import numpy as np
import pandas as pd
import psutil
import pytest
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from eliga_gui import EligaSelector
from tests.planted import make_planted_data


@parametrize_with_checks([EligaSelector()])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_finds_planted_columns_by_name_and_starts_no_process():
    values, labels = make_planted_data(n_samples=150)
    frame = pd.DataFrame(values).add_prefix("gene")
    children = psutil.Process().children(recursive=True)
    selector = EligaSelector(max_features=3, random_state=0).set_output(transform="pandas")
    selected = selector.fit_transform(
        frame, np.array(["ill", "well"])[labels], groups=np.arange(150) // 3
    )
    assert list(selected) == ["gene0", "gene1", "gene2"]
    assert psutil.Process().children(recursive=True) == children


def test_works_in_a_cross_validated_pipeline():
    pipeline = make_pipeline(EligaSelector(max_features=5, random_state=0), SVC())
    assert cross_val_score(pipeline, *make_planted_data(n_features=300), cv=3).mean() > 0.8


def test_accepts_any_scikit_learn_classifier():
    selector = EligaSelector("paper-2017", "sfs", RidgeClassifier(), max_features=1, random_state=0)
    selector.fit(*make_planted_data(n_informative=1, shift=4))
    assert selector.get_support(indices=True).tolist() == [0]


@pytest.mark.parametrize("classifier", ["knn", KNeighborsClassifier()])
def test_explicit_classifier_scores_subsets_under_the_default_preset(classifier):
    values, labels = make_planted_data(n_samples=200, n_features=4, n_informative=1, shift=0.8)
    # In the last feature the classes have equal means but disjoint value ranges.
    values[:, 3] = values[:, 3] / 10 + labels * np.resize([1, 1, -1, -1], 200)
    selector = EligaSelector(method="sfs", classifier=classifier, max_features=1, random_state=0)
    assert selector.fit(values, labels).get_support(indices=True).tolist() == [3]


def test_random_state_accepts_any_integer_type():
    def select_features(seed):
        selector = EligaSelector(method="random", max_features=5, random_state=seed)
        return selector.fit(*make_planted_data()).get_support(indices=True).tolist()

    assert (
        select_features(7)
        == select_features(np.int64(7))
        == select_features(np.uint8(7))
        != select_features(2**32 - 1)
    )


def test_error_names_a_class_with_one_sample():
    values, labels = make_planted_data()
    labels[0] = 7
    with pytest.raises(ValueError, match="class 7 has 1"):
        EligaSelector().fit(values, labels)


def test_the_api_imports_no_qt():
    code = (
        "import sys; from eliga_gui import EligaSelector, SubsetScorer;"
        "EligaSelector(); SubsetScorer.uar; sys.exit('PySide6' in sys.modules)"
    )
    assert subprocess.call([sys.executable, "-c", code]) == 0
