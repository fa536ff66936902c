"""Assembly of a Dataset from source tables and their column roles."""

from collections.abc import Sequence

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.limits import MAX_FEATURES, check_dimensions
from eliga_gui.io import column_names as naming
from eliga_gui.io.batch_columns import build_batch_variable
from eliga_gui.io.cell_matrix import ProgressCallback, select_submatrix
from eliga_gui.io.class_labels import (
    build_target,
    encode_labels,
    rename_classes,
    select_labeled_rows,
)
from eliga_gui.io.column_names import PARTITIONS_BY_NAME, normalize_text
from eliga_gui.io.id_stems import StemRule, format_stem_column_name
from eliga_gui.io.joining import (
    concatenate_tables,
    find_optional_column,
    get_feature_categories,
    match_columns,
)
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import RoleAssignment
from eliga_gui.io.row_selection import (
    RowSelection,
    compose_renames,
    parse_class_renames,
    select_rows,
)
from eliga_gui.io.table import SourceTable
from eliga_gui.io.target_inference import explain_invalid_target

PARTITION_FILE_OPTIONS = {"validation_file": Partition.VALIDATION, "test_file": Partition.TEST}
_MAX_LISTED_CANDIDATES = 8


def validate_target(table: SourceTable, roles: RoleAssignment) -> int:
    """Return `roles.target`; raise an InputError if it is invalid or there are no features."""
    if roles.target is None:
        raise InputError(_explain_missing_target(table, roles), "target")
    if error_message := explain_invalid_target(table, roles.target):
        raise InputError(error_message, "target")
    if not len(roles.features):
        cause = " ".join(roles.notes) or "If it has more columns, check the separator."
        raise InputError(f"{table.name} has no features beside its class. {cause}")
    return roles.target


def _explain_missing_target(table: SourceTable, roles: RoleAssignment) -> str:
    """Return the error message for a `table` whose target could not be inferred."""
    rejections = [
        explain_invalid_target(table, column) or ""
        for column in table.role_candidate_columns
        if normalize_text(table.column_names[column]) in ("class", "label", "target")
    ]
    if roles.target_candidates:
        names = [table.column_names[column] for column in roles.target_candidates]
        message = (
            f"Choose the class column of {table.name} (--target). "
            f"Candidates: {format_quoted_list(names, _MAX_LISTED_CANDIDATES)}."
        )
    else:
        message = (
            f"No column of {table.name} looks like a class, that is, a few values that repeat. "
            "Choose one (--target), or add a file of labels (--labels)."
        )
    resolved_options = table.read_metadata.resolved_options
    # Formats with a fixed orientation, such as GCT, have no "header" entry.
    if "header" in resolved_options and (orientation := resolved_options.get("samples_in")):
        message += f" Samples were taken to be in {orientation} (--samples-in)."
    return " ".join(filter(None, [*rejections[:1], message]))


