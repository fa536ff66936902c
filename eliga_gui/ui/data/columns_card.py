"""The card that assigns roles to columns."""

from collections.abc import Callable, Sequence
from functools import partial

from PySide6.QtWidgets import QMenu, QPushButton, QSizePolicy, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.load_state import LoadState
from eliga_gui.core.formatting import format_list
from eliga_gui.io.roles import LIST_ROLE_OPTIONS, ROLE_OPTIONS
from eliga_gui.io.table import ColumnRole
from eliga_gui.ui.data.form_rows import add_option_row, make_form_layout
from eliga_gui.ui.widgets import (
    CardFrame,
    ValueComboBox,
    escape_mnemonics,
    make_label,
    truncate_text,
)

MAX_MENU_CHARACTERS = 50
MAX_LISTED_NAMES = 3
_ROW_TITLES = {
    ColumnRole.CLASS: "Class",
    ColumnRole.ID: "Sample id",
    ColumnRole.GROUP: "Group",
    ColumnRole.BATCH: "Batches",
    ColumnRole.COVARIATE: "Covariates",
    ColumnRole.SPLIT: "Split",
}
# The group choice that stands for no column: subjects are inferred, as from the sample ids.
_INFERRED_GROUP = -1


class ColumnSetButton(QPushButton):
    """Names a set of columns. Its menu passes a column to toggle, or None to clear the set."""

    def __init__(self, on_toggled: Callable[[int | None], object]) -> None:
        super().__init__()
        self._on_toggled = on_toggled
        self._names: dict[int, str] = {}
        self._selected: Sequence[int] = ()
        self.column_menu = QMenu(self)
        self.column_menu.aboutToShow.connect(self._fill_menu)
        # With `setMenu`, the style would ignore the left padding of the text.
        self.clicked.connect(
            lambda: self.column_menu.popup(self.mapToGlobal(self.rect().bottomLeft()))
        )
        self.setProperty("field", True)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)

    def set_columns(self, names: dict[int, str], selected: Sequence[int]) -> None:
        """Offer the columns in `names`, which include the `selected` ones."""
        self._names, self._selected = names, selected
        text = format_list([names[column] for column in selected], MAX_LISTED_NAMES) or "None"
        self.setText(escape_mnemonics(truncate_text(text, 24)))
        self.setAccessibleDescription(text)

    def _fill_menu(self) -> None:
        """List None and the columns, each checked if it is selected."""
        self.column_menu.clear()
        for column, name in [(None, "None"), *self._names.items()]:
            title = escape_mnemonics(truncate_text(name, MAX_MENU_CHARACTERS))
            action = self.column_menu.addAction(title)
            action.setCheckable(True)
            action.setChecked(not self._selected if column is None else column in self._selected)
            action.triggered.connect(lambda _=False, column=column: self._on_toggled(column))
            if column is None:
                self.column_menu.addSeparator()


class ColumnsCard(CardFrame):
    """Selects the columns of each role, and says why a group or a batch was inferred."""

    def __init__(self, source: DataSource) -> None:
        super().__init__("Columns")
        self._source = source
        self.role_combo_boxes = {
            role: ValueComboBox(partial(self._select_column, role)) for role in ROLE_OPTIONS
        }
        self.role_buttons = {
            role: ColumnSetButton(partial(self._toggle_column, role)) for role in LIST_ROLE_OPTIONS
        }
        self.reason_labels = {
            role: make_label(is_muted=True) for role in (ColumnRole.GROUP, ColumnRole.BATCH)
        }
        self._form = make_form_layout()
        fields: dict[ColumnRole, QWidget] = {**self.role_combo_boxes, **self.role_buttons}
        for role, title in _ROW_TITLES.items():
            add_option_row(
                self._form, title, (ROLE_OPTIONS | LIST_ROLE_OPTIONS)[role], fields[role]
            )
            if role in self.reason_labels:
                self._form.addRow(self.reason_labels[role])
        self.role_combo_boxes[ColumnRole.CLASS].setPlaceholderText("Choose…")
        self.body_layout.addLayout(self._form)

    def refresh_view(self) -> None:
        """List the columns that each role can take, likely candidates first."""
        loaded = self._source.loaded
        self.setVisible(loaded.table is not None)
        if (table := loaded.table) is None:
            return
        columns = loaded.list_annotation_columns()
        for role, combo_box in self.role_combo_boxes.items():
            current_column = loaded.get_role_column(role)
            listed_columns = [
                column
                for column in columns
                if role is not ColumnRole.SPLIT or loaded.get_column_partitions(column)
            ]
            if current_column is not None and current_column not in listed_columns:
                listed_columns.insert(0, current_column)
            choices: list[tuple[str, int | None]] = [
                (table.column_names[column], column) for column in listed_columns
            ]
            if role is ColumnRole.GROUP:
                inferred_name = _get_inferred_group_name(loaded)
                choices.insert(0, (inferred_name or "Automatic", _INFERRED_GROUP))
                current_column = _INFERRED_GROUP if inferred_name else current_column
            combo_box.set_choices(
                choices if role is ColumnRole.CLASS else [("None", None), *choices]
            )
            combo_box.set_value(current_column)
        target = loaded.get_role_column(ColumnRole.CLASS)
        for role, button in self.role_buttons.items():
            selected = loaded.get_role_columns(role)
            names = {i: table.column_names[i] for i in (*selected, *columns) if i != target}
            button.set_columns(names, selected)
        for role, label in self.reason_labels.items():
            label.setText(_explain_inferred_role(loaded, role))
            self._form.setRowVisible(label, bool(label.text()))

    def _select_column(self, role: ColumnRole, column: int | None) -> None:
        if column == _INFERRED_GROUP:
            self._source.infer_group()
        else:
            self._source.set_role(column, role)

    def _toggle_column(self, role: ColumnRole, column: int | None) -> None:
        if column is None:
            self._source.set_role(None, role)
        else:
            self._source.toggle_role(column, role)


def _get_inferred_group_name(loaded: LoadState) -> str | None:
    """Return the name of the dataset's groups if they are no column, such as stems of ids."""
    name = loaded.dataset.group_column if loaded.dataset else None
    return None if loaded.table is None or name in loaded.table.columns_by_name else name


def _explain_inferred_role(loaded: LoadState, role: ColumnRole) -> str:
    """Return why the group or the batches were inferred; "" if the user or a project set them."""
    table, roles = loaded.table, loaded.roles
    option = (ROLE_OPTIONS | LIST_ROLE_OPTIONS)[role]
    if not (table and roles) or table.has_complete_roles:
        return ""
    if getattr(loaded.options, option) is not None:
        return ""
    if role is ColumnRole.BATCH:
        return " ".join(
            f"{truncate_text(table.column_names[column])}: {roles.get_reason(column)}"
            if len(roles.batches) > 1
            else roles.get_reason(column)
            for column in roles.batches[:MAX_LISTED_NAMES]
        )
    return "" if roles.group is None else roles.get_reason(roles.group)
