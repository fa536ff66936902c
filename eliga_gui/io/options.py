"""Options for parsing a data file and assigning column roles."""

import re
from functools import partial
from typing import Annotated, Literal

from pydantic import BeforeValidator, PlainSerializer

from eliga_gui.core.declarations import OptionSet, declare_option

type Separator = Literal["auto", "comma", "semicolon", "tab", "spaces", "bar"]


def _escape_path(path: str) -> str:
    """Spell each surrogate, which stands for a byte that is not UTF-8, as NUL and four digits."""
    return re.sub(r"[\ud800-\udfff]", lambda match: f"\0{ord(match[0]):x}", path)


def _unescape_path(path: object) -> object:
    """Invert `_escape_path`. No real path contains a NUL."""
    if not isinstance(path, str):
        return path
    return re.sub(r"\0(d[89a-f][0-9a-f]{2})", lambda match: chr(int(match[1], 16)), path)


# JSON cannot hold the surrogates with which Python represents such a file name.
FilePath = Annotated[
    str, BeforeValidator(_unescape_path), PlainSerializer(_escape_path, when_used="json")
]

_declare_column_option = partial(declare_option, section="Columns")
_declare_file_option = partial(declare_option, section="Files")
_declare_row_option = partial(declare_option, section="Samples")
_declare_layout_option = partial(declare_option, section="Layout")
_declare_parsing_option = partial(declare_option, section="Reading")


