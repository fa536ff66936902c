"""The row of key figures, each with its interval, and the selector of the positive class."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from eliga_gui.app.overview import ResultOverview
from eliga_gui.reporting.performance_tables import KeyFigure
from eliga_gui.study.options import ReportingOptions
from eliga_gui.ui.widgets import (
    ValueComboBox,
    clear_layout,
    format_tooltip,
    make_heading,
    make_label,
    truncate_text,
)

COLUMN_SPACING_PX = 22
MAX_TITLE_LENGTH = 24
CLASS_NAME_LENGTH = 10


class KeyFigureTile(QWidget):
    """The title, estimate and 95% interval of `figure`, with its explanation as a tooltip."""

    def __init__(self, figure: KeyFigure) -> None:
        super().__init__()
        self.figure = figure
        description = f"{figure.title} {figure.value_text}, 95% interval {figure.interval_text}."
        self.setAccessibleName(description)
        self.setAccessibleDescription(figure.help)
        self.setToolTip(format_tooltip(f"{description}\n{figure.help}"))
        value_label = make_heading(figure.value_text, 1)
        value_label.setWordWrap(False)
        _stack_widgets(
            self,
            make_label(truncate_text(figure.title, MAX_TITLE_LENGTH), word_wrap=False),
            value_label,
            make_label(figure.interval_text, is_muted=True, word_wrap=False),
        )


class KeyFiguresPanel(QWidget):
    """Shows the key figures of an overview as `tiles`, which are keyed by `KeyFigure.key`."""

    # Emitted with a class name.
    positive_class_picked = Signal(str)

    def __init__(self) -> None:
        super().__init__()
        self.tiles: dict[str, KeyFigureTile] = {}
        declaration = ReportingOptions.get_declarations()["positive_class"]
        self.class_combo_box = ValueComboBox(self.positive_class_picked.emit)
        self.class_combo_box.setAccessibleName(declaration.title)
        self.class_combo_box.setMinimumContentsLength(CLASS_NAME_LENGTH)
        self.guess_label = make_label(is_muted=True, word_wrap=False)
        class_column = QWidget()
        class_column.setToolTip(format_tooltip(declaration.help))
        title_label = make_label(declaration.title, word_wrap=False)
        _stack_widgets(class_column, title_label, self.class_combo_box, self.guess_label)
        self._class_names: tuple[str, ...] = ()
        self._tile_layout, layout = QHBoxLayout(), QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(COLUMN_SPACING_PX)
        layout.addLayout(self._tile_layout)
        layout.addWidget(class_column)

    def show_overview(self, overview: ResultOverview) -> None:
        """Replace the tiles, and select the positive class of `overview`."""
        clear_layout(self._tile_layout)
        self.tiles = {figure.key: KeyFigureTile(figure) for figure in overview.key_figures}
        for tile in self.tiles.values():
            self._tile_layout.addWidget(tile)
        if overview.class_names != self._class_names:
            self._class_names = overview.class_names
            self.class_combo_box.set_choices((name, name) for name in overview.class_names)
        self.class_combo_box.set_value(overview.positive_class)
        self.guess_label.setText("guessed" if overview.is_positive_class_guessed else "")


def _stack_widgets(parent: QWidget, *widgets: QWidget) -> None:
    """Lay out `widgets` in one column of `parent`, without margins."""
    layout = QVBoxLayout(parent)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(0)
    for widget in widgets:
        layout.addWidget(widget, 1, Qt.AlignmentFlag.AlignVCenter)
