"""Monotonic transforms of each feature's values. Blocks have shape (n_features, n_rows)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.jit.decorator import kernel
from eliga_gui.core.records import Floats
from eliga_gui.data.options import Transform


class FittedTransform(ABC):
    """A transform with the parameters that it learned for each feature."""

    @abstractmethod
    def transform(self, block: Floats) -> Floats:
        """Return the transformed `block`, which has no missing values. It may be `block` itself."""


class IdentityTransform(FittedTransform):
    """Leaves values as they are."""

    def transform(self, block: Floats) -> Floats:
        return block


class AsinhTransform(FittedTransform):
    """The inverse hyperbolic sine."""

    def transform(self, block: Floats) -> Floats:
        return np.arcsinh(block)


@dataclass(frozen=True)
class LogTransform(FittedTransform):
    """log(x - minimum + start), limited below at log(start / 2). Both have shape (n_features, 1).

    For a positive feature `start` is its minimum, which gives log(x). For any other it is the
    smallest distance from the minimum, so that counts get log(x + 1).
    """

    minimum: Floats
    start: Floats

    def transform(self, block: Floats) -> Floats:
        shifted = block - self.minimum + self.start
        logarithms: Floats = np.log(np.clip(shifted, self.start / 2, np.finfo(float).max))
        return logarithms


@dataclass(frozen=True)
class RankTransform(FittedTransform):
    """The fraction of training values below each value, with ties counting half."""

    # Each feature's training values in ascending order.
    sorted_values: Floats

    def transform(self, block: Floats) -> Floats:
        quantiles = np.empty(block.shape)
        _compute_mid_ranks(np.ascontiguousarray(block), self.sorted_values, quantiles)
        return quantiles


def fit_transform_parameters(name: Transform, block: Floats) -> FittedTransform:
    """Learn the transform `name` from `block`, which has no missing values."""
    match name:
        case "log":
            minimum = block.min(axis=1, keepdims=True)
            step = np.where(block > minimum, block - minimum, np.inf).min(axis=1, keepdims=True)
            fallback = np.where(np.isfinite(step), step, 1.0)
            return LogTransform(minimum, np.where(minimum > 0, minimum, fallback))
        case "asinh":
            return AsinhTransform()
        case "ranks":
            return RankTransform(np.sort(block))
        case _:
            return IdentityTransform()


def apply_transform(block: Floats, name: Transform) -> Floats:
    """Learn the transform `name` from all of `block`, and return the transformed block."""
    return fit_transform_parameters(name, block).transform(block)


@kernel()
def _compute_mid_ranks(block: Floats, sorted_values: Floats, quantiles: Floats) -> None:
    """Fill `quantiles`, shaped like `block`, by two branchless binary searches per value."""
    count = sorted_values.shape[1]
    for feature in range(block.shape[0]):
        reference = sorted_values[feature]
        for row in range(block.shape[1]):
            value = block[feature, row]
            n_below = n_not_above = 0
            span = count
            while span > 1:
                half = span // 2
                n_below += half * (reference[n_below + half - 1] < value)
                n_not_above += half * (reference[n_not_above + half - 1] <= value)
                span -= half
            n_below += reference[n_below] < value
            n_not_above += reference[n_not_above] <= value
            quantiles[feature, row] = (n_below + n_not_above) / (2 * count)
