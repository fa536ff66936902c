"""Reader for text delimited by commas, semicolons, tabs, bars or spaces."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest
from operator import length_hint

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count
from eliga_gui.data.limits import MAX_DIMENSION, MAX_LONG_ROWS, check_dimensions
from eliga_gui.io.cell_matrix import CellMatrix
from eliga_gui.io.readers.cells import (
    has_ambiguous_separator,
    infer_decimal_mark,
    parse_formatted_number,
)
from eliga_gui.io.readers.decimal_codes import find_code_columns, may_hold_codes
from eliga_gui.io.readers.dialect import (
    COMMENT_PREFIXES,
    SEPARATORS,
    CsvDialect,
    infer_dialect,
    parse_separator_hint,
)
from eliga_gui.io.readers.header_rows import index_upper_rows, locate_header
from eliga_gui.io.readers.layout import (
    EMPTY_FILE_MESSAGE,
    build_oriented_table,
    find_id_columns,
    make_title_notes,
)
from eliga_gui.io.readers.long_columns import may_be_long
from eliga_gui.io.readers.matrix_builder import CellMatrixBuilder
from eliga_gui.io.readers.orange import build_orange_table, count_orange_header_rows
from eliga_gui.io.readers.request import LayoutContext, ReadRequest
from eliga_gui.io.readers.text_source import TextSource
from eliga_gui.io.table import ReadMetadata, SourceTable

DECIMAL_MARKS = {"point": ".", "comma": ","}

# Layout inference sees only the head of the file, within these limits.
_HEAD_LINES = 300
_HEAD_CHARACTERS = 2**18
_HEAD_LINE_LENGTH = 20_000
_HEAD_COLUMNS = 200
# A record of the head can span this many lines, if its first line is shorter than this length.
_MAX_RECORD_LINES = 40
_MULTILINE_LENGTH_LIMIT = 5000
# Sample sizes for inferring the decimal mark, and for comparing the header's width with the rows'.
_DECIMAL_SAMPLE_CELLS = 3000
_THOUSANDS_SAMPLE_ROWS = 100
_WIDTH_SAMPLE_CHARACTERS = 2**16
# Tokenized records are passed to the builder once they exceed this many cells.
_CELLS_PER_BATCH = 2**18


def read_delimited(source: TextSource, request: ReadRequest) -> SourceTable:
    """Infer the dialect, preamble and decimal mark of `source`, then read its table."""
    options = request.options
    _skip_lines(source, options.skip_rows or 0)
    hinted_separator = _consume_separator_hint(source)
    lines = source.peek_lines(_HEAD_LINES, _HEAD_CHARACTERS)
    if not lines:
        raise InputError(EMPTY_FILE_MESSAGE)
    dialect = infer_dialect(lines, SEPARATORS.get(options.separator) or hinted_separator)
    if dialect.separator != " ":
        for line in lines:
            # Halved, because some of the separators can be inside quotes.
            check_dimensions(0, line.count(dialect.separator) // 2)
    head = _parse_head(lines, dialect)
    location = locate_header(head, request)
    preamble, head = head[: location.header_index], head[location.header_index :]
    upper_lines = lines[location.first_upper_index : location.header_index]
    upper_rows = index_upper_rows(_parse_complete_records(upper_lines, dialect))
    _skip_lines(source, location.header_index)
    n_skipped_rows = source.line_number
    decimal, notes = _resolve_decimal_mark(head, dialect, options.decimal)
    notes += make_title_notes(preamble, n_skipped_rows)
    n_orange_rows = count_orange_header_rows(head)
    context = LayoutContext(request, decimal, location.profile, upper_rows)
    matrix, short_row_notes = read_cell_matrix(source, dialect, context, n_orange_rows or 1)
    resolved_options = {
        "encoding": source.encoding,
        "separator": next(name for name, mark in SEPARATORS.items() if mark == dialect.separator),
        "decimal": "point" if decimal == "." else "comma",
        "skip_rows": str(n_skipped_rows),
    }
    if n_orange_rows:
        table = build_orange_table(matrix, n_orange_rows, decimal, request)
        table = replace(table, read_metadata=ReadMetadata("Orange", resolved_options))
    else:
        metadata = ReadMetadata("Delimited text", resolved_options)
        table = build_oriented_table(matrix, context, metadata)
        notes += short_row_notes
    return replace(table, notes=(*notes, *table.notes))


def _skip_lines(source: TextSource, n_lines: int) -> None:
    for _ in range(n_lines):
        next(source, None)


def _consume_separator_hint(source: TextSource) -> str | None:
    """Consume leading blank lines and `sep=` directives; return the first directive's separator."""
    separator = None
    for line in source:
        if hint := parse_separator_hint(line):
            separator = separator or hint
        elif line.strip():
            source.push_back(line)
            source.line_number -= 1
            break
    return separator


