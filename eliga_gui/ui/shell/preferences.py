"""User preferences, stored with `QSettings`."""

from PySide6.QtCore import QByteArray, QSettings

from eliga_gui.core.directories import get_state_directory
from eliga_gui.core.errors import InputError
from eliga_gui.runtime.options import RuntimeOptions
from eliga_gui.ui.theme import THEMES


class QtPreferences:
    """Implements `Preferences`, and adds the theme and the window geometry."""

    def __init__(self) -> None:
        self._settings = QSettings(
            str(get_state_directory() / "settings.ini"), QSettings.Format.IniFormat
        )

    @property
    def theme(self) -> str:
        value = str(self._settings.value("theme"))
        return value if value in THEMES else "system"

    @theme.setter
    def theme(self, name: str) -> None:
        self._settings.setValue("theme", name)

    @property
    def window_geometry(self) -> QByteArray:
        value = self._settings.value("geometry")
        return value if isinstance(value, QByteArray) else QByteArray()

    @window_geometry.setter
    def window_geometry(self, geometry: QByteArray) -> None:
        self._settings.setValue("geometry", geometry)

    @property
    def runtime_options(self) -> RuntimeOptions:
        """Only `workers` is stored. Sending data to a `scheduler` is opt-in for each session."""
        try:
            return RuntimeOptions.from_values(workers=self._settings.value("workers") or None)
        except InputError:
            return RuntimeOptions()

    @runtime_options.setter
    def runtime_options(self, options: RuntimeOptions) -> None:
        self._settings.setValue("workers", options.workers or "")

    @property
    def recent_files(self) -> list[str]:
        value = self._settings.value("recent", [], list)
        return [str(path) for path in value] if isinstance(value, list) else []

    @recent_files.setter
    def recent_files(self, paths: list[str]) -> None:
        self._settings.setValue("recent", paths)

    def flush_to_disk(self) -> None:
        self._settings.sync()
