"""The cells of a file, numeric and text, in one float64 matrix.

A text cell is a NaN whose payload is the text's index in a string table (NaN boxing). Every cell
therefore takes 8 bytes, and transposing copies nothing.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION

# Receives the completed fraction of the work, and cancels the work by raising.
type ProgressCallback = Callable[[float], None]
type BoolArray = NDArray[np.bool_]

_QUIET_NAN_BITS = np.float64("nan").view(np.int64) & np.iinfo(np.int64).max
_STRING_INDEX_MASK = 2**40 - 1
_CELLS_PER_BLOCK = 2**16
_MARK_TEXTS = {
    int(BELOW_DETECTION.view(np.int64)): "<LOD",
    int(ABOVE_DETECTION.view(np.int64)): ">ULOQ",
}


def ignore_progress(fraction: float) -> None:
    pass


def scale_progress(progress: ProgressCallback, start: float, end: float) -> ProgressCallback:
    """Return a callback that maps [0, 1] to [`start`, `end`] and forwards it to `progress`."""
    return lambda fraction: progress(start + fraction * (end - start))


def encode_string_indices(string_indices: Sequence[int] | Ints) -> Floats:
    """Return NaNs with `string_indices` as payloads. Index 0, the empty string, is a plain NaN."""
    return (np.asarray(string_indices, np.int64) | _QUIET_NAN_BITS).view(np.float64)


def decode_string_indices(cells: Floats) -> Ints:
    """Return the string index of each cell. It is meaningful only where `cells` is NaN."""
    return cells.view(np.int64) & _STRING_INDEX_MASK


def is_string_cell(cells: Floats) -> BoolArray:
    """Return which `cells` are non-empty strings, as opposed to numbers, marks or plain NaN."""
    bits = cells.view(np.int64)
    return np.asarray((bits > _QUIET_NAN_BITS) & (bits <= _QUIET_NAN_BITS | _STRING_INDEX_MASK))


def find_nan_indices(cells: Floats) -> tuple[Ints, Ints]:
    """Return the row and column indices of the NaNs in the matrix `cells`."""
    return np.divmod(np.flatnonzero(np.isnan(cells)), cells.shape[1])


def format_cell_number(number: float) -> str:
    return repr(number).removesuffix(".0")


def format_cells(cells: Floats, strings: Sequence[str]) -> list[str]:
    """Return each cell as text: its number, its censoring mark, its entry in `strings`, or ""."""
    texts = []
    for start in range(0, len(cells), _CELLS_PER_BLOCK):
        block = cells[start : start + _CELLS_PER_BLOCK]
        for value, bits in zip(block.tolist(), block.view(np.int64).tolist(), strict=True):
            if not math.isnan(value):
                texts.append(format_cell_number(value))
            elif bits in _MARK_TEXTS:
                texts.append(_MARK_TEXTS[bits])
            else:
                index = bits & _STRING_INDEX_MASK
                texts.append(strings[index] if index < len(strings) else "")
    return texts


def iter_block_slices(
    values: Floats, progress: ProgressCallback = ignore_progress
) -> Iterator[tuple[slice, slice]]:
    """Yield (rows, columns) slices that cover `values` in small blocks, in memory order."""
    is_row_major = values.strides[0] >= values.strides[1]
    major_length, minor_length = values.shape if is_row_major else values.shape[::-1]
    step = max(1, _CELLS_PER_BLOCK // max(1, minor_length))
    for start in range(0, major_length, step):
        progress(start / major_length)
        major, minor = slice(start, start + step), slice(0, minor_length)
        yield (major, minor) if is_row_major else (minor, major)


def select_submatrix(values: Floats, rows: Ints, columns: Ints) -> Floats:
    """Return `rows` and `columns` of `values`: a view if both are consecutive, else a copy."""
    row_indexer, column_indexer = _make_indexer(rows), _make_indexer(columns)
    if isinstance(row_indexer, slice) or isinstance(column_indexer, slice):
        return values[row_indexer, column_indexer]
    return values[np.ix_(rows, columns)]


def _make_indexer(indices: Ints) -> Ints | slice:
    """Return the equivalent slice if `indices` are consecutive, else `indices`."""
    if len(indices) and (np.diff(indices) == 1).all():
        return slice(indices[0], indices[-1] + 1)
    return indices


@dataclass(frozen=True)
class CellMatrix:
    """NaN-boxed cells with their string table and their positions in the file."""

    values: Floats
    strings: list[str]
    # The 1-based position in the file of each row and column.
    row_numbers: Ints
    column_numbers: Ints
    is_transposed: bool = False

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def n_columns(self) -> int:
        return int(self.values.shape[1])

    def get_row_texts(self, row: int) -> list[str]:
        return format_cells(self.values[row], self.strings)

    def get_column_texts(self, column: int) -> list[str]:
        return format_cells(self.values[:, column], self.strings)

    def transpose_axes(self) -> CellMatrix:
        """Return a transposed view."""
        return CellMatrix(
            self.values.T,
            self.strings,
            self.column_numbers,
            self.row_numbers,
            not self.is_transposed,
        )

    def compact_rows(self, rows: Ints) -> CellMatrix:
        """Compact the ascending `rows` in place and return a view. `self` is invalid afterwards."""
        for offset in np.flatnonzero(rows - np.arange(len(rows)) != rows[:1]):
            self.values[rows[0] + offset] = self.values[rows[offset]]
        values = self.values[rows[0] if len(rows) else 0 :][: len(rows)]
        return CellMatrix(
            values, self.strings, self.row_numbers[rows], self.column_numbers, self.is_transposed
        )

    def compact_columns(self, columns: Ints) -> CellMatrix:
        """Compact the ascending `columns` in place, as `compact_rows` does for rows."""
        return self.transpose_axes().compact_rows(columns).transpose_axes()

    def format_location(self, row: int, column: int) -> str:
        """Return a cell's position in the file, such as "row 5, column 3"."""
        numbers = self.row_numbers[row], self.column_numbers[column]
        return "row {}, column {}".format(*(numbers[::-1] if self.is_transposed else numbers))
