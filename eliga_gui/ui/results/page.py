"""The Results page: selects one of the project's studies, and shows and exports its results."""

import asyncio

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtWidgets import QHBoxLayout, QMenu, QPushButton, QVBoxLayout, QWidget

from eliga_gui.app.captions import format_study_title
from eliga_gui.app.overview import ResultOverview, make_overview
from eliga_gui.app.results_loading import compute_results
from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.core.errors import InputError
from eliga_gui.project.project import Project
from eliga_gui.reporting import study_entries
from eliga_gui.reporting.names import get_method_name
from eliga_gui.study.jobs import AnalysisJob
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults
from eliga_gui.ui import dialogs
from eliga_gui.ui.results import prompts
from eliga_gui.ui.results.checks_panel import ChecksPanel
from eliga_gui.ui.results.export_menu import ExportMenu
from eliga_gui.ui.results.headline import HeadlinePanel
from eliga_gui.ui.results.status_panel import StudyStatusPanel, describe_failed_jobs
from eliga_gui.ui.results.tabs import ResultTabs
from eliga_gui.ui.widgets import PAGE_MARGIN_PX, ElidedLabel, ValueComboBox, make_button, make_label

RELOAD_INTERVAL_MS = 2000


class ResultsPage(QWidget):
    """Shows `results`, which are computed in a worker thread from a snapshot of `study`."""

    # Emitted when a study is renamed or removed, or its size or a reporting option is changed.
    studies_changed = Signal()
    # Emitted with a study whose pending jobs should run.
    run_requested = Signal(object)
    # Emitted with a study, the feature names to assess on its splits, and their `ListSource`.
    assessment_requested = Signal(object, object, str)

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._studies: list[Study] = []
        self.study: Study | None = None
        self.results: StudyResults | None = None
        self._running_study: Study | None = None
        self._study_awaiting_analysis: Study | None = None
        self._configuration_index: int | None = None
        self._reload_timer = QTimer(self, singleShot=True, interval=RELOAD_INTERVAL_MS)
        self._reload_timer.timeout.connect(self._reload_results)
        self._is_stale = False
        self._load_task: asyncio.Task[None] | None = None

        self.study_combo_box = ValueComboBox(lambda index: self._select_study(self._studies[index]))
        self.method_combo_box = ValueComboBox(self._select_configuration)
        self.export_menu = ExportMenu(self)
        self.headline_panel = HeadlinePanel()
        self.checks_panel = ChecksPanel()
        self.status_panel = StudyStatusPanel()
        self.result_tabs = ResultTabs()
        self.status_label = ElidedLabel(is_muted=True)
        self._placeholder_label = make_label(is_muted=True)
        self._placeholder_label.setAlignment(Qt.AlignmentFlag.AlignCenter)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(PAGE_MARGIN_PX, 12, PAGE_MARGIN_PX, 10)
        layout.setSpacing(8)
        layout.addWidget(self._make_toolbar())
        layout.addWidget(self.headline_panel)
        layout.addWidget(self.checks_panel)
        layout.addWidget(self.status_panel)
        layout.addWidget(self.result_tabs, 1)
        layout.addWidget(self._placeholder_label, 1)
        layout.addWidget(self.status_label)

        self.export_menu.status_changed.connect(self._set_status_text)
        self.result_tabs.size_picked.connect(self._pick_size)
        self.result_tabs.method_comparison_tab.configuration_picked.connect(
            self._select_configuration
        )
        self.result_tabs.performance_tab.option_edited.connect(self._set_reporting_option)
        self.headline_panel.key_figures.positive_class_picked.connect(
            lambda name: self._set_reporting_option("positive_class", name)
        )
        self.status_panel.resume_requested.connect(lambda: self.run_requested.emit(self.study))
        self.status_panel.errors_requested.connect(self._show_failures)
        self._select_study(None)

    def set_studies(self, studies: list[Study], current: Study | None) -> None:
        """List `studies` and select `current`, or else the last one.

        `studies` is not copied: `remove_study` mutates it in place.
        """
        self._studies = studies
        self._select_study(current or (studies[-1] if studies else None))

    def set_running_study(self, study: Study | None) -> None:
        """Mark `study` as running, which disables resuming and removing it; None clears this."""
        self._running_study = study
        self._update_controls()
        if study is None:
            QTimer.singleShot(0, self, self._request_feature_analysis)

    def refresh_view(self) -> None:
        """Reload the results; for a running study at most once per `RELOAD_INTERVAL_MS`."""
        if self.results is None or self.study is not self._running_study:
            self._reload_results()
        elif not self._reload_timer.isActive():
            self._reload_timer.start()

    def _reload_results(self) -> None:
        """Mark the results as stale and start the load task unless it is running."""
        self._is_stale = True
        self._update_controls()
        if self.study is not None and (self._load_task is None or self._load_task.done()):
            self._load_task = spawn_task(self._load_results())

    def _make_toolbar(self) -> QWidget:
        """Return the row with the study and method selectors and the action buttons."""
        self.study_combo_box.setAccessibleName("Search")
        self.method_combo_box.setAccessibleName("Method shown")
        self.study_combo_box.setMaximumWidth(400)
        self.method_combo_box.setMaximumWidth(300)
        menu = QMenu(self)
        menu.addAction("Show Its Options…", self._show_options)
        menu.addAction("Rename…", lambda: spawn_task(self.rename_study()))
        self._remove_action = menu.addAction("Remove…", lambda: spawn_task(self.remove_study()))
        manage_button = QPushButton("Manage")
        self._export_button = QPushButton("Export")
        manage_button.setMenu(menu)
        self._export_button.setMenu(self.export_menu)
        self._assess_button = make_button(
            "Assess a List…", lambda: spawn_task(self.assess_subset())
        )
        self._apply_button = make_button(
            "Apply to New Samples…", lambda: spawn_task(self.export_menu.predict_new_samples())
        )
        self._toolbar = QWidget()
        self._method_label = make_label("  Method", word_wrap=False)
        layout = QHBoxLayout(self._toolbar)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.study_combo_box, stretch=30)
        layout.addWidget(manage_button)
        layout.addWidget(self._method_label)
        layout.addWidget(self.method_combo_box, stretch=20)
        layout.addStretch(1)
        for widget in (self._assess_button, self._apply_button, self._export_button):
            layout.addWidget(widget)
        return self._toolbar

    async def rename_study(self) -> None:
        """Prompt for a unique name and assign it to the selected study."""
        if study := self.study:
            existing_names = {other.name for other in self._studies if other is not study}
            if name := await prompts.ask_study_name(self, study, existing_names):
                study.name = name
                self.studies_changed.emit()
                self._reload_results()

    async def remove_study(self) -> None:
        """Remove the selected study from the project after confirmation."""
        study = self.study
        if study and await dialogs.ask_question(
            self, f"Remove {study.name} and its results?", "Remove"
        ):
            self._studies[:] = [other for other in self._studies if other is not study]
            self.set_studies(self._studies, None)
            self.studies_changed.emit()

    async def assess_subset(self) -> None:
        """Prompt for feature names and emit `assessment_requested` for the selected study."""
        if (study := self.study) and (answer := await prompts.ask_given_list(self, study)):
            self.assessment_requested.emit(study, *answer)

    def _select_study(self, study: Study | None) -> None:
        """Select `study`, clearing the displayed results if it is a different one."""
        if study is not self.study or study is None:
            self.study, self._configuration_index = study, None
            self._set_status_text("")
            self._show_results(None, None)
        self._reload_results()

    def _select_configuration(self, configuration_index: int) -> None:
        self._configuration_index = configuration_index
        self._reload_results()

    def _pick_size(self, size: int) -> None:
        """Switch the selected configuration to its subset of `size` features."""
        if self.study and self.results and size != len(self.results.selected.features):
            self.study.pick_size(self.results.selected.configuration, size)
            self.studies_changed.emit()
            self._study_awaiting_analysis = self.study
            self._request_feature_analysis()
            self._reload_results()

    def _set_reporting_option(self, name: str, value: object) -> None:
        """Change the reporting option `name` of the selected study, or show why it is invalid."""
        if (study := self.study) is None:
            return
        previous_options = study.plan.options
        try:
            study.set_reporting_options(**{name: value})
        except InputError as error:
            self.result_tabs.performance_tab.show_error(name, str(error))
            return
        self.result_tabs.performance_tab.show_error(None)
        if study.plan.options != previous_options:
            self.studies_changed.emit()
            self._reload_results()

    def _request_feature_analysis(self) -> None:
        """Request the feature importance analysis of a picked subset size once no study runs.

        No request is made if other jobs are pending, because it would also resume the search.
        """
        if self._running_study is None and (study := self._study_awaiting_analysis) is not None:
            self._study_awaiting_analysis = None
            is_listed = self._find_study_index(study) is not None
            if is_listed and set(map(type, study.get_pending_jobs())) == {AnalysisJob}:
                self.run_requested.emit(study)

    async def _load_results(self) -> None:
        """Compute and show the results, repeating if they became stale in the meantime."""
        while self._is_stale and (study := self.study) is not None:
            self._is_stale = False
            (snapshot,) = Project(studies=[study]).make_snapshot().studies
            results = await run_in_thread(
                compute_results, snapshot, self._configuration_index, self.results
            )
            if results is not self.results:
                overview = await run_in_thread(make_overview, results) if results else None
                if study is self.study:
                    self._show_results(results, overview)

    def _show_results(self, results: StudyResults | None, overview: ResultOverview | None) -> None:
        """Pass `results` and their `overview` to the child widgets, or hide those for None."""
        self.results = results
        self.export_menu.set_results(results)
        self.headline_panel.setVisible(results is not None)
        self.result_tabs.setVisible(results is not None)
        for widget in (self._method_label, self.method_combo_box):
            widget.setVisible(results is not None and results.is_comparison)
        self.checks_panel.show_checks(overview.checks if overview else ())
        if results is not None and overview is not None:
            self.method_combo_box.set_choices(
                (get_method_name(summary), summary.configuration) for summary in results.summaries
            )
            self.method_combo_box.set_value(results.selected.configuration)
            self.headline_panel.show_overview(overview)
            self.result_tabs.size_selector.show_overview(overview)
        self.result_tabs.show_results(results)
        self._update_controls()

    def _update_controls(self) -> None:
        """Update the toolbar, the status panel and the placeholder text."""
        study, has_results = self.study, self.results is not None
        self.study_combo_box.set_choices(
            (format_study_title(listed_study), index)
            for index, listed_study in enumerate(self._studies)
        )
        self.study_combo_box.set_value(self._find_study_index(study))
        self.result_tabs.set_other_studies([other for other in self._studies if other is not study])
        self._toolbar.setVisible(study is not None)
        self._export_button.setEnabled(has_results)
        self._apply_button.setEnabled(has_results)
        self._assess_button.setEnabled(self._running_study is None)
        self._remove_action.setEnabled(study is not self._running_study)
        self.status_panel.show_status(study, self.results, self._running_study)
        self._placeholder_label.setVisible(not has_results)
        if study is None:
            self._placeholder_label.setText("Results appear here once a search has run.")
        else:
            self._placeholder_label.setText(
                "Summing up…" if study.results else "No run has finished yet."
            )

    def _find_study_index(self, study: Study | None) -> int | None:
        return next((index for index, other in enumerate(self._studies) if other is study), None)

    def _set_status_text(self, text: str) -> None:
        self.status_label.setText(text)
        self.status_label.setVisible(bool(text))

    def _show_options(self) -> None:
        """Open a dialog with the dataset description and options of the selected study."""
        if study := self.study:
            entries = study_entries.describe_dataset(study) | study_entries.describe_search(study)
            spawn_task(
                prompts.show_key_value_dialog(
                    self, f"Options of {study.name}", ("Option", "Value"), entries
                )
            )

    def _show_failures(self) -> None:
        """Open a dialog with the failed jobs of the selected study."""
        if study := self.study:
            spawn_task(
                prompts.show_key_value_dialog(
                    self, "Failed Jobs", ("Job", "Error"), describe_failed_jobs(study)
                )
            )
