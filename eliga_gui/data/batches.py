"""Batches and run order, and the weights that make the outcome independent of them."""

import numpy as np

from eliga_gui.core.records import Floats, Ints, Record

# Samples that were run this close together, per stratum of the outcome, count as one batch.
RUN_BLOCK_ROWS_PER_STRATUM = 4
# Neighbours in the run share a stratum this many standard errors more often than by chance
# before the run is cut into blocks. Lower than usual, as blocks cost little precision.
MIN_RUN_ORDER_Z = 1.5
# With fewer effective samples than this, or than half of a small class, there is no comparison.
MIN_COMPARABLE_SAMPLES = 5.0


class BatchVariable(Record):
    """A technical variable of each sample: a plate, site or operator, or the run order."""

    name: str
    # Indices into `levels`, or positions in the run. NaN is unknown. Shape (n_samples,).
    values: Floats
    # Empty for a run order.
    levels: tuple[str, ...] = ()


def compute_batch_strata(variables: tuple[BatchVariable, ...], strata: Ints, rows: Ints) -> Ints:
    """Return a code for each of `rows` that is equal where all batch `variables` agree.

    `strata` are the outcome's, for all samples. A run order counts, as blocks of consecutive
    samples, only if it is associated with them.
    """
    codes = np.zeros(len(rows), np.int64)
    for variable in variables:
        values = variable.values[rows]
        if not variable.levels:
            values = _cut_run_into_blocks(values, strata[rows])
        levels = np.unique_inverse(np.nan_to_num(values, nan=-1)).inverse_indices
        codes = np.unique_inverse(codes * len(rows) + levels).inverse_indices
    return codes


def compute_overlap_weights(batch_strata: Ints, strata: Ints, sample_weight: Floats) -> Floats:
    """Return `sample_weight` rescaled so that the `strata` in each batch have equal weight.

    A batch's weight is proportional to the precision of a difference within it (Mantel and
    Haenszel's), and is zero if it has one stratum. All arrays have shape (n_rows,).
    """
    _, first_rows, cells = np.unique(
        batch_strata * (strata.max() + 1) + strata, return_index=True, return_inverse=True
    )
    cell_batches, cell_totals = batch_strata[first_rows], np.bincount(cells, sample_weight)
    inverse_totals = np.divide(1, cell_totals, np.zeros(len(cell_totals)), where=cell_totals > 0)
    n_strata = np.bincount(cell_batches, cell_totals > 0)
    harmonic_means = n_strata / np.maximum(np.bincount(cell_batches, inverse_totals), 1e-300)
    batch_totals = np.where(n_strata > 1, harmonic_means, 0)
    return np.asarray(sample_weight * batch_totals[batch_strata] * inverse_totals[cells])


def find_confounded_strata(strata: Ints, overlap_weights: Floats) -> Ints:
    """Return the strata that share batches with others in too few samples to be compared."""
    counts = np.bincount(strata)
    squares = np.maximum(np.bincount(strata, np.square(overlap_weights)), 1e-300)
    effective_sizes = np.square(np.bincount(strata, overlap_weights)) / squares
    return np.flatnonzero(effective_sizes < np.minimum(MIN_COMPARABLE_SAMPLES, counts / 2))


def _cut_run_into_blocks(positions: Floats, strata: Ints) -> Floats:
    """Return each row's block of the run, or zeros if neighbours are no more alike than others."""
    _, inverse, counts = np.unique(positions, return_inverse=True, return_counts=True)
    # Ties are in random order, since a file that is sorted by class says nothing of the run.
    order = np.lexsort((np.random.default_rng(0).random(len(strata)), inverse))
    fractions = np.unique_counts(strata).counts / len(strata)
    expected = float(fractions @ fractions)
    n_alike, n_pairs = np.count_nonzero(np.diff(strata[order]) == 0), len(strata) - 1
    if n_alike - expected * n_pairs <= MIN_RUN_ORDER_Z * np.sqrt(
        n_pairs * expected * (1 - expected)
    ):
        return np.zeros(len(strata))
    first_ranks = (counts.cumsum() - counts)[inverse]
    return np.asarray(first_ranks // (RUN_BLOCK_ROWS_PER_STRATUM * len(fractions)), np.float64)
