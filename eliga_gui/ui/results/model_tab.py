"""The tab of the final model: its description, formula, odds ratios and inputs."""

from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QVBoxLayout, QWidget

from eliga_gui.reporting import model_tables
from eliga_gui.reporting.display_tables import DisplayTable
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.results.tab_base import ResultTab, TablePanel, make_splitter, make_subtabs
from eliga_gui.ui.widgets import make_button, make_heading, make_label, make_scroll_area

TEXT_WIDTH_PERCENT = 48
MAX_COPIED_TERMS = 1000


@dataclass(frozen=True)
class ModelContent:
    """`formula` is empty, and `terms` is None, for a model without a formula."""

    description: str
    formula: str
    # Spells out the terms that a long `formula` leaves to the table.
    copied_formula: str
    terms: DisplayTable[Any] | None
    inputs: DisplayTable[Any] | None


class ModelTab(ResultTab[ModelContent]):
    """The model in words and as a formula, beside its coefficients."""

    def compute_content(self, results: StudyResults) -> ModelContent:
        model = results.selected.model
        return ModelContent(
            description=" ".join(model_tables.describe_model(model)),
            formula="\n\n".join(model_tables.format_formula(model)),
            copied_formula="\n".join(model_tables.format_formula(model, MAX_COPIED_TERMS)),
            terms=model_tables.make_terms_table(model),
            inputs=model_tables.make_inputs_table(model),
        )

    def create_widget(self, results: StudyResults, content: ModelContent) -> QWidget:
        text_panel = QWidget()
        layout = QVBoxLayout(text_panel)
        layout.setContentsMargins(4, 2, 8, 0)
        sections = {
            "Model": content.description,
            "Formula": content.formula,
            "Inputs": content.inputs.caption if content.inputs else "",
        }
        for title, text in sections.items():
            if text:
                label = make_label(text)
                label.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
                layout.addWidget(make_heading(title))
                layout.addWidget(label)
                layout.addSpacing(6)
        layout.addStretch()
        scroll_area = make_scroll_area(text_panel)
        text_panel.setAutoFillBackground(False)
        scroll_area.viewport().setAutoFillBackground(False)
        tables = {"Odds ratios": content.terms, "Limits and missing values": content.inputs}
        if not (available := {title: table for title, table in tables.items() if table}):
            return scroll_area
        copy_button = make_button(
            "Copy Formula", lambda: QGuiApplication.clipboard().setText(content.copied_formula)
        )
        panels = {
            title: TablePanel(table, title, *([copy_button] if table is content.terms else []))
            for title, table in available.items()
        }
        return make_splitter(scroll_area, make_subtabs(panels), TEXT_WIDTH_PERCENT)
