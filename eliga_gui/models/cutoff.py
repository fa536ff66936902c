"""Choosing a probability cut-off by a rule, from predictions that involve no test row."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from eliga_gui.core.records import Floats, Ints, Record

type CutoffRule = Literal["default", "youden", "sensitivity", "specificity"]

# Rates that differ only by rounding error are equal.
_RATE_TOLERANCE = 1e-9


class CalibrationSet(Record):
    """Calibrated out-of-fold predictions for non-test rows."""

    # Shapes (n_predictions,), (n_predictions, n_classes) and (n_predictions,).
    y_true: Ints
    y_probability: Floats
    sample_weight: Floats


@dataclass(frozen=True)
class Cutoff:
    """Predicts the class `label` where its probability is at least `probability`."""

    label: int
    probability: float

    def predict_labels(self, default_labels: Ints, probabilities: Floats) -> Ints:
        """Return the predicted classes. Below the cut-off, `default_labels` stand if they can."""
        others = probabilities.copy()
        others[:, self.label] = -1
        fallback = np.where(default_labels == self.label, others.argmax(axis=1), default_labels)
        return np.where(probabilities[:, self.label] >= self.probability, self.label, fallback)


def choose_cutoff(
    predictions: CalibrationSet, label: int, rule: CutoffRule, required_rate: float
) -> Cutoff | None:
    """Return the cut-off of `rule` for the class `label`, midway between two probabilities.

    None means the classifier's own threshold: the default rule, or `predictions` of one class.
    """
    distinct, inverse = np.unique_inverse(predictions.y_probability[:, label])
    is_positive = predictions.y_true == label
    negative, positive = (
        np.bincount(inverse, predictions.sample_weight * is_member, len(distinct))
        for is_member in (~is_positive, is_positive)
    )
    if rule == "default" or not (negative.any() and positive.any()):
        return None
    # Candidate i calls the distinct probabilities from index i on positive.
    candidates = (np.append(0, distinct) + np.append(distinct, 1)) / 2
    specificity = np.cumulative_sum(negative, include_initial=True) / negative.sum()
    sensitivity = 1 - np.cumulative_sum(positive, include_initial=True) / positive.sum()
    if rule == "youden":
        youden_index = sensitivity + specificity
        best = np.flatnonzero(youden_index >= youden_index.max() - _RATE_TOLERANCE)
        index = best[len(best) // 2]
    else:
        required, other = (
            (sensitivity, specificity) if rule == "sensitivity" else (specificity, sensitivity)
        )
        is_best = required >= required_rate - _RATE_TOLERANCE
        is_best &= other >= other[is_best].max() - _RATE_TOLERANCE
        # More of the required rate is taken where it costs none of the other.
        index = np.where(is_best, required, -1).argmax()
    return Cutoff(label, float(candidates[index]))
