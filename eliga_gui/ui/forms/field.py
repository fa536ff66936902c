"""The form field of one option: title, editor, help text and error message."""

from PySide6.QtWidgets import QGridLayout, QWidget

from eliga_gui.app.design import describe_resolved_option
from eliga_gui.app.workspace import Workspace, get_option_declarations
from eliga_gui.ui.forms.editors import (
    CostsEditor,
    NameListEditor,
    create_editor,
    format_option_value,
)
from eliga_gui.ui.widgets import compute_text_width, format_tooltip, make_label, set_style_property

EDITOR_WIDTH_CHARACTERS = 24


def compute_editor_width(widget: QWidget) -> int:
    return compute_text_width(widget, EDITOR_WIDTH_CHARACTERS)


class OptionField(QWidget):
    """Edits the workspace option `name`.

    The help text is shown below the editor if `show_help` is true, and as a tooltip otherwise.
    """

    def __init__(self, workspace: Workspace, name: str, *, show_help: bool = True) -> None:
        super().__init__()
        self._workspace = workspace
        self._declaration = declaration = get_option_declarations()[name]
        self.editor = create_editor(declaration, lambda value: workspace.set_option(name, value))
        self.editor.setAccessibleName(declaration.title)
        self._title_label = make_label(declaration.title)
        self._title_label.setBuddy(self.editor)
        self._help_label = make_label(is_muted=True)
        # What an automatic value comes to for the loaded data.
        self.resolution_label = make_label()
        self.resolution_label.setProperty("accent", True)
        self.error_label = make_label()
        self.error_label.setProperty("problem", True)

        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setVerticalSpacing(3)
        grid.setColumnStretch(0, 1)
        grid.addWidget(self._title_label, 0, 0)
        if isinstance(self.editor, NameListEditor | CostsEditor):
            grid.addWidget(self.editor, 1, 0, 1, 2)
        else:
            self.editor.setFixedWidth(compute_editor_width(self))
            grid.addWidget(self.editor, 0, 1)
        grid.addWidget(self.error_label, 2, 0, 1, 2)
        grid.addWidget(self.resolution_label, 3, 0, 1, 2)
        grid.addWidget(self._help_label, 4, 0, 1, 2)
        self._help_label.setVisible(show_help)
        workspace.options_changed.connect(self._refresh_view)
        workspace.plan_changed.connect(self._refresh_view)
        self._refresh_view()

    def _refresh_view(self) -> None:
        """Show the option's value, or the rejected input and its error message."""
        name, workspace = self._declaration.name, self._workspace
        rejected_input = workspace.rejected_inputs.get(name)
        self.editor.set_value(
            rejected_input.input_value if rejected_input else workspace.get_option(name)
        )
        error_message = workspace.get_option_error_message(name)
        self.error_label.setText(error_message)
        self.error_label.setVisible(bool(error_message))
        set_style_property(self.editor, "problem", bool(error_message))
        dataset, plan = workspace.dataset, workspace.plan
        resolution = describe_resolved_option(name, dataset, plan) if dataset and plan else ""
        self.resolution_label.setText(resolution)
        self.resolution_label.setVisible(bool(resolution))
        if (help_text := self._format_help_text()) != self._help_label.text():
            self._help_label.setText(help_text)
            self.setToolTip(format_tooltip(help_text) if self._help_label.isHidden() else "")
            self.editor.setAccessibleDescription(help_text)

    def _format_help_text(self) -> str:
        """Return the option's help, with the range and the preset's default for a scalar."""
        declaration = self._declaration
        if declaration.kind in {"array", "object"}:
            return declaration.help
        default_value = self._workspace.get_option_default(declaration.name)
        default_text = f"Default: {format_option_value(declaration.name, default_value)}."
        if declaration.minimum is None:
            return f"{declaration.help} {default_text}"
        return f"{declaration.help} {declaration.allowed_values_text.capitalize()}. {default_text}"