def assemble_dataset(
    table: SourceTable,
    partition_tables: dict[str, SourceTable],
    roles: RoleAssignment,
    options: ReadOptions,
    progress: ProgressCallback,
) -> Dataset:
    """Build the Dataset. The keys of `partition_tables` are keys of PARTITION_FILE_OPTIONS."""
    target = validate_target(table, roles)
    tables = [table, *partition_tables.values()]
    notes = _collect_notes(tables, roles, target)
    labels, class_names = encode_labels(table, partition_tables, target)
    selections = _select_rows(tables, roles, notes)
    is_selected = np.concat([selection.is_selected for selection in selections])
    n_qc_samples = sum(int(selection.is_excluded_qc.sum()) for selection in selections)
    renames = parse_class_renames(options.rename_classes, class_names)
    rows = select_labeled_rows(labels, class_names, is_selected, options, renames, notes)
    labels, class_names = rename_classes(labels, class_names, renames, notes)
    preparation = roles.preparation.model_copy(
        update={
            "class_renames": compose_renames(table.preparation.class_renames, renames),
            "n_excluded_qc_samples": table.preparation.n_excluded_qc_samples + n_qc_samples,
            "dropped_classes": (*table.preparation.dropped_classes, *options.drop_classes),
        }
    )
    sample_weight = _concatenate_weights(tables)
    if sample_weight is not None:
        rows = _drop_zero_weight_rows(rows, sample_weight, notes)
    features = roles.value_columns
    check_dimensions(len(rows), len(features), MAX_FEATURES)
    if partition_tables:
        values, categories = concatenate_tables(table, partition_tables, features, notes, progress)
        values = select_submatrix(values, rows, np.arange(len(features)))
    else:
        values = select_submatrix(table.get_matrix_containing(features), rows, features)
        categories = get_feature_categories(table, features)
    partitions = _encode_partitions(table, partition_tables, roles.split, rows)
    sample_ids = _collect_sample_ids(tables, roles.sample_id)
    group = roles.group
    if group is None and options.group is None and partition_tables:
        group = _infer_group_across_files(tables, roles, notes)
    if group is not None and options.group:
        # An explicit group column must exist in every file.
        for option, source in partition_tables.items():
            match_columns(source, [table.column_names[group]], option)
    groups, group_column = None, None
    group_names: tuple[str, ...] = ()
    if group is not None:
        groups, group_names = _encode_groups(tables, group, roles.group_stem, rows)
        name = table.column_names[group]
        group_column = format_stem_column_name(name) if roles.group_stem else name
    batches = tuple(build_batch_variable(tables, column, rows, notes) for column in roles.batches)
    return Dataset(
        name=table.name,
        values=values,
        feature_names=tuple([table.column_names[column] for column in features]),
        display_names=table.get_display_names(features),
        layout_options=table.read_metadata.repeated_options,
        source_columns=table.source_columns[features],
        categories=categories,
        target=build_target(table.column_names[target], labels[rows], class_names, partitions),
        sample_ids=tuple(sample_ids[row] for row in rows.tolist()),
        groups=groups,
        group_names=group_names,
        group_column=group_column,
        are_groups_inferred=roles.are_groups_inferred,
        sample_weight=None if sample_weight is None else sample_weight[rows],
        batches=batches,
        covariates=tuple(features.searchsorted(roles.covariates).tolist()),
        partitions=partitions,
        preparation=preparation,
        notes=tuple(dict.fromkeys(notes)),
    )


def _collect_notes(tables: Sequence[SourceTable], roles: RoleAssignment, target: int) -> list[str]:
    """Return the notes of `tables` and `roles`, those of further files with their names."""
    main_table, *other_tables = tables
    notes = [*main_table.notes, *roles.notes]
    if target in main_table.class_notes:
        notes.append(main_table.class_notes[target])
    return notes + [f"{table.name}: {note}" for table in other_tables for note in table.notes]


def _select_rows(
    tables: Sequence[SourceTable], roles: RoleAssignment, notes: list[str]
) -> list[RowSelection]:
    """Return which rows of each of `tables` pass the row filters and are no QC samples."""
    selections = []
    for table in tables:
        target, sample_id = (
            None if column is None else find_optional_column(table, tables[0].column_names[column])
            for column in (roles.target, roles.sample_id)
        )
        selection = select_rows(table, roles.preparation, target, sample_id)
        prefix = "" if table is tables[0] else f"{table.name}: "
        notes += [prefix + note for note in selection.notes]
        selections.append(selection)
    return selections


def _get_texts_by_table(tables: Sequence[SourceTable], column: int | None) -> list[list[str]]:
    """Return `column` of the first table and the same-named column of the others, else ""."""
    columns = [column] + [
        None if column is None else table.columns_by_name.get(tables[0].column_names[column])
        for table in tables[1:]
    ]
    return [
        [""] * table.n_rows if index is None else table.get_column_texts(index)
        for table, index in zip(tables, columns, strict=True)
    ]


