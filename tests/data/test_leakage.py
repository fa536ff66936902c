"""Detection of leaking features."""

import numpy as np
import pytest
from sklearn.datasets import load_breast_cancer, load_iris, load_wine

from eliga_gui.data.leakage import find_leaking_features
from tests.planted import make_planted_data, to_dataset


def test_features_that_leak_the_class_or_the_split_are_reported():
    values, labels = make_planted_data(n_classes=3)
    partitions = 2 * (np.arange(90) >= 60)
    # A continuous feature that separates the classes perfectly is a marker.
    values[:, 10] = labels * 7 + values[:, 10] / 10
    values[:, 11] = (labels + 1) % 3
    values[5, 11] = (values[5, 11] + 1) % 3
    values[:, 12] = partitions
    dataset = to_dataset(values, labels, partitions=partitions, categories={11: ("a", "b", "c")})
    warnings = find_leaking_features(dataset)
    leaks_class = {warning.feature: "the class" in warning.message for warning in warnings}
    assert leaks_class == {"f11": True, "f12": False}


@pytest.mark.parametrize("load", [load_iris, load_wine, load_breast_cancer])
def test_informative_features_are_not_reported(load):
    assert find_leaking_features(to_dataset(*load(return_X_y=True))) == []
