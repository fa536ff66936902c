"""Models that are fitted once and then predict any number of rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.preprocessing import FittedPreprocessor, Preprocessor
from eliga_gui.data.target import ClassTarget
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.calibration import Calibrator, fit_calibrator
from eliga_gui.models.cutoff import CalibrationSet, Cutoff
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.fitted_estimator import FittedEstimator, LinearFunctions
from eliga_gui.models.formula import FormulaBuilder, ModelFormula
from eliga_gui.models.model_inputs import ModelInput, describe_inputs
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import CalibratedPrediction, OutOfFoldScores


def fit_estimator(
    options: ModelOptions,
    columns: Floats32,
    target: ClassTarget,
    sample_weight: Floats,
    estimator: Any = None,
) -> FittedEstimator:
    """Fit the classifier of `options`, or else `estimator`, to `columns`, (n_columns, n_rows)."""
    rows = np.arange(columns.shape[1])
    fold_data = FoldData.from_rows(rows, rows[:0], target, sample_weight, options.balance_classes)
    return make_batch_model(ColumnMatrix(columns), fold_data, options, estimator).fit()


@dataclass(frozen=True)
class FittedModel:
    """The learned preprocessing, estimator and calibration of one subset of features."""

    preprocessor: FittedPreprocessor
    estimator: FittedEstimator
    # What it was fitted to.
    dataset: Dataset
    training_rows: Ints
    # The identity until `calibrate`, which also sets `calibration_set`.
    calibrator: Calibrator
    calibration_set: CalibrationSet | None = None
    # If set, it replaces the estimator's own threshold.
    cutoff: Cutoff | None = None
    # The class against which the formula gives the odds of the others.
    reference_class: int = 0

    @property
    def class_priors(self) -> Floats:
        """Each class's fraction of the training rows, which calibrated probabilities refer to."""
        rows, target = self.training_rows, self.dataset.target
        weights = self.dataset.get_sample_weight(rows)
        return np.bincount(target.labels[rows], weights / weights.sum(), target.n_classes)

    @property
    def class_thresholds(self) -> Floats:
        """The probabilities at which the estimator finds all classes equally likely."""
        equal_logits = np.zeros((1, self.estimator.n_classes))
        return np.asarray(self.calibrator.compute_probabilities(equal_logits)[0])

    def predict(
        self,
        values: Floats,
        batch_values: Floats | None = None,
        sample_ids: Sequence[str] | None = None,
    ) -> CalibratedPrediction:
        """Predict new samples. The arguments are those of `FittedPreprocessor.transform`."""
        return self.predict_columns(self.preprocessor.transform(values, batch_values, sample_ids))

    def predict_rows(self, dataset: Dataset, rows: Ints) -> CalibratedPrediction:
        """Predict `rows` of the `dataset` that this was fitted to."""
        return self.predict_columns(self.preprocessor.transform_rows(dataset, rows))

    def calibrate(self, scores: OutOfFoldScores) -> FittedModel:
        """Return a copy whose probabilities fit `scores`, at the training rows' prevalence."""
        rows, n_classes = self.training_rows, self.estimator.n_classes
        score_totals = np.bincount(scores.y_true, scores.sample_weight, n_classes)
        factors = np.divide(
            self.class_priors, score_totals, np.zeros(n_classes), where=score_totals > 0
        )
        weights = scores.sample_weight * factors[scores.y_true]
        # Repeated cross-validation adds no samples.
        weights *= min(int(np.count_nonzero(weights)), len(rows)) / (weights.sum() or 1)
        logits = self.estimator.to_logits(scores.y_score.astype(np.float64))
        calibrator = fit_calibrator(logits, scores.y_true, weights)
        calibration_set = CalibrationSet(
            y_true=scores.y_true,
            y_probability=calibrator.compute_probabilities(logits),
            sample_weight=weights,
        )
        return replace(self, calibrator=calibrator, calibration_set=calibration_set)

    def get_threshold(self, label: int) -> float:
        """Return the probability of the class `label` at the cut-off, which may be the default."""
        if self.cutoff is not None and self.cutoff.label == label:
            return self.cutoff.probability
        return float(self.class_thresholds[label])

    def describe_inputs(self) -> tuple[ModelInput, ...]:
        """Return how each feature and covariate is prepared, whatever the estimator."""
        return describe_inputs(self.preprocessor, self.dataset, self.training_rows)

    def get_formula(self) -> ModelFormula | None:
        """Return the probabilities as a formula of measured values; None if ranked or curved."""
        inputs, logits = self.describe_inputs(), self.estimator.get_linear_logits()
        if logits is None or any(entry.transform == "ranks" for entry in inputs):
            return None
        builder = FormulaBuilder(self.preprocessor, self.dataset, inputs)
        calibrated = LinearFunctions(
            self.calibrator.slope * logits.coefficients,
            self.calibrator.slope * logits.intercepts + self.calibrator.intercepts,
        )
        return builder.make_formula(calibrated, self.reference_class, self.estimator)

    def predict_columns(self, columns: Floats32) -> CalibratedPrediction:
        """Predict the preprocessed `columns`, shape (n_columns, n_rows)."""
        labels, scores = self.estimator.predict(columns)
        if (linear := self.estimator.get_linear_logits()) is None:
            logits = self.estimator.to_logits(scores)
        else:
            # Scores can saturate. Unlike BLAS, einsum gives equal rows equal sums.
            logits = np.einsum("kc,cn->nk", linear.coefficients, columns) + linear.intercepts
        probabilities = self.calibrator.compute_probabilities(logits)
        if self.cutoff is not None:
            labels = self.cutoff.predict_labels(labels, probabilities)
        return CalibratedPrediction(labels, scores, probabilities)


def fit_model(
    dataset: Dataset, options: ModelOptions, features: Ints, rows: Ints, estimator: Any = None
) -> FittedModel:
    """Fit preprocessing and a model to the `features` and `rows` of `dataset`.

    `estimator`, a scikit-learn classifier, replaces the one named in `options`.
    """
    preprocessor = Preprocessor(dataset, options, rows, features).fit()
    columns = preprocessor.transform_rows(dataset, rows)
    target, sample_weight = (
        dataset.target.take_rows(rows),
        dataset.get_training_weight(rows, options.adjust_batches),
    )
    fitted = fit_estimator(options, columns, target, sample_weight, estimator)
    return FittedModel(
        preprocessor, fitted, dataset, rows, Calibrator(1.0, np.zeros(target.n_classes))
    )
