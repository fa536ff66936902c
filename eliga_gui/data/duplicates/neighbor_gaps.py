"""Linking of rows whose nearest neighbors are much closer than all others.

Among independent samples of intrinsic dimension d, the ratio of the squared distances to the k-th
and the next neighbor is below t with probability t ** (k * d / 2). An improbable ratio is a gap.
"""

from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Bools, Floats, Floats32, Ints
from eliga_gui.data.duplicates.embedding import Embedding

# Ratios of squared distances: the largest for technical replicates, and for repeated visits.
MAX_REPLICATE_RATIO = 0.2
MAX_VISIT_RATIO = 0.8
# False discovery rates. A link needs a gap at both of its rows, which removes most false ones.
REPLICATE_DISCOVERY_RATE = 0.01
VISIT_DISCOVERY_RATE = 0.1
# Gaps above MAX_REPLICATE_RATIO count only if this fraction and this number of rows have one.
MIN_VISIT_FRACTION = 0.2
MIN_VISIT_ROWS = 10
# If this fraction of the rows is linked, any other row joins a nearest neighbor of its class that
# is about as close as linked rows are.
MIN_COMPLETION_FRACTION = 0.4
# A larger set of similar rows from several classes is a batch.
MAX_MIXED_ROWS = 4
# The dimension is estimated from at least this many neighbors beyond the gap.
_DIMENSION_NEIGHBORS = 16
# Real data are less uniform than the p-value assumes, so k is capped in its exponent.
_MAX_COUNTED_NEIGHBORS = 3


class Links(NamedTuple):
    """Pairs of row indices, with the gap ratio of each source row."""

    sources: Ints
    targets: Ints
    ratios: Floats


def link_neighbors(embedding: Embedding, strata: Ints, max_sizes: Ints, max_ratio: float) -> Links:
    """Return links that connect the rows within each significant gap of at most `max_ratio`.

    `max_sizes` limits the size of each row's group.
    """
    distances, n_rows = embedding.compute_squared_distances(), len(strata)
    rows, ordered = np.arange(n_rows), np.sort(distances)
    is_same_stratum = strata[:, None] == strata
    other_distances = np.where(is_same_stratum, np.inf, distances).min(axis=1)
    n_pure = np.count_nonzero(distances < other_distances[:, None], axis=1)
    max_neighbors = np.minimum(np.maximum(n_pure, MAX_MIXED_ROWS - 1), max_sizes - 1)
    max_neighbors = max_neighbors.clip(1, max(n_rows // 3, 1))
    width = max_neighbors.max()
    steps = ordered[:, :width] / ordered[:, 1 : width + 1]
    n_neighbors = np.where(np.arange(width) < max_neighbors[:, None], steps, 1).argmin(axis=1) + 1
    inner, outer = ordered[rows, n_neighbors - 1], ordered[rows, n_neighbors]
    # A remote cluster has a gap too, but its rows are as far apart as other distinct samples.
    ratios = (inner / np.minimum(outer, np.median(outer))).astype(float)

    dimension = min(_estimate_dimension(ordered, n_neighbors), embedding.max_dimension)
    exponents = dimension / 2 * n_neighbors.clip(max=_MAX_COUNTED_NEIGHBORS)
    p_values = (inner / outer).astype(float) ** exponents
    has_gap = _select_discoveries(p_values, ratios <= max_ratio, VISIT_DISCOVERY_RATE)
    if np.count_nonzero(has_gap) < max(MIN_VISIT_FRACTION * n_rows, MIN_VISIT_ROWS):
        has_gap = _select_discoveries(
            p_values, ratios <= MAX_REPLICATE_RATIO, REPLICATE_DISCOVERY_RATE
        )
    if not has_gap.any():
        return Links(rows[:0], rows[:0], ratios[:0])
    radii = np.where(has_gap, inner, 0)
    is_linked = distances <= np.minimum(radii[:, None], radii)
    has_link = is_linked.any(axis=1)
    if has_link.mean() >= MIN_COMPLETION_FRACTION:
        typical_inner, typical_outer = np.median(inner[has_link]), np.median(outer[has_link])
        radius = min(2 * typical_inner, (typical_inner + typical_outer) / 2)
        nearest = distances.argmin(axis=1)
        is_completed = ~has_link & (ordered[:, 0] <= radius) & (strata[nearest] == strata)
        # A row with more close neighbors than its group may hold is in a cluster.
        is_completed &= ordered[rows, max_neighbors] > radius
        is_linked[is_completed, nearest[is_completed]] = True
    sources = np.flatnonzero(is_linked.any(axis=1))
    # The first and the last neighbor connect a group with two links per row.
    first, last = is_linked.argmax(axis=1), n_rows - 1 - is_linked[:, ::-1].argmax(axis=1)
    targets = np.concatenate([first[sources], last[sources]])
    return Links(np.tile(sources, 2), targets, np.tile(ratios[sources], 2))


def _estimate_dimension(ordered: Floats32, n_neighbors: Ints) -> float:
    """Return the dimension from the growth of the `ordered` distances beyond each row's gap."""
    rows, sizes = np.arange(len(ordered)), n_neighbors + 1
    last = np.minimum(np.maximum(4 * sizes, _DIMENSION_NEIGHBORS), len(ordered) - 1)
    growth = np.log(ordered[rows, last - 1] / ordered[rows, n_neighbors])
    slope = np.median(growth / np.log((last + 1) / sizes))
    return 2 / max(float(slope), 1e-3)


def _select_discoveries(p_values: Floats, is_candidate: Bools, rate: float) -> Bools:
    """Return the candidates that the Benjamini-Hochberg procedure accepts at `rate`."""
    p_values = np.where(is_candidate, p_values, 1)
    ordered = np.sort(p_values)
    limits = rate * np.arange(1, len(ordered) + 1) / len(ordered)
    return np.asarray(p_values <= ordered[ordered <= limits].max(initial=-1))
