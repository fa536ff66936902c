"""The page shown while no data are loaded."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QVBoxLayout, QWidget

from eliga_gui.io.examples import EXAMPLE_PREFIX, EXAMPLES
from eliga_gui.project.storage import PROJECT_SUFFIX
from eliga_gui.ui.shell.tiles import TileButton
from eliga_gui.ui.widgets import (
    CardFrame,
    clear_layout,
    format_tooltip,
    make_button,
    make_heading,
    make_label,
    make_link_button,
)

MAX_CONTENT_WIDTH_PX = 940


class WelcomePage(QWidget):
    """A drop area, the examples and the recent files."""

    def __init__(
        self,
        browse_file: Callable[[], object],
        open_file: Callable[[str], object],
        show_help: Callable[[str], None],
    ) -> None:
        super().__init__()
        self._open_file = open_file
        self.open_button = make_button("Open a File…", browse_file, is_primary=True)
        drop_area = QFrame()
        drop_area.setObjectName("drop")
        drop_layout = QVBoxLayout(drop_area)
        drop_layout.setContentsMargins(20, 22, 20, 22)
        drop_layout.setSpacing(10)
        formats_text = "CSV, Excel, ARFF, GCT, GEO series matrix and more, or an ELIGA project"
        for label in (make_heading("Drop a table here"), make_label(formats_text, is_muted=True)):
            label.setAlignment(Qt.AlignmentFlag.AlignCenter)
            drop_layout.addWidget(label)
        drop_layout.addWidget(self.open_button, 0, Qt.AlignmentFlag.AlignCenter)

        examples_card, recent_card = CardFrame("Try an example"), CardFrame("Recent")
        self.example_buttons = {
            key: TileButton(
                example.title, example.description, partial(open_file, EXAMPLE_PREFIX + key)
            )
            for key, example in EXAMPLES.items()
        }
        examples_layout, self._recent_layout = QVBoxLayout(), QVBoxLayout()
        for card, card_layout in (
            (examples_card, examples_layout),
            (recent_card, self._recent_layout),
        ):
            card_layout.setSpacing(0)
            card.body_layout.addLayout(card_layout)
            card.body_layout.addStretch()
        for button in self.example_buttons.values():
            examples_layout.addWidget(button)
        cards_layout = QHBoxLayout()
        cards_layout.addWidget(examples_card, 5)
        cards_layout.addWidget(recent_card, 4)
        subtitle_layout = QHBoxLayout()
        subtitle_layout.addWidget(
            make_label("And learn, honestly, how well they will do on new samples.", is_muted=True),
            1,
        )
        subtitle_layout.addWidget(make_link_button("Getting started", lambda: show_help("start")))

        content = QWidget()
        content.setMaximumWidth(MAX_CONTENT_WIDTH_PX)
        content_layout = QVBoxLayout(content)
        content_layout.setSpacing(14)
        content_layout.addStretch(2)
        title_layout = QVBoxLayout()
        title_layout.setSpacing(2)
        title_layout.addWidget(
            make_heading("Find the few features that tell your classes apart", 1)
        )
        title_layout.addLayout(subtitle_layout)
        content_layout.addLayout(title_layout)
        content_layout.addWidget(drop_area)
        content_layout.addLayout(cards_layout)
        content_layout.addStretch(3)
        QHBoxLayout(self).addWidget(content)
        self.recent_buttons: list[TileButton] = []

    def set_recent_files(self, paths: list[str]) -> None:
        """Show a button for each of the first `paths`, at most as many as there are examples."""
        clear_layout(self._recent_layout)
        self.recent_buttons = []
        for path in map(Path, paths[: len(EXAMPLES)]):
            file_type = "Project" if path.suffix == PROJECT_SUFFIX else "Table"
            button = TileButton(
                path.name,
                f"{file_type} in {path.parent.name or path.parent}",
                partial(self._open_file, str(path)),
            )
            button.setToolTip(format_tooltip(str(path)))
            self._recent_layout.addWidget(button)
            self.recent_buttons.append(button)
        if not paths:
            self._recent_layout.addWidget(
                make_label("Tables and projects that you open appear here.", is_muted=True)
            )
