"""A cache of fitness values, keyed by a 64-bit hash of the subset."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats, Ints

DEFAULT_CAPACITY = 1 << 19


def make_feature_keys(n_features: int) -> Ints:
    """Return a random key per feature. A subset's hash is the wrapping sum of its keys."""
    return np.random.PCG64(0).random_raw(n_features).view(np.int64)


@kernel()
def _insert_hashes(
    hashes: Ints,
    slots: NDArray[np.int32],
    keys: Ints,
    n_entries: int,
    entry_indices: Ints,
    miss_indices: Ints,
) -> int:
    """Look up `hashes` by linear probing, append the absent ones to `keys`, and return their count.

    `slots` holds indices into the first `n_entries` of `keys`, or -1. `entry_indices` receives
    each hash's index in `keys`, and `miss_indices` the indices in `hashes` of the appended ones.
    """
    mask = len(slots) - 1
    n_misses = 0
    for index in range(len(hashes)):
        key = hashes[index]
        slot = key & mask
        while slots[slot] >= 0 and keys[slots[slot]] != key:
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot] = n_entries + n_misses
            keys[n_entries + n_misses] = key
            miss_indices[n_misses] = index
            n_misses += 1
        entry_indices[index] = slots[slot]
    return n_misses


class FitnessCache:
    """A hash table that is cleared whenever a batch might exceed `capacity` entries.

    Its content therefore depends only on the sequence of requests.
    """

    def __init__(self, capacity: int = DEFAULT_CAPACITY) -> None:
        self._capacity = capacity
        self._n_entries = self.n_misses = 0
        self._rebuild_table(np.empty(0, np.int64), np.empty(0))

    def get_or_compute(self, hashes: Ints, compute_values: Callable[[Ints], Floats]) -> Floats:
        """Return the value of each of `hashes`.

        `compute_values` receives one index into `hashes` for each distinct uncached hash.
        """
        if self._n_entries + len(hashes) > self._capacity:
            self._rebuild_table(self._keys[:0], self._values[:0], len(hashes))
        elif self._n_entries + len(hashes) > len(self._keys):
            self._rebuild_table(*self._get_entries(), len(hashes))
        entry_indices, miss_indices = self._insert_keys(hashes)
        if len(miss_indices):
            end = self._n_entries + len(miss_indices)
            try:
                self._values[self._n_entries : end] = compute_values(miss_indices)
            except BaseException:
                # Discard the keys that were inserted without a value.
                self._rebuild_table(*self._get_entries())
                raise
            self._n_entries = end
            self.n_misses += len(miss_indices)
        return self._values[entry_indices]

    def dump_arrays(self) -> dict[str, NDArray[np.generic]]:
        """Return a copy of the state, as the keyword arguments of `load_arrays`."""
        keys, values = self._get_entries()
        return {"keys": keys.copy(), "values": values.copy(), "misses": np.array([self.n_misses])}

    def load_arrays(self, keys: Ints, values: Floats, misses: Ints) -> None:
        """Replace the state by the arrays that `dump_arrays` returned."""
        self._rebuild_table(np.array(keys), values)
        self.n_misses = int(misses[0])

    def _get_entries(self) -> tuple[Ints, Floats]:
        return self._keys[: self._n_entries], self._values[: self._n_entries]

    def _insert_keys(self, hashes: Ints) -> tuple[Ints, Ints]:
        """Return the entry index of each of `hashes`, and the indices of those that were absent."""
        entry_indices, miss_indices = np.empty_like(hashes), np.empty_like(hashes)
        n_misses = _insert_hashes(
            hashes, self._slots, self._keys, self._n_entries, entry_indices, miss_indices
        )
        return entry_indices, miss_indices[:n_misses]

    def _rebuild_table(self, keys: Ints, values: Floats, n_reserved: int = 0) -> None:
        """Allocate a table that holds `keys` and `values`, and can take `n_reserved` more."""
        size = 1 << (len(keys) + n_reserved - 1).bit_length()
        self._slots = np.full(2 * size, -1, np.int32)
        self._keys, self._values = np.empty(size, np.int64), np.empty(size)
        self._n_entries = 0
        if len(keys):
            self._insert_keys(keys)
            self._values[: len(keys)] = values
            self._n_entries = len(keys)
