"""Conversion of a CellMatrix with one column per sample to a SourceTable."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.io.cell_matrix import CellMatrix, encode_string_indices
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.feature_ids import FeatureAnnotations
from eliga_gui.io.readers.header_rows import (
    fill_spans,
    find_blank_end,
    find_label_number,
    is_filled,
)
from eliga_gui.io.readers.layout_inference import is_text_row
from eliga_gui.io.readers.request import LayoutContext
from eliga_gui.io.readers.sample_columns import find_sample_columns
from eliga_gui.io.readers.technical import find_technical_features, report_technical_features
from eliga_gui.io.readers.value_blocks import Block
from eliga_gui.io.table import ColumnRole, SourceTable

NO_ROWS_MESSAGE = "It has a header but no rows of data."
SAMPLE_ATTRIBUTE_ROLE = ColumnRole.IGNORED, "It describes the samples and is not a measurement."
# The one of `ReadRequest.sample_attributes` that is the class.
FACTORS_NAME = "Factors"
# Programs put an id's marker, such as contam_, in one of this many leading columns.
_N_ID_COLUMNS = 2
# Rows of sample attributes lie within this many rows of the header.
_N_ATTRIBUTE_ROWS = 40
_MIN_SPAN_LENGTH = 2


def build_transposed_table(
    matrix: CellMatrix,
    context: LayoutContext,
    has_ids: bool = True,
    n_annotation_columns: int | None = None,
) -> SourceTable:
    """Build the table of a `matrix` with one column per sample, and consume `matrix`.

    `has_ids` is whether the first row contains sample ids. The first `n_annotation_columns`
    columns describe the features; if it is None, such columns are inferred.
    """
    if has_ids and matrix.n_rows == 1:
        raise InputError(NO_ROWS_MESSAGE)
    header = _complete_header(matrix, context)
    if n_annotation_columns is None:
        samples, annotations = find_sample_columns(matrix, header, has_ids, context)
    else:
        annotations = list(range(n_annotation_columns))
        samples = dict(list(enumerate(header))[n_annotation_columns:])
    titles = [header[column] if has_ids else "" for column in annotations]
    names, display_names = _name_rows(matrix, annotations, titles, has_ids, context)
    is_dropped = find_technical_features(
        matrix, header, annotations[:_N_ID_COLUMNS], annotations, context
    )
    for row in np.flatnonzero(is_dropped).tolist():
        is_dropped[row] = row > 0 and names[row] not in context.hints.feature_names
    report_technical_features([names[row] for row in np.flatnonzero(is_dropped)], context)
    if has_ids and _has_second_header(matrix, names, samples):
        is_dropped[1] = True
        context.notes.append(f"The second header row, {quote_text(names[1])}, was skipped.")
    attributes = _collect_attributes(matrix, samples, names, context) if has_ids else {}
    rows = np.flatnonzero(~is_dropped)
    if has_ids and len(rows) == 1:
        raise InputError("All of its features are technical.", "technical")
    matrix = matrix.compact_rows(rows).compact_columns(np.array(list(samples)))
    names = [names[row] for row in rows.tolist()]
    if has_ids:
        names[:1] = "sample", *attributes
        matrix = _replace_first_row(matrix, [list(samples.values()), *attributes.values()])
    request = context.request
    table = build_typed_table(
        matrix.transpose_axes(),
        names,
        context.decimal,
        request.options,
        request.progress,
        [0] if has_ids else [],
    )
    declared_roles = dict.fromkeys(range(1, len(attributes) + 1), SAMPLE_ATTRIBUTE_ROLE)
    if has_ids:
        declared_roles[0] = ColumnRole.ID, "It holds the file's column names."
    if context.request.sample_attributes:
        column = table.find_column_index(FACTORS_NAME)
        declared_roles[column] = ColumnRole.CLASS, "It holds the study's factors."
    names_by_column = {
        column: display_names[row]
        for column, row in enumerate(rows.tolist() if display_names else (), len(attributes))
        if display_names[row]
    }
    return replace(table, declared_roles=declared_roles, display_names=names_by_column)


def _complete_header(matrix: CellMatrix, context: LayoutContext) -> list[str]:
    """Return the first row, with a blank end filled from the first unique row above it."""
    header = matrix.get_row_texts(0)
    start = find_blank_end(header)
    for row in context.upper_rows:
        ids = [row.get(number, "") for number in matrix.column_numbers[start:].tolist()]
        if len(set(ids) - {""}) == len(ids) > 0:
            return header[:start] + ids
    return header


def _has_second_header(matrix: CellMatrix, names: list[str], samples: Block) -> bool:
    """Return whether row 1 is a comment with one text for all samples, as MetaPhlAn writes."""
    if matrix.n_rows < 2 or not names[1].startswith("#"):
        return False
    texts = matrix.get_row_texts(1)
    return len({texts[column] for column in samples}) == 1 and is_text_row(matrix, 1)


def _name_rows(
    matrix: CellMatrix,
    annotations: list[int],
    titles: list[str],
    has_ids: bool,
    context: LayoutContext,
) -> tuple[list[str], list[str]]:
    """Return the id of each row of `matrix`, and its display name unless there are none."""
    if not annotations:
        return [""] * matrix.n_rows, []
    if not has_ids or context.request.is_metadata:
        return matrix.get_column_texts(annotations[0]), []

    def get_texts(index: int) -> list[str]:
        return matrix.get_column_texts(annotations[index])[1:]

    ids, display_names = FeatureAnnotations(titles, get_texts, context).select_names()
    for row in range(min(len(ids), _N_ATTRIBUTE_ROWS)):
        # A row of classes has its label in any one of the annotation columns.
        texts = matrix.get_row_texts(row + 1) if not ids[row] else []
        ids[row] = next(
            (texts[column] for column in annotations if texts and texts[column]), ids[row]
        )
    return ["", *ids], display_names and ["", *display_names]


def _collect_attributes(
    matrix: CellMatrix, samples: Block, row_names: Sequence[str], context: LayoutContext
) -> dict[str, list[str]]:
    """Return each sample's texts from the rows above the header and from outside the table."""
    numbers = matrix.column_numbers[list(samples)].tolist()
    attributes: dict[str, list[str]] = {}
    for row in context.upper_rows:
        if (texts := _read_upper_row(row, numbers)) and texts != [*samples.values()]:
            label_number = max((number for number in row if number < numbers[0]), default=None)
            # Before a block that is not the first, a cell without a label is another block's.
            is_labeled = label_number is not None and label_number == find_label_number(row)
            name = row[label_number] if label_number and is_labeled else "class"
            while name in attributes:
                name += "_"
            attributes[name] = texts
    if attributes:
        context.notes.append(
            f"Rows above the header describe the samples: {format_quoted_list(attributes)}."
        )
    for name, texts_by_id in context.request.sample_attributes.items():
        if name.casefold() not in map(str.casefold, row_names[:_N_ATTRIBUTE_ROWS]):
            attributes[name] = [texts_by_id.get(sample, "") for sample in samples.values()]
    return attributes


