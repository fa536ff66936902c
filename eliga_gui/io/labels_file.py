"""Join of a labels file to a table, by sample id or by row order."""

from dataclasses import replace
from itertools import islice

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text
from eliga_gui.core.records import Ints
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.io.join_keys import JoinKey, select_join_key
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import ColumnRole, RoleWithReason, SourceTable
from eliga_gui.io.target_inference import infer_target

_MAX_REPORTED_IDS = 20


def join_labels(table: SourceTable, labels: SourceTable, options: ReadOptions) -> SourceTable:
    """Return `table` with the columns of `labels`, except the join key, appended."""
    declared_roles = {
        column: declared
        for column, declared in table.declared_roles.items()
        if declared[0] is not ColumnRole.CLASS
    }
    pairs: tuple[tuple[str, str], ...] = ()
    key_columns, shared_ids = [], []
    if labels.n_columns == 1:
        label_rows, notes = _match_rows_by_order(table, labels)
    else:
        key = select_join_key(table, labels, options.id_matching == "auto")
        key_columns = [key.labels_column]
        label_rows, pairs, notes = _match_rows_by_id(table, labels, key)
        declared_roles[key.table_column] = ColumnRole.ID, f"It matches the ids in {labels.name}."
        if len({*key.wrapped_ids.values()}) < len(key.wrapped_ids):
            shared_ids = key_columns
    appended_columns = [column for column in range(labels.n_columns) if column not in key_columns]
    label_roles = _declare_label_roles(labels, key_columns, appended_columns)
    # Samples whose names contain the same id, as two barcodes of one patient do, are a group.
    label_roles |= dict.fromkeys(shared_ids, (ColumnRole.GROUP, "Several samples have this id."))
    appended_columns += shared_ids
    appended_values = np.where(
        label_rows[:, None] < 0, np.nan, labels.values[np.ix_(label_rows, appended_columns)]
    )
    # NaN payloads index `labels.strings`, which the joined table does not have.
    is_censored = is_below_detection(appended_values) | is_above_detection(appended_values)
    appended_values[np.isnan(appended_values) & ~is_censored] = np.nan
    non_test_mask = table.non_test_mask
    if labels.non_test_mask is not None and labels.non_test_mask[label_rows].any():
        non_test_mask = labels.non_test_mask[label_rows]

    names, categories = list(table.column_names), dict(table.categories)
    class_notes = dict(table.class_notes)
    for joined_column, column in enumerate(appended_columns, table.n_columns):
        name = labels.column_names[column]
        names.append(f"{name} ({labels.name})" if name in table.columns_by_name else name)
        if column in labels.categories:
            categories[joined_column] = labels.categories[column]
        if column in labels.class_notes:
            class_notes[joined_column] = labels.class_notes[column]
        if column in label_roles:
            declared_roles[joined_column] = label_roles[column]
    return replace(
        table,
        column_names=tuple(names),
        appended_values=appended_values,
        non_test_mask=non_test_mask,
        source_columns=np.concat([table.source_columns, labels.source_columns[appended_columns]]),
        categories=categories,
        declared_roles=declared_roles,
        first_label_column=table.n_columns,
        sample_pairs=pairs,
        read_metadata=table.read_metadata.add_options(_get_join_options(labels), {}),
        notes=(*table.notes, *(f"{labels.name}: {note}" for note in labels.notes), *notes),
        class_notes=class_notes,
    )


def _get_join_options(labels: SourceTable) -> dict[str, str]:
    """Return the orientation of `labels` if it is not the usual one."""
    is_transposed = labels.read_metadata.resolved_options.get("samples_in") == "columns"
    return {"labels_samples_in": "columns"} if is_transposed else {}


def _declare_label_roles(
    labels: SourceTable, key_columns: list[int], appended_columns: list[int]
) -> dict[int, RoleWithReason]:
    """Declare each appended column as the target or as ignored. Split columns stay undeclared."""
    target, _ = infer_target(labels, key_columns)
    inferred_roles = assign_roles(labels, ReadOptions(), infers_design=False)
    roles = {}
    for column in appended_columns:
        if column == target or len(appended_columns) == 1:
            roles[column] = ColumnRole.CLASS, f"It comes from {labels.name}."
        elif inferred_roles.get_role(column) is not ColumnRole.SPLIT:
            reason = f"It comes from {labels.name}, not from the measurements."
            roles[column] = ColumnRole.IGNORED, reason
    return roles


def _match_rows_by_order(table: SourceTable, labels: SourceTable) -> tuple[Ints, list[str]]:
    """Return each sample's row index in `labels`, which is its own, and a note."""
    if labels.n_rows != table.n_rows:
        raise InputError(
            f"{labels.name} has {format_count(labels.n_rows, 'label')} and no sample ids, but "
            f"{table.name} has {format_count(table.n_rows, 'sample')}.",
            "labels",
        )
    return np.arange(table.n_rows), [f"The labels of {labels.name} were taken in order."]


def _match_rows_by_id(
    table: SourceTable, labels: SourceTable, key: JoinKey
) -> tuple[Ints, tuple[tuple[str, str], ...], list[str]]:
    """Return each sample's row index in `labels` (-1 if absent), both ids of each, and notes."""
    table_ids = table.get_column_texts(key.table_column)
    label_ids = labels.get_column_texts(key.labels_column)
    rows_by_id = _map_ids_to_rows(labels, label_ids, key)
    table_keys = [
        key.normalize(key.wrapped_ids.get(text, "" if key.wrapped_ids else text))
        for text in table_ids
    ]
    label_rows = np.array([rows_by_id.get(text, -1) for text in table_keys])
    pairs = tuple(
        (text, "" if row < 0 else label_ids[row])
        for text, row in zip(table_ids, label_rows.tolist(), strict=True)
    )
    notes = []
    if key.wrapped_ids:
        examples = [
            f"{quote_text(a)} is {quote_text(b)}" for a, b in islice(key.wrapped_ids.items(), 2)
        ]
        notes.append(
            f"The ids in {labels.name} were matched to a part of each name: "
            f"{', '.join(examples)} and so on (id_matching)."
        )
    if unlabeled := [text for text, row in zip(table_ids, label_rows, strict=True) if row < 0]:
        listed_ids = format_quoted_list(unlabeled, _MAX_REPORTED_IDS)
        notes.append(f"Samples that {labels.name} does not have: {listed_ids}.")
    normalized_ids = set(table_keys)
    if unused := [text for text in label_ids if text and key.normalize(text) not in normalized_ids]:
        listed_ids = format_quoted_list(unused, _MAX_REPORTED_IDS)
        notes.append(f"Ids in {labels.name} that match no sample: {listed_ids}.")
    return label_rows, pairs, notes


def _map_ids_to_rows(labels: SourceTable, label_ids: list[str], key: JoinKey) -> dict[str, int]:
    """Return the first row of each normalized id. Duplicate ids must have equal labels."""
    rows_by_id: dict[str, int] = {}
    for row, text in enumerate(label_ids):
        first_row = rows_by_id.setdefault(key.normalize(text), row)
        if text and first_row != row:
            first, duplicate = np.delete(labels.values[[first_row, row]], key.labels_column, axis=1)
            if not np.array_equal(first, duplicate, equal_nan=True):
                raise InputError(
                    f"{labels.name} has the id {quote_text(text)} twice, with different labels.",
                    "labels",
                )
    rows_by_id.pop("", None)
    return rows_by_id
