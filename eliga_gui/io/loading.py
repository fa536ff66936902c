"""Entry points that parse a file, assign column roles and build a Dataset."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset
from eliga_gui.io.annotations import add_display_names
from eliga_gui.io.assembly import PARTITION_FILE_OPTIONS, assemble_dataset, validate_target
from eliga_gui.io.cell_matrix import ProgressCallback, ignore_progress, scale_progress
from eliga_gui.io.column_names import normalize_id
from eliga_gui.io.examples import EXAMPLE_PREFIX, load_example
from eliga_gui.io.further_files import (
    get_table_training_values,
    inherit_options,
    repeat_cell_conversions,
)
from eliga_gui.io.join_keys import find_id_candidates
from eliga_gui.io.labels_file import join_labels
from eliga_gui.io.missing_codes import replace_missing_codes
from eliga_gui.io.options import CELL_OPTIONS, PARSING_OPTIONS, REPEATED_OPTIONS, ReadOptions
from eliga_gui.io.readers.cells import AMBIGUOUS_NA_TOKENS
from eliga_gui.io.readers.files import read_file
from eliga_gui.io.readers.layout_inference import has_repeated_values
from eliga_gui.io.readers.request import ChoiceRequiredError, LayoutHints, ReadRequest
from eliga_gui.io.roles import RoleAssignment, assign_roles
from eliga_gui.io.table import ColumnRole, SourceTable, convert_dataset_to_table

__all__ = [
    "PARSING_OPTIONS",
    "ChoiceRequiredError",
    "ColumnRole",
    "ProgressCallback",
    "RoleAssignment",
    "SourceTable",
    "assign_roles",
    "build_dataset",
    "convert_dataset_to_table",
    "list_input_paths",
    "load_dataset",
    "preserve_na_classes",
    "read_table",
]

_DEFAULT_OPTIONS = ReadOptions()
# The fraction of `build_dataset`'s progress that reading the test and validation files takes.
_PARTITION_FILES_PROGRESS = 0.9


def read_table(
    path: str | Path,
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: ProgressCallback | None = None,
    features: Collection[str] = (),
    preferred_options: Mapping[str, str] = frozendict(),
) -> SourceTable:
    """Parse `path`, join its labels file and add display names.

    `features` and `preferred_options` are given for a further file, and indicate its layout. Its
    codes for missing values are left to `further_files.repeat_cell_conversions`.
    """
    if str(path).startswith(EXAMPLE_PREFIX):
        table = convert_dataset_to_table(load_example(str(path).removeprefix(EXAMPLE_PREFIX)))
        return add_display_names(table, Path(path), options)
    path = Path(path)
    hints = LayoutHints(feature_names=features, preferred_options=preferred_options)
    request = ReadRequest(options, progress or ignore_progress, hints)
    if (labels_path := _find_labels_path(path, options)) is None:
        table = read_file(path, request)
    else:
        table = _read_labeled_table(path, labels_path, request)
    table = add_display_names(table, path, options)
    if not features:
        for option in ("numeric_columns", "nominal_columns"):
            for name in getattr(options, option):
                table.find_column_index(name, option)
        table = replace_missing_codes(table, options)
    # Populate the caches while loading, so that later calls are fast even for a wide table.
    _ = table.columns_by_name, table.role_candidate_columns
    return table


def build_dataset(
    table: SourceTable,
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: ProgressCallback | None = None,
) -> Dataset:
    """Assign roles to the columns of `table` and append the test and validation files."""
    progress = progress or ignore_progress
    roles = assign_roles(table, options)
    target = validate_target(table, roles)
    file_options = [option for option in PARTITION_FILE_OPTIONS if getattr(options, option)]
    reading_progress = scale_progress(progress, 0, _PARTITION_FILES_PROGRESS)
    partition_tables = {}
    for index, option in enumerate(file_options):
        start, end = index / len(file_options), (index + 1) / len(file_options)
        partition_tables[option] = _read_partition_file(
            option, table, target, options, scale_progress(reading_progress, start, end)
        )
    assembly_progress = scale_progress(progress, _PARTITION_FILES_PROGRESS, 1)
    try:
        dataset = assemble_dataset(table, partition_tables, roles, options, assembly_progress)
    except MemoryError:
        raise InputError("The data are larger than the limit, which is the free memory.") from None
    progress(1)
    return dataset


def load_dataset(
    path: str | Path,
    options: ReadOptions = _DEFAULT_OPTIONS,
    progress: ProgressCallback | None = None,
) -> Dataset:
    """Run `read_table` and then `build_dataset`."""
    progress = progress or ignore_progress
    read_fraction = 0.5 if options.test_file or options.validation_file else 0.95
    table = read_table(path, options, scale_progress(progress, 0, read_fraction))
    return build_dataset(table, options, scale_progress(progress, read_fraction, 1))


def preserve_na_classes(options: ReadOptions, class_names: Collection[str]) -> ReadOptions:
    """Resolve `na_means="auto"` to "text" if `class_names` contain a token such as NA."""
    if options.na_means == "auto" and any(token in class_names for token in AMBIGUOUS_NA_TOKENS):
        return options.replace_values(na_means="text")
    return options


def list_input_paths(path: str | Path, options: ReadOptions) -> list[Path]:
    """Return every file that loading `path` with `options` may read, including implicit labels."""
    tables = [Path(name) for name in (path, options.test_file, options.validation_file) if name]
    labels = [_find_labels_path(table, options) for table in tables]
    annotations = Path(options.annotations) if options.annotations else None
    return [*tables, *filter(None, [*labels, annotations])]


def _find_labels_path(path: Path, options: ReadOptions) -> Path | None:
    """Return `options.labels` or, if that is None, the CLS file with the stem of a GCT file."""
    if options.labels is not None:
        return Path(options.labels) if options.labels else None
    uncompressed_path = path.with_name(path.name.removesuffix(".gz")) if path.name else path
    if uncompressed_path.suffix.lower() != ".gct":
        return None
    cls_path = uncompressed_path.with_suffix(".cls")
    return cls_path if cls_path.is_file() else None


def _read_labeled_table(path: Path, labels_path: Path, request: ReadRequest) -> SourceTable:
    """Read and join both files. If no id matches, wide labels are tried with samples in columns."""
    options = request.options

    def read_and_join(labels: SourceTable) -> SourceTable:
        hints = _add_label_hints(request.layout_hints, labels)
        return join_labels(read_file(path, replace(request, layout_hints=hints)), labels, options)

    labels = _read_labels(labels_path, options, options.labels_samples_in)
    try:
        return read_and_join(labels)
    except InputError as error:
        is_inferred = error.option == "labels" and options.labels_samples_in == "auto"
        samples_in = labels.read_metadata.resolved_options.get("samples_in")
        if is_inferred and (samples_in == "columns" or labels.n_columns > labels.n_rows):
            opposite = "rows" if samples_in == "columns" else "columns"
            with suppress(InputError):
                return read_and_join(_read_labels(labels_path, options, opposite))
        raise


def _read_labels(path: Path, options: ReadOptions, samples_in: str) -> SourceTable:
    """Read the labels file `path` with those of the data file's `options` that apply to it."""
    labels_options = ReadOptions(
        **{name: getattr(options, name) for name in (*CELL_OPTIONS, "cls_order")}
    ).replace_values(samples_in=samples_in, profile="none")
    request = ReadRequest(labels_options, ignore_progress, is_metadata=True)
    try:
        labels = read_file(path, request)
        if _has_split_labels_at_spaces(labels):
            labels_options = labels_options.replace_values(separator="tab")
            labels = read_file(path, replace(request, options=labels_options))
    except ChoiceRequiredError:
        raise
    except InputError as error:
        raise InputError(str(error), "labels") from error
    return labels


