"""Linear discriminant analysis with shrinkage, and its special case, the nearest centroid.

The pooled covariance is shrunk towards a multiple of the identity by oracle approximating shrinkage
(Chen, Wiesel, Eldar and Hero 2010). With more columns than rows, the same discriminants come from
the dual system, which has one unknown per training row.
"""

import math
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    allocate_aligned,
    disable_unrolling,
    fill_array,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch
from eliga_gui.models.algebra import (
    TILE_ROWS,
)
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.compiled_model import CompiledModel
from eliga_gui.models.discriminant_solvers import solve_dual, solve_primal
from eliga_gui.models.fitted_estimator import LinearFunctions
from eliga_gui.models.fitted_linear import FittedLinearEstimator
from eliga_gui.models.kernel_inputs import (
    KernelInputs,
    assign_argmax_labels,
    compute_gram_block,
    gather_columns,
    get_row_layout,
    get_subset_size,
)
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE, BatchPredictions, Prediction


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedLda(FittedLinearEstimator):
    """One discriminant function per class. The functions' prior-weighted mean is zero."""

    def predict_block(self, columns: Floats) -> Prediction:
        discriminants = self.compute_decisions(columns)
        labels, scores = np.empty(columns.shape[1], np.int64), np.empty_like(discriminants)
        _predict_from_discriminants(discriminants, 0, labels, scores)
        return Prediction(labels, scores.T)

    def to_logits(self, scores: Floats) -> Floats:
        return np.minimum(scores, 0)

    def get_linear_logits(self) -> LinearFunctions:
        return LinearFunctions(self.coefficients, self.intercepts)


class LdaModel(CompiledModel):
    """Linear discriminant analysis with a shrunk pooled covariance."""

    # Whether to use the identity as the covariance and ignore the priors.
    is_spherical = False

    def __init__(self, matrix: ColumnMatrix, fold_data: FoldData, options: ModelOptions) -> None:
        super().__init__(matrix, fold_data, options)
        self.min_gram_columns = (
            len(matrix.columns) + 1 if self.is_spherical else len(fold_data.train_rows) + 1
        )
        self._train_labels = fold_data.train_labels
        self._weights = fold_data.sample_weight / fold_data.sample_weight.sum()
        self._priors = np.bincount(self._train_labels, self._weights, fold_data.n_classes)

    def fit(self) -> FittedLda:
        n_classes, has_rows = self.fold_data.n_classes, self._priors > 0
        coefficients, intercepts = self.fit_parameters(n_classes, len(self.matrix.columns))
        # Subtracting one function from all leaves the scores unchanged, and removes the
        # parameters' dependence on the shift in `gather_columns`.
        coefficients[has_rows] -= np.average(coefficients, axis=0, weights=self._priors)
        intercepts[has_rows] -= np.average(intercepts, weights=self._priors)
        return FittedLda(
            n_classes=n_classes,
            coefficients=coefficients,
            intercepts=intercepts,
            rounding_offset=self.compute_rounding_offset(),
        )

    def run_kernel(
        self,
        inputs: KernelInputs,
        batch: SubsetBatch,
        predictions: BatchPredictions,
        parameters: Floats,
    ) -> None:
        _predict_subsets(
            inputs,
            self.is_spherical,
            self._train_labels,
            self._weights,
            self._priors,
            *predictions,
            parameters,
        )


class NearestCentroidModel(LdaModel):
    """Predicts the class with the nearest weighted mean."""

    is_spherical = True


@kernel()
def _predict_subsets(
    inputs: KernelInputs,
    is_spherical: bool,
    train_labels: Ints,
    weights: Floats,
    priors: Floats,
    labels: Ints,
    scores: Floats,
    parameters: Floats,
) -> None:
    """Train on each subset, fill `labels` and `scores` and, if not empty, `parameters`."""
    disable_unrolling()
    n_train, query_start, query_stop = get_row_layout(inputs)
    max_columns = inputs.base_size + inputs.max_subset_size
    system_size = 0 if is_spherical else min(max_columns, n_train) + TILE_ROWS
    x, system = (
        allocate_aligned(inputs.max_subset_size + TILE_ROWS, query_stop),
        allocate_aligned(system_size, system_size),
    )
    gram = allocate_aligned(
        query_start if max_columns > n_train and not is_spherical else 0, query_stop
    )
    centroids, discriminants = (
        allocate_aligned(len(priors), max(inputs.max_subset_size, query_stop)),
        allocate_aligned(len(priors), query_stop),
    )
    scratch = allocate_aligned(2, max(inputs.max_subset_size, query_stop))
    for subset_index in range(len(labels)):
        n_columns = get_subset_size(inputs, subset_index)
        use_gram = n_columns > n_train and not is_spherical
        n_gathered = gather_columns(inputs, subset_index, use_gram, x)
        for label in range(len(priors)):
            fill_array(discriminants[label], query_stop, 0.0)
        if use_gram:
            compute_gram_block(inputs, x, n_gathered, (0, n_train, 0, query_stop), gram)
            solve_dual(
                inputs,
                x,
                gram,
                n_columns,
                train_labels,
                weights,
                priors,
                centroids,
                system,
                scratch,
                discriminants,
                parameters,
            )
        else:
            solve_primal(
                inputs,
                x,
                n_columns,
                is_spherical,
                weights,
                priors,
                centroids,
                system,
                scratch,
                discriminants,
                parameters,
            )
        for label in range(len(priors)):
            log_prior = 0.0 if is_spherical else math.log(priors[label])
            for row in range(query_start, query_stop):
                discriminants[label, row] = (
                    discriminants[label, row] + log_prior if priors[label] else ABSENT_CLASS_SCORE
                )
            if len(parameters):
                parameters[label, n_columns] = discriminants[label, query_start]
        _predict_from_discriminants(
            discriminants, query_start, labels[subset_index], scores[subset_index]
        )


@kernel(no_cfunc_wrapper=True)
def _predict_from_discriminants(
    discriminants: Floats, query_start: int, labels: Ints, scores: Floats
) -> None:
    """Fill `labels`, and `scores` with each class's log-odds against the best other class."""
    assign_argmax_labels(discriminants, query_start, labels)
    for row in range(len(labels)):
        best, runner_up = discriminants[labels[row], query_start + row], ABSENT_CLASS_SCORE
        for label in range(len(discriminants)):
            value = discriminants[label, query_start + row]
            scores[label, row] = value - best
            runner_up = max(runner_up, ABSENT_CLASS_SCORE if label == labels[row] else value)
        scores[labels[row], row] = best - runner_up
