"""Incremental construction of a CellMatrix from rows of text."""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.limits import MAX_DIMENSION, check_dimensions, check_matrix_size, check_memory
from eliga_gui.io.cell_matrix import BoolArray, CellMatrix, encode_string_indices
from eliga_gui.io.readers.cells import NUMERIC_ID_PATTERN, parse_plain_number
from eliga_gui.io.readers.numbers import (
    PADDING_BYTES,
    ByteArray,
    load_trailing_bytes,
    parse_numbers,
)

# Small enough for the temporary arrays of one batch to stay in the CPU cache.
_CELLS_PER_BATCH = 2**14
# The estimated memory of one interned string. Memory is checked whenever their count doubles.
_BYTES_PER_STRING = 150
_FIRST_MEMORY_CHECK_STRINGS = 2**20
# With fewer cells, read-ahead makes the fraction read too inexact to estimate the row count.
_ESTIMATE_CELL_THRESHOLD = 2**19
# Equal texts of up to this many 64-bit words are decoded only once per batch.
_MAX_KEY_WORDS = 16
# An odd multiplier that mixes the words of a text into its hash.
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


class CellMatrixBuilder:
    """A growing matrix and string table. Cells of `text_columns` are never parsed as numbers."""

    def __init__(
        self,
        n_columns: int,
        decimal: str = ".",
        text_columns: Sequence[int] = (),
        max_rows: int = MAX_DIMENSION,
    ) -> None:
        check_dimensions(0, n_columns)
        self.n_columns = n_columns
        self.decimal = decimal
        self.n_rows = 0
        self._max_rows = max_rows
        self._text_columns = list(text_columns)
        self._values = np.empty((0, n_columns))
        self._row_numbers: list[Ints] = [np.empty(0, np.int64)]
        self._string_indices = {"": 0}
        self._strings = [""]
        self._memory_check_threshold = _FIRST_MEMORY_CHECK_STRINGS

    def reserve_rows(self, n_rows: int) -> None:
        """Ensure capacity for `n_rows` in total. Unused capacity takes no physical memory."""
        if n_rows > len(self._values):
            check_matrix_size(n_rows, self.n_columns, self._max_rows)
            resized = np.empty((min(n_rows + n_rows // 4, self._max_rows), self.n_columns))
            resized[: self.n_rows] = self._values[: self.n_rows]
            self._values = resized

    def reserve_estimated_rows(self, fraction_read: float) -> None:
        """Ensure capacity for the row count extrapolated from `fraction_read` of the file."""
        if self.n_rows * self.n_columns > _ESTIMATE_CELL_THRESHOLD:
            self.reserve_rows(min(int(self.n_rows / fraction_read), self._max_rows))

    def allocate_rows(self, row_numbers: Sequence[int] | Ints) -> Floats:
        """Append one uninitialized row per row number and return a view of them."""
        end = self.n_rows + len(row_numbers)
        self.reserve_rows(end)
        self._row_numbers.append(np.asarray(row_numbers, np.int64))
        rows, self.n_rows = self._values[self.n_rows : end], end
        return rows

    def reset_rows(self, row_numbers: Sequence[int]) -> Floats:
        """Discard all rows, keep the string table, and call `allocate_rows`."""
        self.n_rows, self._values, self._row_numbers = 0, np.empty((0, self.n_columns)), []
        return self.allocate_rows(row_numbers)

    def intern_strings(self, texts: Sequence[str]) -> Floats:
        """Add `texts` to the string table and return their NaN-boxed cells."""
        indices = []
        for text in texts:
            # Remove the apostrophe that escapes a formula-like text such as =A1 in a CSV file.
            if text[:1] == "'" and text.lstrip("' ").startswith(("=", "+", "-", "@")):
                text = text[1:]
            if not text.isascii():
                text = unicodedata.normalize("NFC", text)
            indices.append(index := self._string_indices.setdefault(text, len(self._strings)))
            if index == len(self._strings):
                self._strings.append(text)
        if len(self._strings) > self._memory_check_threshold:
            self._memory_check_threshold *= 2
            check_memory(_BYTES_PER_STRING * len(self._strings), "The text in the table")
        return encode_string_indices(indices)

    def add_text_row(self, texts: Sequence[str], row_number: int) -> None:
        """Append `texts` without parsing numbers, padded with missing values."""
        row = self.allocate_rows([row_number])[0]
        row[: len(texts)] = self.intern_strings(texts)
        row[len(texts) :] = np.nan

    def add_rows(self, rows: Sequence[Sequence[str]], row_numbers: Sequence[int]) -> None:
        """Parse and append `rows` of at most `n_columns` cells, which must not contain NUL."""
        if rows:
            padded_rows = (
                "\0".join(row) + "\0" * (self.n_columns - max(1, len(row)) + 1) for row in rows
            )
            buffer = _encode_padded("".join(padded_rows))
            ends = np.flatnonzero(buffer == 0)
            self._add_cells(buffer, _compute_cell_starts(ends), ends, row_numbers)

    def add_lines(self, text: str, separator: str, quote: str, first_row_number: int) -> int:
        """Append the lines of `text` and return their count, or 0 if they need the CSV parser."""
        buffer = _encode_padded(text)
        is_line_end = buffer == ord("\n")
        ends = np.flatnonzero(is_line_end | (buffer == ord(separator)))
        n_lines = int(np.count_nonzero(is_line_end))
        if (
            len(ends) != n_lines * self.n_columns
            or not is_line_end[ends[self.n_columns - 1 :: self.n_columns]].all()
        ):
            return 0
        starts = _compute_cell_starts(ends)
        if quote in text:
            quoted = np.flatnonzero(buffer.take(starts) == ord(quote))
            starts[quoted] += 1
            ends[quoted] -= 1
            is_closed = (buffer[ends[quoted]] == ord(quote)) & (ends[quoted] >= starts[quoted])
            if not is_closed.all() or np.count_nonzero(buffer == ord(quote)) != 2 * len(quoted):
                return 0
        if " " in text:
            starts += (buffer.take(starts) == ord(" ")) & (starts < ends)
        self._add_cells(
            buffer, starts, ends, np.arange(first_row_number, first_row_number + n_lines)
        )
        return n_lines

    def build_matrix(self) -> CellMatrix:
        """Return a view of the rows added so far."""
        columns = np.arange(1, self.n_columns + 1)
        return CellMatrix(
            self._values[: self.n_rows], self._strings, np.concat(self._row_numbers), columns
        )

    def _add_cells(
        self, buffer: ByteArray, starts: Ints, ends: Ints, row_numbers: Sequence[int] | Ints
    ) -> None:
        """Append the cells `buffer[start:end]`, in row-major order, parsing them in batches."""
        cells = self.allocate_rows(row_numbers).reshape(-1)
        is_text = np.zeros((len(row_numbers), self.n_columns), bool)
        is_text[:, self._text_columns] = True
        n_batches = math.ceil(len(cells) / _CELLS_PER_BATCH)
        batch_size = math.ceil(len(cells) / n_batches)
        for start in range(0, len(cells), batch_size):
            batch = slice(start, start + batch_size)
            cells[batch] = self._parse_cells(
                buffer, starts[batch], ends[batch], is_text.ravel()[batch]
            )

    def _parse_cells(
        self, buffer: ByteArray, starts: Ints, ends: Ints, is_text: BoolArray
    ) -> Floats:
        """Return each cell's number or NaN-boxed text; always the latter where `is_text`."""
        values, is_parsed = parse_numbers(buffer, starts, ends, self.decimal)
        unparsed = np.flatnonzero(~is_parsed | is_text)
        if len(unparsed):
            starts, ends, is_text = starts[unparsed], ends[unparsed], is_text[unparsed]
            first_indices, inverse = _find_distinct_cells(buffer, starts, ends, is_text)
            raw_bytes = buffer.data
            spans = zip(starts[first_indices].tolist(), ends[first_indices].tolist(), strict=True)
            texts = [str(raw_bytes[start:end], "utf-8").strip() for start, end in spans]
            values[unparsed] = self._parse_texts(texts, is_text[first_indices].tolist())[inverse]
        return values

    def _parse_texts(self, texts: list[str], is_text: list[bool]) -> Floats:
        """Parse, or else intern, the cells that the vectorized parser did not accept."""
        numbers = {}
        for index, text in enumerate(texts):
            if is_text[index] or text[:1].isalpha() or NUMERIC_ID_PATTERN.fullmatch(text):
                continue
            if (value := parse_plain_number(text, self.decimal)) is not None:
                numbers[index], texts[index] = value, ""
        cells = self.intern_strings(texts)
        cells[list(numbers)] = list(numbers.values())
        return cells


def _find_distinct_cells(
    buffer: ByteArray, starts: Ints, ends: Ints, is_text: BoolArray
) -> tuple[Ints, Ints]:
    """Return the indices of cells that represent all, and each cell's index among those."""
    lengths = ends - starts
    n_words = min(_MAX_KEY_WORDS, math.ceil(lengths.max() / 8))
    words = [(2 * lengths + is_text).astype(np.uint64)] + [
        load_trailing_bytes(buffer, np.maximum(ends - offset, 8), lengths - offset)
        for offset in range(0, 8 * n_words, 8)
    ]
    hashes = np.zeros(len(ends), np.uint64)
    for word in words:
        hashes = (hashes ^ (hashes >> 32) ^ word) * _HASH_MULTIPLIER
    _, first_indices, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    # A cell whose hash collides, or whose words are not all compared, represents itself.
    is_distinct, representatives = lengths > 8 * n_words, first_indices[inverse]
    for word in words:
        is_distinct |= word != word[representatives]
    is_distinct[first_indices] = True
    # In order of occurrence, as the string table is.
    ranks = is_distinct.cumsum() - 1
    return np.flatnonzero(is_distinct), np.where(is_distinct, ranks, ranks[representatives])


def _encode_padded(text: str) -> ByteArray:
    return np.frombuffer(b"_" * PADDING_BYTES + text.encode(), np.uint8)


def _compute_cell_starts(ends: Ints) -> Ints:
    """Return the offset of each cell, given `ends`, the offsets of the separators."""
    starts = np.empty_like(ends)
    starts[0] = PADDING_BYTES
    np.add(ends[:-1], 1, out=starts[1:])
    return starts
