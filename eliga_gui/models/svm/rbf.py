"""The SVM with a Gaussian kernel."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    allocate_aligned,
    disable_unrolling,
    fill_array,
    inner_kernel,
    load_vector,
    select_max,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch, Subsets, concatenate_ranges
from eliga_gui.models.compiled_model import CompiledModel
from eliga_gui.models.fitted_estimator import MAX_BLOCK_VALUES
from eliga_gui.models.kernel_inputs import (
    KernelInputs,
    compute_gram_block,
    compute_squared_norms,
    gather_columns,
    get_row_layout,
    round_to_grid,
)
from eliga_gui.models.predictions import BatchPredictions
from eliga_gui.models.svm.one_vs_one import (
    FittedOneVsOne,
    add_pair_votes,
    add_support_vector_terms,
    allocate_pair_buffers,
    argsort_pairs,
    clear_votes,
    predict_from_votes,
    set_up_pair,
    solve_pair_smo,
)
from eliga_gui.models.svm.smo import DUAL_COEF

# SMO's iteration limit is proportional to the number of rows, with a lower bound.
MAX_ITER_PER_ROW, MIN_ITER_LIMIT = 500, 50_000
# A variance below this fraction of the mean square is rounding error.
MIN_RELATIVE_VARIANCE = 1e-14
# The decimals to which the mantissa of the variance is rounded.
VARIANCE_DECIMALS = 6
# The range reduction of the exponential in `_apply_gaussian_kernel`.
N_SQUARINGS = 6


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedRbfSvm(FittedOneVsOne):
    """Decision values are `dual_coefficients @ kernel(support_vectors, row) + intercepts`."""

    # Shape (n_support_vectors, n_columns), sorted by class.
    support_vectors: Floats
    # Signed alphas, shape (n_pairs, n_support_vectors); zero outside a pair's two classes.
    dual_coefficients: csr_array
    # Shape (n_pairs,).
    intercepts: Floats
    gamma: float
    # Rows are rounded to the grid of the training rows; see `round_to_grid`.
    rounding_offset: float

    @property
    def max_block_rows(self) -> int:
        return min(super().max_block_rows, MAX_BLOCK_VALUES // len(self.support_vectors))

    def compute_decisions(self, columns: Floats) -> Floats:
        # Shifting by a training row avoids cancellation; on the grid, the sums are then exact.
        origin = self.support_vectors[0]
        vectors = self.support_vectors - origin
        columns = round_to_grid(columns, self.rounding_offset) - origin[:, None]
        squared_norms = (vectors**2).sum(axis=1, keepdims=True) + (columns**2).sum(axis=0)
        kernel_values = np.exp(self.gamma * (2 * (vectors @ columns) - squared_norms))
        return np.asarray(self.dual_coefficients @ kernel_values + self.intercepts[:, None])


class RbfSvmModel(CompiledModel):
    """The one-vs-one model of scikit-learn's `SVC(kernel="rbf")`."""

    def fit(self) -> FittedRbfSvm:
        fold_data, pairs, pair_sizes = self.fold_data, self._pairs[:, :2], self._pairs[:, 2]
        padded_coefficients, intercepts = self.fit_parameters(len(pairs), int(pair_sizes.max()))
        # Row p of `padded_coefficients` covers the training rows of pair p's two classes.
        is_pair_row = np.arange(pair_sizes.max()) < pair_sizes[:, None]
        train_indices, class_starts = concatenate_ranges(fold_data.class_bounds, pairs.ravel())
        dual_coefficients = csr_array(
            (padded_coefficients[is_pair_row], train_indices, class_starts[::2].copy()),
            shape=(len(pairs), len(fold_data.train_rows)),
        )
        dual_coefficients.eliminate_zeros()
        support_indices, order = np.unique(dual_coefficients.indices), argsort_pairs(pairs)
        support_vectors = self.matrix.columns.T[fold_data.train_rows[support_indices]]
        all_columns = Subsets.from_iterable([np.arange(len(self.matrix.columns))])
        rounding_offset = self.compute_rounding_offset()
        return FittedRbfSvm(
            n_classes=fold_data.n_classes,
            class_pairs=pairs[order],
            class_sizes=fold_data.class_sizes,
            support_vectors=round_to_grid(support_vectors.astype(np.float64), rounding_offset),
            dual_coefficients=dual_coefficients[order][:, support_indices],
            intercepts=intercepts[order],
            gamma=float(self._compute_gammas(all_columns)[0]),
            rounding_offset=rounding_offset,
        )

    def run_kernel(
        self,
        inputs: KernelInputs,
        batch: SubsetBatch,
        predictions: BatchPredictions,
        parameters: Floats,
    ) -> None:
        cost, gammas = float(self.options.svm_c), self._compute_gammas(batch)
        _predict_subsets(inputs, cost, gammas, self._pairs, *predictions, parameters)

    @cached_property
    def _pairs(self) -> Ints:
        return self.fold_data.class_pairs

    def _compute_gammas(self, batch: SubsetBatch) -> Floats:
        """Return each subset's gamma: `rbf_gamma / (n_columns * variance of its values)`."""
        means, mean_squares = self._moments
        square_sums = batch.sum_values(mean_squares)
        total_variance = square_sums - batch.sum_values(means) ** 2 / batch.sizes
        # Rounding makes gamma independent of the summation order.
        fraction, exponent = np.frexp(
            np.where(total_variance > MIN_RELATIVE_VARIANCE * square_sums, total_variance, 1.0)
        )
        return self.options.rbf_gamma / np.ldexp(np.round(fraction, VARIANCE_DECIMALS), exponent)

    @cached_property
    def _moments(self) -> tuple[Floats, Floats]:
        """The mean and mean square of each column's training values."""
        means, variances = np.empty((2, len(self.matrix.columns)))
        _compute_column_moments(self.matrix.columns, self.fold_data.train_rows, means, variances)
        offsets = self.matrix.offsets
        means += offsets - np.median(offsets)
        return means, variances + means**2


