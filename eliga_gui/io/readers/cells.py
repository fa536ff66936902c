"""Parsing and classification of a single cell's text."""

import math
import re
import string
from decimal import Decimal
from enum import IntEnum

from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION

# Case-folded tokens that are missing values in numeric and in categorical columns.
MISSING_TOKENS = frozenset(
    {"", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "#null!", "nat"}
)
_MISSING_PHRASES = [
    f"not{space}{word}"
    for space in " _"
    for word in (
        *("available", "applicable", "assessed", "collected", "done", "evaluated", "measured"),
        *("provided", "recorded", "reported", "specified"),
    )
]
# Case-folded codes for a missing value in clinical and sample tables. TCGA puts its in brackets.
MISSING_CODE_TOKENS = frozenset(
    {
        *_MISSING_PHRASES,
        *(f"[{text}]" for text in (*_MISSING_PHRASES, "unknown", "discrepancy", "pending")),
        *("n.a.", "no data", "restricted access"),
    }
)
# Missing tokens that can also be class names: North America, or a knockout genotype.
AMBIGUOUS_NA_TOKENS = ("NA", "null", "Null")
# Missing only in numeric columns. As categories, "none" is a treatment and "-" a strand.
_NUMERIC_MISSING_TOKENS = frozenset(
    {"-", "--", "–", "—", ".", "..", "none", "missing", "unknown", "~", "-nan"}
    | MISSING_CODE_TOKENS
    # Stata's and SAS's extended missing values.
    | {f".{letter}" for letter in string.ascii_lowercase}
)
_NOT_MEASURED_PATTERN = re.compile(
    r"#.+[!?]|#+|<.*>|[<>≤≥].*|not (determ|meas|avail).*|no (data|value)"
    r"|[-+−]?(inf|infinity|∞)|-?1\.#(inf|ind|qnan)",
    re.IGNORECASE,
)
# The groups are the side and the limit, which may have a unit.
_BOUND_PATTERN = re.compile(
    r"(?:(<=?|≤|below|less than)|>=?|≥|above|greater than)\s*"
    r"([-+−]?[\d.,]+(?: \d{3})*(?:e[-+]?\d+)?(?: ?%)?)(?:\s*[^\W\d][\w/]*)?",
    re.IGNORECASE,
)
_BELOW_PATTERN = re.compile(
    r"(<=?|≤)[^>]*|below .+|oor ?<|b?l?lo[dq]|b[dq]l|b\.d\.(l\.?)?|blq|n[./]? ?[dqf]\.?"
    r"|(not|non)[ -]?(detect|found|quant).*|undetect.*|no (peak|signal)|under(flow|range)",
    re.IGNORECASE,
)
# qPCR software writes these where the signal never reached the threshold.
UNDETERMINED_PATTERN = re.compile(r"undetermined|undet\.?|no ?c[tq]|no amp.*", re.IGNORECASE)
_ABOVE_PATTERN = re.compile(
    r"(>=?|≥).*|above .+|oor ?>|a?uloq|alq|aql|over(flow|load| ?range)?|ovrflw|saturated|tntc"
    rf"|{UNDETERMINED_PATTERN.pattern}",
    re.IGNORECASE,
)
_PLAIN_NUMBER_PATTERN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_GROUPED_DIGITS_PATTERN = re.compile(
    r"[-+]?[1-9]\d{0,2}(([,' ’])\d{3}(\2\d{3})*|(,\d\d)+,\d{3})(\.\d*)?", re.ASCII
)
# The groups are an opening parenthesis, which negates, the sign and the digits.
_FORMATTED_NUMBER_PATTERN = re.compile(
    r"(\()?([-+]?)[$€£¥]? ?([-+\d.,' ’eE]+?) ?[%$€£]?(?(1)\))", re.ASCII
)
_FULL_WIDTH_TO_ASCII = {code + 0xFEE0: code for code in map(ord, "0123456789.,-+")}
_TYPOGRAPHY_TO_ASCII = str.maketrans("−–\u00a0\u202f\u2009", "--   ") | _FULL_WIDTH_TO_ASCII
_SWAP_POINT_AND_COMMA = str.maketrans(".,", ",.")
_AMBIGUOUS_NUMBER_PATTERN = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
# Numbers whose text is lost in a float, which matters for ids: 007, 1E5, or 16 or more digits.
NUMERIC_ID_PATTERN = re.compile(r"0\d+|\d{16,}|\d+[eE]\d+")
_MAX_NUMBER_LENGTH = 400
# The vote of a number with an unambiguous decimal mark; an ambiguous one has at most 1.
_UNAMBIGUOUS_VOTE_WEIGHT = 1000


