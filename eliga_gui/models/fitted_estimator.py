"""The interface of a trained classifier, which predicts from its learned parameters."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Floats32
from eliga_gui.models.predictions import Prediction

# The maximum size of an intermediate array in `predict`, which processes rows in blocks.
MAX_BLOCK_VALUES = 1 << 22
# Added to a fraction of votes, since no votes among a few is not a probability of zero.
VOTE_SMOOTHING = 0.05


class LinearFunctions(NamedTuple):
    """The functions `coefficients @ row + intercepts`: (n_functions, n_columns), (n_functions,)."""

    coefficients: Floats
    intercepts: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedEstimator(ABC):
    """A trained classifier of preprocessed columns."""

    # Includes classes without training rows, which are never predicted.
    n_classes: int

    def predict(self, columns: Floats32) -> Prediction:
        """Predict the rows of `columns`, shape (n_columns, n_rows), without training."""
        n_rows, block_rows = columns.shape[1], max(self.max_block_rows, 1)
        prediction = Prediction(np.empty(n_rows, np.int64), np.empty((n_rows, self.n_classes)))
        for start in range(0, n_rows, block_rows):
            block = slice(start, start + block_rows)
            values = columns[:, block].astype(np.float64)
            prediction.labels[block], prediction.scores[block] = self.predict_block(values)
        return prediction

    @property
    def max_block_rows(self) -> int:
        return MAX_BLOCK_VALUES // self.n_classes

    @abstractmethod
    def predict_block(self, columns: Floats) -> Prediction:
        """Predict the rows of `columns`, shape (n_columns, n_rows), all at once."""

    def to_logits(self, scores: Floats) -> Floats:
        """Map `scores` of this kind of model to uncalibrated log-probabilities of the same shape.

        A constant may be added to each row. By default, scores are fractions of votes.
        """
        return compute_smoothed_logarithms(scores, VOTE_SMOOTHING)

    def get_linear_logits(self) -> LinearFunctions | None:
        """Return each class's logit as a function of the columns, or None if it is not linear."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedConstant(FittedEstimator):
    """Gives every row the same `class_scores`, shape (n_classes,)."""

    class_scores: Floats

    def predict_block(self, columns: Floats) -> Prediction:
        scores = np.tile(self.class_scores, (columns.shape[1], 1))
        return Prediction(scores.argmax(axis=1), scores)


def compute_smoothed_logarithms(probabilities: Floats, smoothing: float) -> Floats:
    """Return the logarithms of `probabilities` plus `smoothing`."""
    return np.asarray(np.log(probabilities.clip(0) + smoothing))
