"""Writing rows to worksheets, such that text is never read as a formula, a number or a date."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from eliga_gui.reporting.csv_encoding import CsvCell, CsvRows

# Excel's limits.
MAX_ROWS, MAX_COLUMNS = 1_048_576, 16_384
# A longer table is truncated, since writing and opening it would take minutes.
MAX_TABLE_CELLS = 2_000_000
_MIN_COLUMN_WIDTH, _MAX_COLUMN_WIDTH = 11, 45
# Column widths are fitted to this many rows.
_N_MEASURED_ROWS = 100

_STYLES: dict[str, dict[str, object]] = {
    "text": {"num_format": "@", "valign": "top"},
    "wrapped": {"num_format": "@", "text_wrap": True, "valign": "top"},
    "title": {"bold": True, "font_size": 14},
    "header": {"num_format": "@", "bold": True, "bottom": 1},
    "input": {"bg_color": "#FFF8DC", "border": 1, "border_color": "#D0D7DE"},
    "text_input": {
        "num_format": "@",
        "bg_color": "#FFF8DC",
        "border": 1,
        "border_color": "#D0D7DE",
    },
    "result": {"num_format": "0.000", "bold": True, "align": "right"},
    "message": {"font_color": "#B02A1B", "text_wrap": True, "valign": "top"},
}


@dataclass(frozen=True)
class Formula:
    """A formula without its equals sign. It must not contain text from the data."""

    text: str
    is_array: bool = False
    style: str | None = None


@dataclass(frozen=True)
class StyledText:
    """Text, or an empty cell, in one of the named styles."""

    text: str
    style: str


type SheetCell = CsvCell | Formula | StyledText


class WorkbookWriter:
    """Adds sheets to an XlsxWriter `workbook`. Each is written in row order, and so streams."""

    def __init__(self, workbook: Any) -> None:
        self._workbook = workbook
        self._formats = {name: workbook.add_format(style) for name, style in _STYLES.items()}

    def add_sheet(
        self, name: str, rows: Iterable[Sequence[SheetCell]], widths: Sequence[float] = ()
    ) -> Any:
        """Write `rows` to a new worksheet and return it. `widths` are in characters."""
        sheet = self._workbook.add_worksheet(name)
        for column, width in enumerate(widths[:MAX_COLUMNS]):
            sheet.set_column(column, column, width)
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells[:MAX_COLUMNS]):
                self._write_cell(sheet, row, column, cell)
        return sheet

    def add_table(self, name: str, rows: CsvRows, caption: str = "") -> None:
        """Write a header and its rows, then `caption`. A table without rows gets no sheet."""
        remaining = iter(rows)
        leading = list(islice(remaining, _N_MEASURED_ROWS))
        if len(leading) < 2:
            return
        header = leading[0]
        max_rows = min(MAX_TABLE_CELLS // len(header), MAX_ROWS - _N_MEASURED_ROWS)

        def iter_rows() -> Iterable[Sequence[SheetCell]]:
            yield [StyledText(str(title), "header") for title in header]
            yield from leading[1:]
            yield from islice(remaining, max(max_rows - len(leading), 0))
            notes = [caption] if caption else []
            if next(remaining, None) is not None or len(header) > MAX_COLUMNS:
                notes.append("This table is too large for a workbook; its CSV export is complete.")
            for note in notes:
                yield from ([], [note])

        lengths = [
            max(len(cell) if isinstance(cell, str) else 0 for cell in column)
            for column in zip(*leading, strict=True)
        ]
        widths = [min(max(length + 2, _MIN_COLUMN_WIDTH), _MAX_COLUMN_WIDTH) for length in lengths]
        self.add_sheet(name, iter_rows(), widths).freeze_panes(1, 1)

    def _write_cell(self, sheet: Any, row: int, column: int, cell: SheetCell) -> None:
        match cell:
            case float() | int():
                if math.isfinite(cell):
                    sheet.write_number(row, column, cell)
                elif math.isinf(cell):
                    sheet.write_string(row, column, "∞" if cell > 0 else "−∞")
            case str() if cell:
                self._write_cell(sheet, row, column, StyledText(cell, "text"))
            case StyledText("", style):
                sheet.write_blank(row, column, None, self._formats[style])
            case StyledText(text, style):
                # XlsxWriter copies text between these tags into the file as XML.
                is_markup = text.startswith("<r>") and text.endswith("</r>")
                sheet.write_string(row, column, text + " " * is_markup, self._formats[style])
            case Formula(text, is_array, style):
                # An empty cached value is right while no sample has been entered.
                source = f"{{={text}}}" if is_array else f"={text}"
                sheet.write_formula(row, column, source, style and self._formats[style], "")
