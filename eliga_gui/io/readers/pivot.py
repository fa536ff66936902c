"""Conversion of a long table to a SourceTable with one row per sample."""

from dataclasses import dataclass, replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text
from eliga_gui.core.records import Floats
from eliga_gui.data.limits import check_matrix_size
from eliga_gui.io.cell_matrix import (
    CellMatrix,
    decode_string_indices,
    format_cells,
    is_string_cell,
)
from eliga_gui.io.column_names import normalize_text
from eliga_gui.io.readers import technical
from eliga_gui.io.readers.cells import CellKind, classify_cell
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.feature_ids import FeatureAnnotations
from eliga_gui.io.readers.keys import (
    EMPTY_BITS,
    RowKey,
    combine_keys,
    encode_cells,
    get_values_by_code,
)
from eliga_gui.io.readers.long_columns import LongColumns
from eliga_gui.io.readers.request import LayoutContext
from eliga_gui.io.readers.transposed import SAMPLE_ATTRIBUTE_ROLE
from eliga_gui.io.table import ColumnRole, SourceTable

_AGGREGATES = "mean", "median", "sum", "first"


@dataclass(frozen=True)
class _PivotedMatrix(CellMatrix):
    """Its row and column numbers are both rows of the file: the first of a sample or feature."""

    def format_location(self, row: int, column: int) -> str:
        return f"sample {format_cells(self.values[row, :1], self.strings)[0]}"


def build_pivoted_table(
    matrix: CellMatrix, columns: LongColumns, context: LayoutContext
) -> SourceTable:
    """Pivot `matrix`, whose first row is its header, and consume it."""
    header = matrix.get_row_texts(0)
    matrix = _drop_unused_rows(matrix, header, columns, context)
    samples = encode_cells(matrix.values[:, columns.sample])
    if columns.repeat is not None:
        samples = combine_keys(samples, encode_cells(matrix.values[:, columns.repeat]))
    features = encode_cells(matrix.values[:, columns.feature])
    attributes, annotations = _split_other_columns(
        matrix, header, columns, samples, features, context
    )
    n_attributes = len(attributes)
    check_matrix_size(samples.n_levels, n_attributes + features.n_levels)
    values = np.full((samples.n_levels, n_attributes + features.n_levels), np.nan)
    values[:, :n_attributes] = np.column_stack(list(attributes.values()))
    pairs = combine_keys(samples, features)
    rows = pairs.first_rows
    values[samples.codes[rows], n_attributes + features.codes[rows]] = _resolve_duplicates(
        matrix, columns, pairs, context
    )
    names = [header[column] for column in attributes]
    annotation_cells = list(annotations.values())
    display_names = FeatureAnnotations(
        [header[column] for column in annotations],
        lambda index: format_cells(annotation_cells[index], matrix.strings),
        context,
    ).select_display_names(0)
    column_numbers = (
        matrix.column_numbers[list(attributes)],
        matrix.row_numbers[features.first_rows],
    )
    pivoted = _PivotedMatrix(
        values, matrix.strings, matrix.row_numbers[samples.first_rows], np.concat(column_numbers)
    )
    table = build_typed_table(
        pivoted,
        names + format_cells(annotation_cells[0], matrix.strings),
        context.decimal,
        context.options,
        context.request.progress,
        [0],
    )
    declared_roles = dict.fromkeys(range(n_attributes), SAMPLE_ATTRIBUTE_ROLE)
    role = ColumnRole.ID if columns.repeat is None else ColumnRole.GROUP
    declared_roles[0] = role, "It names the samples of the long table."
    context.notes.insert(0, _describe_pivot(header, columns))
    return replace(
        table,
        declared_roles=declared_roles,
        technical_columns=technical.find_technical_columns(names, context),
        display_names={c: name for c, name in enumerate(display_names, n_attributes) if name},
    )


def _describe_pivot(header: list[str], columns: LongColumns) -> str:
    sample_names = [header[c] for c in (columns.sample, columns.repeat) if c is not None]
    return (
        f"It is a long table, with the samples in {format_quoted_list(sample_names)}, the features "
        f"in {quote_text(header[columns.feature])} and the values in "
        f"{quote_text(header[columns.value])}."
    )


def _drop_unused_rows(
    matrix: CellMatrix, header: list[str], columns: LongColumns, context: LayoutContext
) -> CellMatrix:
    """Drop the header and its repeats, rows without a sample or a feature, and technical rows."""
    sample_bits, feature_bits = (matrix.values[:, c].view(np.int64) for c in columns[:2])
    is_incomplete = (sample_bits == EMPTY_BITS) | (feature_bits == EMPTY_BITS)
    is_header = (sample_bits == sample_bits[0]) & (feature_bits == feature_bits[0])
    is_technical = technical.find_technical_features(
        matrix, header, [columns.feature], range(len(header)), context
    )
    is_technical &= ~is_incomplete & ~is_header
    if n_incomplete := int(np.count_nonzero(is_incomplete)):
        rows = format_count(n_incomplete, "row")
        context.notes.append(f"Skipped for lack of a sample or a feature: {rows}.")
    if n_technical := int(np.count_nonzero(is_technical)):
        context.record_choice("technical", "left out")
        rows = format_count(n_technical, "row")
        context.notes.append(f"Skipped as controls, contaminants or decoys: {rows} (technical).")
    kept_rows = np.flatnonzero(~(is_incomplete | is_header | is_technical))
    if not len(kept_rows):
        raise InputError("No row has both a sample and a feature.", "sample_column")
    if len(kept_rows) < matrix.n_rows - 1:
        # By column, which is far faster for millions of rows than `compact_rows`.
        for cells in matrix.values.T:
            cells[1 : 1 + len(kept_rows)] = cells[kept_rows]
    values = matrix.values[1 : 1 + len(kept_rows)]
    return replace(matrix, values=values, row_numbers=matrix.row_numbers[kept_rows])


