"""The model's JSON, evaluated as the manual describes it, without any code of the package."""

import json
import math
import statistics

import numpy as np
import pytest

from eliga_gui.data.batches import BatchVariable
from eliga_gui.data.censoring import (
    ABOVE_DETECTION,
    BELOW_DETECTION,
    is_above_detection,
    is_below_detection,
)
from eliga_gui.study.model_json import make_model_json
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.options import from_preset
from tests.planted import make_planted_data, to_batch_variable, to_dataset

N_TRAINING_ROWS = 90


def normalize_value(normalization, sample, name):
    """Return the value of `name` without the factor of `sample`."""
    value, method = sample[name], normalization["method"]
    numbers = {key: x for key, x in sample.items() if isinstance(x, float)}
    if "profile" in normalization:
        pairs = [(numbers[k], x) for k, x in normalization["profile"].items() if k in numbers]
        if method == "median-center":
            return value - statistics.median(a - b for a, b in pairs)
        return value / math.exp(statistics.median(math.log(a / b) for a, b in pairs if a > 0))
    values = [numbers.get(key, 0) for key in normalization["features"]]
    if method == "clr":
        logarithms = [math.log(max(x, normalization["pseudocount"])) for x in [value, *values]]
        return logarithms[0] - statistics.mean(logarithms[1:])
    return value * normalization["total"] / sum(values)


def prepare_value(document, sample, name):
    """Return the number that the coefficient of `name` multiplies."""
    fill_keys = {None: "fill_values", "<": "below_detection_values", ">": "above_range_values"}
    if (value := sample[name]) in fill_keys:
        value = document[fill_keys[value]][name]
    else:
        if name in document.get("normalization", {}).get("applies_to", ()):
            value = normalize_value(document["normalization"], sample, name)
        low, high = document["limits"].get(name, (value, value))
        value = min(max(value, low), high)
    match document.get("transforms", {}).get(name):
        case "log":
            return math.log(value + document.get("log_shifts", {}).get(name, 0))
        case "asinh":
            return math.asinh(value)
    return value


def evaluate_function(document, function, sample):
    """Return the intercept plus the terms of `function` for `sample`."""
    total = function["intercept"]
    for name, coefficient in function["coefficients"].items():
        total += coefficient * prepare_value(document, sample, name)
    for name, terms in function.get("level_terms", {}).items():
        total += terms.get(sample[name], function["missing_level_terms"][name])
    for name, terms in function.get("batch_terms", {}).items():
        total += terms.get(sample[name], 0)
    for name, drift in function.get("drift_terms", {}).items():
        if sample[name] is not None:
            low, high = drift["limits"]
            position = 2 * (min(max(sample[name], low), high) - low) / (high - low) - 1
            total += sum(c * position**power for power, c in enumerate(drift["coefficients"]))
    return total


def predict_sample(document, sample):
    """Return the predicted class of `sample`, and the probabilities in the order of `classes`."""
    classes, positive = document["classes"], document["positive_class"]
    functions = document.get("log_odds", {positive: document})
    odds = [
        math.exp(evaluate_function(document, functions[name], sample)) if name in functions else 1
        for name in classes
    ]
    probabilities = dict(zip(classes, np.divide(odds, sum(odds)), strict=True))
    if "cutoff" in document:
        is_positive = probabilities[positive] >= document["cutoff"]
        predicted = positive if is_positive else document["reference_class"]
    elif "votes" in document:
        votes = [
            f["classes"][evaluate_function(document, f, sample) <= 0] for f in document["votes"]
        ]
        predicted = max(classes, key=votes.count)
    else:
        predicted = max(classes, key=lambda c: probabilities[c] / document["class_thresholds"][c])
    return predicted, list(probabilities.values())


def read_sample(dataset, row):
    """Return the cells and batches of `row` by name: a number, a level, None, "<" or ">"."""
    values = dataset.values[row]
    columns = [
        (n, dataset.categories.get(i), values[i]) for i, n in enumerate(dataset.feature_names)
    ]
    columns += [(batch.name, batch.levels, batch.values[row]) for batch in dataset.batches]
    sample = {
        name: None if np.isnan(value) else levels[int(value)] if levels else float(value)
        for name, levels, value in columns
    }
    for mark, is_marked in (("<", is_below_detection(values)), (">", is_above_detection(values))):
        sample |= {dataset.feature_names[index]: mark for index in np.flatnonzero(is_marked)}
    return sample


def make_awkward_dataset(n_classes):
    """Return intensities with dilution, gaps, zeros, levels, covariates, batches and drift."""
    rng = np.random.default_rng(0)
    values, labels = make_planted_data(130, 40, n_classes=n_classes)
    batches = rng.integers(3, size=130)
    values = np.exp(values / 2 + 3 + rng.normal(size=(130, 1)) + batches[:, None] / 5)
    values[N_TRAINING_ROWS::3, :3] *= [1e3, 1e-3, 10]
    values[::7, 2], values[:, 6] = 0, 5
    values[:, 3], values[:, 4] = rng.integers(4, size=130), rng.integers(2, size=130)
    values[:N_TRAINING_ROWS, 3] = values[:N_TRAINING_ROWS, 3].clip(1)
    values[:, 5] = rng.normal(50, 10, 130) + 5 * labels
    values[:, :6][rng.random((130, 6)) < 0.05] = np.nan
    values[::11, 0], values[::13, 1] = BELOW_DETECTION, ABOVE_DETECTION
    run_order = rng.permutation(130).astype(float)
    plate = to_batch_variable(batches)
    run_order[-1] = plate.values[-2] = np.nan
    return to_dataset(
        values,
        labels,
        categories={3: ("a", "b", "c", "d"), 4: ("f", "m")},
        covariates=(4, 5),
        batches=(plate, BatchVariable(name="order", values=run_order)),
    )


