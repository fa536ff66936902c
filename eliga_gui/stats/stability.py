"""The stability of feature selection across runs."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Ints


def compute_nogueira_index(subsets: Sequence[Ints], n_features: int) -> float | None:
    """Return the stability index of `subsets`, from Nogueira, Sechidis and Brown (2018).

    It is 1 for equal subsets and about 0 for random ones. It is undefined (None) for a single
    subset, and if every subset has all `n_features`.
    """
    frequencies = np.bincount(np.concatenate(subsets), minlength=n_features) / len(subsets)
    mean_frequency = frequencies.mean()
    if len(subsets) < 2 or mean_frequency == 1:
        return None
    variance = (frequencies * (1 - frequencies)).mean() * len(subsets) / (len(subsets) - 1)
    return float(1 - variance / (mean_frequency * (1 - mean_frequency)))


def compute_mean_overlap(subsets: Sequence[Ints]) -> float | None:
    """Return the mean fraction of the smaller of two `subsets` that the other one holds too.

    Unlike Nogueira's index it is not corrected for chance. It is None for a single subset.
    """
    if len(subsets) < 2:
        return None
    features, sizes = np.unique(np.concatenate(subsets)), np.array([len(s) for s in subsets])
    membership = np.array([np.isin(features, subset) for subset in subsets], np.float32)
    overlaps = membership @ membership.T / np.maximum(np.minimum.outer(sizes, sizes), 1)
    return float(overlaps[np.triu_indices(len(subsets), 1)].mean())
