"""How well test probabilities match the outcomes, and the net benefit of acting on them."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.optimize import brentq
lazy from scipy.special import expit, logit

from eliga_gui.core.records import Floats
from eliga_gui.models.calibration import fit_calibrator
from eliga_gui.stats.intervals import (
    Interval,
    compute_normal_interval,
    compute_wilson_interval,
    get_t_inflation,
)
from eliga_gui.stats.pooling import BinaryContrast

MIN_BINS, MAX_BINS, SUBJECTS_PER_BIN = 3, 10, 15
DECISION_THRESHOLDS = np.arange(1, 100) / 100
# Log-odds beyond this are a probability of 0 or 1 in double precision.
_MAX_LOG_ODDS = 36.0
# Bounds the search for the calibration intercept.
_MAX_INTERCEPT = 100.0
# Cumulative weights that differ only by rounding error fall in the same bin.
_WEIGHT_DECIMALS = 12


@dataclass(frozen=True)
class CalibrationBin:
    """Predictions of similar probability: their mean, and the fraction that is positive."""

    predicted: float
    observed: Interval
    # The bin's fraction of all tested rows.
    fraction: float


@dataclass(frozen=True)
class CalibrationAssessment:
    """The agreement between one class's probabilities and its outcomes."""

    # In order of probability, with about equal numbers of rows.
    bins: tuple[CalibrationBin, ...]
    # The coefficient of the log-odds in a logistic regression: 1 is ideal, and less means too
    # extreme. None if the probabilities separate the classes or are all equal.
    slope: Interval | None
    # What must be added to all log-odds to match the prevalence: 0 is ideal.
    intercept: Interval
    # The mean squared error of the probabilities, and that of always giving the prevalence.
    brier_score: Interval
    null_brier_score: float


@dataclass(frozen=True)
class DecisionCurve:
    """The net benefit of acting at each threshold probability. That of never acting is 0."""

    thresholds: Floats
    net_benefit: Floats
    treat_all_net_benefit: Floats
    prevalence: float


