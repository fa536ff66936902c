"""Reading of new samples for prediction."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eliga_gui.core.formatting import format_quoted_list, quote_text
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.io.cell_matrix import ProgressCallback
from eliga_gui.io.class_labels import read_renamed_classes
from eliga_gui.io.further_files import inherit_options, prepare_new_samples
from eliga_gui.io.id_columns import has_id_name
from eliga_gui.io.id_stems import find_stem_rule
from eliga_gui.io.joining import (
    find_matching_columns,
    find_optional_column,
    match_columns,
    parse_numeric_column,
    recode_column,
)
from eliga_gui.io.loading import preserve_na_classes, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.cells import shift_decimal_point
from eliga_gui.io.readers.special_values import are_percentage_points
from eliga_gui.io.roles import RoleAssignment, assign_roles
from eliga_gui.io.subject_inference import encode_texts
from eliga_gui.io.table import SourceTable


class NewSamples(NamedTuple):
    """Samples to predict, encoded like the data set of the model."""

    # Shape (n_samples, n_requested_features), with the data set's category codes.
    values: Floats
    sample_ids: tuple[str, ...]
    # Each sample's class name, spelled as in the data set; None if it is missing.
    labels: tuple[str | None, ...]
    notes: tuple[str, ...]
    # Shape (n_samples, n_batch_variables), coded as in the data set. An unseen or absent batch
    # is NaN, and so is every run order.
    batch_values: Floats
    # The levels that the data set lacks, by the name of their batch variable.
    unseen_batches: dict[str, tuple[str, ...]]
    # A code per sample that is equal within a batch, seen or not; None if there is only one.
    batch_strata: Ints | None
    # Each sample's subject code, or None if no subject repeats.
    groups: Ints | None
    # The optional features, as indices in the data set, that the file lacks. They are NaN.
    absent_features: tuple[int, ...]


def read_new_samples(
    path: str | Path,
    dataset: Dataset,
    features: Sequence[int] | Ints,
    options: ReadOptions | None = None,
    progress: ProgressCallback | None = None,
    optional_features: Sequence[int] | Ints = (),
) -> NewSamples:
    """Read the columns named like `features`, which are feature indices in `dataset`.

    The file may lack `optional_features`. Those that are not among `features` follow them in
    `NewSamples.values`.
    """
    options = (options or ReadOptions()).replace_values(annotations="")
    options = preserve_na_classes(options, dataset.target.class_names)
    options = inherit_options(options, dataset.preparation)
    optional = dict.fromkeys(map(int, optional_features))
    requested = [*map(int, features)]
    extra = optional.keys() - requested
    requested += [feature for feature in optional if feature in extra]
    names = [dataset.feature_names[feature] for feature in requested]
    required_names = [dataset.feature_names[i] for i in requested if i not in optional]
    table = read_table(
        path, options, progress, {*(required_names or names)}, dataset.layout_options
    )
    match_columns(table, required_names)
    table, rows = prepare_new_samples(table, dataset, options)
    options = options.replace_values(keep_rows=None, max_qc_rsd=None, qc_samples="keep")
    columns = find_matching_columns(table, names)
    notes = list(table.notes)
    values = _read_features(table, dataset, requested, columns, notes)
    target = find_optional_column(table, dataset.target.name)
    # An inferred target is not used: predictions must not be scored against an unrelated column.
    if options.target is None and table.first_label_column is None:
        options = options.replace_values(
            target="" if target is None else table.column_names[target]
        )
    measured = find_matching_columns(table, dataset.feature_names)
    measured_columns = {*measured[measured >= 0].tolist(), *columns[columns >= 0].tolist()}
    roles = _assign_other_roles(table, options, measured_columns)
    id_column = roles.sample_id
    if id_column is None and options.sample_id is None:
        id_column = _find_id_column(table, dataset, {*measured_columns, roles.target, roles.split})
    ids = [""] * table.n_rows if id_column is None else table.get_column_texts(id_column)
    labels: Sequence[str | None] = [None] * table.n_rows
    if roles.target is not None:
        labels = read_renamed_classes(table, roles.target, dataset)
    batch_values, unseen_batches, batch_strata = _read_batches(table, dataset)
    return NewSamples(
        values=values,
        sample_ids=tuple(
            text or str(row + 1) for row, text in zip(rows.tolist(), ids, strict=True)
        ),
        labels=tuple(labels),
        notes=tuple(notes),
        batch_values=batch_values,
        unseen_batches=unseen_batches,
        batch_strata=batch_strata,
        groups=_read_groups(table, dataset, roles, ids) if options.group != "" else None,
        absent_features=tuple(requested[index] for index in np.flatnonzero(columns < 0)),
    )


def _read_features(
    table: SourceTable, dataset: Dataset, features: list[int], columns: Ints, notes: list[str]
) -> Floats:
    """Return `columns` of `table`, encoded like `features` of `dataset`. Column -1 is NaN."""
    values = table.get_matrix_containing(columns)[:, columns]
    for index, (feature, column) in enumerate(zip(features, columns.tolist(), strict=True)):
        if column < 0:
            values[:, index] = np.nan
        elif (categories := dataset.categories.get(feature)) is not None:
            codes, new_categories = recode_column(table, column, categories)
            values[:, index] = np.where(codes < len(categories), codes, np.nan)
            if new_categories:
                notes.append(
                    f"Values of {quote_text(dataset.feature_names[feature])} that the model has "
                    f"never seen were read as missing: {format_quoted_list(new_categories)}."
                )
        elif column in table.categories:
            values[:, index] = parse_numeric_column(table, column, notes)
        elif column in table.percent_columns and are_percentage_points(
            dataset.values[dataset.get_partitions() != Partition.TEST, feature], values[:, index]
        ):
            values[:, index] = [
                value if np.isnan(value) else shift_decimal_point(value, 2)
                for value in values[:, index]
            ]
            name = quote_text(dataset.feature_names[feature])
            notes.append(f"The model has {name} in percentage points, so there 18% is 18.")
    return values


def _assign_other_roles(
    table: SourceTable, options: ReadOptions, measured_columns: set[int]
) -> RoleAssignment:
    """Assign roles to the columns other than `measured_columns`, which stay features."""
    # Only these columns could get another role.
    candidates = measured_columns.intersection([*table.role_candidate_columns, *table.categories])
    names = (table.column_names[column] for column in sorted(candidates))
    return assign_roles(
        table, options.replace_values(features=(*options.features, *names), batch=(), covariates=())
    )


def _find_id_column(
    table: SourceTable, dataset: Dataset, used_columns: set[int | None]
) -> int | None:
    """Return an unused column of ids in a table that has too few rows for role inference."""
    used_columns |= {find_optional_column(table, variable.name) for variable in dataset.batches}
    columns = [column for column in table.role_candidate_columns if column not in used_columns]
    for column in sorted(columns, key=lambda column: not has_id_name(table, column)):
        is_unique = len({*table.get_column_texts(column)} - {""}) == table.n_rows
        is_label = column in table.categories or not (table.get_column_values(column) % 1).any()
        if has_id_name(table, column) or (is_unique and is_label and column == 0):
            return column
    return None


def _read_groups(
    table: SourceTable, dataset: Dataset, roles: RoleAssignment, ids: list[str]
) -> Ints | None:
    """Return subject codes from the same column or stem as in `dataset`, else from `roles`."""
    if (column := find_optional_column(table, dataset.group_column or "")) is not None:
        texts = table.get_column_texts(column)
    elif roles.group is not None:
        texts = table.get_column_texts(roles.group)
        texts = roles.group_stem.extract_stems(texts) if roles.group_stem else texts
    elif stem := find_stem_rule(dataset):
        texts = stem.extract_stems(ids)
    else:
        return None
    groups = encode_texts(texts)
    return groups if groups.max() + 1 < len(groups) else None


def _read_batches(
    table: SourceTable, dataset: Dataset
) -> tuple[Floats, dict[str, tuple[str, ...]], Ints | None]:
    """Return the `batch_values`, `unseen_batches` and `batch_strata` of `NewSamples`."""
    values = np.full((table.n_rows, len(dataset.batches)), np.nan)
    unseen_batches, all_codes = {}, np.zeros_like(values)
    for index, variable in enumerate(dataset.batches):
        if variable.levels and (column := find_optional_column(table, variable.name)) is not None:
            codes, new_levels = recode_column(table, column, variable.levels)
            values[:, index] = np.where(codes < len(variable.levels), codes, np.nan)
            all_codes[:, index] = np.nan_to_num(codes, nan=-1)
            if new_levels:
                unseen_batches[variable.name] = tuple(new_levels)
    strata = np.unique(all_codes, axis=0, return_inverse=True)[1] if all_codes.any() else None
    return values, unseen_batches, strata if strata is not None and strata.any() else None
