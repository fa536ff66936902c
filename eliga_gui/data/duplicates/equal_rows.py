"""Detection of equal rows, and of whether they are copies or equal by chance."""

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import BLOCK_CELLS
from eliga_gui.data.duplicates.groupings import find_first_rows, group_by_key

# Equal rows are copies if chance explains at most this fraction of them.
MAX_CHANCE_FRACTION = 0.1
# Chance is a possible cause from this many collisions in fewer features per repeated row.
MAX_COLLISIONS = 0.5
# An oversampled class has at most this fraction of the distinct rows that chance would give.
MAX_DISTINCT_FRACTION = 0.8
# It repeats at least this fraction of its distinct rows, and twice that of some other class.
MIN_REPEATED_FRACTION = 0.25
# Copies are spread evenly, unlike chance: the largest variance-to-mean ratio of their counts.
MAX_DISPERSION = 2.5
# With fewer distinct rows, the counts of a class are no evidence.
MIN_DISTINCT_ROWS = 8
MIN_SURPLUS_ROWS = 8
_FIRST_BLOCK_FEATURES = 16


def group_equal_rows(values: Floats, rows: Ints, features: Ints) -> Ints:
    """Return the grouping of `rows` by their `values` in `features`. Missing values are equal."""
    hashes, candidates = np.zeros(len(rows), np.uint64), np.arange(len(rows))
    start, width = 0, _FIRST_BLOCK_FEATURES
    # Most rows are unique after the first block of features, and are not read further.
    while start < len(features) and len(candidates):
        block = features[start : start + width]
        hashes[candidates] += _hash_cells(values[np.ix_(rows[candidates], block)], block)
        _, inverse, counts = np.unique(hashes[candidates], return_inverse=True, return_counts=True)
        candidates = candidates[counts[inverse] > 1]
        start, width = start + width, max(BLOCK_CELLS // (len(candidates) + 1), width)
    return group_by_key(hashes)


def _hash_cells(cells: Floats, features: Ints) -> np.typing.NDArray[np.uint64]:
    """Return a 64-bit hash of each row of `cells`, whose columns are `features`."""
    # Adding zero gives -0.0 the bits of 0.0.
    bits = np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)
    bits += (features.astype(np.uint64) + 1) * np.uint64(0x9E37_79B9_7F4A_7C15)
    for multiplier in (0xBF58_476D_1CE4_E5B9, 0x94D0_49BB_1331_11EB):
        bits ^= bits >> 31
        bits *= np.uint64(multiplier)
    return np.asarray((bits ^ bits >> 31).sum(axis=1))


def has_chance_duplicates(values: Floats, rows: Ints, features: Ints, grouping: Ints) -> bool:
    """Return whether chance may explain `grouping`, the result of `group_equal_rows`."""
    distinct = rows[find_first_rows(grouping)]
    n_repeated = np.count_nonzero(np.bincount(grouping) > 1)
    if not n_repeated:
        return False
    expected_pairs = len(rows) * (len(rows) - 1) / 2
    for feature in features:
        counts = np.unique_counts(np.nan_to_num(values[rows, feature], nan=np.inf)).counts
        expected_pairs *= np.square(counts / len(rows)).sum()
        if expected_pairs < max(1, MAX_CHANCE_FRACTION * n_repeated):
            break
    else:
        return True

    def count_collisions(omitted: Ints) -> int:
        grouping = group_equal_rows(values, distinct, np.setdiff1d(features, omitted))
        return len(distinct) - len(find_first_rows(grouping))

    # Dependent features give more equal rows than expected above, but then distinct rows often
    # become equal without a quarter of the features too.
    quarters = [*np.array_split(features, 4), *(features[start::4] for start in range(4))]
    return bool(np.median(list(map(count_collisions, quarters))) >= MAX_COLLISIONS * n_repeated)


def group_oversampled_rows(
    values: Floats, rows: Ints, features: Ints, grouping: Ints, strata: Ints
) -> Ints:
    """Return the grouping of equal `rows` within the strata that have more than chance explains.

    `grouping` is the result of `group_equal_rows`, and `strata` has an entry for each of `rows`.
    """
    grouping = group_by_key(grouping * (strata.max() + 1) + strata)
    members = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    counts = [np.unique_counts(grouping[indices]).counts for indices in members]
    # The largest class is the reference: oversampling leaves it as it is.
    reference = max(counts, key=len)
    min_repeated_fraction = max(MIN_REPEATED_FRACTION, 2 * np.mean(reference > 1))
    result = np.arange(len(rows))
    for indices, row_counts in zip(members, counts, strict=True):
        if len(row_counts) < MIN_DISTINCT_ROWS:
            continue
        if np.gcd.reduce(row_counts) > 1 or (
            np.mean(row_counts > 1) >= min_repeated_fraction
            and row_counts.var() <= MAX_DISPERSION * row_counts.mean()
            and _has_too_few_distinct_rows(values, rows[indices], features, len(row_counts))
        ):
            result[indices] = grouping[indices]
    return result


def _has_too_few_distinct_rows(values: Floats, rows: Ints, features: Ints, n_distinct: int) -> bool:
    """Return whether `n_distinct` is far below the count after permuting each of `features`."""
    rng, hashes = np.random.default_rng(0), np.zeros(len(rows), np.uint64)
    for feature in features[:, None]:
        hashes += _hash_cells(values[np.ix_(rng.permutation(rows), feature)], feature)
    n_expected = len(np.unique(hashes))
    return n_distinct <= min(MAX_DISTINCT_FRACTION * n_expected, n_expected - MIN_SURPLUS_ROWS)
