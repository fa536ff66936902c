"""The cards beside the table preview: classes and read options."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QCheckBox, QGridLayout, QProgressBar, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.load_state import LoadState
from eliga_gui.io.options import PARSING_OPTIONS, ReadOptions
from eliga_gui.io.readers.text_encoding import DETECTED_ENCODINGS
from eliga_gui.ui.data.form_rows import add_form_row, add_option_row, make_form_layout
from eliga_gui.ui.forms.file_selector import FileSelector
from eliga_gui.ui.widgets import (
    CardFrame,
    ValueComboBox,
    clear_layout,
    escape_mnemonics,
    format_tooltip,
    make_label,
    make_link_button,
    truncate_text,
)

MAX_VISIBLE_CLASSES = 50
MAX_SKIPPED_ROWS = 100
_BASIC_READ_OPTIONS = ("sheet", "samples_in", "separator")
_STORED_DATA_MESSAGE = (
    "These data are stored in the project. To read them in another way, open their file."
)


class ClassesCard(CardFrame):
    """Shows the sample count of each class, with a check box to include or exclude it."""

    def __init__(self, source: DataSource, previous_tab_stop: QWidget) -> None:
        """`previous_tab_stop` precedes the first check box in the tab order."""
        super().__init__("Classes")
        self._previous_tab_stop = self._last_tab_stop = previous_tab_stop
        self._source = source
        self.check_boxes: dict[str, QCheckBox] = {}
        self._grid = QGridLayout()
        self._grid.setColumnStretch(0, 1)
        self.body_layout.addLayout(self._grid)
        self.body_layout.addWidget(make_label("Untick a class to leave it out.", is_muted=True))

    def refresh_view(self) -> None:
        """Rebuild the rows from the class counts, preserving the keyboard focus."""
        loaded = self._source.loaded
        class_counts = dict.fromkeys(loaded.options.drop_classes, 0)
        if dataset := loaded.dataset:
            included_counts = np.bincount(dataset.target.labels).tolist()
            class_counts = (
                dict(zip(dataset.target.class_names, included_counts, strict=True)) | class_counts
            )
        focused_class = next(
            (name for name, check_box in self.check_boxes.items() if check_box.hasFocus()), None
        )
        # Keep the row order when a class is only included or excluded.
        class_names = list(
            self.check_boxes if self.check_boxes.keys() == class_counts.keys() else class_counts
        )
        clear_layout(self._grid)
        self._last_tab_stop = self._previous_tab_stop
        self.check_boxes = {}
        for row, name in enumerate(class_names[:MAX_VISIBLE_CLASSES]):
            self._add_class_row(row, name, class_counts[name], max(class_counts.values()))
        if (hidden_count := len(class_counts) - MAX_VISIBLE_CLASSES) > 0:
            self._grid.addWidget(
                make_label(f"and {hidden_count:,} more", is_muted=True), len(self.check_boxes), 0
            )
        if focused_class in self.check_boxes:
            self.check_boxes[focused_class].setFocus()
        self.setVisible(bool(class_counts))

    def _add_class_row(self, row: int, name: str, count: int, max_count: int) -> None:
        """Add the row of class `name`, with `count` samples; a `count` of 0 means excluded."""
        self.check_boxes[name] = check_box = QCheckBox(escape_mnemonics(truncate_text(name)))
        check_box.setChecked(count > 0)
        check_box.setAccessibleName(f"Use the class {name}, {count:,} samples")
        check_box.setToolTip(format_tooltip(name))
        check_box.clicked.connect(self._update_dropped_classes)
        count_bar = QProgressBar(maximum=max(max_count, 1), value=count, textVisible=False)
        count_bar.setAccessibleName(f"Samples of {name}")
        count_bar.setFixedWidth(64)
        self._grid.addWidget(check_box, row, 0)
        self.setTabOrder(self._last_tab_stop, check_box)
        self._last_tab_stop = check_box
        self._grid.addWidget(count_bar, row, 1)
        self._grid.addWidget(make_label(f"{count:,}" if count else "out", word_wrap=False), row, 2)

    def _update_dropped_classes(self) -> None:
        """Set `drop_classes` from the check boxes, keeping dropped classes that have no row."""
        excluded_hidden = [
            name
            for name in self._source.loaded.options.drop_classes
            if name not in self.check_boxes
        ]
        excluded_visible = [
            name for name, check_box in self.check_boxes.items() if not check_box.isChecked()
        ]
        self._source.update_read_options(drop_classes=(*excluded_hidden, *excluded_visible))


class ReadOptionsCard(CardFrame):
    """Edits the parsing options. Each edit calls `on_options_changed(**{name: value})`."""

    def __init__(self, on_options_changed: Callable[..., object]) -> None:
        super().__init__("How the file was read")
        self._on_options_changed, self._loaded = on_options_changed, LoadState()
        self._is_expanded = False
        self._format_label = make_label(is_muted=True)
        self._form = make_form_layout()
        self.option_combo_boxes: dict[str, ValueComboBox] = {}
        for name, declaration in ReadOptions.get_declarations().items():
            if name in PARSING_OPTIONS and name != "labels":
                self.option_combo_boxes[name] = ValueComboBox(partial(self._set_read_option, name))
                title = "Title rows" if name == "skip_rows" else declaration.title
                add_option_row(self._form, title, name, self.option_combo_boxes[name])
        self.labels_file_selector = FileSelector(
            "labels file", lambda path: on_options_changed(labels=path)
        )
        self.labels_file_selector.setToolTip(
            format_tooltip(ReadOptions.get_declarations()["labels"].help)
        )
        add_form_row(self._form, "Labels file", self.labels_file_selector)
        self._expand_button = make_link_button("More ways to read it", self._show_all_options)
        self.body_layout.addWidget(self._format_label)
        self.body_layout.addLayout(self._form)
        self.body_layout.addWidget(self._expand_button)

    def show_options(self, loaded: LoadState) -> None:
        """Show the options of `loaded`; if collapsed, only basic, changed or invalid ones."""
        self._loaded = loaded
        self.setVisible(not loaded.is_example)
        table = loaded.table
        resolved_options = table.read_metadata.resolved_options if table else {}
        is_stored = loaded.path is None
        self._format_label.setText(
            _STORED_DATA_MESSAGE if is_stored else table.read_metadata.format if table else ""
        )
        self._format_label.setVisible(table is not None)
        for name, combo_box in self.option_combo_boxes.items():
            declaration, value = ReadOptions.get_declarations()[name], getattr(loaded.options, name)
            sheets = table.sheets if table else (value,) if value else ()
            dynamic_choices = {
                "sheet": sheets,
                "skip_rows": range(MAX_SKIPPED_ROWS + 1),
                "encoding": tuple(dict.fromkeys(DETECTED_ENCODINGS.values())),
            }
            allowed_values = (
                dynamic_choices[name] if name in dynamic_choices else declaration.choices[1:]
            )
            detected_value = resolved_options.get(name) if value == declaration.default else None
            automatic_choice = (
                f"{detected_value} (found)" if detected_value else "automatic",
                declaration.default,
            )
            combo_box.set_choices(
                [automatic_choice, *((str(allowed), allowed) for allowed in allowed_values)]
            )
            combo_box.set_value(value)
            has_error = loaded.error is not None and loaded.error.option == name
            is_basic = name in _BASIC_READ_OPTIONS and (name in resolved_options or table is None)
            is_relevant = self._is_expanded or is_basic or has_error or value != declaration.default
            self._form.setRowVisible(
                combo_box, is_relevant and bool(allowed_values) and not is_stored
            )
        self.labels_file_selector.set_path(loaded.options.labels)
        self._form.setRowVisible(self.labels_file_selector, not is_stored)
        self._expand_button.setVisible(not self._is_expanded and not is_stored)

    def _set_read_option(self, name: str, value: object) -> None:
        self._on_options_changed(**{name: value})

    def _show_all_options(self) -> None:
        self._is_expanded = True
        self.show_options(self._loaded)
