"""One editor widget per option kind."""

from collections.abc import Callable, Iterable, Mapping

from PySide6.QtCore import QLocale, QTimer
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QLineEdit, QPlainTextEdit, QWidget

from eliga_gui.app.tasks import run_in_thread, spawn_task
from eliga_gui.app.workspace import get_option_declarations
from eliga_gui.core.declarations import OptionDeclaration
from eliga_gui.io.costs_file import parse_feature_names, read_costs
from eliga_gui.study.configurations import list_sweepable_options
from eliga_gui.study.options import PRESETS
from eliga_gui.ui.dialogs import ask_open_path
from eliga_gui.ui.widgets import ValueComboBox, make_button, make_label

type CommitCallback = Callable[[object], None]

# Typed text is committed after this long without a keystroke.
DEBOUNCE_INTERVAL_MS = 500
NAME_LIST_VISIBLE_LINES = 3
NAME_LIST_PADDING_PX = 14

_CHOICE_TITLES = {
    **{name: preset.title for name, preset in PRESETS.items()},
    "auto": "Automatic",
    "linear-svm": "Linear SVM",
    "rbf-svm": "RBF SVM",
    "knn": "Nearest neighbours",
    "lda": "Shrinkage LDA",
    "logistic": "Logistic regression",
    "naive-bayes": "Naive Bayes",
    "uar": "UAR",
    "mcc": "MCC",
    "roc-auc": "ROC AUC",
    "macro-f1": "Macro F1",
    "z-score": "Z-score",
    "asinh": "asinh",
    "total": "Sample total",
    "median-of-ratios": "Median of ratios",
    "quotient": "Probabilistic quotient",
    "clr": "Centred log-ratio",
    "reference": "A reference feature",
    "median-center": "Median centring (logs)",
    "outside": "Outside these samples",
    "these-rows": "These samples",
    "default": "The classifier's own",
    "youden": "Highest Youden index",
    "sensitivity": "Required sensitivity",
    "specificity": "Required specificity",
    "half-minimum": "Half the minimum",
}
_NONE_TITLES = {
    "max_features": "No limit",
    "min_features": "No limit",
    "workers": "All cores",
    "scheduler": "This computer",
    "sweep_option": "None",
    "reference_feature": "None",
}


def format_option_value(name: str, value: object) -> str:
    """Return the display text for `value` of the option `name`."""
    match value:
        case None:
            return _NONE_TITLES.get(name, "Automatic")
        case bool():
            return "On" if value else "Off"
        case float():
            return f"{value:.7g}"
        case str() if get_option_declarations()[name].kind == "choice":
            return _CHOICE_TITLES.get(value) or value.replace("-", " ").capitalize()
    return str(value)


def create_editor(
    declaration: OptionDeclaration, commit: CommitCallback
) -> CheckBoxEditor | ComboBoxEditor | LineEditor | NameListEditor | CostsEditor:
    """Return the editor for `declaration`. It passes each user edit to `commit`."""
    if declaration.name == "sweep_option":
        sweepable_options = (get_option_declarations()[name] for name in list_sweepable_options())
        choices = [
            (f"{option.section}: {option.title}", option.name) for option in sweepable_options
        ]
        return ComboBoxEditor(
            [(format_option_value(declaration.name, None), None), *sorted(choices)], commit
        )
    match declaration.kind:
        case "boolean":
            return CheckBoxEditor(commit)
        case "choice":
            return ComboBoxEditor(
                [
                    (format_option_value(declaration.name, choice), choice)
                    for choice in declaration.choices
                ],
                commit,
            )
        case "array":
            return NameListEditor(commit)
        case "object":
            return CostsEditor(commit)
    return LineEditor(declaration, commit)


def _make_debounce_timer(parent: QWidget, callback: Callable[[], None]) -> QTimer:
    timer = QTimer(parent, singleShot=True, interval=DEBOUNCE_INTERVAL_MS)
    timer.timeout.connect(callback)
    return timer


class CheckBoxEditor(QCheckBox):
    """An editor for a boolean option."""

    def __init__(self, commit: CommitCallback) -> None:
        super().__init__()
        self.clicked.connect(lambda: commit(self.isChecked()))

    def set_value(self, value: object) -> None:
        self.setChecked(bool(value))


