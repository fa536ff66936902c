"""Selection of individual search methods or of a paper's predefined comparison."""

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QHBoxLayout,
    QListWidget,
    QListWidgetItem,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from eliga_gui.app.workspace import Workspace
from eliga_gui.core.formatting import format_list
from eliga_gui.scoring.objectives import OBJECTIVES
from eliga_gui.search.method_spec import MethodKind
from eliga_gui.search.registry import METHODS
from eliga_gui.study.options import StudyOptions
from eliga_gui.ui.forms.field import compute_editor_width
from eliga_gui.ui.widgets import ValueComboBox, format_tooltip, make_label

MIN_VISIBLE_LINES = 6
MAX_NAMED_METHODS = 3
# Value of the `comparison` option -> (title, help text).
_COMPARISONS = {
    "none": ("Ticked below", "Tick several to compare them on the same splits."),
    "2017": (
        "2017 study (ELIGA)",
        "The genetic algorithm, both forms of ELIGA with 1, 3, 5 and 10 subpopulations, and three "
        "filters at ELIGA's size, all on the same splits.",
    ),
    "2013": (
        "2013 study (hybrids)",
        "All features, and 2 sequential, 4 population and 8 hybrid methods, each uncapped and "
        "capped at 30% and 60% of the features, all on the same splits.",
    ),
}


class MethodsPanel(QWidget):
    """Edits the `comparison` and `methods` options of `workspace`."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.comparison_combo_box = ValueComboBox(
            lambda key: workspace.set_option("comparison", key)
        )
        self.comparison_combo_box.set_choices(
            (title, key) for key, (title, _) in _COMPARISONS.items()
        )
        self.comparison_combo_box.setAccessibleName("What to run")
        self.method_list = QListWidget()
        self.method_list.setAccessibleName("Methods")
        self.method_list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.method_items: dict[str, QListWidgetItem] = {}
        for family in dict.fromkeys(spec.family for spec in METHODS.values()):
            self._add_family(family)
        self.method_list.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Ignored)
        self.method_list.setMinimumHeight(self.fontMetrics().height() * MIN_VISIBLE_LINES)
        self.method_list.itemChanged.connect(self._commit_checked_methods)
        self._help_label = make_label(is_muted=True)
        self.error_label = make_label()
        self.error_label.setProperty("problem", True)

        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        header_layout = QHBoxLayout()
        header_layout.addWidget(make_label("Methods"), 1)
        header_layout.addWidget(self.comparison_combo_box)
        self.comparison_combo_box.setFixedWidth(compute_editor_width(self))
        layout.addLayout(header_layout)
        for widget in (self.method_list, self.error_label, self._help_label):
            layout.addWidget(widget, widget is self.method_list)
        workspace.options_changed.connect(self._refresh_view)
        workspace.plan_changed.connect(self._refresh_view)
        self._refresh_view()

    def _add_family(self, family: str) -> None:
        """Append a heading for `family` and an item for each of its methods."""
        header = QListWidgetItem(family, self.method_list)
        header.setFlags(Qt.ItemFlag.NoItemFlags)
        font = self.font()
        font.setBold(True)
        header.setFont(font)
        for name, spec in METHODS.items():
            if spec.family == family:
                self.method_items[name] = item = QListWidgetItem(spec.title, self.method_list)
                item.setToolTip(format_tooltip(f"{spec.title} ({name})\n{spec.help}"))

    def _commit_checked_methods(self) -> None:
        """Set the `methods` option to the checked items."""
        checked_names = (
            name
            for name, item in self.method_items.items()
            if item.checkState() == Qt.CheckState.Checked
        )
        self._workspace.set_option("methods", tuple(checked_names))

    def _refresh_view(self) -> None:
        """Update the check states, the help text and the error message from the workspace."""
        options = self._workspace.options
        self.comparison_combo_box.set_value(options.comparison)
        has_comparison = options.comparison != "none"
        self.method_list.setVisible(not has_comparison)
        vertical_policy = (
            QSizePolicy.Policy.Maximum if has_comparison else QSizePolicy.Policy.Expanding
        )
        self.setSizePolicy(QSizePolicy.Policy.Preferred, vertical_policy)
        with QSignalBlocker(self.method_list):
            for name, item in self.method_items.items():
                is_checked = name in options.methods
                item.setCheckState(Qt.CheckState.Checked if is_checked else Qt.CheckState.Unchecked)
        help_text = _COMPARISONS[options.comparison][1]
        if options.comparison == "none" and len(options.methods) > 1:
            titles = [METHODS[method].title for method in options.methods]
            help_text = f"Comparing {format_list(titles, MAX_NAMED_METHODS, ' and ')}."
        elif options.comparison == "none" and options.methods:
            help_text = f"{METHODS[options.methods[0]].title} is ticked. Tick more to compare them."
        self._help_label.setText(f"{help_text} {_describe_objective(options)}".strip())
        self.error_label.setText(self._workspace.get_option_error_message("methods"))
        self.error_label.setVisible(bool(self.error_label.text()))


def _describe_objective(options: StudyOptions) -> str:
    """Return a note on the objective if a wrapper method uses the `recommended` preset.

    Selecting a paper's method does not apply that paper's options, although its name may suggest
    so.
    """
    if options.preset != "recommended" or not any(
        METHODS[name].kind is MethodKind.WRAPPER for name in options.methods
    ):
        return ""
    uses_separation = not OBJECTIVES[options.objective].uses_model
    criterion = "how well they separate the classes" if uses_separation else "the classifier"
    return f"Lists are judged by {criterion}. For a paper’s own settings, choose its preset."
