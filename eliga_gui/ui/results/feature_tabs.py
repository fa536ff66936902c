"""The tabs of the selected features, and of the statistics of every feature."""

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QLineEdit, QWidget

from eliga_gui.reporting.display_tables import DisplayTable
from eliga_gui.reporting.feature_tables import make_features_table, make_statistics_table
from eliga_gui.reporting.figures import catalog
from eliga_gui.study.selected_features import SelectedFeature
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.results.figure_view import FigureView
from eliga_gui.ui.results.tab_base import ResultTab, TablePanel, make_splitter
from eliga_gui.ui.results.table import ResultTableView
from eliga_gui.ui.widgets import compute_text_width, make_button, make_label

TABLE_WIDTH_PERCENT = 66
# Sorting and filtering run on the window's thread, which bounds the rows. The export has all.
MAX_STATISTICS_ROWS = 25_000
FILTER_WIDTH_CHARACTERS = 30


class FeaturesTab(ResultTab[DisplayTable[SelectedFeature]]):
    """The table of the final subset, beside a plot of the current row's feature."""

    def compute_content(self, results: StudyResults) -> DisplayTable[SelectedFeature]:
        return make_features_table(results.selected)

    def create_widget(
        self, results: StudyResults, content: DisplayTable[SelectedFeature]
    ) -> QWidget:
        names = "\n".join(feature.name for feature in results.selected.features)
        copy_button = make_button("Copy Names", lambda: QGuiApplication.clipboard().setText(names))
        panel, figure_view = TablePanel(content, "Selected features", copy_button), FigureView()
        panel.view.current_row_changed.connect(
            lambda index: figure_view.show_figure(catalog.make_feature_figure(results, index))
        )
        figure_view.show_figure(catalog.make_feature_figure(results, 0))
        return make_splitter(panel, figure_view, TABLE_WIDTH_PERCENT)


class StatisticsTab(ResultTab[DisplayTable[int]]):
    """The single-feature statistics, with a filter on the features' names."""

    def __init__(self) -> None:
        super().__init__()
        self._view: ResultTableView | None = None
        self.filter_editor = QLineEdit(placeholderText="Find a feature", clearButtonEnabled=True)
        self.filter_editor.setAccessibleName("Find a feature")
        self.filter_editor.setFixedWidth(compute_text_width(self, FILTER_WIDTH_CHARACTERS))
        self.filter_editor.textChanged.connect(self._apply_filter)
        self.header_layout.addWidget(self.filter_editor)

    def clear_content(self) -> None:
        super().clear_content()
        self._view = None
        self.filter_editor.clear()

    def compute_content(self, results: StudyResults) -> DisplayTable[int]:
        return make_statistics_table(results, MAX_STATISTICS_ROWS)

    def create_widget(self, results: StudyResults, content: DisplayTable[int]) -> QWidget:
        dataset, note = results.study.dataset, ""
        if len(content.rows) < dataset.n_features - len(dataset.covariates):
            note = f"The {len(content.rows):,} leading features; the export has all."
        note_label = make_label(note, is_muted=True, word_wrap=False)
        panel = TablePanel(content, "Statistics of every feature", note_label)
        self._view = panel.view
        self._apply_filter()
        return panel

    def _apply_filter(self) -> None:
        if self._view is not None:
            self._view.set_filter(self.filter_editor.text())
