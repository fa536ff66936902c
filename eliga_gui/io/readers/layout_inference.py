"""Heuristics for a table's layout: whether it has a header, and what its cells hold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.core.sampling import get_evenly_spaced_indices
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import CellMatrix, decode_string_indices, format_cells
from eliga_gui.io.readers.cells import (
    MISSING_TOKENS,
    CellKind,
    classify_cell,
    parse_formatted_number,
)
from eliga_gui.io.readers.request import LayoutHints

# Sample sizes, which make the cost of inference independent of the table's size.
_CELL_SAMPLE_SIZE = 60
_HEADER_TEST_SAMPLE_SIZE = 300
_TEXT_FRACTION_SAMPLE_SIZE = 200
REPETITION_SAMPLE_SIZE = 2000
_N_REFERENCE_ROWS = 9

# Cells are mostly text above this `compute_text_fraction`, and mostly numbers below it.
_TEXT_THRESHOLD = 0.5

# Shorter runs of numbers can be monotonic, or consecutive, by coincidence.
_MIN_MONOTONIC_NAMES = 8
_MIN_CONSECUTIVE_NAMES = 3
_HEADER_NAME_PATTERNS = (
    naming.TARGET_PATTERN,
    naming.LIKELY_TARGET_PATTERN,
    naming.ID_PATTERN,
    naming.FEATURE_ID_PATTERN,
)


def sample_cell_texts(
    matrix: CellMatrix, cells: Floats, max_count: int = _CELL_SAMPLE_SIZE
) -> list[str]:
    """Return the texts of evenly spaced `cells`, which are a row or column of `matrix`."""
    return format_cells(cells[get_evenly_spaced_indices(len(cells), max_count)], matrix.strings)


def compute_text_fraction(cells: Sequence[str]) -> float:
    """Return the fraction of text among the leading `cells` that are text or numbers."""
    kinds = [classify_cell(cell)[0] for cell in cells[:_TEXT_FRACTION_SAMPLE_SIZE]]
    n_texts = kinds.count(CellKind.TEXT)
    return n_texts / max(1, n_texts + kinds.count(CellKind.NUMBER))


def compute_kind_fractions(values: Floats, strings: Sequence[str]) -> tuple[Floats, Floats]:
    """Return each column's fractions of text and of numbers, censored or not, in a row sample."""
    cells = values[get_evenly_spaced_indices(len(values), _TEXT_FRACTION_SAMPLE_SIZE)]
    is_nan = np.isnan(cells)
    indices, inverse = np.unique(decode_string_indices(cells[is_nan]), return_inverse=True)
    string_kinds = np.array([classify_cell(strings[index])[0] for index in indices.tolist()], int)
    kinds = np.full(cells.shape, CellKind.NUMBER, np.int8)
    kinds[is_nan] = string_kinds[inverse]
    is_number = (kinds >= CellKind.NUMBER) & (kinds <= CellKind.ABOVE)
    n_rows = max(1, len(cells))
    return (kinds == CellKind.TEXT).sum(axis=0) / n_rows, is_number.sum(axis=0) / n_rows


def has_repeated_values(cells: Sequence[str]) -> bool:
    """Return whether `cells` have several values, which occur at least twice on average."""
    present = [
        cell for cell in cells[:REPETITION_SAMPLE_SIZE] if cell.casefold() not in MISSING_TOKENS
    ]
    return 1 < len(set(present)) <= len(present) / 2


def is_text_row(matrix: CellMatrix, row: int) -> bool:
    """Return whether `row` has text in most of the numeric columns, and numbers in none."""
    reference_rows = np.linspace(1, matrix.n_rows - 1, _N_REFERENCE_ROWS, dtype=int)
    numeric_columns = [
        column
        for column in get_evenly_spaced_indices(matrix.n_columns, _CELL_SAMPLE_SIZE).tolist()
        if _are_mostly_numbers(format_cells(matrix.values[reference_rows, column], matrix.strings))
    ]
    cells = format_cells(matrix.values[row, numeric_columns], matrix.strings)
    return compute_text_fraction(cells) == 1 and count_non_empty(cells) > max(1, len(cells) / 2)


def _are_mostly_numbers(cells: Sequence[str]) -> bool:
    return compute_text_fraction(cells) < _TEXT_THRESHOLD and any(cells)


def are_mostly_text(cells: Sequence[str]) -> bool:
    return compute_text_fraction(cells) > _TEXT_THRESHOLD


def count_non_empty(cells: Sequence[str]) -> int:
    return sum(map(bool, cells))


