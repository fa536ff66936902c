import pickle

import numpy as np
import pytest
from scipy.stats import gmean, ks_2samp
from sklearn.datasets import load_breast_cancer, load_digits

from eliga_gui.core.errors import InputError
from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION, is_below_detection
from eliga_gui.data.corrections.sample_corrections import fit_sample_corrections
from eliga_gui.data.options import AUTOMATIC_CORRECTIONS, PreprocessingOptions
from eliga_gui.data.preprocessing import Preprocessor
from tests.artefact_studies import simulate_study
from tests.planted import to_dataset

AUTOMATIC = PreprocessingOptions(**AUTOMATIC_CORRECTIONS, scaling="none")
LABELS = np.arange(60) % 2


def draw_intensities(seed=0, n_features=40):
    rng = np.random.default_rng(seed)
    return np.exp(rng.normal(5, 1, n_features) + 0.3 * rng.normal(size=(60, n_features))), rng


def preprocess(values, options=AUTOMATIC, labels=LABELS, **fields):
    dataset = to_dataset(values, labels, **fields)
    result = Preprocessor(dataset, options, np.arange(len(values))).fit_transform()
    return result.columns.T + result.center


def fit_corrections(values, labels=LABELS):
    return fit_sample_corrections(to_dataset(values, labels), AUTOMATIC, np.arange(len(values)))


def simulate_dataset(kind, seed, has_effect=False):
    table = simulate_study(kind, seed, has_effect)
    labels = (table.pop("class") == "case").to_numpy().astype(int)
    return to_dataset(table.to_numpy(float), labels)


REFERENCE_NORMALIZATIONS = {
    "total": lambda x: x / x.sum(axis=1, keepdims=True) * np.median(x.sum(axis=1)),
    "median-of-ratios": lambda x: x / np.median(x / gmean(x), axis=1, keepdims=True),
    "quotient": lambda x: x / np.median(x / np.median(x, axis=0), axis=1, keepdims=True),
    "clr": lambda x: np.log(x / gmean(x, axis=1, keepdims=True)),
    "reference": lambda x: x / x[:, [3]] * np.median(x[:, 3]),
    "median-center": lambda x: x - np.median(x - np.median(x, axis=0), axis=1, keepdims=True),
}


@pytest.mark.parametrize("method", REFERENCE_NORMALIZATIONS)
def test_normalizations_match_their_definitions(method):
    values, rng = draw_intensities(n_features=41)
    values = (values * rng.lognormal(0, 0.2, (60, 1)))[:59]
    options = PreprocessingOptions(normalization=method, reference_feature="f3", scaling="none")
    expected = REFERENCE_NORMALIZATIONS[method](values)
    actual = preprocess(values, options, LABELS[:59])
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("name", [None, "absent"])
def test_a_missing_reference_feature_is_refused(name):
    options = PreprocessingOptions(normalization="reference", reference_feature=name)
    with pytest.raises(InputError, match="needs a reference feature"):
        preprocess(draw_intensities()[0], options)


@pytest.mark.parametrize("kind", ["depth", "dilution"])
def test_a_factor_that_differs_by_class_is_detected(kind):
    for seed in range(200, 230):
        dataset = simulate_dataset(kind, seed)
        corrections = fit_corrections(dataset.values, dataset.target.labels)
        assert corrections.normalizer is not None and corrections.is_factor_outcome_related


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_mixed_units_and_images_are_not_normalized(load):
    assert fit_corrections(*load(return_X_y=True)).normalizer is None


def test_independent_features_and_a_broad_real_effect_are_not_normalized():
    values, _ = draw_intensities()
    assert fit_corrections(values).normalizer is None
    values[:, :20] *= 1 + LABELS[:, None]
    assert fit_corrections(values).normalizer is None


def test_a_column_in_another_unit_is_not_divided_by_the_factor():
    values, rng = draw_intensities()
    values *= rng.lognormal(LABELS, 0.4)[:, None]
    values[:, 0] = ages = rng.uniform(50, 70, 60)
    normalized = preprocess(values)
    np.testing.assert_allclose(normalized[:, 0], ages, rtol=1e-5)
    assert np.log(normalized[:, 1:]).std(axis=0).max() < 0.45


def test_censored_marks_survive_copies_and_keep_their_side():
    values, _ = draw_intensities()
    values[:20, 0], values[20:25, 0] = BELOW_DETECTION, ABOVE_DETECTION
    copied = pickle.loads(pickle.dumps(values))[np.ix_(range(60), [0])].T
    assert is_below_detection(copied).sum() == 20
    for options in (AUTOMATIC, PreprocessingOptions(scaling="none")):
        filled = preprocess(values, options)[:, 0]
        assert filled[:20].max() < filled[25:].min() and filled[25:].max() < filled[20:25].min()


def test_empty_cells_are_low_only_where_the_rows_show_a_detection_limit():
    rng = np.random.default_rng(1)
    values = rng.lognormal(7, 0.4, (60, 100))
    assert fit_corrections(np.where(values < 700, np.nan, values)).fill_rule == "below-detection"
    at_random = np.where(rng.random(values.shape) < 0.13, np.nan, values)
    assert fit_corrections(at_random).fill_rule == "auto"


def test_a_single_marker_that_is_absent_in_one_class_is_filled_low():
    values, _ = draw_intensities()
    values[LABELS == 1, 0] = np.nan
    filled = preprocess(values)[:, 0]
    assert filled[LABELS == 1].max() < filled[LABELS == 0].min()


@pytest.mark.parametrize("seed", range(200, 206))
def test_uneven_missingness_leaves_no_trace_in_the_values(seed):
    dataset = simulate_dataset("missingness", seed)
    labels = dataset.target.labels
    filled = preprocess(dataset.values, labels=labels)
    p_values = ks_2samp(filled[labels == 0], filled[labels == 1], method="asymp").pvalue
    assert np.mean(p_values < 0.01) <= 0.05


@pytest.mark.parametrize("outlier", [9.9e37, 1e6, -999])
def test_one_outlier_does_not_hide_or_reverse_a_marker(outlier):
    values = 10 + np.random.default_rng(0).normal(size=(60, 3)) + 4 * LABELS[:, None]
    values[int(outlier < 0), 0] = outlier
    assert np.corrcoef(preprocess(values)[:, 0], LABELS)[0, 1] > 0.7


@pytest.mark.parametrize("kind", ["depth", "dilution", "missingness"])
@pytest.mark.parametrize("seed", range(200, 204))
def test_other_rows_affect_nothing_learned_and_a_fitted_preprocessor_agrees(kind, seed):
    dataset = simulate_dataset(kind, seed, has_effect=True)
    rows = np.arange(dataset.n_samples)
    train, other = rows[rows % 4 > 0], rows[::4]
    expected = Preprocessor(dataset, AUTOMATIC, train).fit_transform(other).columns
    scrambled = dataset.values.copy()
    scrambled[other] = np.random.default_rng(0).lognormal(size=scrambled[other].shape)
    features = np.array([7, 2])
    fitted = Preprocessor(
        dataset.model_copy(update={"values": scrambled}), AUTOMATIC, train, features
    ).fit()
    actual = fitted.transform_rows(dataset, np.append(train, other))
    np.testing.assert_allclose(actual, expected[features], rtol=1e-5, atol=1e-5)
