"""Preprocessing, compared with scikit-learn and SciPy."""

from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import percentileofscore
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from eliga_gui.data import preprocessing
from eliga_gui.data.options import PreprocessingOptions
from eliga_gui.data.preprocessing import Preprocessor
from tests.planted import make_planted_data, to_dataset

CHOICES = {
    name: PreprocessingOptions.get_declarations()[name].choices
    for name in ("imputation", "transform", "scaling")
}
ALL_OPTIONS = [dict(zip(CHOICES, values, strict=True)) for values in product(*CHOICES.values())]
TRAIN_ROWS, NEW_ROWS = np.arange(20), np.arange(20, 30)


def make_preprocessor(values, categories=None, features=None, **options):
    dataset = to_dataset(values, np.arange(30) % 2, categories=categories or {})
    return Preprocessor(dataset, PreprocessingOptions(**options), TRAIN_ROWS, features)


def preprocess_values(values, categories=None, **options):
    return make_preprocessor(values, categories, **options).fit_transform(NEW_ROWS)


def undo_scaling(result):
    return result.columns.T * result.scale + result.center


def make_incomplete_values(seed=0):
    values = make_planted_data(n_samples=30, n_features=6, seed=seed)[0].round(1)
    values[np.random.default_rng(seed).random(values.shape) < 0.2] = np.nan
    return values


def make_mixed_values():
    """Return values and categories with a feature for each special case of preprocessing."""
    values = np.random.default_rng(0).lognormal(size=(30, 10)).round(1) + 0.1
    values[:, 0] -= 2  # Negative values, missing in training rows and in new rows.
    values[[3, 8, 25], 0] = np.nan
    values[:, 1] = np.arange(30) % 3  # Nominal, with an unseen level and missing values.
    values[[4, 22], 1], values[29, 1] = np.nan, 3
    values[[21, 27], 2] = np.nan  # Missing only in new rows.
    values[:, 3] = np.arange(30) % 3 == 0  # Nominal with two levels, missing only in new rows.
    values[23, 3] = np.nan
    values[TRAIN_ROWS, 4] = 5  # Constant in the training rows.
    values[TRAIN_ROWS, 5] = np.nan  # Missing in all training rows.
    values[[24, 26], 6] = -50, 1e200  # Outside the training range.
    return values, {1: tuple("abcd"), 3: ("no", "yes")}


def compute_reference_columns(values, imputation, transform, scaling):
    """Preprocess positive `values` with scikit-learn and SciPy; shape (n_rows, n_features)."""
    if imputation == "half-minimum":
        values = np.where(np.isnan(values), np.nanmin(values[TRAIN_ROWS], axis=0) / 2, values)
    else:
        imputer = SimpleImputer(
            strategy={"zero": "constant", "auto": "median"}.get(imputation, imputation)
        )
        values = imputer.fit(values[TRAIN_ROWS]).transform(values)
    if transform == "log":
        # A feature with a zero is shifted by its smallest positive value; see LogTransform.
        train = values[TRAIN_ROWS]
        min_positive = np.where(train > 0, train, np.inf).min(axis=0)
        shift = np.where(train.min(axis=0) > 0, 0, min_positive)
        values = np.log(np.maximum(values + shift, min_positive / 2))
    elif transform == "asinh":
        values = np.arcsinh(values)
    elif transform == "ranks":
        ranks = [percentileofscore(column[TRAIN_ROWS], column, "mean") for column in values.T]
        values = np.transpose(ranks) / 100
    scaler = StandardScaler().fit(values[TRAIN_ROWS])
    divisors = {
        "z-score": scaler.scale_,
        "range": MinMaxScaler().fit(values[TRAIN_ROWS]).data_range_,
        "pareto": np.sqrt(scaler.scale_),
        "none": 1,
    }
    return (values - scaler.mean_) / divisors[scaling]


def format_options(options):
    return ",".join(options.values())


@pytest.mark.parametrize("options", ALL_OPTIONS, ids=format_options)
def test_numeric_columns_match_scikit_learn_and_scipy(options):
    values = np.exp(make_incomplete_values())
    values[:, 0] = np.arange(1, 31) ** 2 % 13 + 1
    values[[21, 27], 0] = np.nan
    expected = compute_reference_columns(values, **options)
    actual = make_preprocessor(values, **options).fit().transform(values)
    np.testing.assert_allclose(actual.T, expected, atol=1e-5)


