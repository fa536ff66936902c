"""The summary panel at the top of the Results page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QHBoxLayout, QLabel, QVBoxLayout

from eliga_gui.app.overview import ResultOverview
from eliga_gui.stats.intervals import Verdict
from eliga_gui.ui.results.key_figures import KeyFiguresPanel
from eliga_gui.ui.widgets import (
    NoticeLevel,
    make_heading,
    make_label,
    make_link_button,
    set_style_property,
)

VERDICT_NOTICE_LEVELS: dict[Verdict, NoticeLevel] = {
    "signal": "good",
    "unclear": "warning",
    "no-signal": "error",
    "confounded": "error",
}
KEY_FIGURES_SPACING_PX = 24


class HeadlinePanel(QFrame):
    """The sentence, verdict and key figures. `detail_labels[topic]` is (title, text) labels."""

    def __init__(self) -> None:
        super().__init__()
        self.summary_label, self.verdict_label = make_heading(""), make_label()
        self.detail_labels: dict[str, tuple[QLabel, QLabel]] = {}
        self._overview: ResultOverview | None = None
        self._is_expanded = False
        self.details_button = make_link_button("", self._toggle_details)
        self.key_figures = KeyFiguresPanel()
        verdict_layout, text_layout, top_layout = QHBoxLayout(), QVBoxLayout(), QHBoxLayout()
        verdict_layout.addWidget(self.verdict_label, 1)
        verdict_layout.addWidget(self.details_button, 0, Qt.AlignmentFlag.AlignBottom)
        text_layout.addWidget(self.summary_label)
        text_layout.addLayout(verdict_layout)
        top_layout.addLayout(text_layout, 1)
        top_layout.addSpacing(KEY_FIGURES_SPACING_PX)
        top_layout.addWidget(self.key_figures, 0, Qt.AlignmentFlag.AlignTop)
        self._grid = QGridLayout()
        self._grid.setHorizontalSpacing(12)
        self._grid.setColumnStretch(1, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(14, 9, 12, 9)
        layout.setSpacing(3)
        layout.addLayout(top_layout)
        layout.addLayout(self._grid)
        for label in (self.summary_label, self.verdict_label):
            label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)

    def show_overview(self, overview: ResultOverview) -> None:
        """Show `overview`, colored by its verdict, without empty topics and collapsed details."""
        self._overview = overview
        self.summary_label.setText(overview.headline)
        self.key_figures.show_overview(overview)
        self.verdict_label.setText(overview.verdict_text)
        self.details_button.setText("Hide details" if self._is_expanded else "Show details")
        for topic, text in (overview.findings | overview.details).items():
            labels = self.detail_labels.get(topic) or self._add_topic_row(
                topic, is_muted=topic in overview.details
            )
            labels[1].setText(text)
            for label in labels:
                label.setVisible(bool(text) and (self._is_expanded or topic in overview.findings))
        self.setAccessibleName(f"{overview.headline} {overview.verdict_text}")
        set_style_property(self, "notice", VERDICT_NOTICE_LEVELS[overview.verdict])

    def _add_topic_row(self, topic: str, is_muted: bool) -> tuple[QLabel, QLabel]:
        """Append and return the title and text labels of `topic`."""
        row = len(self.detail_labels)
        topic_label, text_label = make_label(topic, word_wrap=False), make_label(is_muted=is_muted)
        text_label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._grid.addWidget(topic_label, row, 0, Qt.AlignmentFlag.AlignTop)
        self._grid.addWidget(text_label, row, 1)
        self.detail_labels[topic] = topic_label, text_label
        return topic_label, text_label

    def _toggle_details(self) -> None:
        self._is_expanded = not self._is_expanded
        if self._overview is not None:
            self.show_overview(self._overview)
