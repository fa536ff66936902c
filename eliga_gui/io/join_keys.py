"""Choice of the columns by which a labels file is joined to a table.

The first rule that pairs most samples decides.

1. Ids that are equal as written, or after `normalize_id`.
2. Ids of one file that are whole words within the names of the other (id_matching.py).
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from itertools import islice
from pathlib import PureWindowsPath
from typing import NamedTuple

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.io import column_names as naming
from eliga_gui.io.id_matching import pair_wrapped_ids
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.readers.layout_names import FILE_EXTENSION_PATTERN
from eliga_gui.io.roles import assign_roles
from eliga_gui.io.table import ColumnRole, SourceTable

# Besides the inferred ids, this many categorical and this many leading columns can be join keys.
_MAX_CATEGORICAL_KEYS = 20
_N_LEADING_KEYS = 3
# Measurements can equal numeric ids by chance, but then fewer of their values are unique.
_KEY_UNIQUE_FRACTION = 0.9
# The fraction of shared ids above which two columns match, and above which the match is strong.
_MATCH_OVERLAP = 0.1
_STRONG_MATCH_OVERLAP = 0.5
# A key with more rows per value is a category: in the labels file it cannot match at all, and in
# the table it cannot match strongly.
_MAX_LABEL_ROWS_PER_ID = 2
_MAX_TABLE_ROWS_PER_ID = 10
_MAX_WRAPPED_KEYS = 6
_N_EXAMPLE_IDS = 3

type _ExactKey = tuple[int, int, Callable[[str], str]]


class JoinKey(NamedTuple):
    """The id column of each table, and the normalization under which their ids are compared."""

    table_column: int
    labels_column: int
    normalize: Callable[[str], str]
    # Under rule 2, the id in the labels file of each paired name of the table.
    wrapped_ids: Mapping[str, str] = {}


class _KeyCandidates(NamedTuple):
    """A table's possible join keys, and those of them that only number the rows."""

    ids_by_column: dict[int, list[str]]
    row_number_columns: set[int]


def find_id_candidates(
    table: SourceTable, shared_names: Collection[str] = ()
) -> dict[int, list[str]]:
    """Return the cell texts of each possible join key. `shared_names` are the other table's."""
    roles = assign_roles(table, ReadOptions(), infers_design=False)
    columns = {
        column
        for column, (role, _) in roles.non_features.items()
        if role in (ColumnRole.ID, ColumnRole.GROUP)
    }
    columns.update(list(table.categories)[:_MAX_CATEGORICAL_KEYS])
    for column, name in enumerate(table.column_names[:_N_LEADING_KEYS]):
        if name in shared_names or _is_mostly_unique(table, column):
            columns.add(column)
    return {column: table.get_column_texts(column) for column in sorted(columns)}


def _is_mostly_unique(table: SourceTable, column: int) -> bool:
    n_unique = len(table.get_unique_values(column, include_test_rows=True))
    return n_unique > _KEY_UNIQUE_FRACTION * table.n_rows


def _has_sample_names(table: SourceTable, column: int, ids: list[str]) -> bool:
    """Return whether `column` is named like an id, or its `ids` are mostly unique text."""
    name = table.column_names[column]
    return (
        naming.matches_name(naming.ID_PATTERN, name)
        or naming.matches_name(naming.LIKELY_ID_PATTERN, name)
        or (column in table.categories and len(set(ids)) > table.n_rows / 2)
    )


def _find_key_candidates(table: SourceTable, other_table: SourceTable) -> _KeyCandidates:
    """Return the columns by which `table` could be joined to `other_table`."""
    # Consecutive integers count as row numbers only if another column has sample names.
    ids_by_column = find_id_candidates(table, other_table.columns_by_name)
    if not ids_by_column:
        raise InputError(f"{table.name} has no sample ids by which to join the labels.", "labels")
    consecutive_columns = {
        column
        for column in ids_by_column.keys() - table.categories.keys()
        if (np.diff(table.get_column_values(column)) == 1).all()
    }
    has_other_ids = any(
        _has_sample_names(table, column, ids_by_column[column])
        for column in ids_by_column.keys() - consecutive_columns
    )
    return _KeyCandidates(ids_by_column, consecutive_columns if has_other_ids else set())


def select_join_key(table: SourceTable, labels: SourceTable, allows_wrapped: bool) -> JoinKey:
    """Return the best-scoring key. On a tie, exact ids take precedence over normalized ones."""
    table_keys = _find_key_candidates(table, labels)
    label_keys = _find_key_candidates(labels, table)
    scores = dict(_iter_scored_keys(table_keys, label_keys, table.n_rows, labels.n_rows))
    is_strong_match, n_shared = max(scores.values(), default=(False, 0))
    if allows_wrapped and not is_strong_match:
        keys = _iter_wrapped_keys(table_keys, label_keys)
        key = max(
            keys,
            key=lambda key: (len({*key.wrapped_ids.values()}), len(key.wrapped_ids)),
            default=None,
        )
        if key and len(key.wrapped_ids) > n_shared:
            return key
    if not scores:
        raise InputError(
            f"The sample ids in {labels.name} ({_format_example_ids(label_keys, labels)}) do not "
            f"match those in {table.name} ({_format_example_ids(table_keys, table)})."
            + _describe_orientation(table),
            "labels",
        )
    return JoinKey(*max(scores, key=scores.__getitem__))


