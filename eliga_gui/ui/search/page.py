"""The Search page: the search options and the live plots."""

from collections.abc import Callable

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from eliga_gui.app.search_controller import SearchController
from eliga_gui.app.workspace import Workspace
from eliga_gui.core.formatting import format_count
from eliga_gui.data.options import SplitOptions
from eliga_gui.reporting.names import get_method_name
from eliga_gui.runtime import events
from eliga_gui.study.options import PRESETS
from eliga_gui.study.study import Study
from eliga_gui.ui.forms.field import OptionField
from eliga_gui.ui.search.advanced import AdvancedOptionsPanel
from eliga_gui.ui.search.live import LivePlots
from eliga_gui.ui.search.methods import MethodsPanel
from eliga_gui.ui.widgets import (
    NotesView,
    NoticeBanner,
    StepPage,
    compute_text_width,
    make_label,
    make_link_button,
    make_scroll_area,
)

PANEL_WIDTH_CHARACTERS = 50
BASIC_OPTIONS = (
    "preset",
    "classifier",
    "max_features",
    "cutoff_rule",
    "required_rate",
    "runs",
    "seed",
    "workers",
)
SCROLL_DELAY_MS = 50


class SearchPage(StepPage):
    """Edits the options of `workspace` and shows `live_plots` and any job failures."""

    def __init__(
        self,
        workspace: Workspace,
        search_controller: SearchController,
        live_plots: LivePlots,
        show_help: Callable[[str], None],
    ) -> None:
        super().__init__(
            "Search", "The preset Recommended suits most data, and needs no other setting."
        )
        self._workspace, self._search_controller = workspace, search_controller
        self.header_layout.addWidget(
            make_link_button("Which method should I pick?", lambda: show_help("methods"))
        )
        self.fields = {
            name: OptionField(workspace, name, show_help=False) for name in BASIC_OPTIONS
        }
        self.methods_panel = MethodsPanel(workspace)
        self._preset_help_label = make_label(is_muted=True)
        self.advanced_panel = AdvancedOptionsPanel(
            workspace, {*BASIC_OPTIONS, "methods", "comparison", *SplitOptions.model_fields}
        )
        self.live_plots = live_plots
        self.notes_view = NotesView()
        self.failure_notice, self.design_notice = NoticeBanner(), NoticeBanner()

        preset_field, *other_fields = self.fields.values()
        self.option_tabs = QTabWidget()
        self.option_tabs.setAccessibleName("Options")
        self.option_tabs.setFixedWidth(compute_text_width(self, PANEL_WIDTH_CHARACTERS))
        self.option_tabs.addTab(
            _make_tab(preset_field, self._preset_help_label, self.methods_panel, *other_fields),
            "Basics",
        )
        self.option_tabs.addTab(_make_tab(self.advanced_panel), "Advanced")
        plot_layout = QVBoxLayout()
        plot_layout.addWidget(self.failure_notice)
        plot_layout.addWidget(self.live_plots, 1)
        plot_layout.addWidget(self.notes_view)
        content_layout = QHBoxLayout()
        content_layout.addWidget(self.option_tabs)
        content_layout.addLayout(plot_layout, 1)
        self.body_layout.addWidget(self.design_notice)
        self.body_layout.addLayout(content_layout, 1)
        for signal in (
            workspace.options_changed,
            workspace.plan_changed,
            search_controller.state_changed,
        ):
            signal.connect(self._refresh_view)
        workspace.project_replaced.connect(self._on_project_replaced)
        search_controller.event_received.connect(self._on_study_event)
        self._refresh_view()

    def reveal_option(self, option: str) -> None:
        """Scroll to and focus the editor of `option`, or the method list if it has no field."""
        field = self.fields.get(option) or self.advanced_panel.reveal_option(option)
        self.option_tabs.setCurrentIndex(field is not None and option not in self.fields)
        scroll_area = self.option_tabs.currentWidget()
        assert isinstance(scroll_area, QScrollArea)
        (field.editor if field else self.methods_panel.method_list).setFocus()
        # Defer scrolling until the layout has positioned a newly expanded section.
        QTimer.singleShot(
            SCROLL_DELAY_MS,
            scroll_area,
            lambda: scroll_area.ensureWidgetVisible(field or self.methods_panel),
        )

    def _on_project_replaced(self) -> None:
        self.live_plots.set_study(None)

    def _on_study_event(self, event: events.StudyEvent) -> None:
        if isinstance(event, events.JobFailed):
            self._refresh_view()

    def _refresh_view(self) -> None:
        """Update the preset's help, the plan's notes and the notices."""
        workspace, study = self._workspace, self._search_controller.study
        self._preset_help_label.setText(PRESETS[workspace.options.preset].help)
        self.fields["required_rate"].setVisible(
            workspace.options.has_required_rate or "required_rate" in workspace.rejected_inputs
        )
        self.notes_view.set_notes(workspace.plan.notes if workspace.plan else ())
        warning = workspace.design_warning
        self.design_notice.show_message(warning.message if warning else "", "warning")
        self.failure_notice.show_message(_describe_failures(study) if study else "", "error")


def _describe_failures(study: Study) -> str:
    """Return the failure count and first error message of `study`, or "" if none failed."""
    if not study.failures:
        return ""
    job = next(job for job in study.iter_jobs() if job.key in study.failures)
    label = get_method_name(study.plan.configurations[job.configuration])
    failure_count = len(study.failures)
    return (
        f"{format_count(failure_count, 'job')} failed; the rest are not affected. "
        f"{'It' if failure_count == 1 else 'The first'} was {job.description} of {label}: "
        f"{study.failures[job.key]}"
    )


def _make_tab(*widgets: QWidget) -> QScrollArea:
    """Return a scroll area that stacks `widgets`; only a `MethodsPanel` stretches."""
    content = QWidget()
    layout = QVBoxLayout(content)
    layout.setContentsMargins(12, 10, 12, 10)
    layout.setSpacing(7)
    for widget in widgets:
        layout.addWidget(widget, isinstance(widget, MethodsPanel))
    layout.addStretch()
    scroll_area = make_scroll_area(content)
    content.setAutoFillBackground(False)
    scroll_area.viewport().setAutoFillBackground(False)
    return scroll_area
