"""The linear SVM: interior-point solvers for few columns, SMO on the Gram matrix for many."""

import math
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    allocate_aligned,
    disable_unrolling,
    fill_array,
    inner_kernel,
    load_vector,
    store_vector,
)
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch
from eliga_gui.models.algebra import add_scaled_rows
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.compiled_model import CompiledModel
from eliga_gui.models.fitted_estimator import LinearFunctions
from eliga_gui.models.fitted_linear import FittedLinearEstimator
from eliga_gui.models.kernel_inputs import (
    KernelInputs,
    compute_gram_block,
    gather_columns,
    get_row_layout,
    get_subset_size,
)
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import ABSENT_CLASS_SCORE, BatchPredictions
from eliga_gui.models.svm.active_set import allocate_workspace
from eliga_gui.models.svm.interior_point import solve_interior_point
from eliga_gui.models.svm.newton_step import COEF
from eliga_gui.models.svm.one_vs_one import (
    FittedOneVsOne,
    PairRows,
    add_pair_votes,
    add_support_vector_terms,
    allocate_pair_buffers,
    argsort_pairs,
    clear_votes,
    copy_pair_values,
    predict_from_votes,
    set_up_pair,
    solve_pair_smo,
)
from eliga_gui.models.svm.simd_pairs import (
    MAX_SIMD_COLUMNS,
    MAX_SIMD_ROWS,
    allocate_simd_buffers,
    extract_lane_solution,
    solve_simd_pairs,
)
from eliga_gui.models.svm.smo import DIAGONAL, DUAL_COEF, SIGNS, UPPER_BOUNDS

# With more training rows, the Gram matrix is used only if the columns need comparable memory.
MAX_SMALL_GRAM_ROWS = 2000
# The SIMD solver is used only if the class pairs fill three quarters of the lanes.
MIN_SIMD_PAIRS = SIMD_WIDTH * 3 // 4
# The constant and linear terms of `_get_smo_max_iter`.
SMO_BASE_ITER, SMO_ITER_PER_RANK = 100, 10
# A pivot below this fraction of the largest one ends the factorization of the Gram matrix.
RANK_TOLERANCE = 1e-13


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedLinearSvm(FittedLinearEstimator, FittedOneVsOne):
    """A row of `coefficients` and an intercept for each row of `class_pairs`."""

    def get_linear_logits(self) -> LinearFunctions:
        first, second = self.class_pairs.T[:, None] == np.arange(self.n_classes)[:, None]
        signs = first.astype(np.float64) - second
        intercepts = np.where(self.class_sizes > 0, signs @ self.intercepts, ABSENT_CLASS_SCORE)
        return LinearFunctions(signs @ self.coefficients, intercepts)