def _describe_orientation(table: SourceTable) -> str:
    """Return a sentence with the last headers of `table`, in case those are the samples."""
    resolved_options = table.read_metadata.resolved_options
    if resolved_options.get("samples_in") != "rows" or resolved_options.get("header") != "yes":
        return ""
    names = [name for c, name in enumerate(table.column_names) if c not in table.categories]
    middle = names[len(names) // 2 :][:_N_EXAMPLE_IDS]
    return f" Nor do its column names, such as {format_quoted_list(middle)}." if middle else ""


def _iter_wrapped_keys(table_keys: _KeyCandidates, label_keys: _KeyCandidates) -> Iterator[JoinKey]:
    """Yield the keys of rule 2 that pair most of the names or most of the ids."""
    for table_column, names in _get_unique_ids(table_keys).items():
        for labels_column, ids in _get_unique_ids(label_keys).items():
            stems = {_get_file_stem(text): text for text in ids}
            pairs = pair_wrapped_ids(names, ids)
            if len(stems) == len(ids) and stems.keys() != {*ids} and len(pairs) < len(names):
                stem_pairs = pair_wrapped_ids(names, list(stems))
                pairs = max(
                    pairs, {name: stems[stem] for name, stem in stem_pairs.items()}, key=len
                )
            reverse_pairs = {} if pairs else pair_wrapped_ids(ids, names)
            if len({*reverse_pairs.values()}) == len(reverse_pairs) > 0:
                pairs = {name: text for text, name in reverse_pairs.items()}
            n_ids = len({*pairs.values()})
            if n_ids > _STRONG_MATCH_OVERLAP * min(len(names), len(ids)):
                yield JoinKey(table_column, labels_column, str, pairs)


def _get_unique_ids(candidates: _KeyCandidates) -> dict[int, list[str]]:
    """Return the different ids of the first `candidates` in which they seldom repeat."""
    unique_ids = {
        column: unique
        for column, ids in candidates.ids_by_column.items()
        if column not in candidates.row_number_columns
        and len(unique := list(dict.fromkeys(filter(None, ids))))
        >= len(ids) / _MAX_LABEL_ROWS_PER_ID
    }
    return dict(islice(unique_ids.items(), _MAX_WRAPPED_KEYS))


def _get_file_stem(text: str) -> str:
    """Return the name of an instrument file without its directory and extension, else `text`."""
    extension = FILE_EXTENSION_PATTERN.search(text)
    return PureWindowsPath(text[: extension.start()]).name if extension else text


def _iter_scored_keys(
    table_keys: _KeyCandidates, label_keys: _KeyCandidates, n_table_rows: int, n_label_rows: int
) -> Iterator[tuple[_ExactKey, tuple[bool, int]]]:
    """Yield each matching key with its score: (is a strong match, number of shared ids)."""
    for normalize in (str, naming.normalize_id):
        label_id_sets = {
            column: set(map(normalize, ids)) - {""}
            for column, ids in label_keys.ids_by_column.items()
        }
        for table_column, ids in table_keys.ids_by_column.items():
            table_ids = set(map(normalize, ids))
            for labels_column, label_ids in label_id_sets.items():
                n_shared = len(table_ids & label_ids)
                overlap = n_shared / min(len(table_ids), n_label_rows)
                # Row numbers match those of any other file, whatever the order of its samples.
                are_row_numbers = (
                    table_column in table_keys.row_number_columns,
                    labels_column in label_keys.row_number_columns,
                )
                is_match = (
                    not all(are_row_numbers)
                    and overlap > _MATCH_OVERLAP
                    and len(label_ids) >= n_label_rows / _MAX_LABEL_ROWS_PER_ID
                )
                is_strong_match = (
                    not any(are_row_numbers)
                    and overlap > _STRONG_MATCH_OVERLAP
                    and len(table_ids) > n_table_rows / _MAX_TABLE_ROWS_PER_ID
                )
                if is_match:
                    yield (table_column, labels_column, normalize), (is_strong_match, n_shared)


def _format_example_ids(candidates: _KeyCandidates, table: SourceTable) -> str:
    """Quote from the declared id column, else from the candidate with the most different ids."""
    declared = {c for c, (role, _) in table.declared_roles.items() if role is ColumnRole.ID}
    ids_by_column = {
        column: list(dict.fromkeys(filter(None, ids)))
        for column, ids in candidates.ids_by_column.items()
        if column not in candidates.row_number_columns
    }
    column = max(ids_by_column, key=lambda c: (c in declared, len(ids_by_column[c])))
    return format_quoted_list(ids_by_column[column], _N_EXAMPLE_IDS)
