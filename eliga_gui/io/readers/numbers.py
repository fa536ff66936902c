"""Vectorized parsing of decimal numbers, with the same rounding as `float`.

Eight characters are processed as one 64-bit word (SWAR). Unlike a compiled kernel this has no
start-up cost in time or memory, and unlike `np.loadtxt` it continues after a non-numeric cell.
"""

from fractions import Fraction
from functools import cache

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.records import Floats, Ints
from eliga_gui.io.cell_matrix import BoolArray

type ByteArray = NDArray[np.uint8]
type WordArray = NDArray[np.uint64]

# The bytes that a buffer must have before its first cell, and the longest mantissa that is parsed.
PADDING_BYTES = 24
# Entry n masks the last n bytes of a little-endian word.
_TRAILING_BYTE_MASKS = np.array([2**64 - 2 ** (64 - 8 * count) for count in range(9)], np.uint64)
_ASCII_ZEROS = 0x3030303030303030
_ASCII_LOWERCASE_BIT = 0x20
# (shift in bits, mask) for combining adjacent digits, then pairs, then groups of four.
_COMBINE_STEPS = (8, 0x00FF00FF00FF00FF), (16, 0x0000FFFF0000FFFF), (32, 0xFFFFFFFF)
# From this value on, appending eight digits could overflow 64 bits.
_MANTISSA_PREFIX_LIMIT = 10**11
# Integers this long can be ids and are not parsed; see NUMERIC_ID_PATTERN.
_ID_LENGTH = 16
# The length of an exponent such as e-05, the only form that is parsed.
_EXPONENT_LENGTH = 4
# The limits up to which a float64 represents integers and powers of ten exactly.
_MAX_EXACT_INTEGER = 2**53
_MAX_EXACT_EXPONENT = 22
_EXACT_POWERS = np.array([float(10**exponent) for exponent in range(_MAX_EXACT_EXPONENT + 1)])
_MAX_TABLE_EXPONENT = 250
_VELTKAMP_FACTOR = 2.0**27 + 1
# A bound on the relative error of the double-double product.
_PRODUCT_ERROR_BOUND = 2.0**-98


def load_trailing_bytes(
    buffer: ByteArray, ends: Ints, lengths: Ints, xor_mask: int = 0
) -> WordArray:
    """Return min(`lengths`, 8) bytes before each of `ends`, XORed, as a zero-padded word."""
    windows: WordArray = np.ndarray(len(buffer) - 7, "<u8", buffer, strides=(1,))
    words = windows[ends - 8]
    words ^= xor_mask
    words &= _TRAILING_BYTE_MASKS.take(lengths, mode="clip")
    return words


def parse_numbers(
    buffer: ByteArray, starts: Ints, ends: Ints, decimal: str
) -> tuple[Floats, BoolArray]:
    """Return the value of each `buffer[start:end]` and a mask of the cells that were parsed.

    Possible ids such as 007 and 1E5, and numbers whose rounding is uncertain, are not parsed.
    """
    first_bytes = buffer.take(starts)
    is_negative = first_bytes == ord("-")
    digit_starts = starts + is_negative
    mantissas, n_decimals, has_mark, is_valid = _parse_mantissas(
        buffer, digit_starts, ends, decimal
    )
    lengths = ends - starts
    is_valid &= has_mark | ((lengths < _ID_LENGTH) & ((first_bytes != ord("0")) | (lengths == 1)))
    # The value is mantissa / 10**scale.
    scales = n_decimals.view(np.int8)
    rejected = np.flatnonzero(~is_valid)
    if len(rejected := rejected[lengths[rejected] > _EXPONENT_LENGTH]):
        _parse_scientific(
            buffer, digit_starts, ends, decimal, rejected, mantissas, scales, is_valid
        )
    # A division is correctly rounded if both operands are exact.
    values = mantissas.view(np.int64) / _EXACT_POWERS.take(scales, mode="clip")
    inexact = np.flatnonzero(
        is_valid
        & ((mantissas > _MAX_EXACT_INTEGER) | (scales > _MAX_EXACT_EXPONENT) | (scales < 0))
    )
    if len(inexact):
        values[inexact], is_valid[inexact] = _scale_mantissas(
            mantissas[inexact], -scales[inexact].astype(np.int64)
        )
    values *= 1 - 2 * is_negative.view(np.int8)
    return values, is_valid


