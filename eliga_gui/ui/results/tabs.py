"""The tabs of the Results page."""

from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QTabWidget, QWidget

from eliga_gui.reporting.display_tables import DisplayTable, make_runs_table
from eliga_gui.reporting.figures import catalog
from eliga_gui.reporting.figures.catalog import FigureSpec
from eliga_gui.reporting.messages import SELECTION_BIAS_WARNING
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.plots.chart_canvas import start_renderer
from eliga_gui.ui.results.comparison_tabs import MethodComparisonTab, SearchComparisonTab
from eliga_gui.ui.results.feature_tabs import FeaturesTab, StatisticsTab
from eliga_gui.ui.results.figure_view import FigureGallery
from eliga_gui.ui.results.model_tab import ModelTab
from eliga_gui.ui.results.performance_tab import PerformanceTab
from eliga_gui.ui.results.size_selector import SizeSelector
from eliga_gui.ui.results.tab_base import ResultTab, TablePanel
from eliga_gui.ui.widgets import make_label

COMPARISON_TAB = "Comparison"
FEATURES_TAB = "Features"
SEARCHES_TAB = "Other Searches"


class PlotsTab(ResultTab[list[FigureSpec]]):
    """Every figure, those that compare methods first. The selected one survives an update."""

    # Emitted with the subset size of a point clicked on the size curve.
    size_clicked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self._figure_key = ""
        self._warning_label = make_label(SELECTION_BIAS_WARNING, is_muted=True)
        self.header_layout.addWidget(self._warning_label)

    def set_results(self, results: StudyResults) -> None:
        super().set_results(results)
        self._warning_label.setVisible(results.is_comparison)

    def clear_content(self) -> None:
        super().clear_content()
        self._figure_key = ""

    def compute_content(self, results: StudyResults) -> list[FigureSpec]:
        return [*catalog.list_comparison_figures(results), *catalog.list_subset_figures(results)]

    def create_widget(self, results: StudyResults, content: list[FigureSpec]) -> QWidget:
        keys = [figure.key for figure in content]
        index = keys.index(self._figure_key) if self._figure_key in keys else 0
        gallery = FigureGallery(content, index)
        gallery.figure_list.currentRowChanged.connect(
            lambda row: setattr(self, "_figure_key", keys[row])
        )
        gallery.figure_view.size_clicked.connect(self.size_clicked)
        return gallery


class RunsTab(ResultTab[DisplayTable[Any]]):
    """A row for each finished run."""

    def compute_content(self, results: StudyResults) -> DisplayTable[Any]:
        return make_runs_table(results)

    def create_widget(self, results: StudyResults, content: DisplayTable[Any]) -> QWidget:
        return TablePanel(content, "Runs")


class ResultTabs(QTabWidget):
    """All result tabs, by title in `tabs`, with the subset size selector in the corner."""

    # Emitted with a subset size.
    size_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.method_comparison_tab = MethodComparisonTab()
        self.performance_tab = PerformanceTab()
        self.search_comparison_tab = SearchComparisonTab()
        plots_tab = PlotsTab()
        self.tabs: dict[str, ResultTab[Any]] = {
            COMPARISON_TAB: self.method_comparison_tab,
            FEATURES_TAB: FeaturesTab(),
            "Model": ModelTab(),
            "Performance": self.performance_tab,
            "All Features": StatisticsTab(),
            "Plots": plots_tab,
            "Runs": RunsTab(),
            SEARCHES_TAB: self.search_comparison_tab,
        }
        for title, tab in self.tabs.items():
            self.addTab(tab, title)
        self.size_selector = SizeSelector()
        # The corner widget is clipped to the height of the tabs.
        self.tabBar().setStyleSheet("QTabBar::tab { padding: 8px 12px; }")
        self.setCornerWidget(self.size_selector)
        self.size_selector.size_picked.connect(self.size_picked)
        plots_tab.size_clicked.connect(self.size_picked)
        self._results: StudyResults | None = None

    def show_results(self, results: StudyResults | None) -> None:
        """Show `results`; None clears all tabs. A comparison of methods opens on its table."""
        previous, self._results = self._results, results
        if results is None:
            for tab in self.tabs.values():
                tab.clear_content()
            return
        start_renderer()
        self._set_tab_visible(COMPARISON_TAB, results.is_comparison)
        # The first finished run of a comparison is a single configuration.
        if previous is None or previous.is_comparison != results.is_comparison:
            self.select_tab(COMPARISON_TAB if results.is_comparison else FEATURES_TAB)
        for tab in self.tabs.values():
            tab.set_results(results)

    def set_other_studies(self, studies: Sequence[Study]) -> None:
        """Offer `studies` for a comparison; its tab is hidden if none of them has a result."""
        tab = self.search_comparison_tab
        tab.set_other_studies(studies)
        self._set_tab_visible(SEARCHES_TAB, tab.has_candidates)
        if self._results is not None and tab.results is None:
            tab.set_results(self._results)

    def select_tab(self, title: str) -> None:
        self.setCurrentWidget(self.tabs[title])

    def _set_tab_visible(self, title: str, is_visible: bool) -> None:
        if self.isTabVisible(index := self.indexOf(self.tabs[title])) != is_visible:
            self.setTabVisible(index, is_visible)
