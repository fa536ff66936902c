"""Conversion of a CellMatrix in any layout to a SourceTable.

The rules run in this order. Each module lists its own, and records its choices and notes.

1. header_rows.py finds the header, the rows above it and the profile (profiles.py).
2. long_columns.py recognizes a long table, which pivot.py converts.
3. orientation.py decides whether any other table has its samples in rows or in columns.
4. With samples in columns, sample_columns.py and value_blocks.py find them, and feature_ids.py
   names the features.
5. technical.py removes what is no measurement, and marks zeros that mean "not detected".
"""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.records import Ints
from eliga_gui.data.limits import check_dimensions
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import (
    CellMatrix,
    decode_string_indices,
    find_nan_indices,
    format_cells,
    iter_block_slices,
)
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import CellKind, classify_cell
from eliga_gui.io.readers.layout_inference import has_header, has_repeated_values
from eliga_gui.io.readers.long_columns import find_long_columns
from eliga_gui.io.readers.orientation import has_samples_in_columns
from eliga_gui.io.readers.pivot import build_pivoted_table
from eliga_gui.io.readers.request import NO_LAYOUT_HINTS, LayoutContext, LayoutHints, ReadRequest
from eliga_gui.io.readers.technical import mark_undetected_zeros
from eliga_gui.io.readers.transposed import NO_ROWS_MESSAGE, build_transposed_table
from eliga_gui.io.readers.untransposed import (
    build_untransposed_table,
    has_similar_ids,
)
from eliga_gui.io.table import ReadMetadata, SourceTable

__all__ = [
    "EMPTY_FILE_MESSAGE",
    "NO_ROWS_MESSAGE",
    "ReadRequest",
    "build_oriented_table",
    "drop_blank_and_footer_rows",
    "find_id_columns",
    "make_title_notes",
]

EMPTY_FILE_MESSAGE = "It is empty."

# How many leading columns can have their cells kept as text because of an id-like name.
_N_LEADING_ID_COLUMNS = 5
_ID_NAME_PATTERNS = naming.ID_PATTERN, naming.LIKELY_ID_PATTERN, naming.FEATURE_ID_PATTERN
# The header and the first sample are never a footer.
_MIN_RETAINED_ROWS = 2
# In a narrower table, a row with one cell is a sample with a missing value.
_MIN_COLUMNS_WITH_REMARKS = 3


def make_title_notes(preamble: Sequence[Sequence[str]], n_skipped_rows: int) -> list[str]:
    """Return a note if the `preamble` rows contain text."""
    note = f"The table starts at row {n_skipped_rows + 1}; the text above it was skipped."
    return [note] if any(map(any, preamble)) else []


def find_id_columns(header: Sequence[str], options: ReadOptions) -> list[int]:
    """Return the columns whose cells must be kept as text even if they parse as numbers."""
    columns = [
        column
        for column, name in enumerate(header[:_N_LEADING_ID_COLUMNS])
        if any(naming.matches_name(pattern, name) for pattern in _ID_NAME_PATTERNS)
        and (column == 0 or any(map(str.isalpha, name)))
    ]
    return columns or ([0] if options.samples_in == "columns" else [])


def build_oriented_table(
    matrix: CellMatrix, context: LayoutContext, metadata: ReadMetadata
) -> SourceTable:
    """Resolve the header and layout of `matrix`, which has no preamble, and consume it."""
    options = context.options
    matrix, used_columns, notes = drop_blank_and_footer_rows(matrix, context.hints)
    context.notes += notes
    with_header = options.header == "yes" or (
        options.header == "auto"
        and (
            bool(context.profile.name)
            or options.samples_in == "long"
            or has_header(matrix, context.hints)
        )
    )
    if not with_header:
        # Without names, an empty column between others is a feature with only missing values.
        used_columns = np.arange(used_columns[0], used_columns[-1] + 1)
    matrix = matrix.compact_columns(used_columns)
    context.record_choice("header", "yes" if with_header else "no")
    if with_header and (long_columns := find_long_columns(matrix, context)):
        context.record_choice("samples_in", "long")
        table = build_pivoted_table(matrix, long_columns, context)
    elif options.samples_in == "long":
        raise InputError("A long table needs a header and rows of data.", "samples_in")
    else:
        table = _build_wide_table(matrix, context, with_header)
    mark_undetected_zeros(table, context)
    return context.annotate_table(table, metadata)


