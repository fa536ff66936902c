"""Statistics of every feature, against SciPy, scikit-learn and simulations under the null."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION
from eliga_gui.stats.fold_changes import guess_measurement_scale
from tests.null_designs import NULL_DESIGNS, compute_statistics, simulate_null_design
from tests.planted import make_planted_data, to_batch_variable, to_dataset


@pytest.mark.parametrize("n_classes", [2, 4])
def test_independent_rows_agree_with_scipy(n_classes, monkeypatch):
    monkeypatch.setattr("eliga_gui.study.feature_statistics.BLOCK_CELLS", 1000)
    values, labels = make_planted_data(61, 30, n_classes=n_classes)
    values = np.exp(values + 3)
    values[:, ::2] = np.ceil(values[:, ::2] / 10)
    values[:, 15:][np.random.default_rng(0).random((61, 15)) < 0.2] = np.nan
    actual = compute_statistics(to_dataset(values, labels), positive_class="c1")
    samples = [values[labels == label] for label in range(n_classes)]
    if n_classes == 2:
        expected = stats.mannwhitneyu(*samples, method="asymptotic", nan_policy="omit").pvalue
    else:
        expected = stats.kruskal(*samples, nan_policy="omit").pvalue
    np.testing.assert_allclose(actual.p_values, expected, rtol=1e-9)
    np.testing.assert_allclose(actual.q_values, stats.false_discovery_control(expected), rtol=1e-9)
    np.testing.assert_allclose(actual.medians.T, [np.nanmedian(s, axis=0) for s in samples])
    ratios = np.nanmedian(samples[1], axis=0) / np.nanmedian(values[labels != 1], axis=0)
    np.testing.assert_allclose(2**actual.log2_fold_changes, ratios)
    np.testing.assert_allclose(actual.missing_fractions, np.isnan(values).mean(axis=0))
    for column, area in zip(values.T, actual.aucs, strict=True):
        is_present = ~np.isnan(column)
        assert area == pytest.approx(roc_auc_score(labels[is_present] == 1, column[is_present]))


def test_batches_give_van_elterens_test():
    values, labels = make_planted_data(60, 3)
    batches = np.random.default_rng(0).integers(3, size=60)
    dataset = to_dataset(
        values + 9 * batches[:, None], labels, batches=(to_batch_variable(batches),)
    )
    total = variance = pairs = 0
    for batch in range(3):
        first, second = (values[(batches == batch) & (labels == label)] for label in (1, 0))
        n_pairs, n_rows = len(first) * len(second), len(first) + len(second)
        total += (stats.mannwhitneyu(first, second).statistic - n_pairs / 2) / (n_rows + 1)
        variance += n_pairs / 12 / (n_rows + 1)
        pairs += n_pairs / (n_rows + 1)
    actual = compute_statistics(dataset)
    np.testing.assert_allclose(actual.p_values, stats.chi2.sf(total**2 / variance, 1))
    np.testing.assert_allclose(actual.aucs, 0.5 + total / pairs)


def test_a_batch_effect_gives_no_fold_change():
    batches = np.arange(80) // 40
    labels = (np.arange(80) % 40 < np.array([8, 32])[batches]).astype(int)
    values = np.column_stack([100 * 8.0**batches, 100 * 8.0**batches * 2.0**labels])
    actual = compute_statistics(to_dataset(values, labels, batches=(to_batch_variable(batches),)))
    np.testing.assert_allclose(actual.log2_fold_changes, [0, 1], atol=1e-12)


@pytest.mark.parametrize(("n_levels", "n_classes"), [(2, 2), (4, 3), (30, 2)])
def test_nominal_features_agree_with_the_chi_squared_test(n_levels, n_classes):
    rng = np.random.default_rng(0)
    labels, codes = np.arange(400) % n_classes, rng.integers(n_levels, size=(400, 3)).astype(float)
    codes[:40, 0], codes[(labels == 0) & (np.arange(400) < 90), 1] = np.nan, 0
    categories = dict.fromkeys(range(3), tuple(map(str, range(n_levels))))
    actual = compute_statistics(to_dataset(codes, labels, categories=categories))
    for column, p_value in zip(codes.T, actual.p_values, strict=True):
        is_present = ~np.isnan(column)
        table = stats.contingency.crosstab(column[is_present], labels[is_present]).count
        table = table[np.argsort(-table.sum(axis=1), kind="stable")]
        table = np.add.reduceat(table, np.arange(min(n_levels, 20)))
        result = stats.chi2_contingency(table, correction=False)
        statistic = result.statistic * (1 - 1 / table.sum())
        assert p_value == pytest.approx(stats.chi2.sf(statistic, result.dof))
    assert np.isnan(actual.medians).all() and actual.missing_fractions[0] == 0.1


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("design", NULL_DESIGNS)
def test_p_values_are_valid_under_the_null_and_find_an_effect(design, n_classes):
    datasets = (simulate_null_design(design, seed, 600, n_classes) for seed in range(4))
    p_values = np.concatenate([compute_statistics(dataset).p_values[:600] for dataset in datasets])
    assert 0.02 < np.mean(p_values < 0.05) < 0.07
    shifted = simulate_null_design(design, 0, 100, n_classes, shift=2.5)
    assert np.mean(compute_statistics(shifted).p_values < 0.05) > 0.7


def test_untestable_features_have_no_p_value():
    labels = np.arange(20) % 2
    values = np.column_stack(
        [np.ones(20), np.full(20, np.nan), np.where(labels, 1, np.nan), labels]
    )
    actual = compute_statistics(to_dataset(values, labels))
    assert np.isnan(actual.q_values[:3]).all() and actual.q_values[3] == actual.p_values[3]
    assert actual.log2_fold_changes[3] == 1
    confounded = compute_statistics(
        to_dataset(values, labels, batches=(to_batch_variable(labels),))
    )
    assert np.isnan([confounded.p_values, confounded.aucs, confounded.log2_fold_changes]).all()


def test_censored_values_rank_beyond_the_measured_ones():
    labels, values = np.arange(20) % 2, np.arange(1.0, 41).reshape(20, 2)
    values[labels == 0, 0], values[labels == 0, 1] = BELOW_DETECTION, ABOVE_DETECTION
    actual = compute_statistics(to_dataset(values, labels))
    assert actual.aucs == pytest.approx([1, 0]) and (actual.missing_fractions == 0.5).all()


def test_given_test_rows_are_not_read():
    values, labels = make_planted_data()
    is_test = np.arange(90) < 30
    actual = compute_statistics(to_dataset(values, labels, partitions=2 * is_test))
    expected = compute_statistics(to_dataset(values[~is_test], labels[~is_test]))
    np.testing.assert_array_equal(actual.p_values, expected.p_values)
    assert actual.n_rows == 60


def test_dilution_is_removed_first():
    rng, labels = np.random.default_rng(0), np.arange(60) % 2
    values = np.exp(rng.normal(5, 0.3, (60, 300)) + rng.normal(0.7 * labels, 0.3)[:, None])
    values[labels == 1, 0] *= 4
    actual = compute_statistics(to_dataset(values, labels), normalization="auto")
    assert actual.normalization == "quotient" and actual.log2_fold_changes[0] == pytest.approx(
        2, 0.2
    )
    assert np.flatnonzero(actual.q_values < 0.01).tolist() == [0]


def test_logarithms_give_the_fold_change_of_the_measurements():
    values, labels = make_planted_data(42, 50)
    values += np.linspace(5, 14, 50)
    expected = compute_statistics(to_dataset(2**values, labels))
    guessed = compute_statistics(to_dataset(values, labels))
    named = compute_statistics(to_dataset(np.log10(2**values), labels), value_scale="log10")
    assert (expected.scale, guessed.scale, named.is_scale_guessed) == ("linear", "log2", False)
    for actual in (guessed, named):
        np.testing.assert_allclose(actual.log2_fold_changes, expected.log2_fold_changes)


def test_scale_guesses():
    rng = np.random.default_rng(0)
    noise, levels = rng.normal(size=(200, 50)), rng.normal(size=(200, 1))
    counts = rng.poisson(np.exp(noise / 2 + 3 * levels)).astype(float)
    blocks = {
        "linear": [counts, np.exp(noise / 5 + levels - 1), rng.beta(2, 2, (200, 50)), noise[:5]],
        "log2": [np.log2(counts + 1), noise / 2 + levels, noise / 3],
        "standardized": [noise],
    }
    for expected, examples in blocks.items():
        assert [guess_measurement_scale(block) for block in examples] == [expected] * len(examples)