def assess_calibration(contrast: BinaryContrast) -> CalibrationAssessment:
    """Return the calibration of `contrast`, which has both classes and probabilities."""
    y_true, log_odds = contrast.is_positive, contrast.scores.clip(-_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    weights = contrast.pooled.spread_weights(contrast.reweight_rows(contrast.prevalence))
    intercept = brentq(
        lambda shift: weights @ (y_true - expit(log_odds + shift)), -_MAX_INTERCEPT, _MAX_INTERCEPT
    )
    constant = np.ones((1, len(weights)))
    variance = _compute_coefficient_variance(contrast, constant, log_odds + intercept, weights)
    return CalibrationAssessment(
        bins=_make_bins(contrast, expit(log_odds), weights),
        slope=_compute_slope(contrast, log_odds, weights),
        intercept=compute_normal_interval(float(intercept), variance),
        brier_score=_compute_brier_score(contrast, expit(log_odds), weights),
        null_brier_score=contrast.prevalence * (1 - contrast.prevalence),
    )


def compute_decision_curve(
    contrast: BinaryContrast, prevalence: float, log_odds_shift: float
) -> DecisionCurve:
    """Return the curve at `prevalence`, for probabilities that are moved by `log_odds_shift`."""
    weights = contrast.pooled.spread_weights(contrast.reweight_rows(prevalence))
    thresholds = DECISION_THRESHOLDS
    n_reached = logit(thresholds).searchsorted(contrast.scores + log_odds_shift, side="right")
    false_positives, true_positives = (
        np.bincount(n_reached, weights * is_member, len(thresholds) + 1)[:0:-1].cumsum()[::-1]
        for is_member in (~contrast.is_positive, contrast.is_positive)
    )
    odds = thresholds / (1 - thresholds)
    return DecisionCurve(
        thresholds=thresholds,
        net_benefit=true_positives - false_positives * odds,
        treat_all_net_benefit=prevalence - (1 - prevalence) * odds,
        prevalence=prevalence,
    )


def _compute_slope(contrast: BinaryContrast, log_odds: Floats, weights: Floats) -> Interval | None:
    """Return the calibration slope, or None if its likelihood has no maximum."""
    y_true = contrast.is_positive
    negative, positive = (log_odds[is_member & (weights > 0)] for is_member in (~y_true, y_true))
    if negative.max() <= positive.min() or positive.max() <= negative.min():
        return None
    logits = np.column_stack([np.zeros_like(log_odds), log_odds])
    fit = fit_calibrator(logits, y_true.astype(np.int64), weights * len(weights), uses_prior=False)
    fitted = fit.slope * log_odds + np.diff(fit.intercepts)
    regressors = np.array([log_odds, np.ones_like(log_odds)])
    variance = _compute_coefficient_variance(contrast, regressors, fitted, weights)
    return compute_normal_interval(fit.slope, variance)


def _compute_coefficient_variance(
    contrast: BinaryContrast, regressors: Floats, fitted_log_odds: Floats, weights: Floats
) -> float:
    """Return the variance of the first coefficient of a logistic regression on `regressors`.

    It is the larger of the sandwich estimate and of what the model gives for independent rows, as
    the former is too small where few predictions are wrong.
    """
    fitted, pooled = expit(fitted_log_odds), contrast.pooled
    information = (regressors * weights * fitted * (1 - fitted)) @ regressors.T
    first_row = np.linalg.pinv(information)[0]
    influence = weights * (first_row @ regressors) * (contrast.is_positive - fitted)
    n_rows = 1 / np.square(np.bincount(pooled.row_indices, weights)).sum()
    model_variance = first_row[0] / n_rows * pooled.design.get_overlap_inflation(pooled.runs)
    return max(_compute_total_variance(contrast, influence), float(model_variance))


def _compute_total_variance(contrast: BinaryContrast, influence: Floats) -> float:
    """Return the variance of the sum of per-prediction `influence`, for groups and overlap."""
    pooled = contrast.pooled
    groups = pooled.split_groups[pooled.row_indices]
    n_groups = len(np.unique(groups[contrast.weights > 0]))
    degrees_of_freedom = max(n_groups - 1, 1)
    variance = np.square(np.bincount(groups, influence)).sum() * n_groups / degrees_of_freedom
    inflation = pooled.design.get_overlap_inflation(pooled.runs)
    return float(variance * inflation * get_t_inflation(degrees_of_freedom))


def _compute_brier_score(
    contrast: BinaryContrast, probabilities: Floats, weights: Floats
) -> Interval:
    """Return the Brier score, with Wilson's interval on the size that gives its variance."""
    errors = np.square(contrast.is_positive - probabilities)
    score = float(np.clip(weights @ errors, 0, 1))
    size = _count_effective_subjects(contrast, weights)
    # One added certain error and hit keep the variance above zero at a score of 0.
    smoothed_score = (score * size + 1) / (size + 2)
    variance = _compute_total_variance(contrast, weights * (errors - score)) + 1 / (size + 2) ** 2
    return compute_wilson_interval(score, smoothed_score * (1 - smoothed_score) / variance)


def _count_effective_subjects(contrast: BinaryContrast, weights: Floats) -> float:
    """Return Kish's effective number of subjects under the per-prediction `weights`."""
    pooled = contrast.pooled
    subjects = (2 * pooled.split_groups + contrast.y_true)[pooled.row_indices]
    size = weights.sum() ** 2 / np.square(np.bincount(subjects, weights)).sum()
    return float(size / pooled.design.get_overlap_inflation(pooled.runs))


def _make_bins(
    contrast: BinaryContrast, probabilities: Floats, weights: Floats
) -> tuple[CalibrationBin, ...]:
    """Return bins of about equal weight. Equal probabilities share a bin."""
    n_subjects = round(contrast.classes.effective_sizes.sum())
    n_bins = min(max(n_subjects // SUBJECTS_PER_BIN, MIN_BINS), MAX_BINS)
    inverse = np.unique_inverse(probabilities).inverse_indices
    totals = np.bincount(inverse, weights)
    quantiles = (totals.cumsum() - totals / 2).round(_WEIGHT_DECIMALS)
    bin_indices = np.minimum(quantiles * n_bins, n_bins - 1).astype(np.int64)[inverse]
    bins = []
    for index in np.unique(bin_indices[weights > 0]):
        bin_weights = weights * (bin_indices == index)
        observed = min(float(np.average(contrast.is_positive, weights=bin_weights)), 1)
        size = _count_effective_subjects(contrast, bin_weights)
        bins.append(
            CalibrationBin(
                predicted=float(np.average(probabilities, weights=bin_weights)),
                observed=compute_wilson_interval(observed, size),
                fraction=float(bin_weights.sum()),
            )
        )
    return tuple(bins)
