"""The model of the table preview. Only visible cells are formatted as text."""

import numpy as np
from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    Qt,
)

from eliga_gui.app.load_state import LoadState
from eliga_gui.data.censoring import is_above_detection, is_below_detection
from eliga_gui.io.table import ColumnRole, SourceTable
from eliga_gui.ui.widgets import ModelIndex, format_tooltip

ROLE_TITLES = {
    ColumnRole.FEATURE: "Feature",
    ColumnRole.CLASS: "Class",
    ColumnRole.ID: "Sample id",
    ColumnRole.GROUP: "Group",
    ColumnRole.BATCH: "Batch",
    ColumnRole.COVARIATE: "Covariate",
    ColumnRole.SPLIT: "Split",
    ColumnRole.IGNORED: "Ignored",
}
# Maximum number of non-feature columns that are moved to the left of the preview.
MAX_LEADING_COLUMNS = 12
MAX_TOOLTIP_CHARACTERS = 500
_ROOT_INDEX = QModelIndex()


class PreviewModel(QAbstractTableModel):
    """A read-only model of a `SourceTable`. `column_order[section]` is a source column index."""

    def __init__(self) -> None:
        super().__init__()
        self.loaded_data = LoadState()
        self.column_order = np.empty(0, np.int64)
        self._row_count = 0

    def set_loaded_data(self, loaded: LoadState) -> None:
        """Show `loaded`. `column_order` changes only if `loaded.table` is a different table."""
        if loaded.table is self.loaded_data.table:
            self.loaded_data = loaded
            return
        self.beginResetModel()
        self.loaded_data = loaded
        leading_columns = _list_leading_columns(loaded)
        all_columns = np.arange(loaded.table.n_columns if loaded.table else 0)
        self.column_order = np.concat(
            [np.array(leading_columns, np.int64), np.delete(all_columns, leading_columns)]
        )
        self._row_count = loaded.table.n_rows if loaded.table else 0
        self.endResetModel()

    @property
    def table(self) -> SourceTable:
        assert self.loaded_data.table is not None
        return self.loaded_data.table

    def get_column_role(self, section: int) -> ColumnRole:
        roles = self.loaded_data.roles
        return roles.get_role(int(self.column_order[section])) if roles else ColumnRole.FEATURE

    def get_role_title(self, section: int) -> str:
        """Return the title of the role at `section`; a column can be both id and group."""
        roles, column = self.loaded_data.roles, self.column_order[section]
        if roles and roles.sample_id == roles.group == column:
            return "Id and group"
        return ROLE_TITLES[self.get_column_role(section)]

    def get_cell_text(self, row: int, column: int) -> str:
        """Return the text of a cell, by source `column` index. A limit keeps its sign."""
        return self.table.get_limit_text(row, column) or self.table.get_cell_text(row, column)

    def get_censoring_note(self, row: int, column: int) -> str:
        """Return the side of a censored cell, by source `column` index; "" for any other cell."""
        cell = self.table.get_column_values(column)[row : row + 1]
        if self.table.get_limit_text(row, column):
            return f"Beyond the measuring range: it counts as {cell[0]:g}."
        if is_below_detection(cell)[0]:
            return "Below the detection limit: it counts as low."
        return (
            "Above the measuring range: it counts as high." if is_above_detection(cell)[0] else ""
        )

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return self._row_count

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return len(self.column_order)

    def data(self, index: ModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        """Return the display text or tooltip of the cell at `index`."""
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        column = int(self.column_order[index.column()])
        text = self.get_cell_text(index.row(), column)
        if role == Qt.ItemDataRole.ToolTipRole:
            note = self.get_censoring_note(index.row(), column)
            return format_tooltip(f"{text[:MAX_TOOLTIP_CHARACTERS] or 'Missing'}\n{note}".strip())
        return text

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Qt.ItemDataRole.DisplayRole
    ) -> str | None:
        """Return the row number, or the name, tooltip or accessible text of a column."""
        if orientation == Qt.Orientation.Vertical:
            return str(section + 1) if role == Qt.ItemDataRole.DisplayRole else None
        if not 0 <= section < len(self.column_order):
            return None
        column = int(self.column_order[section])
        name, title = self.table.column_names[column], self.get_role_title(section)
        if role == Qt.ItemDataRole.ToolTipRole:
            reason = self.loaded_data.roles.get_reason(column) if self.loaded_data.roles else ""
            return format_tooltip(f"{name}\n{title}. {reason}\nClick to change its role.")
        if role == Qt.ItemDataRole.AccessibleTextRole:
            return f"{name}, {title}"
        return name if role == Qt.ItemDataRole.DisplayRole else None


def _list_leading_columns(loaded: LoadState) -> list[int]:
    """Return the indices of the columns to display first: role columns, then non-features."""
    if (roles := loaded.roles) is None:
        return []
    target_candidates = roles.target_candidates if roles.target is None else ()
    columns = (
        roles.sample_id,
        roles.target,
        roles.group,
        *roles.batches,
        *roles.covariates,
        roles.split,
        *target_candidates,
        *roles.non_features,
    )
    return [column for column in dict.fromkeys(columns) if column is not None][:MAX_LEADING_COLUMNS]
