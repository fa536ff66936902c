"""The Split page: the test and validation schemes and the resulting class counts."""

from collections.abc import Callable

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.design import describe_repeated_test_rows, describe_split
from eliga_gui.app.steps import WorkflowStep, get_error_step
from eliga_gui.app.workspace import Workspace
from eliga_gui.ui.split.chart import SplitChart
from eliga_gui.ui.split.partition_card import (
    TEST_PARTITION_SPEC,
    VALIDATION_PARTITION_SPEC,
    PartitionCard,
)
from eliga_gui.ui.widgets import (
    SPACING_PX,
    CardFrame,
    NotesView,
    NoticeBanner,
    StepPage,
    compute_text_width,
    make_label,
    make_link_button,
    make_scroll_area,
)

PANEL_WIDTH_CHARACTERS = 58


class SplitPage(StepPage):
    """Edits the split options and charts the split of the first run."""

    def __init__(
        self, workspace: Workspace, source: DataSource, show_help: Callable[[str], None]
    ) -> None:
        super().__init__("Split", "An honest score needs samples that the search has never seen.")
        self._workspace, self._source = workspace, source
        self.header_layout.addWidget(
            make_link_button("How should I split?", lambda: show_help("splits"))
        )
        self.test_card = PartitionCard(TEST_PARTITION_SPEC, workspace, source)
        self.validation_card = PartitionCard(VALIDATION_PARTITION_SPEC, workspace, source)
        self.chart = SplitChart()
        self.description_label = make_label()
        self.repeated_rows_view = NotesView()
        self.design_notice = NoticeBanner()

        panel = QWidget()
        card_layout = QVBoxLayout(panel)
        card_layout.setContentsMargins(0, 0, 0, 0)
        card_layout.setSpacing(SPACING_PX)
        card_layout.addWidget(self.test_card)
        card_layout.addWidget(self.validation_card)
        card_layout.addStretch()
        scroll_area = make_scroll_area(panel)
        scroll_area.setFixedWidth(compute_text_width(self, PANEL_WIDTH_CHARACTERS))
        chart_card = CardFrame()
        chart_card.body_layout.addWidget(self.chart, 1)
        chart_card.body_layout.addWidget(self.description_label)
        chart_card.body_layout.addWidget(self.repeated_rows_view)
        content_layout = QHBoxLayout()
        content_layout.addWidget(scroll_area)
        content_layout.addWidget(chart_card, 1)
        self.body_layout.addWidget(self.design_notice)
        self.body_layout.addLayout(content_layout, 1)
        for signal in (source.data_changed, workspace.plan_changed):
            signal.connect(self._refresh_view)
        self._refresh_view()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh_view()
        super().showEvent(event)

    def _refresh_view(self) -> None:
        """Update both cards, showing a split error on the one that it concerns, and the chart."""
        workspace, error = self._workspace, self._source.error
        error_card = None
        if error and get_error_step(error, self._source.loaded) == WorkflowStep.SPLIT:
            is_validation_error = (error.option or "").startswith(("validation", "inner"))
            error_card = self.validation_card if is_validation_error else self.test_card
        for card in (self.test_card, self.validation_card):
            card.refresh_view()
            card.error_notice.show_message(str(error) if card is error_card else "", "error")
        dataset, plan, split = workspace.dataset, workspace.plan, workspace.first_split
        if self.isVisible():
            self.chart.show_split(dataset, plan, split)
        description = "The split appears here once all errors are resolved." if error else ""
        repeats_text = ""
        if dataset and plan and split:
            description = describe_split(dataset, plan, split)
            repeats_text = describe_repeated_test_rows(dataset, plan)
        self.description_label.setText(description)
        self.repeated_rows_view.set_notes([repeats_text] if repeats_text else [])
        warning = workspace.design_warning
        self.design_notice.show_message(warning.message if warning else "", "warning")
