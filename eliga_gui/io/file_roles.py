"""Which of several files that were given together is the data, the labels or the annotations."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.io import column_names as naming
from eliga_gui.io.cell_matrix import ProgressCallback, ignore_progress, scale_progress
from eliga_gui.io.column_names import normalize_id
from eliga_gui.io.join_keys import find_id_candidates
from eliga_gui.io.loading import read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import SourceTable

# The data, the labels and the annotations.
MAX_FILES = 3
# An annotation file names this fraction of the features, or they are this fraction of its rows.
_MIN_ANNOTATION_OVERLAP = 0.5
# Files that share this fraction of their columns hold different samples of one study.
_MIN_SHARED_COLUMN_FRACTION = 0.8
_SAMPLE_SHEET_PATTERN = re.compile(
    rf"samples?( .*)?|group|condition|treatment|{naming.TARGET_PATTERN.pattern}"
    rf"|{naming.SUBJECT_PATTERN.pattern}"
)
_SURVEY_PROGRESS = 0.5


class FileRoles(NamedTuple):
    """The path to load, and the values of the options `labels` and `annotations`."""

    data: str
    labels: str | None = None
    annotations: str | None = None


def assign_file_roles(
    paths: Sequence[str | Path], progress: ProgressCallback = ignore_progress
) -> FileRoles:
    """Tell the data from its labels and annotations by content, in any order of `paths`.

    The data is the file with the most measurements that the others fit. Raise an InputError if
    there is none.
    """
    names = list(dict.fromkeys(map(str, paths)))
    if not 1 <= len(names) <= MAX_FILES:
        raise InputError(
            f"Choose 1 to {MAX_FILES} files: the data, its labels and its annotations."
        )
    if len(names) == 1:
        return FileRoles(names[0])
    tables: dict[str, SourceTable] = {}
    for index, name in enumerate(names):
        start, end = (_SURVEY_PROGRESS * i / len(names) for i in (index, index + 1))
        # A file may be readable only as labels, or only with them.
        if table := _try_read_table(
            name, ReadOptions(labels=""), scale_progress(progress, start, end)
        ):
            tables[name] = table
    sizes = {name: _compute_matrix_size(tables[name]) if name in tables else 0 for name in names}
    errors = []
    for data in sorted(names, key=lambda name: (-sizes[name], name)):
        others = sorted(name for name in names if name != data)
        try:
            return _fit_other_files(
                data, others, tables, scale_progress(progress, _SURVEY_PROGRESS, 1)
            )
        except InputError as error:
            errors.append(str(error))
    listed_names = format_quoted_list([Path(name).name for name in names])
    raise InputError(f"{listed_names} are not a table with its labels or annotations. {errors[0]}")


def _try_read_table(
    path: str, options: ReadOptions, progress: ProgressCallback
) -> SourceTable | None:
    try:
        return read_table(path, options, progress)
    except InputError:
        return None


def _compute_matrix_size(table: SourceTable) -> int:
    """Return the count of numeric cells times the shorter side, which is small for any list."""
    roles = assign_roles(table, ReadOptions(), infers_design=False)
    n_columns = table.n_columns - len({*roles.non_features, *table.categories})
    return table.n_rows * n_columns * min(table.n_rows, n_columns)


def _fit_other_files(
    data: str, others: Sequence[str], tables: dict[str, SourceTable], progress: ProgressCallback
) -> FileRoles:
    """Return the roles of `others` given `data`; raise an InputError if one has none."""
    for other in others:
        if data in tables and other in tables and _have_same_columns(tables[data], tables[other]):
            raise InputError(
                f"{tables[other].name} has the columns of {tables[data].name}. Open one of them, "
                "and choose the other as the test file."
            )
    if len(others) == 1 and data in tables and _describes_features(others[0], tables[data]):
        return FileRoles(data, annotations=others[0])
    errors = []
    for labels in others:
        try:
            table = read_table(data, ReadOptions(labels=labels), progress)
        except InputError as error:
            errors.append(str(error))
            continue
        if not assign_roles(table, ReadOptions(), infers_design=False).target_candidates:
            errors.append(f"No column of {Path(labels).name} looks like a class.")
            continue
        annotations = next((name for name in others if name != labels), None)
        if annotations is None or _describes_features(annotations, table):
            return FileRoles(data, labels, annotations)
        errors.append(f"{Path(annotations).name} does not name the features of {table.name}.")
    raise InputError(errors[0])


def _have_same_columns(table: SourceTable, other: SourceTable) -> bool:
    n_shared = len(table.columns_by_name.keys() & other.columns_by_name.keys())
    return n_shared >= _MIN_SHARED_COLUMN_FRACTION * max(table.n_columns, other.n_columns)


def _has_annotation_columns(other: SourceTable, table: SourceTable) -> bool:
    """Return whether `other` describes features rather than samples.

    Its ids cannot decide that, because the orientation of `table` may be a wrong guess.
    """
    if not other.categories.keys() - {0}:
        return False
    names = [other.column_names[column] for column in other.role_candidate_columns]
    n_feature_names, n_sample_names = (
        sum(naming.matches_name(pattern, name) for name in names)
        for pattern in (naming.FEATURE_ANNOTATION_PATTERN, _SAMPLE_SHEET_PATTERN)
    )
    if n_feature_names != n_sample_names:
        return n_feature_names > n_sample_names
    other_roles, roles = (
        assign_roles(t, ReadOptions(), infers_design=False) for t in (other, table)
    )
    return roles.target is not None or not other_roles.target_candidates


def _describes_features(path: str, table: SourceTable) -> bool:
    """Return whether a column of the file at `path` lists the features of `table`."""
    other = _try_read_table(path, ReadOptions(labels="", samples_in="rows"), ignore_progress)
    if other is None or not _has_annotation_columns(other, table):
        return False
    # Without its labels, the features may have been taken for the samples.
    name_sets = [
        set(map(normalize_id, names)) for names in (table.column_names, table.categories.get(0, ()))
    ]
    return any(
        len(features.intersection(map(normalize_id, ids)))
        > max(1, _MIN_ANNOTATION_OVERLAP * min(len(features), other.n_rows))
        for ids in find_id_candidates(other).values()
        for features in name_sets
    )
