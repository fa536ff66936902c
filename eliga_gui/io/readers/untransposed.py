"""Conversion of a CellMatrix with one row per sample to a SourceTable."""

from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.core.records import Floats
from eliga_gui.core.sampling import get_evenly_spaced_indices
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import CellMatrix, format_cells
from eliga_gui.io.readers import technical
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.feature_ids import FeatureAnnotations
from eliga_gui.io.readers.header_rows import find_blank_end, is_filled
from eliga_gui.io.readers.layout_inference import is_text_row
from eliga_gui.io.readers.request import LayoutContext
from eliga_gui.io.readers.transposed import NO_ROWS_MESSAGE, SAMPLE_ATTRIBUTE_ROLE
from eliga_gui.io.table import ColumnRole, SourceTable

# How many columns are compared to recognize a duplicate of the header row.
_N_COMPARED_COLUMNS = 8
# In a table with fewer rows, the header included, a second row of text is a sample.
_MIN_ROWS_WITH_UNITS = 5
_MAX_REPORTED_ROWS = 10
# A row below the header describes the features if its label has this many blanks before it.
_MIN_LABEL_INDENT = 2


def build_untransposed_table(
    matrix: CellMatrix, context: LayoutContext, with_header: bool
) -> SourceTable:
    """Build the table of a `matrix` with one row per sample, and consume `matrix`."""
    display_names: dict[int, str] = {}
    n_attribute_columns = 0
    if with_header:
        names = matrix.get_row_texts(0)
        names[0] = names[0].removeprefix("#").strip() or names[0]
        if context.profile.header_label:
            names[0] = "sample"
        n_attribute_columns, display_names = _name_columns_from_above(matrix, names, context)
        matrix, label_column = _drop_header_rows(matrix, context)
        n_attribute_columns = n_attribute_columns or (label_column and label_column + 1)
    else:
        names = [""] * matrix.n_columns
        context.notes.append("No header row was found, so the columns are numbered.")
    if not matrix.n_rows:
        raise InputError(NO_ROWS_MESSAGE, "header")
    request = context.request
    table = build_typed_table(matrix, names, context.decimal, request.options, request.progress)
    declared_roles = dict.fromkeys(range(n_attribute_columns), SAMPLE_ATTRIBUTE_ROLE)
    # Fractional numbers are measurements, even under an empty name.
    if (
        with_header
        and not names[0]
        and (0 in table.categories or _are_integers(table.values[:, 0]))
    ):
        declared_roles[0] = ColumnRole.ID, "It holds the row names."
    if technical_columns := technical.find_technical_columns(names, context):
        listed = format_quoted_list([table.column_names[c] for c in sorted(technical_columns)])
        context.record_choice("technical", "left out")
        context.notes.append(f"Technical columns are not features: {listed} (technical).")
    return replace(
        table,
        declared_roles=declared_roles,
        technical_columns=technical_columns,
        display_names=display_names,
    )


def _name_columns_from_above(
    matrix: CellMatrix, names: list[str], context: LayoutContext
) -> tuple[int, dict[int, str]]:
    """Fill the blank end of `names` from the labeled rows above the header, as SomaScan needs.

    Return the count of the columns before that end, or 0 if none is filled, and display names.
    """
    start = find_blank_end(names)
    numbers = matrix.column_numbers[start:].tolist()
    rows = [
        row for row in context.upper_rows if numbers and is_filled(row) and min(row) < numbers[0]
    ]
    if not rows:
        return 0, {}
    ids, display_names = FeatureAnnotations(
        [row[min(row)] for row in rows],
        lambda index: [rows[index].get(number, "") for number in numbers],
        context,
    ).select_names()
    names[start:] = ids
    return start, {column: name for column, name in enumerate(display_names, start) if name}


def _drop_header_rows(matrix: CellMatrix, context: LayoutContext) -> tuple[CellMatrix, int]:
    """Drop the header, its duplicates and the rows that describe the features, with notes.

    Also return the column that labels the latter, or 0: the features start after it.
    """
    columns = get_evenly_spaced_indices(matrix.n_columns, _N_COMPARED_COLUMNS)
    bits = matrix.values[:, columns].view(np.int64)
    is_sample = (bits != bits[0]).any(axis=1)
    labels = technical.find_technical_samples(matrix, context)
    label_column = 0
    for row in range(1, matrix.n_rows - 1):
        column, label = technical.find_row_label(matrix, row)
        if column < _MIN_LABEL_INDENT or not (row in labels or is_text_row(matrix, row)):
            break
        if any(map(str.isalpha, label)) and (labels or context.profile.name):
            labels[row], label_column = label, label_column or column
    if (
        matrix.n_rows >= _MIN_ROWS_WITH_UNITS
        and 1 not in labels
        and is_text_row(matrix, 1)
        and not has_similar_ids(matrix, 1, 2, 0)
    ):
        is_sample[1] = False
    if len(row_numbers := matrix.row_numbers[~is_sample][1:]):
        listed_rows = ", ".join(map(str, row_numbers[:_MAX_REPORTED_ROWS]))
        context.notes.append(
            f"Rows that repeat the header or hold units were skipped: {listed_rows}."
        )
    if labels:
        is_sample[list(labels)] = False
        context.record_choice("technical", "left out")
        listed = format_quoted_list([labels[row] for row in sorted(labels)])
        context.notes.append(f"Rows that describe the features are not samples: {listed}.")
    return matrix.compact_rows(np.flatnonzero(is_sample)), label_column


def has_similar_ids(matrix: CellMatrix, row: int, other_row: int, column: int) -> bool:
    """Return whether two cells of `column` differ in their numbers alone, as S1 and S2 do."""
    text, other = format_cells(matrix.values[[row, other_row], column], matrix.strings)
    return text != other and naming.mask_digits(text) == naming.mask_digits(other)


def _are_integers(cells: Floats) -> bool:
    return bool((cells[~np.isnan(cells)] % 1 == 0).all())
