"""The decision whether a column with text cells is numeric or categorical."""

from collections.abc import Collection, Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.io.cell_matrix import (
    BoolArray,
    CellMatrix,
    ProgressCallback,
    decode_string_indices,
    format_cells,
)
from eliga_gui.io.column_names import (
    ID_PATTERN,
    matches_name,
)
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.categories import encode_categories
from eliga_gui.io.readers.cell_statistics import CellStatistics
from eliga_gui.io.readers.cells import (
    CellKind,
    classify_cell,
)
from eliga_gui.io.readers.decimal_codes import find_colliding_codes
from eliga_gui.io.readers.units import UnitConverter

# A column is numeric if it has at most this many text cells per number.
_MAX_TEXTS_PER_NUMBER = 0.1
# More unique integers than this are measurements rather than category codes.
MAX_CATEGORY_CODES = 25
# Measurements can have this many different placeholders, however often those occur.
_MAX_PLACEHOLDERS = 3
# A table this short may be new samples for a model that knows the quantities as categories.
_MAX_QUANTITY_TEXT_ROWS = 100


class ColumnTyper:
    """Encodes the categorical columns of `matrix` and removes units, both in place."""

    def __init__(
        self,
        matrix: CellMatrix,
        names: Sequence[str],
        decimal: str,
        options: ReadOptions,
        statistics: CellStatistics,
        non_test_mask: BoolArray,
    ) -> None:
        self._matrix, self._names, self._options = matrix, names, options
        self._statistics, self._non_test_mask = statistics, non_test_mask
        self.units = UnitConverter(matrix.strings, decimal, non_test_mask)
        # See the fields of SourceTable; `quantity_texts` are `raw_texts`.
        self.categories: dict[int, tuple[str, ...]] = {}
        self.class_notes: dict[int, str] = {}
        self.quantity_texts: dict[int, list[str]] = {}
        self._merged_spellings: dict[str, str] = {}
        self._missing_codes: dict[str, None] = {}
        self._code_notes: list[str] = []

    def convert_columns(self, nominal_columns: Collection[int], progress: ProgressCallback) -> None:
        """Convert every column with text. The options take precedence over `nominal_columns`."""
        numeric = self._find_named_columns(self._options.numeric_columns)
        nominal = {*nominal_columns} - numeric
        nominal |= self._find_named_columns(self._options.nominal_columns)
        nominal |= self._find_code_columns(self._statistics.numeric_id_columns - numeric - nominal)
        with_text = np.flatnonzero(self._statistics.non_numeric_counts).tolist()
        for column in sorted({*with_text, *nominal}):
            progress(column / len(self._names))
            cells = self._matrix.values[:, column]
            if column in nominal or not (
                self._convert_quantities(column, column in numeric)
                or column in numeric
                or _is_numeric(
                    cells[self._non_test_mask],
                    self._statistics.kind_counts[:, column],
                    self._matrix.strings,
                )
            ):
                self._encode_categories(column)

    def find_empty_columns(self) -> tuple[int, ...]:
        """Return the columns that have only missing values in the non-test rows."""
        # As in Weka, a questionnaire or case record, which is mostly text, keeps unanswered items.
        if sum(map(bool, self.categories.values())) > len(self._names) / 2:
            return ()
        is_empty = self._statistics.kind_counts[CellKind.MISSING] == self._non_test_mask.sum()
        return tuple(i for i in np.flatnonzero(is_empty).tolist() if not self.categories.get(i))

    def make_notes(self) -> list[str]:
        """Return notes on what `convert_columns` has decided."""
        notes = self.units.make_notes(self._names) + self._code_notes
        if merged := self._merged_spellings:
            notes.append(
                "Spellings that differ only in case, spaces or a full stop were merged: "
                f"{format_quoted_list(merged)} became {format_quoted_list(list(merged.values()))}."
            )
        if self._missing_codes:
            notes.append(
                f"Read as missing among categories: {format_quoted_list(self._missing_codes)}. "
                "To keep them, set 'Detect missing codes' (detect_missing_codes) to no."
            )
        return notes

    def _find_named_columns(self, names: Collection[str]) -> set[int]:
        """Return the indices of those `names` that the table has, regardless of case."""
        exact_names = {*names}.intersection(self._names) if names else set()
        folded_names = {name.casefold() for name in names if name not in exact_names}
        return {
            column
            for column, name in enumerate(self._names if names else ())
            if name in exact_names or name.casefold() in folded_names
        }

    def _find_code_columns(self, candidates: Collection[int]) -> set[int]:
        """Return the `candidates` that have codes such as 1.1 and 1.10."""
        columns = set()
        for column in sorted(candidates):
            bits = self._matrix.values[self._non_test_mask, column].view(np.int64)
            if len(np.unique(bits)) > 2 * MAX_CATEGORY_CODES:
                continue
            texts = format_cells(bits.view(np.float64), self._matrix.strings)
            if codes := find_colliding_codes(texts):
                columns.add(column)
                self._code_notes.append(
                    f"{format_quoted_list(codes)} in {quote_text(self._names[column])} are "
                    "different codes. If they are numbers, add the column to numeric_columns."
                )
        return columns

    def _convert_quantities(self, column: int, is_declared_numeric: bool) -> bool:
        """Remove the unit from the cells of `column`; return whether it has exactly one."""
        name, cells = self._names[column], self._matrix.values[:, column]
        if not is_declared_numeric and matches_name(ID_PATTERN, name):
            return False
        original_cells = cells[:_MAX_QUANTITY_TEXT_ROWS].copy()
        is_converted = self.units.convert_column(cells, column, is_declared_numeric)
        if is_declared_numeric and (units := self.units.mixed_units.get(column)):
            raise InputError(
                f"The column {quote_text(name)} mixes the units {format_quoted_list(units)}. "
                "Convert its values to one unit.",
                "numeric_columns",
            )
        if is_converted and len(original_cells) == len(cells):
            texts = format_cells(original_cells, self._matrix.strings)
            self.quantity_texts[column] = [
                "" if classify_cell(text)[0] is CellKind.MISSING else text for text in texts
            ]
        return is_converted

    def _encode_categories(self, column: int) -> None:
        encoding = encode_categories(
            self._matrix.values[:, column], self._matrix.strings, self._non_test_mask, self._options
        )
        self.categories[column] = encoding.categories
        self._merged_spellings.update(encoding.merged_spellings)
        self._missing_codes.update(dict.fromkeys(encoding.missing_codes))
        if encoding.na_note:
            self.class_notes[column] = encoding.na_note


