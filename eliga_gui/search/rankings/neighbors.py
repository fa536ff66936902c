"""Rankings based on nearest neighbors, computed on about `neighbour_rows` samples at most.

The kernels add in a fixed order. With BLAS or `fastmath`, rounding would depend on the processor,
and would decide between neighbors that are equally far away.
"""

import numpy as np
from scipy import sparse

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Floats32, Ints
from eliga_gui.core.sorting import select_smallest
from eliga_gui.search.options import SearchOptions
from eliga_gui.search.rankings.ranking_data import RankingData

# The number of columns per block, chosen so that the compared samples stay in the CPU cache.
BLOCK_COLUMNS = 64
# The number of columns per pass over a row of distances.
UNROLLED_COLUMNS = 8


def compute_laplacian_scores(data: RankingData, options: SearchOptions) -> Floats:
    """Return each feature's variation between neighbors over its variance. Lower is better."""
    rows = np.linspace(0, len(data.labels) - 1, min(len(data.labels), options.neighbour_rows))
    samples = data.columns.T[rows.round().astype(int)]
    distances = _compute_distances(samples, squared=True)
    first_rows, second_rows = _find_nearest_neighbors(distances, options.laplacian_neighbours)
    neighbor_distances = distances[first_rows, second_rows]
    edge_weights = np.exp(-neighbor_distances / (neighbor_distances.mean() or 1))
    graph = sparse.csr_array((edge_weights, (first_rows, second_rows)), distances.shape)
    graph = graph.maximum(graph.T).tocoo()
    local_variation = _sum_differences(samples, graph.row, graph.col, graph.data / 2, squared=True)
    column_variances = np.zeros(samples.shape[1])
    _add_squared_deviations(np.ascontiguousarray(samples), graph.sum(axis=1), column_variances)
    variances = data.sum_by_feature(column_variances)
    scores = np.full(len(variances), np.inf)
    np.divide(data.sum_by_feature(local_variation), variances, out=scores, where=variances > 0)
    return scores


def compute_relieff_scores(data: RankingData, options: SearchOptions) -> Floats:
    """Return each feature's mean difference to the nearest misses minus that to nearest hits."""
    rows = _sample_stratified_rows(data.labels, options.neighbour_rows)
    samples, labels, weights = data.columns.T[rows], data.labels[rows], data.sample_weight[rows]
    widths = np.diff(data.column_starts)
    # Two levels of a nominal feature differ in two columns; halving makes their distance 1.
    ranges = np.ptp(samples, axis=0) * np.repeat(np.minimum(widths, 2), widths)
    samples /= np.where(ranges > 0, ranges, 1).astype(np.float32)
    distances = _compute_distances(samples, squared=False)
    priors = np.bincount(labels, weights) / weights.sum()
    scores = np.zeros(samples.shape[1])
    for label in np.unique(labels):
        class_rows = np.flatnonzero(labels == label)
        first_rows, second_rows = _find_nearest_neighbors(
            distances[:, class_rows], options.relief_neighbours
        )
        row_labels = labels[first_rows]
        pair_weights = np.where(
            row_labels == label, -1, priors[label] / np.maximum(1 - priors[row_labels], 1e-300)
        )
        pair_weights *= weights[first_rows] / weights.sum() / np.bincount(first_rows)[first_rows]
        scores += _sum_differences(
            samples, first_rows, class_rows[second_rows], pair_weights, squared=False
        )
    return data.sum_by_feature(scores)


def _sample_stratified_rows(labels: Ints, max_rows: int) -> Ints:
    """Return about `max_rows` evenly spaced row indices, stratified, with 2 or more per class.

    A class with a single row contributes that row.
    """
    sampled_rows = []
    for label in np.unique(labels):
        class_rows = np.flatnonzero(labels == label)
        count = min(len(class_rows), max(2, max_rows * len(class_rows) // len(labels)))
        sampled_rows.append(class_rows[np.arange(count) * len(class_rows) // count])
    return np.concatenate(sampled_rows)


def _compute_distances(samples: Floats32, squared: bool) -> Floats:
    """Return the pairwise squared Euclidean or Manhattan distances; the diagonal is infinite."""
    distances = np.zeros((len(samples), len(samples)))
    for start in range(0, samples.shape[1], BLOCK_COLUMNS):
        columns = samples[:, start : start + BLOCK_COLUMNS].T
        block = np.zeros(
            (len(columns) + -len(columns) % UNROLLED_COLUMNS, len(samples)), np.float32
        )
        block[: len(columns)] = columns
        _add_distances(block, squared, distances)
    distances += distances.T
    np.fill_diagonal(distances, np.inf)
    return distances


def _find_nearest_neighbors(distances: Floats, count: int) -> tuple[Ints, Ints]:
    """Return the (row, column) indices of the `count` smallest finite `distances` of each row."""
    count = min(count, distances.shape[1])
    second_rows = select_smallest(distances, count).ravel()
    first_rows = np.repeat(np.arange(len(distances)), count)
    is_finite = np.isfinite(distances[first_rows, second_rows])
    return first_rows[is_finite], second_rows[is_finite]


def _sum_differences(
    samples: Floats32, first_rows: Ints, second_rows: Ints, weights: Floats, squared: bool
) -> Floats:
    """Return each column's weighted sum of absolute or squared differences over row pairs."""
    sums = np.zeros(samples.shape[1])
    pairs = first_rows.astype(np.int64), second_rows.astype(np.int64)
    _add_differences(np.ascontiguousarray(samples), *pairs, weights, squared, sums)
    return sums


@kernel()
def _add_differences(
    samples: Floats32,
    first_rows: Ints,
    second_rows: Ints,
    weights: Floats,
    squared: bool,
    sums: Floats,
) -> None:
    for pair in range(len(weights)):
        first_sample, second_sample, weight = (
            samples[first_rows[pair]],
            samples[second_rows[pair]],
            weights[pair],
        )
        for column in range(len(sums)):
            difference = abs(first_sample[column] - second_sample[column])
            sums[column] += weight * (difference * difference if squared else difference)


@kernel()
def _add_distances(columns: Floats32, squared: bool, distances: Floats) -> None:
    """Add the squared or absolute differences in `columns` to the lower triangle of `distances`.

    `columns` has shape (a multiple of UNROLLED_COLUMNS, n_rows).
    """
    values = np.empty(UNROLLED_COLUMNS, np.float32)
    for row in range(len(distances)):
        for start in range(0, len(columns), UNROLLED_COLUMNS):
            block, totals = columns[start : start + UNROLLED_COLUMNS], distances[row]
            for index in range(UNROLLED_COLUMNS):
                values[index] = block[index, row]
            for other_row in range(row):
                total = np.float32(0)
                for index in range(UNROLLED_COLUMNS):
                    difference = values[index] - block[index, other_row]
                    total += difference * difference if squared else abs(difference)
                totals[other_row] += total


@kernel()
def _add_squared_deviations(samples: Floats32, weights: Floats, sums: Floats) -> None:
    """Add to `sums` each column's weighted sum of squared deviations from its weighted mean."""
    # Subtracting the first row makes the sum of a constant column exactly zero.
    origin, means, total_weight = samples[0], np.zeros(len(sums)), weights.sum()
    for row in range(len(samples)):
        fraction = weights[row] / total_weight
        for column in range(len(sums)):
            means[column] += fraction * (samples[row, column] - origin[column])
    for row in range(len(samples)):
        for column in range(len(sums)):
            sums[column] += (
                weights[row] * (samples[row, column] - origin[column] - means[column]) ** 2
            )
