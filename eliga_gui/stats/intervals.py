"""95% confidence intervals, and the verdict that an interval supports."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Literal

import numpy as np
lazy from scipy.special import stdtrit

from eliga_gui.core.records import Floats

type Verdict = Literal["signal", "unclear", "no-signal", "confounded"]

UPPER_QUANTILE = 0.975
Z_CRITICAL = NormalDist().inv_cdf(UPPER_QUANTILE)
# An interval that reaches further above chance than this does not rule out a useful subset.
NO_SIGNAL_MARGIN = 0.15


@dataclass(frozen=True)
class Interval:
    """An estimate with the limits of its 95% confidence interval."""

    mean: float
    low: float
    high: float


def determine_verdict(
    interval: Interval, chance_level: float, margin: float = NO_SIGNAL_MARGIN
) -> Verdict:
    """Return "signal" if `interval` lies above `chance_level`, "no-signal" within `margin`."""
    if interval.low > chance_level:
        return "signal"
    return "no-signal" if interval.high <= chance_level + margin else "unclear"


def compute_t_interval(
    values: Sequence[float], minimum: float = -math.inf, maximum: float = math.inf
) -> Interval:
    """Return Student's interval for the mean of `values`, cut to their possible range.

    A single value gives it no width.
    """
    variance = compute_variance(values) / len(values) * get_t_inflation(len(values) - 1)
    return compute_normal_interval(float(np.mean(values)), variance, minimum, maximum)


def compute_normal_interval(
    mean: float, variance: float, minimum: float = -math.inf, maximum: float = math.inf
) -> Interval:
    """Return the normal interval around `mean`, with limits cut to [`minimum`, `maximum`]."""
    margin = Z_CRITICAL * math.sqrt(variance)
    low, high = max(mean - margin, minimum), min(mean + margin, maximum)
    return Interval(mean, float(min(low, mean)), float(max(high, mean)))


def compute_wilson_interval(proportion: float, n_samples: float) -> Interval:
    """Return the Wilson score interval for `proportion` among `n_samples` independent samples."""
    low, high = compute_wilson_limits(np.array(proportion), n_samples)
    return Interval(proportion, float(low), float(high))


def compute_wilson_limits(proportions: Floats, n_samples: float) -> tuple[Floats, Floats]:
    """Return the lower and upper limits of `compute_wilson_interval` for each of `proportions`."""
    shrinkage = Z_CRITICAL**2 / n_samples
    center = (proportions + shrinkage / 2) / (1 + shrinkage)
    margin = np.sqrt(shrinkage * proportions * (1 - proportions) + shrinkage**2 / 4)
    margin /= 1 + shrinkage
    # Rounding must not move a limit off a proportion of exactly 0 or 1.
    return np.clip(center - margin, 0, proportions), np.clip(center + margin, proportions, 1)


def compute_variance(values: Sequence[float]) -> float:
    """Return the sample variance of `values`, or 0 for a single value."""
    return float(np.var(values, ddof=1)) if len(values) > 1 else 0.0


def get_t_critical(degrees_of_freedom: int) -> float:
    """Return the two-sided 95% critical value of Student's t, for at least 1 degree of freedom."""
    return float(stdtrit(max(degrees_of_freedom, 1), UPPER_QUANTILE))


def get_t_inflation(degrees_of_freedom: int) -> float:
    """Return the factor on a variance that widens a normal interval to Student's."""
    return (get_t_critical(degrees_of_freedom) / Z_CRITICAL) ** 2
