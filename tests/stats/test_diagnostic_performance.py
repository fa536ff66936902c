"""AUC, rates, calibration and the decision curve, against scikit-learn, SciPy and brute force."""

from dataclasses import astuple, fields

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats
from sklearn import metrics
from sklearn.calibration import calibration_curve

from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.stats.intervals import Interval, compute_t_interval
from eliga_gui.stats.pooling import BinaryContrast, PooledPredictions
from eliga_gui.stats.rates import compute_ratio_interval
from eliga_gui.stats.resampling import TestSetPredictions
from eliga_gui.stats.roc import compute_auc_difference
from tests.stats.predictions import assess_scores, draw_scores, make_design, make_test


def compute_delong_terms(y_true, scores):
    """Return the placement values of the positive and of the negative rows, from all pairs."""
    pairs = (np.sign(scores[y_true == 1, None] - scores[y_true == 0]) + 1) / 2
    return pairs.mean(axis=1), pairs.mean(axis=0)


def get_width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize("seed", range(3))
def test_weighted_figures_with_ties_agree_with_scikit_learn(seed):
    y_true, scores = draw_scores(seed)
    scores, weights = scores.round(1), np.random.default_rng(seed).uniform(0, 2, len(y_true))
    actual = assess_scores(y_true, scores, sample_weight=weights).positive
    arguments = {"y_true": y_true, "y_pred": scores > 0, "sample_weight": weights}
    x, y, _ = metrics.roc_curve(y_true, scores, sample_weight=weights, drop_intermediate=False)
    np.testing.assert_allclose(actual.roc_curve.false_positive_rates, x, atol=1e-12)
    np.testing.assert_allclose(actual.roc_curve.true_positive_rates, y, atol=1e-12)
    expected = [
        (actual.auc, metrics.roc_auc_score(y_true, scores, sample_weight=weights)),
        (actual.sensitivity, metrics.recall_score(**arguments)),
        (actual.specificity, metrics.recall_score(**arguments, pos_label=0)),
        (actual.positive_predictive_value, metrics.precision_score(**arguments)),
        (actual.negative_predictive_value, metrics.precision_score(**arguments, pos_label=0)),
        *zip(
            (actual.positive_likelihood_ratio, actual.negative_likelihood_ratio),
            metrics.class_likelihood_ratios(y_true, scores > 0, sample_weight=weights),
            strict=True,
        ),
        (
            actual.calibration.brier_score,
            metrics.brier_score_loss(y_true, special.expit(scores), sample_weight=weights),
        ),
    ]
    for interval, value in expected:
        assert interval.low < interval.mean == pytest.approx(value)
        assert interval.mean < interval.high


def test_large_sample_intervals_agree_with_delong_wilson_and_the_log_method():
    y_true, scores = draw_scores(0, 3000)
    actual = assess_scores(y_true, scores).positive
    variance = sum(terms.var(ddof=1) / len(terms) for terms in compute_delong_terms(y_true, scores))
    assert get_width(actual.auc) == pytest.approx(2 * 1.96 * np.sqrt(variance), rel=0.02)
    (_, fp), (_, tp) = metrics.confusion_matrix(y_true, scores > 0)
    wilson = stats.binomtest(tp, 1000).proportion_ci(method="wilson")
    assert astuple(actual.sensitivity)[1:] == pytest.approx(wilson)
    risk_ratio = stats.contingency.relative_risk(tp, 1000, fp, 2000).confidence_interval()
    assert astuple(actual.positive_likelihood_ratio)[1:] == pytest.approx(risk_ratio, rel=0.005)


def test_auc_difference_agrees_with_delong():
    y_true, first = draw_scores(0, 900)
    second = first + np.random.default_rng(1).normal(size=900)
    contrasts = [
        BinaryContrast(PooledPredictions(make_design(900), [make_test(y_true, scores)]), 1)
        for scores in (first, second)
    ]
    terms = zip(*(compute_delong_terms(y_true, scores) for scores in (first, second)), strict=True)
    differences = [a - b for a, b in terms]
    variance = sum(values.var(ddof=1) / len(values) for values in differences)
    actual = compute_auc_difference(*contrasts)
    assert actual.mean == pytest.approx(differences[0].mean())
    assert get_width(actual) == pytest.approx(2 * 1.96 * np.sqrt(variance), rel=0.01)


