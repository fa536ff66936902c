"""The column roles that the options name."""

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import quote_text
from eliga_gui.io.options import ReadOptions
from eliga_gui.io.table import ColumnRole, RoleWithReason, SourceTable

# The field of ReadOptions that names the column of each role.
ROLE_OPTIONS = {
    ColumnRole.CLASS: "target",
    ColumnRole.SPLIT: "split_column",
    ColumnRole.GROUP: "group",
    ColumnRole.ID: "sample_id",
}
# The same for the roles that several columns can have.
LIST_ROLE_OPTIONS = {ColumnRole.BATCH: "batch", ColumnRole.COVARIATE: "covariates"}
EXPLICIT_REASON = "You chose this."


def find_explicit_roles(
    table: SourceTable, options: ReadOptions
) -> tuple[dict[ColumnRole, int], dict[int, RoleWithReason]]:
    """Return the column of each role of ROLE_OPTIONS that is named, and each named non-feature."""
    selected = _find_explicit_columns(table, options)
    roles = {
        table.find_column_index(name, "ignore"): (ColumnRole.IGNORED, EXPLICIT_REASON)
        for name in options.ignore
    }
    # Reversed, so that a column that is both the group and the id has the role GROUP.
    for role, column in reversed(selected.items()):
        roles[column] = role, EXPLICIT_REASON
    return selected, roles | _find_explicit_column_lists(table, options, selected)


def _find_explicit_columns(table: SourceTable, options: ReadOptions) -> dict[ColumnRole, int]:
    """Return the column of each role that `options` name. Only group and id may share one."""
    columns: dict[ColumnRole, int] = {}
    for role, option in ROLE_OPTIONS.items():
        if name := getattr(options, option):
            column = table.find_column_index(name, option)
            for other_role, other_column in columns.items():
                can_share_column = (other_role, role) == (ColumnRole.GROUP, ColumnRole.ID)
                if other_column == column and not can_share_column:
                    raise InputError(
                        f"The column {quote_text(name)} cannot be both the {other_role} "
                        f"and the {role}.",
                        option,
                    )
            columns[role] = column
    return columns


def _find_explicit_column_lists(
    table: SourceTable, options: ReadOptions, selected: dict[ColumnRole, int]
) -> dict[int, RoleWithReason]:
    """Return the batches and covariates that `options` name. None may have another role."""
    used_roles = {column: role for role, column in selected.items()}
    roles = {}
    for role, option in LIST_ROLE_OPTIONS.items():
        for name in filter(None, getattr(options, option) or ()):
            column = table.find_column_index(name, option)
            if (other_role := used_roles.setdefault(column, role)) is not role:
                raise InputError(
                    f"The column {quote_text(name)} cannot be both the {other_role} and a {role}.",
                    option,
                )
            roles[column] = role, EXPLICIT_REASON
    return roles
