"""Reader for Orange tables: header rows of names, types and flags, or prefixes as in cD#name."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.io.cell_matrix import CellMatrix
from eliga_gui.io.readers.column_types import build_typed_table, replace_missing_texts
from eliga_gui.io.readers.layout import NO_ROWS_MESSAGE, ReadRequest, drop_blank_and_footer_rows
from eliga_gui.io.table import ColumnRole, SourceTable

_NUMERIC_TYPES = {"c", "continuous", "numeric", "n", ""}
_IGNORED_TYPES = {"s", "string", "text", "t", "time"}
_TYPES = _NUMERIC_TYPES | _IGNORED_TYPES | {"d", "discrete", "categorical"}
_FULL_HEADER_ROWS = 3
# A lowercase flag, an uppercase type or both. Numbered names such as S#1 have no prefix.
_NAME_PREFIX_PATTERN = re.compile(r"([cmiw][CDST]?|[CDST][cmiw]?)#(?!\d+$)(?=.)")
_FLAG_PATTERN = re.compile(r"class|meta|ignore|weight|[cmiw]|.+=.*")
# Flags are separated by spaces that no backslash escapes.
_FLAG_SEPARATOR_PATTERN = re.compile(r"(?<!\\) +")
# Orange's own marks for a missing value, beside those of every format.
_MISSING_MARKS = "~", "."


def count_orange_header_rows(head: Sequence[Sequence[str]]) -> int:
    """Return the number of header rows, 3 or 1, or 0 if `head` has no Orange header."""
    if len(head) >= _FULL_HEADER_ROWS and _is_type_row(head[1]) and _is_flag_row(head[2]):
        return _FULL_HEADER_ROWS
    return 1 if head and _has_prefixed_names(head[0]) else 0


def _is_type_row(cells: Sequence[str]) -> bool:
    """Return whether `cells` are the second row of a full header."""
    # A type is a keyword or a space-separated list of categories.
    has_keyword = any(cell in _TYPES for cell in cells if cell)
    return has_keyword and all(cell in _TYPES or " " in cell for cell in cells)


def _is_flag_row(cells: Sequence[str]) -> bool:
    """Return whether `cells` are the third row of a full header."""
    # A row with a flag in every cell could be data, unless one of the flags is "class".
    could_be_data = bool(cells) and all(cells) and "class" not in cells
    flags = (flag for cell in cells for flag in _split_flags(cell))
    return all(map(_FLAG_PATTERN.fullmatch, flags)) and not could_be_data


def _split_flags(text: str) -> set[str]:
    return set(_FLAG_SEPARATOR_PATTERN.split(text)) - {""}


def _has_prefixed_names(names: Sequence[str]) -> bool:
    """Return whether `names` carry types or flags as prefixes."""
    # One uppercase prefix alone, as in S#a and S#b, is more likely part of the names.
    prefixes = {match[1] for name in names if (match := _NAME_PREFIX_PATTERN.match(name))}
    return len(prefixes) > 1 or any(not prefix.isupper() for prefix in prefixes)


def _parse_header(matrix: CellMatrix, n_header_rows: int) -> tuple[list[str], list[str], list[str]]:
    """Return the name, the type and the flags of each column."""
    if n_header_rows == _FULL_HEADER_ROWS:
        return matrix.get_row_texts(0), matrix.get_row_texts(1), matrix.get_row_texts(2)
    names, types, flags = [], [], []
    for name in matrix.get_row_texts(0):
        prefix = match[1] if (match := _NAME_PREFIX_PATTERN.match(name)) else ""
        names.append(name.removeprefix(f"{prefix}#") if prefix else name)
        types.append("".join(filter(str.isupper, prefix)).lower())
        flags.append("".join(filter(str.islower, prefix)))
    return names, types, flags


def build_orange_table(
    matrix: CellMatrix, n_header_rows: int, decimal: str, request: ReadRequest
) -> SourceTable:
    """Build the table with the types, roles and weights that the header of `matrix` declares."""
    names, types, flags = _parse_header(matrix, n_header_rows)
    if matrix.n_rows <= n_header_rows:
        raise InputError(NO_ROWS_MESSAGE)
    nominal_columns = {
        column for column, type_name in enumerate(types) if type_name not in _NUMERIC_TYPES
    }
    samples, _, notes = drop_blank_and_footer_rows(
        matrix.compact_rows(np.arange(n_header_rows, matrix.n_rows))
    )
    replace_missing_texts(samples, _MISSING_MARKS)
    table = build_typed_table(
        samples, names, decimal, request.options, request.progress, nominal_columns
    )
    declared_roles, weights = {}, None
    for column, flag_text in enumerate(flags):
        column_flags = _split_flags(flag_text)
        if column_flags & {"class", "c"}:
            declared_roles[column] = ColumnRole.CLASS, "The file marks it as the class."
        elif column_flags & {"weight", "w"}:
            declared_roles[column] = (
                ColumnRole.IGNORED,
                "It holds the samples' weights, which are used.",
            )
            weights = table.values[:, column].copy()
            if column in table.categories or not (weights >= 0).all():
                raise InputError(f"The weights in {names[column]} must be numbers of at least 0.")
        elif column_flags & {"meta", "m", "ignore", "i"} or types[column] in _IGNORED_TYPES:
            declared_roles[column] = ColumnRole.IGNORED, "The file does not mark it as a feature."
    notes += table.notes
    return replace(
        table,
        declared_roles=declared_roles,
        has_declared_types=True,
        sample_weight=weights,
        notes=tuple(notes),
    )
