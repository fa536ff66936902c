"""The options that have no dedicated control, grouped by section."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QToolButton, QVBoxLayout, QWidget

from eliga_gui.app.workspace import Workspace, get_option_declarations
from eliga_gui.core.errors import InputError
from eliga_gui.search.registry import METHODS
from eliga_gui.study.configurations import make_configurations
from eliga_gui.ui.forms.field import OptionField
from eliga_gui.ui.widgets import escape_mnemonics, make_link_button

# The most commonly used sections, which are listed first.
_LEADING_SECTIONS = (
    "Constraints",
    "Diagnostic model",
    "Preprocessing",
    "Study",
    "Classifier",
    "Objective",
)


class OptionSection(QWidget):
    """A collapsible group of option fields, which are created when it is first expanded."""

    def __init__(self, workspace: Workspace, title: str, option_names: list[str]) -> None:
        super().__init__()
        self._workspace, self._title, self.option_names = workspace, title, option_names
        self.fields: dict[str, OptionField] = {}
        self.toggle_button = QToolButton()
        self.toggle_button.setObjectName("section")
        self.toggle_button.setCheckable(True)
        self.toggle_button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.toggle_button.toggled.connect(self._set_expanded)
        self._body = QWidget()
        self._field_layout = QVBoxLayout(self._body)
        self._field_layout.setContentsMargins(6, 4, 0, 12)
        self._field_layout.setSpacing(12)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.toggle_button)
        layout.addWidget(self._body)
        self._set_expanded(False)

    def refresh_title(self) -> None:
        """Show in the title how many options differ from the preset's defaults."""
        workspace = self._workspace
        changed_count = sum(
            workspace.get_option(name) != workspace.get_option_default(name)
            for name in self.option_names
        )
        self.toggle_button.setText(
            escape_mnemonics(self._title) + (f" ({changed_count} changed)" if changed_count else "")
        )

    def _set_expanded(self, is_expanded: bool) -> None:
        """Show or hide the fields, creating them on the first expansion."""
        if is_expanded and not self.fields:
            previous_tab_stop: QWidget = self.toggle_button
            for name in self.option_names:
                self.fields[name] = field = OptionField(self._workspace, name)
                self._field_layout.addWidget(field)
                self.setTabOrder(previous_tab_stop, field.editor)
                previous_tab_stop = field.editor
        self.toggle_button.setArrowType(
            Qt.ArrowType.DownArrow if is_expanded else Qt.ArrowType.RightArrow
        )
        self._body.setVisible(is_expanded)


class AdvancedOptionsPanel(QWidget):
    """Sections for all options except `excluded_names`; those of unused methods are hidden."""

    def __init__(self, workspace: Workspace, excluded_names: set[str]) -> None:
        super().__init__()
        self._workspace = workspace
        names_by_section: dict[str, list[str]] = {title: [] for title in _LEADING_SECTIONS}
        for name, declaration in get_option_declarations().items():
            if name not in excluded_names:
                names_by_section.setdefault(declaration.section, []).append(name)
        self.sections = {
            title: OptionSection(workspace, title, option_names)
            for title, option_names in names_by_section.items()
        }
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(2)
        for section in self.sections.values():
            layout.addWidget(section)
        layout.addWidget(
            make_link_button("Reset all options to the preset", workspace.reset_options)
        )
        workspace.options_changed.connect(self._refresh_view)
        self._refresh_view()

    def reveal_option(self, name: str) -> OptionField | None:
        """Expand the section of the option `name` and return its field; None if it has none."""
        for section in self.sections.values():
            if name in section.option_names:
                section.show()
                section.toggle_button.setChecked(True)
                return section.fields[name]
        return None

    def _refresh_view(self) -> None:
        """Hide the sections of unused methods, unless they contain a rejected input."""
        options = self._workspace.options
        try:
            methods = [configuration.method for configuration in make_configurations(options)]
        except InputError:
            methods = list(options.methods)
        unused_sections = {title for spec in METHODS.values() for title in spec.sections}
        unused_sections -= {title for method in methods for title in METHODS[method].sections}
        for title, section in self.sections.items():
            has_error = not self._workspace.rejected_inputs.keys().isdisjoint(section.option_names)
            section.setVisible(title not in unused_sections or has_error)
            section.refresh_title()
