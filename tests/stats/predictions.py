"""Test predictions and designs that are built from given scores."""

import numpy as np
from scipy.special import expit

from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.stats.resampling import ResamplingDesign, TestSetPredictions


def make_test(y_true, log_odds, rows=None, has_probabilities=True):
    """Return two-class predictions for `rows` (default: all), with a threshold at 0."""
    rows = np.arange(len(y_true)) if rows is None else rows
    scores = np.column_stack([-log_odds, log_odds])[rows]
    return TestSetPredictions(
        rows=rows,
        y_true=y_true[rows],
        y_pred=(log_odds[rows] > 0).astype(int),
        y_score=scores,
        score=0,
        accuracy=0,
        y_probability=expit(scores) if has_probabilities else None,
    )


def make_design(n_samples, **fields):
    """Return the design of fixed, independent test rows, but for `fields`."""
    defaults = {
        "has_fixed_test": True,
        "has_test_folds": False,
        "split_groups": np.arange(n_samples),
        "sample_weight": np.ones(n_samples),
    }
    return ResamplingDesign(**defaults | fields)


def assess_scores(y_true, log_odds, prevalence=None, **fields):
    """Return the performance of `log_odds` of class 1 on fixed test rows."""
    design = make_design(len(y_true), **fields)
    return DiagnosticPerformance(design, [make_test(y_true, log_odds)], 1, prevalence)


def draw_scores(seed, n_samples=120, shift=1.5):
    """Return labels, of which a third are 1, and normal scores that they shift."""
    y_true = (np.arange(n_samples) % 3 == 0).astype(int)
    return y_true, np.random.default_rng(seed).normal(size=n_samples) + shift * (y_true - 0.5)