@pytest.mark.parametrize("options", ALL_OPTIONS, ids=format_options)
def test_fitted_transform_equals_fit_transform(options):
    values, categories = make_mixed_values()
    original = values.copy()
    expected = preprocess_values(values, categories, **options)
    # The fitted preprocessor's data set has none of the new rows' values.
    train_only = np.where(np.isin(np.arange(30), TRAIN_ROWS)[:, None], values, 0)
    fitted = make_preprocessor(train_only, categories, **options).fit()
    np.testing.assert_array_equal(fitted.column_starts, expected.column_starts)
    np.testing.assert_array_equal(fitted.transform(values), expected.columns, strict=True)
    for row in NEW_ROWS:
        np.testing.assert_array_equal(fitted.transform(values[[row]]), expected.columns[:, [row]])
    assert np.isfinite(expected.columns).all()
    np.testing.assert_array_equal(values, original)


def test_a_feature_subset_gets_the_same_columns_in_its_own_order():
    values, categories = make_mixed_values()
    full, features = preprocess_values(values, categories), np.array([7, 1, 2, 3])
    starts = full.column_starts
    expected = np.concatenate([full.columns[starts[f] : starts[f + 1]] for f in features])
    fitted = make_preprocessor(values, categories, features).fit()
    np.testing.assert_array_equal(fitted.transform(values[:, features]), expected)


def test_columns_do_not_depend_on_the_block_size(monkeypatch):
    values, categories = make_mixed_values()
    expected = preprocess_values(values, categories).columns
    monkeypatch.setattr(preprocessing, "BLOCK_CELLS", 1)
    monkeypatch.setattr(preprocessing, "MIN_BLOCK_FEATURES", 3)
    preprocessor = make_preprocessor(values, categories)
    np.testing.assert_array_equal(preprocessor.fit_transform(NEW_ROWS).columns, expected)
    np.testing.assert_array_equal(preprocessor.fit().transform(values), expected)


@given(st.sampled_from(ALL_OPTIONS), st.integers(0, 99))
def test_new_rows_do_not_affect_learned_parameters(options, seed):
    values = make_incomplete_values(seed)
    values[:, 0], values[:, 1] = np.arange(30) % 4, 0.1
    changed = values.copy()
    changed[21:] = make_incomplete_values(seed + 1)[21:] * 1e200
    changed[21:, 0] = 4
    before = preprocess_values(values, {0: tuple("abcde")}, **options)
    after = preprocess_values(changed, {0: tuple("abcde")}, **options)
    assert (before.columns[:, :21] == after.columns[:, :21]).all()
    assert np.isfinite(after.columns).all()
    assert not after.columns[after.column_starts[1]].any()


def test_transforms_of_counts_give_the_known_values():
    counts = np.random.default_rng(0).poisson(2, size=(30, 3)).astype(float)
    counts[0], counts[1] = 0, 1
    ranks = [percentileofscore(column[TRAIN_ROWS], column, "mean") / 100 for column in counts.T]
    expected = {"log": np.log1p(counts), "asinh": np.arcsinh(counts), "ranks": np.transpose(ranks)}
    for transform, values in expected.items():
        actual = undo_scaling(preprocess_values(counts, transform=transform))
        assert actual == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize("imputation", ["median", "mean"])
def test_fit_transform_agrees_with_a_scikit_learn_pipeline(imputation):
    values = make_incomplete_values()
    reference = make_pipeline(SimpleImputer(strategy=imputation), StandardScaler())
    expected = reference.fit(values[TRAIN_ROWS]).transform(values)
    actual = preprocess_values(values, imputation=imputation).columns.T
    assert actual == pytest.approx(expected, abs=1e-5)


def test_a_nominal_feature_gets_a_column_per_training_level():
    values = np.c_[np.arange(30) % 3, np.arange(30) % 2, np.arange(30)].astype(float)
    values[28, 0], values[29, 0] = np.nan, 3
    result = preprocess_values(values, {0: tuple("abcd"), 1: ("no", "yes")})
    assert result.column_starts.tolist() == [0, 3, 4, 5]
    expected = (values[:, :1] == [0, 1, 2]).astype(float)
    expected[28] = 7 / 20, 7 / 20, 6 / 20
    assert undo_scaling(result)[:, :3] == pytest.approx(expected, abs=1e-6)


def test_mostly_missing_and_near_constant_features_are_unusable():
    values = make_planted_data(n_samples=30, n_features=4)[0]
    values[:11, 0], values[:19, 1], values[10:, 2] = np.nan, 5, np.nan
    assert preprocess_values(values).is_usable.all()
    result = preprocess_values(values, max_missing_share=0.5, max_constant_share=0.9)
    assert result.is_usable.tolist() == [False, False, True, True]


@pytest.mark.parametrize("factor", [1e-200, 1e200])
def test_columns_are_scale_invariant(factor):
    values = make_incomplete_values()
    expected = preprocess_values(values).columns
    assert preprocess_values(values * factor).columns == pytest.approx(expected, abs=1e-5)
