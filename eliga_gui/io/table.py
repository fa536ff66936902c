"""SourceTable: the parsed columns of a file, before roles are assigned."""

import math
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import quote_text, suggest_name
from eliga_gui.core.name_index import NameIndex
from eliga_gui.core.records import Floats, Ints
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.data.preparation import Preparation
from eliga_gui.io.cell_matrix import BoolArray, format_cells
from eliga_gui.io.column_names import find_role_candidate_columns
from eliga_gui.io.options import REPEATED_OPTIONS, ReadOptions


class ColumnRole(StrEnum):
    """How a column is used."""

    FEATURE = "feature"
    CLASS = "class"
    ID = "id"
    GROUP = "group"
    BATCH = "batch"
    COVARIATE = "covariate"
    SPLIT = "split"
    IGNORED = "ignored"


# A role and the sentence that explains it to the user.
type RoleWithReason = tuple[ColumnRole, str]


@dataclass(frozen=True)
class ReadMetadata:
    """The detected format of a file and the parsing options that were applied."""

    format: str
    # The effective value of each applicable option, such as {"separator": "tab"}.
    resolved_options: dict[str, str] = field(default_factory=dict)
    # The values on offer for each option whose choices the file defines, such as "value_block".
    choices: dict[str, tuple[str, ...]] = field(default_factory=dict)
    # The effective value of the option `annotation_columns`.
    annotation_columns: tuple[str, ...] = ()

    @property
    def repeated_options(self) -> dict[str, str]:
        """The entries of `resolved_options` that apply to further files too."""
        resolved = self.resolved_options
        return {name: resolved[name] for name in REPEATED_OPTIONS if name in resolved}

    def add_options(
        self, resolved_options: dict[str, str], choices: dict[str, tuple[str, ...]]
    ) -> ReadMetadata:
        """Return a copy with further `resolved_options` and `choices`."""
        return replace(
            self,
            resolved_options=self.resolved_options | resolved_options,
            choices=self.choices | choices,
        )

    def __str__(self) -> str:
        fields = ReadOptions.model_fields
        settings = (
            f"{str(fields[name].title).lower()}: {value}"
            for name, value in self.resolved_options.items()
        )
        return "; ".join([self.format, *settings])


@dataclass(frozen=True, eq=False)
class SourceTable:
    """A table with one row per sample, regardless of the file's orientation."""

    name: str
    # Unique, even if the file has duplicate names.
    column_names: tuple[str, ...]
    # Numbers, or indices into `categories`. NaN is missing.
    values: Floats
    # The 1-based position in the file of each column and row.
    source_columns: Ints
    source_rows: Ints
    read_metadata: ReadMetadata = ReadMetadata("table")
    # The categories of each text column, by column index.
    categories: dict[int, tuple[str, ...]] = field(default_factory=dict)
    # The original cell texts of numeric columns that may be ids, such as 007.
    raw_texts: dict[int, list[str]] = field(default_factory=dict)
    # The string table for non-numeric cells in numeric columns; see cell_matrix.py.
    strings: list[str] = field(default_factory=list)
    # By column, the ascending rows and the `strings` indices of limits read as numbers, as <0.5 is.
    limit_cells: dict[int, tuple[Ints, Ints]] = field(default_factory=dict)
    # The columns whose percentages, such as 18%, were read as fractions.
    percent_columns: tuple[int, ...] = ()
    # The units of each text column whose numbers have several, and the columns without a value.
    mixed_units: dict[int, tuple[str, ...]] = field(default_factory=dict)
    empty_columns: tuple[int, ...] = ()
    # The conversions that the cells have undergone.
    preparation: Preparation = field(default_factory=Preparation)
    # The roles that the file itself specifies, by column index.
    declared_roles: dict[int, RoleWithReason] = field(default_factory=dict)
    # Columns, such as quality flags, that have no role unless an option gives them one.
    technical_columns: frozenset[int] = frozenset()
    # The names for people of the columns that have one, by column index.
    display_names: dict[int, str] = field(default_factory=dict)
    # Whether the file declares which columns are nominal, which restricts role inference.
    has_declared_types: bool = False
    # Whether `declared_roles` is complete, which disables role inference and its notes.
    has_complete_roles: bool = False
    # Whether the declared group column was found from the values alone.
    are_groups_inferred: bool = False
    # The columns after those of `values`, stored separately so that appending copies nothing.
    appended_values: Floats | None = None
    # The rows that inference may use: those that no split column marks as test. None is all rows.
    non_test_mask: BoolArray | None = None
    # The index of the first column that was joined from a labels file.
    first_label_column: int | None = None
    # Each row's id in this file and in the labels file, where "" means that it has no partner.
    sample_pairs: tuple[tuple[str, str], ...] = ()
    sample_weight: Floats | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # Notes, by column index, that apply only if that column is the target.
    class_notes: dict[int, str] = field(default_factory=dict)

    @property
    def n_rows(self) -> int:
        return len(self.values)

    @property
    def n_columns(self) -> int:
        return len(self.column_names)

    @cached_property
    def n_non_test_rows(self) -> int:
        return len(self.get_non_test_values(0))

    @cached_property
    def _name_index(self) -> NameIndex:
        return NameIndex(self.column_names)

    @cached_property
    def columns_by_name(self) -> dict[str, int]:
        return {name: column for column, name in enumerate(self.column_names)}

    @cached_property
    def role_candidate_columns(self) -> list[int]:
        return find_role_candidate_columns(self.column_names)

    def find_column_index(self, name: str, option: str | None = None) -> int:
        """Look up `name` as NameIndex does; raise an InputError for `option` if it is absent."""
        if (column := self._name_index.find_index(name)) is not None:
            return column
        hint = suggest_name(name, self.column_names)
        raise InputError(f"{self.name} has no column named {quote_text(name)}.{hint}", option)

    def get_display_names(self, columns: Ints) -> tuple[str, ...]:
        """Return the display name or "" of each of `columns`, or nothing if none has one."""
        if not self.display_names:
            return ()
        names = tuple(self.display_names.get(column, "") for column in columns.tolist())
        return names if any(names) else ()

    def get_cell_text(self, row: int, column: int) -> str:
        return self.get_column_texts(column, slice(row, row + 1))[0]

    def get_limit_text(self, row: int, column: int) -> str:
        """Return the file's text of a cell in `limit_cells`, such as "<0.5"; "" for any other."""
        if column not in self.limit_cells:
            return ""
        rows, string_indices = self.limit_cells[column]
        index = min(int(rows.searchsorted(row)), len(rows) - 1)
        return self.strings[int(string_indices[index])] if rows[index] == row else ""

    def get_column_texts(self, column: int, rows: slice = slice(None)) -> list[str]:
        """Return the cells of `column` as text. A missing value is the empty string."""
        if column in self.raw_texts:
            return self.raw_texts[column][rows]
        cells = self.get_column_values(column)[rows]
        if (categories := self.categories.get(column)) is None:
            return format_cells(cells, self.strings)
        return ["" if math.isnan(code) else categories[int(code)] for code in cells.tolist()]

    def get_column_values(self, column: int) -> Floats:
        """Return a view of `column` in `values` or `appended_values`, shape (n_rows,)."""
        appended_index = column - self.values.shape[1]
        if self.appended_values is None or appended_index < 0:
            return self.values[:, column]
        return self.appended_values[:, appended_index]

    def get_matrix_containing(self, columns: Ints) -> Floats:
        """Return `values`, or a copy with `appended_values` if `columns` include any of those."""
        if self.appended_values is None or (columns < self.values.shape[1]).all():
            return self.values
        return np.concat([self.values, self.appended_values], axis=1)

    def get_non_test_values(self, column: int) -> Floats:
        values = self.get_column_values(column)
        return values if self.non_test_mask is None else values[self.non_test_mask]

    def get_unique_values(self, column: int, include_test_rows: bool = False) -> Floats:
        """Return the sorted unique numbers or category indices of `column`, without NaN."""
        cells = (
            self.get_column_values(column)
            if include_test_rows
            else self.get_non_test_values(column)
        )
        return np.unique(cells[~np.isnan(cells)])


