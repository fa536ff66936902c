"""Greedy rankings that trade the relevance of each feature against its redundancy."""

from collections.abc import Callable

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Floats32
from eliga_gui.search.rankings.ranking_data import RankingData

# The lower bound on a correlation, so that mRMR never divides by zero.
MIN_CORRELATION = 0.001


def compute_mrmr_scores(data: RankingData, count: int) -> Floats:
    """Return mRMR scores: the criterion is F / mean |correlation| with the selected features."""
    return _compute_greedy_scores(
        data, count, lambda selected, redundancy: data.fisher_scores / redundancy
    )


def compute_cfs_scores(data: RankingData, count: int) -> Floats:
    """Return CFS scores: the criterion is Hall's merit of the extended subset.

    The merit is the sum of the correlations with the class, divided by the square root of the sum
    of all correlations within the subset.
    """
    relevance = np.sqrt(data.fisher_scores / (1 + data.fisher_scores))

    def compute_merits(selected: list[int], redundancy: Floats) -> Floats:
        # The redundancy of a selected feature includes its correlation of 1 with itself.
        correlation_sums = redundancy[selected].sum() + 2 * redundancy + 1
        return np.asarray((relevance[selected].sum() + relevance) / np.sqrt(correlation_sums))

    return _compute_greedy_scores(data, count, compute_merits)


def _compute_greedy_scores(
    data: RankingData, count: int, compute_gains: Callable[[list[int], Floats], Floats]
) -> Floats:
    """Return scores that rank `count` greedily selected features first, the rest by Fisher score.

    `compute_gains` receives the selected features and each feature's redundancy: the sum of its
    absolute correlations with them.
    """
    compute_correlations = _make_correlation_function(data)
    scores = -1 / (1 + data.fisher_scores)
    redundancy = np.zeros(len(scores))
    is_candidate = data.has_variance.copy()
    selected: list[int] = []
    for rank in range(min(count, int(is_candidate.sum()))):
        if selected:
            redundancy += np.maximum(compute_correlations(selected[-1]), MIN_CORRELATION)
        gains = compute_gains(selected, redundancy) if selected else data.fisher_scores
        selected.append(int(np.where(is_candidate, gains, -np.inf).argmax()))
        is_candidate[selected[-1]] = False
        scores[selected[-1]] = count - rank
    return scores


def _make_correlation_function(data: RankingData) -> Callable[[int], Floats]:
    """Return a function from a feature to its absolute correlation with every feature.

    For nominal features this is the maximum over all pairs of their columns.
    """
    norms = np.sqrt(np.add(*data.sums_of_squares))
    inverse_norms = np.divide(1, norms, out=np.zeros_like(norms), where=norms > 0)
    normalized_weights = (data.sample_weight / data.sample_weight.sum()).astype(np.float32)
    unit_columns = data.columns - _multiply_rows(data.columns, normalized_weights[None])
    unit_columns *= inverse_norms.astype(np.float32)[:, None]
    unit_columns *= np.sqrt(data.sample_weight).astype(np.float32)

    def compute_correlations(feature: int) -> Floats:
        feature_columns = unit_columns[
            data.column_starts[feature] : data.column_starts[feature + 1]
        ]
        correlations = np.abs(_multiply_rows(unit_columns, feature_columns)).max(axis=1)
        if len(unit_columns) >= len(data.column_starts):
            correlations = np.maximum.reduceat(correlations, data.column_starts[:-1])
        return np.asarray(correlations, np.float64)

    return compute_correlations


@kernel(fastmath=True)
def _multiply_rows(first: Floats32, second: Floats32) -> Floats32:
    """Return `first @ second.T`, summed in float64.

    Rounding to float32 removes the effect of the order of the sum, which varies with the processor
    and would otherwise decide between tied features.
    """
    products = np.empty((len(first), len(second)), np.float32)
    for row in range(len(first)):
        for other_row in range(len(second)):
            total = 0.0
            for index in range(first.shape[1]):
                total += np.float64(first[row, index]) * second[other_row, index]
            products[row, other_row] = total
    return products