class ComboBoxEditor(ValueComboBox):
    """An editor for an option with fixed `choices`, given as `(title, value)` pairs."""

    def __init__(self, choices: Iterable[tuple[str, object]], commit: CommitCallback) -> None:
        super().__init__(commit)
        self.set_choices(choices)


class LineEditor(QLineEdit):
    """A text editor without a validator, so out-of-range values are reported, not clamped."""

    def __init__(self, declaration: OptionDeclaration, commit: CommitCallback) -> None:
        super().__init__()
        self._declaration, self._commit = declaration, commit
        if declaration.is_optional:
            self.setPlaceholderText(format_option_value(declaration.name, None))
        self._debounce_timer = _make_debounce_timer(self, self._commit_text)
        self.textEdited.connect(lambda: self._debounce_timer.start())
        self.editingFinished.connect(self._commit_pending_text)

    def set_value(self, value: object) -> None:
        """Display `value` unless an edit is pending or the focused text already represents it."""
        if not self._debounce_timer.isActive():
            text = "" if value is None else format_option_value(self._declaration.name, value)
            if text != self.text() and not (self.hasFocus() and self._is_text_equivalent(value)):
                self.setText(text)

    def _get_normalized_text(self) -> str | None:
        """Return the stripped, locale-independent text, or None for an empty optional value."""
        text = self.text().strip()
        if self._declaration.kind == "number":
            text = text.replace(QLocale().decimalPoint(), ".")
        return None if self._declaration.is_optional and not text else text

    def _is_text_equivalent(self, value: object) -> bool:
        """Return whether the text parses to `value`, as the partial input "0." does to 0.0."""
        try:
            return value == self._get_normalized_text() or value == float(
                self._get_normalized_text() or ""
            )
        except ValueError:
            return False

    def _commit_pending_text(self) -> None:
        if self._debounce_timer.isActive():
            self._commit_text()

    def _commit_text(self) -> None:
        self._debounce_timer.stop()
        self._commit(self._get_normalized_text())


class NameListEditor(QPlainTextEdit):
    """A multi-line editor for a tuple of feature names."""

    def __init__(self, commit: CommitCallback) -> None:
        super().__init__()
        self._commit = commit
        self.setPlaceholderText("One to a line, or with commas between")
        self.setTabChangesFocus(True)
        self.setFixedHeight(
            self.fontMetrics().height() * NAME_LIST_VISIBLE_LINES + NAME_LIST_PADDING_PX
        )
        self._debounce_timer = _make_debounce_timer(self, self._commit_text)
        self.textChanged.connect(lambda: self._debounce_timer.start())

    def set_value(self, value: object) -> None:
        """Display the names in `value` unless an edit is pending or the text parses to them."""
        assert isinstance(value, tuple)
        if not self._debounce_timer.isActive() and value != parse_feature_names(self.toPlainText()):
            self.setPlainText("\n".join(value))
            self._debounce_timer.stop()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        if self._debounce_timer.isActive():
            self._commit_text()
        super().focusOutEvent(event)

    def _commit_text(self) -> None:
        self._debounce_timer.stop()
        self._commit(parse_feature_names(self.toPlainText()))


class CostsEditor(QWidget):
    """An editor that loads the per-feature costs from a file."""

    def __init__(self, commit: CommitCallback) -> None:
        super().__init__()
        self._commit = commit
        self._count_label = make_label()
        load_button = make_button("Load a File…", lambda: spawn_task(self._load_costs_file()))
        self._remove_button = make_button("Remove", lambda: commit({}))
        self.setFocusProxy(load_button)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(load_button)
        layout.addWidget(self._remove_button)
        layout.addWidget(self._count_label, 1)

    def set_value(self, value: object) -> None:
        """Display the number of costs in the mapping `value`."""
        assert isinstance(value, Mapping)
        self._count_label.setText(
            f"{len(value):,} loaded" if value else "A name and a cost per row"
        )
        self._remove_button.setVisible(bool(value))

    async def _load_costs_file(self) -> None:
        if path := await ask_open_path(self, "Open a table of features and their costs"):
            self._commit(await run_in_thread(read_costs, path))