def _split_other_columns(
    matrix: CellMatrix,
    header: list[str],
    columns: LongColumns,
    samples: RowKey,
    features: RowKey,
    context: LayoutContext,
) -> tuple[dict[int, Floats], dict[int, Floats]]:
    """Return the cells of the columns that are constant per sample, and per feature, by index.

    The first of each is its key column.
    """
    attributes = {columns.sample: matrix.values[samples.first_rows, columns.sample]}
    annotations = {columns.feature: matrix.values[features.first_rows, columns.feature]}
    unused_names = []
    for column in sorted(set(range(len(header))) - set(columns[:3])):
        cells = get_values_by_code(matrix.values[:, column], samples)
        if cells is None and context.options.letter_case == "auto":
            cells = _get_values_despite_spelling(matrix, column, samples)
        if cells is not None:
            if (cells.view(np.int64) != EMPTY_BITS).any():
                attributes[column] = cells
        elif (cells := get_values_by_code(matrix.values[:, column], features)) is not None:
            annotations[column] = cells
        elif header[column]:
            unused_names.append(header[column])
    if unused_names:
        listed = format_quoted_list(unused_names)
        context.notes.append(f"Other columns that vary within a sample are not used: {listed}.")
    return attributes, annotations


def _get_values_despite_spelling(matrix: CellMatrix, column: int, samples: RowKey) -> Floats | None:
    """Return each sample's text in `column` if its rows agree but for spelling, else None."""
    cells = matrix.values[:, column]
    if (
        not is_string_cell(cells[:1]).all()
        or (key := encode_cells(cells)).n_levels > samples.n_levels
    ):
        return None
    levels, counts = cells[key.first_rows], np.bincount(key.codes)
    normalized = [normalize_text(text) for text in format_cells(levels, matrix.strings)]
    most_frequent = {normalized[code]: code for code in np.argsort(counts).tolist()}
    return get_values_by_code(
        levels[[most_frequent[text] for text in normalized]][key.codes], samples
    )


def _resolve_duplicates(
    matrix: CellMatrix, columns: LongColumns, pairs: RowKey, context: LayoutContext
) -> Floats:
    """Return one cell per pair of sample and feature. Equal duplicates are one measurement."""
    cells = matrix.values[:, columns.value]
    if pairs.n_levels == len(cells):
        return cells
    method: str = context.options.duplicates
    if method == "auto":
        default = "mean" if context.profile.has_replicate_rows else "auto"
        method = context.hints.preferred_options.get("duplicates", default)
    if method != "sum" and (unique_cells := get_values_by_code(cells, pairs)) is not None:
        context.notes.append("Rows that repeat a sample, a feature and its value count once.")
        return unique_cells
    counts = np.bincount(pairs.codes)
    if method == "auto":
        first_cells = cells[pairs.first_rows].view(np.int64)[pairs.codes]
        row = int(np.argmax(first_cells != cells.view(np.int64)))
        sample, feature = map(
            quote_text,
            format_cells(
                matrix.values[
                    row,
                    columns[:2],
                ],
                matrix.strings,
            ),
        )
        row_numbers = matrix.row_numbers[[pairs.first_rows[pairs.codes[row]], row]].tolist()
        cause = (
            f"The sample {sample} has different values of {feature} in rows {row_numbers[0]} and "
            f"{row_numbers[1]}. If those are different samples, set repeat_column to the column "
            "that distinguishes them."
        )
        raise context.make_choice_error(cause, "duplicates", _AGGREGATES)
    context.record_choice("duplicates", method)
    context.notes.append(
        f"{int((counts > 1).sum()):,} pairs of a sample and a feature have several rows; "
        f"each has the {method} of its numbers (duplicates)."
    )
    return _aggregate_cells(cells, matrix.strings, pairs, method, context.decimal)


def _aggregate_cells(
    cells: Floats, strings: list[str], pairs: RowKey, method: str, decimal: str
) -> Floats:
    """Return the `method` of each pair's numbers. A pair without any keeps its first cell."""
    numbers, is_text = cells.copy(), is_string_cell(cells)
    indices, inverse = np.unique(decode_string_indices(cells[is_text]), return_inverse=True)
    parsed = [classify_cell(strings[index], decimal) for index in indices.tolist()]
    numbers[is_text] = np.array([v if kind is CellKind.NUMBER else np.nan for kind, v in parsed])[
        inverse
    ]
    is_number = ~np.isnan(numbers)
    numbers, codes = numbers[is_number], pairs.codes[is_number]
    counts = np.bincount(codes, minlength=pairs.n_levels)
    result, has_numbers = cells[pairs.first_rows], counts > 0
    starts = (counts.cumsum() - counts)[has_numbers]
    counts = counts[has_numbers]
    if method == "first":
        result[has_numbers] = numbers[np.argsort(codes, kind="stable")][starts]
    elif method == "median":
        ordered = numbers[np.lexsort((numbers, codes))]
        result[has_numbers] = (
            ordered[starts + (counts - 1) // 2] / 2 + ordered[starts + counts // 2] / 2
        )
    else:
        sums = np.bincount(codes, numbers, pairs.n_levels)[has_numbers]
        sums[~np.isfinite(sums)] = np.nan
        result[has_numbers] = sums / counts if method == "mean" else sums
    return result
