"""The table preview, whose column headers show and change the columns' roles."""

import numpy as np
from PySide6.QtCore import (
    QPoint,
    QRect,
    QSize,
    Qt,
    Signal,
)
from PySide6.QtGui import QActionGroup, QColor, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QMenu,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.load_state import LoadState
from eliga_gui.io.table import ColumnRole
from eliga_gui.ui.data.preview_model import ROLE_TITLES, PreviewModel
from eliga_gui.ui.plots.colors import get_series_color
from eliga_gui.ui.theme import get_theme_colors
from eliga_gui.ui.widgets import ModelIndex, compute_text_width

# The menu titles of roles whose first letter is that of another role.
_ROLE_MNEMONICS = {ColumnRole.ID: "Sample i&d", ColumnRole.COVARIATE: "Co&variate"}
_ROLE_COLOR_INDICES = {
    ColumnRole.CLASS: 1,
    ColumnRole.ID: 4,
    ColumnRole.GROUP: 2,
    ColumnRole.SPLIT: 3,
    ColumnRole.BATCH: 5,
    ColumnRole.COVARIATE: 6,
}
COLUMN_WIDTH_CHARACTERS = 16
# Longer text is truncated before it is measured for eliding.
MAX_CELL_CHARACTERS = 200
CELL_PADDING_PX = 8
ROW_PADDING_PX = 8
HEADER_PADDING_PX = 14
HEADER_TEXT_INSET_PX = 4
CELL_ROLE_OPACITY = 0.1
HEADER_ROLE_OPACITY = 0.3
SELECTION_OPACITY = 0.3


def _get_role_background(role: ColumnRole, opacity: float) -> QColor:
    """Return the color of `role`, blended over the theme's base color with `opacity`."""
    theme = get_theme_colors()
    if role is ColumnRole.FEATURE:
        return QColor(theme.base)
    if role is ColumnRole.IGNORED:
        return QColor(theme.blend_with_base(theme.muted, opacity / 2))
    return QColor(
        theme.blend_with_base(get_series_color(_ROLE_COLOR_INDICES[role]).name(), opacity)
    )


def _draw_text(
    painter: QPainter, rect: QRect, text: str, text_color: str, *, align_right: bool = False
) -> None:
    """Draw `text` in `rect` as one padded, elided, vertically centered line."""
    rect = rect.adjusted(CELL_PADDING_PX, 0, -CELL_PADDING_PX, 0)
    elided_text = painter.fontMetrics().elidedText(
        text[:MAX_CELL_CHARACTERS], Qt.TextElideMode.ElideRight, rect.width()
    )
    alignment = Qt.AlignmentFlag.AlignRight if align_right else Qt.AlignmentFlag.AlignLeft
    painter.setPen(QColor(text_color))
    painter.drawText(
        rect, alignment | Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine, elided_text
    )


class _PreviewCellDelegate(QStyledItemDelegate):
    """Paints a cell with one call into Python; the default delegate makes seven."""

    def __init__(self, model: PreviewModel) -> None:
        super().__init__(model)
        self._model = model
        self.apply_theme()

    def apply_theme(self) -> None:
        self._theme = get_theme_colors()
        self._censored_background = QColor(self._theme.blend_with_base(self._theme.success))
        self._role_backgrounds = {
            role: _get_role_background(role, CELL_ROLE_OPACITY) for role in ColumnRole
        }

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: ModelIndex) -> None:
        """Paint the cell at `index` on its role's background; a missing value is a dash."""
        model, theme, rect = self._model, self._theme, option.rect
        role = model.get_column_role(index.column())
        column = int(model.column_order[index.column()])
        text = model.get_cell_text(index.row(), column)
        text_color = theme.text if text and role is not ColumnRole.IGNORED else theme.muted
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(rect, QColor(theme.blend_with_base(theme.accent, SELECTION_OPACITY)))
        elif model.get_censoring_note(index.row(), column):
            painter.fillRect(rect, self._censored_background)
        elif role is not ColumnRole.FEATURE:
            painter.fillRect(rect, self._role_backgrounds[role])
        is_numeric = column not in model.table.categories
        _draw_text(painter, rect, text or "–", text_color, align_right=is_numeric)


