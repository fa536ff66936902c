"""Encoding of batch columns as levels or as a run order."""

import re
from collections.abc import Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.batches import BatchVariable
from eliga_gui.io.column_names import matches_name
from eliga_gui.io.design_names import RUN_ORDER_PATTERN
from eliga_gui.io.joining import find_optional_column, recode_column
from eliga_gui.io.readers.categories import sort_categories
from eliga_gui.io.readers.cells import parse_formatted_number
from eliga_gui.io.table import SourceTable

MAX_BATCH_LEVELS = 500
# Numbers or dates with fewer rows per value than this are a run order rather than levels.
MIN_ROWS_PER_LEVEL = 3
_YEAR_FIRST_PATTERN = re.compile(r"(\d{4})[/.-](\d\d?)[/.-](\d\d?)")
_YEAR_LAST_PATTERN = re.compile(r"(\d\d?)([/.-])(\d\d?)\2(\d{4}|\d\d)")
_TIME_PATTERN = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?\s*([ap]m)?", re.IGNORECASE)
_MONTHS_PER_YEAR = 12


def compute_run_positions(table: SourceTable, column: int) -> Floats | None:
    """Return numbers that order the rows, or None if `column` has neither numbers nor dates."""
    values = table.get_column_values(column)
    if (categories := table.categories.get(column)) is None:
        return np.where(np.isnan(values), np.nan, values)
    positions = _parse_dates(categories)
    if np.isnan(positions).all():
        positions = np.array([parse_formatted_number(text) for text in categories], float)
    if np.isnan(positions).mean() > 0.5:
        return None
    return np.append(positions, np.nan)[np.nan_to_num(values, nan=-1).astype(np.int64)]


def _parse_dates(texts: Sequence[str]) -> Floats:
    """Return each date and time as the number YYYYMMDDhhmmss, or NaN.

    1/2/2024 has the month first unless one of `texts` rules that out; 1.2.2024 has the day first.
    """
    year_last = [_YEAR_LAST_PATTERN.match(text) for text in texts]
    is_month_first = all(
        match[2] == "/" and int(match[1]) <= _MONTHS_PER_YEAR for match in year_last if match
    )
    numbers = np.full(len(texts), np.nan)
    for index, (text, match) in enumerate(zip(texts, year_last, strict=True)):
        fields = []
        if year_first := _YEAR_FIRST_PATTERN.match(text):
            fields = [*map(int, year_first.groups())]
        elif match:
            fields = [*map(int, match.group(4, 1, 3) if is_month_first else match.group(4, 3, 1))]
        if time := _TIME_PATTERN.search(text):
            hour = int(time[1]) % 12 + 12 * (time[4].lower() == "pm") if time[4] else int(time[1])
            fields += [hour, int(time[2]), int(time[3] or 0)]
        elif fields:
            fields += [0, 0, 0]
        if fields:
            numbers[index] = np.polyval(fields, 100.0)
    return numbers


def is_run_order(table: SourceTable, column: int) -> bool:
    """Return whether the batch `column` holds positions in a run rather than levels."""
    if table.has_complete_roles and column in table.declared_roles:
        return column not in table.categories
    n_unique = len(table.get_unique_values(column))
    has_order_name = matches_name(RUN_ORDER_PATTERN, table.column_names[column])
    has_many_values = n_unique * MIN_ROWS_PER_LEVEL > table.n_non_test_rows or (
        has_order_name and n_unique > MAX_BATCH_LEVELS
    )
    return has_many_values and compute_run_positions(table, column) is not None


def build_batch_variable(
    tables: Sequence[SourceTable], column: int, rows: Ints, notes: list[str]
) -> BatchVariable:
    """Encode `rows` of the concatenated `tables`. `column` is an index in the first table."""
    main_table, name = tables[0], tables[0].column_names[column]
    has_levels = not is_run_order(main_table, column)
    levels: list[str] = []
    if has_levels:
        texts = main_table.get_column_texts(column)
        levels = list(main_table.categories.get(column) or sort_categories({*texts} - {""}))
    parts = []
    for table in tables:
        values = None
        if (index := find_optional_column(table, name)) is not None and has_levels:
            values, new_levels = recode_column(table, index, levels)
            levels += new_levels
        elif index is not None:
            values = compute_run_positions(table, index)
        if values is None:
            notes.append(f"{table.name} lacks {quote_text(name)}, so its batches are unknown.")
        parts.append(np.full(table.n_rows, np.nan) if values is None else values)
    values = np.concat(parts)[rows]
    if not has_levels:
        return BatchVariable(name=name, values=values)
    is_known = ~np.isnan(values)
    used_codes, values[is_known] = np.unique(values[is_known], return_inverse=True)
    levels = [levels[int(code)] for code in used_codes]
    if len(levels) > MAX_BATCH_LEVELS or len(levels) == len(rows):
        raise InputError(
            f"The batch column {quote_text(name)} has {len(levels):,} different values in "
            f"{len(rows):,} rows ({format_quoted_list(levels)}). Batches must be shared by several "
            f"samples, and the limit is {MAX_BATCH_LEVELS}. Choose a coarser column or none "
            "(--batch), or make this one the group.",
            "batch",
        )
    return BatchVariable(name=name, values=values, levels=tuple(levels))
