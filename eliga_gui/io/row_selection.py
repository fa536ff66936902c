"""The rows and classes that a study uses: row filters, QC samples and renamed classes."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import format_count, format_quoted_list, quote_text, suggest_name
from eliga_gui.core.records import Bools
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.joining import find_optional_column, recode_column
from eliga_gui.io.qc_samples import QcRows, find_qc_rows
from eliga_gui.io.table import SourceTable

_MAX_LISTED_VALUES = 20


@dataclass(frozen=True)
class RowSelection:
    """Which rows of one table a Preparation leaves out."""

    # The rows that pass the row filters.
    is_matching: Bools
    qc_rows: QcRows
    # The rows that pass the row filters but are left out as QC or blank samples.
    is_excluded_qc: Bools
    notes: tuple[str, ...]

    @property
    def is_selected(self) -> Bools:
        return self.is_matching & ~self.is_excluded_qc


def select_rows(
    table: SourceTable, preparation: Preparation, target: int | None, sample_id: int | None
) -> RowSelection:
    """Apply `preparation` to `table`. A filter on a column that `table` lacks is only noted."""
    is_matching, notes = np.ones(table.n_rows, np.bool), []
    for name, values in preparation.row_filters.items():
        condition = f"{quote_text(name)} is {' or '.join(map(quote_text, values))}"
        if (column := find_optional_column(table, name)) is None:
            if not table.has_complete_roles:
                notes.append(
                    f"The study has only rows where {condition}. {table.name} lacks that column, "
                    "so all its rows were read."
                )
            continue
        is_match = recode_column(table, column, values)[0] < len(values)
        if n_dropped := int(np.count_nonzero(is_matching & ~is_match)):
            notes.append(
                f"Only rows where {condition} are kept; "
                f"left out: {format_count(n_dropped, 'sample')}."
            )
        is_matching &= is_match
    qc_rows = find_qc_rows(table, target, sample_id, preparation.qc_class_overrides)
    is_excluded_qc = qc_rows.is_qc & is_matching & preparation.excludes_qc_samples
    if count := int(is_excluded_qc.sum()):
        notes.append(
            f"QC and blank samples are left out of the analysis ({format_count(count, 'sample')}). "
            "To analyse them, set 'QC and blank samples' (qc_samples) to keep."
        )
    return RowSelection(is_matching, qc_rows, is_excluded_qc, tuple(notes))


def _iter_splits(assignment: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read `assignment` as NAME=VALUE. Either part may contain "="."""
    for index, character in enumerate(assignment):
        if character == "=":
            yield assignment[:index].strip(), assignment[index + 1 :].strip()


def parse_row_filters(table: SourceTable, assignments: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Parse `keep_rows`; raise an InputError unless every column and value is in `table`."""
    filters: dict[str, tuple[str, ...]] = {}
    for assignment in assignments:
        if not (splits := list(_iter_splits(assignment))):
            message = f"keep_rows takes COLUMN=VALUE, not {quote_text(assignment)}."
            raise InputError(message, "keep_rows")
        name, value = next((s for s in splits if s[0] in table.columns_by_name), splits[0])
        column = table.find_column_index(name, "keep_rows")
        codes, other_values = recode_column(table, column, [value])
        if not (codes == 0).any():
            raise InputError(
                f"No row has {quote_text(value)} in the column {quote_text(name)}. Its values are "
                f"{format_quoted_list(other_values, _MAX_LISTED_VALUES)}.",
                "keep_rows",
            )
        name = table.column_names[column]
        filters[name] = (*filters.get(name, ()), value)
    return filters


def parse_class_renames(assignments: Sequence[str], class_names: Collection[str]) -> dict[str, str]:
    """Parse `rename_classes`; raise an InputError unless each old name is in `class_names`."""
    renames: dict[str, str] = {}
    for assignment in assignments:
        splits = [split for split in _iter_splits(assignment) if all(split)]
        if not splits:
            message = f"rename_classes takes OLD=NEW, not {quote_text(assignment)}."
            raise InputError(message, "rename_classes")
        old_name, new_name = next((s for s in splits if s[0] in class_names), splits[0])
        if old_name not in class_names:
            raise InputError(
                f"There is no class {quote_text(old_name)} to rename. The classes are "
                f"{format_quoted_list(class_names, _MAX_LISTED_VALUES)}."
                f"{suggest_name(old_name, list(class_names))}",
                "rename_classes",
            )
        if renames.setdefault(old_name, new_name) != new_name:
            message = f"The class {quote_text(old_name)} is given two new names."
            raise InputError(message, "rename_classes")
    return renames


def compose_renames(first: Mapping[str, str], second: Mapping[str, str]) -> dict[str, str]:
    """Return the renames that equal `first` followed by `second`."""
    return {**second, **{old: second.get(new, new) for old, new in first.items()}}
