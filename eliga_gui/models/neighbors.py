"""k-nearest neighbors, with votes weighted by the training rows' sample weights."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.jit.simd import (
    SIMD_WIDTH,
    TILE_WIDTH,
    allocate_aligned,
    disable_unrolling,
    embed_index,
    extract_index,
    fill_array,
    inner_kernel,
    is_any_less,
    load_broadcast,
    load_vector,
    select_max,
    select_min,
    store_vector,
)
from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.data.subsets import SubsetBatch, Subsets
from eliga_gui.models.algebra import BlockBounds
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.compiled_model import CompiledModel
from eliga_gui.models.fitted_estimator import MAX_BLOCK_VALUES, FittedEstimator
from eliga_gui.models.kernel_inputs import (
    KernelInputs,
    assign_argmax_labels,
    compute_gram_block,
    compute_squared_norms,
    gather_columns,
    get_row_layout,
)
from eliga_gui.models.options import ModelOptions
from eliga_gui.models.predictions import BatchPredictions, Prediction

# The number of training rows whose products with TILE_WIDTH query rows fit in the L1 cache.
BLOCK_ROWS = 96
# Covers the relative error, below 1e-6, that embedding an index adds to a distance.
_DISTANCE_DISCOUNT = 0.999999
# Keeps a zero distance with an embedded index from being a slow subnormal number.
_MIN_DISTANCE = 1e-300


@dataclass(frozen=True, eq=False, kw_only=True)
class FittedKnn(FittedEstimator):
    """The training rows, which are all that k-nearest neighbors learns."""

    # Shape (n_columns, n_rows); `fold_data.train_rows` indexes its rows.
    train_columns: Floats32
    fold_data: FoldData
    options: ModelOptions

    @property
    def max_block_rows(self) -> int:
        # The training rows are copied for each block, so a block is at least as long.
        n_columns, n_train = self.train_columns.shape
        return int(max(n_train, MAX_BLOCK_VALUES // n_columns))

    def predict_block(self, columns: Floats) -> Prediction:
        n_columns, n_train = self.train_columns.shape
        matrix = ColumnMatrix(np.hstack([self.train_columns, columns], dtype=np.float32))
        fold_data = self.fold_data._replace(query_rows=n_train + np.arange(columns.shape[1]))
        model = KnnModel(matrix, fold_data, self.options)
        labels, scores = model.predict_batch(Subsets.from_iterable([np.arange(n_columns)]))
        return Prediction(labels[0], scores[0].T)


class KnnModel(CompiledModel):
    """k-nearest neighbors by Euclidean distance. Scores are fractions of the weighted vote."""

    def __init__(self, matrix: ColumnMatrix, fold_data: FoldData, options: ModelOptions) -> None:
        super().__init__(matrix, fold_data, options)
        # Distance ties are broken in an order that interleaves the classes proportionally.
        labels = fold_data.train_labels
        index_in_class = np.arange(len(labels)) - fold_data.class_bounds[labels]
        class_quantiles = (index_in_class + 0.5) / fold_data.class_sizes[labels]
        order = class_quantiles.argsort(kind="stable")
        self._tie_breaking = order.argsort(), labels[order], fold_data.sample_weight[order]

    def fit(self) -> FittedKnn:
        return FittedKnn(
            n_classes=self.fold_data.n_classes,
            train_columns=self.matrix.columns.copy(),
            fold_data=self.fold_data,
            options=self.options,
        )

    def run_kernel(
        self,
        inputs: KernelInputs,
        batch: SubsetBatch,
        predictions: BatchPredictions,
        parameters: Floats,
    ) -> None:
        n_neighbors = min(self.options.neighbours, len(inputs.train_rows))
        _predict_subsets(inputs, n_neighbors, *self._tie_breaking, *predictions)


@kernel()
def _predict_subsets(
    inputs: KernelInputs,
    n_neighbors: int,
    tie_ranks: Ints,
    ranked_labels: Ints,
    ranked_weights: Floats,
    labels: Ints,
    scores: Floats,
) -> None:
    """Training row i has rank `tie_ranks[i]`, by which the `ranked_` arrays are indexed."""
    disable_unrolling()
    n_train, query_start, query_stop = get_row_layout(inputs)
    x, gram_block, nearest = (
        allocate_aligned(inputs.max_subset_size, query_stop),
        allocate_aligned(BLOCK_ROWS, TILE_WIDTH),
        allocate_aligned(n_neighbors, TILE_WIDTH),
    )
    norms = allocate_aligned(1, query_stop)[0]
    for subset_index in range(len(labels)):
        n_columns = gather_columns(inputs, subset_index, True, x)
        compute_squared_norms(inputs, x, n_columns, norms)
        vote_fractions = scores[subset_index]
        for tile_start in range(query_start, query_start + len(inputs.query_rows), TILE_WIDTH):
            for index in range(n_neighbors):
                fill_array(nearest[index], TILE_WIDTH, np.inf)
            for row_start in range(0, n_train, BLOCK_ROWS):
                block = (
                    row_start,
                    min(row_start + BLOCK_ROWS, n_train),
                    tile_start,
                    tile_start + TILE_WIDTH,
                )
                compute_gram_block(inputs, x, n_columns, block, gram_block)
                _update_nearest(gram_block, block, norms, tie_ranks, nearest)
            for lane in range(min(TILE_WIDTH, query_start + len(inputs.query_rows) - tile_start)):
                total_weight = 0.0
                for index in range(n_neighbors):
                    tie_rank = extract_index(nearest[index, lane])
                    vote_fractions[ranked_labels[tie_rank], tile_start - query_start + lane] += (
                        ranked_weights[tie_rank]
                    )
                    total_weight += ranked_weights[tie_rank]
                for label in range(len(vote_fractions)):
                    vote_fractions[label, tile_start - query_start + lane] /= total_weight
        assign_argmax_labels(vote_fractions, 0, labels[subset_index])


@inner_kernel
def _update_nearest(
    gram_block: Floats, block: BlockBounds, norms: Floats, tie_ranks: Ints, nearest: Floats
) -> None:
    """Merge the training rows of `block` into `nearest`, shape (n_neighbors, TILE_WIDTH).

    Each column of `nearest` holds one query row's sorted squared distances, with their tie ranks
    embedded.
    """
    row_start, row_stop, tile_start, _ = block
    last = len(nearest) - 1
    norms_left, norms_right = (
        load_vector(norms, tile_start),
        load_vector(norms, tile_start + SIMD_WIDTH),
    )
    radius_left, radius_right = (
        load_vector(nearest, last, 0),
        load_vector(nearest, last, SIMD_WIDTH),
    )
    for row in range(row_start, row_stop):
        norm = load_broadcast(norms, row)
        left = norms_left + norm - 2.0 * load_vector(gram_block, row - row_start, 0)
        right = norms_right + norm - 2.0 * load_vector(gram_block, row - row_start, SIMD_WIDTH)
        if is_any_less(
            select_min(
                _DISTANCE_DISCOUNT * left - radius_left, _DISTANCE_DISCOUNT * right - radius_right
            ),
            0.0,
        ):
            left = embed_index(select_max(left, _MIN_DISTANCE), tie_ranks[row], 0)
            right = embed_index(select_max(right, _MIN_DISTANCE), tie_ranks[row], 0)
            for index in range(len(nearest)):
                stored_left, stored_right = (
                    load_vector(nearest, index, 0),
                    load_vector(nearest, index, SIMD_WIDTH),
                )
                radius_left, radius_right = (
                    select_min(stored_left, left),
                    select_min(stored_right, right),
                )
                store_vector(radius_left, nearest, index, 0)
                store_vector(radius_right, nearest, index, SIMD_WIDTH)
                left, right = select_max(stored_left, left), select_max(stored_right, right)
