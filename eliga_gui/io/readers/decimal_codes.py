"""Codes that look like decimal numbers but differ by their spelling, as 1.1 and 1.10 do."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import zip_longest

from eliga_gui.io import column_names as naming
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import MISSING_TOKENS

_CODE_PATTERN = re.compile(r"[1-9]\d{0,2}(\.\d{1,3})?")
_MAX_CODES = 30
_MIN_ROWS_PER_CODE = 2
# Only this many columns at each end are inspected, unless they are named like a class.
_N_EDGE_COLUMNS = 5


def has_class_name(name: str, options: ReadOptions) -> bool:
    patterns = naming.TARGET_PATTERN, naming.LIKELY_TARGET_PATTERN
    return name == options.target or any(naming.matches_name(p, name) for p in patterns)


def may_hold_codes(name: str, texts: Sequence[str], options: ReadOptions) -> bool:
    """Return whether `texts`, the first cells of the column `name`, must keep their spelling."""
    if name in options.nominal_columns:
        return True
    texts = [text for text in texts if text.casefold() not in MISSING_TOKENS]
    if not all(map(_CODE_PATTERN.fullmatch, texts)) or not any("." in text for text in texts):
        return False
    max_codes = min(_MAX_CODES, len(texts) / _MIN_ROWS_PER_CODE)
    return len(set(texts)) <= max_codes or has_class_name(name, options)


def find_code_columns(
    header: Sequence[str], rows: Sequence[Sequence[str]], options: ReadOptions
) -> list[int]:
    """Return the columns that `may_hold_codes`, given the first `rows` under `header`."""
    named = {options.target, *options.nominal_columns}
    columns = [column for column, name in enumerate(header) if name in named] + [
        column
        for column in naming.find_role_candidate_columns(header)
        if min(column, len(header) - 1 - column) < _N_EDGE_COLUMNS
        or has_class_name(header[column], options)
    ]
    cells = zip_longest(*([row[i] for i in columns] for row in rows if len(row) >= len(header)))
    return [
        column
        for column, texts in zip(columns, cells, strict=False)
        if may_hold_codes(header[column], texts, options)
    ]


def find_colliding_codes(texts: Collection[str]) -> list[str]:
    """Return codes among `texts` that are equal as fractional numbers; else an empty list."""
    counts = Counter(text for text in texts if text.casefold() not in MISSING_TOKENS)
    max_codes = min(_MAX_CODES, counts.total() / _MIN_ROWS_PER_CODE)
    if len(counts) > max_codes or not all(map(_CODE_PATTERN.fullmatch, counts)):
        return []
    n_spellings = Counter(map(float, counts))
    return sorted(text for text in counts if n_spellings[float(text)] > 1 and float(text) % 1)