def _read_upper_row(row: Mapping[int, str], numbers: list[int]) -> list[str]:
    """Return the texts of `row` for the columns `numbers`, or nothing if it is a title."""
    cells = [row.get(number, "") for number in numbers]
    if is_filled(row) and sum(map(bool, cells)) > len(cells) / 2:
        return cells
    texts = fill_spans(row, numbers)
    span_lengths = Counter(texts).values()
    has_spans = cells[0] and len(span_lengths) > 1 and min(span_lengths) >= _MIN_SPAN_LENGTH
    return texts if has_spans else []


def _replace_first_row(matrix: CellMatrix, rows: Sequence[Sequence[str]]) -> CellMatrix:
    """Return `matrix` with the text `rows` for its first row. Only further rows cause a copy."""
    indices = {"": 0}
    for text in dict.fromkeys(text for row in rows for text in row if text):
        indices[text] = len(matrix.strings)
        matrix.strings.append(text)
    cells = encode_string_indices(np.array([[indices[text] for text in row] for row in rows]))
    if len(rows) == 1:
        matrix.values[0] = cells[0]
        return matrix
    return replace(
        matrix,
        values=np.concat([cells, matrix.values[1:]]),
        row_numbers=np.concat([matrix.row_numbers[:1].repeat(len(rows)), matrix.row_numbers[1:]]),
    )
