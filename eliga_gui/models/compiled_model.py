"""The base class of the classifiers that train and predict in a compiled kernel."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch, SubsetChanges, Subsets
from eliga_gui.models.algebra import BLOCK_DEPTH
from eliga_gui.models.base import BatchModel, ColumnMatrix
from eliga_gui.models.kernel_inputs import KernelInputs, compute_base_gram, compute_grid_offset
from eliga_gui.models.predictions import BatchPredictions

# The maximum number of Gram matrix entries cached for a base subset in one fold.
MAX_BASE_GRAM_SIZE = 1 << 22
# With fewer columns, computing a Gram matrix is as fast as copying it.
MIN_BASE_COLUMNS = 6
_NO_BASE_GRAM = np.empty((0, 0))
_NO_PARAMETERS = np.empty((0, 0))


class CompiledModel(BatchModel):
    """A classifier whose kernel trains and predicts a batch of subsets in one call."""

    # From this many columns on, the kernel reads only the Gram matrix.
    min_gram_columns = 1

    @abstractmethod
    def run_kernel(
        self,
        inputs: KernelInputs,
        batch: SubsetBatch,
        predictions: BatchPredictions,
        parameters: Floats,
    ) -> None:
        """Train on each subset of `inputs`, which describes `batch`, and fill `predictions`.

        Unless `parameters` is empty, also fill it as `fit_parameters` describes.
        """

    def fit_parameters(self, n_functions: int, n_coefficients: int) -> tuple[Floats, Floats]:
        """Train on all columns and return the decision functions' coefficients and intercepts.

        The kernel stores a row per function: the coefficients, then the intercept. Because it
        shifts the columns, a linear kernel stores as the intercept its decision value for the
        only query row, which is all zeros.
        """
        n_columns, n_rows = self.matrix.columns.shape
        subsets = Subsets.from_iterable([np.arange(n_columns)])
        with_zero_row = ColumnMatrix(np.pad(self.matrix.columns, [(0, 0), (0, 1)]))
        inputs = self._make_inputs(subsets)._replace(
            columns=with_zero_row.columns, query_rows=np.array([n_rows], np.int64)
        )
        predictions = BatchPredictions(
            np.zeros((1, 1), np.int64), np.zeros((1, self.fold_data.n_classes, 1))
        )
        parameters = np.zeros((n_functions, n_coefficients + 1))
        self.run_kernel(inputs, subsets, predictions, parameters)
        return parameters[:, :-1], parameters[:, -1]

    def compute_rounding_offset(self) -> float:
        """Return the `rounding_offset` that the kernel applies when it trains on all columns."""
        n_columns = len(self.matrix.columns)
        if n_columns < self.min_gram_columns:
            return 0.0
        return compute_grid_offset(int(self.matrix.exponents.max()), n_columns)

    def predict_batch(self, subsets: Subsets) -> BatchPredictions:
        return self._predict_inputs(self._make_inputs(subsets), subsets)

    def make_batch_predictor(self, batch: SubsetBatch) -> Callable[[Ints], BatchPredictions]:
        """Update the base subset's Gram matrix for subsets that share its rounding grid."""
        predict_from_scratch = super().make_batch_predictor(batch)
        n_train = len(self.fold_data.train_rows)
        if (
            not isinstance(batch, SubsetChanges)
            or len(batch.base) < max(MIN_BASE_COLUMNS, self.min_gram_columns - 1)
            or n_train * (n_train + len(self.fold_data.query_rows)) > MAX_BASE_GRAM_SIZE
        ):
            return predict_from_scratch
        exponents, sizes = self.matrix.exponents, batch.sizes
        max_exponent, median_size = int(exponents[batch.base].max()), int(np.median(sizes))
        is_on_base_grid = (
            (batch.sum_values((exponents > max_exponent).astype(np.int64)) == 0)
            & (batch.sum_values((exponents == max_exponent).astype(np.int64)) > 0)
            & (np.frexp(sizes)[1] == median_size.bit_length())
            & (sizes >= np.maximum(self.min_gram_columns, batch.changed.sizes))
        )
        if not is_on_base_grid.any():
            return predict_from_scratch
        rounding_offset = compute_grid_offset(max_exponent, median_size)
        base_subset = Subsets(batch.base, np.array([0, len(batch.base)]))
        base_gram = compute_base_gram(
            self._make_inputs(base_subset, rounding_offset=rounding_offset)
        )

        def predict_subsets(subset_indices: Ints) -> BatchPredictions:
            """Predict from the base's Gram matrix where possible, otherwise from scratch."""
            is_updated = is_on_base_grid[subset_indices]
            changes = batch.take_subsets(subset_indices[is_updated])
            inputs = self._make_inputs(
                changes.changed, base_gram, len(batch.base), batch.sign, rounding_offset
            )
            if is_updated.all():
                return self._predict_inputs(inputs, changes)
            predictions = self.allocate_predictions(len(subset_indices))
            labels, scores = predictions
            labels[~is_updated], scores[~is_updated] = predict_from_scratch(
                subset_indices[~is_updated]
            )
            if is_updated.any():
                labels[is_updated], scores[is_updated] = self._predict_inputs(inputs, changes)
            return predictions

        return predict_subsets

    def _make_inputs(
        self,
        subsets: Subsets,
        base_gram: Floats = _NO_BASE_GRAM,
        base_size: int = 0,
        change_sign: int = 1,
        rounding_offset: float = 0.0,
    ) -> KernelInputs:
        """Return the kernel arguments for `subsets`, which may be changes to a base subset."""
        matrix, n_columns = self.matrix, int(subsets.sizes.max(initial=0))
        return KernelInputs(
            matrix.columns,
            matrix.exponents,
            *self.fold_data,
            *subsets,
            n_columns,
            base_gram,
            base_size,
            change_sign,
            rounding_offset,
            np.empty(BLOCK_DEPTH, np.int64),
        )

    def _predict_inputs(self, inputs: KernelInputs, batch: SubsetBatch) -> BatchPredictions:
        predictions = self.allocate_predictions(len(inputs.subset_starts) - 1)
        self.run_kernel(inputs, batch, predictions, _NO_PARAMETERS)
        return predictions
