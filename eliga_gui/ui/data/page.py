"""The Data page: a preview of the parsed table and controls for its interpretation."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QHBoxLayout, QTabWidget, QVBoxLayout, QWidget

from eliga_gui.app.data_source import DataSource
from eliga_gui.app.quality.kinds import QualityChartKind
from eliga_gui.app.steps import WorkflowStep, get_error_step
from eliga_gui.app.tasks import spawn_task
from eliga_gui.app.workspace import Workspace
from eliga_gui.core.formatting import format_count
from eliga_gui.data.splits import SmallClassError
from eliga_gui.io.table import ColumnRole
from eliga_gui.ui.data.cards import ClassesCard, ReadOptionsCard
from eliga_gui.ui.data.column_search import ColumnSearchBox
from eliga_gui.ui.data.columns_card import ColumnsCard
from eliga_gui.ui.data.preview import PreviewTableView
from eliga_gui.ui.data.quality_view import QualityView
from eliga_gui.ui.widgets import (
    SPACING_PX,
    ElidedLabel,
    NotesView,
    NoticeBanner,
    StepPage,
    compute_text_width,
    make_link_button,
    make_scroll_area,
    strip_cli_flags,
    truncate_text,
)

PANEL_WIDTH_CHARACTERS = 43
MAX_TARGET_CANDIDATES = 4
SEARCH_BOX_WIDTH_CHARACTERS = 30


class DataPage(StepPage):
    """Shows the table that `source` has loaded and edits its read options and column roles."""

    def __init__(
        self, workspace: Workspace, source: DataSource, show_help: Callable[[str], None]
    ) -> None:
        super().__init__("Data")
        self._workspace, self._source = workspace, source
        self.header_layout.addWidget(
            make_link_button("What is a batch?", lambda: show_help("artefacts"))
        )
        self.error_notice, self.design_notice = NoticeBanner(), NoticeBanner()
        self.preview_table = PreviewTableView(source)
        self.column_search_box = ColumnSearchBox(self.preview_table.scroll_to_column)
        self.notes_view = NotesView()
        self.quality_view = QualityView(source)
        self.columns_card = ColumnsCard(source)
        self.classes_card = ClassesCard(
            source, self.columns_card.role_combo_boxes[ColumnRole.SPLIT]
        )
        self.read_options_card = ReadOptionsCard(source.update_read_options)

        search_layout = QHBoxLayout()
        search_layout.setSpacing(SPACING_PX)
        self.column_search_box.setFixedWidth(compute_text_width(self, SEARCH_BOX_WIDTH_CHARACTERS))
        search_layout.addWidget(self.column_search_box)
        search_layout.addWidget(
            ElidedLabel("Click a column’s heading to change its role.", is_muted=True), 1
        )
        preview_layout = QVBoxLayout(preview_tab := QWidget())
        preview_layout.addLayout(search_layout)
        preview_layout.addWidget(self.preview_table, 1)
        preview_layout.addWidget(self.notes_view)
        self.view_tabs = QTabWidget()
        self.view_tabs.setAccessibleName("View of the data")
        self.view_tabs.addTab(preview_tab, "Table")
        self.view_tabs.addTab(self.quality_view, "Quality")
        panel = QWidget()
        card_layout = QVBoxLayout(panel)
        card_layout.setContentsMargins(0, 0, 0, 0)
        card_layout.setSpacing(SPACING_PX)
        for card in (self.columns_card, self.classes_card, self.read_options_card):
            card_layout.addWidget(card)
        card_layout.addStretch()
        self._panel = make_scroll_area(panel)
        self._panel.setFixedWidth(compute_text_width(self, PANEL_WIDTH_CHARACTERS))
        content_layout = QHBoxLayout()
        content_layout.addWidget(self.view_tabs, 1)
        content_layout.addWidget(self._panel)
        self.body_layout.addWidget(self.error_notice)
        self.body_layout.addWidget(self.design_notice)
        self.body_layout.addLayout(content_layout, 1)
        source.data_changed.connect(self._refresh_view)
        workspace.plan_changed.connect(self._show_error)
        workspace.plan_changed.connect(self._show_design_warning)
        self.preview_table.chart_requested.connect(
            partial(self._show_quality_chart, QualityChartKind.COMPONENTS)
        )
        source.file_opened.connect(self._on_file_opened)
        self._refresh_view()
        self._show_design_warning()

    def focus_column_finder(self) -> None:
        self.view_tabs.setCurrentIndex(0)
        self.column_search_box.setFocus()
        self.column_search_box.selectAll()

    def _on_file_opened(self, _path: str) -> None:
        self.column_search_box.reset_search()
        self.view_tabs.setCurrentIndex(0)

    def _show_quality_chart(self, kind: QualityChartKind, column_name: str) -> None:
        self.quality_view.show_chart(kind, column_name)
        self.view_tabs.setCurrentWidget(self.quality_view)

    def _show_design_warning(self) -> None:
        """Announce a confounded design, with a button that charts the variable at fault."""
        warning = self._workspace.design_warning
        actions: list[tuple[str, Callable[[], object]]] = []
        if warning and warning.batch_name:
            chart_arguments = (QualityChartKind.DESIGN, warning.batch_name)
            actions = [("Show Why", partial(self._show_quality_chart, *chart_arguments))]
        self.design_notice.show_message(warning.message if warning else "", "warning", *actions)

    def _refresh_view(self) -> None:
        """Update all widgets from the current load state."""
        loaded = self._source.loaded
        self.title_label.setText(loaded.display_name)
        self.subtitle_label.setText(self._format_dimensions())
        self.preview_table.show_table(loaded)
        self.column_search_box.column_names = loaded.table.column_names if loaded.table else ()
        self.columns_card.refresh_view()
        self.classes_card.refresh_view()
        self.read_options_card.show_options(loaded)
        notes = [note_source.notes for note_source in (loaded.table, loaded.roles) if note_source]
        self.notes_view.set_notes(loaded.dataset.notes if loaded.dataset else sum(notes, ()))
        self._show_error()

    def _format_dimensions(self) -> str:
        """Return the subtitle: the dimensions and, for a dataset, the missing value count."""
        loaded = self._source.loaded
        if (dataset := loaded.dataset) is None:
            table = loaded.table
            return (
                f"{format_count(table.n_rows, 'row')} · {format_count(table.n_columns, 'column')}"
                if table
                else ""
            )
        texts = [
            format_count(dataset.n_samples, "sample"),
            format_count(dataset.n_features - len(dataset.covariates), "feature"),
        ]
        if dataset.covariates:
            texts.append(format_count(len(dataset.covariates), "covariate"))
        counts = {"censored": loaded.n_censored_values, "missing": loaded.n_missing_values}
        missing_texts = [
            f"{format_count(count, f'{kind} value')} ({100 * count / dataset.values.size:.2g}%)"
            for kind, count in counts.items()
            if count
        ]
        if loaded.n_missing_values:
            missing_texts[-1] += ", which will be filled in from the training rows"
        return " · ".join([*texts, *(missing_texts or ["no missing values"])])

    def _show_error(self) -> None:
        """Show the current error if it concerns this page, with buttons that resolve it."""
        source = self._source
        error, loaded = source.error, source.loaded
        if not error or (
            get_error_step(error, loaded) != WorkflowStep.DATA and error.option != "split_column"
        ):
            self.error_notice.show_message("")
            return
        actions: list[tuple[str, Callable[[], object]]] = []
        if isinstance(error, SmallClassError):
            dropped_classes = (*loaded.options.drop_classes, *error.classes)
            title = "Leave It Out" if len(error.classes) == 1 else "Leave Them Out"
            actions = [(title, lambda: source.update_read_options(drop_classes=dropped_classes))]
        is_target_missing = (
            error.option == "target" and loaded.get_role_column(ColumnRole.CLASS) is None
        )
        if is_target_missing and loaded.table and loaded.roles:
            actions = [
                (
                    f"Use {truncate_text(loaded.table.column_names[column])}",
                    partial(source.set_role, column, ColumnRole.CLASS),
                )
                for column in loaded.roles.target_candidates[:MAX_TARGET_CANDIDATES]
            ]
            if not actions and loaded.path:
                selector = self.read_options_card.labels_file_selector
                actions = [("Add a Labels File…", lambda: spawn_task(selector.prompt_for_file()))]
        self.error_notice.show_message(
            strip_cli_flags(error), "warning" if is_target_missing else "error", *actions
        )