def _has_split_labels_at_spaces(labels: SourceTable) -> bool:
    """Return whether a space-separated file starts with a column too repetitive to be ids."""
    return (
        labels.read_metadata.resolved_options.get("separator") == "spaces"
        and len(labels.get_unique_values(0)) <= labels.n_rows / 2
    )


def _add_label_hints(hints: LayoutHints, labels: SourceTable) -> LayoutHints:
    """Return `hints` with the sample ids of `labels`, or else its row count."""
    if labels.n_columns == 1:
        return replace(hints, n_samples=labels.n_rows)
    sample_ids = {
        normalize_id(text)
        for ids in find_id_candidates(labels).values()
        if not has_repeated_values(ids)
        for text in ids
        if text
    }
    return replace(hints, sample_ids=sample_ids)


def _read_partition_file(
    option: str, table: SourceTable, target: int, options: ReadOptions, progress: ProgressCallback
) -> SourceTable:
    """Read the file that `option` names. `sheet`, `skip_rows` and CLS labels do not apply to it."""
    has_cls_labels = options.labels is not None and options.labels.lower().endswith(".cls")
    file_options = options.replace_values(
        sheet=None, skip_rows=None, labels=None if has_cls_labels else options.labels
    )
    # Its layout may differ, so the training file's choices are only preferred.
    file_options = file_options.replace_values(
        **{name: getattr(_DEFAULT_OPTIONS, name) for name in REPEATED_OPTIONS},
        samples_in="auto" if options.samples_in == "long" else options.samples_in,
        annotation_columns=None,
        annotations="",
    )
    file_options = preserve_na_classes(file_options, table.categories.get(target, ()))
    file_options = inherit_options(file_options, table.preparation)
    get_training_values = partial(get_table_training_values, table)
    try:
        source = read_table(
            getattr(options, option),
            file_options,
            progress,
            table.columns_by_name,
            table.read_metadata.repeated_options,
        )
        return repeat_cell_conversions(source, file_options, table.preparation, get_training_values)
    except InputError as error:
        raise InputError(str(error), option) from error