def make_spec(dataset, features=(0, 1, 2, 3, 6), **options):
    options = from_preset(**{"classifier": "lda", "transform": "none"} | options)
    rows, groups = np.arange(N_TRAINING_ROWS), np.arange(dataset.n_samples)
    return ModelSpec(dataset, np.array(features), options, rows, groups)


def make_document(spec):
    return json.loads(json.dumps(make_model_json(spec), allow_nan=False))


@pytest.mark.parametrize(
    ("n_classes", "options"),
    [
        (2, {}),
        (2, {"transform": "log", "positive_class": "c0", "cutoff_rule": "sensitivity"}),
        (2, {"classifier": "linear-svm", "transform": "asinh", "normalization": "total"}),
        (2, {"classifier": "logistic", "normalization": "clr", "scaling": "pareto"}),
        (2, {"normalization": "median-center", "limit_outliers": False, "transform": "log"}),
        (2, {"normalization": "reference", "reference_feature": "f9", "imputation": "zero"}),
        (2, {"normalization": "none", "adjust_batches": False, "balance_classes": False}),
        (3, {"transform": "log", "normalization": "median-of-ratios"}),
        (3, {"classifier": "logistic", "positive_class": "c0"}),
        (4, {"classifier": "linear-svm", "transform": "log"}),
    ],
)
def test_document_gives_the_predictions_of_the_model(n_classes, options):
    dataset = make_awkward_dataset(n_classes)
    spec = make_spec(dataset, **options)
    document, expected = make_document(spec), spec.fitted.predict_rows(dataset, np.arange(130))
    actual = [predict_sample(document, read_sample(dataset, row)) for row in range(130)]
    np.testing.assert_allclose([p for _, p in actual], expected.probabilities, atol=1e-6)
    assert [name for name, _ in actual] == [f"c{label}" for label in expected.labels]


def test_plain_document_needs_only_intercept_coefficients_and_limits():
    values, labels = make_planted_data()
    spec = make_spec(to_dataset(values, labels), (0, 1))
    document, samples = make_document(spec), 3 * values[:, :2]
    clipped = samples.clip(*np.transpose(list(document["limits"].values())))
    log_odds = document["intercept"] + clipped @ list(document["coefficients"].values())
    expected = spec.fitted.predict(samples).probabilities[:, 1]
    np.testing.assert_allclose(1 / (1 + np.exp(-log_odds)), expected, atol=1e-6)


def test_odds_ratios_are_the_change_in_the_predicted_odds():
    dataset = make_awkward_dataset(2)
    options = {"normalization": "none", "adjust_batches": False, "limit_outliers": False}
    spec = make_spec(dataset, (1, 3), transform="log", imputation="median", **options)
    ratios = {(r["feature"], r["level"]): r for r in make_document(spec)["odds_ratios"]}
    assert list(ratios) == [("f1", None), ("f3", "c"), ("f3", "d"), ("f4", "m"), ("f5", None)]
    deviation = np.log(np.nan_to_num(ages := dataset.values[:90, 5], nan=np.nanmedian(ages))).std()
    samples = np.array([[20, 1, 0, 50.0]] * 5)
    samples[1, 0], samples[2, 0], samples[3, 1] = 40, 20 * np.e, 3
    samples[4, 3] *= np.exp(deviation)
    probabilities = spec.fitted.predict(samples).probabilities
    odds = probabilities[:, 1] / probabilities[:, 0]
    actual = [
        *(ratios["f1", None]["per_doubling"], ratios["f1", None]["per_unit"]),
        *(ratios["f3", "d"]["per_unit"], ratios["f5", None]["per_sd"]),
    ]
    np.testing.assert_allclose(actual, odds[1:] / odds[0], rtol=1e-5)


@pytest.mark.parametrize(
    "options", [{"transform": "ranks"}, {"classifier": "rbf-svm"}, {"classifier": "knn"}]
)
def test_ranked_and_curved_models_state_no_formula(options):
    document = make_document(make_spec(make_awkward_dataset(2), **options))
    assert not document["has_formula"] and 0 < document["cutoff"] < 1
    assert not document.keys() & {"intercept", "coefficients", "odds_ratios"}
    assert document["features"] == ["f0", "f1", "f2", "f3", "f6"]


def test_random_fill_values_are_not_stated_as_numbers():
    values, labels = make_planted_data(90, 60)
    values[np.random.default_rng(0).random(values.shape) < 0.3 * labels[:, None]] = np.nan
    document = make_document(make_spec(to_dataset(values, labels), (0, 1)))
    assert document["randomly_filled"] == ["f0", "f1"] and "fill_values" not in document
