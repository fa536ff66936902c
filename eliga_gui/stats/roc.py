"""The ROC curve of pooled test predictions with its band, and the area under it (AUC)."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
lazy from scipy.optimize import brentq

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.stats.intervals import (
    Z_CRITICAL,
    Interval,
    compute_normal_interval,
    compute_wilson_limits,
)
from eliga_gui.stats.pooling import BinaryContrast

CHANCE_AUC = 0.5
# A curve with more vertices is thinned to about this many.
MAX_CURVE_POINTS = 2000
BAND_FALSE_POSITIVE_RATES = np.linspace(0, 1, 201)
# The model variance of the AUC counts as much as this many samples in the classes' overlap.
MODEL_VARIANCE_WEIGHT = 8.0
# Keeps an AUC off the bounds, at which its model variance is zero.
_AUC_EPSILON = 1e-9


@dataclass(frozen=True)
class RocCurve:
    """The vertices of a ROC curve from (0, 0) to (1, 1), and its pointwise 95% band."""

    false_positive_rates: Floats
    true_positive_rates: Floats
    # The limits of the true positive rate at each of `band_false_positive_rates`.
    band_false_positive_rates: Floats
    band_low: Floats
    band_high: Floats


class _Placements(NamedTuple):
    """The AUC, and its terms for estimating a variance."""

    area: float
    # Per distinct row, the fraction of the other class that it is ranked correctly against.
    by_row: Floats
    # The AUC of each run that tested both classes.
    run_areas: list[float]


def compute_auc_interval(contrast: BinaryContrast) -> Interval:
    """Return the AUC of `contrast`, which has both classes, with a score interval.

    As Wilson's interval does for a proportion, it evaluates a model of the variance at the limits,
    so it has a width at 1. The model is scaled towards DeLong's cluster-robust variance.
    """
    pooled, classes = contrast.pooled, contrast.classes
    area, by_row, run_areas = _compute_placements(contrast)
    sizes = classes.effective_sizes
    # One added concordant and discordant pair keep the variance above zero.
    smoothed_area = (area * sizes.prod() + 1) / (sizes.prod() + 2)
    model_variance = _compute_model_variance(smoothed_area, sizes)
    # The mean of the two class means has a quarter of the variance of their sum.
    empirical_variance = 4 * classes.compute_cluster_variance(by_row)
    n_overlapping = 2 * min(area, 1 - area) * (sizes.min() - 1)
    sampling_variance = np.average(
        [empirical_variance, model_variance], weights=[n_overlapping, MODEL_VARIANCE_WEIGHT]
    )
    variance = pooled.design.add_training_variance(sampling_variance, pooled.runs, run_areas)
    # The part that comes from the training rows does not depend on the limit.
    scaled_variance = sampling_variance * pooled.design.get_overlap_inflation(pooled.runs)
    factor, training_variance = scaled_variance / model_variance, variance - scaled_variance

    def find_lower_limit(estimate: float) -> float:
        def compute_excess(limit: float) -> float:
            limit_variance = factor * _compute_model_variance(limit, sizes) + training_variance
            return float((estimate - limit) ** 2 - Z_CRITICAL**2 * limit_variance)

        start = min(estimate, 1 - _AUC_EPSILON)
        has_root = compute_excess(0) > 0 > compute_excess(start)
        return float(brentq(compute_excess, 0, start)) if has_root else 0.0

    interval = Interval(area, find_lower_limit(area), 1 - find_lower_limit(1 - area))
    return pooled.design.extend_upper_limit(interval, CHANCE_AUC, pooled.runs)


def compute_auc_difference(first: BinaryContrast, second: BinaryContrast) -> Interval:
    """Return the AUC of `first` minus that of `second`, whose runs have the same test rows."""
    minuend, subtrahend = _compute_placements(first), _compute_placements(second)
    variance = first.pooled.design.add_paired_run_variance(
        4 * first.classes.compute_cluster_variance(minuend.by_row - subtrahend.by_row),
        first.pooled.runs,
        np.subtract(minuend.run_areas, subtrahend.run_areas).tolist(),
    )
    return compute_normal_interval(minuend.area - subtrahend.area, variance, -1, 1)


def compute_roc_curve(contrast: BinaryContrast) -> RocCurve:
    """Return the curve of `contrast`, which has both classes.

    The band combines, in quadrature, Wilson's limits of the true positive rate with the change of
    the curve between Wilson's limits of the false positive rate.
    """
    _, fractions = _tabulate_scores(contrast.scores, contrast.is_positive, contrast.weights)
    cumulative = np.cumulative_sum(fractions[:, ::-1], axis=1, include_initial=True)
    x, y = cumulative / cumulative[:, -1:]
    pooled, grid = contrast.pooled, BAND_FALSE_POSITIVE_RATES
    inflation = pooled.design.get_overlap_inflation(pooled.runs)
    n_negative, n_positive = contrast.classes.effective_sizes / inflation
    rates = np.interp(grid, x, y)
    below, above = (
        np.hypot(rates - own_limit, rates - np.interp(grid_limit, x, y))
        for own_limit, grid_limit in zip(
            compute_wilson_limits(rates, n_positive),
            compute_wilson_limits(grid, n_negative),
            strict=True,
        )
    )
    # A ROC curve does not fall, and ends at 1.
    low = np.minimum.accumulate(np.append((rates - below)[:-1].clip(0), 1)[::-1])[::-1]
    high = np.maximum.accumulate((rates + above).clip(max=1))
    if len(x) > MAX_CURVE_POINTS:
        kept = np.unique((x + y).searchsorted(np.linspace(0, 2, MAX_CURVE_POINTS)))
        x, y = x[kept], y[kept]
    return RocCurve(x, y, grid, low, high)


def _compute_model_variance(area: float, sizes: Floats) -> float:
    """Return Hanley and McNeil's variance of an AUC, made symmetric in the two class `sizes`."""
    pair_terms = (1 - area) / (2 - area) + area / (1 + area)
    return float(area * (1 - area) * (1 + (sizes.mean() - 1) * pair_terms) / sizes.prod())


