"""The tab of diagnostic performance, with the options that need no new search."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from eliga_gui.reporting import performance_tables
from eliga_gui.reporting.display_tables import DisplayTable
from eliga_gui.stats.diagnostic_performance import DiagnosticPerformance
from eliga_gui.study.options import ReportingOptions
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.forms.editors import create_editor
from eliga_gui.ui.results.tab_base import ResultTab, TablePanel, make_splitter, make_subtabs
from eliga_gui.ui.widgets import compute_text_width, format_tooltip, make_label, set_style_property

MEASURES_WIDTH_PERCENT = 72
# By option name, the width of its editor in characters.
_EDITOR_WIDTHS = {"prevalence": 26, "cutoff_rule": 24, "required_rate": 8}


@dataclass(frozen=True)
class PerformanceContent:
    """The tables of diagnostic performance. `classes` is None for two classes."""

    measures: DisplayTable[Any]
    confusion: DisplayTable[Any]
    classes: DisplayTable[Any] | None

    @classmethod
    def from_performance(
        cls, results: StudyResults, performance: DiagnosticPerformance
    ) -> PerformanceContent:
        """Return the tables of `performance`, a study's or a cohort's. This can be slow."""
        return cls(
            performance_tables.make_performance_table(results, performance),
            performance_tables.make_confusion_table(results, performance),
            performance_tables.make_class_table(results, performance),
        )

    def create_panels(self) -> dict[str, TablePanel]:
        """Return a panel for each table, by title."""
        tables = {
            "Diagnostic performance": self.measures,
            "Every class": self.classes,
            "Confusion table": self.confusion,
        }
        panels = {title: TablePanel(table, title) for title, table in tables.items() if table}
        for panel in panels.values():
            panel.view.wrap_text_columns()
        return panels


class PerformanceTab(ResultTab[PerformanceContent]):
    """The measures beside the confusion table. `editors` are keyed by option name."""

    # Emitted with the name of a field of ReportingOptions, and its value or text.
    option_edited = Signal(str, object)

    def __init__(self) -> None:
        super().__init__()
        self.editors, self._labels = {}, {}
        self._rejected_option: str | None = None
        self.error_label = make_label()
        self.error_label.setProperty("problem", True)
        row_layout = QHBoxLayout()
        for name, width in _EDITOR_WIDTHS.items():
            declaration = ReportingOptions.get_declarations()[name]
            editor = create_editor(declaration, partial(self._commit_value, name))
            editor.setFixedWidth(compute_text_width(self, width))
            editor.setAccessibleName(declaration.title)
            editor.setAccessibleDescription(declaration.help)
            editor.setToolTip(format_tooltip(declaration.help))
            label = make_label(declaration.title, word_wrap=False)
            label.setBuddy(editor)
            self.editors[name], self._labels[name] = editor, label
            row_layout.addWidget(label)
            row_layout.addWidget(editor)
            row_layout.addSpacing(12)
        self.editors["prevalence"].setProperty("placeholderText", "As tested, or type 5%")
        row_layout.addWidget(self.error_label, 1)
        self.header_layout.addLayout(row_layout)

    def show_error(self, option: str | None, message: str = "") -> None:
        """Show `message` for the rejected input of `option`; None clears it."""
        self._rejected_option = option
        self.error_label.setText(message.replace(f" ({option})", ""))
        for name, editor in self.editors.items():
            set_style_property(editor, "problem", name == option)

    def clear_content(self) -> None:
        super().clear_content()
        self.show_error(None)

    def set_results(self, results: StudyResults) -> None:
        """Show the options of `results`, but keep a rejected input."""
        super().set_results(results)
        options = results.study.plan.options
        for name, editor in self.editors.items():
            if name != self._rejected_option:
                editor.set_value(getattr(options, name))
        for widget in (self._labels["required_rate"], self.editors["required_rate"]):
            widget.setVisible(options.has_required_rate)

    def compute_content(self, results: StudyResults) -> PerformanceContent:
        return PerformanceContent.from_performance(results, results.performance)

    def create_widget(self, results: StudyResults, content: PerformanceContent) -> QWidget:
        panels = content.create_panels()
        if content.classes is not None:
            return make_subtabs(panels)
        measures, confusion = panels.values()
        return make_splitter(measures, confusion, MEASURES_WIDTH_PERCENT)

    def _commit_value(self, name: str, value: object) -> None:
        """Emit `option_edited`, with a percentage such as "5%" converted to its fraction."""
        if isinstance(value, str) and value.endswith("%"):
            with suppress(ValueError):
                value = float(value.removesuffix("%")) / 100
        self.option_edited.emit(name, value)
