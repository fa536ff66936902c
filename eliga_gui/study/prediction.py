"""Scoring a model's predictions for rows that it was not trained on."""

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.target import Target
from eliga_gui.models.cutoff import CalibrationSet
from eliga_gui.models.predictions import CalibratedPrediction, Prediction
from eliga_gui.scoring.metrics import get_headline_metric
from eliga_gui.stats.resampling import TestSetPredictions


def score_predictions(
    rows: Ints,
    target: Target,
    prediction: CalibratedPrediction,
    sample_weight: Floats,
    calibration_set: CalibrationSet | None = None,
) -> TestSetPredictions:
    """Return the record of `prediction` for `rows`, whose true outcomes are `target`.

    Its probabilities are kept only with the `calibration_set` that they were fitted to.
    """
    scored = Prediction(prediction.labels, prediction.scores)
    return TestSetPredictions(
        rows=rows,
        y_true=target.y,
        y_pred=prediction.labels,
        y_score=prediction.scores,
        score=get_headline_metric(target).score(target.y, scored, sample_weight),
        accuracy=float(np.average(prediction.labels == target.y, weights=sample_weight)),
        y_probability=prediction.probabilities if calibration_set else None,
        calibration_set=calibration_set,
    )
