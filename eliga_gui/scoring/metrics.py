"""Performance metrics. Each scores many sets of predictions of the same rows at once."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar, NamedTuple

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints
from eliga_gui.data.target import ClassTarget, Target
from eliga_gui.models.predictions import BatchPredictions, Prediction
from eliga_gui.scoring.options import MetricName
from eliga_gui.stats.intervals import Interval
from eliga_gui.stats.recall import (
    compute_chance_uar,
    compute_uar_difference,
    compute_uar_interval,
    estimate_uar,
)
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
lazy from eliga_gui.scoring.metric_kernels import add_roc_areas, count_predictions


class Metric(ABC):
    """A score of predictions; higher is better."""

    # Its name in running text.
    title: ClassVar[str]
    # Whether it reads the predictions' scores, and not only their labels.
    uses_scores: ClassVar[bool] = False
    # Its lowest possible value; the highest is 1.
    minimum: ClassVar[float] = 0.0

    @abstractmethod
    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        """Return the metric of each set of `predictions`, shape (n_sets,)."""

    def score(self, y_true: Array, prediction: Prediction, sample_weight: Floats) -> float:
        """Return the metric of one `prediction`."""
        batch = BatchPredictions(prediction.labels[None], prediction.scores.T[None])
        return float(self.score_batch(y_true, batch, sample_weight)[0])

    def to_unit_interval(self, scores: Floats) -> Floats:
        """Map values of this metric onto [0, 1], as objectives need them."""
        return scores


class HeadlineMetric(Metric):
    """A metric that can be a study's result: it has a chance level and confidence intervals."""

    @abstractmethod
    def get_chance_level(self, y_true: Array, sample_weight: Floats) -> float:
        """Return the expected value for predictions that are independent of `y_true`."""

    @abstractmethod
    def compute_design_chance_level(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> float:
        """Return the estimate that knowing no more than the batch would give on these rows."""

    @abstractmethod
    def compute_estimate(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> float:
        """Return the point estimate from the test predictions of `runs`."""

    @abstractmethod
    def compute_interval(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> Interval:
        """Return the estimate with a 95% interval that covers the sampling of subjects."""

    @abstractmethod
    def compute_paired_difference(
        self,
        design: ResamplingDesign,
        first: Sequence[TestSetPredictions],
        second: Sequence[TestSetPredictions],
    ) -> Interval:
        """Return the estimate of `first` minus that of `second`, which has the same splits."""


class _ClassCounts(NamedTuple):
    """Sample weight by true class, shape (n_classes,), and by prediction, (n_sets, n_classes)."""

    true: Floats
    correct: Floats
    predicted: Floats


def _count_by_class(
    y_true: Ints, predictions: BatchPredictions, sample_weight: Floats
) -> _ClassCounts:
    """Return the margins and the diagonal of each prediction set's confusion matrix."""
    shape = predictions.scores.shape[:2]
    correct, predicted = np.zeros(shape), np.zeros(shape)
    count_predictions(y_true, predictions.labels, sample_weight, correct, predicted)
    return _ClassCounts(np.bincount(y_true, sample_weight, shape[1]), correct, predicted)


def _sum_rows(table: Floats) -> Floats:
    """Return row sums that, unlike a matrix product's, do not depend on the number of rows."""
    return np.asarray(np.add.reduce(table, axis=1))


class UnweightedAverageRecall(HeadlineMetric):
    """The mean recall of the classes that have rows, also called balanced accuracy."""

    title = "UAR"

    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        true, correct, _ = _count_by_class(y_true, predictions, sample_weight)
        return _sum_rows(correct / np.where(true > 0, true, 1)) / np.count_nonzero(true)

    def get_chance_level(self, y_true: Array, sample_weight: Floats) -> float:
        return 1 / int(np.count_nonzero(np.bincount(y_true, sample_weight)))

    def compute_design_chance_level(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> float:
        return compute_chance_uar(design, runs)

    def compute_estimate(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> float:
        return estimate_uar(design, runs)

    def compute_interval(
        self, design: ResamplingDesign, runs: Sequence[TestSetPredictions]
    ) -> Interval:
        return compute_uar_interval(design, runs)

    def compute_paired_difference(
        self,
        design: ResamplingDesign,
        first: Sequence[TestSetPredictions],
        second: Sequence[TestSetPredictions],
    ) -> Interval:
        return compute_uar_difference(design, first, second)


class Accuracy(Metric):
    """The weighted fraction of correct predictions."""

    title = "accuracy"

    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        true, correct, _ = _count_by_class(y_true, predictions, sample_weight)
        return _sum_rows(correct) / float(true.sum())


class MacroF1(Metric):
    """The mean F1 score of the classes that are present or predicted."""

    title = "macro F1"

    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        true, correct, predicted = _count_by_class(y_true, predictions, sample_weight)
        totals = predicted + true
        f1_sums = _sum_rows(2 * correct / np.where(totals > 0, totals, 1))
        return np.asarray(f1_sums / (totals > 0).sum(axis=1))


class MatthewsCorrelation(Metric):
    """The multiclass Matthews correlation coefficient; 0 where either side has one class."""

    title = "MCC"
    minimum = -1.0

    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        true, correct, predicted = _count_by_class(y_true, predictions, sample_weight)
        total = true.sum()
        covariance = _sum_rows(correct) * total - _sum_rows(predicted * true)
        variances = (total**2 - _sum_rows(predicted**2)) * (total**2 - (true**2).sum())
        is_defined = ((predicted > 0).sum(axis=1) > 1) & (np.count_nonzero(true) > 1)
        return np.asarray(covariance / np.sqrt(np.where(is_defined, variances, np.inf)))

    def to_unit_interval(self, scores: Floats) -> Floats:
        return (scores + 1) / 2


class RocAuc(Metric):
    """The mean one-vs-rest area under the ROC curve of the classes that have rows."""

    title = "ROC AUC"
    uses_scores = True

    def score_batch(
        self, y_true: Array, predictions: BatchPredictions, sample_weight: Floats
    ) -> Floats:
        n_sets, n_classes, _ = predictions.scores.shape
        present = np.flatnonzero(np.bincount(y_true, sample_weight))
        if len(present) < 2:
            return np.full(n_sets, 0.5)
        labels = present[1:] if n_classes == 2 else present
        areas = np.zeros(n_sets)
        for label in labels:
            y_score = np.ascontiguousarray(predictions.scores[:, label])
            order = y_score.argsort(axis=1, kind="stable")
            add_roc_areas(y_score, order, y_true == label, sample_weight, areas)
        return areas / len(labels)


UAR = UnweightedAverageRecall()

METRICS: dict[MetricName, Metric] = {
    "uar": UAR,
    "accuracy": Accuracy(),
    "macro-f1": MacroF1(),
    "mcc": MatthewsCorrelation(),
    "roc-auc": RocAuc(),
}
_HEADLINE_METRICS: dict[type[Target], HeadlineMetric] = {ClassTarget: UAR}


def get_headline_metric(target: Target) -> HeadlineMetric:
    """Return the metric in which results are reported for this type of `target`."""
    return _HEADLINE_METRICS[type(target)]
