"""In-place conversion of a CellMatrix to a table of numeric and categorical columns."""

from collections.abc import Collection, Sequence

import numpy as np

from eliga_gui.core.formatting import format_count, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Partition
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.cell_matrix import (
    BoolArray,
    CellMatrix,
    ProgressCallback,
    decode_string_indices,
    find_nan_indices,
    format_cells,
    is_string_cell,
    iter_block_slices,
    scale_progress,
)
from eliga_gui.io.column_names import (
    PARTITIONS_BY_NAME,
    deduplicate_names,
)
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cell_statistics import classify_cells
from eliga_gui.io.readers.cells import (
    MISSING_TOKENS,
    parse_formatted_number,
)
from eliga_gui.io.readers.column_typer import MAX_CATEGORY_CODES, ColumnTyper
from eliga_gui.io.readers.special_values import SpecialValueConverter, mark_overload_codes
from eliga_gui.io.table import SourceTable

# A split column is disregarded if it would leave less than one row in this many for inference.
_MAX_ROWS_PER_NON_TEST_ROW = 10
_MAX_RAW_TEXT_COLUMNS = 20
_MAX_REPORTED_CELLS = 10


def build_typed_table(
    matrix: CellMatrix,
    names: Sequence[str],
    decimal: str,
    options: ReadOptions,
    progress: ProgressCallback,
    nominal_columns: Collection[int] = (),
) -> SourceTable:
    """Convert `matrix`, one row per sample, in place. `nominal_columns` are always categorical."""
    unique_names, notes = deduplicate_names(names, matrix.column_numbers.tolist())
    replace_missing_texts(matrix, options.missing_codes)
    non_test_mask = _compute_non_test_mask(matrix, unique_names, options)
    statistics = classify_cells(matrix, decimal, non_test_mask, scale_progress(progress, 0, 0.3))
    typer = ColumnTyper(matrix, unique_names, decimal, options, statistics, non_test_mask)
    typer.convert_columns(nominal_columns, scale_progress(progress, 0.3, 0.7))
    categories = typer.categories
    converter = SpecialValueConverter(matrix.strings, statistics.kinds, statistics.replacements)
    special_columns = converter.find_columns(matrix.values)
    raw_texts = _collect_raw_texts(matrix, statistics.numeric_id_columns - categories.keys())
    raw_texts |= _collect_raw_texts(matrix, _find_coded_columns(matrix, special_columns))
    raw_texts |= typer.quantity_texts
    for column in special_columns:
        progress(0.7 + 0.1 * column / len(names))
        converter.convert_column(
            matrix.values[:, column], column, unique_names[column], non_test_mask
        )
    invalid_counts = _replace_text_cells(
        matrix, statistics.replacements, scale_progress(progress, 0.8, 1)
    )
    notes += converter.make_notes(unique_names)
    notes += mark_overload_codes(matrix.values, unique_names, non_test_mask)
    notes += typer.make_notes()
    if invalid_counts.any():
        notes.append(_describe_invalid_cells(matrix, unique_names, invalid_counts))
    if statistics.separator_warning:
        notes.append(statistics.separator_warning)
    return SourceTable(
        name="",
        column_names=unique_names,
        values=matrix.values,
        source_columns=matrix.column_numbers,
        source_rows=matrix.row_numbers,
        categories=categories,
        raw_texts=raw_texts,
        strings=matrix.strings,
        limit_cells=converter.limit_cells,
        percent_columns=tuple(converter.percent_columns),
        notes=tuple(notes),
        mixed_units={i: units for i, units in typer.units.mixed_units.items() if i in categories},
        empty_columns=typer.find_empty_columns() if any(names) else (),
        preparation=Preparation(
            units={unique_names[column]: unit for column, unit in typer.units.units.items()}
        ),
        class_notes=typer.class_notes,
        non_test_mask=None if non_test_mask.all() else non_test_mask,
    )


def replace_missing_texts(matrix: CellMatrix, codes: Collection[str]) -> None:
    """Turn the strings of `matrix` that are among the non-numeric `codes` into a missing token."""
    if texts := {code.casefold() for code in codes if parse_formatted_number(code) is None}:
        matrix.strings[1:] = ["?" if s.casefold() in texts else s for s in matrix.strings[1:]]


