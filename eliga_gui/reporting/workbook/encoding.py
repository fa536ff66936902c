"""The sheets of the workbook, in order, and its encoding as an XLSX file."""

import io
from collections.abc import Iterator
from typing import Any

lazy import xlsxwriter

from eliga_gui.reporting import csv_tables, diagnostic_csv, messages, model_tables, reduced_data
from eliga_gui.reporting.checklist import make_checklist_table
from eliga_gui.reporting.checks import list_checks
from eliga_gui.reporting.citations import find_references
from eliga_gui.reporting.csv_encoding import CsvCell, CsvRows
from eliga_gui.reporting.display_tables import DisplayTable, collect_notes, describe_scores
from eliga_gui.reporting.feature_tables import describe_statistics
from eliga_gui.reporting.methods_text import format_methods_paragraph
from eliga_gui.reporting.names import get_method_name
from eliga_gui.reporting.performance_tables import (
    describe_positive_class,
    list_key_figures,
    make_confusion_table,
    make_performance_table,
)
from eliga_gui.reporting.study_entries import describe_dataset, describe_search
from eliga_gui.reporting.workbook.calculator import Calculator
from eliga_gui.reporting.workbook.sheets import SheetCell, StyledText, WorkbookWriter
from eliga_gui.study.study_results import StudyResults, format_picked_size_note

WORKBOOK_AUTHOR = "ELIGA"
MAX_STATISTICS_ROWS = 100_000
_ENTRY_WIDTHS = (40, 120)


def encode_workbook(results: StudyResults) -> bytes:
    """Return the workbook of `results`. Equal results give equal bytes."""
    study, summary, buffer = results.study, results.selected, io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"constant_memory": True}) as workbook:
        # export_detection reads these.
        workbook.set_properties(
            {"author": WORKBOOK_AUTHOR, "subject": study.dataset.name, "created": study.created}
        )
        writer, calculator = WorkbookWriter(workbook), Calculator(summary)
        writer.add_sheet("Summary", _format_entries(_iter_summary(results)), _ENTRY_WIDTHS)
        calculator.add_input_sheet(writer)
        for name, rows, caption in _iter_tables(results):
            writer.add_table(name, rows, caption)
        entries = describe_dataset(study) | describe_search(study)
        writer.add_sheet("Options", _format_entries(iter(entries.items())), _ENTRY_WIDTHS)
        calculator.add_calculation_sheets(writer)
    return buffer.getvalue()


def _format_entries(entries: Iterator[tuple[str, str]]) -> list[list[SheetCell]]:
    return [[title, StyledText(text, "wrapped")] for title, text in entries if text]


def _iter_summary(results: StudyResults) -> Iterator[tuple[str, str]]:
    """Yield the title and the text of each row of the first sheet."""
    study, summary = results.study, results.selected
    yield "Search", f"{study.name} on {study.dataset.name}: {get_method_name(summary)}"
    yield "Result", messages.describe_headline(summary)
    yield "Verdict", messages.describe_verdict(summary)
    yield "Size", format_picked_size_note(summary)
    yield "Classes", describe_positive_class(results)
    for figure in list_key_figures(results):
        yield f"{figure.title} (95% interval)", f"{figure.value_text} ({figure.interval_text})"
    for check in list_checks(study, summary):
        yield f"Check: {check.title}", f"{check.status.capitalize()}. {check.sentence}"
    for note in (
        describe_scores(summary),
        *messages.list_findings(summary),
        *collect_notes(results),
    ):
        yield "Note", note
    yield "Stability", messages.describe_stability(summary)
    yield "Model", " ".join(model_tables.describe_model(summary.model))
    yield "Formula", "\n".join(model_tables.format_formula(summary.model))
    yield "Methods", (paragraph := format_methods_paragraph(results))
    yield "References", "\n".join(find_references(paragraph))


def _iter_tables(results: StudyResults) -> Iterator[tuple[str, CsvRows, str]]:
    """Yield the sheet name, the rows and the caption of each table."""
    model, class_names = results.selected.model, results.study.dataset.target.class_names
    yield "Features", _move_display_names(csv_tables.make_feature_rows(results)), ""
    performance_caption = make_performance_table(results).caption
    yield "Performance", diagnostic_csv.make_performance_rows(results), performance_caption
    display_tables: dict[str, DisplayTable[Any] | None] = {
        "Confusion": make_confusion_table(results),
        "Model": model_tables.make_terms_table(model),
        "Model inputs": model_tables.make_inputs_table(model),
    }
    for name, table in display_tables.items():
        if table is not None:
            yield name, _iter_table_values(table), table.caption
    caption = describe_statistics(results.feature_statistics, class_names)
    if results.study.dataset.n_features > MAX_STATISTICS_ROWS:
        caption += " This sheet has the list and the lowest p; the CSV export has every feature."
    yield "Statistics", diagnostic_csv.make_statistics_rows(results, MAX_STATISTICS_ROWS), caption
    yield "Sizes", diagnostic_csv.make_size_rows(results), ""
    yield "Comparison", csv_tables.make_comparison_rows(results), ""
    yield "Runs", _move_display_names(csv_tables.make_run_rows(results)), ""
    yield "Predictions", csv_tables.make_prediction_rows(results), ""
    yield "Splits", csv_tables.make_split_rows(results), ""
    yield "History", csv_tables.make_history_rows(results), ""
    # A row of one cell is a comment, which the summary repeats.
    yield "Data", (row for row in reduced_data.iter_csv_rows(results) if len(row) > 1), ""
    checklist = make_checklist_table(results)
    yield "Checklist", _iter_table_values(checklist), checklist.caption


def _iter_table_values(table: DisplayTable[Any]) -> Iterator[list[CsvCell]]:
    """Yield the header of `table`, then its unformatted values."""
    yield [column.title.replace("\n", " ") for column in table.columns]
    for row in table.rows:
        yield [column.get_value(row) for column in table.columns]


def _move_display_names(rows: CsvRows) -> Iterator[list[CsvCell]]:
    """Yield `rows` with the column display_name directly after the column feature."""
    order: list[int] = []
    for row in rows:
        if not order:
            order = list(range(len(row)))
            order.insert(row.index("feature") + 1, order.pop(row.index("display_name")))
        yield [row[index] for index in order]
