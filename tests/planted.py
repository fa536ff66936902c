"""Synthetic data sets whose informative features are known."""

import numpy as np

from eliga_gui.data.batches import BatchVariable
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.target import ClassTarget
from eliga_gui.data.training_data import Fold, TrainingData


def make_planted_data(n_samples=90, n_features=40, n_informative=3, n_classes=2, shift=1.5, seed=0):
    """Return values and labels; only the first `n_informative` features depend on the class."""
    rng = np.random.default_rng(seed)
    labels = np.arange(n_samples) % n_classes
    values = rng.normal(size=(n_samples, n_features))
    for feature in range(n_informative):
        values[:, feature] += shift * (labels == feature % n_classes)
    return values, labels


def to_target(labels, class_names=None, name="class"):
    """Return a ClassTarget of `labels`, whose classes are named c0, c1, ... by default."""
    class_names = class_names or tuple(f"c{label}" for label in range(labels.max() + 1))
    return ClassTarget(name=name, labels=labels.astype(np.int64), class_names=class_names)


def to_dataset(values, labels, class_names=None, target="class", **fields):
    """Return a Dataset with features f0, f1, ... and the target name `target`, plus `fields`."""
    n_samples, n_features = values.shape
    defaults = {
        "name": "planted",
        "feature_names": tuple(f"f{index}" for index in range(n_features)),
        "source_columns": np.arange(1, n_features + 1),
        "target": to_target(labels, class_names, target),
        "sample_ids": tuple(f"s{index}" for index in range(n_samples)),
    }
    return Dataset(values=np.asarray(values, float), **defaults | fields)


def to_training_data(values, labels, n_folds=1):
    """Return z-scored `values` in `n_folds` stratified folds; one fold holds out a third."""
    n_samples, n_features = values.shape
    center, deviation = values.mean(axis=0), values.std(axis=0)
    scale = np.where(deviation > 0, deviation, 1.0)
    fold_indices = np.empty(n_samples, np.int64)
    fold_indices[np.argsort(labels, kind="stable")] = np.arange(n_samples) % (
        3 if n_folds == 1 else n_folds
    )
    return TrainingData(
        columns=np.ascontiguousarray(((values - center) / scale).T, np.float32),
        column_starts=np.arange(n_features + 1),
        center=center,
        scale=scale,
        target=to_target(labels),
        sample_weight=np.ones(n_samples),
        groups=np.arange(n_samples),
        folds=tuple(
            Fold(np.flatnonzero(fold_indices != fold), np.flatnonzero(fold_indices == fold))
            for fold in range(n_folds)
        ),
    )


def to_batch_variable(codes, name="batch"):
    levels = tuple(f"B{code}" for code in range(codes.max() + 1))
    return BatchVariable(name=name, values=codes.astype(float), levels=levels)
