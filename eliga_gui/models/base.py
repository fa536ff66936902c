"""The interface of classifiers that train on many subsets of columns, and their input data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch, Subsets, materialize_batch
from eliga_gui.data.target import ClassTarget
from eliga_gui.models.fitted_estimator import FittedConstant, FittedEstimator
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import BatchPredictions

# The exponent of an all-zero column: below that of the smallest float32 subnormal, 2**-149.
_ZERO_EXPONENT = -150


class ColumnMatrix:
    """Float32 `columns`, shape (n_columns, n_rows), and the `offsets` subtracted from each."""

    def __init__(self, columns: NDArray[np.float32], offsets: Floats | None = None) -> None:
        # Always read-only, as shared memory is, so that kernels are compiled for one type.
        self.columns = np.ascontiguousarray(columns, np.float32).view()
        self.columns.flags.writeable = False
        self.offsets = np.zeros(len(columns)) if offsets is None else offsets

    @cached_property
    def exponents(self) -> Ints:
        """For each column, the smallest e such that all its magnitudes are below 2**e."""
        magnitudes = np.maximum(self.columns.max(axis=1), -self.columns.min(axis=1))
        return np.where(magnitudes > 0, np.frexp(magnitudes)[1], _ZERO_EXPONENT).astype(np.int64)


class FoldData(NamedTuple):
    """The rows of a `ColumnMatrix` to train on, sorted by class, and the rows to predict."""

    train_rows: Ints
    # Class c has the rows train_rows[class_bounds[c]:class_bounds[c + 1]].
    class_bounds: Ints
    # A positive weight for each of `train_rows`, including class balancing.
    sample_weight: Floats
    query_rows: Ints

    @classmethod
    def from_rows(
        cls,
        train_rows: Ints,
        query_rows: Ints,
        target: ClassTarget,
        sample_weight: Floats,
        balance_classes: bool,
    ) -> Self:
        """Drop training rows of zero weight, sort the rest by class and balance the weights."""
        labels, n_classes = target.labels, target.n_classes
        train_rows = train_rows[sample_weight[train_rows] > 0]
        train_rows = train_rows[np.argsort(labels[train_rows], kind="stable")].astype(np.int64)
        labels, sample_weight = labels[train_rows], sample_weight[train_rows].astype(np.float64)
        if balance_classes:
            class_weights = np.bincount(labels, sample_weight)
            sample_weight *= class_weights.sum() / (
                np.count_nonzero(class_weights) * class_weights[labels]
            )
        class_bounds = np.searchsorted(labels, np.arange(n_classes + 1))
        return cls(train_rows, class_bounds, sample_weight, np.array(query_rows, np.int64))

    @property
    def n_classes(self) -> int:
        return len(self.class_bounds) - 1

    @property
    def class_sizes(self) -> Ints:
        return np.diff(self.class_bounds)

    @property
    def class_pairs(self) -> Ints:
        """Rows (first_class, second_class, n_rows) for non-empty classes, by descending n_rows."""
        class_sizes = self.class_sizes
        present_classes = np.flatnonzero(class_sizes)
        first, second = (present_classes[side] for side in np.triu_indices(len(present_classes), 1))
        pair_sizes = class_sizes[first] + class_sizes[second]
        return np.column_stack([first, second, pair_sizes])[np.argsort(-pair_sizes, kind="stable")]

    @property
    def train_labels(self) -> Ints:
        return np.repeat(np.arange(self.n_classes), self.class_sizes)


class BatchModel(ABC):
    """A classifier bound to one fold. Its subsets hold column indices."""

    # Whether concurrent calls from several threads give a speedup.
    is_parallelizable = True

    def __init__(self, matrix: ColumnMatrix, fold_data: FoldData, options: ModelOptions) -> None:
        self.matrix, self.fold_data, self.options = matrix, fold_data, options

    @abstractmethod
    def fit(self) -> FittedEstimator:
        """Train on all columns of `matrix`, whose offsets must be zero. Query rows are unused."""

    @abstractmethod
    def predict_batch(self, subsets: Subsets) -> BatchPredictions:
        """Train on each of `subsets` and predict the query rows."""

    def make_batch_predictor(self, batch: SubsetBatch) -> Callable[[Ints], BatchPredictions]:
        """Return a function that applies `predict_batch` to the subsets of `batch` by index."""
        return lambda subset_indices: self.predict_batch(
            materialize_batch(batch.take_subsets(subset_indices))
        )

    def allocate_predictions(self, n_subsets: int) -> BatchPredictions:
        """Return zero-filled predictions of the query rows for `n_subsets` subsets."""
        n_classes, n_query_rows = (self.fold_data.n_classes, len(self.fold_data.query_rows))
        return BatchPredictions(
            np.zeros((n_subsets, n_query_rows), np.int64),
            np.zeros((n_subsets, n_classes, n_query_rows)),
        )


class SingleClassModel(BatchModel):
    """Predicts the only class that has training rows."""

    def fit(self) -> FittedConstant:
        class_scores = np.zeros(self.fold_data.n_classes)
        class_scores[self.fold_data.class_sizes.argmax()] = 1
        return FittedConstant(n_classes=self.fold_data.n_classes, class_scores=class_scores)

    def predict_batch(self, subsets: Subsets) -> BatchPredictions:
        predictions = self.allocate_predictions(len(subsets.sizes))
        predictions.labels[:] = label = self.fold_data.class_sizes.argmax()
        predictions.scores[:, label] = 1
        return predictions
