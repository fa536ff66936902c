"""The registry of data files that can be exported from a study's results."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from eliga_gui.reporting import csv_tables, diagnostic_csv, reduced_data
from eliga_gui.reporting.csv_encoding import CsvRows, encode_csv
from eliga_gui.reporting.names import get_display_name
from eliga_gui.reporting.output_files import write_output_file
from eliga_gui.reporting.workbook.encoding import encode_workbook
from eliga_gui.study.model_json import make_model_json
from eliga_gui.study.study import Study
from eliga_gui.study.study_results import StudyResults, format_picked_size_note


@dataclass(frozen=True)
class ExportFormat:
    """One exportable file. `key + suffix` is its key in `EXPORT_FORMATS`."""

    key: str
    title: str
    suffix: str
    encode_results: Callable[[StudyResults], bytes]

    def write_file(self, results: StudyResults, path: Path) -> None:
        write_output_file(path, self.encode_results(results))


def _make_csv_format(
    key: str, title: str, make_rows: Callable[[StudyResults], CsvRows]
) -> ExportFormat:
    return ExportFormat(key, title, ".csv", lambda results: encode_csv(make_rows(results)))


def _encode_model_json(results: StudyResults) -> bytes:
    """Return the final model's document, with the display names and the search's verdict."""
    summary, dataset = results.selected, results.study.dataset
    document = make_model_json(summary.model) | {"verdict": summary.verdict}
    names = {dataset.feature_names[i]: get_display_name(dataset, i) for i in summary.model.inputs}
    if display_names := {name: text for name, text in names.items() if text}:
        document["display_names"] = display_names
    if note := format_picked_size_note(summary):
        document["note"] = note
    return f"{json.dumps(document, indent=2, allow_nan=False)}\n".encode()


EXPORT_FORMATS = {
    export_format.key + export_format.suffix: export_format
    for export_format in (
        ExportFormat("workbook", "Workbook with Calculator", ".xlsx", encode_workbook),
        ExportFormat("model", "Model", ".json", _encode_model_json),
        _make_csv_format("features", "Selected Features", csv_tables.make_feature_rows),
        _make_csv_format("performance", "Performance", diagnostic_csv.make_performance_rows),
        _make_csv_format(
            "statistics", "Statistics of Every Feature", diagnostic_csv.make_statistics_rows
        ),
        _make_csv_format("sizes", "Score of Each List Size", diagnostic_csv.make_size_rows),
        _make_csv_format("runs", "Every Run's List", csv_tables.make_run_rows),
        _make_csv_format("history", "History by Generation", csv_tables.make_history_rows),
        _make_csv_format("comparison", "Comparison Table", csv_tables.make_comparison_rows),
        _make_csv_format("splits", "Split of Each Sample", csv_tables.make_split_rows),
        _make_csv_format("predictions", "Test Predictions", csv_tables.make_prediction_rows),
        _make_csv_format("data", "Data Cut Down to the List", reduced_data.iter_csv_rows),
        ExportFormat("data", "Data Cut Down to the List", ".arff", reduced_data.encode_arff),
    )
}


def write_features_csv(study: Study, path: Path) -> None:
    EXPORT_FORMATS["features.csv"].write_file(StudyResults.from_study(study), path)
