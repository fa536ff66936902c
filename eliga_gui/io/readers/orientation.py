"""Inference of whether a table has its samples in columns. The first rule that applies decides.

1. The file's profile.
2. The count of labels in a labels file without ids.
3. The side that has the ids of the labels file, or that lacks the training file's features.
4. Many headers are the names of instrument files.
5. The classes are in a row and not in a column, or the first column is named like features.
"""

from collections.abc import Mapping, Sequence

from eliga_gui.core.sampling import get_evenly_spaced_indices
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import CellMatrix, format_cells
from eliga_gui.io.readers import layout_names as names
from eliga_gui.io.readers.layout_inference import (
    REPETITION_SAMPLE_SIZE,
    are_mostly_text,
    has_repeated_values,
    is_text_row,
    sample_cell_texts,
)
from eliga_gui.io.readers.request import LayoutContext, LayoutHints

# Without hints, a smaller table is never transposed.
_MIN_TRANSPOSED_ROWS = 3
_MIN_TRANSPOSED_COLUMNS = 4
# Ids, classes and annotations are expected in this many columns at each end of a table,
# or in this many rows below the header and in the last row.
_N_EDGE_COLUMNS = 12
_N_LEADING_ROWS = 5
# This many leading columns of text are compared with the hints.
_N_ID_COLUMNS = 6
# Wrapped ids and file extensions are sought in this many names.
_N_SAMPLED_NAMES = 500
_MIN_FILE_NAMES = 3
_MIN_FILE_NAME_FRACTION = 0.2


def has_samples_in_columns(matrix: CellMatrix, context: LayoutContext) -> bool:
    """Apply the rules to `matrix`, whose first row may be a header."""
    if context.profile.samples_in in ("rows", "columns"):
        return context.profile.samples_in == "columns"
    if matrix.n_rows < 2 or matrix.n_columns < 2:
        return False
    header, hints = matrix.get_row_texts(0), context.hints
    matches_row_count = hints.n_samples in (matrix.n_rows - 1, matrix.n_rows)
    if hints.n_samples == matrix.n_columns - 1 and not matches_row_count:
        return True
    if hints.sample_ids or hints.feature_names:
        header_score, column_score = (
            _score_as_sample_ids(header, hints),
            _score_columns(matrix, hints),
        )
        if header_score != column_score:
            return header_score > column_score
    sampled_names = _sample_names(header)
    n_files = sum(bool(names.FILE_EXTENSION_PATTERN.search(name)) for name in sampled_names)
    if n_files >= max(_MIN_FILE_NAMES, _MIN_FILE_NAME_FRACTION * len(sampled_names)):
        return True
    return _has_transposed_content(matrix, header, context)


def _sample_names(texts: Sequence[str]) -> list[str]:
    return [texts[index] for index in get_evenly_spaced_indices(len(texts), _N_SAMPLED_NAMES)]


def _score_columns(matrix: CellMatrix, hints: LayoutHints) -> tuple[int, int, int]:
    """Return the most decisive score of the first column and of other leading columns of text."""
    columns = [
        column
        for column in range(min(matrix.n_columns, _N_ID_COLUMNS))
        if not column or are_mostly_text(sample_cell_texts(matrix, matrix.values[1:, column]))
    ]
    scores = (_score_as_sample_ids(matrix.get_column_texts(column), hints) for column in columns)
    return max(scores, key=lambda score: tuple(map(abs, score)))


def _score_as_sample_ids(texts: Sequence[str], hints: LayoutHints) -> tuple[int, int, int]:
    """Count the ids among `texts`: those with letters less the features, wrapped ones, numbers."""
    n_features = sum(text in hints.feature_names for text in texts)
    if not hints.sample_ids:
        return -n_features, 0, 0
    ids = [key for text in texts if (key := naming.normalize_id(text)) in hints.sample_ids]
    n_numbers = sum(not any(map(str.isalpha, key)) for key in ids)
    matches = (m for text in _sample_names(texts) for m in hints.id_matcher.find_matches(text))
    n_wrapped = len({match.id_index for match in matches})
    # One id can occur in a name by chance.
    return len(ids) - n_numbers - n_features, n_wrapped if n_wrapped > 1 else 0, n_numbers