@kernel()
def _compute_column_moments(
    columns: NDArray[np.float32], rows: Ints, means: Floats, variances: Floats
) -> None:
    """Fill `means` and `variances` with those of each column over `rows`."""
    for column in range(len(columns)):
        origin = np.float64(columns[column, rows[0]])
        total = square_total = 0.0
        for row in rows:
            value = columns[column, row] - origin
            total += value
            square_total += value * value
        means[column] = origin + total / len(rows)
        variances[column] = (square_total - total * total / len(rows)) / len(rows)


@kernel()
def _predict_subsets(
    inputs: KernelInputs,
    cost: float,
    gammas: Floats,
    pairs: Ints,
    labels: Ints,
    scores: Floats,
    parameters: Floats,
) -> None:
    """Train on each subset, fill `labels` and `scores` and, if not empty, `parameters`."""
    disable_unrolling()
    n_train, query_start, query_stop = get_row_layout(inputs)
    n_classes = len(inputs.class_bounds) - 1
    x, gram = (
        allocate_aligned(inputs.max_subset_size, query_stop),
        allocate_aligned(query_start, query_stop),
    )
    vectors, pair_gram = allocate_pair_buffers(n_train, pairs[0, 2], True)
    votes, margins = (
        allocate_aligned(n_classes, query_stop - query_start),
        allocate_aligned(n_classes, query_stop - query_start),
    )
    norms, decisions = allocate_aligned(1, query_stop)[0], allocate_aligned(1, query_stop)[0]
    query_decisions, n_query = decisions[query_start:], len(inputs.query_rows)
    for subset_index in range(len(labels)):
        n_columns = gather_columns(inputs, subset_index, True, x)
        compute_gram_block(inputs, x, n_columns, (0, n_train, 0, query_stop), gram)
        compute_squared_norms(inputs, x, n_columns, norms)
        _apply_gaussian_kernel(gram, norms, n_train, query_stop, gammas[subset_index])
        clear_votes(inputs.class_bounds, n_query, votes, margins)
        for pair_index in range(len(pairs)):
            first, second, n_rows = pairs[pair_index, 0], pairs[pair_index, 1], pairs[pair_index, 2]
            pair = set_up_pair(inputs, first, second, cost, vectors)
            _, bias = solve_pair_smo(
                gram, pair, pair_gram, vectors, max(MAX_ITER_PER_ROW * n_rows, MIN_ITER_LIMIT)
            )
            fill_array(query_decisions, query_stop + SIMD_WIDTH - query_start, 0.0)
            add_support_vector_terms(inputs, gram, pair, vectors, decisions)
            add_pair_votes(query_decisions, n_query, bias, first, second, votes, margins)
            if len(parameters):
                for row in range(n_rows):
                    parameters[pair_index, row] = vectors[DUAL_COEF, row]
                parameters[pair_index, -1] = bias
        predict_from_votes(votes, margins, labels[subset_index], scores[subset_index])


@inner_kernel
def _apply_gaussian_kernel(
    gram: Floats, norms: Floats, n_train: int, query_stop: int, gamma: float
) -> None:
    """Replace each dot product in `gram` with exp(-gamma * squared distance).

    exp(t) is the Taylor series of exp(t / 64), squared six times; the error is about 1e-12.
    """
    for row in range(n_train):
        row_norm = norms[row]
        for offset in range(0, query_stop, SIMD_WIDTH):
            t = select_max(
                (2.0 * load_vector(gram, row, offset) - row_norm - load_vector(norms, offset))
                * (gamma / (1 << N_SQUARINGS)),
                -1.0,
            )
            tail = 1 / 24 + t * (1 / 120 + t * (1 / 720 + t * (1 / 5040)))
            value = 1.0 + t * (1.0 + t * (1 / 2 + t * (1 / 6 + t * tail)))
            for _ in range(N_SQUARINGS):
                value *= value
            store_vector(value, gram, row, offset)
