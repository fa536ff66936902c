"""The controls that pick another size of the final subset."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from eliga_gui.app.overview import ResultOverview, SizeChoice
from eliga_gui.ui.widgets import ValueComboBox, format_tooltip, make_button, make_label

SIZE_TITLE_LENGTH = 22


class SizeSelector(QWidget):
    """Lists each size with its tested score. Hidden if there are fewer than two."""

    # Emitted with a subset size.
    size_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[SizeChoice] = []
        self._shortcut: SizeChoice | None = None
        self.combo_box = ValueComboBox(self.size_picked.emit)
        self.combo_box.setMinimumContentsLength(SIZE_TITLE_LENGTH)
        self.combo_box.setAccessibleName("List size")
        self.shortcut_button = make_button("", self._pick_shortcut)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 2)
        layout.addWidget(make_label("List size", word_wrap=False))
        layout.addWidget(self.combo_box)
        layout.addWidget(self.shortcut_button)

    def show_overview(self, overview: ResultOverview) -> None:
        """Show the sizes of `overview`, and the button of its shortcut if it has one."""
        if overview.size_choices != self._choices:
            self._choices = choices = overview.size_choices
            self.combo_box.set_choices((choice.title, choice.size) for choice in choices)
            for index, choice in enumerate(choices):
                tooltip = format_tooltip(choice.help.capitalize())
                self.combo_box.setItemData(index, tooltip, Qt.ItemDataRole.ToolTipRole)
        self.combo_box.set_value(overview.size)
        self._shortcut = shortcut = overview.size_shortcut
        self.shortcut_button.setVisible(shortcut is not None)
        if shortcut is not None:
            self.shortcut_button.setText(shortcut.title)
            self.shortcut_button.setToolTip(format_tooltip(shortcut.help))
            self.shortcut_button.setAccessibleDescription(shortcut.help)
        self.setVisible(len(self._choices) > 1)

    def _pick_shortcut(self) -> None:
        if self._shortcut is not None:
            self.size_picked.emit(self._shortcut.size)
