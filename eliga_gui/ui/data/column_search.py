"""A search box that finds a column by a substring of its name."""

from collections.abc import Callable, Sequence
from itertools import islice

from PySide6.QtCore import QStringListModel
from PySide6.QtWidgets import QCompleter, QLineEdit

from eliga_gui.app.latest_task import LatestTaskRunner
from eliga_gui.app.tasks import run_in_thread
from eliga_gui.ui.widgets import set_style_property

MAX_MATCHES = 50


class ColumnSearchBox(QLineEdit):
    """Passes the index of the selected column to `on_column_selected`.

    Matching runs in a worker thread, because `QCompleter` would filter up to a million names on the
    GUI thread.
    """

    def __init__(self, on_column_selected: Callable[[int], None]) -> None:
        super().__init__()
        self.column_names: Sequence[str] = ()
        self._on_column_selected = on_column_selected
        self._matches: dict[str, int] = {}
        self._search_task = LatestTaskRunner()
        self.setPlaceholderText("Find a column")
        self.setAccessibleName("Find a column by name")
        self.setClearButtonEnabled(True)
        self._completion_model = QStringListModel(self)
        self._completer = QCompleter(self._completion_model, self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setWidget(self)
        self._completer.activated.connect(lambda name: on_column_selected(self._matches[name]))
        self.textEdited.connect(
            lambda: self._search_task.start_task(self._search_columns(select_best_match=False))
        )
        self.returnPressed.connect(self._select_best_match)

    def reset_search(self) -> None:
        self._search_task.cancel_task()
        self.clear()
        set_style_property(self, "problem", False)

    def _select_best_match(self) -> None:
        popup = self._completer.popup()
        if not (popup and popup.isVisible() and popup.selectionModel().hasSelection()):
            self._search_task.start_task(self._search_columns(select_best_match=True))

    async def _search_columns(self, *, select_best_match: bool) -> None:
        """Match the text; select the first match if `select_best_match`, else list all matches."""
        text = self.text().strip()
        self._matches = (
            await run_in_thread(_find_matching_columns, self.column_names, text) if text else {}
        )
        set_style_property(self, "problem", bool(text) and not self._matches)
        self._completion_model.setStringList([] if select_best_match else list(self._matches))
        self._completer.complete()
        if select_best_match and self._matches:
            self._on_column_selected(next(iter(self._matches.values())))


def _find_matching_columns(names: Sequence[str], text: str) -> dict[str, int]:
    """Map the first `MAX_MATCHES` names that contain `text` to their column indices.

    Matching is case-insensitive, and exact matches come first.
    """
    query = text.casefold()
    indices = [index for index, name in enumerate(names) if query in name.casefold()]
    indices.sort(key=lambda index: len(names[index]) != len(text))
    return {names[index]: index for index in islice(indices, MAX_MATCHES)}
