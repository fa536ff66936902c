"""Heuristics that recognize id, split, date and metadata columns by name and content."""

import re

import numpy as np

from eliga_gui.core.formatting import format_quoted_list
from eliga_gui.io import column_names as naming
from eliga_gui.io.record_columns import infer_record_role
from eliga_gui.io.table import ColumnRole, RoleWithReason, SourceTable

DATE_ROLE = ColumnRole.IGNORED, "It holds dates or times."

# Only this many leading columns can be ids on weak evidence, such as consecutive numbers.
_N_LEADING_COLUMNS = 3
# Further than this from both ends of a table, a column needs the categories below to get a role.
_N_EDGE_COLUMNS = 50
_MIN_INTERIOR_CATEGORIES = 4
# A binary column is a flag, whatever its name.
_MIN_NAMED_ID_VALUES = 3
# A column with an ambiguous id name needs more unique values than this count and than
# one per this many rows.
_LIKELY_ID_VALUE_THRESHOLD = 10
_LIKELY_ID_ROWS_PER_VALUE = 10
# In fewer rows, an increasing sequence can be a coincidence.
_MIN_ROW_NUMBER_ROWS = 10
# In fewer rows, text that is unique in every row can be a coincidence.
_MIN_UNIQUE_TEXT_ROWS = 4
# A nominal attribute with declared values is a feature unless it has this many, one per row.
_MIN_DECLARED_ID_VALUES = 20
# Up to this many categories are a nominal variable, however few the rows.
_LOW_CARDINALITY_LIMIT = 10
# Longer categories are free text.
_MAX_CATEGORY_LENGTH = 100
# How many categories are inspected for free text and dates, and for numbered names.
_CATEGORY_SAMPLE_SIZE = 50
_NUMBERED_NAME_SAMPLE_SIZE = 200
# Numbered names, such as P17, are ids if they have few prefixes and many values.
_NUMBERED_NAME_PATTERN = re.compile(r"(\D{1,12})\d+")
_MAX_NUMBERED_NAME_PREFIXES = 2
_MIN_NUMBERED_NAMES = 10
_MAX_ROWS_PER_NUMBERED_NAME = 30
# Dates stored as numbers, such as 20240131 or the Excel serial number 45322, exceed this.
_NUMERIC_DATE_THRESHOLD = 10_000
# The name that R's readr gives to an unnamed first column.
_READR_ROW_NAMES_COLUMN = "...1"


def infer_column_roles(table: SourceTable) -> dict[int, RoleWithReason]:
    """Return the declared or inferred role of each column that is probably not a feature."""
    if table.has_complete_roles:
        return table.declared_roles
    roles: dict[int, RoleWithReason] = {}
    for column in sorted({*table.role_candidate_columns, *table.categories}):
        if inferred := _infer_column_role(table, column):
            roles[column] = inferred
    for column in table.empty_columns:
        if not naming.matches_name(naming.TARGET_PATTERN, table.column_names[column]):
            roles[column] = ColumnRole.IGNORED, "It has no values."
    for column, units in table.mixed_units.items():
        reason = f"It mixes the units {format_quoted_list(units)}, so it needs converting to one."
        roles[column] = ColumnRole.IGNORED, reason
    for column, declared in table.declared_roles.items():
        # A column that the file declares as ignored can still be the sample id or the split.
        is_inferred_usable = column in roles and roles[column][0] is not ColumnRole.IGNORED
        if declared[0] is not ColumnRole.IGNORED or not is_inferred_usable:
            roles[column] = declared
    return roles


def _infer_column_role(table: SourceTable, column: int) -> RoleWithReason | None:
    """Return the role of `column` by the first rule that applies, or None for a feature."""
    if _is_split_column(table, column):
        return ColumnRole.SPLIT, "Its values name the partitions of a split."
    name, categories = table.column_names[column], _get_non_test_categories(table, column)
    if name.rstrip("_") == "verdict" and len(categories) == 1:
        return ColumnRole.IGNORED, "It holds the verdict that came with an exported table."
    if _is_interior_feature(table, column, len(categories)):
        return None
    if naming.matches_name(naming.TARGET_PATTERN, name):
        return None
    if not table.has_declared_types:
        if record_role := infer_record_role(table, column):
            return record_role
        if naming.matches_name(naming.DATE_NAME_PATTERN, name) and has_date_values(table, column):
            return DATE_ROLE
        if naming.matches_name(naming.METADATA_PATTERN, name):
            return ColumnRole.IGNORED, "By its name, it tells how samples were handled."
    is_numeric = column not in table.categories
    if is_numeric and not _can_be_numeric_id(table, column):
        return None
    if _is_id_by_name(table, column):
        return ColumnRole.ID, "By its name, it identifies samples."
    if is_numeric:
        return (ColumnRole.ID, "It numbers the rows.") if _has_row_numbers(table, column) else None
    return _infer_text_role(table, column, categories)


