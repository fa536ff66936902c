"""The stages from an input file to a dataset, and their results."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from eliga_gui.core.errors import InputError
from eliga_gui.data.dataset import Dataset, Partition
from eliga_gui.io.assembly import PARTITION_FILE_OPTIONS
from eliga_gui.io.cell_matrix import ProgressCallback, scale_progress
from eliga_gui.io.column_names import PARTITIONS_BY_NAME
from eliga_gui.io.examples import EXAMPLE_PREFIX, EXAMPLES
from eliga_gui.io.loading import build_dataset, read_table
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.roles import RoleAssignment, assign_roles
from eliga_gui.io.table import ColumnRole, SourceTable, convert_dataset_to_table
from eliga_gui.reporting.artefacts import count_missing_values

# The fraction of a load that parsing accounts for. Building the dataset is the remainder.
_PARSING_PROGRESS = 0.9
MAX_COLUMN_CHOICES = 200
# Sample annotations are usually among this many first or last columns of a wide table.
_N_EDGE_COLUMNS = 8


@dataclass(frozen=True)
class LoadState:
    """The result of each loading stage. After an `error`, the later stages are None."""

    # None if the data come from a project.
    path: str | None = None
    options: ReadOptions = field(default_factory=ReadOptions)
    table: SourceTable | None = None
    roles: RoleAssignment | None = None
    dataset: Dataset | None = None
    # The cells of `dataset` that are empty, and those marked as beyond the measuring range.
    n_missing_values: int = 0
    n_censored_values: int = 0
    error: InputError | None = None
    # The partitions that occur in each candidate split column, by column index.
    partitions_by_column: dict[int, set[Partition]] = field(default_factory=dict)

    @property
    def display_name(self) -> str:
        """The example's title, the file's name, or the name of the project's dataset."""
        if self.path is None:
            return self.table.name if self.table else ""
        example = EXAMPLES.get(self.path.removeprefix(EXAMPLE_PREFIX)) if self.is_example else None
        return example.title if example else Path(self.path).name

    @property
    def is_example(self) -> bool:
        return self.path is not None and self.path.startswith(EXAMPLE_PREFIX)

    def get_role_column(self, role: ColumnRole) -> int | None:
        """Return the index of the column that has `role`, or None."""
        if (roles := self.roles) is None:
            return None
        return {
            ColumnRole.CLASS: roles.target,
            ColumnRole.ID: roles.sample_id,
            ColumnRole.GROUP: roles.group,
            ColumnRole.SPLIT: roles.split,
        }[role]

    def get_role_columns(self, role: ColumnRole) -> tuple[int, ...]:
        """Return the indices of the columns that have `role`, a key of `LIST_ROLE_OPTIONS`."""
        if self.roles is None:
            return ()
        return self.roles.batches if role is ColumnRole.BATCH else self.roles.covariates

    def list_annotation_columns(self) -> list[int]:
        """Return up to `MAX_COLUMN_CHOICES` columns that may describe samples, likeliest first."""
        if (table := self.table) is None:
            return []
        roles, all_columns = self.roles, range(table.n_columns)
        candidates = (*roles.target_candidates, *roles.non_features) if roles else ()
        other_columns: Sequence[int] = all_columns
        if table.n_columns > MAX_COLUMN_CHOICES:
            other_columns = (*all_columns[:_N_EDGE_COLUMNS], *all_columns[-_N_EDGE_COLUMNS:])
        categorical_columns = islice(table.categories, MAX_COLUMN_CHOICES)
        columns = dict.fromkeys([*candidates, *categorical_columns, *other_columns])
        return list(columns)[:MAX_COLUMN_CHOICES]

    def get_column_partitions(self, column: int | None) -> set[Partition]:
        return set() if column is None else self.partitions_by_column.get(column, set())


def read_source(request: LoadState, progress: ProgressCallback) -> LoadState:
    """Run the loading stages that `request` lacks. Store an `InputError` in the result."""
    path, options, table = request.path, request.options, request.table
    roles = None
    try:
        if table is None:
            assert path is not None
            table = read_table(path, options, scale_progress(progress, 0, _PARSING_PROGRESS))
            progress = scale_progress(progress, _PARSING_PROGRESS, 1)
        roles = assign_roles(table, options)
        dataset = build_dataset(table, options, progress)
    except InputError as error:
        return LoadState(
            path,
            options,
            table,
            roles,
            error=error,
            partitions_by_column=_find_column_partitions(table),
        )
    return LoadState(
        path,
        options,
        table,
        roles,
        dataset,
        *_count_missing_values(dataset),
        partitions_by_column=_find_column_partitions(table),
    )


def make_stored_state(dataset: Dataset, original_options: ReadOptions) -> LoadState:
    """Return the state for a project's `dataset`, which was read with `original_options`."""
    table, options = convert_dataset_to_table(dataset), ReadOptions()
    # The source file may have had an unrelated column named "split".
    has_partition_files = any(
        getattr(original_options, option) for option in PARTITION_FILE_OPTIONS
    )
    name = (not has_partition_files and original_options.split_column) or "given split"
    if dataset.partitions is not None and name not in table.column_names:
        table = replace(table, column_names=(*table.column_names[:-1], name))
    return LoadState(
        None,
        options,
        table,
        assign_roles(table, options),
        dataset,
        *_count_missing_values(dataset),
        partitions_by_column=_find_column_partitions(table),
    )


def _count_missing_values(dataset: Dataset) -> tuple[int, int]:
    """Return the numbers of empty and of censored cells."""
    counts = count_missing_values(dataset)
    return counts.n_empty, counts.n_censored


def _find_column_partitions(table: SourceTable | None) -> dict[int, set[Partition]]:
    """Return the partitions in each column of `table` whose levels are all partition names."""
    if table is None:
        return {}
    return {
        column: {
            PARTITIONS_BY_NAME[levels[int(code)].casefold()]
            for code in table.get_unique_values(column, include_test_rows=True)
        }
        for column, levels in table.categories.items()
        if all(level.casefold() in PARTITIONS_BY_NAME for level in levels)
    }
