"""Numbers that are followed by a unit, such as 71.3 kg."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.core.records import Floats
from eliga_gui.io.cell_matrix import BoolArray, decode_string_indices, is_string_cell
from eliga_gui.io.readers.cells import CellKind, classify_cell

_SYMBOL = (
    r"[pnµumcdhkMG]?(?:g|[lL]|m|mol|M|s|Hz|Pa|bar|V|A|W|J|N|Eq|eq|I?U|Da|bp|Bq|Gy|Sv|cal|kat|Osm|Ω)"
    r"|°[CF]?|℃|K|mm ?Hg|cm ?H2O|pp[mbt]|bpm|rpm|dB|psi|kWh|cc|h|d|y"
    r"|(?i:kg|lbs?|oz|in|ft|(?:sec|min|hr|hour|day|wk|week|mo|month|yr|year)s?|cells|copies|cfu)"
)
_FACTOR = rf"(?:{_SYMBOL})(?:\^?[23]|[²³])?"
_UNIT_PATTERN = re.compile(rf"(?:{_FACTOR})?(?:/(?:[\d.]+ ?)?{_FACTOR})*")
# The groups are the number with an optional limit sign, the space, and the suffix.
_QUANTITY_PATTERN = re.compile(
    r"((?:[<>≤≥]=? ?)?[-+−]?[\d.,]*\d(?:[eE][-+]?\d+)?)(\s?)((?:[^\W\d_]|[°℃/])[\w°/^*·. ]{0,19})"
)
_MAX_QUANTITY_LENGTH = 50
# Spellings of one unit.
_SYNONYMS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\s|\.$", ""),
        (r"(?<![a-z])[μu](?=[gmlLMs]|I?U|kat)", "µ"),
        (r"(?<![a-z])([pnµmcd]?)l(?![a-z])", r"\1L"),
        (r"\^2|(?<=m)2", "²"),
        (r"\^3|(?<=m)3", "³"),
        (r"(?i)^kgs?$", "kg"),
        (r"(?i)^lbs?$", "lb"),
        (r"(?i)^(y|yrs?|years?)$", "years"),
        (r"(?i)^(mos?|months?)$", "months"),
        (r"(?i)^(wks?|weeks?)$", "weeks"),
        (r"(?i)^days?$", "days"),
        (r"(?i)^(hrs?|hours?)$", "h"),
    )
]
# A quantity with at most this many values, each in several rows, is a level such as a dose.
_MAX_LEVELS = 6
_MIN_ROWS_PER_LEVEL = 2
# A column of quantities has at most this many other texts per number.
_MAX_TEXTS_PER_QUANTITY = 0.5
# This many text cells decide whether a column may hold quantities.
_N_SCREENED_CELLS = 200


class Quantity(NamedTuple):
    """A cell's number and unit."""

    value: float
    unit: str
    # Whether `unit` is a known one. Otherwise it is any word after a space.
    is_known_unit: bool


def parse_quantity(text: str, decimal: str = ".") -> Quantity | None:
    """Parse a number or a limit that is followed by a unit, else return None."""
    if len(text) > _MAX_QUANTITY_LENGTH or not (match := _QUANTITY_PATTERN.fullmatch(text)):
        return None
    number, space, unit = match.groups()
    kind, value = classify_cell(number, decimal)
    for pattern, replacement in _SYNONYMS:
        unit = pattern.sub(replacement, unit)
    # Without a space, a single capital is a label, as in the well 12A or the stage 2M.
    is_label = not space and len(unit) == 1 and unit.isupper() and value.is_integer()
    is_known_unit = bool(_UNIT_PATTERN.fullmatch(unit)) and not is_label
    if kind is CellKind.TEXT or np.isnan(value) or not (is_known_unit or space):
        return None
    return Quantity(value, unit, is_known_unit)


class UnitConverter:
    """Replaces the quantities of a column with their numbers, if they share one unit."""

    def __init__(self, strings: Sequence[str], decimal: str, non_test_mask: BoolArray) -> None:
        self._strings, self._decimal, self._non_test_mask = strings, decimal, non_test_mask
        # By column index: the unit that was removed, and the units of a column that has several.
        self.units: dict[int, str] = {}
        self.mixed_units: dict[int, tuple[str, ...]] = {}

    def convert_column(self, cells: Floats, column: int, is_declared_numeric: bool) -> bool:
        """Convert `cells` in place, if they are quantities, and return whether they are.

        A test row with another unit stays text, which is reported later.
        """
        rows = np.flatnonzero(is_string_cell(cells))
        screened = decode_string_indices(cells[rows[self._non_test_mask[rows]][:_N_SCREENED_CELLS]])
        if not any(parse_quantity(self._strings[i], self._decimal) for i in {*screened.tolist()}):
            return False
        indices, inverse = np.unique(decode_string_indices(cells[rows]), return_inverse=True)
        texts = [self._strings[index] for index in indices.tolist()]
        quantities = [parse_quantity(text, self._decimal) for text in texts]
        non_test_indices = inverse[self._non_test_mask[rows]].tolist()
        evidence = [quantity for i in non_test_indices if (quantity := quantities[i])]
        if not is_declared_numeric:
            others = [classify_cell(texts[i]) for i in non_test_indices if not quantities[i]]
            numbers = [value for kind, value in others if kind is CellKind.NUMBER]
            numbers += cells[self._non_test_mask & ~np.isnan(cells)].tolist()
            n_texts = sum(kind is CellKind.TEXT for kind, _ in others)
            if not _are_quantities(evidence, numbers, n_texts):
                return False
        units = tuple(dict.fromkeys(quantity.unit for quantity in evidence))
        if len(units) > 1:
            self.mixed_units[column] = units
            return False
        [self.units[column]] = units
        values = np.array([q.value if q and q.unit in units else np.nan for q in quantities])
        # Limits such as <0.5 mg/L are converted and reported with the other censored cells.
        values[[classify_cell(text)[0] is not CellKind.TEXT for text in texts]] = np.nan
        is_converted = ~np.isnan(values[inverse])
        cells[rows[is_converted]] = values[inverse[is_converted]]
        return True

    def make_notes(self, column_names: Sequence[str]) -> list[str]:
        """Return a note on the columns that `convert_column` has converted."""
        if not self.units:
            return []
        names = [f"{column_names[column]} ({unit})" for column, unit in self.units.items()]
        return [f"Numbers with a unit were read as numbers: {format_quoted_list(names)}."]


def _are_quantities(
    quantities: Collection[Quantity], numbers: Sequence[float], n_texts: int
) -> bool:
    """Return whether `quantities`, beside plain `numbers` and other texts, are measurements."""
    values = np.array([quantity.value for quantity in quantities])
    n_values = len(values) + len(numbers)
    if n_texts > _MAX_TEXTS_PER_QUANTITY * n_values:
        return False
    if len({*values.tolist(), *numbers}) <= min(_MAX_LEVELS, n_values / _MIN_ROWS_PER_LEVEL):
        return False
    if not all(quantity.is_known_unit for quantity in quantities):
        # "12 control" is a sample's name, and "3 months ago" a remark.
        is_one_suffix = len({quantity.unit for quantity in quantities}) == 1
        are_ids = len(set(values)) == len(values) and not (values % 1).any()
        if not is_one_suffix or are_ids or len(values) < len(numbers):
            return False
    if not numbers:
        return True
    # Plain numbers on another scale have another unit, which the file does not state.
    low, high = min(numbers), max(numbers)
    if len(numbers) > len(values):
        return bool(low <= np.median(values) <= high)
    return bool(values.min() <= np.median(numbers) <= values.max()) or len(numbers) == 1
