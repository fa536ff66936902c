"""A classifier's score on the validation rows, for each subset of a batch."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.subsets import SubsetBatch
from eliga_gui.data.training_data import TrainingData
from eliga_gui.models.base import ColumnMatrix, FoldData
from eliga_gui.models.factory import make_batch_model
from eliga_gui.models.predictions import BatchPredictions
from eliga_gui.scoring.metrics import Metric
from eliga_gui.scoring.options import ScoringOptions

# Array elements held at once for the predictions and column indices of one chunk of a batch.
MAX_CHUNK_ELEMENTS = 1 << 19
# With less work per thread, scheduling and GIL contention cost more than threads save.
MIN_SECONDS_PER_THREAD = 0.0005
MAX_CHUNKS_PER_THREAD = 4


def split_into_chunks(n_subsets: int, elements_per_subset: int, min_chunks: int = 1) -> list[Ints]:
    """Split range(`n_subsets`) into about `min_chunks`, or more to respect MAX_CHUNK_ELEMENTS."""
    size = max(1, min(MAX_CHUNK_ELEMENTS // elements_per_subset, -(-n_subsets // min_chunks)))
    return [np.arange(start, min(start + size, n_subsets)) for start in range(0, n_subsets, size)]


@cache
def _get_thread_pool(n_threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(n_threads, "scoring")


class ValidationScorer:
    """Trains a model on each fold of `data`, and scores the pooled validation predictions.

    The keyword arguments are those of Evaluator, and `offsets` is that of ColumnMatrix.
    """

    def __init__(
        self,
        data: TrainingData,
        options: ScoringOptions,
        *,
        estimator: Any = None,
        get_thread_count: Callable[[], int] = lambda: 1,
        use_surrogate: bool = False,
        offsets: Floats | None = None,
    ) -> None:
        matrix = ColumnMatrix(data.columns, offsets)
        folds = [
            FoldData.from_rows(*fold, data.target, data.sample_weight, options.balance_classes)
            for fold in data.folds
            if len(fold.validation)
        ]
        self._models = [
            make_batch_model(matrix, fold, options, estimator, use_surrogate) for fold in folds
        ]
        validation_rows = np.concatenate([fold.query_rows for fold in folds])
        self.n_validation_rows = len(validation_rows)
        self._y_true = data.target.y[validation_rows]
        self._sample_weight = data.sample_weight[validation_rows].astype(np.float64)
        self._column_starts = data.column_starts if len(data.columns) != data.n_features else None
        self._prediction_size = len(validation_rows) * (data.target.n_classes + 1)
        is_parallelizable = all(model.is_parallelizable for model in self._models)
        self._get_thread_count = get_thread_count if is_parallelizable else lambda: 1
        # Measured on the previous batch; it determines the thread count of the next.
        self._seconds_per_subset = 0.0

    def score_batch(self, batch: SubsetBatch, metric: Metric) -> Floats:
        """Return the value of `metric` for each subset of `batch`."""
        if self._column_starts is not None:
            batch = batch.expand_to_columns(self._column_starts)
        sizes = batch.sizes
        n_subsets = len(sizes)
        if not n_subsets:
            return np.empty(0)
        predictors = [model.make_batch_predictor(batch) for model in self._models]

        def score_chunk(indices: Ints) -> Floats:
            predictions = _pool_folds([predict(indices) for predict in predictors], metric)
            return metric.score_batch(self._y_true, predictions, self._sample_weight)

        elements_per_subset = self._prediction_size + int(sizes.max())
        max_threads = int(n_subsets * self._seconds_per_subset / MIN_SECONDS_PER_THREAD)
        n_threads = min(self._get_thread_count(), max_threads, n_subsets) if max_threads > 1 else 1
        start = time.perf_counter()
        if n_threads > 1:
            # Subsets differ in cost, so long batches get more chunks to balance the load.
            chunks_per_thread = max_threads // (MAX_CHUNKS_PER_THREAD * n_threads)
            n_chunks = n_threads * max(1, min(MAX_CHUNKS_PER_THREAD, chunks_per_thread))
            chunks = split_into_chunks(n_subsets, elements_per_subset, n_chunks)
            scores = list(_get_thread_pool(n_threads).map(score_chunk, chunks))
        else:
            scores = list(map(score_chunk, split_into_chunks(n_subsets, elements_per_subset)))
        self._seconds_per_subset = (time.perf_counter() - start) * max(n_threads, 1) / n_subsets
        return np.concatenate(scores)


def _pool_folds(folds: list[BatchPredictions], metric: Metric) -> BatchPredictions:
    """Concatenate the rows of `folds`. Scores are the first fold's unless `metric` reads them."""
    if len(folds) == 1:
        return folds[0]
    if metric.uses_scores:
        return BatchPredictions.from_folds(folds)
    return folds[0]._replace(labels=np.concatenate([fold.labels for fold in folds], axis=1))
