"""The card that selects the source of the test or validation partition."""

from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QButtonGroup, QGridLayout, QRadioButton, QSpinBox, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.tasks import spawn_task
from eliga_gui.app.workspace import Workspace, get_option_declarations
from eliga_gui.data.dataset import Partition
from eliga_gui.io.table import ColumnRole
from eliga_gui.ui.forms.file_selector import FileSelector
from eliga_gui.ui.widgets import CardFrame, ElidedLabel, NoticeBanner, ValueComboBox, make_label

PERCENT_SCALE = 100
RADIO_INDICATOR_WIDTH_PX = 36


@dataclass(frozen=True)
class PartitionSpec:
    """The display texts and option names of one partition."""

    partition: Partition
    title: str
    description: str
    folds_title: str
    folds_option: str

    def get_option_name(self, suffix: str) -> str:
        return f"{self.partition.name.lower()}_{suffix}"


TEST_PARTITION_SPEC = PartitionSpec(
    Partition.TEST,
    "Test rows",
    "Hidden from the search. They give the score that you report.",
    "Cross-validation folds",
    "folds",
)
VALIDATION_PARTITION_SPEC = PartitionSpec(
    Partition.VALIDATION,
    "Validation rows",
    "The search scores its candidate lists on these.",
    "Inner folds",
    "inner_folds",
)


