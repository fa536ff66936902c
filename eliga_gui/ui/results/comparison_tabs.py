"""The tabs that compare the methods of one search, and two searches of a project."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QHBoxLayout, QWidget

from eliga_gui.app.captions import format_study_title
from eliga_gui.project.project import Project
from eliga_gui.reporting import search_comparison
from eliga_gui.reporting.display_tables import DisplayTable, make_comparison_table
from eliga_gui.reporting.messages import SELECTION_BIAS_WARNING
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.comparison import compare_searches
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui.results.tab_base import ResultTab, TablePanel, make_column
from eliga_gui.ui.widgets import ValueComboBox, make_label

SEARCH_TITLE_LENGTH = 60


class MethodComparisonTab(ResultTab[DisplayTable[Any]]):
    """A row for each configuration; activating one picks it."""

    # Emitted with an index into `Plan.configurations`.
    configuration_picked = Signal(int)

    def compute_content(self, results: StudyResults) -> DisplayTable[Any]:
        return make_comparison_table(results)

    def create_widget(self, results: StudyResults, content: DisplayTable[Any]) -> QWidget:
        hint = make_label("Double-click a method for its results.", is_muted=True, word_wrap=False)
        panel = TablePanel(content, "Comparison of methods", hint)
        configurations = [summary.configuration for summary in results.summaries]
        panel.view.selectRow(configurations.index(results.selected.configuration))
        panel.view.row_activated.connect(
            lambda index: self.configuration_picked.emit(configurations[index])
        )
        return make_column(panel, make_label(SELECTION_BIAS_WARNING))


@dataclass(frozen=True)
class _Candidate:
    """A finished configuration of another study."""

    study: Study
    configuration: int
    title: str


class SearchComparisonTab(ResultTab[tuple[str, DisplayTable[Any]]]):
    """The selected configuration beside one of another study, which `combo_box` picks."""

    def __init__(self) -> None:
        super().__init__()
        self._candidates: list[_Candidate] = []
        self._candidate: _Candidate | None = None
        # A snapshot of the candidate's study, and its configuration, for the worker thread.
        self._snapshot: tuple[Study, int] | None = None
        self.combo_box = ValueComboBox(self._select_candidate)
        self.combo_box.setAccessibleName("Search to compare with")
        self.combo_box.setMinimumContentsLength(SEARCH_TITLE_LENGTH)
        row_layout = QHBoxLayout()
        row_layout.addWidget(make_label("Compare with", word_wrap=False))
        row_layout.addWidget(self.combo_box)
        row_layout.addStretch()
        self.header_layout.addLayout(row_layout)

    @property
    def has_candidates(self) -> bool:
        return bool(self._candidates)

    def set_other_studies(self, studies: Sequence[Study]) -> None:
        """Offer the finished configurations of `studies`; by default the last study's first."""
        candidates = [
            _Candidate(study, index, format_study_title(study, get_method_name(configuration)))
            for study in reversed(studies)
            for index, configuration in enumerate(study.plan.configurations)
            if study.get_finished_runs(index)
        ]
        keys = [_get_key(candidate) for candidate in candidates]
        if keys == [_get_key(candidate) for candidate in self._candidates]:
            return
        previous_key = self._candidate and _get_key(self._candidate)
        self._candidates = candidates
        self.combo_box.set_choices((entry.title, index) for index, entry in enumerate(candidates))
        if candidates:
            self._select_candidate(keys.index(previous_key) if previous_key in keys else 0)
        else:
            self._candidate = self._snapshot = None
            self.clear_content()

    def set_results(self, results: StudyResults) -> None:
        if candidate := self._candidate:
            (study,) = Project(studies=[candidate.study]).make_snapshot().studies
            self._snapshot = study, candidate.configuration
            super().set_results(results)

    def compute_content(self, results: StudyResults) -> tuple[str, DisplayTable[Any]]:
        if (snapshot := self._snapshot) is None:
            return "", DisplayTable([], [], "")
        other = StudyResults.from_study(snapshot[0]).select_configuration(snapshot[1])
        comparison = compare_searches(results, other)
        return (
            " ".join(search_comparison.describe_search_comparison(results, other, comparison)),
            search_comparison.make_search_comparison_table(results, other, comparison),
        )

    def create_widget(
        self, results: StudyResults, content: tuple[str, DisplayTable[Any]]
    ) -> QWidget:
        text, table = content
        panel = TablePanel(table, "Comparison of two searches")
        panel.view.wrap_text_columns()
        return make_column(make_label(text), panel)

    def _select_candidate(self, index: int) -> None:
        self._candidate = self._candidates[index]
        self.combo_box.set_value(index)
        if self.results is not None:
            self.set_results(self.results)


def _get_key(candidate: _Candidate) -> tuple[int, int, str]:
    """Return a key that identifies `candidate` without comparing the data of its study."""
    return id(candidate.study), candidate.configuration, candidate.title
