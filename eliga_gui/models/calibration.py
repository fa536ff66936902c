"""Probabilities from a classifier's logits: one slope, and an intercept per class."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import log_softmax, softmax

from eliga_gui.core.records import Bools, Floats, Ints
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE

# The slope times the logits' standard deviation has a gamma prior with this shape and rate. The
# shape keeps it positive, and the rate keeps it finite where the classes are separated.
SLOPE_PRIOR_SHAPE, SLOPE_PRIOR_RATE = 1.5, 0.4
# A normal variable's variance is about this many times the median of its square.
MAX_VARIANCE_PER_MEDIAN = 2.2
# A class without rows counts as this many, so that its intercept is finite.
ABSENT_CLASS_WEIGHT = 1e-3
MAX_NEWTON_ITERATIONS, MAX_STEP_HALVINGS = 100, 40
_NEWTON_TOLERANCE = 1e-12


@dataclass(frozen=True)
class Calibrator:
    """Probabilities are softmax(slope * logits + intercepts)."""

    slope: float
    # Shape (n_classes,).
    intercepts: Floats

    def compute_probabilities(self, logits: Floats) -> Floats:
        """Map `logits`, shape (n_rows, n_classes), to probabilities of the same shape."""
        return np.asarray(softmax(self.slope * logits + self.intercepts, axis=1))


def fit_calibrator(
    logits: Floats, y_true: Ints, sample_weight: Floats, uses_prior: bool = True
) -> Calibrator:
    """Return the calibrator of highest likelihood for `y_true`, or with `uses_prior`, posterior.

    The mean probability of each class is its fraction of `sample_weight`, which counts rows.
    """
    n_classes = logits.shape[1]
    class_totals = np.maximum(np.bincount(y_true, sample_weight, n_classes), ABSENT_CLASS_WEIGHT)
    intercepts = np.log(class_totals / class_totals.sum())
    logits = logits - logits.max(axis=1, keepdims=True)
    is_absent = logits < ABSENT_CLASS_SCORE / 2
    weights = sample_weight * ~is_absent[np.arange(len(y_true)), y_true]
    logits = np.where(is_absent, 0, logits)
    if not weights.any() or not (spread := _compute_spread(logits, weights)):
        return Calibrator(1.0, intercepts - logits[:1].sum(axis=0))
    likelihood = _Likelihood(logits / spread, is_absent, y_true, weights, uses_prior)
    # Starting at a low slope keeps extreme logits from saturating the probabilities.
    parameters = np.append(1 / np.abs(likelihood.logits).max(), intercepts)
    value = likelihood.evaluate(parameters)
    for _ in range(MAX_NEWTON_ITERATIONS):
        gradient, information = likelihood.differentiate(parameters)
        step = np.linalg.lstsq(information, gradient)[0]
        if gradient @ step < _NEWTON_TOLERANCE:
            break
        for _ in range(MAX_STEP_HALVINGS):
            if (new_value := likelihood.evaluate(parameters + step)) >= value:
                parameters, value = parameters + step, new_value
                break
            step /= 2
        else:
            break
    return Calibrator(float(parameters[0] / spread), parameters[1:])


def _compute_spread(logits: Floats, weights: Floats) -> float:
    """Return the standard deviation of the difference between two classes' `logits`.

    Their median size bounds it, since one outlier or one small fold can give extreme logits.
    """
    centered = logits - logits.mean(axis=1, keepdims=True)
    if not np.ptp(centered[weights > 0], axis=0).any():
        return 0.0
    median = np.median(np.square(centered[weights > 0]).sum(axis=1))
    centered -= np.average(centered, axis=0, weights=weights)
    variance = np.average(np.square(centered).sum(axis=1), weights=weights)
    variance = min(variance, MAX_VARIANCE_PER_MEDIAN * median or variance)
    return float(np.sqrt(2 * variance / (logits.shape[1] - 1)))


@dataclass(frozen=True)
class _Likelihood:
    """The concave objective of `fit_calibrator`. Parameters are the slope and the intercepts."""

    logits: Floats
    is_absent: Bools
    y_true: Ints
    weights: Floats
    uses_prior: bool

    def evaluate(self, parameters: Floats) -> float:
        """Return the log-likelihood, plus the log-prior if `uses_prior`."""
        slope, (rows,) = parameters[0], self.weights.nonzero()
        if self.uses_prior and slope <= 0:
            return -np.inf
        log_probabilities = self._compute_log_probabilities(parameters)
        value = self.weights[rows] @ log_probabilities[rows, self.y_true[rows]]
        if self.uses_prior:
            value += (SLOPE_PRIOR_SHAPE - 1) * np.log(slope) - SLOPE_PRIOR_RATE * slope
        return float(value)

    def differentiate(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the gradient and the negative Hessian of `evaluate`."""
        probabilities = np.exp(self._compute_log_probabilities(parameters))
        weighted = probabilities * self.weights[:, None]
        deviations = self.logits - np.vecdot(probabilities, self.logits)[:, None]
        gradient = np.append(
            self.weights @ deviations[np.arange(len(self.y_true)), self.y_true],
            np.bincount(self.y_true, self.weights, weighted.shape[1]) - weighted.sum(axis=0),
        )
        information = np.empty((len(parameters),) * 2)
        information[0, 0] = (weighted * np.square(deviations)).sum()
        information[0, 1:] = information[1:, 0] = (weighted * deviations).sum(axis=0)
        information[1:, 1:] = np.diag(weighted.sum(axis=0)) - weighted.T @ probabilities
        if self.uses_prior:
            gradient[0] += (SLOPE_PRIOR_SHAPE - 1) / parameters[0] - SLOPE_PRIOR_RATE
            information[0, 0] += (SLOPE_PRIOR_SHAPE - 1) / parameters[0] ** 2
        return gradient, information

    def _compute_log_probabilities(self, parameters: Floats) -> Floats:
        values = np.where(self.is_absent, -np.inf, parameters[0] * self.logits + parameters[1:])
        return np.asarray(log_softmax(values, axis=1))