def _get_edge_columns(n_columns: int) -> list[int]:
    """Return the indices at both ends, where ids, classes and annotations are expected."""
    leading = range(min(n_columns, _N_EDGE_COLUMNS))
    trailing = range(max(0, n_columns - _N_EDGE_COLUMNS), n_columns)
    return sorted({*leading, *trailing})


def _is_upper_class_row(row: Mapping[int, str], header: Sequence[str]) -> bool:
    """Return whether `row` is labeled as classes, and `header` names no samples or class."""
    label, *cells = row.values()
    return (
        _is_target_name(label)
        and len(set(cells)) > 1
        and not names.matches_key(names.SAMPLE_KEY_PATTERN, header[0])
        and not any(_is_target_name(header[column]) for column in _get_edge_columns(len(header)))
    )


def _has_transposed_content(
    matrix: CellMatrix, header: Sequence[str], context: LayoutContext
) -> bool:
    """Apply rule 5, the strongest evidence first."""
    first_column = sample_cell_texts(matrix, matrix.values[1:, 0])
    is_too_small = (
        matrix.n_rows < _MIN_TRANSPOSED_ROWS or matrix.n_columns < _MIN_TRANSPOSED_COLUMNS
    )
    if is_too_small or has_repeated_values(first_column):
        return False
    edge_columns = _get_edge_columns(matrix.n_columns)[1:]
    if any(naming.matches_name(naming.TARGET_PATTERN, header[column]) for column in edge_columns):
        return False
    edge_rows = {
        row: format_cells(matrix.values[row, :REPETITION_SAMPLE_SIZE], matrix.strings)
        for row in (*range(1, min(matrix.n_rows, 1 + _N_LEADING_ROWS)), matrix.n_rows - 1)
    }
    if any(
        _is_target_name(name) and has_repeated_values(cells) for name, *cells in edge_rows.values()
    ):
        return True
    has_feature_ids = naming.matches_name(naming.FEATURE_ID_PATTERN, header[0]) or (
        names.matches_key(names.FEATURE_KEY_PATTERN, header[0])
        and not names.make_key(header[0]).startswith("name")
    )
    if any(_is_upper_class_row(row, header) for row in context.upper_rows):
        return True
    if not has_feature_ids and any(
        _is_likely_class_column(matrix, column, header[column]) for column in edge_columns
    ):
        return False
    if any(_is_likely_class_row(matrix, row, texts) for row, texts in edge_rows.items()):
        return True
    return are_mostly_text(first_column) and (has_feature_ids or has_repeated_values(header[1:]))


def _is_target_name(name: str) -> bool:
    patterns = naming.TARGET_PATTERN, naming.LIKELY_TARGET_PATTERN
    return any(naming.matches_name(pattern, name) for pattern in patterns)


def _is_likely_class_column(matrix: CellMatrix, column: int, name: str) -> bool:
    """Return whether `column` has a target `name`, or categories that are no annotation."""
    cells = sample_cell_texts(matrix, matrix.values[1:, column])
    is_categorical = has_repeated_values(cells) and are_mostly_text(cells)
    return _is_target_name(name) or (
        is_categorical and not naming.matches_name(naming.FEATURE_ANNOTATION_PATTERN, name)
    )


def _is_likely_class_row(matrix: CellMatrix, row: int, texts: Sequence[str]) -> bool:
    """Return whether `row` has a target name and duplicates, or categories among numbers."""
    name, *cells = texts
    if _is_target_name(name) and len(set(cells)) < len(cells):
        return True
    return has_repeated_values(cells) and is_text_row(matrix, row) and "unit" not in name.casefold()