def test_predictive_values_follow_bayes_rule_at_a_given_prevalence():
    actual = assess_scores(*draw_scores(0), prevalence=0.02).positive
    sensitivity, specificity = actual.sensitivity.mean, actual.specificity.mean
    tp, fn = 0.02 * sensitivity, 0.02 * (1 - sensitivity)
    tn, fp = 0.98 * specificity, 0.98 * (1 - specificity)
    assert actual.positive_predictive_value.mean == pytest.approx(tp / (tp + fp))
    assert actual.negative_predictive_value.mean == pytest.approx(tn / (tn + fn))


def test_calibration_agrees_with_direct_optimization():
    y_true, scores = draw_scores(0, 150)
    actual = assess_scores(y_true, scores).positive.calibration

    def compute_loss(intercept, slope=1):
        return metrics.log_loss(y_true, special.expit(intercept + slope * scores), normalize=False)

    fit = optimize.minimize(lambda parameters: compute_loss(*parameters), [0, 1])
    assert actual.slope.mean == pytest.approx(fit.x[1], abs=1e-4)
    assert get_width(actual.slope) == pytest.approx(3.92 * np.sqrt(fit.hess_inv[1, 1]), rel=0.2)
    assert actual.intercept.mean == pytest.approx(optimize.minimize_scalar(compute_loss).x, 1e-5)
    expected = calibration_curve(y_true, special.expit(scores), n_bins=10, strategy="quantile")
    np.testing.assert_allclose([b.observed.mean for b in actual.bins], expected[0])
    np.testing.assert_allclose([b.predicted for b in actual.bins], expected[1])


@pytest.mark.parametrize("prevalence", [None, 0.1])
def test_decision_curve_agrees_with_counting(prevalence):
    y_true, scores = draw_scores(0)
    curve = assess_scores(y_true, scores, prevalence).positive.decision_curve
    prevalence = prevalence or 1 / 3
    probabilities = special.expit(scores + special.logit(prevalence) - special.logit(1 / 3))
    for threshold, actual in zip(curve.thresholds, curve.net_benefit, strict=True):
        fpr, tpr = ((probabilities[y_true == label] >= threshold).mean() for label in (0, 1))
        expected = tpr * prevalence - fpr * (1 - prevalence) * threshold / (1 - threshold)
        assert actual == pytest.approx(expected)


@settings(max_examples=60, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 1), st.sampled_from([-900, -2, 0, 1, 900])), min_size=1),
    st.integers(1, 4),
)
def test_intervals_stay_in_range_and_have_a_width(samples, group_size):
    y_true, scores = np.transpose(samples)
    groups = np.arange(len(y_true)) // group_size
    actual = assess_scores(y_true, scores.astype(float), split_groups=groups).positive
    intervals = {field.name: getattr(actual, field.name) for field in fields(actual)}
    if actual.calibration:
        intervals["brier_score"] = actual.calibration.brier_score
        curve = actual.roc_curve
        assert (np.diff([0, *curve.band_low]) >= 0).all()
        assert (curve.band_low <= curve.band_high).all() and curve.band_high.max() <= 1
    assert (actual.auc is None) == (len(set(y_true)) == 1)
    for name, interval in intervals.items():
        if isinstance(interval, Interval):
            maximum = np.inf if "ratio" in name else 1
            assert 0 <= interval.low <= interval.mean <= interval.high <= maximum, name
            assert interval.low < interval.high, name


def test_perfect_scores_have_finite_lower_limits():
    actual = assess_scores(*draw_scores(0, 30, shift=20)).positive
    assert actual.auc.mean == actual.auc.high == 1
    assert 0.75 < actual.auc.low < 0.95
    assert actual.positive_likelihood_ratio.mean == np.inf
    assert 3 < actual.positive_likelihood_ratio.low < 10
    assert actual.calibration.slope is None
    assert compute_ratio_interval(Interval(0, 0, 0.2), Interval(0, 0, 0.1)) is None


