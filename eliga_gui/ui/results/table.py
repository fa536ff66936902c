"""A sortable, copyable view of a `DisplayTable` that formats only the visible rows."""

from itertools import chain
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelectionModel,
    QModelIndex,
    Qt,
    Signal,
)
from PySide6.QtGui import QAction, QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QHeaderView, QTableView

from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.reporting.csv_encoding import format_csv
from eliga_gui.reporting.display_tables import DisplayTable
from eliga_gui.ui.widgets import ModelIndex, format_tooltip

MAX_MEASURED_ROWS = 50
MAX_COLUMN_WIDTH_PX = 250
ROW_PADDING_PX = 10
COLUMN_PADDING_PX = 22
TITLE_PADDING_PX = 4
_ROOT_INDEX = QModelIndex()
_DISPLAY_ROLE = Qt.ItemDataRole.DisplayRole
_ALIGNMENT_ROLE = Qt.ItemDataRole.TextAlignmentRole
_TOOLTIP_ROLE = Qt.ItemDataRole.ToolTipRole


class _DisplayTableModel(QAbstractTableModel):
    """A model of `table`. `row_order[row]` is the index in `table.rows` of a displayed row."""

    def __init__(self, table: DisplayTable[Any]) -> None:
        super().__init__()
        self.table = table
        self.row_order = list(range(len(table.rows)))
        self._filter_text, self._sort_column, self._is_descending = "", -1, False
        self._alignments = [
            (Qt.AlignmentFlag.AlignRight if column.is_numeric else Qt.AlignmentFlag.AlignLeft)
            | Qt.AlignmentFlag.AlignVCenter
            for column in table.columns
        ]

    def rowCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return len(self.row_order)

    def columnCount(self, parent: ModelIndex = _ROOT_INDEX) -> int:
        return len(self.table.columns)

    def data(self, index: ModelIndex, role: int = _DISPLAY_ROLE) -> object:
        """Return the text, tooltip or alignment of the cell at `index`."""
        if role == _ALIGNMENT_ROLE:
            return self._alignments[index.column()]
        if role not in (_DISPLAY_ROLE, _TOOLTIP_ROLE):
            return None
        row = self.table.rows[self.row_order[index.row()]]
        text = self.table.columns[index.column()].format_cell(row)
        return text if role == _DISPLAY_ROLE else format_tooltip(text)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _DISPLAY_ROLE
    ) -> object:
        """Return the title, tooltip or alignment of the column `section`."""
        if orientation == Qt.Orientation.Vertical:
            return None
        column = self.table.columns[section]
        values_by_role = {
            _DISPLAY_ROLE: column.title,
            _TOOLTIP_ROLE: format_tooltip(column.help),
            _ALIGNMENT_ROLE: self._alignments[section],
        }
        return values_by_role.get(role)  # type: ignore[call-overload]

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Sort stably by `column`; -1 restores the order of `table.rows`."""
        self._sort_column, self._is_descending = column, order == Qt.SortOrder.DescendingOrder
        self._update_row_order()

    def set_filter(self, text: str) -> None:
        self._filter_text = text.strip().casefold()
        self._update_row_order()

    def _update_row_order(self) -> None:
        """Apply the filter, then the sort order."""
        rows, columns, text = self.table.rows, self.table.columns, self._filter_text
        self.beginResetModel()
        self.row_order = list(range(len(rows)))
        if text:
            names = (columns[0].format_cell(row).casefold() for row in rows)
            self.row_order = [index for index, name in enumerate(names) if text in name]
        if self._sort_column >= 0:
            get_sort_key = columns[self._sort_column].get_sort_key
            self.row_order.sort(key=lambda i: get_sort_key(rows[i]), reverse=self._is_descending)
        self.endResetModel()


class ResultTableView(QTableView):
    """A read-only view of `table` with row selection, sorting and copying."""

    # Both signals carry an index into `table.rows`, independent of the sort order.
    current_row_changed = Signal(int)
    row_activated = Signal(int)

    def __init__(self, table: DisplayTable[Any], accessible_name: str) -> None:
        super().__init__()
        self._model = _DisplayTableModel(table)
        self.setModel(self._model)
        self.setAccessibleName(accessible_name)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setAlternatingRowColors(True)
        self.setShowGrid(False)
        self.setStyleSheet("QTableView::item, QHeaderView::section { padding: 1px 6px; }")
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + ROW_PADDING_PX)
        header = self.horizontalHeader()
        # With a shared selection model, painting the header would query every selected row.
        header.setSelectionModel(QItemSelectionModel(self._model, self))
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.setSortIndicatorClearable(True)
        header.setStretchLastSection(not table.columns[-1].is_numeric)
        self.setSortingEnabled(True)
        self._resize_columns(header)
        self.selectionModel().currentRowChanged.connect(self._on_current_row_changed)
        self.activated.connect(
            lambda index: self.row_activated.emit(self._model.row_order[index.row()])
        )
        copy_action = QAction("Copy", self)
        copy_action.setShortcut(QKeySequence.StandardKey.Copy)
        copy_action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy_action.triggered.connect(self.copy_to_clipboard)
        self.addAction(copy_action)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def set_filter(self, text: str) -> None:
        """Show only the rows whose first cell contains `text`, in any letter case."""
        self._model.set_filter(text)

    def wrap_text_columns(self) -> None:
        """Stretch and wrap the text columns after the first. For few, unsorted rows."""
        self.setSortingEnabled(False)
        self.setWordWrap(True)
        self.verticalHeader().setMinimumSectionSize(self.verticalHeader().defaultSectionSize())
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerPixel)
        for index, column in enumerate(self._model.table.columns):
            if index and not column.is_numeric:
                self.horizontalHeader().setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self.copy_to_clipboard()
        else:
            super().keyPressEvent(event)

    def copy_to_clipboard(self) -> None:
        """Copy the header and the selected rows, or all rows if none is selected, as TSV."""
        selection_ranges = self.selectionModel().selection().toList()
        selected_rows = sorted(
            {
                row
                for selection_range in selection_ranges
                for row in range(selection_range.top(), selection_range.bottom() + 1)
            }
        )
        table, row_order = self._model.table, self._model.row_order
        rows = [table.rows[row_order[row]] for row in selected_rows or range(len(row_order))]
        header = [column.title.replace("\n", " ") for column in table.columns]
        spawn_task(_copy_rows(header, table, rows))

    def _on_current_row_changed(self, index: QModelIndex) -> None:
        if index.isValid():
            self.current_row_changed.emit(self._model.row_order[index.row()])

    def _resize_columns(self, header: QHeaderView) -> None:
        """Size each column to its title and its first `MAX_MEASURED_ROWS` cells."""
        table, measure_width = self._model.table, self.fontMetrics().horizontalAdvance
        for index, column in enumerate(table.columns):
            cell_width = max(
                (measure_width(column.format_cell(row)) for row in table.rows[:MAX_MEASURED_ROWS]),
                default=0,
            )
            title_width = max(map(measure_width, column.title.splitlines())) + TITLE_PADDING_PX
            header.resizeSection(
                index, min(max(cell_width, title_width) + COLUMN_PADDING_PX, MAX_COLUMN_WIDTH_PX)
            )


async def _copy_rows(header: list[str], table: DisplayTable[Any], rows: list[Any]) -> None:
    """Format `header` and `rows` of `table` as TSV in a worker thread, and set the clipboard."""
    # Spreadsheets parse the ASCII hyphen-minus in a number, but not U+2212.
    cells = (
        [
            column.format_cell(row).replace("−", "-")
            if column.is_numeric
            else column.format_cell(row)
            for column in table.columns
        ]
        for row in rows
    )
    text = await run_in_thread(format_csv, chain([header], cells), "excel-tab")
    QGuiApplication.clipboard().setText(text)
