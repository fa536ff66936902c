"""Inference of the target column. An ambiguous table yields candidates but no target."""

import re
from collections.abc import Collection

import numpy as np

from eliga_gui.core.formatting import quote_text
from eliga_gui.core.records import Floats
from eliga_gui.io import column_names as naming
from eliga_gui.io.design_names import BATCH_PATTERN
from eliga_gui.io.role_inference import has_high_cardinality
from eliga_gui.io.table import ColumnRole, SourceTable

# Up to this many unique numbers are valid classes, even fractional ones such as doses.
_MAX_FRACTIONAL_CLASSES = 5
# More numbers than that must be integers, within both of these limits.
_MAX_INTEGER_CLASSES = 100
_MIN_ROWS_PER_INTEGER_CLASS = 3
# The stricter limits for a numeric column that is not named like a target.
_MAX_UNNAMED_CLASSES = 30
_MIN_ROWS_PER_UNNAMED_CLASS = 2
# How many rows the quick rejection of measurements inspects.
_ROW_SAMPLE_SIZE = 2000
# How many categorical columns are inspected in addition to the role candidate columns.
_MAX_CATEGORICAL_CANDIDATES = 100
# Columns with no evidence but their values extend the ranking to at most this length.
_RANKING_LENGTH = 12
# With this many columns, text in only the first and the last makes the target ambiguous.
_MIN_COLUMNS_FOR_AMBIGUOUS_ENDS = 4


def explain_invalid_target(table: SourceTable, column: int) -> str | None:
    """Return an error message if `column` cannot contain class labels, else None."""
    name, unique_values = quote_text(table.column_names[column]), table.get_unique_values(column)
    n_unique, n_rows = len(unique_values), table.n_non_test_rows
    if not n_unique:
        return f"The column {name} is empty, so it cannot be the class."
    if column in table.categories:
        if has_high_cardinality(n_unique, n_rows):
            return (
                f"The column {name} has {n_unique:,} different values in {n_rows:,} rows, "
                "so it names samples, not classes."
            )
    elif _is_continuous(unique_values, n_rows):
        return (
            f"The column {name} is a continuous measurement ({n_unique:,} different numbers), so "
            "it cannot be the class. Choose a column of categories, or cut this one into ranges."
        )
    return None


def infer_target(
    table: SourceTable, excluded_columns: Collection[int]
) -> tuple[int | None, list[int]]:
    """Return the target's index, or None if ambiguous, and the candidates, most likely first."""
    if all(column in excluded_columns for column in table.role_candidate_columns):
        return None, []
    candidates = _TargetCandidates(table, excluded_columns)
    finalists = candidates.select_finalists()
    is_unambiguous = len(set(finalists)) == 1 and not explain_invalid_target(table, finalists[0])
    return finalists[0] if is_unambiguous else None, candidates.rank_columns()


