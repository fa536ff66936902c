"""All that the selection needs to know about a type of outcome."""

from abc import ABC, abstractmethod

import numpy as np

from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.data.training_data import TrainingData

# The factors by which discriminants are multiplied before the softmax; the best one is used.
INVERSE_TEMPERATURES = np.geomspace(1 / 16, 4, 7, dtype=np.float32)
# Smaller exponents would give slow subnormal numbers.
_MIN_EXPONENT = np.float32(-30)


class OutcomeModel(ABC):
    """Working responses to regress the features on, and a smooth loss for held-out rows.

    The coefficients of a feature on `responses` are its "means", and the selection maximizes the
    Mahalanobis distances between them. Classes have one indicator each. A quantity u fits as the
    two responses 1 - u and u, which makes the selection a forward ridge regression.
    """

    # Shape (n_responses, n_rows). The responses of a row sum to 1.
    responses: Floats32
    # The weight of each row in the loss, shape (n_rows,).
    loss_weights: Floats

    @abstractmethod
    def compute_losses(self, discriminants: Floats32, rows: Ints) -> Floats:
        """Return the loss of `rows`, summed with `loss_weights`, shape (n_calibrations, n_sizes).

        `discriminants` has shape (n_sizes, n_responses, len(rows)). A loss per row is in [0, 1].
        """


class ClassOutcomeModel(OutcomeModel):
    """Class indicators, and the class-balanced Brier score."""

    def __init__(self, data: TrainingData) -> None:
        labels = np.unique_inverse(data.target.labels).inverse_indices
        self.responses = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
        self.loss_weights = data.sample_weight / np.bincount(labels, data.sample_weight)[labels]

    def compute_losses(self, discriminants: Floats32, rows: Ints) -> Floats:
        shifted = discriminants - discriminants.max(axis=1, keepdims=True)
        exponents = np.multiply.outer(INVERSE_TEMPERATURES, shifted)
        errors = np.exp(np.maximum(exponents, _MIN_EXPONENT, out=exponents), out=exponents)
        errors /= errors.sum(axis=2, keepdims=True)
        errors -= self.responses[:, rows]
        losses: Floats = np.square(errors, out=errors).sum(axis=2) @ self.loss_weights[rows] / 2
        return losses


def make_outcome_model(data: TrainingData) -> OutcomeModel:
    """Return the outcome model of `data`, whose rows all have a positive weight."""
    return ClassOutcomeModel(data)
