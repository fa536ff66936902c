"""The subset size, from the held-out losses and from the number of features with an effect."""

import numpy as np
from scipy.special import fdtrc

from eliga_gui.core.records import Floats, Floats32, Ints

# Multiplying a subset's size by e, or a unit of excess cost, must lower the loss by this much.
SIZE_PENALTY = 0.01
# A size's weight falls by a factor e when its loss is higher by this times sqrt(loss / n_samples).
LOSS_RESOLUTION = 0.4
# The false discovery rate for uncorrelated features. Correlated ones are fewer independent tests.
FALSE_DISCOVERY_RATE = 0.2
# The number of discoveries never limits the size to less than this, nor to a size below which lies
# less than MIN_PLAUSIBLE_WEIGHT of the weight.
MIN_SIZE_LIMIT, MIN_PLAUSIBLE_WEIGHT = 5, 0.05
_MIN_LOSS = 1e-4


def compute_size_penalties(sizes: Ints, costs: Floats) -> Floats:
    """Return what is added to the loss of the first `sizes` of the features with these `costs`.

    `costs` have a mean of 1 over all features; only what exceeds it is penalized.
    """
    excess_costs = np.append(0, np.maximum(costs - 1, 0).cumsum())[sizes]
    penalties: Floats = SIZE_PENALTY * (np.log(np.maximum(sizes, 0.5)) + excess_costs)
    return penalties


def select_size(
    sizes: Ints, losses: Floats, costs: Floats, n_samples: float, n_discoveries: int
) -> int:
    """Return the one of `sizes` nearest to their mean, weighted by how low their losses are.

    The minimum of a flat, noisy curve changes with every resample; this mean does not. Features
    beyond the `n_discoveries` are mostly noise, so only a clearly lower loss admits them.
    """
    if len(sizes) == 1:
        return int(sizes[0])
    penalized = losses + compute_size_penalties(sizes, costs)
    resolution = LOSS_RESOLUTION * np.sqrt((losses.min() + _MIN_LOSS) / n_samples)
    # The prior is uniform in the logarithm of the size.
    prior = np.gradient(sizes) / np.maximum(sizes, 1)
    weights = prior * np.exp((penalized.min() - penalized) / resolution)
    weights /= weights.sum()
    smallest_plausible = sizes[np.argmax(weights.cumsum() >= MIN_PLAUSIBLE_WEIGHT)]
    size = min(weights @ sizes, max(n_discoveries, MIN_SIZE_LIMIT, smallest_plausible))
    return int(sizes[np.abs(sizes - size).argmin()])


def count_discoveries(
    variance_ratios: Floats32, n_responses: int, n_samples: float, chance_fraction: float
) -> int:
    """Return how many features pass the Benjamini-Hochberg procedure on their F tests."""
    df_effect, df_residual = max(n_responses - 1, 1), max(n_samples - n_responses, 1)
    descending = np.sort(variance_ratios[variance_ratios > 0])[::-1].astype(np.float64)
    p_values = fdtrc(df_effect, df_residual, descending * df_residual / df_effect)
    ranks = np.arange(1, len(p_values) + 1)
    is_discovery = p_values * len(p_values) * chance_fraction <= FALSE_DISCOVERY_RATE * ranks
    return int(ranks[is_discovery].max(initial=0))
