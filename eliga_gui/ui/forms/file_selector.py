"""A selector for an optional input file, such as the labels file or the test file."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QHBoxLayout, QWidget

from eliga_gui.app.tasks import spawn_task
from eliga_gui.ui.dialogs import ask_open_path
from eliga_gui.ui.widgets import ElidedLabel, format_tooltip, make_button, make_link_button

_TABLE_SUFFIXES = "csv tsv txt tab arff xlsx xlsm xls ods gct cls sav zsav dta gz"
TABLE_PATTERNS = " ".join(f"*.{suffix}" for suffix in _TABLE_SUFFIXES.split())
TABLE_FILTERS = f"Tables ({TABLE_PATTERNS});;All files (*)"


class FileSelector(QWidget):
    """Calls `on_path_changed` with the selected path, or with "" when the file is removed."""

    def __init__(self, title: str, on_path_changed: Callable[[str], object]) -> None:
        super().__init__()
        self._title, self._on_path_changed = title, on_path_changed
        self._name_label = ElidedLabel()
        self.choose_button = make_button("Choose…", lambda: spawn_task(self.prompt_for_file()))
        self.choose_button.setAccessibleName(f"Choose the {title}")
        self._remove_button = make_link_button("Remove", lambda: on_path_changed(""))
        self._remove_button.setAccessibleName(f"Remove the {title}")
        self.setFocusProxy(self.choose_button)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.choose_button)
        layout.addWidget(self._name_label, 1)
        layout.addWidget(self._remove_button)

    def set_path(self, path: str | None) -> None:
        self._name_label.setText(Path(path).name if path else "")
        self._name_label.setToolTip(format_tooltip(path or ""))
        self._remove_button.setVisible(bool(path))

    async def prompt_for_file(self) -> None:
        if path := await ask_open_path(self, f"Open the {self._title}", TABLE_FILTERS):
            self._on_path_changed(str(path))
