"""Reproducible samples of indices, which bound the cost of inspecting a large table."""

import numpy as np

from eliga_gui.core.records import Ints


def get_evenly_spaced_indices(length: int, max_count: int) -> Ints:
    """Return at most `max_count` indices in range(`length`), including both ends."""
    return np.linspace(0, length - 1, min(max_count, length), dtype=np.int64)


def sample_indices(indices: Ints, max_count: int) -> Ints:
    """Return at most `max_count` of the ascending `indices`, drawn at random with a fixed seed."""
    if len(indices) <= max_count:
        return indices
    return np.sort(np.random.default_rng(0).choice(indices, max_count, replace=False))
