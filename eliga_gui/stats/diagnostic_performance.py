"""The figures of a diagnostic accuracy study, from test predictions and their design."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
lazy from scipy.special import logit

from eliga_gui.core.records import Floats, Ints
from eliga_gui.stats.intervals import Interval
from eliga_gui.stats.pooling import BinaryContrast, PooledPredictions
from eliga_gui.stats.probability_assessment import (
    CalibrationAssessment,
    DecisionCurve,
    assess_calibration,
    compute_decision_curve,
)
from eliga_gui.stats.rates import (
    complement_interval,
    compute_posterior_interval,
    compute_rate_interval,
    compute_ratio_interval,
)
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions
from eliga_gui.stats.roc import RocCurve, compute_auc_interval, compute_roc_curve


@dataclass(frozen=True)
class ClassPerformance:
    """One class against the rest. A figure that the tested rows cannot give is None."""

    label: int
    # The prevalence behind the predictive values and the decision curve.
    prevalence: float
    auc: Interval | None
    sensitivity: Interval | None
    specificity: Interval | None
    # A ratio or its upper limit can be infinite.
    positive_likelihood_ratio: Interval | None
    negative_likelihood_ratio: Interval | None
    positive_predictive_value: Interval | None
    negative_predictive_value: Interval | None
    roc_curve: RocCurve | None
    # These two need probabilities.
    calibration: CalibrationAssessment | None
    decision_curve: DecisionCurve | None


class DiagnosticPerformance:
    """The performance of `runs`, whose `y_pred` already follow the cut-off. It is computed lazily.

    `prevalence` is that of `positive_class` in the intended use; by default, that of the tested
    rows. `training_prevalence` is the one that the probabilities refer to, with the same default.
    """

    def __init__(
        self,
        design: ResamplingDesign,
        runs: Sequence[TestSetPredictions],
        positive_class: int,
        prevalence: float | None = None,
        training_prevalence: float | None = None,
    ) -> None:
        self.positive_class, self.is_prevalence_given = positive_class, prevalence is not None
        self._prevalence, self._training_prevalence = prevalence, training_prevalence
        self._pooled = PooledPredictions(design, runs)

    @property
    def has_probabilities(self) -> bool:
        return self._pooled.y_probability is not None

    @cached_property
    def positive(self) -> ClassPerformance:
        """The positive class against the rest: the key figures."""
        return self._assess_class(self.positive_class)

    @cached_property
    def classes(self) -> tuple[ClassPerformance, ...]:
        """Each class against the rest, by label. With two classes, only the positive one."""
        if self._pooled.n_classes == 2:
            return (self.positive,)
        return tuple(
            self.positive if label == self.positive_class else self._assess_class(label)
            for label in range(self._pooled.n_classes)
        )

    @cached_property
    def confusion_table(self) -> Ints:
        """Subjects by true and by predicted class. Each counts once in each of its classes.

        A subject's rows and repeated predictions share its count, and cells are then rounded such
        that each true class keeps its number of subjects. Left-out rows do not count. The design's
        weights apply within each true class, so that knowing the batch earns no credit here either.
        """
        pooled, n_classes = self._pooled, self._pooled.n_classes
        is_counted = pooled.design.sample_weight[pooled.rows] > 0
        keys, subjects = np.unique_inverse(pooled.split_groups * n_classes + pooled.y_true)
        row_counts = np.bincount(subjects, is_counted)
        row_weights = pooled.design.get_weights(pooled.rows, pooled.y_true) * pooled.multiplicities
        row_weights /= np.maximum(row_counts, 1)[subjects]
        cells = pooled.y_true[pooled.row_indices] * n_classes + pooled.y_pred
        table = np.bincount(cells, pooled.spread_weights(row_weights), n_classes**2)
        class_sizes = np.bincount(keys[row_counts > 0] % n_classes, minlength=n_classes)
        return _apportion_counts(table.reshape(n_classes, n_classes), class_sizes)

    @cached_property
    def is_table_weighted(self) -> bool:
        """Whether batch or sample weights make the cells of the table more than plain counts."""
        design = self._pooled.design
        weights = design.sample_weight[self._pooled.rows]
        return design.batch_strata is not None or len(np.unique(weights[weights > 0])) > 1

    def _assess_class(self, label: int) -> ClassPerformance:
        """Return the performance of the class `label` against the rest."""
        contrast = BinaryContrast(self._pooled, label)
        prevalence, log_odds_shift = contrast.prevalence, 0.0
        has_both_classes = bool(contrast.totals.all())
        if self._prevalence is not None and label == self.positive_class:
            prevalence = self._prevalence
            model_prevalence = self._training_prevalence or contrast.prevalence
            log_odds_shift = logit(prevalence) - logit(model_prevalence)
        sensitivity = compute_rate_interval(contrast, is_positive=True)
        specificity = compute_rate_interval(contrast, is_positive=False)
        positive_ratio = negative_ratio = None
        if sensitivity and specificity:
            positive_ratio = compute_ratio_interval(sensitivity, complement_interval(specificity))
            negative_ratio = compute_ratio_interval(complement_interval(sensitivity), specificity)
        can_calibrate = has_both_classes and self.has_probabilities
        return ClassPerformance(
            label=label,
            prevalence=prevalence,
            auc=compute_auc_interval(contrast) if has_both_classes else None,
            sensitivity=sensitivity,
            specificity=specificity,
            positive_likelihood_ratio=positive_ratio,
            negative_likelihood_ratio=negative_ratio,
            positive_predictive_value=(
                compute_posterior_interval(positive_ratio, prevalence) if positive_ratio else None
            ),
            negative_predictive_value=(
                complement_interval(compute_posterior_interval(negative_ratio, prevalence))
                if negative_ratio
                else None
            ),
            roc_curve=compute_roc_curve(contrast) if has_both_classes else None,
            calibration=assess_calibration(contrast) if can_calibrate else None,
            decision_curve=(
                compute_decision_curve(contrast, prevalence, log_odds_shift)
                if can_calibrate
                else None
            ),
        )


def _apportion_counts(weights: Floats, totals: Ints) -> Ints:
    """Return whole numbers in proportion to each row of `weights` that add up to its total.

    A row without weight stays 0.
    """
    sums = weights.sum(axis=1, keepdims=True)
    totals = totals * (sums[:, 0] > 0)
    quotas = totals[:, None] * weights / np.where(sums > 0, sums, 1)
    counts = np.floor(quotas).astype(np.int64)
    remainder_ranks = np.argsort(counts - quotas, axis=1, kind="stable").argsort(axis=1)
    return np.asarray(counts + (remainder_ranks < (totals - counts.sum(axis=1))[:, None]))