@dataclass
class _HeaderEvidence:
    """How the cells of the first row compare with the columns below them."""

    # The cells above numeric columns: text, numbers, and numbers far from the column's range.
    n_texts: int = 0
    numbers: list[float] = field(default_factory=list)
    n_outliers: int = 0
    # The text cells above categorical columns that do, and do not, recur in their column.
    n_recurring: int = 0
    n_non_recurring: int = 0


def has_header(matrix: CellMatrix, hints: LayoutHints) -> bool:
    """Return whether the first row contains names rather than a sample."""
    if (has_expected_header := _match_header_with_hints(matrix, hints)) is not None:
        return has_expected_header
    columns = get_evenly_spaced_indices(matrix.n_columns, _CELL_SAMPLE_SIZE)
    first_row = format_cells(matrix.values[0, columns], matrix.strings)
    evidence = _collect_header_evidence(matrix, columns, first_row)
    if _has_text_names(evidence):
        return True
    if evidence.n_recurring > evidence.n_non_recurring:
        return False
    has_known_name = any(
        naming.matches_name(pattern, name)
        for pattern in _HEADER_NAME_PATTERNS
        for name in first_row
    )
    return has_known_name or _has_numeric_names(evidence)


def _match_header_with_hints(matrix: CellMatrix, hints: LayoutHints) -> bool | None:
    """Decide by the expected feature names, which works for one sample too; None if they cannot."""
    if not (names := hints.feature_names):
        return None
    first_row, first_column = matrix.get_row_texts(0), matrix.get_column_texts(0)
    n_in_row, n_in_column = (
        len({text for text in texts if text in names}) for texts in (first_row, first_column)
    )
    if max(n_in_row, n_in_column) > len(names) / 2:
        # With samples in columns, the first row has their ids unless it is a feature.
        return True if n_in_row >= n_in_column or first_row[0] not in names else None
    return False if all(map(naming.UNNAMED_COLUMN_PATTERN.fullmatch, names)) else None


def _collect_header_evidence(
    matrix: CellMatrix, columns: Ints, first_row: Sequence[str]
) -> _HeaderEvidence:
    """Compare each text of `first_row` with the cells below it in its entry of `columns`."""
    evidence = _HeaderEvidence()
    for column, text in zip(columns, first_row, strict=True):
        kind, value = classify_cell(text)
        body = sample_cell_texts(matrix, matrix.values[1:, column], _HEADER_TEST_SAMPLE_SIZE)
        if _are_mostly_numbers(body):
            if kind is CellKind.TEXT:
                evidence.n_texts += 1
            elif kind is CellKind.NUMBER:
                evidence.numbers.append(value)
                evidence.n_outliers += _is_outlier(value, body)
        elif kind is CellKind.TEXT and has_repeated_values(body):
            bits = matrix.values[:, column].view(np.int64)
            if (bits[1:] == bits[0]).any() or text.casefold() in map(str.casefold, body):
                evidence.n_recurring += 1
            else:
                evidence.n_non_recurring += 1
    return evidence


def _has_text_names(evidence: _HeaderEvidence) -> bool:
    """Return whether the text in the first row is unlike the columns below it."""
    return (
        evidence.n_texts > len(evidence.numbers)
        or (evidence.n_texts > 0 and not evidence.n_recurring)
        or (not evidence.numbers and evidence.n_non_recurring >= evidence.n_recurring)
    )


def _has_numeric_names(evidence: _HeaderEvidence) -> bool:
    """Recognize names that are numbers: wavelengths, masses, or pandas' default 0, 1, 2."""
    numbers, steps = evidence.numbers, np.diff(evidence.numbers)
    is_monotonic = len(numbers) >= _MIN_MONOTONIC_NAMES and ((steps > 0).all() or (steps < 0).all())
    is_consecutive = (
        len(numbers) >= _MIN_CONSECUTIVE_NAMES and numbers[0] in (0, 1) and (steps == 1).all()
    )
    differs_from_body = evidence.n_non_recurring > 0 and evidence.n_outliers > len(numbers) / 2
    return bool(is_monotonic or is_consecutive or differs_from_body)


def _is_outlier(value: float, cells: Sequence[str]) -> bool:
    """Return whether `value` is outside the range of `cells` by more than that range's length."""
    numbers = [number for cell in cells if (number := parse_formatted_number(cell)) is not None]
    low, high = min(numbers, default=value), max(numbers, default=value)
    return not 2 * low - high <= value <= 2 * high - low
