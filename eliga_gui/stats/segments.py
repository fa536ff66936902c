"""Sums, ranks and medians within sets of samples, for blocks of shape (..., n_samples)."""

import numpy as np

from eliga_gui.core.records import Array, Floats, Ints

# The widths that pad an axis at its start, and at its end.
_PADS = ((1, 0), (0, 1))


class Segments:
    """The sets of samples that have equal `codes`, in ascending order of the code."""

    def __init__(self, codes: Ints) -> None:
        self.codes, self.first_indices, self.indices, self.sizes = np.unique_all(codes)
        self._order = np.argsort(self.indices, kind="stable")
        self._starts = self.sizes.cumsum() - self.sizes

    def sum_values(self, block: Array) -> Floats:
        """Return the sum of `block` in each segment, shape (..., n_segments)."""
        if len(self.sizes) == 1:
            return np.asarray(block.sum(axis=-1, keepdims=True, dtype=np.float64))
        return np.add.reduceat(block[..., self._order], self._starts, axis=-1, dtype=np.float64)

    def expand_values(self, values: Floats) -> Floats:
        """Return per-segment `values` in a shape that broadcasts against per-sample ones."""
        return values if len(self.sizes) == 1 else values[..., self.indices]

    def compute_centered_ranks(self, block: Floats) -> Floats:
        """Return rank / (n + 1) - 1/2 among the n values of each segment. Ties share a mean rank.

        `block` has shape (n_features, n_samples). NaN stays NaN, and is not counted.
        """
        order, ordered = self._sort_block(block)
        positions = np.arange(block.shape[1])
        is_new = ordered[:, 1:] != ordered[:, :-1]
        is_new[:, self._starts[1:] - 1] = True
        mid_positions: Array = positions
        if not is_new.all():
            is_first, is_last = (np.pad(is_new, [(0, 0), w], constant_values=True) for w in _PADS)
            first = np.maximum.accumulate(is_first * positions, axis=1)
            last = np.where(is_last, positions, len(positions))
            mid_positions = (first + np.minimum.accumulate(last[:, ::-1], axis=1)[:, ::-1]) / 2
        ranks = np.empty(block.shape)
        ordered_ranks = mid_positions + 1 - np.repeat(self._starts, self.sizes)
        np.put_along_axis(ranks, order, ordered_ranks, axis=1)
        is_missing = np.isnan(block)
        ranks /= self.expand_values(self.sizes - self.sum_values(is_missing) + 1)
        ranks[is_missing] = np.nan
        return ranks - 0.5

    def compute_medians(self, block: Floats) -> Floats:
        """Return the median in each segment, ignoring NaN; shape (n_features, n_segments)."""
        ordered = self._sort_block(block)[1]
        counts = self.sum_values(~np.isnan(block)).astype(np.int64)
        lower, upper = (
            np.take_along_axis(ordered, self._starts + offsets, axis=1)
            for offsets in (np.maximum(counts - 1, 0) // 2, counts // 2)
        )
        return np.asarray(lower / 2 + upper / 2)

    def _sort_block(self, block: Floats) -> tuple[Ints, Floats]:
        """Return the order by segment and then by value, with NaN last, and the sorted `block`."""
        order = np.argsort(block, axis=1)
        if len(self.sizes) > 1:
            # NumPy sorts small integers by radix, in linear time.
            indices = self.indices.astype(np.min_scalar_type(len(self.sizes)))
            order = np.take_along_axis(order, indices[order].argsort(kind="stable"), axis=1)
        return order, np.take_along_axis(block, order, axis=1)
