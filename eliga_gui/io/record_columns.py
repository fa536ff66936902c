"""Columns of a clinical database, such as REDCap, that describe the person or the form."""

import re

from eliga_gui.io.column_names import matches_name
from eliga_gui.io.table import ColumnRole, RoleWithReason, SourceTable

PERSONAL_ROLE = ColumnRole.IGNORED, "By its name or values, it holds personal details."
FORM_STATUS_ROLE = ColumnRole.IGNORED, "It records the status of a form."

_OWNER = r"((patient|pt|participant|subject|contact|home|work|mother|father|parent|guardian)s? )?"
_PERSONAL_NAME_PATTERN = re.compile(
    rf"{_OWNER}((first|last|middle|given|family|maiden|fore|sur|vor|nach|[fl]) ?name"
    r"|name (first|last|middle|given|family)|initials|pr[eé]nom|apellidos?"
    r"|((street|postal|mailing|e ?mail|ip) )?(address|adresse)( line)?|street|anschrift"
    r"|(zip|post|postal) ?code|zip|plz|e ?mail|ssn|social security( (no|number))?"
    r"|((mobile|cell) )?((tele)?phone|telefon|fax)( ?(no|nr|num|number))?|mobile (no|number)"
    r"|dob|date of birth|birth ?(date|day)|geburtsdatum"
    r"|(insurance|passport|nhs) (no|number))( ?\d)?"
)
_EMAIL_PATTERN = re.compile(r"[^@\s]+@[^@\s.]+\.[^@\s]*[a-zA-Z]")
_N_INSPECTED_CATEGORIES = 20
# A column with fewer values is a flag, such as whether there is a phone; so are word counts.
_MIN_PERSONAL_VALUES = 3
# Phone numbers and postal codes are at least this large.
_MIN_PERSONAL_NUMBER = 100
_FORM_STATUS_NAME_PATTERN = re.compile(r".+_complete|Complete\?( \(\d+\))?")
_FORM_STATUS_TEXTS = {"Incomplete", "Unverified", "Complete"}
_FORM_STATUS_CODES = {0, 1, 2}
_COMPLETE_CODE = 2
_REDCAP_FIELD_PATTERN = re.compile(r"redcap (repeat \w+|survey identifier|event name)")


def infer_record_role(table: SourceTable, column: int) -> RoleWithReason | None:
    """Return the role of a column of personal details or of a form's status, else None."""
    name = table.column_names[column]
    if _is_form_status(table, column) or matches_name(_REDCAP_FIELD_PATTERN, name):
        return FORM_STATUS_ROLE
    has_personal_name = matches_name(_PERSONAL_NAME_PATTERN, name)
    if not has_personal_name and column not in table.categories:
        return None
    values = table.get_unique_values(column)
    if len(values) < _MIN_PERSONAL_VALUES:
        return None
    if (categories := table.categories.get(column)) is None:
        is_personal = ((values >= _MIN_PERSONAL_NUMBER) & (values % 1 == 0)).all()
    else:
        texts = [categories[int(code)] for code in values[:_N_INSPECTED_CATEGORIES]]
        is_personal = has_personal_name or all(map(_EMAIL_PATTERN.fullmatch, texts))
    return PERSONAL_ROLE if is_personal else None


def _is_form_status(table: SourceTable, column: int) -> bool:
    """Return whether `column` is REDCap's FORM_complete, with codes or with labels."""
    if not _FORM_STATUS_NAME_PATTERN.fullmatch(table.column_names[column]):
        return False
    if column in table.categories:
        return {*table.categories[column]} <= _FORM_STATUS_TEXTS
    codes = {*table.get_unique_values(column).tolist()}
    # With only 0 and 1 it may be a clinical flag, such as therapy_complete.
    return codes <= _FORM_STATUS_CODES and (_COMPLETE_CODE in codes or len(codes) < 2)
