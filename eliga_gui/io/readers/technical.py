"""Rows and columns that record how a measurement went, and zeros that mean "not detected"."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from eliga_gui.core.formatting import format_count, format_quoted_list
from eliga_gui.core.records import Floats
from eliga_gui.data.censoring import BELOW_DETECTION
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import (
    BoolArray,
    CellMatrix,
    format_cells,
    iter_block_slices,
)
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.profiles import COMMON_PROFILE
from eliga_gui.io.readers.request import LayoutContext
from eliga_gui.io.table import SourceTable

# Technical rows and columns are sought this far from each end of a table with samples in rows.
_N_EDGE_ROWS = 40
_N_LABEL_COLUMNS = 40
# A column of integers up to this value holds codes, such as classes, whose zeros are values.
_MAX_CODE = 10
# Starts the unit or the remark after a row's label.
_BRACKET_PATTERN = re.compile(r"[(\[]")


def _compile_pattern(context: LayoutContext, field: str) -> re.Pattern[str]:
    """Return the alternation of the `field` of the common profile and of the file's."""
    patterns = getattr(COMMON_PROFILE, field), getattr(context.profile, field)
    return re.compile("|".join(filter(None, patterns)), re.IGNORECASE)


def find_technical_features(
    matrix: CellMatrix,
    header: Sequence[str],
    id_columns: Sequence[int],
    flag_columns: Sequence[int],
    context: LayoutContext,
) -> BoolArray:
    """Mask the rows that are technical by one of `id_columns` or `flag_columns`."""
    is_technical = np.zeros(matrix.n_rows, bool)
    if context.keeps_technical:
        return is_technical
    pattern = _compile_pattern(context, "technical_id_pattern")
    flag_values = {**COMMON_PROFILE.flag_values, **context.profile.flag_values}
    for column in id_columns:
        is_technical |= _match_cells(matrix, column, pattern.match)
    for column in flag_columns:
        if values := flag_values.get(names.make_key(header[column])):
            flags = re.compile("|".join(map(re.escape, values)), re.IGNORECASE)
            is_technical |= _match_cells(matrix, column, flags.fullmatch)
    return is_technical


def _match_cells(matrix: CellMatrix, column: int, predicate: Callable[[str], object]) -> BoolArray:
    """Return `predicate` of the text of each cell of `column`, calling it once per text."""
    bits, inverse = np.unique(matrix.values[:, column].view(np.int64), return_inverse=True)
    texts = format_cells(bits.view(np.float64), matrix.strings)
    return np.array([bool(predicate(text)) for text in texts], bool)[inverse]


def report_technical_features(ids: Sequence[str], context: LayoutContext) -> None:
    """Add a note on the technical features with `ids`, if there are any."""
    if ids:
        context.record_choice("technical", "left out")
        context.notes.append(
            f"Read counters, controls, contaminants or decoys are not features ({len(ids):,}): "
            f"{format_quoted_list(ids)} (technical)."
        )


def find_technical_samples(matrix: CellMatrix, context: LayoutContext) -> dict[int, str]:
    """Return the label of each row, such as LOD, that is no sample, by row index."""
    if context.keeps_technical:
        return {}
    pattern = _compile_pattern(context, "technical_row_pattern")
    last_rows = range(max(1, matrix.n_rows - _N_EDGE_ROWS), matrix.n_rows)
    labels = {}
    for row in sorted({*range(1, min(matrix.n_rows, _N_EDGE_ROWS)), *last_rows}):
        column, label = find_row_label(matrix, row)
        if names.matches_key(pattern, _BRACKET_PATTERN.split(label)[0]) and label[0] not in "<>":
            cells = matrix.values[1:, column]
            # Among measurements, LOD is a censored value. Where it recurs, it is a category.
            is_measured = (cells[~np.isnan(cells)] % 1).any()
            n_equal = (cells.view(np.int64) == cells.view(np.int64)[row - 1]).sum()
            if not is_measured and (column or n_equal == 1):
                labels[row] = label
    return labels


def find_row_label(matrix: CellMatrix, row: int) -> tuple[int, str]:
    """Return the index and the text of the first non-empty cell of `row`, among the first few."""
    texts = format_cells(matrix.values[row, :_N_LABEL_COLUMNS], matrix.strings)
    return next(((column, text) for column, text in enumerate(texts) if text), (0, ""))


def find_technical_columns(header: Sequence[str], context: LayoutContext) -> frozenset[int]:
    """Return the columns, such as quality flags and read counters, that are not features."""
    if context.keeps_technical:
        return frozenset()
    id_pattern = _compile_pattern(context, "technical_id_pattern")
    key_pattern = _compile_pattern(context, "technical_column_pattern")
    candidates = (
        range(len(header)) if context.profile.name else naming.find_role_candidate_columns(header)
    )
    columns = {column for column in candidates if names.matches_key(key_pattern, header[column])}
    columns.update(column for column, name in enumerate(header) if id_pattern.match(name))
    return frozenset(c for c in columns if header[c] not in context.hints.feature_names)


def mark_undetected_zeros(table: SourceTable, context: LayoutContext) -> None:
    """Mark the zeros of the measurements as below detection, in place, if they mean that."""
    meaning: str = context.options.zero_means
    if meaning == "auto":
        quantity = context.resolved_options.get("value_block", "value")
        # The MaxLFQ algorithm writes zero where it cannot quantify, in any program.
        has_zeros = context.profile.has_undetected_zeros or "lfq" in quantity.casefold()
        is_undetected = has_zeros and names.rank_quantity(quantity) > 0
        default = "undetected" if is_undetected else "value"
        meaning = context.hints.preferred_options.get("zero_means", default)
    if meaning == "undetected" or context.options.zero_means != "auto":
        context.record_choice("zero_means", meaning)
    if meaning != "undetected":
        return
    is_measured = ~_find_code_columns(table.values)
    is_measured[[*table.categories, *table.declared_roles, *table.technical_columns]] = False
    for column in table.role_candidate_columns:
        name = table.column_names[column]
        is_measured[column] &= not naming.matches_name(naming.TARGET_PATTERN, name)
    n_zeros = 0
    for rows, columns in iter_block_slices(table.values):
        cells = table.values[rows, columns]
        is_zero = (cells == 0) & is_measured[columns]
        cells[is_zero] = BELOW_DETECTION
        n_zeros += int(np.count_nonzero(is_zero))
    if n_zeros:
        zeros = format_count(n_zeros, "zero")
        context.notes.append(f"Read as not detected: {zeros} (zero_means).")


def _find_code_columns(values: Floats) -> BoolArray:
    """Mask the columns that have only small integers, and not only zeros."""
    has_code, has_other = np.zeros((2, values.shape[1]), bool)
    for rows, columns in iter_block_slices(values):
        cells = np.nan_to_num(values[rows, columns])
        is_code = (cells % 1 == 0) & (np.abs(cells) <= _MAX_CODE)
        has_code[columns] |= (is_code & (cells != 0)).any(axis=0)
        has_other[columns] |= (~is_code).any(axis=0)
    return np.asarray(has_code & ~has_other)
