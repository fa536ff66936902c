"""Tick positions and label texts, for both drawing libraries."""

import math

# The multipliers within a decade, from the densest to the sparsest.
_LOG_MULTIPLIERS = (
    tuple(step / 10 for step in range(10, 100)),
    (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9),
    (1, 1.5, 2, 3, 5, 7),
    (1, 2, 3, 5),
    (1, 2, 5),
    (1, 3),
    (1,),
)
# Values outside this range are written with an exponent.
_MIN_FIXED_POINT, _MAX_FIXED_POINT = 1e-4, 1e6
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def list_log_ticks(
    low: float, high: float, max_count: int, is_integer: bool = False
) -> list[float]:
    """Return at most `max_count` round values in [`low`, `high`], which are both positive."""
    exponents = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    for multipliers in _LOG_MULTIPLIERS:
        candidates = (float(f"{factor}e{power}") for power in exponents for factor in multipliers)
        ticks = [x for x in candidates if low <= x <= high and (x.is_integer() or not is_integer)]
        if len(ticks) <= max_count:
            return ticks
    return ticks[:: math.ceil(len(ticks) / max(max_count, 1))]


def format_log_tick(value: float) -> str:
    """Return the round `value` as plain text, such as 0.02, 5,000 or 2×10⁷."""
    if not value or _MIN_FIXED_POINT <= value < _MAX_FIXED_POINT:
        return f"{value:,g}"
    mantissa, exponent = f"{value:.1e}".split("e")
    power = f"10{str(int(exponent)).translate(_SUPERSCRIPTS)}"
    return power if mantissa == "1.0" else f"{float(mantissa):g}×{power}"


def shorten_label(text: str, max_length: int) -> str:
    """Return `text` on one line, without control characters, and elided in the middle.

    The end is kept because it holds a feature's id.
    """
    text = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    if len(text) <= max_length:
        return text
    tail_length = max((max_length - 1) // 2, 1)
    return f"{text[: max(max_length - 1 - tail_length, 1)]}…{text[-tail_length:]}"