def _compute_non_test_mask(
    matrix: CellMatrix, names: Sequence[str], options: ReadOptions
) -> BoolArray:
    """Mask the rows that no split column marks as test. Only they determine column types."""
    test_masks = _find_test_masks(matrix)
    non_test_mask = np.ones(matrix.n_rows, bool)
    # With many split columns, such as one per fold, every row is a test row in one of them.
    for column in sorted(test_masks, key=lambda column: names[column] != options.split_column):
        remaining = non_test_mask & ~test_masks[column]
        if np.count_nonzero(remaining) >= matrix.n_rows / _MAX_ROWS_PER_NON_TEST_ROW:
            non_test_mask = remaining
    return non_test_mask


def _find_test_masks(matrix: CellMatrix) -> dict[int, BoolArray]:
    """Return the mask of test rows of each column that contains only partition names."""
    test_masks = {}
    text_columns = np.flatnonzero(np.isnan(matrix.values[0]))
    first_texts = format_cells(matrix.values[0, text_columns], matrix.strings)
    for column, first_text in zip(text_columns.tolist(), first_texts, strict=True):
        if first_text.casefold() in PARTITIONS_BY_NAME:
            texts = [text.casefold() for text in matrix.get_column_texts(column)]
            if set(texts) <= PARTITIONS_BY_NAME.keys() | MISSING_TOKENS:
                test_masks[column] = np.array(
                    [PARTITIONS_BY_NAME.get(text) is Partition.TEST for text in texts]
                )
    return test_masks


def _find_coded_columns(matrix: CellMatrix, columns: Sequence[int]) -> list[int]:
    """Return those of the outer `columns` that may hold classes, such as 1, 2 and >2."""
    outer_columns = {*columns[:_MAX_RAW_TEXT_COLUMNS], *columns[-_MAX_RAW_TEXT_COLUMNS:]}
    return [
        column
        for column in outer_columns
        if len(np.unique(matrix.values[:, column].view(np.int64)))
        <= min(MAX_CATEGORY_CODES, matrix.n_rows / 2)
    ]


def _collect_raw_texts(matrix: CellMatrix, columns: Collection[int]) -> dict[int, list[str]]:
    """Return the original texts of the first `columns`, with missing values as empty strings."""
    return {
        column: [
            "" if text.casefold() in MISSING_TOKENS else text
            for text in matrix.get_column_texts(column)
        ]
        for column in sorted(columns)[:_MAX_RAW_TEXT_COLUMNS]
    }


def _replace_text_cells(
    matrix: CellMatrix, replacements: Floats, progress: ProgressCallback
) -> Ints:
    """Replace each text cell in place with the entry of `replacements` at its string index.

    Return each column's count of cells that remain text. Censoring marks are kept.
    """
    invalid_counts = np.zeros(matrix.n_columns, np.int64)
    for block in iter_block_slices(matrix.values, progress):
        cells = matrix.values[block]
        rows, columns = find_nan_indices(cells)
        is_text = is_string_cell(cells[rows, columns])
        rows, columns = rows[is_text], columns[is_text]
        cells[rows, columns] = values = replacements[decode_string_indices(cells[rows, columns])]
        np.add.at(invalid_counts[block[1]], columns[is_string_cell(values)], 1)
    return invalid_counts


def _describe_invalid_cells(matrix: CellMatrix, names: Sequence[str], invalid_counts: Ints) -> str:
    """Return a note with examples of the non-numeric cells that remain in numeric columns."""
    columns = np.flatnonzero(invalid_counts)
    n_examples_per_column = max(1, _MAX_REPORTED_CELLS // len(columns))
    examples = []
    for column in columns[:_MAX_REPORTED_CELLS].tolist():
        cells = matrix.values[:, column]
        string_indices = decode_string_indices(cells)
        rows = np.flatnonzero(is_string_cell(cells))
        for row in rows[:n_examples_per_column].tolist():
            text = quote_text(matrix.strings[string_indices[row]])
            examples.append(f"{text} in {matrix.format_location(row, column)} ({names[column]})")
    n_invalid = int(invalid_counts.sum())
    suffix = f"; and {n_invalid - len(examples):,} more" if n_invalid > len(examples) else ""
    return (
        f"Cells of numeric columns that are not finite numbers were read as missing "
        f"({format_count(n_invalid, 'cell')}): {'; '.join(examples)}{suffix}."
    )
