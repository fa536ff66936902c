"""Subsets encoded as points in the unit hypercube, with one dimension per free feature."""

import numpy as np
from numpy.random import Generator

from eliga_gui.core.records import Floats32, Ints
from eliga_gui.core.sorting import select_smallest
from eliga_gui.data.subsets import Subsets
from eliga_gui.search.candidates import pack_subsets
from eliga_gui.search.problem import Constraints


def draw_uniform(shape: tuple[int, ...], rng: Generator) -> Floats32:
    return rng.random(shape, np.float32)


def encode_subset(subset: Ints, constraints: Constraints) -> Floats32:
    """Return the position that is 1 for the features of `subset` and 0 elsewhere."""
    return np.isin(constraints.free, subset).astype(np.float32)


def reflect_at_bounds(positions: Floats32) -> Floats32:
    """Reflect `positions` into [0, 1]. Clipping would cause many ties at the bounds."""
    reflected: Floats32 = np.abs(positions - 2 * np.rint(positions / 2))
    return reflected


def decode_positions(positions: Floats32, constraints: Constraints) -> Subsets:
    """Return, for each row of `positions`, the features whose coordinate exceeds 0.5.

    If their number violates `constraints`, the nearest feasible number of features with the highest
    coordinates is returned.
    """
    subsets = []
    for position in positions:
        is_selected = position > 0.5
        n_selected = int(np.count_nonzero(is_selected))
        size = min(max(n_selected, constraints.min_free), constraints.max_free)
        if size != n_selected:
            is_selected[:] = False
            is_selected[select_smallest(-position, size)] = True
        subsets.append(constraints.free.compress(is_selected))
    return pack_subsets(subsets)
