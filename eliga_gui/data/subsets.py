"""Batches of feature subsets in compressed sparse row form, as kernels take them."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from eliga_gui.core.records import Ints


class Subsets(NamedTuple):
    """Subset i is features[starts[i]:starts[i + 1]]: ascending, unique and never empty."""

    features: Ints
    starts: Ints

    @classmethod
    def from_iterable(cls, subsets: Iterable[ArrayLike]) -> Self:
        """Return a batch of `subsets`, each sorted and with duplicate indices removed."""
        arrays = [np.asarray(subset, np.int64).ravel() for subset in subsets]
        starts = np.cumsum([0, *map(len, arrays)], dtype=np.int64)
        features = np.concatenate([np.empty(0, np.int64), *arrays])
        is_ascending = np.ones(len(features) + 1, np.bool)
        is_ascending[1:-1] = features[1:] > features[:-1]
        is_ascending[starts] = True
        if is_ascending.all():
            return cls(features, starts)
        # Offsetting each subset's indices into a disjoint range lets one sort order them all.
        min_feature = features.min()
        span = features.max() - min_feature + 1
        offsets = np.arange(len(starts)) * span
        keys = np.sort(features - min_feature + offsets[:-1].repeat(np.diff(starts)))
        keys = keys[np.diff(keys, prepend=-1) > 0]
        return cls(keys % span + min_feature, np.searchsorted(keys, offsets))

    @property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def get_subset(self, index: int) -> Ints:
        return self.features[self.starts[index] : self.starts[index + 1]]

    def take_subsets(self, indices: Ints) -> Subsets:
        """Return the subsets at `indices`, in that order."""
        positions, starts = concatenate_ranges(self.starts, indices)
        return Subsets(self.features[positions], starts)

    def expand_to_columns(self, column_starts: Ints) -> Subsets:
        """Replace each feature f by the columns column_starts[f]:column_starts[f + 1]."""
        columns, starts = concatenate_ranges(column_starts, self.features)
        return Subsets(columns, starts[self.starts])

    def sum_values[T: np.number](self, values: NDArray[T]) -> NDArray[T]:
        """Return each subset's sum of `values`, which has shape (n_features,)."""
        return np.add.reduceat(values[self.features], self.starts[:-1])


class SubsetChanges(NamedTuple):
    """Subset i is `base` with (sign 1) or without (sign -1) subset i of `changed`."""

    base: Ints
    changed: Subsets
    sign: int

    @property
    def sizes(self) -> Ints:
        return len(self.base) + self.sign * self.changed.sizes

    def take_subsets(self, indices: Ints) -> SubsetChanges:
        """Return the changes at `indices`, in that order."""
        return self._replace(changed=self.changed.take_subsets(indices))

    def expand_to_columns(self, column_starts: Ints) -> SubsetChanges:
        """Replace each feature f by the columns column_starts[f]:column_starts[f + 1]."""
        return SubsetChanges(
            concatenate_ranges(column_starts, self.base)[0],
            self.changed.expand_to_columns(column_starts),
            self.sign,
        )

    def sum_values[T: np.number](self, values: NDArray[T]) -> NDArray[T]:
        """Return each subset's sum of `values`, which has shape (n_features,)."""
        combine = np.add if self.sign > 0 else np.subtract
        return np.asarray(combine(values[self.base].sum(), self.changed.sum_values(values)))

    def to_subsets(self) -> Subsets:
        """Return the subsets that result from applying each change to `base`."""
        features, starts = self.changed
        sizes = self.sizes
        positions = np.searchsorted(self.base, features)
        positions += np.repeat(np.arange(len(sizes)), self.changed.sizes) * len(self.base)
        tiled_base = np.tile(self.base, len(sizes))
        new_starts = np.arange(len(starts)) * len(self.base) + self.sign * starts
        if self.sign > 0:
            return Subsets(np.insert(tiled_base, positions, features), new_starts)
        return Subsets(np.delete(tiled_base, positions), new_starts)


type SubsetBatch = Subsets | SubsetChanges


def materialize_batch(batch: SubsetBatch) -> Subsets:
    """Return `batch` with the features of every subset stored explicitly."""
    return batch.to_subsets() if isinstance(batch, SubsetChanges) else batch


def concatenate_ranges(bounds: Ints, indices: Ints) -> tuple[Ints, Ints]:
    """Concatenate range(bounds[i], bounds[i + 1]) for i in `indices`; also return the offsets."""
    range_starts = bounds[indices]
    widths = bounds[indices + 1] - range_starts
    starts = np.zeros(len(indices) + 1, np.int64)
    widths.cumsum(out=starts[1:])
    return (range_starts - starts[:-1]).repeat(widths) + np.arange(starts[-1]), starts