def test_copies_of_a_subject_and_left_out_rows_change_nothing():
    y_true, scores = draw_scores(0, 60)
    expected = assess_scores(y_true, scores)
    actual = assess_scores(
        np.append(y_true.repeat(3), [1] * 9),
        np.append(scores.repeat(3), [-5] * 9),
        split_groups=np.arange(63).repeat(3),
        sample_weight=(np.arange(189) < 180).astype(float),
    )
    for name in ("auc", "sensitivity", "specificity", "positive_likelihood_ratio"):
        intervals = [astuple(getattr(result.positive, name)) for result in (actual, expected)]
        assert intervals[0] == pytest.approx(intervals[1])
    table = metrics.confusion_matrix(y_true, scores > 0)
    np.testing.assert_array_equal(actual.confusion_table, table)
    assert not actual.is_table_weighted


def test_a_predictor_of_the_batch_gets_chance():
    batches = np.arange(120) // 40
    y_true = (np.arange(120) % 40 < np.array([5, 20, 35])[batches]).astype(int)
    assert assess_scores(y_true, batches - 0.5).positive.auc.mean > 0.8
    performance = assess_scores(y_true, batches - 0.5, batch_strata=batches)
    actual = performance.positive
    assert actual.auc.mean == pytest.approx(0.5)
    assert actual.sensitivity.mean + actual.specificity.mean == pytest.approx(1)
    assert performance.is_table_weighted
    np.testing.assert_array_equal(*performance.confusion_table)


@pytest.mark.parametrize("has_probabilities", [True, False])
def test_repeated_folds_are_pooled_and_count_each_subject_once(has_probabilities):
    (y_true, first), (_, second) = draw_scores(0, 83), draw_scores(1, 83)
    runs = [
        make_test(y_true, scores, np.arange(fold, 83, 5), has_probabilities)
        for scores in (first, second)
        for fold in range(5)
    ]
    design = make_design(83, has_fixed_test=False, has_test_folds=True)
    actual = DiagnosticPerformance(design, runs, 1)
    y_both, both = np.tile(y_true, 2), np.append(first, second)
    tolerance = 1e-9 if has_probabilities else 0.01
    assert actual.positive.auc.mean == pytest.approx(metrics.roc_auc_score(y_both, both), tolerance)
    assert get_width(actual.positive.auc) > get_width(assess_scores(y_true, first).positive.auc)
    assert actual.confusion_table.sum(axis=1).tolist() == np.bincount(y_true).tolist()
    expected_table = metrics.confusion_matrix(y_both, both > 0) / 2
    np.testing.assert_allclose(actual.confusion_table, expected_table, atol=0.5)
    assert (actual.positive.calibration is not None) == has_probabilities


def test_each_of_several_classes_is_set_against_the_rest():
    y_true = np.arange(90) % 3
    logits = np.random.default_rng(0).normal(size=(90, 3)) + np.eye(3)[y_true]
    probabilities, y_pred = special.softmax(logits, axis=1), logits.argmax(axis=1)
    test = TestSetPredictions(
        rows=np.arange(90),
        y_true=y_true,
        y_pred=y_pred,
        y_score=logits,
        score=0,
        accuracy=0,
        y_probability=probabilities,
    )
    actual = DiagnosticPerformance(make_design(90), [test], 2)
    areas = metrics.roc_auc_score(y_true, probabilities, multi_class="ovr", average=None)
    np.testing.assert_allclose([c.auc.mean for c in actual.classes], areas)
    specificities = [(y_pred[y_true != label] != label).mean() for label in range(3)]
    np.testing.assert_allclose([c.specificity.mean for c in actual.classes], specificities)
    np.testing.assert_array_equal(actual.confusion_table, metrics.confusion_matrix(y_true, y_pred))


def test_auc_interval_and_roc_band_cover_the_true_values():
    true_auc, true_rate = stats.norm.cdf(1.5 / np.sqrt(2)), stats.norm.sf(stats.norm.isf(0.2) - 1.5)
    results = [assess_scores(*draw_scores(seed, 45)).positive for seed in range(200)]
    assert np.mean([r.auc.low <= true_auc <= r.auc.high for r in results]) >= 0.92
    bands = [(r.roc_curve.band_low[40], r.roc_curve.band_high[40]) for r in results]
    assert np.mean([low <= true_rate <= high for low, high in bands]) >= 0.92


def test_t_interval_is_cut_to_the_range():
    assert compute_t_interval([1, 1, 9], minimum=1).low == 1
    assert compute_t_interval([0.9, 1, 1], 0, 1).high == 1
