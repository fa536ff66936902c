"""The decision functions of the fitted linear classifiers."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Floats
from eliga_gui.models.fitted_estimator import FittedEstimator
from eliga_gui.models.kernel_inputs import round_to_grid


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedLinearEstimator(FittedEstimator):
    """A classifier whose decision values are `coefficients @ row + intercepts`."""

    # Shapes (n_functions, n_columns) and (n_functions,).
    coefficients: Floats
    intercepts: Floats
    # Rows are rounded to the grid of the training rows; see `round_to_grid`.
    rounding_offset: float

    def compute_decisions(self, columns: Floats) -> Floats:
        """Return the decision values, shape (n_functions, n_rows)."""
        decisions = np.repeat(self.intercepts[:, None], columns.shape[1], axis=1)
        # Not a matrix product: BLAS rounding depends on a row's index, which would give equal
        # rows unequal scores and so change the ties of a ROC curve.
        for coefficients, values in zip(self.coefficients.T, columns, strict=True):
            decisions += coefficients[:, None] * round_to_grid(values, self.rounding_offset)
        return decisions