class _RoleHeaderView(QHeaderView):
    """A two-line header that shows each column's name above its role."""

    def __init__(self, model: PreviewModel) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self._model = model
        self.setSectionsClickable(True)
        self.setDefaultSectionSize(compute_text_width(self, COLUMN_WIDTH_CHARACTERS))
        self.setCursor(Qt.CursorShape.PointingHandCursor)

    def sizeHint(self) -> QSize:
        return QSize(0, self.fontMetrics().height() * 2 + HEADER_PADDING_PX)

    def paintSection(self, painter: QPainter, rect: QRect, section: int) -> None:
        """Paint the name and role of the column at `section`."""
        theme, role = get_theme_colors(), self._model.get_column_role(section)
        painter.fillRect(
            rect,
            QColor(theme.window)
            if role is ColumnRole.FEATURE
            else _get_role_background(role, HEADER_ROLE_OPACITY),
        )
        painter.setPen(QColor(theme.border))
        painter.drawPolyline([rect.topRight(), rect.bottomRight(), rect.bottomLeft()])
        font, half_height = self.font(), rect.height() // 2
        painter.setFont(font)
        text_color = theme.muted if role in (ColumnRole.FEATURE, ColumnRole.IGNORED) else theme.text
        _draw_text(
            painter,
            rect.adjusted(0, half_height, 0, -HEADER_TEXT_INSET_PX),
            f"{self._model.get_role_title(section)} ▾",
            text_color,
        )
        font.setBold(True)
        painter.setFont(font)
        name = self._model.table.column_names[self._model.column_order[section]]
        _draw_text(
            painter, rect.adjusted(0, HEADER_TEXT_INSET_PX, 0, -half_height), name, theme.text
        )


class PreviewTableView(QTableView):
    """The preview, with a menu on each column header that changes the column's role."""

    # Emitted with the name of a column by which to color the quality chart.
    chart_requested = Signal(str)

    def __init__(self, source: DataSource) -> None:
        super().__init__()
        self._source = source
        self.preview_model = PreviewModel()
        self._cell_delegate = _PreviewCellDelegate(self.preview_model)
        self.setHorizontalHeader(_RoleHeaderView(self.preview_model))
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + ROW_PADDING_PX)
        self.verticalHeader().setSectionsClickable(False)
        self.verticalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setModel(self.preview_model)
        self.setItemDelegate(self._cell_delegate)
        self.setObjectName("preview")
        self.setAccessibleName("Preview of the table")
        self.setAccessibleDescription("Press Enter to change the role of a column.")
        # Selecting a whole column would iterate over every row.
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setCornerButtonEnabled(False)
        self.setTabKeyNavigation(False)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.customContextMenuRequested.connect(self._show_current_role_menu)
        self.horizontalHeader().sectionClicked.connect(self.show_role_menu)
        self.role_menu = QMenu(self)

    def show_table(self, loaded: LoadState) -> None:
        """Show `loaded`, scrolling to the first cell if its table is a different one."""
        if loaded.table is not self.preview_model.loaded_data.table:
            self.horizontalScrollBar().setValue(0)
            self.verticalScrollBar().setValue(0)
        self.preview_model.set_loaded_data(loaded)
        self.viewport().update()
        self.horizontalHeader().viewport().update()

    def scroll_to_column(self, column: int) -> None:
        """Scroll to and focus the column with the source table index `column`."""
        section = int(np.flatnonzero(self.preview_model.column_order == column)[0])
        index = self.preview_model.index(max(self.rowAt(0), 0), section)
        self.setCurrentIndex(index)
        self.horizontalScrollBar().setValue(section - 1)
        self.setFocus()

    def show_role_menu(self, section: int) -> None:
        """Open the menu that sets the role of the column at `section`."""
        column, menu = int(self.preview_model.column_order[section]), self.role_menu
        menu.clear()
        group = QActionGroup(menu)
        for role, title in ROLE_TITLES.items():
            action = group.addAction(menu.addAction(_ROLE_MNEMONICS.get(role, f"&{title}")))
            action.setCheckable(True)
            action.setChecked(role is self.preview_model.get_column_role(section))
            action.triggered.connect(lambda _=False, role=role: self._source.set_role(column, role))
        menu.addSeparator()
        name = self.preview_model.table.column_names[column]
        menu.addAction("Show in the &Quality View", lambda: self.chart_requested.emit(name))
        menu.popup(self.viewport().mapToGlobal(QPoint(self.columnViewportPosition(section), 0)))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Space):
            self._show_current_role_menu()
        else:
            super().keyPressEvent(event)

    def keyboardSearch(self, text: str) -> None:
        """Disable type-ahead search, which would format every row of the column."""

    def paintEvent(self, event: QPaintEvent) -> None:
        self._cell_delegate.apply_theme()
        super().paintEvent(event)

    def _show_current_role_menu(self) -> None:
        if self.currentIndex().isValid():
            self.show_role_menu(self.currentIndex().column())
