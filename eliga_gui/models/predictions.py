"""What models return. Scores are higher for a likelier class, but not always probabilities."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints, Record

# The score, or the logit, of a class without training rows.
ABSENT_CLASS_SCORE = -1e30


class Prediction(NamedTuple):
    """One model's class indices, shape (n_rows,), and scores, shape (n_rows, n_classes)."""

    labels: Ints
    scores: Floats


class CalibratedPrediction(NamedTuple):
    """A Prediction with probabilities, which have the shape of `scores`."""

    labels: Ints
    scores: Floats
    probabilities: Floats

    def take_rows(self, rows: Ints) -> CalibratedPrediction:
        """Return the predictions at the indices `rows`."""
        return CalibratedPrediction(self.labels[rows], self.scores[rows], self.probabilities[rows])


class OutOfFoldScores(Record):
    """Scores of non-test rows, each from a model that was not trained on it."""

    # Shapes (n_predictions,), (n_predictions, n_classes) and (n_predictions,).
    y_true: Ints
    y_score: Floats32
    sample_weight: Floats


class BatchPredictions(NamedTuple):
    """Class indices, shape (n_subsets, n_rows), and scores, (n_subsets, n_classes, n_rows)."""

    labels: Ints
    scores: Floats

    @classmethod
    def from_folds(cls, folds: Sequence[BatchPredictions]) -> Self:
        """Concatenate the rows of `folds`, which predict with the same subsets."""
        return cls(*(np.concatenate(arrays, axis=-1) for arrays in zip(*folds, strict=True)))