class PartitionCard(CardFrame):
    """One radio button and one editor for each scheme that can define `spec.partition`."""

    def __init__(self, spec: PartitionSpec, workspace: Workspace, source: DataSource) -> None:
        super().__init__(spec.title)
        self._spec, self._workspace, self._source = spec, workspace, source
        self.folds_spin_box = self._make_spin_box(spec.folds_option, 1, " folds")
        self.percentage_spin_box = self._make_spin_box(
            spec.get_option_name("share"), PERCENT_SCALE, "% of the rows"
        )
        self.file_selector = FileSelector(
            f"{spec.partition.name.lower()} file", self._set_partition_file
        )
        self.column_combo_box = ValueComboBox(self._set_split_column)
        self.column_combo_box.setAccessibleName(f"Column that gives the {spec.title.lower()}")
        self.batch_label = ElidedLabel(is_muted=True)
        self.error_notice = NoticeBanner()
        scheme_rows: dict[str, tuple[str, QWidget]] = {
            "folds": (spec.folds_title, self.folds_spin_box),
            "share": ("A random share", self.percentage_spin_box),
            "batches": ("One batch at a time", self.batch_label),
            "file": ("A separate file", self.file_selector),
            "column": ("A column of the table", self.column_combo_box),
        }
        if spec.partition is not Partition.TEST:
            del scheme_rows["batches"]
        self._editors = {scheme: editor for scheme, (_, editor) in scheme_rows.items()}
        self.scheme_radio_buttons: dict[str, QRadioButton] = {}
        grid = QGridLayout()
        grid.setColumnStretch(1, 1)
        grid.setColumnMinimumWidth(
            0,
            self.fontMetrics().horizontalAdvance(TEST_PARTITION_SPEC.folds_title)
            + RADIO_INDICATOR_WIDTH_PX,
        )
        group = QButtonGroup(self)
        for row, (scheme, (title, editor)) in enumerate(scheme_rows.items()):
            self.scheme_radio_buttons[scheme] = radio_button = QRadioButton(title)
            radio_button.setAccessibleName(f"{spec.title}: {title}")
            radio_button.clicked.connect(lambda _=False, scheme=scheme: self._select_scheme(scheme))
            group.addButton(radio_button)
            grid.addWidget(radio_button, row, 0)
            grid.addWidget(editor, row, 1)
        self._description_label = make_label(is_muted=True)
        self.body_layout.addWidget(self._description_label)
        self.body_layout.addLayout(grid)
        self.body_layout.addWidget(self.error_notice)

    @property
    def scheme(self) -> str:
        """The active scheme: "folds", "share", "batches", "file" or "column"."""
        if getattr(self._source.loaded.options, self._spec.get_option_name("file")):
            return "file"
        if self._is_defined_by_column():
            return "column"
        return str(self._workspace.get_option(self._spec.get_option_name("scheme")))

    def refresh_view(self) -> None:
        """Show the active scheme and its values, and enable the applicable controls."""
        spec, loaded, active_scheme = self._spec, self._source.loaded, self.scheme
        self.scheme_radio_buttons[active_scheme].setChecked(True)
        self._update_spin_box(self.folds_spin_box, spec.folds_option, 1)
        self._update_spin_box(
            self.percentage_spin_box, spec.get_option_name("share"), PERCENT_SCALE
        )
        self.file_selector.set_path(getattr(loaded.options, spec.get_option_name("file")))
        columns = self._list_split_columns()
        self.column_combo_box.setPlaceholderText("Choose…" if columns else "The table has none")
        self.column_combo_box.set_choices(columns)
        self.column_combo_box.set_value(
            loaded.get_role_column(ColumnRole.SPLIT) if active_scheme == "column" else None
        )
        # One column defines both partitions: changing the scheme here would drop the test rows.
        is_locked = (
            spec is VALIDATION_PARTITION_SPEC
            and active_scheme == "column"
            and self._is_defined_by_column(Partition.TEST)
        )
        self.batch_label.setText(self._describe_batch_folds())
        is_available = {"column": bool(columns), "batches": self._workspace.n_batch_folds > 1}
        for scheme, radio_button in self.scheme_radio_buttons.items():
            radio_button.setEnabled(is_available.get(scheme, not is_locked))
            self._editors[scheme].setEnabled(
                radio_button.isEnabled() and scheme in (active_scheme, "file", "column", "batches")
            )
        lock_note = " The column that gives the test rows gives these too." if is_locked else ""
        self._description_label.setText(spec.description + lock_note)

    def _describe_batch_folds(self) -> str:
        """Return the number of folds that hold out whole batches, or why there are none."""
        dataset, fold_count = self._workspace.dataset, self._workspace.n_batch_folds
        if fold_count > 1:
            return f"{fold_count} folds"
        if dataset and any(variable.levels for variable in dataset.batches):
            return "Too few batches mix the classes"
        return "The table has no batches"

    def _is_defined_by_column(self, partition: Partition | None = None) -> bool:
        """Return whether the split column defines `partition`, by default this card's."""
        loaded = self._source.loaded
        split_column = loaded.get_role_column(ColumnRole.SPLIT)
        return (partition or self._spec.partition) in loaded.get_column_partitions(split_column)

    def _list_split_columns(self) -> list[tuple[str, int]]:
        """Return (name, index) of each column that can define this card's partition."""
        loaded = self._source.loaded
        if not (loaded.table and loaded.roles):
            return []
        return [
            (loaded.table.column_names[column], column)
            for column in sorted(loaded.roles.non_features)
            if self._spec.partition in loaded.get_column_partitions(column)
        ]

    def _select_scheme(self, scheme: str) -> None:
        """Switch to `scheme`, prompting for a path if it is "file"."""
        if scheme == self.scheme:
            return
        if scheme == "file":
            # Keep the current radio button checked until a file has been selected.
            self.refresh_view()
            spawn_task(self.file_selector.prompt_for_file())
        elif scheme == "column":
            self._set_split_column(self._list_split_columns()[0][1])
        else:
            if self.scheme in ("file", "column"):
                self._set_partition_file("")
            self._workspace.set_option(self._spec.get_option_name("scheme"), scheme)

    def _set_partition_file(self, path: str) -> None:
        """Read this partition from `path`, or from no file if it is "", not from a column."""
        if self._is_defined_by_column():
            self._source.set_role(None, ColumnRole.SPLIT)
        self._source.update_read_options(**{self._spec.get_option_name("file"): path or None})

    def _set_split_column(self, column: int) -> None:
        """Make `column` the split column, and clear this partition's file."""
        self._source.set_role(column, ColumnRole.SPLIT)
        self._source.update_read_options(**{self._spec.get_option_name("file"): None})

    def _make_spin_box(self, option_name: str, scale: int, suffix: str) -> QSpinBox:
        """Return a spin box that edits the option `option_name`, multiplied by `scale`."""
        declaration = get_option_declarations()[option_name]
        spin_box = QSpinBox(suffix=suffix)
        spin_box.setKeyboardTracking(False)
        spin_box.setRange(
            round((declaration.minimum or 0) * scale), round((declaration.maximum or 0) * scale)
        )
        spin_box.setAccessibleName(declaration.title)
        spin_box.valueChanged.connect(
            lambda value: self._workspace.set_option(option_name, value / scale)
        )
        return spin_box

    def _update_spin_box(self, spin_box: QSpinBox, option_name: str, scale: int) -> None:
        with QSignalBlocker(spin_box):
            spin_box.setValue(round(getattr(self._workspace.options, option_name) * scale))
