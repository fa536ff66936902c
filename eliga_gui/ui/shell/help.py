"""The Help and About dialogs."""

import platform

import PySide6
from PySide6.QtCore import QUrl
from PySide6.QtGui import QTextBlockFormat, QTextCursor
from PySide6.QtWidgets import QDialog, QHBoxLayout, QListWidget, QTextBrowser, QWidget

from eliga_gui.core.resources import HELP_DIRECTORY
from eliga_gui.core.version import VERSION
from eliga_gui.ui import dialogs

DIALOG_SIZE_PX = (900, 580)
TOPIC_LIST_PADDING_PX = 30
LINE_HEIGHT_PERCENT = 125
HELP_TOPICS = {
    "start": "Getting started",
    "uar": "What UAR means",
    "results": "Reading the results",
    "splits": "Training, validation and test rows",
    "artefacts": "Batches and other artefacts",
    "optimism": "Why the test score is usually lower",
    "methods": "Which method to pick",
    "files": "Tables that ELIGA reads",
}


class HelpDialog(QDialog):
    """A modeless browser for `HELP_TOPICS`."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("ELIGA Help")
        self.resize(*DIALOG_SIZE_PX)
        self.topic_list = QListWidget()
        self.topic_list.setAccessibleName("Topics")
        self.topic_list.addItems(list(HELP_TOPICS.values()))
        self.topic_list.setSpacing(3)
        self.topic_list.setFixedWidth(self.topic_list.sizeHintForColumn(0) + TOPIC_LIST_PADDING_PX)
        self.topic_list.currentRowChanged.connect(self._load_topic)
        self.text_browser = QTextBrowser(openLinks=False)
        self.text_browser.setAccessibleName("Help")
        self.text_browser.document().setDocumentMargin(18)
        self.text_browser.document().setIndentWidth(22)
        self.text_browser.anchorClicked.connect(self._follow_link)
        layout = QHBoxLayout(self)
        layout.addWidget(self.topic_list)
        layout.addWidget(self.text_browser, 1)

    def show_topic(self, topic: str) -> None:
        self.topic_list.setCurrentRow(list(HELP_TOPICS).index(topic))
        self.show()
        self.raise_()

    def _load_topic(self, topic_index: int) -> None:
        """Render the Markdown file of the topic at `topic_index`."""
        self.text_browser.setMarkdown(
            (HELP_DIRECTORY / f"{list(HELP_TOPICS)[topic_index]}.md").read_text("utf-8")
        )
        block_format = QTextBlockFormat()
        block_format.setLineHeight(
            LINE_HEIGHT_PERCENT, QTextBlockFormat.LineHeightTypes.ProportionalHeight.value
        )
        cursor = QTextCursor(self.text_browser.document())
        cursor.select(QTextCursor.SelectionType.Document)
        cursor.mergeBlockFormat(block_format)

    def _follow_link(self, link: QUrl) -> None:
        self.show_topic(link.path().removesuffix(".md"))


async def show_about_dialog(parent: QWidget) -> None:
    """Show the versions and the credits, and wait for the dialog to close."""
    await dialogs.show_information(
        parent,
        f"ELIGA {VERSION}",
        "Finds the few features that tell your classes apart, with an honest estimate of how "
        "well they do.\n\nIt includes the methods of Vignolo and Gerard (2017) and of Abedi, "
        "Rostami and Rahimi (2013).\n\n"
        f"Python {platform.python_version()}, Qt for Python {PySide6.__version__}",
    )
