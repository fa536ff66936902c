"""Integer codes for the rows of a long table, and tests of what depends on them."""

from typing import NamedTuple

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.io.cell_matrix import encode_string_indices

EMPTY_BITS = int(encode_string_indices([0]).view(np.int64)[0])
# Keys that span at most this many times their count are encoded by a table instead of a sort.
_MAX_TABLE_RATIO = 2
# A prefix of this many rows refutes most dependencies.
_N_PREFIX_ROWS = 2**14


class RowKey(NamedTuple):
    """A code per row, numbered in order of first occurrence."""

    codes: Ints
    # The index of the first row of each code, ascending.
    first_rows: Ints

    @property
    def n_levels(self) -> int:
        return len(self.first_rows)


def encode_cells(cells: Floats) -> RowKey:
    """Return codes that are equal for equal `cells`, which may be numbers or strings."""
    return _encode_integers(cells.view(np.int64))


def combine_keys(first: RowKey, second: RowKey) -> RowKey:
    """Return codes for the pairs of `first` and `second`."""
    return _encode_integers(first.codes * second.n_levels + second.codes)


def _encode_integers(integers: Ints) -> RowKey:
    """Encode the non-empty `integers`, in linear time if their range is small."""
    low, n_rows = int(integers.min()), len(integers)
    if (size := int(integers.max()) - low + 1) <= _MAX_TABLE_RATIO * n_rows:
        indices = integers - low
    else:
        unique = np.unique(integers)
        indices, size = unique.searchsorted(integers), len(unique)
    first_rows = np.full(size, n_rows)
    np.minimum.at(first_rows, indices, np.arange(n_rows))
    first_rows = np.sort(first_rows[first_rows < n_rows])
    codes = np.empty(size, np.int64)
    codes[indices[first_rows]] = np.arange(len(first_rows))
    return RowKey(codes[indices], first_rows)


def get_values_by_code(cells: Floats, key: RowKey) -> Floats | None:
    """Return the one value of `cells` for each code of `key`, or None if a code has several.

    Empty cells are disregarded.
    """
    values = np.full(key.n_levels, EMPTY_BITS)
    for end in (_N_PREFIX_ROWS, None):
        bits, codes = cells[:end].view(np.int64), key.codes[:end]
        if not (is_present := bits != EMPTY_BITS).all():
            bits, codes = bits[is_present], codes[is_present]
        values[codes] = bits
        if (values[codes] != bits).any():
            return None
    return values.view(np.float64)
