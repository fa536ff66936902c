"""The choice of the sample id and the group among several id columns."""

import numpy as np

from eliga_gui.io import column_names as naming
from eliga_gui.io.subject_inference import MAX_ROWS_PER_GROUP, MIN_GROUPS
from eliga_gui.io.table import SourceTable


def has_id_name(table: SourceTable, column: int) -> bool:
    """Return whether `column` is named like the id of a sample or a subject."""
    patterns = naming.ID_PATTERN, naming.LIKELY_ID_PATTERN
    return any(naming.matches_name(pattern, table.column_names[column]) for pattern in patterns)


def rank_id_column(table: SourceTable, column: int) -> tuple[bool, bool, int]:
    """Return a sort key: unique text first, then unique numbers, then ids with duplicates."""
    has_duplicates = len(table.get_unique_values(column)) < table.n_non_test_rows
    return has_duplicates, column not in table.categories, column


def rank_group_column(table: SourceTable, column: int) -> tuple[bool, int]:
    """Return a sort key: subject ids first, then the column with the fewest groups."""
    is_subject = naming.matches_name(naming.SUBJECT_PATTERN, table.column_names[column])
    return not is_subject, len(table.get_unique_values(column))


def is_group_column(table: SourceTable, column: int) -> bool:
    """Return whether an id column has duplicates and enough unique values to split by."""
    if column in table.raw_texts:
        n_groups = len({text for text in table.raw_texts[column] if text})
    else:
        n_groups = len(table.get_unique_values(column, include_test_rows=True))
    has_duplicates = n_groups < np.count_nonzero(~np.isnan(table.get_column_values(column)))
    has_enough_groups = n_groups >= min(MIN_GROUPS, table.n_rows / MAX_ROWS_PER_GROUP)
    is_subject = naming.matches_name(naming.SUBJECT_PATTERN, table.column_names[column])
    return bool(has_duplicates and (has_enough_groups or is_subject))
