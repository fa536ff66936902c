"""The menu bar and its shortcuts."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QActionGroup, QDesktopServices, QKeySequence
from PySide6.QtWidgets import QMenu, QMenuBar

from eliga_gui.app.search_controller import SearchPhase
from eliga_gui.app.session import Session
from eliga_gui.app.steps import WorkflowStep
from eliga_gui.app.tasks import spawn_task
from eliga_gui.core.directories import get_state_directory
from eliga_gui.io.examples import EXAMPLE_PREFIX, EXAMPLES
from eliga_gui.ui.shell.help import HELP_TOPICS, show_about_dialog
from eliga_gui.ui.shell.preferences import QtPreferences
from eliga_gui.ui.theme import THEMES, apply_theme
from eliga_gui.ui.widgets import escape_mnemonics

StandardKey = QKeySequence.StandardKey


class WindowCommands(Protocol):
    """The methods of the main window that the menus call."""

    def open_file(self, path: str) -> None: ...

    def show_step(self, step: WorkflowStep) -> None: ...

    def show_help(self, topic: str) -> None: ...

    def focus_column_finder(self) -> None: ...

    def get_export_menu(self) -> QMenu: ...

    def close(self) -> bool: ...


class MainMenus:
    """Populates `menu_bar`. The state of the actions comes from `session`."""

    def __init__(
        self,
        menu_bar: QMenuBar,
        session: Session,
        preferences: QtPreferences,
        window: WindowCommands,
    ) -> None:
        self._session = session
        self._preferences = preferences
        self._window = window
        self._build_file_menu(menu_bar.addMenu("&File"))
        self._build_view_menu(menu_bar.addMenu("&View"))
        self._build_search_menu(menu_bar.addMenu("&Search"))
        self._build_help_menu(menu_bar.addMenu("&Help"), menu_bar)
        session.project_controller.recent_files_changed.connect(self._refresh_recent_menu)
        self._refresh_recent_menu()

    def refresh_actions(self) -> None:
        """Update the enabled state and the text of the actions from the controllers."""
        session = self._session
        for step, action in self.step_actions.items():
            action.setEnabled(session.is_step_enabled(step))
        is_paused = session.search_controller.phase is SearchPhase.PAUSED
        self.start_action.setEnabled(session.can_start)
        self.pause_action.setEnabled(session.can_toggle_pause)
        self.pause_action.setText("&Resume" if is_paused else "&Pause")
        self.stop_action.setEnabled(session.can_stop)
        self.find_action.setEnabled(session.data_source.loaded.table is not None)
        self.export_menu.setEnabled(session.has_studies)
        self.save_action.setEnabled(session.can_save)
        self.save_as_action.setEnabled(session.can_save)

    def _refresh_recent_menu(self) -> None:
        """Rebuild Open Recent from the project controller's recent files."""
        controller = self._session.project_controller
        self.recent_menu.clear()
        for name in controller.recent_files:
            path = Path(name)
            title = escape_mnemonics(f"{path.name}  ({path.parent})")
            _add_action(self.recent_menu, title, partial(self._window.open_file, name))
        self.recent_menu.addSeparator()
        _add_action(self.recent_menu, "&Clear This List", controller.clear_recent_files)
        self.recent_menu.setEnabled(bool(controller.recent_files))

    def _refresh_export_menu(self) -> None:
        """Mirror the actions of the Results page's export menu."""
        source_menu = self._window.get_export_menu()
        source_menu.aboutToShow.emit()
        self.export_menu.clear()
        self.export_menu.addActions(source_menu.actions())

    def _build_file_menu(self, menu: QMenu) -> None:
        window, controller = self._window, self._session.project_controller
        _add_action(
            menu, "&New Project", lambda: spawn_task(controller.create_project()), StandardKey.New
        )
        _add_action(
            menu, "&Open…", lambda: spawn_task(controller.browse_and_open_file()), StandardKey.Open
        )
        self.recent_menu = menu.addMenu("Open &Recent")
        self.examples_menu = menu.addMenu("E&xamples")
        for key, example in EXAMPLES.items():
            _add_action(
                self.examples_menu, example.title, partial(window.open_file, EXAMPLE_PREFIX + key)
            )
        menu.addSeparator()
        self.save_action = _add_action(
            menu, "&Save Project", lambda: spawn_task(controller.save_project()), StandardKey.Save
        )
        self.save_as_action = _add_action(
            menu,
            "Save Project &As…",
            lambda: spawn_task(controller.save_project_as()),
            StandardKey.SaveAs,
            "Ctrl+Shift+S",
        )
        self.export_menu = menu.addMenu("&Export")
        self.export_menu.aboutToShow.connect(self._refresh_export_menu)
        menu.addSeparator()
        _add_action(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _build_view_menu(self, menu: QMenu) -> None:
        window = self._window
        self.step_actions = {
            step: _add_action(
                menu,
                f"&{step + 1} {step.label}",
                partial(window.show_step, step),
                f"Ctrl+{step + 1}",
            )
            for step in WorkflowStep
        }
        menu.addSeparator()
        self.find_action = _add_action(
            menu, "&Find a Column", window.focus_column_finder, StandardKey.Find
        )
        theme_menu = menu.addMenu("&Theme")
        theme_group = QActionGroup(theme_menu)
        self.theme_actions: dict[str, QAction] = {}
        for name in THEMES:
            title = "Follow the &System" if name == "system" else f"&{name.capitalize()}"
            action = _add_action(theme_menu, title, partial(self._select_theme, name))
            theme_group.addAction(action).setCheckable(True)
            action.setChecked(name == self._preferences.theme)
            self.theme_actions[name] = action

    def _build_search_menu(self, menu: QMenu) -> None:
        session = self._session
        self.start_action = _add_action(
            menu, "&Start", session.launch_controller.launch_search, "Ctrl+R"
        )
        self.pause_action = _add_action(menu, "&Pause", session.toggle_pause, "Ctrl+Shift+R")
        self.stop_action = _add_action(menu, "S&top", session.stop_search, "Ctrl+.")

    def _build_help_menu(self, menu: QMenu, menu_bar: QMenuBar) -> None:
        for topic, title in HELP_TOPICS.items():
            keys = (StandardKey.HelpContents,) if topic == "start" else ()
            _add_action(menu, title, partial(self._window.show_help, topic), *keys)
        menu.addSeparator()
        log_directory_url = QUrl.fromLocalFile(get_state_directory())
        _add_action(menu, "Show &Log Folder", lambda: QDesktopServices.openUrl(log_directory_url))
        about_action = _add_action(
            menu, "&About ELIGA", lambda: spawn_task(show_about_dialog(menu_bar.window()))
        )
        about_action.setMenuRole(QAction.MenuRole.AboutRole)

    def _select_theme(self, name: str) -> None:
        self._preferences.theme = name
        apply_theme(name)


def _add_action(
    menu: QMenu, title: str, callback: Callable[[], object], *keys: StandardKey | str
) -> QAction:
    """Add an action whose shortcut is the first of `keys` that is defined on this platform."""
    action = menu.addAction(title)
    action.triggered.connect(lambda: callback())
    shortcuts = (QKeySequence(key) for key in keys)
    action.setShortcut(next((key for key in shortcuts if not key.isEmpty()), QKeySequence()))
    return action
