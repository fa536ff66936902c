"""Seeded data files for the regression tests. Any change invalidates the recorded results."""

import csv

import numpy as np


def make_linear_data(seed, row_count=60, feature_count=14, class_count=2):
    """Return (X, y), where the class shifts the means of the first five features."""
    rng = np.random.default_rng(seed)
    y = np.arange(row_count) % class_count
    X = rng.normal(size=(row_count, feature_count))
    for index, shift in enumerate((1.3, 1.1, 0.9, 0.7, 0.5)):
        X[:, index] += shift * (y == index % class_count)
    X[:, 5] = 0.8 * X[:, 0] + 0.5 * X[:, 5]
    return X.round(3), y


def make_xor_data(seed, row_count=100, feature_count=8):
    """Return (X, y), where y is the XOR of the signs of the first two features."""
    X = np.random.default_rng(seed).uniform(-1, 1, size=(row_count, feature_count))
    X[:, :2] += 0.2 * np.sign(X[:, :2])
    return X.round(3), (X[:, 0] * X[:, 1] > 0).astype(int)


def make_columns(X, y):
    """Return a mapping of column name to values, with sample ids first and the class last."""
    return {
        "sample_id": [f"s{index}" for index in range(len(y))],
        **{f"g{index}": column.tolist() for index, column in enumerate(X.T)},
        "class": [("control", "case", "other")[label] for label in y],
    }


def make_mixed_columns(seed, row_count=72):
    """Return three classes with groups, a nominal feature, skewed values and missing values."""
    X, y = make_linear_data(seed, row_count, feature_count=12, class_count=3)
    rng = np.random.default_rng([seed, 1])
    X[:, 1:3] = np.exp(X[:, 1:3]).round(3)
    is_missing = rng.random(X.shape) < 0.04
    is_missing[:, 11] = rng.random(row_count) < 0.4
    columns = make_columns(np.where(is_missing, "", X.astype(str)), y)
    codes = np.where(rng.random(row_count) < 0.55, y, rng.integers(3, size=row_count))
    columns["tissue"] = [("liver", "lung", "skin")[code] for code in codes]
    columns["patient"] = [f"p{index % (row_count // 2)}" for index in range(row_count)]
    return columns


def make_fixed_split_columns(seed, row_count=80):
    """Return two classes with a `split` column of train, validation and test."""
    columns = make_columns(*make_linear_data(seed, row_count))
    partitions = ("train", "train", "validation", "test")
    return columns | {"split": [partitions[index // 2 % 4] for index in range(row_count)]}


def write_csv(path, columns):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerows([list(columns), *zip(*columns.values(), strict=True)])
    return path
