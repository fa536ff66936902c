"""Unweighted average recall (UAR) over several runs: its estimate, interval and differences."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.stats.grouped_classes import GroupedClasses
from eliga_gui.stats.intervals import (
    Interval,
    compute_normal_interval,
    compute_wilson_interval,
)
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions

# Rounding makes the chance level of two classes exactly 0.5.
_CHANCE_DECIMALS = 12


def compute_mean_recall(y_true: Ints, is_correct: Floats, sample_weight: Floats) -> float:
    """Return the mean of `is_correct` per class, averaged over the classes that have weight."""
    totals = np.bincount(y_true, sample_weight)
    correct_totals = np.bincount(y_true, sample_weight * is_correct)
    return float(np.mean(correct_totals[totals > 0] / totals[totals > 0]))


def estimate_uar(design: ResamplingDesign, runs: Sequence[TestSetPredictions]) -> float:
    """Return the mean UAR of `runs`. Folds hold few rows of a small class, so they are pooled."""
    if not design.pools_runs:
        return float(np.mean([run.score for run in runs]))
    rows, y_true, is_correct = _pool_runs(runs)
    return compute_mean_recall(y_true, is_correct, design.get_weights(rows, y_true))


def compute_chance_uar(design: ResamplingDesign, runs: Sequence[TestSetPredictions]) -> float:
    """Return the highest UAR of a predictor that knows only the batch.

    That is 1 / n_classes, unless some batch lacks one of three or more classes.
    """
    rows, y_true = design.pool_rows(runs)
    weights = design.get_weights(rows, y_true)
    totals = np.bincount(y_true, weights)
    if design.batch_strata is None:
        return 1 / int(np.count_nonzero(totals))
    fractions = np.zeros((design.batch_strata.max() + 1, len(totals)))
    np.add.at(fractions, (design.batch_strata[rows], y_true), weights)
    fractions = fractions[:, totals > 0] / totals[totals > 0]
    return round(float(fractions.max(axis=1).sum() / fractions.shape[1]), _CHANCE_DECIMALS)


def compute_uar_interval(design: ResamplingDesign, runs: Sequence[TestSetPredictions]) -> Interval:
    """Return a Wilson interval on the effective sample size that gives the estimated variance."""
    rows, y_true, is_correct = _pool_runs(runs)
    classes = GroupedClasses(y_true, design.get_weights(rows, y_true), design.split_groups[rows])
    sizes = classes.effective_sizes
    # One added hit and miss per class keep the variance above zero at a recall of 1.
    recalls = (classes.compute_means(is_correct) * sizes + 1) / (sizes + 2)
    sampling_variance = float(np.sum(recalls * (1 - recalls) / sizes)) / len(recalls) ** 2
    if classes.has_mixed_groups:
        sampling_variance = max(sampling_variance, classes.compute_cluster_variance(is_correct))

    variance = design.add_training_variance(sampling_variance, runs, [run.score for run in runs])
    smoothed_uar = float(recalls.mean())
    effective_size = smoothed_uar * (1 - smoothed_uar) / variance
    interval = compute_wilson_interval(estimate_uar(design, runs), effective_size)
    return design.extend_upper_limit(interval, 1 / len(recalls), runs)


def compute_uar_difference(
    design: ResamplingDesign,
    first: Sequence[TestSetPredictions],
    second: Sequence[TestSetPredictions],
) -> Interval:
    """Return the UAR of `first` minus that of `second`, whose runs have the same test rows."""
    rows, y_true, is_correct = _pool_runs(first)
    classes = GroupedClasses(y_true, design.get_weights(rows, y_true), design.split_groups[rows])
    variance = design.add_paired_run_variance(
        classes.compute_cluster_variance(is_correct - _pool_runs(second)[2]),
        first,
        [a.score - b.score for a, b in zip(first, second, strict=True)],
    )
    mean = estimate_uar(design, first) - estimate_uar(design, second)
    return compute_normal_interval(mean, variance, -1, 1)


def _pool_runs(runs: Sequence[TestSetPredictions]) -> tuple[Ints, Ints, Floats]:
    """Return the distinct tested rows, their labels, and each one's rate of correct predictions."""
    rows, y_true = ResamplingDesign.pool_rows(runs)
    indices = rows.searchsorted(np.concatenate([run.rows for run in runs]))
    is_correct = np.concatenate([run.y_true == run.y_pred for run in runs])
    return rows, y_true, np.bincount(indices, is_correct) / np.bincount(indices)
