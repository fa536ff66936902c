"""Data for the subset-scoring benchmarks: the 2017 paper's four data sets, and generated ones."""

import gzip
from typing import NamedTuple

import arff
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from tests.benchmarks.harness import get_real_data_path
from tests.planted import make_planted_data

DEXTER_FEATURE_COUNT, DEXTER_TRAIN_ROW_COUNT = 20_000, 300


class HoldoutSplit(NamedTuple):
    """Training and validation rows, in the order of SubsetScorer's parameters."""

    X_train: np.ndarray
    y_train: np.ndarray
    X_valid: np.ndarray
    y_valid: np.ndarray

    def sample_subsets(self, size, count):
        """Return `count` sorted random subsets of `size` features, seeded by `size`."""
        rng, n_features = np.random.default_rng(size), self.X_train.shape[1]
        return [np.sort(rng.choice(n_features, size, replace=False)) for _ in range(count)]

    def take_features(self, subset):
        return self._replace(
            X_train=self.X_train.take(subset, axis=1), X_valid=self.X_valid.take(subset, axis=1)
        )


def make_standardized_split(values, labels, train_rows, valid_rows):
    """Z-score `values` by the `train_rows`, dropping the columns that are constant in them."""
    values = values[:, np.ptp(values[train_rows], axis=0) > 0]
    values = (values - values[train_rows].mean(axis=0)) / values[train_rows].std(axis=0)
    values = np.ascontiguousarray(values)
    labels = np.unique(labels, return_inverse=True)[1]
    return HoldoutSplit(
        values[train_rows], labels[train_rows], values[valid_rows], labels[valid_rows]
    )


def _load_paper_split(name):
    table = pd.read_csv(get_real_data_path(f"papers/{name}.csv.gz")).drop(columns="split")
    labels, partition = table.pop("class").to_numpy(), table.pop("paper_split").to_numpy()
    values = table.select_dtypes("number").to_numpy(float)
    return make_standardized_split(values, labels, partition == "train", partition == "validation")


def _load_dexter():
    sparse_rows = []
    for partition in "train", "valid":
        with gzip.open(get_real_data_path(f"papers/dexter_{partition}.arff.gz"), "rt") as file:
            sparse_rows += arff.load(file, encode_nominal=True, return_type=arff.LOD)["data"]
    table = np.zeros((len(sparse_rows), DEXTER_FEATURE_COUNT + 1))
    for dense_row, sparse_row in zip(table, sparse_rows, strict=True):
        dense_row[list(sparse_row)] = list(sparse_row.values())
    train_rows, valid_rows = slice(DEXTER_TRAIN_ROW_COUNT), slice(DEXTER_TRAIN_ROW_COUNT, None)
    return make_standardized_split(table[:, :-1], table[:, -1], train_rows, valid_rows)


def _load_gcm():
    table = pd.read_csv(get_real_data_path("papers/gcm_1363genes.csv.gz"))
    labels = table.pop("class").to_numpy()
    train_rows, valid_rows = train_test_split(
        np.arange(len(labels)), train_size=72, test_size=72, stratify=labels, random_state=0
    )
    values = table.select_dtypes("number").to_numpy(float)
    return make_standardized_split(values, labels, train_rows, valid_rows)


def generate_split(n_train, n_features, n_classes=2, density=1.0):
    """Return `n_train` training rows and a third as many validation rows.

    A third of the features are weakly informative; `density` is the fraction of nonzero values.
    """
    n_rows = n_train * 4 // 3
    values, labels = make_planted_data(n_rows, n_features, n_features // 3, n_classes, shift=0.5)
    values *= np.random.default_rng(1).random(values.shape) < density
    return make_standardized_split(values, labels, slice(n_train), slice(n_train, None))


# Each value is a function that returns the HoldoutSplit, and the subset sizes to measure.
PAPER_CASES = {
    "Madelon": (lambda: _load_paper_split("madelon"), (15, 60)),
    "Leukemia": (lambda: _load_paper_split("leukemia"), (2, 10, 200)),
    "Dexter": (_load_dexter, (30, 140, 600)),
    "GCM": (_load_gcm, (10, 100, 500)),
}
GENERATED_CASES = {
    "wide 100 x 20,000": (lambda: generate_split(100, 20_000), (5, 40, 2000)),
    "tall 5,000 x 100": (lambda: generate_split(5000, 100), (5, 40)),
    "sparse 500 x 5,000": (lambda: generate_split(500, 5000, density=0.02), (50, 300)),
    "20 classes 400 x 1,000": (lambda: generate_split(400, 1000, 20), (10, 100)),
}
