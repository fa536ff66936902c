"""The labelled rows of the Data page's cards."""

from PySide6.QtWidgets import QFormLayout, QWidget

from eliga_gui.io.options import ReadOptions
from eliga_gui.ui.widgets import format_tooltip, make_label


def make_form_layout() -> QFormLayout:
    form = QFormLayout()
    form.setFieldGrowthPolicy(form.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return form


def add_form_row(form: QFormLayout, title: str, field: QWidget) -> None:
    """Append `field` to `form` with a plain-text label `title`."""
    label = make_label(title, word_wrap=False)
    label.setBuddy(field)
    # Align the label vertically with the field's text.
    label.setMinimumHeight(field.sizeHint().height())
    form.addRow(label, field)


def add_option_row(form: QFormLayout, title: str, option_name: str, field: QWidget) -> None:
    """Add a row for `field`, described by the declaration of the read option `option_name`."""
    declaration = ReadOptions.get_declarations()[option_name]
    field.setAccessibleName(declaration.title)
    field.setToolTip(format_tooltip(declaration.help))
    add_form_row(form, title, field)