def _parse_head(lines: list[str], dialect: CsvDialect) -> list[list[str]]:
    """Return one row per line. A multiline record is followed by an empty row per extra line."""
    head: list[list[str]] = []
    while len(head) < len(lines):
        line = lines[len(head)]
        rows = [dialect.parse_line_prefix(line[:_HEAD_LINE_LENGTH])]
        if len(line) < _MULTILINE_LENGTH_LIMIT and dialect.quote in line:
            lookahead = iter(lines[len(head) : len(head) + _MAX_RECORD_LINES])
            n_available = length_hint(lookahead)
            with suppress(csv.Error):
                rows = [next(dialect.parse_records(lookahead))]
                rows += [[]] * (n_available - length_hint(lookahead) - 1)
        head += [row[:_HEAD_COLUMNS] for row in rows]
    return head


def _resolve_decimal_mark(
    head: Sequence[Sequence[str]], dialect: CsvDialect, option_value: str
) -> tuple[str, list[str]]:
    """Return the decimal mark, and a note if it could equally be a thousands separator."""
    if option_value != "auto":
        return DECIMAL_MARKS[option_value], []
    rows = head[1:] or head
    row_step = 1 + sum(map(len, rows)) // _DECIMAL_SAMPLE_CELLS
    cells = [cell for row in rows[::row_step] for cell in row]
    mark = infer_decimal_mark(cells, "," if dialect.separator == ";" else ".")
    numbers = [cell for cell in cells if mark in cell and parse_formatted_number(cell) is not None]
    if not numbers or not all(map(has_ambiguous_separator, numbers)):
        return mark, []
    columns = zip_longest(*rows[:_THOUSANDS_SAMPLE_ROWS], fillvalue="")
    if any(_is_thousands_separator(mark, column) for column in columns):
        return "," if mark == "." else ".", []
    if dialect.separator == ";":
        return mark, [
            f"Numbers such as {numbers[0]} were read as having decimals. "
            "If that mark is a thousands separator, change the decimal mark."
        ]
    return mark, []


def _is_thousands_separator(mark: str, column: Sequence[str]) -> bool:
    """Return whether `column` shows that `mark` is not a decimal mark."""
    # A format that writes 1.620 with three decimals would write 850 as 850.000.
    has_trailing_zero = any(mark in cell and cell.endswith("0") for cell in column)
    return has_trailing_zero and any(cell.isdecimal() and len(cell) == 3 for cell in column)


def iter_records(source: TextSource, dialect: CsvDialect) -> Iterator[list[str]]:
    """Yield the records of `source`; raise an InputError for an unclosed quote."""
    row_number = source.line_number + 1
    try:
        for record in dialect.parse_records(source):
            yield record
            row_number = source.line_number + 1
    except csv.Error as error:
        raise InputError(f"A quote in or after row {row_number} is not closed.") from error


def read_cell_matrix(
    source: TextSource,
    dialect: CsvDialect,
    context: LayoutContext,
    n_header_rows: int = 1,
) -> tuple[CellMatrix, list[str]]:
    """Read the header rows as text and then the rest of `source`, with notes on short rows."""
    header_row_number = source.line_number + 1
    header = next(iter_records(source, dialect), None)
    if not header:
        raise InputError(EMPTY_FILE_MESSAGE)
    records = _peek_records(source, dialect)
    upper_width = max(map(max, context.upper_rows), default=0)
    if records and len(records[0]) >= upper_width > len(header) + 1:
        # The rows above name the remaining columns.
        header += [""] * (len(records[0]) - len(header))
    elif _lacks_row_names_cell(header, records):
        header.insert(0, "")
    max_rows = MAX_DIMENSION
    if may_be_long(header, context):
        max_rows = source.max_lines = MAX_LONG_ROWS
    text_columns = find_id_columns(header, context.options)
    text_columns += find_code_columns(header, records[n_header_rows - 1 :], context.options)
    builder = CellMatrixBuilder(len(header), context.decimal, text_columns, max_rows)
    if n_header_rows == 1 and records and len(records[0]) == len(header):
        # Where samples are in columns, the classes follow the header.
        n_header_rows += may_hold_codes(records[0][0], records[0][1:], context.options)
    builder.add_text_row(header, header_row_number)
    for _ in range(n_header_rows - 1):
        record = next(iter_records(source, dialect), [])
        builder.add_text_row(record[: len(header)], source.line_number)
    return read_remaining_rows(builder, source, dialect)