def _collect_sample_ids(tables: Sequence[SourceTable], column: int | None) -> list[str]:
    """Return an id for every row. The default is its number, with the name of a further file."""
    return [
        text or (str(row_number) if table is tables[0] else f"{table.name} {row_number}")
        for table, texts in zip(tables, _get_texts_by_table(tables, column), strict=True)
        for row_number, text in enumerate(texts, 1)
    ]


def _concatenate_weights(tables: Sequence[SourceTable]) -> Floats | None:
    """Return every row's weight, 1 by default, or None if no table has weights."""
    if all(table.sample_weight is None for table in tables):
        return None
    return np.concat(
        [
            np.ones(table.n_rows) if table.sample_weight is None else table.sample_weight
            for table in tables
        ]
    )


def _drop_zero_weight_rows(rows: Ints, sample_weight: Floats, notes: list[str]) -> Ints:
    """Drop rows that would count towards their class's size but affect no fit and no score."""
    weighted_rows = rows[sample_weight[rows] > 0]
    if not len(weighted_rows):
        raise InputError("Every sample has a weight of zero.")
    if n_dropped := len(rows) - len(weighted_rows):
        notes.append(f"Excluded for a weight of zero: {format_count(n_dropped, 'sample')}.")
    return weighted_rows


def _infer_group_across_files(
    tables: Sequence[SourceTable], roles: RoleAssignment, notes: list[str]
) -> int | None:
    """Return a subject or sample id column that has duplicates once `tables` are concatenated."""
    names = tables[0].column_names
    subject_columns = [
        column
        for column in roles.non_features
        if naming.matches_name(naming.SUBJECT_PATTERN, names[column])
    ]
    for column in [*subject_columns, *([] if roles.sample_id is None else [roles.sample_id])]:
        main_ids, *other_ids = ids_by_table = _get_texts_by_table(tables, column)
        # Files that each number their rows from the same start share ids but not samples.
        is_renumbered = column not in subject_columns and any(
            ids[0] == main_ids[0] for ids in other_ids
        )
        all_ids = [text for ids in ids_by_table for text in ids if text]
        has_duplicates = len(set(all_ids)) < len(all_ids)
        if has_duplicates and not is_renumbered and column not in (roles.target, roles.split):
            notes.append(
                f"Ids in {quote_text(names[column])} repeat across files, so they are groups."
            )
            return column
    return None


def _encode_groups(
    tables: Sequence[SourceTable], column: int, stem: StemRule | None, rows: Ints
) -> tuple[Ints, tuple[str, ...]]:
    """Return the group index of `rows` and the group names. A row with no id is its own group."""
    texts = [text for texts in _get_texts_by_table(tables, column) for text in texts]
    if stem:
        texts = stem.extract_stems(texts)
    codes: dict[str, int] = {}
    groups = [codes.setdefault(texts[row] or f"(none, {row + 1})", len(codes)) for row in rows]
    return np.array(groups, np.int64), tuple(codes)


def _encode_partitions(
    table: SourceTable, partition_tables: dict[str, SourceTable], split: int | None, rows: Ints
) -> Ints | None:
    """Return the Partition of each of `rows`, or None if the input defines no split."""
    if split is None and not partition_tables:
        return None
    partitions = np.full(table.n_rows, Partition.TRAIN, np.int64)
    if split is not None:
        texts = table.get_column_texts(split)
        for row in rows[rows < table.n_rows].tolist():
            if (partition := PARTITIONS_BY_NAME.get(normalize_text(texts[row]))) is None:
                raise InputError(
                    f"The split column {quote_text(table.column_names[split])} must hold train, "
                    f"validation or test, but sample {row + 1} has "
                    f"{quote_text(texts[row] or 'nothing')}.",
                    "split_column",
                )
            partitions[row] = partition
    file_partitions = [
        np.full(source.n_rows, PARTITION_FILE_OPTIONS[option], np.int64)
        for option, source in partition_tables.items()
    ]
    return np.concat([partitions, *file_partitions])[rows]
