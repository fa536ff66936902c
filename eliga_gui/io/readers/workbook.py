"""Reader for Excel and OpenDocument workbooks."""

import datetime
import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

lazy import python_calamine as calamine

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.data.limits import MAX_LONG_ROWS, check_memory
from eliga_gui.io.cell_matrix import ProgressCallback, format_cell_number, scale_progress
from eliga_gui.io.readers.cells import infer_decimal_mark
from eliga_gui.io.readers.delimited import DECIMAL_MARKS
from eliga_gui.io.readers.header_rows import index_upper_rows, locate_header
from eliga_gui.io.readers.layout import (
    EMPTY_FILE_MESSAGE,
    build_oriented_table,
    make_title_notes,
)
from eliga_gui.io.readers.layout_names import rank_display_names
from eliga_gui.io.readers.matrix_builder import CellMatrixBuilder
from eliga_gui.io.readers.request import ChoiceRequiredError, LayoutContext, ReadRequest
from eliga_gui.io.table import ReadMetadata, SourceTable

# ZIP (xlsx, xlsb, ods) and OLE (xls).
_SIGNATURES = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The column label and row number of a non-empty cell in a sheet's XML.
_CELL_REFERENCE_PATTERN = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')
# The memory per cell of a sheet's bounding box, in calamine and in the CellMatrix.
_BYTES_PER_CELL = 32 + 8
_SCAN_CHUNK_BYTES = 2**18
# A later sheet is preferred only if it has more than this many times as many cells.
_SHEET_SIZE_RATIO = 3
# Layout inference sees only this many rows and columns.
_HEAD_ROWS = 100
_HEAD_COLUMNS = 200
_MAX_LISTED_SHEETS = 20
# The header of a sheet of annotations is among this many rows.
_N_TITLE_ROWS = 5

# The 0-based row and column of a cell.
type _Position = tuple[int, int]


def is_workbook(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) in _SIGNATURES


def read_workbook(path: Path, request: ReadRequest) -> SourceTable:
    """Select a sheet of the workbook at `path` and read its table."""
    try:
        _check_workbook_size(path, scale_progress(request.progress, 0, 0.2))
        with path.open("rb") as file:
            workbook = calamine.load_workbook(file)
        sheets = tuple(
            sheet.name
            for sheet in workbook.sheets_metadata
            if sheet.typ == calamine.SheetTypeEnum.WorkSheet
        )
        sheet = _select_sheet(workbook, sheets, request, not _is_open_document(path))
    except calamine.PasswordError as error:
        raise InputError("It is protected by a password. Save a copy without one.") from error
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise InputError(f"It is damaged, or not a workbook ({error}).") from error
    try:
        table = _read_sheet(sheet, request)
    except InputError as error:
        if len(sheets) == 1 or isinstance(error, ChoiceRequiredError):
            raise
        listed_sheets = format_quoted_list(sheets, _MAX_LISTED_SHEETS)
        context = f"That is the sheet {quote_text(sheet.name)}, of {listed_sheets}."
        raise InputError(f"{error} {context}", "sheet") from error
    notes = table.notes
    if len(sheets) > 1 and request.options.sheet is None:
        notes = (
            f"The sheet {quote_text(sheet.name)} was read, of {format_quoted_list(sheets)}.",
            *notes,
        )
    return replace(table, sheets=sheets, notes=notes)


def find_annotation_sheets(path: Path, sheets: Sequence[str]) -> list[str]:
    """Return those of `sheets`, of a workbook that was read before, that seem to name features."""
    with path.open("rb") as file:
        workbook = calamine.load_workbook(file)
    found_sheets = []
    for name in sheets[:_MAX_LISTED_SHEETS]:
        with suppress(calamine.CalamineError):
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
            if sheet.start is not None and sheet.width <= _HEAD_COLUMNS:
                rows = islice(sheet.iter_rows(), sheet.start[0] + _N_TITLE_ROWS)
                if rank_display_names([str(cell) for row in rows for cell in row]):
                    found_sheets.append(name)
    return found_sheets


def _is_open_document(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return "content.xml" in archive.namelist()


def _check_workbook_size(path: Path, progress: ProgressCallback) -> None:
    """Raise an InputError if calamine would run out of memory, which aborts the process.

    A sheet's declared dimension is unreliable, so its cell references are scanned.
    """
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        total_bytes = sum(member.file_size for member in archive.infolist())
        check_memory(total_bytes, "The unpacked workbook")
        scanned_bytes = 0
        for name in (name for name in archive.namelist() if "worksheets/" in name):
            n_rows = n_columns = 0
            with archive.open(name) as file:
                while chunk := file.read(_SCAN_CHUNK_BYTES):
                    scanned_bytes += len(chunk)
                    progress(scanned_bytes / total_bytes)
                    if references := _CELL_REFERENCE_PATTERN.findall(chunk):
                        n_rows = max(n_rows, int(references[-1][1]))
                        column_labels = {letters for letters, _ in references}
                        n_columns = max(n_columns, *map(_parse_column_label, column_labels))
                        check_memory(
                            _BYTES_PER_CELL * n_rows * n_columns,
                            f"A sheet that reaches to row {n_rows:,} and column {n_columns:,}",
                        )


@cache
def _parse_column_label(letters: bytes) -> int:
    """Return the 1-based column number of a label such as AB."""
    digits = (letter - ord("A") + 1 for letter in reversed(letters))
    return sum(digit * 26**exponent for exponent, digit in enumerate(digits))


def _select_sheet(
    workbook: calamine.CalamineWorkbook,
    sheets: tuple[str, ...],
    request: ReadRequest,
    has_merges: bool,
) -> calamine.CalamineSheet:
    """Return the requested sheet, else the first visible one unless a later one is far larger.

    `has_merges` is whether calamine can read the merged cells of the format.
    """
    if (requested_name := request.options.sheet) is not None:
        if requested_name not in sheets:
            raise InputError(
                f"It has no sheet named {quote_text(requested_name)}, "
                f"only {format_quoted_list(sheets, _MAX_LISTED_SHEETS)}.",
                "sheet",
            )
        return workbook.get_sheet_by_name(requested_name, load_merged_cells=has_merges)
    visible_names = [
        metadata.name
        for metadata in workbook.sheets_metadata
        if metadata.visible == calamine.SheetVisibleEnum.Visible and metadata.name in sheets
    ]
    selected = None
    for index, name in enumerate(visible_names or sheets):
        request.progress(0.2 + 0.1 * index / len(sheets))
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=has_merges)
        n_cells = sheet.height * sheet.width
        if selected is None or n_cells > _SHEET_SIZE_RATIO * selected.height * selected.width:
            selected = sheet
    if selected is None:
        raise InputError(EMPTY_FILE_MESSAGE)
    return selected