def _infer_text_role(
    table: SourceTable, column: int, categories: tuple[str, ...]
) -> RoleWithReason | None:
    """Infer the role of a categorical column from its non-test `categories`."""
    n_unique, n_rows = len(table.get_unique_values(column)), table.n_non_test_rows
    sample = categories[:_CATEGORY_SAMPLE_SIZE]
    if any(len(category) > _MAX_CATEGORY_LENGTH for category in sample):
        return ColumnRole.IGNORED, "It holds free text."
    is_declared_feature = table.has_declared_types and column not in table.declared_roles
    if is_declared_feature and n_unique < max(_MIN_DECLARED_ID_VALUES, n_rows):
        return None
    if sample and all(map(naming.DATE_VALUE_PATTERN.fullmatch, sample)):
        return DATE_ROLE
    is_leading, is_unique = column < _N_LEADING_COLUMNS, n_unique == n_rows
    if (is_unique and n_rows >= _MIN_UNIQUE_TEXT_ROWS) or has_high_cardinality(n_unique, n_rows):
        role = ColumnRole.ID if is_leading or is_unique else ColumnRole.IGNORED
        return role, "Its text differs from row to row."
    if (
        is_leading
        and n_unique >= max(_MIN_NUMBERED_NAMES, n_rows / _MAX_ROWS_PER_NUMBERED_NAME)
        and _are_numbered_names(categories)
        and not naming.matches_name(naming.LIKELY_TARGET_PATTERN, table.column_names[column])
    ):
        return ColumnRole.ID, "It holds numbered names."
    return None


def has_high_cardinality(n_categories: int, n_rows: int) -> bool:
    """Return whether a text column has too many categories to be a nominal variable."""
    return n_categories > max(_LOW_CARDINALITY_LIMIT, n_rows / 2)


def _get_non_test_categories(table: SourceTable, column: int) -> tuple[str, ...]:
    """Return the categories that occur outside the test rows; empty for a numeric column."""
    categories = table.categories.get(column, ())
    if categories and table.non_test_mask is not None:
        return tuple(categories[int(code)] for code in table.get_unique_values(column))
    return categories


def _is_split_column(table: SourceTable, column: int) -> bool:
    """Return whether every category of `column` is a partition name."""
    categories = table.categories.get(column, ())
    return bool(categories) and all(
        category.casefold() in naming.PARTITIONS_BY_NAME for category in categories
    )


def is_interior_column(table: SourceTable, column: int, margin: int = _N_EDGE_COLUMNS) -> bool:
    """Return whether `column` is more than `margin` columns from both ends of the main file."""
    return margin < column < table.values.shape[1] - margin


def _is_interior_feature(table: SourceTable, column: int, n_categories: int) -> bool:
    """Return whether `column` is far from both ends of `table` and has few categories."""
    # In the interior of a wide table, a name such as IDS or "subject" is a gene or word count.
    return is_interior_column(table, column) and n_categories < _MIN_INTERIOR_CATEGORIES


def has_date_values(table: SourceTable, column: int) -> bool:
    """Return whether the first category contains a digit, or all numbers could encode dates."""
    if column in table.categories:
        return any(map(str.isdigit, "".join(table.categories[column][:1])))
    return bool((table.get_unique_values(column) > _NUMERIC_DATE_THRESHOLD).all())


def _has_id_name(table: SourceTable, column: int) -> bool:
    name = table.column_names[column]
    return naming.matches_name(naming.ID_PATTERN, name) or name == _READR_ROW_NAMES_COLUMN


def _has_likely_id_name(table: SourceTable, column: int) -> bool:
    """Return whether `column` has a name that may denote an id."""
    # An ambiguous name, such as "sample", counts only for text and for the first column.
    return (column in table.categories or column == 0) and naming.matches_name(
        naming.LIKELY_ID_PATTERN, table.column_names[column]
    )


def _can_be_numeric_id(table: SourceTable, column: int) -> bool:
    """Rule out measurements and sparse counts."""
    has_id_name = _has_id_name(table, column)
    if not has_id_name and column >= _N_LEADING_COLUMNS:
        return False
    has_fractions = (table.get_unique_values(column) % 1 != 0).any()
    if has_fractions and not (has_id_name and column == 0):
        return False
    n_zeros = np.count_nonzero(table.get_non_test_values(column) == 0)
    return bool(n_zeros <= table.n_non_test_rows / 2)


def _is_id_by_name(table: SourceTable, column: int) -> bool:
    """Return whether the column is named like an id and has enough unique values for one."""
    n_unique, n_rows = len(table.get_unique_values(column)), table.n_non_test_rows
    if n_unique >= _MIN_NAMED_ID_VALUES and _has_id_name(table, column):
        return True
    threshold = max(min(n_rows - 1, _LIKELY_ID_VALUE_THRESHOLD), n_rows / _LIKELY_ID_ROWS_PER_VALUE)
    return n_unique > threshold and _has_likely_id_name(table, column)


def _has_row_numbers(table: SourceTable, column: int) -> bool:
    """Return whether the values are consecutive, or increasing under a name such as SEQN."""
    if table.n_non_test_rows < _MIN_ROW_NUMBER_ROWS:
        return False
    steps = np.diff(table.get_non_test_values(column))
    has_sequence_name = naming.SEQUENCE_NUMBER_PATTERN.search(table.column_names[column])
    # Row numbers are not consecutive in a filtered table.
    return bool((steps == 1).all() or (has_sequence_name and (steps > 0).all()))


def _are_numbered_names(categories: tuple[str, ...]) -> bool:
    """Return whether `categories` are numbers after a few common prefixes, such as P17."""
    matches = map(_NUMBERED_NAME_PATTERN.fullmatch, categories[:_NUMBERED_NAME_SAMPLE_SIZE])
    prefixes = {match and match[1] for match in matches}
    return None not in prefixes and len(prefixes) <= _MAX_NUMBERED_NAME_PREFIXES