def _peek_records(source: TextSource, dialect: CsvDialect) -> list[list[str]]:
    """Return the next records of `source` without consuming them."""
    lines = source.peek_lines(_HEAD_LINES, _WIDTH_SAMPLE_CHARACTERS)
    lines = [line for line in lines if line.strip()]
    if sum(map(len, lines)) >= _HEAD_CHARACTERS:
        lines = lines[:1]
    return _parse_complete_records(lines, dialect)


def _parse_complete_records(lines: list[str], dialect: CsvDialect) -> list[list[str]]:
    """Return the records of `lines`, without a last one that ends inside a quoted cell."""
    records: list[list[str]] = []
    with suppress(csv.Error):
        records.extend(dialect.parse_records(lines))
    return records


def _lacks_row_names_cell(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether most `rows` have one cell more than `header`, as R writes row names."""
    longer_rows = [row for row in rows if len(row) == len(header) + 1]
    # An extra cell that is always empty is only a trailing separator.
    has_extra_value = any(row[-1] for row in longer_rows)
    return bool(header[-1]) and len(longer_rows) > len(rows) / 2 and has_extra_value


def read_remaining_rows(
    builder: CellMatrixBuilder, source: TextSource, dialect: CsvDialect
) -> tuple[CellMatrix, list[str]]:
    """Add the rest of `source` to `builder`; return its matrix and notes on short rows."""
    short_row_numbers: list[int] = []
    for block in source.iter_blocks():
        n_added = 0
        is_space_aligned = dialect.separator == " " and ("  " in block or "\t" in block)
        if not is_space_aligned:
            n_added = builder.add_lines(
                block, dialect.separator, dialect.quote, source.line_number + 1
            )
            source.line_number += n_added
        if not n_added:
            short_row_numbers += _add_records(builder, source, dialect, source.push_back(block))
        builder.reserve_estimated_rows(source.fraction_read)
    if not short_row_numbers:
        return builder.build_matrix(), []
    if dialect.separator == " ":
        raise InputError(
            f"Row {short_row_numbers[0]} has fewer cells than the table's first row, and with "
            "spaces as the separator the missing cells cannot be identified.",
            "separator",
        )
    return builder.build_matrix(), [
        f"{format_count(len(short_row_numbers), 'row')} had fewer cells than the table's first "
        f"row, starting with row {short_row_numbers[0]}. The cells at the end were read as missing."
    ]


def _add_records(
    builder: CellMatrixBuilder, source: TextSource, dialect: CsvDialect, n_lines: int
) -> list[int]:
    """Add the records that start in the next `n_lines`; return the row numbers of short ones."""
    last_line_number = source.line_number + n_lines
    rows, row_numbers, short_row_numbers = [], [], []
    for row in iter_records(source, dialect):
        is_comment = row and row[0].startswith(COMMENT_PREFIXES) and len(row) != builder.n_columns
        if any(row) and not is_comment:
            if any(row[builder.n_columns :]):
                raise InputError(
                    f"Row {source.line_number} has {len(row):,} cells, but the table's first row "
                    f"has {builder.n_columns:,}. Look for an extra separator, or a title above it.",
                    "separator",
                )
            if 1 < len(row) < builder.n_columns:
                short_row_numbers.append(source.line_number)
            rows.append(row[: builder.n_columns])
            row_numbers.append(source.line_number)
        if source.line_number >= last_line_number:
            break
        if len(rows) * builder.n_columns > _CELLS_PER_BATCH:
            builder.add_rows(rows, row_numbers)
            rows, row_numbers = [], []
    builder.add_rows(rows, row_numbers)
    return short_row_numbers
