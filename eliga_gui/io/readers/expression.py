"""Readers for gene-expression formats: GCT, its CLS labels, and GEO series matrices."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_list, quote_text
from eliga_gui.io.readers.cells import infer_decimal_mark
from eliga_gui.io.readers.column_types import build_typed_table
from eliga_gui.io.readers.delimited import iter_records, read_cell_matrix, read_remaining_rows
from eliga_gui.io.readers.dialect import CsvDialect
from eliga_gui.io.readers.layout import NO_ROWS_MESSAGE, drop_blank_and_footer_rows
from eliga_gui.io.readers.matrix_builder import CellMatrixBuilder
from eliga_gui.io.readers.request import ChoiceRequiredError, LayoutContext, ReadRequest
from eliga_gui.io.readers.technical import mark_undetected_zeros
from eliga_gui.io.readers.text_source import TextSource
from eliga_gui.io.readers.transposed import SAMPLE_ATTRIBUTE_ROLE, build_transposed_table
from eliga_gui.io.table import ColumnRole, ReadMetadata, SourceTable

_TAB_DIALECT = CsvDialect("\t")
# The part of a GCT file from which the decimal mark is inferred, without names and descriptions.
_DECIMAL_SAMPLE_LINES = 20
_DECIMAL_SAMPLE_CHARACTERS = 2**16
_DECIMAL_SAMPLE_COLUMNS = slice(2, 100)
_GEO_DETECTION_LINES = 5
_GEO_PREFIXES = "!Series_", "!Sample_", "!series_matrix"
_GEO_ANNOTATION_FIELDS = "!Sample_title", "!Sample_source_name", "!Sample_characteristics"
# Supplementary tables often use these as the names of the samples.
_GEO_ID_FIELDS = ("!Sample_description",)
_GEO_TABLE_START = "!series_matrix_table_begin"


def is_gct(lines: list[str]) -> bool:
    return bool(lines) and lines[0].strip() in ("#1.2", "#1.3")


def is_cls(lines: list[str]) -> bool:
    """Return whether `lines` start with the sizes and class names of a CLS file."""
    if not lines or not re.fullmatch(r"\s*(\d+\s+\d+\s+1|#numeric)\s*", lines[0]):
        return False
    return len(lines) > 1 and lines[1].startswith("#")


def is_geo(lines: list[str]) -> bool:
    return any(line.startswith(_GEO_PREFIXES) for line in lines[:_GEO_DETECTION_LINES])


def read_gct(source: TextSource, request: ReadRequest) -> SourceTable:
    """Read a GCT 1.2 or 1.3 file. Sample annotations are declared as ignored."""
    next(source)
    sizes = [int(size) for size in re.findall(r"\d{1,9}", next(source, ""))]
    if len(sizes) not in (2, 4):
        raise InputError("Row 2 of a GCT file must give its numbers of features and samples.")
    # Version 1.2 has one feature annotation, the description, and no sample annotations.
    n_features, n_samples, n_feature_annotations, n_sample_annotations = [*sizes, 1, 0][:4]
    n_annotation_columns = 1 + n_feature_annotations
    cells = [
        cell
        for line in source.peek_lines(_DECIMAL_SAMPLE_LINES, _DECIMAL_SAMPLE_CHARACTERS)
        for cell in _TAB_DIALECT.parse_line_prefix(line)[_DECIMAL_SAMPLE_COLUMNS]
    ]
    decimal = infer_decimal_mark(cells, ".")
    context = LayoutContext(request, decimal)
    matrix, notes = read_cell_matrix(source, _TAB_DIALECT, context)
    matrix, used_columns, _ = drop_blank_and_footer_rows(matrix)
    matrix = matrix.compact_columns(used_columns)
    if matrix.n_rows < 2 or matrix.n_columns <= n_annotation_columns:
        raise InputError(NO_ROWS_MESSAGE)
    n_actual_features = matrix.n_rows - 1 - n_sample_annotations
    table = build_transposed_table(matrix, context, n_annotation_columns=n_annotation_columns)
    mark_undetected_zeros(table, context)
    if (n_features, n_samples) != (n_actual_features, table.n_rows):
        notes.append(
            f"The file declares {n_features:,} features and {n_samples:,} samples, "
            f"but holds {n_actual_features:,} and {table.n_rows:,}."
        )
    annotation_columns = range(1, min(n_sample_annotations + 1, table.n_columns))
    table = context.annotate_table(table, ReadMetadata("GCT", {"samples_in": "columns"}))
    return replace(
        table,
        declared_roles=table.declared_roles
        | dict.fromkeys(annotation_columns, SAMPLE_ATTRIBUTE_ROLE),
        notes=(*notes, *table.notes),
    )


def read_cls(source: TextSource, request: ReadRequest) -> SourceTable:
    """Read a CLS file as a table with one class column."""
    sizes, class_names = next(source).split(), next(source)[1:].split()
    if sizes == ["#numeric"]:
        raise InputError("It holds a continuous measurement for each sample, not classes.")
    labels = [label for line in source for label in line.split()]
    if str(len(labels)) != sizes[0] or not labels:
        raise InputError(f"It declares {sizes[0]} labels but holds {len(labels):,}.")
    codes, notes = _map_cls_labels(
        list(dict.fromkeys(labels)), class_names, request.options.cls_order
    )
    return SourceTable(
        name="",
        column_names=("class",),
        values=np.array([[codes[label]] for label in labels], float),
        source_columns=np.array([1]),
        source_rows=np.arange(1, len(labels) + 1),
        read_metadata=ReadMetadata("CLS"),
        categories={0: tuple(class_names)},
        declared_roles={0: (ColumnRole.CLASS, "It comes from a CLS file.")},
        notes=tuple(notes),
    )


def _map_cls_labels(
    labels: list[str], class_names: list[str], order: str
) -> tuple[dict[str, int], list[str]]:
    """Return the class index of the unique `labels`, given in order of occurrence, and notes.

    GenePattern takes the label 0 for the first class, and GSEA the first label. `order` decides.
    """
    if set(labels) <= set(class_names):
        return {name: code for code, name in enumerate(class_names)}, []
    if set(labels) <= set(map(str, range(len(class_names)))):
        by_number = {label: int(label) for label in labels}
        by_appearance = {label: code for code, label in enumerate(labels)}
        if by_number == by_appearance or len(labels) < len(class_names):
            return by_number, []
        first_class = quote_text(class_names[0])
        if order == "auto":
            raise ChoiceRequiredError(
                f"Its labels appear in the order {format_list(labels)}, so programs disagree about "
                f"its classes. Set cls_order to number if 0 is {first_class} and so on, or to "
                "appearance if the names follow that order, as in GSEA.",
                "cls_order",
                {},
            )
        codes = by_number if order == "number" else by_appearance
        pairs = [f"{label} is {quote_text(class_names[code])}" for label, code in codes.items()]
        return codes, [f"The label {format_list(pairs)} (cls_order)."]
    if len(labels) == len(class_names):
        # The CLS specification assigns names to labels in order of first occurrence.
        return {label: code for code, label in enumerate(labels)}, []
    raise InputError(
        f"It names {len(class_names)} classes but uses {len(labels)} different labels."
    )


def read_geo(source: TextSource, request: ReadRequest) -> SourceTable:
    """Read a GEO series matrix. Sample annotations are declared as ignored."""
    annotations = _read_sample_annotations(
        source, (*_GEO_ANNOTATION_FIELDS, *(_GEO_ID_FIELDS if request.is_metadata else ()))
    )
    header = next(iter_records(source, _TAB_DIALECT), [])
    if len(header) < 2:
        raise InputError("It has no table of measurements.")
    builder = CellMatrixBuilder(len(header), text_columns=[0])
    builder.add_text_row(header, source.line_number)
    for name, (row_number, cells) in annotations.items():
        builder.add_text_row(
            [name, *(cells.get(sample, "") for sample in range(len(header) - 1))], row_number
        )
    matrix, notes = (
        (builder.build_matrix(), [])
        if request.is_metadata
        else read_remaining_rows(builder, source, _TAB_DIALECT)
    )
    if matrix.n_rows == 1 + len(annotations) and not request.is_metadata:
        raise InputError(
            "This series matrix holds no measurements. GEO keeps those of sequencing studies in "
            "supplementary files: open such a file, with this one as its labels file."
        )
    names = matrix.get_column_texts(0)
    names[0] = "sample"
    samples = matrix.compact_columns(np.arange(1, len(header))).transpose_axes()
    table = build_typed_table(samples, names, ".", request.options, request.progress, [0])
    declared_roles = dict.fromkeys(range(1, len(annotations) + 1), SAMPLE_ATTRIBUTE_ROLE)
    return replace(
        table,
        read_metadata=ReadMetadata("GEO series matrix", {"samples_in": "columns"}),
        declared_roles=declared_roles | {0: (ColumnRole.ID, "It holds the accession numbers.")},
        notes=(*notes, *table.notes),
    )


def _read_sample_annotations(
    source: TextSource, fields: tuple[str, ...]
) -> dict[str, tuple[int, dict[int, str]]]:
    """Return each annotation's first row number and its values by sample index.

    Characteristics are "name: value" cells, which each sample can list in a different order.
    """
    annotations: dict[str, tuple[int, dict[int, str]]] = {}
    field_counts: Counter[str] = Counter()
    for line in source:
        if line.startswith(_GEO_TABLE_START):
            return annotations
        if not line.startswith(fields):
            continue
        field, *cells = (cell.strip().strip('"') for cell in line.split("\t"))
        field_counts[field] += 1
        default_name = field.removeprefix("!Sample_")
        if field_counts[field] > 1:
            default_name += f" {field_counts[field]}"
        for sample, cell in enumerate(cells):
            name, colon, value = cell.partition(":")
            if not colon or "characteristics" not in field:
                name, value = default_name, cell
            elif not field.endswith("ch1"):
                name += f" ({field.rpartition('_')[2]})"
            if value := value.strip():
                _, values = annotations.setdefault(name.strip(), (source.line_number, {}))
                values[sample] = value
    raise InputError(f"It has no line {quote_text(_GEO_TABLE_START)}.")
