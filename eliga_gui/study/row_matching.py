"""Recognizing samples that also occur in another table."""

from collections.abc import Sequence

from eliga_gui.core.records import Floats

# Values alone identify a sample if there are at least this many features, and more than this
# fraction of the known rows are distinct.
_MIN_IDENTIFYING_FEATURES = 3
_MIN_DISTINCT_FRACTION = 0.95


def count_known_rows(
    known_values: Floats, known_ids: Sequence[str], values: Floats, sample_ids: Sequence[str]
) -> int:
    """Return how many rows of `values` are rows of `known_values`, which has the same columns."""
    known_keys, keys = ([row.tobytes() for row in matrix] for matrix in (known_values, values))
    distinct_keys = set(known_keys)
    has_enough_features = values.shape[1] >= _MIN_IDENTIFYING_FEATURES
    if has_enough_features and len(distinct_keys) > _MIN_DISTINCT_FRACTION * len(known_keys):
        return sum(key in distinct_keys for key in keys)
    # Few or discrete features can be equal by chance, so the sample ids must match too.
    known_pairs = set(zip(known_ids, known_keys, strict=True))
    return sum(pair in known_pairs for pair in zip(sample_ids, keys, strict=True))