class CellKind(IntEnum):
    """The kinds above NUMBER are the non-numeric cells that are reported to the user."""

    MISSING = 0
    NUMBER = 1
    # Censored: <0.5 or <LOD, and >30 or >ULOQ.
    BELOW = 2
    ABOVE = 3
    # A placeholder for a number whose side is unknown: #DIV/0!, Inf.
    NOT_MEASURED = 4
    TEXT = 5


def parse_plain_number(text: str, decimal: str) -> float | None:
    """Parse a finite number of only digits, sign, `decimal` mark and exponent, else None."""
    if len(text) > _MAX_NUMBER_LENGTH:
        return None
    if decimal == ",":
        text = text.translate(_SWAP_POINT_AND_COMMA)
    if _PLAIN_NUMBER_PATTERN.fullmatch(text) and math.isfinite(value := float(text)):
        return value
    return None


def parse_formatted_number(text: str, decimal: str = ".") -> float | None:
    """Parse a number in a spreadsheet's display format (1,234.5, 12%, $3, (4)), else None."""
    if not text or text[0].isalpha() or len(text) > _MAX_NUMBER_LENGTH:
        return None
    if (value := parse_plain_number(text, decimal)) is not None:
        return value
    text = text.translate(_TYPOGRAPHY_TO_ASCII).lstrip("'")
    if text.endswith("-") and decimal in text:
        text = "-" + text[:-1]
    if not (match := _FORMATTED_NUMBER_PATTERN.fullmatch(text)):
        return None
    digits = match[2] + match[3]
    spellings = [digits, digits.translate(_SWAP_POINT_AND_COMMA)]
    for spelling in spellings if decimal == "." else spellings[::-1]:
        ungrouped = (
            re.sub("[,' ’]", "", spelling)
            if _GROUPED_DIGITS_PATTERN.fullmatch(spelling)
            else spelling
        )
        if (value := parse_plain_number(ungrouped, ".")) is not None:
            # A workbook stores the cell that it displays as 12% as 0.12.
            value = shift_decimal_point(value, -2) if "%" in text else value
            return -value if match[1] else value
    return None


def shift_decimal_point(value: float, n_digits: int) -> float:
    """Return `value` times 10**`n_digits`, rounded as if it had been written that way."""
    return float(Decimal(str(value)).scaleb(n_digits))


def classify_cell(text: str, decimal: str = ".") -> tuple[CellKind, float]:
    """Return the kind of `text` and its value: a number, a mark from `censoring`, or NaN."""
    if text[:1].isalpha() and text[-1].isdigit() and " " not in text:
        return CellKind.TEXT, math.nan
    if (value := parse_formatted_number(text, decimal)) is not None:
        return CellKind.NUMBER, value
    if (folded := text.casefold()) in MISSING_TOKENS or folded in _NUMERIC_MISSING_TOKENS:
        return CellKind.MISSING, math.nan
    if len(text) > _MAX_NUMBER_LENGTH:
        return CellKind.TEXT, math.nan
    match = _BOUND_PATTERN.fullmatch(text)
    if match and (limit := parse_formatted_number(match[2], decimal)) is not None:
        return (CellKind.BELOW, min(limit, limit / 2)) if match[1] else (CellKind.ABOVE, limit)
    if _BELOW_PATTERN.fullmatch(text):
        return CellKind.BELOW, BELOW_DETECTION
    if _ABOVE_PATTERN.fullmatch(text):
        return CellKind.ABOVE, ABOVE_DETECTION
    is_placeholder = _NOT_MEASURED_PATTERN.fullmatch(text)
    return CellKind.NOT_MEASURED if is_placeholder else CellKind.TEXT, math.nan


def has_ambiguous_separator(text: str) -> bool:
    """Return whether the only mark in `text` could be a decimal mark or a thousands separator."""
    return bool(_AMBIGUOUS_NUMBER_PATTERN.fullmatch(text))


def infer_decimal_mark(cells: list[str], default: str) -> str:
    """Return "." or "," by a vote among `cells`. `default` resolves numbers such as 1,234."""
    votes = {".": 0, ",": 0}
    cells = [cell.lstrip("<>≤≥= ") for cell in cells]
    for cell in cells:
        marks = [character for character in cell if character in votes]
        if marks and parse_formatted_number(cell) is not None:
            if has_ambiguous_separator(cell):
                votes["."] += marks == ["."] and default == "."
            elif marks.count(marks[-1]) == 1:
                votes[marks[-1]] += _UNAMBIGUOUS_VOTE_WEIGHT
            else:
                votes[marks[-1].translate(_SWAP_POINT_AND_COMMA)] += _UNAMBIGUOUS_VOTE_WEIGHT
    if votes["."] == votes[","]:
        has_ambiguous_comma = any("," in cell and has_ambiguous_separator(cell) for cell in cells)
        return default if has_ambiguous_comma else "."
    return max(votes, key=votes.__getitem__)
