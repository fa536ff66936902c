"""CSV encoding for spreadsheets, with protection against formula injection."""

import csv
import io
import math
import re
from collections.abc import Iterable, Sequence

type CsvCell = str | int | float | None
type CsvRows = Iterable[Sequence[CsvCell]]

_FORMULA_PREFIX = re.compile(r"['\s]*[=+\-@]")
_SIGN_OR_SIGNED_NUMBER = re.compile(r"[+-](\d+\.?\d*)?")


def encode_csv(rows: CsvRows) -> bytes:
    """Return `rows` as UTF-8 CSV, with a byte order mark only if the text is not ASCII."""
    text = format_csv(rows)
    # Excel needs the mark to detect UTF-8; other readers may take it as part of the first header.
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def format_csv(rows: CsvRows, dialect: str = "excel") -> str:
    """Return `rows` as sanitized text in the `csv` module's `dialect`."""
    buffer = io.StringIO()
    csv.writer(buffer, dialect).writerows(map(_sanitize_cell, row) for row in rows)
    return buffer.getvalue()


def _sanitize_cell(cell: CsvCell) -> CsvCell:
    """Prefix formula-like text with an apostrophe, and replace a non-finite float with None."""
    match cell:
        case str() if _FORMULA_PREFIX.match(cell) and not _SIGN_OR_SIGNED_NUMBER.fullmatch(cell):
            return "'" + cell
        case float() if not math.isfinite(cell):
            return None
    return cell