def convert_dataset_to_table(dataset: Dataset) -> SourceTable:
    """Return the features, then the target, id, group, batch and split columns, with roles."""
    unique_ids = tuple(dict.fromkeys(dataset.sample_ids))
    codes_by_id = {sample_id: code for code, sample_id in enumerate(unique_ids)}
    id_codes = np.array([codes_by_id[sample_id] for sample_id in dataset.sample_ids])
    partition_names = tuple(partition.name.lower() for partition in Partition)
    role_columns = [
        (ColumnRole.CLASS, dataset.target.name, dataset.target.labels, dataset.target.class_names),
        (ColumnRole.ID, "sample", id_codes, unique_ids),
        (ColumnRole.GROUP, dataset.group_column or "group", dataset.groups, dataset.group_names),
        *((ColumnRole.BATCH, batch.name, batch.values, batch.levels) for batch in dataset.batches),
        (ColumnRole.SPLIT, "split", dataset.partitions, partition_names),
    ]
    names, appended_columns = list(dataset.feature_names), []
    categories = dict(dataset.categories)
    declared_roles = dict.fromkeys(
        dataset.covariates, (ColumnRole.COVARIATE, "It is the data set's covariate.")
    )
    for role, name, codes, column_categories in role_columns:
        if codes is not None:
            if column_categories:
                categories[len(names)] = column_categories
            declared_roles[len(names)] = role, f"It is the data set's {role}."
            while name in names:
                name += "_"
            names.append(name)
            appended_columns.append(codes.astype(float))
    appended_positions = dataset.source_columns.max() + np.arange(1, len(appended_columns) + 1)
    return SourceTable(
        name=dataset.name,
        column_names=tuple(names),
        values=dataset.values,
        appended_values=np.column_stack(appended_columns),
        source_columns=np.concat([dataset.source_columns, appended_positions]),
        source_rows=np.arange(1, dataset.n_samples + 1),
        read_metadata=ReadMetadata("Data set", dataset.layout_options),
        display_names={column: name for column, name in enumerate(dataset.display_names) if name},
        categories=categories,
        declared_roles=declared_roles,
        has_declared_types=True,
        has_complete_roles=True,
        are_groups_inferred=dataset.are_groups_inferred,
        sample_weight=dataset.sample_weight,
        preparation=dataset.preparation,
        notes=dataset.notes,
    )