def _is_numeric(cells: Floats, kind_counts: Ints, strings: Sequence[str]) -> bool:
    """Return whether a column that contains some non-numeric `cells` is numeric nevertheless."""
    n_numbers, n_texts = kind_counts[CellKind.NUMBER], kind_counts[CellKind.TEXT]
    if not n_numbers:
        # Only "n.d.", or "<0.5" and the like, is an undetected feature. "<50" and ">50" are
        # categories, and so are ND and NF.
        texts = [strings[index] for index in set(decode_string_indices(cells).tolist()) - {0}]
        is_undetected = not kind_counts[CellKind.ABOVE] and any(text[0] in "<≤" for text in texts)
        return bool(not n_texts and (len(texts) < 2 or is_undetected))
    n_censored = kind_counts[CellKind.BELOW] + kind_counts[CellKind.ABOVE]
    if n_texts <= _MAX_TEXTS_PER_NUMBER * (n_numbers + n_censored) or (
        n_texts == 1 and n_numbers > 1
    ):
        return True
    is_nan = np.isnan(cells)
    if not _are_measurements(cells[~is_nan]):
        return False
    n_placeholders = len(np.unique(decode_string_indices(cells[is_nan])))
    return bool(n_texts < n_numbers or n_placeholders <= _MAX_PLACEHOLDERS)


def _are_measurements(numbers: Floats) -> bool:
    return bool((numbers % 1 != 0).any() or len(np.unique(numbers)) > MAX_CATEGORY_CODES)