def _build_wide_table(matrix: CellMatrix, context: LayoutContext, with_header: bool) -> SourceTable:
    """Build the table of a `matrix` with one row or one column per sample, and consume it."""
    check_dimensions(matrix.n_rows, matrix.n_columns)
    samples_in = context.options.samples_in
    is_transposed = samples_in == "columns" or (
        samples_in == "auto" and has_samples_in_columns(matrix, context)
    )
    context.record_choice("samples_in", "columns" if is_transposed else "rows")
    if not is_transposed:
        return build_untransposed_table(matrix, context, with_header)
    # A first row that is not sample ids is a feature or the classes. Blocks repeat the ids.
    has_block_titles = any(min(row) > matrix.column_numbers[0] for row in context.upper_rows)
    has_ids = with_header and (
        has_block_titles or not has_repeated_values(matrix.get_row_texts(0)[1:])
    )
    return build_transposed_table(matrix, context, has_ids)


def drop_blank_and_footer_rows(
    matrix: CellMatrix, hints: LayoutHints = NO_LAYOUT_HINTS
) -> tuple[CellMatrix, Ints, list[str]]:
    """Return the compacted `matrix`, the indices of its non-empty columns, and notes."""
    row_counts, column_counts = _count_non_empty_cells(matrix)
    rows, used_columns = np.flatnonzero(row_counts), np.flatnonzero(column_counts)
    if not len(rows):
        raise InputError(EMPTY_FILE_MESSAGE)
    end = len(rows)
    while end > _MIN_RETAINED_ROWS and _is_footer_row(
        matrix, rows[end - 1], row_counts, used_columns, hints
    ):
        end -= 1
    notes = []
    if end < len(rows):
        notes.append(
            f"The totals or remarks from row {matrix.row_numbers[rows[end]]} on were skipped."
        )
    return matrix.compact_rows(rows[:end]), used_columns, notes


def _count_non_empty_cells(matrix: CellMatrix) -> tuple[Ints, Ints]:
    """Return the count in each row and the count in each column."""
    row_counts = np.full(matrix.n_rows, matrix.n_columns, np.int64)
    column_counts = np.full(matrix.n_columns, matrix.n_rows, np.int64)
    for rows, columns in iter_block_slices(matrix.values):
        cells = matrix.values[rows, columns]
        nan_rows, nan_columns = find_nan_indices(cells)
        is_empty = decode_string_indices(cells[nan_rows, nan_columns]) == 0
        np.subtract.at(row_counts[rows], nan_rows[is_empty], 1)
        np.subtract.at(column_counts[columns], nan_columns[is_empty], 1)
    return row_counts, column_counts


def _is_footer_row(
    matrix: CellMatrix, row: int, row_counts: Ints, used_columns: Ints, hints: LayoutHints
) -> bool:
    """Return whether `row` is a remark, which is a single text cell, or a row of totals."""
    first_column = matrix.values[:, used_columns[0]]
    [first_text] = format_cells(first_column[row : row + 1], matrix.strings)
    is_remark = (
        len(used_columns) >= _MIN_COLUMNS_WITH_REMARKS
        and row_counts[row] == 1
        and classify_cell(first_text)[0] is CellKind.TEXT
        # A sample without values still has its id.
        and not has_similar_ids(matrix, row, row - 1, int(used_columns[0]))
        and (" " in first_text or not hints.feature_names)
    )
    bits = first_column.view(np.int64)
    # If it occurs more than once, "total" is a class or a category.
    is_totals = (
        naming.matches_name(naming.TOTALS_PATTERN, first_text) and (bits == bits[row]).sum() == 1
    )
    return bool(is_remark or is_totals)
