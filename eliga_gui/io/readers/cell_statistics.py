"""Classification of the text cells of a matrix, counted by column."""

from dataclasses import dataclass

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.io.cell_matrix import (
    BoolArray,
    CellMatrix,
    ProgressCallback,
    decode_string_indices,
    encode_string_indices,
    find_nan_indices,
    iter_block_slices,
)
from eliga_gui.io.readers.cells import (
    NUMERIC_ID_PATTERN,
    CellKind,
    classify_cell,
    has_ambiguous_separator,
)

_UNCLASSIFIED = -1


@dataclass(frozen=True)
class CellStatistics:
    """The result of classifying every text cell of a matrix."""

    # What each entry of the string table becomes in a numeric column, shape (n_strings,).
    replacements: Floats
    # The CellKind of each entry of the string table, shape (n_strings,).
    kinds: Ints
    # The count of each CellKind in the non-test rows, shape (len(CellKind), n_columns).
    kind_counts: Ints
    # The count, in all rows, of cells that are neither numbers nor missing, shape (n_columns,).
    non_numeric_counts: Ints
    # Columns with numbers whose text a float would lose, and which may therefore be ids.
    numeric_id_columns: set[int]
    separator_warning: str | None


def classify_cells(
    matrix: CellMatrix, decimal: str, non_test_mask: BoolArray, progress: ProgressCallback
) -> CellStatistics:
    """Classify each string on its first occurrence, and count the kinds per column."""
    n_strings = len(matrix.strings)
    kinds = np.full(n_strings, _UNCLASSIFIED)
    replacements = encode_string_indices(np.arange(n_strings))
    is_numeric_id = np.zeros(n_strings, bool)
    kind_counts = np.zeros((len(CellKind), matrix.n_columns), np.int64)
    kind_counts[CellKind.NUMBER] = np.count_nonzero(non_test_mask)
    non_numeric_counts = np.zeros(matrix.n_columns, np.int64)
    numeric_id_columns: set[int] = set()
    separator_warning = None
    for row_slice, column_slice in iter_block_slices(matrix.values, progress):
        cells = matrix.values[row_slice, column_slice]
        rows, columns = find_nan_indices(cells)
        string_indices = decode_string_indices(cells[rows, columns])
        columns += column_slice.start
        for index in set(string_indices[kinds[string_indices] == _UNCLASSIFIED].tolist()):
            text = matrix.strings[index]
            kind, value = classify_cell(text, decimal)
            kinds[index] = kind
            if kind < CellKind.NOT_MEASURED:
                replacements[index] = value
            if kind is CellKind.NUMBER:
                is_numeric_id[index] = _is_lossy_as_float(text)
                if not separator_warning and decimal not in text and has_ambiguous_separator(text):
                    separator_warning = (
                        f"Numbers such as {text} were read as thousands ({value:.0f}). "
                        "If they have decimals, change the decimal mark."
                    )
        numeric_id_columns.update(columns[is_numeric_id[string_indices]].tolist())
        np.add.at(non_numeric_counts, columns[kinds[string_indices] > CellKind.NUMBER], 1)
        is_non_test = non_test_mask[row_slice][rows]
        np.add.at(kind_counts, (kinds[string_indices[is_non_test]], columns[is_non_test]), 1)
        np.subtract.at(kind_counts[CellKind.NUMBER], columns[is_non_test], 1)
    return CellStatistics(
        replacements, kinds, kind_counts, non_numeric_counts, numeric_id_columns, separator_warning
    )


def _is_lossy_as_float(text: str) -> bool:
    """Return whether a number such as 007 or 1.10 would be formatted differently as a float."""
    return bool(NUMERIC_ID_PATTERN.fullmatch(text)) or ("." in text and text.endswith("0"))
