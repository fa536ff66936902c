"""Detection of features that leak the class or the given split."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import BLOCK_CELLS, Dataset, Partition

# A continuous feature leaks the split if that explains this much of its variance. It never leaks
# the class: a real measurement may separate the classes perfectly.
LEAK_EXPLAINED_VARIANCE = 0.97
# A feature with few distinct values leaks if a lookup by value has at least this mean recall.
LEAK_LOOKUP_RECALL = 0.97
# Numeric features with no more explained variance than this skip the slower lookup test.
SCREENING_EXPLAINED_VARIANCE = 0.6
# With fewer rows, perfect matches occur by chance.
MIN_ROWS = 12


@dataclass(frozen=True)
class LeakageWarning:
    """The name of a leaking feature, and the message for the user."""

    feature: str
    message: str


def find_leaking_features(dataset: Dataset) -> list[LeakageWarning]:
    """Return a warning per leaking feature. The class is compared on non-test rows only."""
    partitions, target = dataset.get_partitions(), dataset.target
    non_test = np.flatnonzero(partitions != Partition.TEST)
    split_leaks = _find_predictive_features(
        dataset, np.arange(dataset.n_samples), partitions, LEAK_EXPLAINED_VARIANCE
    )
    class_leaks = _find_predictive_features(dataset, non_test, target.labels[non_test], np.inf)
    split_reason = (
        "nearly duplicates the split. If it marks a batch or the split itself, leave it out."
    )
    class_reason = (
        f"nearly duplicates the class ({target.name}). If it was derived from the class, or is "
        "known only afterwards, leave it out."
    )
    reasons = dict.fromkeys(split_leaks, split_reason) | dict.fromkeys(class_leaks, class_reason)
    names = dataset.feature_names
    return [
        LeakageWarning(names[feature], f"The feature {names[feature]} {reason}")
        for feature, reason in reasons.items()
    ]


def _find_predictive_features(
    dataset: Dataset, rows: Ints, labels: Ints, min_explained_variance: float
) -> list[int]:
    """Return the features that alone predict the `labels` of `rows` almost perfectly.

    A feature with many distinct values counts from `min_explained_variance` on.
    """
    distinct_labels, labels = np.unique(labels, return_inverse=True)
    n_labels = len(distinct_labels)
    if n_labels < 2 or len(rows) < MIN_ROWS:
        return []
    features: list[int] = []
    block_size = max(1, BLOCK_CELLS // len(rows))
    for start in range(0, dataset.n_features, block_size):
        block = dataset.values[rows, start : start + block_size]
        explained = _compute_explained_variance(block, labels, n_labels)
        is_nominal = [start + index in dataset.categories for index in range(block.shape[1])]
        features += [
            start + int(index)
            for index in np.flatnonzero((explained > SCREENING_EXPLAINED_VARIANCE) | is_nominal)
            if (explained[index] >= min_explained_variance and not is_nominal[index])
            or _compute_lookup_recall(block[:, index], labels, n_labels) >= LEAK_LOOKUP_RECALL
        ]
    return features


def _compute_explained_variance(block: Floats, labels: Ints, n_labels: int) -> Floats:
    """Return eta squared for each column of `block`; 0 if it is constant or mostly missing."""
    is_present = ~np.isnan(block)
    one_hot = (labels == np.arange(n_labels)[:, None]).astype(float)
    with np.errstate(all="ignore"):
        means = np.nansum(block, axis=0) / is_present.sum(axis=0)
        centered = np.where(is_present, block - means, 0)
        between_squares = np.nansum(np.square(one_hot @ centered) / (one_hot @ is_present), axis=0)
        explained = between_squares / np.square(centered).sum(axis=0)
    is_varying = np.fmax.reduce(block) > np.fmin.reduce(block)
    return np.where(is_varying & (is_present.mean(axis=0) > 0.5), explained, 0)


def _compute_lookup_recall(values: Floats, labels: Ints, n_labels: int) -> float:
    """Return the mean recall of a table from `values` to `labels`; 0 for many distinct values."""
    levels, codes = np.unique(values, return_inverse=True)
    if len(levels) > min(2 * n_labels + 1, len(values) // 3):
        return 0
    counts = np.bincount(codes * n_labels + labels, minlength=len(levels) * n_labels)
    fractions = counts.reshape(-1, n_labels) / np.bincount(labels)
    return float(fractions.max(axis=1).sum() / n_labels)