class LinearSvmModel(CompiledModel):
    """The one-vs-one model of scikit-learn's `SVC(kernel="linear")`."""

    def __init__(self, matrix: ColumnMatrix, fold_data: FoldData, options: ModelOptions) -> None:
        super().__init__(matrix, fold_data, options)
        self._pairs, n_train = fold_data.class_pairs, len(fold_data.train_rows)
        # With half as many columns as rows, classes are separable and SMO converges fast.
        typical_rows = self._pairs[:, 2].mean() if n_train <= MAX_SMALL_GRAM_ROWS else n_train
        self.min_gram_columns = int(typical_rows // 2)
        # Subsets with fewer columns than this are solved with one class pair per SIMD lane.
        self._simd_column_limit = 0
        if len(self._pairs) >= MIN_SIMD_PAIRS and self._pairs[0, 2] <= MAX_SIMD_ROWS:
            # With the SIMD solver available, switch to SMO at 1.5 times as many columns.
            self.min_gram_columns = max(self.min_gram_columns * 3 // 2, MAX_SIMD_COLUMNS // 2)
            self._simd_column_limit = min(self.min_gram_columns, MAX_SIMD_COLUMNS)

    def fit(self) -> FittedLinearSvm:
        coefficients, intercepts = self.fit_parameters(len(self._pairs), len(self.matrix.columns))
        order = argsort_pairs(self._pairs)
        return FittedLinearSvm(
            n_classes=self.fold_data.n_classes,
            class_pairs=self._pairs[order, :2],
            class_sizes=self.fold_data.class_sizes,
            coefficients=coefficients[order],
            intercepts=intercepts[order],
            rounding_offset=self.compute_rounding_offset(),
        )

    def run_kernel(
        self,
        inputs: KernelInputs,
        batch: SubsetBatch,
        predictions: BatchPredictions,
        parameters: Floats,
    ) -> None:
        cost = float(self.options.svm_c)
        _predict_subsets(
            inputs,
            cost,
            self._pairs,
            self._simd_column_limit,
            self.min_gram_columns,
            *predictions,
            parameters,
        )


@kernel()
def _predict_subsets(
    inputs: KernelInputs,
    cost: float,
    pairs: Ints,
    simd_column_limit: int,
    min_gram_columns: int,
    labels: Ints,
    scores: Floats,
    parameters: Floats,
) -> None:
    """Train on each subset, fill `labels` and `scores` and, if not empty, `parameters`."""
    disable_unrolling()
    n_train, query_start, query_stop = get_row_layout(inputs)
    n_classes, max_pair_rows = len(inputs.class_bounds) - 1, pairs[0, 2]
    needs_gram = inputs.base_size + inputs.max_subset_size >= min_gram_columns
    max_solver_columns = max(
        min(inputs.max_subset_size, min_gram_columns), max_pair_rows if needs_gram else 0
    )
    x, gram = (
        allocate_aligned(inputs.max_subset_size, query_stop),
        allocate_aligned(query_start if needs_gram else 0, query_stop),
    )
    vectors, pair_gram = allocate_pair_buffers(n_train, max_pair_rows, needs_gram)
    workspace = allocate_workspace(max_solver_columns, max_pair_rows)
    design, coefficients = workspace.design, workspace.vectors[COEF]
    simd_buffers = allocate_simd_buffers(
        min(inputs.max_subset_size, simd_column_limit), max_pair_rows if simd_column_limit else 0
    )
    votes, margins = (
        allocate_aligned(n_classes, query_stop - query_start),
        allocate_aligned(n_classes, query_stop - query_start),
    )
    decisions = allocate_aligned(1, query_stop)[0]
    query_decisions, n_query = decisions[query_start:], len(inputs.query_rows)
    for subset_index in range(len(labels)):
        n_columns = get_subset_size(inputs, subset_index)
        use_gram = n_columns >= min_gram_columns
        n_gathered = gather_columns(inputs, subset_index, use_gram, x)
        if use_gram:
            compute_gram_block(inputs, x, n_gathered, (0, n_train, 0, query_stop), gram)
        clear_votes(inputs.class_bounds, n_query, votes, margins)
        use_simd_pairs = n_columns < simd_column_limit
        for pair_index in range(len(pairs)):
            lane = pair_index % SIMD_WIDTH
            if use_simd_pairs and lane == 0:
                lane_pairs = pairs[pair_index : pair_index + SIMD_WIDTH]
                solve_simd_pairs(inputs, x, n_columns, lane_pairs, cost, simd_buffers, vectors)
            first, second, n_rows = pairs[pair_index, 0], pairs[pair_index, 1], pairs[pair_index, 2]
            pair = set_up_pair(inputs, first, second, cost, vectors)
            is_solved, bias, rank = use_simd_pairs, 0.0, n_columns
            if use_simd_pairs:
                bias = extract_lane_solution(
                    simd_buffers, lane, n_columns, n_rows, vectors, coefficients
                )
            elif use_gram:
                max_iter = _get_smo_max_iter(n_rows, n_columns)
                is_solved, bias = solve_pair_smo(gram, pair, pair_gram, vectors, max_iter)
                if not is_solved:
                    rank = _factorize_gram(
                        pair_gram if len(pair_gram) else gram, n_rows, vectors, design
                    )
            else:
                for column in range(n_columns):
                    copy_pair_values(x[column], pair, design[column])
            if not is_solved:
                bias = solve_interior_point(
                    workspace,
                    rank,
                    n_rows,
                    vectors[SIGNS],
                    vectors[UPPER_BOUNDS],
                    vectors[DUAL_COEF],
                )
            fill_array(query_decisions, query_stop + SIMD_WIDTH - query_start, 0.0)
            if use_gram:
                add_support_vector_terms(inputs, gram, pair, vectors, decisions)
            else:
                add_scaled_rows(x, coefficients, 0, n_columns, query_start, query_stop, decisions)
            add_pair_votes(query_decisions, n_query, bias, first, second, votes, margins)
            if len(parameters):
                for column in range(n_columns):
                    parameters[pair_index, column] = (
                        _compute_primal_coefficient(x[column], pair, vectors[DUAL_COEF])
                        if use_gram
                        else coefficients[column]
                    )
                parameters[pair_index, n_columns] = query_decisions[0] + bias
        predict_from_votes(votes, margins, labels[subset_index], scores[subset_index])


@inner_kernel
def _compute_primal_coefficient(values: Floats, pair: PairRows, dual_coefficients: Floats) -> float:
    """Return the coefficient of the column whose training values are `values`."""
    first_start, n_first, second_start, n_second = pair
    total = 0.0
    for row in range(n_first + n_second):
        source = first_start + row if row < n_first else second_start + row - n_first
        total += dual_coefficients[row] * values[source]
    return total


@inner_kernel
def _get_smo_max_iter(n_rows: int, n_columns: int) -> int:
    """Return the number of SMO iterations that take as long as the interior-point solver."""
    rank = min(n_rows, n_columns)
    return SMO_BASE_ITER + SMO_ITER_PER_RANK * rank + rank * rank // 2


@inner_kernel
def _factorize_gram(gram: Floats, n_rows: int, vectors: Floats, design: Floats) -> int:
    """Fill `design` with the pivoted Cholesky factor of `gram` and return its rank."""
    residual_diagonal, factors = vectors[DIAGONAL], vectors[DUAL_COEF]
    min_pivot = 0.0
    for rank in range(n_rows):
        pivot = 0
        for row in range(n_rows):
            pivot = row if residual_diagonal[row] > residual_diagonal[pivot] else pivot
        if residual_diagonal[pivot] <= min_pivot:
            return rank
        min_pivot = max(min_pivot, RANK_TOLERANCE * residual_diagonal[pivot])
        for k in range(rank):
            factors[k] = -design[k, pivot]
        for offset in range(0, n_rows + SIMD_WIDTH, SIMD_WIDTH):
            store_vector(load_vector(gram, pivot, offset), design, rank, offset)
        add_scaled_rows(design, factors, 0, rank, 0, n_rows, design[rank])
        scale = 1 / math.sqrt(residual_diagonal[pivot])
        for offset in range(0, n_rows, SIMD_WIDTH):
            column = load_vector(design, rank, offset) * scale
            store_vector(column, design, rank, offset)
            store_vector(
                load_vector(residual_diagonal, offset) - column * column, residual_diagonal, offset
            )
    return n_rows