def _parse_mantissas(
    buffer: ByteArray, starts: Ints, ends: Ints, decimal: str
) -> tuple[WordArray, ByteArray, BoolArray, BoolArray]:
    """Return (all digits as one integer, count of decimals, has a decimal mark, is valid)."""
    lengths = ends - starts
    is_valid = lengths <= PADDING_BYTES
    n_marks = np.zeros(len(ends), np.uint8)
    n_decimals = np.zeros(len(ends), np.uint8)
    max_length = int(np.clip(lengths.max(), 1, PADDING_BYTES))
    mark_byte = ord(decimal) ^ ord("0")
    mantissas = None
    for offset in range((max_length - 1) // 8 * 8, -1, -8):
        words = load_trailing_bytes(buffer, ends - offset, lengths - offset, _ASCII_ZEROS)
        digits = words.view(np.uint8)
        # A comparison of bytes, viewed as words, has a 1 in each byte for which it is true.
        mark_flags = (digits == mark_byte).view(np.uint64)
        is_valid &= (digits > 9).view(np.uint64) == mark_flags
        has_mark = mark_flags != 0
        before_mark = mark_flags - has_mark
        n_decimals += n_marks * 8 + has_mark * (7 - (np.bitwise_count(before_mark) >> 3))
        n_marks += np.bitwise_count(mark_flags)
        # Remove the mark and shift the digits before it by one byte: x + 255 * x is x << 8.
        words -= mark_flags * mark_byte
        before_mark &= words
        before_mark *= 255
        words += before_mark
        for n_bits, mask in _COMBINE_STEPS:
            words *= 10 ** (n_bits // 8) * 2**n_bits + 1
            words >>= n_bits
            words &= mask
        if mantissas is not None:
            is_valid &= mantissas < _MANTISSA_PREFIX_LIMIT
            # A word has eight digits, or seven if it contains the mark.
            mantissas *= 10**8 - has_mark * np.uint64(9 * 10**7)
            words += mantissas
        mantissas = words
    assert mantissas is not None
    return mantissas, n_decimals, n_marks > 0, is_valid & (n_marks < 2) & (lengths > n_marks)


def _parse_scientific(
    buffer: ByteArray,
    starts: Ints,
    ends: Ints,
    decimal: str,
    indices: Ints,
    mantissas: WordArray,
    scales: NDArray[np.int8],
    is_valid: BoolArray,
) -> None:
    """Update `mantissas`, `scales` and `is_valid` at those `indices` that end like e-05."""
    letter, sign, tens, units = (buffer.take(ends[indices] - offset) for offset in (4, 3, 2, 1))
    tens, units = tens - np.uint8(ord("0")), units - np.uint8(ord("0"))
    has_sign = (sign == ord("-")) | (sign == ord("+"))
    has_letter = (letter | _ASCII_LOWERCASE_BIT) == ord("e")
    has_exponent = has_letter & has_sign & (tens < 10) & (units < 10)
    if len(indices := indices[has_exponent]):
        mantissas[indices], n_decimals, _, is_valid[indices] = _parse_mantissas(
            buffer, starts[indices], ends[indices] - _EXPONENT_LENGTH, decimal
        )
        signs = np.where(sign[has_exponent] == ord("-"), -1, 1)
        scales[indices] = n_decimals - (tens * 10 + units)[has_exponent] * signs


@cache
def _compute_power_tables() -> tuple[Floats, Floats]:
    """Return each power of ten as a double-double: the nearest float and its residual."""
    exponents = range(-_MAX_TABLE_EXPONENT, _MAX_TABLE_EXPONENT + 1)
    powers = [Fraction(10) ** exponent for exponent in exponents]
    residuals = [float(power - Fraction(float(power))) for power in powers]
    return np.array(powers, float), np.array(residuals)


def _split_floats(values: Floats) -> tuple[Floats, Floats]:
    """Split `values` into high and low halves whose products are exact (Veltkamp)."""
    scaled = values * _VELTKAMP_FACTOR
    high = scaled - (scaled - values)
    return high, values - high


def _scale_mantissas(mantissas: WordArray, exponents: Ints) -> tuple[Floats, BoolArray]:
    """Return `mantissas * 10**exponents` (Dekker's product) and where its rounding is certain."""
    power, power_residual = (
        table.take(exponents + _MAX_TABLE_EXPONENT) for table in _compute_power_tables()
    )
    rounded = mantissas.astype(np.float64)
    residual = (mantissas - rounded.astype(np.uint64)).view(np.int64)
    product = rounded * power
    (a, b), (c, d) = _split_floats(rounded), _split_floats(power)
    product_error = a * c - product + a * d + b * c + b * d
    correction = product_error + (rounded * power_residual + residual * power)
    error_bound = product * _PRODUCT_ERROR_BOUND
    values = product + (correction + error_bound)
    return values, values == product + (correction - error_bound)
