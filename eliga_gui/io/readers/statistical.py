"""Reader for the data files of SPSS (.sav, .zsav) and Stata (.dta)."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
lazy import pyreadstat

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.data.limits import check_dimensions, check_memory
from eliga_gui.io.cell_matrix import format_cell_number, scale_progress
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.layout import NO_ROWS_MESSAGE, ReadRequest
from eliga_gui.io.readers.matrix_builder import CellMatrixBuilder
from eliga_gui.io.readers.text_encoding import get_codec_name
from eliga_gui.io.table import ReadMetadata, SourceTable

_SIGNATURES = {
    "SPSS": re.compile(rb"\$FL[23]"),
    # Before version 13: the release, the byte order, the file type and a padding byte.
    "Stata": re.compile(rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01"),
}
_SIGNATURE_BYTES = 16
# pyreadstat holds a Python object for each cell.
_BYTES_PER_CELL = 48
_PARSING_PROGRESS = 0.5
# With more distinct values than this, a variable is a measurement with a few labeled values.
_MAX_PARTLY_LABELED_VALUES = 12


def detect_statistical_format(path: Path) -> str | None:
    """Return "SPSS" or "Stata" by the signature of `path`, or None."""
    with path.open("rb") as file:
        head = file.read(_SIGNATURE_BYTES)
    return next((name for name, pattern in _SIGNATURES.items() if pattern.match(head)), None)


def read_statistical_file(path: Path, format_name: str, request: ReadRequest) -> SourceTable:
    """Read `path`. User-missing values are missing, and value labels become categories."""
    options = request.options
    _, metadata = _call_pyreadstat(path, format_name, options, metadataonly=True)
    n_declared_rows, n_columns = max(0, metadata.number_rows or 0), len(metadata.column_names)
    check_dimensions(n_declared_rows, n_columns)
    check_memory(_BYTES_PER_CELL * n_declared_rows * n_columns, "The table")
    columns, metadata = _call_pyreadstat(path, format_name, options)
    names = [name or "" for name in columns]
    n_rows = min(map(len, columns.values()), default=0)
    if not n_rows:
        raise InputError(NO_ROWS_MESSAGE)
    builder = CellMatrixBuilder(len(names))
    matrix_values = builder.allocate_rows(np.arange(1, n_rows + 1))
    labeled_columns = []
    for column, name in enumerate(list(columns)):
        request.progress(_PARSING_PROGRESS * column / len(names))
        cells = list(columns.pop(name))[:n_rows]
        labels = metadata.variable_value_labels.get(name, {})
        if name not in options.numeric_columns and _are_labeled(cells, labels):
            labeled_columns.append(column)
            labels = _make_labels_unique(labels)
            cells = [labels.get(cell, cell) for cell in cells]
        numbers = [cell if _is_number(cell) else math.nan for cell in cells]
        matrix_values[:, column] = numbers
        rows = np.flatnonzero(np.isnan(matrix_values[:, column]))
        matrix_values[rows, column] = builder.intern_strings([_format_cell(cells[i]) for i in rows])
    progress = scale_progress(request.progress, _PARSING_PROGRESS, 1)
    table = build_typed_table(
        builder.build_matrix(), names, ".", options, progress, labeled_columns
    )
    notes = list(table.notes)
    if labeled_names := [names[column] for column in labeled_columns]:
        notes.append(f"Value labels were read as categories: {format_quoted_list(labeled_names)}.")
    return replace(table, read_metadata=ReadMetadata(format_name), notes=tuple(notes))


def _call_pyreadstat(
    path: Path, format_name: str, options: ReadOptions, metadataonly: bool = False
) -> tuple[dict[str, Any], Any]:
    """Return the cells by column name and the metadata; raise an InputError for a damaged file."""
    read = pyreadstat.read_sav if format_name == "SPSS" else pyreadstat.read_dta
    encoding = None
    if options.encoding != "auto":
        encoding = get_codec_name(options.encoding).removesuffix("-sig")
    try:
        # An open file, because the C library cannot open every path.
        with path.open("rb") as file:
            return read(file, metadataonly=metadataonly, encoding=encoding, output_format="dict")
    except (
        pyreadstat.ReadstatError,
        pyreadstat.PyreadstatError,
        ValueError,
        ArithmeticError,
        LookupError,
        TypeError,
    ) as error:
        option = "encoding" if isinstance(error, UnicodeError) or "encod" in str(error) else None
        raise InputError(f"It is not a valid {format_name} file: {error}.", option) from error


def _is_number(cell: object) -> bool:
    return isinstance(cell, int | float) and math.isfinite(cell)


def _format_cell(cell: object) -> str:
    """Return the text of a `cell` that is not a finite number; "" if it is missing."""
    is_missing = cell is None or (isinstance(cell, float) and math.isnan(cell))
    return "" if is_missing else str(cell).replace("\0", "").strip()


def _are_labeled(cells: Sequence[object], labels: Mapping[object, str]) -> bool:
    """Return whether `labels` name the values of `cells`, not just the ends of a scale."""
    if not labels:
        return False
    values = {cell for cell in cells if _format_cell(cell)}
    n_labeled = len(values & labels.keys())
    return n_labeled == len(values) > 0 or (
        len(values) <= _MAX_PARTLY_LABELED_VALUES and n_labeled > len(values) / 2
    )


def _make_labels_unique(labels: Mapping[object, str]) -> dict[object, str]:
    """Append the value to each label that is empty or that another value has already."""
    unique_labels: dict[str, object] = {}
    for value, label in labels.items():
        if not label or label in unique_labels:
            code = format_cell_number(value) if isinstance(value, float) else value
            label = f"{label} ({code})" if label else str(code)
        unique_labels[label] = value
    return {value: label for label, value in unique_labels.items()}
