"""Testing a run's subset of every size on the run's test rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset
from eliga_gui.data.preprocessing import Preprocessor
from eliga_gui.data.subsets import concatenate_ranges
from eliga_gui.models.calibration import Calibrator
from eliga_gui.models.fitted import FittedModel, fit_estimator
from eliga_gui.search.problem import SizeCurvePoint
from eliga_gui.stats.resampling import TestSetPredictions
from eliga_gui.study.model_spec import ModelSpec
from eliga_gui.study.prediction import score_predictions

# Each size stores its own predictions, so a taller data set is sampled down to about this many
# rows. A smaller stratum keeps at least that many.
MAX_TESTED_ROWS, MIN_STRATUM_ROWS = 20_000, 2000


def sample_tested_rows(dataset: Dataset, rows: Ints) -> Ints:
    """Return those of the test `rows` on which sizes are compared; all, unless the data is tall."""
    if len(rows) <= MIN_STRATUM_ROWS:
        return rows
    strata = dataset.target.get_strata()
    fractions = np.maximum(
        MAX_TESTED_ROWS / dataset.n_samples, MIN_STRATUM_ROWS / np.bincount(strata)[strata[rows]]
    )
    # All runs draw the same numbers, so repetitions test the same rows.
    sampled = rows[np.random.default_rng(0).random(dataset.n_samples)[rows] < fractions]
    return sampled if len(sampled) else rows


def score_curve_points(
    model: ModelSpec,
    curve: Sequence[SizeCurvePoint],
    rows: Ints,
    test_weights: Floats,
    estimator: object,
) -> dict[int, TestSetPredictions]:
    """Return, by size, the predictions for `rows` of `model` with the features of each point.

    Features are preprocessed independently of each other, so that is done once for all sizes.
    """
    dataset, options, train_rows = model.dataset, model.options, model.training_rows
    features = np.unique(np.concatenate([point.features for point in curve]))
    inputs = replace(model, features=features).inputs
    preprocessor = Preprocessor(dataset, options, train_rows, inputs).fit()
    train_columns = preprocessor.transform_rows(dataset, train_rows)
    test_columns = preprocessor.transform_rows(dataset, rows)
    train_target, test_target = dataset.target.take_rows(train_rows), dataset.target.take_rows(rows)
    train_weights = dataset.get_training_weight(train_rows, options.adjust_batches)
    covariates = np.arange(len(features), len(inputs))
    identity = Calibrator(1.0, np.zeros(dataset.target.n_classes))
    tests = {}
    for point in curve:
        indices = np.append(features.searchsorted(point.features), covariates)
        columns, _ = concatenate_ranges(preprocessor.column_starts, indices)
        fitted = fit_estimator(
            options, train_columns[columns], train_target, train_weights, estimator
        )
        sized = FittedModel(preprocessor, fitted, dataset, train_rows, identity)
        if point.out_of_fold_scores is not None:
            sized = sized.calibrate(point.out_of_fold_scores)
        prediction = sized.predict_columns(test_columns[columns])
        tests[len(point.features)] = score_predictions(
            rows, test_target, prediction, test_weights, sized.calibration_set
        )
    return tests