def _compute_placements(contrast: BinaryContrast) -> _Placements:
    """Return the pooled AUC of `contrast`, each row's placement value, and each run's AUC."""
    arrays = contrast.scores, contrast.is_positive, contrast.weights
    area, placements = _rank_predictions(*arrays)
    run_areas = []
    for run in contrast.pooled.run_slices:
        scores, is_positive, weights = arrays[0][run], arrays[1][run], arrays[2][run]
        if weights[is_positive].any() and weights[~is_positive].any():
            run_areas.append(_rank_predictions(scores, is_positive, weights)[0])
    return _Placements(area, contrast.pooled.average_by_row(placements), run_areas)


def _rank_predictions(scores: Floats, is_positive: Bools, weights: Floats) -> tuple[float, Floats]:
    """Return the weighted AUC and each prediction's placement value. Ties count half."""
    inverse, fractions = _tabulate_scores(scores, is_positive, weights)
    negatives_below, positives_below = fractions.cumsum(axis=1) - fractions / 2
    placements = np.where(is_positive, negatives_below[inverse], 1 - positives_below[inverse])
    return float(np.clip(fractions[1] @ negatives_below, 0, 1)), placements


def _tabulate_scores(scores: Floats, is_positive: Bools, weights: Floats) -> tuple[Ints, Floats]:
    """Return each score's index among the distinct scores, and each class's fraction at those."""
    distinct, inverse = np.unique_inverse(scores)
    cells = is_positive * len(distinct) + inverse
    totals = np.bincount(cells, weights, 2 * len(distinct)).reshape(2, -1)
    return inverse, totals / totals.sum(axis=1, keepdims=True)
