"""Column-wise handling of censored cells, overload codes and percentages."""

import re
from collections.abc import Sequence

import numpy as np

from eliga_gui.core.formatting import format_count, format_quoted_list
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.censoring import ABOVE_DETECTION, BELOW_DETECTION, is_below_detection
from eliga_gui.io.cell_matrix import (
    BoolArray,
    decode_string_indices,
    find_nan_indices,
    iter_block_slices,
)
from eliga_gui.io.column_names import matches_name
from eliga_gui.io.readers.cells import UNDETERMINED_PATTERN, CellKind, shift_decimal_point

# Instruments write a magnitude in this range, such as 9.9e37, for an overload.
_OVERLOAD_RANGE = 1e37, 1e38
# It is a measurement if the column has other magnitudes above this.
_MAX_ORDINARY_MAGNITUDE = 1e30
# A qPCR cycle threshold rises as the target gets scarcer, and stays below this.
_MAX_CYCLE_THRESHOLD = 60
_CYCLE_THRESHOLD_PATTERN = re.compile(r"(.* )?(d{0,2}c[tq]|δ+ ?c[tq])( .*)?")


class SpecialValueConverter:
    """Converts the text cells of a numeric column whose value depends on that column."""

    def __init__(self, strings: Sequence[str], kinds: Ints, replacements: Floats) -> None:
        """`kinds` and `replacements` have the CellKind and the value of each of `strings`."""
        self._strings, self._kinds, self._replacements = strings, kinds, replacements
        self._is_percentage = np.zeros(len(strings), bool)
        self._is_undetermined = np.zeros(len(strings), bool)
        for index in np.flatnonzero((kinds >= CellKind.NUMBER) & (kinds < CellKind.TEXT)).tolist():
            self._is_percentage[index] = "%" in strings[index] and np.isfinite(replacements[index])
            self._is_undetermined[index] = bool(UNDETERMINED_PATTERN.fullmatch(strings[index]))
        # The columns with percentages that were read as fractions.
        self.percent_columns: list[int] = []
        # See SourceTable.limit_cells.
        self.limit_cells: dict[int, tuple[Ints, Ints]] = {}
        # The count of undetermined cells outside cycle thresholds, whose side is unknown.
        self._n_undetermined = 0
        # For cells below and above detection: their count, and their distinct texts.
        self._counts = {CellKind.BELOW: 0, CellKind.ABOVE: 0}
        self._texts: dict[CellKind, dict[str, None]] = {kind: {} for kind in self._counts}

    def find_columns(self, values: Floats) -> list[int]:
        """Return the columns of `values` that have censored cells or percentages."""
        is_special = self._is_percentage | np.isin(self._kinds, list(self._counts))
        columns: set[int] = set()
        for rows, column_slice in iter_block_slices(values) if is_special.any() else ():
            cells = values[rows, column_slice]
            indices = find_nan_indices(cells)
            has_special = is_special[decode_string_indices(cells[indices])]
            columns.update((np.unique(indices[1][has_special]) + column_slice.start).tolist())
        return sorted(columns)

    def convert_column(
        self, cells: Floats, column: int, name: str, non_test_mask: BoolArray
    ) -> None:
        """Replace the text among `cells` in place. They are those of `column`, named `name`."""
        rows = np.flatnonzero(np.isnan(cells))
        indices = decode_string_indices(cells[rows])
        values, kinds = self._replacements[indices], self._kinds[indices]
        numbers = cells[non_test_mask & ~np.isnan(cells)]
        is_percentage = self._is_percentage[indices]
        # Percentages in test rows alone can change no other row.
        is_compared = is_percentage & non_test_mask[rows]
        if are_percentage_points(
            numbers, values[is_compared if is_compared.any() else is_percentage]
        ):
            values[is_percentage] = [shift_decimal_point(v, 2) for v in values[is_percentage]]
        elif is_percentage.any():
            self.percent_columns.append(column)
        if (numbers > _MAX_CYCLE_THRESHOLD).any():
            is_undetermined = self._is_undetermined[indices]
            values[is_undetermined], kinds[is_undetermined] = np.nan, CellKind.MISSING
            self._n_undetermined += int(is_undetermined.sum())
        elif matches_name(_CYCLE_THRESHOLD_PATTERN, name):
            is_undetected = is_below_detection(values)
            values[is_undetected], kinds[is_undetected] = ABOVE_DETECTION, CellKind.ABOVE
        for kind, texts in self._texts.items():
            self._counts[kind] += int(np.count_nonzero(kinds == kind))
            texts.update(dict.fromkeys(self._strings[i] for i in np.unique(indices[kinds == kind])))
        if (is_limit := np.isin(kinds, list(self._counts)) & ~np.isnan(values)).any():
            self.limit_cells[column] = rows[is_limit], indices[is_limit]
        cells[rows] = values

    def make_notes(self, column_names: Sequence[str]) -> list[str]:
        """Return notes on the cells that `convert_column` has seen."""
        descriptions = {
            CellKind.BELOW: ("below the detection limit", "A limit such as <0.5 counts as half"),
            CellKind.ABOVE: ("above the measuring range", "A limit such as >30 counts as itself"),
        }
        notes = []
        for kind, (side, bound_rule) in descriptions.items():
            if count := self._counts[kind]:
                texts = self._texts[kind]
                has_bounds = any(text.rstrip("% ")[-1].isdigit() for text in texts)
                notes.append(
                    f"Read as {side} ({format_count(count, 'cell')}): {format_quoted_list(texts)}."
                    + (f" {bound_rule}." if has_bounds else "")
                )
        if self._n_undetermined:
            count_text = format_count(self._n_undetermined, "cell")
            notes.append(f"Undetermined values outside Ct columns are missing ({count_text}).")
        if self.percent_columns:
            names = format_quoted_list([column_names[column] for column in self.percent_columns])
            notes.append(f"Percentages were read as fractions (18% is 0.18) in {names}.")
        return notes


def are_percentage_points(numbers: Floats, fractions: Floats) -> bool:
    """Return whether plain `numbers` are on the scale of 100 times `fractions`, as 18 is."""
    numbers, fractions = (np.abs(values[np.abs(values) > 0]) for values in (numbers, fractions))
    # Ten is the geometric midpoint between the two scales.
    return bool(len(numbers) and len(fractions) and np.median(numbers) > 10 * np.median(fractions))


def mark_overload_codes(
    values: Floats, names: Sequence[str], non_test_mask: BoolArray
) -> list[str]:
    """Replace overload codes in `values` with the mark of their side, and return a note."""
    low, high = _OVERLOAD_RANGE
    columns: set[int] = set()
    for rows, column_slice in iter_block_slices(values):
        if (is_huge := np.abs(values[rows, column_slice]) >= low).any():
            columns.update((np.flatnonzero(is_huge.any(axis=0)) + column_slice.start).tolist())
    counts = {}
    for column in sorted(columns):
        cells = values[:, column]
        magnitudes = np.abs(cells)
        is_code = (magnitudes >= low) & (magnitudes <= high)
        has_huge_values = (magnitudes[non_test_mask & ~is_code] > _MAX_ORDINARY_MAGNITUDE).any()
        if is_code.any() and not has_huge_values:
            cells[is_code] = np.where(cells[is_code] > 0, ABOVE_DETECTION, BELOW_DETECTION)
            counts[names[column]] = int(is_code.sum())
    if not counts:
        return []
    return [
        "Overload codes such as 9.9e37 were read as beyond the measuring range "
        f"({format_count(sum(counts.values()), 'cell')}) in {format_quoted_list(counts)}."
    ]