def _format_cell(cell: object) -> str:
    """Return the text of a `cell` from calamine. A datetime at midnight is only its date."""
    match cell:
        case bool():
            return str(cell).upper()
        case float():
            return format_cell_number(cell)
        case calamine.CellError():
            return cell.value
        case datetime.datetime() if cell.time() == datetime.time():
            return str(cell.date())
    return str(cell).replace("\0", "").strip()


def _get_merged_ranges(sheet: calamine.CalamineSheet) -> list[tuple[_Position, _Position]]:
    """Return the first and last cell of each merged range, with columns from the first used one."""
    if sheet.start is None or sheet.end is None:
        return []
    try:
        ranges = sheet.merged_cell_ranges or ()
    except calamine.MergedCellsNotSupported:
        return []
    offset, (max_row, max_column) = sheet.start[1], sheet.end
    return [
        ((first_row, first_column - offset), (last_row, last_column - offset))
        for (first_row, first_column), (last_row, last_column) in ranges
        if first_row <= max_row and offset <= first_column <= max_column
    ]


def _read_sheet(sheet: calamine.CalamineSheet, request: ReadRequest) -> SourceTable:
    """Infer the preamble and decimal mark of `sheet`, then read its table."""
    if sheet.start is None:
        raise InputError(EMPTY_FILE_MESSAGE)
    options = request.options
    rows: Iterator[Sequence[object]] = sheet.iter_rows(preserve_errors=True)
    leading_rows = list(islice(rows, sheet.start[0] + (options.skip_rows or 0) + _HEAD_ROWS))
    head = [[_format_cell(cell) for cell in row[:_HEAD_COLUMNS]] for row in leading_rows]
    merges = _get_merged_ranges(sheet)
    for (first_row, column), (last_row, _) in merges:
        # A header cell that is merged upwards belongs to the lowest of its rows too.
        for row_texts in head[first_row + 1 : last_row + 1] if column < _HEAD_COLUMNS else ():
            row_texts[column] = head[first_row][column]
    offset = options.skip_rows or 0
    location = locate_header(head[offset:], request)
    n_skipped_rows = offset + location.header_index
    upper_cells = leading_rows[offset + location.first_upper_index : n_skipped_rows]
    upper_rows = index_upper_rows(
        ([*map(_format_cell, row)] for row in upper_cells), 1 + sheet.start[1]
    )
    text_cells = [
        cell
        for row in leading_rows[n_skipped_rows + 1 :]
        for cell in row[:_HEAD_COLUMNS]
        if isinstance(cell, str)
    ]
    decimal = DECIMAL_MARKS.get(options.decimal) or infer_decimal_mark(text_cells, ".")
    builder = CellMatrixBuilder(sheet.width, decimal, max_rows=MAX_LONG_ROWS)
    builder.reserve_rows(sheet.height)
    for row_number, row in enumerate(
        chain(leading_rows[n_skipped_rows:], rows), n_skipped_rows + 1
    ):
        request.progress(0.3 + 0.5 * row_number / (sheet.start[0] + sheet.height))
        cells = builder.allocate_rows([row_number])[0]
        cells[:] = [cell if type(cell) is float else 0 for cell in row]
        text_columns = [column for column, cell in enumerate(row) if type(cell) is not float]
        cells[text_columns] = builder.intern_strings(
            [_format_cell(row[column]) for column in text_columns]
        )
    matrix = builder.build_matrix()
    matrix = replace(matrix, column_numbers=matrix.column_numbers + sheet.start[1])
    for (first_row, first_column), (last_row, last_column) in merges:
        # A cell that is merged from the first column to the right is a title or a remark.
        if last_row >= n_skipped_rows and (first_column or last_column == first_column):
            rows_slice = slice(max(0, first_row - n_skipped_rows), last_row + 1 - n_skipped_rows)
            cells = matrix.values[rows_slice, first_column : last_column + 1]
            if first_row < n_skipped_rows:
                cells[:] = builder.intern_strings(
                    [_format_cell(leading_rows[first_row][first_column])]
                )
            else:
                cells[:] = cells[:1, :1]
    metadata = ReadMetadata("Workbook", {"sheet": sheet.name, "skip_rows": str(n_skipped_rows)})
    layout_request = replace(request, progress=scale_progress(request.progress, 0.8, 1))
    context = LayoutContext(layout_request, decimal, location.profile, upper_rows)
    table = build_oriented_table(matrix, context, metadata)
    return replace(
        table, notes=(*make_title_notes(head[:n_skipped_rows], n_skipped_rows), *table.notes)
    )
