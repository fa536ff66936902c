"""Reader for files whose table lies between marker lines: mwTab, ADAT and GEO platforms."""

from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

from eliga_gui.core.errors import InputError
from eliga_gui.core.formatting import quote_text
from eliga_gui.io.readers.delimited import read_delimited
from eliga_gui.io.readers.dialect import infer_dialect
from eliga_gui.io.readers.profiles import PROFILES, ExportProfile
from eliga_gui.io.readers.request import ReadRequest
from eliga_gui.io.readers.text_source import TextSource
from eliga_gui.io.readers.transposed import FACTORS_NAME
from eliga_gui.io.table import SourceTable

_DETECTION_LINES = 20
# The cells of these mwTab lines are the mark, the subject, the sample and its factors.
_FACTORS_MARK = "SUBJECT_SAMPLE_FACTORS"
_N_FACTOR_CELLS = 4


def _starts_with(line: str, marks: tuple[str, ...]) -> bool:
    """Return whether `line` starts with one of `marks`, regardless of case and quotes."""
    return line.lstrip('" ').casefold().startswith(tuple(map(str.casefold, marks)))


def _find_profile(lines: list[str]) -> ExportProfile | None:
    profiles = (
        profile
        for line in lines[:_DETECTION_LINES]
        for profile in PROFILES
        if _starts_with(line[:100], profile.file_marks)
    )
    return next(profiles, None)


def has_sections(lines: list[str]) -> bool:
    return _find_profile(lines) is not None


def read_sections(source: TextSource, request: ReadRequest) -> SourceTable:
    """Read the first table of `source`, for which `has_sections` is true."""
    profile = _find_profile(source.peek_lines(_DETECTION_LINES, 0))
    assert profile is not None
    factor_lines = []
    for line in source:
        if _starts_with(line, profile.table_starts):
            break
        if _starts_with(line, (_FACTORS_MARK,)):
            factor_lines.append(line)
    else:
        marker = quote_text(profile.table_starts[0])
        raise InputError(f"It has no table: no line starts with {marker}.")
    if profile.table_ends:
        line_number = source.line_number
        lines = list(takewhile(lambda line: not _starts_with(line, profile.table_ends), source))
        source.replace_remaining_lines(lines, line_number)
    return read_delimited(
        source,
        replace(
            request,
            options=request.options.replace_values(skip_rows=None),
            profile=profile,
            sample_attributes=_parse_factors(factor_lines),
        ),
    )


def _parse_factors(lines: list[str]) -> dict[str, dict[str, str]]:
    """Return the subject, all factors and each factor of mwTab's samples, by name and sample id."""
    attributes: dict[str, dict[str, str]] = defaultdict(dict)
    dialect = infer_dialect(lines, None)
    for cells in map(dialect.parse_line_prefix, lines):
        if len(cells) >= _N_FACTOR_CELLS:
            _, subject, sample, factors = cells[:_N_FACTOR_CELLS]
            if subject not in ("", "-"):
                attributes["Subject"][sample] = subject
            attributes[FACTORS_NAME][sample] = factors
            for factor in factors.split("|") if "|" in factors else ():
                name, _, level = factor.partition(":")
                attributes[name.strip()][sample] = level.strip()
    return attributes
