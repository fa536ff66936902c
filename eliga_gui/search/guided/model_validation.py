"""Held-out predictions of real models, each on the subset that its own resample selected."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.data.training_data import Fold
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.predictions import BatchPredictions, OutOfFoldScores
from eliga_gui.scoring.evaluator import Evaluator
from eliga_gui.search.guided.space import SearchSpace
from eliga_gui.search.guided.views import (
    sample_balanced_rows,
    slice_training_data,
    transform_training_data,
)
from eliga_gui.search.problem import Hyperparameters

# The maximum number of rows for fitting a model to a resample.
MAX_TRAINING_ROWS = 2000
# Held-out scores are stored for at most this many rows, and this many rows times classes.
MAX_STORED_ROWS, MAX_STORED_SCORES = 2000, 50_000

# Returns the free features that the resample at an index selects for a size.
type SubsetSource = Callable[[int, int], Ints]


class ValidationCurve(NamedTuple):
    """For each size, a model's held-out score, its standard error and the predictions."""

    scores: Floats
    standard_errors: Floats
    predictions: list[OutOfFoldScores]


class ModelValidator:
    """Scores models on the pooled held-out rows of `folds`, which index `space.rows`."""

    def __init__(self, space: SearchSpace, evaluator: Evaluator, folds: Sequence[Fold]) -> None:
        self._space, self._evaluator, self._folds = space, evaluator, folds
        frame, rows = space.frame, np.concatenate([fold.validation for fold in folds])
        self._labels, self._groups = frame.target.labels[rows], frame.groups[rows]
        self._rows, weights = rows, frame.sample_weight[rows]
        weights = weights / np.bincount(self._labels, weights)[self._labels]
        self._weights = weights / weights.sum()

    def compute_row_scores(
        self, get_subset: SubsetSource, hyperparameters: Hyperparameters, sizes: Sequence[int]
    ) -> Floats:
        """Return 1 for each correct held-out prediction, else 0; shape (n_sizes, n_predictions)."""
        predictions = self._predict_folds(get_subset, hyperparameters, sizes)
        return np.asarray(predictions.labels == self._labels, np.float64)

    def compute_curve(
        self, get_subset: SubsetSource, hyperparameters: Hyperparameters, sizes: Ints
    ) -> ValidationCurve:
        """Return the model's held-out results at each of `sizes`."""
        predictions = self._predict_folds(get_subset, hyperparameters, sizes.tolist())
        row_scores = np.asarray(predictions.labels == self._labels, np.float64)
        frame = self._space.frame
        max_rows = min(MAX_STORED_ROWS, MAX_STORED_SCORES // frame.target.n_classes)
        stored = np.isin(self._rows, sample_balanced_rows(frame, np.unique(self._rows), max_rows))
        y_true, sample_weight = self._labels[stored], frame.sample_weight[self._rows[stored]]
        return ValidationCurve(
            self.compute_score(row_scores),
            np.array([self.compute_standard_error(row) for row in row_scores]),
            [
                OutOfFoldScores(
                    y_true=y_true,
                    y_score=scores.T[stored].astype(np.float32),
                    sample_weight=sample_weight,
                )
                for scores in predictions.scores
            ],
        )

    def _predict_folds(
        self, get_subset: SubsetSource, hyperparameters: Hyperparameters, sizes: Sequence[int]
    ) -> BatchPredictions:
        space, evaluator = self._space, self._evaluator
        options = evaluator.options.model_copy(update=hyperparameters)
        subsets = [
            [space.complete_subset(get_subset(index, size)) for size in sizes]
            for index in range(len(self._folds))
        ]
        features = np.unique(np.concatenate([np.concatenate(by_size) for by_size in subsets]))
        data = slice_training_data(space.data, features, space.rows)
        if hyperparameters.get("transform", "none") != "none":
            data = transform_training_data(data, [options.transform])
        matrix, by_fold = ColumnMatrix(data.columns), []
        for fold, by_size in zip(self._folds, subsets, strict=True):
            fold_data = FoldData.from_rows(
                sample_balanced_rows(data, fold.train, MAX_TRAINING_ROWS),
                fold.validation,
                data.target,
                data.sample_weight,
                options.balance_classes,
            )
            column_subsets = Subsets.from_iterable(
                data.get_column_indices(features.searchsorted(subset)) for subset in by_size
            )
            model = make_batch_model(matrix, fold_data, options, evaluator.estimator)
            by_fold.append(model.predict_batch(column_subsets))
        return BatchPredictions.from_folds(by_fold)

    def compute_score(self, row_scores: Floats) -> Floats:
        """Return the UAR along the last axis of `row_scores`."""
        return np.asarray(np.minimum(row_scores @ self._weights, 1))

    def compute_standard_error(self, row_scores: Floats) -> float:
        """Return the standard error of a UAR or a paired difference, clustered by group."""
        labels, weights = self._labels, self._weights
        recalls = np.bincount(labels, row_scores * weights)[labels]
        recalls /= np.bincount(labels, weights)[labels]
        return float(np.linalg.norm(np.bincount(self._groups, (row_scores - recalls) * weights)))

    def exceeds_margin(self, differences: Floats, margin: float) -> bool:
        """Return whether paired `differences` of row scores exceed `margin` standard errors."""
        threshold = margin * self.compute_standard_error(differences) + 1e-9
        return bool(self.compute_score(differences) > threshold)
