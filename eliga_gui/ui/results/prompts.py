"""Input and information dialogs of the Results page."""

from collections.abc import Callable, Iterable
from operator import itemgetter

from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QLineEdit,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from eliga_gui.core.errors import InputError
from eliga_gui.io.costs_file import parse_feature_names
from eliga_gui.reporting.display_tables import DisplayColumn, DisplayTable
from eliga_gui.study.constraints import find_feature_indices
from eliga_gui.study.options import ListSource
from eliga_gui.study.study import Study
from eliga_gui.ui.dialogs import run_dialog
from eliga_gui.ui.results.table import ResultTableView
from eliga_gui.ui.widgets import NoticeBanner, make_label

_LIST_SOURCE_TITLES: dict[ListSource, str] = {
    "auto": "Check whether it was chosen on these samples",
    "outside": "It was chosen on other samples",
    "these-rows": "It was chosen on these samples",
}


class PromptDialog(QDialog):
    """Shows `widgets` above a button row, which has only Close if `accept_title` is empty.

    If `validate_input` raises `InputError` on acceptance, the dialog shows it and stays open.
    """

    def __init__(
        self,
        parent: QWidget,
        title: str,
        widgets: Iterable[QWidget],
        accept_title: str = "",
        validate_input: Callable[[], object] = lambda: None,
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.error_notice, self._validate_input = NoticeBanner(), validate_input
        standard_button = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(
            standard_button.Cancel if accept_title else standard_button.Close
        )
        if accept_title:
            buttons.addButton(accept_title, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        layout = QVBoxLayout(self)
        for widget in (*widgets, self.error_notice, buttons):
            layout.addWidget(widget)
        self.setMinimumWidth(460)

    def accept(self) -> None:
        """Close the dialog if the input is valid; otherwise show the error."""
        try:
            self._validate_input()
        except InputError as error:
            self.error_notice.show_message(str(error), "error")
        else:
            super().accept()


async def ask_study_name(parent: QWidget, study: Study, existing_names: set[str]) -> str | None:
    """Prompt for a name for `study` that is not in `existing_names`; None if canceled."""
    editor = QLineEdit(study.name, maxLength=100)
    editor.setAccessibleName("Name")
    editor.selectAll()

    def validate_name() -> None:
        if not (name := editor.text().strip()):
            raise InputError("Type a name.")
        if name in existing_names:
            raise InputError(f"Another search is already named {name}.")

    is_accepted = await run_dialog(
        PromptDialog(parent, "Rename the Search", [editor], "Rename", validate_name)
    )
    return editor.text().strip() if is_accepted else None


async def ask_given_list(
    parent: QWidget, study: Study
) -> tuple[tuple[str, ...], ListSource] | None:
    """Prompt for names of features in `study.dataset`, and their source; None if canceled."""
    editor = QPlainTextEdit(tabChangesFocus=True)
    editor.setAccessibleName("Feature names")
    help_label = make_label(
        "Paste feature names, such as a published signature, one to a line or between commas. They "
        f"are tested on the same splits as {study.name}. The estimate holds only for a list that "
        "was chosen on other samples."
    )

    source_combo_box = QComboBox()
    source_combo_box.setAccessibleName("Source of the list")
    source_combo_box.addItems(list(_LIST_SOURCE_TITLES.values()))

    def parse_input() -> tuple[str, ...]:
        if not (feature_names := parse_feature_names(editor.toPlainText())):
            raise InputError("Paste at least one name.")
        find_feature_indices(study.dataset, feature_names, "given_list")
        return feature_names

    is_accepted = await run_dialog(
        PromptDialog(
            parent, "Assess a List", [help_label, editor, source_combo_box], "Assess", parse_input
        )
    )
    source = list(_LIST_SOURCE_TITLES)[source_combo_box.currentIndex()]
    return (parse_input(), source) if is_accepted else None


async def show_key_value_dialog(
    parent: QWidget, title: str, column_titles: tuple[str, str], entries: dict[str, str]
) -> None:
    """Show `entries` as a two-column table titled by `column_titles`."""
    columns: list[DisplayColumn[tuple[str, str]]] = [
        DisplayColumn(column_title, "", itemgetter(index), is_numeric=False)
        for index, column_title in enumerate(column_titles)
    ]
    table = ResultTableView(DisplayTable(columns, list(entries.items()), ""), title)
    table.resizeColumnToContents(0)
    dialog = PromptDialog(parent, title, [table])
    dialog.resize(800, 520)
    await run_dialog(dialog)