class _TargetCandidates:
    """Column indices, grouped by the evidence that they are the target."""

    def __init__(self, table: SourceTable, excluded_columns: Collection[int]) -> None:
        self._table = table
        self._available = [
            column for column in table.role_candidate_columns if column not in excluded_columns
        ]
        self._first, self._last = self._available[0], self._available[-1]
        categorical = [column for column in table.categories if column not in excluded_columns]
        inspected = {
            *self._available,
            *categorical[:_MAX_CATEGORICAL_CANDIDATES],
            *table.declared_roles,
        }
        # Columns whose values could be class labels.
        self._discrete = [
            column
            for column in sorted(inspected)
            if column not in excluded_columns and _has_class_values(table, column)
        ]
        self._declared = [
            column
            for column, (role, _) in table.declared_roles.items()
            if role is ColumnRole.CLASS and column not in excluded_columns
        ]
        self._named = self._filter_by_name(naming.TARGET_PATTERN, self._discrete)
        self._likely_named = self._filter_by_name(naming.LIKELY_TARGET_PATTERN, self._discrete)
        self._covariates = [
            *self._filter_by_name(naming.COVARIATE_PATTERN, self._discrete),
            *self._filter_by_name(naming.METADATA_PATTERN, self._discrete),
            *self._filter_by_name(BATCH_PATTERN, self._discrete),
        ]
        # Discrete columns that are neither covariates nor constant.
        self._plausible = [
            column
            for column in self._discrete
            if column not in self._covariates and len(table.get_unique_values(column)) > 1
        ]
        self._nominal = [column for column in self._plausible if column in table.categories]
        self._plausible_last = [self._last] if self._last in self._plausible else []

    def rank_columns(self) -> list[int]:
        """Return the candidates, the most likely first."""
        by_evidence = [
            *self._declared,
            *self._named,
            *self._likely_named,
            *self._plausible_last,
            *self._nominal,
            *self._covariates,
        ]
        ranked = list(dict.fromkeys(by_evidence))
        remaining = [column for column in self._plausible if column not in ranked]
        return ranked + remaining[: max(0, _RANKING_LENGTH - len(ranked))]

    def select_finalists(self) -> list[int]:
        """Return the columns with the strongest evidence, possibly with duplicates."""
        last = self._last
        if self._declared:
            return self._declared
        if self._named:
            return self._named + ([last] if last in self._likely_named else [])
        if self._filter_by_name(naming.TARGET_PATTERN, self._available):
            # The column that is named like a target is invalid; no other is a safe substitute.
            return []
        if self._table.has_declared_types:
            return [last] if last in self._table.categories and last in self._discrete else []
        if self._likely_named:
            return self._likely_named + ([last] if self._is_nominal_or_binary(last) else [])
        return self._select_by_position()

    def _select_by_position(self) -> list[int]:
        """Return the finalists of a table in which no name indicates the target."""
        first, last = self._first, self._last
        if not self._nominal:
            is_only_candidate_at_edge = self._plausible in ([first], [last])
            return self._plausible if is_only_candidate_at_edge and len(self._available) > 1 else []
        if self._is_mostly_measurements():
            # Among measurements, any text column or a leading binary column could be the target.
            leading = [first] if self._is_nominal_or_binary(first) else []
            return leading + self._nominal + self._plausible_last
        if last in self._nominal:
            has_ambiguous_ends = (
                self._nominal == [first, last]
                and len(self._available) >= _MIN_COLUMNS_FOR_AMBIGUOUS_ENDS
            )
            return self._nominal if has_ambiguous_ends or self._is_sample_sheet() else [last]
        return self._nominal + self._plausible_last

    def _is_sample_sheet(self) -> bool:
        """Return whether the table has ids and text columns with unrelated levels.

        The last column is the class by convention only in a table of nominal features.
        """
        table = self._table
        has_ids = table.first_label_column is not None or self._first > 0
        n_level_sets = len({table.categories[column] for column in self._nominal[:-1]})
        return has_ids and n_level_sets > (len(self._nominal) - 1) / 2

    def _is_mostly_measurements(self) -> bool:
        """Return whether the table has a header and at most half its columns are plausible."""
        has_header = self._table.read_metadata.resolved_options.get("header") != "no"
        return has_header and len(self._plausible) <= len(self._available) / 2

    def _is_nominal_or_binary(self, column: int) -> bool:
        """Return whether `column` is plausible and contains text or exactly two numbers."""
        return column in self._nominal or (
            column in self._plausible and len(self._table.get_unique_values(column)) == 2
        )

    def _filter_by_name(self, pattern: re.Pattern[str], columns: list[int]) -> list[int]:
        names = self._table.column_names
        return [column for column in columns if naming.matches_name(pattern, names[column])]


def _is_continuous(unique_values: Floats, n_rows: int) -> bool:
    """Return whether the `unique_values` of `n_rows` numbers cannot be class labels."""
    if len(unique_values) <= _MAX_FRACTIONAL_CLASSES:
        return False
    max_classes = min(_MAX_INTEGER_CLASSES, n_rows / _MIN_ROWS_PER_INTEGER_CLASS)
    return bool(len(unique_values) > max_classes or (unique_values % 1 != 0).any())


def _is_measurement(table: SourceTable, column: int) -> bool:
    """Return whether the first rows of a numeric column have fractions or too many values."""
    sample = table.get_non_test_values(column)[:_ROW_SAMPLE_SIZE]
    n_unique = len(np.unique(sample[~np.isnan(sample)]))
    return bool(n_unique > _MAX_INTEGER_CLASSES or (sample % 1 > 0).any())


def _has_class_values(table: SourceTable, column: int) -> bool:
    """Return whether `column` is a candidate, which is stricter than being a valid target."""
    has_target_name = naming.matches_name(naming.TARGET_PATTERN, table.column_names[column])
    is_categorical = column in table.categories
    if not is_categorical and not has_target_name and _is_measurement(table, column):
        return False
    if explain_invalid_target(table, column):
        return False
    unique_values, n_rows = table.get_unique_values(column), table.n_non_test_rows
    has_duplicates = len(unique_values) < n_rows
    if has_target_name:
        return has_duplicates or not (unique_values % 1).any()
    if is_categorical:
        return has_duplicates or (table.has_declared_types and column not in table.declared_roles)
    return len(unique_values) <= min(_MAX_UNNAMED_CLASSES, n_rows / _MIN_ROWS_PER_UNNAMED_CLASS)
