"""Sensitivity and specificity, and the likelihood ratios and predictive values that follow."""

import math

import numpy as np

from eliga_gui.stats.grouped_classes import GroupedClasses
from eliga_gui.stats.intervals import Interval, compute_wilson_interval
from eliga_gui.stats.pooling import BinaryContrast


def compute_rate_interval(contrast: BinaryContrast, is_positive: bool) -> Interval | None:
    """Return the sensitivity if `is_positive`, else the specificity; None without such rows."""
    pooled = contrast.pooled
    row_weights = contrast.row_weights * (contrast.y_true == is_positive)
    if not row_weights.any():
        return None
    is_correct = (pooled.y_pred == contrast.label) == is_positive
    classes = GroupedClasses(contrast.y_true, row_weights, pooled.split_groups)
    (rate,) = classes.compute_means(pooled.average_by_row(is_correct)).clip(0, 1)
    weights = pooled.spread_weights(row_weights)
    run_rates = [
        float(np.average(is_correct[run], weights=weights[run]))
        for run in pooled.run_slices
        if weights[run].any()
    ]
    # One added hit and miss keep the variance above zero at a rate of 1.
    (size,) = classes.effective_sizes
    smoothed_rate = (rate * size + 1) / (size + 2)
    unit_variance = smoothed_rate * (1 - smoothed_rate)
    variance = pooled.design.add_training_variance(unit_variance / size, pooled.runs, run_rates)
    return compute_wilson_interval(float(rate), unit_variance / variance)


def complement_interval(rate: Interval) -> Interval:
    """Return the interval of 1 - `rate`."""
    return Interval(1 - rate.mean, 1 - rate.high, 1 - rate.low)


def compute_ratio_interval(numerator: Interval, denominator: Interval) -> Interval | None:
    """Return the ratio of two independent rates, by the method of variance estimates recovery.

    The ratio and its upper limit are infinite if `denominator` is 0. It is None for 0 / 0.
    """
    if not numerator.mean and not denominator.mean:
        return None
    return Interval(
        _divide(numerator.mean, denominator.mean),
        _compute_lower_ratio(numerator, denominator),
        _divide(1, _compute_lower_ratio(denominator, numerator)),
    )


def compute_posterior_interval(likelihood_ratio: Interval, prevalence: float) -> Interval:
    """Return the probability of the positive class after a result with `likelihood_ratio`."""
    ratios = likelihood_ratio.mean, likelihood_ratio.low, likelihood_ratio.high
    return Interval(*(1 - (1 - prevalence) / (prevalence * r + 1 - prevalence) for r in ratios))


def _compute_lower_ratio(numerator: Interval, denominator: Interval) -> float:
    """Return the ratio r at which the lower limit of `numerator` - r * `denominator` is zero."""
    product = numerator.mean * denominator.mean
    constant = numerator.low * (2 * numerator.mean - numerator.low)
    quadratic = denominator.high * (2 * denominator.mean - denominator.high)
    if constant <= 0:
        return 0.0
    return constant / (product + math.sqrt(max(product**2 - constant * quadratic, 0)))


def _divide(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator else math.inf
