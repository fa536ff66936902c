"""Formatting of numbers and intervals for display, with a typographic minus sign."""

import math

from eliga_gui.stats.intervals import Interval

_MIN_FIXED_P_VALUE = 0.001
_MAX_RATIO_DIGITS = 8
# Numbers of this magnitude and above are written with an exponent.
_MAX_FIXED_MAGNITUDE = 1e7


def format_number(value: float, specification: str = "z.2f") -> str:
    """Return `value` in the format `specification`, with "∞" for infinity and "" for NaN."""
    if math.isnan(value):
        return ""
    return format(value, specification).replace("inf", "∞").replace("-", "−")


def format_significant(value: float, n_digits: int = 3) -> str:
    """Return `value` with `n_digits` significant digits, or all those before the point."""
    is_whole = 10**n_digits - 0.5 <= abs(value) < _MAX_FIXED_MAGNITUDE
    return format_number(value, ".0f" if is_whole else f"z#.{n_digits}g").removesuffix(".")


def format_ratio(value: float) -> str:
    """Return `value` with the digits that show its distance from 1."""
    distance = abs(value - 1)
    n_leading_zeros = math.floor(-math.log10(distance)) if 0 < distance < 1 else 0
    return format_significant(value, min(3 + n_leading_zeros, _MAX_RATIO_DIGITS))


def format_p_value(value: float) -> str:
    return format_number(value, ".1e" if value < _MIN_FIXED_P_VALUE else "#.2g")


def format_range(interval: Interval, sign: str = "", decimals: int = 2) -> str:
    """Return "low to high". `sign` is the sign option of a format specification."""
    low, high = (format_number(x, f"{sign}z.{decimals}f") for x in (interval.low, interval.high))
    return f"{low} to {high}"


def format_interval(interval: Interval, sign: str = "", decimals: int = 2) -> str:
    """Return "mean (low to high)"."""
    mean = format_number(interval.mean, f"{sign}z.{decimals}f")
    return f"{mean} ({format_range(interval, sign, decimals)})"