class ReadOptions(OptionSet):
    """For a column's role, None infers it, and "" or () means that no column has it."""

    target: str | None = _declare_column_option(
        None, "Class column", "The column that holds the classes."
    )
    group: str | None = _declare_column_option(
        None, "Group column", "Rows with one value here, such as a patient, are never split up."
    )
    sample_id: str | None = _declare_column_option(
        None, "Sample id column", "The column that names samples."
    )
    split_column: str | None = _declare_column_option(
        None, "Split column", "A column whose values are train, validation and test."
    )
    batch: tuple[str, ...] | None = _declare_column_option(
        None,
        "Batch columns",
        "Technical variables, such as the plate, the site or the run order. They earn no credit.",
    )
    covariates: tuple[str, ...] = _declare_column_option(
        (), "Covariates", "Columns, such as age, that are in every model and in no list."
    )
    ignore: tuple[str, ...] = _declare_column_option(
        (), "Ignored columns", "Columns that are not used."
    )
    features: tuple[str, ...] = _declare_column_option(
        (), "Columns kept as features", "Columns that are features although they look like ids."
    )
    drop_classes: tuple[str, ...] = _declare_column_option(
        (), "Classes left out", "Samples of these classes are not used."
    )
    rename_classes: tuple[str, ...] = _declare_column_option(
        (), "Renamed classes", "Each item is OLD=NEW. Classes with the same new name are merged."
    )

    keep_rows: tuple[str, ...] | None = _declare_row_option(
        None,
        "Rows to keep",
        "Each item is COLUMN=VALUE. A row needs one of the values of every column named.",
    )
    qc_samples: Literal["auto", "keep", "exclude"] = _declare_row_option(
        "auto",
        "QC and blank samples",
        "With auto they are left out, unless they look like an arm of the study.",
    )
    max_qc_rsd: float | None = _declare_row_option(
        None,
        "Highest RSD in QCs (%)",
        "Features whose relative standard deviation in the pooled QCs is higher are ignored.",
        minimum=0,
    )

    labels: FilePath | None = _declare_file_option(
        None, "Labels file", "A CLS file, or a table of sample ids and their classes."
    )
    annotations: FilePath | None = _declare_file_option(
        None, "Annotations file", "A table of feature ids and their display names."
    )
    test_file: FilePath | None = _declare_file_option(
        None, "Test file", "Test samples, with the same column names."
    )
    validation_file: FilePath | None = _declare_file_option(
        None, "Validation file", "Validation samples, with the same column names."
    )

    samples_in: Literal["auto", "rows", "columns", "long"] = _declare_parsing_option(
        "auto",
        "Samples in",
        "Whether each row or each column is a sample. A long table has a row for each value.",
    )
    sheet: str | None = _declare_parsing_option(
        None, "Sheet", "The sheet of a workbook that holds the data."
    )
    separator: Separator = _declare_parsing_option(
        "auto", "Separator", "What stands between the cells of a row."
    )
    decimal: Literal["auto", "point", "comma"] = _declare_parsing_option(
        "auto", "Decimal mark", "Whether one and a half is written 1.5 or 1,5."
    )
    header: Literal["auto", "yes", "no"] = _declare_parsing_option(
        "auto", "Header row", "Whether the table's first row holds names."
    )
    skip_rows: int | None = _declare_parsing_option(
        None,
        "Rows above the table",
        "Title rows to skip, empty ones included.",
        minimum=0,
        maximum=1000,
    )
    encoding: str = _declare_parsing_option(
        "auto",
        "Encoding",
        "Any encoding, such as utf-8 or windows-1250. Change it if letters such as é look wrong.",
    )
    na_means: Literal["auto", "missing", "text"] = _declare_parsing_option(
        "auto", "NA means", "Whether NA among classes or categories is a gap or a name."
    )
    letter_case: Literal["auto", "keep"] = _declare_parsing_option(
        "auto", "Letter case", "With auto, Tumour and tumour are one class or category."
    )
    detect_missing_codes: Literal["auto", "no"] = _declare_parsing_option(
        "auto",
        "Detect missing codes",
        "With auto, an isolated -99 or 999 and texts such as [Not Available] are missing values.",
    )
    missing_codes: tuple[str, ...] = _declare_parsing_option(
        (), "Codes for missing values", "Further numbers or texts that are missing in every column."
    )
    numeric_columns: tuple[str, ...] = _declare_parsing_option(
        (), "Columns of numbers", "Columns read as numbers, without their unit or value labels."
    )
    nominal_columns: tuple[str, ...] = _declare_parsing_option(
        (), "Columns of categories", "Columns read as categories, even if they hold numbers."
    )

    profile: Literal["auto", "none"] = _declare_layout_option(
        "auto", "Export profile", "With none, the conventions of known programs are not applied."
    )
    value_block: str | None = _declare_layout_option(
        None, "Block of values", "The quantity to read where each sample has several columns."
    )
    annotation_columns: tuple[str, ...] | None = _declare_layout_option(
        None, "Annotation columns", "With samples in columns, those that describe the features."
    )
    sample_column: str | None = _declare_layout_option(
        None, "Sample column", "The column of a long table that names the samples."
    )
    repeat_column: str | None = _declare_layout_option(
        None, "Repeat column", "In a long table, the visit or the like within one subject."
    )
    feature_column: str | None = _declare_layout_option(
        None, "Feature column", "The column of feature ids, unless samples are in rows."
    )
    value_column: str | None = _declare_layout_option(
        None, "Value column", "The column of a long table that holds the measurements."
    )
    duplicates: Literal["auto", "mean", "median", "sum", "first"] = _declare_layout_option(
        "auto", "Duplicate rows", "How a long table's values of one sample and feature combine."
    )
    name_column: str | None = _declare_layout_option(
        None, "Display name column", "The annotation that is shown beside each feature's id."
    )
    annotation_sheet: str | None = _declare_layout_option(
        None, "Annotation sheet", "The sheet of a workbook that holds the display names."
    )
    technical: Literal["auto", "keep"] = _declare_layout_option(
        "auto", "Technical rows", "With keep, read counters, contaminants and flags are data too."
    )
    zero_means: Literal["auto", "value", "undetected"] = _declare_layout_option(
        "auto", "Zero means", "Whether a measurement of zero is a value or below detection."
    )
    labels_samples_in: Literal["auto", "rows", "columns"] = _declare_layout_option(
        "auto", "Labels' samples in", "Whether each row or column of the labels file is a sample."
    )
    id_matching: Literal["auto", "exact"] = _declare_layout_option(
        "auto", "Id matching", "With auto, the id S1 of a labels file also matches /data/S1.bam."
    )
    cls_order: Literal["auto", "number", "appearance"] = _declare_layout_option(
        "auto",
        "CLS order",
        "Whether a CLS file's first class is the label 0, or the first label, as in GSEA.",
    )


LAYOUT_OPTIONS = frozenset(
    name
    for name, field in ReadOptions.model_fields.items()
    if field.json_schema_extra == {"section": "Layout"}
)
# Further files are read with the values that these had for the training file, where they apply.
REPEATED_OPTIONS = (
    "value_block",
    "sample_column",
    "repeat_column",
    "feature_column",
    "value_column",
    "duplicates",
    "technical",
    "zero_means",
)

# These interpret cells, so they apply to the labels file too.
CELL_OPTIONS = (
    *("na_means", "letter_case", "detect_missing_codes", "missing_codes"),
    *("numeric_columns", "nominal_columns"),
)
# Changing one of these invalidates the result of `read_table`. `labels` affects the orientation.
PARSING_OPTIONS = LAYOUT_OPTIONS | frozenset(
    {
        "labels",
        "annotations",
        "samples_in",
        "sheet",
        "separator",
        "decimal",
        "header",
        "skip_rows",
        "encoding",
        *CELL_OPTIONS,
    }
)
