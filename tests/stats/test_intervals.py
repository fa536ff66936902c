"""Confidence intervals, verdicts and stability, compared with SciPy and known values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.metrics import balanced_accuracy_score

from eliga_gui.stats.intervals import Interval, compute_t_interval, determine_verdict
from eliga_gui.stats.recall import compute_mean_recall, compute_uar_difference, compute_uar_interval
from eliga_gui.stats.resampling import TestSetPredictions
from eliga_gui.stats.stability import compute_nogueira_index
from tests.planted import make_planted_data, to_dataset
from tests.studies import make_study


def make_predictions(dataset, rows, is_correct):
    """Return binary predictions for `rows` that are correct where `is_correct`."""
    y_true = dataset.target.labels[rows]
    y_pred = np.where(is_correct, y_true, 1 - y_true)
    uar = balanced_accuracy_score(y_true, y_pred)
    scores = np.eye(2)[y_pred]
    return TestSetPredictions(
        rows=rows, y_true=y_true, y_pred=y_pred, y_score=scores, score=uar, accuracy=0
    )


def make_fixed_test_study(**fields):
    """Return a study of 120 samples whose first 60 are fixed test rows."""
    return make_study(
        to_dataset(*make_planted_data(120), partitions=2 * (np.arange(120) < 60), **fields)
    )


@given(st.integers(0, 999))
def test_uar_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y_true, y_pred = rng.permutation(np.arange(30) % 4), rng.integers(4, size=30)
    sample_weight = rng.uniform(0.1, 3, 30)
    expected = balanced_accuracy_score(y_true, y_pred, sample_weight=sample_weight)
    assert compute_mean_recall(y_true, y_true == y_pred, sample_weight) == pytest.approx(expected)


def test_t_interval_agrees_with_scipy():
    values = [0.6, 0.71, 0.55, 0.8]
    interval = compute_t_interval(values)
    assert (interval.low, interval.high) == pytest.approx(
        stats.ttest_1samp(values, 0).confidence_interval()
    )


@pytest.mark.parametrize("n_correct", [30, 48, 60])
def test_fixed_balanced_rows_give_the_wilson_interval(n_correct):
    study = make_fixed_test_study()
    test = make_predictions(study.dataset, np.arange(60), np.arange(60) < n_correct)
    interval = compute_uar_interval(study.get_design(0), [test] * 10)
    expected = stats.binomtest(n_correct, 60).proportion_ci(method="wilson")
    assert (interval.low, interval.high) == pytest.approx(expected)


def test_rows_of_one_patient_count_as_one_sample():
    patients = np.arange(120) // 10 * 2 + np.arange(120) % 2
    study = make_fixed_test_study(groups=patients, group_names=tuple(map(str, range(24))))
    interval = compute_uar_interval(
        study.get_design(0), [make_predictions(study.dataset, np.arange(60), True)]
    )
    assert interval.low == pytest.approx(stats.binomtest(12, 12).proportion_ci(method="wilson").low)


def test_repeated_runs_do_not_shrink_the_interval_below_the_sampling_error():
    study = make_study(runs=200)
    splitter, is_correct = study.plan.make_splitter(study.dataset), np.arange(90) < 72
    tests = [
        make_predictions(study.dataset, rows := splitter.draw_split(run).test, is_correct[rows])
        for run in range(200)
    ]
    interval = compute_uar_interval(study.get_design(0), tests)
    independent = stats.binomtest(72, 90).proportion_ci(method="wilson")
    assert interval.mean == pytest.approx(0.8)
    assert interval.low < independent.low < independent.high < interval.high


def test_a_paired_difference_on_fixed_rows_is_the_paired_t_interval():
    study, rows = make_fixed_test_study(), np.arange(60)
    first, second = (
        make_predictions(study.dataset, rows, rows < n_correct) for n_correct in (50, 40)
    )
    difference = compute_uar_difference(study.get_design(0), [first], [second])
    expected = stats.ttest_rel(1.0 * (rows < 50), 1.0 * (rows < 40)).confidence_interval()
    assert (difference.low, difference.high) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("low", "high", "verdict"),
    [(0.51, 0.6, "signal"), (0.5, 0.64, "no-signal"), (0.4, 0.66, "unclear")],
)
def test_verdict_follows_from_the_interval_limits(low, high, verdict):
    assert determine_verdict(Interval(0.55, low, high), 0.5) == verdict


def test_stability_of_equal_sized_subsets_is_kunchevas_index():
    first, second = np.arange(4), np.array([0, 1, 2, 9])
    assert compute_nogueira_index([first, second], 20) == pytest.approx((3 * 20 - 16) / (4 * 16))
    assert compute_nogueira_index([first] * 3, 20) == 1
    assert compute_nogueira_index([first], 20) is None


@pytest.mark.parametrize(
    ("n_samples", "min_rise", "max_rise"), [(60, 0.015, 0.05), (20_000, 0, 0.01)]
)
def test_upper_limit_extension_is_large_only_for_small_samples(n_samples, min_rise, max_rise):
    study = make_study(to_dataset(*make_planted_data(n_samples, n_features=3)), runs=5)
    splitter, is_correct = (
        study.plan.make_splitter(study.dataset),
        np.arange(n_samples) < 0.7 * n_samples,
    )
    test_folds = [splitter.draw_split(run).test for run in range(5)]
    interval = compute_uar_interval(
        study.get_design(0),
        [make_predictions(study.dataset, rows, is_correct[rows]) for rows in test_folds],
    )
    # The logits of a Wilson interval's limits are symmetric about the logit of the mean.
    wilson_high = special.expit(2 * special.logit(interval.mean) - special.logit(interval.low))
    assert min_rise < interval.high - wilson_high < max_rise
