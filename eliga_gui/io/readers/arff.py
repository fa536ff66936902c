"""Reader for Weka's ARFF format: dense, sparse and mixed rows, with weights."""

import math
import re
from dataclasses import dataclass, field, replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import quote_text
from eliga_gui.data.limits import check_dimensions, check_matrix_size
from eliga_gui.io.readers.cells import parse_plain_number
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.layout import NO_ROWS_MESSAGE, ReadRequest
from eliga_gui.io.readers.matrix_builder import CellMatrixBuilder
from eliga_gui.io.readers.text_source import TextSource
from eliga_gui.io.table import ColumnRole, ReadMetadata, SourceTable

_TOKEN_PATTERN = re.compile(
    r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|[{}]|%.*|[^\s,{}%'"][^\s,{}%]*|['"]""",
    # For Weka, a no-break space is a letter.
    re.ASCII,
)
_SPECIAL_CHARACTER_PATTERN = re.compile(r"""['"{}%]""")
_ESCAPE_PATTERN = re.compile(r"\\(u[0-9a-fA-F]{4}|.)")
_ESCAPED_CHARACTERS = {"n": "\n", "t": "\t", "r": "\r"}
_IGNORED_TYPE_REASONS = {
    "string": "It is a string attribute: free text, not a measurement.",
    "date": "It is a date attribute, not a measurement.",
    "relational": "It is a relational attribute: a table inside each cell.",
}
# Dense rows are passed to the builder once they exceed this many cells.
_CELLS_PER_BATCH = 2**15
# The size of the expanded matrix is checked after every this many sparse rows.
_SIZE_CHECK_INTERVAL = 256
_MAX_INDEX_DIGITS = 9


@dataclass
class _Attributes:
    """The @attribute declarations of a file."""

    names: list[str] = field(default_factory=list)
    # The code of each declared value, by column index.
    nominal_codes: dict[int, dict[str, int]] = field(default_factory=dict)
    # The type of each ignored attribute, by column index.
    ignored_types: dict[int, str] = field(default_factory=dict)


def is_arff(lines: list[str]) -> bool:
    """Return whether the first of `lines` that is not a comment is an ARFF declaration."""
    prefixes = (line.lstrip()[: len("@attribute")].lower() for line in lines)
    first_declaration = next((line for line in prefixes if line and not line.startswith("%")), "")
    return first_declaration.startswith(("@relation", "@attribute"))


def read_arff(source: TextSource, request: ReadRequest) -> SourceTable:
    """Read an ARFF file. String, date and relational attributes are declared as ignored."""
    attributes = _read_header(source)
    parser = _RowParser(attributes)
    for line in source:
        parser.add_line(line, source.line_number, source.fraction_read)
    builder = parser.finalize_rows()
    if not builder.n_rows:
        raise InputError(NO_ROWS_MESSAGE)
    options = request.options.model_copy(
        update={"letter_case": "keep", "numeric_columns": (), "nominal_columns": ()}
    )
    table = build_typed_table(
        builder.build_matrix(),
        attributes.names,
        ".",
        options,
        request.progress,
        attributes.ignored_types,
    )
    if text_columns := table.categories.keys() - attributes.ignored_types.keys():
        name = table.column_names[next(iter(text_columns))]
        raise InputError(f"The numeric attribute {quote_text(name)} holds text.")
    weights = np.array(parser.weights)
    has_weights = bool((weights != 1).any())
    weight_notes = ["The rows have weights, which are used."] if has_weights else []
    declared_categories = {
        column: tuple(codes) for column, codes in attributes.nominal_codes.items()
    }
    return replace(
        table,
        read_metadata=ReadMetadata("ARFF", {"encoding": source.encoding}),
        categories=table.categories | declared_categories,
        declared_roles={
            column: (ColumnRole.IGNORED, _IGNORED_TYPE_REASONS[type_name])
            for column, type_name in attributes.ignored_types.items()
        },
        has_declared_types=True,
        empty_columns=(),
        sample_weight=weights if has_weights else None,
        notes=(*table.notes, *weight_notes),
    )


def _tokenize_line(line: str, row_number: int) -> list[str]:
    """Return the values of `line`, still quoted, and its braces, without a trailing comment."""
    if line.isascii() and not _SPECIAL_CHARACTER_PATTERN.search(line):
        return line.replace(",", " ").split()
    tokens = [match[0] for match in _TOKEN_PATTERN.finditer(line)]
    if "'" in tokens or '"' in tokens:
        raise InputError(f"A quote in row {row_number} is not closed.")
    # Such a space is part of a name only between other characters.
    tokens = [stripped for token in tokens if (stripped := token.strip())]
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquote_token(token: str) -> str:
    """Remove the quotes of `token`, if any, and decode its backslash escapes."""
    if token[0] not in "'\"":
        return token
    return _ESCAPE_PATTERN.sub(_decode_escape, token[1:-1])


def _decode_escape(escape: re.Match[str]) -> str:
    """Return the character of `escape`, or a space for an unprintable code point."""
    if len(escape[1]) == 1:
        return _ESCAPED_CHARACTERS.get(escape[1], escape[1])
    character = chr(int(escape[1][1:], 16))
    return character if character.isprintable() else " "


def _read_header(source: TextSource) -> _Attributes:
    """Consume `source` up to @data. Attributes nested in a relational one are skipped."""
    attributes = _Attributes()
    relational_depth = 0
    for line in source:
        tokens = _tokenize_line(line, source.line_number)
        keyword = tokens[0].lower() if tokens else "@relation"
        if keyword == "@data" and attributes.names:
            return attributes
        if keyword == "@end":
            relational_depth = max(0, relational_depth - 1)
        elif keyword == "@attribute" and len(tokens) > 2:
            type_name = tokens[2].lower().partition("[")[0]
            while type_name == "{" and "}" not in tokens and (continuation := next(source, None)):
                tokens += _tokenize_line(continuation, source.line_number)
            if not relational_depth:
                _add_attribute(attributes, tokens, type_name, source.line_number)
            relational_depth += type_name == "relational"
        elif keyword != "@relation":
            raise InputError(
                f"Row {source.line_number} should declare an attribute with its name and type, "
                f"but is {quote_text(line.strip())}."
            )
    raise InputError("It has no @data line.")


def _add_attribute(
    attributes: _Attributes, tokens: list[str], type_name: str, row_number: int
) -> None:
    """Append the declaration in `tokens` to `attributes`."""
    column = len(attributes.names)
    check_dimensions(0, column)
    attributes.names.append(_unquote_token(tokens[1]))
    if type_name == "{" and "}" in tokens:
        values = dict.fromkeys(map(_unquote_token, tokens[3 : tokens.index("}")]))
        attributes.nominal_codes[column] = {value: code for code, value in enumerate(values)}
    elif type_name in _IGNORED_TYPE_REASONS:
        attributes.ignored_types[column] = type_name
    elif type_name not in ("numeric", "real", "integer"):
        raise InputError(
            f"The attribute {quote_text(attributes.names[-1])} in row {row_number} has the unknown "
            f"type {quote_text(tokens[2])}. A name with spaces needs quotes."
        )


class _RowParser:
    """Parses the lines of the @data section. Nominal values are encoded as category indices."""

    def __init__(self, attributes: _Attributes) -> None:
        self.weights: list[float] = []
        self._attributes = attributes
        self._n_attributes = len(attributes.names)
        self._builder = CellMatrixBuilder(
            self._n_attributes, text_columns=list(attributes.ignored_types)
        )
        self._dense_rows: list[list[str]] = []
        self._dense_row_numbers: list[int] = []
        # Sparse rows are expanded last, once the dense matrix is known to fit in memory.
        self._sparse_rows: dict[int, tuple[list[int], list[float]]] = {}
        self._row_numbers: list[int] = []

    def add_line(self, line: str, row_number: int, fraction_read: float) -> None:
        """Parse one dense or sparse `line`, with its optional trailing weight."""
        if not (tokens := _tokenize_line(line, row_number)):
            return
        weight: float | None = 1.0
        if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
            weight, tokens = parse_plain_number(tokens[-2], "."), tokens[:-3]
        if weight is None or weight < 0:
            raise InputError(f"The weight in row {row_number} must be a number of at least 0.")
        self.weights.append(weight)
        self._row_numbers.append(row_number)
        if tokens[0] == "{":
            self._sparse_rows[row_number] = self._parse_sparse_row(tokens, row_number)
            if len(self._sparse_rows) % _SIZE_CHECK_INTERVAL == 0:
                check_matrix_size(len(self._row_numbers), self._n_attributes)
            return
        if len(tokens) != self._n_attributes:
            raise InputError(
                f"Row {row_number} has {len(tokens):,} values "
                f"for {self._n_attributes:,} attributes."
            )
        cells = (
            [_unquote_token(token) for token in tokens]
            if _SPECIAL_CHARACTER_PATTERN.search(line)
            else tokens
        )
        for column in self._attributes.nominal_codes:
            code = self._encode_nominal(column, tokens[column], row_number)
            cells[column] = "" if math.isnan(code) else str(code)
        self._dense_rows.append(cells)
        self._dense_row_numbers.append(row_number)
        if len(self._dense_rows) * self._n_attributes > _CELLS_PER_BATCH:
            self._flush_dense_rows()
            self._builder.reserve_estimated_rows(fraction_read)

    def finalize_rows(self) -> CellMatrixBuilder:
        """Merge the dense and sparse rows in file order and return the builder."""
        self._flush_dense_rows()
        if not self._sparse_rows:
            return self._builder
        dense_rows = iter(self._builder.build_matrix().values)
        default_row = np.zeros(self._n_attributes)
        default_row[list(self._attributes.ignored_types)] = np.nan
        rows = self._builder.reset_rows(self._row_numbers)
        for row, row_number in zip(rows, self._row_numbers, strict=True):
            if row_number in self._sparse_rows:
                columns, values = self._sparse_rows.pop(row_number)
                row[:] = default_row
                row[columns] = values
            else:
                row[:] = next(dense_rows)
        return self._builder

    def _flush_dense_rows(self) -> None:
        self._builder.add_rows(self._dense_rows, self._dense_row_numbers)
        self._dense_rows, self._dense_row_numbers = [], []

    def _encode_nominal(self, column: int, token: str, row_number: int) -> float:
        """Return the category index of `token` in `column`, or NaN for an unquoted "?"."""
        if token == "?":
            return math.nan
        code = self._attributes.nominal_codes[column].get(_unquote_token(token))
        if code is None:
            raise InputError(
                f"Row {row_number} gives {quote_text(self._attributes.names[column])} the value "
                f"{quote_text(_unquote_token(token))}, which its @attribute line does not list."
            )
        return code

    def _parse_sparse_row(
        self, tokens: list[str], row_number: int
    ) -> tuple[list[int], list[float]]:
        """Return the column indices and values of `tokens` such as {0 3, 5 yes}."""
        index_tokens, value_tokens = tokens[1:-1:2], tokens[2:-1:2]
        columns = [
            int(token)
            for token in index_tokens
            if token.isdecimal() and len(token) <= _MAX_INDEX_DIGITS
        ]
        is_well_formed = tokens[-1] == "}" and len(tokens) == 2 * len(columns) + 2
        has_duplicates = len(set(columns)) < len(value_tokens)
        if not is_well_formed or has_duplicates or max(columns, default=0) >= self._n_attributes:
            raise InputError(
                f"Row {row_number} should hold, in braces, pairs of an attribute's number (0 to "
                f"{self._n_attributes - 1:,}, each once) and its value."
            )
        values = []
        for column, token in zip(columns, value_tokens, strict=True):
            if column in self._attributes.nominal_codes:
                values.append(self._encode_nominal(column, token, row_number))
            elif (value := parse_plain_number(token, ".")) is not None:
                values.append(value)
            else:
                values.append(self._builder.intern_strings([_unquote_token(token)])[0])
        return columns, values
