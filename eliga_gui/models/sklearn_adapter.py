"""Classifiers that scikit-learn trains."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import has_fit_parameter
lazy from sklearn.ensemble import RandomForestClassifier
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.naive_bayes import GaussianNB

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import Subsets
from eliga_gui.models.base import BatchModel, ColumnMatrix, FoldData
from eliga_gui.models.fitted_estimator import (
    FittedConstant,
    FittedEstimator,
    LinearFunctions,
    compute_smoothed_logarithms,
)
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE, BatchPredictions, Prediction

LOGISTIC_MAX_ITER = 200
# Added to probabilities before their logarithm is taken: the rounding error of 1 - p, and for
# naive Bayes, whose extreme probabilities mean little, much more.
_LOGISTIC_SMOOTHING, _NAIVE_BAYES_SMOOTHING = 1e-16, 1e-3


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedSklearnEstimator(FittedEstimator):
    """Scores are probabilities if available, else decision values, else one-hot labels."""

    estimator: Any
    # Whether `estimator.predict` is known to be the argmax of `estimator.predict_proba`.
    predicts_argmax: bool

    def predict_block(self, columns: Floats) -> Prediction:
        estimator, values = self.estimator, np.ascontiguousarray(columns.T)
        scores = np.zeros((len(values), self.n_classes))
        if hasattr(estimator, "predict_proba"):
            scores[:, estimator.classes_] = estimator.predict_proba(values)
            labels = scores.argmax(axis=1) if self.predicts_argmax else estimator.predict(values)
            return Prediction(labels, scores)
        labels = np.asarray(estimator.predict(values), np.int64)
        if hasattr(estimator, "decision_function"):
            decisions = estimator.decision_function(values)
            if decisions.ndim == 1:
                decisions = np.column_stack([-decisions, decisions])
            # One-vs-one decisions have a column per class pair, so they are not class scores.
            if decisions.shape[1] == len(estimator.classes_):
                scores[:] = decisions.min() - 1
                scores[:, estimator.classes_] = decisions
                return Prediction(labels, scores)
        scores[np.arange(len(labels)), labels] = 1
        return Prediction(labels, scores)

    def to_logits(self, scores: Floats) -> Floats:
        if isinstance(self.estimator, LogisticRegression):
            return compute_smoothed_logarithms(scores, _LOGISTIC_SMOOTHING)
        if isinstance(self.estimator, GaussianNB):
            return compute_smoothed_logarithms(scores, _NAIVE_BAYES_SMOOTHING)
        return super().to_logits(scores) if hasattr(self.estimator, "predict_proba") else scores

    def get_linear_logits(self) -> LinearFunctions | None:
        if not isinstance(estimator := self.estimator, LogisticRegression):
            return None
        coefficients = np.zeros((self.n_classes, estimator.n_features_in_))
        intercepts = np.full(self.n_classes, ABSENT_CLASS_SCORE)
        # Two classes have one function, that of the second.
        labels = estimator.classes_[-len(estimator.coef_) :]
        intercepts[estimator.classes_] = 0
        coefficients[labels], intercepts[labels] = estimator.coef_, estimator.intercept_
        return LinearFunctions(coefficients, intercepts)


class SklearnAdapter(BatchModel):
    """Fits a clone of `estimator`, or of the classifier that `options` names, per subset."""

    is_parallelizable = False

    def __init__(
        self,
        matrix: ColumnMatrix,
        fold_data: FoldData,
        options: ModelOptions,
        estimator: Any = None,
    ) -> None:
        super().__init__(matrix, fold_data, options)
        self._is_built_in = estimator is None
        self._estimator = _clone_with_seed(
            _make_estimator(options) if estimator is None else estimator
        )
        weights = fold_data.sample_weight
        is_weighted = has_fit_parameter(self._estimator, "sample_weight") and (weights != 1).any()
        self._fit_arguments = {"sample_weight": weights} if is_weighted else {}

    def fit(self) -> FittedEstimator:
        return self._fit_subset(np.arange(len(self.matrix.columns)))

    def predict_batch(self, subsets: Subsets) -> BatchPredictions:
        predictions = self.allocate_predictions(len(subsets.sizes))
        for subset_index, (labels, scores) in enumerate(zip(*predictions, strict=True)):
            column_indices = subsets.get_subset(subset_index)
            query_columns = self._gather_columns(column_indices, self.fold_data.query_rows)
            labels[:], scores.T[:] = self._fit_subset(column_indices).predict_block(query_columns)
        return predictions

    def _gather_columns(self, column_indices: Ints, rows: Ints) -> Floats:
        """Return the values with their offsets restored, shape (n_columns, n_rows)."""
        columns = self.matrix.columns[np.ix_(column_indices, rows)]
        return columns + self.matrix.offsets[column_indices, None]

    def _fit_subset(self, column_indices: Ints) -> FittedEstimator:
        """Fit a clone of the estimator to the training rows of `column_indices`."""
        fold_data, n_classes = self.fold_data, self.fold_data.n_classes
        values = np.ascontiguousarray(self._gather_columns(column_indices, fold_data.train_rows).T)
        if self._is_built_in and (values == values[0]).all():
            # Naive Bayes would divide by a variance of zero.
            class_weights = np.bincount(fold_data.train_labels, fold_data.sample_weight, n_classes)
            priors = class_weights / fold_data.sample_weight.sum()
            return FittedConstant(n_classes=n_classes, class_scores=priors)
        estimator = clone(self._estimator)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            estimator.fit(values, fold_data.train_labels, **self._fit_arguments)
        return FittedSklearnEstimator(
            n_classes=n_classes, estimator=estimator, predicts_argmax=self._is_built_in
        )


def _make_estimator(options: ModelOptions) -> Any:
    """Return the unfitted scikit-learn estimator for `options.classifier`."""
    match options.classifier:
        case "logistic":
            return LogisticRegression(max_iter=LOGISTIC_MAX_ITER)
        case "naive-bayes":
            return GaussianNB()
        case _:
            return RandomForestClassifier()


def _clone_with_seed(estimator: Any) -> Any:
    """Clone `estimator`, replacing each `random_state=None`, also nested ones, with 0."""
    if not (hasattr(estimator, "__sklearn_tags__") and is_classifier(estimator)):
        raise InputError(f"{estimator!r} is not a scikit-learn classifier.", "classifier")
    seeds = {
        name: 0
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**seeds)
