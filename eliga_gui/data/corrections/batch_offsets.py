"""Estimating additive batch offsets and run-order drift, apart from the outcome's effect."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.batches import BatchVariable

# Drift is a polynomial of this degree in the run order.
DRIFT_DEGREE = 3
# Makes the offsets sum to zero, and zero for a batch without training rows. In samples.
OFFSET_RIDGE = 1e-3


@dataclass(frozen=True)
class BatchEncoder:
    """Turns the values of batch variables into regression terms."""

    # For each variable its number of levels, or 0 for a run order.
    level_counts: tuple[int, ...]
    # The lowest and highest training value of each variable, shape (2, n_variables).
    value_ranges: Floats

    def encode_batches(self, batch_values: Floats) -> Floats:
        """Map `batch_values`, shape (n_rows, n_variables), to terms; NaN gives zero terms."""
        terms = []
        for values, n_levels, (low, high) in zip(
            batch_values.T, self.level_counts, self.value_ranges.T, strict=True
        ):
            if n_levels:
                terms.append(values[:, None] == np.arange(n_levels))
            else:
                positions = np.clip(2 * (values - low) / (high - low or 1) - 1, -1, 1)
                # Legendre polynomials average zero over the run.
                polynomials = np.polynomial.legendre.legvander(positions, DRIFT_DEGREE)
                terms.append(np.nan_to_num(polynomials[:, 1:]))
        return np.hstack(terms, dtype=np.float64)


def fit_batch_encoder(variables: tuple[BatchVariable, ...], batch_values: Floats) -> BatchEncoder:
    """Return the encoder of `variables`, whose training values are `batch_values`."""
    value_ranges = np.array([np.fmin.reduce(batch_values), np.fmax.reduce(batch_values)])
    return BatchEncoder(tuple(len(variable.levels) for variable in variables), value_ranges)


def compute_offset_projection(terms: Floats, strata: Ints) -> Floats:
    """Return the matrix, shape (n_rows, n_terms), that maps a feature to its terms' coefficients.

    The coefficients are those of least squares with a mean for each of the outcome's `strata`, so
    that a batch with more cases does not absorb the difference between cases and controls.
    """
    strata = np.unique_inverse(strata).inverse_indices
    membership = np.eye(strata.max() + 1)[strata]
    centered = terms - (membership.T @ terms / membership.sum(axis=0)[:, None])[strata]
    gram = centered.T @ centered + OFFSET_RIDGE * np.eye(terms.shape[1])
    return np.asarray(np.linalg.solve(gram, centered.T).T)
